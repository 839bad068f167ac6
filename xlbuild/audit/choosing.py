"""Which models to check: those that a workbook stores, or the one whose cells the user names."""

from dataclasses import replace
from typing import NamedTuple

from xlbuild.audit.areas import spelled
from xlbuild.audit.runs import FormulaRuns
from xlbuild.audit.solver_model import (
    MOST_CHANGING_CELLS,
    CannotJudgeError,
    SolverModel,
    cells_of,
    stored_model,
    stored_objective,
)
from xlbuild.audit.suggesting import Suggestion, find_typed_parameters, likely_changing, suggest
from xlbuild.errors import XlbuildError, clip, listing, suggestion
from xlbuild.stored.hidden_sheet import has_our_names
from xlbuild.workbook import solver
from xlbuild.workbook.area import LAST_COLUMN, LAST_ROW, Area, sheet_prefix
from xlbuild.workbook.reading.defined_names import areas_named
from xlbuild.workbook.reading.saved import SavedWorkbook

GOALS = {"max": solver.MAXIMISE, "min": solver.MINIMISE}


class Request(NamedTuple):
    objective: str | None
    changing: str | None
    goal: str | None


class Unreadable(NamedTuple):
    sheet: int
    reason: str


def models_to_check(
    workbook: SavedWorkbook, name: str, request: Request
) -> list[SolverModel | Unreadable]:
    if request.goal is not None and request.goal not in GOALS:
        raise XlbuildError(f"--goal: {suggestion(str(request.goal), GOALS)}")
    if request.objective is not None:
        return [_named_model(workbook, request.objective, request)]
    sheets = [
        sheet
        for sheet in range(len(workbook.sheet_names))
        if {"opt", "adj"} & workbook.solver_model(sheet).keys()
    ]
    if not sheets and has_our_names(workbook):
        raise XlbuildError(
            f"{name} has no stored Solver model. xlbuild made it, so xlbuild verify can check it."
        )
    if not sheets:
        formulas = FormulaRuns(workbook)
        suggestions = suggest(workbook, formulas)
        raise XlbuildError(
            f"{name} has no stored Solver model. Name its cells with --objective and --changing, "
            "or fill in Solver's window in Excel, close it, and save the workbook."
            + (_offer(workbook, suggestions) or _explain_typed_parameters(workbook, formulas))
        )
    if request.changing is not None or request.goal:
        raise XlbuildError("--changing and --goal need --objective, to say which model is meant.")
    return [_stored(workbook, sheet) for sheet in sheets]


def _stored(
    workbook: SavedWorkbook, sheet: int, changing: list[Area] | None = None
) -> SolverModel | Unreadable:
    try:
        return stored_model(workbook, sheet, changing=changing)
    except CannotJudgeError as error:
        return Unreadable(sheet, str(error))


def _named_model(workbook: SavedWorkbook, text: str, request: Request) -> SolverModel | Unreadable:
    objective = _objective(workbook, text)
    changing = None
    if request.changing is not None:
        changing = _changing(workbook, request.changing, objective)
    model: SolverModel | Unreadable
    if stored_objective(workbook, objective.sheet) == objective:
        model = _stored(workbook, objective.sheet, changing)
    elif changing:
        model = SolverModel(objective, changing)
    else:
        formulas = FormulaRuns(workbook)
        likely = likely_changing(workbook, formulas, objective)
        offer = _offer(workbook, [Suggestion(objective, likely)] if likely else [])
        raise XlbuildError(
            f"No Solver model is stored for {workbook.where(objective)}, so give --changing too."
            + (offer or _explain_typed_parameters(workbook, formulas, objective))
        )
    if request.goal and isinstance(model, SolverModel):
        settings = model.settings or {"neg": solver.OFF}
        return replace(model, settings={**settings, "typ": GOALS[request.goal]})
    return model


