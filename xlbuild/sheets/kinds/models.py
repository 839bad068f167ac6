"""The lesson's models side by side, with a likelihood-ratio test for each nested pair."""

from typing import NamedTuple

import numpy as np

from xlbuild.model.nesting import identity_of, nested_pairs
from xlbuild.model.terms import Term
from xlbuild.sheets.page import FIT, Kind, Page
from xlbuild.sheets.parts import several_fits
from xlbuild.sheets.parts.counting import Counting
from xlbuild.sheets.parts.inference import chi_square_p, only_if, term_names
from xlbuild.sheets.parts.rows import coefficient_cells
from xlbuild.stats.logistic import null_log_likelihood
from xlbuild.workbook.description import (
    Axis,
    Block,
    Chart,
    Field,
    Look,
    Series,
    Sheet,
    Table,
    given,
    heading,
    note,
)
from xlbuild.workbook.sums import weighted_sum
from xlbuild.workbook.text import either

CRITERIA = ("aic", "bic")
LABEL_LIFT = 0.12  # of the chart's height, since a label hangs below its point


class _Entry(NamedTuple):
    name: str
    terms: tuple[Term, ...]
    total: str
    """A formula for its log likelihood, at whatever coefficients it has now."""
    value: float
    ready: str
    is_ready: bool


def describe(page: Page) -> list[Sheet]:
    fits = page.fit_pages()
    entries = [_entry(fit) for fit in fits]
    if all(entry.terms for entry in entries):
        entries.append(_intercept_only(page, fits[0]))
    names, so_far = [entry.name for entry in entries], _so_far(page, fits[0], entries)
    measures = [_once_ready(page, column, entries) for column in so_far]
    sizes = page.constant("size", np.array([len(entry.terms) + 1 for entry in entries]), "0")
    best = {name: several_fits.lowest_in(f"{{{name}}}", names) for name in CRITERIA}
    verdict = either(several_fits.all_ready(fits), page.live("verdict", **best), page.say("waits"))
    chart, points = _chart(page, names, so_far[1:])
    sheet = page.sheet(
        status=several_fits.fits_status(page, fits, page.live("uses_maxima")),
        results=[
            Table(
                [given("model", page.say("model"), names), sizes, *measures], len(names), "models"
            ),
            *several_fits.names_spelled_out(fits),
            *page.reading("verdict", verdict, Look.LEAD),
            *_tests(page, entries, fits[0].model.rows.cases),
            heading(page.say("coefficients_heading")),
            _coefficients(page, fits),
        ],
        charts=[chart, note(page.say("criteria_note"))],
        workings=[[Table([*so_far, *points], len(names), "models")]],
    )
    return [sheet]


def _entry(fit: Page) -> _Entry:
    total, ready = (f"{{{fit.plan.key}.{name}}}" for name in ("log_likelihood", "ready"))
    name = several_fits.model_name(fit)
    return _Entry(name, fit.model.terms, total, fit.fit.state.total, ready, fit.fit.ready)


def _intercept_only(page: Page, fit: Page) -> _Entry:
    key = fit.plan.key
    total = "+".join(
        f"{{{key}.count{at}}}*LN({{{key}.count{at}}}/{{{key}.cases}})" for at in (0, 1)
    )
    value = null_log_likelihood(fit.model.rows.counts)
    return _Entry(page.say("intercept_only"), (), f"({total})", value, "TRUE", True)


def _so_far(page: Page, fit: Page, entries: list[_Entry]) -> list[Field]:
    """The deviance, AIC and BIC as they stand, which the chart draws even before Solver has run."""
    deviance = np.array([-2 * entry.value for entry in entries])
    sizes = np.array([len(entry.terms) + 1 for entry in entries])
    cases = Counting(fit, f"{fit.plan.key}.").cases
    figures = {
        "deviance": ([f"-2*{entry.total}" for entry in entries], deviance),
        "aic": ("{deviance_now}+2*{size}", deviance + 2 * sizes),
        "bic": (
            f"{{deviance_now}}+LN({cases})*{{size}}",
            deviance + np.log(fit.model.rows.cases) * sizes,
        ),
    }
    return [Field(f"{name}_now", page.say(name), *figure) for name, figure in figures.items()]


