"""What the instructor typed in the marking workbook. It is kept apart too, and never dropped.

Each row has a key that names a student, a step, and the very work that was shown. So rows may be
sorted, and a mark applies only for as long as that work is what counts.
"""

import hashlib
import io
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace
from python_calamine import CalamineError, CalamineWorkbook

from xlbuild.data.cells import key_of, text_of
from xlbuild.errors import XlbuildError
from xlbuild.system.files import read_file
from xlbuild.workbook.area import Area

MARKING, KEPT = "marking.xlsx", ".xlbuild-typed.json"
COPIES = re.compile(r"marking.*\.(xlsx|xlsm|xls|ods)", re.IGNORECASE)
STUDENT, STEP, WORK = "Student", "Step", "What they wrote"
MARK, COMMENT, KEY = "Mark", "Comment", "Key"
KEY_FORM = re.compile(r"k[0-9a-f]{12}-[0-9a-f]{8}")


class Typed(Struct, frozen=True):
    mark: str = ""
    comment: str = ""

    def __bool__(self) -> bool:
        return bool(self.mark or self.comment)


class Entry(Struct, frozen=True):
    typed: Typed
    about: tuple[str, str, str]
    """The student, the step and the work, as its row showed them."""
    place: str


class TypedMarks(Struct, dict=True):
    class_id: str
    entries: dict[str, Entry] = {}
    seen: dict[str, dict[str, Typed]] = {}
    """What each workbook held when it was last read or written, to tell what was typed since."""
    handed_in: list[str] = []
    """The ids of those whose work has been marked into this folder."""

    def key(self, student_id: str, item: str, work: str) -> str:
        return f"k{_digest(self.class_id, student_id, item)[:12]}-{_digest(text_of(work))[:8]}"

    def typed(self, key: str) -> Typed:
        return self.entries[key].typed if key in self.entries else Typed()

    def find_marked_keys(self, key: str) -> list[str]:
        """The keys that hold a mark for the same student and step as `key`, for any work."""
        return self._marked_keys_by_slot.get(slot_of(key), [])

    @cached_property
    def _marked_keys_by_slot(self) -> dict[str, list[str]]:
        keys: dict[str, list[str]] = {}
        for key, entry in self.entries.items():
            if entry.typed.mark:
                keys.setdefault(slot_of(key), []).append(key)
        return keys

    def merge(self, path: Path) -> None:
        """A row that was deleted changes nothing. A cell that was emptied does."""
        before, now = self.seen.get(path.name, {}), dict[str, Typed]()
        for key, entry in _entries_in(path):
            if now.get(key) and entry.typed and entry.typed != now[key]:
                raise XlbuildError(f"{entry.place}: this row is there twice. Delete one.")
            if now.get(key):
                continue
            now[key] = entry.typed
            self.enter(key, entry, before.get(key, Typed()))
        self.seen[path.name] = {key: typed for key, typed in now.items() if typed}

    def enter(self, key: str, entry: Entry, old: Typed) -> None:
        """`old` is what the row held before. Only a change counts: the row may be out of date."""
        if not KEY_FORM.fullmatch(key):
            raise XlbuildError(f"{entry.place}: its key was changed. Leave it as it was listed.")
        vars(self).pop("_marked_keys_by_slot", None)
        new, kept = entry.typed, self.typed(key)
        mark = kept.mark if new.mark == old.mark else new.mark
        comment = kept.comment if new.comment == old.comment else new.comment
        if mark or comment:
            self.entries[key] = replace(entry, typed=Typed(mark, comment))
        else:
            self.entries.pop(key, None)

    def note_as_written(self) -> None:
        self.seen[MARKING] = {key: entry.typed for key, entry in self.entries.items()}


def slot_of(key: str) -> str:
    """The same for a student's step, whatever work was shown."""
    return key.partition("-")[0]


def read_typed_marks(folder: Path, class_id: str) -> TypedMarks:
    """Also from copies beside the marking workbook, such as marking.ods. The last saved wins."""
    marks = TypedMarks(class_id)
    if (folder / KEPT).exists():
        try:
            marks = msgspec.json.decode(read_file(folder / KEPT), type=TypedMarks)
        except msgspec.DecodeError:
            raise XlbuildError(
                f"{folder / KEPT} is damaged. Delete it: {MARKING} holds your marks too."
            ) from None
    if marks.class_id != class_id:
        if marks.entries or (folder / MARKING).exists():
            raise XlbuildError(f"{folder} holds another class's marks. Choose another -o folder.")
        marks = TypedMarks(class_id)
    copies = [path for path in folder.glob("*") if COPIES.fullmatch(path.name)]
    for path in sorted(copies, key=lambda path: path.stat().st_mtime_ns):
        marks.merge(path)
    return marks


def _entries_in(path: Path) -> Iterator[tuple[str, Entry]]:
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(read_file(path)))
        sheets = {
            tab: book.get_sheet_by_name(tab, load_merged_cells=False).to_python(
                skip_empty_area=False
            )
            for tab in book.sheet_names
        }
    except CalamineError as error:
        raise XlbuildError(
            f"{path} cannot be read ({error}), and may hold marks of yours. Save it again without "
            "a password, or move it away."
        ) from None
    for tab, rows in sheets.items():
        yield from _entries_on(
            f'{path}, sheet "{tab}"', tab, [list(map(as_typed, row)) for row in rows]
        )


def _entries_on(sheet: str, tab: str, rows: list[list[str]]) -> Iterator[tuple[str, Entry]]:
    wanted = {key_of(MARK), key_of(COMMENT)}
    headings = next((row for row in rows if wanted <= set(map(key_of, row))), [])
    columns = {key_of(heading): at for at, heading in reversed(list(enumerate(headings)))}

    def under(heading: str, row: list[str]) -> str:
        return row[columns[key_of(heading)]] if key_of(heading) in columns else ""

    for number, row in enumerate(rows):
        key = next(filter(KEY_FORM.fullmatch, reversed(row)), "")
        if key and not headings:
            raise XlbuildError(
                f'{sheet} has lost its heading "{MARK}" or "{COMMENT}". Put it back.'
            )
        if row is headings or not headings:
            continue
        typed = Typed(under(MARK, row), under(COMMENT, row))
        place = f"{sheet}, cell {Area(0, number, columns[key_of(MARK)]).address()}"
        if key:
            about = under(STUDENT, row), under(STEP, row) or tab, under(WORK, row)
            yield key, Entry(typed, about, place)
        elif typed and under(STUDENT, row):
            raise XlbuildError(
                f'{place}: this row has lost its "{KEY}", which says whose mark it is. Undo that, '
                "or empty the row."
            )


def as_typed(cell: object) -> str:
    """Unlike a cell of data, it keeps its lines."""
    return cell.replace("\r\n", "\n").strip() if isinstance(cell, str) else text_of(cell)


def _digest(*texts: str) -> str:
    return hashlib.sha256(msgspec.json.encode(texts)).hexdigest()
