"""From one student's attempts to their grade, before typed marks are applied.

The latest readable attempt counts, and the best workbook within it, unless the instructor chose
another workbook.
"""

from collections.abc import Iterable
from typing import NamedTuple

from xlbuild.classroom.attempts import ReceivedFile
from xlbuild.classroom.choices import resolve_choice
from xlbuild.classroom.grades import (
    Attempt,
    AttemptFile,
    Grade,
    MarkedFile,
    Status,
    as_score,
    share_earned,
    share_in_reach,
)
from xlbuild.classroom.platforms.platform import Receipt
from xlbuild.classroom.routing import StudentFiles
from xlbuild.classroom.senders import Senders
from xlbuild.classroom.typed_marks import TypedMarks
from xlbuild.errors import listing
from xlbuild.lesson.wording import Words
from xlbuild.stored.class_file import Student

SENTENCES = {
    Status.CORRUPT: "corrupt",
    Status.PROTECTED: "protected",
    Status.OVERSIZED: "oversized",
    Status.WRONG_FORMAT: "wrong_format",
    Status.NOT_A_WORKBOOK: "wrong_format",
    Status.WRONG_FILE: "not_yours",
    Status.SOMEONE_ELSES: "not_yours",
}

DIFFERENT_WRITTEN_ANSWERS = (
    "Their latest workbooks have different written answers. Choose one under Attempts."
)


class AssignedGrade(NamedTuple):
    grade: Grade
    counted: MarkedFile | None
    readable: list[MarkedFile]
    """Each of the student's workbooks that has marks."""
    receipts: list[Receipt]
    """That of the counted file first, then the latest first."""


