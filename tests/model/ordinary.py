"""Seeded, simulated tables such as a course has, each with its fit by statsmodels."""

import warnings
from typing import NamedTuple

import numpy as np
import pandas as pd
import statsmodels.api as sm
from patsy import dmatrix

TERMS = {
    "a": "a",
    "a, b, flag": "a + b + flag",
    "a, a^2": "za + I(za**2)",
    "a, a^2, a^3, g": "za + I(za**2) + I(za**3) + g",
    "a^2": "I(a**2)",
    "ln(a), sqrt(b)": "np.log(a) + np.sqrt(b)",
    "ln(a), ln(a)^2": "la + I(la**2)",
    "a^-1, flag": "I(1/a) + flag",
    "a*b": "za*zb",
    "a*g": "za*g",
    "flag*a, b": "flag*za + b",
    "g*flag": "g*flag",
    "g:a": "g:a",
    "b, flag:b": "b + flag:b",
    "g*log10(b+1), a": "g*np.log10(b+1) + a",
    "a, a^2, ln(b), flag*a, g:a": "za + I(za**2) + np.log(b) + flag*za + a + g:a",
}
"""As they are given to xlbuild, and to patsy, whose za and zb are in standard units."""
COUNTINGS = ("cases", "weight", "trials", "failures", "share", "comparison")
EFFECTS = {"none": 0.0, "usual": 1.0, "nearly separating": 4.0}


class Example(NamedTuple):
    frame: pd.DataFrame
    options: dict
    log_likelihood: float | None
    """None if statsmodels finds no sound maximum."""


def measurements(random, rows):
    shapes = [
        lambda: random.uniform(0.5, 12, rows).round(1),
        lambda: random.integers(1995, 2021, rows) * 1.0,
        lambda: random.normal(7.4, 0.05, rows).round(2),
        lambda: random.lognormal(10.8, 0.6, rows).round(-1),
        lambda: random.normal(68, 4, rows).round(),
        lambda: random.lognormal(-6, 0.7, rows).round(6),
    ]
    values = shapes[random.integers(len(shapes))]()
    if random.random() < 0.2:
        values[random.integers(rows)] += 8 * values.std()
    return values


def example(seed, terms, counting, effect):
    random = np.random.default_rng(seed)
    rows = int(random.integers(60, 160))
    frame = pd.DataFrame({name: measurements(random, rows) for name in "ab"})
    frame["g"], frame["flag"] = random.choice([*"xyz"], rows), random.integers(0, 2, rows)
    za, zb, la = ((x - x.mean()) / x.std() for x in (frame.a, frame.b, np.log(frame.a)))
    logit = EFFECTS[effect] * (za + 0.3 * zb + 0.5 * frame.flag - 0.5 * (frame.g == "y"))
    chance = 1 / (1 + np.exp(-logit))
    cases = (
        np.ones(rows, int) if counting in ("cases", "comparison") else random.integers(0, 7, rows)
    )
    events = random.binomial(cases, chance)
    options = {"outcome": "y", "predictors": terms, "missing": "none"}
    if counting == "weight":
        frame["y"], frame["n"] = random.binomial(1, chance), cases
        events, options["weight"] = frame.y * cases, "n"
    elif counting == "comparison":
        frame["y"], options["event"] = 7 * events + random.uniform(0, 6, rows).round(1), ">=7"
    elif counting == "failures":
        frame["y"], frame["n"], options["failures"] = events, cases - events, "n"
    else:
        frame["y"] = (events / np.maximum(1, cases)).round(3) if counting == "share" else events
        if counting != "cases":
            frame["n"], options["trials"] = cases, "n"
    design = dmatrix(TERMS[terms], frame.assign(za=za, zb=zb, la=la))
    return Example(frame, options, maximum_of(np.asarray(design), np.asarray(events), cases))


def maximum_of(design, events, cases):
    basis, sizes, _ = np.linalg.svd((design / abs(design).max(axis=0))[cases > 0], False)
    basis = basis[:, sizes > 1e-11 * sizes[0]] * np.sqrt(len(basis))
    counts = np.column_stack([events, cases - events])[cases > 0]
    with warnings.catch_warnings(action="ignore"):
        fit = sm.GLM(counts, basis, sm.families.Binomial()).fit(maxiter=200, tol=1e-12)
    logits = basis @ fit.params
    total = counts[:, 0] @ logits - counts.sum(axis=1) @ np.logaddexp(0, logits)
    return float(total) if fit.converged and fit.bse.max() < 200 else None
