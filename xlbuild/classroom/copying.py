"""Finds figures that fit a classmate's data and not the student's own. It changes no mark."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from xlbuild.arrays import Flags, Floats
from xlbuild.classroom.figures import Figure, figures_in
from xlbuild.classroom.grades import Grade, MarkedFile
from xlbuild.errors import listing
from xlbuild.stored.class_file import Classroom, Student

MOST_CHANCE = 0.05
"""A match is reported only if chance would give one in the class less often than this."""
SOLVER_SCATTER = 0.002  # as a share of the class's spread
UNROUNDED = 1e-5  # a figure with finer digits may be just as Solver left it
PEAK_WIDTH = 2.5  # a bell curve's area over its height, in standard deviations
QUARTILES_APART = 1.35


class _Clue(NamedTuple):
    what: str
    fits: Flags
    """For each student, whether their data gives it."""
    chance: float
    """That one student's would."""


class _ClassValues(NamedTuple):
    """One figure, for each student."""

    values: Floats
    spread: float


class CopyFinder:
    def __init__(self, room: Classroom) -> None:
        self._room, self._students = room, room.students
        self._tabs = {one.key: one.tab for rubrics in room.rubrics.values() for one in rubrics}
        self._across_class = cache(self._collect)

    def add_evidence(self, grades: list[Grade], marked: Mapping[str, MarkedFile]) -> None:
        if self._room.everyone:
            return
        for own, grade in enumerate(grades):
            if file := marked.get(grade.id):
                clues = [
                    clue for clue in self._clues(file, self._students[own]) if not clue.fits[own]
                ]
                grade.evidence += self._evidence(clues)

    def _evidence(self, clues: list[_Clue]) -> list[str]:
        chances = np.ones(len(self._students))
        for clue in clues:
            chances[clue.fits] *= clue.chance
        tries = len(clues) * (len(self._students) - 1)
        sentences = []
        for at in np.flatnonzero((chances < 1) & (chances * tries <= MOST_CHANCE)).tolist():
            other, matched = self._students[at], [clue.what for clue in clues if clue.fits[at]]
            sentences.append(
                f"These fit the data of {other.name} ({other.id}), and not this student's own: "
                f"{'; '.join(matched)}."
            )
        return sentences

    def _clues(self, file: MarkedFile, student: Student) -> Iterator[_Clue]:
        for key, coefficients in file.misfits.items():
            tab = self._tabs[key]
            names = [name for name in student.answers if name.startswith(f"{tab}: ")]
            if len(names) >= len(coefficients):
                what = f"the coefficients on {tab} ({listing(f'{b:.6g}' for b in coefficients)})"
                yield self._clue(what, names, list(map(Figure, coefficients)))
        for mark in file.marks:
            is_a_miss = mark.question is not None and mark.verdict in ("wrong", "review")
            if is_a_miss and mark.expected and len(numbers := figures_in(mark.found)) == 1:
                figure = numbers[0][0]
                if figure.is_percent:
                    figure = Figure(figure.value / 100)
                if not figure.bound:
                    what = f"the answer to {mark.step} ({figure.value:.6g})"
                    yield self._clue(what, [mark.item], [figure])

    def _clue(self, what: str, names: Sequence[str], figures: Sequence[Figure]) -> _Clue:
        fits, chance = np.ones(len(self._students), dtype=bool), 1.0
        for name, figure in zip(names, figures, strict=False):
            values, spread = self._across_class(name)
            room = figure.last_place / 2
            if figure.last_place < UNROUNDED:
                room += SOLVER_SCATTER * spread
            fits &= abs(values - figure.value) <= room
            chance *= min(1.0, 2 * room / (PEAK_WIDTH * spread)) if spread else 1.0
        return _Clue(what, fits, chance)

    def _collect(self, name: str) -> _ClassValues:
        answers = (student.answers.get(name) for student in self._students)
        values = np.array([one if isinstance(one, float) else np.nan for one in answers])
        known = values[np.isfinite(values)]
        if not len(known):
            return _ClassValues(values, 0.0)
        low, high = np.percentile(known, [25, 75])
        return _ClassValues(values, float(high - low) / QUARTILES_APART)
