"""Which sheets a lesson has, and what each chose from the lesson's data."""

from typing import NamedTuple

from xlbuild.lesson.wording import Words
from xlbuild.stored.study import ModelChoice, Provenance, Study

NAME_LETTERS = 16  # a model's longer name would crowd the tabs, the tables and the legend


def full_name(study: Study, number: int, words: Words) -> str:
    name = study.models[number].name
    return words.say("common", "intercept_only") if name == "0" else name


def short_name(study: Study, number: int, words: Words) -> str:
    name = full_name(study, number, words)
    if len(name) <= NAME_LETTERS:
        return name
    return words.say("common", "model_number", number=number + 1)


class Choices(NamedTuple):
    """Made once, from the lesson's data, so that a whole class can share one layout."""

    steps: int = 0
    """How many reweighted steps to leave room for."""
    bins: tuple[float, ...] = ()
    log_axis: bool = False
    reach: float = 1.0
    """A round probability that no case passes."""


class PagePlan(NamedTuple):
    kind: str
    tab: str
    model: ModelChoice | None = None
    choices: Choices = Choices()
    parts: tuple[tuple[str, str], ...] = ()
    """The name and the tab of each of its further sheets."""

    @property
    def number(self) -> int | None:
        """Which of the lesson's models it is for."""
        return self.model.number if self.model else None

    @property
    def key(self) -> str:
        return f"{self.kind}_{self.model.number + 1}" if self.model else self.kind


class Plan(NamedTuple):
    study: Study
    pages: tuple[PagePlan, ...]
    provenance: Provenance

    @property
    def tabs(self) -> list[str]:
        return [tab for page in self.pages for tab in (page.tab, *dict(page.parts).values())]
