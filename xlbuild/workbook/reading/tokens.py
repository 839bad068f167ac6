"""A formula that anyone may have written, as tokens. Joined up, they give its text again."""

from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple


class TokenKind(Enum):
    REFERENCE = auto()
    """An address, a defined name or a part of a table."""
    CONSTANT = auto()
    OPEN = auto()
    """A bracket or brace. That of a function comes with its name, as in SUM(."""
    CLOSE = auto()
    SEPARATOR = auto()
    PREFIX = auto()
    INFIX = auto()
    PERCENT = auto()
    SPACE = auto()
    UNREADABLE = auto()
    """The whole of a text that is no formula."""


class Token(NamedTuple):
    kind: TokenKind
    text: str


Tokens = Sequence[Token]

INTERSECTION = Token(TokenKind.PREFIX, "@")
COLON = Token(TokenKind.INFIX, ":")
"""Stands alone only beside a function, as in A1:INDEX(. A1:B2 is one token."""
BY_SUBTYPE = {"RANGE": TokenKind.REFERENCE, "OPEN": TokenKind.OPEN, "CLOSE": TokenKind.CLOSE}
BY_TYPE = {
    "OPERAND": TokenKind.CONSTANT,
    "SEP": TokenKind.SEPARATOR,
    "OPERATOR-PREFIX": TokenKind.PREFIX,
    "OPERATOR-INFIX": TokenKind.INFIX,
    "OPERATOR-POSTFIX": TokenKind.PERCENT,
    "WHITE-SPACE": TokenKind.SPACE,
}


class Bracketed(NamedTuple):
    arguments: list[Tokens]
    end: int
    """The place after the closing bracket."""


@lru_cache(maxsize=4096)
def tokens_of(formula: str) -> Tokens:
    """The formula comes without its "="."""
    from xlbuild.workbook.reading.tokenizer import split

    items = split(formula)
    if items is None:
        return (Token(TokenKind.UNREADABLE, formula),)
    tokens: list[Token] = []
    for text, main_type, subtype in items:
        tokens += _taken_apart(BY_SUBTYPE.get(subtype) or BY_TYPE[main_type], text)
    return tuple(tokens)


def _taken_apart(kind: TokenKind, text: str) -> Iterator[Token]:
    """openpyxl takes each of @A1, :A1 and A1:INDEX( for one token."""
    if kind not in (TokenKind.REFERENCE, TokenKind.OPEN):
        yield Token(kind, text)
    elif text.startswith(("@", ":")):
        yield INTERSECTION if text.startswith("@") else COLON
        yield from _taken_apart(kind, text[1:])
    elif kind is TokenKind.OPEN and ":" in text:
        start, _, function = text.rpartition(":")
        yield Token(TokenKind.REFERENCE, start)
        yield from _taken_apart(kind, f":{function}")
    elif text:
        yield Token(kind, text)


def text_of(tokens: Iterable[Token]) -> str:
    return "".join(token.text for token in tokens)


def function_name(token: Token) -> str:
    """In capitals. Empty unless the token begins a call."""
    return token.text[:-1].upper() if token.kind is TokenKind.OPEN else ""


def functions_in(tokens: Tokens) -> set[str]:
    return set(map(function_name, tokens)) - {""}


def call_at(tokens: Tokens, start: int, function: str) -> Bracketed | None:
    """The call of a function that begins at a place, if one does."""
    if start >= len(tokens) or function_name(tokens[start]) != function:
        return None
    arguments: list[Tokens] = []
    depth, argument_start = 0, start + 1
    for at in range(start + 1, len(tokens)):
        kind = tokens[at].kind
        if depth == 0 and kind in (TokenKind.SEPARATOR, TokenKind.CLOSE):
            arguments.append(tokens[argument_start:at])
            argument_start = at + 1
            if kind is TokenKind.CLOSE:
                return Bracketed(arguments, at + 1)
        elif kind is TokenKind.OPEN:
            depth += 1
        elif kind is TokenKind.CLOSE:
            depth -= 1
    return None


def calls_of(tokens: Tokens, function: str) -> list[Bracketed]:
    """Every call of a function, at any depth."""
    return [call for at in range(len(tokens)) if (call := call_at(tokens, at, function))]


def arguments_of(tokens: Tokens, function: str) -> list[Tokens]:
    """Empty unless the tokens are one call of that function and nothing else."""
    call = call_at(tokens, 0, function)
    return call.arguments if call and call.end == len(tokens) else []
