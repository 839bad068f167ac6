"""The formulas of proportional odds: the textbook's for its rows, and some that cannot fail.

The second kind follows `stats/ordinal.py`. Thresholds that cross make the objective fall steadily,
in place of an error, which leads Solver back.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from xlbuild.arrays import Floats
from xlbuild.model.regression import TAME_LOGIT
from xlbuild.sheets.page import Page
from xlbuild.sheets.parts import convergence, exact, exercise, outcomes, rows, solving
from xlbuild.sheets.parts.convergence import information_block, narrow_names, slope_column
from xlbuild.sheets.parts.counting import Counting
from xlbuild.sheets.parts.influential_rows import build_logit_mask
from xlbuild.stats.logistic import Likelihood, probability_of
from xlbuild.stats.ordinal import CROSSING_COST, NARROWEST_GAP
from xlbuild.stored.roles import Role
from xlbuild.workbook.description import Field, Table
from xlbuild.workbook.text import numeral

TAME_GAP = 0.01
LEAST_SEEN, LEAST_UNSEEN = 1e-7, 1e-14
"""A difference keeps enough digits down to the first, and stays above 0 down to the second."""


def differences(
    page: Page, prefix: str, so_far: list[Field], names: list[str], values: Floats
) -> list[Field]:
    """Each outcome's probability, from those of it or a lower one."""
    cells = [f"{{{one.name}}}" for one in so_far]
    formulas = [cells[0], *map("{}-{}".format, [*cells[1:], "1"], cells, strict=True)]
    return [
        Field(f"{prefix}{at}", page.say("probability_of", value=name), formula, column)
        for at, (name, formula, column) in enumerate(zip(names, formulas, values.T, strict=True))
    ]


