"""Whether a student's data is still as it was drawn."""

from collections.abc import Collection

import numpy as np

from xlbuild.model.variables import Design
from xlbuild.sheets.fixed import row_lists
from xlbuild.sheets.page import Fault, Page
from xlbuild.sheets.parts.faults import first_fault
from xlbuild.workbook.description import Block, lines

TOLERANCE = "0.00000001"
WATCHED_ROWS = 100  # below the data
PHASE = 0.7
"""Keeps every row's cosine off its flat top, where a small change would not show."""


def tests(page: Page, design: Design, copied: Collection[int]) -> list[list[Block]]:
    """A sum over the rows, so that sorting changes nothing, of a function that mixes each row."""
    sample, last = page.book.models.table, len(design.variables) - 1
    terms, mixed, numeric = [], np.full(len(sample[0]), PHASE), []
    for place, (variable, values) in enumerate(zip(design.variables, sample, strict=True)):
        column, weight = f"{{v{place}}}", round(float(np.sqrt(2 + 1.7 * place)), 6)
        if variable.levels:
            levels = f"{{levels{place}}}"
            codes = f"ROW({levels})-ROW({{levels{place}:header}})"
            terms.append(f"{weight}*MMULT(--({column}=TRANSPOSE({levels})),{codes})")
            mixed += weight * (values + 1)
        else:
            low, spread = (
                float(f"{variable.low:.3g}"),
                float(f"{variable.high - variable.low:.3g}") or 1,
            )
            terms.append(f"{weight}*({column}-({low:G}))/{spread:G}")
            mixed += weight * (values - low) / spread
        if variable.coded or not variable.levels:
            numeric.append(f"COUNT({column})<>{{drawn_rows}}")
    formula = f"IFERROR(SUM(COS({PHASE}+{'+'.join(terms)})),{page.dash})"
    fingerprint = page.calc("fingerprint", formula, np.cos(mixed).sum(), array=True)
    changed = [
        f"ABS({{fingerprint}}-{{drawn}})>{TOLERANCE}",
        f'COUNTIF({{h0..h{last}:to_beyond}},"<>")<>({{drawn_rows}}+1)*{last + 1}',
        *numeric,
    ]
    cells = [
        page.constant("beyond", len(sample[0]) + WATCHED_ROWS),
        page.constant("drawn", fingerprint.number),
        fingerprint,
        page.constant("drawn_rows", len(sample[0])),
    ]
    if not design.part:
        cells.append(page.calc("in_use", 'IF({fault}="",{drawn_rows},0)', len(sample[0]), "0"))
    fault = Fault(f"OR({','.join(changed)})", page.live("changed"))
    lists = row_lists.lists(page, design, copied) if design.part else []
    return [[*lines(*cells), *first_fault(page, "fault", [fault])], *lists]
