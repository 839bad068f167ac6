"""Marks one student's workbook, by recalculating it and never by its cached values."""

from typing import NamedTuple

import numpy as np

from xlbuild.arrays import Floats
from xlbuild.audit.diagnosis import Diagnosis, SolverAudit, audit_of_fit
from xlbuild.audit.optimum import LIKELIHOOD_SHORTFALL
from xlbuild.classroom.answer_cells import read_answers
from xlbuild.classroom.answers import AnswerMarker
from xlbuild.classroom.data_changes import restore_data
from xlbuild.classroom.exploring import Exploration
from xlbuild.classroom.formula_steps import mark_steps
from xlbuild.classroom.grades import Mark
from xlbuild.classroom.non_negative import is_non_negative_maximum, is_stopped_by_bound
from xlbuild.classroom.own_figures import capture_sheet
from xlbuild.classroom.paper import Paper
from xlbuild.stored.roles import Role
from xlbuild.stored.rubric import SOLVER_STEP, SheetRubric
from xlbuild.workbook.area import Area
from xlbuild.workbook.comparison import differ
from xlbuild.workbook.values import numbers_in

SOLVER_MISUSED = frozenset(["unused", "minimised", "non_negative"])
SAY_TO_RUN_SOLVER = frozenset(["not_optimal", "non_negative", "broken_constraint"])


class Marking(NamedTuple):
    marks: list[Mark]
    has_changed_data: bool
    misfits: dict[str, list[float]]


def mark_paper(paper: Paper) -> Marking:
    # An emptied cell such as the confidence level withholds a sheet's figures, but costs no marks.
    if paper.book.restore_values(Role.INPUT, only_unusable=True):
        paper.workbook.evaluate()
    answers = read_answers(paper)  # which may rest on inputs that the student chose
    exploration = Exploration(paper)
    if paper.book.restore_values(Role.INPUT):
        paper.workbook.evaluate()
    changes = restore_data(paper)
    if not changes:
        answers = exploration.traced_in(answers)
    snapshots = {rubric.key: capture_sheet(paper, rubric) for rubric in paper.rubrics}
    runs = [_SolverRun(paper, rubric, changes) for rubric in paper.rubrics]
    marks = []
    for run in runs:
        steps = mark_steps(paper, run.rubric)
        faulty = [step for step in steps if step.verdict != "right"]
        if paper.room.level == "formulas":
            marks += [*steps, run.after_own(faulty)]
        else:
            marks.append(run.after_given(faulty))
    own = {run.rubric.key: run.result for run in runs if run.result is not None}
    marker = AnswerMarker(paper, own, any(run.is_astray for run in runs), snapshots)
    misfits = {run.rubric.key: run.misfit for run in runs if run.misfit}
    return Marking([*marks, *map(marker.mark, answers)], bool(changes), misfits)


def _start_values(paper: Paper, rubric: SheetRubric) -> Floats:
    model, recorded = paper.model(rubric), paper.book.record.values.get(rubric.key, {})
    start = numbers_in([value for name in rubric.changing for value in recorded.get(name, [])])
    if len(start) == model.size:
        return start
    return model.start(paper.room.study.models[rubric.model.number].start)


