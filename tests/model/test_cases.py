"""Small made-up tables, with log likelihoods from statsmodels or SciPy."""

import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx

import xlbuild
from tests.books import Book, editing
from tests.programs import libreoffice
from tests.samples import ROOT, refusal, simulated

TABLES = ROOT / "tests" / "data" / "tables"
RIGHT = {
    "frequency": ("sprouted", "soil,watered", {"weight": "Freq"}, -130.01948),
    "yes_no_counts": ("yes", "dose", {"failures": "no"}, -109.39549),
    "proportions": ("share", "dose", {"trials": "n"}, -109.39549),
    "multinomial_counts": ("bus,bike,car", "size", {}, -105.01678),
    "threshold": ("grade", "hours", {"event": ">=7"}, -21.38065),
    "interaction": ("passed", "hours*mode", {}, -20.10496),
    "years": ("y", "year, year^2", {}, -265.68735),
    "ph": ("y", "ph, ph^2", {}, -189.02456),
    "one_row_per_site": ("y", "site", {"trials": "n"}, -82.63156),
    "zero_trials": ("y", "dose", {"trials": "n"}, -19.69642),
    "near_separation": ("y", "x", {}, -2.51109),
}


def build(name, outcome, predictors, **options):
    return xlbuild.build(
        data=TABLES / f"{name}.csv", outcome=outcome, predictors=predictors, **options
    )


@pytest.mark.slow
@pytest.mark.parametrize("name", RIGHT)
def test_each_table_gives_its_maximum(name):
    outcome, predictors, options, total = RIGHT[name]
    made = build(name, outcome, predictors, **options)
    assert made.models[0].log_likelihood == approx(total, abs=6e-6)
    verdict = xlbuild.verify(made.key)
    assert verdict.solved and verdict.models == made.models


@pytest.mark.parametrize("name, column", [("years", "year"), ("ph", "ph")])
def test_a_square_made_by_hand_is_that_term(name, column):
    frame = pd.read_csv(TABLES / f"{name}.csv")
    frame["square"] = (frame[column] ** 2).round(4)
    made = xlbuild.build(data=frame, outcome="y", predictors=[column, "square"])
    assert made.models[0].log_likelihood == approx(RIGHT[name][3], abs=6e-6)
    assert list(made.models[0].coefficients) == ["Intercept", column, "square"]
    assert "data.v2" not in Book(made.key)


def test_huge_counts_cost_nothing():
    made = build("huge_trials", "y", "dose", trials="n")
    assert list(made.models[0].coefficients.values()) == approx([-5.82529, 1.24781], abs=6e-6)


def test_no_association_has_slope_0_and_no_midpoint():
    made = build("no_association", "y", "treated")
    assert made.models[0].coefficients["treated"] == 0
    assert "Midpoint" not in Book(made.key).text()


def test_a_frequency_table_is_refused_until_its_weight_is_stated():
    assert '--weight "Freq"' in refusal(build, "frequency", "sprouted", "soil,watered")
    assert '--weight "Freq"' in refusal(build, "frequency", "sprouted", "soil")
    assert build("frequency", "sprouted", "soil,watered", weight="none").rows == 8


def test_a_frequency_table_is_known_without_a_telling_heading():
    frame = pd.read_csv(TABLES / "frequency.csv").rename(columns={"Freq": "seeds"})
    frame.insert(0, "row", range(1, 9))
    message = refusal(xlbuild.build, data=frame, outcome="sprouted", predictors="soil,watered")
    assert '--weight "seeds"' in message


def test_new_finds_the_weight():
    xlbuild.new_template("seeds.toml", data=TABLES / "frequency.csv")
    assert Book(xlbuild.build("seeds.toml").key)["mle_1.cases"] == 230


def test_survey_weights_are_refused():
    message = refusal(build, "survey_weights", "passed", "hours", weight="w")
    assert "row 2" in message and "Survey weights" in message


