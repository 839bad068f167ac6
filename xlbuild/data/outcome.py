"""Which columns hold the outcome, and which of its values is the event."""

import re
from itertools import permutations

import numpy as np
from msgspec.structs import replace

from xlbuild.data.cells import key_of, reading_of, value_key
from xlbuild.data.columns import MEND, Column
from xlbuild.data.counts import Counted, Reader, read_counts
from xlbuild.data.levels import place_of
from xlbuild.data.options import DataOptions
from xlbuild.data.suspects import Raw
from xlbuild.data.table import DataTable
from xlbuild.data.variables import level_named
from xlbuild.errors import XlbuildError, quoted
from xlbuild.lesson.options import split_list
from xlbuild.model.variables import COMPARISONS, Comparison, Design

OBVIOUS_EVENTS = {("0", "1"), ("no", "yes"), ("false", "true"), ("n", "y"), ("f", "t")}
MOST_STRAY_VALUES = 10
OTHER_SIGNS = {"≥": ">=", "≤": "<=", "≠": "<>", "!=": "<>", "==": "=", "=>": ">=", "=<": "<="}
COMPARED = re.compile(rf"\s*({'|'.join([*OTHER_SIGNS, *COMPARISONS])})\s*(.+)")
IF_COUNTS = (
    "If it counts events, name the column of all cases with --trials, or that of the other "
    "outcome with --failures."
)


def outcome_names(table: DataTable, options: DataOptions) -> list[str | int]:
    """A column's exact name wins over a list of columns."""
    column = options.outcome.column
    if isinstance(column, list):
        return column
    return [column] if table.matches(column) else [*split_list(str(column))] or [column]


def read_outcome(table: DataTable, options: DataOptions, read: Reader) -> Counted:
    names = outcome_names(table, options)
    if counted := read_counts(names, options, read):
        return counted
    comparison = _comparison(table, names[0], options)
    stays_a_number = comparison and not options.needs_levels
    raws = [read(names[0], "number" if stays_a_number else "outcome")]
    if options.weight == "":
        return Counted(raws, Design((), 0, comparison=comparison))
    raws.append(read(options.weight, "count"))
    if raws[0].column.index == raws[1].column.index:
        raise XlbuildError(f'"{options.weight}" cannot be both the outcome and the weight.')
    return Counted(raws, Design((), 0, comparison=comparison, weight=1))


def refuse_third_value(outcome: Raw, design: Design, options: DataOptions) -> None:
    levels, codes, event = outcome.levels or [], outcome.values, options.outcome.event
    names = [*levels, *outcome.aliases]
    is_chosen = design.comparison or isinstance(event, list) or len(_wanted(names, event)) > 1
    if len(levels) <= 2 or is_chosen or options.outcome.against_rest or not options.needs_event:
        return
    ways = 'give --event VALUE --against-rest, --event A,B or --event ">=7"'
    if len(levels) > MOST_STRAY_VALUES:
        raise XlbuildError(
            f'The outcome "{outcome.column.header}" has {len(levels):,} different values '
            f"({quoted(levels, 4)}), and it needs two. {IF_COUNTS} To cut it in two, {ways}."
        )
    counts = np.bincount(codes[~np.isnan(codes)].astype(int))
    commonest = np.argsort(-counts, kind="stable")[:2]
    row = int(np.argmax(~np.isin(codes, commonest) & ~np.isnan(codes)))
    raise outcome.column.table.fault(
        row,
        outcome.column.index,
        f"is a third value beside {quoted(levels[at] for at in commonest)}. {MEND} If the outcome "
        f"really has these values ({quoted(levels)}), {ways}; or --sheets multinomial, or "
        f"ordinal if they have an order. {IF_COUNTS}",
    )


def with_event(design: Design, outcome: Raw, options: DataOptions) -> Design:
    """`design` has its variables by now."""
    variable, levels = design.variables[0], design.outcomes
    if design.trials is not None or not levels:
        return design
    if len(levels) < 2:
        raise XlbuildError(
            f'The outcome "{variable.name}" is "{levels[0]}" in all {design.rows:,} rows that are '
            "used, so there is nothing to predict. It needs two; blanks are missing."
        )
    if not options.needs_event:
        return design
    if not (events := _events(design, outcome, options)):
        raise XlbuildError(f'No value of "{variable.name}" is {options.outcome.event}.')
    return replace(design, event=events[0], more_events=tuple(events[1:]), comparison=None)


