"""The plain and the penalised log likelihood along a line through the sheet's coefficients.

The slopes move the way that they would run under separation, or else just the first one does. The
intercept follows, so that the logit stays as it is where the two outcomes meet.

Each point costs as much as the objective, so the curves are drawn only before Solver starts and at
the maximum.
"""

import numpy as np

from xlbuild.arrays import Floats
from xlbuild.model.families import SAME_HEIGHT
from xlbuild.sheets.page import Fitted, Page
from xlbuild.sheets.parts import exact, rows
from xlbuild.sheets.parts.convergence import narrow_names
from xlbuild.sheets.parts.counting import Counting
from xlbuild.sheets.parts.fit_exists import extremes
from xlbuild.sheets.parts.solving import formulas_are_right
from xlbuild.stats import firth
from xlbuild.stats.logistic import Likelihood, exact_total
from xlbuild.workbook.description import Axis, Block, Chart, Field, Series, Table, lines
from xlbuild.workbook.text import either, numeral

STRIDES = np.array([-2, -1.5, -1, -0.6, -0.3, 0, 0.3, 0.6, 1, 1.5, 2, 3, 4, 5, 6])
LOWEST_GAIN = -4
OUT_OF_SIGHT = 2 * LOWEST_GAIN
CURVES = ("log_likelihood", "penalised_log_likelihood")
SHOWS_HIGHER = f"MAX({{penalised_gain}})>{SAME_HEIGHT}"


def penalty_formula(information: str) -> str:
    lowest = f"{firth.LOWEST_PENALTY:g}"
    return f"MAX({lowest},IFERROR(0.5*LN(MDETERM({information})),{lowest}))"


def penalty_at_logits(page: Page, design: str, logits: str) -> str:
    small, times = f"EXP(-ABS({logits}))", Counting(page).times
    return penalty_formula(f"MMULT(TRANSPOSE({design}*{small}/(1+{small})^2{times}),{design})")


def runaway_chart(page: Page, fit: Fitted, design: str) -> tuple[list[Block], list[list[Block]]]:
    """The chart with its reading, and their workings."""
    model, size, b, state = page.model, len(page.model.terms), fit.coefficients, fit.state
    found = firth.runaway_slopes(model.matrix, model.rows.counts)
    slopes = np.eye(size)[0] if found is None else found
    lead, along = int(np.argmax(slopes == 1)) + 1, model.matrix[:, 1:] @ slopes
    direction = page.constant("direction", slopes)
    moves = "+".join(f"{{direction:{at}}}*{{x{at}}}" for at in range(1, size + 1))
    ends, pivot, stride = _ends_pivot_and_stride(page, state, along)
    is_drawn = bool(fit.ready or not b[1:].any())
    has_no_slopes = f"SIGN(SUMSQ({{b1..b{size}}}))=0"  # the engine takes 1E-20 to equal 0
    test = f"OR(AND({{distance}}<{{near_enough}},{formulas_are_right(page)}),{has_no_slopes})"
    drawn = page.calc("drawn", test, is_drawn, "General").falling_back_to("FALSE")
    _while_drawn(stride, is_drawn, 1)
    moved = page.calc("moved", "{strides}*{stride}", STRIDES * stride.number)
    gains = _gains(page, state, design, np.outer(moved.numbers, along - pivot.number))
    for column in gains:
        _while_drawn(column, is_drawn, OUT_OF_SIGHT)
    label = rows.coefficient_labels(page)[lead]
    grid = [
        page.constant("strides", STRIDES, "0.00"),
        moved,
        Field("trial_slope", label, f"{{b{lead}}}+{{moved}}", b[lead] + moved.numbers),
        *gains,
    ]
    here = page.calc("gain", "0", 0.0)
    series = [
        Series(page.say(CURVES[0]), "{trial_slope}", "{plain_gain}", "dashed", 1),
        Series(page.say(CURVES[1]), "{trial_slope}", "{penalised_gain}", "solid", 0),
        Series(page.say("you_are_here"), f"{{b{lead}}}", "{gain}", "marker", 2),
    ]
    x_key = "hill_axis_joint" if np.count_nonzero(slopes) > 1 else "hill_axis"
    axes = Axis(page.say(x_key, slope=label)), Axis(page.say("gain"), (LOWEST_GAIN, None))
    title = page.say("hill_chart")
    alt_text = page.say("alt_text", title=title, series=", ".join(one.name for one in series))
    overlap, reach = "MIN({highest})-MAX({lowest})", "(MAX({highest})-MIN({lowest}))"
    apart = f"{overlap}<{numeral(10 * firth.TOUCHING)}*{reach}"
    shape = either(apart, page.say("endless"), page.say("has_top"))
    reading = page.reading("along_reading", either("{drawn}", shape, page.say("not_drawn")))
    directions = Table([narrow_names(page, page.naming.terms), direction], size)
    return [Chart(title, *axes, series, alt_text), *reading], [
        [directions, Table(ends, 2), *lines(pivot, drawn, stride, here), Table(grid, len(STRIDES))],
        [page.case_table([page.calc("along", moves, along).falling_back_to(None)])],
    ]


