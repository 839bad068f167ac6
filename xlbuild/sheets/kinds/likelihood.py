"""What maximum likelihood means, on one small made-up sample from a normal population."""

import numpy as np

from xlbuild.arrays import Floats
from xlbuild.sheets.page import Kind, Page
from xlbuild.stats.distributions import normal_density
from xlbuild.workbook.description import (
    Axis,
    Between,
    Block,
    Chart,
    Field,
    Series,
    Sheet,
    Table,
    given,
    heading,
    lines,
    note,
)
from xlbuild.workbook.text import either, number

SAMPLE = np.array([48.0, 52.0, 55.0, 57.0, 63.0])
CANDIDATES = {"a": 48.0, "b": 58.0}
SCALE = Between(30, 80)
SCIENTIFIC = "0.00E+00"
MANY = 1000.0


def describe(page: Page) -> list[Sheet]:
    sample = page.input("sample", SAMPLE, SCALE)
    spread = page.input("spread", 6.0, Between(4, 30))
    means = [page.input(f"mean_{name}", mean, SCALE) for name, mean in CANDIDATES.items()]
    x = np.linspace(SCALE.low, SCALE.high, 101)
    grid, densities, logs = [page.constant("x", x, "0.0")], [], []
    for name, mean in zip(CANDIDATES, means, strict=True):
        density = normal_density(sample.numbers, mean.number, spread.number)
        formula = f"NORM.DIST({{%s}},{{mean_{name}}},{{spread}},FALSE)"
        densities.append(page.calc(f"density_{name}", formula % "sample", density))
        logs.append(page.calc(f"log_{name}", f"LN({{density_{name}}})", np.log(density)))
        heights = normal_density(x, mean.number, spread.number)
        grid.append(page.calc(f"population_{name}", formula % "x", heights))
    totals = np.array([log.numbers.sum() for log in logs])
    scores = [
        given("", " ", [page.say(f"population_{name}") for name in CANDIDATES]),
        page.calc(
            "mean",
            [f"{{mean_{name}}}" for name in CANDIDATES],
            [m.number for m in means],
            "General",
        ),
        page.calc(
            "product", [f"PRODUCT({{density_{n}}})" for n in CANDIDATES], np.exp(totals), SCIENTIFIC
        ),
        page.calc("log_sum", [f"SUM({{log_{name}}})" for name in CANDIDATES], totals),
    ]
    grid.append(_hill(page, sample.numbers, x, spread.number))
    winner = either("{log_sum:1}>{log_sum:2}", page.say("population_a"), page.say("population_b"))
    times = number("EXP(ABS({log_sum:1}-{log_sum:2}))", 1)
    verdict = either(
        "{log_sum:1}={log_sum:2}", page.say("tie"), page.live("verdict", winner=winner, times=times)
    )
    best = page.calc("best", "AVERAGE({sample})", sample.numbers.mean(), "0.00")
    floor = [given("floor", page.say("plotted"), np.zeros(len(SAMPLE)))]
    sheet = page.sheet(
        headline=[*means, spread, best],
        results=[
            Table([sample, *densities, *logs], len(SAMPLE)),
            Table(scores, 2),
            *page.reading("verdict", verdict),
            heading(page.say("maximum_heading")),
            note(page.say("maximum_note")),
            *_why_logs(page, totals[0] / len(SAMPLE)),
        ],
        charts=_charts(page),
        workings=[[Table(grid, len(x))], [Table(floor, len(SAMPLE))]],
    )
    return [sheet]


def _hill(page: Page, sample: Floats, x: Floats, spread: float) -> Field:
    factors = (
        f"NORM.DIST({{sample:{at + 1}}},{{x}},{{spread}},FALSE)" for at in range(len(sample))
    )
    heights = normal_density(sample, x[:, None], spread).prod(axis=1)
    return page.calc("hill", "*".join(factors), heights, SCIENTIFIC)


def _why_logs(page: Page, per_value: float) -> list[Block]:
    many = page.input("many", MANY, Between(1, 1e9, whole=True))
    total = many.number * per_value
    cells = [
        many,
        page.calc("many_logs", "{many}*AVERAGE({log_a})", total, "0.0"),
        page.calc("many_zeros", "INT(-{many_logs}/LN(10))", np.floor(-total / np.log(10)), "0"),
    ]
    return [heading(page.say("logs_heading")), note(page.say("logs_note")), *lines(*cells)]


def _charts(page: Page) -> list[Block]:
    bounds = (SCALE.low, SCALE.high)
    populations = [
        Series(page.say("population_a"), "{x}", "{population_a}", "dashed", 1),
        Series(page.say("population_b"), "{x}", "{population_b}", "solid", 0),
        Series(page.say("sample"), "{sample}", "{floor}", "marker"),
    ]
    hill = [
        Series(page.say("hill"), "{x}", "{hill}", "solid", 2),
        Series(page.say("population_a"), "{mean:1}", "{product:1}", "marker", 1),
        Series(page.say("population_b"), "{mean:2}", "{product:2}", "marker", 0),
    ]
    first, second = page.say("populations_chart"), page.say("hill_chart")
    return [
        Chart(
            first, Axis(page.say("x"), bounds, 10), Axis(page.say("density")), populations, first
        ),
        Chart(
            second,
            Axis(page.say("mean"), bounds, 10),
            Axis(page.say("hill"), number_format="0.0E+00"),
            hill,
            second,
        ),
    ]


KIND = Kind(describe, uses_data=False)
