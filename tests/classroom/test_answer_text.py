"""Text around a typed number is understood, or the answer goes to review."""

import math
from pathlib import Path

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

import xlbuild
from tests.classroom.work import fit_of, worked
from tests.samples import write_lesson
from xlbuild.classroom.answer_text import QuestionContext
from xlbuild.classroom.judging import judge
from xlbuild.classroom.rounding import Closeness
from xlbuild.stored.rubric import QuestionRubric

WRONG, TOO_ROUGH, UNCLEAR, RIGHT = Closeness
QUESTIONS = {  # text, formula, true value, is_share
    "slope": ("What is the slope for hours?", "{mle_1.b1}", 0.30689, False),
    "probability": ("What is the probability of a pass at 5 hours?", "{p}", 0.64712, True),
    "ratio": ("By what factor does an hour multiply the odds?", "EXP({mle_1.b1})", 1.35919, False),
    "odds": ("What are the odds of a pass?", "{odds}", 1.8338, False),
    "height": ("At what height in inches are both equally likely?", "{h}", 68.4312, False),
    "deviance": ("What is the deviance?", "{deviance}", 81.2346, False),
    "percentage": ("What percent default?", "100*{p}", 0.64712, True),
    "contrast": ("How likely is a male, not a female?", "{p}", 0.64712, True),
    "direction": ("By how much does the logit rise or fall?", "{mle_1.b1}", 0.30689, False),
    "count": ("How many rows are classed rightly?", "{hits}", 74.0, False),
}


def judge_text(answer, question_name, true_value=None):
    text, formula, default_value, is_share = QUESTIONS[question_name]
    rubric = QuestionRubric(0, formula, 1, 0, True, is_share=is_share)
    return judge(answer, true_value or default_value, rubric, QuestionContext(text, ("cm",)))


CASES = {
    ("slope", RIGHT): [
        *("about 0.307", "slope = 0.307", "The slope for hours is 0.307.", "b1: .307", "≈0.307"),
        *("0.307 (3 d.p.)", "0.307 to 3 decimal places", "0.307 per hour", "+0.307", "~ 0,307"),
        *("ln(1.359)", "LN(1.359) = 0.307", "0.614/2", "3.07 × 10⁻¹", "a slope of 0.307"),
    ],
    ("slope", WRONG): ["ln(0.307)", "exp(0.307)", "1 - 0.307", "0.307/2", "0.307²", "0.307*10"],
    ("slope", UNCLEAR): [
        *("decreases by 0.307", "not 0.307", "minus 0.307", "0.307 less", "log(0.307)", "±0.307"),
        *("intercept = 0.307", "OR = 0.307", "slope for income = 0.307", "b1 != 0.307", "0.307?"),
        *("-b1 = 0.307", "ln(b1) = 0.307", "exp(b1) = 0.307", "0.307 times", "0.3-0.4", "ln(0)"),
        *("1.01 - 0.7 - 0.01", "9^9^9^9", "ln(1,359)", "0.307" + " " * 500 + "is wrong"),
    ],
    ("probability", RIGHT): [
        *("p = .647", "P(pass) = 0.647", "64.7%", "a 64.7% chance", "0.647 (64.7%)", "1 - 0.353"),
        *("0.647 or 64.7%", "1/(1+e^-0.6064)", "1.834/(1+1.834)", "probability at 5 hours: 0.647"),
    ],
    ("probability", UNCLEAR): [
        *("odds = 0.647", "0.647%", "logit 0.647", "P(fail) = 0.647", "1 - p = 0.647"),
        *("0.647 to 1", "P(not pass) = 0.647", "0.647 against", "0.647 odds", "1-p = 0.647"),
    ],
    ("ratio", RIGHT): [
        *("1.359 times", "OR = e^0.307 = 1.359", "it multiplies the odds by 1.359", "exp(0.307)"),
        *("odds ratio 1.36", "by a factor of 1.359", "The odds are multiplied by 1.36"),
    ],
    ("ratio", UNCLEAR): ["odds = 1.359", "1.359 times lower", "slope = 1.359", "up by 1.359"],
    ("odds", RIGHT): ["odds = 1.834"],
    ("odds", UNCLEAR): ["log odds = 1.834", "p = 1.834"],
    ("height", RIGHT): ["68.43 inches", "height = 68.43 inches", "68.43 cm"],
    ("height", WRONG): ["70.2 inches"],
    ("height", UNCLEAR): ["68.43 feet"],
    ("deviance", RIGHT): ["Deviance = 81.235", "-2*-40.6173"],
    ("deviance", UNCLEAR): ["AIC = 81.235"],
    ("percentage", RIGHT): ["0.647%"],
    ("contrast", RIGHT): ["P(male) = 0.647"],
    ("contrast", UNCLEAR): ["P(female) = 0.647", "P(not male) = 0.647"],
    ("direction", UNCLEAR): ["falls = 0.307"],
    ("count", RIGHT): ["74 rows", "74 of 92", "74/92"],
}


