"""A student's rows, from the pool and the text stored beside their name.

This is part of the class folder's format: a change here would change work already handed out.
"""

import hashlib

import numpy as np

from xlbuild.arrays import Flags, Floats, Integers
from xlbuild.errors import XlbuildError
from xlbuild.model.cache import Models
from xlbuild.model.existence import has_maximum
from xlbuild.model.rows import cases_in
from xlbuild.model.variables import Comparison, Sample
from xlbuild.stored.class_file import Classroom, Student

SAME_FIT = 1e-6
AS_THEY_ARE = "same/"
"""Starts the text of the draw that a whole class shares."""


class Drawer:
    def __init__(self, classroom: Classroom) -> None:
        assert classroom.study.design is not None
        self._classroom, self._design = classroom, classroom.study.design
        self._pool, self._chances = np.array(classroom.pool), np.array(classroom.chances)

    def draw(self, text: str) -> Sample:
        design = self._design
        if text.startswith(AS_THEY_ARE):
            return self._as_they_are(text)
        if design.is_grouped:
            return self._within_groups(text)
        if design.weight is not None:
            return self._among_frequencies(text, design.weight)
        for_rows, for_outcomes, for_values = uniform_from(text, 3 * design.rows).reshape(3, -1)
        rows = self._resampled(for_rows)
        sample = list(self._pool[:, rows])
        if len(self._chances):
            sample[0] = _levels(self._chances[rows], for_outcomes).astype(float)
        if len(self._chances) and design.comparison:
            sample[0] = self._numbers_on_side(design.comparison, sample[0] == 1, for_values)
        return sample

    def rows_of(self, student: Student) -> Sample:
        sample = self.draw(student.draw)
        if not self._is_as_handed_out(sample, student):
            raise XlbuildError(
                f"The rows that class.json gives for {student.id} are not those that were handed "
                "out, so nothing was done. Restore class.json from a backup."
            )
        return sample

    def _as_they_are(self, text: str) -> Sample:
        """The lesson's own rows in their order, or as many of them as the class is to have."""
        shuffled = np.argsort(uniform_from(text, self._pool.shape[1]), kind="stable")
        return list(self._pool[:, np.sort(shuffled[: self._design.rows])])

    def _resampled(self, uniform: Floats) -> Integers:
        """Each part is drawn from the pool's own, so that no case is both fitted and tested."""
        is_test = self._design.is_test(list(self._pool))
        fitted = len(uniform) - round(len(uniform) * float(is_test.mean()))
        parts = (~is_test, uniform[:fitted]), (is_test, uniform[fitted:])
        return np.concatenate(
            [np.flatnonzero(rows)[(own * rows.sum()).astype(int)] for rows, own in parts]
        )

    def _within_groups(self, text: str) -> Sample:
        """The groups stay as they are; every case in them is drawn again."""
        design = self._design
        cases = cases_in(design, list(self._pool))
        group = np.repeat(np.arange(design.rows), cases.astype(int))
        uniform = uniform_from(text, len(group))
        if design.tallies:
            counts = np.zeros((design.tallies, design.rows))
            np.add.at(counts, (_levels(self._chances[group], uniform), group), 1)
            return [*counts, *self._pool[design.tallies :]]
        events = np.bincount(group, uniform < self._chances[group, 1], design.rows).astype(float)
        if design.share_of:
            events = (design.share_of * events / np.maximum(1, cases)).round(10)
        return [events, *self._pool[1:]]

    def _among_frequencies(self, text: str, weight: int) -> Sample:
        """The rows stay as they are, and as many cases as before are shared out among them."""
        sample = list(self._pool)
        expected = (self._chances[:, 0] if len(self._chances) else sample[weight]).cumsum()
        uniform = uniform_from(text, int(sample[weight].sum()))
        rows = np.searchsorted(expected, uniform * expected[-1], "right")
        sample[weight] = np.bincount(rows, minlength=len(expected)).astype(float)
        return sample

    def _numbers_on_side(self, comparison: Comparison, is_event: Flags, uniform: Floats) -> Floats:
        """For each row, one of the pool's outcomes that lies on its side of the comparison."""
        pool, numbers = self._pool[0], np.empty(len(is_event))
        for side in (False, True):
            choices, rows = pool[comparison.holds(pool) == side], is_event == side
            numbers[rows] = choices[(uniform[rows] * len(choices)).astype(int)]
        return numbers

    def _is_as_handed_out(self, sample: Sample, student: Student) -> bool:
        if student.digest:
            return digest_of(sample) == student.digest
        # Format 1 kept no digest, but the same rows must give the answers that it did keep.
        kept = [value for value in student.answers.values() if isinstance(value, float)]
        models, study = Models(self._design, sample), self._classroom.study
        for rubric in self._classroom.rubrics.get("", ()):
            model = study.model(models, rubric.model)
            if not has_maximum(model):
                return False
            figures = np.append(model.maximum, model.at(model.maximum).total)
            if not np.isclose(figures[:, None], kept, SAME_FIT, SAME_FIT).any(axis=1).all():
                return False
        return True


def digest_of(sample: Sample) -> str:
    return hashlib.sha256(np.array(sample, dtype="<f8").tobytes()).hexdigest()[:16]


def _levels(chances: Floats, uniform: Floats) -> Integers:
    return np.asarray((chances.cumsum(axis=1)[:, :-1] <= uniform[:, None]).sum(axis=1))


def uniform_from(text: str, count: int) -> Floats:
    """From a hash, since NumPy's generators may change their streams between versions."""
    words = np.frombuffer(hashlib.shake_256(text.encode()).digest(8 * count), dtype="<u8")
    return np.asarray((words >> 11) / 2**53)
