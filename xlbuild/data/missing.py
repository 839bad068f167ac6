"""Numbers that stand for "no answer": those that a lesson states, and those that look like it."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from xlbuild.arrays import Floats
from xlbuild.data.cells import key_of, text_of

NO_GUESSING = "none"
NINES = [10.0**digit_count - 1 for digit_count in range(2, 13)]
# Codebooks go on from 999 to 998 and 997, or to 888 and 777.
SIZES = [
    *(nines - step for nines in NINES for step in (0, 1, 2)),
    *(nines // 9 * digit for nines in NINES for digit in (7, 8)),
    *(99.9, 99.99, 999.9, 999.99, 9_999.9, 9_999.99),
]
INTEGER_LIMITS = [-(2**31), 1 - 2**31, -(2**15), 1 - 2**15, 2**15 - 1, 2**31 - 1, 2**32 - 1]
CODES = np.sort([*SIZES, *(-size for size in SIZES), -9, -8, -7, *INTEGER_LIMITS])
MIN_FILL_VALUE = 1e18  # covers the limits of 64-bit integers and of floating-point types
SMALL_NEGATIVE_CODES = frozenset(range(-6, 0))
MIN_GAP = 10
MAX_RANGE_RATIO = 6
MIN_LARGE_SCALE = 1_000
MIN_REPEAT_COUNT = 3
MAX_SENTINEL_SHARE = 0.1
MIN_GAP_IN_RANGES = 3
MAX_STRAY_COUNT = 2
MAX_DESIGN_IMBALANCE = 1.25
TWO_ANSWERS = ({0, 1}, {1, 2})
LEAST_COUNT_CODE = 999

Stated = Sequence[object] | str


def stated_codes(missing: Stated) -> list[object]:
    return [code for code in _entries(missing) if key_of(code) != NO_GUESSING]


def forbids_guessing(missing: Stated) -> bool:
    return NO_GUESSING in map(key_of, _entries(missing))


def format_option_values(values: Sequence[object]) -> str:
    """Format a list option's argument, quoted for a shell where necessary."""
    line = io.StringIO()
    csv.writer(line, lineterminator="").writerow(dict.fromkeys(map(text_of, values)))
    argument = line.getvalue()
    if re.fullmatch(r"[\w,.+/-]*[\w]", argument):
        return argument
    escaped = argument.replace('"', '\\"')
    return f'"{escaped}"'


def likely_codes(values: Floats, are_counts: bool = False) -> list[float]:
    """Return the sentinels in `values`, in descending order. docs/data.md states the rules."""
    present = values[~np.isnan(values)]
    codes = _find_conventional_codes(present, are_counts)
    codes += _find_negative_codes(_exclude_codes(present, codes))
    codes += _find_recurring_negative_codes(_exclude_codes(present, codes))
    if not are_counts:  # groups of equal size may well be far larger than the others
        codes += _find_repeated_extremes(_exclude_codes(present, codes))
    return sorted(codes, reverse=True)


def _exclude_codes(values: Floats, codes: list[float]) -> Floats:
    for code in codes:
        values = values[values != code]
    return values


def _is_negative_code(value: float) -> bool:
    return value in SMALL_NEGATIVE_CODES or value in CODES


def _find_negative_codes(values: Floats) -> list[float]:
    """Return the negative values, if all are codes and the rest cannot plausibly reach them."""
    negatives, others = values[values < 0].tolist(), values[values >= 0]
    codes = set(negatives)
    if not codes or not len(others) or others.min() == others.max():
        return []
    if not all(map(_is_negative_code, codes)):
        return []
    minimum, maximum = others.min(), others.max()
    if maximum < -2 * min(codes & SMALL_NEGATIVE_CODES, default=0):
        return []  # a bipolar scale, such as -2, -1, 1, 2
    is_sentinel = (
        minimum - max(codes) > maximum - minimum
        or _is_far_from_zero(others)
        or maximum >= MIN_LARGE_SCALE
        or (minimum >= 1 and max(map(negatives.count, codes)) >= MIN_REPEAT_COUNT)
    )
    return list(codes) if is_sentinel else []


def _find_recurring_negative_codes(values: Floats) -> list[float]:
    """A stray 0 or -10 must not hide a negative code that recurs."""
    negatives = Counter(values[values < 0].tolist())
    codes = [code for code, count in negatives.items() if count > 1 and _is_negative_code(code)]
    others = np.sort(_exclude_codes(values, codes))[MAX_STRAY_COUNT:] if codes else values[:0]
    is_varied = len(others) and np.ptp(others)
    return codes if is_varied and _is_far_from_zero(others) else []


def _is_balanced_design(values: Floats) -> bool:
    """Whether every value has about as many rows, as the doses of an experiment do."""
    counts = np.unique_counts(values).counts
    return bool(counts.max() <= MAX_DESIGN_IMBALANCE * counts.min())


def _find_repeated_extremes(values: Floats) -> list[float]:
    """Return the minimum or maximum if it recurs far from the other values."""
    codes = []
    for extreme in {float(values.min()), float(values.max())} if len(values) else ():
        others = values[values != extreme]
        repeat_count = len(values) - len(others)
        is_common = extreme >= 0 and repeat_count > MAX_SENTINEL_SHARE * len(values)
        if repeat_count < MIN_REPEAT_COUNT or is_common or not len(others) or not np.ptp(others):
            continue
        gap = abs(others - extreme).min()
        is_far = gap > max(MIN_GAP_IN_RANGES * np.ptp(others), MIN_GAP)
        is_suspect = is_far or (extreme <= 0 and _is_far_from_zero(others))
        if is_suspect and (extreme < 0 or not _is_balanced_design(values)):
            codes.append(extreme)
    return codes


def _is_far_from_zero(values: Floats) -> bool:
    minimum = values.min()
    return bool(minimum >= MIN_GAP and values.max() < MAX_RANGE_RATIO * minimum)


def _find_conventional_codes(present: Floats, are_counts: bool) -> list[float]:
    # np.isin would load numpy.ma, which a small build can do without.
    is_code = CODES.take(np.searchsorted(CODES, present), mode="clip") == present
    is_code |= abs(present) >= MIN_FILL_VALUE
    rest = present[~is_code]
    if not len(rest) or rest.min() == rest.max():
        return []
    codes, repeats = np.unique(present[is_code], return_counts=True)
    found = [
        code
        for code, count in zip(codes.tolist(), repeats.tolist(), strict=True)
        if _stands_apart(code, count > 1, float(rest.min()), float(rest.max()))
    ]
    if are_counts:  # one group may well be far larger than the others
        found = [code for code in found if code < 0 or (code in NINES and code >= LEAST_COUNT_CODE)]
    elif rest.max() == 9 and set(rest[rest < 8].tolist()) in TWO_ANSWERS:
        found += set(rest[rest >= 8].tolist())
    return found


def _stands_apart(code: float, is_repeated: bool, low: float, high: float) -> bool:
    """The likelier a number is to turn up by chance, the further out it must lie."""
    size = abs(code)
    is_short = size < 100
    if is_short and not is_repeated and size not in (9, 99, 99.9, 99.99):
        return False
    if code < 0 <= low:
        return True
    if 0 < code < low:  # such as 99 among years
        return code in NINES and low > 2 * code and low - code > 5 * (high - low)
    if_repeated, if_alone = (2.0, 3.0) if is_short else (1.5, 2.0)
    margin = if_repeated if is_repeated else if_alone
    return size > margin * max(abs(low), abs(high))


def _entries(missing: Stated) -> Sequence[object]:
    return [missing] if isinstance(missing, str) else missing
