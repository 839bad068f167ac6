"""The steps of making a lesson."""

from copy import deepcopy
from functools import partial
from pathlib import Path

from flask import Blueprint, Response, abort, redirect, render_template, send_file, url_for
from werkzeug.wrappers import Response as BaseResponse

from xlbuild.commands.previewing import validate_table
from xlbuild.data.download import download
from xlbuild.errors import XlbuildError
from xlbuild.lesson.load import HeldTemplate, Raw
from xlbuild.lesson.writing import write_held
from xlbuild.sheets.catalogue import KINDS
from xlbuild.web import class_pages, intake
from xlbuild.web.controls import LISTS, keys_without_control, path_of, set_value
from xlbuild.web.desk import change, desk, dropped, last_refusal, patience, pressed, typed_fields
from xlbuild.web.drafts import FILE, Draft
from xlbuild.web.findings import STAGES, Findings, placed, subject
from xlbuild.web.jobs import Job
from xlbuild.web.lesson_form import LessonForm, steps_of
from xlbuild.web.storage import attachment, child, file_attachment, save_uploads
from xlbuild.web.tasks import Task

pages = Blueprint("lesson", __name__, url_prefix="/lessons/<id>")
DOWNLOAD_PATIENCE = 3
VALIDATION_TIMEOUT_SECONDS = 20
READING_KEYS = ("sheet", "range", "header", "encoding")


def _draft(id: str) -> Draft:
    with desk().lock:
        return Draft.read(child(child(desk().lessons, id), FILE).parent)


@pages.get("/")
def first_step(id: str) -> BaseResponse:
    return redirect(url_for(".show", id=id, step=next(iter(steps_of(_draft(id))))))


@pages.get("/<step>")
def show(id: str, step: str) -> str:
    draft = _draft(id)
    if step not in steps_of(draft):
        abort(404)
    fetching = desk().jobs.report(subject(draft, "fetch"))
    findings = Findings(desk(), draft, patience())
    if fetching and fetching.is_working:
        findings.awaited, findings.stage = fetching, "fetch"
    else:
        findings.gather(step)
    refusal = last_refusal() or findings.refusal
    if fetching and fetching.error:
        refusal = placed(str(fetching.error), draft, "data")
    return render_template(
        f"lesson/{step}.html",
        step=step,
        draft=findings.draft,
        findings=findings,
        form=LessonForm(findings),
        refusal=refusal,
    )


@pages.post("/<step>")
def post(id: str, step: str) -> Response:
    return change(partial(_edit, id))


@pages.get("/get/template")
def template(id: str) -> Response:
    """If the check times out, outdated questions stay in it, guarded by `written_for`."""
    findings = Findings(desk(), _draft(id), DOWNLOAD_PATIENCE)
    findings.check_questions()
    draft = deepcopy(findings.draft)
    for index in findings.get_omitted_indexes():
        draft.keys["questions"][index] = None
    held = draft.template()
    return attachment(write_held(held, KINDS).encode(), f"{held.name}.toml")


@pages.get("/get/<any(student, key):copy>")
def workbook(id: str, copy: str) -> BaseResponse:
    """Of the lesson as it is now, whatever the page showed when it was clicked."""
    findings = Findings(desk(), _draft(id), DOWNLOAD_PATIENCE)
    findings.gather("download")
    if built := findings.result("build"):
        return file_attachment(getattr(built, copy))
    return redirect(url_for(".show", id=id, step="download"))


@pages.get("/get/data")
def data(id: str) -> Response:
    return file_attachment(_draft(id).file_for("data", "file") or abort(404))


@pages.get("/get/logo")
def logo(id: str) -> Response:
    file = _draft(id).file_for("style", "logo")
    if not (file and file.is_file()):
        abort(404)
    return send_file(file, "image/png", as_attachment=True)  # a browser tells a JPEG by itself


def _edit(id: str) -> str | None:
    draft = _draft(id)
    for name, values in typed_fields().items():
        draft.set(name, values)
    with desk().tray() as tray:
        if uploads := dropped("data"):
            desk().jobs.forget(subject(draft, "fetch"))
            intake.take_data(draft, save_uploads(uploads, tray), partial(_validate_table, draft))
        if uploads := dropped("logo"):
            intake.take_logo(draft, save_uploads(uploads, tray))
    address = _press(draft, *pressed())
    draft.save()
    return address


def _validate_table(draft: Draft, file: Path) -> None:
    """Runs in a worker, which a damaged file may crash. A slow file is accepted as readable."""
    reading = {k: v for k, v in draft.keys.get("data", {}).items() if k in READING_KEYS}
    held = HeldTemplate(draft.stem, {"data": reading | {"file": str(file)}})
    jobs, job_subject = desk().jobs, subject(draft, "validation")
    job = jobs.start(job_subject, Task(partial(validate_table, held)))
    error = job.report(VALIDATION_TIMEOUT_SECONDS).error
    jobs.forget(job_subject)
    if error:
        raise XlbuildError(f"{error} The lesson keeps its data until you drop a readable file.")


def _press(draft: Draft, verb: str, target: str) -> str | None:
    path, jobs = path_of(target), desk().jobs
    if verb == "add" and target in LISTS:
        blank: Raw = {"predictors": []} if target == "models" else {"text": ""}
        draft.keys.setdefault(target, []).append(blank)
    elif verb == "remove" and path[0] in LISTS and path[-1] in draft.rows(str(path[0])):
        draft.keys[str(path[0])][path[-1]] = None
    elif verb == "remove" and _is_removable(draft, target):
        set_value(draft.keys, path, None)
    elif verb == "show" and target.isdecimal():
        draft.shown_model = dict(enumerate(draft.rows("models"))).get(int(target), 0)
    elif verb == "use" and target in KINDS:
        draft.keys["sheets"] = [target]
    elif verb == "afresh":
        _forget_absent_columns(draft)
        draft.remove_models()
        draft.guess_again()
    elif verb == "undo":
        intake.restore_data(draft)
    elif verb == "cancel":
        for stage in STAGES:
            jobs.cancel(subject(draft, stage))
    elif verb == "retry":
        for stage in STAGES:
            jobs.forget(subject(draft, stage))
    elif verb == "fetch" and (source := intake.built_in_download(draft)):
        keep = partial(_keep_download, draft.file_for("data", "file") or abort(400))
        jobs.start(subject(draft, "fetch"), Task(partial(download, *source)), then=keep)
    elif verb == "class":
        return class_pages.start_from(draft)
    return None


def _forget_absent_columns(draft: Draft) -> None:
    findings = Findings(desk(), draft, 0)
    for key, summary in LessonForm(findings).columns():
        if not summary:
            set_value(draft.keys, ("variables", key), None)


def _is_removable(draft: Draft, name: str) -> bool:
    path = path_of(name)
    is_a_column = path[0] == "variables" and len(path) == 2
    return name == "style/logo" or is_a_column or path in keys_without_control(draft.keys)


def _keep_download(file: Path, job: Job) -> None:
    if job.result:
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(job.result)
