"""Many cells' values, held as one array of numbers with the few others beside it."""

from collections.abc import Iterable, Sequence
from itertools import accumulate

import numpy as np

from xlbuild.arrays import Floats
from xlbuild.workbook.area import Area
from xlbuild.workbook.engine import Value

ONLY_NUMBERS = frozenset([float])
SMALL = 2_000


class Values:
    """The parts are laid end to end. TRUE and FALSE count as 1 and 0, anything else as NaN."""

    def __init__(self, parts: Iterable[Sequence[Value] | Floats]) -> None:
        self.others: dict[int, Value] = {}
        self._arrays: list[Floats] = [np.empty(0)]
        self._count = 0
        pending: list[Value] = []
        for part in parts:
            if isinstance(part, np.ndarray):
                self._add_cells(pending)
                self._add(part)
            else:
                pending += part
                if len(pending) >= SMALL:
                    self._add_cells(pending)
        self._add_cells(pending)
        self.numbers: Floats = np.concatenate(self._arrays)
        self._arrays.clear()

    def _add_cells(self, cells: list[Value]) -> None:
        """Empties the list."""
        # In pieces, so that a little text at a long column's foot slows only its own piece.
        for first in range(0, len(cells), SMALL):
            piece = cells[first : first + SMALL]
            if not ONLY_NUMBERS.issuperset(map(type, piece)):
                for at in [at for at, value in enumerate(piece) if type(value) is not float]:
                    value = self.others[self._count + at] = piece[at]
                    piece[at] = value if isinstance(value, bool) else None
            self._add(np.array(piece, dtype=float))
        cells.clear()

    def _add(self, numbers: Floats) -> None:
        self._arrays.append(numbers)
        self._count += len(numbers)

    def __getitem__(self, at: int) -> Value:
        return self.others[at] if at in self.others else float(self.numbers[at])


def numbers_in(cells: Sequence[Value]) -> Floats:
    return Values([cells]).numbers


def starts_of(areas: Sequence[Area]) -> list[int]:
    """Where each area begins when all their cells are laid end to end, then the total."""
    return [0, *accumulate(area.size for area in areas)]
