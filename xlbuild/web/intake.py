"""From dropped files, or a built-in lesson, to a draft."""

import copy
import shutil
from collections.abc import Callable
from pathlib import Path

from xlbuild import limits
from xlbuild.data.download import checksum
from xlbuild.errors import XlbuildError, quoted
from xlbuild.lesson.load import HeldTemplate, built_in_lessons, flatten, lay_over
from xlbuild.system.files import read_file
from xlbuild.web.controls import set_value
from xlbuild.web.drafts import Draft
from xlbuild.web.storage import Slot, entries, move_into, only, plain_name
from xlbuild.workbook.writing.skeleton import is_picture

NOT_DATA = (".sas7bcat", ".png", ".jpg", ".jpeg", ".toml")


def from_built_in(lessons: Path, name: str) -> Draft:
    return Draft.create(lessons, flatten(built_in_lessons()[name])[0])


def from_files(lessons: Path, paths: list[Path], waiting: Path) -> Draft:
    """A data file; or a template, with any of the files that it names.

    One that extends another waits for it, in a folder under `waiting` that has the other's name.
    """
    tray = paths[0].parent
    for earlier in (one for path in paths for one in entries(waiting / path.name)):
        if not (tray / earlier.name).exists():
            earlier.replace(tray / earlier.name)
    shutil.rmtree(waiting, ignore_errors=True)
    paths = entries(tray)
    if templates := [path for path in paths if path.suffix.lower() == ".toml"]:
        draft = Draft.create(lessons, _outermost(templates, waiting))
        move_into(draft.files, (path for path in paths if path not in templates))
        return draft
    data = _data_among(paths)
    draft = Draft.create(lessons, HeldTemplate(data.stem, {"data": {"file": data.name}}))
    draft.guess_again()
    move_into(draft.files, paths)
    return draft


def take_data(draft: Draft, paths: list[Path], validate: Callable[[Path], None]) -> None:
    """Other data loses the old one's credit and its rows to leave out, whatever it is called.

    `validate` raises for an unreadable file, before that can replace existing data.
    """
    data, place = _data_among(paths), draft.file_for("data", "file")
    stated, digest = draft.keys.get("data", {}), checksum(read_file(data))
    if place and place.is_file():
        is_the_same = digest == checksum(read_file(place))
    else:
        is_the_same = digest == stated.get("sha256") or bool(place and place.name == data.name)
    has_data = place.is_file() if place else bool(stated.get("bundled"))
    if has_data and not is_the_same:
        validate(data)
    move_into(draft.files, (path for path in paths if path != data))
    if place and is_the_same:
        data.replace(place)
        return
    draft.before_new_data = copy.deepcopy(draft.keys)
    _earlier_data(draft).empty()
    if place and place.is_file():
        _earlier_data(draft).fill(place)
    if digest != stated.get("sha256"):
        stated.pop("sha256", None)  # or `lay_over` would keep the old credit with it
    lay_over(draft.keys, {"data": {"file": data.name}})
    move_into(draft.files, [data])
    if draft.is_guessed or not draft.keys.get("outcome"):
        draft.guess_again()


def restore_data(draft: Draft) -> None:
    if draft.before_new_data is None:
        return
    if newer := draft.file_for("data", "file"):
        newer.unlink(missing_ok=True)
    draft.keys, draft.before_new_data = draft.before_new_data, None
    draft.awaits_guess, draft.is_guessed = not draft.keys.get("outcome"), False
    move_into(draft.files, filter(None, [_earlier_data(draft).file]))


def _earlier_data(draft: Draft) -> Slot:
    return Slot(draft.folder / "earlier")


def take_logo(draft: Draft, paths: list[Path]) -> None:
    logo, awaited = only(paths, "picture"), draft.file_for("style", "logo")
    if not is_picture(read_file(logo, limits.LOGO_BYTES)):
        raise XlbuildError(f"{logo.name} is not a PNG or JPEG picture.")
    if not (awaited and awaited.name == logo.name):
        set_value(draft.keys, ("style", "logo"), logo.name)
    move_into(draft.files, paths)


def built_in_download(draft: Draft) -> tuple[str, str] | None:
    """The address and the checksum of its data, but only if a built-in lesson has the same."""
    stated = draft.keys.get("data", {})
    for path in built_in_lessons().values() if "url" in stated else ():
        own = flatten(path)[0].keys.get("data", {})
        if (own.get("url"), own.get("sha256")) == (stated["url"], stated.get("sha256")):
            return own["url"], own["sha256"]
    return None


def _data_among(paths: list[Path]) -> Path:
    data = [path for path in paths if path.suffix.lower() not in NOT_DATA]
    if not data:
        raise XlbuildError(f"{quoted(path.name for path in paths)} is not a table of data.")
    return only(data, "data file")


def _outermost(templates: list[Path], waiting: Path) -> HeldTemplate:
    def among_dropped(name: str, folder: Path) -> Path:
        """Wherever a template says that another lies, only the dropped files are looked at."""
        path = built_in_lessons().get(name.casefold(), folder / plain_name(name))
        if not path.is_file():
            move_into(waiting / path.name, entries(templates[0].parent))
            raise XlbuildError(f"it builds on {path.name}. Drop that too.")
        return path

    for held, files in [flatten(path, among_dropped) for path in templates]:
        if set(templates) <= set(files):
            return held
    raise XlbuildError("Drop one template at a time, with only those that it extends.")
