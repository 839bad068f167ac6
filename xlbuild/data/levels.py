"""A category's levels: labelled, merged and put in order, as the file and the lesson say."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from xlbuild import limits
from xlbuild.arrays import Floats
from xlbuild.data.cells import key_of, reading_of, text_of, value_key
from xlbuild.data.columns import Column
from xlbuild.errors import XlbuildError, clip, suggestion
from xlbuild.lesson.schema import VariableEntry
from xlbuild.model.variables import shortened


class Levels(NamedTuple):
    names: list[str]
    codes: Floats
    """Each row's place among the names; NaN where missing."""
    aliases: dict[str, str]
    """The name of each value, by its key and by that of the file's label. Empty if unlabelled."""


def is_labelled_throughout(column: Column) -> bool:
    """Labels on only a few values, such as a scale's ends, leave a column a number."""
    codebook = column.codebook
    if codebook.is_factor or not codebook.labels:
        return codebook.is_factor
    return all(value_key(value) in codebook.labels for value in column.categories()[0])


def read_levels(column: Column, setting: VariableEntry) -> Levels:
    values, codes = column.categories()
    codebook = column.codebook
    labels = codebook.relabelled(setting.levels)
    if not (labels or codebook.order or setting.order):
        return Levels(values, codes, {})
    _refuse_stray_labels(column, setting, values, labels)
    shown = _shown(_in_order(column, setting, values), labels)
    names = list(dict.fromkeys(shown.values()))
    aliases = {}
    if any(value_key(value) in labels for value in values):
        aliases = {key_of(value): name for value, name in shown.items()}
        for value, name in shown.items():
            if saved_label := codebook.labels.get(value_key(value)):
                aliases.setdefault(key_of(saved_label), name)
    names = _reordered(column, setting, names, aliases)
    places = {name: place for place, name in enumerate(names)}
    moved = np.array([*(places[shown[value]] for value in values), np.nan])
    return Levels(names, moved[np.nan_to_num(codes, nan=len(values)).astype(int)], aliases)


def place_of(wanted: object, names: Sequence[str], aliases: dict[str, str]) -> int | None:
    """A label wins over a code, and an exact spelling over an equal number."""
    for spellings in ({name: name for name in names}, aliases):
        for key in (key_of, value_key):
            for spelling, name in spellings.items():
                if key(spelling) == key(wanted) and name in names:
                    return names.index(name)
    return None


def _in_order(column: Column, setting: VariableEntry, values: list[str]) -> list[str]:
    """Values that the lesson labels take one another's places, in the order written."""
    saved = _ranks(list(map(value_key, column.codebook.order)))
    values = sorted(values, key=lambda value: saved.get(value_key(value), len(saved)))
    written = _ranks([code for key in setting.levels for code in column.codebook.codes_named(key)])
    labelled = [value for value in values if value_key(value) in written]
    in_turn = iter(sorted(labelled, key=lambda value: written[value_key(value)]))
    return [next(in_turn) if value_key(value) in written else value for value in values]


def _ranks(keys: list[str]) -> dict[str, int]:
    return {key: rank for rank, key in enumerate(dict.fromkeys(keys))}


def _shown(values: list[str], labels: dict[str, str]) -> dict[str, str]:
    """Labels that a spreadsheet takes for equal become one level."""
    texts = {value: labels.get(value_key(value), value) for value in values}
    spellings: dict[str, str] = {}
    for text in texts.values():
        spellings.setdefault(key_of(text), text)
    long = {key: text for key, text in spellings.items() if len(text) > limits.CATEGORY_LENGTH}
    spellings.update(zip(long, shortened(list(long.values()), limits.CATEGORY_LENGTH), strict=True))
    return {value: spellings[key_of(text)] for value, text in texts.items()}


def _refuse_stray_labels(
    column: Column, setting: VariableEntry, values: list[str], labels: dict[str, str]
) -> None:
    """A codebook may list unused codes; but beside a value with no label, one is likely a typo."""
    present = set(map(value_key, values))
    unlabelled = [value for value in values if value_key(value) not in labels]
    used_labels = {key_of(labels[code]) for code in present.intersection(labels)}
    for key, label in setting.levels.items():
        codes = column.codebook.codes_named(key)
        if present.intersection(codes) or codes[0] in column.codebook.labels:
            continue
        is_merged_code = reading_of(key) and key_of(label) in used_labels
        is_unused_code = not (unlabelled or column.codebook.labels) or is_merged_code
        if not (is_unused_code or column.ever_holds(key)):
            raise _stray("levels", column, key, unlabelled or values)


def _reordered(
    column: Column, setting: VariableEntry, names: list[str], aliases: dict[str, str]
) -> list[str]:
    places = [place_of(entry, names, aliases) for entry in setting.order]
    first = list(dict.fromkeys(names[place] for place in places if place is not None))
    others = [name for name in names if name not in first]
    known = {value_key(text) for pair in column.value_labels.items() for text in pair}
    for entry, place in zip(setting.order, places, strict=True):
        if place is None and others and not (value_key(entry) in known or column.ever_holds(entry)):
            raise _stray("order", column, entry, names)
    return first + others


def _stray(key: str, column: Column, value: object, choices: list[str]) -> XlbuildError:
    return XlbuildError(
        f'No row has "{clip(text_of(value))}" in "{column.header}". Correct it in {key} '
        f"(or --{key}), or take it out. {suggestion(text_of(value), choices)}"
    )
