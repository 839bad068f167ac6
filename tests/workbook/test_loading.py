import io
from pathlib import Path

import ironcalc
import numpy as np
import openpyxl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from tests.books import rewrite
from tests.programs import libreoffice, run
from xlbuild.workbook.area import Area
from xlbuild.workbook.reading.loading import as_written, for_engine
from xlbuild.workbook.reading.saved import SavedWorkbook
from xlbuild.workbook.reading.tokens import text_of, tokens_of

formulas = st.recursive(
    st.sampled_from(["2", "3", "5%", '"7"']),
    lambda inner: st.one_of(
        st.tuples(st.sampled_from(["-{}", "+{}", "({})", "({})%", "ABS({})"]), inner).map(
            lambda pair: pair[0].format(pair[1])
        ),
        st.tuples(inner, st.sampled_from("+-*/^&=<"), inner).map("".join),
    ),
    max_leaves=6,
)


@pytest.mark.slow
@settings(max_examples=60)
@given(st.lists(formulas, min_size=20, max_size=20))
def test_a_loaded_formula_means_what_it_means_when_typed_into_the_engine(batch):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        for row, formula in enumerate(batch):
            sheet.write_formula(row, 0, f"={formula}")
    loaded = SavedWorkbook(file.getvalue(), "fuzz.xlsx")
    loaded.evaluate()
    for row, formula in enumerate(batch):
        typed = ironcalc.create("typed")
        typed.update_cell_with_formula(0, 1, 1, f"={formula}")
        typed.evaluate()
        assert loaded.value(Area(0, row, 0)) == approx(typed.get_cell_value(0, 1, 1)), formula


def workbook_of(formulas, names=None, sheet_name="MLE Mass"):
    """B1:D12 hold 1 to 36, row by row, and the formulas run down from H1."""
    with xlsxwriter.Workbook("book.xlsx") as book:
        sheet = book.add_worksheet(sheet_name)
        for row in range(12):
            sheet.write_row(row, 1, [3 * row + 1, 3 * row + 2, 3 * row + 3])
        for row, formula in enumerate(formulas):
            sheet.write_formula(row, 7, formula, None, "")
        for name, meaning in (names or {}).items():
            book.define_name(name, meaning)
    return Path("book.xlsx")


def results(path, count):
    loaded = SavedWorkbook(path.read_bytes(), path.name)
    loaded.recalculate()
    return loaded.read(Area(0, 0, 7, count))


@pytest.mark.parametrize("apostrophe", [b"'", b"&apos;", b"&#39;", b"&#x27;"])
def test_a_name_is_spelled_out_only_where_it_is_a_name(apostrophe):
    formulas = ["'MLE Mass'!B4", "Mass*2", '"Mass"&" (Mass)"', "β+SUM(mass)", "SUM(B:B)+b"]
    names = {
        "Mass": "'MLE Mass'!$C$1:$C$3",
        "β": "'MLE Mass'!$D$1",
        "b": "'MLE Mass'!$B$1",
    }
    path = rewrite(
        workbook_of(formulas, names),
        Path("escaped.xlsx"),
        lambda name, xml: xml.replace(b"'", apostrophe),
    )
    assert results(path, 5) == [10, 10, "Mass (Mass)", 18, 211]


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("-(0.5e-1^2/2)", -0.00125),
        ("-( B2 ^ 2\n/ 2 )", -8),
        ("-('MLE Mass'!B2^2/2)", -8),
        ('"-(a^2/2)  ("&""', "-(a^2/2)  ("),
        ("SUM({1,2;3,4})*-(B2^2/2)", -80),
    ],
)
def test_brackets_are_kept_whatever_stands_around_them(formula, expected):
    assert results(workbook_of([formula]), 1) == [approx(expected)]


@given(st.text("AB1$:!'\"()[]{},;#@%+-&= \n.e", max_size=12) | formulas)
def test_any_text_is_cut_into_tokens_without_loss(text):
    assert text_of(tokens_of(text)) == text
    for_engine(text), as_written(f"={text}")


