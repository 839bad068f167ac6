"""Is a shortcut significantly different from the maximum? Each test, and what they add up to."""

from collections.abc import Sequence

import numpy as np

from xlbuild.arrays import Flags, Floats
from xlbuild.sheets.page import Page
from xlbuild.sheets.parts.inference import once_fit, term_names
from xlbuild.stats.distributions import normal_multiplier, t_multiplier
from xlbuild.workbook.description import Block, Field, Table, heading, lines, note
from xlbuild.workbook.text import Text, either, join, number

MOST_EXACT_DEGREES = 10_000


def sections(
    page: Page, methods: list[str], p_values: Floats, shortcuts: Sequence[str]
) -> list[Block]:
    blocks: list[Block] = []
    for row, (kind, p_value) in enumerate(zip(methods, p_values, strict=True), 1):
        if kind in shortcuts:
            blocks += _section(page, kind, row, p_value)
    return [*blocks, note(page.say("descriptive"))]


def _section(page: Page, kind: str, row: int, p_value: float) -> list[Block]:
    fit, own, size = page.fit, page.fitted[kind], page.model.size
    estimate, margin = own.coefficients, normal_multiplier(fit.confidence) * np.asarray(fit.errors)
    low, high = fit.coefficients - margin, fit.coefficients + margin
    inside = (low <= estimate) & (estimate <= high)

    def column(
        name: str, formula: str, expect: Floats | Flags, number_format: str = "0.0000"
    ) -> Field:
        """In `formula`, # stands for the row and ~ for this method."""
        label = page.say(name, method=page.say(f"{kind}.method"))
        formulas = [formula.replace("#", str(at + 1)).replace("~", kind) for at in range(size)]
        return Field(f"{name}_{kind}", label, formulas, expect, number_format)

    yes, no = (page.say(word).replace('"', "")[:30] for word in ("yes", "no"))
    yes_no = f'"{yes}";;"{no}"'  # a number format, so that the cells hold 1 and 0
    columns = [
        column("own", "{by_~:#}", estimate),
        column("best_low", "{fit.estimate:#}-{fit.multiplier}*{fit.se:#}", low),
        column("best_high", "{fit.estimate:#}+{fit.multiplier}*{fit.se:#}", high),
        column(
            "inside", "IF(AND({best_low_~}<={own_~},{own_~}<={best_high_~}),1,0)", inside, yes_no
        ),
    ]
    tests = {
        "lr": f"{{lr_p:{row}}}<1-{{fit.confidence}}",
        "inside": f"MIN({{inside_{kind}:2-{size}}})=0",
    }
    differs, cells = [p_value < 1 - fit.confidence, not inside[1:].all()], []
    if own.errors is not None:
        cells = [_t_multiplier(page)]
        own_low, own_high = (estimate + side * cells[0].number * own.errors for side in (-1, 1))
        overlap = (own_low <= high) & (low <= own_high)
        meets = "IF(AND({own_low_~}<={best_high_~},{best_low_~}<={own_high_~}),1,0)"
        columns += [
            column("own_low", "{own_~}-{t_multiplier}*{~.se:#}", own_low),
            column("own_high", "{own_~}+{t_multiplier}*{~.se:#}", own_high),
            column("overlap", meets, overlap, yes_no),
        ]
        tests["overlap"] = f"MIN({{overlap_{kind}:2-{size}}})=0"
        differs.append(not overlap[1:].all())
    tally = "+".join(f"IF({test},1,0)" for test in tests.values())
    count = Field(f"differ_{kind}", page.say("differ", tests=len(tests)), tally, sum(differs), "0")
    once_fit(page, *columns[1:], count)
    return [
        heading(page.say("significance_heading", method=page.say(f"{kind}.method"))),
        *page.reading(f"verdict_{kind}", _verdict(page, kind, tests, row)),
        Table([term_names(page), *columns], size),
        *lines(*cells, count),
    ]


def short_verdict(page: Page, kind: str) -> Text:
    """The answer alone, without the tests behind it."""
    count, tests = f"{{differ_{kind}}}", 2 if page.fitted[kind].errors is None else 3
    mixed = either(f"{count}={tests}", page.say("verdict_yes"), page.say("verdict_mixed"))
    return either(f"{count}=0", page.say("verdict_no"), mixed)


def _verdict(page: Page, kind: str, tests: dict[str, str], row: int) -> Text:
    parts: list[str | Text] = [short_verdict(page, kind)]
    cell = f"{{lr_p:{row}}}"
    p = either(f"{cell}<0.0001", join("< ", number("0.0001", 4)), join("= ", number(cell, 4)))
    for name, test in tests.items():
        parts += [
            " ",
            either(test, page.live(f"{name}_differs", p=p), page.live(f"{name}_agrees", p=p)),
        ]
    return either("{fit.ready}", join(*parts), page.say("verdict_waits"))


def _t_multiplier(page: Page) -> Field:
    degrees = int(page.model.rows.trials.sum()) - page.model.size
    formula = "T.INV.2T(1-{fit.confidence},{ols1.degrees})"
    if degrees > MOST_EXACT_DEGREES:
        # The engine's T.INV.2T drifts here, and this expansion is right to eight digits.
        z = "{fit.multiplier}"
        first, second = f"({z}^3+{z})/4", f"(5*{z}^5+16*{z}^3+3*{z})/96"
        formula = f"{z}+{first}/{{ols1.degrees}}+{second}/{{ols1.degrees}}^2"
    return page.calc("t_multiplier", formula, t_multiplier(page.fit.confidence, degrees))
