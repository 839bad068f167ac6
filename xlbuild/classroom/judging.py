"""How close one answer is to one right answer: a number, a choice or a word."""

import re

from xlbuild.classroom.answer_text import QuestionContext, parse_answer
from xlbuild.classroom.figures import Figure, figures_in
from xlbuild.classroom.rounding import Closeness, Truth, closeness
from xlbuild.data.cells import key_of
from xlbuild.lesson.questions import choice_meant
from xlbuild.stored.rubric import QuestionRubric
from xlbuild.workbook.engine import ERRORS, Value
from xlbuild.workbook.references import STRING_OR_REFERENCE

BARE_NUMBER = re.compile(r"(\w+ ?= ?)?[-+−]?[0-9.,]+")
OPPOSITES = ({"yes", "no"}, {"true", "false"})
RECENT_DATES = frozenset(range(45_000, 50_000))
"""What Excel makes of 7/10, or of 1.5 where the decimal mark is a comma."""
NO_CONTEXT = QuestionContext()


def judge(
    answer: Value,
    right: Value | Truth,
    question: QuestionRubric,
    context: QuestionContext = NO_CONTEXT,
) -> Closeness:
    if answer in ERRORS or not any(character.isalnum() for character in key_of(answer)):
        is_same = not isinstance(right, Truth) and answer is not None and answer == right
        return Closeness.RIGHT if is_same and answer not in ERRORS else Closeness.WRONG
    if question.choices:
        chosen = choice_meant(answer, question.choices)
        if chosen is None:
            return Closeness.UNCLEAR
        meant = choice_meant(right.value if isinstance(right, Truth) else right, question.choices)
        return Closeness.RIGHT if chosen == meant else Closeness.WRONG
    if isinstance(right, float):
        right = Truth(right)
    if isinstance(right, Truth):
        return _of_number(answer, right, question, context)
    return _of_text(key_of(answer).strip(".!"), key_of(right).strip(".!"), question)


def _of_number(
    answer: Value, truth: Truth, question: QuestionRubric, context: QuestionContext
) -> Closeness:
    numbers = (
        parse_answer(answer, question, context) if isinstance(answer, str) else figures_in(answer)
    )
    each = [max(closeness(figure, truth, question) for figure in readings) for readings in numbers]
    if not each:
        return Closeness.UNCLEAR
    if len(each) > 1:  # any may be the answer, or they may form it together, as in "1:4"
        return Closeness.RIGHT if min(each) is Closeness.RIGHT else Closeness.UNCLEAR
    if each[0] < Closeness.UNCLEAR and _may_mean_another(answer, numbers[0][0], truth, question):
        return Closeness.UNCLEAR
    return each[0]


def _may_mean_another(
    answer: Value, figure: Figure, truth: Truth, question: QuestionRubric
) -> bool:
    """As do a date, and the ambiguous signs of "(0.23)" and "OR - 2.78"."""
    if isinstance(answer, float):
        return answer in RECENT_DATES
    text = key_of(answer)
    if BARE_NUMBER.fullmatch(text):
        return False
    opposite = closeness(figure._replace(value=-figure.value), truth, question)
    return opposite is Closeness.RIGHT


def _of_text(answer: str, right: str, question: QuestionRubric) -> Closeness:
    """Any word may be a synonym, but for an opposite or another that the question can give."""
    if answer == right:
        return Closeness.RIGHT
    others = {key_of(text).strip('".!') for text in STRING_OR_REFERENCE.findall(question.formula)}
    is_other = answer in others or {answer, right} in OPPOSITES
    return Closeness.WRONG if is_other else Closeness.UNCLEAR
