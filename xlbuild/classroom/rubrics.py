"""Writes down what earns marks, from the sheets that are handed out."""

import re

from xlbuild.errors import XlbuildError, suggestion
from xlbuild.lesson.load import Lesson
from xlbuild.lesson.schema import Question, Template
from xlbuild.sheets.plan import Plan
from xlbuild.stored.record import QUESTIONS_KEY
from xlbuild.stored.roles import LINKS, STEPS, Role
from xlbuild.stored.rubric import ANY_FORMULA, SOLVER_STEP, QuestionRubric, SheetRubric, Step
from xlbuild.workbook.description import Field, Sheet

STEP_POINTS, SOLVER_POINTS = 1.0, 2.0
FORMER_TOLERANCE = 0.01  # of the answer's size; a class that was handed out with it keeps it
SHARE_WORDS = re.compile(
    r"%|\b(probabilit|chance|share|proportion|per ?cent|fraction|rate\b|risk\b|accura"
    r"|sensitivity|specificity)",
    re.IGNORECASE,
)
OTHER_WORDS = re.compile(r"\b(odds|logit|slope|coefficient|intercept|ratio)", re.IGNORECASE)
P_VALUE = re.compile(r"\bp.value|\bsignificance", re.IGNORECASE)
SHARE_NAMES = re.compile(r"=? *\{(\w+\.)?(p[(\[]|p_value|probability|lr_p)[^{}]*\} *")


def sheet_rubrics(plan: Plan, key_sheets: list[Sheet]) -> tuple[SheetRubric, ...]:
    models, rubrics = {page.key: page.model for page in plan.pages}, []
    for sheet in key_sheets:
        if sheet.objective and (model := models[sheet.key]):
            rubric = SheetRubric(
                key=sheet.key,
                tab=sheet.name,
                model=model,
                changing=tuple(field.name for field in sheet.changing),
                links=tuple(_step(field) for field in sheet.fields() if field.role in LINKS),
                steps=tuple(_step(field) for field in sheet.fields() if field.role in STEPS),
                step_points=STEP_POINTS,
                solver_points=SOLVER_POINTS,
            )
            rubrics.append(rubric)
    return tuple(rubrics)


def question_rubrics(
    template: Template, key_sheets: list[Sheet], marks_words: bool
) -> tuple[QuestionRubric, ...]:
    rubrics = []
    fields = [one for sheet in key_sheets if sheet.key == QUESTIONS_KEY for one in sheet.fields()]
    for field in fields:
        if field.role is Role.ANSWER and (field.formula or marks_words):
            question = template.questions[field.index]
            usual = 0 if marks_words or question.decimals is not None else FORMER_TOLERANCE
            rubric = QuestionRubric(
                number=field.index,
                formula=field.textbook,
                points=question.points,
                tolerance=usual if question.tolerance is None else question.tolerance,
                is_relative=question.tolerance is None,
                decimals=question.decimals,
                is_share=_asks_for_share(question),
                choices=tuple(question.choices),
            )
            rubrics.append(rubric)
    return tuple(rubrics)


def _asks_for_share(question: Question) -> bool:
    if question.share is not None:
        return question.share
    in_words = SHARE_WORDS.search(question.text) and not OTHER_WORDS.search(question.text)
    is_a_tail = P_VALUE.search(question.text) or "DIST" in question.answer.upper()
    return bool(in_words or is_a_tail or SHARE_NAMES.fullmatch(question.answer))


def step_points(lesson: Lesson, rubrics: tuple[SheetRubric, ...]) -> dict[str, float]:
    points = lesson.template.class_.points
    known = [SOLVER_STEP, ANY_FORMULA, *(step.kind for one in rubrics for step in one.steps)]
    if rubrics and (unknown := [name for name in points if name not in known]):
        hint = suggestion(unknown[0], known)
        raise XlbuildError(f'{lesson.where("class.points")}: no step is "{unknown[0]}". {hint}')
    return points


def formats_in_view(sheets: list[Sheet]) -> dict[str, dict[str, str]]:
    formats: dict[str, dict[str, str]] = {}
    for sheet in sheets:
        folded = sheet.working_fields()
        for field in sheet.fields():
            if field.name and field not in folded and "0" in field.number_format:
                formats.setdefault(sheet.key, {})[field.name] = field.number_format
    return formats


def _step(field: Field) -> Step:
    formula = field.textbook or str(field.formula)
    return Step(field.name, Role(str(field.role)), field.index, str(field.label), formula)
