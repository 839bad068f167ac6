"""All that reading data needs to be told."""

from dataclasses import dataclass
from typing import Protocol

from xlbuild.lesson.schema import Data, Outcome, VariableEntry


class Where(Protocol):
    def __call__(self, key: str, number: int | None = None) -> str:
        """Where the user set a key, or one entry of its list, to begin a message with."""


@dataclass(frozen=True)
class DataOptions:
    data: Data
    outcome: Outcome
    predictors: list[str | int]
    variables: dict[str, VariableEntry]
    may_be_absent: frozenset[str]
    """Those of `variables` that were written for another file, which this one replaces."""
    rescale: bool
    where: Where
    needs_event: bool = True
    needs_levels: bool = False
    """Whether any sheet takes the outcome whole."""
    part: str = ""
    """The column that marks rows to hold out."""

    @property
    def weight(self) -> str | int:
        return "" if str(self.data.weight).casefold() == "none" else self.data.weight

    @property
    def counts_cases(self) -> bool:
        return (self.weight, self.outcome.trials, self.outcome.failures) != ("", "", "")
