"""What each question's formula gives in a student's own workbook."""

from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np

from xlbuild.arrays import Floats
from xlbuild.classroom.formula_steps import put_right
from xlbuild.classroom.paper import Paper
from xlbuild.classroom.rounding import ARITHMETIC, effect_in
from xlbuild.errors import XlbuildError
from xlbuild.stored.record import QUESTIONS_KEY, answer_name
from xlbuild.stored.roles import Role
from xlbuild.stored.rubric import QuestionRubric, SheetRubric
from xlbuild.workbook.area import Area
from xlbuild.workbook.engine import Value
from xlbuild.workbook.values import numbers_in

SAME_FIGURE = 1e-6
CONVERGENCE_FLAGS = ("close", "ready")
"""The fields that withhold a Solver sheet's results while they are FALSE."""

SheetSnapshot = dict[Area, list[Value]]


class SubmittedValues(NamedTuple):
    """By question number, with some Solver sheets as submitted and their results not withheld."""

    figures: dict[int, Value]
    answers: dict[int, Value]


def capture_sheet(paper: Paper, rubric: SheetRubric) -> SheetSnapshot:
    """Read the coefficients and the steps. Call it before trial coefficients are written."""
    names = [*rubric.changing, *(step.name for step in rubric.steps)]
    areas = (paper.book.area(rubric.key, name) for name in names)
    return {area: paper.workbook.read(area) for area in areas if area}


class OwnFigures:
    """Each set of coefficients is tried once, when it is first wanted. This alters the engine."""

    def __init__(
        self, paper: Paper, own: Mapping[str, Floats], snapshots: Mapping[str, SheetSnapshot]
    ) -> None:
        """`own` has the student's coefficients by sheet key, where a run of Solver gave them."""
        self._paper, self._own, self._snapshots = paper, own, snapshots
        self._estimates: dict[str, Floats] = {}
        self._disable_convergence_guards()
        self._at_maximum = self._work_out({}, None)
        self._shown = [
            (number_format, numbers_in(paper.workbook.read(area)))
            for key, formats in paper.room.formats.items()
            for name, number_format in formats.items()
            if (area := paper.book.area(key, name))
        ]
        self._rounded_to: dict[int | None, dict[int, Value]] = {}

    def formats_showing(self, value: float) -> list[str]:
        """Those of the cells that hold this value once the workbook is solved."""
        room = SAME_FIGURE * effect_in(value) + ARITHMETIC * abs(value)
        return [
            number_format
            for number_format, numbers in self._shown
            if (abs(numbers - value) <= room).any()
        ]

    def figure(self, question: QuestionRubric, decimals: int | None = None) -> Value:
        """At the student's coefficients, rounded if asked.

        None unless the workbook can be trusted, by giving the key's answer at the maximum.
        """
        if not self._is_trusted(question):
            return None
        if decimals not in self._rounded_to:
            self._rounded_to[decimals] = self._work_out(self._own, decimals)
        return self._rounded_to[decimals][question.number]

    def get_follow_through_figure(self, question: QuestionRubric) -> Value:
        """From the student's own formulas, right or wrong, on the sheets that Solver finished."""
        return self._solved_sheets.figures[question.number] if self._is_trusted(question) else None

    def get_unguarded_answer(self, question: QuestionRubric) -> Value:
        """The answer cell's value, had the submitted sheets not withheld their results."""
        return self._all_sheets.answers.get(question.number)

    def get_unsolved_figure(self, question: QuestionRubric) -> Value:
        """From every sheet as it was submitted, also those that Solver did not finish."""
        return self._all_sheets.figures[question.number] if self._is_trusted(question) else None

    def _is_trusted(self, question: QuestionRubric) -> bool:
        check, right = self._at_maximum[question.number], self._paper.right_answer(question)
        if isinstance(check, float) and isinstance(right, float):
            return abs(check - right) <= SAME_FIGURE * abs(right)
        return check == right

    @cached_property
    def _solved_sheets(self) -> SubmittedValues:
        return self._evaluate_snapshots({key: self._snapshots[key] for key in self._own})

    @cached_property
    def _all_sheets(self) -> SubmittedValues:
        return self._evaluate_snapshots(self._snapshots)

    def _evaluate_snapshots(self, snapshots: Mapping[str, SheetSnapshot]) -> SubmittedValues:
        paper, workbook = self._paper, self._paper.workbook
        for rubric in paper.rubrics:
            put_right(paper, rubric, paper.model(rubric).maximum)
            for area, values in snapshots.get(rubric.key, {}).items():
                workbook.overwrite(area, values)
        figures = figures_now(paper)
        cells = {number: workbook.find(QUESTIONS_KEY, answer_name(number)) for number in figures}
        answers = {number: workbook.value(cell.cell(0)) for number, cell in cells.items() if cell}
        return SubmittedValues(figures, answers)

    def _disable_convergence_guards(self) -> None:
        """A figure such as the AIC follows from a wrong fit too, though its sheet shows a dash."""
        for rubric in self._paper.rubrics:
            for name in CONVERGENCE_FLAGS:
                if cell := self._paper.area(rubric, name, 1):
                    self._paper.workbook.overwrite_formula(cell, "=TRUE", array=False)

    def _work_out(self, own: Mapping[str, Floats], decimals: int | None) -> dict[int, Value]:
        paper = self._paper
        for rubric in paper.rubrics:
            b = own.get(rubric.key, paper.model(rubric).maximum)
            put_right(paper, rubric, b if decimals is None else b.round(decimals))
        if not paper.rubrics:
            self._set_estimates(decimals)
        return figures_now(paper)

    def _set_estimates(self, decimals: int | None) -> None:
        """Without Solver, formulas work the coefficients out."""
        book = self._paper.book
        for sheet in book.record.sheets:
            areas = book.areas(sheet.key, (one.name for one in sheet.having(Role.ESTIMATE)))
            if areas and not any(book.workbook.in_array(area.cell(0)) for area in areas):
                b = self._estimates.setdefault(sheet.key, book.read_numbers(areas))
                if np.isfinite(b).all():
                    book.write_numbers(areas, b if decimals is None else b.round(decimals))


def figures_now(paper: Paper) -> dict[int, Value]:
    """By question, as the workbook stands."""
    formulas, resolve = {}, paper.book.references.resolve
    for question in (one for one in paper.room.questions if not one.is_written):
        try:
            resolved = resolve(question.formula, QUESTIONS_KEY, -1, for_engine=True)
            formulas[question.number] = "=" + resolved.at(0).strip().removeprefix("=")
        except XlbuildError:  # it reads a sheet that only the key has
            formulas[question.number] = "=NA()"
    return dict(zip(formulas, paper.workbook.work_out(list(formulas.values())), strict=True))
