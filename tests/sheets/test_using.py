"""The sheets that use a fitted model, as they are built."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx

import xlbuild
from tests.books import Book
from tests.live.lessons import study
from tests.model.ordinary import COUNTINGS, TERMS, example
from tests.programs import disagreements, recalculated, validation_errors
from tests.samples import refusal, write_lesson
from tests.sheets import using
from tests.sheets.using import USING, fit_of, near

FRAME = study(90).assign(flag=lambda frame: frame.tries % 2)
FRAME.loc[:14, "group"] = "north"  # the commonest level is the reference
FIRST_ROW = 6
DOSES = pd.DataFrame(
    {"dose": [1.0, 2, 3, 4, 5, 6], "n": [20, 25, 0, 18, 30, 22], "hit": [0, 7, 0, 8, 21, 19]}
)


def build(predictors, frame=FRAME, sheets=USING, **options):
    options = {"outcome": "won", "room": 3, "force": True, "missing": "none"} | options
    return xlbuild.build(data=frame, predictors=predictors, sheets=sheets, **options)


def one_row_for_each_case(groups):
    cases = groups.loc[groups.index.repeat(groups.n)]
    return cases.assign(won=(cases.groupby(level=0).cumcount() < cases.hit) * 1).reset_index()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("predictors", "formula", "names", "fitter"),
    [
        ("hours", "hours", ["hours"], "mle"),
        ("group", "group", ["group"], "irls"),
        (
            "hours*group,ln(income)",
            "hours*group+np.log(income)",
            ["hours", "group", "income"],
            "mle",
        ),
        (
            "hours,hours^2,flag*income",
            "hours+I(hours**2)+flag*income",
            ["hours", "flag", "income"],
            "irls",
        ),
        (
            "sqrt(income),income:log10(hours+1)",
            "np.sqrt(income)+income:np.log10(hours+1)",
            ["income", "hours"],
            "mle",
        ),
    ],
)
def test_against_statsmodels(predictors, formula, names, fitter):
    made = build(predictors, sheets=f"{fitter},{USING}")
    book, fit = Book(made.key), fit_of(formula, FRAME)
    using.assert_decisions(book, fit.fittedvalues, FRAME.won)
    using.assert_average_effects(book, fit, FRAME, names)
    # A VIF depends on how the terms are centred, so it is that of the sheets' own columns.
    terms = np.column_stack([book[f"{fitter}_1.x{at}"] for at in range(1, len(fit.params))])
    own = sm.GLM(FRAME.won, sm.add_constant(terms), sm.families.Binomial()).fit(tol=1e-13)
    using.assert_bins_and_inflation(book, own)
    using.assert_influence(book, fit, FRAME.index + FIRST_ROW)
    assert xlbuild.verify(made.key).sound


def test_a_step_in_a_curve_with_a_partner():
    book = Book(build("hours*income,hours^2", sheets="effects").key)
    before = pd.DataFrame({"hours": [book["effects_1.start1"]], "income": book["effects_1.start2"]})
    fit = fit_of("hours*income+I(hours**2)", FRAME)
    assert [book["effects_1.step1"], book["effects_1.step2"]] == [1, 10_000]
    using.assert_step(book, 0, fit, before, before.assign(hours=before.hours + 1))
    using.assert_step(book, 1, fit, before, before.assign(income=before.income + 10_000))


def test_the_three_measures_of_a_two_by_two_table():
    book = Book(build("flag", sheets="effects").key)
    table = sm.stats.Table2x2(pd.crosstab(FRAME.flag, FRAME.won).to_numpy()[::-1, ::-1])
    assert book["effects_1.odds_ratio"] == approx(table.oddsratio)
    assert book["effects_1.risk_ratio"] == approx(table.riskratio)
    assert book["effects_1.risk_difference"] == approx(book["effects_1.ame"])
    assert book["effects_1.ame"] == approx(FRAME.groupby("flag").won.mean().diff()[1])


@pytest.mark.slow
@pytest.mark.parametrize("terms", ["sqrt(hours),income", "hours,sqrt(hours),income"])
def test_a_root_has_no_average_slope_while_some_case_is_at_zero(terms):
    book = Book(build(terms, FRAME.assign(hours=FRAME.hours.round()), "effects").key)
    assert book["effects_1.ame"][0] == "–" and book["effects_1.ame"][1] > 0
    assert "no average slope" in book["effects_1.reading1"]
    empty_at_zero = build(
        "sqrt(dose)", DOSES.assign(dose=[1.0, 2, 0, 4, 5, 6]), "effects", outcome="hit", trials="n"
    )
    cases = one_row_for_each_case(DOSES)
    using.assert_average_effects(
        Book(empty_at_zero.key), fit_of("np.sqrt(dose)", cases), cases, ["dose"]
    )


@pytest.mark.slow
def test_grouped_counts_are_taken_as_their_cases_but_influence_is_by_row():
    book, cases = (
        Book(build("dose", DOSES, outcome="hit", trials="n").key),
        one_row_for_each_case(DOSES),
    )
    fit = fit_of("dose", cases)
    using.assert_decisions(book, fit.fittedvalues, cases.won)
    using.assert_average_effects(book, fit, cases, ["dose"])
    using.assert_bins_and_inflation(book, fit)
    groups = DOSES[DOSES.n > 0]
    counts = np.column_stack([groups.hit, groups.n - groups.hit])
    by_row = sm.GLM(counts, sm.add_constant(groups.dose), sm.families.Binomial()).fit(tol=1e-13)
    cook = np.asarray(by_row.get_influence().cooks_distance[0])
    assert book["diagnostics_1.cook"] == near(np.insert(cook, 2, 0))
    assert book["diagnostics_1.deviance_residual"] == near(np.insert(by_row.resid_deviance, 2, 0))
    assert book["diagnostics_1.top_data_row"] == list(groups.index[np.argsort(-cook)] + FIRST_ROW)


@pytest.mark.slow
def test_a_saturated_model_names_no_row():
    book = Book(build("dose", DOSES[3:5], outcome="hit", trials="n").key)
    assert book["diagnostics_1.leverage"] == near([1, 1])
    assert set(book["diagnostics_1.top_data_row"]) == {"–"}
    assert "no row has" in book["diagnostics_1.reading"]


@pytest.mark.parametrize("seed", range(2))
def test_tied_scores_give_the_same_in_any_order(seed):
    frame = FRAME.assign(hours=(FRAME.hours / 4).round()).sample(frac=1, random_state=seed)
    book, fit = Book(build("hours", frame, "decide,diagnostics").key), fit_of("hours", frame)
    using.assert_decisions(book, fit.fittedvalues, frame.won)
    using.assert_bins_and_inflation(book, fit)
    using.assert_influence(book, fit, np.arange(len(frame)) + FIRST_ROW)


def test_rare_events_get_finer_cutoffs():
    groups = DOSES.assign(n=DOSES.n * 40)
    book, cases = (
        Book(build("dose", groups, "decide", outcome="hit", trials="n").key),
        one_row_for_each_case(groups),
    )
    assert book["decide_1.reach"] == 0.05
    using.assert_decisions(book, fit_of("dose", cases).fittedvalues, cases.won)


@pytest.mark.slow
def test_a_holdout_judges_on_the_test_rows_and_diagnoses_the_others():
    frame = FRAME.assign(part=np.where(np.arange(len(FRAME)) < 60, "fit", "test"))
    book, fit = (
        Book(build("hours,income", frame, holdout="part=test").key),
        fit_of("hours+income", frame[:60]),
    )
    using.assert_decisions(book, fit.predict(frame[60:]), frame.won[60:])
    using.assert_average_effects(book, fit, frame[:60], ["hours", "income"])
    using.assert_influence(book, fit, np.arange(60) + FIRST_ROW)
    assert "Judged on the test rows" in book.text()


@pytest.mark.parametrize(
    ("worth", "words", "best"),
    [
        ((5, 1, 0, 0), "act on everyone", "all"),
        ((0, -2, 0, 0), "act on no one", "none"),
        ((1, 2, 1, 2), "changes nothing", "all"),
        ((0, 1, 1000, 0), "as negative numbers", "none"),
    ],
)
def test_payoffs_that_leave_no_cutoff(worth, words, best):
    names = "true_positive", "false_positive", "false_negative", "true_negative"
    settings = "".join(f"{name} = {value}\n" for name, value in zip(names, worth, strict=True))
    book = Book(xlbuild.build(write_lesson(f'sheets = ["decide"]\n[settings]\n{settings}')).key)
    assert book["decide_1.theory_cutoff"] == book["decide_1.theory_value"] == "–"
    assert words in book["decide_1.theory_note"]
    assert book["decide_1.best_value"] == book[f"decide_1.{best}_value"]


@pytest.mark.slow
def test_the_student_copy_waits_for_solver():
    book = Book(build("hours*group").student)
    waiting = {
        "decide": "best_cutoff best_value your_value gain lift probability",
        "effects": "ame ame_se effect1 ratio_step risk_ratio other_risk_ratio",
        "diagnostics": "cook leverage deviance_residual top_data_row vif bin_residual",
        "predict": "list_probability list_expected",
    }
    by_case = {"probability", "effect1", "cook", "leverage", "deviance_residual"}
    for kind, names in waiting.items():
        assert book[f"{kind}_1.status2"].startswith("► Run Solver")
        for name in names.split():
            shown = set(using.listed(book[f"{kind}_1.{name}"])) - {"", None}
            assert shown == (set() if name in by_case else {"–"}), name


@pytest.mark.slow
@pytest.mark.parametrize("holdout", ["", '[data]\nholdout = "30%"'])
def test_a_class_set(holdout):
    lesson = write_lesson(f"sheets = {USING.split(',')}\n{holdout}")
    xlbuild.build_class(lesson, students=2, seed=1, output="week")
    book = Book("week/keys/lesson-s002-key.xlsx")
    columns = {name: book[f"data.v{at}"] for at, name in enumerate(["passed", "hours", "income"])}
    frame = pd.DataFrame(columns).assign(won=lambda rows: (rows.passed == "yes") * 1)
    frame = frame[np.array(book["data.v3"]) == "training"] if holdout else frame
    using.assert_influence(book, fit_of("hours+income", frame), frame.index + FIRST_ROW)
    assert len(book["predict_1.list_probability"]) == 20
    assert all(xlbuild.verify(path).sound for path in Path("week").glob("*/lesson-s001*.xlsx"))


def test_a_template_sets_the_length_of_the_list():
    made = xlbuild.build(write_lesson('sheets = ["predict"]\n[settings]\nnew_cases = 2'))
    book = Book(made.key)
    assert book["predict_1.list_probability"][0] == approx(book["predict_1.probability"])
    assert len(book["predict_1.list_probability"]) == 2 and xlbuild.verify(made.key).sound


@pytest.mark.parametrize("kind", ["decide", "diagnostics"])
def test_too_many_groups_to_rank_are_refused(kind):
    message = refusal(build, "hours", study(2_001), kind, outcome="hits", trials="tries")
    assert "at most 2,000 rows of grouped data" in message


@pytest.mark.parametrize("seed", range(0, len(TERMS), 2))
def test_ordinary_data_passes_the_builds_own_check(seed):
    frame, options, maximum = example(
        seed, list(TERMS)[seed + 1], COUNTINGS[seed // 2 % 6], "usual"
    )
    made = xlbuild.build(data=frame, sheets=USING, room=2, **options)
    assert made.models[0].log_likelihood == approx(maximum)


@pytest.mark.slow
def test_libreoffice_agrees_with_every_cached_value():
    frame = study(130).assign(flag=lambda rows: rows.tries % 2)
    builds = [
        build("hours*group,ln(income),flag", frame, output="terms"),
        build("hours", frame, f"irls,{USING}", holdout="30%", output="held"),
        build("sqrt(dose)", DOSES, outcome="hit", trials="n", output="grouped"),
        build("dose", DOSES[3:5], outcome="hit", trials="n", output="saturated"),
    ]
    paths = [made.key.rename(f"key{at}.xlsx") for at, made in enumerate(builds)]
    paths.append(builds[0].student.rename("student.xlsx"))
    for ours, theirs in zip(paths, recalculated(*paths), strict=True):
        assert disagreements(ours, theirs) == {}, ours
    assert validation_errors(paths[0]) == []
