"""Standard errors, intervals and measures of fit, for any sheet that reaches the maximum."""

from collections.abc import Iterable, Sequence
from statistics import NormalDist

import numpy as np

from xlbuild.arrays import Floats
from xlbuild.lesson.schema import CONFIDENCE_LEVELS
from xlbuild.sheets.page import Fitted, Page, sentence
from xlbuild.sheets.parts.counting import Counting
from xlbuild.stats.distributions import chi_square_tail, normal_multiplier, two_sided_p
from xlbuild.stats.logistic import Likelihood, null_log_likelihood
from xlbuild.stored.roles import Role
from xlbuild.workbook.comparison import TOLERANCE
from xlbuild.workbook.description import (
    DONE,
    TO_DO,
    Block,
    Field,
    Look,
    Table,
    given,
    heading,
    lines,
    span,
)
from xlbuild.workbook.text import either, join

RATIO = "[<0.001]0.0E+00;[<100000]0.0000;0.0E+00"
LARGEST_POWER = 709
ROUNDING_FOR_A_CASE = 1e-13  # in a sum of log likelihoods
P_VALUE = '[<0.0001]"<0.0001";0.0000'


def chi_square_p(
    page: Page,
    name: str,
    arguments: str,
    statistics: Iterable[float],
    degrees: Iterable[int],
    cases: float,
) -> Field:
    """Near 0, a chi-square's p moves with the square root of its statistic's rounding error."""
    pairs = list(zip(statistics, degrees, strict=True))
    rounding = ROUNDING_FOR_A_CASE * cases
    p, moved = (
        np.array([chi_square_tail(statistic + off, count) for statistic, count in pairs])
        for off in (0, rounding)
    )
    field = page.calc(name, f"CHISQ.DIST.RT({arguments})", p, P_VALUE)
    field.noise = TOLERANCE + float(np.nan_to_num(p - moved).max())
    return field


def only_if(page: Page, flag: str, holds: bool, *fields: Field) -> list[Field]:
    """Fields that show a dash until their figures apply."""
    for one in fields:
        if isinstance(one.formula, str):
            one.formula = f"IF({flag},{one.formula},{page.dash})"
        elif one.formula:
            one.formula = [f"IF({flag},{row},{page.dash})" for row in one.formula]
        if not holds:
            one.expect = np.nan
    return list(fields)


def once_ready(page: Page, fit: Fitted, *fields: Field) -> list[Field]:
    """On the fit's own page, where `ready` is false whenever figures are withheld."""
    return [one.falling_back_to(None) for one in only_if(page, "{ready}", fit.ready, *fields)]


def once_fit(page: Page, *fields: Field) -> list[Field]:
    return only_if(page, "{fit.ready}", page.fit.ready, *fields)


def fit_status(page: Page, waiting: str = "waiting") -> Field:
    """For a sheet that reads the maximum from another."""
    tab = page.tab("fit")
    waiting = waiting if page.fit_kind == "mle" else "unsettled"
    done = join(f"{DONE} ", page.live("uses_maximum", sheet=tab))
    to_do = join(f"{TO_DO} ", page.live(waiting, sheet=tab))
    return sentence("status", either("{fit.ready}", done, to_do), Look.STATUS)


def error_formula(weights: str, covariance: str = "{fit.covariance}") -> str:
    """The standard error of a sum of the coefficients, each times its weight in a column."""
    return f"SQRT(SUMPRODUCT({weights},MMULT({covariance},{weights})))"


def results_status(page: Page) -> Field:
    """For the sheet that reads out its own page's fit."""
    waiting = join(f"{TO_DO} ", page.live("does_not_apply"))
    applies = either("{ready}", join(f"{DONE} ", page.live("applies")), waiting)
    runs_away = join(f"{TO_DO} ", page.live("faulty.runs_away"))
    return sentence("status", either("{runs_away}", runs_away, applies), Look.STATUS)


def finite(values: Floats) -> Floats:
    """NaN, which expects a dash, wherever a spreadsheet would give an error."""
    return np.where(np.isfinite(values), values, np.nan)


def term_names(page: Page, labels: list[str] | None = None) -> Field:
    return given("", page.say("term"), labels or page.naming.coefficients)


def fitted(page: Page, b: Floats, state: Likelihood, covariance: Floats, ready: bool) -> Fitted:
    errors = np.sqrt(np.diag(covariance))
    return Fitted(b, state, errors, covariance, ready, page.settings.confidence)


def confidence_cells(page: Page) -> list[Field]:
    level = page.input("confidence", page.settings.confidence, CONFIDENCE_LEVELS, "0.0%")
    multiplier = normal_multiplier(level.number)
    return [level, page.calc("multiplier", "NORM.S.INV((1+{confidence})/2)", multiplier)]


def ratio_columns(
    page: Page, b: Floats, margin: Floats, intercepts: Sequence[bool], suffix: str = ""
) -> list[Field]:
    """exp(b) and its interval, beside columns called estimate and se."""
    estimate, spread = f"{{estimate{suffix}}}", f"{{multiplier}}*{{se{suffix}}}"
    columns = []
    for name, power, value in (
        ("ratio", estimate, b),
        ("ratio_low", f"{estimate}-{spread}", b - margin),
        ("ratio_high", f"{estimate}+{spread}", b + margin),
    ):
        # The engine's IFERROR does not see an overflow.
        formula = f"IFERROR(IF({power}<{LARGEST_POWER},EXP({power}),{page.dash}),{page.dash})"
        formulas = [page.dash if intercept else formula for intercept in intercepts]
        expect = np.where(np.logical_or(intercepts, value >= LARGEST_POWER), np.nan, np.exp(value))
        label = page.say("odds_ratio" if suffix and name == "ratio" else name)
        columns.append(Field(name + suffix, label, formulas, expect, RATIO, noise=1e-12))
    return columns


