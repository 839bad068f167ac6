"""The workbook in which the instructor marks written answers and settles what is in doubt."""

from collections.abc import Callable

from xlbuild.classroom.grades import Status
from xlbuild.classroom.marking_lists import ListKind, MarkingList, MarkingRow
from xlbuild.classroom.typed_marks import COMMENT, KEY, MARK, STEP, STUDENT, WORK
from xlbuild.workbook.theme import Theme
from xlbuild.workbook.writing.reports import Content, Ink, Inked, Report, ReportColumn, Stationery

HOW = (
    "Type in the dashed cells, save, and run the same grade command again. You may sort and filter."
)
COMMENT_WIDTH, EARLIER_WIDTH = 38, 24

Columns = dict[ReportColumn, Callable[[MarkingRow], Content]]


def _status(row: MarkingRow) -> Content:
    return Inked(row.status, Ink.BAD) if row.status.startswith(Status.REVIEW) else row.status


STEP_COLUMNS: Columns = {
    ReportColumn(STEP, 26): lambda row: row.step,
    ReportColumn(WORK, 18): lambda row: row.work,
    ReportColumn("Why", 36): lambda row: row.why,
    ReportColumn("Out of", 8, Ink.NUMBER): lambda row: row.out_of,
}
OWN_COLUMNS: dict[ListKind, Columns] = {
    "question": {ReportColumn(WORK, 88): lambda row: row.work or Inked(row.why, Ink.FAINT)},
    "review": STEP_COLUMNS,
    "wrong": STEP_COLUMNS,
    "students": {
        ReportColumn("Score", 9, Ink.NUMBER): lambda row: row.score,
        ReportColumn("Status", 16): _status,
        ReportColumn("For you only", 62): lambda row: row.why,
    },
    "attempts": {
        ReportColumn("Attempt", 22): lambda row: row.step,
        ReportColumn("File", 24): lambda row: row.work,
        ReportColumn("Score", 8, Ink.NUMBER): lambda row: row.score,
        ReportColumn("Status", 12): _status,
        ReportColumn("Answers that differ", 26): lambda row: row.why,
    },
    "aside": {
        ReportColumn(STEP, 18): lambda row: row.step,
        ReportColumn(WORK, 70): lambda row: row.work,
    },
}


def marking_workbook(lists: list[MarkingList], theme: Theme) -> bytes:
    reports = list(map(_report, lists))
    return Stationery(reports, theme).fill(reports)


def _report(marking: MarkingList) -> Report:
    has_earlier = any(row.earlier for row in marking.rows)
    given_up = EARLIER_WIDTH / 2 if has_earlier else 0
    own = OWN_COLUMNS[marking.kind]
    widest = max(own, key=lambda column: column.width)
    columns: Columns = {ReportColumn(STUDENT, 26): lambda row: row.student}
    for column, content in own.items():
        narrower = column._replace(width=column.width - given_up)
        columns[narrower if column is widest else column] = content
    comment = ReportColumn(COMMENT, COMMENT_WIDTH - given_up, Ink.TYPED_TEXT)
    columns[ReportColumn(MARK, 9, Ink.TYPED_NUMBER)] = lambda row: row.mark
    columns[comment] = lambda row: row.comment
    if has_earlier:
        columns[ReportColumn("For their earlier work", EARLIER_WIDTH)] = lambda row: row.earlier
    columns[ReportColumn(KEY, 7, Ink.FAINT)] = lambda row: row.key
    rows = [[content(row) for content in columns.values()] for row in marking.rows]
    leads = marking.leads if marking.kind == "aside" else [*marking.leads, HOW]
    return Report(marking.name, marking.title, leads, list(columns), rows, is_sortable=True)
