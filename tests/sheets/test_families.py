"""The probit, Firth and ordinal sheets, against statsmodels and published figures."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from patsy import dmatrix
from pytest import approx
from scipy.optimize import minimize
from scipy.special import expit, ndtr

import xlbuild
from tests.books import Book, editing
from tests.families import FITS, LEVELS, OBJECTIVES, penalised, with_grades
from tests.programs import disagreements, libreoffice, recalculated, solve_in_gnumeric
from tests.samples import refusal, shared, write_lesson

TABS = {"probit": "Probit", "firth": "Firth", "ordinal": "Ordinal"}
MODELS = {
    "hours": "hours",
    "hours,income,group": "hours + income + south + west",
    "hours,hours^2,group": "hours + I(hours**2) + south + west",
    "hours*group": "hours + south + west + hours:south + hours:west",
}


def study(rows=120):
    frame = with_grades(rows)
    flags = {"south": frame.group == "south", "west": frame.group == "west"}
    return frame.assign(y=frame.passed == "yes", **flags).astype(dict.fromkeys(["y", *flags], int))


def build(kind, frame, predictors="hours", **options):
    usual = {"outcome": "stars" if kind == "ordinal" else "y", "sheets": kind, "force": True}
    return xlbuild.build(data=frame, predictors=predictors, **usual | options)


def outside_fit(kind, frame, formula):
    y = frame.stars - 1 if kind == "ordinal" else frame.y
    scaled = frame.assign(income=frame.income / 1_000)
    fit = FITS[kind](y.to_numpy(), np.asarray(dmatrix(formula, scaled)))
    names = dmatrix(formula, scaled).design_info.column_names
    units = np.ones(len(fit.params))
    if "income" in names:
        units[names.index("income") - len(names)] = 1_000
    return fit._replace(params=fit.params / units, bse=fit.bse / units)


def assert_same_fit(made, fit):
    ours = made.models[-1]
    assert sorted(ours.coefficients.values()) == approx(sorted(fit.params), rel=1e-5)
    assert sorted(ours.standard_errors.values()) == approx(sorted(fit.bse), rel=1e-4)


def endometrial(**options):
    path = shared("endometrial_separated.csv")
    return xlbuild.build(data=path, outcome="HG", predictors="NV,PI,EH", **options)


@pytest.mark.slow
@pytest.mark.parametrize("predictors", MODELS)
@pytest.mark.parametrize("kind", FITS)
def test_numbers_categories_and_terms(kind, predictors):
    made = build(kind, study(), predictors)
    assert_same_fit(made, outside_fit(kind, study(), MODELS[predictors]))
    student, key = xlbuild.verify(made.student), xlbuild.verify(made.key)
    assert (student.problems, student.solved, key.problems, key.solved) == ([], False, [], True)


@pytest.mark.slow
@pytest.mark.parametrize("kind", FITS)
def test_a_frequency_is_that_many_cases(kind):
    frame = study(60).assign(n=np.arange(60) % 4)
    made = build(kind, frame, "hours,group", weight="n")
    fit = outside_fit(kind, frame.loc[frame.index.repeat(frame.n)], "hours + south + west")
    assert_same_fit(made, fit)
    assert Book(made.key)[f"{kind}_1.{OBJECTIVES[kind]}"] == approx(fit.objective)
    assert Book(made.key)[f"{kind}_1.se"] == approx(fit.bse.tolist(), rel=1e-4)


@pytest.mark.parametrize("kind", FITS)
def test_held_out_rows_are_not_fitted(kind):
    frame = study().assign(part=np.where(np.arange(120) % 3, "fit", "test"))
    made = build(kind, frame, holdout="part=test")
    assert_same_fit(made, outside_fit(kind, frame[frame.part == "fit"], "hours"))
    assert xlbuild.verify(made.key).solved


def test_columns_of_counts_rise_from_left_to_right():
    frame = study(300).assign(hours=lambda rows: rows.hours.round())
    counts = pd.crosstab(frame.hours, frame.grade)[LEVELS].reset_index()
    made = build("ordinal", counts, outcome=LEVELS)
    assert_same_fit(made, outside_fit("ordinal", frame, "hours"))
    assert made.event == "low < fair < good < top"


def test_the_probit_of_blisss_beetles():
    """Dobson and Barnett give -34.94, 19.73 and a deviance of 10.12."""
    path = shared("beetles_grouped.csv")
    made = build("probit", path, "logdose", outcome="killed", trials="n")
    assert list(made.models[1].coefficients.values()) == approx([-34.94, 19.73], abs=0.005)
    assert Book(made.key)["probit_1.residual_deviance"] == approx(10.12, abs=0.005)


def test_a_probit_that_starts_at_scores_of_0():
    frame = pd.DataFrame({"hours": [1, 2, 3, 4, 5, 6], "y": [0, 0, 1, 0, 1, 1]})
    book = Book(build("probit", frame).student)
    assert book["probit_1.log_event"] == approx([np.log(0.5)] * 6)


def test_the_probits_curve_is_drawn_over_the_logits():
    frame = study()
    book = Book(build("probit", frame).key)
    grid = pd.DataFrame({"hours": book["probit_1.grid_x"]})
    probit, logit = (model("y ~ hours", frame).fit(disp=0) for model in (smf.probit, smf.logit))
    assert book["probit_1.curve_probit"] == approx(probit.predict(grid).tolist())
    assert book["probit_1.curve_logit"] == approx(logit.predict(grid).tolist())
    assert book["probit_1.times"] == approx((logit.params / probit.params).tolist())
    gap = abs(probit.predict(grid) - logit.predict(grid)).max()
    assert f"differ by {gap:.3f}." in book["probit_1.gap_reading"]
    assert [book["probit_1.aic"], book["probit_1.lr_p"]] == approx([probit.aic, probit.llr_pvalue])


def test_firths_fit_of_heinze_and_schempers_data():
    assert "--sheets firth" in refusal(endometrial)
    made = endometrial(sheets="firth")
    published = [3.77456, 2.92927, -0.03475, -2.60416]
    assert list(made.models[0].coefficients.values()) == approx(published, abs=5e-6)
    book = Book(made.key)
    assert book["firth_1.estimate"] == approx(published, abs=5e-6)
    assert (np.diff(book["firth_1.plain_gain"]) > 0).all()
    assert book["firth_1.strides"][np.argmax(book["firth_1.penalised_gain"])] == 0
    assert "no maximum" in book["firth_1.along_reading"]


def test_firth_adds_a_half_to_each_cell_of_a_two_by_two_table():
    table = pd.DataFrame({"x": [0, 0, 1, 1], "y": [0, 1, 0, 1], "n": [12, 5, 0, 7]})
    (fit,) = build("firth", table, "x", weight="n").models
    assert fit.coefficients["x"] == approx(np.log(7.5 / 0.5 * 12.5 / 5.5))


def test_firths_curves_are_the_two_likelihoods():
    frame = study(40).assign(y=lambda rows: (rows.hours > 6) * 1)
    book = Book(build("firth", frame).key)
    b, y = np.array(book["firth_1.estimate"]), frame.y.to_numpy()
    matrix = np.column_stack([np.ones(40), frame.hours])
    along = [b + moved * np.array([-book["firth_1.pivot"], 1]) for moved in book["firth_1.moved"]]
    gains = [penalised(one, y, matrix) - penalised(b, y, matrix) for one in along]
    assert book["firth_1.trial_slope"] == approx([one[1] for one in along])
    assert book["firth_1.penalised_gain"] == approx(np.maximum(-8, gains).tolist(), abs=1e-6)


@pytest.mark.slow
def test_of_two_peaks_solver_starts_above_the_lower_which_earns_no_tick():
    frame = pd.DataFrame({"hours": [1, 3, 5, 7, 8, 10, 11, 43], "y": [0, 0, 0, 0, 1, 1, 1, 1]})
    y, matrix = frame.y.to_numpy(), np.column_stack([np.ones(8), frame.hours])
    lower, higher = (
        minimize(lambda b: -penalised(b, y, matrix), start, method="Nelder-Mead", tol=1e-10)
        for start in ([-0.8, 0.07], [-4, 0.6])
    )
    assert -lower.fun < -higher.fun - 0.5
    made = build("firth", frame, missing="none")
    assert Book(made.key)["firth_1.estimate"] == approx(higher.x.tolist(), rel=1e-5)
    assert -lower.fun < Book(made.student)["firth_1.penalised_log_likelihood"] < -higher.fun
    assert xlbuild.verify(solve_in_gnumeric(made.student, "Firth")).solved
    with editing(made.student, "lower.xlsx") as book:
        book["firth_1.b0"], book["firth_1.b1"] = lower.x.tolist()
    (path,) = libreoffice(["lower.xlsx"])
    assert "lower peak" in Book(path)["firth_1.status"]
    assert Book(path)["firth_1.se"] == ["–", "–"] and not xlbuild.verify(path).solved


@pytest.mark.parametrize("cases", [10**4, 10**7])
def test_with_very_many_cases_firths_fit_is_the_plain_one(cases):
    made = build("firth", study().assign(n=cases), "hours,group", weight="n")
    plain = smf.logit("y ~ hours + group", study()).fit(disp=0).params
    assert sorted(made.models[0].coefficients.values()) == approx(sorted(plain), rel=1e-3)


def test_firth_says_so_if_nothing_separates():
    assert "both curves have a top" in Book(build("firth", study()).key)["firth_1.along_reading"]


def test_the_ordinal_curves_and_reading():
    made = build("ordinal", study(), outcome="grade", order={"grade": LEVELS})
    book, (*cuts, slope) = Book(made.key), outside_fit("ordinal", study(), "hours").params
    so_far = expit(np.subtract.outer(cuts, slope * np.array(book["ordinal_1.grid_x"])))
    for at, curve in enumerate(np.diff(so_far, axis=0, prepend=0, append=1)):
        assert book[f"ordinal_1.curve{at}"] == approx(curve.tolist(), abs=1e-6)
    assert f"odds of a higher outcome by {np.exp(slope):.3f}" in book.text()
    assert made.event == "grade in the order low < fair < good < top"


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        ("ordinal", {"outcome": "grade"}, '--order "grade=LOWEST'),
        ("ordinal", {"outcome": "grade", "order": {"grade": ["low"]}}, "List them all"),
        ("ordinal", {"outcome": "y"}, "needs three or more outcomes"),
        ("ordinal", {"predictors": "apart"}, '"apart" separates'),
        ("probit", {"outcome": "apart"}, "--sheets firth"),
        *((kind, {"predictors": ""}, "at least one predictor") for kind in FITS),
        ("firth", {"predictors": "hours,twice"}, "collinear"),
    ],
)
def test_refusals(kind, options, message):
    frame = study().assign(twice=lambda rows: 2 * rows.hours)
    frame["apart"] = (frame.stars == 4 if kind == "ordinal" else frame.hours > 6) * 1
    assert message in refusal(build, kind, frame, **options)


def test_a_level_may_lack_some_ordered_outcomes():
    frame = study().query("west == 0 or stars in (2, 3)")
    fit = outside_fit("ordinal", frame, "hours + south + west")
    assert_same_fit(build("ordinal", frame, "hours,group"), fit)


@pytest.mark.slow
def test_names_give_figures_in_the_original_units():
    frame, formula = study(), "hours + income"
    options = {"data": frame, "predictors": "hours,income"}
    offered = xlbuild.names(**options, outcome="stars", event=[3, 4], sheets="probit,firth,ordinal")
    values = {one.name: one.value for one in offered}
    for kind in FITS:
        fit = outside_fit(kind, frame.assign(y=(frame.stars > 2) * 1), formula)
        assert values[f"{{{kind}.b.income}}"] == approx(fit.params[-1], rel=1e-5)
        assert values[f"{{{kind}.se.hours}}"] == approx(fit.bse[-2], rel=1e-4)
    assert values["{ordinal.b.threshold2}"] == approx(fit.params[1], rel=1e-5)
    assert "{firth.or.hours}" in values and "{probit.or.hours}" not in values


def asking(kind, answer):
    lesson = write_lesson(f'[[questions]]\ntext = "?"\nanswer = "={answer}"', frame=study())
    outcome = "stars" if kind == "ordinal" else "y"
    return xlbuild.build(lesson, outcome=outcome, sheets=kind).questions[0].answer


def test_a_question_about_a_probits_case():
    b = outside_fit("probit", study(), "hours + income").params
    answer = asking("probit", "{probit.p(hours=5, income=40000)}")
    assert answer == approx(ndtr(b @ [1, 5, 40_000]))


def test_a_question_about_an_ordered_case():
    b = outside_fit("ordinal", study(), "hours + income").params
    low, high = expit(b[:2] - b[3:] @ [5, 40_000])
    assert asking("ordinal", "{p.2(hours=5, income=40000)}") == approx(high - low, rel=1e-5)


@pytest.mark.parametrize(
    ("kind", "answer", "message"),
    [
        ("probit", "{probit.or.hours}", "a probit has no odds ratios"),
        ("probit", "{probit.b2}", "b.income}"),
        ("ordinal", "{b2}", "b.income}"),
        ("firth", "{penalty}", "income"),
        ("ordinal", "{odds.4(hours=1, income=1)}", "has no odds"),
    ],
)
def test_questions_that_have_no_fair_answer(kind, answer, message):
    assert message in refusal(asking, kind, answer)


def hard_case(name):
    apart = study(40).assign(y=lambda rows: (rows.hours > 6) * 1)
    weighted = study(60).assign(n=np.arange(60) % 4)
    return {
        "separated": lambda: ("firth", endometrial(sheets="firth")),
        "completely separated": lambda: ("firth", build("firth", apart)),
        "terms": lambda: ("probit", build("probit", study(), "hours*group,income")),
        "ordered terms": lambda: ("ordinal", build("ordinal", study(), "hours*group,income")),
        "ordered weights": lambda: ("ordinal", build("ordinal", weighted, weight="n")),
        "probit weights": lambda: ("probit", build("probit", weighted, weight="n")),
    }[name]()


HARD_CASES = [
    "separated",
    "completely separated",
    "terms",
    "ordered terms",
    "ordered weights",
    "probit weights",
]


@pytest.mark.slow
@pytest.mark.parametrize("name", HARD_CASES)
def test_libreoffice_agrees_and_gnumeric_solves(name):
    kind, made = hard_case(name)
    ours = [made.student, made.key]
    for one, theirs in zip(ours, recalculated(*ours), strict=True):
        assert disagreements(one, theirs) == {}
    solved, objective = solve_in_gnumeric(made.student, TABS[kind]), f"{kind}_1.{OBJECTIVES[kind]}"
    assert Book(solved)[objective] == approx(Book(made.key)[objective], abs=1e-6)
    assert Book(solved)[f"{kind}_1.status"].startswith("✔")
    verdict = xlbuild.verify(solved)
    assert (verdict.problems, verdict.sheets[TABS[kind]]) == ([], True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "waiting"),
    [("probit", "log_event"), ("firth", "gradient1"), ("ordinal", "gradient2")],
)
def test_a_trial_far_from_the_maximum_skips_the_workings(kind, waiting):
    made = build(kind, study(), "hours,income")
    with editing(made.student, "trial.xlsx") as book:
        book[f"{kind}_1.b1"] = 0.3
    (path,) = libreoffice(["trial.xlsx"])
    book = Book(path)
    assert set(book[f"{kind}_1.{waiting}"]) == set(book[f"{kind}_1.covariance"]) == {"–"}
    if kind == "firth":
        assert book["firth_1.drawn"] is False and set(book["firth_1.plain_gain"]) == {-8}
    verdict = xlbuild.verify(path)
    assert (verdict.problems, verdict.solved) == ([], False)


@pytest.mark.slow
@pytest.mark.parametrize("kind", FITS)
def test_verify_sees_a_broken_row(kind):
    with editing(build(kind, study()).key, "broken.xlsx") as book:
        book.cells(f"{kind}_1.ll")[7].value = -0.5
    assert book.where(f"{kind}_1.ll", 7) in str(xlbuild.verify("broken.xlsx").problems[0])


@pytest.mark.slow
def test_the_probit_does_not_follow_the_logits_trials():
    with editing(build("probit", study()).key, "spoilt.xlsx") as book:
        book["mle_1.b1"] = "steep"
    book = Book(libreoffice(["spoilt.xlsx"])[0])
    assert book["probit_1.log_likelihood"] == approx(
        outside_fit("probit", study(), "hours").objective
    )
    assert "must be numbers" in book["probit_1.status"]