@pytest.mark.parametrize(("question_name", "expected"), CASES)
def test_text_is_understood_or_sent_to_review(question_name, expected):
    answers = CASES[question_name, expected]
    verdicts = {answer: judge_text(answer, question_name) for answer in answers}
    assert verdicts == dict.fromkeys(answers, expected)


@given(st.floats(0.11, 0.45), st.integers(10, 46))
def test_a_plus_sign_changes_no_verdict(slope, hundredths):
    number = hundredths / 100
    assert judge_text(f"b = +{number}", "slope", slope) == judge_text(f"{number}", "slope", slope)


NEUTRAL_FORMS = ["{}", "about {}", "slope = {}", "b1 is roughly {}.", "{} (rounded)", "Answer: {}"]
MODIFIERS = ["not", "minus", "falls by", "half of", "log", "odds", "negative", "1 -", "ln", "-"]
slopes = st.floats(0.11, 0.45).map(lambda value: round(value, 4))


@seed(1)
@settings(max_examples=200)
@given(
    slopes,
    st.sampled_from(NEUTRAL_FORMS),
    st.sampled_from(MODIFIERS) | st.text("qzkvwj", min_size=1, max_size=6),
    st.sampled_from(["{word} {number}", "{number} {word}", "{word}({number})"]),
)
def test_an_unknown_or_modifying_word_is_never_dropped(slope, form, word, placement):
    assert judge_text(form.format(slope), "slope", slope) is RIGHT
    assert judge_text(form.format(slope + 0.25), "slope", slope) is WRONG
    modified = form.format(placement.format(word=word, number=slope))
    assert judge_text(modified, "slope", slope) is not RIGHT


@seed(1)
@given(slopes, st.sampled_from(NEUTRAL_FORMS))
def test_an_expression_counts_as_its_value(slope, form):
    for expression in (f"ln({math.exp(slope):.5f})", f"1 - {1 - slope:.5f}", f"{slope * 4:.5f}/4"):
        assert judge_text(form.format(expression), "slope", slope) is RIGHT


@seed(1)
@given(st.lists(st.sampled_from([*"0123456789.,+-*/^()e= ", "ln(", "exp(", "sqrt("]), max_size=14))
def test_any_expression_gets_a_verdict(tokens):
    assert judge_text("".join(tokens), "slope") in Closeness


@pytest.mark.slow
def test_grading_uses_the_question_text_and_keeps_the_typed_text():
    lesson = write_lesson('questions = [{ text = "The slope for hours?", answer = "={b.hours}" }]')
    xlbuild.build_class(lesson, students=3, seed=1, output="week")
    forms, answers = ["slope for hours = {}", "decreases by {}", "ln({})"], []
    for path, form in zip(sorted(Path("week/students").iterdir()), forms, strict=True):
        answers.append(form.format(round(fit_of(path).params[1], 4)))
        worked(path, answers[-1:], target=f"in/{path.name}")
    marks = [grade.marks[-1] for grade in xlbuild.grade("week", "in", output="out").grades]
    assert [mark.verdict for mark in marks] == ["right", "review", "wrong"]
    assert [mark.found for mark in marks] == answers
