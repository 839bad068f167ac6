"""The rules for a template's questions: their choices, and what their answers may be."""

import re
from collections.abc import Sequence
from string import ascii_uppercase

from xlbuild.data.cells import key_of, value_key
from xlbuild.errors import XlbuildError, quoted
from xlbuild.lesson.schema import Question

LETTERED = re.compile(r"(?:(?:option|choice|answer):? )?\(?([a-z])(?:[.):]+ ?| - | |$)(.*)")


def letters_of(choices: Sequence[str]) -> list[str]:
    return list(ascii_uppercase[: len(choices)])


def choice_meant(answer: object, choices: Sequence[str]) -> int | None:
    """From its letter, its text, or both. None if that is not clear."""
    texts = [value_key(choice).rstrip(".") for choice in choices]
    lettered = LETTERED.fullmatch(key_of(answer))
    at = ord(lettered[1]) - ord("a") if lettered else len(choices)
    if lettered and at < len(choices) and value_key(lettered[2]).rstrip(".") in ("", texts[at]):
        return at
    text = value_key(answer).rstrip(".")
    return texts.index(text) if texts.count(text) == 1 else None


def answer_formula(question: Question) -> str:
    """A fixed choice becomes a formula, so that the key shows it like any other answer."""
    if question.model_answer and question.answer:
        raise XlbuildError("model_answer is for a written question. Remove it, or the answer.")
    if not question.choices or question.answer.startswith("="):
        return question.answer
    return f'="{letters_of(question.choices)[require_choice(question.answer, question)]}"'


def require_choice(answer: object, question: Question) -> int:
    chosen = choice_meant(answer, question.choices)
    if chosen is None:
        raise XlbuildError(
            f'its answer, "{answer}", is none of its choices. Give a letter from A to '
            f"{letters_of(question.choices)[-1]}, one of {quoted(question.choices)}, or a formula "
            "that gives one."
        )
    return chosen
