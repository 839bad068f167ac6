"""Odds ratios for steps that the student types, from a case that the student types."""

from typing import NamedTuple

import numpy as np

from xlbuild.arrays import Floats
from xlbuild.model.contrasts import changes_in, telling_step
from xlbuild.model.terms import columns_of, stands_alone
from xlbuild.sheets.page import Fault, Page
from xlbuild.sheets.parts import forest, typed_cases, waiting
from xlbuild.sheets.parts.cases import Case, Setting, design_rows, term_cells
from xlbuild.sheets.parts.grids import grid
from xlbuild.sheets.parts.inference import error_formula, ratio_columns
from xlbuild.sheets.parts.odds_ratios import ratio_text
from xlbuild.stats.distributions import normal_multiplier
from xlbuild.stats.logistic import logit_variance
from xlbuild.workbook.description import ANY_NUMBER, Block, Field, Sheet, Table, given, note
from xlbuild.workbook.text import Text, join, unless_error

PART = "stepped"
ROWS_ARE = "changes"
LARGEST_TERM = "1E+100"


class Stepped(NamedTuple):
    """The sheet has columns called logit_before and estimate_step, with a row for each change."""

    sheet: Sheet
    labels: list[str]
    logits_before: Floats
    log_ratios: Floats


class _Move(NamedTuple):
    place: int
    label: str
    words: Text
    before: Field
    rise: Field
    """From the terms before to the terms after."""


def describe(page: Page) -> Stepped:
    model, fit = page.model, page.fit
    inputs, start, steps = _inputs(page)
    at_start = _terms_column(page, "at_start", start)
    moves = []
    for place in model.predictors:
        if place in steps:
            moves.append(_step_up(page, place, start, steps[place], at_start))
        else:
            moves += _level_changes(page, place, start)
    labels = [move.label for move in moves]
    before = np.array([move.before.numbers for move in moves])
    rises = np.array([move.rise.numbers for move in moves])
    logits, log_ratios = before @ fit.coefficients, rises @ fit.coefficients
    errors = np.sqrt(logit_variance(rises, np.asarray(fit.covariance)))
    times_b = "SUMPRODUCT({%s},{fit.estimate})"
    logs = [
        page.calc("logit_before", [times_b % move.before.name for move in moves], logits),
        Field(
            "estimate_step",
            page.say("log_ratio"),
            [times_b % move.rise.name for move in moves],
            log_ratios,
        ),
        Field(
            "se_step",
            page.say("se"),
            [error_formula(f"{{{move.rise.name}}}") for move in moves],
            errors,
        ),
    ]
    margin = normal_multiplier(fit.confidence) * errors
    ratios = ratio_columns(page, log_ratios, margin, [False] * len(moves), "_step")
    for ratio in ratios:
        # The exponential turns a logit's last digits into a share of the whole.
        ratio.noise = 1e-7 * float(np.fmax.reduce(ratio.numbers * margin, initial=1e-5))
    intervals, sides = forest.by_row(labels, *ratios), [page.say("ratio_with_interval")]
    scale, title = forest.ratio_scale(page, log_axis=True), page.say("stepped_chart")
    chart, points = forest.interval_chart(page, title, intervals, sides, scale, "step_")
    is_plain = all(stands_alone(model.terms, place) for place in model.predictors)
    columns = dict.fromkeys(one for move in moves for one in (move.before, move.rise))
    sheet = page.sheet(
        PART,
        steps=page.say("stepped_steps" if steps else "stepped_steps_levels"),
        status=waiting.status(page),
        results=[
            *inputs,
            Table([given("", page.say("change"), labels), *ratios], len(moves), ROWS_ARE),
            *(block for at, move in enumerate(moves, 1) for block in _reading(page, at, move)),
        ],
        charts=[chart, note(page.say("stepped_note" if is_plain else "stepped_note_varies"))],
        workings=[[Table(list(columns), model.size)], [Table(logs, len(moves), ROWS_ARE)], points],
    )
    return Stepped(sheet, labels, logits, log_ratios)


