"""Gives everything on a sheet its place, so that the first screen of a laptop holds what matters.

    title
    status, objective   | main chart     | workings, folded away
    purpose and steps   |                |
    headline, results   | further charts |
    rows

All of it stands on one grid of narrow columns. A table too wide for the left panel goes below the
charts, so that nothing moves sideways however many columns it has.
"""

from xlbuild.workbook.area import Area
from xlbuild.workbook.description import Block, Chart, Line, Look, Sheet, Table
from xlbuild.workbook.writing.measure import longest_word, pixels, text_width, wrapped_lines
from xlbuild.workbook.writing.placing import (
    CHART_ROWS,
    COLUMN_WIDTH,
    LINE_HEIGHT,
    Layout,
    Stack,
    is_heading,
    labels_of,
    span_of,
    width_of,
)

TITLE_ROW, STATUS_ROW, BODY_ROW = range(3)
ENTRY_HEADER_ROW = BODY_ROW + 2
OBJECTIVE_COLUMN = 7  # H2, as in Carlberg's sheet
PANEL_COLUMNS = 8
SCREEN_PIXELS, USUAL_PANEL_PIXELS, WIDEST_PANEL_PIXELS = 1_235, 720, 800
WIDEST_COLUMN, HINT_WIDTH, ENTRY_WIDTH = 18.0, 12.3, 15.0
MOST_HEADER_LINES = 3
MOST_CHART_ROWS = 19
ROWS_FOR_A_LABEL, CHART_FRAME_ROWS = 2, 5
LOW_CHART_ROWS = 12  # where rows must show below it on the first screen
PRINTED_SPARE_ROWS = 20
ROWS_ALWAYS_SAVED = 1_000  # LibreOffice 7.4 drops folded cells this far below the last one in view


def lay_out(sheet: Sheet, index: int) -> Layout:
    layout = Layout(sheet, index, heights={TITLE_ROW: 26.0, STATUS_ROW: 2 * LINE_HEIGHT + 2})
    if sheet.entry:
        _lay_out_entry(layout)
    else:
        _lay_out_panels(layout)
    order = {cell: at for at, cell in enumerate(sheet.fields())}
    layout.placed.sort(key=lambda placed: order[placed.field])
    return layout


def _lay_out_panels(layout: Layout) -> None:
    sheet = layout.sheet
    blocks: list[Block] = [Table(sheet.headline, 1)] if sheet.headline else []
    blocks += sheet.results
    tables = [block for block in (*blocks, sheet.rows) if isinstance(block, Table)]
    layout.widths = _widths(tables)
    left = Stack(layout, 0, _panel_columns(layout, tables), BODY_ROW, _label_span(blocks))
    _extend(layout, left.width)
    right = Stack(layout, left.width, 0, STATUS_ROW, _label_span(sheet.charts))
    if sheet.charts:
        _fit_to_screen(layout, right)
    _top(layout, left, right.left + right.width)
    rows_lead = sheet.headline and sheet.charts and not sheet.results
    if rows_lead and sheet.rows and width_of(sheet.rows) > left.width:
        _fill_above_wide_rows(layout, left, right, sheet.rows)
    else:
        _fill_panels(layout, left, right, blocks)
    bottom = max(left.row, right.row)
    width = max([right.left + right.width, *map(width_of, tables)])
    if sheet.rows:
        bottom = max(right.row, left.row - max(0, sheet.rows.spare - PRINTED_SPARE_ROWS))
    layout.printed = Area(layout.index, 0, 0, bottom, width)
    _workings(layout, width)


def _top(layout: Layout, stack: Stack, title_columns: int) -> None:
    sheet, index = layout.sheet, layout.index
    layout.caption(Area(index, TITLE_ROW, 0, 1, title_columns), sheet.title, Look.TITLE)
    status = Area(index, STATUS_ROW, 0, 1, stack.width)
    if sheet.objective:
        label = status._replace(column=OBJECTIVE_COLUMN - 2, width=2)
        layout.caption(label, str(sheet.objective.label), Look.HEADER)
        layout.cell(Area(index, STATUS_ROW, OBJECTIVE_COLUMN), sheet.objective)
        status = status._replace(width=label.column)
    if sheet.status:
        layout.cell(status, sheet.status)
        needed = layout.lines_for(sheet.status.prose, status, bold=True) * LINE_HEIGHT + 2
        layout.heights[STATUS_ROW] = max(layout.heights[STATUS_ROW], needed)
    elif not sheet.objective:
        layout.heights[STATUS_ROW] = 4.0
    for text, look in ((sheet.purpose, Look.NOTE), (sheet.steps, Look.STEPS)):
        if text:
            stack.add(Line(text, look=look))


