"""Which rows sway the fit; then binned residuals, and whether the data can carry the model."""

import numpy as np

from xlbuild.arrays import Floats
from xlbuild.sheets.page import FIT, Kind, Page
from xlbuild.sheets.parts import binned, inflation, residuals, rows, waiting
from xlbuild.sheets.parts.inference import only_if
from xlbuild.sheets.parts.ranking import Ranking, prepare, unsuitable
from xlbuild.sheets.parts.sampling import Sampler
from xlbuild.stats.influence import cooks_distances
from xlbuild.workbook.description import (
    OFF_THE_CHART,
    Axis,
    Block,
    Chart,
    Field,
    Series,
    Sheet,
    Table,
    given,
    heading,
    note,
)
from xlbuild.workbook.text import Text, either, number
from xlbuild.workbook.writing.layout import ENTRY_HEADER_ROW

NAMED = 5
FULL_LEVERAGE = 0.9999
"""Such a row fixes its own fitted value, and Cook's distance would be 0 over 0."""
DECIMALS = 10  # so that rounding error cannot break a tie
UNRANKED, NO_ROW = -1, 9_999_999


def describe(page: Page) -> list[Sheet]:
    waiting.until_fit(page)
    fit, ranking = page.fit, Ranking(page, "{fit.logit}")
    odds = rows.odds_column(page, "odds", "", "{fit.logit}", fit.state.odds[:, 0], guarded=True)
    probability = page.calc("probability", "{odds}/(1+{odds})", fit.state.probabilities[:, 1])
    weight, pearson, leverage = residuals.columns(page, fit, "fit.")
    cook, key = _cooks_distance(page, pearson.numbers, leverage.numbers)
    data_row, columns = _data_row(page), rows.data_columns(page, ones=True)
    figures = [probability, residuals.deviance_column(page, fit), leverage, cook]
    top, places = _most_influential(page, key.numbers, [data_row, columns[0], *figures])
    chart, points = _chart(page, data_row, cook, top)
    bin_of_row, binned_sheet = binned.describe(page, ranking, weight.numbers)
    inflation_sheet = inflation.describe(page, weight.numbers)
    named = page.live("reading", row=Text("{top_data_row:1}", 6), cook=number("{top_cook:1}", 3))
    grouped = [] if page.model.rows.count_once else [note(page.say("groups_note"))]
    sheet = page.sheet(
        status=waiting.status(page),
        results=[
            heading(page.say("top_heading")),
            Table(
                [given("", page.say("place"), [str(at + 1) for at in range(NAMED)]), *top],
                NAMED,
                "named",
            ),
            *waiting.reading(page, "reading", either("{place:1}>0", named, page.say("no_cook"))),
            note(page.say("meanings")),
            *grouped,
        ],
        charts=[chart, note(page.say("advice"))],
        rows=page.case_table([data_row, *figures[1:], probability, *columns]),
        workings=[
            [
                page.case_table(
                    [odds, weight, pearson, key, ranking.score, *ranking.helpers, bin_of_row]
                )
            ],
            [Table(places, NAMED, "named")],
            *points,
        ],
    )
    return [sheet, binned_sheet, inflation_sheet]


def _data_row(page: Page) -> Field:
    formula = "ROW({data.h0})+{data.source}-1" if page.book.lists_rows else "ROW({data.v0})"
    fitted = np.flatnonzero(~page.model.design.is_test(page.book.models.table))
    label = page.say("data_row", sheet=page.say("data.tab"))
    return page.calc("data_row", formula, fitted + ENTRY_HEADER_ROW + 2, "0", label)