def plain_event(raw: Raw) -> str:
    """Of two levels: by the labels, as in "No" and "Yes", or else by the codes 0 and 1."""
    if raw.levels is None or len(raw.levels) != 2:
        return ""
    for names in ({key_of(level): level for level in raw.levels}, raw.aliases):
        for other, event in permutations(names, 2):
            if (other, event) in OBVIOUS_EVENTS and names[other] != names[event]:
                return names[event]
    return ""


def _events(design: Design, outcome: Raw, options: DataOptions) -> list[int]:
    variable, levels, event = design.variables[0], design.outcomes, options.outcome.event
    if design.comparison:
        return _levels_that_pass(design.comparison, levels, outcome)
    if design.tallies and event != "":
        names = tuple(one.name for one in design.variables[: design.tallies])
        return sorted({level_named(names, one, "the outcome") for one in _wanted(names, event)})
    if event != "" and event != []:
        wanted = _wanted([*levels, *outcome.aliases], event)
        if variable.coded and len(wanted) > 1:  # a scale's top need not occur
            unused = [one for one in wanted if _is_unused_number(one, levels)]
            wanted = [one for one in wanted if one not in unused]
            if unused:
                note = (
                    f'The event includes {quoted(unused)}, which no row has in "{variable.name}".'
                )
                outcome.column.table.notes.append(note)
        return sorted({level_named(levels, one, variable.name, outcome.aliases) for one in wanted})
    if design.tallies == 2:
        return [0]
    if (plain := plain_event(outcome)) in levels:
        return [levels.index(plain)]
    whose = "column" if design.tallies else f'value of "{variable.name}"'
    raise XlbuildError(
        f"Which {whose} is the event to model: {quoted(levels)}? "
        'Say with --event VALUE, or with event = "VALUE" under [outcome] in a template.'
    )


def _levels_that_pass(comparison: Comparison, levels: tuple[str, ...], outcome: Raw) -> list[int]:
    """A labelled level goes by its codes, which must all fall on one side."""
    passing = []
    for at, level in enumerate(levels):
        codes = [code for code, label in outcome.aliases.items() if label == level] or [level]
        numbers = [reading.point for reading in map(reading_of, codes) if reading]
        sides = set(comparison.holds(np.array(numbers)).tolist())
        if len(sides) != 1:
            name = outcome.column.header
            raise XlbuildError(f'Name the values of "{name}" that count, as --event A,B.')
        if True in sides:
            passing.append(at)
    return passing


def _is_unused_number(value: object, levels: tuple[str, ...]) -> bool:
    return reading_of(value) is not None and place_of(value, levels, {}) is None


def _wanted(levels: list[str] | tuple[str, ...], event: object) -> list[object]:
    """A value as it stands in the data wins over a list of values."""
    if isinstance(event, list):
        return list(event)
    if not isinstance(event, str) or "," not in event or key_of(event) in map(key_of, levels):
        return [event]
    listed, known = split_list(event), set(map(value_key, levels))
    # "1,5" is one and a half if the data has that, and lacks a 1 or a 5.
    is_a_decimal = value_key(event) in known and not known.issuperset(map(value_key, listed))
    return [event] if is_a_decimal or re.fullmatch(r"[0-9]+,0+", event) else [*listed]


def _comparison(table: DataTable, name: object, options: DataOptions) -> Comparison | None:
    """None too if the event is a value that merely looks like one, such as ">50K"."""
    event = options.outcome.event
    if not (options.needs_event and isinstance(event, str)):
        return None
    if not (parts := COMPARED.fullmatch(event)):
        return None
    column = Column(table, name)
    labels = column.value_labels.values()
    if column.rows_holding(event).any() or key_of(event) in map(key_of, labels):
        return None
    reading = reading_of(parts[2])
    if not reading or not column.is_numeric:
        raise XlbuildError(
            f'The event "{event}" is no value of "{column.header}", and only numbers can be '
            'compared, as in ">=7". For words, name the values that count: --event A,B.'
        )
    if None not in (reading.point, reading.comma) and "," in parts[2]:
        raise XlbuildError(f'The event "{event}" can be read two ways. Write it without a comma.')
    return Comparison(OTHER_SIGNS.get(parts[1], parts[1]), reading.preferring("point") or 0.0)