def _objective(workbook: SavedWorkbook, text: str) -> Area:
    sheets = range(len(workbook.sheet_names))
    readings = {tuple(_areas(workbook, text, sheet)) for sheet in sheets} - {()}
    if not readings or any(len(areas) > 1 or areas[0].size > 1 for areas in readings):
        raise _not_cells(workbook, "--objective", text, "one cell, such as J5 or Fit!J5")
    cells = sorted(areas[0] for areas in readings if workbook.formula(areas[0]))
    if not cells:
        raise XlbuildError(
            f"--objective: {clip(text)} holds no formula."
            + _offer(workbook, suggest(workbook, FormulaRuns(workbook)))
        )
    if len(cells) > 1:
        raise XlbuildError(
            f"--objective: several sheets have a formula in {clip(text)}. Give one of: "
            f"{listing(map(workbook.where, cells))}."
        )
    return cells[0]


def _changing(workbook: SavedWorkbook, text: str, objective: Area) -> list[Area]:
    areas = _areas(workbook, text, objective.sheet)
    if not areas:
        raise _not_cells(workbook, "--changing", text, "cells, such as J1:J3 or B2,D2:D4")
    cells = cells_of(areas, MOST_CHANGING_CELLS)
    if not cells:
        raise XlbuildError(f"--changing: Solver takes {MOST_CHANGING_CELLS} cells at most.")
    for cell in cells:
        if workbook.formula(cell) or isinstance(workbook.value(cell), str):
            raise XlbuildError(
                f"--changing: {workbook.where(cell)} holds a formula or text. Name the cells "
                "that hold the numbers for Solver to change."
            )
    return cells


def _areas(workbook: SavedWorkbook, text: str, sheet: int) -> list[Area]:
    """As people type them: in any case, with semicolons, and with no quotes round a sheet."""
    text = text.strip().removeprefix("=")
    if areas := areas_named(workbook, text, sheet):
        return areas if all(map(_is_on_grid, areas)) else []
    names = {name.casefold(): name for name in workbook.sheet_names}
    parts = []
    for part in text.replace(";", ",").split(","):
        name, _, cells = part.strip().rpartition("!")
        name = name.strip("'")
        parts.append(
            (sheet_prefix(names.get(name.casefold(), name)) if name else "") + cells.upper()
        )
    areas = areas_named(workbook, ",".join(parts), sheet)
    return areas if all(map(_is_on_grid, areas)) else []


def _is_on_grid(area: Area) -> bool:
    top, _, bottom, right = area.corners
    return top >= 0 and bottom < LAST_ROW and right < LAST_COLUMN


def _not_cells(workbook: SavedWorkbook, option: str, text: str, wanted: str) -> XlbuildError:
    tabs = map(workbook.tab, range(len(workbook.sheet_names)))
    return XlbuildError(
        f'{option} takes {wanted}, or a name for that, and "{clip(text)}" is neither. '
        f"The sheets are: {listing(tabs)}."
    )


def _explain_typed_parameters(
    workbook: SavedWorkbook, formulas: FormulaRuns, objective: Area | None = None
) -> str:
    cell = find_typed_parameters(formulas, objective)
    if cell is None:
        return ""
    return (
        " There are no changing cells to suggest: numbers are typed into the formulas, as in "
        f"{workbook.where(cell)}. Give each coefficient a cell of its own, and refer to it."
    )


def _offer(workbook: SavedWorkbook, suggestions: list[Suggestion]) -> str:
    def place(cells: list[Area], is_sheet_needed: bool) -> str:
        sheet = workbook.where(cells[0]).removesuffix(cells[0].address())
        prefix = sheet if is_sheet_needed else ""
        text = ",".join(prefix + part for part in spelled(cells).split(","))
        return f'"{text}"' if "'" in text or "," in text else text

    lines = [
        f"\n  --objective {place([objective], len(workbook.sheet_names) > 1)}"
        f" --changing {place(changing, changing[0].sheet != objective.sheet)}"
        for objective, changing in suggestions
    ]
    return " These look likely:" + "".join(lines) if lines else ""
