"""`grade`: a mark and feedback for everyone on the roster, and the files that take them back."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time
from itertools import count
from os import PathLike
from pathlib import Path

import msgspec
from msgspec.structs import replace

from xlbuild import limits
from xlbuild.classroom import reports
from xlbuild.classroom.assigning import GradeAssigner
from xlbuild.classroom.copying import CopyFinder
from xlbuild.classroom.examining import OwnerFinder, SubmissionMarker
from xlbuild.classroom.faults import refuse_if_engine_always_fails
from xlbuild.classroom.feedback import FeedbackWriter
from xlbuild.classroom.grades import Grade, MarkedFile, Status
from xlbuild.classroom.marking_book import marking_workbook
from xlbuild.classroom.marking_lists import MarkingList, MarkingLists, MarkingRow
from xlbuild.classroom.returning import FEEDBACK_ZIP, WayBack
from xlbuild.classroom.roster import enrol, is_numbered, read_roster, require_same_course
from xlbuild.classroom.routing import FileRouter
from xlbuild.classroom.senders import Senders
from xlbuild.classroom.settling import Settler
from xlbuild.classroom.submissions import Submission, gather_submissions
from xlbuild.classroom.typed_marks import KEPT, MARKING, TypedMarks, read_typed_marks
from xlbuild.errors import XlbuildError
from xlbuild.lesson.schema import Template
from xlbuild.lesson.wording import Words
from xlbuild.stored.class_file import FILE, Classroom, Student, read_classroom
from xlbuild.stored.enrolment import Roster
from xlbuild.system.files import read_file
from xlbuild.system.output import Output, lock_beside, sole_use_of
from xlbuild.system.progress import Progress
from xlbuild.system.workers import share_out
from xlbuild.workbook.writing import seal

FILES_WORTH_A_PROCESS = 4
BACKUPS = "marking-backups"


@dataclass(frozen=True)
class Grading:
    grades: list[Grade]
    unmatched: dict[str, str]
    """Files that could not be tied to a student, with what each turned out to be."""
    table: Path
    gradebook: Path
    feedback: Path
    marking: Path
    upload: Path | None = None
    feedback_zip: Path | None = None
    notes: list[str] = field(default_factory=list)
    next_steps: list[str] = field(default_factory=list)
    """What to mark, and which file to upload where."""
    steps: list[reports.StepTally] = field(default_factory=list)
    marking_lists: list[MarkingList] = field(default_factory=list)
    """What the marking workbook holds."""
    skipped: dict[str, str] = field(default_factory=dict)
    """Files that need no marking, with the reason. All others are unmatched or in an attempt."""


def grade(
    folder: str | Path,
    submissions: str | Path | Sequence[str | Path],
    *,
    output: str | Path,
    roster: str | Path | None = None,
    encoding: str | None = None,
    column: str | None = None,
    out_of: float | None = None,
    due: str | date | None = None,
    marks: Iterable[MarkingRow] = (),
    add_students: bool = False,
    force: bool = False,
    progress: Progress | None = None,
) -> Grading:
    """Run again on the same output, it merges what was typed in the marking workbook there.

    `marks` are rows of an earlier run's `marking_lists`. A mark or a comment that was changed in
    one has the last word, and the rest of the row changes nothing.
    """
    folder, output = Path(folder), Path(output)
    several = [submissions] if isinstance(submissions, str | PathLike) else submissions
    sources = list(map(Path, several))
    room, roster_notes = read_classroom(folder), list[str]()
    if roster is not None:
        roster_file = read_roster(Path(roster), encoding)
        if room.everyone and not (add_students or is_numbered(room.students)):
            require_same_course(room.students, roster_file.roster, Path(roster).name)
        room, roster_notes = _apply_roster(room, roster_file.roster), list(roster_file.notes)
    if not room.students:
        raise XlbuildError("This class was made without a roster. Give one with --roster FILE.")
    if output.resolve() in map(Path.resolve, sources):
        raise XlbuildError("The submissions are only read. Choose another -o folder.")
    if (folder / "students").resolve() in (output.resolve(), *output.resolve().parents):
        raise XlbuildError("Feedback holds answers, so it cannot go among the files to hand out.")
    files = gather_submissions(sources, ignoring=output)
    template, senders = room.lesson().template, Senders(room, _deadline(due))
    inputs = [*sources, folder / FILE, *([Path(roster)] if roster else [])]
    results = _Results(room, template, output, column, out_of)
    results.notes += roster_notes
    Output(output, results.names, inputs, force)  # any refusal comes before the long wait
    marked = _mark_all(SubmissionMarker(room, results.words), files, progress)
    router = FileRouter(room, senders, files, marked)
    are_dated = router.has_dated_files
    if due and not are_dated:
        results.notes.append("--due changed nothing: these files' names do not say when they came.")
    elif are_dated and not due:
        results.notes.append("To have late work flagged, give the deadline with --due.")
    # What was typed is read last, so that a save during the marking is not written over.
    with sole_use_of(output):
        contents = results.contents(router, senders, marks)
        with Output(output, contents, inputs, force, own=[MARKING, KEPT]).staging() as stage:
            for name, content in contents.items():
                (stage / name).write_bytes(content)
    return results.summary(router)


class _Results:
    """The files of the output folder."""

    def __init__(
        self,
        room: Classroom,
        template: Template,
        folder: Path,
        column: str | None,
        out_of: float | None,
    ) -> None:
        self._room, self._template, self._folder = room, template, folder
        self.words, self.notes = Words(template.wording), list[str]()
        if out_of is not None and not 0 < out_of < math.inf:
            raise XlbuildError("--out-of needs a number above 0.")
        self._way_back, self._maximum = None, out_of or template.class_.out_of
        if room.roster and room.roster.platform:
            self._way_back = WayBack(room.roster, column, out_of, template.class_.out_of)
        elif column is not None:
            raise XlbuildError(
                "--column needs a learning platform's export. Give it with --roster."
            )
        self._upload = self._zip = None
        self._lists: list[MarkingList] = []
        self._grades: list[Grade] = []
        if self._way_back and self._way_back.column:
            self._maximum, self._upload = self._way_back.column.maximum, self._way_back.upload_name
            self._zip = FEEDBACK_ZIP if self._way_back.platform.takes_feedback else None
        self.names = [reports.GRADES, reports.GRADEBOOK, *filter(None, [self._upload, self._zip])]
        self.names += [
            self._feedback_name(one, end) for one in room.students for end in ("txt", "xlsx")
        ]

    def contents(
        self, router: FileRouter, senders: Senders, marks: Iterable[MarkingRow]
    ) -> dict[str, bytes]:
        room, way_back = self._room, self._way_back
        typed = read_typed_marks(self._folder, room.class_id)
        for row in marks:
            typed.enter(row.key, row.entry(), row.as_listed)
        assigned = {
            student.id: GradeAssigner(
                student, router.by_student[student.id], senders, typed, self.words
            ).assign()
            for student in room.students
        }
        grades = self._grades = [result.grade for result in assigned.values()]
        counted = {key: result.counted for key, result in assigned.items() if result.counted}
        CopyFinder(room).add_evidence(grades, counted)
        settler = Settler(typed, self.words)
        for student_id, result in assigned.items():
            member = senders.members.get(student_id)
            is_excused = bool(way_back and way_back.is_excused(member))
            settler.settle(result, is_excused, bool(member and member.has_handed_in))
        feedback = FeedbackWriter(self._template, self.words, self._maximum)
        workbooks = {one.id: feedback.workbook(one) for one in grades}
        self._lists = MarkingLists(self._template, room.questions, grades, settler).all()
        files = self._marking_files(typed)
        files[reports.GRADES] = reports.grade_table(grades, self._maximum)
        files[reports.GRADEBOOK] = reports.gradebook(
            room.name, self._template, grades, router.unmatched
        )
        for student, one in zip(room.students, grades, strict=True):
            one.feedback = Path(self._feedback_name(student, "txt")).stem
            files[self._feedback_name(student, "txt")] = feedback.text(one).encode()
            files[self._feedback_name(student, "xlsx")] = workbooks[one.id]
        if way_back and self._upload:
            way_back.select(grades, senders.members)
            files[self._upload] = way_back.upload(feedback)
        if way_back and self._zip:
            receipts = {key: result.receipts for key, result in assigned.items()}
            files[self._zip] = way_back.feedback_zip(room.name, workbooks, receipts)
        return files

    def summary(self, router: FileRouter) -> Grading:
        folder, way_back, steps = self._folder, self._way_back, []
        if waiting := sum(one.status is Status.REVIEW for one in self._grades):
            steps.append(
                f"Scores that await you, and are not final or uploaded: {waiting:,}. Type the "
                f"marks in {folder / MARKING}, save it, and run this command again."
            )
        if router.unmatched:
            steps.append(
                f"Files that belong to nobody, and are in no score: {len(router.unmatched):,}. "
                f"{folder / reports.GRADEBOOK} lists them. Put a student's id in the name of any "
                "that is theirs, and grade again."
            )
        if way_back:
            steps += way_back.advice(folder, folder / reports.FEEDBACK)
        else:
            steps.append(
                f"Enter the scores in {folder / reports.GRADES}; or, for a file to upload, give "
                "your learning platform's export with --roster."
            )
        return Grading(
            self._grades,
            router.unmatched,
            table=folder / reports.GRADES,
            gradebook=folder / reports.GRADEBOOK,
            feedback=folder / reports.FEEDBACK,
            marking=folder / MARKING,
            upload=folder / self._upload if self._upload else None,
            feedback_zip=folder / self._zip if self._zip else None,
            notes=[
                *self.notes,
                *reports.summarize_attempts(self._grades),
                *(way_back.notes if way_back else []),
            ],
            next_steps=steps,
            steps=reports.step_tallies(self._grades),
            marking_lists=self._lists,
            skipped=router.skipped,
        )

    def _marking_files(self, typed: TypedMarks) -> dict[str, bytes]:
        path, files = self._folder / MARKING, {}
        if path.exists() and (lock := lock_beside(path)):
            self.notes.append(
                f"{path} is open, so it was read as last saved, and not brought up to date. Close "
                f"it and grade again to see any new rows. If it is not open, delete {lock}."
            )
        else:
            if path.exists() and not seal.is_intact(path):  # for whatever else was typed in it
                files[self._backup_name()] = read_file(path)
            files[MARKING] = marking_workbook(self._lists, self._template.style.theme())
            typed.note_as_written()
        return files | {KEPT: msgspec.json.encode(typed)}

    def _backup_name(self) -> str:
        names = (f"{BACKUPS}/marking-{number}.xlsx" for number in count(1))
        return next(name for name in names if not (self._folder / name).exists())

    def _feedback_name(self, student: Student, ending: str) -> str:
        return f"{reports.FEEDBACK}/{self._room.name}-{student.stem}.{ending}"


def _apply_roster(room: Classroom, roster: Roster) -> Classroom:
    """Where everyone has the same workbook, a newer roster may add students."""
    students = enrol(room.students, roster) if room.everyone else room.students
    return replace(room, roster=roster, students=students)


def _deadline(due: str | date | None) -> datetime | None:
    """A day alone lasts until midnight."""
    if isinstance(due, str):
        try:
            due = datetime.fromisoformat(due) if ":" in due else date.fromisoformat(due)
        except ValueError:
            raise XlbuildError(
                f'--due needs a time such as "2027-01-04 23:59", not "{due}".'
            ) from None
    if isinstance(due, datetime):
        return due.replace(tzinfo=None)
    return datetime.combine(due, time.max) if due else None


def _lost(submission: Submission, fate: str) -> MarkedFile:
    return MarkedFile(submission.label, Status.REVIEW, failure=f"the engine did not finish: {fate}")


def _mark_all(
    marker: SubmissionMarker, files: list[Submission], progress: Progress | None
) -> list[MarkedFile]:
    processes, seconds = len(files) // FILES_WORTH_A_PROCESS, limits.SUBMISSION_SECONDS
    marked = share_out(marker, files, processes, progress, seconds, _lost)
    refuse_if_engine_always_fails(marked)
    lost = [at for at, file in enumerate(marked) if file.failure and not file.owner]
    finder = OwnerFinder(marker.classroom, marker.words)
    found = share_out(finder, [files[at] for at in lost], 1, None, seconds, _lost)
    for at, file in zip(lost, found, strict=True):
        marked[at].owner, marked[at].digest = file.owner, file.digest
    return marked
