"""`build`: a lesson's student copy and key."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Unpack

from xlbuild.commands.fits import Fit, describe_outcome, fits_of
from xlbuild.commands.opening import inputs_of, open_lesson, read_logo
from xlbuild.lesson.load import Lesson, LessonSource, built_in_lessons, load
from xlbuild.lesson.options import Options, as_template
from xlbuild.model.cache import Models
from xlbuild.questions.dashes import validate_answers
from xlbuild.sheets.publishing import Publisher
from xlbuild.stored.study import Copy
from xlbuild.system.output import Output
from xlbuild.system.progress import WHOLE, Progress, Stages
from xlbuild.system.workers import share_out
from xlbuild.workbook.engine import Value

# Cells, roughly. Fewer are quicker in one process, and more would take too much memory in two.
WORTH_TWO_PROCESSES = range(80_000, 5_000_000)
COLUMNS_BESIDE_THE_DATA = 8
DATA_READ = 15


@dataclass(frozen=True)
class KeyAnswer:
    question: str
    answer: Value
    """None for a question that is answered in words."""


@dataclass(frozen=True)
class Build:
    lesson: str
    student: Path
    key: Path
    event: str | None
    rows: int
    rows_left_out: list[int]
    models: list[Fit]
    sheets: list[str]
    notes: list[str]
    questions: list[KeyAnswer] = field(default_factory=list)


@dataclass(frozen=True)
class LessonInfo:
    name: str
    title: str
    offline: bool
    """Whether it builds with no download."""


@dataclass
class _CopyWriter:
    publisher: Publisher
    models: Models
    lesson: Lesson

    def __call__(self, copy: Copy) -> tuple[bytes, list[KeyAnswer]]:
        published, shown = self.publisher.publish(self.models, copy), []
        if copy.is_key:
            answers = self.publisher.answers_in(published)
            validate_answers(self.lesson, answers)
            for number, question in enumerate(self.lesson.template.questions):
                shown.append(KeyAnswer(question.text.strip(), answers.get(number)))
        return published.workbook.to_bytes(), shown


@dataclass
class _Made:
    """Nothing is written until `save`, so a worker that is stopped leaves nothing behind."""

    destination: Output
    files: dict[str, bytes]
    report: Build

    def save(self) -> Build:
        with self.destination.staging() as stage:
            for name, content in self.files.items():
                (stage / name).write_bytes(content)
        return self.report


def lessons() -> list[LessonInfo]:
    """The built-in lessons."""
    templates = {name: load(name).template for name in built_in_lessons()}
    return [LessonInfo(name, one.title, not one.data.url) for name, one in templates.items()]


def build(
    lesson: LessonSource = None,
    *,
    output: str | Path = "output",
    force: bool = False,
    progress: Progress | None = None,
    **options: Unpack[Options],
) -> Build:
    """Write NAME.xlsx, with Solver still to run, and NAME-key.xlsx, solved.

    A calculator is one workbook, which `student` and `key` then both name.
    """
    return _make(lesson, Path(output), force, options, progress).save()


def build_lessons(
    *, output: str | Path = "output", force: bool = False, progress: Progress | None = None
) -> list[Build]:
    """Build every built-in lesson that needs no download."""
    names = [lesson.name for lesson in lessons() if lesson.offline]
    make = partial(_make, folder=Path(output), force=force, options=Options())
    return [made.save() for made in share_out(make, names, 2, progress)]


def _make(
    lesson: LessonSource,
    folder: Path,
    force: bool,
    options: Options,
    progress: Progress | None = None,
) -> _Made:
    stages = Stages(progress)
    if (asked := load(lesson, as_template(options))).template.calculator:
        made = _make_calculator(asked, folder, force)
        stages.reach(WHOLE)
        return made
    loaded, plan, models, left_out, notes = open_lesson(lesson, options)
    stages.reach(DATA_READ)
    copies = {
        f"{loaded.name}.xlsx": Copy(is_key=False),
        f"{loaded.name}-key.xlsx": Copy(is_key=True),
    }
    destination = Output(folder, copies, inputs_of(loaded), force)
    design = plan.study.design
    rows, columns = (design.rows, len(design.variables)) if design else (0, 0)
    is_large = rows * (columns + COLUMNS_BESIDE_THE_DATA) * len(plan.pages) in WORTH_TWO_PROCESSES
    writer = _CopyWriter(Publisher(loaded, plan, read_logo(loaded)), models, loaded)
    # The key is more work, so this process takes it and a worker, which starts later, the other.
    order = list(reversed(copies) if is_large else copies)
    made_in_order = share_out(
        writer, [copies[name] for name in order], 2 if is_large else 1, stages.up_to(WHOLE)
    )
    contents = dict(zip(order, made_in_order, strict=True))
    student, key = (destination.folder / name for name in copies)
    report = Build(
        loaded.name,
        student=student,
        key=key,
        event=describe_outcome(design, (page.model for page in plan.pages)),
        rows=rows,
        rows_left_out=left_out,
        models=fits_of(plan.study, models, (page.model for page in plan.pages)),
        sheets=plan.tabs,
        notes=notes,
        questions=contents[key.name][1],
    )
    files = {name: contents[name][0] for name in copies}
    return _Made(destination, files, report)


def _make_calculator(lesson: Lesson, folder: Path, force: bool) -> _Made:
    from xlbuild.sheets.calculator.publishing import publish_calculator

    name = f"{lesson.name}.xlsx"
    destination = Output(folder, [name], inputs_of(lesson), force)
    sheets, workbook = publish_calculator(lesson, read_logo(lesson))
    path = destination.folder / name
    report = Build(
        lesson.name,
        student=path,
        key=path,
        event=None,
        rows=0,
        rows_left_out=[],
        models=[],
        sheets=[sheet.name for sheet in sheets],
        notes=[],
    )
    return _Made(destination, {name: workbook.to_bytes()}, report)
