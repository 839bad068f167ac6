"""Opens and marks each submitted file, in worker processes that a bad file cannot take down."""

import hashlib

from xlbuild import limits
from xlbuild.classroom.faults import engine_failure, is_ours, stopped_at
from xlbuild.classroom.grades import MarkedFile, Status
from xlbuild.classroom.marking import mark_paper
from xlbuild.classroom.paper import Paper
from xlbuild.classroom.submissions import (
    SeveralWorkbooksError,
    Submission,
    read_submission,
    unwrap,
)
from xlbuild.errors import XlbuildError
from xlbuild.lesson.wording import Words
from xlbuild.stored.class_file import FILE, Classroom, Student
from xlbuild.stored.draws import Drawer
from xlbuild.stored.hidden_sheet import NotOursError, has_our_names, read_record
from xlbuild.stored.locating import RecordedWorkbook
from xlbuild.workbook.area import Area
from xlbuild.workbook.reading.archive import COMPOUND_FILE, ProtectedError
from xlbuild.workbook.reading.saved import SavedWorkbook

FOREIGN_ENDINGS = (".xlsb", ".numbers", ".gnumeric")
WORKBOOK_ENDINGS = (".xlsx", ".xlsm", ".xls", ".ods", ".zip", *FOREIGN_ENDINGS)
LOST_RECORD = "its hidden sheet is lost or cannot be read, so only you can mark it"
ADDED_SHEET = (
    "The workbook has an added Solver sheet, on which the lost marks may have been earned."
)
LOST_NAMES = "The workbook lost its hidden names and was changed, so cells may have been misread."


class SubmissionMarker:
    def __init__(self, classroom: Classroom, words: Words) -> None:
        self.classroom, self.words, self._drawer = classroom, words, Drawer(classroom)
        self._owners = {student.id: student for student in classroom.owners}

    def __call__(self, submission: Submission) -> MarkedFile:
        """Only what is wrong with the file counts against it. Any other error stops the grading."""
        file = MarkedFile(submission.label, Status.REVIEW)
        try:
            if opened := self._open(submission, file):
                self._mark(file, *opened)
        except BaseException as error:
            file.status, file.failure = Status.REVIEW, engine_failure(error)
            if file.failure:
                return file
            if not isinstance(error, Exception):
                raise
            raise stopped_at(file.label, error) from error
        return file

    def _open(
        self, submission: Submission, file: MarkedFile
    ) -> tuple[RecordedWorkbook, Student] | None:
        """If there is nothing to mark, `file` is left saying why."""
        label, content = submission.label, b""
        try:
            content = read_submission(submission)
            content = unwrap(content)
            file.digest = _digest(content)
            workbook = SavedWorkbook(content, label, limits.SUBMISSION_UNPACKED_BYTES)
        except SeveralWorkbooksError as error:
            file.failure, file.digest = str(error), _digest(content)
            return None
        except XlbuildError as error:
            if is_ours(error):
                raise
            file.status = _unreadable(label, content, error)
            return None
        try:
            record = read_record(workbook, label)
        except NotOursError:
            if has_our_names(workbook):
                file.failure = LOST_RECORD
            else:
                file.status = Status.WRONG_FILE
            return None
        copy = record.copy
        owner = self._owners.get(copy.student_id)
        if owner is None or copy.is_key or copy.class_id != self.classroom.class_id:
            file.status = Status.WRONG_FILE
            return None
        if copy.rubric not in self.classroom.rubrics:
            raise XlbuildError(
                f"{label} was made after this {FILE} was last written. Grade with the newest one."
            )
        file.owner = owner.id
        return RecordedWorkbook(workbook, record), owner

    def _mark(self, file: MarkedFile, book: RecordedWorkbook, owner: Student) -> None:
        paper = Paper(self.classroom, owner, self._drawer.rows_of(owner), book, self.words)
        is_layout_in_doubt = book.is_layout_in_doubt()  # marking writes over the formulas
        file.marks, has_changed_data, file.misfits = mark_paper(paper)
        file.status = Status.CHANGED_DATA if has_changed_data else Status.GRADED
        if any(mark.verdict == "wrong" for mark in file.marks):
            if is_layout_in_doubt:
                file.doubt = LOST_NAMES
            elif _has_added_solver_sheet(paper):
                file.doubt = ADDED_SHEET


class OwnerFinder(SubmissionMarker):
    """Opens a workbook that hung or crashed the engine, and evaluates nothing."""

    def _mark(self, file: MarkedFile, book: RecordedWorkbook, owner: Student) -> None:
        pass


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def _has_added_solver_sheet(paper: Paper) -> bool:
    """One with a Solver model, or with a formula where a Solver sheet has its objective."""
    workbook = paper.workbook
    ours = {area.sheet for _, _, area in paper.book.located}
    objectives = [paper.area(rubric, rubric.steps[-1].name, 1) for rubric in paper.rubrics]
    return any(
        workbook.solver_model(sheet)
        or any(workbook.formula(Area(sheet, one.row, one.column)) for one in objectives if one)
        for sheet in range(len(workbook.sheet_names))
        if sheet not in ours
    )


def _unreadable(label: str, content: bytes, error: XlbuildError) -> Status:
    if isinstance(error, ProtectedError):
        return Status.PROTECTED
    if isinstance(error, limits.OverLimitError):
        return Status.OVERSIZED
    if not label.lower().endswith(WORKBOOK_ENDINGS):
        return Status.NOT_A_WORKBOOK
    if content.startswith(COMPOUND_FILE) or label.lower().endswith(FOREIGN_ENDINGS):
        return Status.WRONG_FORMAT
    return Status.CORRUPT
