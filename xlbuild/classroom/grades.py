"""What grading gives for one student."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal

Ruling = Literal["right", "partly", "wrong", "review", "noted"]
"""Only the instructor gives "partly". "noted" is for what need not be marked: a written answer
that has no points, or an open step under a score that the instructor set."""
FULL_MARKS = 100


class Status(StrEnum):
    GRADED = "graded"
    REVIEW = "review"
    CHANGED_DATA = "changed data"
    DUPLICATE = "duplicate"
    MISSING = "missing"
    EXCUSED = "excused"
    CORRUPT = "corrupt"
    PROTECTED = "password-protected"
    OVERSIZED = "oversized"
    SOMEONE_ELSES = "someone else's"
    WRONG_FILE = "wrong file"
    WRONG_FORMAT = "wrong format"
    NOT_A_WORKBOOK = "not a workbook"
    """Of files only: a student who hands in nothing else has the wrong format."""


@dataclass
class Mark:
    step: str
    points: float
    verdict: Ruling = "right"
    comments: list[str] = field(default_factory=list)
    item: str = ""
    """Names the step, whatever its label."""
    question: int | None = None
    found: str = ""
    """What the student wrote."""
    may_be_cut_short: bool = False
    """Of words that Excel took for a formula, the engine keeps only what it can parse."""
    expected: str = ""
    given: float | None = None
    """The points that the instructor gave."""
    instructor_says: str = ""
    is_settled: bool = False
    """Whether the instructor's mark makes the comments out of date."""
    other_work: str = ""
    """Whatever besides `found` decided the verdict, such as a given formula that was broken."""

    @property
    def earned(self) -> float:
        if self.given is not None:
            return self.given
        return self.points if self.verdict == "right" else 0.0


@dataclass
class MarkedFile:
    """One submitted file."""

    label: str
    status: Status
    owner: str = ""
    marks: list[Mark] = field(default_factory=list)
    failure: str = ""
    """Why the engine could not get through it, which is no fault of the student's."""
    digest: str = ""
    doubt: str = ""
    """Why its marks may not do it justice."""
    misfits: dict[str, list[float]] = field(default_factory=dict)
    """By sheet key, coefficients that were changed and are not at the maximum."""


@dataclass
class AttemptFile:
    label: str
    status: Status
    score: float | None
    """Out of 100, before any typed marks. None if the file could not be marked."""
    digest: str
    answers: list[str]
    """What it gives for each question."""
    is_counted: bool = False


@dataclass
class Attempt:
    """Files that a student handed in together."""

    number: int
    """From 1, in order of arrival."""
    source: str
    """The folder or zip that holds them."""
    is_late: bool
    files: list[AttemptFile]


@dataclass
class Grade:
    id: str
    name: str
    score: float | None
    """Out of 100. None while anything awaits the instructor, and for a student who is excused."""
    status: Status
    file: str
    marks: list[Mark]
    remarks: list[str]
    not_marked: list[str] = field(default_factory=list)
    """Each of the student's files that the engine could not get through, and why."""
    is_late: bool = False
    doubts: list[str] = field(default_factory=list)
    """Why the work as a whole awaits the instructor."""
    evidence: list[str] = field(default_factory=list)
    """For the instructor only: where it matches a classmate's."""
    notes: list[str] = field(default_factory=list)
    """For the instructor only: anything else."""
    instructor_says: str = ""
    digest: str = ""
    """Of all that the student handed in."""
    share: float | None = None
    """The score from 0 to 1, not rounded."""
    feedback: str = ""
    """The name, without its ending, of their files in the folder of feedback."""
    waiting_because: list[str] = field(default_factory=list)
    """For the instructor only: the steps and the doubts that keep it in review."""
    attempts: list[Attempt] = field(default_factory=list)


def share_earned(marks: list[Mark]) -> float:
    """A step that awaits review has earned nothing so far."""
    possible = sum(mark.points for mark in marks)
    return sum(mark.earned for mark in marks) / possible if possible else 0.0


def share_in_reach(marks: list[Mark]) -> float:
    """If every step that awaits review turns out right."""
    waiting = sum(mark.points for mark in marks if mark.verdict == "review")
    return share_earned(marks) + (waiting / sum(mark.points for mark in marks) if waiting else 0)


def as_score(share: float) -> float:
    return round(FULL_MARKS * share, 1)
