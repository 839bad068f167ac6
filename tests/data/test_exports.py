"""Survey exports, single quotes, and workbooks with large sheets."""

from pathlib import Path

import pandas as pd
import pytest
import xlsxwriter

import xlbuild
from tests.data.reading import TABLES, fit, raw_of, shown, table_of
from tests.samples import refusal
from tests.test_docs import follow
from xlbuild.lesson.load import load

SURVEY = TABLES / "three_headers.csv"
BY_BOTH = (40, -20.82105)


def test_qualtrics_exports_go_by_their_first_row():
    pd.read_csv(SURVEY).drop(index=1).to_excel("survey.xlsx", index=False)
    for number, path in enumerate([SURVEY, "survey.xlsx"]):
        assert fit(path, "Q3", "Q1,Q2") == BY_BOTH
        assert table_of(path).labels[3] == "Did you pass?"
        xlbuild.new_template(f"{number}.toml", data=path)
        template = load(f"{number}.toml").template
        assert (template.outcome.column, template.models[0].predictors) == ("Q3", ["Q1"])
    assert fit(SURVEY, "Q3", "Q1,Q2", skip_rows=[2, 3]) == BY_BOTH


def test_an_export_that_was_tidied_loses_no_row():
    pd.read_csv(SURVEY).drop(index=[0, 1]).to_csv("tidy.csv", index=False)
    assert fit("tidy.csv", "Q3", "Q1,Q2") == BY_BOTH


def test_single_quotes_go_and_apostrophes_stay():
    assert fit(TABLES / "single_quotes.csv", "passed", "hours,sleep") == BY_BOTH
    pd.read_csv(TABLES / "single_quotes.csv").to_csv("both.csv", index=False, quoting=1)
    assert fit("both.csv", "passed", "hours,sleep") == BY_BOTH
    Path("a.csv").write_text("n,'x'\n1,'O'Hara'\n2,'it\\'s'\n3,'tis\n4,'a' or 'b'\n5,'?'\n")
    assert shown(raw_of("a.csv", "x")) == ["O'Hara", "it's", "'tis", "'a' or 'b'", None]


def workbook(large_headers, stray):
    with xlsxwriter.Workbook("a.xlsx") as book:
        large, small = book.add_worksheet("Large"), book.add_worksheet("Small")
        for sheet, headers, rows in ((large, large_headers, 400), (small, ["y", "x"], 5)):
            sheet.write_row(0, 0, headers)
            for row in range(1, rows + 1):
                sheet.write_row(row, 0, [row % 2, row])
        large.write(stray, " ")
    return "a.xlsx"


@pytest.mark.parametrize("options", [{"data_sheet": "small"}, {"outcome": "y"}])
def test_a_huge_sheet_does_not_block_another(options):
    path = workbook(["a", "b"], "XFD1000000")
    assert len(table_of(path, **options).rows) == 5
    assert len(table_of(path, outcome="a").rows) == 400


def test_a_distant_cell_below_the_table_is_excluded_by_a_range():
    path = workbook(["a", "b"], "ZZ1000000")
    message = refusal(table_of, path, outcome="a")
    assert "stray cells" in message and "--range" in message
    assert len(table_of(path, outcome="a", range="A1:B301").rows) == 300


def test_a_large_sheet_is_read_whole_if_chosen_and_counts_as_a_rival():
    assert len(table_of(workbook(["a", "b"], "Z9000"), outcome="a").rows) == 400
    assert "--data-sheet" in refusal(table_of, workbook(["y", "x"], "Z9000"), outcome="y")


def test_the_manuals_examples_run(cli):
    follow("docs/data.md", cli)