def _once_ready(page: Page, column: Field, entries: list[_Entry]) -> Field:
    formulas = [f"IF({entry.ready},{{{column.name}}},{page.dash})" for entry in entries]
    values = np.where([entry.is_ready for entry in entries], column.numbers, np.nan)
    return Field(column.name.removesuffix("_now"), column.label, formulas, values, "0.00")


def _tests(page: Page, entries: list[_Entry], cases: float) -> list[Block]:
    pairs = nested_pairs([entry.terms for entry in entries])
    if not pairs:
        return []
    labels, ratios, degrees, values, counts = [], [], [], [], []
    for small, large in pairs:
        one, other = entries[small], entries[large]
        labels.append(page.say("pair", smaller=one.name, larger=other.name))
        drop = f"MAX(0,{{deviance:{small + 1}}}-{{deviance:{large + 1}}})"
        ratios.append(f"IF(AND({one.ready},{other.ready}),{drop},{page.dash})")
        degrees.append(f"{{size:{large + 1}}}-{{size:{small + 1}}}")
        is_ready = one.is_ready and other.is_ready
        values.append(max(0.0, 2 * (other.value - one.value)) if is_ready else np.nan)
        counts.append(len(other.terms) - len(one.terms))
    p = chi_square_p(page, "lr_p", "{lr},{lr_df}", values, counts, cases)
    columns = [
        given("", page.say("step"), labels),
        page.calc("lr", ratios, values, "0.00"),
        page.calc("lr_df", degrees, counts, "0"),
        *only_if(page, "ISNUMBER({lr})", True, p),
    ]
    return [
        heading(page.say("tests_heading")),
        Table(columns, len(pairs)),
        note(page.say("tests_note")),
    ]


def _coefficients(page: Page, fits: list[Page]) -> Table:
    """In the original units, since two models may centre one column differently."""
    labels = {
        identity_of(term): fit.naming.term_as_it_was(term)
        for fit in fits
        for term in fit.model.terms
    }
    columns = [term_names(page, [fits[0].naming.coefficients[0], *labels.values()])]
    for number, fit in enumerate(fits, 1):
        model, cells = fit.model, coefficient_cells(fit, f"{fit.plan.key}.")
        rows = [0, *(1 + list(labels).index(identity_of(term)) for term in model.terms)]
        formulas, values = ['""'] * (len(labels) + 1), np.full(len(labels) + 1, np.nan)
        for row, weights in zip(rows, model.conversion, strict=True):
            formulas[row] = (
                f"IF({{{fit.plan.key}.ready}},{weighted_sum(weights, cells)},{page.dash})"
            )
            values[row] = weights @ fit.fit.coefficients if fit.fit.ready else np.nan
        name = several_fits.model_name(fit)
        columns.append(Field(f"coefficients{number}", name, formulas, values, "General"))
    return Table(columns, len(labels) + 1)


def _chart(page: Page, names: list[str], criteria: list[Field]) -> tuple[Chart, list[Field]]:
    points = [
        Field(
            f"{one.name}_gap",
            one.label,
            f"{{{one.name}}}-MIN({{{one.name}:all}})",
            one.numbers - one.numbers.min(),
        )
        for one in criteria
    ]
    aic, bic = (f"{{{one.name}}}" for one in points)
    higher = np.maximum(points[0].numbers, points[1].numbers)
    lift = f"{LABEL_LIFT}*MAX(1,{{{points[0].name}..{points[1].name}:all}})"
    heights = higher + LABEL_LIFT * max(1, higher.max())
    points.append(Field("label_y", page.say("plotted"), f"MAX({aic},{bic})+{lift}", heights))
    series = [
        Series(page.say("aic"), "{size}", aic, "marker", 0),
        Series(page.say("bic"), "{size}", bic, "points", 1, size=9),
        Series(
            page.say("model"), "{size}", "{label_y}", "labels", None, False, labels=tuple(names)
        ),
    ]
    title = page.say("chart")
    return Chart(
        title,
        Axis(page.say("size"), (0, None), number_format="0"),
        Axis(page.say("gap")),
        series,
        title,
    ), points


KIND = Kind(describe, [FIT], spans_models=True)