class Thresholds:
    """Threshold 1 lies between outcomes 0 and 1."""

    def __init__(self, page: Page, b: Floats, state: Likelihood) -> None:
        self._page, self._state, last = page, state, len(page.model.rows.outcomes) - 1
        self._last, self._cuts, self._gaps = last, range(1, last + 1), np.diff(b[:last])
        self._logits = f"{{logit1..logit{last}}}"
        self._below, self._above = f"{{y0..y{last - 1}}}", f"{{y1..y{last}}}"

    def logit(self, cut: int, values: Sequence[str] | None = None) -> str:
        slopes = rows.coefficient_cells(self._page)[1:]
        rise = rows.logit_formula(["", *slopes], values).removeprefix("+") or "0"
        return f"{{cut{cut}}}-({rise})" if len(slopes) > 1 else f"{{cut{cut}}}-{rise}"

    def steps(self, names: list[str], seen: str) -> list[Field]:
        page, state, guarded, logits, so_far = self._page, self._state, self._needs_guards(), [], []
        for at, values in zip(self._cuts, state.logits.T, strict=True):
            label = page.say("logit_of", value=names[at - 1])
            logits.append(Field(f"logit{at}", label, self.logit(at), values).tagged(Role.LOGIT, at))
            label, textbook = (
                page.say("cumulative_of", value=names[at - 1]),
                f"1/(1+EXP(-{{logit{at}}}))",
            )
            formula = rows.probability_formula(f"{{logit{at}}}") if guarded else textbook
            column = Field(
                f"cumulative{at}", label, formula, probability_of(values), textbook=textbook
            )
            so_far.append(column.tagged(Role.CUMULATIVE, at))
        shares = differences(page, "probability", so_far, names, state.probabilities)
        for at, share in enumerate(shares):
            share.tagged(Role.PROBABILITY, at).textbook = str(share.formula)
            if guarded and at:
                above = rows.probability_formula(f"-{{logit{at}}}")
                narrowing = rows.odds_formula(f"{{cut{at}}}-{{cut{at + 1}}}")
                within = f"{{cumulative{at + 1}}}*(1-{narrowing})"
                share.formula = f"{within}*{above}" if at < self._last else above
        by_row = (page.model.rows.counts * np.log(state.probabilities)).sum(axis=1)
        scoring = outcomes.scoring_columns(page, seen, shares, by_row)
        return [column.falling_back_to(None) for column in (*logits, *so_far, *shares, *scoring)]

    def total(self) -> tuple[Field, list[Field]]:
        page, state, logits = self._page, self._state, self._logits
        under, over = (exact.log_one_plus_odds(one) for one in (f"(0-{logits})", logits))
        crossing = f"{CROSSING_COST}*{Counting(page).cases}*SUM({{gap}}-{{open_gap}})"
        gaps = f"SUM({{between}}*LN(1-EXP(-{{open_gap}})))+{crossing}"
        formula = f"{gaps}-SUM({self._below}*{under}+{self._above}*{over})"
        test = f"AND({exact.within(logits, TAME_LOGIT)},MIN({{gap}})>{TAME_GAP})"
        is_tame = exact.is_tame(state) and bool(self._gaps.min() > TAME_GAP)
        return exact.guarded_total(page, test, is_tame, formula, state.total)

    def calculus(self, labels: list[str]) -> convergence.Calculus:
        """With the observed information."""
        page, state, last = self._page, self._state, self._last
        x, ones = f"{{x1..x{len(labels) - last}}}", f"TRANSPOSE({{cut1..cut{last}}}*0+1)"
        pulls = _pull(self._below, self._above, self._logits)
        weights = _weight(self._below, self._above, self._logits)
        of_cuts = [
            f"SUM({_pull(*self._around(at))})" + self._beside(at, "{between:#}*{gap_odds:#}", "-")
            for at in self._cuts
        ]
        of_slopes = f"-MMULT(TRANSPOSE({x}),MMULT({pulls},{ones}))"
        slopes = [
            [slope_column(page, 1, of_cuts, state.slope[:last])],
            [slope_column(page, 2, of_slopes, state.slope[last:])],
        ]
        top, bottom = state.information[:last], state.information[last:]
        inner = f"MMULT(TRANSPOSE({x}*MMULT({weights},{ones})),{x})"
        upper = [
            information_block(f"1_{at}", labels[at - 1], self._bends(at), top[:, at - 1])
            for at in self._cuts
        ]
        upper.append(
            information_block(
                "1", labels[last:], f"-MMULT(TRANSPOSE({weights}),{x})", top[:, last:]
            )
        )
        lower = [
            information_block("2", labels[:last], "TRANSPOSE({information1})", bottom[:, :last]),
            information_block("3", labels[last:], inner, bottom[:, last:]),
        ]
        so_far = f"{{cumulative1..cumulative{last}}}"
        expected = (f"SUMPRODUCT({side},{so_far})" for side in (self._below, self._above))
        missed = "-".join([f"SUM({self._below})", *expected])
        rises = f"MMULT({x},{{newton_step:{last + 1}-{len(labels)}}})"
        mask = build_logit_mask(f"{{logit1..logit{last}}}", state.logits)
        return convergence.Calculus(
            self._tables(labels, slopes),
            self._tables(labels, [upper, lower]),
            *convergence.closeness(page, missed, state.slope[:last].sum()),
            shift=f"ABS(TRANSPOSE({{newton_step:1-{last}}})-{rises})*{mask.formula}",
            shift_by=lambda step: abs(
                (step[:last] - page.model.matrix[:, 1:] @ step[last:, None]) * mask.values
            ).max(),
            least_shift=convergence.RUNAWAY_SHIFT / 2,
            helpers=[self._gap_table()],
        )

    def miss(self, page: Page, step: Field) -> str:
        logits = [f"({{cut{at}}}-{exercise.true_rise(page)})" for at in self._cuts]
        so_far = ["0", *(f"1/(1+10^(-{one}/LN(10)))" for one in logits), "1"]
        shares = [f"({high}-{low})" for low, high in pairwise(so_far)]
        # The later steps are held against the student's own probabilities, which have their ticks.
        own = f"{{probability0..probability{self._last}}}"
        ones = f"TRANSPOSE(COLUMN({own})*0+1)"
        by_row = f"MMULT({{y0..y{self._last}}}*LOG10({own}+({own}=0))*LN(10),{ones})"
        right = {
            Role.LOGIT: logits[step.index - 1],
            Role.CUMULATIVE: so_far[step.index],
            Role.PROBABILITY: shares[step.index],
            Role.ACTUAL: f"10^({by_row}/LN(10))",
            Role.ROW_LIKELIHOOD: by_row,
            Role.TOTAL: f"SUM({by_row})",
        }[Role(str(step.role))]
        return f"({{{step.name}}}-{right})" + ("/ROWS({y0})" if step.role is Role.TOTAL else "")

    def _around(self, cut: int) -> tuple[str, str, str]:
        return f"{{y{cut - 1}}}", f"{{y{cut}}}", f"{{logit{cut}}}"

    def _beside(self, cut: int, formula: str, sign_above: str) -> str:
        """A formula for the gap numbered #, added for those on either side of a threshold."""
        sides = (("+", cut - 1), (sign_above, cut))
        return "".join(
            sign + formula.replace("#", str(at)) for sign, at in sides if 0 < at < self._last
        )

    def _bends(self, cut: int) -> list[str]:
        """One threshold's column of the information, in the thresholds' rows."""
        bend = "{between:#}*{gap_odds:#}*(1+{gap_odds:#})"
        column = [
            "-" + bend.replace("#", str(min(at, cut))) if abs(at - cut) == 1 else "0"
            for at in self._cuts
        ]
        column[cut - 1] = f"SUM({_weight(*self._around(cut))})" + self._beside(cut, bend, "+")
        return column

    def _tables(self, labels: list[str], columns: list[list[Field]]) -> list[Table]:
        """The thresholds' rows, and right below them the slopes'."""
        parts = zip((labels[: self._last], labels[self._last :]), columns, strict=True)
        return [
            Table([narrow_names(self._page, names), *own], len(names), header=not at)
            for at, (names, own) in enumerate(parts)
        ]

    def _gap_table(self) -> Table:
        page, inner, kept = self._page, self._cuts[:-1], np.maximum(self._gaps, NARROWEST_GAP)
        cases = page.model.rows.counts[:, 1:-1].sum(axis=0)
        columns = [
            page.calc("gap", [f"{{cut{at + 1}}}-{{cut{at}}}" for at in inner], self._gaps),
            page.calc("open_gap", f"MAX({{gap}},{numeral(NARROWEST_GAP)})", kept),
            page.calc("between", [f"SUM({{y{at}}})" for at in inner], cases, "0"),
            page.calc("gap_odds", "EXP(-{open_gap})/(1-EXP(-{open_gap}))", 1 / np.expm1(kept)),
        ]
        return Table(columns, len(inner))

    def _needs_guards(self) -> bool:
        model = self._page.model
        for state in map(model.at, (model.maximum, solving.start_values(self._page))):
            if state.probabilities[model.rows.counts > 0].min() < LEAST_SEEN:
                return True
            if not model.rows.count_once and state.probabilities.min() < LEAST_UNSEEN:
                return True
            if abs(state.logits).max() > rows.LARGEST_LOGIT / 3:
                return True
        return False


def _pull(below: str, above: str, logit: str) -> str:
    """The slope of the rows' log likelihoods in a logit. No power here can overflow."""
    falling, rising = f"EXP(0.5*(0-{logit}-ABS({logit})))", f"EXP(0.5*({logit}-ABS({logit})))"
    return f"(({below}*{falling}-{above}*{rising})/(1+EXP(-ABS({logit}))))"


def _weight(below: str, above: str, logit: str) -> str:
    small = f"EXP(-ABS({logit}))"
    return f"(({below}+{above})*{small}/(1+{small})^2)"
