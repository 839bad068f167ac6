"""`verify`: recalculates one of our workbooks, refits its own data, and compares."""

from dataclasses import dataclass, field
from pathlib import Path

from xlbuild.commands.fits import Fit, describe_fit, describe_outcome, fits_of
from xlbuild.stored.calculator import is_calculator
from xlbuild.stored.hidden_sheet import read_record
from xlbuild.stored.locating import Problem, RecordedWorkbook
from xlbuild.system.files import read_file
from xlbuild.system.progress import WHOLE, Progress, Stages
from xlbuild.verification.calculator import PastedTable
from xlbuild.verification.inspection import Inspection
from xlbuild.workbook.reading.saved import SavedWorkbook

MOST_PROBLEMS = 10
LOADED, DATA_READ, FITTED = 40, 50, 55


@dataclass(frozen=True)
class Verdict:
    sound: bool
    problems: list[Problem]
    """The first wrong cells, causes before consequences."""
    solved: bool = False
    sheets: dict[str, bool] = field(default_factory=dict)
    """Whether each Solver sheet stands at its maximum."""
    event: str | None = None
    rows: int = 0
    models: list[Fit] = field(default_factory=list)
    """Empty for a workbook that is to be marked, since they are its answer."""


def verify(path: str | Path, *, progress: Progress | None = None) -> Verdict:
    stages = Stages(progress)
    verdict = _verdict(Path(path), stages)
    stages.reach(WHOLE)
    return verdict


def _verdict(path: Path, stages: Stages) -> Verdict:
    workbook = SavedWorkbook(read_file(path), path.name)
    stages.reach(LOADED)
    record = read_record(workbook, path.name)
    book = RecordedWorkbook(workbook, record)
    inspection = Inspection(book)
    if problems := inspection.data_problems():
        return Verdict(False, problems[:MOST_PROBLEMS])
    stages.reach(DATA_READ)
    sheets = inspection.solved_sheets()
    stages.reach(FITTED)
    problems = inspection.sheet_problems()
    if is_calculator(record) and not problems:
        return _calculator_verdict(book)
    choices = [] if record.copy.is_for_marks else [sheet.model for sheet in record.sheets]
    return Verdict(
        sound=not problems,
        problems=problems[:MOST_PROBLEMS],
        solved=not problems and all(sheets.values()),
        sheets=sheets,
        event=describe_outcome(record.study.design, (sheet.model for sheet in record.sheets)),
        rows=inspection.rows,
        models=fits_of(record.study, inspection.models, choices),
    )


def _calculator_verdict(book: RecordedWorkbook) -> Verdict:
    table = PastedTable(book)
    if problems := table.problems():
        return Verdict(False, problems[:MOST_PROBLEMS])
    fit = describe_fit(" + ".join(table.names[1:]), table.model)
    return Verdict(True, [], True, event=table.names[0], rows=len(table.model.rows), models=[fit])
