"""Writes a set of files all or nothing, and never over somebody's work."""

import hashlib
import json
import os
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from xlbuild.errors import MachineError, XlbuildError
from xlbuild.system.locking import locked
from xlbuild.system.staging import Stage, clear_away_leftovers
from xlbuild.workbook.writing import seal

LEDGER = ".xlbuild-written.json"


@contextmanager
def sole_use_of(folder: Path) -> Iterator[None]:
    """Keep other runs out of a folder, having cleared up after any that was killed there."""
    _refuse_if_unspellable(folder)
    with _explained(folder), locked(folder, clear_away_leftovers):
        yield


class Output:
    """Files are written to a staging folder, then renamed into place together.

    A workbook shows by its seal that it is ours and untouched. Other files are listed in a ledger.
    """

    def __init__(
        self,
        folder: Path,
        names: Iterable[str],
        inputs: Iterable[Path],
        force: bool,
        own: Container[str] = (),
    ) -> None:
        """`own` are files that the caller itself has made sure it may replace."""
        self.folder, self._names, self._force, self._own = folder, list(names), force, own
        self._inputs = [path for path in inputs if path.exists()]
        self._ledger: dict[str, str] = {}
        for name in self._names:
            _refuse_if_unspellable(folder / name)
        with _explained(folder):
            if folder.exists():
                with sole_use_of(folder):
                    self._check()

    @contextmanager
    def staging(self) -> Iterator[Path]:
        """A folder in which to write the files under their names. Any left out stay as they are."""
        with sole_use_of(self.folder):
            stage = Stage(self.folder)
            try:
                stage.new.mkdir()
                for parent in {(stage.new / name).parent for name in self._names}:
                    parent.mkdir(parents=True, exist_ok=True)
                yield stage.new
                self._check()
                self._move(stage)
            finally:
                stage.clear_away()

    def _check(self) -> None:
        with suppress(OSError, ValueError, TypeError):
            self._ledger = dict(json.loads((self.folder / LEDGER).read_bytes()))
        for name in self._names:
            path = self.folder / name
            if not path.exists():
                continue
            if any(map(path.samefile, self._inputs)):
                raise XlbuildError(f"{path} is an input, so it stays. Choose another -o folder.")
            if path.is_dir():
                raise XlbuildError(f"{path} is a folder. Move it, or choose another -o folder.")
            if lock := lock_beside(path):
                raise XlbuildError(
                    f"{path} is open in Excel or LibreOffice. Close it and try again. "
                    f"If it is not open, delete the leftover {lock} beside it."
                )
            if not (self._force or name in self._own or self._is_ours(name)):
                raise XlbuildError(
                    f"{path} was changed since xlbuild wrote it, or is not xlbuild's. Move it, "
                    "choose another -o folder, or give --force to replace it."
                )

    def _is_ours(self, name: str) -> bool:
        path = self.folder / name
        return seal.is_intact(path) if _is_workbook(name) else self._ledger.get(name) == _hash(path)

    def _move(self, stage: Stage) -> None:
        names = [name for name in self._names if (stage.new / name).exists()]
        listed = [name for name in names if not _is_workbook(name) and name not in self._own]
        if hashes := {name: _hash(stage.new / name) for name in listed}:
            ledger = json.dumps(self._ledger | hashes, indent=0, sort_keys=True)
            (stage.new / LEDGER).write_text(ledger, encoding="utf-8")
            names.insert(0, LEDGER)  # once the caller's last file is there, all is done
        stage.move_into_place(names)


def lock_beside(path: Path) -> str | None:
    """The name of the file by which a spreadsheet program shows that it has this one open."""
    locks = (f"~${path.name}", f"~${path.name[2:]}", f".~lock.{path.name}#")
    return next((lock for lock in locks if path.with_name(lock).exists()), None)


def _refuse_if_unspellable(path: Path) -> None:
    try:
        os.fsencode(path)
    except UnicodeEncodeError as error:
        raise MachineError(
            f"This computer's locale cannot spell the file name {path}. Set PYTHONUTF8=1, or "
            "use a UTF-8 locale."
        ) from error


@contextmanager
def _explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        advice = "Free some disk space, or choose another -o folder."
        if isinstance(error, PermissionError):
            advice = "If the file is open in Excel, close it; or choose another -o folder."
        is_bad_path = isinstance(error, FileExistsError | NotADirectoryError)
        kind = XlbuildError if is_bad_path else MachineError
        where, reason = error.filename2 or os.fspath(folder), error.strerror or error
        raise kind(f"Cannot write to {where}: {reason}. Nothing was changed. {advice}") from error


def _is_workbook(name: str) -> bool:
    return name.endswith(".xlsx")


def _hash(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
