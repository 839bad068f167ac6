"""Puts the parts of the page together."""

from io import BytesIO
from pathlib import Path
from typing import Any

from flask import Flask, Request, Response, g, render_template, request
from werkzeug.exceptions import HTTPException

from xlbuild import limits
from xlbuild.errors import explained
from xlbuild.web import check_page, class_pages, home_page, lesson_pages, marks_pages
from xlbuild.web.desk import Desk, desk
from xlbuild.web.guard import HEADERS
from xlbuild.web.rewording import in_page_words

ROOM_FOR_NAMES = 10 * limits.MEGABYTE
LONGEST_REQUEST = limits.FILE_BYTES + ROOM_FOR_NAMES


class InMemoryUploadRequest(Request):
    """Werkzeug's default holds a file descriptor for each upload over 500 KB.

    macOS allows 256 descriptors. `LONGEST_REQUEST` bounds the memory used instead.
    """

    def _get_file_stream(self, *args: Any, **kwargs: Any) -> BytesIO:
        return BytesIO()


def create_app(own_desk: Desk) -> Flask:
    app = Flask(__name__, template_folder="pages")
    app.request_class = InMemoryUploadRequest
    app.extensions["desk"] = own_desk
    app.config.update(
        MAX_CONTENT_LENGTH=LONGEST_REQUEST,
        MAX_FORM_MEMORY_SIZE=ROOM_FOR_NAMES,
        MAX_FORM_PARTS=limits.SUBMISSIONS,
        SEND_FILE_MAX_AGE_DEFAULT=3_600,
    )
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.globals.update(limits=limits, desk=desk)
    app.jinja_env.filters.update(figure=_figure, count="{:,}".format, worded=_worded)
    for part in (home_page, lesson_pages, class_pages, marks_pages, check_page):
        app.register_blueprint(part.pages)
    app.before_request(_capture_revision)
    app.after_request(_with_headers)
    app.register_error_handler(Exception, _failure)
    return app


def _figure(value: object, digits: int = 6) -> str:
    if isinstance(value, bool):
        return str(value).upper()
    if not isinstance(value, float):
        return str(value)
    number, is_scaled, power = f"{value:.{digits}g}".partition("e")
    return f"{number}{is_scaled.upper()}{power}".replace("-", "−")  # as Excel shows it


def _worded(message: object, *folders: Path) -> str:
    return in_page_words(str(message), folders).message


def _capture_revision() -> None:
    """Runs before the view reads any state, so a page is never older than its revision."""
    if request.endpoint != "static":
        with desk().lock:
            g.revision = desk().revisions.get_current()


def _with_headers(response: Response) -> Response:
    response.headers.update(HEADERS)
    if request.endpoint != "static":
        response.headers["Cache-Control"] = "no-store"
    return response


def _failure(error: Exception) -> tuple[str, int]:
    status, message = 500, _worded(explained(error))
    if isinstance(error, HTTPException):
        status, message = error.code or 500, error.description or ""
    if status == 404:
        message = "There is nothing at this address. It may have been deleted, or made anew."
    return render_template("failure.html", message=message), status
