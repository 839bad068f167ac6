"""With powers, functions and products, every sheet still says what statsmodels says."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx

import xlbuild
from tests.books import Book
from tests.programs import disagreements, recalculated, solve_in_gnumeric, validation_errors
from tests.samples import MANY_PREDICTOR_SHEETS, refusal, simulated, write_lesson

FRAME = simulated(240, seed=5).assign(smoke=np.random.default_rng(5).integers(0, 2, 240))
FRAME["age"] = (20 + 2 * FRAME.hours).round()
FRAME["y"] = (FRAME.passed == "yes").astype(int)
TERMS = "group, smoke*age, age^2, ln(income)"
FIT = smf.logit("y ~ group + smoke*age + I(age**2) + np.log(income)", FRAME).fit(disp=0, tol=1e-12)


def build(predictors=TERMS, frame=FRAME, **options):
    options = {"outcome": "y", "sheets": "mle", "force": True} | options
    return xlbuild.build(data=frame, predictors=predictors, **options)


def chance(**case):
    usual = {"group": "north", "smoke": 0, "age": 30, "income": FRAME.income.mean()}
    return FIT.predict(
        pd.DataFrame(usual | case, index=range(np.size(case.get("age", 0))))
    ).tolist()


@pytest.mark.slow
def test_coefficients_come_in_the_original_units():
    made = build()
    names = {"smoke × age": "smoke:age", "age^2": "I(age ** 2)", "ln(income)": "np.log(income)"}
    names |= {f"group = {level}": f"group[T.{level}]" for level in ("south", "west")}
    theirs = [names.get(name, name) for name in made.models[0].coefficients]
    assert list(made.models[0].coefficients.values()) == approx(list(FIT.params[theirs]), rel=1e-7)
    assert list(made.models[0].standard_errors.values()) == approx(list(FIT.bse[theirs]), rel=1e-6)
    assert Book(made.key)["mle_1.original"] == approx(list(FIT.params[theirs]), rel=1e-7)
    assert 'Round units: the sheets subtract 30 from "age".' in made.notes


@pytest.mark.slow
def test_each_level_of_an_interacting_category_has_its_curve_along_the_raw_variable():
    book = Book(build().key)
    ages = book["mle_1.grid_x"]
    assert (ages[0], ages[-1]) == (FRAME.age.min(), FRAME.age.max())
    assert book["mle_1.curve_mle"] == approx(chance(age=ages, smoke=0))
    assert book["mle_1.curve_mle_2"] == approx(chance(age=ages, smoke=1))


@pytest.mark.slow
def test_odds_ratios_are_given_at_stated_values():
    book = Book(build().key)
    text, median = book.text(), FRAME.age.median()
    contrast = FIT.t_test(f"smoke + {median} * smoke:age = 0")
    ratio, (low, high) = np.exp(contrast.effect[0]), np.exp(contrast.conf_int()[0])
    assert (
        f"Changing smoke from 0 to 1 (where age = {median:g}) multiplies the odds of y = 1 by "
        f"{ratio:.3f} (95% interval: {low:.3f} to {high:.3f})."
    ) in text
    doubled = 2 ** FIT.params["np.log(income)"]
    assert f"Doubling income multiplies the odds of y = 1 by {doubled:.3f}" in text
    unchanged = [line for line in text.splitlines() if "other predictors unchanged" in line]
    assert len(unchanged) == 2 and all("Changing group" in line for line in unchanged)


@pytest.mark.slow
def test_predict_asks_only_for_raw_values_and_real_groups():
    book = Book(build(sheets="predict").key)
    case = dict(
        zip(
            ["group", "smoke", "age", "income"],
            (book[f"predict_1.new{at}"] for at in range(1, 5)),
            strict=True,
        )
    )
    assert "predict_1.new5" not in book and case["smoke"] == 0
    assert [book["predict_1.probability"]] == approx(chance(**case))
    (older,) = chance(**case | {"age": case["age"] + 1})
    assert book["predict_1.odds_after"][3] == approx(older / (1 - older))
    assert "Adding 1 to smoke" not in Book(build("smoke, age").key).text()


@pytest.mark.slow
def test_confounding_shows_every_level():
    book = Book(build(sheets="confounding").key)
    crude = smf.logit("y ~ group", FRAME).fit(disp=0, tol=1e-12)
    for at, name in enumerate(["group[T.south]", "group[T.west]"], 1):
        assert book[f"confounding_1.forest{at}_1"] == approx(
            np.exp([crude.conf_int()[0][name], crude.params[name], crude.conf_int()[1][name]])
        )
        assert book[f"confounding_1.forest{at}_2"][1] == approx(np.exp(FIT.params[name]))


def test_a_category_is_tested_as_a_whole():
    book = Book(build().key)
    whole = FIT.wald_test("group[T.south] = 0, group[T.west] = 0", scalar=True)
    smoke = FIT.wald_test("smoke = 0, smoke:age = 0", scalar=True)
    assert book["mle_1.joint_chi_square"] == approx([whole.statistic, smoke.statistic])
    assert book["mle_1.joint_p"] == approx([whole.pvalue, smoke.pvalue])


@pytest.mark.slow
def test_the_other_programs_agree():
    made = build(sheets=f"{MANY_PREDICTOR_SHEETS},models")
    for ours, theirs in zip(
        (made.student, made.key), recalculated(made.student, made.key), strict=True
    ):
        assert disagreements(ours, theirs) == {}
    assert validation_errors(made.key) == []
    solved = Book(solve_in_gnumeric(build().student, "MLE"))
    assert solved["mle_1.log_likelihood"] == approx(FIT.llf, abs=1e-5)


@pytest.mark.parametrize(
    "made, theirs",
    [
        (FRAME.age * FRAME.smoke, "age*smoke + hours"),
        (FRAME.age * FRAME.hours, "age*hours + smoke"),
        ((FRAME.age - 25) ** 2 / 100, "age + I(age**2) + smoke + hours"),
    ],
)
def test_a_column_made_from_others_is_recognised(made, theirs):
    frame = FRAME.assign(made=made)
    built = build("age,smoke,hours,made", frame, sheets="predict")
    assert built.models[0].log_likelihood == approx(
        smf.logit(f"y ~ {theirs}", frame).fit(disp=0).llf
    )
    assert "predict_1.new4" not in Book(built.key)


@pytest.mark.slow
def test_so_is_a_product_of_such_a_column():
    frame = FRAME.assign(two=FRAME.age * FRAME.income, three=FRAME.age * FRAME.income * FRAME.smoke)
    built = build("three,age,smoke,income,two,two:group", frame, sheets="predict")
    fit = smf.logit(
        "y ~ age + smoke + income + I(two/1e6) + I(three/1e6) + I(two/1e6):group", frame
    ).fit(disp=0)
    assert built.models[0].log_likelihood == approx(fit.llf)
    assert "other predictors unchanged" not in Book(built.key).text()


def test_a_formula_can_still_name_such_a_column():
    frame = FRAME.assign(square=FRAME.age**2)
    text = 'models = [{predictors = ["age", "square"]}]\n'
    text += 'cells = [{name = "top", formula = "=MAX({square})"}]'
    made = xlbuild.build(write_lesson(text, frame=frame))
    assert Book(made.key)["mle_1.top"] == frame.square.max()


@pytest.mark.parametrize("name", ["a*b", "ln(x)", "Age, years", "dose (mg) ^ 2: day", "a+b"])
def test_a_columns_exact_name_wins(name):
    frame = FRAME.assign(a=FRAME.income, b=FRAME.hours, x=FRAME.income).rename(
        columns={"age": name}
    )
    assert list(build(name, frame).models[0].coefficients) == ["Intercept", name]
    crossed = smf.logit("y ~ age*smoke", FRAME).fit(disp=0)
    assert build(f"smoke*{name}", frame).models[0].log_likelihood == approx(crossed.llf)


@pytest.mark.parametrize(
    "text, pointer, words",
    [
        ("age*smoek", "    ^^^^^", 'Did you mean "smoke"'),
        ("age**2", "   ^^", "written with ^"),
        ("log(age)", "^^^", "ln or log10"),
        ("exp(age)", "^^^", "not one of the functions"),
        ("ln(age", "      ^", "closing bracket"),
        ("age^x", "    ^", "a number belongs here"),
        ("age:", "    ^", "name belongs here"),
        ("(age+smoke)^2", "           ^", "one column at a time"),
    ],
)
def test_a_mistake_is_pointed_at(text, pointer, words):
    message = refusal(build, text)
    assert words in message and message.endswith(f"\n    {text}\n    {pointer}")


def test_a_logarithm_of_0_names_its_row():
    frame = FRAME.assign(income=FRAME.income.where(FRAME.index != 16, 0))
    assert 'row 17, column "income": "0" has no ln(income)' in refusal(build, frame=frame)
    fit = smf.logit("y ~ np.log(income + 1)", frame).fit(disp=0)
    assert build("ln(income+1)", frame).models[0].log_likelihood == approx(fit.llf)


def test_a_function_of_a_category_is_refused():
    assert "holds the groups" in refusal(build, "group^2")
