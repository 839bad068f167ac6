"""Making a class, and handing it out."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from flask import Blueprint, Response, render_template, url_for

from xlbuild.classroom.handing_out import HandingOut
from xlbuild.classroom.platforms.known import PLATFORMS
from xlbuild.classroom.roster import UnrelatedRosterError, read_roster
from xlbuild.classroom.tables import zip_bytes
from xlbuild.commands.class_set import ANSWERS, build_class
from xlbuild.errors import XlbuildError
from xlbuild.lesson.load import HeldTemplate, LessonSource
from xlbuild.stored.class_file import FILE, read_classroom
from xlbuild.system.output import sole_use_of
from xlbuild.web.class_folders import MARKS_ENDING, ClassFolder, all_classes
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
from xlbuild.web.drafts import Draft, all_drafts, file_stem
from xlbuild.web.findings import placed
from xlbuild.web.home_page import built_in_templates
from xlbuild.web.jobs import Job
from xlbuild.web.rewording import ControlError, Refusal, in_page_words
from xlbuild.web.storage import (
    Slot,
    add_notes,
    attachment,
    child,
    entries,
    file_attachment,
    only,
    read_notes,
    save_uploads,
    write_notes,
)
from xlbuild.web.tasks import Task

pages = Blueprint("classes", __name__, url_prefix="/classes")
NEW = "new class"
DRAFT = "lessons/"


def class_folder(id: str) -> ClassFolder:
    return ClassFolder(child(child(desk().classes, id), FILE).parent)


def start_from(draft: Draft) -> str:
    add_notes(_typed(), {"lesson": DRAFT + draft.id})
    desk().jobs.forget(NEW)
    return url_for("classes.index")


def get_marking_subject(class_directory: ClassFolder) -> tuple[ClassFolder, str]:
    """The key of the class's marking job."""
    return class_directory, "marks"


def read_encoding(typed_path: Path) -> str | None:
    return str(read_notes(typed_path).get("encoding", "")).strip() or None


def take_roster(slot: Slot, field: str, encoding: str | None) -> bool:
    """A roster that cannot be read is refused at once, and the one before it stays."""
    if uploads := dropped(field):
        with desk().tray() as tray:
            roster = only(save_uploads(uploads, tray), "roster")
            read_roster(roster, encoding)
            slot.fill(roster)
    return bool(uploads)


@pages.get("/")
def index() -> str:
    job, go = desk().jobs.report(NEW, patience()), None
    with desk().lock:
        if job and job.is_done:
            go = url_for(".show", id=job.result.folder.name) if is_refresh() else None
            _clear_form()
        typed, lessons, roster = read_notes(_typed()), _lessons(), _roster().file
        chosen, refusal = _chosen(typed, lessons), last_refusal()
        if job and job.error:
            refusal = _about_the_lesson(str(job.error), chosen)
        roster_file = None
        try:
            roster_file = roster and read_roster(roster, read_encoding(_typed()))
        except XlbuildError as error:  # the encoding was changed after the drop
            refusal = Refusal(in_page_words(str(error)).message, "encoding")
        return render_template(
            "classes.html",
            classes=all_classes(desk().classes),
            lessons=lessons,
            platforms=PLATFORMS,
            typed={"draw": _usual_draw(chosen), "level": "solver"} | typed | {"lesson": chosen},
            roster=roster,
            roster_file=roster_file,
            job=job,
            go=go,
            refusal=refusal,
        )


@pages.post("/")
def post_new() -> Response:
    return change(_edit_new)


@pages.get("/<id>/")
def show(id: str) -> str:
    own = class_folder(id)
    job = desk().jobs.report(own, patience())
    room, refusal = read_classroom(own.folder), last_refusal()
    if job and job.error:
        refusal = Refusal(in_page_words(str(job.error)).message, "roster")
    handing_out = HandingOut(room, own.folder)
    place = handing_out.place
    handout = _zip_name(id, place) if place.is_dir() else place.name
    typed = read_notes(own.typed)
    made_with = typed.get("notes", [])
    latest_notes = job.result.notes if job and job.is_done else []
    return render_template(
        "class/hand_out.html",
        own=own,
        room=room,
        handing_out=handing_out,
        handout=handout,
        platforms=PLATFORMS,
        advice=handing_out.how_to_hand_out().replace(str(place), handout),
        notes=list(dict.fromkeys([*made_with, *latest_notes, *handing_out.notes()])),
        typed=typed,
        needs_confirmation=bool(job and isinstance(job.error, UnrelatedRosterError)),
        job=job,
        refusal=refusal,
    )


@pages.post("/<id>/")
def post(id: str) -> Response:
    return change(partial(_edit_class, class_folder(id)))


@pages.get("/<id>/get/<any(handout, students, keys, answers):what>")
def file(id: str, what: str) -> Response:
    folder = class_folder(id).folder
    path = folder / (ANSWERS if what == "answers" else what)
    if what == "handout":
        path = HandingOut(read_classroom(folder), folder).place
    return download_of(id, path)


def download_of(id: str, path: Path) -> Response:
    """A folder goes as a zip."""
    if not path.is_dir():
        return file_attachment(path)
    files = {one.name: one.read_bytes() for one in entries(path) if one.is_file()}
    return attachment(zip_bytes(files), _zip_name(id, path))


def _zip_name(id: str, folder: Path) -> str:
    return f"{id}-{folder.name}.zip"