def _fill_panels(layout: Layout, left: Stack, right: Stack, blocks: list[Block]) -> None:
    sheet, beside = layout.sheet, list(layout.sheet.charts)
    if beside and isinstance(beside[0], Chart):
        chart = beside[0]
        right.add(beside.pop(0), _chart_rows(chart))
    below_chart = right.row
    for block, following in zip(blocks, [*blocks[1:], None], strict=False):
        if width_of(following if is_heading(block) and following else block) > left.width:
            left.leave_gap_for(block)
            left.row = max(left.row, below_chart)
        left.add(block)
        if width_of(block) > left.width:
            right.row = left.row + 1
    for block in beside:
        right.add(block)
    if sheet.rows:
        # With no results between them, the headline stands right over the rows.
        left.leave_gap_for(sheet.rows, is_wanted=bool(sheet.results))
        if width_of(sheet.rows) > left.width:
            left.row = max(left.row, right.row)
        _add_rows(layout, left, sheet.rows)


def _fill_above_wide_rows(layout: Layout, left: Stack, right: Stack, rows: Table) -> None:
    """Rows that must show on the first screen, and leave no room for a chart beside them."""
    chart, *beside = layout.sheet.charts
    headline = Table(layout.sheet.headline, 1)
    for block in beside:
        left.add(block)
    left.leave_gap_for(headline, is_wanted=False)
    is_beside = width_of(headline) <= left.width  # and then the chart has its rows too
    for_legend = 0 if is_beside or not isinstance(chart, Chart) else _chart_rows(chart) - CHART_ROWS
    left.row = chart_end = max(left.row, STATUS_ROW + LOW_CHART_ROWS + for_legend)
    left.add(headline)
    right.add(chart, (left.row if is_beside else chart_end) - STATUS_ROW)
    left.leave_gap_for(rows, is_wanted=False)
    _add_rows(layout, left, rows)


def _add_rows(layout: Layout, stack: Stack, rows: Table) -> None:
    layout.header = stack.area(height=stack.header_height(rows))
    stack.add(rows)


def _chart_rows(chart: Chart) -> int:
    """A long legend must not squeeze the plot, nor may labels that stand one above another meet."""
    listed = sum(series.in_legend for series in chart.series)
    labelled = 0 if chart.y.visible else sum(bool(series.labels) for series in chart.series)
    usual = min(MOST_CHART_ROWS, CHART_ROWS + max(0, listed - 3))
    return max(usual, ROWS_FOR_A_LABEL * labelled + CHART_FRAME_ROWS)


def _workings(layout: Layout, left: int) -> None:
    sheet = layout.sheet
    _extend(layout, left + 1)
    if not sheet.workings:
        return
    if sum(map(pixels, layout.widths[:left])) < SCREEN_PIXELS + pixels(COLUMN_WIDTH):
        left += 1  # so that the screen's edge does not cut the label
        _extend(layout, left + 1)
    layout.widths[left] = WIDEST_COLUMN
    layout.caption(Area(layout.index, TITLE_ROW, left, 2), sheet.workings_label, Look.NOTE)
    first_column = left = left + 1
    # A formula can tell its row's place only if all tables of the same rows start level.
    tops = {table.rows_are: area.row for table, area in layout.tables if table.rows_are}
    for blocks in sheet.workings:
        span = _label_span(blocks)
        stack = Stack(layout, left, max(span + 3, *map(width_of, blocks)), BODY_ROW, span)
        _extend(layout, left + stack.width + 1)
        first = blocks[0]
        if isinstance(first, Table) and first.last_shown:
            height = stack.header_height(first)
            stack.row = max(0, tops.setdefault(first.rows_are, BODY_ROW + 2 * height) - height)
        for block in blocks:
            stack.add(block)
        left += stack.width + 1
    layout.folded = range(first_column, left - 1)
    last_row = max(placed.area.corners[2] for placed in layout.placed)
    if last_row >= ROWS_ALWAYS_SAVED:
        layout.caption(
            Area(layout.index, last_row, first_column - 1), sheet.workings_label, Look.NOTE
        )


