"""Compares what formulas give with what the reference expects."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from xlbuild.arrays import Flags, Floats
from xlbuild.workbook.area import Area
from xlbuild.workbook.description import Field
from xlbuild.workbook.engine import ERRORS, Value
from xlbuild.workbook.values import Values, starts_of

TOLERANCE = 1e-7
SMALLEST = 1e-290  # below this, programs differ on what becomes 0
CANCELLED = 1e-6  # times the tolerance, what rounding leaves of a sum that should be 0


class Mismatch(NamedTuple):
    field: Field
    cell: Area
    found: Value
    expected: float | None

    def __str__(self) -> str:
        found = f"{self.found:.10g}" if isinstance(self.found, float) else self.found
        if self.expected is None:
            return f"gives {found}"
        expected = "text" if np.isnan(self.expected) else f"{self.expected:.10g}"
        return f"gives {'nothing' if found in (None, '') else found} but should give {expected}"


def differ(
    found: Floats, expected: Floats, tolerance: float = TOLERANCE, floor: Floats | float = 1.0
) -> Flags:
    """The tolerance is a share of the expected size, plus that share of `floor`."""
    with np.errstate(invalid="ignore"):
        close = abs(found - expected) <= tolerance * (floor + abs(expected))
    return np.asarray(~(close | (np.isnan(found) & np.isnan(expected))))


def floor_of(field: Field) -> float:
    """A cell that can show a tiny number must have it right, however tiny it is."""
    if field.noise is not None:
        return field.noise / TOLERANCE
    return SMALLEST if "E+" in field.number_format.partition(";")[0] else 1.0


def _floor(field: Field, expected: Floats) -> float:
    if field.noise is None and field.number_format == "General":
        largest = abs(expected[0]) if len(expected) == 1 else np.fmax.reduce(abs(expected))
        return min(1.0, float(largest)) if largest > CANCELLED else CANCELLED
    return floor_of(field)


def mismatches(fields: Sequence[Field], areas: Sequence[Area], found: Values) -> list[Mismatch]:
    """The first wrong cell of each field that has one. An error value is always wrong."""
    starts = starts_of(areas)
    expected, checked = np.zeros(starts[-1]), np.zeros(starts[-1], dtype=bool)
    floors = np.ones(starts[-1])
    for field, start, end in zip(fields, starts, starts[1:], strict=False):
        if field.expect is None:
            continue
        if isinstance(field.expect, int | float):  # most are, and this spares them an array
            expected[start:end] = field.expect
        else:
            expect = np.asarray(field.expect, dtype=float).ravel()
            if len(expect) == 1:
                expected[start:end] = expect[0]
            else:  # spare rows come last
                expected[start:end] = np.nan
                expected[start : start + len(expect)] = expect
        checked[start:end] = True
        floors[start:end] = _floor(field, expected[start:end])
    wrong = checked & differ(found.numbers, expected, floor=floors)
    wrong[[at for at, value in found.others.items() if value in ERRORS]] = True
    places = np.flatnonzero(wrong)
    if not len(places):
        return []
    owners, firsts = np.unique(np.searchsorted(starts, places, "right") - 1, return_index=True)
    return [
        Mismatch(
            fields[owner],
            areas[owner].cell(at - starts[owner]),
            found[at],
            float(expected[at]) if checked[at] else None,
        )
        for owner, at in zip(owners.tolist(), places[firsts].tolist(), strict=True)
        if fields[owner].formula is not None
    ]
