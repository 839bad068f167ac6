"""Answers that moved as the student tried other inputs or sorted the rows, as the sheets invite."""

from xlbuild.classroom.answer_cells import Answer
from xlbuild.classroom.data_changes import is_as_handed_out
from xlbuild.classroom.own_figures import figures_now
from xlbuild.classroom.paper import Paper
from xlbuild.stored.roles import Role
from xlbuild.workbook.comparison import differ
from xlbuild.workbook.engine import Value
from xlbuild.workbook.values import numbers_in


class Exploration:
    """Make it while the workbook is as the student left it."""

    def __init__(self, paper: Paper) -> None:
        self._paper = paper
        has_figures = not all(question.is_written for question in paper.room.questions)
        has_explored = has_figures and (_has_other_inputs(paper) or not is_as_handed_out(paper))
        self._as_left = figures_now(paper) if has_explored else {}

    def traced_in(self, answers: list[Answer]) -> list[Answer]:
        """Call this once the inputs and the rows are back, and before coefficients are tried."""
        restored = figures_now(self._paper) if self._as_left else {}
        traced = []
        for answer in answers:
            number = answer.question.number
            if answer.cell and number in restored:
                value = self._paper.workbook.value(answer.cell)
                if _has_moved(answer.value, value):
                    answer = answer._replace(restored=value)
                if _has_moved(self._as_left[number], restored[number]):
                    answer = answer._replace(on_show=self._as_left[number])
            traced.append(answer)
        return traced


def _has_other_inputs(paper: Paper) -> bool:
    for sheet, field, area in paper.book.located:
        values = paper.book.record.values.get(sheet.key, {}).get(field.name)
        if field.role is Role.INPUT and values and paper.workbook.read(area) != values:
            return True
    return False


def _has_moved(before: Value, after: Value) -> bool:
    if isinstance(before, float) and isinstance(after, float):
        return bool(differ(numbers_in([before]), numbers_in([after]), floor=0).any())
    return before != after
