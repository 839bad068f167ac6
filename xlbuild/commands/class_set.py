"""`class`: a workbook and a key for each student, each on data of their own."""

import dataclasses
import hashlib
import secrets
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Unpack, get_args

import msgspec
from msgspec.structs import replace

from xlbuild import limits
from xlbuild.classroom import roster as rosters
from xlbuild.classroom.asking import about_missing_sheets, refuse_idle_precision
from xlbuild.classroom.chances import chances_for
from xlbuild.classroom.handing_out import HandingOut
from xlbuild.classroom.handouts import HandoutWriter
from xlbuild.classroom.rubrics import formats_in_view, question_rubrics, sheet_rubrics, step_points
from xlbuild.classroom.tables import csv_bytes
from xlbuild.commands.opening import OpenLesson, inputs_of, open_lesson, read_logo
from xlbuild.commands.reopening import (
    as_handed_out,
    is_read_anew,
    refuse_if_work_would_change,
    reopen,
)
from xlbuild.errors import XlbuildError, listing
from xlbuild.lesson.load import LessonSource
from xlbuild.lesson.options import Options
from xlbuild.lesson.schema import Data, Draw, spelled_out
from xlbuild.sheets.composer import LessonComposer, has_solver
from xlbuild.stored import class_file
from xlbuild.stored.class_file import Classroom, Student
from xlbuild.stored.enrolment import Roster
from xlbuild.stored.rubric import rubric_id
from xlbuild.stored.study import FORMAT, Copy, Level
from xlbuild.system.files import safe_name
from xlbuild.system.output import Output, sole_use_of
from xlbuild.system.progress import Progress
from xlbuild.system.workers import share_out
from xlbuild.workbook.writing import seal

ANSWERS = "answers.csv"
WHO = "Give either --roster FILE or --students N."
KEPT_FROM_BEFORE = ("class_id", "name", "rubrics", "students", "marks_words", "everyone", "roster")
STUDENTS_WORTH_A_PROCESS = 8
USUAL_LEVEL: Level = "solver"


@dataclass(frozen=True)
class ClassSet:
    folder: Path
    level: str
    seed: int
    students: int
    written: int
    """How many students' workbooks this run made."""
    answers: Path
    notes: list[str]
    handout: Path
    """What students get: the platform's zip, the one workbook, or else the folder of workbooks."""
    next_steps: list[str]
    """Which file to upload where."""


