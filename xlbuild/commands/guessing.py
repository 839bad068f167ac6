"""What `new` tries for an outcome and a predictor that were not given, the likeliest first."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from xlbuild.arrays import Floats
from xlbuild.commands.opening import open_lesson
from xlbuild.data import qualtrics
from xlbuild.data.cells import key_of
from xlbuild.data.columns import Column
from xlbuild.data.counts import OPPOSITES
from xlbuild.data.frequencies import FrequencyTableError
from xlbuild.data.levels import read_levels
from xlbuild.data.outcome import plain_event
from xlbuild.data.suspects import ID_HEADING, MANY_ROWS, Raw, is_numbering
from xlbuild.data.table import DataTable
from xlbuild.data.variables import read_column
from xlbuild.errors import XlbuildError, clip, listing, quoted
from xlbuild.lesson.load import LessonSource
from xlbuild.lesson.options import Options

MOST_TRIED = 12
COUNT_OPTIONS = ("trials", "failures", "weight")
OUTCOME_WORDS = re.compile(r"outcome|event|result|target|class|label|pass|^y$", re.IGNORECASE)
# Wider than what a build refuses, since passing over a column costs little.
BOOKKEEPING_HEADING = re.compile(
    r"(.*[ _.-])?(ref|reference|key|serial|uid|uuid|ssn|zip|postcode|phone|freq|frequency)|seqn"
    r"|row ?names?|(case|resp|pat|subj|stud)(id|no|num)|n|counts?|cases|trials|total|[fp]weight"
    r"|(case|survey|sample|sampling)[ _.-]?(weight|wt)|wgt|fnlwgt"
    r"|individual|person|respondent|subject|patient|participant|household",
    re.IGNORECASE,
)
TRIALS_HEADINGS = ("n", "trials", "total")
SHORTEST_RANDOM_ID = 5


@dataclass(frozen=True)
class ColumnSummary:
    name: str
    holds: str
    levels: tuple[str, ...] = ()
    usable: bool = True
    """False too for an ID, a count of cases or a survey's own records, which are never guessed."""
    label: str = ""
    event: str = ""
    """Of two levels, the one that is plainly the event."""
    may_be_id: bool = False
    taken_for: str = "nothing"
    """What it is as a predictor: "numbers", "categories", or "nothing" if it cannot be one."""


def summarise_all(table: DataTable, grouped: bool) -> list[ColumnSummary]:
    return [summarise(table, at, grouped) for at in range(len(table.headers))]


def summarise(table: DataTable, at: int, grouped: bool) -> ColumnSummary:
    name = table.headers[at]
    try:
        column = Column(table, name)
        raw = read_column(column, column.setting, "predictor", grouped)
    except XlbuildError as error:
        reason = str(error).partition('": ')[2].partition(". ")[0]
        return ColumnSummary(name, f"not usable as it is: {reason or error}", usable=False)
    present = raw.values[~np.isnan(raw.values)]
    missing = len(raw.values) - len(present)
    gaps = f" ({missing:,} missing)" if missing else ""
    if not len(present):
        return ColumnSummary(name, "empty", usable=False)
    usable, label = not _is_bookkeeping(table, name), table.labels.get(at, "")
    taken_for = "numbers" if raw.levels is None else "categories"
    if raw.levels is None and len(np.unique(present)) > 2:
        holds = f"numbers from {present.min():g} to {present.max():g}{gaps}"
        return ColumnSummary(name, holds, (), usable, label, "", _may_be_id(present), taken_for)
    if raw.levels is None:
        levels, codes, aliases = read_levels(column, raw.setting)
        raw = Raw(column, raw.setting, codes, levels, aliases)
    holds = listing(map(clip, raw.levels or []), 6) + gaps
    levels_found, event = tuple(raw.levels or []), plain_event(raw)
    return ColumnSummary(name, holds, levels_found, usable, label, event, False, taken_for)


def _is_bookkeeping(table: DataTable, name: str) -> bool:
    if table.extra_header_rows and name in qualtrics.OWN_COLUMNS:
        return True
    return bool(ID_HEADING.fullmatch(name) or BOOKKEEPING_HEADING.fullmatch(name))