def test_the_other_outcome_is_not_taken_for_the_trials():
    assert "--failures" in refusal(build, "yes_no_counts", "yes", "dose")
    assert "--failures" in refusal(build, "yes_no_counts", "yes", "dose", trials="no")


def test_percentages_and_two_listed_columns_give_the_same_fit():
    frame = pd.read_csv(TABLES / "proportions.csv")
    frame["share"] = frame.share.map("{:.0%}".format)
    fits = [
        xlbuild.build(data=frame, outcome="share", trials="n", predictors="dose"),
        build("yes_no_counts", ["yes", "no"], "dose"),
    ]
    assert [one.models[0].log_likelihood for one in fits] == approx([-109.39549] * 2, abs=6e-6)


def test_a_share_that_no_count_gives_is_refused():
    frame = pd.read_csv(TABLES / "proportions.csv").assign(n=10)
    message = refusal(xlbuild.build, data=frame, outcome="share", trials="n", predictors="dose")
    assert "row 2" in message and "whole number" in message


@pytest.mark.parametrize("event", ["≥ 7", ">6.5", "7,8,9,10", [7, 8, 9, 10]])
def test_each_way_of_naming_the_event(event):
    made = build("threshold", "grade", "hours", event=event, sheets="mle")
    assert made.models[0].log_likelihood == approx(-21.38065, abs=6e-6)


def test_a_value_that_looks_like_a_comparison_is_that_value():
    frame = pd.read_csv(TABLES / "threshold.csv")
    frame["grade"] = (frame.grade >= 7).map({True: ">50K", False: "<=50K"})
    made = xlbuild.build(data=frame, outcome="grade", event=">50K", predictors="hours")
    assert made.models[0].coefficients["hours"] > 0 and made.event == "grade = >50K"


