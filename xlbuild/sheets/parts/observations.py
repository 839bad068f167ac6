"""The cases on a chart of probability: gathered into narrow bins, larger where more coincide."""

import math
from itertools import product
from typing import NamedTuple

import numpy as np

from xlbuild.arrays import Floats
from xlbuild.model.contrasts import Where, stated_values
from xlbuild.sheets.page import Page, sentence
from xlbuild.sheets.parts.counting import Counting, binned_without
from xlbuild.sheets.parts.predictors import Numbers, Predictors
from xlbuild.workbook.description import (
    OFF_THE_CHART,
    Block,
    Field,
    Series,
    Table,
    Tail,
    given,
    lines,
)
from xlbuild.workbook.text import Text, either, join

FINE_BINS, COARSE_BINS = 30, 12
MARKER_SIZES = (4, 7, 11)
FEWEST_FOR_RARE_SHARE = 5
PAST_HALF = 0.5001  # a bin's upper edge, just clear of any value halfway to the next


class Observations(NamedTuple):
    series: list[Series]
    workings: list[list[Block]]


class _Points(NamedTuple):
    columns: list[Field]
    """Ends with the x, the y and the number of cases of each."""
    workings: list[Block]


def along_number(page: Page, rows: str, numbers: Numbers, is_rare: bool) -> Observations:
    """`rows` is the prefix of the sheet that has the data."""
    step, centres, bins = _bins(page, rows, numbers, COARSE_BINS if is_rare else FINE_BINS)
    table: list[Block] = [Table([centres, *bins], len(centres.numbers))]
    _, cases, events = (one.numbers for one in bins)
    if page.model.rows.count_once and not is_rare:
        points = _at_0_and_1(page, centres.numbers, cases, events)
        return _sized(page, _Points(points, [*lines(*step), *table]), 1, "observed")
    points = _shares(page, "{bin_centre}", centres.numbers, cases, events)
    fewest = FEWEST_FOR_RARE_SHARE if is_rare else 1
    return _sized(
        page, _Points([centres, *bins, *points], lines(*step)), fewest, _share_of(page, [])
    )


def along_levels(page: Page, rows: str, place: int, groups: list[Where]) -> Observations:
    """The share at each level of the category on the axis, within each group that has a curve."""
    model, counting, predictors = page.model, Counting(page, rows), Predictors(page, rows)
    variables, levels = model.design.variables, stated_values(model.design.variables[place])
    members, flags = [], []
    for where, level in product(groups, levels):
        cell = [(at, int(value)) for at, value in ((place, level), *where) if variables[at].levels]
        members.append("*".join(predictors.member(*one) for one in cell))
        flags.append(np.all([model.sample[at] == value for at, value in cell], axis=0))
    cases, events = np.array(flags) @ model.rows.trials, np.array(flags) @ model.rows.events
    places = np.tile(np.arange(len(levels)), len(groups))
    columns = [
        page.constant("bin_centre", places),
        page.calc("bin_cases", [counting.total(f"{one}*1") for one in members], cases, "0"),
        page.calc("bin_events", [f"SUMPRODUCT({one}*{{{rows}y}})" for one in members], events, "0"),
        *_shares(page, "{bin_centre}", places.astype(float), cases, events),
    ]
    return _sized(page, _Points(columns, []), 1, _share_of(page, [place, *dict(groups[0])]))


def _share_of(page: Page, apart: list[int]) -> str:
    """The legend must say so if the shares mix groups that the curves keep apart."""
    model = page.model
    mixed = [at for at in model.predictors if at not in apart and model.design.variables[at].levels]
    return "observed_pooled" if mixed else "observed_share"


def _bins(
    page: Page, rows: str, numbers: Numbers, parts: int
) -> tuple[list[Field], Field, list[Field]]:
    """Their centres are round, so that values on a coarse scale are drawn where they are."""
    model, column, y = page.model, numbers.column, f"{{{rows}y}}"
    x, divisor = numbers.values, parts - 0.0137  # never exactly a round step
    rough = float(np.ptp(x)) / divisor
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * times for times in (2, 5, 10) if rough <= power * times)
    rounded = "{bin_power}*IF({bin_rough}>5*{bin_power},10,IF({bin_rough}>2*{bin_power},5,2))"
    label = page.say("bin_step")
    cells = [
        Field("bin_rough", label, f"({{grid_to}}-{{grid_from}})/{divisor}", rough, "General"),
        Field("bin_power", label, "10^INT(LOG10({bin_rough}))", power, "General"),
        Field("bin_step", label, rounded, step, "General"),
    ]
    centres = (math.floor(x.min() / step + 1 - PAST_HALF) + np.arange(parts + 2)) * step
    place = "ROW()-ROW({bin_centre:header})-1"
    centre = f"(INT({{grid_from}}/{{bin_step}}+1-{PAST_HALF})+{place})*{{bin_step}}"
    edges = centres + PAST_HALF * step
    cases, events = (
        np.bincount(np.searchsorted(edges, x), counts, len(edges))
        for counts in (model.rows.trials, model.rows.events)
    )
    if model.rows.count_once:
        counted = [
            f"FREQUENCY({column},{{bin_edge}})",
            binned_without(f"(1-{y})", column, "{bin_edge}"),
        ]
    else:
        within = f'{column},"<="&{{bin_edge}},{column},">"&({{bin_edge}}-{{bin_step}})'
        counted = [f"SUMIFS({one},{within})" for one in (f"{{{rows}trials}}", y)]
    bins = [
        page.calc("bin_edge", f"{{bin_centre}}+{PAST_HALF}*{{bin_step}}", edges, "General"),
        page.calc("bin_cases", counted[0], cases, "0", array=model.rows.count_once),
        page.calc("bin_events", counted[1], events, "0", array=model.rows.count_once),
    ]
    return cells, page.calc("bin_centre", centre, centres, "General"), bins


