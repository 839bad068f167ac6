"""Small lessons to edit, and what statsmodels makes of their rows."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.api as sm
import tomlkit

import xlbuild
from tests.families import FITS
from tests.samples import EVERY_BINARY_SHEET, MANY_PREDICTOR_SHEETS, simulated

ORIGINS, SCALES = {"income": 50_000}, {"income": 1_000}
REFERENCES = {"group": "north", "travel": "bike"}
BINS = [0, 3, 6, 9]


def study(rows, seed=1):
    """Every column that some lesson uses."""
    frame, random = simulated(rows, seed), np.random.default_rng(seed + 1_000)
    frame["won"] = (frame.passed == "yes").astype(int)
    frame["tries"] = random.integers(5, 20, rows)
    frame["hits"] = random.binomial(frame.tries, 1 / (1 + np.exp(2 - 0.3 * frame.hours)))
    distance = frame.hours + random.normal(0, 4, rows)
    frame["travel"] = np.select([distance < 4, distance < 8], ["bike", "bus"], "car")
    frame["stars"] = np.digitize(distance, [2, 5, 9]) + 1
    return frame


@dataclass(frozen=True)
class Lesson:
    """All that a build would choose from the rows is stated, so that two builds can be compared."""

    outcome: str
    predictors: tuple[str, ...]
    sheets: str
    rows: int = 40
    room: int = 12
    trials: str = ""
    extras: str = field(default="", repr=False)

    @property
    def columns(self):
        return [self.outcome, *filter(None, [self.trials]), *self.predictors]

    @property
    def is_multinomial(self):
        return self.sheets == "multinomial"

    @property
    def key(self):
        """Of its Solver sheet."""
        return f"{self.sheets}_1" if self.sheets in ("multinomial", *FITS) else "mle_1"

    def table(self, rows=None, seed=1):
        return study(rows or self.rows, seed)[self.columns]

    def build(self, folder, frame):
        """With as much room as leaves every table the same height."""
        variables = {name: self._variable(name) for name in self.predictors}
        if self.is_multinomial:
            variables[self.outcome] = self._variable(self.outcome)
        template = {
            "sheets": self.sheets.split(","),
            "data": {"file": "rows.csv", "missing": "none"},
            "outcome": {"column": self.outcome, "trials": self.trials},
            "variables": variables,
            "models": [{"predictors": list(self.predictors)}],
            "settings": {"room": self.rows + self.room - len(frame), "bins": BINS},
        }
        Path(folder).mkdir(exist_ok=True)
        frame.to_csv(Path(folder, "rows.csv"), index=False)
        Path(folder, "lesson.toml").write_text(tomlkit.dumps(template) + self.extras)
        return xlbuild.build(Path(folder, "lesson.toml"), output=folder, force=True)

    def matrix(self, frame):
        """In the sheets' units."""
        columns = [np.ones(len(frame))]
        for name in self.predictors:
            if name in REFERENCES:
                columns += [frame[name] == level for level in sorted(set(frame[name]))[1:]]
            else:
                columns.append((frame[name] - ORIGINS.get(name, 0)) / SCALES.get(name, 1))
        return np.column_stack(columns).astype(float)

    def cases(self, frame):
        """The outcome and the matrix, with one row for each case."""
        outcome, matrix = frame[self.outcome], self.matrix(frame)
        if not self.trials:
            return pd.Categorical(outcome).codes, matrix
        trials = frame[self.trials].astype(int)
        events = [np.arange(size) < count for count, size in zip(outcome, trials, strict=True)]
        return np.concatenate(events).astype(int), matrix.repeat(trials, axis=0)

    def fit(self, frame):
        if self.sheets in FITS:
            return FITS[self.sheets](*self.cases(frame))
        model = sm.MNLogit if self.is_multinomial else sm.Logit
        return model(*self.cases(frame)).fit(disp=False, tol=1e-12, maxiter=200)

    def _variable(self, name):
        if name in REFERENCES:
            return {"reference": REFERENCES[name]}
        return {"origin": ORIGINS.get(name, 0), "scale": SCALES.get(name, 1)}


OWN_PARTS = """
[[columns]]
name = "miss"
formula = "={y}-{probability}"
[[columns]]
name = "centred"
formula = "={hours}-AVERAGE({hours:all})"
[[cells]]
name = "brier"
formula = "=SUMSQ({miss})/COUNT({miss})"
[[cells]]
name = "southerners"
formula = '=COUNTIF({group},"south")'
[[charts]]
title = "Misses"
x = "{hours}"
y = ["{miss}"]
[[questions]]
text = "What is the slope?"
answer = "={b1}"
[[questions]]
text = "How long does the average student work?"
answer = "=AVERAGE({hours})"
"""

PLAIN = Lesson("won", ("hours",), "mle")
NUMBER = Lesson("won", ("hours",), EVERY_BINARY_SHEET)
SEVERAL = Lesson("passed", ("hours", "income", "group"), "mle")
MIXED = Lesson("passed", ("hours", "income", "group"), MANY_PREDICTOR_SHEETS)
CATEGORY = Lesson("passed", ("group", "hours"), MANY_PREDICTOR_SHEETS)
GROUPED = Lesson("hits", ("hours",), EVERY_BINARY_SHEET, rows=14, trials="tries")
MULTINOMIAL = Lesson("travel", ("hours",), "multinomial")
PROBIT = Lesson("passed", ("hours", "group"), "probit")
FIRTH = Lesson("passed", ("hours", "group"), "firth")
ORDINAL = Lesson("stars", ("hours", "group"), "ordinal")
OWN = Lesson("passed", ("hours", "group"), "mle", extras=OWN_PARTS)
