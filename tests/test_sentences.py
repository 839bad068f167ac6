"""What a workbook's sentences say is true of that copy."""

import re
from pathlib import Path

import openpyxl
import pytest

import xlbuild
from tests.samples import ROOT, shared, simulated, write_lesson
from xlbuild.lesson.load import load
from xlbuild.lesson.wording import built_in_wording, pieces

LESSONS = {lesson.name: lesson for lesson in xlbuild.lessons() if lesson.name != "calculator"}
QUESTION = '[[questions]]\ntext = "What is the odds ratio for an hour?"\nanswer = "={or.hours}"\n'
EDITING_ADVICE = re.compile(r"Edit (a value|data)|a change here|Type below the last row")


def read_sheet_texts(path):
    """Map each visible tab to the text in its first rows."""
    workbook = openpyxl.load_workbook(path, data_only=True, read_only=True)
    texts = {
        sheet.title: "\n".join(
            value
            for row in sheet.iter_rows(max_row=70, max_col=20, values_only=True)
            for value in row
            if isinstance(value, str)
        )
        for sheet in workbook
        if sheet.sheet_state == "visible"
    }
    workbook.close()
    return texts


def build_class_texts(lesson, **options):
    """Return the texts of one student's workbook, and of its key."""
    xlbuild.build_class(lesson, students=1, seed=1, output="week", **options)
    paths = (next(Path("week", directory).glob("*.xlsx")) for directory in ("students", "keys"))
    return [read_sheet_texts(path) for path in paths]


@pytest.mark.slow
@pytest.mark.parametrize(
    "options", [{"level": "solver"}, {"level": "formulas"}, {"draw": "same"}], ids=str
)
@pytest.mark.parametrize("name", LESSONS)
def test_a_class_workbook_refers_only_to_its_own_sheets_and_keeps_its_data(name, options):
    data = {} if LESSONS[name].offline else {"data": shared("pulse.txt")}
    student, key = build_class_texts(name, **options, **data)
    for texts in (student, key):
        text = "\n".join(texts.values())
        assert not EDITING_ADVICE.search(text)
        references = re.findall(r"the sheet ([A-Z].*)", text)
        assert references
        assert all(reference.startswith(tuple(texts)) for reference in references)
    description = load(name).template.description
    assert description in key["Start"]
    assert (description in student["Start"]) == (student.keys() == key.keys())


@pytest.mark.slow
def test_carlbergs_class_does_not_promise_the_confounding_sheet():
    student, key = build_class_texts("carlberg")
    assert "by itself" in key["Start"] and "Confounding" in key
    assert "by itself" not in student["Start"] and "Confounding" not in student["Start"]


@pytest.mark.parametrize(
    "options", [{"sheets": "mle"}, {"predictors": "loan,income"}], ids=["sheets", "predictors"]
)
def test_a_built_in_description_goes_when_options_change_what_it_describes(options):
    assert "by itself" not in read_sheet_texts(xlbuild.build("carlberg", **options).key)["Start"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "is_kept"),
    [
        ('description = "Fit it, then open the irls sheet."', False),
        ('description = "Fit it, then see it done without Solver."', True),
        ('instructions = "Finish on the IRLS sheet."', True),
    ],
)
def test_an_instructors_text_never_leads_to_a_missing_sheet_unannounced(text, is_kept):
    student, key = build_class_texts(write_lesson(text), sheets="mle,irls")
    sentence = text.split('"')[1]
    assert sentence in key["Start"] and "leaves out" not in key["Start"]
    assert (sentence in student["Start"]) == is_kept
    assert ("leaves out these sheets: IRLS, IRLS results." in student["Start"]) == is_kept


def test_an_instructors_step_that_names_a_missing_sheet_is_announced():
    lesson = write_lesson('[wording.mle]\nsteps = "Run Solver, then compare with IRLS."')
    student, _ = build_class_texts(lesson, sheets="mle,irls")
    assert "leaves out these sheets: IRLS" in student["Start"]


def test_an_exercise_with_all_its_sheets_keeps_the_description():
    student, _ = build_class_texts(write_lesson('description = "Who passes?"'), level="formulas")
    assert "Who passes?" in student["Start"]