def build_class(
    lesson: LessonSource = None,
    *,
    output: str | Path,
    roster: str | Path | rosters.RosterFile | None = None,
    students: int | None = None,
    level: Level | None = None,
    draw: Draw | None = None,
    seed: int | None = None,
    add_students: bool = False,
    remove: str | Sequence[str] = (),
    force: bool = False,
    progress: Progress | None = None,
    **options: Unpack[Options],
) -> ClassSet:
    """Run again on the same folder, it adds the new students and changes nobody's data.

    `add_students` accepts a roster that seems to be another course's. `remove` lists the ids of
    students to take out of the class.
    """
    if roster is not None and students is not None:
        raise XlbuildError(WHO)
    if level not in (None, *get_args(Level)):
        raise XlbuildError(f'The level is "solver" or "formulas", not "{level}".')
    if draw not in (None, *get_args(Draw)):
        raise XlbuildError(f'The draw is "resample", "simulate" or "same", not "{draw}".')
    listed = None if students is None else rosters.numbered(students)
    roster_notes: Sequence[str] = ()
    if isinstance(roster, str | PathLike):
        roster = rosters.read_roster(Path(roster), options.get("encoding"))
    if roster is not None:
        listed, roster_notes = roster.roster, roster.notes
    # With no lesson to read, `encoding` is only the roster's.
    has_lesson_options = any(
        value is not None for key, value in options.items() if key != "encoding"
    )
    output, inputs = Path(output), [roster.path] if roster else []
    with sole_use_of(output):
        before = class_file.read_classroom(output) if (output / class_file.FILE).exists() else None
        if before and listed and not add_students:
            roster_name = "This numbering" if roster is None else roster.path.name
            rosters.require_same_course(before.students, listed, roster_name)
        removed_ids = [remove] if isinstance(remove, str) else remove
        removed = rosters.find_students(before.students if before else [], removed_ids)
        if before and lesson is None and not has_lesson_options:
            opened, room = _with_draw(reopen(before), draw, before), before
            if draw is not None:
                room = replace(room, template=spelled_out(opened.lesson.template))
        else:
            opened = open_lesson(lesson, options, amend=partial(as_handed_out, before))
            opened = _with_draw(opened, draw, before)
            if not before:
                opened = _with_fair_questions(opened, level or USUAL_LEVEL)
            inputs += inputs_of(opened.lesson)
            room = _new_classroom(opened, secrets.randbits(63))
            if before and is_read_anew(before, room):
                room = replace(room, study=before.study, pool=before.pool, chances=before.chances)
                opened = reopen(room)._replace(notes=opened.notes)
        usual = before or room
        room = replace(room, level=level or usual.level, seed=usual.seed if seed is None else seed)
        if not 0 <= room.seed < 2**63:
            raise XlbuildError("--seed needs a whole number from 0 up, of at most 18 digits.")
        if before:
            refuse_if_work_would_change(before, room, output)
            room = replace(room, **{name: getattr(before, name) for name in KEPT_FROM_BEFORE})
        else:
            room = replace(room, class_id=_class_id(room))
        room, rubric = _with_rubric(_remove_students(_enrolled(room, listed), removed), opened)
        due = _due(room, before, output)
        handing_out = HandingOut(room, output)
        names = [room.workbook_name(student, is_key) for student in due for is_key in (False, True)]
        names += [*filter(None, [handing_out.zip_name]), ANSWERS, class_file.FILE]
        with Output(output, names, inputs, force, own=[class_file.FILE]).staging() as stage:
            plan = opened.plan._replace(study=room.study)
            without_students = replace(room, students=[], roster=None)
            writer = HandoutWriter(without_students, opened.lesson, plan, rubric, stage)
            written = share_out(writer, due, len(due) // STUDENTS_WORTH_A_PROCESS, progress)
            room = _with_written(room, written)
            if not before:
                refuse_idle_precision(opened.lesson, room)
            handing_out.write_zip(stage)
            (stage / ANSWERS).write_bytes(_answer_table(room))
            (stage / class_file.FILE).write_bytes(msgspec.json.encode(room))
        _delete_workbooks(room, removed, output)
    return ClassSet(
        folder=output,
        level=room.level,
        seed=room.seed,
        students=len(room.students),
        written=len(due),
        answers=output / ANSWERS,
        notes=[*roster_notes, *opened.notes, *handing_out.notes()],
        handout=handing_out.place,
        next_steps=handing_out.advice(),
    )


def _with_draw(opened: OpenLesson, draw: Draw | None, before: Classroom | None) -> OpenLesson:
    """Like the level, it need be given only the first time."""
    lesson = opened.lesson
    if draw is None and before and "class.draw" not in lesson.origins:
        draw = before.lesson().template.class_.draw
    if draw is None:
        return opened
    template = replace(lesson.template, class_=replace(lesson.template.class_, draw=draw))
    return opened._replace(lesson=dataclasses.replace(lesson, template=template))


def _with_fair_questions(opened: OpenLesson, level: Level) -> OpenLesson:
    """An instructor may mean a figure to be worked out by hand. A built-in lesson never does."""
    lesson = opened.lesson
    unseen = about_missing_sheets(lesson, opened.plan, opened.models, level)
    if not unseen:
        return opened
    tabs, numbers = listing(dict.fromkeys(unseen.values())), listing(str(at + 1) for at in unseen)
    if not lesson.has_built_in_questions:
        opened.notes.append(
            f"Students do not get {tabs}, so they must work these questions out by hand: {numbers}."
        )
        return opened
    opened.notes.append(
        f"Students do not get {tabs}, so these of the lesson's questions are left out: {numbers}."
    )
    kept = [one for at, one in enumerate(lesson.template.questions) if at not in unseen]
    template = replace(lesson.template, questions=kept)
    return opened._replace(lesson=dataclasses.replace(lesson, template=template))


def _new_classroom(opened: OpenLesson, seed: int) -> Classroom:
    lesson, plan, models, _, notes = opened
    template, design = lesson.template, plan.study.design
    if design is None or not (has_solver(plan) or template.questions):
        raise XlbuildError(
            "A class set needs data, and something to mark: a sheet for Solver, such as mle, or "
            "[[questions]] in its template."
        )
    is_shared = template.class_.draw == "same"
    rows = template.class_.rows or min(design.rows, limits.CLASS_ROWS)
    if design.count_places and rows != design.rows:
        raise XlbuildError(
            f"Grouped data keeps its rows, up to {limits.CLASS_ROWS:,}; class.rows cannot apply."
        )
    if is_shared and rows > design.rows:
        raise XlbuildError(
            f'{lesson.where("class.rows")}: with draw = "same" there are only {design.rows:,} rows.'
        )
    limits.enforce(rows, limits.CLASS_ROWS, f"{lesson.where('class.rows')}: rows", "Use fewer.")
    if rows != design.rows:
        notes.append(f"Each student gets {rows:,} rows, drawn from {design.rows:,}.")
    without_paths = replace(template, data=Data(), style=replace(template.style, logo=""))
    return Classroom(
        format=FORMAT,
        class_id="",
        seed=seed,
        level=USUAL_LEVEL,
        name=safe_name(lesson.name),
        study=replace(plan.study, design=replace(design, rows=rows)),
        provenance=plan.provenance,
        template=spelled_out(without_paths),
        origins=lesson.origins,
        logo=read_logo(lesson),
        pool=[column.tolist() for column in models.table],
        chances=[] if is_shared else chances_for(plan, models, template.class_.draw == "simulate"),
        rubrics={},
        questions=(),
        students=[],
        marks_words=True,
        everyone=Student("", "", "") if is_shared else None,
    )


def _class_id(room: Classroom) -> str:
    identity = [room.seed, room.level, room.study, room.pool, room.template["class"]]
    return hashlib.sha256(msgspec.json.encode(identity)).hexdigest()[:16]


def _with_rubric(room: Classroom, opened: OpenLesson) -> tuple[Classroom, str]:
    """Adds the rubric of today's sheets, beside those of any sheets handed out before."""
    lesson, plan = opened.lesson, opened.plan._replace(study=room.study)
    if room.level == "formulas" and not has_solver(plan):
        raise XlbuildError(
            "Level formulas needs a sheet for Solver, such as mle, to write them on."
        )
    key = Copy(is_key=True, level=room.level, class_id=room.class_id)
    sheets = LessonComposer(lesson, plan).describe(opened.models, key)
    rubric = sheet_rubrics(plan, sheets)
    room = replace(
        room,
        rubrics=room.rubrics | {rubric_id(rubric): rubric},
        questions=question_rubrics(lesson.template, sheets, room.marks_words),
        points=step_points(lesson, rubric),
        formats=formats_in_view(sheets) if lesson.template.questions else {},
    )
    points = [question.points for question in room.questions]
    for sheet in rubric:
        points.append(sheet.points_for(None, room.points))
        if room.level == "formulas":
            points += [sheet.points_for(step, room.points) for step in sheet.steps]
    if not any(points):
        raise XlbuildError("Nothing in this class set has any points. Give some in its template.")
    return room, rubric_id(rubric)


def _enrolled(room: Classroom, listed: Roster | None) -> Classroom:
    """A table of late students adds to the platform's export, and a newer export replaces it."""
    if listed is None:
        if not (room.everyone or room.students):
            raise XlbuildError(WHO)
        return room
    roster = listed if listed.platform else room.roster
    return replace(room, students=rosters.enrol(room.students, listed), roster=roster)


def _remove_students(room: Classroom, removed: list[Student]) -> Classroom:
    """They leave the stored export too, so that no upload or handout names them."""
    removed_ids = {student.id for student in removed}
    students = [student for student in room.students if student.id not in removed_ids]
    if removed and not (students or room.everyone):
        raise XlbuildError("That would leave no students. To remove a class, delete its folder.")
    roster = room.roster
    if roster and removed:
        linked = rosters.link(room.students, roster)
        leaving = {linked[student_id] for student_id in removed_ids & linked.keys()}
        members = tuple(member for member in roster.members if member not in leaving)
        roster = replace(roster, members=members)
    return replace(room, students=students, roster=roster)


def _delete_workbooks(room: Classroom, removed: list[Student], directory: Path) -> None:
    """One that was edited since is somebody's work, and stays."""
    for student in [] if room.everyone else removed:
        for is_key in (False, True):
            path = directory / room.workbook_name(student, is_key)
            with suppress(OSError):  # it is gone already, or open in Excel
                if seal.is_intact(path):
                    path.unlink()


def _due(room: Classroom, before: Classroom | None, output: Path) -> list[Student]:
    """Those whose files are to be written."""
    if not before or (before.lesson().template, before.logo) != (room.lesson().template, room.logo):
        return room.owners
    names = {student.id: student.name for student in before.owners}
    return [
        student
        for student in room.owners
        if student.name != names.get(student.id)
        or not all((output / before.workbook_name(student, one)).exists() for one in (False, True))
    ]


def _with_written(room: Classroom, written: list[Student]) -> Classroom:
    by_id = {student.id: student for student in written}
    if room.everyone:
        return replace(room, everyone=by_id.get(room.everyone.id, room.everyone))
    return replace(room, students=[by_id.get(one.id, one) for one in room.students])


def _answer_table(room: Classroom) -> bytes:
    owners = [replace(room.everyone, name="Everyone")] if room.everyone else room.students
    columns = list(dict.fromkeys(name for one in owners for name in one.answers))
    rows = [[one.id, one.name, *map(one.answers.get, columns)] for one in owners]
    return csv_bytes([["id", "name", *columns], *rows])
