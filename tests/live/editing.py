"""One of our workbooks, open in LibreOffice, and the things that a user does to it."""

from pathlib import Path

import numpy as np
import pandas as pd

from tests.live.layout import Values


class OpenWorkbook:
    """Rows of the data count from 0, below the header."""

    def __init__(self, office, lesson, layout):
        self.office, self.lesson, self.layout = office, lesson, layout
        self._tab, header, _ = layout.corner("data.h0")
        self._top = header + 1
        office.call("open", str(Path(layout.path).resolve()))

    def paste(self, row, frame):
        self._edit("paste", self._top + row, 0, frame.to_numpy(object).tolist())

    def type(self, row, column, value):
        """A string stays text, whatever it looks like."""
        self._edit("paste", *self._place(row, column), [[value]])

    def type_column(self, column, values):
        self._edit("paste", *self._place(0, column), [[one] for one in np.array(values).tolist()])

    def type_formula(self, row, column, formula):
        self._edit("enter", *self._place(row, column), formula)

    def type_true(self, row, column):
        self._edit("enter_true", *self._place(row, column))

    def empty(self, row, column):
        self._edit("clear", *self._place(row, column), 1, 1)

    def empty_rows(self, row, count):
        self._edit("clear", self._top + row, 0, count, len(self.lesson.columns))

    def insert_rows(self, row, frame):
        self._edit("insert", "Rows", self._top + row, len(frame))
        self.paste(row, frame)

    def delete_rows(self, row, count=1):
        self._edit("delete", "Rows", self._top + row, count)

    def insert_column(self, at):
        self._edit("insert", "Columns", at, 1)

    def delete_column(self, at):
        self._edit("delete", "Columns", at, 1)

    def sort(self, column):
        size = self.lesson.rows + self.lesson.room, len(self.lesson.columns)
        self._edit("sort", self._top, *size, self.lesson.columns.index(column))

    def address(self, row, column):
        return f"{'ABCDEFGH'[self.lesson.columns.index(column)]}{self._top + row + 1}"

    def set(self, name, *values):
        """Fill a named cell, or a named column from its top. None empties a cell."""
        if values == (None,):
            self.office.call("clear", *self.layout.corner(name), 1, 1)
        else:
            self.office.call("paste", *self.layout.corner(name), [[value] for value in values])

    def set_coefficients(self, b):
        if self.lesson.is_multinomial:
            self.office.call("paste", *self.layout.corner("multinomial_1.b1"), np.array(b).tolist())
        else:
            first = "cut1" if self.lesson.sheets == "ordinal" else "b0"
            corner = self.layout.corner(f"{self.lesson.key}.{first}")
            self.office.call("paste", *corner, [np.array(b, dtype=float).tolist()])

    def values(self):
        return Values(self.layout, self.office.call("values"))

    def typed_rows(self):
        """Every row with anything in it."""
        width = len(self.lesson.columns)
        rows = [row[:width] for row in self.office.call("rows", self._tab)[self._top :]]
        cells = [[None if cell == "" else cell for cell in row] for row in rows]
        return pd.DataFrame(cells, columns=self.lesson.columns).dropna(how="all")

    def save(self):
        path = Path("edited.xlsx").resolve()
        self.office.call("save", str(path))
        return path

    def _place(self, row, column):
        return self._top + row, self.lesson.columns.index(column)

    def _edit(self, method, *arguments):
        self.office.call(method, self._tab, *arguments)