FOLLOWING = {
    "SUM($B$2:INDEX($B$2:$B$9,$D$1))": 4 + 7 + 10,
    "SUM($B$2:INDEX($D$2:$D$9,$C$1))": 4 + 5 + 6 + 7 + 8 + 9,
    "SUM(B2:INDEX(B2:B9,MAX(1,COUNT(B1:B2)),1))": 4 + 7,
    "SUM(B2:INDEX(B:B,4))": 4 + 7 + 10,
    "SUM($B$3:INDEX($B$1:$B$9,1+3))": 7 + 10,
    "SUM(B2:INDEX(B2:B9,ROWS(B1:INDEX(B1:B9,2))))": 4 + 7,
    "SUM(INDEX('MLE Mass'!$B$2:$B$9,1):INDEX('MLE Mass'!$C$2:$C$9,2))": 4 + 5 + 7 + 8,
    "IFERROR(SUM($B$2:INDEX($B$2:$B$9,9)),-1)": -1,
}
# Gnumeric itself cannot read the first of these, nor work out the second.
BEYOND_GNUMERIC = {
    "SUM('MLE Mass'!$B$2:INDEX('MLE Mass'!$C$2:$C$9,2))": 4 + 5 + 7 + 8,
    "SUMPRODUCT(ABS($B$2:INDEX($B$2:$B$9,2)),$C$2:INDEX($C$2:$C$9,2))": 4 * 5 + 7 * 8,
}


@pytest.mark.parametrize("program", [None, "LibreOffice", "Gnumeric"])
def test_a_range_that_follows_the_data_is_worked_out(program):
    cases = FOLLOWING if program == "Gnumeric" else FOLLOWING | BEYOND_GNUMERIC
    path = workbook_of(cases)
    if program == "LibreOffice":
        (path,) = libreoffice([path])
    elif program == "Gnumeric":
        run("ssconvert", "--recalc", path, path := Path("gnumeric.xlsx"))
    if program:
        sheet = openpyxl.load_workbook(path, data_only=True).active
        assert [cell.value for cell in sheet["H"][: len(cases)]] == list(cases.values())
    assert results(path, len(cases)) == list(cases.values())


@pytest.mark.slow
@given(st.integers(1, 5), st.integers(1, 5), st.integers(5, 12), st.sampled_from("BCD"), st.data())
def test_a_following_range_ends_where_its_index_points(first, top, last, column, data):
    a, b = data.draw(st.tuples(*[st.sampled_from(["", "$"])] * 2))
    formula = f"SUM(B{a}{first}:INDEX({column}{b}{top}:{column}$12,{last - top + 1}))"
    block = np.arange(1, 37).reshape(12, 3)[first - 1 : last, : "BCD".index(column) + 1]
    assert results(workbook_of([formula]), 1) == [block.sum()]


@pytest.mark.parametrize(
    "formula",
    ["=SUM($B$2:INDEX($D$2:$D$9,$C$1))", '=-(B2^2/2)&"a@b IF(1,"', "=COUNTIF(B1:B3,1)+(B1+B2)%"],
)
def test_a_formula_is_shown_as_it_was_written(formula):
    loaded = SavedWorkbook(workbook_of([formula]).read_bytes(), "book.xlsx")
    assert as_written(loaded.formula(Area(0, 0, 7))) == formula


def test_every_address_in_a_name_follows_a_row_that_is_deleted():
    names = {"both": "Fit!$B$1,Fit!$B$5:$B$6", "share": "0.4*Fit!$B$9"}
    loaded = SavedWorkbook(workbook_of([], names, "Fit").read_bytes(), "book.xlsx")
    loaded.delete_row(0, 2)
    assert list(loaded.names.values()) == ["Fit!$B$1,Fit!$B$4:$B$5", "0.4*Fit!$B$8"]


PIECES = ["B#", "b#", "$C#", "D$2", "'MLE Mass'!C#", "SUM(B$1:C#)", "SUM(B:B)", "B3", "#", "yes#"]


@pytest.mark.slow
@given(st.lists(st.lists(st.sampled_from(PIECES), min_size=1, max_size=3), min_size=3, max_size=3))
def test_formulas_that_look_like_copies_keep_their_own_meanings(runs):
    pieces = [own for own in runs for _ in range(3)]
    formulas = ["+".join(own).replace("#", str(row)) for row, own in enumerate(pieces, 1)]
    path = workbook_of(formulas)
    unmended = ironcalc.load_from_xlsx(str(path))
    loaded = SavedWorkbook(path.read_bytes(), path.name)
    for row in range(len(formulas)):
        assert loaded.formula(Area(0, row, 7)) == unmended.get_cell_formula(0, row + 1, 8)
