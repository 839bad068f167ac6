"""Whether a typed figure is a true value, rounded as its question allows."""

import math
import re
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from xlbuild.classroom.figures import Figure
from xlbuild.stored.rubric import USUAL_DECIMALS, QuestionRubric

ARITHMETIC = 1e-9  # as a share of the value
TEXTBOOK_DECIMALS, TEXTBOOK_DIGITS = 2, 3
STILL_TELLING = 0.15
"""A rounding that moves a value by more than this share of it says too little."""
IDLE_VALUES = (0, 1)
TELLING_BOUND = 0.001  # as in p < .001
NEARLY = 1.5  # in units of the last place
SECTION = re.compile(r"(?:\[<(?P<below>[0-9.]+)\])?(?P<pattern>.*)")
TIMES_100 = re.compile(r"\* *100(?![0-9.])|(?<![0-9.])100 *\*")


class Closeness(IntEnum):
    WRONG = 0
    TOO_ROUGH = 1
    UNCLEAR = 2
    RIGHT = 3


class Truth(NamedTuple):
    value: float
    slack: float = 0.0
    """How far from it a finished run of Solver may have left the student's sheet."""
    formats: Sequence[str] = ()
    """The number formats of the cells that show it."""


def effect_in(value: float) -> float:
    """How far it is from saying nothing, as a slope of 0 and an odds ratio of 1 do."""
    return min(abs(value - idle) for idle in IDLE_VALUES)


def closeness(figure: Figure, truth: Truth, question: QuestionRubric) -> Closeness:
    """A share may be given as a percentage, or the reverse. For anything else that is unclear."""
    as_share = figure._replace(value=figure.value / 100)
    if figure.is_percent:
        meant, other = as_share, figure
    elif 0 <= truth.value <= 1:
        meant, other = figure, as_share
    else:
        meant, other = figure, figure._replace(value=figure.value * 100)
    is_share = question.is_share or any("%" in one or '"<' in one for one in truth.formats)
    best = _closeness(meant, truth, question, is_share)
    may_be_rescaled = figure.value != 0 and not figure.bound
    if may_be_rescaled and _closeness(other, truth, question, is_share) is Closeness.RIGHT:
        # A % sign is explicit: 0.647% is 0.647 only if the true value is itself a percentage.
        is_percentage = abs(truth.value) > 1 or TIMES_100.search(question.formula)
        is_equivalent = is_share and (is_percentage or not figure.is_percent)
        return max(best, Closeness.RIGHT if is_equivalent else Closeness.UNCLEAR)
    return best


def _closeness(figure: Figure, truth: Truth, question: QuestionRubric, is_share: bool) -> Closeness:
    if figure.bound:
        return _of_bound(figure, truth.value, is_share)
    typed, size = figure.value, abs(truth.value)
    miss = abs(typed - truth.value) - truth.slack - figure.leeway - ARITHMETIC * size

    def is_rounded_to(place: float) -> bool:
        return miss <= place / 2 and abs(math.remainder(typed, place)) <= ARITHMETIC * abs(typed)

    if miss <= question.room_around(truth.value):
        return Closeness.RIGHT
    if question.decimals is None:
        if any(is_rounded_to(last_place_shown(one, truth.value)) for one in truth.formats):
            return Closeness.RIGHT
        if not question.is_relative:  # its tolerance is all that it allows
            return Closeness.WRONG
        is_textbook = any(map(is_rounded_to, _textbook_places(size)))
        if is_textbook and miss <= STILL_TELLING * size and typed not in IDLE_VALUES:
            return Closeness.RIGHT
    asked = 10.0 ** -(USUAL_DECIMALS if question.decimals is None else question.decimals)
    if is_rounded_to(asked) and typed in IDLE_VALUES and not is_share:
        # It may be just what was asked for, or the true value may be 0 but for arithmetic.
        is_defensible = question.decimals is not None or size < ARITHMETIC
        return Closeness.UNCLEAR if is_defensible else Closeness.TOO_ROUGH
    is_telling = miss <= STILL_TELLING * (size if is_share else effect_in(truth.value))
    if is_rounded_to(asked) or (miss <= asked / 2 and is_telling):
        return Closeness.RIGHT
    if miss <= figure.last_place / 2:
        return Closeness.TOO_ROUGH if figure.last_place > asked else Closeness.RIGHT
    place = asked if question.decimals is not None else max(asked, min(0.01, figure.last_place))
    return Closeness.UNCLEAR if is_telling and miss <= NEARLY * place else Closeness.WRONG


def _of_bound(figure: Figure, value: float, is_share: bool) -> Closeness:
    if figure.bound == "<":
        holds, is_telling = value <= figure.value, value >= 0 and figure.value <= TELLING_BOUND
    else:
        holds, is_telling = value >= figure.value, value <= 1 <= figure.value + TELLING_BOUND
    if not holds:
        return Closeness.WRONG
    return Closeness.RIGHT if is_telling and is_share else Closeness.UNCLEAR


def _textbook_places(size: float) -> list[float]:
    """Two decimals; for a larger number, down to three digits in all."""
    coarsest = math.floor(math.log10(size or 1)) + 1 - TEXTBOOK_DIGITS
    return [
        10.0**power for power in range(-TEXTBOOK_DECIMALS, max(-TEXTBOOK_DECIMALS, coarsest) + 1)
    ]


def last_place_shown(number_format: str, value: float) -> float:
    """The worth of the last digit that a cell with this format shows of a value."""
    for section in filter(None, map(SECTION.fullmatch, number_format.split(";"))):
        if not section["below"] or value < float(section["below"]):
            break
    pattern, is_scientific, _ = section["pattern"].partition("E+")
    if pattern.startswith('"<') and section["below"]:
        return float(section["below"])
    decimals = sum(map(pattern.partition(".")[2].count, "0#")) + (2 if "%" in pattern else 0)
    power = math.floor(math.log10(abs(value))) if is_scientific and value else 0
    return 10.0 ** max(-300, power - decimals)
