"""The first predictor's odds ratios, alone and adjusted for the others."""

import numpy as np
from msgspec.structs import replace

from xlbuild.arrays import Floats
from xlbuild.errors import clip
from xlbuild.lesson.schema import Settings
from xlbuild.model.contrasts import Contrast, contrasts_of, weights_of
from xlbuild.model.regression import Model
from xlbuild.sheets.page import FIT, Kind, Page, sentence
from xlbuild.sheets.parts import inference, odds_ratios, reweighting, rows, solving
from xlbuild.sheets.parts.counting import Counting
from xlbuild.sheets.parts.forest import Interval, forest_chart
from xlbuild.sheets.plan import Choices
from xlbuild.stats.distributions import normal_multiplier
from xlbuild.workbook.description import (
    TO_DO,
    Block,
    Field,
    Line,
    Sheet,
    Table,
    given,
    heading,
    lines,
    note,
)
from xlbuild.workbook.sums import error_of_sum, weighted_sum
from xlbuild.workbook.text import Text, either, join, unless_error

WIDEST_PLAIN_AXIS = 1.5  # as a log odds ratio
SIDES = ("crude", "adjusted")
LARGEST_EPSILON, LARGEST_SHIFT = 1e-6, 1e-3  # for the last step: in a coefficient, and in a logit


def unsuitable(model: Model) -> str | None:
    if len(model.predictors) < 2:
        return "it needs two or more predictors"
    return None if _crude(model).terms else "its first predictor needs a term of its own"


def prepare(model: Model, settings: Settings) -> Choices:
    """The steps to leave room for, and whether the chart needs a logarithmic axis."""
    crude = _crude(model)
    effects = [
        one.weights @ fitted.maximum
        for fitted in (crude, model)
        for one in contrasts_of(fitted.terms, model.predictors[0])
    ]
    is_wide = bool(np.abs(effects).max() > WIDEST_PLAIN_AXIS)
    choices = reweighting.steps_needed(crude, replace(settings, epsilon=_epsilon(crude)))
    return choices._replace(log_axis=is_wide)


def describe(page: Page) -> list[Sheet]:
    model = page.model
    crude, exposure = page.book.models.of(_crude(model).terms), model.predictors[0]
    x = f"{{x0..x{crude.size - 1}}}"
    small = f"MIN({LARGEST_EPSILON:G},{LARGEST_SHIFT:G}/MAX(MAX({x}),-MIN({x})))"
    epsilon = page.calc("epsilon", small, _epsilon(crude), "0.0E+00")
    steps = reweighting.describe_steps(page, crude, epsilon=epsilon)
    covariance, workings = _crude_fit(page, crude, steps)
    results: list[Block] = []
    intervals = []
    for at, contrast in enumerate(contrasts_of(model.terms, exposure), 1):
        alone = weights_of(crude.terms, exposure, contrast.change, ())
        table = _comparison(page, at, steps, covariance, alone, contrast.weights)
        label = _label(page, contrast)
        results += [
            heading(label),
            table,
            *page.reading(f"reading{at}", _reading(page, at, contrast)),
        ]
        intervals.append(Interval(label, *table.columns[3:]))
    name = model.design.variables[exposure].label
    title = page.say("chart", term=intervals[0].label if len(intervals) == 1 else name)
    sides = list(map(page.say, SIDES))
    chart, points = forest_chart(page, title, intervals, sides, page.plan.choices.log_axis)
    sheet = page.sheet(
        title=page.say("title", exposure=name),
        purpose=page.say("purpose", exposure=name),
        status=inference.fit_status(page),
        results=[*results, note(page.say("moral"))],
        charts=[chart],
        workings=[points, *workings],
    )
    solving.say_first(sheet, "NOT({settled})", join(f"{TO_DO} {page.say('crude_unsettled')}"))
    return [sheet]


def _crude(model: Model) -> Model:
    terms = tuple(term for term in model.terms if term.places == model.predictors[:1])
    return Model(model.design, model.sample, terms)


