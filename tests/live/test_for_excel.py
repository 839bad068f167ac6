"""What Excel would not forgive, though the programs here might."""

import re
from graphlib import TopologicalSorter
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
import tomlkit
from openpyxl.formula.tokenizer import Token, Tokenizer
from openpyxl.utils import range_to_tuple
from openpyxl.worksheet.cell_range import CellRange

import xlbuild
from tests.books import rewrite
from tests.live import lessons
from tests.samples import MANY_PREDICTOR_SHEETS

EVERY_KIND = [lessons.NUMBER, lessons.CATEGORY, lessons.GROUPED, lessons.MULTINOMIAL, lessons.OWN]
EVERY_KIND += [lessons.PROBIT, lessons.FIRTH, lessons.ORDINAL]
# Inside SUMPRODUCT, Excel works these out cell by cell only in an array formula.
NEED_ARRAY_ENTRY = ("IF(", "IFERROR(", "TRANSPOSE(")
ADDRESS = re.compile(r"(?:'[^']+'!|\w+!)?\$?[A-Z]+\$?\d+(?::\$?[A-Z]+\$?\d+)?")


def formulas_in(path):
    """Each formula's tab, cells and tokens, and whether it is an array formula."""
    for sheet in openpyxl.load_workbook(path):
        for row in sheet.iter_rows():
            for cell in (cell for cell in row if cell.data_type == "f"):
                is_array = not isinstance(cell.value, str)
                place = cell.value.ref if is_array else cell.coordinate
                tokens = Tokenizer(cell.value.text if is_array else cell.value).items
                yield sheet.title, CellRange(place), tokens, is_array


@pytest.mark.slow
@pytest.mark.parametrize("lesson", EVERY_KIND)
def test_no_formula_is_circular_or_lacks_array_entry(built, lesson):
    """Every branch counts, and so does the whole of a range that INDEX picks from."""
    reads, formula_cells = {}, {}
    for tab, place, tokens, is_array in formulas_in(built(lesson)["key"].path):
        ranges, calls = set(), []
        for token in tokens:
            if token.type == Token.FUNC and token.subtype == Token.CLOSE:
                calls.pop()
            elif token.type == Token.FUNC:
                is_at_risk = token.value in NEED_ARRAY_ENTRY and "SUMPRODUCT(" in calls
                assert is_array or not is_at_risk, (tab, place.coord)
                calls.append(token.value)
            if token.subtype != Token.TEXT and (address := ADDRESS.match(token.value)):
                ranges.add(address[0] if "!" in address[0] else f"'{tab}'!{address[0]}")
        for row, column in place.cells:
            reads[tab, row, column] = ranges
            formula_cells.setdefault((tab, column), []).append(row)
    for address in set().union(*reads.values()):
        tab, (left, top, right, bottom) = range_to_tuple(address)
        reads[address] = [
            (tab, row, column)
            for column in range(left, right + 1)
            for row in formula_cells.get((tab, column), [])
            if top <= row <= bottom
        ]
    TopologicalSorter(reads).prepare()


def with_ranges_ending_at(path, row):
    """Excel shortens a range by the rows that are deleted from it, even at the sheet's end."""

    def shorten(name, content):
        return content.replace(b"$1048576", b"$%d" % row) if "worksheets" in name else content

    return rewrite(path, "shortened.xlsx", shorten)


def test_ranges_that_have_lost_a_few_rows_are_sound(built):
    verdict = xlbuild.verify(with_ranges_ending_at(built(lessons.SEVERAL)["key"].path, 1_048_570))
    assert (verdict.problems, verdict.solved) == ([], True)


def test_ranges_that_have_lost_every_empty_row_are_named(office, built):
    path = with_ranges_ending_at(built(lessons.PLAIN)["key"].path, 45)
    office.call("open", str(Path(path).resolve()))
    office.call("recalculate")
    assert office.call("errors") == {}
    assert "The empty rows of the sheet Data were deleted" in str(office.call("rows", "MLE"))


def long_name(number, length):
    return f"{number} {'long words ' * 10}"[: length - 1] + "z"


@pytest.mark.slow
@pytest.mark.parametrize(("levels", "rows"), [((0,) * 49, 300), ((30, 21), 2_100)])
def test_the_largest_model_fits_in_excels_formulas(levels, rows):
    """A build refuses a formula that is too long."""
    random = np.random.default_rng(1)
    frame = pd.DataFrame({"y": random.choice(["yes", "no"], rows)})
    for at, count in enumerate(levels):
        values = random.normal(1e6, 1e3, rows).round()
        if count:
            values = [long_name(one, 100) for one in random.permutation(rows) % count]
        frame[long_name(at, 60)] = values
    # With two models, the tabs take their names, and references grow as long as they can.
    models = [
        {"name": long_name(1, 40), "predictors": list(frame)[1:]},
        {"name": long_name(2, 40), "predictors": [], "sheets": ["mle"]},
    ]
    template = {"sheets": MANY_PREDICTOR_SHEETS.split(","), "models": models}
    Path("lesson.toml").write_text(tomlkit.dumps(template))
    build = xlbuild.build("lesson.toml", data=frame, outcome="y", room=0)
    assert len(build.models[0].coefficients) == 50
