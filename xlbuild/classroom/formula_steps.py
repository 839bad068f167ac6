"""Marks a Solver sheet's formulas, from the logit to the total.

They are tried on coefficients that the student never saw, so that any equivalent formula passes
and a typed number does not. A wrong step is then put right, in the engine only, before the next is
judged: a slip is charged once.
"""

from typing import NamedTuple

import numpy as np

from xlbuild.arrays import Flags, Floats
from xlbuild.classroom.grades import Mark, Ruling
from xlbuild.classroom.paper import Paper
from xlbuild.data.cells import text_of
from xlbuild.errors import XlbuildError
from xlbuild.stored.roles import reference_values
from xlbuild.stored.rubric import SheetRubric, Step
from xlbuild.stored.tolerances import get_step_tolerance
from xlbuild.workbook.area import Area
from xlbuild.workbook.comparison import differ
from xlbuild.workbook.values import numbers_in

EXACT_TOLERANCE = 1e-6
"""A step that is further off is replaced, even if accepted, so that its error is not passed on."""


class _Trial(NamedTuple):
    step: Step
    area: Area | None
    expected: Floats


def mark_steps(paper: Paper, rubric: SheetRubric) -> list[Mark]:
    trials = _try_at(paper, rubric, paper.model(rubric).trial_coefficients())
    # Two slips can cancel out, so a step that is right as it stands is never blamed.
    sound = [
        area and _find_wrong_row(paper, step, area, expected) is None
        for step, area, expected in trials
    ]
    is_all_exact = all(area and _is_exact(paper, area, expected) for _, area, expected in trials)
    marks = []
    for (step, area, expected), is_sound in zip(trials, sound, strict=True):
        marks.append(mark := _blank_mark(paper, rubric, step))
        if area is None:
            mark.verdict, mark.comments = "review", [paper.say("reshaped")]
            continue
        row = None
        if not is_all_exact and not _is_exact(paper, area, expected):
            if not is_sound and (row := _find_wrong_row(paper, step, area, expected)) is not None:
                formula = _our_formula(paper, rubric, step, area, row)
                mark.verdict, comment = _explain(paper, area, row, formula, float(expected[row]))
                mark.comments.append(comment)
                mark.expected = formula
            mark.found = _written_in(paper, area.cell(row or 0))
            paper.workbook.overwrite(area, expected.tolist())
            paper.workbook.evaluate()
        elif paper.room.level == "formulas":
            mark.found = _written_in(paper, area.cell(0))
    return marks


def _blank_mark(paper: Paper, rubric: SheetRubric, step: Step) -> Mark:
    points = rubric.points_for(step, paper.room.points)
    return Mark(f"{rubric.tab}: {step.label}", points, item=f"{rubric.key}.{step.name}")


def _written_in(paper: Paper, cell: Area) -> str:
    return paper.formula_in(cell) or text_of(paper.workbook.value(cell))


def put_right(paper: Paper, rubric: SheetRubric, coefficients: Floats) -> None:
    """Leave the sheet, in the engine, as right formulas would at these coefficients."""
    for _, area, expected in _try_at(paper, rubric, coefficients):
        if area:
            paper.workbook.overwrite(area, expected.tolist())


def _try_at(paper: Paper, rubric: SheetRubric, coefficients: Floats) -> list[_Trial]:
    model, changing, trials = paper.model(rubric), paper.changing(rubric), []
    if changing:
        paper.book.write_numbers(changing, coefficients)
        paper.workbook.evaluate()
    state = model.at(coefficients)
    for step in rubric.steps:
        expected = reference_values(step.role, step.index, model, state)
        area = paper.area(rubric, step.name, len(expected)) if changing else None
        trials.append(_Trial(step, area, expected))
    return trials


def _is_exact(paper: Paper, area: Area, expected: Floats) -> bool:
    is_inexact = differ(numbers_in(paper.workbook.read(area)), expected, EXACT_TOLERANCE)
    return not (is_inexact | _find_constants(paper, area)).any()


def _find_wrong_row(paper: Paper, step: Step, area: Area, expected: Floats) -> int | None:
    found = numbers_in(paper.workbook.read(area))
    is_wrong = get_step_tolerance(step.role).find_mismatches(found, expected)
    is_wrong |= _find_constants(paper, area)
    return int(is_wrong.argmax()) if is_wrong.any() else None


def _find_constants(paper: Paper, area: Area) -> Flags:
    return np.array(
        [cell not in paper.formulas and not paper.workbook.in_array(cell) for cell in area.cells()]
    )


def _explain(
    paper: Paper, area: Area, row: int, formula: str, expected: float
) -> tuple[Ruling, str]:
    cell = area.cell(row)
    found, value = paper.formula_in(cell), paper.workbook.value(cell)
    if not found:
        blank = "blank" if area.size > 1 else "blank_total"
        return "wrong", paper.say(blank if value is None else "typed", cell, formula=formula)
    if paper.workbook.is_beyond_engine(cell):
        return "review", paper.say("unsupported", cell, found=found)
    details = {"found": found, "value": value, "expected": expected}
    return "wrong", paper.say("wrong_value", cell, formula=formula, **details)


def _our_formula(paper: Paper, rubric: SheetRubric, step: Step, area: Area, row: int) -> str:
    """At the addresses that the cells have in the student's workbook."""
    references = paper.book.references
    rows_are = references.places[rubric.key][step.name].rows_are
    try:
        return "=" + references.resolve(step.formula, rubric.key, area.sheet, rows_are).at(row)
    except XlbuildError:  # the cells that it should read were deleted
        return f"={step.formula}"
