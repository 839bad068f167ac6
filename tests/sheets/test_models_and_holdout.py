"""Choosing between models, and testing them on rows that they never saw."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx
from scipy.stats import mannwhitneyu

import xlbuild
from tests.books import Book, editing
from tests.programs import disagreements, libreoffice, recalculated
from tests.samples import refusal, simulated

MODELS = [["hours"], ["income"], ["hours*group", "income"]]


def study(rows=150):
    frame = simulated(rows, seed=3)
    return frame.assign(y=(frame.passed == "yes").astype(int))


def fits_on(frame):
    formulas = (f"y ~ {' + '.join(model)}" for model in MODELS)
    return [smf.logit(formula, frame).fit(disp=0, tol=1e-12) for formula in formulas]


def build(frame, **options):
    return xlbuild.build(
        data=frame, **{"outcome": "y", "predictors": MODELS, "force": True} | options
    )


def rows_in(path):
    sheet = Book(path).workbook["Data"]
    header, *rows = sheet.iter_rows(min_row=5, max_col=5, values_only=True)
    return pd.DataFrame(rows, columns=header).dropna().infer_objects()


def assert_judged_rightly(path):
    book, frame = Book(path), rows_in(path)
    fits = fits_on(frame[frame.Part == "training"])
    for part, rows in frame.groupby("Part"):
        is_event = rows.y == 1
        for at, fit in enumerate(fits):
            p = fit.predict(rows).round(12)
            pairs = mannwhitneyu(p[is_event], p[~is_event]).statistic
            assert book[f"holdout.{part}_auc"][at] == approx(
                pairs / is_event.sum() / (~is_event).sum()
            )
            assert book[f"holdout.{part}_log_loss"][at] == approx(
                -np.log(p.where(is_event, 1 - p)).mean()
            )
            called = [(p[is_event] >= 0.5).sum(), (p[~is_event] >= 0.5).sum()]
            assert book[f"holdout.called_event_{part}{at}"] == called


@pytest.mark.slow
@pytest.mark.parametrize("fit", ["mle", "irls"])
def test_models_side_by_side(fit):
    frame = study()
    book, fits = Book(build(frame, sheets=f"{fit},models").key), fits_on(frame)
    assert book["models.aic"][:3] == approx([one.aic for one in fits])
    assert book["models.bic"][:3] == approx([one.bic for one in fits])
    assert book["models.coefficients2"][2] == approx(fits[1].params.income)
    # Each against the intercept alone, and the two small ones against the large one.
    assert book["models.lr_df"] == [1, 1, 5, 5, 6]
    drops = [2 * (fits[2].llf - small.llf) for small in fits[:2]]
    assert book["models.lr"] == approx([fits[0].llr, fits[1].llr, *drops, fits[2].llr])
    assert book["models.lr_p"][-1] == approx(fits[2].llr_pvalue)


@pytest.mark.slow
def test_nesting_goes_by_the_terms_and_not_by_their_units():
    models = [["hours^2"], ["hours", "hours^2"], ["ln(hours+1)"]]
    book = Book(build(study(), predictors=models, sheets="models").key)
    assert "hours^2 → hours + hours^2" in book.text() and "ln(hours+1) →" not in book.text()


@pytest.mark.slow
def test_no_comparison_shows_before_solver_has_run():
    book = Book(build(study(), sheets="models,holdout").student)
    figures = [*book["models.aic"][:3], *book["models.lr_p"], *book["holdout.test_auc"]]
    assert set(figures) == {"–"} and book["holdout.status"].startswith("►")


@pytest.mark.slow
@pytest.mark.parametrize("rows, fit", [(150, "mle"), (1_200, "irls")])
def test_both_parts_are_judged_by_a_fit_to_the_training_rows(rows, fit):
    made = build(study(rows), sheets=fit, holdout="30%")
    assert_judged_rightly(made.key)
    frame = rows_in(made.key)
    shares = (frame.Part == "test").groupby(frame.y).mean()
    assert (frame.Part == "test").sum() == 0.3 * rows and list(shares) == approx(
        [0.3] * 2, abs=0.01
    )
    assert xlbuild.verify(made.key).models == made.models


@pytest.mark.slow
def test_the_draw_is_seeded():
    first, again, other = (
        rows_in(build(study(), sheets="mle", holdout=0.3, holdout_seed=seed).key)
        for seed in (1, 1, 2)
    )
    assert first.equals(again) and not first.equals(other)


@pytest.mark.slow
def test_a_column_can_mark_the_test_rows():
    frame = study().assign(Part=np.tile(["training", "Test", "training"], 50))
    made = build(frame, sheets="mle", holdout="part=test")
    assert made.models[2].log_likelihood == approx(fits_on(frame[frame.Part != "Test"])[2].llf)


@pytest.mark.slow
def test_edited_rows_move_between_the_parts():
    made = build(study(), sheets="irls,models", holdout="30%")
    assert disagreements(made.key, recalculated(made.key)[0]) == {}
    with editing(made.key, "edited.xlsx") as book:
        parts = book.cells("data.v4")
        parts[3].value, parts[40].value, parts[-7].value = "test", "test", "training"
        book.cells("data.v1")[10].value = book.cells("data.v2")[-2].value = None
    (edited,) = libreoffice(["edited.xlsx"])
    assert_judged_rightly(edited)
    assert Book(edited)["data.left_out"] == 2 and xlbuild.verify(edited).sound


@pytest.mark.slow
def test_test_rows_of_one_outcome_withhold_the_figures():
    with editing(build(study(), sheets="irls", holdout="30%").key, "edited.xlsx") as book:
        for cell in book.cells("data.v0")[-45:]:
            cell.value = 0
    book = Book(libreoffice(["edited.xlsx"])[0])
    assert "lack one of the outcomes" in book["holdout.status"] and "#" not in book.text()


@pytest.mark.slow
@pytest.mark.parametrize("draw", ["resample", "simulate"])
def test_no_case_of_a_class_lands_in_both_parts(draw, tmp_path):
    (tmp_path / "class.toml").write_text(f"[class]\ndraw = '{draw}'\nrows = 200")
    frame = study().assign(income=lambda frame: frame.income + frame.index / 1000)
    options = {"outcome": "y", "predictors": MODELS, "sheets": "mle", "holdout": "30%"}
    xlbuild.build_class("class.toml", data=frame, students=2, seed=1, output="week", **options)
    for key in sorted((tmp_path / "week" / "keys").iterdir()):
        cases = rows_in(key).groupby("Part").income
        assert cases.size().to_dict() == {"test": 60, "training": 140}
        assert set.isdisjoint(*cases.agg(set))
        assert_judged_rightly(key)
        assert xlbuild.verify(key).solved


@pytest.mark.parametrize(
    "options, words",
    [
        ({"holdout": "30"}, "neither a share"),
        ({"holdout": "0.1%"}, "lack one of the outcomes"),
        ({"holdout": "passed=yes"}, "lack one of the outcomes"),
        ({"holdout": "group=west"}, "no model can use it"),
        ({"holdout": "passed=maybe"}, 'has "maybe"'),
        ({"holdout": "30%", "weight": "n"}, "--holdout COLUMN=VALUE"),
    ],
)
def test_a_holdout_that_cannot_work_is_refused(options, words):
    frame = study().assign(n=2) if "weight" in options else study()
    assert words in refusal(build, frame, **options)


def test_three_outcomes_need_an_event_to_be_compared():
    asked = {"lesson": "species", "sheets": "multinomial,models"}
    assert "--event VALUE --against-rest" in refusal(xlbuild.build, **asked)
    assert "Models" in xlbuild.build(**asked, event="Adelie", against_rest=True).sheets


def test_one_model_with_no_predictor_is_the_best_of_one():
    book = Book(build(study(), predictors=[], sheets="models").key)
    assert book["models.verdict"] == "Lowest AIC: Intercept only. Lowest BIC: Intercept only."
