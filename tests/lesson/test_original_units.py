"""Names that speak in the data's own units, and questions that would not."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx

import xlbuild
from tests.samples import refusal, shared, simulated, write_lesson

FRAME = simulated(150).assign(year=np.random.default_rng(2).integers(2000, 2021, 150))
FRAME["y"] = (FRAME.passed == "yes").astype(int)


def lesson(predictors, *answers, more=""):
    questions = ", ".join(f"{{text = 'Q', answer = '={answer}'}}" for answer in answers)
    text = f"models = [{{predictors = {predictors}}}]\nquestions = [{questions}]\n{more}"
    return write_lesson(text, frame=FRAME)


def answers_of(*arguments, **more):
    made = xlbuild.build(lesson(*arguments, **more), force=True)
    return [question.answer for question in made.questions]


def test_each_figure_of_a_term():
    fit = smf.logit("y ~ income + year + group", FRAME).fit(disp=0, tol=1e-12)
    case = fit.predict(pd.DataFrame({"income": [42_000], "year": 2019, "group": "west"}))[0]
    right = {
        "{b.income}": fit.params.income,
        "{b.intercept}": fit.params.Intercept,
        "{se.Intercept}": fit.bse.Intercept,
        "{z.year}": fit.tvalues.year,
        "{p_value.income}": fit.pvalues.income,
        "{or.group = West}": np.exp(fit.params["group[T.west]"]),
        "{mle.or_high.year}": np.exp(fit.conf_int()[1].year),
        "{p(income=42,000, group=west, year=2019)}": case,
        "{odds(year=2019, income=42000, group=West)}": case / (1 - case),
    }
    assert answers_of(["income", "year", "group"], *right) == approx(list(right.values()), rel=1e-6)


def test_terms_go_by_the_way_they_are_written():
    fit = smf.logit("y ~ hours*income + I(hours**2)", FRAME).fit(disp=0, tol=1e-12)
    found = answers_of(["hours*income", "hours^2"], "{b.hours^2}", "{b.income:hours}", "{b.hours}")
    assert found == approx(list(fit.params[["I(hours ** 2)", "hours:income", "hours"]]), rel=1e-6)
    assert "no single odds ratio" in refusal(answers_of, ["hours*income"], "{or.hours}")


def test_a_multinomial_model_names_its_outcome():
    fit = smf.mnlogit("g ~ income", FRAME.assign(g=pd.factorize(FRAME.group, True)[0])).fit(disp=0)
    path = lesson(["income"], "{b.west.income}", "{p.north(income=50000)}")
    made = xlbuild.build(path, outcome="group", sheets="multinomial")
    right = fit.params[1].income, fit.predict(pd.DataFrame({"income": [50_000]}))[0][0]
    assert [question.answer for question in made.questions] == approx(right, rel=1e-6)


@pytest.mark.parametrize(
    "answer, words",
    [
        ("{p(income=1)}", "each predictor one value"),
        ("{p(income=1, group=east)}", 'no value "east"'),
        ("{p(income=lots, group=west)}", "needs a number"),
        ("{b.incme}", 'Did you mean "income"'),
    ],
)
def test_a_wrong_name_says_what_to_write(answer, words):
    assert words in refusal(answers_of, ["income", "group"], answer)


@pytest.mark.parametrize(
    "answer", ["1/(1+EXP(-({b0}+{b1}*2000)))", "{ratio:2}", "{mle_1.se:2}", "{midpoint}", "{own}"]
)
def test_a_question_in_units_that_nobody_asked_for_is_refused(answer):
    more = "cells = [{name = 'own', formula = '=EXP({b1})'}]\n"
    message = refusal(answers_of, ["income"], answer, more=more)
    assert "{or.income}" in message and 'scale = 1000 under [variables."income"]' in message
    assert answers_of(["income"], answer, more=f"{more}variables.income.scale = 1000")


def test_only_coefficients_that_the_units_change_are_refused():
    fit = smf.logit("y ~ year + income", FRAME).fit(disp=0, tol=1e-12)
    found = answers_of(["year", "income"], "{b1}", "{p_value:3}")
    assert found == approx([fit.params.year, fit.pvalues.income])
    assert "origin = 2010" in refusal(answers_of, ["year"], "{b0}+{b1}*2019")


def test_build_prints_the_units_and_the_answers(cli):
    _, printed = cli("build", lesson(["income"], "2+2"))
    assert 'divide "income" by 1000' in printed and "Question 1: Q\n  Answer: 4" in printed


@pytest.mark.slow
def test_every_name_that_is_listed_gives_its_value():
    path = lesson(["income", "group*hours"], "{b1}")  # a question that a build refuses
    offered = [
        one for one in xlbuild.names(path, sheets="mle,classify") if "column" not in one.meaning
    ]
    assert {"{b.income}", "{classify.auc}", "{se:2}"} <= {one.name for one in offered}
    offered = [name for name in offered if name.value != "–"]  # a build refuses a dash
    stated = "variables.income.scale = 1000"
    path = lesson(["income", "group*hours"], *(one.name for one in offered), more=stated)
    made = xlbuild.build(path, sheets="mle,classify")
    assert [one.answer for one in made.questions] == [one.value for one in offered]


def test_schields_questions_have_his_answers():
    made = xlbuild.build("schield", data=shared("pulse.txt"))
    at_70 = 1 / (1 + np.exp(53.32273304 - 70 * 0.79051749))
    right = [np.exp(0.79051749), at_70, 67.4529, np.exp(0.38165286)]
    assert [one.answer for one in made.questions] == approx(right, rel=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize(
    "text, options, kept_count",
    [
        ("course = 'Birds'", {}, 4),
        ("", {"sheets": "irls", "room": 5}, 4),
        ("", {"predictors": "flipper_length_mm"}, 0),
        ("", {"event": "female"}, 1),  # the fall in deviance is the same
        ("", {"sheets": "ols1"}, 0),
        ("variables.body_mass_g.unit = 'g'", {}, 4),
        ("models = [{predictors = ['island']}]", {}, 0),
    ],
)
def test_a_built_in_lesson_keeps_its_questions_only_while_they_apply(
    text, options, kept_count, tmp_path
):
    (tmp_path / "mine.toml").write_text(f"extends = 'penguins'\n{text}")
    assert len(xlbuild.build("mine.toml", **options).questions) == kept_count
