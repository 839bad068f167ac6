"""`check` accounts for every cell, covers the constraints, and agrees with its own findings."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import xlbuild
from tests.audit import sound_models as sound
from tests.audit.making import Made, said
from tests.audit.test_cases import CASES
from tests.samples import refusal


def list_reported_cells(findings, kind):
    selected = [finding for finding in findings if finding.kind == kind]
    cells = [cell for finding in selected for cell in (finding.cell, *finding.other_cells)]
    return [cell.removeprefix("Sheet!") for cell in cells]


def test_five_text_cells_are_all_named():
    addresses = ["B5", "B9", "B20", "B31", "B44"]
    findings = sound.logistic().check(dict.fromkeys(addresses, "yes")).findings
    text = " ".join(finding.message for finding in findings)
    assert all(f"Sheet!{address}" in text for address in addresses)


@settings(max_examples=10, derandomize=True)
@given(st.sets(st.integers(3, 60), min_size=1, max_size=25))
def test_every_text_cell_that_counts_as_zero_is_reported(rows):
    addresses = [f"B{row}" for row in sorted(rows)]
    findings = sound.logistic().check(dict.fromkeys(addresses, "yes")).findings
    assert list_reported_cells(findings, "text_as_zero") == addresses


def test_a_column_may_mix_text_that_counts_as_zero_with_text_that_is_skipped():
    values = {f"B{row}": "skip" if row % 3 == 0 else "yes" for row in range(5, 25)}
    formulas = {"E2:E61": '=IF(B2="skip",0,LN(IF(B2=1,D2,1-D2)))'}
    findings = sound.logistic().check(values | formulas).findings
    expected = [address for address, text in values.items() if text == "yes"]
    assert list_reported_cells(findings, "text_as_zero") == expected


def test_every_empty_cell_is_noted():
    addresses = [f"A{row}" for row in range(10, 45, 5)]
    notes = sound.logistic().check(dict.fromkeys(addresses)).notes
    assert list_reported_cells(notes, "gap_as_zero") == addresses


def test_a_long_list_of_errors_ends_with_an_exact_count():
    findings = sound.logistic().check({"A2:A61": "?"}).findings
    assert list_reported_cells(findings, "error") == [f"C{row}" for row in range(2, 62)]
    assert "57 more cells" in findings[2].message and "C61" not in findings[2].message


def test_every_broken_constraint_is_named_in_one_finding():
    (finding,) = sound.product_mix().check({"B2:E2": 500}).findings
    assert list_reported_cells([finding], "broken_constraint") == [f"F{n}" for n in range(4, 9)]


def make_budget_model():
    """Twelve decisions, with a profit column for the objective and a cost column for the limit."""
    cells = {"A2:A13": np.arange(12) + 3, "B2:B13": np.arange(12) % 5 + 1, "C2:C13": 1}
    cells |= {"D2:D13": "=A2*C2", "E2:E13": "=B2*C2", "G1": "=SUM(D2:D13)", "G2": "=SUM(E2:E13)"}
    constraints = [("G2", "<=", 20), ("C2:C13", "<=", 1)]
    return Made(cells, "G1", "C2:C13", "max", np.nan, constraints, True)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ({"G2": "=SUM(E2:E12)"}, ("short_range", "G2")),
        ({"G2": "=SUM(E3:E13)"}, ("short_range", "G2")),
        ({"G3": "=SUM(E2:E12)", "G2": "=2*G3"}, ("short_range", "G3")),
        ({"G2": "=SUM(D2:D12)"}, ("short_range", "G2")),
        ({"G2": "=SUM(C2:C12)"}, ("short_range", "G2")),
        ({"G2": "=SUMPRODUCT(B2:B12,C2:C12)"}, ("short_range", "G2")),
        ({"E7": "=B6*C7"}, ("out_of_step", "E7")),
        ({"E7": 4}, ("out_of_step", "E7")),
        ({"G2": "=SUMPRODUCT(B2:B13,C2:C13)", "B7": "?"}, ("text_as_zero", "B7")),
    ],
)
def test_faults_that_feed_only_a_constraint_are_found(cells, expected):
    assert said(make_budget_model().check(cells).findings)[0] == expected


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("assignment_with_dashes", {"G11": "=SUM(B11:E11)"}, ("short_row_range", "G11")),
        ("assignment_with_dashes", {"C14": "=SUM(C10:C13)"}, ("short_range", "C14")),
        ("product_mix", {"F6": "=SUMPRODUCT($B$2:$D$2,B6:D6)"}, ("short_row_range", "F6")),
    ],
)
def test_one_short_sum_among_the_constraints_is_a_fault(name, cells, expected):
    assert said(sound.MODELS[name]().check(cells).findings)[0] == expected


def test_a_short_sum_of_few_cells_is_a_note():
    diagnosis = sound.portfolio_of_least_variance().check({"H7": "=SUM(H2:H5)"})
    assert said(diagnosis.notes) == [("rows_left_out", "H7")]


@pytest.mark.parametrize(
    "cells",
    [
        {"G3": "=SUM(C2:C6)"},
        {"G3": "=SUM(D2:D6)"},
        {"G3": "=SUM(E2:E12)"},
        {"G3": "=SUM(C2:C12)+2*C13"},
        {"G4": "=SUM(C2:C12)", "G3": "=G4+C13"},
        {"G3": "=SUM(C2:C12)", "G2": "=SUM(C2:C13)"},
    ],
)
def test_a_constraint_on_a_deliberate_subset_is_not_reported(cells):
    made = make_budget_model()
    diagnosis = replace(made, constraints=[*made.constraints, ("G3", "<=", 99)]).check(cells)
    kinds = {finding.kind for finding in diagnosis.findings}
    assert kinds <= {"not_optimal", "broken_constraint"} and diagnosis.notes == []


@pytest.mark.parametrize(
    ("name", "verdict", "status"),
    [
        ("transport", "passed", 0),
        ("log10_flipped", "passed_with_notes", 0),
        ("slid_cap", "failed", 1),
    ],
)
def test_the_verdict_agrees_with_the_findings(cli, name, verdict, status):
    exit_status, output = cli("check", CASES / f"{name}.xlsx")
    assert exit_status == status and ("No faults found" in output) == (verdict == "passed")
    assert json.loads(cli("check", CASES / f"{name}.xlsx", "--json")[1])["verdict"] == verdict


@pytest.mark.parametrize("options", [{}, {"objective": "D12"}, {"objective": "F12"}])
def test_typed_weights_leave_no_changing_cells_to_suggest(options):
    message = refusal(xlbuild.check, CASES / "typed_weights.xlsx", **options)
    assert "typed into the formulas, as in Sheet!C2" in message and "B2" not in message


@pytest.mark.parametrize("row", [2, 3, 30, 60, 61])
def test_an_odd_formula_does_not_turn_data_into_changing_cells(row):
    cells = {f"C{row}": f"=$H$1+A{row}*$H$2"}
    message = refusal(sound.logistic().check, cells, stored=False)
    assert message.endswith("--objective H4 --changing H1:H2")


@pytest.mark.parametrize("start", [[0, 0], [-1, 0.3], [-30.3, 6], [3, -0.5]])
@pytest.mark.parametrize("non_negative", [False, True])
@pytest.mark.parametrize(
    ("formula", "goal", "kind"),
    [
        ("=SUM(E2:E61)", "min", "minimised"),
        ("=-2*SUM(E2:E61)", "max", "maximised"),
        ("=PRODUCT(F2:F61)", "min", "minimised"),
    ],
)
def test_separated_data_with_a_reversed_goal_gets_both_causes(
    formula, goal, kind, non_negative, start
):
    outcomes = (sound.outcomes(0)[0] > 5) * 1
    cells = {"B2:B61": outcomes, "F2:F61": "=IF(B2=1,D2,1-D2)", "H1:H2": start, "H4": formula}
    diagnosis = replace(sound.logistic(), goal=goal, non_negative=non_negative).check(cells)
    assert said(diagnosis.findings) == [(kind, "H4"), ("runs_away", "H4")]


@pytest.mark.parametrize("is_separated", [False, True])
def test_bounds_on_the_coefficients_do_not_hide_a_reversed_goal(is_separated):
    cells = {"B2:B61": (sound.outcomes(0)[0] > 5) * 1} if is_separated else {}
    bounds = [("H1:H2", ">=", -50), ("H1:H2", "<=", 50)]
    diagnosis = replace(sound.logistic(), goal="min", constraints=bounds).check(cells)
    assert said(diagnosis.findings)[0] == ("minimised", "H4")
