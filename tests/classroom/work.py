"""Made-up students at work, and an instructor who marks them."""

import csv
import io
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import statsmodels.api as sm

from tests.books import Book
from tests.typing_in import type_into


def fit_of(path):
    """By statsmodels, in the sheet's units: income is in thousands."""
    book = Book(path)
    x = np.column_stack([book["data.v1"], np.array(book["data.v2"]) / 1000])
    return sm.Logit(np.array(book["data.v0"]) == "yes", sm.add_constant(x)).fit(disp=0, tol=1e-12)


def worked(path, answers=(), b="best", target="worked.xlsx"):
    """A workbook's bytes, with coefficients and answers typed in. An answer may read the fit."""
    book, fit = Book(path), fit_of(path)
    b = fit.params if isinstance(b, str) else b
    edits = {book.cells(f"mle_1.b{at}")[0]: float(one) for at, one in enumerate(b)}
    for number, answer in enumerate(answers, 1):
        cell = book.cells(f"questions.answer{number}")[0]
        edits[cell] = answer(fit) if callable(answer) else answer
    Path(target).parent.mkdir(exist_ok=True)
    return Path(type_into(path, target, edits)).read_bytes()


def odds_ratio(fit):
    return round(float(np.exp(fit.params[1])), 3)


def zipped(files, path="submissions.zip"):
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def rows_of(path, separator=","):
    text = Path(path).read_bytes().decode("utf-8-sig")
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=separator))


def text_in(content):
    book = openpyxl.load_workbook(io.BytesIO(content))
    return "\n".join(str(cell) for sheet in book for row in sheet.values for cell in row if cell)


class MarkingWorkbook:
    def __init__(self, path="out/marking.xlsx"):
        self.path, self.book = path, openpyxl.load_workbook(path)

    def rows(self, tab):
        """Each row's cells, by heading."""
        rows = list(self.book[tab].iter_rows())
        top = next(at for at, row in enumerate(rows) if row[0].value == "Student")
        headings = [cell.value for cell in rows[top]]
        return [dict(zip(headings, row, strict=True)) for row in rows[top + 1 :]]

    def row(self, tab, student):
        (row,) = (row for row in self.rows(tab) if f"({student})" in row["Student"].value)
        return row

    def type(self, tab, student, mark, comment=None):
        row = self.row(tab, student)
        row["Mark"].value, row["Comment"].value = mark, comment
        return self

    def save(self):
        self.book.save(self.path)
