"""Faults that show without any arithmetic: lost cells, typed values, inputs, Solver's model."""

from xlbuild.stored.locating import Problem, RecordedWorkbook
from xlbuild.stored.record import FAULT, StoredField
from xlbuild.stored.roles import STEPS, Role
from xlbuild.workbook import solver
from xlbuild.workbook.area import Area
from xlbuild.workbook.description import ANY_NUMBER
from xlbuild.workbook.reading.defined_names import areas_named
from xlbuild.workbook.reading.saved import SavedWorkbook

RESHAPED = "were deleted, or had rows or columns inserted. Undo that, or build the workbook again."
HOLD_VALUES = (Role.CONSTANT, Role.INPUT, Role.DATA, Role.COEFFICIENT, Role.ANSWER)


def wrong_inputs(book: RecordedWorkbook) -> list[Problem]:
    problems = []
    for _, field, area in book.located:
        if field.role in (Role.INPUT, Role.COEFFICIENT) and (bounds := field.bounds):
            fits = bounds.admits(book.read_numbers([area]))
            if not fits.all():
                wanted = "a whole number" if bounds.whole else "a number"
                if bounds != ANY_NUMBER:
                    wanted += f" from {bounds.low:g} to {bounds.high:g}"
                cell = book.workbook.where(area.cell(int(fits.argmin())))
                problems.append(Problem(cell, f"needs {wanted}."))
    return problems


def withheld_figures(book: RecordedWorkbook) -> list[Problem]:
    """Each cause that the sheets themselves give for showing no figures."""
    problems: dict[str, Problem] = {}
    for _, field, area in book.located:
        if field.name == FAULT and isinstance(cause := book.workbook.value(area), str) and cause:
            cell = book.workbook.where(area)
            problems.setdefault(cause, Problem(cell, f"withholds the figures: {cause}"))
    return list(problems.values())


def missing_formulas(book: RecordedWorkbook, has_begun: bool) -> list[Problem]:
    workbook = book.workbook
    problems = [
        Problem(f'The cells of "{field.name}" on {sheet.tab}', RESHAPED)
        for sheet, field in book.lost
    ]
    for _, field, area in book.located:
        needs_formula = field.formula is not None or field.role not in HOLD_VALUES
        if not needs_formula or (field.role in STEPS and not has_begun):
            continue
        if cell := _first_typed(workbook, field, area):
            held = "is empty" if workbook.value(cell) is None else "holds a typed value"
            problems.append(Problem(workbook.where(cell), f"{held} where a formula belongs."))
    return problems


def _first_typed(workbook: SavedWorkbook, field: StoredField, area: Area) -> Area | None:
    if field.fills_at_once:
        return workbook.first_without_formula(area.cell(0))
    column = area._replace(width=1)
    while cell := workbook.first_without_formula(column):
        if field.formula is not None or not workbook.in_array(cell):
            return cell
        column = column._replace(row=cell.row + 1, height=area.row + area.height - cell.row - 1)
    return None


def solver_faults(book: RecordedWorkbook) -> list[Problem]:
    """Some programs drop the stored model, and the sheet lists it; a wrong one is a fault."""
    problems = []
    for sheet, field, area in book.located:
        if field.role is not Role.TOTAL:
            continue
        changing = book.areas(sheet.key, (one.name for one in sheet.having(Role.COEFFICIENT)))
        if changing and (key := _wrong_key(book.workbook, area, changing)):
            message = f"has a stored Solver model with the wrong {solver.MEANINGS[key]}."
            problems.append(Problem(book.workbook.where(area), message))
    return problems


def _wrong_key(workbook: SavedWorkbook, objective: Area, changing: list[Area]) -> str | None:
    model = workbook.solver_model(objective.sheet)
    for key in ("typ", "neg"):
        if model.get(key, solver.SETTINGS[key]) != solver.SETTINGS[key]:
            return key
    for key, wanted in (("opt", [objective]), ("adj", changing)):
        stored = areas_named(workbook, model.get(key, ""), objective.sheet)
        if key in model and _cells(stored) != _cells(wanted):
            return key
    return None


def _cells(areas: list[Area]) -> set[Area]:
    return {cell for area in areas for cell in area.cells()}
