"""Least squares on the ln(odds) of grouped proportions."""

import math

import numpy as np

from xlbuild.arrays import Floats, Integers
from xlbuild.errors import XlbuildError
from xlbuild.lesson.schema import Settings
from xlbuild.model.regression import Model
from xlbuild.sheets.page import Fault, Kind, Page, needs_one_number, sentence
from xlbuild.sheets.parts import rows, shortcut
from xlbuild.sheets.parts.axes import round_step
from xlbuild.sheets.parts.counting import Counting
from xlbuild.sheets.parts.inference import only_if
from xlbuild.sheets.plan import Choices
from xlbuild.stats.least_squares import weighted_fit
from xlbuild.workbook.description import (
    ANY_NUMBER,
    DONE,
    Between,
    Field,
    Look,
    Series,
    Sheet,
    Table,
    heading,
    note,
)
from xlbuild.workbook.text import Text, join

MOST_NATURAL_GROUPS = 15
USUAL_BINS = 8
HAIR = 1e-9  # so that rounding cannot push a value out of the bin that starts at it


def prepare(model: Model, settings: Settings) -> Choices:
    """The bins' lower edges."""
    x = model.matrix[:, 1]
    edges = [model.terms[0].factors[0].variable.rescaled(edge) for edge in settings.bins]
    if not edges and len(distinct := np.unique(x)) <= MOST_NATURAL_GROUPS:
        edges = distinct.tolist()
    elif not edges:
        step = round_step(float(np.ptp(x)), USUAL_BINS)
        edges = [step * n for n in range(math.floor(x.min() / step), math.ceil(x.max() / step))]
    if (np.diff(edges) <= 0).any() or len(
        np.unique(_bins_of(x[model.rows.trials > 0], np.array(edges)))
    ) < 2:
        raise XlbuildError("settings.bins must rise, and must split the rows into 2 or more groups")
    return Choices(bins=tuple(float(f"{edge:.12g}") for edge in edges))


def describe(page: Page) -> list[Sheet]:
    model, x = page.model, page.model.matrix[:, 1]
    weighted = page.input("weighted", float(page.settings.weighted), Between(0, 1, whole=True))
    correction = page.input("correction", 0.5, Between(0.001, 10))
    edges = page.input("edge", np.array(page.plan.choices.bins), ANY_NUMBER)
    count, bins = len(edges.numbers), _bins_of(x, edges.numbers)
    cases, events, sums = (
        np.bincount(bins, column, count).astype(float)
        for column in (model.rows.trials, model.rows.events, x * model.rows.trials)
    )
    filled, extreme = cases > 0, (events == 0) | (events == cases)
    added = np.where(extreme & filled, correction.number, 0)
    mean = np.where(filled, sums / cases, edges.numbers)
    log_odds = np.where(filled, np.log((events + added) / (cases - events + added)), 0)
    weights = cases if weighted.number == 1 else np.sign(cases)
    b = weighted_fit(np.column_stack([np.ones(count), mean]), log_odds, weights)

    times, own = Counting(page).times, "({bin}={group})"
    size = Counting(page).cases_where("{bin}", "{group}")
    at_limit = "AND({group_cases}>0,OR({group_events}=0,{group_events}={group_cases}))"
    odds = "({group_events}+{added})/({group_cases}-{group_events}+{added})"
    centre = f"IF({{group_cases}}>0,SUMPRODUCT({own}*{{x1}}{times})/{{group_cases}},{{edge}})"
    groups = [
        edges,
        page.calc("group_x", centre, mean, "0.00"),
        page.calc("group_cases", size, cases, "0"),
        page.calc("group_events", "SUMIF({bin},{group},{y})", events, "0"),
        page.calc("group_share", "{group_events}/{group_cases}", events / cases),
        page.calc("added", f"IF({at_limit},{{correction}},0)", added, "General"),
        page.calc("group_logit", f"IF({{group_cases}}>0,LN({odds}),0)", log_odds),
        page.calc(
            "group_weight", "IF({weighted}=1,{group_cases},SIGN({group_cases}))", weights, "0"
        ),
    ]
    only_if(page, "{group_cases}>0", True, groups[4])
    line = shortcut.weighted_line("{group_x}", "{group_weight}", "{group_weight}", "{group_logit}")
    place = "MAX(1,SUMPRODUCT(--({edge}<={x1}+{hair})))"
    curves = shortcut.record(page, b)
    curves.cells.append(page.constant("hair", HAIR))
    sheet = shortcut.shortcut_sheet(
        page,
        curves,
        [page.calc("bin", place, bins + 1, "0")],
        [
            heading(page.say("groups_heading")),
            Table(groups, count, "groups"),
            note(page.say("extreme_note")),
            note(page.say("weight_note")),
        ],
        [Series(page.say("group_share"), "{marker_x}", "{marker_y}", "marker", 2)],
        can_overshoot=True,
        headline=[weighted, correction, *rows.coefficient_fields(page, line, b)],
        status=_status(page),
    )
    sheet.workings.append([_points(page, cases, mean, events / cases)])
    page.faults.append(_bad_edges(page, count))
    return [sheet]


def _bins_of(x: Floats, edges: Floats) -> Integers:
    return np.maximum(np.searchsorted(np.sort(edges), x + HAIR, "right"), 1) - 1


def _points(page: Page, cases: Floats, mean: Floats, share: Floats) -> Table:
    """A chart would draw an empty group at 0, so it borrows the largest group's point."""
    shown = np.where(cases > 0, np.arange(len(cases)), cases.argmax())
    largest = "MATCH(MAX({group_cases:all}),{group_cases:all},0)"
    columns = [
        page.constant("group", np.arange(1, len(cases) + 1)),
        page.calc("point", f"IF({{group_cases}}>0,{{group}},{largest})", shown + 1, "0"),
        Field("marker_x", page.say("group_x"), "INDEX({group_x:all},{point})", mean[shown]),
        Field(
            "marker_y", page.say("group_share"), "INDEX({group_share:all},{point})", share[shown]
        ),
    ]
    return Table(columns, len(cases), "groups")


def _bad_edges(page: Page, count: int) -> Fault:
    falling = f"SUMPRODUCT(--({{edge:2-{count}}}<={{edge:1-{count - 1}}}))>0"
    ends = (f"MAX(1,SUMPRODUCT(--({{edge}}<={end}({{x1}})+{{hair}})))" for end in ("MIN", "MAX"))
    return Fault(f"OR({falling},{'='.join(ends)})", page.live("bad_edges"))


def _status(page: Page) -> Field:
    used, corrected = (Text(f'COUNTIF({{{name}}},">0")', 2) for name in ("group_cases", "added"))
    fine = join(f"{DONE} ", page.live("groups_used", groups=used, corrected=corrected))
    return sentence("status", fine, Look.STATUS)


KIND = Kind(describe, unsuitable=needs_one_number, prepare=prepare)
