"""Marks the answers to an instructor's questions."""

from collections.abc import Mapping
from functools import cached_property

from xlbuild.arrays import Floats
from xlbuild.classroom.answer_cells import Answer
from xlbuild.classroom.answer_text import QuestionContext
from xlbuild.classroom.grades import Mark
from xlbuild.classroom.judging import judge
from xlbuild.classroom.own_figures import OwnFigures, SheetSnapshot
from xlbuild.classroom.paper import Paper
from xlbuild.classroom.rounding import STILL_TELLING, Closeness, Truth, effect_in, last_place_shown
from xlbuild.data.cells import key_of
from xlbuild.lesson.questions import choice_meant, letters_of
from xlbuild.stored.record import answer_name
from xlbuild.stored.rubric import QuestionRubric
from xlbuild.workbook.engine import ERRORS, Value

SOLVER_SLACK = 1e-4  # as a share of an answer that cannot be worked out at the student's own fit
BY_HAND = {4: Closeness.RIGHT, 3: Closeness.RIGHT, 2: Closeness.UNCLEAR}
"""The most that an answer earns if it was worked from coefficients with so many decimals."""


def _is_placeholder(value: Value) -> bool:
    """Whether `value` is an error, or the dash that stands for a withheld result."""
    return value in ERRORS or not any(map(str.isalnum, key_of(value)))


