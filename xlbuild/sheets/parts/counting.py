"""Pieces of formulas that count each row as many times as it has cases."""

from xlbuild.sheets.page import Page


def binned_without(flag: str, column: str, bins: str) -> str:
    """An array formula that counts rows into bins. Those with a flag of 1 fall past the last."""
    return f"FREQUENCY({column}+{flag}*1E+200,{bins})"


class Counting:
    """Where every row is one case, the formulas leave the weights out. `sheet` is a prefix."""

    def __init__(self, page: Page, sheet: str = "") -> None:
        self._once, self._trials = page.model.rows.count_once, f"{{{sheet}trials}}"
        outcome = "y0" if page.model.multinomial else "y"
        self.times = "" if self._once else f"*{self._trials}"
        self.cases = (
            f"ROWS({{{sheet}{outcome}:all}})" if self._once else f"SUM({{{sheet}trials:all}})"
        )
        self.others = self.all_but(f"{{{sheet}y}}")
        """A row's cases that are not events."""

    def all_but(self, cases: str) -> str:
        return f"({1 if self._once else self._trials}-{cases})"

    def total(self, values: str) -> str:
        return f"SUMPRODUCT({values}{self.times})"

    def total_where(self, column: str, value: str, values: str) -> str:
        if self._once:
            return f"SUMIF({column},{value},{values})"
        return self.total(f"({column}={value})*{values}")

    def mean(self, column: str) -> str:
        return f"AVERAGE({column})" if self._once else f"{self.total(column)}/{self.cases}"

    def cases_where(self, column: str, criterion: str) -> str:
        if self._once:
            return f"COUNTIF({column},{criterion})"
        return f"SUMIF({column},{criterion},{self._trials})"