def _typed() -> Path:
    return desk().forms / "class.json"


def _roster() -> Slot:
    return Slot(desk().forms / "roster")


def _clear_form() -> None:
    desk().jobs.forget(NEW)
    write_notes(_typed(), {})
    _roster().empty()


def _lessons() -> dict[str, str]:
    drafts = (one for one in all_drafts(desk().lessons) if "data" in one.keys)
    built_in = built_in_templates().items()
    return {
        DRAFT + one.id: f"Yours: {one.title}" + ("" if one.title == one.id else f" ({one.id})")
        for one in drafts
    } | {name: one.title for name, one in built_in if not (one.calculator or one.data.url)}


def _chosen(typed: dict[str, Any], lessons: dict[str, str]) -> str:
    return str(typed["lesson"]) if typed.get("lesson") in lessons else next(iter(lessons))


def _draft(chosen: str) -> Draft | None:
    if not chosen.startswith(DRAFT):
        return None
    return Draft.read(child(desk().lessons, chosen.removeprefix(DRAFT)))


def _lesson(chosen: str) -> LessonSource:
    draft = _draft(chosen)
    return draft.local_template() if draft else chosen


def _usual_draw(chosen: str) -> str:
    lesson = _lesson(chosen)
    stated = lesson.keys.get("class", {}) if isinstance(lesson, HeldTemplate) else {}
    return str(stated.get("draw", "resample"))


def _about_the_lesson(message: str, chosen: str) -> Refusal:
    refusal = in_page_words(message)
    if refusal.control in ("roster", "students", "draw"):
        return refusal
    if draft := _draft(chosen):
        refusal = placed(message, draft, "")
        if refusal.control.startswith("questions/"):
            number = list(draft.rows("questions")).index(int(refusal.control.split("/")[1])) + 1
            refusal.message = f"Question {number}: {refusal.message}"
    return Refusal(refusal.message, "lesson")


def _edit_new() -> None:
    verb, job = pressed()[0], desk().jobs.report(NEW)
    add_notes(_typed(), typed_texts())
    if verb == "cancel":
        desk().jobs.cancel(NEW)
    elif job and (job.is_working or job.is_done):
        return
    else:
        desk().jobs.forget(NEW)
    take_roster(_roster(), "roster", read_encoding(_typed()))
    if verb == "remove":
        _roster().empty()
    if verb == "make":
        _make(read_notes(_typed()))


def _make(typed: dict[str, Any]) -> None:
    roster, count = _roster().file, typed.get("students", "").strip()
    own = ClassFolder(desk().classes / file_stem(typed.get("name", "").strip()))
    if not typed.get("name", "").strip():
        raise ControlError("name", "Give the class a name, such as week5.")
    if own.id.lower().endswith(MARKS_ENDING):
        raise ControlError("name", f'Names that end in "{MARKS_ENDING}" are kept for the marks.')
    if entries(own.folder) or entries(own.marks):
        raise ControlError("name", f'The name "{own.id}" is taken. Choose another.')
    if not roster and count and not (count.isdecimal() and len(count) < 10):
        raise ControlError("students", f'"{count}" is not a whole number.')
    chosen = _chosen(typed, _lessons())
    draft = _draft(chosen)
    if draft and (data := draft.file_for("data", "file")) and not data.is_file():
        raise ControlError("lesson", f"This lesson still needs its data, {data.name}.")
    make = partial(
        build_class,
        _lesson(chosen),
        output=own.folder,
        roster=roster and read_roster(roster, read_encoding(_typed())),
        students=int(count) if count and not roster else None,
        level=typed.get("level"),
        draw=typed.get("draw"),
    )
    desk().jobs.start(NEW, Task(make, True), then=partial(_after_making, own))


def _after_making(own: ClassFolder, job: Job) -> None:
    if job.result:
        write_notes(own.typed, {"notes": job.result.notes})
        return
    with sole_use_of(own.folder):  # which takes back what a cancelled run left
        pass
    with suppress(OSError):
        own.folder.rmdir()


def _edit_class(class_directory: ClassFolder) -> str | None:
    (verb, target), jobs = pressed(), desk().jobs
    add_notes(class_directory.typed, typed_texts())
    job, encoding = jobs.report(class_directory), read_encoding(class_directory.typed)
    rebuild = partial(build_class, output=class_directory.folder)
    if verb == "cancel":
        jobs.cancel(class_directory)
    elif verb == "delete":
        jobs.forget(class_directory)
        jobs.forget(get_marking_subject(class_directory))
        class_directory.delete()
        return url_for("classes.index")
    elif job and job.is_working and (verb or dropped("roster")):
        raise XlbuildError("Wait until the last change is done, or cancel that.")
    elif verb == "remove":
        jobs.start(class_directory, Task(partial(rebuild, remove=[target]), True))
    elif take_roster(class_directory.late_roster, "roster", encoding) or verb == "confirm":
        roster = class_directory.late_roster.file
        add = partial(rebuild, roster=roster, encoding=encoding, add_students=verb == "confirm")
        jobs.start(class_directory, Task(add, True), then=partial(_after_adding, class_directory))
    return None


def _after_adding(class_directory: ClassFolder, job: Job) -> None:
    """The class now holds this export, so an older one must not overrule it in the marking."""
    roster, encoding = class_directory.late_roster.file, read_encoding(class_directory.typed)
    if job.result and roster and read_roster(roster, encoding).roster.platform:
        class_directory.export.empty()
