"""A chart of estimates, one above the other, each on a line that is its interval."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from xlbuild.errors import clip
from xlbuild.sheets.page import Page
from xlbuild.workbook.description import (
    OFF_THE_CHART,
    Axis,
    Block,
    Chart,
    Field,
    Look,
    Series,
    Stroke,
    Table,
    given,
)

STROKES: tuple[Stroke, ...] = ("linked", "joined")
LABEL_LETTERS = 60


class Interval(NamedTuple):
    """Each field has one row for each side that is compared, unless it comes from `by_row`."""

    label: str
    ratio: Field
    low: Field
    high: Field


class Scale(NamedTuple):
    """What the estimates are measured in, and the value that stands for no effect."""

    axis: Axis
    neutral: float
    neutral_name: str


def ratio_scale(page: Page, log_axis: bool) -> Scale:
    axis = Axis(page.say("odds_ratio"), log_base=10 if log_axis else None)
    return Scale(axis, 1, page.say("no_effect"))


def forest_chart(
    page: Page, title: str, intervals: Sequence[Interval], sides: Sequence[str], log_axis: bool
) -> tuple[Chart, list[Block]]:
    """For odds ratios."""
    return interval_chart(page, title, intervals, sides, ratio_scale(page, log_axis))


def by_row(labels: Sequence[str], middle: Field, low: Field, high: Field) -> list[Interval]:
    """With only one side, the intervals are the rows of one table."""
    return [Interval(label, middle, low, high) for label in labels]


def interval_chart(
    page: Page,
    title: str,
    intervals: Sequence[Interval],
    sides: Sequence[str],
    scale: Scale,
    prefix: str = "",
) -> tuple[Chart, list[Block]]:
    """The chart, and its workings. Until an interval applies, it shrinks to a point.

    `prefix` keeps the names of a page's several charts apart.
    """
    columns, series, pitch = [], [], len(sides) + 1
    top = pitch * len(intervals)
    for number, interval in enumerate(intervals):
        for row, side in enumerate(sides):
            name, height = f"{prefix}forest{number + 1}_{row + 1}", top - number * pitch - row - 1
            x = _line(name, side, interval, row if len(sides) > 1 else number, scale.neutral)
            y = _heights(page, f"{name}_height", [height] * 3)
            if len(sides) == 1:
                y = _once_known(y, interval.ratio, number)
            columns += [x, y]
            stroke, colour = STROKES[(row + len(sides)) % len(STROKES)], len(sides) - 1 - row
            drawn = Series(side, f"{{{x.name}}}", f"{{{y.name}}}", stroke, colour, number == 0)
            series.append(drawn)
            if (len(intervals) > 1 or len(sides) == 1) and row == len(sides) - 1:
                names = (clip(interval.label, LABEL_LETTERS),)
                middle = Series(side, f"{{{x.name}:2}}", f"{{{y.name}:2}}", "labels", None, False)
                series.append(middle._replace(labels=names))
    name = f"{prefix}no_effect"
    columns.append(given(name, scale.neutral_name, np.full(3, scale.neutral), Look.DATA))
    columns.append(_heights(page, f"{name}_y", [0, 1, top]))
    series.append(Series(scale.neutral_name, f"{{{name}}}", f"{{{name}_y}}", "thin"))
    y_axis = Axis("", (0, top), visible=False)
    return Chart(title, scale.axis, y_axis, series, title), [Table(columns, 3)]


def _line(name: str, label: str, interval: Interval, row: int, neutral: float) -> Field:
    ends = interval.low, interval.ratio, interval.high
    middle = f"IFERROR({{{interval.ratio.name}:{row + 1}}}*1,{neutral:G})"
    cells = [f"IFERROR({{{end.name}:{row + 1}}}*1,{middle})" for end in ends]
    values = np.array([_value(end, row) for end in ends])
    shrunk = np.nan_to_num(values[1], nan=neutral)
    return Field(name, label, cells, np.nan_to_num(values, nan=shrunk))


def _once_known(heights: Field, estimates: Field, row: int) -> Field:
    """Off the chart until then, since a point on the line of no effect would read as a result."""
    height = heights.numbers[0]
    formula = f"IF(ISNUMBER({{{estimates.name}:{row + 1}}}),{height:G},{OFF_THE_CHART})"
    is_known = not np.isnan(_value(estimates, row))
    return Field(heights.name, heights.label, formula, height if is_known else OFF_THE_CHART)


def _value(column: Field, row: int) -> float:
    return float(column.numbers[row]) if column.numbers.ndim else column.number


def _heights(page: Page, name: str, heights: list[int]) -> Field:
    return given(name, page.say("plotted"), np.array(heights))
