import json
from pathlib import Path

import openpyxl
import pytest
from openpyxl.workbook.defined_name import DefinedName

import xlbuild
from tests.books import editing, poison, rewrite
from tests.samples import build_simulated, refusal


@pytest.fixture
def made():
    return build_simulated(sheets="mle,ols1,compare")


@pytest.mark.slow
def test_it_says_whether_a_sound_workbook_is_solved(cli, made):
    assert cli("verify", made.key) == (
        0,
        "Sound, and solved: every Solver sheet is at its maximum.\n",
    )
    assert cli("verify", made.student) == (
        0,
        "Sound, and not solved: Solver is still to run on MLE.\n",
    )
    with editing(made.key, "bare.xlsx"):
        pass
    assert json.loads(cli("verify", "bare.xlsx", "--json")[1])["solved"] is True


@pytest.mark.slow
@pytest.mark.parametrize(
    ("copy", "name", "row", "content", "words"),
    [
        ("key", "mle_1.odds", 14, "=EXP({logit:next})", "should give"),
        ("key", "mle_1.probability", 3, 0.5, "typed value"),
        ("key", "mle_1.log_likelihood", 0, "=SUM({ll:1}:{ll:79})", "should give"),
        ("key", "ols1_1.log_odds", 2, "=LN({nudged})", "should give"),
        ("key", "mle_1.actual", 1, "=1/0", "#DIV/0!"),
        ("key", "mle_1.b1", 0, "two", "needs a number"),
        ("key", "ols1_1.nudge", 0, 3, "needs a number from"),
        ("key", "data.v1", 4, "n/a", "needs a number"),
        ("key", "data.v0", 4, "yes ", '"no", "yes"'),
        ("student", "mle_1.logit", 14, "={b0}+{b1}*{x1:next}+{b2}*{x2}", "once solved"),
    ],
)
def test_it_names_the_first_wrong_cell(cli, made, copy, name, row, content, words):
    with editing(getattr(made, copy), "edited.xlsx") as book:
        is_text = isinstance(content, str)
        book.cells(name)[row].value = book.spell(content, name, row) if is_text else content
    status, printed = cli("verify", "edited.xlsx")
    first = printed.splitlines()[1].strip().replace("'", "")
    assert status == 1 and first.startswith(f"{book.where(name, row)} ") and words in first, printed


@pytest.mark.slow
@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("name", ["mle_1.b1", "data.v1"])
def test_a_number_that_overflows_is_a_problem_and_prints_no_warning(made, name):
    with editing(made.key, "edited.xlsx") as book:
        book.cells(name)[0].value = 1e308
    assert not xlbuild.verify("edited.xlsx").sound


@pytest.mark.slow
def test_a_value_past_the_room_is_named(made):
    with editing(made.key, "edited.xlsx") as book:
        stray = book.cells("data.v1")[0].offset(int(book["data.capacity"]))
        stray.value = 4
    (problem,) = xlbuild.verify("edited.xlsx").problems
    assert problem.cell == f"Data!{stray.coordinate}" and "below the data" in problem.message


@pytest.mark.slow
def test_it_refits_the_workbooks_own_data(made):
    with editing(made.key, "edited.xlsx") as book:
        book["data.v0"] = ["yes" if hours > 5 else "no" for hours in book["data.v1"]]
    assert '"hours" separates' in xlbuild.verify("edited.xlsx").problems[0].message


@pytest.mark.slow
def test_wrong_cached_values_and_a_wrong_solver_model_are_faults(made):
    assert "shows -777" in xlbuild.verify(poison(made.key, "poisoned.xlsx")).problems[0].message
    with editing(made.student, "edited.xlsx") as book:
        book.workbook["MLE"].defined_names["solver_neg"] = DefinedName("solver_neg", attr_text="1")
    assert "non-negative" in xlbuild.verify("edited.xlsx").problems[0].message


@pytest.mark.slow
def test_a_solver_model_may_give_its_cells_by_name(made):
    with editing(made.key, "edited.xlsx") as book:
        stored = book.workbook["MLE"].defined_names["solver_adj"]
        book.workbook.defined_names["betas"] = DefinedName("betas", attr_text=stored.attr_text)
        stored.attr_text = "betas"
    assert xlbuild.verify("edited.xlsx").solved


def test_other_files_are_refused_plainly(made):
    openpyxl.Workbook().save("other.xlsx")
    assert "xlbuild check" in refusal(xlbuild.verify, "other.xlsx")
    Path("cut.xlsx").write_bytes(made.key.read_bytes()[:5_000])
    rewrite(made.key, "mangled.xlsx", lambda name, xml: xml[:900] if "sheet3" in name else xml)
    for name in ("cut.xlsx", "mangled.xlsx"):
        assert "damaged" in refusal(xlbuild.verify, name)
