"""Works around what the engine gets wrong as it loads a formula. Files are never changed."""

from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache

from xlbuild.workbook.area import sheet_prefix
from xlbuild.workbook.reading.addresses import Address, read_address
from xlbuild.workbook.reading.brackets import keep_brackets, restore_brackets
from xlbuild.workbook.reading.following_ranges import as_offsets, restore_ranges
from xlbuild.workbook.reading.tokens import INTERSECTION, TokenKind, call_at, text_of, tokens_of

SPILL = "_xlfn.ANCHORARRAY("
BANG_IN_ENGINE = "\N{FULLWIDTH EXCLAMATION MARK}"
"""The engine takes any ! in a sheet's name for the end of that name."""


@lru_cache(maxsize=4096)
def for_engine(formula: str) -> str:
    """What the engine must load in order to work out a formula. Both are plain text without "="."""
    return keep_brackets(as_offsets(formula))


def as_written(formula: str) -> str:
    """A formula that the engine gave back, for showing to the person who wrote it."""
    if not formula.startswith("="):
        return formula
    plain = text_of(token for token in tokens_of(formula[1:]) if token != INTERSECTION)
    return "=" + restore_brackets(restore_ranges(plain)).replace(BANG_IN_ENGINE, "!")


def with_sheets_renamed(formula: str, names: Iterable[str]) -> str:
    """`names` are those of the sheets that have a ! in them."""
    for name in names:
        renamed = name.replace("!", BANG_IN_ENGINE)
        formula = formula.replace(sheet_prefix(name), sheet_prefix(renamed))
    return formula


def with_spills_spelled_out(formula: str, range_of: Callable[[Address], str | None]) -> str:
    """D6# as the range that it fills, so that it survives when values are written over that."""
    tokens = list(tokens_of(formula))
    for at in reversed(range(len(tokens))):
        call = call_at(tokens, at, SPILL[:-1].upper())
        anchor = read_address(text_of(call.arguments[0])) if call else None
        if call and anchor and (cells := range_of(anchor)):
            tokens[at : call.end] = tokens_of(anchor.prefix + cells)
    return text_of(tokens)


def with_names_spelled_out(formula: str, ranges: Mapping[str, str]) -> str:
    """The engine cannot take a named column row by row, nor read a name such as β."""
    if not ranges:
        return formula
    pieces = []
    for kind, text in tokens_of(formula):
        if kind is TokenKind.REFERENCE and "[" not in text and not read_address(text):
            text = ":".join(ranges.get(end.lower(), end) for end in text.split(":"))
        pieces.append(text)
    return "".join(pieces)


def unescaped(xml: bytes) -> bytes:
    """The engine leaves an escaped underscore as it is."""
    return xml.replace(b"_x005F_", b"_")
