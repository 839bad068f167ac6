"""Whether a sheet's coefficients are at the maximum, or are running away for want of one.

One more Newton step would be tiny in either case, counted in standard errors. But at a maximum it
leaves the logits alone, and under separation it always moves some logit by 1 or more.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from xlbuild.arrays import Floats
from xlbuild.model.regression import NEAR_ENOUGH
from xlbuild.sheets.page import Page
from xlbuild.sheets.parts import exact
from xlbuild.sheets.parts.counting import Counting
from xlbuild.sheets.parts.inference import only_if, term_names
from xlbuild.sheets.parts.influential_rows import build_row_masks
from xlbuild.stats.logistic import Likelihood
from xlbuild.workbook.description import Block, Field, Look, Table, heading, lines, span

FAR = 99.0
RUNAWAY_SHIFT = 0.9
WORST_CONDITION = "1E+13"  # past this, the inverse of the information is only rounding error
LEVEL_SLOPE = 0.001


class Convergence(NamedTuple):
    covariance: Floats
    ready: bool
    workings: list[Block]


class Calculus(NamedTuple):
    """A likelihood's derivatives on a sheet. Each table starts with a column of names."""

    slopes: list[Table]
    information: list[Table]
    close: str
    """A cheap test that most of Solver's trials fail, which spares them all the matrices."""
    is_close: bool
    shift: str = ""
    """How far one more step moves the rows. Empty if there is always a maximum."""
    shift_by: Callable[[Floats], float] = lambda step: 0.0
    least_shift: float = RUNAWAY_SHIFT
    also_flat: str = "FALSE"
    helpers: Sequence[Block] = ()


