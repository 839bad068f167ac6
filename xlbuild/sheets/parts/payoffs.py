"""What each of the four outcomes of a decision is worth, and the cutoff that follows from that."""

import numpy as np

from xlbuild.arrays import Floats
from xlbuild.lesson.schema import PAYOFFS
from xlbuild.sheets.page import Page
from xlbuild.sheets.parts.grids import grid
from xlbuild.workbook.description import Block, Field
from xlbuild.workbook.text import Text, either, number

OUTCOMES = ("true_positive", "false_positive", "false_negative", "true_negative")
HAS_CUTOFF = "AND({benefit}>0,{harm}>0)"


class Payoffs:
    """The page must have cells called events and others, which count its cases."""

    def __init__(self, page: Page) -> None:
        self._page = page
        self._cells = [page.input(one, getattr(page.settings, one), PAYOFFS) for one in OUTCOMES]
        self._worth = np.array([cell.number for cell in self._cells])
        hit, alarm, miss, cleared = self._worth
        self._benefit, self._harm = hit - miss, cleared - alarm
        has_cutoff = self._benefit > 0 and self._harm > 0
        self.cutoff = self._harm / (self._benefit + self._harm) if has_cutoff else np.nan
        self.cutoff_formula = f"IF({HAS_CUTOFF},{{harm}}/({{benefit}}+{{harm}}),{page.dash})"

    def inputs(self) -> list[Block]:
        say = self._page.say
        rows = [(say("acting"), self._cells[:2]), (say("not_acting"), self._cells[2:])]
        return grid([say("payoff"), say("really_event"), say("really_other")], rows)

    def workings(self) -> list[Field]:
        calc = self._page.calc
        largest = "MAX(" + ",".join(f"ABS({{{name}}})" for name in OUTCOMES) + ")"
        return [
            calc("benefit", "{true_positive}-{false_negative}", self._benefit),
            calc("harm", "{true_negative}-{false_positive}", self._harm),
            calc("slack", f"{largest}*{{cases}}/10^12", self.slack),
        ]

    @property
    def slack(self) -> float:
        """Totals that differ by less than this are tied."""
        return float(abs(self._worth).max() * self._page.model.rows.cases / 1e12)

    def total(self, name: str, label: str, hits: str, alarms: str, acted_on: Floats) -> Field:
        """`acted_on` counts the other cases and then the events, for one rule or for several."""
        counts = hits, alarms, f"({{events}}-{hits})", f"({{others}}-{alarms})"
        pairs = zip(OUTCOMES, counts, strict=True)
        formula = "+".join(f"{{{outcome}}}*{count}" for outcome, count in pairs)
        left = self._page.model.rows.counts.sum(axis=0) - acted_on
        value = acted_on @ self._worth[[1, 0]] + left @ self._worth[[3, 2]]
        return Field(name, label, formula, value, "#,##0.00", noise=1e-7 + self.slack)

    def theory(self) -> Text:
        """Where the cutoff comes from, or why there is none."""
        page = self._page
        figures = {name: Text(f"ROUND({{{name}}},9)", 5) for name in ("benefit", "harm")}
        found = page.live("theory_note", cutoff=number("{theory_cutoff}", 3), **figures)
        one_sided = either("{benefit}>{harm}", page.say("always_act"), page.say("never_act"))
        level = either("AND({benefit}=0,{harm}=0)", page.say("no_matter"), one_sided)
        none = either("AND({benefit}<0,{harm}<0)", page.say("backwards"), level)
        return either(HAS_CUTOFF, found, none)
