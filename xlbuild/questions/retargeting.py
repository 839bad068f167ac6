"""Rewrites an answer for a changed lesson, so that it refers to the same subjects or to none."""

import copy
import re
from collections.abc import Iterable, Mapping
from typing import Any

from xlbuild.data.cells import key_of, text_of, value_key
from xlbuild.lesson.load import Raw
from xlbuild.lesson.term_text import mentioned
from xlbuild.questions.references import (
    BROKEN_MODEL,
    MODEL_FREE_SHEETS,
    MULTI_MODEL_SHEETS,
    WITH_SUBJECT,
    Reference,
    escape_model_name,
    get_model_name,
    normalize_model_name,
    parse_reference,
    replace_references,
)

TOKEN_END = r"(?=\s*(?:[:,;×*^)\]]|$))"
COEFFICIENT_NAME = re.compile(r"(?:b|or|se|z|estimate|ratio\w*)[0-9]*[.\[]", re.IGNORECASE)
CODING_KEYS = ("type", "levels", "order", "reference")


class BrokenReferenceError(Exception):
    """The reference's subject does not exist in the changed lesson."""


def take_snapshot(keys: Raw) -> Raw:
    """Copy what names depend on. A model's index is its identity, and a removed one is None.

    A caller that has read the data adds "levels": each column's, by the column's key.
    """
    models = [
        model and {"name": model.get("name", ""), "predictors": model["predictors"]}
        for model in keys.get("models", [])
    ]
    outcome = keys.get("outcome", {}).get("column", "")
    snapshot = {"models": models, "variables": keys.get("variables", {}), "outcome": outcome}
    extras = [extra["name"] for section in ("cells", "columns") for extra in keys.get(section, [])]
    return copy.deepcopy(snapshot | {"extras": extras})


def find_model(snapshot: Raw, name: str) -> int | None:
    """Return the index of the model that a question's `model` names. Empty means the first."""
    models = _get_models(snapshot)
    if not name:
        return next(iter(models), None)
    for index, model in models.items():
        predictors = model["predictors"]
        labels = [_get_entry(snapshot, column).get("label") or column for column in predictors]
        names = get_model_name(model), get_model_name(model | {"predictors": labels})
        if normalize_model_name(name) in map(normalize_model_name, names):
            return index
    return None


