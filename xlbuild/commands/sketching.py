"""A fitted model's curves and the observed shares, as points in the data's own units."""

from dataclasses import dataclass

import numpy as np

from xlbuild.arrays import Floats, Integers
from xlbuild.lesson.naming import Naming, level_names
from xlbuild.lesson.wording import Words
from xlbuild.model.cache import Models
from xlbuild.model.contrasts import Where
from xlbuild.model.regression import Model
from xlbuild.sheets.parts.strands import groups_to_draw

GRID_POINTS = 61
FEWEST_BINS, MOST_BINS, CASES_IN_A_BIN = 4, 12, 10


@dataclass(frozen=True)
class Curve:
    label: str
    points: list[tuple[float, float]]
    observed: list[tuple[float, float, float]]
    """For each group of cases: where it stands, its share, and its size."""


@dataclass(frozen=True)
class Sketch:
    x_title: str
    y_title: str
    levels: list[str]
    """The names of the places 0, 1, 2… if a category is along the axis."""
    curves: list[Curve]
    held: list[str]
    """The other predictors, each with the value that it is held at."""


def sketch(model: Model, words: Words) -> Sketch:
    naming = Naming(words, model.design, model.terms)
    focus = naming.focus
    variable, values = model.design.variables[focus], model.sample[focus]
    grid = np.linspace(values.min(), values.max(), GRID_POINTS)
    if variable.levels:
        grid = np.arange(len(variable.levels), dtype=float)
    groups: list[Where] = [()] if model.multinomial else groups_to_draw(model, focus, True)
    others = [at for at in model.predictors if at != focus and at not in dict(groups[0])]
    held = {place: _usual(model, place) for place in others}
    curves, bins = [], _bins(values, bool(variable.levels), model.rows.cases / len(groups))
    for where in groups:
        chances = _chances(model, focus, grid, held | dict(where))
        labels = {1: naming.values(where)}
        if model.multinomial:
            labels = dict(enumerate(map(naming.outcome, model.rows.outcomes)))
        for column, label in labels.items():
            points = list(zip(grid.tolist(), chances[:, column].tolist(), strict=True))
            curves.append(Curve(label, points, _observed(model, focus, bins, where, column)))
    y_title = "Probability" if model.multinomial else f"P({naming.placeholders['event']})"
    shown = [naming.value(place, float(f"{value:.4g}")) for place, value in held.items()]
    return Sketch(naming.original(variable), y_title, level_names(variable), curves, shown)


def _usual(model: Model, place: int) -> float:
    variable = model.design.variables[place]
    return variable.reference if variable.levels else float(model.rows.mean(model.sample[place]))


def _chances(model: Model, focus: int, grid: Floats, stated: dict[int, float]) -> Floats:
    """The same model, on made-up rows. Their outcomes play no part."""
    cases = [np.full(len(grid), stated.get(at, own[0])) for at, own in enumerate(model.sample)]
    cases[focus] = grid
    family = "logit" if model.family == "firth" else model.family  # its penalty needs real rows
    on_grid = Models(model.design, cases)
    on_grid.sample = cases  # none of them is held out
    return on_grid.of(model.terms, model.multinomial, family).at(model.maximum).probabilities


def _bins(values: Floats, is_category: bool, cases_on_a_curve: float) -> Integers:
    distinct, places = np.unique(values, return_inverse=True)
    if is_category or len(distinct) <= MOST_BINS:
        return places
    count = int(np.clip(cases_on_a_curve / CASES_IN_A_BIN, FEWEST_BINS, MOST_BINS))
    edges = np.quantile(values, np.linspace(0, 1, count + 1)[1:-1])
    return np.searchsorted(edges, values)


def _observed(
    model: Model, focus: int, bins: Integers, where: Where, column: int
) -> list[tuple[float, float, float]]:
    """A curve for one value of a measurement has no cases of its own."""
    if not all(model.design.variables[place].levels for place, _ in where):
        return []
    belongs = np.ones(len(bins))
    for place, level in where:
        belongs *= model.sample[place] == level
    weights = model.rows.trials * belongs
    sizes, sums = np.bincount(bins, weights), np.bincount(bins, weights * model.sample[focus])
    hits = np.bincount(bins, model.rows.counts[:, column] * belongs)
    rows = np.column_stack([sums, hits, sizes])[sizes > 0].tolist()
    return [(total / size, hit / size, size) for total, hit, size in rows]
