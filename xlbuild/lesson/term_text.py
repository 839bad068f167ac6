"""Reads predictors such as "age^2" or "smoke*ln(weight)". Nothing in them is ever run as code."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, NoReturn, cast

from msgspec.structs import replace

from xlbuild import limits
from xlbuild.errors import XlbuildError, suggestion
from xlbuild.model.transforms import AS_IT_IS, FUNCTIONS, Function, Transform

NAME_ENDS = re.compile(r"[*:^+()×²³]|$")
COLUMN_ENDS = re.compile(rf"[=/−\]]|{NAME_ENDS.pattern}")
"""These also end a column's name where a term is written as the sheets print it."""
SUPERSCRIPTS = {"²": 2, "³": 3}
LEVEL = re.compile(r"= *([^×*:]+)")
BRACKETED_LEVEL = re.compile(r"= *(.+?) *\](?= *(?:[×*:+)]|$))")
ORIGIN = re.compile(r"[−+] *[0-9.]+(?:e[-+][0-9]+)? *\)")
SCALE = re.compile(r"/ *[0-9][0-9,.]*(?:e[-+][0-9]+)?")
CALL = re.compile(r"([A-Za-z][A-Za-z0-9]*) *\(")
NUMBER = re.compile(r"[-+]? *(?:[0-9]+\.?[0-9]*|\.[0-9]+)")
QUOTED = re.compile(r"""(["'`])(.+?)\1""")
MOST_COMMAS_IN_A_NAME = 4
INSTEAD = {
    "log": "LOG is base 10 in Excel and natural in R, so write ln or log10",
    "i": "write the power by itself, as in age^2",
    "poly": "write each power, as in age, age^2",
    **dict.fromkeys(("c", "factor"), "name such a column after --categorical"),
}


class Piece(NamedTuple):
    column: str
    transform: Transform = AS_IT_IS
    level: str = ""
    is_centred: bool = False
    """Whether it was written less an origin, as in (age − 50)²."""


Written = tuple[Piece, ...]
"""A product."""


def rejoined(texts: Sequence[str], is_column: Callable[[str], bool]) -> list[str]:
    """Puts together again a name that was cut at its commas."""
    whole, at = [], 0
    while at < len(texts):
        end, text = at + 1, texts[at]
        if not is_column(text):
            ends = range(at + 2, min(len(texts), at + 1 + MOST_COMMAS_IN_A_NAME) + 1)
            joined = ((one, comma.join(texts[at:one])) for one in ends for comma in (", ", ","))
            found = (pair for pair in joined if _names_a_column(pair[1], is_column))
            end, text = next(found, (end, text))
        whole.append(text)
        at = end
    return whole


def _names_a_column(text: str, is_column: Callable[[str], bool]) -> bool:
    return is_column(text) or any("," in one and is_column(one) for one in mentioned(text))


def mentioned(text: str) -> list[str]:
    """The names in a term, as far as they can be told without the table."""
    bare = re.sub(rf"(?i)\b({'|'.join(FUNCTIONS)}) *\(|[\^+] *\(?{NUMBER.pattern}", "(", text)
    bare = re.sub(r"\[([^]=]+)=[^]]*\]", r"\1", bare)
    names = (re.split(r" [=−] |/(?=[0-9])", name)[0] for name in NAME_ENDS.split(bare))
    return list(filter(None, (name.strip(" \"'`") for name in names)))


def parse(text: str, is_column: Callable[[str], bool], headers: Iterable[str]) -> list[Written]:
    if is_column(text):
        return [(Piece(text),)]
    limits.enforce(len(text), limits.TERM_LENGTH, "Characters in a term", "Shorten it.")
    parser = _Parser(text, is_column, headers)
    terms = parser.sum(0)
    if parser.rest():
        parser.fail("this is not expected. Terms are joined by *, : or a comma.")
    return terms


