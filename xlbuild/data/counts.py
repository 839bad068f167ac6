"""Columns that count cases: events out of trials, a share of trials, tallies, or frequencies."""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from xlbuild.arrays import Flags, Floats
from xlbuild.data.cells import key_of
from xlbuild.data.columns import MEND
from xlbuild.data.options import DataOptions
from xlbuild.data.suspects import Raw
from xlbuild.data.variables import Role
from xlbuild.errors import XlbuildError, quoted
from xlbuild.model.rows import SHARE_ROUNDING
from xlbuild.model.variables import Design, half_last_decimal

MOST_CASES = 1e12  # in one row
PERCENT = re.compile(r"%|percent|(?<![a-z])pct(?![a-z])")
# "Scored over 50%" and "above the 90th percentile" head counts.
THRESHOLD = re.compile(r"\b[0-9]{1,3}%|percentile")
OPPOSITE_WORDS = [
    ("yes", "no"),
    ("success", "failure"),
    ("successes", "failures"),
    ("pass", "fail"),
    ("passed", "failed"),
    ("dead", "alive"),
    ("died", "survived"),
    ("cases", "controls"),
    ("positive", "negative"),
    ("present", "absent"),
    ("wins", "losses"),
]
OPPOSITES = [
    (prefix + event, prefix + other)
    for prefix in ("", "n", "n_", "n.", "n ")
    for event, other in OPPOSITE_WORDS
]
"""Headings of a count of events and a count of the others, such as ncases and ncontrols."""

Reader = Callable[[object, Role], Raw]
"""Takes a column's name and its role."""


class Counted(NamedTuple):
    raws: list[Raw]
    design: Design
    """Says what each of `raws` is for. Its variables are still to come."""


def read_counts(names: list[str | int], options: DataOptions, read: Reader) -> Counted | None:
    """`names` are the outcome's columns. None if the outcome is no count."""
    outcome = options.outcome
    ways = {
        "several outcome columns": len(names) > 1,
        "--trials": outcome.trials != "",
        "--failures": outcome.failures != "",
        "--weight": options.weight != "",
    }
    if len(given := [way for way, is_given in ways.items() if is_given]) > 1:
        raise XlbuildError(f"Give {given[0]} or {given[1]}, not both: each counts a row's cases.")
    names = [name for name in (*names, outcome.trials, outcome.failures) if name != ""]
    if len(names) == 1:
        return None
    raws = [read(name, "count") for name in names]
    if len({raw.column.index for raw in raws}) < len(raws):
        raise XlbuildError(f"The outcome names one column twice: {quoted(names)}.")
    if outcome.trials == "":
        return Counted(raws, Design((), 0, tallies=len(raws)))
    return Counted(raws, Design((), 0, trials=1, share_of=_share_of(*raws)))


def check_counts(raws: list[Raw], design: Design) -> None:
    for place in design.count_places:
        raw, problem = raws[place], f"is not a count of cases. {MEND}"
        if place == design.weight:
            problem = (
                "is not a count of cases. Survey weights need other standard errors than these "
                "sheets give, so they cannot be used. For an unweighted fit, give --weight none."
            )
        _refuse(raw, (raw.values % 1 > 0) | (raw.values < 0), problem)
        _refuse(raw, raw.values > MOST_CASES, f"is more than {MOST_CASES:,.0f} cases. {MEND}")
    if design.trials is None:
        return
    outcome, trials = raws[0], raws[design.trials]
    heading = trials.column.header
    if design.share_of:
        shares = outcome.values / design.share_of
        _refuse(outcome, (shares < 0) | (shares > 1), f'is not a share of "{heading}". {MEND}')
        is_off = _misses_a_count(shares, trials.values, SHARE_ROUNDING)
        _refuse(outcome, is_off, f'of "{heading}" is not a whole number of cases. {MEND}')
        return
    instead = f'If "{heading}" counts the other outcome, give it with --failures, not --trials.'
    _refuse(outcome, outcome.values > trials.values, f'is more than "{heading}". {instead}')
    headings = {key_of(outcome.column.header), key_of(heading)}
    are_opposites = any(headings == set(pair) for pair in OPPOSITES)
    if are_opposites and not trials.setting.type:
        raise XlbuildError(f'{instead} If it does count all cases, add --numeric "{heading}".')


def _share_of(outcome: Raw, trials: Raw) -> float:
    """1 for proportions, 100 for percentages, and 0 for counts."""
    if outcome.column.sign == "%":
        return 100.0
    says_percent = bool(PERCENT.search(THRESHOLD.sub("", key_of(outcome.column.header))))
    is_known = ~np.isnan(outcome.values + trials.values)
    values, cases = outcome.values[is_known], trials.values[is_known]
    are_small = (values % 1 > 0).any() and np.median(values) <= 1 and values.max() < 2
    if not are_small:
        return 100.0 if says_percent else 0.0
    # Under such a heading, 0.3 is a rare event's 0.3%, or a cell that shows as 30%.
    rounding = half_last_decimal(values)
    if not says_percent or _misses_a_count(values / 100, cases, rounding / 100).any():
        return 1.0
    if values.max() > 1 or _misses_a_count(values, cases, SHARE_ROUNDING).any():
        return 100.0
    row = int(np.argmax(outcome.values % 1 > 0))
    value = outcome.values[row]
    raise outcome.column.table.fault(
        row,
        outcome.column.index,
        f"could be {value:g}% or {100 * value:g}%. If it is {100 * value:g}%, give the column a "
        f'heading that does not say percent, such as "share". If it is {value:g}%, divide the '
        "column by 100 as well.",
    )


def _misses_a_count(shares: Floats, trials: Floats, rounding: float) -> Flags:
    events = shares * trials
    return np.asarray(abs(events - events.round()) > rounding * trials)


def _refuse(raw: Raw, is_wrong: Flags, problem: str) -> None:
    if is_wrong.any():
        raise raw.column.table.fault(int(is_wrong.argmax()), raw.column.index, problem)