class GradeAssigner:
    def __init__(
        self,
        student: Student,
        files: StudentFiles,
        senders: Senders,
        typed_marks: TypedMarks,
        words: Words,
    ) -> None:
        self._student, self._files, self._senders = student, files, senders
        self._typed_marks, self._words = typed_marks, words
        self._attempts = list(map(_drop_companion_files, files.attempts))
        self._received = [file for attempt in self._attempts for file in attempt]
        self._readable = [file for file in self._received if file.is_readable]
        self._grade = Grade(student.id, student.name, None, Status.MISSING, "", [], [])

    def assign(self) -> AssignedGrade:
        grade, files = self._grade, self._files
        grade.evidence = list(files.evidence)
        grade.attempts = [
            self._describe_attempt(number, attempt)
            for number, attempt in enumerate(files.attempts, 1)
        ]
        workbooks = _drop_companion_files(self._received)
        has_own_workbook = any(file.marked.owner or file.is_readable for file in workbooks)
        # A classmate who hands in this student's workbook must not undo marks for their own.
        borrowed = [] if has_own_workbook else files.borrowed
        grade.digest = _join_digests([*borrowed, *workbooks])
        counted = None
        if self._readable:
            counted = self._count_own_workbook()
        elif self._attempts:
            self._count_unreadable(workbooks[-1])
        elif borrowed:
            counted = max(borrowed, key=lambda file: (file.order[:2], _rank_workbook(file)))
            self._take_marks(counted)
        elif not files.candidates:
            self._add_remark("missing")
        if borrowed:
            self._add_remark("handed_in_by_other")
            label = borrowed[0].label
            grade.doubts.append(f"Their workbook was found only under another name, as {label}.")
        self._add_failures(borrowed)
        if files.candidates and not has_own_workbook:
            labels = listing((file.label for file in files.candidates), 3)
            grade.doubts.append(f"No work of theirs was found, but it may be {labels}.")
        if grade.is_late:
            self._add_remark("late")
        latest_first = [file for attempt in files.attempts[::-1] for file in attempt[::-1]]
        latest_first.sort(key=lambda file: file is not counted)
        return AssignedGrade(
            grade,
            counted.marked if counted else None,
            [file.marked for file in self._readable or borrowed],
            [file.receipt for file in latest_first if file.receipt],
        )

    def _count_own_workbook(self) -> ReceivedFile:
        grade = self._grade
        latest_index = self._find_attempt(self._readable[-1])
        latest_readable = [file for file in self._attempts[latest_index] if file.is_readable]
        choice = resolve_choice(grade, self._typed_marks)
        grade.doubts += choice.doubts
        received = [file for attempt in self._files.attempts for file in attempt]
        described = [file for attempt in grade.attempts for file in attempt.files]
        if choice.file_index is None:
            counted = max(latest_readable, key=_rank_workbook)
        else:
            counted = received[choice.file_index]
            grade.digest += f" chosen {counted.marked.digest}"
        described[received.index(counted)].is_counted = True
        self._take_marks(counted)
        # Whatever came before or with a readable workbook need not be handed in again.
        later_files = [file for attempt in self._attempts[latest_index + 1 :] for file in attempt]
        if later_files:
            latest = _drop_companion_files(later_files)[-1]
            reason = latest.marked.failure or latest.marked.status
            grade.notes.append(f"Their latest attempt cannot be marked: {latest.label} ({reason}).")
            if latest.marked.status is not Status.NOT_A_WORKBOOK:
                self._explain_unreadable(self._attempts[self._find_attempt(latest)])
        if choice.file_index is not None:
            self._add_remark("chosen", counted.label)
        elif len(latest_readable) > 1:
            grade.status = Status.DUPLICATE
            self._add_remark("duplicate", counted.label)
            # A written answer has no score yet, so it cannot show which workbook is the best.
            answers = _get_written_answers(counted)
            if any(_get_written_answers(file) - answers for file in latest_readable):
                grade.doubts.append(DIFFERENT_WRITTEN_ANSWERS)
        elif len(self._readable) > 1:
            self._add_remark("latest", counted.label)
        for comment in choice.comments:
            grade.remarks.append(self._words.say("feedback", "instructor_says", comment=comment))
        grade.notes += self._describe_other_files(counted)
        return counted

    def _count_unreadable(self, file: ReceivedFile) -> None:
        grade, status = self._grade, file.marked.status
        self._explain_unreadable(self._attempts[self._find_attempt(file)])
        grade.file, grade.is_late = file.label, self._is_late(file)
        grade.status = Status.WRONG_FORMAT if status is Status.NOT_A_WORKBOOK else status
        if file.marked.failure:
            grade.status = Status.GRADED  # the failure is a doubt, which the instructor may accept

    def _take_marks(self, file: ReceivedFile) -> None:
        grade, marked = self._grade, file.marked
        grade.file, grade.marks = file.label, marked.marks
        grade.status = Status.GRADED if marked.failure else marked.status
        grade.is_late = self._is_late(file if file in self._received else None)
        if marked.doubt:
            grade.doubts.append(marked.doubt)

    def _add_failures(self, borrowed: list[ReceivedFile]) -> None:
        """Of the files that the engine could not get through, and that might have counted."""
        grade = self._grade
        first_index = self._find_attempt(self._readable[-1]) if self._readable else 0
        current = [file for attempt in self._attempts[first_index:] for file in attempt]
        for file in (file for file in (*current, *borrowed) if file.marked.failure):
            label = self._format_remark("your_file") if file in borrowed else file.label
            failure = file.marked.failure
            grade.remarks.insert(0, f"{self._format_remark('failed', label)} ({failure})")
            grade.not_marked.append(f"{file.label}: {failure}")
        if share_earned(grade.marks) < 1:  # what could not be marked may be their best work
            grade.doubts += grade.not_marked

    def _explain_unreadable(self, attempt: list[ReceivedFile]) -> None:
        for file in (file for file in attempt if not file.marked.failure):
            key = SENTENCES[file.marked.status]
            # The name of a classmate's workbook would say whose it is.
            label = self._format_remark("your_file") if key == "not_yours" else file.label
            self._add_remark(key, label)

    def _describe_other_files(self, counted: ReceivedFile) -> list[str]:
        notes = []
        for file in (file for file in self._readable if file is not counted):
            lateness = ", late" if self._is_late(file) else ""
            score = as_score(share_earned(file.marked.marks))
            notes.append(
                f"Also handed in{lateness}: {file.label} (attempt {self._find_attempt(file) + 1}), "
                f"which scores {score:g} before any marks of yours."
            )
        return notes

    def _describe_attempt(self, number: int, files: list[ReceivedFile]) -> Attempt:
        described = [
            AttemptFile(
                file.label,
                file.marked.status,
                as_score(share_earned(file.marked.marks)) if file.is_readable else None,
                file.marked.digest,
                [mark.found for mark in file.marked.marks if mark.question is not None],
            )
            for file in files
        ]
        return Attempt(number, files[0].submission.source, self._is_late(files[0]), described)

    def _find_attempt(self, file: ReceivedFile) -> int:
        return next(index for index, attempt in enumerate(self._attempts) if file in attempt)

    def _is_late(self, file: ReceivedFile | None) -> bool:
        return self._senders.is_late(self._student, file.receipt if file else None)

    def _add_remark(self, key: str, label: str = "") -> None:
        self._grade.remarks.append(self._format_remark(key, label))

    def _format_remark(self, key: str, label: str = "") -> str:
        return self._words.say("feedback", key, file=label)


def _drop_companion_files(files: list[ReceivedFile]) -> list[ReceivedFile]:
    """A note or a PDF matters only where there is nothing else."""
    workbooks = [file for file in files if file.marked.status is not Status.NOT_A_WORKBOOK]
    return workbooks or files[:1]


def _rank_workbook(file: ReceivedFile) -> tuple[object, ...]:
    """Among equal scores the last to be uploaded or saved ranks highest."""
    marks = file.marked.marks
    shares = round(share_in_reach(marks), 9), round(share_earned(marks), 9)
    return *shares, file.order, file.submission.saved


def _get_written_answers(file: ReceivedFile) -> set[tuple[int, str]]:
    return {
        (mark.question, mark.found)
        for mark in file.marked.marks
        if mark.question is not None and mark.verdict == "review" and not mark.expected
    }


def _join_digests(files: Iterable[ReceivedFile]) -> str:
    """Stored marks are keyed by this text."""
    return " ".join(sorted({file.marked.digest for file in files}))
