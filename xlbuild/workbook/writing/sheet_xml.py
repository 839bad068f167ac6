"""A sheet's rows as templates, so that filling in thousands of values is one operation."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import msgspec
import numpy as np

from xlbuild.arrays import Integers
from xlbuild.workbook.writing.cell_xml import OWN_ROW, ROW_MARK, Run

CHUNK_CELLS = 10_000  # small enough to stay in the processor's cache
MOST_CHUNKS_KEPT = 20


def digits_of(numbers: list[int] | list[float]) -> list[bytes]:
    """A JSON encoder prints numbers exactly, several times faster than repr. NaN gives "null"."""
    return msgspec.json.encode(numbers)[1:-1].split(b",")[: len(numbers)]


class _Band(NamedTuple):
    """Rows that all have the same runs of cells."""

    runs: list[Run]
    rows: range
    height: float | None

    def template(self, for_engine: bool) -> bytes:
        size = b' ht="%g" customHeight="1"' % self.height if self.height else b""
        cells = (run.for_engine if for_engine else run.xml for run in self.runs)
        row = b"".join([b'<row r="%s"%s>' % (OWN_ROW, size), *cells, b"</row>"])
        # Text and distances from the row by turns. Each distance gives a column of row numbers.
        pieces, numbers = row.split(ROW_MARK), dict[bytes, list[bytes]]()
        repeated = pieces * len(self.rows)
        for at in range(1, len(pieces), 2):
            if (distance := pieces[at]) not in numbers:
                first = self.rows.start + 1 + int(distance or 0)
                numbers[distance] = digits_of(list(range(first, first + len(self.rows))))
            repeated[at :: len(pieces)] = numbers[distance]
        return b"".join(repeated)

    def slots(self, for_engine: bool) -> Integers:
        """Which of the workbook's values fills each cell."""
        filled = [run for run in self.runs if run.first_value >= 0]
        filled = [run for run in filled if not (for_engine and run.is_formula)]
        firsts = [run.first_value + (self.rows.start - run.row) * run.stride for run in filled]
        strides = np.array([run.stride for run in filled], dtype=np.intp)
        steps = np.arange(len(self.rows))[:, None] * strides
        return (np.array(firsts, dtype=np.intp) + steps).ravel()


class SheetXml:
    def __init__(self, runs: Iterable[Run], heights: dict[int, float]) -> None:
        starting: dict[int, list[Run]] = defaultdict(list)
        edges = {*heights, *(row + 1 for row in heights)}
        for run in runs:
            starting[run.row].append(run)
            edges |= {run.row, run.row + run.height}
        self._chunks: list[list[_Band]] = [[]]
        active: list[Run] = []
        for top, bottom in pairwise(sorted(edges)):
            active = sorted([run for run in active if run.row + run.height > top] + starting[top])
            step = max(1, CHUNK_CELLS // max(1, len(active)))
            for first in range(top, bottom, step):
                band = _Band(active, range(first, min(bottom, first + step)), heights.get(top))
                self._chunks[-1].append(band)
                self._chunks += [[]] if first + step < bottom else []

    def fill(
        self, encode: Callable[[Integers], list[bytes]], for_engine: bool = False
    ) -> Iterator[bytes]:
        """`encode` gives each cell's type attribute and value, by turns."""
        # A long sheet is written only once or twice, and its templates would fill the memory.
        is_kept = len(self._chunks) <= MOST_CHUNKS_KEPT and not for_engine
        for template, slots in self._kept if is_kept else self._templates(for_engine):
            yield template % tuple(encode(slots))

    @cached_property
    def _kept(self) -> list[tuple[bytes, Integers]]:
        return list(self._templates(for_engine=False))

    def _templates(self, for_engine: bool) -> Iterator[tuple[bytes, Integers]]:
        for chunk in self._chunks:
            template = b"".join(band.template(for_engine) for band in chunk)
            yield template, np.concatenate([band.slots(for_engine) for band in chunk])
