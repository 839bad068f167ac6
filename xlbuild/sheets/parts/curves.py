"""The chart of probability against one predictor: its curves, its legend and its title."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from xlbuild.arrays import Floats
from xlbuild.errors import clip
from xlbuild.lesson.naming import level_names
from xlbuild.model.terms import columns_of, stands_alone
from xlbuild.sheets.page import Page, sentence
from xlbuild.sheets.parts import observations, readings
from xlbuild.sheets.parts.axes import predictor_axis
from xlbuild.sheets.parts.cases import Case
from xlbuild.sheets.parts.curve_grid import CurveGrid, Strand
from xlbuild.sheets.parts.rows import coefficient_cells, logit_formula, probability_formula
from xlbuild.stats.distributions import normal_multiplier
from xlbuild.stats.logistic import logit_variance, probability_of
from xlbuild.workbook.description import (
    Axis,
    Block,
    Chart,
    Field,
    Look,
    Series,
    Stroke,
    Table,
    given,
    lines,
)
from xlbuild.workbook.text import Text, join

RARE = 0.1  # of the cases; fewer events than this would lie flat along an axis that reaches 1
LEGEND_LETTERS, SLOPE_LETTERS = 32, 12  # a longer entry would overrun the legend
LEVEL_LETTERS = 70  # for all the levels' names along an axis
HELD_LETTERS = 45
FEW_CURVES = 4
STROKES: dict[str, tuple[Stroke, int]] = {
    "mle": ("solid", 0),
    "irls": ("solid", 0),
    "second": ("dotted", 4),
    "ols1": ("dashed", 1),
    "ols2": ("dashed", 2),
    "ols3": ("dotted", 3),
}
BY_TURNS: tuple[Stroke, ...] = ("solid", "dashed", "dotted")


class Link(NamedTuple):
    """How a sum of terms becomes a probability."""

    formula: Callable[[str], str]
    values: Callable[[Floats], Floats]
    equation: str
    """The wording's key for its equation."""


LOGIT_LINK = Link(probability_formula, probability_of, "short_equation")


