"""The columns that a lesson uses, as its workbooks record them."""

import math
import operator
from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from xlbuild.arrays import Flags, Floats

Sample = list[Floats]
"""One array for each variable: its numbers, or each row's place among its levels."""

USABLE_SPREAD = (0.02, 100.0)
COMPARISONS = {
    ">=": operator.ge,
    "<=": operator.le,
    "<>": operator.ne,
    ">": operator.gt,
    "<": operator.lt,
    "=": operator.eq,
}
USUAL_SIZE = 50.0
NARROWEST_RIDGE = 2_000.0  # Schield's heights, which Solver fits as they are, reach 1,300


class Variable(Struct, frozen=True):
    name: str
    label: str
    unit: str = ""
    levels: tuple[str, ...] = ()
    coded: bool = False
    """Whether the levels are numbers."""
    reference: int = 0
    origin: float = 0.0
    scale: float = 1.0
    low: float = 0.0
    high: float = 1.0
    is_flag: bool = False
    """Whether it is a column of 0 and 1 that the lesson did not call a category."""
    missing_codes: tuple[float, ...] = ()
    """Numbers that the lesson said mean "no answer", and so must not be typed in as values."""
    typical: tuple[float, ...] = ()
    """Round quartiles to quote effects at, if its effect is not the same everywhere."""
    is_whole: bool = False
    """Whether it held only whole numbers, as a count of children does."""

    @property
    def cell_format(self) -> str:
        """As text, so that a level such as TRUE stays text when someone picks it from a list."""
        return "@" if self.levels and not self.coded else "General"

    def cells(self) -> list[str] | list[float]:
        """The levels as they stand in a worksheet."""
        return [float(level) for level in self.levels] if self.coded else list(self.levels)

    def in_cells(self, values: Floats) -> list[str | float]:
        """A column of the sample as it stands in a worksheet."""
        if not self.levels:
            return list(values.tolist())
        levels = self.cells()
        return [levels[code] for code in values.astype(int).tolist()]

    def rescaled(self, value: float) -> float:
        return (value - self.origin) / self.scale


class Comparison(Struct, frozen=True):
    """A test of numbers, such as the one that makes a numeric outcome an event."""

    sign: str
    value: float

    def holds(self, values: Floats) -> Flags:
        values, value = values.astype(float), as_excel_compares(self.value)
        near = np.isclose(values, value, rtol=1e-13, atol=0) & (values != value)
        values[near] = list(map(as_excel_compares, values[near].tolist()))
        return np.asarray(COMPARISONS[self.sign](values, value))


class Design(Struct, frozen=True):
    """The outcome is variable 0."""

    variables: tuple[Variable, ...]
    rows: int
    event: int | None = None
    """The one of `outcomes` that is modelled, if one is."""
    trials: int | None = None
    """The variable that the outcome is a count, or a share, of."""
    more_events: tuple[int, ...] = ()
    comparison: Comparison | None = None
    share_of: float = 0.0
    """1 for an outcome that is a proportion of the trials, and 100 for a percentage."""
    tallies: int = 0
    """This many of the first variables each count the cases of one outcome."""
    weight: int | None = None
    """In a frequency table, the variable that counts each row's cases."""
    part: int | None = None
    """If rows are held out, the variable that has `test_level` in those."""
    test_level: int = 0

    def is_test(self, table: Sample) -> Flags:
        if self.part is None:
            return np.zeros(len(table[0]), dtype=bool)
        return np.asarray(table[self.part] == self.test_level)

    @property
    def outcomes(self) -> tuple[str, ...]:
        """Empty if the outcome is a number."""
        counted = tuple(variable.label for variable in self.variables[: self.tallies])
        return counted or self.variables[0].levels

    @property
    def events(self) -> tuple[int, ...]:
        return () if self.event is None else (self.event, *self.more_events)

    @property
    def is_grouped(self) -> bool:
        """Whether one row can hold cases of several outcomes."""
        return self.trials is not None or self.tallies > 0

    @property
    def count_places(self) -> list[int]:
        """The variables that count cases."""
        if self.trials is not None:
            return [self.trials] if self.share_of else [0, self.trials]
        return list(range(self.tallies)) if self.weight is None else [self.weight]


def as_excel_compares(number: float) -> float:
    """To 15 digits, so that 0.57 * 100, which is stored as 56.99999999999999, equals 57."""
    return float(f"{number:.15g}")


def half_last_decimal(values: Floats) -> float:
    """How far values may be off for having been saved with few decimals."""
    some = values[:1000]
    decimals = next((n for n in range(12) if (some.round(n) == some).all()), 12)
    return 0.5001 * 10.0**-decimals


def round_units(values: Floats) -> tuple[float, float]:
    """A round origin and scale under which Solver finds its way; (0, 1) if it already can."""
    mean, spread = float(values.mean()), float(values.std())
    if spread < 1e-100:
        return 0.0, 1.0
    scale = 1.0
    if not USABLE_SPREAD[0] <= spread < USABLE_SPREAD[1]:
        scale = float(f"1e{3 * math.floor(math.log10(spread * 10) / 3)}")
    # The further the values lie from 0, the narrower the ridge that Solver has to follow.
    ridge = mean / spread * max(abs(mean) / scale, USUAL_SIZE)
    far = abs(ridge) > NARROWEST_RIDGE and abs(mean) > 3 * spread
    return (round_origin(mean, spread) if far else 0.0), scale


def round_origin(mean: float, spread: float) -> float:
    return float(round(mean, -math.floor(math.log10(3 * spread))))


def round_quartiles(values: Floats, cases: Floats) -> tuple[float, ...]:
    """They lie within the data, and are as round as still tells them apart."""
    quartiles = np.quantile(values, [0.25, 0.5, 0.75], weights=cases, method="inverted_cdf")
    if quartiles[0] == quartiles[2]:
        quartiles[[0, 2]] = values.min(), values.max()
    digits = -math.floor(math.log10(np.ptp(quartiles) / 2 or 1))
    rounded = (round(one, digits) for one in quartiles.tolist())
    inside = (
        near if values.min() <= near <= values.max() else exact
        for near, exact in zip(rounded, quartiles.tolist(), strict=True)
    )
    return tuple(sorted(set(inside)))


def shortened(texts: Sequence[str], most: int) -> list[str]:
    """Cut in the middle, since survey questions differ at the end; and never two alike."""
    keep = most // 2
    cut = [text if len(text) <= most else f"{text[: keep - 1]}…{text[-keep:]}" for text in texts]
    return [text if cut.count(text) == 1 else f"{text} ({at})" for at, text in enumerate(cut, 1)]
