"""What one student is told: as text, as a workbook, and as a platform's comment."""

from functools import cached_property

from xlbuild.classroom.grades import Grade, Mark
from xlbuild.lesson.schema import Template
from xlbuild.lesson.wording import Words
from xlbuild.workbook.writing.reports import Content, Ink, Inked, Report, ReportColumn, Stationery

INKS = {"right": Ink.GOOD, "partly": Ink.BAD, "wrong": Ink.BAD}
WIDTHS = {"step": 34, "result": 14, "earned": 7, "points": 7, "found": 44, "fix": 58}
TAB_LENGTH = 31


def points_text(share: float, maximum: float) -> str:
    """Two decimals, as the platforms keep; rounding never passes the maximum."""
    return f"{min(round(share * maximum, 2), maximum):.10g}"


class FeedbackWriter:
    def __init__(self, template: Template, words: Words, maximum: float | None) -> None:
        self._template, self._words, self._maximum = template, words, maximum

    def text(self, grade: Grade) -> str:
        lines = [self._heading(grade), *self._score(grade), "", *self._remarks(grade)]
        for mark in grade.marks:
            lines += [self._line(mark), *(f"    {one}" for one in self._comments(mark))]
        return "\n".join(lines) + "\n"

    def comment(self, grade: Grade) -> list[str]:
        """Leaves out the steps about which there is nothing to say."""
        lines = [*self._score(grade), *self._remarks(grade)]
        for mark in grade.marks:
            if (comments := self._comments(mark)) or mark.earned < mark.points:
                lines += [self._line(mark), *comments]
        return lines

    def workbook(self, grade: Grade) -> bytes:
        lead = "\n".join([*self._score(grade), *self._remarks(grade)])
        rows = list(map(self._row, grade.marks))
        report = self._blank._replace(title=self._heading(grade), leads=[lead], rows=rows)
        return self._stationery.fill([report])

    @cached_property
    def _blank(self) -> Report:
        columns = [
            ReportColumn(
                self._say(f"{name}_heading"), width, Ink.NUMBER if width < 10 else Ink.TEXT
            )
            for name, width in WIDTHS.items()
        ]
        tab = "".join(one for one in self._say("tab") if one.isalnum() or one == " ")[:TAB_LENGTH]
        return Report(tab.strip() or "Feedback", "", [""], columns, [])

    @cached_property
    def _stationery(self) -> Stationery:
        return Stationery([self._blank], self._template.style.theme())

    def _row(self, mark: Mark) -> list[Content]:
        step = mark.step
        if mark.question is not None:
            step += f": {self._template.questions[mark.question].text.strip()}"
        verdict = Inked(self._say(mark.verdict), INKS.get(mark.verdict, Ink.TEXT))
        earned = None if mark.verdict in ("review", "noted") else mark.earned
        return [step, verdict, earned, mark.points, mark.found, "\n".join(self._comments(mark))]

    def _heading(self, grade: Grade) -> str:
        return self._say("heading", name=grade.name, id=grade.id)

    def _score(self, grade: Grade) -> list[str]:
        if grade.share is None:
            return []
        if self._maximum is None:
            return [self._say("score", score=f"{grade.score:g}")]
        points, maximum = points_text(grade.share, self._maximum), f"{self._maximum:g}"
        return [self._say("scaled_score", points=points, maximum=maximum, score=f"{grade.score:g}")]

    def _remarks(self, grade: Grade) -> list[str]:
        return [*grade.remarks, *self._quoted(grade.instructor_says)]

    def _line(self, mark: Mark) -> str:
        key = "review_line" if mark.verdict in ("review", "noted") else "line"
        figures = {"earned": f"{mark.earned:g}", "points": f"{mark.points:g}"}
        return self._say(key, step=mark.step, verdict=self._say(mark.verdict), **figures)

    def _comments(self, mark: Mark) -> list[str]:
        comments = [*mark.comments, *self._quoted(mark.instructor_says)]
        if mark.is_settled:  # what the grader could not tell is no longer news
            comments = self._quoted(mark.instructor_says)
            if mark.expected and mark.earned < mark.points:
                comments.append(self._say("answer_is", expected=mark.expected))
        if mark.question is not None and mark.verdict not in ("right", "review"):
            model_answer = self._template.questions[mark.question].model_answer.strip()
            comments += [self._say("model_answer", text=model_answer)] if model_answer else []
        return comments

    def _quoted(self, comment: str) -> list[str]:
        return [self._say("instructor_says", comment=comment)] if comment else []

    def _say(self, key: str, **values: object) -> str:
        return self._words.say("feedback", key, **values)
