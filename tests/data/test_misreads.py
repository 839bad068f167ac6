"""Files that invite a silent misread. All data is simulated; expected fits are statsmodels'."""

import shutil
import struct
from pathlib import Path

import pandas as pd
import pytest

import xlbuild
from tests.data.reading import TABLES, fit, raw_of, shown, table_of
from tests.samples import refusal

CLUB_MODEL = {"outcome": "Passed", "predictors": "Club", "event": "Yes", "against_rest": True}


def write_column(cells):
    Path("a.csv").write_text("y,x\n" + "".join(f'1,"{cell}"\n' for cell in cells))
    return "a.csv"


def test_misaligned_sas_rows_are_rejected():
    message = refusal(fit, TABLES / "unpadded_rows.sas7bdat", "score", "age", event=">=60")
    assert 'row 1, column "age"' in message and "as CSV" in message


def test_dots_beside_plain_hundreds_require_the_decimal_option():
    options = {"data": TABLES / "dot_thousands.csv", "outcome": "y", "predictors": "rent"}
    assert "--decimal comma (1031)" in refusal(xlbuild.build, **options)
    model = xlbuild.build(**options, decimal="comma", sheets="mle").models[0]
    assert list(model.coefficients.values())[1] == pytest.approx(0.006191, abs=5e-7)


@pytest.mark.parametrize("cells", [["45", "1.234", "2.345"], ["850", "120.000", "95.500"]])
def test_other_mixed_columns_require_the_decimal_option(cells):
    assert "--decimal" in refusal(raw_of, write_column(cells), "x")


@pytest.mark.parametrize("cells", [["1.125", "2", "3.375"], ["0", "1.160"], ["1.031", "967.5"]])
def test_three_decimals_alone_are_not_thousands(cells):
    assert shown(raw_of(write_column(cells), "x")) == list(map(float, cells))


def test_surveymonkeys_second_header_row_is_not_a_case():
    path = TABLES / "two_header_rows.csv"
    assert fit(path, **CLUB_MODEL) == fit(path, **CLUB_MODEL, skip_rows=[2]) == (60, -37.38808)
    assert table_of(path).labels == {5: "Extras: Job", 6: "Extras: Pets"}


def test_any_other_second_header_row_is_rejected():
    frame = pd.read_csv(TABLES / "two_header_rows.csv")
    frame[["Passed", "Club", "Hours"]].to_csv("a.csv", index=False)
    assert "second header row" in refusal(fit, "a.csv", **CLUB_MODEL)
    assert fit("a.csv", **CLUB_MODEL, skip_rows=[2]) == (60, -37.38808)


def test_an_asterisk_is_missing_only_among_numbers():
    assert fit(TABLES / "star_missing.csv", "passed", "hours") == (57, -33.10758)
    assert shown(raw_of(write_column(["*", "**", "none"]), "x")) == ["*", "**", "none"]


@pytest.mark.parametrize(("text", "argument"), [("abs", "abs"), ("not done", '"not done"')])
def test_other_text_among_numbers_is_rejected_with_the_missing_option(text, argument):
    path = write_column([1, text, 3])
    assert f"give --missing {argument}." in refusal(raw_of, path, "x")
    assert shown(raw_of(path, "x", missing=text)) == [1, None, 3]


def test_the_reserved_word_none_is_not_offered_as_a_missing_code():
    assert "--missing" not in refusal(raw_of, write_column([1, "none", 3]), "x")


@pytest.mark.parametrize("options", [{}, {"range": "A1:B61"}])
def test_an_add_ins_distant_cells_are_ignored(options):
    assert fit(TABLES / "far_solver_cells.xlsx", "passed", "hours", **options) == (60, -35.43067)


@pytest.mark.parametrize("name", ["project.mpx", "renamed.xlsx"])
def test_a_minitab_project_is_rejected_with_export_instructions(name):
    shutil.copy(TABLES / "project.mpx", name)
    message = refusal(table_of, name)
    assert "Minitab" in message and "Save Worksheet As" in message


def serialize_r_strings(text):
    return struct.pack(">4i", 16, 1, 0x40009, len(text)) + text.encode()


def serialize_r_attributes(attributes):
    pairs = (
        struct.pack(">4i", 0x402, 1, 0x40009, len(name)) + name.encode() + serialize_r_strings(text)
        for name, text in attributes.items()
    )
    return b"".join(pairs) + struct.pack(">i", 254)


@pytest.mark.slow
def test_integer64_columns_keep_their_values_and_na():
    """The file follows R's XDR serialization. In bit64, NA is the smallest 64-bit integer."""
    # The last value has the bit pattern of R's NA_real_.
    integers = [0, 7, -1, -5_000_000_000, -(2**63), 3_000_000_000, 0x7FF00000000007A2]
    Path("a.rds").write_bytes(
        b"X\n"
        + struct.pack(">7i", 2, 0x40200, 0x20300, 0x313, 1, 0x30E, len(integers))
        + struct.pack(f">{len(integers)}q", *integers)
        + serialize_r_attributes({"class": "integer64"})
        + serialize_r_attributes({"names": "x", "class": "data.frame"})
    )
    expected = [None if integer == -(2**63) else integer for integer in integers]
    assert table_of("a.rds").cells(0) == expected
    assert shown(raw_of("a.rds", "x", missing="none"))[:6] == expected[:6]
