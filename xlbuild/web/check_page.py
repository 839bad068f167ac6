"""Checking a workbook: `verify` if xlbuild made it, and `check` if it has a Solver model."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from flask import Blueprint, Response, render_template

from xlbuild.commands.check import Check, check
from xlbuild.commands.verify import Verdict, verify
from xlbuild.errors import XlbuildError
from xlbuild.stored.hidden_sheet import NotOursError
from xlbuild.system.progress import WHOLE, Progress, Stages
from xlbuild.web.desk import change, desk, dropped, last_refusal, patience, pressed, typed_texts
from xlbuild.web.rewording import in_page_words
from xlbuild.web.storage import Slot, add_notes, only, read_notes, save_uploads, write_notes
from xlbuild.web.tasks import Task

pages = Blueprint("check", __name__, url_prefix="/check")
SUBJECT = "check"
FIELDS = ("objective", "changing", "goal")


@dataclass(frozen=True)
class Verdicts:
    ours: Verdict | None
    solver: Check | None


@pages.get("/")
def show() -> str:
    job, refusal = desk().jobs.report(SUBJECT, patience()), last_refusal()
    if job and job.error and not refusal:
        refusal = in_page_words(str(job.error), [desk().forms / "workbook"])
        refusal.control = refusal.control or "workbook"
    typed = read_notes(_typed())
    return render_template("check.html", book=_slot().file, typed=typed, job=job, refusal=refusal)


@pages.post("/")
def post() -> Response:
    return change(_edit)


def _typed() -> Path:
    return desk().forms / "check.json"


def _slot() -> Slot:
    return Slot(desk().forms / "workbook")


def _edit() -> None:
    verb, uploads = pressed()[0], dropped("workbook")
    add_notes(_typed(), typed_texts())
    if verb == "cancel":
        desk().jobs.cancel(SUBJECT)
    if uploads:
        with desk().tray() as tray:
            book = only(save_uploads(uploads, tray), "workbook")
            desk().jobs.forget(SUBJECT)
            if not ((before := _slot().file) and before.name == book.name):
                write_notes(_typed(), {})  # the cells that were named are another workbook's
            _slot().fill(book)
    if (uploads or verb == "check") and (path := _slot().file):
        typed = read_notes(_typed())
        cells = {name: typed.get(name, "").strip() or None for name in FIELDS}
        desk().jobs.start(SUBJECT, Task(partial(_judge, path, cells), True))


def _judge(path: Path, cells: dict[str, Any], progress: Progress) -> Verdicts:
    stages, ours = Stages(progress), None
    try:
        ours = verify(path, progress=stages.up_to(WHOLE / 2))
    except NotOursError:
        return Verdicts(None, check(path, progress=stages.up_to(WHOLE), **cells))
    if not (ours.sheets or any(cells.values())) and ours.sound:
        return Verdicts(ours, None)
    try:
        return Verdicts(ours, check(path, progress=stages.up_to(WHOLE), **cells))
    except XlbuildError:
        if any(cells.values()):
            raise
        return Verdicts(ours, None)  # it may have lost its Solver models, and be judged even so
