"""`check`: any Solver workbook, ours or hand-made."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Literal

from xlbuild.audit.cell_values import first_cells_for_n
from xlbuild.audit.choosing import Request, Unreadable, models_to_check
from xlbuild.audit.diagnosis import Diagnosis, SolverAudit
from xlbuild.audit.runs import FormulaRuns
from xlbuild.audit.solver_model import SolverModel
from xlbuild.audit.trials import clear
from xlbuild.lesson.wording import Words
from xlbuild.stored.hidden_sheet import is_for_marks
from xlbuild.system.files import read_file
from xlbuild.system.progress import WHOLE, Progress, Stages
from xlbuild.workbook.reading.saved import SavedWorkbook

LOADED, TRACED, RECALCULATED = 20, 35, 50

type CheckVerdict = Literal["passed", "passed_with_notes", "failed", "not_judged"]


@dataclass(frozen=True)
class Check:
    ok: bool
    """Every model could be judged, stands at its optimum, and shows no fault."""
    sheets: list[Diagnosis]
    verdict: CheckVerdict


def check(
    path: str | Path,
    *,
    objective: str | None = None,
    changing: str | list[str] | None = None,
    goal: Literal["max", "min"] | None = None,
    progress: Progress | None = None,
) -> Check:
    """Check every stored Solver model, or else the one whose cells are named."""
    path, stages = Path(path), Stages(progress)
    workbook = SavedWorkbook(read_file(path), path.name)
    stages.reach(LOADED)
    cells = changing if changing is None or isinstance(changing, str) else ",".join(changing)
    asked = models_to_check(workbook, path.name, Request(objective, cells, goal))
    is_secret = is_for_marks(workbook)
    models = {at: one for at, one in enumerate(asked) if isinstance(one, SolverModel)}
    saved = {at: workbook.value(model.objective) for at, model in models.items()}
    formulas = FormulaRuns(workbook)
    if mended := first_cells_for_n(workbook, formulas):
        formulas = FormulaRuns(workbook)
    audits = {at: SolverAudit(workbook, formulas, model) for at, model in models.items()}
    stages.reach(TRACED)
    _recalculate_for(list(audits.values()), workbook, formulas)
    stages.reach(RECALCULATED)
    results = []
    for at, one in enumerate(asked):
        end = RECALCULATED + (WHOLE - RECALCULATED) * (at + 1) / len(asked)
        if isinstance(one, Unreadable):
            results.append(Diagnosis(workbook.tab(one.sheet), unchecked=one.reason))
        else:
            on_trial = _counter(one, stages.up_to(end))
            results.append(audits[at].diagnose(Words(), is_secret, saved[at], mended, on_trial))
        stages.reach(end)
    verdict = _get_verdict(results)
    return Check(verdict in ("passed", "passed_with_notes"), results, verdict)


def _get_verdict(diagnoses: list[Diagnosis]) -> CheckVerdict:
    if any(diagnosis.findings or diagnosis.at_optimum is False for diagnosis in diagnoses):
        return "failed"
    if not all(diagnosis.at_optimum for diagnosis in diagnoses):
        return "not_judged"
    return "passed_with_notes" if any(diagnosis.notes for diagnosis in diagnoses) else "passed"


def _recalculate_for(
    audits: list[SolverAudit], workbook: SavedWorkbook, formulas: FormulaRuns
) -> None:
    """Columns that no model depends on are dropped first, since they may be the slow ones."""
    traces = [audit.trace for audit in audits]
    if all(trace.is_whole for trace in traces):
        unread = (
            run
            for run in formulas.all
            if not any(trace.touches_column(run.area) for trace in traces)
        )
        clear(workbook, unread)
    workbook.recalculate()


def _counter(model: SolverModel, report: Progress) -> Callable[[], None]:
    """The number of trials is not known beforehand, so the share done nears 1 ever more slowly."""
    trials, size = count(1), len(model.changing)

    def on_trial() -> None:
        done = next(trials)
        report(done, done + size * (size + 3))

    return on_trial