class AnswerMarker:
    """An answer that follows from the student's own fit earns its points, even if that is wrong."""

    def __init__(
        self,
        paper: Paper,
        own: Mapping[str, Floats],
        is_astray: bool,
        snapshots: Mapping[str, SheetSnapshot],
    ) -> None:
        """`own` has Solver's coefficients by sheet key, and `snapshots` each sheet as submitted.

        `is_astray` says that some of `own` are away from the maximum.
        """
        self._paper, self._own, self._is_astray = paper, own, is_astray
        self._snapshots = snapshots

    def mark(self, answer: Answer) -> Mark:
        paper, question = self._paper, answer.question
        title = paper.words.say("questions", "question", number=question.number + 1)
        mark = Mark(title, question.points, item=answer_name(question.number))
        mark.question, mark.found = question.number, answer.as_text
        if answer.cell is None:
            mark.verdict, mark.comments = "review", [paper.say("reshaped")]
        elif not question.is_written:
            mark.expected = paper.shown(self._in_words(question))
            self._rule_on(answer, mark)
        elif mark.found:
            mark.verdict = "review"
            mark.may_be_cut_short = answer.value == paper.formula_in(answer.cell)
        else:
            mark.verdict, mark.comments = "wrong", [paper.say("unwritten", answer.cell)]
        if question.is_written and not question.points:
            mark.verdict = "noted"
        return mark

    def _rule_on(self, answer: Answer, mark: Mark) -> None:
        question, cell, value, is_beyond_engine, nearby, *_ = answer
        found = mark.found
        if value is None:
            mark.verdict, key = ("review", "misplaced") if nearby else ("wrong", "unanswered")
        elif is_beyond_engine and cell:
            mark.verdict, key, found = "review", "unsupported", self._paper.formula_in(cell)
            mark.found = found
        elif (closeness := self._after_exploring(answer)) is Closeness.RIGHT:
            if not self._is_astray or self._matches_key(answer):
                return
            key = "follow_through_answer"
        elif (follow_through := self._judge_follow_through(answer)) is Closeness.RIGHT:
            key = "follow_through_answer"
        elif self._is_astray and self._figures.figure(question) is None:
            mark.verdict, key = "review", "may_follow"
        elif Closeness.UNCLEAR in (closeness, follow_through):
            mark.verdict, key = "review", "unclear"
        elif self._is_from_unsolved_sheet(answer):
            mark.verdict, key = "wrong", "unsolved_answer"
        else:
            mark.verdict = "wrong"
            key = "too_rough" if closeness is Closeness.TOO_ROUGH else "wrong_answer"
        mark.comments.append(self._paper.say(key, cell, found=found, expected=mark.expected))

    def _matches_key(self, answer: Answer) -> bool:
        expected = self._paper.right_answer(answer.question)
        return any(
            self._judge_as_displayed(value, expected, answer.question) is Closeness.RIGHT
            for value in (answer.value, answer.restored)
        )

    def _judge_follow_through(self, answer: Answer) -> Closeness:
        """Judge against the figure that the student's own formulas give after Solver's run."""
        question, value = answer.question, answer.value
        figure = self._figures.get_follow_through_figure(question) if self._own else None
        if figure is None or _is_placeholder(figure):
            return Closeness.WRONG
        if _is_placeholder(value):  # a reference to a result that the sheet withholds
            value = self._figures.get_unguarded_answer(question)
        return self._judge_as_displayed(value, figure, question)

    def _is_from_unsolved_sheet(self, answer: Answer) -> bool:
        if len(self._own) == len(self._paper.rubrics):
            return False
        figure = self._figures.get_unsolved_figure(answer.question)
        if not isinstance(figure, float):
            return False
        return self._judge_as_displayed(answer.value, figure, answer.question) is Closeness.RIGHT

    def _judge_as_displayed(
        self, value: Value, figure: Value, question: QuestionRubric
    ) -> Closeness:
        """Also accept `figure` in the number formats of the cells that show the key's answer."""
        expected = self._paper.right_answer(question)
        if isinstance(figure, float) and isinstance(expected, float):
            truth = Truth(figure, formats=self._figures.formats_showing(expected))
            return self._judge(value, truth, question)
        return self._judge(value, figure, question)

    def _judge(self, value: Value, expected: Value | Truth, question: QuestionRubric) -> Closeness:
        classroom = self._paper.room
        text = classroom.template["questions"][question.number]["text"]
        design = classroom.study.design
        units = tuple(variable.unit for variable in design.variables) if design else ()
        return judge(value, expected, question, QuestionContext(text, units))

    def _after_exploring(self, answer: Answer) -> Closeness:
        """A formula may have been right at inputs that the student then changed again."""
        question, best = answer.question, self._closeness(answer.value, answer.question)
        if best is not Closeness.RIGHT and answer.restored is not None:
            best = max(Closeness.UNCLEAR, self._closeness(answer.restored, question))
        if best < Closeness.UNCLEAR and answer.on_show is not None:
            is_as_shown = self._judge(answer.value, answer.on_show, question) is Closeness.RIGHT
            best = Closeness.UNCLEAR if is_as_shown else best
        return best

    def _closeness(self, value: Value, question: QuestionRubric) -> Closeness:
        right = self._paper.right_answer(question)
        best = self._judge(value, right, question)
        if best is Closeness.RIGHT:
            return best
        own = self._figures.figure(question)
        if not isinstance(right, float) or question.choices:
            return best if own is None else max(best, self._judge(value, own, question))
        has_own_fit = own is not None and len(self._own) == len(self._paper.rubrics)
        slack = SOLVER_SLACK * effect_in(right) if self._paper.rubrics and not has_own_fit else 0
        formats = self._figures.formats_showing(right)
        if self._paper.rubrics and not self._own:  # 1.0000 counts only if a solved sheet showed it
            formats = [
                one for one in formats if effect_in(right) > last_place_shown(one, right) / 2
            ]
        best = self._judge(value, Truth(right, slack, formats), question)
        if not isinstance(own, float):
            return best
        best = max(best, self._judge(value, Truth(own, 0, formats), question))
        for decimals, most in BY_HAND.items():
            is_allowed = question.is_relative and decimals > (question.decimals or 0)
            if best < most and is_allowed and self._is_by_hand(value, question, own, decimals):
                best = most
        return best

    def _is_by_hand(
        self, value: Value, question: QuestionRubric, own: float, decimals: int
    ) -> bool:
        """Whether it follows from rounded coefficients, which still give nearly `own`."""
        figure = self._figures.figure(question, decimals)
        is_near = isinstance(figure, float) and abs(figure - own) <= STILL_TELLING * effect_in(own)
        return is_near and self._judge(value, figure, question) is Closeness.RIGHT

    @cached_property
    def _figures(self) -> OwnFigures:
        return OwnFigures(self._paper, self._own, self._snapshots)

    def _in_words(self, question: QuestionRubric) -> Value:
        right = self._paper.right_answer(question)
        chosen = choice_meant(right, question.choices)
        if chosen is None:
            return right
        return f"{letters_of(question.choices)[chosen]} ({question.choices[chosen]})"
