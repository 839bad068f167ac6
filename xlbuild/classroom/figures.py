"""The numbers in an answer, as students type them: 2.78 times, p = .047, <0.0001, 34.3%, 74/92."""

import math
import re
import unicodedata
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from xlbuild.data.cells import reading_of
from xlbuild.workbook.engine import Value

LONGEST_ANSWER = 500
LARGEST_POWER = 300
DIGITS = r"(?:[0-9]+(?:[.,][0-9]+)*|[.,][0-9]+)"
BELOW = r"[<≤]=?|\b(?:less than|below|under)"
ABOVE = r"(?<![-=])>=?|≥=?|\b(?:more than|greater than|over)"  # -> and => are arrows
FIGURE = re.compile(
    rf"(?:(?P<below>{BELOW})|(?P<above>{ABOVE}))? ?"
    rf"(?:(?:exp\(|\be ?\^ ?\(?)(?P<logarithm>-?{DIGITS})(?:\)|$)"
    rf"|(?<![a-z0-9_.,])(?P<minus>- ?)?[$€£]?(?P<digits>{DIGITS})"
    r"(?:(?:e| ?[x×*] ?10 ?(?:\^ ?\(?|(?=-)))(?P<power>[-+]?[0-9]{1,3})\)?"
    r"| ?(?:/|out of|of) ?(?P<whole>[0-9]{1,9})(?![.,]?[0-9]))?"
    r"(?P<percent> ?(?:%|per ?cent))?)"
)
LOOK_ALIKES = str.maketrans("−‐‒–—٫", "-----.")
SUPERSCRIPT = re.compile("[⁺⁻]?[⁰¹²³⁴⁵⁶⁷⁸⁹]+")


class Figure(NamedTuple):
    value: float
    bound: str = ""
    """< or >, if it only says on which side the answer lies."""
    is_percent: bool = False
    leeway: float = 0.0
    """What its own form leaves open, as in exp(12.31)."""

    @property
    def last_place(self) -> float:
        """The worth of its last digit. A cell does not keep the 0 of 2.50."""
        exponent = Decimal(f"{self.value:.15g}").normalize().as_tuple().exponent
        return 10.0 ** min(0, int(exponent))


def figures_in(answer: Value) -> list[list[Figure]]:
    """For each number in it, what that may mean: 2,781 has two readings."""
    if isinstance(answer, float):
        return [[Figure(answer)]] if math.isfinite(answer) else []
    if not isinstance(answer, str):
        return []
    matches = FIGURE.finditer(normalize_text(answer[:LONGEST_ANSWER]))
    return [readings for match in matches if (readings := list(_readings(match)))]


def normalize_text(text: str) -> str:
    text = unicodedata.normalize("NFKC", SUPERSCRIPT.sub(r"^\g<0>", text))
    return " ".join(text.translate(LOOK_ALIKES).lower().split())


def parse_number(text: str) -> list[Figure]:
    """Return the readings of normalized `text`, or [] unless all of it is one number."""
    match = FIGURE.fullmatch(text)
    return list(_readings(match)) if match else []


def _readings(match: re.Match[str]) -> Iterator[Figure]:
    reading = reading_of(match["logarithm"] or match["digits"])
    if reading is None or abs(int(match["power"] or 0)) > LARGEST_POWER:
        return
    bound = "<" if match["below"] else ">" if match["above"] else ""
    # With one point and no comma, 2.781 is never two thousand.
    numbers = [reading.point] if "," not in match[0] else [reading.point, reading.comma]
    for number in dict.fromkeys(one for one in numbers if one is not None):
        if not match["logarithm"]:
            value = float(f"{'-' if match['minus'] else ''}{number:.15f}e{match['power'] or 0}")
            denominator = int(match["whole"] or 0)
            if denominator:
                yield Figure(value / denominator, bound, bool(match["percent"]))
            is_count = value.is_integer() and 0 <= value <= denominator  # 74 of 92 may mean 74
            if math.isfinite(value) and (is_count or not match["whole"]):
                yield Figure(value, bound, bool(match["percent"]))
        elif abs(number) < LARGEST_POWER:
            half_a_place = min(0.01, Figure(number).last_place) / 2
            yield Figure(
                math.exp(number), bound, leeway=math.exp(number) * math.expm1(half_a_place)
            )
