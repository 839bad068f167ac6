"""An instructor's questions. The key answers them with formulas; students get empty cells."""

import numpy as np

from xlbuild.errors import located
from xlbuild.lesson.load import Lesson
from xlbuild.lesson.questions import answer_formula, letters_of
from xlbuild.lesson.schema import Question
from xlbuild.sheets.extras import model_named, vocabulary_of
from xlbuild.sheets.page import Page
from xlbuild.sheets.withholding import guard_users_cell
from xlbuild.stored.record import QUESTIONS_KEY, answer_name
from xlbuild.stored.roles import Role
from xlbuild.stored.rubric import USUAL_DECIMALS
from xlbuild.workbook.description import (
    USERS_PART,
    Block,
    Field,
    Line,
    Look,
    OneOf,
    Sheet,
    Table,
    given,
    heading,
    note,
)

KEY = QUESTIONS_KEY
ROOM_FOR_WORDS = 280


def describe(page: Page, lesson: Lesson, sheets: list[Sheet]) -> Sheet:
    blocks: list[Block] = []
    workings: list[list[Block]] = []
    for number, question in enumerate(lesson.template.questions):
        cell = Field(answer_name(number), number_format="General", look=Look.EXERCISE)
        cell.tagged(Role.ANSWER, number)
        with located(origin := lesson.where("questions", number)):
            formula = answer_formula(question)
        if not formula:
            # As text, or Excel would take "- the odds rise" for a formula.
            cell.prose, cell.number_format = ROOM_FOR_WORDS, "@"
            if page.book.copy.is_key and question.model_answer.strip():
                cell.value = question.model_answer.strip()
        elif page.book.copy.is_key:
            cell.origin = origin
            home = _home(page, sheets, model_named(page.book.study, question.model, origin))
            with located(origin):
                cell.textbook = vocabulary_of(page, home).qualify(formula)
            cell.formula = USERS_PART
            guard_users_cell(page, cell)
        title = page.say("question_with_points", number=number + 1, points=f"{question.points:g}")
        if not question.points:
            title = page.say("question", number=number + 1)
        blocks += [heading(title), note(question.text.strip())]
        if letters := letters_of(question.choices):
            choices = zip(letters, question.choices, strict=True)
            blocks += [note(f"{letter}.  {choice.strip()}") for letter, choice in choices]
            listed = given(f"letters{number + 1}", "", letters, Look.DATA)
            workings.append([Table([listed], len(letters), header=False)])
            cell.rule = OneOf(f"{{{listed.name}}}")
        blocks += [note(_how_to_answer(page, question))] if formula else []
        blocks.append(Line(page.say("answer"), cell))
    return page.sheet(steps="", results=blocks, workings=workings)


def _how_to_answer(page: Page, question: Question) -> str:
    if question.choices:
        return page.say("choose")
    if question.decimals is not None:
        return page.say("decimals" if question.decimals else "whole", decimals=question.decimals)
    if question.tolerance is not None:
        tolerance = np.format_float_positional(question.tolerance, trim="-")
        return page.say("within" if question.tolerance else "exactly", tolerance=tolerance)
    return page.say("usual_decimals", decimals=USUAL_DECIMALS)


def _home(page: Page, sheets: list[Sheet], model: int | None) -> list[Sheet]:
    """The sheets whose names an answer may use bare: the model's fit, or else its first page."""
    plans = [plan for plan in page.book.plans if plan.number == (model or 0)] or page.book.plans
    first = next(sheet for sheet in sheets if sheet.key == plans[0].key)
    return [sheet for sheet in sheets if sheet.key == first.neighbours.get("fit", first.key)]
