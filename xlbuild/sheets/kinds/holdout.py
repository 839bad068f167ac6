"""Every model judged twice: on the rows that fitted it, and on rows that it never saw."""

from dataclasses import replace

from xlbuild.errors import listing
from xlbuild.sheets.page import FIT, Fault, Kind, Page
from xlbuild.sheets.parts import several_fits, waiting
from xlbuild.sheets.parts.cutoff import cutoff_cells
from xlbuild.sheets.parts.judging import Judged, judge
from xlbuild.sheets.parts.roc import roc_axes
from xlbuild.workbook.description import (
    Block,
    Chart,
    Field,
    Look,
    Series,
    Sheet,
    Table,
    given,
    heading,
    lines,
    note,
)
from xlbuild.workbook.text import Text, either, number

PARTS = ("training", "test")
FORMATS = {"log_loss": "0.000", "auc": "0.000", "accuracy": "0.0%"}


def describe(page: Page) -> list[Sheet]:
    fits = page.fit_pages()
    waiting.until_fit(page, *fits)
    names = list(map(several_fits.model_name, fits))
    cutoff, hair, threshold = cutoff_cells(page)
    judged = [[judge(page, fit, part, threshold.number) for part in PARTS] for fit in fits]
    summary = [given("model", page.say("model"), names)]
    for measure, number_format in FORMATS.items():
        for at, part in enumerate(PARTS):
            cells = [both[at].measures[measure] for both in judged]
            label = page.say("of_part", what=page.say(measure), part=page.say(part))
            formulas, values = [f"{{{cell.name}}}" for cell in cells], [one.number for one in cells]
            summary.append(Field(f"{part}_{measure}", label, formulas, values, number_format))
    results: list[Block] = [
        Table(summary, len(fits)),
        *several_fits.names_spelled_out(fits),
        *page.reading("verdict", _verdict(page, names), Look.LEAD, page.say("waits")),
        *lines(cutoff),
    ]
    for name, both in zip(names, judged, strict=True):
        results += [heading(page.say("matrix_heading", model=name)), _matrices(page, both)]
    chart, diagonal = _chart(page, names, judged)
    tested = [both[1] for both in judged]
    for name, one in zip(names, tested, strict=True):
        one.probability.label = page.say("for_outcome", value=name, term=one.probability.label)
    shown = [*tested[0].outcome, *(one.probability for one in tested)]
    workings = [stack for both in judged for one in both for stack in one.workings(shown)]
    rows, tests = (Text(f"{{data.{prefix}in_use}}", 5) for prefix in ("", "test_"))
    sheet = page.sheet(
        status=several_fits.fits_status(
            page, fits, page.live("data.parts", rows=rows, tests=tests)
        ),
        results=[*results, heading(page.say("rows_heading"))],
        charts=[chart, note(page.say("measures_note"))],
        rows=page.on_test_rows().case_table(shown),
        workings=[[*lines(hair, threshold), diagonal], *workings],
    )
    page.faults.append(_lacks_an_outcome(page, tested[0]))
    return [sheet]


def _lacks_an_outcome(page: Page, tested: Judged) -> Fault:
    """Read from the data's own columns, which are never withheld."""
    events, *cases = (f"{{{column.name}}}" for column in tested.outcome)
    all_cases = f"SUM({cases[0]})" if cases else "{data.test_in_use}"
    return Fault(f"OR(SUM({events})=0,SUM({events})>={all_cases})", page.live("one_outcome"))


def _verdict(page: Page, names: list[str]) -> Text:
    if len(names) > 1:
        best = {part: several_fits.lowest_in(f"{{{part}_log_loss}}", names) for part in PARTS}
        agree = f"{best['training'].formula}={best['test'].formula}"
        return either(agree, page.live("same_best", **best), page.live("other_best", **best))
    losses = {part: number(f"{{{part}_log_loss}}", 3) for part in PARTS}
    is_worse = "{test_log_loss}>{training_log_loss}"
    return either(is_worse, page.live("worse", **losses), page.live("no_worse", **losses))


def _matrices(page: Page, both: list[Judged]) -> Table:
    columns = both[0].matrix.columns[:1]
    for part, one in zip(PARTS, both, strict=True):
        for column in one.matrix.columns[1:]:
            column.label = page.say("of_part", what=str(column.label), part=page.say(part))
            columns.append(column)
    return Table(columns, 2)


def _chart(page: Page, names: list[str], judged: list[list[Judged]]) -> tuple[Chart, Table]:
    in_classify = replace(page, plan=page.plan._replace(kind="classify"))
    axes, chance, diagonal = roc_axes(in_classify)
    series = [chance]
    for colour, (name, both) in enumerate(zip(names, judged, strict=True)):
        for part, one in zip(PARTS, both, strict=True):
            is_test = part == "test"
            label = name if is_test else page.say("of_part", what=name, part=page.say(part))
            x, y = (f"{{{axis}{one.suffix}}}" for axis in ("false_alarms", "hits"))
            series.append(Series(label, x, y, "solid" if is_test else "dotted", colour, is_test))
    title = page.say("chart")
    return Chart(
        title, *axes, series, page.say("alt_text", title=title, series=listing(names))
    ), diagonal


KIND = Kind(describe, [FIT], spans_models=True)
