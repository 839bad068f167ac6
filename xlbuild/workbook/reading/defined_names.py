"""What the defined names in a saved workbook stand for."""

from xlbuild.workbook.area import Area
from xlbuild.workbook.reading.addresses import read_address
from xlbuild.workbook.reading.saved import SavedWorkbook
from xlbuild.workbook.reading.tokens import TokenKind, tokens_of

DEEPEST_ALIAS = 2
"""A name may stand for another, or for itself."""


def meaning_of(workbook: SavedWorkbook, name: str, sheet: int) -> str:
    """The formula that a defined name stands for on a sheet. Empty if there is no such name."""
    prefix, _, word = name.rpartition("!")
    address = read_address(f"{prefix}!A1") if prefix else None
    scope = workbook.sheet_of(address, sheet) if address else sheet
    return workbook.names.get((scope, word.lower())) or workbook.names.get((None, word.lower()), "")


def areas_named(workbook: SavedWorkbook, text: str, sheet: int, depth: int = 0) -> list[Area]:
    """The cells of a list of addresses and names. Empty if it is anything else."""
    areas: list[Area] = []
    for kind, word in tokens_of(text):
        if kind is TokenKind.SPACE or word in ("(", ")", ","):
            continue
        if kind is not TokenKind.REFERENCE or depth > DEEPEST_ALIAS:
            return []
        if read_address(word):
            found = workbook.areas_in(word, sheet)
        else:
            found = areas_named(workbook, meaning_of(workbook, word, sheet), sheet, depth + 1)
        if not found:
            return []
        areas += found
    return areas