class _Parser:
    def __init__(self, text: str, is_column: Callable[[str], bool], headers: Iterable[str]) -> None:
        self._text, self._is_column, self._headers, self._at = text, is_column, headers, 0

    def rest(self) -> str:
        self._at = len(self._text) - len(self._text[self._at :].lstrip())
        return self._text[self._at :]

    def fail(self, problem: str, width: int = 1) -> NoReturn:
        self.rest()
        pointer = " " * self._at + "^" * max(1, width)
        raise XlbuildError(f"{problem}\n    {self._text}\n    {pointer}")

    def sum(self, depth: int) -> list[Written]:
        terms = self._crossing(depth)
        while self._take("+"):
            terms += self._crossing(depth)
        return terms

    def _take(self, sign: str) -> bool:
        if found := self.rest().startswith(sign):
            self._at += len(sign)
        return found

    def _take_match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := pattern.match(self.rest()):
            self._at += match.end()
        return match

    def _enforce_depth(self, depth: int) -> None:
        limits.enforce(depth, limits.TERM_NESTING, "Levels of brackets in a term", "Use fewer.")

    def _close(self) -> None:
        if not self._take(")"):
            self.fail("a closing bracket belongs here.")

    def _crossing(self, depth: int) -> list[Written]:
        terms = self._product(depth)
        while self.rest().startswith("*"):
            if self.rest().startswith("**"):
                self.fail("a power is written with ^, as in Excel.", 2)
            self._take("*")
            others = self._product(depth)
            terms = [*terms, *others, *_multiplied(terms, others)]
        return terms

    def _product(self, depth: int) -> list[Written]:
        terms = self._power(depth)
        while self._take(":") or self._take("×"):
            terms = _multiplied(terms, self._power(depth))
        return terms

    def _power(self, depth: int) -> list[Written]:
        terms = self._operand(depth)
        self._take_match(SCALE)  # a coefficient's units change no fit
        if not self.rest().startswith(("^", *SUPERSCRIPTS)):
            return terms
        piece = terms[0][0]
        if terms != [(piece,)] or piece.transform.exponent != 1:
            self.fail("only one column at a time can be raised to a power.")
        for sign, power in SUPERSCRIPTS.items():
            if self._take(sign):
                return [
                    (piece._replace(transform=replace(piece.transform, exponent=float(power))),)
                ]
        self._take("^")
        is_bracketed = self._take("(")
        start, exponent = self._at, self._number("a number belongs here, as in age^2.")
        is_whole = exponent > 0 and exponent % 1 == 0
        if not 0 < abs(exponent) <= limits.POWER or (piece.transform.function and not is_whole):
            self._at = start
            self.fail(
                f"a power lies between -{limits.POWER} and {limits.POWER} and is not 0; that of a "
                "function is a whole number."
            )
        if is_bracketed:
            self._close()
        return [(piece._replace(transform=replace(piece.transform, exponent=exponent)),)]

    def _number(self, problem: str) -> float:
        found = NUMBER.match(self.rest())
        if not found:
            self.fail(problem)
        self._at += found.end()
        return float(found[0].replace(" ", ""))

    def _operand(self, depth: int) -> list[Written]:
        if column := self._column():
            level = self._take_match(LEVEL)
            return [(Piece(column, level=level[1].strip() if level else ""),)]
        if self._take("["):
            column = self._column() or self._no_such_column()
            if level := self._take_match(BRACKETED_LEVEL):
                return [(Piece(column, level=level[1]),)]
            self.fail("a level belongs here, as in [sex = male].")
        if self._take("("):
            self._enforce_depth(depth + 1)
            terms = self._crossing(depth + 1)
            if terms == [(terms[0][0],)] and self._take_match(ORIGIN):
                return [(terms[0][0]._replace(is_centred=True),)]
            while self._take("+"):
                terms += self._crossing(depth + 1)
            self._close()
            return terms
        call = CALL.match(self.rest())
        function = call[1].lower() if call else ""
        if call and function in INSTEAD:
            self.fail(f"{INSTEAD[function]}.", len(call[1]))
        if not call or function not in FUNCTIONS:
            self._no_such_column()
        self._at += call.end()
        column = self._column() or self._no_such_column()
        shift = 0.0
        if self.rest().startswith("+"):
            shift = self._number("a number belongs after this, as in ln(dose+1).")
        self._close()
        return [(Piece(column, Transform(cast(Function, function), shift)),)]

    def _column(self) -> str:
        """The longest name that starts here, whatever signs it holds."""
        rest = self.rest()
        names = [(rest[: end.start()].strip(), end.start()) for end in COLUMN_ENDS.finditer(rest)]
        if quoted := QUOTED.match(rest):
            names.insert(0, (quoted[2], quoted.end()))
        for name, end in reversed(names):
            if name and not rest[end:].startswith("(") and self._is_column(name):
                self._at += end
                return name
        return ""

    def _no_such_column(self) -> NoReturn:
        rest = self.rest()
        name = NAME_ENDS.split(rest)[0].strip()
        if not name:
            self.fail("a column's name belongs here.")
        if rest[len(name) :].startswith("(") or self._is_column(name):
            self.fail(f'"{name}" is not one of the functions {", ".join(FUNCTIONS)}.', len(name))
        self.fail(f'there is no column "{name}". {suggestion(name, self._headers)}', len(name))


def _multiplied(terms: list[Written], others: list[Written]) -> list[Written]:
    count = len(terms) * len(others)
    limits.enforce(count, limits.MOST_TERMS, "Terms in one model", "Use fewer.")
    return [one + other for one in terms for other in others]
