"""Marking a class: its submissions, the marks, what awaits the instructor, and the way back."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from flask import Blueprint, Response, abort, redirect, render_template, url_for
from werkzeug.wrappers import Response as BaseResponse

from xlbuild.classroom.reports import FEEDBACK
from xlbuild.classroom.roster import UnrelatedRosterError, read_roster
from xlbuild.commands.grade import Grading, grade
from xlbuild.data.cells import reading_of
from xlbuild.errors import XlbuildError
from xlbuild.stored.class_file import read_classroom
from xlbuild.web.class_folders import GRADING_FIELDS, ClassFolder
from xlbuild.web.class_pages import (
    class_folder,
    download_of,
    get_marking_subject,
    read_encoding,
    take_roster,
)
from xlbuild.web.desk import (
    change,
    desk,
    dropped,
    is_refresh,
    last_refusal,
    patience,
    pressed,
    typed_texts,
)
from xlbuild.web.jobs import Job
from xlbuild.web.rewording import ControlError, in_page_words
from xlbuild.web.storage import add_notes, child, entries, read_notes, save_uploads
from xlbuild.web.tasks import Task

pages = Blueprint("marks", __name__, url_prefix="/classes/<id>")


@pages.get("/<any(submissions, marks, marking, upload):tab>")
def show(id: str, tab: str) -> str:
    return _render(class_folder(id), tab)


@pages.get("/marking/<name>")
def marking_list(id: str, name: str) -> str:
    return _render(class_folder(id), "marking", list_name=name)


@pages.get("/students/<int:number>")
def student(id: str, number: int) -> str:
    own = class_folder(id)
    grading, _ = own.results()
    if not grading or number >= len(grading.grades):
        abort(404)
    name = grading.grades[number].feedback
    text = child(own.marks / FEEDBACK, f"{name}.txt").read_text(encoding="utf-8")
    return _render(own, "student", number=number, feedback=text)


@pages.post("/<any(submissions, marks, marking, upload):tab>")
@pages.post("/marking/<name>")
@pages.post("/students/<int:number>")
def post(id: str, **_: object) -> Response:
    return change(partial(_edit, class_folder(id)))


@pages.get("/results/<name>")
def file(id: str, name: str) -> BaseResponse:
    own = class_folder(id)
    return _if_current(own, own.marks, name)


@pages.get("/feedback/<name>")
def feedback(id: str, name: str) -> BaseResponse:
    own = class_folder(id)
    return _if_current(own, own.marks / FEEDBACK, name)


def _if_current(own: ClassFolder, folder: Path, name: str) -> BaseResponse:
    """Whatever an older tab may show."""
    path, (_, is_current) = child(folder, name), own.results()
    if not is_current:
        return redirect(url_for(".show", id=own.id, tab="upload"))
    return download_of(own.id, path)


def _render(own: ClassFolder, tab: str, **more: Any) -> str:
    job = desk().jobs.report(get_marking_subject(own), patience())
    with desk().lock:
        grading, is_current = own.results()
        typed, room, export = read_notes(own.typed), read_classroom(own.folder), own.export.file
        changed = own.typed_rows(grading) if grading else {}
        drops = {one.name: entries(one) for one in own.drops()}
        roster = room.roster
        with suppress(XlbuildError):  # marking reports an encoding that does not suit the export
            roster = read_roster(export, read_encoding(own.typed)).roster if export else roster
    refusal, go = last_refusal(), None
    if job and job.key and job.is_done:  # on to the marks, but only once
        desk().jobs.forget(get_marking_subject(own))
        go = url_for(".show", id=own.id, tab="marks") if is_refresh() else None
    if job and job.error and not refusal:
        refusal = in_page_words(str(job.error), [own.marks, *own.drops(), own.uploads / "export"])
    return render_template(
        f"class/{tab}.html",
        own=own,
        room=room,
        tab=tab,
        typed=typed,
        drops=drops,
        roster=roster,
        job=job,
        go=go,
        needs_confirmation=bool(job and isinstance(job.error, UnrelatedRosterError)),
        is_working=bool(job and job.is_working),
        grading=grading,
        is_current=is_current,
        changed=changed,
        waiting=_waiting(grading, changed),
        refusal=refusal,
        **more,
    )


def _waiting(grading: Grading | None, changed: dict[str, Any]) -> dict[str, int]:
    """How many rows of each list still need a mark."""
    return {
        one.name: sum(row.is_needed and not changed.get(row.key, row).mark for row in one.rows)
        for one in (grading.marking_lists if grading else [])
    }


def _edit(own: ClassFolder) -> None:
    (verb, target), job = pressed(), desk().jobs.report(get_marking_subject(own))
    add_notes(own.typed, typed_texts())
    if verb == "cancel":
        desk().jobs.cancel(get_marking_subject(own))
        return
    if job and job.is_working:
        if verb == "remove" or dropped("submissions") or dropped("export"):
            raise ControlError("", "Wait until the marking is done, or cancel it.")
        return
    desk().jobs.forget(get_marking_subject(own))
    if uploads := dropped("submissions"):
        with desk().tray() as tray:
            own.add_drop(save_uploads(uploads, tray))
    if take_roster(own.export, "export", read_encoding(own.typed)):
        add_notes(own.typed, {"add_students": ""})  # a confirmation holds for one export
    if verb == "remove" and target == "export":
        own.export.empty()
    elif verb == "remove":
        own.remove_drop(target)
    elif verb == "confirm":
        add_notes(own.typed, {"add_students": "yes"})
        _mark(own, goes_on=True)
    elif verb == "mark":
        _mark(own, goes_on=target == "afresh")


def _mark(own: ClassFolder, goes_on: bool) -> None:
    if not own.drops():
        raise ControlError("submissions", "Drop the submissions first.")
    typed, (grading, _) = read_notes(own.typed), own.results()
    rows = list(own.typed_rows(grading).values()) if grading else []
    if faulty := next((row for row in rows if row.fault()), None):
        raise ControlError("", f"{faulty.student}, {faulty.step}: {faulty.fault()} Mend it first.")
    fields = {name: typed.get(name, "").strip() or None for name in GRADING_FIELDS}
    mark = partial(
        grade,
        own.folder,
        own.sources(),
        output=own.marks,
        roster=own.export.file,
        encoding=fields["encoding"],
        column=fields["column"],
        out_of=_number(fields["out_of"]) if fields["out_of"] else None,
        due=fields["due"],
        add_students=bool(fields["add_students"]),
        marks=rows,
    )
    keep = partial(_keep_results, own, own.inputs(), typed)
    desk().jobs.start(get_marking_subject(own), Task(mark, True), goes_on, keep)


def _number(text: str) -> float:
    reading = reading_of(text)
    if not reading or (number := reading.preferring("point")) is None:
        raise ControlError("out_of", f'"{text}" is not a number.')
    return number


def _keep_results(own: ClassFolder, inputs: list[Any], typed: dict[str, Any], job: Job) -> None:
    if job.result:
        own.keep_results(job.result, inputs, typed)
