"""Labels, merging and order."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx

import xlbuild
from tests.data.reading import raw_of, shown, table_of
from tests.samples import build_simulated, refusal, simulated
from xlbuild.data.variables import variable_of
from xlbuild.lesson.load import load

RACE = pd.DataFrame({"race": [3, 1, 2, 1.0, None]})
NAMES = {1: "White", 2: "Black", 3: "Other"}


@pytest.mark.parametrize(
    ("setting", "levels"),
    [
        ({"levels": {"2": "B", "1.0": "W", "3": "O", "4": "Unused"}}, ["B", "W", "O"]),
        ({"levels": {"2": "Rest", "3": "rest", "4": "Rest"}}, ["1", "Rest"]),
        ({"levels": {"1": "W", "2": "B"}, "order": [3, "b"]}, ["3", "B", "W"]),
        ({"levels": {"1": "2", "2": "1", "3": "0"}, "order": [1]}, ["1", "2", "0"]),
        ({"order": [2]}, ["2", "1", "3"]),
    ],
)
def test_the_levels_and_their_order(setting, levels):
    assert raw_of(RACE, "race", variables={"race": setting}).levels == levels


@pytest.mark.parametrize("reference", [2, "2.0", "black"])
def test_a_reference_goes_by_code_or_label(reference):
    raw = raw_of(RACE, "race", levels={"race": NAMES}, reference={"race": reference})
    variable, _ = variable_of(raw, "race", ~np.isnan(raw.values), False)
    assert (variable.reference, variable.coded) == (1, False)


def test_a_likely_typo_is_refused_but_not_a_value_that_a_filter_took():
    frame = simulated()
    for options in ({"levels": {"group": {"nroth": "N"}}}, {"order": {"group": ["nroth"]}}):
        assert 'Did you mean "north"?' in refusal(raw_of, frame, "group", **options)
    filters = [{"column": "group", "drop": ["N"]}]
    raw = raw_of(frame, "group", filters=filters, levels={"group": {"NORTH": "N"}})
    assert raw.levels == ["south", "west"]
    filters = [{"column": "race", "keep": ["Whit"]}]
    assert 'mean "White"' in refusal(table_of, RACE, filters, levels={"race": NAMES})


def test_only_an_ordered_categorical_sets_the_order():
    for ordered, levels in ((True, ["low", "high"]), (False, ["high", "low"])):
        frame = pd.DataFrame({"x": pd.Categorical(["high", "low"], ["low", "high"], ordered)})
        assert raw_of(frame, "x").levels == levels


@pytest.mark.parametrize("seed", range(20))
def test_every_row_keeps_its_own_label(seed):
    random = np.random.default_rng(seed)
    codes = random.permutation([*range(6), *random.integers(0, 6, 20)]).tolist()
    labels = {int(code): str(random.choice(list("abc"))) for code in random.permutation(6)[:4]}
    first = codes[0]
    raw = raw_of(pd.DataFrame({"x": codes}), "x", levels={"x": labels}, order={"x": [first]})
    assert shown(raw) == [labels.get(code, str(code)) for code in codes]
    assert raw.levels[0] == shown(raw)[0] and len(set(raw.levels)) == len(raw.levels)


def test_merged_levels_give_the_merged_fit():
    frame = simulated()
    theirs = smf.logit("I((passed == 'yes') * 1) ~ I(group != 'west')", frame).fit(disp=0)
    labels = {"west": "West", "north": "Rest", "south": "Rest"}
    made = build_simulated(predictors="group", levels={"group": labels})
    assert list(made.models[0].coefficients.values()) == approx(list(theirs.params))


def test_a_new_template_keeps_the_settings():
    simulated().to_csv("a.csv", index=False)
    labels = {"west": 'W "1"', "north": "N", "1.5": "x", "south": "S"}
    xlbuild.new_template(
        "a.toml",
        data="a.csv",
        levels={"group": labels},
        order={"group": ["S"]},
        missing=[999, "none"],
        not_missing="NA",
        keep_rows=[81],
        numeric="hours",
    )
    template = load("a.toml").template
    assert list(template.variables["group"].levels.items()) == list(labels.items())
    assert (template.variables["group"].order, template.variables["hours"].type) == (
        ["S"],
        "number",
    )
    data = template.data
    assert (data.missing, data.not_missing, data.keep_rows) == ([999, "none"], ["NA"], [81])


@pytest.mark.parametrize(
    "labels", [("5%", "10%", "20%"), ("$1", "$2", "$5"), ("1,000", "0,5", "2"), ("1", "01", "2")]
)
def test_labels_that_only_look_like_numbers_stay_text(labels):
    frame = simulated()
    levels = {"group": dict(zip(("north", "south", "west"), labels, strict=True))}
    made = build_simulated(frame, predictors="group", levels=levels, sheets="mle,predict")
    fit = smf.logit("I(1 * (passed == 'yes')) ~ group", frame).fit(disp=0)
    names = ["Intercept", f"group = {labels[1]}", f"group = {labels[2]}"]
    assert made.models[0].coefficients == approx(dict(zip(names, fit.params, strict=True)))


def test_a_minus_beside_a_plus_is_a_result_and_not_a_gap():
    frame = pd.DataFrame({"protein": ["-", "+", "++", "NA"], "smokes": ["-", "yes", "no", "no"]})
    assert shown(raw_of(frame, "protein")) == ["-", "+", "++", None]
    assert shown(raw_of(frame, "protein", missing="-")) == [None, "+", "++", None]
    assert shown(raw_of(frame, "smokes")) == [None, "yes", "no", "no"]
