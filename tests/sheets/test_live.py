"""The sheets after someone has typed in them, recalculated by LibreOffice."""

from pathlib import Path

import pytest
import statsmodels.api as sm
from pytest import approx

import xlbuild
from tests.books import Book, editing
from tests.programs import libreoffice
from tests.samples import EVERY_BINARY_SHEET, build_simulated, refusal, simulated
from tests.students import textbook_formulas
from xlbuild.commands.opening import open_lesson
from xlbuild.sheets.composer import LessonComposer
from xlbuild.stored.study import Copy


def errors_in(book):
    return {at: v for at, v in book.everything().items() if str(v).startswith(("#", "Err:"))}


@pytest.mark.slow
def test_wild_coefficients_give_no_error_value_outside_the_textbooks_rows():
    binary = build_simulated(predictors="hours", sheets=EVERY_BINARY_SHEET).student
    several = build_simulated(
        sheets="mle,compare,classify,confounding,predict", output="two"
    ).student
    species, sheets = xlbuild.build("species").student, {}
    for number, size in enumerate([0, 40, -40, 800, -1e6, 1e100, 1e300, 1e-300]):
        for source, sheet, cells in (
            (binary, "mle_1", {"b0": -size, "b1": size}),
            (several, "mle_1", {"b0": size, "b1": size, "b2": -size}),
            (species, "multinomial_1", {"b1": size, "b2": -size}),
        ):
            path = Path(f"wild{number}-{len(sheets)}.xlsx")
            sheets[path] = sheet, size
            with editing(source, path) as book:
                for name, value in cells.items():
                    book[f"{sheet}.{name}"] = value
    for path, (sheet, size) in zip(libreoffice(list(sheets)), sheets.values(), strict=True):
        book = Book(path)
        steps = [name for name in textbook_formulas(book, sheet) if name != "log_likelihood"]
        rows = {(c.parent.title, c.coordinate) for n in steps for c in book.cells(f"{sheet}.{n}")}
        errors, status = errors_in(book), book[f"{sheet}.status"]
        assert errors.keys() <= rows, (path, errors.keys() - rows)
        if size == 1e300:
            assert "must be numbers" in status
        else:
            assert book[f"{sheet}.log_likelihood"] < 0
            assert ("Too extreme" if errors else "Not at the maximum yet") in status, path


@pytest.mark.slow
def test_editing_a_datum_once_updates_every_sheet():
    frame = simulated()
    made = build_simulated(frame, predictors="hours", sheets=EVERY_BINARY_SHEET)
    frame.loc[0, "hours"], frame.loc[1, "passed"] = (
        11.5,
        {"yes": "no", "no": "yes"}[frame.passed[1]],
    )
    with editing(made.key, "edited.xlsx") as book:
        book["data.v0"], book["data.v1"] = frame.passed, frame.hours
    (saved,) = libreoffice(["edited.xlsx"])
    before, after = Book(made.key), Book(saved)
    refit = sm.Logit(frame.passed == "yes", sm.add_constant(frame.hours)).fit(disp=0)
    assert after["irls_1.estimate"] == approx(list(refit.params))
    assert "run Solver" in after["mle_1.status"] and after["mle_1.se"] == ["–", "–"]
    for name in (
        "ols1_1.b1",
        "ols2_1.b1",
        "ols3_1.b1",
        "linear_1.b1",
        "compare_1.curve_ols1",
        "classify_1.auc",
    ):
        assert after[name] != approx(before[name]), name
    verdict = xlbuild.verify(saved)
    assert verdict.sound and not verdict.solved


@pytest.mark.slow
def test_every_input_cell_is_live():
    made = build_simulated(predictors="hours", sheets=f"{EVERY_BINARY_SHEET},playground,likelihood")
    changes = {
        "mle_1.confidence": 0.8,
        "irls_1.epsilon": 0.1,
        "ols1_1.nudge": 0.05,
        "ols2_1.weighted": 0,
        "ols2_1.edge": [1, 3, 5, 5.01, 5.02, 9],
        "ols3_1.choice": 1,
        "compare_1.cutoff": 0.3,
        "classify_1.cutoff": 0.999,
        "predict_1.new1": 40,
        "playground.b1": 0,
        "likelihood.mean_a": 55,
    }
    with editing(made.key, "edited.xlsx") as book:
        for name, value in changes.items():
            book[name] = value
    (saved,) = libreoffice(["edited.xlsx"])
    assert xlbuild.verify(saved).problems == [] and errors_in(Book(saved)) == {}
    after = Book(saved)
    assert "80% interval" in after["mle_1.reading1"]
    assert after["irls_1.steps_used"] < Book(made.key)["irls_1.steps_used"]
    assert 0 in after["ols2_1.group_cases"]
    assert "outside the range" in after["predict_1.range"]


