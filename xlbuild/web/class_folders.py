"""A class as the page keeps it: an ordinary class folder, with its marks in another beside it."""

import hashlib
import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec

from xlbuild.classroom.marking_lists import MarkingRow
from xlbuild.classroom.reports import GRADES
from xlbuild.classroom.submissions import list_submissions
from xlbuild.classroom.typed_marks import COPIES, KEPT
from xlbuild.commands.grade import Grading
from xlbuild.errors import XlbuildError
from xlbuild.stored.class_file import FILE
from xlbuild.web.storage import (
    NOTES_LOCK,
    Slot,
    entries,
    folders_with,
    move_into,
    read_notes,
    write_notes,
)

MARKS_ENDING = "-marks"
GRADING_FIELDS = ("column", "out_of", "due", "encoding", "add_students")


@dataclass(frozen=True)
class ClassFolder:
    folder: Path

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def marks(self) -> Path:
        return self.folder.with_name(self.id + MARKS_ENDING)

    @property
    def uploads(self) -> Path:
        return self.folder / "uploads"

    @property
    def typed(self) -> Path:
        """What was typed on its pages. Marks leave it once they have been given their effect."""
        return self.uploads / "typed.json"

    @property
    def export(self) -> Slot:
        return Slot(self.uploads / "export")

    @property
    def late_roster(self) -> Slot:
        return Slot(self.uploads / "roster")

    def drops(self) -> list[Path]:
        """A folder for each time that submissions were dropped, the latest last."""
        folders = entries(self.uploads / "submissions")
        return [one for one in folders if one.name[:4].isdecimal() and entries(one)]

    def add_drop(self, paths: list[Path]) -> None:
        """A platform's zip is a source by itself. Loose files are one together."""
        zips = [path for path in paths if path.suffix.lower() == ".zip"]
        for path in zips:
            if not list_submissions(path, self.marks):
                raise XlbuildError(f"{path.name} holds no files.")
        loose = [path for path in paths if path not in zips]
        for files, kind in [*(([one], "export") for one in zips), (loose, "files")]:
            if files:
                last = max((int(one.name[:4]) for one in self.drops()), default=0)
                move_into(self.uploads / "submissions" / f"{last + 1:04}-{kind}", files)

    def remove_drop(self, name: str) -> None:
        for drop in self.drops():
            if drop.name == name:
                shutil.rmtree(drop)

    def delete(self) -> None:
        """Delete the class, its uploads and its marks. The class file goes last."""
        if self.marks.exists():
            shutil.rmtree(self.marks)
        for path in sorted(self.folder.iterdir(), key=lambda path: path.name == FILE):
            if path.is_dir() and not path.is_symlink():
                shutil.rmtree(path)
            else:
                path.unlink()
        self.folder.rmdir()

    def sources(self) -> list[Path]:
        return [entries(one)[0] if one.name.endswith("export") else one for one in self.drops()]

    def inputs(self) -> list[Any]:
        """Differs whenever the marks would be made from something else."""
        typed = read_notes(self.typed)
        files = [*self.drops(), self.export.file, self.folder / FILE]
        stamps = [[one.name, one.stat().st_mtime_ns] for one in files if one]
        return [stamps, [typed.get(name, "").strip() for name in GRADING_FIELDS]]

    def keep_results(self, grading: Grading, inputs: list[Any], typed: dict[str, Any]) -> None:
        """`inputs` and `typed` are as they were when the marking began."""
        result = msgspec.to_builtins(grading, enc_hook=str)
        with NOTES_LOCK:
            # Only what was typed in a row of the previous results went into this marking.
            previous, _ = self.results()
            lists = previous.marking_lists if previous else []
            applied_keys = {row.key for marking_list in lists for row in marking_list.rows}
            write_notes(
                self._results, {"result": result, "inputs": inputs, "files": self._outputs()}
            )
            notes = read_notes(self.typed)
            for name in typed:
                if name.partition("/")[2] in applied_keys and notes.get(name) == typed[name]:
                    del notes[name]
            write_notes(self.typed, notes)

    def results(self) -> tuple[Grading | None, bool]:
        """The last that were made here, and whether nothing has been changed or typed since."""
        kept = read_notes(self._results)
        try:
            grading = msgspec.convert(
                kept.get("result"), Grading, dec_hook=lambda _, text: Path(text)
            )
        except msgspec.ValidationError:  # none, or another release's: marking again remakes them
            return None, False
        is_same = (kept["inputs"], kept["files"]) == (self.inputs(), self._outputs())
        return grading, is_same and not self.typed_rows(grading)

    def typed_rows(self, grading: Grading) -> dict[str, MarkingRow]:
        """By key, the rows in which something new has been typed."""
        typed, changed = read_notes(self.typed), {}
        for row in (row for one in grading.marking_lists for row in one.rows):
            mark = typed.get(f"mark/{row.key}", row.mark)
            comment = typed.get(f"comment/{row.key}", row.comment)
            filled = replace(row, mark=mark, comment=comment)
            if filled.entry().typed != row.as_listed:
                changed[row.key] = filled
        return changed

    @property
    def _results(self) -> Path:
        return self.uploads / "results.json"

    def _outputs(self) -> str:
        """Differs once the command has marked the class, or marks were typed in Excel."""
        copies = [one for one in entries(self.marks) if COPIES.fullmatch(one.name)]
        files = filter(Path.is_file, [self.marks / GRADES, self.marks / KEPT, *copies])
        return hashlib.sha256(b"".join(one.read_bytes() for one in files)).hexdigest()


def all_classes(classes: Path) -> list[ClassFolder]:
    return list(map(ClassFolder, folders_with(FILE, classes)))
