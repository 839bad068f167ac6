"""Named references, built-in questions in a changed lesson, and terms as they are printed."""

import re
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest
import statsmodels.formula.api as smf
from hypothesis import given, settings
from hypothesis import strategies as st

import xlbuild
from tests.classroom.work import rows_of
from tests.samples import ROOT, build_simulated, refusal, shared, simulated, write_lesson
from xlbuild.commands.names import list_bound_names
from xlbuild.commands.previewing import key_answers
from xlbuild.lesson.load import HeldTemplate, flatten, locate
from xlbuild.questions.references import parse_reference
from xlbuild.questions.retargeting import Retargeter, take_snapshot

PAYBACK_PROBABILITY = 0.475395


def fit_reference(formula):
    frame = simulated().assign(y=lambda rows: (rows.passed == "yes") * 1)
    return smf.logit(f"y ~ {formula}", frame).fit(disp=0)


def extend_lesson(name, text):
    Path("mine.toml").write_text(f"extends = '{name}'\n{text}", encoding="utf-8")
    return "mine.toml"


def list_answers(build):
    return [question.answer for question in build.questions]


def test_named_references_select_the_term_and_the_model():
    small, large = fit_reference("hours"), fit_reference("income + hours * group")
    expected = {
        "{Small!ratio[hours]}": np.exp(small.params.hours),
        "{Large!z[group=west:hours]}": large.tvalues["hours:group[T.west]"],
        "{Large!b.hours × [group = south]}": large.params["hours:group[T.south]"],
        "{Small!effects.ame[hours]}": small.get_margeff().margeff[0],
        "{Large!models.aic}": large.aic,
        "{Large!models.lr[Small]}": 2 * (large.llf - small.llf),
    }
    text = 'sheets = ["mle", "effects", "models"]\n'
    text += '[[models]]\nname = "Large"\npredictors = ["income", "hours*group"]\n'
    text += '[[models]]\nname = "Small"\npredictors = ["hours"]\n'
    text += "".join(f'[[questions]]\ntext = "?"\nanswer = "={name}"\n' for name in expected)
    build = xlbuild.build(write_lesson(text))
    assert list_answers(build) == pytest.approx(list(expected.values()), rel=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["medicine", "marketing", "carlberg", "beyond", "species"])