def convergence(
    page: Page,
    state: Likelihood,
    labels: list[str],
    before: str,
    shown: int = 1,
    also: str = "TRUE",
) -> Convergence:
    """Of a logit. `before` names the column to the left of x1.

    `shown` is the outcome whose probabilities the rows show.
    """
    model, size = page.model, page.model.matrix.shape[1]
    design, is_slope = design_matrix(page, before)
    outcomes = range(1, len(labels) // size + 1)
    steps = (f"{{newton_step:{at + 1}-{at + size}}}" for at in range(0, len(labels), size))
    masks = build_row_masks(page, state, design, _inverse(state.information))
    mask_values = np.column_stack([mask.values for mask in masks])
    calculus = Calculus(
        slope_tables(page, state, labels, design, [exact.residual(page, at) for at in outcomes]),
        information_tables(page, state, labels, design, lambda *pair: exact.weight(page, *pair)),
        *closeness(page, _missed(page, shown), state.slope[0]),
        shift=",".join(
            f"ABS(MMULT({design},{step}))*{mask.formula}"
            for step, mask in zip(steps, masks, strict=True)
        ),
        shift_by=lambda step: abs(model.matrix @ step.reshape(-1, size).T * mask_values).max(),
        # A multinomial step moves the difference of two logits by 1, so one of them by half.
        least_shift=RUNAWAY_SHIFT / 2 if model.multinomial else RUNAWAY_SHIFT,
        helpers=[is_slope],
    )
    return convergence_by(page, state, labels, calculus, also)


def design_matrix(page: Page, before: str) -> tuple[str, Table]:
    """The rows have no column of ones, so the column before the predictors is turned into one."""
    size = page.model.matrix.shape[1]
    is_slope = Field("is_slope", page.naming.coefficients, look=Look.DATA, number_format="0")
    is_slope.value = np.sign(np.arange(size))
    last = f"x{size - 1}" if size > 1 else before
    # In this order, a tiny value is never added to 1 and so keeps its digits.
    return f"(1-{{is_slope}}+{{{before}..{last}}}*{{is_slope}})", Table([is_slope], 1)


def closeness(page: Page, slope: str, value: float) -> tuple[str, bool]:
    """Whether the slope along the intercept is small enough for the maximum to be near."""
    test = f"ABS({slope})<={{near_enough}}*SQRT({Counting(page).cases})"
    return test, bool(abs(value) <= NEAR_ENOUGH * np.sqrt(page.model.rows.cases))


def convergence_by(
    page: Page, state: Likelihood, labels: list[str], calculus: Calculus, also: str
) -> Convergence:
    """`also` is a further test for `ready`."""
    slopes, information, is_close = calculus.slopes, calculus.information, calculus.is_close
    gradient, whole = span([slopes[0].columns[1], slopes[-1].columns[1]]), _whole(information)
    covariance = _inverse(state.information)
    step = covariance @ state.slope
    inverse = Field("covariance", labels, f"IFERROR(MINVERSE({whole}),0)", covariance, "0.000000")
    move = page.calc("newton_step", f"MMULT({{covariance}},{gradient})", step, "0.000000")
    inverse.array = move.array = True
    measures = [page.calc("flat", _is_flat(whole, calculus), False, "General", array=True)]
    if calculus.shift:
        shift = f"IFERROR(MAX({calculus.shift}),{{far}})"
        measures.insert(0, page.calc("shift", shift, calculus.shift_by(step), array=True))
    # A penalty is worked out from the information, so that is then needed at every trial.
    gated = (*slopes, *information) if calculus.shift else slopes
    costly = [one for table in gated for one in table.columns[1:]]
    only_if(page, "{close}", is_close, *costly, inverse, move, *measures)
    distance = min(FAR, state.distance()) if is_close else FAR
    root = f"SQRT(SUMPRODUCT({gradient},{{newton_step}}))"
    is_ready = distance < NEAR_ENOUGH
    threshold = f"{{near_enough}}*SQRT({Counting(page).cases})"
    can_increase = is_close and state.slope.max() > NEAR_ENOUGH * np.sqrt(page.model.rows.cases)
    tests = {
        "close": (calculus.close, is_close),
        "runs_away": (_runs_away(page, calculus, gradient) if calculus.shift else "FALSE", False),
        "ready": (f"AND({{distance}}<{{near_enough}},NOT({{runs_away}}),{also})", is_ready),
        "can_increase": (f"IF({{close}},MAX({gradient})>{threshold},FALSE)", bool(can_increase)),
    }
    flags = [
        page.calc(name, f"IFERROR({test},{str(name == 'close').upper()})", holds, "General")
        for name, (test, holds) in tests.items()
    ]
    flags[0].array = True  # it may sum a function of a column
    away = f"IF({{close}},IF({{flat}},{{far}},IFERROR(MIN({{far}},{root}),{{far}})),{{far}})"
    workings = [
        heading(page.say("solver.status_heading")),
        *lines(*(flag.falling_back_to("FALSE") for flag in flags), *measures),
        *lines(page.calc("distance", away, distance)),
        *lines(page.constant("far", FAR), page.constant("near_enough", NEAR_ENOUGH)),
        *calculus.helpers,
        *slopes,
        heading(page.say("information")),
        *information,
        heading(page.say("covariance")),
        Table([term_names(page, labels), inverse, move], len(labels)),
    ]
    return Convergence(covariance if is_ready else covariance * np.nan, is_ready, workings)


def _runs_away(page: Page, calculus: Calculus, gradient: str) -> str:
    steepest = f"MAX(MAX({gradient}),-MIN({gradient}))"
    # Logits that are errors give a slope of 0 too, but no information.
    level = f"AND({steepest}<{LEVEL_SLOPE},ISNUMBER(SUM({_whole(calculus.information)})))"
    drifting = f"AND({{distance}}<{{near_enough}},{{shift}}>{calculus.least_shift})"
    runs_away = f"IF({{close}},IF({{flat}},{level},{drifting}),FALSE)"
    if page.book.is_live and not page.book.copy.is_exercise:
        # A likelihood above one half leaves every case on its own side, which proves separation.
        return f"IF({{log_likelihood}}>LN(0.5),TRUE,{runs_away})"
    return runs_away


def _missed(page: Page, shown: int) -> str:
    counting = Counting(page)
    if page.model.multinomial:
        return f"SUM({{y1}})-{counting.total('{probability1}')}"
    seen = "SUM({y})" if shown else f"{counting.cases}-SUM({{y}})"
    return f"{seen}-{counting.total('{probability}')}"


def _is_flat(information: str, calculus: Calculus) -> str:
    largest = f"MAX(ABS({{covariance}}*{information}))"
    return f"IFERROR(OR({largest}=0,{largest}>{WORST_CONDITION},{calculus.also_flat}),TRUE)"


def slope_column(page: Page, number: int, formula: str | list[str], values: Floats) -> Field:
    slope = page.calc(f"gradient{number}", formula, values, "0.000000", page.say("gradient"), True)
    slope.noise = 1e-12 * float(page.model.rows.trials @ abs(page.model.matrix).max(axis=1)) + 1e-7
    return slope


def information_block(
    name: str, headers: str | list[str], formula: str | list[str], values: Floats
) -> Field:
    noise = 1e-7 + 1e-12 * float(abs(values).max())
    return Field(f"information{name}", headers, formula, values, array=True, noise=noise)


def slope_tables(
    page: Page, state: Likelihood, labels: list[str], design: str, residuals: list[str]
) -> list[Table]:
    size, tables = page.model.matrix.shape[1], list[Table]()
    for outcome, own in enumerate(state.slope.reshape(-1, size), 1):
        formula = f"MMULT(TRANSPOSE({design}),{residuals[outcome - 1]})"
        columns = [_names(page, labels, outcome), slope_column(page, outcome, formula, own)]
        tables.append(Table(columns, size, header=not tables))
    return tables


def information_tables(
    page: Page, state: Likelihood, labels: list[str], design: str, weight: Callable[[int, int], str]
) -> list[Table]:
    size, tables = page.model.matrix.shape[1], list[Table]()
    outcomes = range(1, len(labels) // size + 1)
    blocks = state.information.reshape(len(outcomes), size, len(outcomes), size)
    for one in outcomes:
        columns = [_names(page, labels, one)]
        for other in outcomes:
            formula = f"MMULT(TRANSPOSE({design}*{weight(one, other)}),{design})"
            headers, block = (
                labels[(other - 1) * size : other * size],
                blocks[one - 1, :, other - 1],
            )
            columns.append(information_block(f"{one}_{other}", headers, formula, block))
        tables.append(Table(columns, size, header=not tables))
    return tables


def _names(page: Page, labels: list[str], outcome: int) -> Field:
    size = page.model.matrix.shape[1]
    return narrow_names(page, labels[(outcome - 1) * size : outcome * size])


def narrow_names(page: Page, labels: list[str]) -> Field:
    """As data, which takes one column whatever its length, so that the tables line up."""
    names = term_names(page, labels)
    names.look, names.number_format = Look.DATA, "@"
    return names


def _whole(information: list[Table]) -> str:
    return span([information[0].columns[1], information[-1].columns[-1]])


def _inverse(information: Floats) -> Floats:
    try:
        return np.asarray(np.linalg.inv(information), dtype=float)
    except np.linalg.LinAlgError:
        return np.zeros_like(information)
