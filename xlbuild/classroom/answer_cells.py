"""Finds what a student gave for each question, also where it missed its cell."""

from typing import NamedTuple

from xlbuild.classroom.paper import Paper
from xlbuild.data.cells import text_of
from xlbuild.stored.record import QUESTIONS_KEY, answer_name
from xlbuild.stored.rubric import QuestionRubric
from xlbuild.workbook.area import Area
from xlbuild.workbook.engine import ERRORS, Value

ROWS_ABOVE, ROWS_BELOW, ROWS_AFTER_THE_LAST, COLUMNS_ACROSS = 2, 5, 60, 20


class Answer(NamedTuple):
    question: QuestionRubric
    cell: Area | None
    value: Value = None
    is_beyond_engine: bool = False
    nearby: tuple[str, ...] = ()
    """What stands around an empty cell or a written answer, each after its address."""
    restored: Value = None
    """What its formula gives with the inputs and rows as handed out, if that is something else."""
    on_show: Value = None
    """The question's figure at the student's own inputs and order of rows, if they moved it."""

    @property
    def as_text(self) -> str:
        own = self.value if isinstance(self.value, str) else text_of(self.value)
        return "\n".join(filter(None, [own.strip(), *self.nearby]))


def read_answers(paper: Paper) -> list[Answer]:
    """Call this first: an answer may be a formula, which marking the other sheets would move."""
    workbook, answers = paper.workbook, []
    for question in paper.room.questions:
        cell = workbook.find(QUESTIONS_KEY, answer_name(question.number))
        if cell is None:
            answers.append(Answer(question, None))
            continue
        cell = cell.cell(0)
        value = workbook.value(cell) if text_of(workbook.value(cell)) else None
        if question.is_written and value in ERRORS:  # words that Excel took for a formula
            value = paper.formula_in(cell) or value
        nearby = _beside(paper, cell) if value is None or question.is_written else []
        if value is None:
            nearby += _at_the_margin(paper, question, cell) + workbook.notes_on(cell.sheet)
        once_each = tuple(dict.fromkeys(nearby))
        answers.append(Answer(question, cell, value, workbook.is_beyond_engine(cell), once_each))
    return answers


def _beside(paper: Paper, cell: Area) -> list[str]:
    """Down to the next question. Everything of ours but the fields starts at the margin."""
    ours = [area for _, _, area in paper.book.located if area.sheet == cell.sheet]
    following = [area.row for area in ours if area.row > cell.row and area.column == cell.column]
    top = max(1, cell.row - ROWS_ABOVE)
    bottom = min(following, default=cell.row + ROWS_AFTER_THE_LAST) - ROWS_ABOVE
    height = max(bottom, cell.row + 1) - top
    around = Area(cell.sheet, top, _margin(paper, cell) + 1, height, COLUMNS_ACROSS)
    taken = {cell, *(one for area in ours for one in area.cells())}
    filled = (at for at, value in enumerate(paper.workbook.read(around)) if value is not None)
    cells = list(map(around.cell, filled))
    if not following:  # nothing of ours stands below the last question, even at the margin
        below = Area(cell.sheet, cell.row + 1, _margin(paper, cell), ROWS_AFTER_THE_LAST)
        cells = sorted([*cells, *below.cells()])
    return _quoted(paper, [one for one in cells if one not in taken])


def _at_the_margin(paper: Paper, question: QuestionRubric, cell: Area) -> list[str]:
    """A number after the label, or anything between that and the next question's heading."""
    label, read = Area(cell.sheet, cell.row, _margin(paper, cell)), paper.workbook.value
    strays = [label] if any(map(str.isdigit, text_of(read(label)))) else []
    below = next((one for one in label.rows(1, ROWS_BELOW).cells() if read(one) is not None), None)
    heading = paper.words.say("questions", "question", number=question.number + 2)
    if below and not text_of(read(below)).startswith(heading):
        strays.append(below)
    return _quoted(paper, strays)


def _margin(paper: Paper, cell: Area) -> int:
    """The first column, unless someone has inserted others before it."""
    if paper.book.record.format < 2:  # it kept no places
        return 0
    written_at = (field.corner[1] for _, field, area in paper.book.located if area == cell)
    return max(0, cell.column - next(written_at, cell.column))


def _quoted(paper: Paper, cells: list[Area]) -> list[str]:
    texts = {cell: text_of(paper.workbook.value(cell)) for cell in cells}
    return [f"{cell.address()}: {text}" for cell, text in texts.items() if text]
