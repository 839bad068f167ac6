"""Users' text stays text, wherever it lands."""

import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from pytest import approx

import xlbuild
from tests.books import Book, parts_of
from tests.programs import disagreements, recalculated, validation_errors
from tests.samples import MANY_PREDICTOR_SHEETS, simulated, write_lesson
from xlbuild.data.cells import is_missing, key_of, reading_of

FRAME = simulated(60)
FIT = sm.Logit(
    FRAME.passed == "yes",
    sm.add_constant(pd.get_dummies(FRAME[["hours", "group"]], drop_first=True, dtype=float)),
).fit(disp=0)


def build_with(heading, levels, outcomes, sheets):
    frame = FRAME.replace(
        dict(zip(["north", "south", "west", "yes", "no"], [*levels, *outcomes], strict=True))
    )
    made = xlbuild.build(
        data=frame.rename(columns={"group": heading}),
        outcome="passed",
        event=outcomes[0],
        predictors=[heading, "hours"],
        sheets=sheets,
        force=True,
    )
    assert made.models[0].log_likelihood == approx(FIT.llf)
    return made


@pytest.mark.slow
@pytest.mark.parametrize(
    ("heading", "levels", "outcomes"),
    [
        ("=SUM(A1)", ["=1+1", "+x", "@a"], ["=cmd|'/c calc'!A0", "-no"]),
        ('say "hi"', ["a*", "a?", "a~b"], ["*", "it's"]),
        ("<b>&amp;%s", ["<5", ">=5", "]]>"], ["100%d", "{odds}"]),
        ("Win!A1", ["_x0041_", "TRUE", "#REF"], ["😀" * 90, "'quoted'"]),
    ],
)
def test_odd_text_stays_text_and_gives_the_right_fit(heading, levels, outcomes):
    made = build_with(heading, levels, outcomes, MANY_PREDICTOR_SHEETS)
    assert validation_errors(made.key) == []
    (theirs,) = recalculated(made.key)
    assert Book(theirs)["mle_1.log_likelihood"] == approx(FIT.llf)
    assert {cell.data_type for cell in Book(theirs, formulas=True).cells("data.v1")} == {"s"}
    assert xlbuild.verify(theirs).problems == []
    if "_x0041_" not in levels:  # openpyxl does not undo that escape in every kind of cell
        assert disagreements(made.key, theirs) == {}


words = st.text(min_size=1, max_size=12) | st.text("\"'{}%&<_x0=*\\", min_size=1, max_size=8)


@pytest.mark.slow
@settings(max_examples=60)
@given(words, st.lists(words, min_size=5, max_size=5, unique_by=key_of))
def test_any_text_gives_the_right_fit_and_a_sound_workbook(heading, values):
    assume(not any(is_missing(one) or reading_of(one) for one in [heading, *values]))
    made = build_with(heading, values[:3], values[3:], "mle")
    assert xlbuild.verify(made.key).problems == []


def test_model_names_become_legal_tabs():
    models = [
        f"{{ name = {name!r}, predictors = ['hours'] }}"
        for name in ("a/b:[c]", "a b  c", "x" * 50, "x" * 51)
    ]
    made = xlbuild.build(write_lesson(f"models = [{', '.join(models)}]"))
    assert made.sheets[1::2][:2] == ["Results a b c", "Results a b c 2"]
    assert made.sheets[::2] == [
        "MLE a b c",
        "MLE a b c 2",
        "MLE " + "x" * 27,
        "MLE " + "x" * 23 + " 2",
    ]
    assert not any(b"<f>=" in part for part in parts_of(made.key).values())


@pytest.mark.slow
def test_long_survey_headings_and_levels_work_and_stay_distinct():
    question = "How much do you agree with each of the following statements about the course? "
    headings = {
        "passed": question + "[Overall]",
        "hours": question + "[Pace]",
        "income": question + "[Load]",
    }
    frame = FRAME.rename(columns=headings).assign(group=question + FRAME.group)
    predictors = [headings["hours"], headings["income"]]
    for outcome, sheets, more in (
        (headings["passed"], MANY_PREDICTOR_SHEETS, ["group"]),
        ("group", "multinomial", []),
    ):
        made = xlbuild.build(
            data=frame, outcome=outcome, predictors=predictors + more, sheets=sheets
        )
        labels = [cell.value for cell in Book(made.key).workbook["Data"][5][:3]]
        assert labels[1].endswith("[Pace]") and labels[2].endswith("[Load]")
        assert xlbuild.verify(made.key).solved
