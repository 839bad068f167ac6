"""Values that spoil a model: errors, text and gaps that count as 0, and a misused N()."""

from collections.abc import Iterator
from typing import NamedTuple

from xlbuild.arrays import Floats
from xlbuild.audit.areas import overlap
from xlbuild.audit.coverage import data_columns
from xlbuild.audit.runs import FormulaRuns
from xlbuild.audit.slips import Slip
from xlbuild.audit.solver_model import SolverModel
from xlbuild.audit.tracing import Trace
from xlbuild.audit.trials import copy_of, set_cells
from xlbuild.errors import clip
from xlbuild.workbook.area import Area
from xlbuild.workbook.engine import ERRORS, Value
from xlbuild.workbook.reading.addresses import read_address
from xlbuild.workbook.reading.copies import as_original
from xlbuild.workbook.reading.saved import SavedWorkbook
from xlbuild.workbook.reading.tokens import call_at, text_of, tokens_of

MAX_SINGLE_TRIALS = 8
FEW_GAPS = 0.15
UNKNOWN = frozenset(["?", "NA", "N/A"])


def sources_of_errors(workbook: SavedWorkbook, trace: Trace, roots: list[Area]) -> Iterator[Area]:
    """Where the errors that reach some cells start. One that is caught on the way is no fault."""
    failing_in: dict[Area, list[Area]] = {}

    def failing(area: Area) -> list[Area]:
        if area not in failing_in:  # every row may read the same whole column
            parts = [area] if area.size == 1 else (overlap(area, one) for one in stretches)
            failing_in[area] = [
                part.cell(at)
                for part in filter(None, parts)
                for at, value in enumerate(workbook.read(part))
                if value in ERRORS
            ]
        return failing_in[area]

    stretches = list(trace.stretches())
    waiting = [cell for root in reversed(roots) for cell in failing(root)]
    first, seen, followed, has_source = waiting[-1:], set(waiting), set(), False
    while waiting:
        cell = waiting.pop()
        run = trace.formulas.at(cell)
        areas = [area for area in (run.reads(cell) if run else []) if failing(area)]
        if not areas:
            has_source = True
            yield cell
        causes = [one for area in areas if area not in followed for one in failing(area)]
        waiting += [one for one in reversed(causes) if one not in seen]
        seen.update(causes)
        followed.update(areas)
    if not has_source:  # a circle
        yield from first


def is_unexplained(workbook: SavedWorkbook, trace: Trace, cell: Area) -> bool:
    """Whether a function gives #VALUE! with no text to account for it.

    That may be the engine's doing: it refuses SUMXMY2 or CORREL of ranges on two sheets.
    """
    run = trace.formulas.at(cell)
    if workbook.value(cell) != "#VALUE!" or run is None:
        return False
    areas = run.reads(cell)
    parts = (overlap(area, stretch) for area in areas for stretch in trace.stretches())
    values = (value for part in filter(None, parts) for value in workbook.read(part))
    has_range = any(area.size > 1 for area in areas)
    return has_range and not any(isinstance(value, str) for value in values)


class _Suspects(NamedTuple):
    """The text cells, or the empty cells, of one column of data."""

    values: dict[Area, Value]
    typical_number: float


def counted_as_zero(
    workbook: SavedWorkbook, trace: Trace, model: SolverModel, point: Floats, has_cases: bool
) -> Iterator[Slip]:
    """Find the text and empty cells that the objective or a constraint treats as 0."""
    groups = list(_find_suspects(workbook, trace, has_cases))
    if not groups:
        return
    tester = _ZeroTester(workbook, model, point)
    confirmed = [cell for group in groups for cell in tester.find_zeros(group)]
    for cell in sorted(confirmed):
        if (value := workbook.value(cell)) is None:
            yield Slip("gap_as_zero", cell, is_fault=False)
        else:
            yield Slip("text_as_zero", cell, {"found": clip(str(value), 40)})


