"""Tells a likelihood from other objectives, and what is known about those of logistic models."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from xlbuild.arrays import Floats
from xlbuild.audit.climbing import Height
from xlbuild.audit.runs import SHORTEST_COLUMN, FormulaRun
from xlbuild.audit.searching import PERFECT, Found
from xlbuild.audit.slips import Slip
from xlbuild.audit.tracing import Trace
from xlbuild.audit.trials import as_numbers
from xlbuild.workbook.area import Area
from xlbuild.workbook.engine import Engine
from xlbuild.workbook.reading.addresses import addresses_in
from xlbuild.workbook.reading.tokens import TokenKind, calls_of, functions_in, text_of

LOGARITHMS = frozenset(["LN", "LOG", "LOG10"])
LINKS = frozenset(["EXP", "NORMSDIST", "NORM.S.DIST", "_XLFN.NORM.S.DIST"])
SQUARING = frozenset(["SUMSQ", "SUMXMY2", "DEVSQ"])
MULTIPLES = (1, 2, 1 / np.log(10))  # of a log likelihood: itself, the deviance, and in base 10
FAR_LOGIT = 24
LEVEL, STEEP = 1e-7, 1e-3  # as shares of the objective with all cells at 0


class LikelihoodForm:
    def __init__(self, trace: Trace) -> None:
        self._trace = trace
        self._moving = [run for run in trace.runs if run in trace.moving]
        self._logs = [run for run in self._moving if run.shape.functions & LOGARITHMS]
        has_link = any(run.shape.functions & LINKS for run in self._moving)
        has_logs = count_cases(self._logs) >= SHORTEST_COLUMN
        is_of_cases = has_link and not trace.is_series
        self.is_logged = (
            is_of_cases and has_logs and self._logs_a_link() and not self._is_least_squares()
        )
        self.is_product = is_of_cases and any(
            "PRODUCT" in run.shape.functions
            and not run.is_column
            and count_cases([run]) >= SHORTEST_COLUMN
            for run in self._moving
        )

    @property
    def is_recognised(self) -> bool:
        return self.is_logged or self.is_product

    def _logs_a_link(self) -> bool:
        """Whether a logarithm is taken of what the link gives. Not so in EXP(a+b*LN(price))."""
        if not self._trace.is_whole:
            return True
        logged_areas = []
        for run in self._logs:
            calls = [call for name in LOGARITHMS for call in calls_of(run.shape.tokens, name)]
            inside = [token for call in calls for token in call.arguments[0]]
            if functions_in(inside) & LINKS:
                return True
            outside = set(addresses_in(run.shape.tokens)) - set(addresses_in(inside))
            for (_, address), area in zip(run.shape.sources, run.reads(), strict=True):
                if address not in outside:
                    logged_areas.append(area)
        behind = Trace(self._trace.formulas, logged_areas, self._trace.changing)
        return any(run.shape.functions & LINKS for run in behind.runs)

    def _is_least_squares(self) -> bool:
        """Whether errors on a log scale are squared, or otherwise made positive."""
        areas = [run.area for run in self._logs]
        inside = set(Trace(self._trace.formulas, areas, self._trace.changing).runs)
        after = [run for run in self._moving if run not in inside]
        if any(run.shape.functions & SQUARING for run in after):
            return True
        if any(run.is_column and "ABS" in run.shape.functions for run in after):
            return True
        texts = [text_of(run.shape.tokens) for run in after]
        return any("^2" in text for text in texts) or any(
            text_of(run.shape.tokens).endswith(")^2") for run in self._logs
        )

    def runs_away(self, height: Height, found: Found) -> bool:
        """Whether the height only levels out, as when the predictors separate the outcome."""
        point, top = found.point, height(found.point)
        if not np.isfinite(top):
            return False
        scale = abs(height(point * 0)) if self.is_logged else abs(top)
        scale = scale if np.isfinite(scale) else abs(top)
        if self.is_logged and self._fits_every_case(scale, abs(top)):
            return True
        if self.is_logged and abs(top) < PERFECT * scale:
            # A saturated model's deviance is 0 too, but it rises again further out.
            return not -np.inf < height(1.4 * point) < top - LEVEL * scale
        ways = [point, *np.diag(point)]
        if found.heading is not None:
            ways += [8 * found.heading, 40 * found.heading]
        # Where a category is at fault, the coefficients that run away all keep the same pace.
        ways.append(FAR_LOGIT * np.sign(point) * (abs(point) > FAR_LOGIT / 3))
        return any(
            all(height(point + ahead * way) >= top - LEVEL * scale for ahead in (0.1, 0.4))
            and -np.inf < height(point - way) < top - STEEP * scale
            for way in ways
        )

    def _fits_every_case(self, at_zero: float, at_best: float) -> bool:
        """Zeros give each case a half. A likelihood above a half gives each one more than that."""
        one_case = at_zero / count_cases(self._logs)
        is_plain_sum = np.isclose(one_case / np.log(2), MULTIPLES).any()
        return bool(is_plain_sum and at_best < one_case)

    def base_ten(self) -> Iterator[Slip]:
        for run in self._logs if self.is_logged else []:
            lacks_base = any(len(call.arguments) == 1 for call in calls_of(run.shape.tokens, "LOG"))
            if "LOG10" in run.shape.functions or lacks_base:
                yield Slip("base_ten", run.area.cell(0), is_fault=False)

    def reversed_signs(self, engine: Engine, value: float) -> Iterator[Slip]:
        """Whether the objective's value is the likelihood of the 0s, by the column of logits."""
        for run in self._moving if self.is_logged else []:
            if not _is_plain_logit(run, self._trace):
                continue
            logits = as_numbers(engine.read(run.area))
            for column, outcomes in self._outcomes_beside(run, engine):
                usual, flipped = (_total(logits * sign, outcomes) for sign in (1, -1))
                fits = [np.isclose(abs(value / one), MULTIPLES).any() for one in (usual, flipped)]
                if fits == [False, True]:
                    details = {"outcome": column.address()}
                    yield Slip("reversed_signs", run.area.cell(0), details, is_fault=False)
                    return

    def _outcomes_beside(self, logit: FormulaRun, engine: Engine) -> Iterator[tuple[Area, Floats]]:
        later = (run for run in self._moving if run is not logit and run.is_column)
        for area in dict.fromkeys(area for run in later for area in run.reads()):
            if (area.height, area.width) == (logit.area.height, 1) and not self._trace.moves(area):
                values = as_numbers(engine.read(area))
                if np.isin(values, (0, 1)).all():
                    yield area, values


def count_cases(runs: list[FormulaRun]) -> int:
    """The most cells that they have in a column or a row, or that one of them takes as a range."""
    lines: Counter[tuple[int, str, int]] = Counter()
    for run in runs:
        sheet, row, column, height, width = run.area
        lines[sheet, "column", column] += height
        lines[sheet, "row", row] += width
    if max(lines.values(), default=0) >= SHORTEST_COLUMN:
        return max(lines.values())
    return max((area.height for run in runs for area in run.reads(run.area.cell(0))), default=0)


def _is_plain_logit(run: FormulaRun, trace: Trace) -> bool:
    """A sum of products, with no minus sign that could turn it round."""
    signs = {
        one.text for one in run.shape.tokens if one.kind in (TokenKind.INFIX, TokenKind.PREFIX)
    }
    is_sum = signs <= {"+", "*", "^"} and run.shape.functions <= {"SUMPRODUCT", "SUM"}
    return run.is_column and is_sum and any(map(trace.holds_changing, run.reads()))


def _total(logits: Floats, outcomes: Floats) -> np.float64:
    return np.float64(np.sum(outcomes * logits - np.logaddexp(0, logits)))