def _cooks_distance(page: Page, pearson: Floats, leverage: Floats) -> tuple[Field, Field]:
    """The distance, and what the rows are ranked by."""
    model, applies = page.model, f"{{leverage}}<{FULL_LEVERAGE}"
    distances = cooks_distances(pearson, leverage, model.size)
    distances[leverage >= FULL_LEVERAGE] = np.nan
    formula = "{residual}^2*{leverage}/(ROWS({fit.estimate})*(1-{leverage})^2)"
    cook = page.calc("cook", f"IF({applies},{formula},{page.dash})", distances)
    # Near a leverage of 1, its last digits count for a great deal.
    cook.noise = 1e-7 + 1e-8 * float(np.fmax.reduce(distances / (1 - leverage), initial=0))
    if not model.rows.count_once:
        applies = f"AND({applies},{{trials}}>0)"
    keys = np.where((distances >= 0) & (model.rows.trials > 0), distances.round(DECIMALS), UNRANKED)
    key = page.calc("rank_by", f"IF({applies},ROUND({{cook}},{DECIMALS}),{UNRANKED})", keys)
    key.noise = cook.noise
    return cook, key


def _most_influential(
    page: Page, keys: Floats, columns: list[Field]
) -> tuple[list[Field], list[Field]]:
    """Those columns in the first few rows by rank; and the workings. Tied rows go in order."""
    order = np.argsort(-keys, kind="stable")[:NAMED]
    order = order[keys[order] > UNRANKED]

    def listed(values: Floats, filler: float = np.nan) -> Floats:
        return np.append(values[order], np.full(NAMED - len(order), filler))

    largest = [f"IFERROR(LARGE({{rank_by}},{at + 1}),{UNRANKED})" for at in range(NAMED)]
    own = "(ROW({rank_by})-ROW({rank_by:header}))"
    search = f"IF({{largest}}<0,0,MIN(IF(({{rank_by}}={{largest}})*({own}>%s)>0,{own},{NO_ROW})))"
    places = [search % "0", *[search % "IF({largest}={largest:prev},{place:prev},0)"] * (NAMED - 1)]
    workings = [
        page.calc("largest", largest, listed(keys, UNRANKED)),
        page.calc(
            "place", places, listed(np.arange(1, len(keys) + 1, dtype=float), 0), "0", array=True
        ),
    ]
    workings[0].noise = columns[-1].noise
    top = []
    for column in columns:
        formula, values = f"INDEX({{{column.name}:room}},{{place}})", listed(column.numbers)
        top.append(
            Field(
                f"top_{column.name}",
                column.label,
                formula,
                values,
                column.number_format,
                noise=column.noise,
            )
        )
    only_if(page, "{place}>0", True, *top)
    return top, workings


def _chart(
    page: Page, data_row: Field, cook: Field, top: list[Field]
) -> tuple[Chart, list[list[Block]]]:
    """Of many rows only a sample is drawn, but the most influential always are."""
    sampler, off, label = Sampler(page), OFF_THE_CHART, page.say("plotted")
    heights = np.nan_to_num(cook.numbers, nan=off)
    x = sampler.add(sampler.cell("data_row"), data_row.numbers)
    y = sampler.add(f"IFERROR({sampler.cell('cook')}*1,{off})", heights)
    named = [
        Field("named_x", label, "IFERROR({top_data_row}*1,0)", np.nan_to_num(top[0].numbers)),
        Field(
            "named_y",
            label,
            f"IFERROR({{top_cook}}*1,{off})",
            np.nan_to_num(top[-1].numbers, nan=off),
        ),
    ]
    sampler.columns[-1].noise = named[1].noise = cook.noise
    series = [
        Series(page.say("each_row"), x, y, "points", 0),
        Series(page.say("top_heading"), "{named_x}", "{named_y}", "marker", 1),
    ]
    axes = Axis(str(data_row.label), (0, None)), Axis(str(cook.label), (0, None))
    chart = Chart(page.say("chart"), *axes, series, page.say("chart"))
    return chart, [*sampler.workings(), [Table(named, NAMED, "named")]]


KIND = Kind(describe, [FIT], unsuitable, prepare, parts=("binned", "inflation"))
