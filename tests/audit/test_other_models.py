"""`check` on models that are no logistic regression. A false accusation is worse than silence."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import optimize

from tests.audit import sound_models as sound
from tests.audit.making import Made, said
from tests.audit.sound_models import MODELS

NOTES = {
    "least_squares_kept_non_negative": [("held_at_zero", "G2")],
    "with_rows_held_out": [("rows_left_out", "D32")],
}


def unsolved(made):
    """Its changing cells, well away from their best values."""
    places = made.names.get(made.changing, made.changing).split(",")
    return {place: np.array(made.cells[place], float) * 0.6 + 0.02 for place in places}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", MODELS)
def test_a_sound_model_is_at_its_optimum_and_is_not_accused(name, seed):
    made = MODELS[name](seed)
    found = made.check()
    assert (found.at_optimum, found.unchecked, found.findings) == (True, "", [])
    assert said(found.notes) == NOTES.get(name, [])
    assert found.value == approx(made.best, rel=1e-7, abs=1e-8) == found.best


@pytest.mark.parametrize("name", MODELS)
def test_unsolved_it_is_told_only_to_run_solver_and_its_optimum_is_found(name):
    made = MODELS[name]()
    found = made.check(unsolved(made))
    assert found.at_optimum is False and found.best == approx(made.best, rel=1e-5, abs=1e-8)
    assert [one.kind for one in found.findings] in (["not_optimal"], ["broken_constraint"])


@pytest.mark.slow
@settings(max_examples=25)
@given(
    st.sampled_from(sorted(MODELS.keys() - NOTES.keys())),
    st.integers(3, 200),
)
def test_no_data_makes_a_sound_model_faulty(name, seed):
    assert MODELS[name](seed).check().findings == []


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("least_squares", {"C9": "=$G$1+$G$2*A8"}, ("out_of_step", "C9")),
        ("least_squares", {"D9": 0.25}, ("out_of_step", "D9")),
        ("least_squares", {"D32": "=SUM(D2:D30)"}, ("short_range", "D32")),
        ("least_squares", {"C2:C31": "=$G$1+G2*A2"}, ("slid", "C31")),
        ("least_squares", {"D2:D31": "=(B2-$C$2)^2"}, ("anchored", "D3")),
        ("least_squares", {"C2:C31": "=$G$1+$G$2*SUM(A2)", "A9": "4.5"}, ("text_as_zero", "A9")),
        ("least_squares", {"G1": "=1/0"}, ("error", "G1")),
        ("exponential_smoothing", {"B12": "=$F$1*A12+(1-$F$1)*B11"}, ("out_of_step", "B12")),
        ("product_mix", {"F3:F8": "=SUMPRODUCT(B2:E2,B3:E3)"}, ("slid", "F8")),
        ("product_mix", {"B2:E2": 0}, ("not_optimal", "F3")),
        ("product_mix", {"B2:E2": 500}, ("broken_constraint", "F4")),
        ("product_mix", {"H4": -1}, ("infeasible", "F4")),
        ("product_mix", {"B4:B8": 0}, ("no_optimum", "F3")),
        ("product_mix", {"F6": "=B2/0"}, ("error", "F6")),
        ("knapsack", {"C2:C11": 0.1}, ("broken_constraint", "C2")),
        ("logistic", {"C2:C61": "=$H$1+$H$2*$A$2"}, ("anchored", "C3")),
        ("logistic", {"E2:E61": "=LN(IF($B$2=1,D2,1-D2))"}, ("anchored", "E3")),
        ("least_squares_in_tiny_units", {"G1:G2": 0}, ("not_optimal", "D32")),
        ("logistic", {"B9": "yes?"}, ("text_as_zero", "B9")),
        ("logistic", {"B2:B61": "=(A2>5)*1"}, ("runs_away", "H4")),
        ("logistic", {"B2:B61": "=(A2>5)*1", "H1:H2": [-30.3, 6]}, ("runs_away", "H4")),
    ],
)
def test_their_slips_are_still_found(name, cells, expected):
    assert said(MODELS[name]().check(cells).findings)[0] == expected


@pytest.mark.parametrize("start", [0, -12])
@pytest.mark.parametrize("group", ["=$H$3*F2", "=$H$3*(1-F2)"])
def test_one_group_without_events_leaves_no_optimum(start, group):
    made = sound.logistic()
    is_in_group = (sound.outcomes(0)[1] == 0) & (np.arange(60) % 3 == 0)
    cells = {"F2:F61": is_in_group * 1, "H3": start, "C2:C61": f"{group}+$H$1+$H$2*A2"}
    if "1-" in group:
        cells |= {"H3": -start, "H1": made.cells["H1:H2"][0] + start}
    assert said(replace(made, changing="H1:H3").check(cells).findings) == [("runs_away", "H4")]


@pytest.mark.parametrize("non_negative", [False, True])
def test_a_least_squares_fit_that_is_maximised_has_no_optimum(non_negative):
    found = replace(sound.least_squares(), goal="max", non_negative=non_negative).check({"G2": 1})
    assert said(found.findings) == [("no_optimum", "D32")]


@pytest.mark.parametrize(
    "name",
    ["logistic", "logistic_with_a_formula_for_each_outcome", "logistic_with_a_running_total"],
)
def test_the_non_negative_option_is_a_fault_in_a_likelihood(name):
    found = replace(MODELS[name](), non_negative=True).check({"H1:H2": [0, 0.1]})
    assert said(found.findings) == [("non_negative", "H1"), ("not_optimal", "H4")]


@pytest.mark.parametrize("unit", [1e3, 1e6, 1e9])
def test_the_non_negative_option_is_seen_however_small_the_slope(unit):
    x, y = sound.outcomes(0)
    cells = {"A2:A61": x * unit, "B2:B61": 1 - y, "H1:H2": [np.log(1 / y.mean() - 1), 0]}
    found = replace(sound.logistic(), non_negative=True).check(cells)
    assert said(found.findings) == [("non_negative", "H2"), ("not_optimal", "H4")]
    x, y = sound.points(0)
    cells = {"A2:A31": x * unit, "G1:G2": [y.mean(), 0]}
    found = replace(sound.least_squares(), non_negative=True).check(cells)
    assert found.at_optimum and said(found.notes) == [("held_at_zero", "G2")]


@pytest.mark.parametrize("start", [[0.4, 1], [0.5, 0.1], [0.5, 0.03]])
def test_that_option_is_no_fault_in_a_cell_that_is_only_squared(start):
    density = "=LN(EXP(-0.5*((A2-$E$1)/$E$2)^2)/SQRT(2*PI()*$E$2^2))"
    found = sound.normal_likelihood_above_zero().check({"B2:B31": density, "E1:E2": start})
    assert said(found.findings) == [("not_optimal", "E4")]


@pytest.mark.parametrize(
    ("formula", "goal", "of_log_likelihood"),
    [
        ("=PRODUCT(F2:F61)", "max", np.exp),
        ("=-PRODUCT(F2:F61)", "min", lambda total: -np.exp(total)),
        ("=EXP(SUM(E2:E61))", "max", np.exp),
        ("=-2*LN(PRODUCT(F2:F61))", "min", lambda total: -2 * total),
        ("=2*(SUM(E2:E61)+41)", "max", lambda total: 2 * (total + 41)),
        ("=1-SUM(E2:E61)/-41", "max", lambda total: 1 + total / 41),
    ],
)
def test_a_likelihood_is_judged_alike_in_any_form(formula, goal, of_log_likelihood):
    made = replace(sound.logistic(), goal=goal)
    cells = {"F2:F61": "=IF(B2=1,D2,1-D2)", "H4": formula}
    for options in ({}, {"stored": False, "objective": "H4", "changing": "H1:H2"}):
        found = made.check(cells, **options)
        assert found.at_optimum and found.findings == []
        found = made.check(cells | {"H1:H2": 0}, **options)
        assert said(found.findings) == [("not_optimal", "H4")]
        assert found.best == approx(of_log_likelihood(made.best), rel=1e-6, abs=0)
    wrong_goal, kind = ("min", "minimised") if goal == "max" else ("max", "maximised")
    assert said(replace(made, goal=wrong_goal).check(cells).findings) == [(kind, "H4")]


def test_a_log_likelihood_above_zero_is_maximised_when_no_goal_is_stored():
    made = sound.normal_likelihood_above_zero()
    assert made.check(stored=False, objective="E4", changing="E1:E2").at_optimum


def test_a_profit_with_logarithms_in_it_may_stop_as_short_as_solver_allows():
    made = sound.prices_under_constant_elasticity()
    found = made.check({"B2:B7": made.cells["B2:B7"] * 1.001})
    assert found.at_optimum and made.best - found.value > 0.1


def test_a_figure_that_is_the_same_for_every_case_may_be_read_from_the_first():
    cells = {"G2:G61": 1, "C2:C61": "=$H$1*$G$2+$H$2*A2"}
    assert sound.logistic().check(cells).findings == []


@pytest.mark.parametrize("objective", ["=A1+A2", "=A1^2+A1*A2"])
@pytest.mark.parametrize(
    ("constraints", "cell"),
    [
        ([("A1", "<=", -3)], "A1"),
        ([("A1", "<=", -3), ("A1:A2", "int", "integer")], "A1"),
        ([("A1", ">=", 0.2), ("A1", "<=", 0.8), ("A1:A2", "int", "integer")], "A1"),
        ([("B1", ">=", 5), ("A1:A2", "bin", "binary")], "B1"),
    ],
)
def test_constraints_that_cannot_be_kept_are_named(objective, constraints, cell):
    made = Made({"A1:A2": 1, "B1": objective}, "B1", "A1:A2", "min", np.nan, constraints, True)
    assert said(made.check().findings) == [("infeasible", cell)]


def test_a_small_target_is_not_reached_from_afar():
    made = Made({"A1": 8, "B1": "=A1/10000"}, "B1", "A1", "reach", 8e-4, settings={"val": "8e-4"})
    assert made.check().at_optimum and made.check({"A1": 1}).at_optimum is False


def test_a_saddle_is_no_optimum():
    made = Made({"A1:A2": 0, "B1": "=(A1*A2-3)^2+1"}, "B1", "A1:A2", "min", 1)
    found = made.check()
    assert found.at_optimum is False and found.best == approx(1)


@pytest.mark.slow
def test_whole_numbers_may_stop_as_short_as_solver_allows():
    cells = {"A1": 199, "B1": "=A1*5"}
    constraints = [("A1", "int", "integer"), ("A1", "<=", 200)]
    made = Made(cells, "B1", "A1", "max", 1_000, constraints)
    assert made.check().at_optimum
    assert replace(made, settings={"tol": "0"}).check().at_optimum is False


def test_the_search_among_whole_numbers_prints_nothing(capfd):
    """On these figures, the HiGHS in SciPy 1.17 prints a line of its own."""
    random = np.random.default_rng(3)
    cells = {"B2:K2": 0, "B3:K3": random.uniform(1, 1e3, 10)}
    cells["B4:K9"] = random.uniform(0, 1, (6, 10)) * 10.0 ** random.integers(-2, 5, (6, 10))
    cells |= {"N4:N9": random.uniform(1e4, 1e6, 6), "L3:L9": "=SUMPRODUCT($B$2:$K$2,B3:K3)"}
    constraints = [("L4:L9", "<=", "N4:N9"), ("B2:G2", "int", "integer")]
    found = Made(cells, "L3", "B2:K2", "max", np.nan, constraints, True).check()
    assert said(found.findings) == [("not_optimal", "L3")] and capfd.readouterr() == ("", "")


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_data_that_overflows_prints_no_warning():
    assert sound.least_squares().check({"A2:A33": 1e308}).findings[0].kind == "error"


def test_a_gap_among_the_cases_is_noted():
    assert said(sound.logistic().check({"A9": None}).notes) == [("gap_as_zero", "A9")]


def least_absolute_deviations():
    (x, y), made = sound.points(0), sound.least_squares()
    columns = np.hstack([np.column_stack([x * 0 + 1, x]), np.eye(30), -np.eye(30)])
    bounds = [(None, None)] * 2 + [(0, None)] * 60
    best = optimize.linprog([0, 0] + [1] * 60, A_eq=columns, b_eq=y, bounds=bounds)
    return replace(made, cells=made.cells | {"D2:D31": "=ABS(B2-C2)", "G1:G2": best.x[:2]})


@pytest.mark.parametrize(
    ("made", "reason"),
    [
        (least_absolute_deviations(), "corners"),
        (
            Made(
                {"A1:A2": 1, "Two!A1:A2": 1, "B1": "=SUMXMY2(A1:A2,Two!A1:A2)"},
                "B1",
                "A1",
                "min",
                0,
            ),
            "the engine cannot work out Sheet!B1",
        ),
        (Made({"A1": 3.2, "B1": "=ROUND(A1-3,0)^2"}, "B1", "A1", "min", 0), "steps"),
        (Made({"A1": 1, "B1": "=A1^2+RAND()"}, "B1", "A1", "min", 0), "RAND"),
        (Made({"A1": 1, "B1": "=A1^2"}, "B1", "A1", "min", 0, [("A1", ">=", "0+RAND()")]), "RAND"),
        (Made({"A1": 1, "B1": "=A1^2+B2", "B2": "=B1/2"}, "B1", "A1", "min", 0), "circular"),
        (Made({"A1": 1, "B1": "=A1^2+1"}, "B1", "A1", "reach", 0), "target"),
        (
            Made({"A1": 3, "B1": "=(A1-3)^2"}, "B1", "A1", "min", 0, [("A1", "int", "integer")]),
            "whole numbers",
        ),
        (
            Made({"A1:A2": [1, 2], "B1": "=A1-A2"}, "B1", "A1:A2", "min", 0, [("A1:A2", "dif", 0)]),
            "different",
        ),
    ],
)
def test_the_rest_is_not_judged_and_not_accused(made, reason):
    found = made.check()
    assert (found.at_optimum, found.findings) == (None, []) and reason in found.unchecked