class _SolverRun:
    """The Solver step, judged while the workbook is still as the student left it."""

    def __init__(self, paper: Paper, rubric: SheetRubric, changes: list[str]) -> None:
        self._paper, self.rubric, model = paper, rubric, paper.model(rubric)
        points = rubric.points_for(None, paper.room.points)
        self._mark = mark = Mark(f"{rubric.tab}: {paper.say('solve')}", points, "wrong")
        mark.item = f"{rubric.key}.{SOLVER_STEP}"
        self._diagnosis: Diagnosis | None = None
        self.result: Floats | None = None
        """The student's coefficients, if a run of Solver on the right data gave them."""
        self.is_astray = False
        """Whether that run ended away from the true maximum."""
        self.misfit: list[float] = []
        """The student's coefficients, if they are neither the start nor the maximum."""
        areas, objective = paper.changing(rubric), paper.area(rubric, rubric.steps[-1].name, 1)
        if areas is None or objective is None:
            mark.verdict, mark.comments = "review", [paper.say("reshaped")]
            return
        cells = [cell for area in areas for cell in area.cells()]
        changing, b = areas[0].through(areas[-1]), paper.book.read_numbers(areas)
        start = _start_values(paper, rubric)
        mark.found = ", ".join(f"{one:.6g}" for one in b) if np.isfinite(b).all() else ""
        shortfall = model.at(model.maximum).total - model.at(b).total if mark.found else np.inf
        is_at_maximum = shortfall <= LIKELIHOOD_SHORTFALL
        if mark.found and not is_at_maximum:
            # An earlier release handed out start values from which Solver can reach a lower peak.
            is_at_maximum = model.is_peak_above(b, start)
        if mark.found and not is_at_maximum:
            mark.expected = ", ".join(f"{one:.6g}" for one in model.maximum)
            self.misfit = b.tolist() if differ(b, start).any() else []
        if changes:
            mark.comments += changes[:3]
            mark.other_work = "changed data"
        elif not np.isfinite(b).all():
            mark.comments.append(paper.say("not_numbers", changing))
        elif objective not in paper.formulas:
            mark.comments.append(paper.say("no_objective", objective))
        elif is_at_maximum:
            mark.verdict, self.result = "right", b
        elif not self.misfit:
            mark.comments.append(paper.say("untouched", changing))
            if is_non_negative_maximum(model, b):  # Solver may have run, and been unable to move
                mark.comments.append(paper.say("untouched_non_negative"))
        else:
            self._diagnose(audit_of_fit(paper.workbook, objective, cells), changing, start, b)

    def _diagnose(self, audit: SolverAudit, changing: Area, start: Floats, b: Floats) -> None:
        """Of coefficients that have left the start, and are not at the true maximum."""
        paper, comments, model = self._paper, self._mark.comments, self._paper.model(self.rubric)
        diagnosis = audit.diagnose(paper.words)
        kinds = {finding.kind for finding in diagnosis.findings}
        # The saved Solver model may be absent, or from before the box was ticked.
        is_box_saved = "non_negative" in kinds
        is_box_inferred = (
            not is_box_saved and not diagnosis.at_optimum and is_stopped_by_bound(model, b)
        )
        # Whoever is told to untick the box is told to run Solver there.
        implied = "not_optimal" if is_box_saved or is_box_inferred else ""
        comments += [finding.message for finding in diagnosis.findings if finding.kind != implied]
        if diagnosis.at_optimum and not audit.falls_off_beyond(start):
            comments.append(paper.say("ran_away", changing))
            return
        self._diagnosis = diagnosis
        if is_box_inferred:
            comments.append(paper.say("stopped_at_zero", changing))
        elif kinds.isdisjoint(SAY_TO_RUN_SOLVER):
            comments.append(paper.say("not_solved", changing))
        climbed = model.at(b).total > model.at(start).total + LIKELIHOOD_SHORTFALL
        is_bounded = is_box_saved or is_non_negative_maximum(model, b)
        if diagnosis.at_optimum or (is_bounded and climbed):
            self.result, self.is_astray = b, True

    def after_given(self, faulty: list[Mark]) -> Mark:
        """The formulas were given, so breaking one undoes the only work there was."""
        mark = self._mark
        mark.comments[:0] = [comment for step in faulty for comment in step.comments]
        mark.other_work += "".join(f" {step.item} {step.found}" for step in faulty)
        if faulty and mark.verdict == "right":
            mark.verdict = "wrong" if any(step.verdict == "wrong" for step in faulty) else "review"
        return mark

    def after_own(self, faulty: list[Mark]) -> Mark:
        """Solver, rightly run on a formula that was already charged for, earns its marks."""
        mark, diagnosis = self._mark, self._diagnosis
        if diagnosis and faulty:
            is_misused = any(finding.kind in SOLVER_MISUSED for finding in diagnosis.findings)
            if diagnosis.at_optimum and not is_misused:
                found = [finding.message for finding in diagnosis.findings]
                mark.verdict, mark.comments = "right", [*found, self._paper.say("follow_through")]
                mark.comments.append(self._paper.say("true_coefficients", expected=mark.expected))
            elif diagnosis.unchecked and any(step.verdict == "review" for step in faulty):
                mark.verdict = "review"
        return mark
