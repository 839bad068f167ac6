"""A predictor's axis."""

import math

import numpy as np

from xlbuild.model.regression import Model
from xlbuild.model.terms import Factor, stands_alone
from xlbuild.sheets.page import Page
from xlbuild.workbook.description import Axis

NO_NUMBERS = '" "'  # a number format that keeps the room for labels, which a series then fills


def round_step(span: float, parts: int) -> float:
    """1, 2 or 5 times a power of ten, that cuts a span into at most this many parts."""
    power = math.floor(math.log10(span / parts))
    return next(step for m in (1, 2, 5, 10) if (step := float(f"{m}e{power}")) * parts >= span)


def drawn_as(model: Model, place: int) -> Factor:
    """A number that stands alone is drawn in its round units, and any other as it is."""
    variable = model.design.variables[place]
    if stands_alone(model.terms, place):
        return Factor(place, variable, origin=variable.origin, scale=variable.scale)
    return Factor(place, variable)


def predictor_axis(page: Page, place: int) -> Axis:
    """Only data that cannot change gets fixed bounds."""
    variable, title = page.model.design.variables[place], page.naming.axis(place)
    if variable.levels:
        return Axis(title, (-0.5, len(variable.levels) - 0.5), 1, number_format=NO_NUMBERS)
    if page.book.is_live:
        return Axis(title)
    low, high = drawn_as(page.model, place).values(np.array([variable.low, variable.high]))
    step = round_step(high - low, 9)
    ends = math.floor(low / step - 0.1), math.ceil(high / step + 0.1)
    first, last = (float(f"{end * step:.12g}") for end in ends)
    return Axis(title, (max(first, 0) if low >= 0 else first, last), step)
