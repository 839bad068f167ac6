"""The cases in order of their logits, whatever the order of the rows."""

import numpy as np

from xlbuild import limits
from xlbuild.arrays import Floats
from xlbuild.lesson.schema import Settings
from xlbuild.model.regression import Model
from xlbuild.sheets.page import Page, needs_predictor
from xlbuild.sheets.parts.cutoff import HAIR
from xlbuild.sheets.parts.roc import SCORE_DECIMALS
from xlbuild.sheets.plan import Choices
from xlbuild.stats.decisions import counts_from, scores_at
from xlbuild.stats.logistic import probability_of
from xlbuild.workbook.description import Axis, Field

REACHES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5)


def reach_of(probabilities: Floats) -> float:
    """The first round probability that no case reaches, or else 1. Events may be rare."""
    return next((top for top in REACHES if probabilities.max() + HAIR < top), 1.0)


def prepare(model: Model, settings: Settings) -> Choices:
    return Choices(reach=reach_of(probability_of(model.matrix @ model.maximum)))


def probability_axis(page: Page, title: str) -> Axis:
    """Left to itself, an axis would run past 1."""
    return Axis(title, (0, 1 if page.plan.choices.reach == 1 else None))


def unsuitable(model: Model) -> str | None:
    if not model.rows.count_once and model.design.rows > limits.COLUMN_SCAN_ROWS:
        return f"it can rank the cases of at most {limits.COLUMN_SCAN_ROWS:,} rows of grouped data"
    return needs_predictor(model)


class Ranking:
    """Put `score` and `helpers` among the page's rows. Ranks may count from the highest."""

    def __init__(self, page: Page, logit: str, from_highest: bool = False) -> None:
        self._rows, self._sign = page.model.rows, -1 if from_highest else 1
        self.scores = (page.model.matrix @ page.fit.coefficients).round(SCORE_DECIMALS)
        rounded = f"ROUND({logit},{SCORE_DECIMALS})"
        self.score = page.calc("score", rounded, self.scores, label=page.say("logit"))
        self.helpers: list[Field] = []
        if not self._rows.count_once:
            keys = self._sign * self.scores
            ahead = self._rows.cases - counts_from(keys, self._rows.counts, keys).sum(axis=1)
            formula = f"SUMPRODUCT(--({{score:all}}{'>' if from_highest else '<'}{{score}}),"
            self.helpers.append(page.calc("cases_ahead", formula + "{trials:all})", ahead, "0"))

    def score_at(self, rank: str, ranks: Floats) -> tuple[str, Floats]:
        """A formula for the score of the case at a rank, rounded up; and its values."""
        row = f"ROUNDUP({rank},0)"
        if not self._rows.count_once:
            row = f"SUMPRODUCT(--({{cases_ahead}}<{rank}))"
        values = self._sign * scores_at(self._sign * self.scores, self._rows.trials, ranks)
        return f"{'SMALL' if self._sign > 0 else 'LARGE'}({{score}},{row})", np.asarray(values)
