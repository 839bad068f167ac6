"""Copies of columns that are fit to draw: no spare rows, and an even sample if there are many."""

import numpy as np

from xlbuild.arrays import Floats
from xlbuild.sheets.page import Page
from xlbuild.workbook.description import Block, Field, Table

MOST_PLOTTED = 1_000


class Sampler:
    """A chart cannot skip a cell without an error value, so spare points repeat the last row."""

    def __init__(self, page: Page, prefix: str = "plotted", most: int = MOST_PLOTTED) -> None:
        self._page, self._prefix = page, prefix
        rows = len(page.models.sample[0])
        self._count = min(rows + page.book.room, most)
        places = np.arange(self._count)
        self._picks = np.minimum(places * max(rows, self._count) // self._count, rows - 1)
        before, used = f"(ROW()-ROW({{{prefix}_row:header}})-1)", f"{{data.{page.prefix}in_use}}"
        formula = f"MIN({used},1+INT({before}*MAX({used},{self._count})/{self._count}))"
        self.columns = [
            page.calc(f"{prefix}_row", formula, self._picks + 1, "0", page.say("plotted_row"))
        ]

    def cell(self, name: str) -> str:
        """A formula for a column's value in the row that is drawn."""
        return f"INDEX({{{name}:room}},{{{self._prefix}_row}})"

    def add(self, formula: str, values: Floats | None) -> str:
        """`values` has one for every row. Returns a reference to the new column."""
        name, label = f"{self._prefix}{len(self.columns)}", self._page.say("plotted")
        drawn = None if values is None else values[self._picks]
        self.columns.append(Field(name, label, formula, drawn))
        return f"{{{name}}}"

    def workings(self) -> list[list[Block]]:
        return [[Table(self.columns, self._count)]] if len(self.columns) > 1 else []
