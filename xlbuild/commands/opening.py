"""From a lesson's name and options to its data, models and sheets."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import structs

from xlbuild import limits
from xlbuild.commands.built_in_questions import QuestionSelection, select_questions
from xlbuild.commands.hidden_units import refuse_answers_in_hidden_units, rescaling_notes
from xlbuild.commands.holding_out import hold_out, part_column, with_sheet_and_share
from xlbuild.commands.modelling import columns_in, make_models, read_predictors, stated_units
from xlbuild.commands.ordering import require_ordered_outcome
from xlbuild.data.coding import Coded, code
from xlbuild.data.outcome import outcome_names
from xlbuild.data.selection import select_rows
from xlbuild.data.source import open_source
from xlbuild.data.table import DataTable
from xlbuild.errors import XlbuildError, append_hint, listing, located
from xlbuild.lesson.data_options import data_options
from xlbuild.lesson.load import Lesson, LessonSource, load
from xlbuild.lesson.options import FRAME, Options, as_template
from xlbuild.lesson.schema import spelled_out
from xlbuild.model.cache import Models
from xlbuild.model.units import Stated
from xlbuild.questions.resolving import resolve_questions
from xlbuild.sheets.plan import Plan
from xlbuild.sheets.planning import kinds_asked_for, plan_pages
from xlbuild.stored.study import Provenance, Study
from xlbuild.system.files import read_file
from xlbuild.workbook.writing.skeleton import is_picture


class OpenLesson(NamedTuple):
    lesson: Lesson
    plan: Plan
    models: Models
    left_out: list[int]
    """The rows of the file that lack a value."""
    notes: list[str]


def open_lesson(
    name: LessonSource,
    options: Options,
    with_questions: bool = True,
    amend: Callable[[Lesson], Lesson] = lambda lesson: lesson,
) -> OpenLesson:
    """Without `with_questions`, the notes still say which built-in questions are left out."""
    lesson = amend(load(name, as_template(options)))
    if lesson.template.calculator:
        raise XlbuildError(
            f"{lesson.name} is one workbook that takes its data by pasting, so it cannot make a "
            f"class set or take a data file. Run: xlbuild build {name}"
        )
    plan_once = cache(partial(plan_lesson, lesson, options))
    selection = _select_questions(lesson, options, lambda: plan_once()[0])
    opened, units = plan_once()
    notes = [*opened.notes, *selection.notes]
    kept = selection.kept if with_questions else {}
    # They have been checked, so a class folder stores them as ordinary questions.
    kept = {index: structs.replace(question, written_for="") for index, question in kept.items()}
    lesson = selection._replace(kept=kept).apply(opened.lesson)
    lesson = resolve_questions(lesson, opened.plan, opened.models)
    if opened.plan.study.design:
        refuse_answers_in_hidden_units(lesson, opened.plan, units)
    return opened._replace(lesson=lesson, notes=notes)


def find_applicable_questions(lesson: Lesson, options: Options) -> QuestionSelection:
    """Reads the data only if a built-in question's answer may have changed."""
    return _select_questions(lesson, options, lambda: plan_lesson(lesson, options)[0])


def _select_questions(
    lesson: Lesson, options: Options, get_opened: Callable[[], OpenLesson]
) -> QuestionSelection:
    def plan_original(original: Lesson) -> tuple[Lesson, Plan, Models]:
        frame = options.get("data") if original.template.data.file == FRAME else None
        return plan_lesson(original, {"data": frame})[0][:3]

    return select_questions(lesson, lambda: get_opened()[:3], plan_original)


def plan_lesson(lesson: Lesson, options: Options) -> tuple[OpenLesson, dict[int, Stated]]:
    """Also returns the units that the lesson states, by variable."""
    limits.enforce(len(lesson.template.models), limits.MODELS, "Models", "Split the lesson in two.")
    if not any(kind.uses_data for kind in kinds_asked_for(lesson)):
        study, models = Study(None, (), spelled_out(lesson.template.settings)), Models(None, [])
        pages, notes = plan_pages(lesson, study, models, [])
        return OpenLesson(lesson, Plan(study, pages, Provenance()), models, [], notes), {}
    data: Any = options.get("data")
    source = open_source(data_options(lesson), None if isinstance(data, str | Path) else data)
    with append_hint(source.table.encoding_note):
        lesson, coded, study = read_study(lesson, source.table)
    models = Models(coded.design, coded.sample)
    pages, notes = plan_pages(lesson, study, models, coded.row_numbers)
    plan = Plan(study, pages, Provenance(source.credit, source.simulated, len(coded.left_out)))
    notes = [*source.table.notes, *rescaling_notes(study), *notes]
    return OpenLesson(lesson, plan, models, coded.left_out, notes), stated_units(coded)


def read_study(lesson: Lesson, table: DataTable) -> tuple[Lesson, Coded, Study]:
    """The data as the lesson's sheets need it. The lesson gains any sheet that goes with it."""
    lesson = with_sheet_and_share(lesson)
    template, reading = lesson.template, data_options(lesson)
    _require_columns(lesson, table)
    select_rows(table, reading)
    if len(outcome_names(table, reading)) > 2 and template.outcome.event == "":
        lesson = _with_usual_sheets(lesson, ["multinomial"])
        _refuse_mixed_kinds(lesson)
    written = read_predictors(lesson, table)
    whole = [kind.many_valued for kind in kinds_asked_for(lesson) if kind.uses_data]
    reading = replace(
        reading,
        predictors=columns_in(written),
        needs_event=not all(whole),
        needs_levels=any(whole),
        part=part_column(lesson, table)[0],
    )
    coded, stored = make_models(lesson, code(table, reading), written)
    if any(kind.family == "ordinal" for kind in kinds_asked_for(lesson)):
        require_ordered_outcome(coded)
    coded = hold_out(lesson, table, coded)
    return lesson, coded, Study(coded.design, stored, spelled_out(template.settings))


def _with_usual_sheets(lesson: Lesson, kinds: list[str]) -> Lesson:
    if "sheets" in lesson.origins:
        return lesson
    return replace(lesson, template=structs.replace(lesson.template, sheets=kinds))


def _refuse_mixed_kinds(lesson: Lesson) -> None:
    """Of an outcome with many values and no event."""
    takes_many = {kind.many_valued for kind in kinds_asked_for(lesson) if kind.uses_data}
    if takes_many == {True, False}:
        raise XlbuildError(
            f"{lesson.where('sheets')}: only the multinomial and ordinal sheets take three or more "
            "outcomes. Leave the others out, or say what they are to model with --event VALUE "
            "--against-rest."
        )


def inputs_of(lesson: Lesson) -> list[Path]:
    named = (lesson.template.data.file, lesson.template.style.logo)
    return [*lesson.files, *map(Path, filter(None, named))]


def read_logo(lesson: Lesson) -> bytes | None:
    path = lesson.template.style.logo
    if not path:
        return None
    with located(lesson.where("style.logo")):
        logo = read_file(Path(path), limits.LOGO_BYTES)
        if not is_picture(logo):
            raise XlbuildError(f"{path} is not a PNG or JPEG picture.")
    return logo


def _require_columns(lesson: Lesson, table: DataTable) -> None:
    template, columns = lesson.template, f"{table.name} has: {listing(table.headers, 40)}."
    if template.outcome.column in ("", []):
        raise XlbuildError(f"Which column is the outcome? Give --outcome COLUMN. {columns}")
    if not template.models:
        raise XlbuildError(f"Which columns are the predictors? Give --predictors A,B. {columns}")
