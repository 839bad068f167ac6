"""Gives the instructor's marks their effect, and says which scores are final."""

import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from xlbuild.classroom.assigning import AssignedGrade
from xlbuild.classroom.grades import FULL_MARKS, Grade, Mark, Status, as_score, share_earned
from xlbuild.classroom.step_keys import find_step_key
from xlbuild.classroom.typed_marks import TypedMarks
from xlbuild.data.cells import key_of, reading_of
from xlbuild.errors import XlbuildError
from xlbuild.lesson.wording import Words

ACCEPT, EXCUSE = "ok", "excused"
VANISHED = (
    "Their work was marked before, but is not among these files. Grade everyone's files together."
)
RULED = "Nothing is in doubt any more, but your ruling stands until you empty it."
LEFT_OUT = "The export says that they handed something in, but it is not among these files."


class StepCase(NamedTuple):
    """A step that the instructor may mark."""

    grade: Grade
    mark: Mark
    key: str
    was_in_doubt: bool
    change_note: str = ""
    """Set if the instructor marked this step before, and the student's work on it has changed."""


class Settler:
    def __init__(self, typed: TypedMarks, words: Words) -> None:
        self.typed, self._words = typed, words
        self.cases: list[StepCase] = []
        self._scored_by_hand: set[str] = set()
        self._excused: set[str] = set()
        self._doubt_keys: dict[str, str] = {}
        self._marked_before = set(typed.handed_in)

    def score_key(self, grade: Grade) -> str:
        """An excusal holds whatever is handed in later. A score is for the work that was seen."""
        key = self.typed.key(grade.id, "score", grade.digest)
        excusals = (one for one in self.typed.find_marked_keys(key) if self._ruling(one) == EXCUSE)
        return next(excusals, key)

    def doubt_key(self, grade: Grade) -> str:
        return self._doubt_keys[grade.id]

    def needs_mark(self, case: StepCase) -> bool:
        """Whether the student has no score unless this step has a mark."""
        return case.was_in_doubt and case.grade.id not in self._scored_by_hand

    def needs_ruling(self, grade: Grade) -> bool:
        """Whether the student has no score unless their doubts have a ruling."""
        return grade.id not in self._excused and not self._ruling(self.score_key(grade))

    def settle(self, assigned: AssignedGrade, is_excused: bool, has_handed_in: bool) -> None:
        grade, cases = assigned.grade, list(self._settle_steps(assigned))
        grade.doubts += self._vanished_work(grade)
        if has_handed_in and grade.status is Status.MISSING and not grade.doubts:
            grade.doubts.append(LEFT_OUT)
        self._doubt_keys[grade.id] = self._find_doubt_key(grade)
        grade.doubts += self._overtaken_score(grade)
        if not grade.doubts and self._ruling(self.doubt_key(grade)) not in ("", ACCEPT):
            grade.doubts.append(RULED)  # which keeps its row in the list
        keys = [self.doubt_key(grade)] if grade.doubts else []
        keys.append(self.score_key(grade))
        said = [self.typed.typed(key) for key in keys]
        grade.instructor_says = "\n".join(one.comment for one in said if one.comment)
        rulings = list(map(self._ruling, keys))
        scores = [
            self._number(key, FULL_MARKS, takes_rulings=True)
            for key, ruling in zip(keys, rulings, strict=True)
            if ruling not in ("", ACCEPT, EXCUSE)
        ]
        is_in_doubt = bool(grade.doubts) and ACCEPT not in rulings
        if is_excused or EXCUSE in rulings:
            grade.status, grade.remarks = Status.EXCUSED, [self._words.say("feedback", "excused")]
            self._excused.add(grade.id)
            return
        self.cases += cases
        open_steps = [mark for mark in grade.marks if mark.verdict == "review"]
        if scores:
            self._scored_by_hand.add(grade.id)
            grade.status, grade.share = Status.GRADED, scores[-1] / FULL_MARKS
            grade.remarks = [self._words.say("feedback", "set_by_hand")]
            for mark in open_steps:
                mark.verdict, mark.is_settled = "noted", True
        elif is_in_doubt or open_steps:
            grade.status = Status.REVIEW
            grade.waiting_because = _why_waiting(open_steps, grade.doubts if is_in_doubt else [])
            grade.remarks.append(self._words.say("feedback", "provisional"))
        else:
            grade.share = share_earned(grade.marks)
        grade.score = None if grade.share is None else as_score(grade.share)

    def _find_doubt_key(self, grade: Grade) -> str:
        """A ruling covers the doubts that it was typed beside. The first format ignored them."""
        files_key = self.typed.key(grade.id, "workbook", grade.digest)
        if files_key in self.typed.entries:
            return files_key
        return self.typed.key(grade.id, "workbook", " ".join([grade.digest, *grade.doubts]))

    def _ruling(self, key: str) -> str:
        return key_of(self.typed.typed(key).mark)

    def _vanished_work(self, grade: Grade) -> list[str]:
        """Grading only the latecomers must not upload 0 for everyone else."""
        was_marked = grade.id in self._marked_before
        if grade.marks and not was_marked:
            self.typed.handed_in.append(grade.id)
        return [VANISHED] if was_marked and not grade.marks else []

    def _overtaken_score(self, grade: Grade) -> list[str]:
        """The grader's score never takes the place of the instructor's unasked."""
        keys = self.score_key(grade), self.doubt_key(grade)
        if self._ruling(keys[0]):
            return []
        earlier = (
            one for key in keys for one in self.typed.find_marked_keys(key) if one not in keys
        )
        rulings = [one for one in map(self._ruling, earlier) if one not in ("", ACCEPT)]
        return [f'You gave "{one}" before their files changed.' for one in rulings[-1:]]

    def _settle_steps(self, assigned: AssignedGrade) -> Iterator[StepCase]:
        grade = assigned.grade
        # Keys depend on the grader's verdicts, which typed marks then replace.
        keys = [find_step_key(self.typed, assigned, mark) for mark in grade.marks]
        for mark, key in zip(grade.marks, keys, strict=True):
            typed, change_note = self.typed.typed(key), ""
            if mark.points and set(self.typed.find_marked_keys(key)) - {key}:
                change_note = _describe_change(mark)
            yield StepCase(
                grade, mark, key, mark.verdict == "review" or bool(change_note), change_note
            )
            if change_note and not typed.mark:
                mark.verdict = "review"
            mark.instructor_says = typed.comment
            if typed.mark:
                mark.given = self._number(key, mark.points)
                mark.is_settled = mark.verdict == "review" or mark.given == mark.points
                mark.verdict = "partly" if mark.given else "wrong"
                if mark.given == mark.points:
                    mark.verdict = "right"

    def _number(self, key: str, most: float, takes_rulings: bool = False) -> float:
        entry = self.typed.entries[key]
        if fault := fault_in_mark(entry.typed.mark, most, takes_rulings):
            raise XlbuildError(f"{entry.place}: {fault} Mend it, save, and grade again.")
        return _mark_in(entry.typed.mark, most) or 0.0


