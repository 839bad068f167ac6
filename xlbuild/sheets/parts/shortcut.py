"""What the least-squares shortcuts share, once each has its coefficients."""

from collections.abc import Sequence
from typing import Any

from xlbuild.arrays import Floats
from xlbuild.sheets.page import Fitted, Page
from xlbuild.sheets.parts import exact, readings, rows
from xlbuild.sheets.parts.curves import Curves
from xlbuild.workbook.description import Block, Field, Line, Series, Sheet, heading, lines, note


def record(page: Page, b: Floats, **details: Any) -> Curves:
    """Tell the other sheets about this method's fit, and start its chart."""
    page.fitted[page.plan.kind] = Fitted(b, page.model.at(b), **details)
    curves = Curves(page, alone=True)
    curves.add(page.plan.kind)
    return curves


def shortcut_sheet(
    page: Page,
    curves: Curves,
    columns: list[Field],
    results: list[Block],
    extra_series: Sequence[Series] = (),
    can_overshoot: bool = False,
    **parts: Any,
) -> Sheet:
    """`can_overshoot` is whether an outlier, typed in later, could get an extreme logit."""
    b, state = page.fitted[page.plan.kind][:2]
    guarded = (can_overshoot and page.book.is_live) or rows.needs_guards(page.model, b)
    chain = rows.likelihood_columns(page, state, guarded)
    chain[0].fallback = "0"  # the coefficients that it reads may be withheld
    total, guards = exact.total_log_likelihood(page, state)
    return page.sheet(
        rows=page.case_table([*rows.data_columns(page), *columns, *chain]),
        results=[*results, Line(cell=readings.equation(page))],
        charts=[
            curves.chart(extra_series),
            *readings.original_units(page, rows.coefficient_cells(page), b),
            *readings.midpoint(page, b),
            heading(page.say("score_heading")),
            note(page.say("score_note")),
            *lines(total),
        ],
        workings=[*curves.workings(), lines(*guards)],
        **parts,
    )


def weighted_line(x: str, weights: str, *weighted_y: str) -> tuple[str, str]:
    """Formulas for the intercept and the slope of a weighted least-squares line.

    The product of the columns `weighted_y` is each point's weight times its y.
    """
    factors = ",".join(weighted_y)
    mean_x, mean_y = (f"SUMPRODUCT({one})/SUM({weights})" for one in (f"{weights},{x}", factors))
    apart = f"{x}-{mean_x}"
    slope = f"SUMPRODUCT({apart},{factors})/SUMPRODUCT({weights},{apart},{apart})"
    return f"{mean_y}-{{b1}}*{mean_x}", slope
