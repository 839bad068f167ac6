"""OpenDocument's formulas and addresses, as Excel writes them."""

from collections.abc import Iterator
from functools import lru_cache

from xlbuild.workbook.area import LAST_COLUMN, letters, sheet_prefix

FUNCTION_PREFIXES = {"COM.MICROSOFT.": "_xlfn.", "LEGACY.": ""}
OPERATORS = {";": ",", "~": ",", "!": " "}
IN_AN_ARRAY = {";": ",", "|": ";"}


@lru_cache(maxsize=4096)
def excel_formula(formula: str) -> str:
    """From such as of:=SUM([.A1:.A9];2). The result has no "="."""
    pieces: list[str] = []
    reference: list[str] | None = None
    in_array = False
    for piece in _pieces(formula.partition("=")[2]):
        if piece == "[":
            reference = []
        elif reference is not None and piece == "]":
            pieces.append(excel_address("".join(reference)))
            reference = None
        elif reference is not None:
            reference.append(piece)
        else:
            in_array = piece == "{" or (in_array and piece != "}")
            symbols = IN_AN_ARRAY if in_array else OPERATORS
            pieces.append(symbols.get(piece) or _function(piece))
    return "".join(pieces)


def excel_address(address: str) -> str:
    """From such as $'My sheet'.$A$1:.$B$2."""
    if "#REF" in address:
        return "#REF!"
    ends = [""]
    for piece in _pieces(address):
        if piece == ":":
            ends.append("")
        else:
            ends[-1] += piece
    sheet = ends[0].rpartition(".")[0].removeprefix("$")
    if sheet.startswith("'"):
        sheet = sheet[1:-1].replace("''", "'")
    cells = [end.rpartition(".")[2] for end in ends]
    if len(cells) == 2 and all(cell.lstrip("$").isdecimal() for cell in cells):  # whole rows
        cells = [f"$A{cells[0]}", f"${letters(LAST_COLUMN - 1)}{cells[1]}"]
    return (sheet_prefix(sheet) if sheet else "") + ":".join(cells)


def _function(word: str) -> str:
    for theirs, ours in FUNCTION_PREFIXES.items():
        if word.startswith(theirs):
            return ours + word.removeprefix(theirs)
    return word


def _pieces(text: str) -> Iterator[str]:
    """Quoted texts, error values, words and single symbols."""
    start = 0
    while start < len(text):
        first, end = text[start], start + 1
        if first in "\"'":
            end = text.find(first, end) + 1 or len(text)
        elif first == "#":
            while end < len(text) and (text[end].isalnum() or text[end] in "/!?"):
                end += 1
        elif first.isalnum():
            while end < len(text) and (text[end].isalnum() or text[end] in "._"):
                end += 1
        yield text[start:end]
        start = end
