"""What the instructor may mark or settle, as lists that a workbook or a page can show."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

from xlbuild.classroom.choices import USE, Option, iter_options, validate_choice
from xlbuild.classroom.grades import FULL_MARKS, Grade, Status, as_score, share_earned
from xlbuild.classroom.settling import ACCEPT, EXCUSE, Settler, StepCase, fault_in_mark
from xlbuild.classroom.typed_marks import Entry, Typed, as_typed, slot_of
from xlbuild.errors import clip
from xlbuild.lesson.schema import Template
from xlbuild.stored.rubric import QuestionRubric

WHOLE_WORKBOOK = "The whole workbook"
CUT_SHORT = "[Excel took this for a formula, so words may be missing here. Read it in {file}.]"
LONGEST_ANSWER = 600

ListKind = Literal["question", "review", "students", "wrong", "attempts", "aside"]


@dataclass(frozen=True)
class MarkingRow:
    key: str
    student: str
    step: str
    work: str = ""
    why: str = ""
    """What the grader has to say of it."""
    out_of: float | None = None
    """None for work that no longer counts."""
    is_whole: bool = False
    """Whether its mark stands for the whole score."""
    is_needed: bool = False
    """Whether the student has no score while it has no mark."""
    score: float | None = None
    status: str = ""
    mark: str = ""
    comment: str = ""
    earlier: str = ""
    """What was typed for this step before the student handed in other work."""
    as_listed: Typed = field(default_factory=Typed)
    """The mark and the comment that it came with, to tell what was filled in since."""
    is_choice: bool = False
    """Whether the row is a file of an attempt, whose mark can only choose it."""

    def fault(self) -> str | None:
        if self.is_choice:
            return validate_choice(as_typed(self.mark), self.score is not None)
        if self.out_of is None:
            return None
        return fault_in_mark(as_typed(self.mark), self.out_of, self.is_whole)

    def entry(self) -> Entry:
        typed = Typed(as_typed(self.mark), as_typed(self.comment))
        return Entry(typed, (self.student, self.step, self.work), f"{self.student}, {self.step}")


@dataclass(frozen=True)
class MarkingList:
    kind: ListKind
    name: str
    title: str
    leads: list[str]
    rows: list[MarkingRow]


class MarkingLists:
    def __init__(
        self,
        template: Template,
        questions: Iterable[QuestionRubric],
        grades: list[Grade],
        settler: Settler,
    ) -> None:
        self._template, self._grades, self._settler = template, grades, settler
        self._written = {one.number: one for one in questions if one.is_written}
        self._typed = settler.typed
        self._earlier = {slot_of(key): entry for key, entry in self._typed.entries.items()}

    def all(self) -> list[MarkingList]:
        steps = [one for one in self._settler.cases if one.mark.question not in self._written]
        lists = [
            *map(self._question, self._written.values()),
            self._review(steps),
            self._students(),
            self._marked_wrong(steps),
            self._list_attempts(),
        ]
        lists.append(self._set_aside({row.key for one in lists for row in one.rows}))
        return [
            replace(one, rows=list(map(self._with_typed, one.rows))) for one in lists if one.rows
        ]

    def _question(self, rubric: QuestionRubric) -> MarkingList:
        question, rows = self._template.questions[rubric.number], []
        name = f"Question {rubric.number + 1}"
        cases = [case for case in self._settler.cases if case.mark.question == rubric.number]
        for case in sorted(cases, key=lambda case: not case.mark.found):
            grade, mark, key, was_in_doubt, change_note = case
            text, why = mark.found, ""
            if mark.may_be_cut_short:
                text += f"\n{CUT_SHORT.format(file=grade.file)}"
            if not text:
                blank = "Left blank: 0 unless you say otherwise."
                why = " ".join([*mark.comments, change_note]).strip() if was_in_doubt else blank
            row = MarkingRow(key, _who(grade), name, text, why, mark.points)
            rows.append(replace(row, is_needed=self._settler.needs_mark(case)))
        leads = [question.text.strip()]
        if question.model_answer:
            leads.append(f"Model answer: {question.model_answer.strip()}")
        return MarkingList("question", name, f"{name}, out of {rubric.points:g}", leads, rows)

    def _review(self, steps: list[StepCase]) -> MarkingList:
        rows = [self._doubt_row(grade) for grade in self._grades if grade.doubts]
        rows += [self._step_row(case) for case in steps if case.was_in_doubt]
        leads = ["No score is final, or uploaded, while its row here has no mark."]
        return MarkingList("review", "Review", "What only you can settle", leads, rows)

    def _marked_wrong(self, steps: list[StepCase]) -> MarkingList:
        def is_listed(case: StepCase) -> bool:
            was_attempted = case.mark.verdict == "wrong" and bool(case.mark.found)
            return not case.was_in_doubt and (was_attempted or case.key in self._typed.entries)

        rows = list(map(self._step_row, filter(is_listed, steps)))
        leads = ["These have 0. There is nothing to do here, unless you would give more."]
        return MarkingList("wrong", "Marked wrong", "Work that lost marks", leads, rows)

    def _students(self) -> MarkingList:
        rows = [
            MarkingRow(
                self._settler.score_key(grade),
                _who(grade),
                "The whole score",
                why="\n".join([*grade.evidence, *grade.notes]),
                out_of=FULL_MARKS,
                is_whole=True,
                score=grade.score,
                status=grade.status.value + (", late" if grade.is_late else ""),
            )
            for grade in sorted(self._grades, key=lambda grade: not grade.evidence)
        ]
        leads = [
            f"A mark here, out of {FULL_MARKS}, replaces the whole score, as for late work; "
            f'"{EXCUSE}" keeps a student out of the upload.'
        ]
        if any(grade.evidence for grade in self._grades):
            leads.append(
                "A match with a classmate's data shows where figures came from, not how or why. "
                "No feedback mentions it."
            )
        return MarkingList("students", "Students", "Everyone's score", leads, rows)

    def _list_attempts(self) -> MarkingList:
        rows = []
        for grade in self._grades:
            options = list(iter_options(grade, self._typed))
            workbooks = [
                key for key, _, file in options if file.status is not Status.NOT_A_WORKBOOK
            ]
            has_choice = bool(options and self._typed.find_marked_keys(options[0].key))
            if len(workbooks) > 1 or len(grade.attempts) > 1 or has_choice:
                rows += [self._build_attempt_row(grade, option) for option in options]
        leads = [
            "The latest readable attempt counts, and the best workbook within it, unless you "
            "choose another.",
            f'To choose one, type "{USE}" as its mark.',
        ]
        title = "Students who handed in more than once"
        return MarkingList("attempts", "Attempts", title, leads, rows)

    def _build_attempt_row(self, grade: Grade, option: Option) -> MarkingRow:
        key, attempt, file = option
        step = f"Attempt {attempt.number}, in {attempt.source}"
        status = "counts" if file.is_counted else "not counted"
        if file.score is None:
            status = "not marked" if file.status is Status.REVIEW else file.status.value
        counted = next(
            (file for attempt in grade.attempts for file in attempt.files if file.is_counted), file
        )
        other_answers = [
            f"Question {index + 1}: {clip(answer, LONGEST_ANSWER) or '(blank)'}"
            for index, answer in enumerate(file.answers)
            if answer != counted.answers[index]
        ]
        row = MarkingRow(key, _who(grade), step, file.label, "\n".join(other_answers))
        status += ", late" if attempt.is_late else ""
        return replace(row, score=file.score, status=status, is_choice=True)

    def _set_aside(self, shown: set[str]) -> MarkingList:
        entries = self._typed.entries
        rows = [MarkingRow(key, *entries[key].about) for key in entries if key not in shown]
        leads = ["You typed these for work that no longer counts. They apply again if it does."]
        return MarkingList("aside", "Set aside", "Marks for earlier work", leads, rows)

    def _doubt_row(self, grade: Grade) -> MarkingRow:
        so_far = as_score(share_earned(grade.marks))
        advice = f'Type "{ACCEPT}" to let the marks stand ({so_far:g} so far), or a score.'
        key, why = self._settler.doubt_key(grade), "\n".join([*grade.doubts, advice])
        row = MarkingRow(key, _who(grade), WHOLE_WORKBOOK, grade.file, why, FULL_MARKS)
        return replace(row, is_whole=True, is_needed=self._settler.needs_ruling(grade))

    def _step_row(self, case: StepCase) -> MarkingRow:
        mark, step = case.mark, case.mark.step
        if mark.question is not None:
            step += f": {clip(self._template.questions[mark.question].text.strip(), 120)}"
        why = "\n".join([case.change_note, *mark.comments]).strip()
        row = MarkingRow(case.key, _who(case.grade), step, mark.found, why, mark.points)
        return replace(row, is_needed=self._settler.needs_mark(case))

    def _with_typed(self, row: MarkingRow) -> MarkingRow:
        typed, before = self._typed.typed(row.key), self._earlier.get(slot_of(row.key))
        earlier = ""
        if before and not typed and not row.is_choice:
            mark, comment = before.typed.mark or "no mark", clip(before.typed.comment, 200)
            earlier = f"You gave {mark}. {comment}".strip()
        return replace(
            row, mark=typed.mark, comment=typed.comment, earlier=earlier, as_listed=typed
        )


def _who(grade: Grade) -> str:
    return grade.name if grade.name == grade.id else f"{grade.name} ({grade.id})"
