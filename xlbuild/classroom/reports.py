"""The table of grades, and the gradebook workbook."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from xlbuild.classroom.feedback import points_text
from xlbuild.classroom.grades import Grade, Mark
from xlbuild.classroom.tables import csv_bytes
from xlbuild.errors import listing
from xlbuild.lesson.schema import Template
from xlbuild.workbook.description import Block, Field, Look, Sheet, Table, given, heading, note
from xlbuild.workbook.writing.blueprint import Blueprint
from xlbuild.workbook.writing.writer import WorkbookWriter

GRADES, GRADEBOOK, FEEDBACK = "grades.csv", "gradebook.xlsx", "feedback"
MAX_LISTED_STUDENTS = 50


@dataclass(frozen=True)
class StepTally:
    """How many students got one step right. A step that is partly right is only `marked`."""

    step: str
    marked: int
    right: int
    missed: int
    to_review: int

    @property
    def share_missed(self) -> float:
        return self.missed / max(1, self.marked)


def step_tallies(grades: list[Grade]) -> list[StepTally]:
    """The most missed first."""
    return [tally for _, tally in _tallies(*_verdicts(grades))]


def summarize_attempts(grades: list[Grade]) -> list[str]:
    """Name the students whose counted attempt is not their latest, or not their best."""
    unreadable, lowered = [], []
    for grade in grades:
        files = [file for attempt in grade.attempts for file in attempt.files]
        counted = next((file for file in files if file.is_counted), None)
        if counted is None:
            continue
        if all(file.score is None for file in grade.attempts[-1].files):
            unreadable.append(grade.id)
        if any((file.score or 0) > (counted.score or 0) for file in files):
            lowered.append(grade.id)
    findings = {
        "The latest attempt cannot be marked, so an earlier one counts": unreadable,
        "A workbook that does not count scores more than the one that does": lowered,
    }
    return [
        f"{finding}, for {listing(student_ids, MAX_LISTED_STUDENTS)}. See Attempts, among the "
        "lists to mark."
        for finding, student_ids in findings.items()
        if student_ids
    ]


def grade_table(grades: list[Grade], maximum: float | None) -> bytes:
    rows = [["id", "name", "score", "status", "file", "points", "late", "notes"]]
    for one in grades:
        points = "" if one.share is None or not maximum else points_text(one.share, maximum)
        notes = " ".join([*one.waiting_because, *one.evidence, *one.notes])
        late = "late" if one.is_late else ""
        rows.append(
            [one.id, one.name, _score(one), one.status.value, one.file, points, late, notes]
        )
    return csv_bytes(rows)


def gradebook(
    name: str, template: Template, grades: list[Grade], unmatched: dict[str, str]
) -> bytes:
    steps, by_step = _verdicts(grades)
    columns = [
        _column("id", "Id", [one.id for one in grades]),
        _column("name", "Name", [one.name for one in grades]),
        _column(
            "score", "Score", ["" if one.score is None else one.score for one in grades], "General"
        ),
        _column("status", "Status", [one.status.value for one in grades]),
        _column("late", "Late", ["late" if one.is_late else "" for one in grades]),
        *(_column(f"step{at}", step, by_step[at], "General") for at, step in enumerate(steps)),
    ]
    purpose = "1 is right, 0 is wrong, and between is partly right. A blank had nothing to mark."
    students = Sheet(
        "students",
        "Students",
        "Marks by student",
        purpose,
        rows=Table(columns, len(grades)),
    )
    results: list[Block] = (
        _by_step(steps, by_step) if steps else [note("No workbook could be marked.")]
    )
    if unmatched:
        files = [
            _column("", "File", list(unmatched)),
            _column("", "What it is", list(unmatched.values())),
        ]
        results += [
            heading("Files that could not be tied to a student"),
            Table(files, len(unmatched)),
        ]
    title = f"Gradebook: {template.title or name}"
    summary = Sheet(
        "steps",
        "Steps",
        title,
        "Which steps the class missed, the most missed first.",
        results=results,
        neighbours={"students": "students"},
    )
    sheets = [summary, students]
    return WorkbookWriter(Blueprint(sheets), template.style.theme()).check(sheets).to_bytes()


def _verdicts(grades: list[Grade]) -> tuple[list[str], list[list[Any]]]:
    """The steps, and each one's verdict for every student."""
    # A late student's sheets may have other steps, and two steps may share a label.
    verdicts = [_by_label(one.marks) for one in grades]
    keys = list(dict.fromkeys(key for own in verdicts for key in own))
    return [label for label, _ in keys], [[own.get(key, "") for own in verdicts] for key in keys]


def _tallies(steps: list[str], by_step: list[list[Any]]) -> list[tuple[int, StepTally]]:
    """Each with its place among the steps."""
    tallies = []
    for step, own in zip(steps, by_step, strict=True):
        marked = sum(isinstance(one, float) for one in own)
        tallies.append(StepTally(step, marked, own.count(1.0), own.count(0.0), own.count("review")))
    return sorted(enumerate(tallies), key=lambda placed: -placed[1].missed)


def _by_label(marks: list[Mark]) -> dict[tuple[str, int], float | str]:
    seen: Counter[str] = Counter()
    verdicts = {}
    for mark in marks:
        seen[mark.step] += 1
        verdicts[mark.step, seen[mark.step]] = _shown(mark)
    return verdicts


def _shown(mark: Mark) -> float | str:
    if mark.verdict == "partly":
        return mark.earned / mark.points
    shown: dict[str, float | str] = {"right": 1.0, "wrong": 0.0, "review": "review"}
    return shown.get(mark.verdict, "")


def _by_step(steps: list[str], by_step: list[list[Any]]) -> list[Block]:
    order, tallies = zip(*_tallies(steps, by_step), strict=True)

    def count(name: str, label: str, literal: str, counts: list[int]) -> Field:
        formulas = [f'SUMPRODUCT(--({{students.step{at}}}&""="{literal}"))' for at in order]
        return Field(name, label, formulas, counts, "0")

    marked = [f"COUNT({{students.step{at}}})" for at in order]
    shares = [one.share_missed for one in tallies]
    columns = [
        given("", "Step", [one.step for one in tallies]),
        Field("marked", "Marked", marked, [one.marked for one in tallies], "0"),
        count("right", "Right", "1", [one.right for one in tallies]),
        count("missed", "Missed", "0", [one.missed for one in tallies]),
        count("review", "To review", "review", [one.to_review for one in tallies]),
        Field("share", "Share missed", "{missed}/MAX(1,{marked})", shares, "0%"),
    ]
    return [Table(columns, len(steps))]


def _column(name: str, label: str, values: list[Any], number_format: str = "@") -> Field:
    return given(name, label, values, Look.DATA, number_format)


def _score(grade: Grade) -> str:
    return "" if grade.score is None else f"{grade.score:g}"
