"""Average marginal effects; then odds ratios for typed steps, beside two other measures."""

import math

import numpy as np

from xlbuild.arrays import Floats
from xlbuild.lesson.naming import figure, level_names
from xlbuild.model.contrasts import telling_step
from xlbuild.sheets.page import FIT, Kind, Page, needs_predictor
from xlbuild.sheets.parts import forest, measures, rows, stepped, waiting
from xlbuild.sheets.parts.counting import Counting
from xlbuild.sheets.parts.inference import P_VALUE, error_formula
from xlbuild.sheets.parts.margins import Margin, Margins
from xlbuild.stats.distributions import normal_multiplier, two_sided_p
from xlbuild.stats.logistic import logit_variance
from xlbuild.workbook.description import Axis, Block, Field, Sheet, Table, given, lines, note
from xlbuild.workbook.text import either, numeral

MOST_DECIMALS = 8
ROWS_ARE = "effects"


def describe(page: Page) -> list[Sheet]:
    waiting.until_fit(page)
    model, fit, margins = page.model, page.fit, Margins(page)
    each, multiplier = margins.each, normal_multiplier(fit.confidence)
    effect, error, low, high, p_value = _averages(page, each, multiplier)
    in_points = [_in_points(page, each, column) for column in (effect, low, high)]
    scale = forest.Scale(Axis(page.say("points_axis")), 0, page.say("no_effect"))
    intervals = forest.by_row([_label(page, one, per_step=True) for one in each], *in_points)
    sides = [page.say("with_interval")]
    chart, points = forest.interval_chart(page, page.say("chart"), intervals, sides, scale)
    probability = page.calc(
        "probability", rows.probability_formula("{fit.logit}"), fit.state.probabilities[:, 1]
    )
    by_row = [probability, *(one.by_row for one in each)]
    labels = given("", page.say("change"), [_label(page, one) for one in each])
    constants = [
        page.calc("cases", Counting(page).cases, model.rows.cases, "0"),
        page.calc("multiplier", "{fit.multiplier}", multiplier),
    ]
    sheet = page.sheet(
        status=waiting.status(page),
        results=[
            Table([labels, effect, error, low, high, p_value], len(each), ROWS_ARE),
            *(block for at, one in enumerate(each, 1) for block in _reading(page, at, one)),
        ],
        charts=[chart, note(page.say("how"))],
        rows=page.case_table([*by_row, *rows.data_columns(page)]),
        workings=[
            *([[page.case_table(margins.helpers)]] if margins.helpers else []),
            [Table([one.gradient for one in each], model.size)],
            [Table(in_points, len(each), ROWS_ARE), *lines(*constants)],
            points,
        ],
    )
    steps = stepped.describe(page)
    return [sheet, steps.sheet, measures.describe(page, steps)]


def _step(page: Page, margin: Margin) -> float:
    return telling_step(page.model.design.variables[margin.place]) if margin.level is None else 1


def _step_in_words(page: Page, step: float) -> str:
    return page.say("unit") if step == 1 else page.say("units", step=figure(step))


def _label(page: Page, margin: Margin, per_step: bool = False) -> str:
    variable = page.model.design.variables[margin.place]
    if margin.level is not None:
        return page.naming.value(margin.place, margin.level)
    step = _step_in_words(page, _step(page, margin) if per_step else 1)
    return page.say("per_step", name=page.naming.original(variable), step=step)


def _averages(page: Page, each: list[Margin], multiplier: float) -> list[Field]:
    gradients = np.array([one.gradient.numbers for one in each])
    gaps = np.array([0 if one.does_exist else np.nan for one in each])
    means = gaps + [page.model.rows.mean(np.nan_to_num(one.by_row.numbers)) for one in each]
    errors = gaps + np.sqrt(logit_variance(gradients, np.asarray(page.fit.covariance)))
    weighted = "SUM(%s)" if page.model.rows.count_once else "SUMPRODUCT(%s,{trials})"
    averages = [weighted % f"{{{one.by_row.name}}}" + "/{cases}" for one in each]
    spreads = [error_formula(f"{{{one.gradient.name}}}") for one in each]
    margin = multiplier * errors
    columns: list[tuple[str, list[str], Floats]] = [
        ("ame", averages, means),
        ("ame_se", spreads, errors),
        ("ame_low", ["{ame}-{multiplier}*{ame_se}"] * len(each), means - margin),
        ("ame_high", ["{ame}+{multiplier}*{ame_se}"] * len(each), means + margin),
        ("ame_p", ["2*NORMSDIST(-ABS({ame}/{ame_se}))"] * len(each), two_sided_p(means / errors)),
    ]
    # An effect per dollar needs more decimals than one per year.
    largest_step = max(1, *(_step(page, one) for one in each))
    decimals = 4 + max(0, round(math.log10(largest_step)) - 1)
    shown = f"0.{'0' * decimals}" if decimals <= MOST_DECIMALS else "0.00E+00"
    fields = []
    for name, formulas, values in columns:
        guarded = [
            formula if one.exists == "TRUE" else f"IF({one.exists},{formula},{page.dash})"
            for one, formula in zip(each, formulas, strict=True)
        ]
        fields.append(page.calc(name, guarded, values, P_VALUE))
    for field in (*fields[:-1], *(one.by_row for one in each)):
        field.number_format, field.noise = shown, max(1e-13, 1e-7 / largest_step)
    return fields


def _in_points(page: Page, each: list[Margin], column: Field) -> Field:
    """Percentage points for a telling step, which lets a chart compare the predictors."""
    factors = np.array([100 * _step(page, one) for one in each])
    formulas = [f"IFERROR({{{column.name}}}*{numeral(one)},{page.dash})" for one in factors]
    label = page.say("points_axis")
    return Field(f"{column.name}_points", label, formulas, column.numbers * factors, noise=1e-5)


def _reading(page: Page, row: int, margin: Margin) -> list[Block]:
    variable = page.model.design.variables[margin.place]
    effect, low, high = (
        waiting.signed(f"{{ame{end}_points:{row}}}", 1) for end in ("", "_low", "_high")
    )
    figures = {"effect": effect, "low": low, "high": high, "confidence": waiting.LEVEL}
    if margin.level is None:
        name, step = page.naming.original(variable), _step_in_words(page, _step(page, margin))
        text = page.live("number_reading", name=name, step=step, **figures)
        if margin.exists != "TRUE":
            text = either(f"ISNUMBER({{ame:{row}}})", text, page.say("no_slope", name=name))
    else:
        names = level_names(variable)
        levels = {"level": names[margin.level], "reference": names[variable.reference]}
        text = page.live("level_reading", name=variable.label, **levels, **figures)
    return waiting.reading(page, f"reading{row}", text)


KIND = Kind(describe, [FIT], needs_predictor, parts=("stepped", "measures"))
