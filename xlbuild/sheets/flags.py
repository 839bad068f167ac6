"""The cells that say whether a page's figures may be shown."""

from typing import NamedTuple

from xlbuild.sheets.dependence import Solvers
from xlbuild.sheets.page import Page
from xlbuild.workbook.description import Field

USABLE = "usable"
STEADY_FAULT = "steady_fault"
"""The first fault that no change of the coefficients could cause or cure."""
OWN_FAULT = "own_fault"
"""On a Solver sheet that reads another: the first fault but for that one's coefficients."""


class Flag(NamedTuple):
    name: str
    holds: bool
    """As the workbook is built."""

    @property
    def cell(self) -> str:
        return f"{{{self.name}}}"


class Flags:
    """One for all of a page's figures, and others for those that follow fewer Solver sheets.

    `every` names those that anything on the page follows.
    """

    def __init__(self, page: Page, every: Solvers) -> None:
        self._page, self._every = page, every
        self._flags: dict[Solvers, Flag] = {}
        self.cells: list[Field] = []
        self.whole = self._add(USABLE, "{fault}", every)

    def of(self, followed: Solvers) -> Flag:
        is_own = followed == {self._page.plan.key}
        # A fit that is ready has no fault of its own, so waiting for it is test enough.
        if followed == self._every or not (is_own or followed <= self._page.awaited.keys()):
            return self.whole
        if followed not in self._flags:
            name = f"{USABLE}{len(self._flags)}"
            fault = OWN_FAULT if is_own else STEADY_FAULT
            self._flags[followed] = self._add(name, f"{{{fault}}}", followed)
        return self._flags[followed]

    def _add(self, name: str, fault: str, followed: Solvers) -> Flag:
        awaited = self._page.awaited
        fits = [key for key in awaited if key in followed or key not in self._every]
        tests = ",".join([f'{fault}=""', *(f"{{{key}.ready}}" for key in fits)])
        flag = Flag(name, all(awaited[key] for key in fits))
        formula, label = f"AND({tests})" if fits else tests, self._page.say(USABLE)
        self.cells.append(Field(name, label, formula, flag.holds, "General", fallback=None))
        return flag
