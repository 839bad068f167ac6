"""The first page: pick a lesson, drop a file, or go back to a draft."""

import shutil
from functools import cache

from flask import Blueprint, Response, abort, render_template, url_for

from xlbuild.lesson.load import load
from xlbuild.lesson.schema import Template
from xlbuild.web import intake
from xlbuild.web.catalogue import LESSON_PICTURES
from xlbuild.web.desk import change, desk, dropped, last_refusal, pressed
from xlbuild.web.drafts import Draft, all_drafts
from xlbuild.web.findings import STAGES, subject
from xlbuild.web.storage import child, save_uploads

pages = Blueprint("home", __name__)


@cache
def built_in_templates() -> dict[str, Template]:
    return {name: load(name).template for name in LESSON_PICTURES}


@pages.get("/")
def show() -> str:
    with desk().lock:
        drafts = all_drafts(desk().lessons)
    return render_template(
        "home.html",
        lessons=built_in_templates(),
        pictures=LESSON_PICTURES,
        drafts=drafts,
        refusal=last_refusal(),
    )


@pages.post("/")
def post() -> Response:
    return change(_start_or_delete)


def _start_or_delete() -> str | None:
    verb, target = pressed()
    if verb == "delete":
        draft = Draft.read(child(desk().lessons, target))
        for stage in STAGES:
            desk().jobs.forget(subject(draft, stage))
        shutil.rmtree(draft.folder)
        return None
    if verb == "start" and target in LESSON_PICTURES:
        draft = intake.from_built_in(desk().lessons, target)
    elif uploads := dropped("files"):
        with desk().tray() as tray:
            paths = save_uploads(uploads, tray)
            draft = intake.from_files(desk().lessons, paths, desk().forms / "templates")
    else:
        abort(400)
    draft.save()
    return url_for("lesson.first_step", id=draft.id)