def test_each_bound_name_has_the_value_and_the_row_that_it_is_listed_with(name):
    keys = flatten(locate(name))[0].keys | {"questions": []}
    keys["settings"] = keys.get("settings", {}) | {"rescale": False}
    offered = list_bound_names(HeldTemplate(name, keys))
    references = [parse_reference(entry.name[1:-1], lambda _: True) for entry in offered]
    assert not any(one.is_positional or one.model_number for one in references)
    labels = {column: entry["label"] for column, entry in keys["variables"].items()}
    for entry in offered:
        if subject := re.search(r"\[(.*)\]", entry.name):
            for word in re.findall(r"\w+", subject[1]):
                if word in labels and "confounding" not in entry.name:
                    assert labels[word] in entry.meaning, entry
    scalars = [e for e in offered if isinstance(e.value, float) and "(a column)" not in e.meaning]
    scalars = scalars[:: len(scalars) // 200 + 1]
    keys["questions"] = [{"text": "?", "answer": f"={entry.name}"} for entry in scalars]
    answers = key_answers(HeldTemplate(name, keys))
    assert list(answers.values()) == pytest.approx([entry.value for entry in scalars])


@settings(derandomize=True, max_examples=60)
@given(st.lists(st.none() | st.text("abc", min_size=1), min_size=3, max_size=3), st.integers(0, 2))
def test_a_reference_follows_its_model_or_breaks(new_names, target_index):
    def snapshot_models(names):
        models = [name and {"name": f"{name}{i}", "predictors": []} for i, name in enumerate(names)]
        return take_snapshot({"models": models})

    new = snapshot_models(new_names)
    retargeter = Retargeter(snapshot_models("abc"), new)
    for text in (f"mle_{target_index + 1}.aic", f"{'abc'[target_index]}{target_index}!aic"):
        reference = parse_reference(retargeter.retarget_answer(f"{{{text}}}", "")[1:-1], bool)
        remaining = [model["name"] for model in new["models"] if model]
        actual = reference.model_name or remaining[reference.model_number - 1]
        assert actual == (new["models"][target_index] or {"name": "#REF"})["name"]


def test_a_question_whose_key_is_a_dash_is_refused():
    text = '[[questions]]\ntext = "?"\nanswer = "={ratio:1}"\n'  # an intercept has no odds ratio
    lesson = write_lesson(text)
    for message in (
        refusal(xlbuild.build, lesson),
        refusal(key_answers, lesson),
        refusal(xlbuild.build_class, lesson, students=1, draw="same", output="class"),
    ):
        assert "questions[1]: its answer in the key is a dash" in message


@pytest.mark.parametrize(
    "text",
    [
        "title = 'Loans'\nstyle.accent = '#7A0019'\nvariables.loan.label = 'Amount'",
        "data = { file = 'copy.csv', encoding = 'utf-8' }",
        "variables.payback.levels = { 0 = 'default', 1 = 'repaid' }\nsettings.cutoff = 0.3",
        "models = [{predictors = ['loan']}, {predictors = ['years_in_job', 'income', 'loan']}]",
    ],
)
@pytest.mark.slow
def test_a_change_that_alters_no_answer_keeps_the_questions(text):
    shutil.copy(ROOT / "templates/data/loans.csv", "copy.csv")
    answers = list_answers(xlbuild.build(extend_lesson("carlberg", text), sheets="mle"))
    assert len(answers) == 3 and answers[2] == pytest.approx(PAYBACK_PROBABILITY, abs=1e-6)


@pytest.mark.slow
def test_built_in_questions_follow_renamed_levels_and_models():
    text = """variables.sex.levels = { female = "F", male = "M" }
    [[models]]
    name = "Product"
    predictors = ["bmi", "age*sex"]
    sheets = ["mle", "effects", "diagnostics"]
    [[models]]
    name = "Plain"
    predictors = ["age", "sex", "bmi"]"""
    build = xlbuild.build(extend_lesson("medicine", text))
    assert list_answers(build) == pytest.approx(list_answers(xlbuild.build("medicine")))
    assert build.questions[1].question.startswith("In the model Product,")


@pytest.mark.slow
def test_every_command_says_which_questions_are_left_out(cli):
    for command in (
        ["build", "carlberg"],
        ["names", "carlberg"],
        ["class", "carlberg", "--students", "1", "-o", "class"],
        ["new", "flipped.toml", "--from", "carlberg"],
    ):
        status, output, *_ = cli(*command, "--event", "0")
        assert status == 0 and "remove what they ask about: 2, 3." in output
    assert len(tomllib.loads(Path("flipped.toml").read_text())["questions"]) == 1


@pytest.mark.slow
def test_a_template_from_new_keeps_the_protection():
    path = xlbuild.new_template("mine.toml", based_on="carlberg").path
    path.write_text(path.read_text().replace("event = 1", "event = 0"))
    assert [question.question for question in xlbuild.build(path).questions] == [
        "What is the total log likelihood at its maximum?"
    ]
    path.write_text(path.read_text().replace('written_for = "carlberg"', ""))
    assert list_answers(xlbuild.build(path))[2] == pytest.approx(1 - PAYBACK_PROBABILITY, abs=1e-6)


def test_schields_questions_need_no_download_to_be_checked():
    build = xlbuild.build("schield", data=shared("pulse.txt"), predictors="Height", sheets="mle")
    assert len(build.questions) == 3
    assert build.questions[0].answer == pytest.approx(np.exp(0.7905), abs=1e-3)  # Schield's slope


@pytest.mark.parametrize(
    "predictors, formula",
    [
        ("hours, group, hours × group", "hours * group"),
        ("hours, hours × group = south, hours × [group = west]", "hours + hours:group"),
        ("group = south, group=west", "group"),
        ("hours, hours², hours³", "hours + I(hours**2) + I(hours**3)"),
        ("Study time − 6 (h), (Study time − 6)²", "hours + I(hours**2)"),
        ("income (thousands), (income/1000)²", "I(income/1e4) + I((income/1e4)**2)"),
        ("Study time (h), income, (hours − 6) × (income − 50000)/1000", "hours * I(income/1e4)"),
    ],
)
def test_a_term_is_accepted_as_it_is_printed(predictors, formula):
    lesson = write_lesson('[variables.hours]\nlabel = "Study time"\nunit = "h"\n')
    build = xlbuild.build(lesson, predictors=predictors)
    assert build.models[0].log_likelihood == pytest.approx(fit_reference(formula).llf)


@pytest.mark.parametrize(
    "predictors, expected",
    [
        ("(hours − 6)²", 'needs these terms beside it: "hours"'),
        ("group = south", 'needs these terms beside it: "group = west"'),
        ("group = north", "is the reference level"),
        ("hours (log)", "not one of the functions"),
    ],
)
def test_a_printed_term_is_refused_if_it_would_fit_another_model(predictors, expected):
    assert expected in refusal(build_simulated, predictors=predictors)


def test_a_student_whose_draw_gives_a_dash_gets_another_draw():
    """About one draw in four has a mean this low."""
    threshold = simulated().hours.mean() - 0.25
    answer = f'=IF(AVERAGE({{hours}})>{threshold},AVERAGE({{hours}}),"–")'
    lesson = write_lesson(f"questions = [{{ text = 'Mean?', answer = '{answer}' }}]")
    class_set = xlbuild.build_class(lesson, students=12, seed=1, output="week")
    assert all(float(row[-1]) > threshold for row in rows_of(class_set.answers)[1:])