def _while_drawn(field: Field, is_drawn: bool, instead: int) -> None:
    gated = f"IF({{{{drawn}}}},{{}},{instead})".format
    own = field.formula
    field.formula = gated(own) if isinstance(own, str) else list(map(gated, own or ()))
    if not is_drawn:
        field.expect = np.full_like(field.numbers, instead)


def _ends_pivot_and_stride(
    page: Page, state: Likelihood, along: Floats
) -> tuple[list[Field], Field, Field]:
    """The stride points the way in which the events lie."""
    counts = page.model.rows.counts
    lows, highs = firth.ranges_by_outcome(along, counts)
    bottoms, tops = zip(
        *(extremes("{along}", one) for one in (Counting(page).others, "{y}")), strict=True
    )
    ends = [
        page.calc("lowest", bottoms, lows, array=True),
        page.calc("highest", tops, highs, array=True),
    ]
    pivot = page.calc("pivot", "(MAX({lowest})+MIN({highest}))/2", (lows.max() + highs.min()) / 2)
    side = "IF({lowest:2}+{highest:2}<{lowest:1}+{highest:1},-1,1)"
    bend = f"SUM({exact.weight(page, 1, 1)}*({{along}}-{{pivot}})^2)"
    curvature = firth.weights_at(state.logits[:, 0], counts) @ (along - pivot.number) ** 2
    length = (-1 if lows[1] + highs[1] < lows[0] + highs[0] else 1) / np.sqrt(curvature)
    return ends, pivot, page.calc("stride", f"IFERROR({side}/SQRT({bend}),0)", length, array=True)


def _gains(page: Page, state: Likelihood, design: str, moves: Floats) -> list[Field]:
    model, times = page.model, Counting(page).times
    counts, logits = model.rows.counts, state.logits[:, 0] + moves
    plain = np.array([exact_total(one[:, None], counts) for one in logits]) - state.by_row.sum()
    weights = (firth.weights_at(one, counts) for one in logits)
    penalties = [firth.penalty_of((model.matrix.T * one) @ model.matrix) for one in weights]
    of_plain, of_penalised = [], []
    for at in range(1, len(STRIDES) + 1):
        move = f"{{moved:{at}}}*({{along}}-{{pivot}})"
        logit = f"({{logit}}+{move})"
        rise = f"({exact.log_one_plus_odds(logit)}-{exact.log_one_plus_odds('{logit}')})"
        of_plain.append(f"IFERROR(SUM({{y}}*{move}-{rise}{times}),0)")
        # Far below the chart, the determinant is only rounding error.
        gain = f"{{plain_gain:{at}}}+{penalty_at_logits(page, design, logit)}-{{penalty}}"
        of_penalised.append(f"MAX({OUT_OF_SIGHT},{gain})")
    penalised = np.maximum(OUT_OF_SIGHT, plain + penalties - state.penalty)
    columns = [
        page.calc("plain_gain", of_plain, plain, label=page.say(CURVES[0]), array=True),
        page.calc("penalised_gain", of_penalised, penalised, label=page.say(CURVES[1]), array=True),
    ]
    for column in columns:
        column.noise = 1e-4
    return columns
