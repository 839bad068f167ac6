"""What one of Solver's trials sets off, traced through the saved file's own formulas."""

from collections import Counter, defaultdict
from xml.etree import ElementTree

import pytest
from openpyxl.formula import Tokenizer
from openpyxl.formula.translate import Translator
from openpyxl.worksheet.cell_range import CellRange

import xlbuild
from tests.books import Book, parts_of
from tests.samples import build_simulated, simulated, write_lesson

ROWS = 30
DASH = "–"


def formulas_in(path):
    """Every formula cell's text, with shared and array formulas spelled out for each cell."""
    formulas, parts = {}, parts_of(path)
    for number, tab in enumerate(Book(path).workbook.sheetnames, 1):
        shared = {}
        for cell in ElementTree.fromstring(parts[f"xl/worksheets/sheet{number}.xml"]).iterfind(
            ".//{*}c[{*}f]"
        ):
            formula, at = cell.find("{*}f"), cell.get("r")
            text = f"={formula.text}"
            if formula.get("t") == "shared":
                first = shared.setdefault(formula.get("si"), Translator(text, at))
                text = first.translate_formula(at)
            cells = CellRange(formula.get("ref") if formula.get("t") == "array" else at).cells
            formulas |= {(tab, *one): text for one in cells}
    return formulas


def recalculated_by(path, name):
    """The cells that mention a field, at any remove."""
    readers = defaultdict(list)
    for cell, formula in formulas_in(path).items():
        for token in Tokenizer(formula).items:
            address = token.value.removesuffix(":INDEX(")
            if token.subtype == "RANGE" or address != token.value:
                tab, _, area = address.rpartition("!")
                if area:
                    readers[tab.strip("'") or cell[0], CellRange(area).bounds].append(cell)
    reached = [(one.parent.title, one.row, one.column) for one in Book(path).all_cells(name)]
    seen = set(reached)
    for tab, row, column in reached:
        for home, (left, top, right, bottom) in list(readers):
            if home == tab and top <= row <= bottom and left <= column <= right:
                new = set(readers.pop((home, (left, top, right, bottom)))) - seen
                seen |= new
                reached += new
    return seen


def follows(path, reached, name):
    cells = Book(path).all_cells(name)
    return not reached.isdisjoint((one.parent.title, one.row, one.column) for one in cells)


@pytest.mark.slow
def test_work_on_the_data_alone_is_not_done_again():
    sheets = "mle,confounding,classify"
    student = build_simulated(simulated(ROWS), sheets=sheets, room=2).student
    reached = recalculated_by(student, "mle_1.b1")
    for name in ("mle_1.ll", "mle_1.curve_mle", "classify_1.auc", "confounding_1.ratio1"):
        assert follows(student, reached, name), name
    for name in (
        "mle_1.bin_cases",
        "mle_1.count1",
        "mle_1.grid_x",
        "confounding_1.odds_at1",
        "classify_1.lda_score",
        "classify_1.pooled",
    ):
        assert not follows(student, reached, name), name


@pytest.mark.slow
@pytest.mark.parametrize(("kind", "columns"), [("classify", 4), ("effects", 3), ("decide", 3)])
def test_a_long_sheet_gives_the_trials_few_columns_to_visit(kind, columns):
    student = build_simulated(simulated(410), sheets=kind, room=0).student
    tab = Book(student).all_cells(f"{kind}_1.y")[0].parent.title
    reached = Counter(at for home, _, at in recalculated_by(student, "mle_1.b1") if home == tab)
    assert sum(cells >= 410 for cells in reached.values()) == columns


@pytest.mark.slow
def test_the_logits_trials_leave_the_probits_own_work_alone():
    student = build_simulated(simulated(ROWS), sheets="probit", room=2).student
    reached = recalculated_by(student, "mle_1.b1")
    assert follows(student, reached, "probit_1.curve_logit")
    for name in ("ll", "log_event", "information1_1", "log_likelihood"):
        assert not follows(student, reached, f"probit_1.{name}"), name


@pytest.mark.slow
def test_firths_trials_leave_the_line_of_its_chart_alone():
    student = build_simulated(simulated(ROWS), sheets="firth", room=2).student
    reached = recalculated_by(student, "firth_1.b1")
    assert follows(student, reached, "firth_1.penalty")
    for name in ("along", "lowest", "pivot"):
        assert not follows(student, reached, f"firth_1.{name}"), name


@pytest.mark.slow
def test_one_models_trials_leave_the_other_models_columns_alone():
    models = '[[models]]\npredictors = ["hours"]\n[[models]]\npredictors = ["income"]\n'
    student = xlbuild.build(write_lesson(models), holdout="30%", room=2).student
    reached = recalculated_by(student, "mle_1.b1")
    assert follows(student, reached, "holdout.score_test0")
    assert not follows(student, reached, "holdout.score_test1")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "cell", "column"),
    [
        ("classify", "auc", "probability"),
        ("decide", "best_value", "probability"),
        ("effects", "picked_ratio", "effect1"),
        ("diagnostics", "bins_used", "cook"),
    ],
)
def test_what_matters_only_at_the_maximum_waits_for_it(kind, cell, column):
    made = build_simulated(sheets=kind)
    student, key = Book(made.student), Book(made.key)
    assert student[f"{kind}_1.{cell}"] == DASH and key[f"{kind}_1.{cell}"] > 0
    assert set(student[f"{kind}_1.{column}"]) <= {"", None}
    assert student[f"{kind}_1.x1"] == key[f"{kind}_1.x1"]
    assert "Run Solver on the sheet MLE first" in student[f"{kind}_1.status"]


def test_a_boundary_that_waits_leaves_the_axes_on_the_data():
    student = Book(build_simulated(sheets="classify").student)
    for axis, column in (("x", "x1"), ("y", "x2")):
        ends, values = student[f"classify_1.logistic_{axis}"], student[f"classify_1.{column}"]
        assert ends[0] == ends[1] and min(values[:80]) < ends[0] < max(values[:80])


@pytest.mark.slow
def test_a_templates_own_formulas_on_a_waiting_sheet_wait_with_it():
    own = """sheets = ["classify"]
[[cells]]
sheet = "classify"
name = "gini"
formula = "=2*{auc}-1"
[[columns]]
sheet = "classify"
name = "miss"
formula = "={y}-{probability}"
[[charts]]
sheet = "classify"
title = "Misses"
x = "{score}"
y = ["{miss}"]
[[charts]]
sheet = "classify"
title = "Calibration"
x = "{expected}"
y = ["{seen}"]
"""
    made = xlbuild.build(write_lesson(own))
    key = Book(made.key)
    assert key["classify_1.gini"] == pytest.approx(2 * key["classify_1.auc"] - 1)
    assert Book(made.student)["classify_1.gini"] == DASH
