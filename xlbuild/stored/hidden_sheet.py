"""Puts the record on a hidden sheet, and reads it back.

Cells are the one thing that every spreadsheet program keeps. The first holds the format. The rest,
joined, hold the record's own part, a full stop, and its shared part: each as JSON, deflated, in
Base64, which no program trims or takes for an escape.
"""

import base64
import math
import zlib
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import msgspec

from xlbuild import limits
from xlbuild.errors import XlbuildError
from xlbuild.stored.record import OwnRecord, Record, SharedRecord
from xlbuild.stored.study import FORMAT
from xlbuild.workbook.area import Area
from xlbuild.workbook.description import Sheet, Table, given
from xlbuild.workbook.references import NAME_PREFIX

if TYPE_CHECKING:
    from xlbuild.workbook.reading.saved import SavedWorkbook

KEY, TAB, FIELD = "record", "xlbuild", "text"
USUAL_CHUNK = 8_000  # a quarter of what a cell can hold, so that the own part has room to vary
MOST_CELLS = 1_000


class NotOursError(XlbuildError):
    """The workbook has no record that this version can read."""


class RecordSheet:
    """Has the same number of cells for every workbook that shares a layout."""

    def __init__(self, shared: SharedRecord, first: OwnRecord) -> None:
        self._shared = _pack(shared)
        self._cells = 1 + (len(_pack(first)) + len(self._shared)) // USUAL_CHUNK

    def describe(self, own: OwnRecord) -> Sheet:
        text = f"{_pack(own)}.{self._shared}"
        size = math.ceil(len(text) / self._cells)
        cells = [str(FORMAT), *(text[at * size : (at + 1) * size] for at in range(self._cells))]
        table = Table([given(FIELD, TAB, cells)], len(cells))
        return Sheet(KEY, TAB, TAB, results=[table], hidden=True)


def read_record(workbook: SavedWorkbook, name: str) -> Record:
    cells = _record_cells(workbook)
    version = int(cells[0]) if cells and cells[0].isdecimal() else 0
    if version > FORMAT:
        raise NotOursError(f"{name} was made by a newer xlbuild. Upgrade xlbuild.")
    try:
        if version == 1:
            from xlbuild.stored.format1 import migrate_record

            return migrate_record(cells[1:], workbook)
        return _decode(cells[1:])
    except ValueError, zlib.error:
        raise NotOursError(
            f"{name} was not made by xlbuild, or has lost its hidden sheet. "
            "For a hand-made Solver workbook, use xlbuild check."
        ) from None


def is_for_marks(workbook: SavedWorkbook) -> bool:
    """Whether it is a student's class workbook. One of ours whose record is unreadable may be."""
    try:
        return read_record(workbook, "").copy.is_for_marks
    except NotOursError:
        return has_our_names(workbook)


def has_our_names(workbook: SavedWorkbook) -> bool:
    return any(name.startswith(NAME_PREFIX) for _, name in workbook.names)


def _record_cells(workbook: SavedWorkbook) -> list[str]:
    if area := workbook.find(KEY, FIELD):
        return [str(cell) for cell in workbook.read(area)] if area.size < MOST_CELLS else []
    if TAB not in workbook.sheet_names:
        return []
    # Some programs drop hidden names. The record is then what stands below its heading.
    column = Area(workbook.sheet_names.index(TAB), 0, 0, MOST_CELLS)
    return [str(cell) for cell in workbook.read(column) if cell not in (None, "", TAB)]


def _decode(cells: Sequence[str]) -> Record:
    own_text, shared_text = "".join(cells).split(".")
    own, shared = _unpack(own_text, OwnRecord), _shared_part(shared_text)
    return Record(FORMAT, shared.study, shared.sheets, own.copy, own.values)


@lru_cache(maxsize=4)
def _shared_part(text: str) -> SharedRecord:
    """A whole class has the same."""
    return _unpack(text, SharedRecord)


def _pack(part: OwnRecord | SharedRecord) -> str:
    return base64.b64encode(zlib.compress(msgspec.json.encode(part), 1)).decode()


def _unpack[Part: (OwnRecord, SharedRecord)](text: str, kind: type[Part]) -> Part:
    content = zlib.decompressobj().decompress(base64.b64decode(text), limits.FILE_BYTES)
    return msgspec.json.decode(content, type=kind)
