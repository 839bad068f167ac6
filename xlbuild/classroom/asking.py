"""Whether a class can fairly be asked a lesson's questions."""

import math
from statistics import median

from xlbuild.classroom.rounding import ARITHMETIC, effect_in
from xlbuild.errors import XlbuildError
from xlbuild.lesson.load import Lesson
from xlbuild.model.cache import Models
from xlbuild.sheets.composer import LessonComposer
from xlbuild.sheets.plan import Plan
from xlbuild.stored.class_file import Classroom
from xlbuild.stored.record import DATA_KEY, QUESTIONS_KEY, answer_name
from xlbuild.stored.roles import Role
from xlbuild.stored.study import Copy, Level
from xlbuild.workbook.description import Sheet
from xlbuild.workbook.references import PARTS, STRING_OR_REFERENCE


def about_missing_sheets(
    lesson: Lesson, plan: Plan, models: Models, level: Level
) -> dict[int, str]:
    """For each question that reads a figure which only the key has, the sheet that it is on."""
    if not lesson.template.questions:
        return {}
    composer = LessonComposer(lesson, plan)
    key, own = (composer.describe(models, Copy(is_key, level, "any")) for is_key in (True, False))
    in_key, in_own, unseen = _tabs_by_field(key), _tabs_by_field(own), {}
    for sheet in (sheet for sheet in key if sheet.key == QUESTIONS_KEY):
        for field in (field for field in sheet.fields() if field.role is Role.ANSWER):
            texts = STRING_OR_REFERENCE.findall(field.textbook)
            for parts in filter(None, (PARTS.fullmatch(text.lower()) for text in texts)):
                read = parts["sheet"], parts["first"]
                if read in in_key and read not in in_own:
                    unseen[field.index] = in_key[read]
    return unseen


def _tabs_by_field(sheets: list[Sheet]) -> dict[tuple[str, str], str]:
    return {
        (sheet.key, field.name.lower()): sheet.name
        for sheet in sheets
        if sheet.key != DATA_KEY
        for field in sheet.fields()
    }


def refuse_idle_precision(lesson: Lesson, room: Classroom) -> None:
    """If 0 or 1 would do for most of the class, the question cannot tell work from none."""
    for question in room.questions:
        answers = (owner.answers.get(answer_name(question.number)) for owner in room.owners)
        numbers = [one for one in answers if isinstance(one, float)]
        if question.is_share or question.choices or not numbers:
            continue
        effect = median(map(effect_in, numbers))
        if effect < ARITHMETIC:  # the answer is 0 or 1
            continue
        decimals = 1 - math.floor(math.log10(effect))
        if not question.is_relative and effect <= question.tolerance:
            advice = f"tolerance = {10.0**-decimals:.{decimals}f}"
        elif question.decimals is not None and effect <= 10.0**-question.decimals / 2:
            advice = f"decimals = {decimals}"
        else:
            continue
        typical = min(numbers, key=lambda one: abs(effect_in(one) - effect))
        raise XlbuildError(
            f"{lesson.where('questions', question.number)}: its answers are like "
            f"{typical:.{decimals + 1}f}, so a plain {round(typical)} would pass for most "
            f"students. Give {advice}, or ask about a larger change. If it is a probability, "
            "give share = true."
        )
