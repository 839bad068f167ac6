"""What Solver is asked to do on a sheet, read from the hidden names in which Excel keeps it."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from xlbuild.errors import clip
from xlbuild.workbook import solver
from xlbuild.workbook.area import Area
from xlbuild.workbook.reading.addresses import read_address
from xlbuild.workbook.reading.defined_names import areas_named
from xlbuild.workbook.reading.loading import for_engine
from xlbuild.workbook.reading.saved import SavedWorkbook
from xlbuild.workbook.reading.tokens import TokenKind, tokens_of

MOST_CHANGING_CELLS = 200  # Solver's own limit
MOST_CONSTRAINED_CELLS = 10_000
PRECISION = 1e-6  # Solver's default precision


class CannotJudgeError(Exception):
    """Its text says why, in words that can follow "could not judge:"."""


class Relation(Enum):
    AT_MOST = "1"
    EQUAL = "2"
    AT_LEAST = "3"
    WHOLE = "4"
    BINARY = "5"
    ALL_DIFFERENT = "6"


COMPARISONS = (Relation.AT_MOST, Relation.EQUAL, Relation.AT_LEAST)


class Constraint(NamedTuple):
    left: Area
    relation: Relation
    right: Area | float = 0.0


@dataclass(frozen=True)
class SolverModel:
    objective: Area
    changing: list[Area]
    settings: Mapping[str, str] = field(default_factory=dict)
    """Without their prefix. Empty if the workbook stores no model for this objective."""
    constraints: list[Constraint] = field(default_factory=list)
    """One for each cell on a left side."""

    @property
    def goal(self) -> str | None:
        return self.settings.get("typ", solver.MAXIMISE) if self.settings else None

    @property
    def is_non_negative(self) -> bool:
        return bool(self.settings) and self.settings.get("neg", solver.ON) == solver.ON

    @property
    def has_only_bounds(self) -> bool:
        """Whether every constraint, if there is any, compares a changing cell with a number."""
        return all(
            left in self.changing and relation in COMPARISONS and isinstance(right, float)
            for left, relation, right in self.constraints
        )

    @property
    def constrained_cells(self) -> list[Area]:
        sides = (side for one in self.constraints for side in (one.left, one.right))
        return list(dict.fromkeys(side for side in sides if isinstance(side, Area)))

    def number(self, setting: str, default: float) -> float:
        number = _number(self.settings.get(setting, ""))
        return default if number is None else number


def cells_of(areas: list[Area], most: int) -> list[Area]:
    """Empty if there are too many."""
    if sum(area.size for area in areas) > most:
        return []
    return list(dict.fromkeys(cell for area in areas for cell in area.cells()))


def stored_model(
    workbook: SavedWorkbook, sheet: int, changing: list[Area] | None = None
) -> SolverModel:
    """Changing cells that are given take the place of the stored ones."""
    settings, objective = workbook.solver_model(sheet), stored_objective(workbook, sheet)
    stored = areas_named(workbook, settings.get("adj", ""), sheet)
    changing = changing or cells_of(stored, MOST_CHANGING_CELLS)
    if not objective or not changing:
        raise CannotJudgeError(
            f"its model needs an objective cell and 1 to {MOST_CHANGING_CELLS} changing cells."
        )
    return SolverModel(objective, changing, settings, stored_constraints(workbook, sheet))


def stored_constraints(workbook: SavedWorkbook, sheet: int) -> list[Constraint]:
    """Excel keeps the names of deleted constraints too, past the number in use."""
    settings = workbook.solver_model(sheet)
    count = min(int(_number(settings.get("num", "")) or 0), len(settings))
    return [one for at in range(count) for one in _constraints(workbook, sheet, settings, at + 1)]


def stored_objective(workbook: SavedWorkbook, sheet: int) -> Area | None:
    areas = areas_named(workbook, workbook.solver_model(sheet).get("opt", ""), sheet)
    return areas[0].cell(0) if areas else None


def _constraints(
    workbook: SavedWorkbook, sheet: int, settings: Mapping[str, str], number: int
) -> list[Constraint]:
    left, code, right = (settings.get(f"{part}{number}", "") for part in ("lhs", "rel", "rhs"))
    unreadable = CannotJudgeError(f"its constraint on {clip(left) or 'a cell'} cannot be read.")
    cells = cells_of(areas_named(workbook, left, sheet), MOST_CONSTRAINED_CELLS)
    relation = next((one for one in Relation if one.value == code), None)
    if not cells or not relation:
        raise unreadable
    if relation is Relation.ALL_DIFFERENT:
        raise CannotJudgeError("it orders its cells, with a constraint that all be different.")
    if relation not in COMPARISONS:
        return [Constraint(cell, relation) for cell in cells]
    limits = _right_side(workbook, sheet, right)
    if len(limits) == 1:
        limits *= len(cells)
    if len(limits) != len(cells):
        raise unreadable
    return [Constraint(cell, relation, limit) for cell, limit in zip(cells, limits, strict=True)]


def _right_side(workbook: SavedWorkbook, sheet: int, text: str) -> list[Area | float]:
    if (number := _number(text)) is not None:
        return [number]
    if areas := areas_named(workbook, text, sheet):
        return [*cells_of(areas, MOST_CONSTRAINED_CELLS)]
    words = [token.text for token in tokens_of(text) if token.kind is TokenKind.REFERENCE]
    addresses = list(map(read_address, words))
    if not text or not all(one and one.is_fixed and one.first == one.last for one in addresses):
        return []
    # A formula, such as 0.4*Plan!$B$9, gets a cell on a sheet that only the engine has.
    cell = Area(len(workbook.model.get_worksheets_properties()), 0, 0)
    workbook.model.new_sheet()
    workbook.overwrite_formula(cell, f"={for_engine(text)}", array=False)
    return [cell]


def _number(text: str) -> float | None:
    try:
        number = float(text)
    except ValueError:
        return None
    return number if math.isfinite(number) else None
