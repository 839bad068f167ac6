"""Whether one sheet stands at the optimum of its own objective, and what is wrong with it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from xlbuild.arrays import Floats
from xlbuild.audit.cell_values import counted_as_zero, is_unexplained, sources_of_errors
from xlbuild.audit.constraint_sums import ConstraintSums
from xlbuild.audit.coverage import Coverage
from xlbuild.audit.findings import Finding, format_findings
from xlbuild.audit.likelihood import LikelihoodForm
from xlbuild.audit.optimum import OptimumJudge
from xlbuild.audit.runs import FormulaRuns
from xlbuild.audit.search_space import SearchSpace
from xlbuild.audit.slips import Slip
from xlbuild.audit.solver_model import PRECISION, CannotJudgeError, SolverModel, stored_constraints
from xlbuild.audit.tracing import Trace
from xlbuild.audit.trials import Trials
from xlbuild.audit.wiring import Wiring
from xlbuild.lesson.wording import Words
from xlbuild.workbook import solver
from xlbuild.workbook.area import Area
from xlbuild.workbook.engine import Value
from xlbuild.workbook.reading.saved import SavedWorkbook

FURTHER = 0.25
MOST_ERRORS_TRACED = 50
UNREPEATABLE = frozenset(["RAND", "RANDBETWEEN", "RANDARRAY", "NOW", "TODAY"])


@dataclass
class Diagnosis:
    sheet: str
    objective: str = ""
    value: float | None = None
    best: float | None = None
    """None also for a workbook that is to be marked, since it is that one's answer."""
    at_optimum: bool | None = None
    """None if that could not be judged; `unchecked` then says why, or a finding does."""
    findings: list[Finding] = field(default_factory=list)
    unchecked: str = ""
    notes: list[Finding] = field(default_factory=list)
    """Worth knowing, but no fault."""