def coefficient_table(page: Page, fit: Fitted, cells: list[str], labels: list[str]) -> Table:
    b, errors = fit.coefficients, np.asarray(fit.errors)
    diagonal = [f"SQRT({{covariance:{at},{at}}})" for at in range(1, len(b) + 1)]
    tests = [
        page.calc("se", diagonal, errors).tagged(Role.STANDARD_ERROR),
        page.calc("z", "{estimate}/{se}", b / errors, "0.00"),
        page.calc("p_value", "2*NORMSDIST(-ABS({z}))", two_sided_p(b / errors), P_VALUE),
    ]
    leading = np.flatnonzero(page.model.columns == 0).tolist()
    intercepts = [len(b) > len(leading) and at in leading for at in range(len(b))]
    ratio, *interval = ratio_columns(
        page, b, normal_multiplier(fit.confidence) * errors, intercepts
    )
    estimate = page.calc("estimate", cells, b)
    only_if(page, "NOT({runs_away})", True, estimate, ratio)
    columns = [estimate, *once_ready(page, fit, *tests), ratio, *interval]
    return Table([term_names(page, labels), *columns], len(b))


def fit_measures(page: Page, fit: Fitted, size: str = "ROWS({estimate})") -> list[Block]:
    """`size` is a formula for the number of coefficients."""
    model, total = page.model, fit.state.total
    cases, null = model.rows.cases, null_log_likelihood(model.rows.counts)
    counts = _counts(page)
    each = [f"{{{count.name}}}" for count in counts]
    ratio, extra = max(0.0, 2 * (total - null)), model.size - len(counts) + 1
    cox_snell = "(1-EXP(-{lr_chi_square}/{cases}))"
    bic = np.log(cases) * model.size - 2 * total
    measures = [
        page.calc("null_ll", "+".join(f"{one}*LN({one}/{{cases}})" for one in each), null),
        page.calc("deviance", "-2*{log_likelihood}", -2 * total),
        page.calc("aic", f"{{deviance}}+2*{size}", 2 * (model.size - total)),
        page.calc("bic", f"{{deviance}}+LN({{cases}})*{size}", bic),
    ]
    if not model.multinomial:
        measures.insert(0, _null_intercept(page))
    if model.design.is_grouped and not model.multinomial:
        measures.append(_residual_deviance(page, total))
    if extra:
        nagelkerke = (1 - np.exp(-ratio / cases)) / (1 - np.exp(2 * null / cases))
        measures += [
            page.calc("lr_chi_square", "MAX(0,2*({log_likelihood}-{null_ll}))", ratio),
            page.calc("lr_df", f"{size}-COUNT({span(counts)})+1", extra, "0"),
            chi_square_p(page, "lr_p", "{lr_chi_square},{lr_df}", [ratio], [extra], cases),
            page.calc("mcfadden", "1-{log_likelihood}/{null_ll}", 1 - total / null),
            page.calc("nagelkerke", f"{cox_snell}/(1-EXP(2*{{null_ll}}/{{cases}}))", nagelkerke),
        ]
    counts.append(page.calc("cases", "+".join(each), cases, "0"))
    return [heading(page.say("fit_heading")), *lines(*counts, *once_ready(page, fit, *measures))]


def _null_intercept(page: Page) -> Field:
    others, events = page.model.rows.counts.sum(axis=0)
    if page.model.family == "probit":
        score = NormalDist().inv_cdf(events / (events + others))
        return page.calc("null_intercept", "NORM.S.INV({count1}/{cases})", score)
    return page.calc("null_intercept", "LN({count1}/{count0})", np.log(events / others))


def _counts(page: Page) -> list[Field]:
    """How many cases have each outcome, the base first."""
    rows = page.model.rows
    names = [page.say("other_outcome"), page.say("event_outcome")]
    formulas = [f"{Counting(page).cases}-{{count1}}", "SUM({y})"]
    if page.model.multinomial:
        names = [page.naming.outcome(level) for level in rows.outcomes]
        formulas = [f"SUM({{y{at}}})" for at in range(len(names))]
    return [
        Field(f"count{at}", page.say("count_of", value=names[at]), formulas[at], count, "0")
        for at, count in enumerate(rows.counts.sum(axis=0))
    ]


def _residual_deviance(page: Page, total: float) -> Field:
    """Against a model that fits every group exactly, as R reports it for grouped data."""
    rows = page.model.rows
    shares = np.where(rows.counts > 0, rows.counts / np.maximum(1, rows.trials)[:, None], 1)
    events = "{y}*LN(IF({share}>0,{share},1))"
    others = "({trials}-{y})*LN(IF({share}<1,1-{share},1))"
    formula = f"2*(SUM({events}+{others})-{{log_likelihood}})"
    expect = 2 * ((rows.counts * np.log(shares)).sum() - total)
    return page.calc("residual_deviance", formula, expect, array=True)
