"""The columns that bring a model's outcome from the data, however that counts its cases."""

from collections.abc import Sequence

import numpy as np

from xlbuild.arrays import Floats
from xlbuild.model.rows import HALF
from xlbuild.model.terms import Factor
from xlbuild.sheets.page import Page
from xlbuild.stored.roles import Role
from xlbuild.workbook.description import Field, span
from xlbuild.workbook.text import numeral


def events_column(page: Page) -> Field:
    design, rows = page.model.design, page.model.rows
    formula, label = page.datum(0), page.say("y" if rows.count_once else "cases_of_event")
    if rows.count_once and design.outcomes == ("0", "1") and design.events == (1,):
        label = design.variables[0].label
    elif design.comparison:
        test = f"{formula}{design.comparison.sign}{numeral(design.comparison.value)}"
        formula = f"IF({test},{_cases(page)},0)"
    elif design.share_of:
        per_cent = "" if design.share_of == 1 else f"/{numeral(design.share_of)}"
        formula = f"INT({formula}*{_cases(page)}{per_cent}+{HALF})"
    elif design.trials is None:
        formula = _cases_of(page, design.events)
    else:
        label = page.say("events")
    column = Field("y", label, formula, rows.events, "0").tagged(Role.COUNT, 1)
    return column if rows.count_once else column.falling_back_to("0")


def outcome_columns(page: Page, names: list[str]) -> list[Field]:
    """For a multinomial model: y0 for the base, y1 and so on."""
    rows, columns = page.model.rows, []
    for at, (level, name) in enumerate(zip(rows.outcomes, names, strict=True)):
        label = page.say("is" if rows.count_once else "count_of", value=name)
        column = page.calc(f"y{at}", _cases_of(page, [level]), rows.counts[:, at], "0", label)
        # A row out of use counts as the base, so that its log likelihood is still a number.
        columns.append(column.tagged(Role.COUNT, at).falling_back_to("0" if at else "1"))
    return columns


def scoring_columns(page: Page, seen: str, shares: list[Field], by_row: Floats) -> list[Field]:
    """From several outcomes' probabilities to a row's log likelihood. `seen` spans y0, y1…"""
    log, columns = "+".join(f"{{y{at}}}*LN({{{one.name}}})" for at, one in enumerate(shares)), []
    if page.model.rows.count_once:
        actual = page.calc("actual", f"SUMPRODUCT({seen},{span(shares)})", np.exp(by_row))
        columns.append(actual.tagged(Role.ACTUAL))
        log = "LN({actual})"
    return [*columns, page.calc("ll", log, by_row).tagged(Role.ROW_LIKELIHOOD)]


def trials_columns(page: Page) -> list[Field]:
    """Nothing, where every row is one case."""
    rows = page.model.rows
    if rows.count_once:
        return []
    trials = page.calc("trials", _cases(page), rows.trials, "0").tagged(Role.TRIALS)
    share = (
        [] if page.model.multinomial else [page.calc("share", "{y}/MAX(1,{trials})", rows.shares)]
    )
    return [trials.falling_back_to("0"), *share]


def _cases(page: Page) -> str:
    design = page.model.design
    if design.tallies:
        return _cases_of(page, range(design.tallies))
    counted = design.weight or design.trials
    return page.datum(counted) if counted else "1"


def _cases_of(page: Page, outcomes: Sequence[int]) -> str:
    design = page.model.design
    if design.tallies:
        return "+".join(map(page.datum, outcomes))
    tests = [Factor(0, design.variables[0], level).test(page.datum(0)) for level in outcomes]
    test = tests[0] if len(tests) == 1 else f"OR({','.join(tests)})"
    return f"IF({test},{_cases(page)},0)"