class Curves(CurveGrid):
    def __init__(
        self, page: Page, rows: str = "", held: Case | None = None, alone: bool = False
    ) -> None:
        super().__init__(page, rows, held, alone)
        self.series: list[Series] = []
        self._more_workings: list[list[Block]] = []

    def draw(
        self,
        column: Field,
        stroke: Stroke,
        colour: int | None,
        listed: bool = True,
        equation: Text | None = None,
    ) -> None:
        """The legend shows the equation after the column's label."""
        self.columns.append(column)
        if self.by_level and stroke != "thin":
            stroke = "joined" if stroke == "solid" else "linked"
        label, legend = str(column.label), ""
        if equation:
            cell = sentence(f"legend_{column.name}", join(f"{label}: ", equation))
            self.cells.append(cell.falling_back_to(join(label).formula))
            legend = f"{{{cell.name}}}"
        self.series.append(
            Series(label, "{grid_x}", f"{{{column.name}}}", stroke, colour, listed, legend)
        )

    def add(self, kind: str, sheet: str = "") -> Floats:
        """The curves of one of the page's methods; returns their heights."""
        page = self.page
        is_second_maximum = kind == "irls" and "mle" in page.fitted and bool(sheet)
        look = STROKES["second" if is_second_maximum else kind]
        cells, label = coefficient_cells(page, sheet), page.say(f"{kind}.method")
        return self.add_logit(f"curve_{kind}", label, cells, page.fitted[kind].coefficients, look)

    def add_logit(
        self,
        name: str,
        label: str,
        cells: list[str],
        b: Floats,
        look: tuple[Stroke, int],
        link: Link = LOGIT_LINK,
    ) -> Floats:
        """Where there are several strands, colour tells those apart, and the stroke the methods."""
        heights = np.array([link.values(strand.matrix @ b) for strand in self.strands])
        for at, strand in enumerate(self.strands):
            formula = link.formula(logit_formula(cells, strand.cells))
            curve = Field(name + strand.suffix, self.label(label, strand), formula, heights[at])
            if strand.where:
                self.draw(curve, BY_TURNS[at % len(BY_TURNS)] if self._alone else look[0], at)
            else:
                self.draw(curve, *look, equation=self.equation(cells, link.equation))
        return heights

    def draw_outcomes(
        self, strand: Strand, shares: list[Field], equations: Sequence[Text | None] = ()
    ) -> None:
        """Colour tells the outcomes apart, and so does the stroke if there is just one strand."""
        number = [one.suffix for one in self.strands].index(strand.suffix)
        for at, curve in enumerate(shares):
            curve.name += strand.suffix
            curve.label = self.label(str(curve.label), strand)
            equation = equations[at] if equations and not strand.where else None
            stroke = BY_TURNS[(number if strand.where else at) % len(BY_TURNS)]
            self.draw(curve, stroke, at, equation=equation)

    def label(self, method: str, strand: Strand) -> str:
        if not strand.where:
            return method
        group = self.page.naming.values(strand.where)
        return group if self._alone else self.page.say("for_outcome", value=method, term=group)

    def equation(self, cells: list[str], key: str = "short_equation") -> Text | None:
        """A long logit is given along the axis only, as the curve is, if it is straight there."""
        terms = self.page.model.terms
        labels = [clip(self._short_label(at), LEGEND_LETTERS) for at in range(len(terms))]
        if sum(len(label) + SLOPE_LETTERS for label in labels) <= LEGEND_LETTERS + SLOPE_LETTERS:
            return self.page.live(key, sum=readings.spelled_sum(cells, labels))
        if not stands_alone(terms, self.focus):
            return None
        on_axis = columns_of(terms, self.focus)
        rest = f"({logit_formula(cells, self.held_terms(self.focus)[0])})"
        line = [rest, *(cells[at] for at in on_axis)], [labels[at - 1] for at in on_axis]
        return self.page.live(key, sum=readings.spelled_sum(*line, most=1))

    def add_fit(self) -> Floats:
        return self.add(self.page.fit_kind, "fit.")

    def add_band(self) -> None:
        """The fit's confidence band, which lies flat on the curve until the fit is ready."""
        page, fit, (strand, *others) = self.page, self.page.fit, self.strands
        if others:
            return
        labels = page.naming.coefficients
        self.columns += [
            Field(f"grid_{at}", labels[at], value, strand.matrix[:, at])
            for at, value in enumerate(["1", *strand.cells])
        ]
        case = f"{{grid_0..grid_{len(strand.cells)}}}"
        spread = f"{{fit.multiplier}}*SQRT(SUMPRODUCT(MMULT({case},{{fit.covariance}}),{case}))"
        margin = np.zeros(len(strand.matrix))
        if fit.ready and fit.covariance is not None:
            variance = logit_variance(strand.matrix, fit.covariance)
            margin = normal_multiplier(fit.confidence) * np.sqrt(variance)
        logits = strand.matrix @ fit.coefficients
        logit = logit_formula(coefficient_cells(page, "fit."), strand.cells)
        self.columns += [
            page.calc("grid_logit", logit, logits, label=page.say("logit")),
            page.calc("grid_margin", f"IF({{fit.ready}},{spread},0)", margin),
        ]
        for name, sign, side in (("band_low", "-", -1), ("band_high", "+", 1)):
            formula = probability_formula(f"{{grid_logit}}{sign}{{grid_margin}}")
            edge = Field(name, page.say("band"), formula, probability_of(logits + side * margin))
            self.draw(edge, "thin", STROKES[page.fit_kind][1], listed=side > 0)

    def chart(
        self,
        extra: Sequence[Series] = (),
        y_axis: Axis | None = None,
        title: str = "",
        observed: bool = True,
    ) -> Chart:
        page, rows = self.page, self.page.model.rows
        title = title or self._title()
        is_rare = y_axis is None and rows.events.sum() < RARE * rows.cases
        usual = Axis(page.say("probability"), (0, 1), 0.25)
        y_axis = y_axis or (usual._replace(bounds=(0, None), step=None) if is_rare else usual)
        series = [*(self._observed(bool(is_rare)) if observed else []), *self.series, *extra]
        shown = ", ".join(dict.fromkeys(one.name for one in series))
        if self.by_level:
            series.append(self.level_labels(y_axis.bounds[0] or 0))
        alt_text = page.say("alt_text", title=title, series=shown)
        return Chart(title, predictor_axis(page, self.focus), y_axis, series, alt_text)

    def level_labels(self, height: float) -> Series:
        """A scatter's axis shows only numbers, so the levels' names are the labels of points."""
        variable = self._variable
        names = [
            clip(name, max(3, LEVEL_LETTERS // len(variable.levels)))
            for name in level_names(variable)
        ]
        in_order = (names.pop(variable.reference), *names)
        heights = np.full(len(in_order), height)
        column = given(f"label_y{len(self.columns)}", self.page.say("plotted"), heights, Look.DATA)
        self.columns.append(column)
        return Series(
            variable.label, "{grid_x}", f"{{{column.name}}}", "labels", None, False, labels=in_order
        )

    def workings(self) -> list[list[Block]]:
        grid: list[Block] = [Table(self.columns, len(self.matrix))]
        return [stack for stack in (lines(*self.cells), grid, *self._more_workings) if stack]

    def _short_label(self, at: int) -> str:
        """A unit can go unsaid only if it is the data's own."""
        term = self.page.model.terms[at]
        factor = term.factors[0]
        is_bare = term.is_plain and factor.level is None and not factor.is_rescaled
        return factor.variable.label if is_bare else self.page.naming.terms[at]

    def _title(self) -> str:
        page = self.page
        has_means = any(one.cell for at, one in self.held.items() if at not in self._not_held)
        title = page.say("chart_held" if has_means else "chart")
        levels = page.naming.values(self.held_levels())
        if len(levels) > HELD_LETTERS:
            levels = page.say("reference_levels")
        return page.say("chart_for", title=title, levels=levels) if levels else title

    def _observed(self, is_rare: bool) -> list[Series]:
        page, predictors = self.page, self._predictors
        if self.by_level:
            groups = [strand.where + self.held_levels() for strand in self.strands]
            found = observations.along_levels(page, self._rows, self.focus, groups)
        else:
            numbers = predictors.numbers(self.focus)
            found = observations.along_number(page, self._rows, numbers, is_rare)
        self._more_workings += found.workings
        if sum(one.in_legend for one in self.series) > FEW_CURVES:
            # The key to the sizes is so long that the legend would take a line for each curve.
            return [one._replace(live_name="") for one in found.series]
        return found.series
