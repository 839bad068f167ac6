"""Builds formulas whose result is a sentence. Users' text only ever enters as a literal."""

import re
from functools import lru_cache
from typing import NamedTuple

LITERAL_UNITS = 250  # Excel allows 255 UTF-16 units in one string


class Text(NamedTuple):
    formula: str
    length: int
    """Roughly how long the result gets, so that the layout can leave room."""


@lru_cache(maxsize=4096)
def literal(text: str) -> str:
    size = LITERAL_UNITS if max(text, default=" ") <= "\uffff" else LITERAL_UNITS // 2
    pieces = [text[at : at + size] for at in range(0, len(text) or 1, size)]
    if "_x" in text:  # in a file, _x0041_ means "A"; in two pieces it means itself
        pieces = [part for piece in pieces for part in re.split("(?<=_)(?=x)", piece)]
    return "&".join('"' + piece.replace('"', '""') + '"' for piece in pieces)


@lru_cache(maxsize=4096)
def join(*parts: str | Text) -> Text:
    merged: list[str | Text] = []
    for part in parts:
        if isinstance(part, str) and merged and isinstance(merged[-1], str):
            merged[-1] += part
        elif part:
            merged.append(part)
    texts = [Text(literal(p), len(p)) if isinstance(p, str) else p for p in merged or [""]]
    return Text("&".join(text.formula for text in texts), sum(text.length for text in texts))


def numeral(value: float) -> str:
    """A number as it can stand anywhere in a formula."""
    return f"({value:.15G})" if value < 0 else f"{value + 0.0:.15G}"


def plus(formula: str, value: float) -> str:
    return f"{formula}{value:+.15G}" if value else formula


def number(expression: str, decimals: int) -> Text:
    """FIXED, unlike TEXT, does not depend on the reader's language."""
    return Text(f"FIXED({expression},{decimals},TRUE)", decimals + 4)


@lru_cache(maxsize=4096)
def either(condition: str, then: str | Text, otherwise: str | Text) -> Text:
    yes, no = join(then), join(otherwise)
    return Text(f"IF({condition},{yes.formula},{no.formula})", max(yes.length, no.length))


def unless_error(text: Text, otherwise: str) -> Text:
    return Text(f"IFERROR({text.formula},{literal(otherwise)})", max(text.length, len(otherwise)))
