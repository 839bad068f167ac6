"""Odds ratios in words: for each predictor, or at stated values where it has no single one."""

from functools import lru_cache

import numpy as np

from xlbuild.lesson.naming import figure
from xlbuild.model.contrasts import Contrast, contrasts_of
from xlbuild.model.terms import stands_alone
from xlbuild.sheets.page import Fitted, Page
from xlbuild.sheets.parts.inference import once_ready, only_if, ratio_columns
from xlbuild.stats.distributions import normal_multiplier
from xlbuild.stats.logistic import logit_variance
from xlbuild.workbook.description import Block, Field, Table, given, heading, note
from xlbuild.workbook.sums import error_of_sum, weighted_sum
from xlbuild.workbook.text import Text, either, join, number, unless_error

OWN_LEVEL = Text("ROUND(100*{confidence},2)", 4)
"""The confidence level as a percentage, on the fit's own page."""
Rival = dict[str, str]
"""For a multinomial model's sentences: an outcome as "value", and the "base"."""


def change_in(page: Page, contrast: Contrast) -> str:
    """In the data's own words."""
    variable, (kind, start, end) = page.model.design.variables[contrast.place], contrast.change
    name = page.naming.original(variable)
    if kind == "level":
        level, reference = variable.levels[int(end)], variable.levels[int(start)]
        change = page.say("one_level", name=variable.label, level=level, reference=reference)
    elif kind == "adding":
        change = page.say("one_more", step=f"{float(f'{end - start:.9g}'):,.12g}", name=name)
    else:
        change = page.say(kind, name=name, start=figure(start), end=figure(end))
    if not contrast.where:
        return change
    return page.say("change_where", change=change, values=page.naming.values(contrast.where))


@lru_cache(maxsize=256)
def ratio_text(cell: str) -> Text:
    """Three decimals would show an extreme ratio as 0.000, or as a string of false digits."""
    power = join("exp(", number(f"LN({cell})", 2), ")")
    return either(f"AND({cell}>=0.005,{cell}<1000000)", number(cell, 3), power)._replace(length=7)


def read_out(
    page: Page, fit: Fitted, cells: list[str], rivals: list[Rival]
) -> tuple[list[Block], list[list[Block]]]:
    """The sentences, and the workings of those at stated values."""
    model = page.model
    held = page.say("others_held") if len(model.predictors) > 1 else ""
    plain, stated, labels, weights = list[Block](), list[Block](), list[str](), []
    for outcome, rival in enumerate(rivals):
        for contrast in (one for at in model.predictors for one in contrasts_of(model.terms, at)):
            change = change_in(page, contrast)
            if stands_alone(model.terms, contrast.place):
                row = int(model.weights_on(contrast.weights, outcome).argmax())
                text = _sentence(page, f"{{ratio%s:{row + 1}}}", change, held, rival)
                plain += page.reading(f"reading{row}", text)
                continue
            labels.append(page.say("for_outcome", term=change, **rival) if rival else change)
            weights.append(model.weights_on(contrast.weights, outcome))
            text = _sentence(page, f"{{ratio%s_at:{len(labels)}}}", change, "", rival)
            stated += page.reading(f"reading_at{len(labels)}", text)
    if not labels:
        return plain, []
    table = _stated_table(page, fit, cells, labels, np.array(weights))
    opening = [heading(page.say("stated_heading")), note(page.say("stated_note"))]
    # Without the sentences, the figures in them must still be in view.
    return ([*plain, *opening, *stated], [[table]]) if stated else ([*opening, table], [])


def _sentence(page: Page, cells: str, change: str, held: str, rival: Rival) -> Text:
    ratio, low, high = (ratio_text(cells % end) for end in ("", "_low", "_high"))
    figures = {"ratio": ratio, "low": low, "high": high}
    text = page.live("reading", change=change, level=OWN_LEVEL, held=held, **figures, **rival)
    waiting = page.live("reading_waits", change=change, **rival)
    return either("{ready}", unless_error(text, page.say("not_yet")), waiting)


def _stated_table(
    page: Page, fit: Fitted, cells: list[str], labels: list[str], weights: np.ndarray
) -> Table:
    b, errors = (
        weights @ fit.coefficients,
        np.sqrt(logit_variance(weights, np.asarray(fit.covariance))),
    )
    sums = [weighted_sum(row, cells) for row in weights]
    estimate = Field("estimate_at", page.say("log_ratio"), sums, b)
    error = Field("se_at", page.say("se"), [error_of_sum(w, "covariance") for w in weights], errors)
    margin = normal_multiplier(fit.confidence) * errors
    ratio, *interval = ratio_columns(page, b, margin, [False] * len(b), "_at")
    only_if(page, "NOT({runs_away})", True, estimate, ratio)
    columns = [estimate, *once_ready(page, fit, error), ratio, *interval]
    return Table([given("", page.say("change"), labels), *columns], len(labels))
