"""Accounts for every submitted file: it goes to a student, is skipped, or belongs to nobody."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from xlbuild.classroom.attempts import ReceivedFile, group_attempts, split_repeats
from xlbuild.classroom.grades import MarkedFile, Status, as_score, share_earned
from xlbuild.classroom.senders import Senders
from xlbuild.classroom.submissions import Submission
from xlbuild.stored.class_file import Classroom, Student

REPEAT = "the same as in an earlier set"
NOT_STUDENT_WORK = "the platform's own, or a test student's"


@dataclass
class StudentFiles:
    attempts: list[list[ReceivedFile]] = field(default_factory=list)
    """The files of each attempt, the earliest attempt first."""
    borrowed: list[ReceivedFile] = field(default_factory=list)
    """The student's own workbook, under another student's name."""
    candidates: list[ReceivedFile] = field(default_factory=list)
    """Work whose sender is not known, and may be this student."""
    evidence: list[str] = field(default_factory=list)


class FileRouter:
    def __init__(
        self,
        classroom: Classroom,
        senders: Senders,
        submissions: list[Submission],
        marked_files: list[MarkedFile],
    ) -> None:
        """`marked_files` says what each of `submissions` turned out to be."""
        self._students = {student.id: student for student in classroom.students}
        self._senders = senders
        self._received: dict[str, list[ReceivedFile]] = defaultdict(list)
        self._strays: list[ReceivedFile] = []
        self._stray_details: dict[Submission, tuple[str, list[Student]]] = {}
        self._skipped: dict[Submission, str] = {}
        self.by_student = {student_id: StudentFiles() for student_id in self._students}
        for submission, marked in zip(submissions, marked_files, strict=True):
            self._route_file(submission, marked)
        for student_id, files in self._received.items():
            self.by_student[student_id].attempts = self._skip_repeats(group_attempts(files))
        descriptions = {}
        for (file,) in self._skip_repeats([file] for file in self._strays):
            descriptions[file.submission], candidates = self._stray_details[file.submission]
            for student in candidates:
                self.by_student[student.id].candidates.append(file)
        self.unmatched = _key_by_name(descriptions)
        """By name, what each file that belongs to nobody turned out to be."""
        self.skipped = _key_by_name(self._skipped)
        """By name, why each file that needs no marking was passed over."""

    @property
    def has_dated_files(self) -> bool:
        received = (file for files in self._received.values() for file in files)
        return any(file.receipt and file.receipt.when for file in received)

    def _route_file(self, submission: Submission, marked: MarkedFile) -> None:
        owner = self._students.get(marked.owner)
        sending = self._senders.of(submission.label, owner)
        file, named = ReceivedFile(submission, marked, sending.receipt), sending.students
        if sending.is_nobodys_work:
            self._skipped[submission] = NOT_STUDENT_WORK
        elif sending.is_from_outside:
            whose = f", in the workbook made for {format_student(owner)}" if owner else ""
            self._add_stray(file, f"from someone who is not on the roster{whose}", [])
        elif owner and (not named or owner in named):
            self._received[owner.id].append(file)
        elif owner:
            self._add_borrowed(file, owner, named)
        elif len(named) == 1:
            self._received[named[0].id].append(file)
        else:
            may_hold_work = bool(marked.failure or marked.marks)
            candidates = (named or list(self._students.values())) if may_hold_work else []
            self._add_stray(file, _describe_stray(marked), candidates)

    def _add_stray(self, file: ReceivedFile, description: str, candidates: list[Student]) -> None:
        self._strays.append(file)
        self._stray_details[file.submission] = description, candidates

    def _add_borrowed(self, file: ReceivedFile, owner: Student, senders: list[Student]) -> None:
        self.by_student[owner.id].borrowed.append(file)
        unusable = MarkedFile(file.label, Status.SOMEONE_ELSES, digest=file.marked.digest)
        receipt = file.receipt if len(senders) == 1 else None
        evidence = f"{file.label} is the workbook that was made for {format_student(owner)}."
        for sender in senders:
            self._received[sender.id].append(ReceivedFile(file.submission, unusable, receipt))
            if evidence not in self.by_student[sender.id].evidence:
                self.by_student[sender.id].evidence.append(evidence)

    def _skip_repeats(self, attempts: Iterable[list[ReceivedFile]]) -> list[list[ReceivedFile]]:
        new_attempts, repeats = split_repeats(attempts)
        self._skipped |= {file.submission: REPEAT for file in repeats}
        return new_attempts


def format_student(student: Student) -> str:
    return f"{student.name} ({student.id})"


def _describe_stray(marked: MarkedFile) -> str:
    if marked.marks:
        score = as_score(share_earned(marked.marks))
        return f"it scores {score:g} so far; put its student's id in its name"
    return f"{marked.status}: {marked.failure}" if marked.failure else marked.status.value


def _key_by_name(descriptions: dict[Submission, str]) -> dict[str, str]:
    """A label that several files share gains the source, and a count if that is not enough."""
    label_counts = Counter(submission.label for submission in descriptions)
    name_counts, by_name = Counter[str](), {}
    for submission, description in descriptions.items():
        name = submission.label
        if label_counts[name] > 1:
            name += f", in {submission.source}"
        name_counts[name] += 1
        if name_counts[name] > 1:
            name += f", copy {name_counts[name]}"
        by_name[name] = description
    return by_name
