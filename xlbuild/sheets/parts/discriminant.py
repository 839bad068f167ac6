"""The linear discriminant's boundary beside the logistic one."""

import numpy as np

from xlbuild.arrays import Floats
from xlbuild.model.regression import Model
from xlbuild.model.terms import columns_of, stands_alone
from xlbuild.sheets.page import Page
from xlbuild.sheets.parts import rows, waiting
from xlbuild.sheets.parts.axes import predictor_axis
from xlbuild.sheets.parts.curves import Curves
from xlbuild.sheets.parts.cutoff import right_calls
from xlbuild.sheets.parts.inference import finite, term_names
from xlbuild.sheets.parts.readings import unless_level
from xlbuild.sheets.parts.sampling import Sampler
from xlbuild.stats import classification
from xlbuild.stats.logistic import probability_of
from xlbuild.workbook.description import (
    Block,
    Chart,
    Field,
    Series,
    Sheet,
    Stroke,
    Table,
    given,
    heading,
    lines,
)

METHODS = ("logistic", "discriminant")


def unsuitable(model: Model) -> str | None:
    pooled = classification.pooled_covariance(model.matrix[:, 1:], model.rows.counts)
    singular = np.linalg.matrix_rank(pooled) < len(pooled)
    return "the predictors do not vary within the two groups" if singular else None


def describe(page: Page, threshold: float) -> tuple[Field, Sheet]:
    """A column for the page's rows, and a sheet."""
    model, size = page.model, page.model.size
    b = classification.discriminant(model.matrix[:, 1:], model.rows.counts)
    both, names = np.array([page.fit.coefficients, b]), list(map(page.say, METHODS))
    prior = "LN({total:1}/{total:2})-SUMPRODUCT({lda_slope},{mean_event}+{mean_other})/2"
    coefficients = [
        term_names(page),
        Field("logistic", names[0], rows.coefficient_cells(page, "fit."), both[0]),
        Field("lda", names[1], [prior, *(f"{{lda_slope:{at}}}" for at in range(1, size))], b),
    ]
    cells = [[f"{{{name}:{at + 1}}}" for at in range(size)] for name in ("logistic", "lda")]
    scores, curves = model.matrix @ b, Curves(page)
    right = [
        right_calls(page, f"{{{name}}}>={{threshold}}", values >= threshold)
        for name, values in (("score", page.fit.state.logits[:, 0]), ("lda_score", scores))
    ]
    summary = [
        given("", page.say("method"), names),
        page.calc("right", [formula for formula, _ in right], [count for _, count in right], "0"),
    ]
    # A boundary is one value, or one line, only along numbers that stand alone.
    straight = [
        place
        for place in model.predictors
        if stands_alone(model.terms, place) and not model.design.variables[place].levels
    ]
    if curves.focus in straight:
        summary.append(_boundaries(page, curves, cells, both, threshold))
    if curves.focus in straight and len(straight) > 1 and model.rows.count_once:
        chart, workings = _plane(page, curves, straight[1], cells, both, threshold)
    else:
        chart = _side_view(page, curves, cells[1], b, threshold)
        workings = curves.workings()
    sheet = page.sheet(
        "discriminant",
        purpose=page.say("discriminant_note"),
        status=waiting.status(page),
        results=[Table(summary, 2), Table(coefficients, size)],
        charts=[chart],
        workings=[*workings, _fit(page, b)],
    )
    return page.calc("lda_score", rows.logit_formula(cells[1]), scores), sheet


def _boundaries(
    page: Page, curves: Curves, cells: list[list[str]], both: Floats, threshold: float
) -> Field:
    (across,), crossings = columns_of(page.model.terms, curves.focus), []
    variable = page.model.design.variables[curves.focus]
    held, row = curves.held_terms(curves.focus)
    for own, line in zip(cells, both, strict=True):
        formula, at = (
            _crossing(own, held, across, page.dash),
            (threshold - line @ row) / line[across],
        )
        crossings.append(unless_level(page, variable, own[across], line[across], formula, at))
    formulas, places = zip(*crossings, strict=True)
    return page.calc("boundary", formulas, places)


def _crossing(coefficients: list[str], values: list[str], term: int, otherwise: str) -> str:
    """The value of one term, which is 0 in `values`, that brings the logit to the cutoff."""
    rest = rows.logit_formula(coefficients, values)
    return f"IFERROR(({{threshold}}-({rest}))/{coefficients[term]},{otherwise})"


def _fit(page: Page, b: Floats) -> list[Block]:
    model, labels = page.model, page.naming.terms
    x, predictors = f"{{x1..x{len(labels)}}}", model.matrix[:, 1:]
    other, event = classification.group_means(predictors, model.rows.counts)
    scatter = "+".join(
        f"MMULT(TRANSPOSE(({x}-TRANSPOSE({{{mean}}}))*{{{who}}}),{x}-TRANSPOSE({{{mean}}}))"
        for who, mean in (("y", "mean_event"), ("others", "mean_other"))
    )
    pooled = classification.pooled_covariance(predictors, model.rows.counts)
    slopes = "MMULT(MINVERSE({pooled}),{mean_event}-{mean_other})"
    columns = [
        term_names(page, labels),
        page.calc("mean_event", f"MMULT(TRANSPOSE({x}),{{y}})/{{total:1}}", event, array=True),
        page.calc("mean_other", f"MMULT(TRANSPOSE({x}),{{others}})/{{total:2}}", other, array=True),
        page.calc("lda_slope", slopes, b[1:], array=True),
    ]
    covariance = Field("pooled", labels, f"({scatter})/(SUM({{total}})-2)", pooled, array=True)
    return [
        heading(page.say("discriminant")),
        Table(columns, len(labels)),
        heading(page.say("pooled")),
        Table([term_names(page, labels), covariance], len(labels)),
    ]


