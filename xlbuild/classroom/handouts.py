"""Makes one student's workbook and key."""

from functools import cached_property
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from xlbuild.data.cells import key_of
from xlbuild.errors import XlbuildError
from xlbuild.lesson.load import Lesson
from xlbuild.model.cache import Models
from xlbuild.model.existence import has_maximum
from xlbuild.model.variables import Sample
from xlbuild.questions.dashes import validate_answers
from xlbuild.sheets.catalogue import KINDS
from xlbuild.sheets.plan import Plan
from xlbuild.sheets.publishing import Published, Publisher
from xlbuild.stats.logistic import NoMaximumError
from xlbuild.stored.class_file import Classroom, Student
from xlbuild.stored.draws import AS_THEY_ARE, Drawer, digest_of
from xlbuild.stored.record import answer_name
from xlbuild.workbook.engine import Value

MOST_DRAWS, MOST_FAILED_CHECKS = 500, 5
MAX_PEAK_REDRAWS = 30  # then the draw is kept: its start values lie above the lower peaks
LEAST_CLIMB = 0.5  # standard errors from the start to the maximum, so that there is work to do


class HandoutWriter:
    """The heavy parts are made in each worker, once, on first use."""

    def __init__(
        self, room: Classroom, lesson: Lesson, plan: Plan, rubric: str, folder: Path
    ) -> None:
        self._room, self._plan, self._rubric, self._folder = room, plan, rubric, folder
        self._lesson = lesson
        self._publisher = Publisher(lesson, plan, room.logo)

    @cached_property
    def _drawer(self) -> Drawer:
        return Drawer(self._room)

    def __call__(self, student: Student) -> Student:
        """A student who has had a workbook keeps the draw that it was made from."""
        if student.draw:
            return self._write(student, self._models(self._drawer.rows_of(student)))
        failures: list[XlbuildError] = []
        peak_redraws_left = 0 if self._room.everyone else MAX_PEAK_REDRAWS
        for attempt in range(MOST_DRAWS):
            draw = f"{self._room.seed}/{key_of(student.id)}/{attempt}"
            draw = AS_THEY_ARE + draw if self._room.everyone else draw
            models = self._models(self._drawer.draw(draw))
            try:
                if not self._is_usable(models):
                    continue
                if peak_redraws_left and self._has_several_peaks(models):
                    peak_redraws_left -= 1
                    continue
                return self._write(replace(student, draw=draw), models)
            except NoMaximumError, np.linalg.LinAlgError:
                continue
            except XlbuildError as error:
                failures.append(error)
                if len(failures) == MOST_FAILED_CHECKS:
                    break
        if failures:
            raise failures[0]
        raise XlbuildError(
            f"None of {MOST_DRAWS} draws for {student.id or 'the class'} had a finite fit for "
            "every model. Give each student more rows, with rows under [class], or use a "
            "simpler model."
        )

    def _models(self, sample: Sample) -> Models:
        return Models(self._room.study.design, sample)

    def _has_several_peaks(self, models: Models) -> bool:
        choices = (page.model for page in self._plan.pages if page.model)
        return any(self._room.study.model(models, choice).has_several_peaks for choice in choices)

    def _is_usable(self, models: Models) -> bool:
        study = self._room.study
        pages = [(page, page.model) for page in self._plan.pages if page.model]
        if not all(map(has_maximum, {study.model(models, choice) for _, choice in pages})):
            return False
        if study.design and study.design.part:
            tested = (study.model(models.on_test_rows, choice) for _, choice in pages)
            if not all(model.rows.counts.sum(axis=0).all() for model in tested):
                return False
        for page, choice in pages:
            kind, model = KINDS[page.kind], study.model(models, choice)
            chosen_start = study.models[choice.number].start
            start = model.get_default_start(chosen_start, self._room.level == "formulas")
            must_climb = kind.has_solver and not self._room.everyone
            if kind.unsuitable(model) or (must_climb and model.at(start).distance() < LEAST_CLIMB):
                return False
        return True

    def _write(self, student: Student, models: Models) -> Student:
        for is_key in (False, True):
            copy = self._room.copy_for(student, is_key, self._rubric)
            published = self._publisher.publish(models, copy)
            path = self._folder / self._room.workbook_name(student, is_key)
            path.write_bytes(published.workbook.to_bytes())
        return replace(student, digest=digest_of(models.table), answers=self._answers(published))

    def _answers(self, key: Published) -> dict[str, Value]:
        answers: dict[str, Value] = {}
        for sheet in key.sheets:
            for field in [*sheet.changing, *filter(None, [sheet.objective])]:
                values = key.workbook.values(sheet.key, field.name)
                for at, value in enumerate(values):
                    which = f" b{at}" if len(values) > 1 else ""
                    answers[f"{sheet.name}: {field.label}{which}"] = value
        by_question = self._publisher.answers_in(key)
        validate_answers(self._lesson, by_question)  # a dash may be due to this draw alone
        return answers | {answer_name(index): answer for index, answer in by_question.items()}