class Retargeter:
    def __init__(self, old: Raw, new: Raw, model_map: Mapping[int, int] | None = None) -> None:
        """`old` and `new` are snapshots. `model_map` pairs their models, if indexes do not."""
        self._old, self._new = old, new
        self._old_models, self._new_models = _get_models(old), _get_models(new)
        if model_map is None:
            model_map = {index: index for index in self._old_models if index in self._new_models}
        self._model_map = model_map
        terms = [text_of(term) for m in self._old_models.values() for term in m["predictors"]]
        columns = [*terms, *(name for term in terms for name in mentioned(term)), old["outcome"]]
        self._column_keys = set(map(key_of, columns))
        self._rebased_columns = [
            column
            for column in dict.fromkeys(map(text_of, columns))
            if _is_rebased(old, new, column)
        ]

    def retarget_model(self, name: str) -> str:
        """Return the question's `model` key for the changed lesson. Empty if it was removed."""
        old_index = find_model(self._old, name)
        if old_index is None:
            return name
        new_index = self._model_map.get(old_index)
        if new_index is None:
            return ""
        if find_model(self._new, name) == new_index:
            return name
        return get_model_name(self._new_models[new_index])

    def retarget_answer(self, answer: str, model_name: str | None) -> str:
        """`model_name` is the question's old `model` key; None frees bare names from any model."""
        home_index = None if model_name is None else find_model(self._old, model_name)

        def retarget(text: str) -> str:
            reference = parse_reference(text, lambda name: find_model(self._old, name) is not None)
            try:
                changed = self._retarget(reference, home_index)
            except BrokenReferenceError:
                return f"{{{BROKEN_MODEL}!{text}}}"
            return f"{{{text}}}" if changed == reference else str(changed)

        return replace_references(answer, retarget)

    def _retarget(self, reference: Reference, home_index: int | None) -> Reference:
        if reference.model_name == BROKEN_MODEL:
            return reference
        if reference.sheet in MULTI_MODEL_SHEETS:
            reference = self._retarget_multi_model(reference)
        else:
            reference = reference._replace(name=self._rename_levels(self._unlabel(reference.name)))
        is_column = key_of(reference.name.partition(":")[0]) in self._column_keys
        if reference.sheet in MODEL_FREE_SHEETS or (is_column and not reference.sheet):
            return reference
        old_index = home_index
        if reference.model_name:
            old_index = find_model(self._old, reference.model_name)
        elif reference.model_number:
            old_index = dict(enumerate(self._old_models, 1)).get(reference.model_number)
        elif reference.sheet in MULTI_MODEL_SHEETS and not WITH_SUBJECT.fullmatch(reference.name):
            return reference
        if old_index is None:
            return reference
        new_index = self._map_model(old_index)
        if any(self._is_contrast_in(reference.name, column) for column in self._rebased_columns):
            raise BrokenReferenceError
        is_positional = reference.is_positional and reference.name not in self._old["extras"]
        if is_positional and _get_layout(self._old, old_index) != _get_layout(self._new, new_index):
            raise BrokenReferenceError
        new_number = list(self._new_models).index(new_index) + 1
        if reference.model_name or reference.model_number not in (None, new_number):
            name = escape_model_name(get_model_name(self._new_models[new_index]))
            return reference._replace(model_name=name, model_number=None)
        return reference

    def _retarget_multi_model(self, reference: Reference) -> Reference:
        match = WITH_SUBJECT.fullmatch(reference.name)
        if match and (old_index := find_model(self._old, match[2])) is not None:
            name = escape_model_name(get_model_name(self._new_models[self._map_model(old_index)]))
            return reference._replace(name=f"{match[1]}[{name}]")
        if reference.is_positional:
            old_rows = [
                (self._model_map.get(i), _get_layout(self._old, i)) for i in self._old_models
            ]
            if old_rows != [(index, _get_layout(self._new, index)) for index in self._new_models]:
                raise BrokenReferenceError
        return reference

    def _is_contrast_in(self, name: str, column: str) -> bool:
        """Whether the value of `name` is measured from the reference level of `column`."""
        if key_of(column) == key_of(self._old["outcome"]):
            return bool(COEFFICIENT_NAME.match(name))
        names = _join_alternatives([column, _get_entry(self._old, column).get("label", column)])
        mentions_column = re.search(rf"(?<!\w)(?:{names})(?!\w)", name, re.IGNORECASE)
        return bool(mentions_column) and not name.lower().startswith("p(")

    def _map_model(self, old_index: int) -> int:
        if old_index not in self._model_map:
            raise BrokenReferenceError
        return self._model_map[old_index]

    def _unlabel(self, name: str) -> str:
        """Replace each label that has changed with its column's name."""
        for column, entry in self._old["variables"].items():
            label = text_of(entry.get("label", ""))
            is_unchanged = label == text_of(_get_entry(self._new, column).get("label", ""))
            if label and not is_unchanged and key_of(label) not in self._column_keys:
                pattern = rf"(^|[.:,;×*(\[] *){re.escape(label)}(?= *(?:[=:×*^+)\]]|$))"
                replacement = column.replace("\\", r"\\")
                name = re.sub(pattern, rf"\g<1>{replacement}", name, flags=re.IGNORECASE)
        return name

    def _rename_levels(self, name: str) -> str:
        columns = [*self._old["variables"], *self._new["variables"]]
        for column in {key_of(column): column for column in columns}.values():
            name = self._rename_column_levels(name, column)
        return name

    def _rename_column_levels(self, name: str, column: str) -> str:
        old, new = _get_level_labels(self._old, column), _get_level_labels(self._new, column)
        if old == new:
            return name
        shown_levels = self._old.get("levels", {}).get(key_of(column), [])
        # A level with no label stands for itself, and another can be merged into it.
        labelled = set(map(value_key, old.values()))
        unlabelled = {level: level for level in shown_levels if value_key(level) not in labelled}
        relabelled = set(map(value_key, new))
        old = unlabelled | old
        new = {value: value for value in old if value_key(value) not in relabelled} | new
        levels = _join_alternatives([*old, *old.values(), *new, *new.values()])
        if key_of(column) == key_of(self._old["outcome"]):
            pattern = rf"([.\[])({levels})(?=\.| *\()"
        else:
            names = _join_alternatives([column, _get_entry(self._old, column).get("label", column)])
            pattern = rf"((?<!\w)(?:{names}) *= *)({levels}){TOKEN_END}"
        return re.sub(
            pattern,
            lambda match: match[1] + _rename_level(match[2], old, new),
            name,
            flags=re.IGNORECASE,
        )