@pytest.mark.slow
def test_irls_advises_editing_the_data_only_where_that_works():
    lesson = write_lesson(QUESTION)
    assert EDITING_ADVICE.search(read_sheet_texts(xlbuild.build(lesson, sheets="irls").key)["IRLS"])
    student, _ = build_class_texts(lesson, sheets="irls")
    assert "epsilon" in student["IRLS"] and not EDITING_ADVICE.search("\n".join(student.values()))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("wording", "expected"),
    [
        ('steps = "Lea los pasos."', "Lea los pasos."),
        ('steps = "Lea los pasos."\nsteps_in_class = "No cambie nada."', "No cambie nada."),
    ],
)
def test_a_translation_without_the_variant_keys_stays_in_its_language(wording, expected):
    student, _ = build_class_texts(
        write_lesson(f"{QUESTION}[wording.irls]\n{wording}"), sheets="irls"
    )
    assert expected in student["IRLS"] and "Read down the steps" not in student["IRLS"]


def test_the_frozen_wording_still_builds_a_class():
    wording = (ROOT / "tests/frozen/format2/wording.toml").read_text(encoding="utf-8")
    Path("wording.toml").write_text(wording, encoding="utf-8")
    Path("both.toml").write_text(f'extends = ["{write_lesson(QUESTION)}", "wording.toml"]')
    student, _ = build_class_texts("both.toml", sheets="irls")
    assert "epsilon" in student["IRLS"] and not EDITING_ADVICE.search(student["IRLS"])


def test_every_variant_has_a_base_key_and_only_placeholders_that_are_filled_in():
    suffix = re.compile(r"_(in_class|in_exercise|for_one_model|for_counts|without_[a-z]+)$")
    variants = [
        (section, key)
        for section in built_in_wording().values()
        for key in section
        if suffix.search(key)
    ]
    assert len(variants) > 10
    for section, key in variants:
        allowed = {"event", *pieces(section[suffix.sub("", key)])[1::2]}
        assert set(pieces(section[key])[1::2]) <= allowed


@pytest.mark.slow
def test_a_workbook_without_solver_never_sends_the_student_to_it():
    result = xlbuild.build(write_lesson(""), sheets="irls,ols1,compare,classify,predict,effects")
    text = "\n".join(read_sheet_texts(result.student).values())
    assert set(re.findall(r"\w+ Solver", text)) == {"without Solver", "No Solver", "no Solver"}


def test_unordered_outcomes_are_not_called_higher():
    texts = read_sheet_texts(xlbuild.build("species").key)
    assert "higher" not in "\n".join(texts.values()) and "over the base" in texts["Multinomial"]


@pytest.mark.slow
def test_a_model_without_predictors_has_no_odds_ratios_to_read():
    texts = read_sheet_texts(xlbuild.build("concepts").key)
    assert not re.search("Read (the|each) odds ratio", texts["MLE"] + texts["Results"])
    assert "Read each odds ratio" in texts["IRLS results"]


@pytest.mark.parametrize(
    ("template", "options", "tab", "advice"),
    [
        ("", {"room": 0}, "Data", "Type below the last row"),
        ("[show]\nreadings = false", {"sheets": "compare"}, "Compare", "Read the verdict"),
        ("", {"predictors": "group", "sheets": "predict"}, "Predict", "Add one unit"),
        ("", {"holdout": "30%", "sheets": "holdout"}, "Holdout", "Which comes closest"),
    ],
)
def test_advice_that_cannot_be_followed_is_not_given(template, options, tab, advice):
    assert advice in str(built_in_wording())
    assert advice not in read_sheet_texts(xlbuild.build(write_lesson(template), **options).key)[tab]


def test_an_exercise_does_not_print_a_formula_that_it_asks_for():
    student, key = build_class_texts("carlberg", level="formulas")
    assert "1/(1 + odds)" in key["MLE"] and "1/(1 + odds)" not in student["MLE"]


def test_grouped_data_is_not_said_to_have_resampled_rows():
    frame = simulated(200).assign(hours=lambda table: table.hours.round())
    groups = frame.groupby("hours").passed.agg(passed=lambda x: (x == "yes").sum(), cases="size")
    lesson = write_lesson("", frame=groups.reset_index())
    student, _ = build_class_texts(lesson, trials="cases", predictors="hours")
    assert "Your counts were drawn" in student["Start"] and "replacement" not in student["Start"]


@pytest.mark.slow
def test_the_start_sheet_says_that_the_ordinal_sheet_models_every_rating():
    start = read_sheet_texts(xlbuild.build("beyond").key)["Start"]
    assert "The sheet Ordinal models every value of Health." in start
