"""What every part of the page shares: its folder, the work in hand, and the last refusal."""

import os
import secrets
import shutil
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from http import HTTPStatus
from pathlib import Path

from flask import Response, current_app, jsonify, make_response, request
from werkzeug.datastructures import FileStorage

from xlbuild.errors import MachineError, XlbuildError
from xlbuild.web.jobs import Jobs
from xlbuild.web.revisions import Revisions
from xlbuild.web.rewording import ControlError, Refusal, in_page_words

PATIENCE = 0.8
"""Seconds that a page waits for quick work, before it is sent with a progress bar instead."""


@dataclass
class Desk:
    folder: Path
    scratch: Path
    jobs: Jobs
    lock: threading.RLock = field(default_factory=threading.RLock)
    """Held while the page's own files are read or changed, and never while work is awaited."""
    refusals: dict[str, Refusal] = field(default_factory=dict)
    """By the path of the page whose last change was refused."""
    revisions: Revisions = field(default_factory=Revisions)
    """Read and written under `lock`."""

    @property
    def lessons(self) -> Path:
        return self.folder / "lessons"

    @property
    def classes(self) -> Path:
        return self.folder / "classes"

    @property
    def forms(self) -> Path:
        """What was typed and dropped, where that belongs to no lesson or class."""
        return self.folder / ".forms"

    @contextmanager
    def tray(self) -> Iterator[Path]:
        """For dropped files, which are kept only if they are usable. It needs the lock."""
        folder = self.scratch / "tray"
        folder.mkdir(parents=True)
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def open_desk(folder: Path) -> Iterator[Desk]:
    scratch = folder / ".scratch" / secrets.token_hex(4)
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        scratch.mkdir(parents=True)
    except OSError as error:
        raise MachineError(
            f"Cannot keep work in {folder}: {error.strerror}. Choose another with --folder."
        ) from None
    try:
        with _temporary_files_in(scratch), closing(Jobs(scratch)) as jobs:
            yield Desk(folder, scratch, jobs)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def _temporary_files_in(folder: Path) -> Iterator[None]:
    """Uploads and the engine's copies hold students' work too. Workers go by the variable."""
    before, variable = tempfile.tempdir, os.environ.get("TMPDIR")
    tempfile.tempdir = os.environ["TMPDIR"] = str(folder)
    try:
        yield
    finally:
        tempfile.tempdir = before
        if variable is None:
            del os.environ["TMPDIR"]
        else:
            os.environ["TMPDIR"] = variable


def desk() -> Desk:
    found: Desk = current_app.extensions["desk"]
    return found


def patience() -> float:
    return 0 if request.headers.get("X-Refresh") == "at-once" else PATIENCE


def is_refresh() -> bool:
    """Whether the page is open already, and asks only to be brought up to date."""
    return "X-Refresh" in request.headers


def last_refusal() -> Refusal | None:
    """It lasts until the next change, or until the page is opened afresh."""
    if not is_refresh():
        desk().refusals.pop(request.path, None)
    refusal = desk().refusals.get(request.path)
    return refusal and replace(refusal)


def change(make: Callable[[], str | None]) -> Response:
    """Answers a POST. `make` may give an address to go to; if it refuses, the page will say so."""
    with desk().lock:
        desk().refusals.pop(request.path, None)
        if desk().revisions.is_request_stale():
            return make_response(jsonify(go=None), HTTPStatus.CONFLICT)
        revision = desk().revisions.record_write()
        try:
            return jsonify(go=make(), revision=revision)
        except XlbuildError as error:
            control = (
                error.control if isinstance(error, ControlError) else next(iter(request.files), "")
            )
            message = in_page_words(str(error), [desk().scratch / "tray"]).message
            desk().refusals[request.path] = Refusal(message, control)
            return jsonify(go=None, revision=revision)


def typed_fields() -> dict[str, list[str]]:
    """A POST holds only those that were changed."""
    return {name: values for name, values in request.form.lists() if name != "do"}


def typed_texts() -> dict[str, str]:
    return {name: values[0] for name, values in typed_fields().items()}


def pressed() -> tuple[str, str]:
    """The button's verb, and what it is to act on."""
    verb, _, target = request.form.get("do", "").partition(" ")
    return verb, target


def dropped(name: str) -> list[FileStorage]:
    return request.files.getlist(name)