class SolverAudit:
    """Tries values on a copy. The workbook must be recalculated before `diagnose`.

    With `is_known_fit`, the model is taken to be a regression, whatever its formulas look like.
    """

    def __init__(
        self,
        workbook: SavedWorkbook,
        formulas: FormulaRuns,
        model: SolverModel,
        is_known_fit: bool = False,
    ) -> None:
        self._workbook, self.model, self._is_known_fit = workbook, model, is_known_fit
        self._roots = [model.objective, *model.constrained_cells]
        self.trace = Trace(formulas, self._roots, model.changing)
        self._behind_objective = (
            Trace(formulas, [model.objective], model.changing) if model.constraints else self.trace
        )
        self._likelihood = LikelihoodForm(self._behind_objective)
        self._has_cases = is_known_fit or self._likelihood.is_recognised
        self._space: SearchSpace | None = None

    @np.errstate(all="ignore")  # a workbook may hold any number, and trials go far
    def diagnose(
        self,
        words: Words,
        keeps_answer_secret: bool = False,
        saved_value: Value = None,
        known: Iterable[Slip] = (),
        on_trial: Callable[[], None] | None = None,
    ) -> Diagnosis:
        """`saved_value` is the objective as the file showed it, and `known` any earlier slips."""
        workbook, objective = self._workbook, self.model.objective
        result = Diagnosis(workbook.tab(objective.sheet), workbook.where(objective))
        slips = [slip for slip in known if slip.cell in self.trace]
        # To lower the worst of several figures, Solver may change the objective itself.
        if self.trace.formulas.at(objective) is None and objective not in self.trace.changing:
            slips = [Slip("typed_objective", objective)]
        else:
            wiring = list(self._wiring_slips())
            reported = {slip.cell for slip in wiring}
            wiring += [slip for slip in self._check_constraints() if slip.cell not in reported]
            try:
                errors = self._errors(saved_value)
                slips += errors + wiring
                if not errors:
                    slips += self._try_other_values(result, on_trial)
            except CannotJudgeError as error:
                result.unchecked = str(error)
                slips += [slip for slip in wiring if slip not in slips]
        self._report(result, slips, words, keeps_answer_secret)
        return result

    def falls_off_beyond(self, start: Floats) -> bool:
        """Whether the changing cells stand on a peak, and not on a slope that only levels out.

        It looks further along the way from `start`. Call it once an optimum has been diagnosed.
        """
        assert self._space
        here, read = self._space.start, self._space.read
        beyond, value = read(here + FURTHER * (here - start)).value, read(here).value
        sign = -1 if self.model.goal == solver.MINIMISE else 1
        return bool(sign * (value - beyond) > PRECISION * abs(value))

    def _errors(self, saved_value: Value) -> list[Slip]:
        """Raises if the engine's figures may not be Excel's."""
        workbook, objective = self._workbook, self.model.objective
        for run in self.trace.runs:
            if chancy := sorted(run.shape.functions & UNREPEATABLE):
                cell = run.area.cell(0)
                place = workbook.where(cell) if self._is_on_a_sheet(cell) else "a constraint"
                raise CannotJudgeError(f"{place} uses {chancy[0]}, so its figures do not stay put.")
        failing = list(sources_of_errors(workbook, self.trace, self._roots))
        # Explaining an error is slow, so one cell stands for the later copies of its formula.
        samples = {(self.trace.formulas.at(cell), workbook.value(cell)): cell for cell in failing}
        for cell in [*failing[:MOST_ERRORS_TRACED], *samples.values()]:
            if not self._is_on_a_sheet(cell):
                raise CannotJudgeError("the limit in one of its constraints is not a number.")
            if workbook.value(cell) == "#CIRC!" and not self._is_known_fit:
                raise CannotJudgeError(f"{workbook.where(cell)} is part of a circular reference.")
            if workbook.is_beyond_engine(cell) or is_unexplained(workbook, self.trace, cell):
                raise CannotJudgeError(f"the engine cannot work out {workbook.where(cell)}.")
        self._require_agreement(saved_value)
        if not failing and isinstance(workbook.value(objective), str | bool):
            raise CannotJudgeError("the objective is not a number.")
        key = "error" if self._has_cases else "error_in_model"
        return [Slip(key, cell, {"error": workbook.value(cell)}) for cell in sorted(failing)]

    def _require_agreement(self, saved_value: Value) -> None:
        # Programs that do not calculate save a 0.
        if not isinstance(saved_value, float) or saved_value == 0:
            return
        value = self._workbook.value(self.model.objective)
        if isinstance(value, float) and np.isclose(value, saved_value, rtol=1e-6, atol=1e-9):
            return
        shown = f"{value:.8g}" if isinstance(value, float) else value
        raise CannotJudgeError(
            f"the file shows {saved_value:.8g} in {self._workbook.where(self.model.objective)}, "
            f"but the engine gets {shown}. Recalculate the workbook with F9, and save it. If it "
            "still differs, the engine is at fault."
        )

    def _wiring_slips(self) -> Iterator[Slip]:
        workbook, trace = self._workbook, self.trace
        if trace.is_whole:
            yield from (Slip("unused", cell) for cell in self.model.changing if cell not in trace)
        yield from Wiring(workbook, self._behind_objective, self._has_cases).out_of_step()
        wiring = Wiring(workbook, trace, self._has_cases)
        yield from wiring.slid()
        yield from wiring.anchored()
        coverage = Coverage(workbook, trace, self._has_cases)
        yield from coverage.short_ranges(self._behind_objective.runs)
        yield from coverage.data_astray()

    def _check_constraints(self) -> Iterator[Slip]:
        """Check the constraints' precedents, whose rows are not the cases of a likelihood."""
        if not self.model.constraints:
            return
        workbook, objective_trace = self._workbook, self._behind_objective
        formulas, constrained_cells = self.trace.formulas, set(self.model.constrained_cells)
        trace = Trace(formulas, self.model.constrained_cells, self.model.changing)
        diagnostics = list(ConstraintSums(workbook, objective_trace, trace).find_short_ranges())
        own_runs = [run for run in trace.runs if run.area.cell(0) not in objective_trace]
        diagnostics += Coverage(workbook, self.trace, has_cases=False).short_ranges(own_runs)
        for diagnostic in Wiring(workbook, trace, has_cases=False).out_of_step():
            # Each constraint in a column may have a formula of its own.
            if diagnostic.cell not in constrained_cells or not formulas.at(diagnostic.cell):
                diagnostics.append(diagnostic)
        first_by_cell: dict[Area, Slip] = {}
        for diagnostic in diagnostics:
            first_by_cell.setdefault(diagnostic.cell, diagnostic)
        yield from first_by_cell.values()

    def _try_other_values(
        self, result: Diagnosis, on_trial: Callable[[], None] | None
    ) -> list[Slip]:
        workbook, model, likelihood = self._workbook, self.model, self._likelihood
        trials = Trials(workbook, self.trace, model.changing, on_trial)
        space = self._space = SearchSpace(model, self.trace, trials)
        result.value = space.read(space.start).value
        if np.isnan(result.value):  # a changing cell held text, or a formula
            result.value = None
            raise CannotJudgeError("the objective is not a number.")
        standing = OptimumJudge(space, self.trace, likelihood, self._is_known_fit).judge()
        result.at_optimum, result.best = standing.at_optimum, standing.best
        result.unchecked = standing.doubt
        point = standing.point if standing.best is not None else space.start + 0.01
        point = np.where(point == 0, 0.01, point)  # a 0 would hide the cell that it multiplies
        slips = list(counted_as_zero(workbook, self.trace, model, point, self._has_cases))
        slips += [*standing.slips, *likelihood.base_ten()]
        if standing.best:
            trials.move_to(standing.point)
            slips += likelihood.reversed_signs(trials.engine, standing.best)
        return slips

    def _is_on_a_sheet(self, cell: Area) -> bool:
        """Not so for a constraint's formula, which has a cell in the engine only."""
        return cell.sheet < len(self._workbook.sheet_names)

    def _report(self, result: Diagnosis, slips: list[Slip], words: Words, is_secret: bool) -> None:
        visible = [slip for slip in slips if self._is_on_a_sheet(slip.cell)]
        for is_fault, findings in ((True, result.findings), (False, result.notes)):
            selected = (slip for slip in visible if slip.is_fault == is_fault)
            findings.extend(format_findings(self._workbook, selected, words, is_secret))
        if is_secret:
            result.best = None


def audit_of_fit(workbook: SavedWorkbook, objective: Area, changing: list[Area]) -> SolverAudit:
    """For a sheet that is being marked, whose cells are known whatever Solver's window says."""
    settings = workbook.solver_model(objective.sheet) or {"neg": solver.OFF}
    constraints = []
    with suppress(CannotJudgeError):  # the free optimum is the right one in any case
        constraints = stored_constraints(workbook, objective.sheet)
    model = SolverModel(objective, changing, settings, constraints)
    return SolverAudit(workbook, FormulaRuns(workbook), model, is_known_fit=True)
