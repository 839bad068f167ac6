"""The first sheet: what this is, what to do, and where everything is."""

from xlbuild.lesson.schema import Template
from xlbuild.sheets.introduction import Introduction
from xlbuild.sheets.page import Page
from xlbuild.workbook.description import Block, Field, Line, Look, Sheet, heading, note

KEY = "start"
LEGEND = {
    "input": Look.INPUT,
    "data": Look.DATA,
    "formula": Look.FORMULA,
    "objective": Look.OBJECTIVE,
}


def describe(
    page: Page,
    template: Template,
    sheets: list[Sheet],
    about: list[str],
    introduction: Introduction | None = None,
) -> Sheet:
    description, omitted_tabs = introduction or Introduction(template.description.strip())
    copy, has_solver = page.book.copy, any(sheet.objective for sheet in sheets)
    editions = [page.say("student_copy"), page.say("key")]
    facts = [Line(page.say("edition"), _text(editions[copy.is_key], max(editions, key=len)))]
    if template.course:
        facts.append(Line(page.say("course"), _text(template.course)))
    if copy.student_id:
        student = page.say("student_value", name=copy.student_name, id=copy.student_id).strip()
        facts.append(Line(page.say("student"), _text(student, "n" * 100)))
    blocks: list[Block] = [*facts]
    if template.instructions:
        blocks += [heading(page.say("instructions_heading")), note(template.instructions.strip())]
    if omitted_tabs:
        blocks.append(note(page.say("omitted_sheets", sheets=", ".join(omitted_tabs))))
    blocks += [
        heading(page.say("steps_heading")),
        note(page.say("steps_solver" if has_solver else "steps_plain")),
    ]
    if copy.class_id:
        blocks.append(note(page.say("hand_in_answers" if template.questions else "hand_in")))
    blocks.append(heading(page.say("contents_heading")))
    blocks += [Line(sheet.name, _text(sheet.title), Look.LINK, sheet.name) for sheet in sheets]
    blocks.append(heading(page.say("legend_heading")))
    asks = copy.level == "formulas" or template.questions
    for name, look in (LEGEND | ({"exercise": Look.EXERCISE} if asks else {})).items():
        if has_solver or look is not Look.OBJECTIVE:
            blocks.append(Line(page.say(f"look_{name}"), _text(page.say(f"meaning_{name}")), look))
    if has_solver:
        blocks.append(heading(page.say("solver_heading")))
        for where in ("windows", "mac", "web"):
            blocks.append(Line(page.say(where), _text(page.say(f"{where}_how"))))
    if about:
        blocks += [heading(page.say("data_heading")), *map(note, about)]
    blocks += [heading(page.say("credit_heading")), note(page.say("credit"))]
    return page.sheet(
        title=template.title or page.say("title" if about else "title_without_data"),
        purpose=description or page.say("purpose"),
        steps="",
        results=blocks,
    )


def _text(text: str, room_for: str = "") -> Field:
    """`room_for` is for text that differs between the copies, which share one layout."""
    return Field("", value=text, number_format="General", look=Look.NOTE, prose=len(room_for) or 1)
