"""What a formula reads and looks like, worked out once for all of its copies down a column."""

from collections.abc import Iterator
from typing import NamedTuple

from xlbuild.workbook.reading.addresses import Address, addresses_in, read_address
from xlbuild.workbook.reading.copies import Original, as_original
from xlbuild.workbook.reading.defined_names import meaning_of
from xlbuild.workbook.reading.following_ranges import restore_ranges
from xlbuild.workbook.reading.saved import SavedWorkbook
from xlbuild.workbook.reading.tokens import (
    COLON,
    INTERSECTION,
    TokenKind,
    Tokens,
    arguments_of,
    calls_of,
    functions_in,
    text_of,
    tokens_of,
)

NOTHING = '""'
DEEPEST_NAME = 8

Pattern = tuple[str, tuple[int, ...]]
"""Equal for formulas that are copies of one another."""
Source = tuple[int, Address]
"""An address, and the sheet that it is on."""


class FormulaShape(NamedTuple):
    """A formula's core is what is left without the tests that blank it, as in IF(A9="","",core)."""

    core: Original
    pattern: Pattern
    """That of the core."""
    blanking_tests: tuple[Pattern, ...]
    functions: set[str]
    sources: list[Source]
    core_sources: list[Source]
    tokens: Tokens
    is_traceable: bool
    """Whether `sources` holds every cell that it may read. Not so with INDIRECT, or a table."""


def describe(workbook: SavedWorkbook, sheet: int, original: Original) -> FormulaShape:
    tokens = [token for token in tokens_of(original.formula) if token != INTERSECTION]
    tests, core = _unwrapped(tokens)
    sources = list(_sources(workbook, tokens, sheet))
    return FormulaShape(
        as_original(text_of(core), original.row),
        _pattern(core, original.row),
        tuple(_pattern(test, original.row) for test in tests),
        functions_in(tokens),
        list(filter(None, sources)),
        list(filter(None, _sources(workbook, core, sheet))),
        tokens,
        None not in sources,
    )


def _sources(
    workbook: SavedWorkbook, tokens: Tokens, sheet: int, depth: int = 0
) -> Iterator[Source | None]:
    """None stands for cells that cannot be told from the text."""
    if _strays(tokens):
        yield None
    for address in addresses_in(tokens):
        home = workbook.sheet_of(address, sheet)
        if home is None or (depth and not address.is_fixed):
            yield None
        if home is not None:
            yield home, _anchored(address) if depth else address
    for kind, text in tokens:
        if kind is TokenKind.REFERENCE and not read_address(text):
            if ":" in text:
                yield None
            for word in text.split(":"):
                meaning = meaning_of(workbook, word, sheet)
                if meaning and depth < DEEPEST_NAME:
                    yield from _sources(workbook, tokens_of(meaning), sheet, depth + 1)
                else:
                    yield None


def _strays(tokens: Tokens) -> bool:
    """Whether it may read cells that it does not name."""
    functions = functions_in(tokens)
    if "INDIRECT" in functions or COLON in tokens:
        return True
    if any(token.kind is TokenKind.UNREADABLE for token in tokens):
        return True
    if "OFFSET" in functions:  # unless it is the engine's stand-in for a range that ends in INDEX
        as_saved = tokens_of(restore_ranges(text_of(tokens)))
        if "OFFSET" in functions_in(as_saved):
            return True
    # These stretch their last range to the size of another.
    for function in functions & {"SUMIF", "AVERAGEIF", "LOOKUP"}:
        for call in calls_of(tokens, function):
            ranges = filter(None, (read_address(text_of(one)) for one in call.arguments))
            sizes = [address.area(0).size for address in ranges]
            if len(call.arguments) == 3 and sizes and sizes[-1] < max(sizes):
                return True
    return False


def _unwrapped(tokens: Tokens) -> tuple[list[Tokens], Tokens]:
    """The tests that blank a formula, from the outside in, and its core."""
    tests = []
    while len(arguments := arguments_of(tokens, "IF")) == 3:
        test, if_true, if_false = arguments
        # A row past the end of the data may show a number, to keep the formulas after it quiet.
        is_filler = "ROW" in functions_in(test) and text_of(if_true).isdecimal()
        if is_filler or text_of(if_true) == NOTHING:
            tokens = if_false
        elif text_of(if_false) == NOTHING:
            tokens = if_true
        else:
            break
        tests.append(test)
    return tests, tokens


def _pattern(tokens: Tokens, row: int) -> Pattern:
    original = as_original(text_of(tokens), row)
    # Within one column a $ changes nothing but whether a row moves, which the template shows.
    return original.template.replace("$", ""), original.offsets


def _anchored(address: Address) -> Address:
    """What a name stands for is not written in the cell, so it is not taken to move with it."""
    first, last = (corner._replace(row_is_fixed=True) for corner in (address.first, address.last))
    return Address(address.prefix, first, last)
