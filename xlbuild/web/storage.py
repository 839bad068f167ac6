"""The page's own files. No name that comes from outside can lead out of its folder."""

import json
import re
import shutil
import threading
from collections.abc import Iterable
from io import BytesIO
from itertools import count
from pathlib import Path, PureWindowsPath
from typing import Any

from flask import Response, abort, send_file
from werkzeug.datastructures import FileStorage

from xlbuild import limits
from xlbuild.errors import XlbuildError
from xlbuild.system.files import read_file

ILLEGAL = re.compile(r'[<>:"/\\|?*\x00-\x1f]')
DEVICE = re.compile(r"(con|prn|aux|nul|com.|lpt.|conin\$|conout\$) *(\..*)?", re.IGNORECASE)
LONGEST_STEM_BYTES, LONGEST_SUFFIX = 180, 12
CLUTTER = ("Thumbs.db", "desktop.ini")
NOTES_LOCK = threading.RLock()
"""A job that ends writes notes too, and must not wait for a request that is waiting for it."""


def plain_name(path: str) -> str:
    """A path's last part, as like itself as every system allows."""
    name = ILLEGAL.sub("_", PureWindowsPath(path).name).strip(". ")
    stem, suffix = Path(name).stem, Path(name).suffix[:LONGEST_SUFFIX]
    name = stem.encode()[:LONGEST_STEM_BYTES].decode(errors="ignore") + suffix
    name = name.strip(". ") or "file"
    return f"_{name}" if DEVICE.fullmatch(name) else name


def entries(folder: Path) -> list[Path]:
    """Without what file managers leave in the folders that they show."""
    paths = sorted(folder.iterdir()) if folder.is_dir() else []
    return [one for one in paths if not (one.name.startswith(".") or one.name in CLUTTER)]


def folders_with(file: str, parent: Path) -> list[Path]:
    """Those that hold a file of that name, the one in which it was last changed first."""
    folders = [folder for folder in entries(parent) if (folder / file).is_file()]
    return sorted(folders, key=lambda folder: -(folder / file).stat().st_mtime_ns)


def child(folder: Path, name: str) -> Path:
    """Only a name that the folder lists is followed."""
    return next((path for path in entries(folder) if path.name == name), None) or abort(404)


def new_folder(parent: Path, stem: str) -> Path:
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    folder = next(parent / name for name in names if not (parent / name).exists())
    folder.mkdir(parents=True)
    return folder


def save_uploads(uploads: Iterable[FileStorage], folder: Path) -> list[Path]:
    paths: list[Path] = []
    folder.mkdir(parents=True, exist_ok=True)
    for upload in uploads:
        path = folder / plain_name(upload.filename or "")
        if path.exists():
            raise XlbuildError(f'Two of these files are called "{path.name}". Rename one.')
        upload.save(path)
        what = f"Bytes in {path.name}"
        limits.enforce(path.stat().st_size, limits.FILE_BYTES, what, "Use a smaller file.")
        paths.append(path)
    return paths


def only(paths: list[Path], what: str) -> Path:
    if len(paths) != 1:
        raise XlbuildError(f"Drop one {what}, not {len(paths):,}.")
    return paths[0]


def move_into(folder: Path, paths: Iterable[Path]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for path in paths:
        path.replace(folder / path.name)


class Slot:
    """A folder that holds one dropped file, under its own name."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    @property
    def file(self) -> Path | None:
        return next(iter(entries(self._folder)), None)

    def fill(self, path: Path) -> None:
        self.empty()
        move_into(self._folder, [path])

    def empty(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)


def read_notes(path: Path) -> dict[str, Any]:
    if not path.exists():
        return {}
    try:
        with NOTES_LOCK:
            return dict(json.loads(read_file(path)))
    except ValueError, TypeError:
        raise XlbuildError(f"{path} is damaged. Restore it from a backup, or delete it.") from None


def write_notes(path: Path, notes: dict[str, Any]) -> None:
    """Whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    unfinished = path.with_suffix(".new")
    with NOTES_LOCK:
        unfinished.write_text(json.dumps(notes), encoding="utf-8")
        unfinished.replace(path)


def add_notes(path: Path, more: dict[str, Any]) -> None:
    with NOTES_LOCK:
        write_notes(path, read_notes(path) | more)


def attachment(content: bytes, name: str) -> Response:
    return send_file(BytesIO(content), "application/octet-stream", True, name)


def file_attachment(path: Path) -> Response:
    """It is read at once, or on Windows it could not be replaced while it is being sent."""
    if not path.is_file():
        abort(404)
    return attachment(path.read_bytes(), path.name)