def _may_be_id(numbers: Floats) -> bool:
    """All different, and either in order or all of one length."""
    if not is_numbering(numbers) or numbers.min() < 0:
        return False
    shortest, longest = (len(f"{number:.0f}") for number in (numbers.min(), numbers.max()))
    is_run = np.ptp(numbers) == len(numbers) - 1
    is_rising = len(numbers) >= MANY_ROWS and (np.diff(numbers) > 0).all()
    is_rounded = (numbers % 10 == 0).all()
    return bool(
        is_run or is_rising or (shortest == longest >= SHORTEST_RANDOM_ID and not is_rounded)
    )


def complete(
    options: Options, columns: list[ColumnSummary], lesson: LessonSource = None
) -> tuple[Options, list[str]]:
    """Guess what was not given, trying the likeliest choices until one fits."""
    failures = []
    for guess in _guesses(options, columns):
        try:
            tried = _with_any_weight(lesson, guess)
        except XlbuildError as error:
            failures.append(error)
            continue
        guessed = [
            f"{key} {quoted(value if isinstance(value, list) else [value])}"
            for key, value in tried.items()
            if value != options.get(key)
        ]
        notes = [f"Guessed, so check in the template: {'; '.join(guessed)}."] if guessed else []
        return tried, notes
    if failures:
        raise failures[0]
    known = listing((f"{column.name} ({column.holds})" for column in columns), 40)
    raise XlbuildError(
        "No two-valued outcome and predictor were found. Give --outcome COLUMN (with --trials or "
        "--failures for counts, --event to cut it in two, or --sheets multinomial for three or "
        f"more values). The columns are: {known}."
    )


def _with_any_weight(lesson: LessonSource, options: Options) -> Options:
    try:
        open_lesson(lesson, options, with_questions=False)
    except FrequencyTableError as table:
        return _with_any_weight(lesson, {**options, "weight": table.column})
    return options


def _counted_outcomes(columns: list[ColumnSummary], has_plain_event: bool) -> Iterator[Options]:
    """Two columns such as yes and no; or, failing a plain outcome, one beside the trials."""
    names = {key_of(column.name): column.name for column in columns}
    for event, failure in OPPOSITES:
        if event in names and failure in names:
            yield {"outcome": names[event], "failures": names[failure]}
    for one, other in pairwise([] if has_plain_event else columns):
        for events, trials in ((one, other), (other, one)):
            if key_of(trials.name) in TRIALS_HEADINGS:
                yield {"outcome": events.name, "trials": trials.name}


def _guesses(options: Options, columns: list[ColumnSummary]) -> Iterator[Options]:
    def unlikeliness(column: ColumnSummary) -> tuple[bool, bool, bool]:
        is_named = any(map(OUTCOME_WORDS.search, (column.name, column.label)))
        return not column.usable, not is_named, not column.event

    def is_called(column: ColumnSummary, name: object) -> bool:
        return key_of(column.name) in (key_of(name), f"column {name}")

    two_valued = sorted(
        (one for one in reversed(columns) if len(one.levels) == 2), key=unlikeliness
    )
    usable = [one for one in columns if one.usable]
    numbers_first = sorted(usable, key=lambda column: (column.may_be_id, bool(column.levels)))
    given = options.get("outcome")
    outcomes: list[Options] = [{"outcome": column.name} for column in two_valued[:3]]
    if not any(map(options.get, COUNT_OPTIONS)):
        has_plain_event = any(column.event for column in two_valued)
        outcomes = [*_counted_outcomes(columns, has_plain_event), *outcomes]
    for guess in [Options()] if given else outcomes:
        tried: Options = {**options, **guess}
        outcome = tried.get("outcome")
        if options.get("event") is None and len(guess) < 2:
            events = (one.event or one.levels[1] for one in two_valued if is_called(one, outcome))
            tried["event"] = next(events, None)
        if options.get("predictors") is not None:
            yield tried
            continue
        taken = [outcome, *map(tried.get, COUNT_OPTIONS)]
        for column in numbers_first[:MOST_TRIED]:
            if not any(is_called(column, name) for name in taken):
                yield {**tried, "predictors": [column.name]}