@pytest.mark.slow
def test_irls_says_when_it_runs_out_of_steps_and_the_data_sheet_spots_a_gap():
    key = build_simulated(predictors="hours", sheets="irls").key
    with editing(key, "separated.xlsx") as book:
        book["data.v0"] = ["yes" if hours > 6 else "no" for hours in book["data.v1"]]
    with editing(key, "nearly.xlsx") as book:
        book["data.v0"] = [
            "yes",
            "no",
            *("yes" if one > 6 else "no" for one in book["data.v1"][2:]),
        ]
        book["data.v1"] = [6.001, 6.002, *book["data.v1"][2:]]
    with editing(key, "gap.xlsx") as book:
        book.cells("data.v0")[3].value = "maybe"
    separated, nearly, gap = map(Book, libreoffice(["separated.xlsx", "nearly.xlsx", "gap.xlsx"]))
    assert "hours now separates" in separated["irls_1.status"] and separated["irls_1.aic"] == "–"
    assert "Ran out of steps" in nearly["irls_1.status"] and nearly["irls_1.aic"] == "–"
    assert f"Cell {book.cells('data.v0')[3].coordinate} " in gap["data.status"]
    assert "must be one of" in gap["data.status"] and gap["irls_1.aic"] == "–"


def test_the_student_copy_starts_from_the_intercept_only_fit_and_shows_no_inference():
    book = Book(build_simulated().student)
    start = sm.Logit(simulated().passed == "yes", [1] * 80).fit(disp=0)
    assert book["mle_1.estimate"] == approx([start.params.iloc[0], 0, 0])
    assert "run Solver" in book["mle_1.status"]
    assert {book[f"mle_1.{name}"] for name in ("aic", "lr_p", "mcfadden")} == {"–"}


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"sheets": "linear"}, "exactly one predictor"),
        ({"sheets": "ols2", "predictors": "group"}, "a numeric one"),
        ({"sheets": "confounding", "predictors": "hours"}, "two or more predictors"),
        ({"sheets": "ols1", "predictors": ""}, "at least one predictor"),
        ({"sheets": "multinomial"}, "three or more outcomes"),
        ({"sheets": "clasify"}, 'Did you mean "classify"?'),
    ],
)
def test_a_sheet_says_why_the_data_does_not_suit_it(options, reason):
    assert reason in refusal(build_simulated, **options)


def test_a_sheet_brings_the_sheets_that_it_reads_from():
    assert build_simulated(sheets="compare").sheets == ["MLE", "Results", "OLS1", "Compare"]
    tabs = ["Predict", "New cases", "Scores", "IRLS", "IRLS results"]
    assert build_simulated(sheets="predict,irls").sheets == tabs


@pytest.mark.parametrize(
    "options",
    [
        {"predictors": "hours", "sheets": f"{EVERY_BINARY_SHEET},playground,likelihood"},
        {"predictors": "hours,income,group", "sheets": "classify,confounding,predict"},
        {"outcome": "group", "predictors": "income", "sheets": "multinomial"},
    ],
)
def test_the_reference_has_an_expectation_for_every_formula_but_the_sentences(options):
    lesson, plan, models, *_ = open_lesson(
        None, {"data": simulated(1_200), "outcome": "passed", **options}
    )
    sheets = LessonComposer(lesson, plan).describe(models, Copy(is_key=True))
    formulas = [field for sheet in sheets for field in sheet.fields() if field.formula]
    assert len(formulas) > 40
    unchecked = {field.name for field in formulas if field.expect is None and not field.prose}
    row_numbers = {"top", "above", "unbroken", "data_end", "end"}  # which only the layout knows
    assert {name.partition("_usable")[0] for name in unchecked} == row_numbers
