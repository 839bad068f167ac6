"""Made-up workbooks, each with a kind of fault or of soundness seen in public ones."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl.utils import rows_from_range
from pytest import approx

import xlbuild
from tests.audit import sound_models as sound
from tests.audit.making import Made, said
from tests.books import rewrite
from tests.samples import refusal, shared
from xlbuild.audit.areas import spelled
from xlbuild.workbook.area import Area
from xlbuild.workbook.engine import Engine

CASES = Path(__file__).with_name("cases")
SLIP = CASES / "no_model_slip.xlsx"


def checked(name, **options):
    (sheet,) = xlbuild.check(CASES / f"{name}.xlsx", **options).sheets
    return sheet


@pytest.mark.parametrize(
    ("name", "value", "notes"),
    [
        ("seasonal", 597.747, []),
        ("transport", 120, []),
        ("what_if_table", -20.82105, []),
        ("log10_flipped", -20.82105 / 2.302585, ["base_ten", "reversed_signs"]),
        ("wide_plain", -440.09482, []),
        ("wide_with_roc", -440.09482, []),
    ],
)
def test_sound_ones_pass(name, value, notes):
    sheet = checked(name)
    assert sheet.at_optimum and sheet.findings == [] and sheet.value == approx(value)
    assert [note.kind for note in sheet.notes] == notes


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("text_as_zero", [("text_as_zero", "Fit!B7"), ("text_as_zero", "Fit!B22")]),
        ("slid_cap", [("slid", "Fit!H41")]),
        ("no_maximum", [("runs_away", "Fit!J5")]),
        ("n_of_range", [("n_of_range", "Fit!D2"), ("unused", "Fit!J3"), ("not_optimal", "Fit!J5")]),
    ],
)
def test_faulty_ones_are_told_what_is_wrong(name, expected):
    assert said(checked(name).findings) == expected


@pytest.mark.slow
def test_what_the_objective_does_not_depend_on_is_never_worked_out(monkeypatch):
    evaluate, roc = Engine.evaluate, set()

    def watched(engine):
        roc.add(engine.formula(Area(1, 0, 1)))
        evaluate(engine)

    monkeypatch.setattr(Engine, "evaluate", watched)
    assert checked("wide_with_roc").at_optimum and roc == {None}


def test_with_no_model_it_suggests_cells_that_find_the_slip(cli):
    status, printed = cli("check", SLIP)
    options = printed.splitlines()[-1].split()
    assert status == 2 and options == ["--objective", "J5", "--changing", "J1:J3"]
    status, printed = cli("check", SLIP, *options)
    assert status == 1 and "Fit!E3 reads D2" in printed


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("least_squares", "--objective D32 --changing G1:G2"),
        ("named_ranges_over_two_sheets", "--objective Sheet!B4 --changing B1:B2"),
        ("exponential_smoothing", "--objective F2 --changing F1"),
        ("logistic_with_rows_to_predict_and_an_add_in", "--objective H4 --changing H1:H2"),
    ],
)
def test_it_suggests_the_cells_of_other_models_too(cli, name, options):
    assert refusal(sound.MODELS[name]().check, stored=False).endswith(options)
    assert cli("check", "own.xlsx", *options.split())[0] == 0


@pytest.mark.slow
def test_one_of_ours_that_needs_no_solver_is_sent_to_verify():
    assert "xlbuild verify" in refusal(xlbuild.check, xlbuild.build("calculator").key)


def test_it_suggests_both_models_of_the_workbook_that_excel_saved():
    source = shared("messy/saved_by_excel_with_solver.xlsx")
    rewrite(source, "bare.xlsx", lambda _, xml: xml.replace(b'"solver_', b'"other_'))
    assert refusal(xlbuild.check, "bare.xlsx").splitlines()[1:] == [
        "  --objective Sheet1!H26 --changing B27:B28",
        "  --objective Sheet2!H23 --changing B25:B26",
    ]


@pytest.mark.parametrize(
    ("objective", "changing"),
    [("j5", "j1:j3"), ("=Fit!$J$5", "$J$1;J2; J3"), ("fit!J5", ["J1", "'Fit'!J2:J3"])],
)
def test_cells_may_be_typed_in_any_usual_way(objective, changing):
    plain = checked("no_model_slip", objective="J5", changing="J1:J3")
    assert checked("no_model_slip", objective=objective, changing=changing) == plain


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"objective": "J5"}, "give --changing too. These look likely:"),
        ({"objective": "J5:J6", "changing": "J1"}, "--objective takes one cell"),
        ({"objective": "Other!J5", "changing": "J1"}, "The sheets are: Fit"),
        ({"objective": "J0", "changing": "J1"}, "--objective takes one cell"),
        ({"objective": "", "changing": "J1"}, "--objective takes one cell"),
        ({"objective": "J4", "changing": "J1"}, "holds no formula"),
        ({"objective": "J5", "changing": "J1-J3"}, "--changing takes cells"),
        ({"objective": "J5", "changing": "ZZZ1"}, "--changing takes cells"),
        ({"objective": "J5", "changing": "J:J"}, "200 cells at most"),
        ({"objective": "J5", "changing": "J1:J5"}, "Fit!J5 holds a formula"),
        ({"objective": "J5", "changing": "J1", "goal": "most"}, "max, min"),
    ],
)
def test_cells_that_will_not_do_are_refused(options, message):
    assert message in refusal(xlbuild.check, SLIP, **options)


def test_a_sheet_with_an_exclamation_mark_is_named_as_its_user_sees_it():
    made = Made({"'Go!'!A1": 3, "'Go!'!B1": "=(A1-3)^2+1"}, "B1", "A1", "min", 1)
    found = made.check(stored=False, objective="'Go!'!B1", changing="A1")
    assert (found.sheet, found.objective, found.at_optimum) == ("Go!", "'Go!'!B1", True)


def test_naming_a_stored_objective_keeps_its_constraints():
    assert checked("transport", objective="B8", changing="B10:D13").at_optimum


def test_a_model_that_needs_constraints_is_not_judged_without_them():
    for goal in (None, "max"):
        found = sound.product_mix().check(stored=False, objective="F3", changing="B2:E2", goal=goal)
        assert (found.at_optimum, found.findings) == (None, []) and "constraints" in found.unchecked


def test_figures_that_the_engine_does_not_bear_out_are_not_judged():
    sound.least_squares().check()
    total = b"<f>SUM(D2:D31)</f>"
    rewrite(
        "own.xlsx",
        "stale.xlsx",
        lambda _, xml: xml.replace(total + b"<v></v>", total + b"<v>7</v>"),
    )
    (sheet,) = xlbuild.check("stale.xlsx").sheets
    assert sheet.at_optimum is None and "the file shows 7 in Sheet!D32" in sheet.unchecked


@given(st.sets(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=1))
def test_cells_are_spelled_out_exactly(places):
    cells = [Area(0, *place) for place in places]
    named = [c for part in spelled(cells).split(",") for row in rows_from_range(part) for c in row]
    assert sorted(named) == sorted(cell.address() for cell in cells)
