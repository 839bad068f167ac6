"""Guesses the objective and the changing cells of a workbook that stores no Solver model."""

from collections import Counter
from typing import NamedTuple

from xlbuild.audit.areas import overlap
from xlbuild.audit.likelihood import LikelihoodForm
from xlbuild.audit.runs import FormulaRun, FormulaRuns
from xlbuild.audit.solver_model import MOST_CHANGING_CELLS
from xlbuild.audit.tracing import Trace
from xlbuild.workbook.area import Area
from xlbuild.workbook.reading.saved import SavedWorkbook
from xlbuild.workbook.reading.tokens import TokenKind

TOTALS = frozenset(["SUM", "SUMPRODUCT", "SUMSQ", "SUMXMY2", "PRODUCT", "AVERAGE"])
MOST_TRACED = 40
MOST_SUGGESTED = 3
STRUCTURAL_CONSTANTS = frozenset(["0", "1", "2"])  # as in 1/(1+EXP(-z)), or in a square


class Suggestion(NamedTuple):
    objective: Area
    changing: list[Area]


def suggest(workbook: SavedWorkbook, formulas: FormulaRuns) -> list[Suggestion]:
    """Totals of a column of formulas: likelihoods first, then those with the longest workings."""
    ranked = []
    for run in _find_totals(formulas):
        if changing := likely_changing(workbook, formulas, run.area):
            trace = Trace(formulas, [run.area], changing)
            rank = not LikelihoodForm(trace).is_recognised, -len(trace.moving)
            if any(one.is_column for one in trace.moving):
                ranked.append((rank, Suggestion(run.area, changing)))
    best: dict[tuple[Area, ...], Suggestion] = {}
    for _, suggestion in sorted(ranked):
        best.setdefault(tuple(suggestion.changing), suggestion)
    return list(best.values())[:MOST_SUGGESTED]


def find_typed_parameters(formulas: FormulaRuns, objective: Area | None = None) -> Area | None:
    """Find a filled-down formula that holds literal numbers, behind `objective` or any total."""
    roots = [objective] if objective else [run.area for run in _find_totals(formulas)]
    for run in Trace(formulas, roots, []).runs:
        constants = (token.text for token in run.shape.tokens if token.kind is TokenKind.CONSTANT)
        numbers = {text for text in constants if text[0].isdigit()}
        if run.is_column and numbers - STRUCTURAL_CONSTANTS:
            return run.area.cell(0)
    return None


def _find_totals(formulas: FormulaRuns) -> list[FormulaRun]:
    totals = [run for run in formulas.all if run.area.size == 1 and _is_total(run, formulas)]
    return totals[:MOST_TRACED]


def _is_total(run: FormulaRun, formulas: FormulaRuns) -> bool:
    return bool(run.shape.functions & TOTALS) and any(
        area.height > 1 and any(one.is_column for one in formulas.within(area))
        for area in run.reads()
    )


def likely_changing(workbook: SavedWorkbook, formulas: FormulaRuns, objective: Area) -> list[Area]:
    """The typed numbers behind an objective that serve every row, and are no row's own data."""
    trace = Trace(formulas, [objective], [])
    tallest = max((run.area.height for run in trace.runs), default=1)
    stretches = list(trace.stretches())
    # Data is as tall as the formulas beside it, or as the ranges of an objective that has none.
    tallest = tallest if tallest > 1 else max((one.height for one in stretches), default=1)
    by_rows = {
        area
        for run in trace.runs
        if run.is_column
        for area in run.reads()
        if area.height >= run.area.height
    }
    # One odd formula splits a run, and the pieces read single cells of a column of data.
    by_rows |= {
        area
        for run in formulas.all
        for area in run.reads()
        if run.is_column and area.height >= max(run.area.height, tallest)
    }
    if table := max(stretches, key=lambda stretch: stretch.height, default=None):
        by_rows |= {
            area._replace(row=table.row, height=table.height)
            for area in by_rows
            if area.sheet == table.sheet and 2 * area.height > table.height
            if table.row <= area.row and area.corners[2] <= table.corners[2]
        }
    cells = [
        cell
        for stretch in stretches
        if stretch.height < tallest
        for cell in stretch.cells()
        if isinstance(workbook.value(cell), float) and not formulas.at(cell)
        if not any(overlap(cell, area) for area in by_rows)
    ]
    if not cells:
        return []
    sheet = Counter(cell.sheet for cell in cells).most_common(1)[0][0]
    return [cell for cell in cells if cell.sheet == sheet][:MOST_CHANGING_CELLS]