def _lay_out_entry(layout: Layout) -> None:
    """Nothing stands beside the rows, since deleting a row would delete that too."""
    sheet, index = layout.sheet, layout.index
    headings = sheet.entry[0].columns
    layout.widths = [_entry_width(sheet, at) for at in range(len(headings))]
    while sum(map(pixels, layout.widths)) < SCREEN_PIXELS - pixels(ENTRY_WIDTH):
        layout.widths.append(ENTRY_WIDTH)
    ends = [sum(map(pixels, layout.widths[:at])) for at in range(1, len(layout.widths) + 1)]
    columns = max(1, sum(end <= SCREEN_PIXELS for end in ends))
    band = Area(index, TITLE_ROW, 0, 1, columns)
    layout.caption(band, sheet.title, Look.TITLE)
    layout.heights[STATUS_ROW] = LINE_HEIGHT + 6
    if sheet.status:
        layout.cell(band.rows(STATUS_ROW, 1), sheet.status)
    text = f"{sheet.purpose}\n{sheet.steps}"
    layout.caption(band.rows(BODY_ROW, 1), text, Look.STEPS)
    layout.heights[BODY_ROW] = layout.lines_for(text, band) * LINE_HEIGHT + 4
    layout.heights[BODY_ROW + 1] = (
        6.0  # an empty row, by which sorting finds where the table starts
    )
    stack = Stack(layout, 0, len(headings), ENTRY_HEADER_ROW, 1)
    layout.header = stack.area()
    lines = (
        wrapped_lines(str(one.value or ""), width, bold=True)
        for one, width in zip(headings, layout.widths, strict=False)
    )
    layout.heights[stack.row] = max(2, *lines) * LINE_HEIGHT + 2
    for table in sheet.entry:
        stack.add(table)
    unused = max(0, sheet.entry[-1].spare - PRINTED_SPARE_ROWS)
    layout.printed = Area(index, 0, 0, stack.row - unused, max(columns, len(headings)))


def _entry_width(sheet: Sheet, at: int) -> float:
    heading, column = (table.columns[at].value for table in sheet.entry[:2])
    texts = {cell for cell in column if isinstance(cell, str)} if isinstance(column, list) else ()
    widest = max([ENTRY_WIDTH, *(text_width(text) + 1 for text in texts)])
    return min(2.5 * ENTRY_WIDTH, max(widest, text_width(str(heading or "")) / 2 + 2))


def _widths(tables: list[Table]) -> list[float]:
    widths = [COLUMN_WIDTH] * max([PANEL_COLUMNS, *map(width_of, tables)])
    for table in (one for one in tables if one.header):
        at = 0
        for column in table.columns:
            span = span_of(column, table)
            for label in labels_of(column):
                if span == 1:
                    widths[at] = max(widths[at], _header_width(label, column.label_look))
                at += span
    return widths


def _header_width(label: str, look: Look) -> float:
    if look is Look.HINT:
        return HINT_WIDTH
    width = max(longest_word(label) + 0.3, COLUMN_WIDTH)
    while width < WIDEST_COLUMN and wrapped_lines(label, width, bold=True) > MOST_HEADER_LINES:
        width += 1
    return min(width, WIDEST_COLUMN)


def _panel_columns(layout: Layout, tables: list[Table]) -> int:
    """As many as its widest table takes, among those that still leave room for the chart."""
    if not layout.sheet.charts:
        return max(PANEL_COLUMNS + 2, min(len(layout.widths), 2 * PANEL_COLUMNS))
    needs = (width_of(table) for table in tables)
    # Results may as well go below the chart. Rows that lead, or a table beside text, should not.
    can_wait = layout.sheet.results and isinstance(layout.sheet.charts[0], Chart)
    most = USUAL_PANEL_PIXELS if can_wait else WIDEST_PANEL_PIXELS
    fitting = [n for n in needs if sum(map(pixels, layout.widths[:n])) <= most]
    return max([PANEL_COLUMNS, *fitting])


def _fit_to_screen(layout: Layout, right: Stack) -> None:
    """The right panel takes what the left leaves of the screen, and its last column the rest."""
    while True:
        _extend(layout, right.left + right.width + 1)
        used = sum(map(pixels, layout.widths[: right.left + right.width + 1]))
        if used > SCREEN_PIXELS and right.width >= PANEL_COLUMNS // 2:
            break
        right.width += 1
    if not isinstance(layout.sheet.charts[0], Chart):  # text needs a gutter; a chart has its own
        right.left, right.width = right.left + 1, right.width - 1


def _label_span(blocks: list[Block]) -> int:
    """How many columns the labels beside single cells take."""
    labelled = (one for one in blocks if isinstance(one, Line) and one.cell and one.text)
    longest = max((text_width(line.text) for line in labelled), default=0)
    return min(PANEL_COLUMNS // 2, 1 + int((longest + 2) / (COLUMN_WIDTH + 0.7)))


def _extend(layout: Layout, columns: int) -> None:
    layout.widths += [COLUMN_WIDTH] * (columns - len(layout.widths))