def _inputs(page: Page) -> tuple[list[Block], Case, dict[int, Field]]:
    """The cells, the case that they start from, and each number's step."""
    model, tab = page.model, dict(page.plan.parts)[PART]
    rows, start, steps = [], {}, {}
    for place in model.predictors:
        variable = model.design.variables[place]
        if variable.levels and len(model.predictors) == 1:  # it changes from its reference
            return [], {place: Setting(variable.reference)}, {}
        cells = [typed_cases.input_for(page, place, f"start{place}")]
        name, start[place] = str(cells[0].label), typed_cases.setting_of(page, place, cells[0])
        cells[0].prose = 0
        if not variable.levels:
            label = page.say("step_of", name=name)
            steps[place] = page.input(
                f"step{place}", telling_step(variable), ANY_NUMBER, label=label
            )
            cells.append(steps[place])
        rows.append((name, cells))
    page.faults += typed_cases.out_of_reach(page, start, tab)
    headers = [page.say(key) for key in ("predictor", "start_from", "step")]
    return grid(headers if steps else headers[:2], rows), start, steps


def _terms_column(page: Page, name: str, case: Case) -> Field:
    terms = page.model.terms
    cells, values = ["1", *term_cells(terms, case)], design_rows(terms, case)
    return Field(name, page.say("terms_before"), cells, values)


def _rise(page: Page, name: str, place: int, before: Field, after: Case) -> Field:
    terms, own = page.model.terms, columns_of(page.model.terms, place)
    cells = enumerate(["1", *term_cells(terms, after)])
    formulas = [f"{cell}-{{{before.name}}}" if at in own else "0" for at, cell in cells]
    return Field(name, page.say("terms_rise"), formulas, design_rows(terms, after) - before.numbers)


def _step_up(page: Page, place: int, start: Case, step: Field, before: Field) -> _Move:
    terms, variable = page.model.terms, page.model.design.variables[place]
    raised = Setting(start[place].raw + step.number, f"({start[place].cell}+{{{step.name}}})")
    after, name = {**start, place: raised}, page.naming.original(variable)
    own = [terms[at - 1] for at in columns_of(terms, place)]
    message = page.live("step_too_far", name=name, sheet=dict(page.plan.parts)[PART])
    # A term with no value gives an error, which also counts as a fault.
    for cell in (*term_cells(own, start), *term_cells(own, after)):
        page.faults.append(Fault(f"ABS({cell})>{LARGEST_TERM}", message))
    words = page.live("one_more", step=Text(f"{{{step.name}}}", 5), name=name)
    rise = _rise(page, f"rise{place}", place, before, after)
    return _Move(place, page.say("plus_step", name=variable.label), words, before, rise)


def _level_changes(page: Page, place: int, start: Case) -> list[_Move]:
    variable = page.model.design.variables[place]
    before = _terms_column(
        page, f"at_reference{place}", {**start, place: Setting(variable.reference)}
    )
    moves, reference = [], variable.levels[variable.reference]
    for level in (int(change.end) for change in changes_in(page.model.terms, place)):
        words = page.say(
            "one_level", name=variable.label, level=variable.levels[level], reference=reference
        )
        rise = _rise(page, f"rise{place}_{level}", place, before, {**start, place: Setting(level)})
        moves.append(_Move(place, page.naming.value(place, level), join(words), before, rise))
    return moves


def _reading(page: Page, row: int, move: _Move) -> list[Block]:
    ratio, low, high = (ratio_text(f"{{ratio{end}_step:{row}}}") for end in ("", "_low", "_high"))
    figures = {"ratio": ratio, "low": low, "high": high, "level": waiting.LEVEL}
    held = "" if stands_alone(page.model.terms, move.place) else page.say("from_start")
    text = page.live("reading", change=move.words, held=held, **figures)
    return waiting.reading(page, f"step_reading{row}", unless_error(text, page.say("not_yet")))