def _find_suspects(workbook: SavedWorkbook, trace: Trace, has_cases: bool) -> Iterator[_Suspects]:
    for column in data_columns(workbook, trace):
        values = workbook.read(column)
        numbers = [value for value in values if isinstance(value, float)]
        if len(numbers) == len(values):
            continue
        first = values.index(numbers[0])  # what stands above it may be a heading
        # Gaps are often meant as zeros, where they are many or the column holds only 1s.
        gaps_are_odd = has_cases and values.count(None) < FEW_GAPS * len(values)
        gaps_are_odd = gaps_are_odd and len(set(numbers)) > 1
        texts: dict[Area, Value] = {}
        gaps: dict[Area, Value] = {}
        for index, value in enumerate(values):
            if isinstance(value, str) and _is_suspect(value, has_cases and index > first):
                texts[column.cell(index)] = value
            elif value is None and gaps_are_odd and index > first:
                gaps[column.cell(index)] = value
        for suspects in filter(None, (texts, gaps)):
            yield _Suspects(suspects, max(numbers, key=abs) or 1.0)


class _ZeroTester:
    """A cell counts as 0 if writing 0 there changes no output, and another number changes one."""

    def __init__(self, workbook: SavedWorkbook, model: SolverModel, point: Floats) -> None:
        self._engine = copy_of(workbook)
        self._output_cells = [model.objective, *model.constrained_cells]
        set_cells(self._engine, model.changing, point)
        self._baseline = self._read_outputs()

    def find_zeros(self, suspects: _Suspects) -> list[Area]:
        """Each trial is a recalculation, so all but the first few cells are tried together."""
        cells = list(suspects.values)
        first, rest = cells[:MAX_SINGLE_TRIALS], cells[MAX_SINGLE_TRIALS:]
        confirmed = [cell for cell in first if self._counts_as_zero([cell], suspects)]
        if confirmed:
            return confirmed + self._bisect_cells(rest, suspects)
        return rest if rest and self._counts_as_zero(rest, suspects) else []

    def _bisect_cells(self, cells: list[Area], suspects: _Suspects) -> list[Area]:
        if not cells or self._counts_as_zero(cells, suspects):
            return cells
        if len(cells) == 1:
            return []
        halves = cells[: len(cells) // 2], cells[len(cells) // 2 :]
        return [cell for half in halves for cell in self._bisect_cells(half, suspects)]

    def _counts_as_zero(self, cells: list[Area], suspects: _Suspects) -> bool:
        is_zero = (
            self._evaluate_with(cells, 0.0) == self._baseline
            and self._evaluate_with(cells, suspects.typical_number) != self._baseline
        )
        for cell in cells:
            self._engine.write(cell, [suspects.values[cell]])
        return is_zero

    def _evaluate_with(self, cells: list[Area], number: float) -> list[Value]:
        for cell in cells:
            self._engine.write(cell, [number])
        self._engine.evaluate()
        return self._read_outputs()

    def _read_outputs(self) -> list[Value]:
        return [self._engine.value(cell) for cell in self._output_cells]


def _is_suspect(text: str, is_among_cases: bool) -> bool:
    """In a table of costs or of ingredients, a dash or a word is a usual way to write 0."""
    if text in ERRORS:
        return False
    is_number = any(map(str.isdigit, text)) and not any(map(str.isalpha, text))
    return is_among_cases or is_number or text.strip().upper() in UNKNOWN


def first_cells_for_n(workbook: SavedWorkbook, formulas: FormulaRuns) -> list[Slip]:
    """Excel's N() takes the first cell of a range, and the engine's none. This rewrites each."""
    slips = []
    for run in formulas.all:
        if "N(" not in run.original.formula or run.is_block:
            continue
        tokens, ranges = list(run.shape.tokens), []
        for at in reversed(range(len(tokens))):
            call = call_at(tokens, at, "N")
            address = read_address(text_of(call.arguments[0])) if call else None
            if call and address and address.first != address.last:
                tokens[at + 1 : call.end - 1] = tokens_of(str(address._replace(last=address.first)))
                ranges.append(address)
        if ranges:
            mended = as_original(text_of(tokens), run.area.row)
            for cell in run.area.cells():
                workbook.overwrite_formula(cell, f"={mended.filled_to(cell.row)}", array=True)
            slips.append(Slip("n_of_range", run.area.cell(0), {"range": str(ranges[-1])}))
    return slips