@pytest.mark.parametrize("heading, others", [("Freq", {}), ("number of loans", {"year": 1990})])
def test_a_sparse_frequency_table_is_refused_too(heading, others):
    cases = simulated(400).assign(hours=lambda frame: frame.hours * 10 // 1)
    table = cases.groupby(["hours", "group", "passed"]).size().rename(heading).reset_index()
    for predictors in ("hours,group", "group"):
        message = refusal(
            xlbuild.build, data=table.assign(**others), outcome="passed", predictors=predictors
        )
        assert f'--weight "{heading}"' in message


def test_a_count_among_a_cases_own_columns_is_no_frequency():
    cases = simulated(400).assign(count=lambda frame: frame.index % 5)
    assert xlbuild.build(data=cases, outcome="passed", predictors="group").rows == 400


@pytest.mark.parametrize("name", ["yes_no_counts", "zero_trials"])
def test_new_finds_counted_outcomes(name):
    xlbuild.new_template("counts.toml", data=TABLES / f"{name}.csv")
    assert xlbuild.build("counts.toml").models[0].log_likelihood == approx(RIGHT[name][3], abs=6e-6)


@pytest.mark.parametrize(
    ("events", "others"), [("ncases", "ncontrols"), ("N_dead", "N_alive"), ("positive", "negative")]
)
def test_headings_of_counts_may_start_with_n(events, others):
    counts = {"dose": [1, 2, 3, 4], events: [0, 2, 3, 7], others: [20, 17, 12, 9]}
    pd.DataFrame(counts).to_csv("counts.csv", index=False)
    (note,) = xlbuild.new_template("counts.toml", data="counts.csv").notes
    assert note.endswith(f'outcome "{events}"; failures "{others}"; predictors "dose".')
    assert xlbuild.build("counts.toml").event == f"{events} out of {events} + {others}"
    options = {"data": "counts.csv", "outcome": events, "trials": others, "predictors": "dose"}
    assert "with --failures" in refusal(xlbuild.build, **options)


@pytest.mark.slow
@pytest.mark.parametrize("rows", [500, 3_000])
def test_an_exactly_null_effect_builds(rows):
    frame = pd.DataFrame({"arm": ["a", "b"] * (rows // 2), "y": [1] * 124 + [0] * (rows - 124)})
    made = xlbuild.build(
        data=frame, outcome="y", predictors="arm", sheets="compare,models,classify"
    )
    assert Book(made.key)["mle_1.lr_p"] == approx(1, abs=1e-4)


def test_a_missing_code_in_a_cut_outcome_is_refused():
    frame = pd.read_csv(TABLES / "threshold.csv")
    frame.loc[[2, 5], "grade"] = 99
    options = {"data": frame, "outcome": "grade", "event": ">=7", "predictors": "hours"}
    assert "--missing 99" in refusal(xlbuild.build, **options)
    assert xlbuild.build(missing=99, **options).rows == 38


@pytest.mark.slow
def test_a_stated_code_that_is_typed_in_later_withholds_the_figures():
    made = build("code_999", "passed", "hours,sleep", missing=999, sheets="irls")
    with editing(made.key, "edited.xlsx") as book:
        book.cells("data.v1")[1].value = 999
    (edited,) = libreoffice(["edited.xlsx"])
    assert "Cell B7 on the sheet Data holds a code" in Book(edited)["irls_1.status"]
    assert not xlbuild.verify(edited).sound


def fit_of_doses(heading, values, trials):
    frame = pd.DataFrame({heading: values, "n": trials, "dose": range(len(values))})
    made = xlbuild.build(data=frame, outcome=heading, trials="n", predictors="dose", sheets="mle")
    return list(made.models[0].coefficients.values())


@pytest.mark.parametrize(
    ("heading", "values", "trials", "events"),
    [
        ("Above the 90th percentile", [10, 20, 50, 70], 1000, [10, 20, 50, 70]),
        ("Scored 50% or more", [10, 20, 50, 70], 1000, [10, 20, 50, 70]),
        ("Passed2019%", [10, 20, 50, 70], 1000, [100, 200, 500, 700]),
        ("Dead (%)", [10, 20, 50, 70], 1000, [100, 200, 500, 700]),
        ("Dead (%)", [0.1, 0.3, 0.9, 1.6], 1000, [1, 3, 9, 16]),
        ("Dead (%)", [0.1, 0.3, 0.5, 0.9], 40, [4, 12, 20, 36]),
        ("pct_dead", [0.125, 0.371, 0.5, 0.9], 1000, [125, 371, 500, 900]),
    ],
)
def test_counts_percentages_and_shares_are_told_apart(heading, values, trials, events):
    counts = [[one, trials - one] for one in events]
    fit = sm.GLM(counts, sm.add_constant(range(4)), family=sm.families.Binomial()).fit()
    assert fit_of_doses(heading, values, trials) == approx(fit.params)


def test_small_percentages_that_could_be_shares_are_refused():
    message = refusal(fit_of_doses, "Dead (%)", [0.1, 0.3, 0.5, 0.9], 1000)
    assert 'row 1, column "Dead (%)": "0.1" could be 0.1% or 10%' in message


def test_a_listed_event_may_be_a_decimal_or_name_a_value_that_no_row_has():
    frame = simulated().assign(mark=[0.5, 1, 1.5, 2] * 20)
    options = {"data": frame, "outcome": "mark", "predictors": "hours", "sheets": "mle"}
    assert xlbuild.build(event="1,5", against_rest=True, **options).event == "mark = 1.5"
    made = xlbuild.build(event="1,2,33", **options)
    assert made.event == "mark = 1 or 2"
    assert 'The event includes "33", which no row has in "mark".' in made.notes


@pytest.mark.parametrize(("event", "which"), [(">5", "No"), ("<5", "Every"), ("1,2", "Every")])
def test_an_event_must_divide_the_cases(event, which):
    frame = simulated().assign(mark=[1, 2] * 40)
    message = refusal(xlbuild.build, data=frame, outcome="mark", event=event, predictors="hours")
    assert f'{which} value of "mark" counts as the event' in message
