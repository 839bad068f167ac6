"""The files that were handed in. They are only read, and nothing is ever unpacked to disk."""

import io
import lzma
import os
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from functools import cache
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from xlbuild import limits
from xlbuild.errors import MachineError, XlbuildError
from xlbuild.workbook.reading.archive import ProtectedError

UNREADABLE = (
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    NotImplementedError,
    OSError,
    ValueError,
)
ENCRYPTED = 0x1
GRADABLE = (".xlsx", ".xlsm", ".ods")
PACKAGE_PARTS = frozenset(["[Content_Types].xml", "mimetype"])


class SeveralWorkbooksError(XlbuildError):
    pass


class Submission(NamedTuple):
    label: str
    """Its path within the folder or the zip."""
    path: Path
    member: int | None = None
    saved: datetime = datetime.min
    batch: int = 0
    """Which of the folders and zips it is from, the earliest being 0."""
    source: str = ""
    """That set's number and name, for the instructor."""


def gather_submissions(sources: Sequence[Path], ignoring: Path) -> list[Submission]:
    if not sources:
        raise XlbuildError("There is nothing to grade. Give the folder or zip of submissions.")
    gathered: list[Submission] = []
    for batch, source in enumerate(sources):
        if not (found := list_submissions(source, ignoring)):
            raise XlbuildError(f"{source} holds no files. Give the folder or zip of submissions.")
        source_name = f"set {batch + 1} ({_label(Path(source.resolve().name))})"
        gathered += [file._replace(batch=batch, source=source_name) for file in found]
        limits.enforce(len(gathered), limits.SUBMISSIONS, "Files to grade", "Grade them in parts.")
    return gathered


def list_submissions(source: Path, ignoring: Path) -> list[Submission]:
    if source.is_dir():
        files = sorted(_files_under(source))
        outside = [path for path in files if ignoring.resolve() not in path.resolve().parents]
        found = [
            Submission(_label(path.relative_to(source)), path, None, _saved(path))
            for path in outside
        ]
    else:
        try:
            with zipfile.ZipFile(source) as export:
                entries = export.infolist()
        except PermissionError as error:
            raise _cannot_read(source, error) from error
        except UNREADABLE as error:
            raise XlbuildError(
                f"{source} is neither a folder nor a zip file that can be read."
            ) from error
        found = [
            Submission(entry.filename, source, at, _saved(entry))
            for at, entry in enumerate(entries)
        ]
        if any(entry.filename in ("xl/workbook.xml", "mimetype") for entry in entries):
            found = [Submission(_label(Path(source.name)), source, None, _saved(source))]
    return [one for one in found if not _is_clutter(one.label)]


def read_submission(submission: Submission) -> bytes:
    """Whatever goes wrong here, bar the file's size, went wrong after the student handed it in."""
    path = submission.path
    try:
        if submission.member is None:
            _refuse_if_oversized(path.stat().st_size)
            return path.read_bytes()
        export = _open_export(path)
        return _read_member(export, export.infolist()[submission.member])
    except ProtectedError as error:
        raise MachineError(f"{path} needs a password. Unpack it, and give the folder.") from error
    except UNREADABLE as error:
        raise _cannot_read(path, error) from error


def unwrap(content: bytes) -> bytes:
    """The workbook inside, where a student zipped it before handing it in."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as wrapper:
            inside = _workbooks_in(wrapper)
            if len(inside) > 1:
                raise SeveralWorkbooksError(
                    f"it is a zip of {len(inside):,} workbooks, which must be unpacked to be marked"
                )
            return _read_member(wrapper, inside[0]) if inside else content
    except UNREADABLE:
        return content


def _workbooks_in(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    if not PACKAGE_PARTS.isdisjoint(archive.namelist()):  # it is a document itself
        return []
    return [
        entry
        for entry in archive.infolist()
        if entry.filename.lower().endswith(GRADABLE) and not _is_clutter(entry.filename)
    ]


def _files_under(source: Path) -> Iterator[Path]:
    """Nothing is passed over in silence, or its student would be marked as missing."""

    def stop(error: OSError) -> None:
        if not _is_clutter(Path(error.filename).name):
            raise _cannot_read(Path(error.filename), error) from error

    for folder, _, names in os.walk(source, onerror=stop):
        for path in (Path(folder, name) for name in names):
            if path.is_file() or not path.exists():  # a broken link fails when it is read
                yield path


def _saved(file: Path | zipfile.ZipInfo) -> datetime:
    with suppress(OSError, ValueError, OverflowError):
        if isinstance(file, Path):
            return datetime.fromtimestamp(file.stat().st_mtime)
        return datetime(*file.date_time)
    return datetime.min


def _label(path: Path) -> str:
    """A name that the locale cannot decode would be no text to write in a report."""
    return path.as_posix().encode(errors="surrogateescape").decode(errors="replace")


def _cannot_read(path: Path, error: Exception) -> MachineError:
    reason = getattr(error, "strerror", None) or error
    return MachineError(
        f"Cannot read {path}: {reason}. Check its permissions, or download it again."
    )


def _refuse_if_oversized(size: int) -> None:
    limits.enforce(size, limits.SUBMISSION_BYTES, "Bytes", "")


@cache
def _open_export(path: Path) -> zipfile.ZipFile:
    return zipfile.ZipFile(path)


def _read_member(export: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    _refuse_if_oversized(entry.file_size)
    if entry.flag_bits & ENCRYPTED:
        raise ProtectedError(entry.filename)
    with export.open(entry) as member:
        return member.read(entry.file_size)


def _is_clutter(label: str) -> bool:
    path = PurePosixPath(label.replace("\\", "/"))
    return label.endswith("/") or "__MACOSX" in path.parts or path.name.startswith(("~$", "."))