def _rename_level(level: str, old: dict[str, str], new: dict[str, str]) -> str:
    """`old` and `new` map values in the data to labels. A merged or split level is broken."""

    def get_values(label: str, labels: dict[str, str]) -> list[str]:
        return [value for value in labels if key_of(labels[value]) == key_of(label)]

    values = get_values(level, old) or [level]
    new_labels = {value_key(value): label for value, label in new.items()}
    renamed = {new_labels.get(value_key(value), value) for value in values}
    label = min(renamed)
    if len(renamed) > 1 or set(map(value_key, get_values(label, new))) - set(
        map(value_key, values)
    ):
        raise BrokenReferenceError
    return label


def _is_rebased(old: Raw, new: Raw, column: str) -> bool:
    """Whether the column's reference level is another, or has gained or lost a value."""
    levels = old.get("levels", {}).get(key_of(column), [])
    default = _get_values(levels[0], _get_level_labels(old, column))[0] if levels else ""

    def get_reference_values(snapshot: Raw) -> set[object]:
        entry, labels = _get_entry(snapshot, column), _get_level_labels(snapshot, column)
        level = text_of(entry.get("reference") or next(iter(entry.get("order", [])), ""))
        if not level:
            by_value = {value_key(value): label for value, label in labels.items()}
            level = by_value.get(value_key(default), default)
        values = _get_values(level, labels)
        if value_key(level) not in map(value_key, labels) and level in levels:
            values.append(level)  # an unlabelled value, into which others are merged
        return set(map(value_key, values))

    return get_reference_values(old) != get_reference_values(new)


def _get_values(level: str, labels: dict[str, str]) -> list[str]:
    """The values in the data that `level` stands for."""
    return [value for value in labels if key_of(labels[value]) == key_of(level)] or [level]


def _get_models(snapshot: Raw) -> dict[int, Raw]:
    return {index: model for index, model in enumerate(snapshot["models"]) if model is not None}


def _get_entry(snapshot: Raw, column: object) -> Raw:
    entries = snapshot["variables"]
    return next((entries[name] for name in entries if key_of(name) == key_of(column)), {})


def _get_level_labels(snapshot: Raw, column: str) -> dict[str, str]:
    labels = _get_entry(snapshot, column).get("levels", {})
    return labels if isinstance(labels, dict) else {}  # a draft keeps unparsed text as typed


def _get_layout(snapshot: Raw, model_index: int) -> list[Any]:
    """Everything in a template that decides the order of a model's coefficients."""
    terms = list(map(text_of, snapshot["models"][model_index]["predictors"]))
    columns = [snapshot["outcome"], *terms, *(name for term in terms for name in mentioned(term))]
    return [terms, [_get_entry(snapshot, name).get(key) for name in columns for key in CODING_KEYS]]


def _join_alternatives(texts: Iterable[str]) -> str:
    return "|".join(map(re.escape, sorted(map(text_of, texts), key=len, reverse=True)))