def _at_0_and_1(page: Page, centres: Floats, cases: Floats, events: Floats) -> list[Field]:
    """Each bin twice: its other cases, and then its events."""
    count = len(centres)
    own = f"1+MOD(ROW()-ROW({{point_bin:header}})-1,{count})"
    seen, all_cases = (f"INDEX({{{name}}},{{point_bin}})" for name in ("bin_events", "bin_cases"))
    columns = [
        page.calc("point_bin", own, np.tile(np.arange(1, count + 1), 2), "0", page.say("plotted")),
        _plotted(page, "point_x", "INDEX({bin_centre},{point_bin})", np.tile(centres, 2)),
        _plotted(page, "point_y", "0", np.repeat([0.0, 1.0], count)),
        _plotted(page, "point_cases", f"{all_cases}-{seen}", np.append(cases - events, events)),
    ]
    columns[2].tail, columns[3].tail = Tail(count, "1"), Tail(count, seen)
    return columns


def _shares(page: Page, x: str, centres: Floats, cases: Floats, events: Floats) -> list[Field]:
    return [
        _plotted(page, "point_x", x, centres),
        _plotted(page, "point_y", "{bin_events}/MAX(1,{bin_cases})", events / np.maximum(1, cases)),
        _plotted(page, "point_cases", "{bin_cases}", cases),
    ]


def _plotted(page: Page, name: str, formula: str, values: Floats) -> Field:
    return page.calc(name, formula, values, "General", page.say("plotted"))


def _sized(page: Page, points: _Points, fewest: int, legend: str) -> Observations:
    """Three series, by number of cases. A point is off the chart in the two that it is not in."""
    x, y, cases = (column.numbers for column in points.columns[-3:])
    ratio = max(1.0, cases.max() / fewest)
    floors = [fewest]
    for step in (1, 2):
        floors.append(max(floors[-1] + 1, math.floor(fewest * ratio ** (step / 3) + PAST_HALF)))
    grown = f"INT({fewest}*MAX(1,MAX({{point_cases}})/{fewest})^(%d/3)+{PAST_HALF})"
    formulas = [str(fewest), *(f"MAX({{size_from:prev}}+1,{grown % step})" for step in (1, 2))]
    sizes = page.calc("size_from", formulas, floors, "0")
    # An empty bin's x must not stretch the axis, so it borrows the fullest point's.
    fullest = "INDEX({point_x:all},MATCH(MAX({point_cases:all}),{point_cases:all},0))"
    home = _plotted(page, "point_home", fullest, x[cases.argmax()])
    columns = [
        _plotted(
            page,
            "drawn_x",
            "IF({point_cases}>0,{point_x},{point_home})",
            np.where(cases > 0, x, home.number),
        )
    ]
    series = []
    for at, (low, high) in enumerate(zip(floors, [*floors[1:], math.inf], strict=True), 1):
        test = f"{{point_cases}}>={{size_from:{at}}}"
        if at < len(floors):
            test = f"AND({test},{{point_cases}}<{{size_from:{at + 1}}})"
        heights = np.where((low <= cases) & (cases < high), y, OFF_THE_CHART)
        formula = f"IF({test},{{point_y}},{OFF_THE_CHART})"
        columns.append(_plotted(page, f"drawn_y{at}", formula, heights))
        # One entry in the legend speaks for all three.
        one = Series(
            page.say(legend), "{drawn_x}", f"{{drawn_y{at}}}", "points", size=MARKER_SIZES[at - 1]
        )
        series.append(
            one._replace(live_name="{sizes}") if at == 1 else one._replace(in_legend=False)
        )
    small, medium = (_cases_between(at) for at in (1, 2))
    large = Text("{size_from:3}", 2)
    key = page.live("marker_sizes", what=page.say(legend), small=small, medium=medium, large=large)
    names = [sentence("sizes", key).falling_back_to(join(page.say(legend)).formula)]
    if not page.book.is_live:  # a class's rows are fixed, so their points need no formulas
        sizes, *drawn = (given(one.name, str(one.label), one.numbers) for one in (sizes, *columns))
        key_cells: list[Block] = [Table([sizes], len(floors)), *lines(*names)]
        return Observations(series, [key_cells, [Table(drawn, len(cases))]])
    cells = [*points.workings, *lines(home), Table([sizes], len(floors)), *lines(*names)]
    return Observations(series, [cells, [Table([*points.columns, *columns], len(cases))]])


def _cases_between(size: int) -> Text:
    low, high = Text(f"{{size_from:{size}}}", 2), Text(f"({{size_from:{size + 1}}}-1)", 2)
    return either(f"{low.formula}={high.formula}", low, join(low, "–", high))