def _describe_change(mark: Mark) -> str:
    note = "Their work on this step has changed since you marked it."
    return note if mark.verdict == "review" else f"{note} The grader would give {mark.earned:g}."


def _why_waiting(open_steps: list[Mark], doubts: list[str]) -> list[str]:
    reasons = [f"{doubt.removesuffix('.')}." for doubt in doubts]
    if open_steps:
        reasons.insert(0, f"Waits for your mark: {'; '.join(mark.step for mark in open_steps)}.")
    return reasons


def fault_in_mark(text: str, most: float, takes_rulings: bool) -> str | None:
    if not text or (takes_rulings and key_of(text) in (ACCEPT, EXCUSE)):
        return None
    number = _mark_in(text, most)
    if number is not None and 0 <= number <= most:
        return None
    other_choices = f', "{ACCEPT}" or "{EXCUSE}"' if takes_rulings else ""
    return f'"{text}" is not a mark from 0 to {most:g}{other_choices}.'


def _mark_in(text: str, most: float) -> float | None:
    """Out of 4, each of 3, 3/4 and 75% is 3. So is 3,0."""
    given, is_fraction, whole = unicodedata.normalize("NFKC", text).partition("/")
    reading, out_of = reading_of(given.strip()), reading_of(whole.strip())
    number = reading.preferring("point") if reading else None
    if not reading or number is None:
        return None
    if is_fraction and not (out_of and out_of.preferring("point") == most and not reading.sign):
        return None
    if reading.sign == "%":
        return number * most / 100
    return None if reading.sign else number
