"""Iteratively reweighted least squares as live formulas, over columns y and x0, x1 and so on."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from xlbuild.arrays import Floats
from xlbuild.errors import XlbuildError
from xlbuild.lesson.schema import EPSILONS, Settings
from xlbuild.model.regression import Model
from xlbuild.sheets.page import Page
from xlbuild.sheets.parts import rows
from xlbuild.sheets.parts.counting import Counting
from xlbuild.sheets.plan import Choices
from xlbuild.stats.least_squares import has_extreme_values, measure_change, reweighted_steps
from xlbuild.workbook.description import DONE, TO_DO, Block, Field, Table, lines
from xlbuild.workbook.text import Text, either, join

FEWEST_STEPS, SPARE_STEPS, MOST_STEPS = 10, 3, 40


class Steps(NamedTuple):
    epsilon: Field
    table: Table
    message: Text
    workings: list[list[Block]]
    final_formulas: list[str]
    final: Floats
    settled: bool


def steps_needed(model: Model, settings: Settings) -> Choices:
    try:
        path = reweighted_steps(model.matrix, model.rows.counts, settings.epsilon, MOST_STEPS)
    except np.linalg.LinAlgError:
        path = []
    if not 0 < len(path) <= MOST_STEPS:
        raise XlbuildError(
            "plain reweighted steps do not settle on this data, which usually means extreme "
            "values in a predictor. The mle sheet can still fit it"
        )
    return Choices(steps=max(FEWEST_STEPS, len(path) - 1 + SPARE_STEPS))


def describe_steps(
    page: Page, model: Model, slots: Sequence[str] = (), epsilon: Field | None = None
) -> Steps:
    """`slots` label more coefficients than the model has. The spare ones have columns of 0, and
    stay at 0 through a matrix called `padding`, which has 1 at their places on its diagonal.
    """
    labels = slots or page.naming.coefficients_of(model.terms)
    most, size, padding = page.plan.choices.steps, len(labels), "+{padding}" if slots else ""
    epsilon = epsilon or page.input("epsilon", page.settings.epsilon, EPSILONS, "0.0E+00")
    taken = np.array(reweighted_steps(model.matrix, model.rows.counts, epsilon.number, most))
    used, states = len(taken) - 1, [model.at(b) for b in taken]
    changes = [measure_change(model.matrix, *pair) for pair in pairwise(taken)]
    settled = bool(changes[-1] < epsilon.number)

    def padded(values: Floats | list[float]) -> Floats:
        unused = np.full((most - used, *np.shape(values)[1:]), np.nan)
        return np.concatenate([values, unused])

    x, times = f"{{x0..x{size - 1}}}", Counting(page).times

    is_extreme = has_extreme_values(model.matrix)

    def solve(residual: str, weight: str) -> str:
        information = f"MMULT(TRANSPOSE({x}{weight}),{x}){padding}"
        return f"MMULT(MMULT(TRANSPOSE({residual}),{x}),MINVERSE({information}))"

    path, deviance, change, odds = [f"4*{solve(f'{{y}}-0.5{times}', times)}"], [], ['""'], []
    for step in range(most + 1):
        o, row = f"{{odds_at{step}}}", step + 1
        taken_here = f"ISNUMBER({{path:{row},1}})"  # a step fails if the data separates
        if step < most:
            residual, moves = f"{{y}}-{o}/(1+{o}){times}", "ABS({path}-{path:prev})"
            if is_extreme:  # an outlier magnifies the rounding of 1 - p, and any change in a slope
                residual = f"({{y}}-{Counting(page).others}*{o})/(1+{o})"
                moves += f",ABS(LN({{odds_at{step + 1}}}/{o}))"
            move = solve(residual, f"*{o}/(1+{o})^2{times}")
            path.append(f'IF({{needed}},IFERROR({{path:prev}}+{move},""),"")')
            change.append(f'IF({{needed}},IFERROR(MAX({moves}),""),"")')
        deviance.append(f'IF({taken_here},2*SUM(LN(1+{o}){times}-{{y}}*LN({o})),"")')
        formula = rows.odds_formula(f"SUMPRODUCT({{path:{row}}},{x})")
        expect = states[step].odds if step <= used else np.nan
        label = page.say("irls.odds_at", step=step)
        odds.append(Field(f"odds_at{step}", label, f'IF({taken_here},{formula},"")', expect))
    go_on = "IF(ISNUMBER({change:prev}),{change:prev}>={epsilon},FALSE)"
    say, in_slots = page.say, np.pad(taken, ((0, 0), (0, size - model.size)))
    columns = [
        page.constant("step", np.arange(most + 1)),
        Field("path", labels, path, padded(in_slots), "0.000000", array=True),
        Field(
            "step_deviance",
            say("deviance"),
            deviance,
            padded([-2 * s.total for s in states]),
            array=True,
        ),
        Field(
            "change",
            say("irls.change"),
            change,
            padded([np.nan, *changes]),
            "0.0E+00",
            array=True,
            noise=1e-7,
        ),
        Field(
            "needed",
            say("irls.needed"),
            ["TRUE"] * 2 + [go_on] * (most - 1),
            np.arange(most + 1) <= used,
            "General",
        ),
    ]
    cells = [
        Field("steps_used", say("irls.steps_used"), "COUNT({change})", used, "0"),
        Field(
            "settled",
            say("irls.settled"),
            "AND({steps_used}>0,MIN({change})<{epsilon})",
            settled,
            "General",
            fallback="FALSE",
        ),
    ]
    count = Text("{steps_used}", 2)
    done = join(f"{DONE} ", page.live("irls.done", steps=count))
    ran_out = join(f"{TO_DO} ", page.live("irls.ran_out", steps=count))
    return Steps(
        epsilon,
        Table(columns, most + 1),
        either("{settled}", done, ran_out),
        [[page.case_table(odds)], lines(*cells)],
        [f"INDEX({{path}},{{steps_used}}+1,{at + 1})" for at in range(size)],
        taken[-1],
        settled,
    )