def _side_view(page: Page, curves: Curves, cells: list[str], b: Floats, threshold: float) -> Chart:
    """With one numeric predictor, each boundary is where a curve crosses the cutoff."""
    curves.add_fit()
    curves.add_logit("curve_lda", page.say("discriminant"), cells, b, ("dashed", 1))
    level = probability_of(np.array(threshold))
    curves.draw(Field("cutoff_line", page.say("cutoff"), "{cutoff}", level), "thin", None)
    return curves.chart(title=page.say("discriminant_heading"))


def _plane(
    page: Page, curves: Curves, second: int, cells: list[list[str]], both: Floats, threshold: float
) -> tuple[Chart, list[list[Block]]]:
    """With two, each boundary is a line across the scatter of one against the other."""
    model, sampler, series = page.model, Sampler(page), []
    (across,), (up,) = (columns_of(model.terms, place) for place in (curves.focus, second))
    means = classification.group_means(model.matrix, model.rows.counts)
    for who, code, colour in (("event", 1, 2), ("other", 0, 3)):
        ends = []
        for at in (across, up):
            # A chart cannot skip a cell without an error value, so the rest hide at the mean.
            formula = f"IF({sampler.cell('y')}={code},{sampler.cell(f'x{at}')},{{mean_{who}:{at}}})"
            values = np.where(model.rows.events == code, model.matrix[:, at], means[code, at])
            ends.append(sampler.add(formula, values))
        name = page.say(f"{who}_outcome")
        series.append(Series(name, ends[0], ends[1], "points" if code else "dots", colour))
        x, y = (f"{{mean_{who}:{at}}}" for at in (across, up))
        series.append(Series(page.say("group_means"), x, y, "marker", None, not code))
    heights = model.matrix[:, up]
    curves.cells += [
        page.calc("lowest", f"MIN({{x{up}}})", heights.min(), label=page.say("plotted")),
        page.calc("highest", f"MAX({{x{up}}})", heights.max(), label=page.say("plotted")),
    ]
    columns = []
    for at, name in enumerate(METHODS):
        segment = _segment(page, curves, name, second, cells[at], both[at], threshold)
        if name == "logistic":
            _wait_at_the_mean(page, segment[0], across, means[1])
            _wait_at_the_mean(page, segment[1], up, means[1])
        columns += segment
        stroke: Stroke = "dashed" if at else "solid"
        series.append(Series(page.say(name), f"{{{name}_x}}", f"{{{name}_y}}", stroke, at))
    axes = predictor_axis(page, curves.focus), predictor_axis(page, second)
    chart = Chart(page.say("discriminant_heading"), *axes, series, page.say("plane_alt_text"))
    return chart, [lines(*curves.cells), [Table(columns, 2)], *sampler.workings()]


def _wait_at_the_mean(page: Page, ends: Field, term: int, means: Floats) -> None:
    """Until the maximum is reached. At 0, where other points wait, it would stretch the axes."""
    each = [ends.formula] * 2 if isinstance(ends.formula, str) else ends.formula or ()
    ends.formula = [f"IF({{usable}},{one},{{mean_event:{term}}})" for one in each]
    ends.fallback = None
    if not page.fit.ready:
        ends.expect = means[term]


def _segment(
    page: Page,
    curves: Curves,
    name: str,
    second: int,
    cells: list[str],
    b: Floats,
    threshold: float,
) -> list[Field]:
    """A boundary's two ends, cut to the box around the data so that the axes stay there."""
    (across,), (up,) = (columns_of(page.model.terms, place) for place in (curves.focus, second))
    (held, row), matrix = curves.held_terms(curves.focus, second), page.model.matrix
    ends = np.array([matrix[:, across].min(), matrix[:, across].max()])
    rest = threshold - row @ b
    low, high = matrix[:, up].min(), matrix[:, up].max()
    y = np.clip(np.nan_to_num(finite((rest - b[across] * ends) / b[up]), nan=low), low, high)
    x = np.clip(np.nan_to_num(finite((rest - b[up] * y) / b[across]), nan=ends[0]), *ends)
    at_ends = []
    for end in ("{grid_from}", "{grid_to}"):
        held[across - 1], held[up - 1] = end, "0"
        at_ends.append(f"MEDIAN({{lowest}},{_crossing(cells, held, up, '{lowest}')},{{highest}})")
    held[across - 1], held[up - 1] = "0", f"{{{name}_y}}"
    back = f"MEDIAN({{grid_from}},{_crossing(cells, held, across, '{grid_from}')},{{grid_to}})"
    return [
        Field(f"{name}_x", page.say(name), back, x),
        Field(f"{name}_y", page.say(name), at_ends, y),
    ]
