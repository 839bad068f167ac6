"""An instructor's own charts."""

from collections.abc import Mapping

from xlbuild.errors import XlbuildError
from xlbuild.lesson.schema import ExtraChart
from xlbuild.lesson.vocabulary import Vocabulary
from xlbuild.sheets.page import Page
from xlbuild.sheets.parts.sampling import Sampler
from xlbuild.stored.record import CASES, DATA_KEY
from xlbuild.workbook.description import Axis, Chart, Series, Sheet, Stroke, Table
from xlbuild.workbook.references import PARTS


def own_chart(
    page: Page,
    entry: ExtraChart,
    vocabulary: Vocabulary,
    pages: Mapping[str, list[Sheet]],
    sampler: Sampler | None,
) -> Chart:
    """A column with one row for each case is drawn from a copy, which has no spare rows."""
    x, *ys = (vocabulary.qualify("{" + text.strip("{} ") + "}") for text in (entry.x, *entry.y))
    by_case = [_by_case(one, pages) for one in (x, *ys)]
    if any(by_case) and not all(by_case):
        raise XlbuildError("x and y must be columns of the same table.")
    # The student copy shows dashes until Solver has run, and a copy draws those at 0.
    numeric = [] if all(by_case) or page.awaited else [x]
    if page.book.copy.is_key:
        numeric = [x, *ys]
    if sampler and all(by_case):
        cells = (sampler.cell(name) for name in by_case)
        x, *ys = (sampler.add(f"IF(ISNUMBER({cell}),{cell},0)", None) for cell in cells)
    stroke: Stroke = "solid" if entry.style == "line" else "points"
    labels = [_label(page, text, vocabulary, pages) for text in (entry.x, *entry.y)]
    series = [Series(labels[at + 1], x, y, stroke, at) for at, y in enumerate(ys)]
    axes = Axis(entry.x_title or labels[0]), Axis(entry.y_title or labels[1])
    return Chart(entry.title, *axes, series, entry.title, numeric=tuple(numeric))


def _by_case(reference: str, pages: Mapping[str, list[Sheet]]) -> str:
    """The reference's name, if it is to the whole of such a column."""
    parts = PARTS.fullmatch(reference)
    if not parts or parts["last"] or parts["row"]:
        return ""
    tables = (block for sheet in pages.get(parts["sheet"], []) for block in sheet.blocks())
    columns = [
        one.name.lower()
        for t in tables
        if isinstance(t, Table) and t.rows_are == CASES
        for one in t.columns
    ]
    is_data = parts["sheet"] == DATA_KEY and parts["first"].rstrip("0123456789") in ("v", "kept")
    return (
        f"{parts['sheet']}.{parts['first']}" if is_data or parts["first"].lower() in columns else ""
    )


def _label(page: Page, text: str, vocabulary: Vocabulary, pages: Mapping[str, list[Sheet]]) -> str:
    name, design = text.strip("{} "), page.book.study.design
    if design and (place := vocabulary.place_of(name)) is not None:
        return design.variables[place].label
    own = (field for sheet in pages[page.plan.key] for field in sheet.fields())
    return next((str(field.label) for field in own if field.name.lower() == name.lower()), name)
