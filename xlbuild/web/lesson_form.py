"""What a lesson's controls offer, and what they hold."""

import re
from contextlib import suppress
from typing import Any, NamedTuple

from xlbuild.commands.browsing import TableView
from xlbuild.commands.guessing import ColumnSummary
from xlbuild.commands.previewing import Preview, ShownFit
from xlbuild.data.cells import key_of, text_of
from xlbuild.errors import XlbuildError
from xlbuild.lesson.mistakes import validate
from xlbuild.lesson.schema import COLOUR, PALETTE
from xlbuild.lesson.term_text import mentioned
from xlbuild.web import controls, intake
from xlbuild.web.chart import Drawing
from xlbuild.web.controls import control_for, name_of, path_of, value_at
from xlbuild.web.drafts import Draft
from xlbuild.web.findings import Findings
from xlbuild.web.sheet_offers import SheetOffers

STEPS = {
    "data": "Data",
    "model": "Model",
    "sheets": "Sheets",
    "look": "Words and look",
    "questions": "Questions",
    "download": "Download",
}
STEP_OF_PART = {
    "data": "data",
    "variables": "data",
    "models": "model",
    "outcome": "model",
    "logo": "look",
    "questions": "questions",
}


class Choice(NamedTuple):
    value: str
    label: str
    is_chosen: bool
    is_unknown: bool = False


class ListedColumn(NamedTuple):
    key: str
    """Its name as the lesson spells it."""
    summary: ColumnSummary | None
    """None if the data has no such column."""


def steps_of(draft: Draft) -> dict[str, str]:
    if draft.keys.get("calculator"):
        return {step: STEPS[step] for step in ("look", "download")}
    return STEPS


class LessonForm:
    name = staticmethod(name_of)
    dotted = staticmethod(controls.dotted)
    drawing = Drawing

    def __init__(self, findings: Findings) -> None:
        self._findings, self._draft = findings, findings.draft
        self._keys = findings.draft.keys
        self.table: TableView | None = findings.latest("table")
        self._summaries = self.table.columns if self.table else []
        self.steps = steps_of(self._draft)

    def label(self, name: str) -> str:
        control = control_for(name)
        assert control, name
        return control.label

    def value(self, name: str) -> Any:
        control = control_for(name)
        assert control, name
        path, keys = path_of(name), self._keys
        if path[0] == "questions" and isinstance(path[1], int):
            keys = {"questions": {path[1]: self._draft.get_question(path[1])}}
        return control.codec.show(value_at(keys, path))

    def is_set(self, *names: str) -> bool:
        paths = map(path_of, names)
        return any(value_at(self._keys, path) != value_at({}, path) for path in paths)

    def step_for(self, name: str) -> str:
        if control := control_for(name):
            return control.step
        is_kept = any(name.startswith(name_of(*path)) for path in self.kept_keys())
        return "download" if is_kept else STEP_OF_PART.get(name.partition("/")[0], "")

    def kept_keys(self) -> list[controls.KeyPath]:
        return list(controls.keys_without_control(self._keys))

    def can_fetch(self) -> bool:
        return intake.built_in_download(self._draft) is not None

    def columns(self) -> list[ListedColumn]:
        spelt = {key_of(name): name for name in self._keys.get("variables", {})}
        found = [
            ListedColumn(spelt.pop(key_of(one.name), one.name), one) for one in self._summaries
        ]
        return found + [ListedColumn(name, None) for name in spelt.values()]

    def columns_in_use(self) -> list[ListedColumn]:
        keys = self._draft.template().keys
        texts = [str(one) for model in keys.get("models", []) for one in model["predictors"]]
        names = [*texts, *(name for text in texts for name in mentioned(text))]
        used = set(map(key_of, [*names, self.value("outcome/column")]))
        return [column for column in self.columns() if key_of(column.key) in used]

    def column_choices(self, name: str, **others: str) -> list[Choice]:
        options = others | {one.name: one.name for one in self._summaries}
        return _choices(options, [self.value(name)])

    def model_choices(self, name: str) -> list[Choice]:
        return self.choices_among(name, self._draft.get_model_names())

    def choices_among(self, name: str, values: list[str]) -> list[Choice]:
        return _choices({one: one for one in values}, [self.value(name)])

    def outcome(self) -> ColumnSummary | None:
        wanted = key_of(self.value("outcome/column"))
        return next((one for one in self._summaries if key_of(one.name) == wanted), None)

    def event_choices(self) -> list[Choice]:
        """Empty if the event must be typed: for a measurement, or if it is such as ">=4"."""
        outcome, event = self.outcome(), value_at(self._keys, ("outcome", "event"))
        if event == "" and outcome:
            event = outcome.event
        events = event if isinstance(event, list) else [event]
        levels = outcome.levels if outcome else ()
        own = next((one.key for one in self.columns() if one.summary is outcome), "")
        names = value_at(self._keys, ("variables", own, "levels"))
        names = names if isinstance(names, dict) else {}
        chosen = [names.get(one, one) for one in map(text_of, events)]
        choices = _choices({level: level for level in levels}, chosen)
        return choices if len(choices) == len(levels) else []

    def predictor_choices(self, number: int) -> list[Choice]:
        known, taken = {key_of(one.name) for one in self._summaries}, self._draft.outcome_columns()
        options = {one.name: one.name for one in self._summaries}
        for model in self._draft.opened.get("models", []):
            for term in map(str, model["predictors"]):
                if key_of(term) not in known and known.issuperset(map(key_of, mentioned(term))):
                    options[term] = term
        chosen = list(map(str, self.value(name_of("models", number, "predictors"))))
        return [one for one in _choices(options, chosen) if key_of(one.value) not in taken]

    def absent_columns(self) -> list[str]:
        """Those that the lesson names, and that the data as it is now read does not have."""
        if not self._findings.result("table"):
            return []
        outcome = self.column_choices("outcome/column")
        choices = [one for at in self._draft.rows("models") for one in self.predictor_choices(at)]
        names = [one.value for one in (*outcome, *choices) if one.is_unknown]
        names += [one.key for one in self.columns() if not one.summary]
        return list(dict.fromkeys(names))

    def is_well_formed(self) -> bool:
        """Whether the template could be opened again."""
        with suppress(XlbuildError):
            return bool(validate(self._draft.template().keys, ""))
        return False

    def sheet_offers(self, number: int | None = None) -> SheetOffers:
        return SheetOffers(self._findings, number)

    def palette(self) -> list[str]:
        colours = self.value("style/palette")
        return [one for one in colours if re.fullmatch(COLOUR, one)] or list(PALETTE)

    def shown_fits(self, preview: Preview) -> list[ShownFit]:
        numbers = [one.number for one in preview.fits]
        places = list(self._draft.rows("models"))
        wanted = [at for at in numbers if places[at : at + 1] == [self._draft.shown_model]]
        shown = min(wanted or numbers)
        return [one for one in preview.fits if one.number == shown]

    def answers(self) -> dict[int, Any] | None:
        """By the question's place on the page."""
        answers, asked = self._findings.result("answers"), self._draft.questions_asked()
        return None if answers is None else {asked[at]: value for at, value in answers.items()}


def _choices(options: dict[str, str], chosen: list[str]) -> list[Choice]:
    """What is chosen keeps its own spelling, and is offered even if the data lacks it."""
    left = {key_of(one): one for one in chosen if one}
    choices = []
    for value, label in options.items():
        spelt = left.pop(key_of(value), None)
        choices.append(Choice(spelt or value, label, spelt is not None))
    return choices + [Choice(one, one, True, is_unknown=True) for one in left.values()]
