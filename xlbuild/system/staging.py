"""Hidden folders from which files move into place together, even if the run is killed.

Only the holder of a folder's lock may use these, so any others that it finds are a dead run's.
"""

import json
import os
import shutil
from contextlib import suppress
from pathlib import Path

PREFIX, NEW, SPARE = ".xlbuild-", "-new", "-old"
JOURNAL = "moving.json"


class Stage:
    def __init__(self, folder: Path, token: str | None = None) -> None:
        token = token or os.urandom(4).hex()
        self._folder = folder
        self.new = folder / f"{PREFIX}{token}{NEW}"
        self._spare = folder / f"{PREFIX}{token}{SPARE}"
        self._journal = self._spare / JOURNAL

    def move_into_place(self, names: list[str]) -> None:
        """First keep a spare of each file to be replaced, and a journal by which to undo it all."""
        self._spare.mkdir()
        for number, name in enumerate(names):
            if (self._folder / name).exists():
                shutil.copy2(self._folder / name, self._spare / str(number))
        stamps = {name: _stamp(self.new / name) for name in names}
        self._journal.write_text(json.dumps(stamps), encoding="utf-8")
        for name in names:
            (self._folder / name).parent.mkdir(exist_ok=True)
            (self.new / name).replace(self._folder / name)

    def clear_away(self) -> None:
        """Undo a move that stopped part way. If that fails, the spares stay for the next run."""
        stamps = self._read_journal()
        if any((self.new / name).exists() for name in stamps):
            for number, (name, stamp) in enumerate(stamps.items()):
                if not (self.new / name).exists():
                    _put_back(self._spare / str(number), self._folder / name, stamp)
            for subfolder in {(self._folder / name).parent for name in stamps} - {self._folder}:
                with suppress(OSError):
                    subfolder.rmdir()
        if stamps:
            self._journal.unlink()
        shutil.rmtree(self._spare, ignore_errors=True)
        shutil.rmtree(self.new, ignore_errors=True)

    def _read_journal(self) -> dict[str, str]:
        try:
            stamps = dict(json.loads(self._journal.read_bytes()))
        except FileNotFoundError, ValueError:  # nothing moves until the journal is whole
            return {}
        stays_inside = all(
            not Path(name).anchor and ".." not in Path(name).parts for name in stamps
        )
        return stamps if stays_inside else {}


def clear_away_leftovers(folder: Path) -> None:
    for new in list(folder.glob(f"{PREFIX}?*{NEW}")):
        Stage(folder, new.name.removeprefix(PREFIX).removesuffix(NEW)).clear_away()


def _put_back(spare: Path, target: Path, stamp: str) -> None:
    edited_since = target.exists() and _stamp(target) != stamp
    if spare.exists():
        beside = target.with_stem(f"{target.stem} (before an interrupted run)")
        spare.replace(beside if edited_since else target)
    elif not edited_since:
        target.unlink(missing_ok=True)


def _stamp(path: Path) -> str:
    """Renaming a file keeps this, and saving it does not."""
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns}"