def _epsilon(crude: Model) -> float:
    """Beside an extreme value, a tiny change in a slope can still be far from the maximum."""
    return min(LARGEST_EPSILON, LARGEST_SHIFT / float(abs(crude.matrix).max()))


def _crude_fit(
    page: Page, crude: Model, steps: reweighting.Steps
) -> tuple[Floats, list[list[Block]]]:
    """The covariance of its coefficients, and all its workings."""
    state, x = crude.at(steps.final), f"{{x0..x{crude.size - 1}}}"
    covariance = np.linalg.inv(state.information) * (1 if steps.settled else np.nan)
    odds = f"INDEX({{odds_at0..odds_at{page.plan.choices.steps}}},1,{{steps_used}}+1)"
    weights = crude.rows.trials * state.probabilities.prod(axis=1)
    columns = [
        *rows.data_columns(page, crude, ones=True),
        page.calc("odds", odds, state.odds),
        page.calc("row_weight", f"{{odds}}/(1+{{odds}})^2{Counting(page).times}", weights),
    ]
    inverse = f"MINVERSE(MMULT(TRANSPOSE({x}*{{row_weight}}),{x}))"
    labels = page.naming.coefficients_of(crude.terms)
    matrix = Field("covariance", labels, inverse, covariance, "0.000000", array=True)
    inference.only_if(page, "{settled}", steps.settled, matrix)
    multiplier = normal_multiplier(page.fit.confidence)
    cells = lines(steps.epsilon, page.calc("multiplier", "{fit.multiplier}", multiplier))
    status = Line(cell=sentence("crude_status", steps.message))
    fit = [*cells, status, steps.table, Table([matrix], crude.size)]
    return covariance, [fit, [page.case_table(columns)], *steps.workings]


def _comparison(
    page: Page, at: int, steps: reweighting.Steps, covariance: Floats, alone: Floats, among: Floats
) -> Table:
    """`alone` and `among` weight the crude model's coefficients, and the fit's."""
    fit = page.fit
    b = np.array([alone @ steps.final if steps.settled else np.nan, among @ fit.coefficients])
    errors = np.sqrt([alone @ covariance @ alone, among @ np.asarray(fit.covariance) @ among])
    sums = [
        f"IF({{settled}},{weighted_sum(alone, steps.final_formulas)},{page.dash})",
        weighted_sum(among, rows.coefficient_cells(page, "fit.")),
    ]
    roots = [
        f"IFERROR({error_of_sum(alone, 'covariance')},{page.dash})",
        f"IF({{fit.ready}},{error_of_sum(among, 'fit.covariance')},{page.dash})",
    ]
    margin = normal_multiplier(fit.confidence) * errors
    columns = [
        given("", page.say("model"), [page.say(side) for side in SIDES]),
        Field(f"estimate{at}", page.say("log_ratio"), sums, b),
        Field(f"se{at}", page.say("se"), roots, errors),
        *inference.ratio_columns(page, b, margin, [False, False], str(at)),
    ]
    return Table(columns, 2)


def _label(page: Page, contrast: Contrast) -> str:
    if contrast.change.kind != "level":
        return odds_ratios.change_in(page, contrast)
    level = page.naming.value(contrast.place, contrast.change.end)
    if not contrast.where:
        return level
    return page.say("change_where", change=level, values=page.naming.values(contrast.where))


def _reading(page: Page, at: int, contrast: Contrast) -> Text:
    model = page.model
    crude, adjusted = (odds_ratios.ratio_text(f"{{ratio{at}:{row}}}") for row in (1, 2))
    stated = {place: page.naming.value(place, value) for place, value in contrast.where}
    others = (stated.get(one, model.design.variables[one].label) for one in model.predictors[1:])
    text = page.live(
        "reading",
        change=odds_ratios.change_in(page, contrast._replace(where=())),
        crude=crude,
        adjusted=adjusted,
        others=clip(", ".join(others), 200),
    )
    return either("{fit.ready}", unless_error(text, page.say("not_yet")), page.say("reading_waits"))


KIND = Kind(describe, [FIT], unsuitable, prepare, gives_answer=True)
