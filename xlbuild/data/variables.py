"""One column as a variable: its numbers or its levels, under the lesson's settings."""

from typing import Literal

import numpy as np
from msgspec import structs, to_builtins

from xlbuild import limits
from xlbuild.arrays import Flags, Floats
from xlbuild.data.cells import reading_of, text_of
from xlbuild.data.columns import Column, declared_type
from xlbuild.data.levels import Levels, is_labelled_throughout, place_of, read_levels
from xlbuild.data.options import DataOptions
from xlbuild.data.suspects import (
    Raw,
    refuse_missing_codes,
    refuse_names,
    refuse_numbered_rows,
    validate_value_labels,
)
from xlbuild.data.table import DataTable
from xlbuild.errors import XlbuildError, located, suggestion
from xlbuild.lesson import schema
from xlbuild.model.variables import Variable, round_units

HAIR = 1e-9

Role = Literal["predictor", "outcome", "part", "count", "number"]
"""What a column is read for. The last is an outcome that an event cuts in two."""


def read_column(
    column: Column, setting: schema.VariableEntry, role: Role, grouped: bool = False
) -> Raw:
    """`grouped` says that a row may stand for many cases."""
    validate_value_labels(column, is_outcome=role == "outcome")
    declared = declared_type(setting) or ("category" if is_labelled_throughout(column) else "")
    is_predictor = role == "predictor"
    is_guess = is_predictor and not declared
    if role in ("count", "number") or (is_predictor and declared == "number"):
        values = column.numbers()
        if role == "count":  # a share times its trials, say, may miss a whole number by a hair
            values = np.where(abs(values - values.round()) < HAIR, values.round() + 0.0, values)
        refuse_missing_codes(column, values, are_counts=role == "count")
        return Raw(column, setting, values, None)
    if column.is_numeric and declared != "category":
        advice = f' If the column holds categories, give --categorical "{column.header}".'
        values = column.numbers(advice if is_predictor else "")
        refuse_missing_codes(column, values)
        if is_predictor:
            refuse_numbered_rows(column, values, grouped)
            return Raw(column, setting, values, None)
    elif is_guess:
        column.refuse_measures_in_words()
    if declared == "number":
        levels, codes, aliases = Levels(*column.categories(), aliases={})
    else:
        levels, codes, aliases = read_levels(column, setting)
    if is_predictor:
        refuse_names(column, len(levels), codes, are_categories=grouped or not is_guess)
    return Raw(column, setting, codes, levels, aliases)


def settings_by_column(table: DataTable, options: DataOptions) -> dict[int, schema.VariableEntry]:
    found: dict[int, schema.VariableEntry] = {}
    for name, setting in options.variables.items():
        if name in options.may_be_absent and not table.matches(name):
            continue
        with located(options.where(f"variables.{name}")):
            column = table.find(name)
        found[column] = structs.replace(found.get(column, setting), **to_builtins(setting))
    return found


def variable_of(raw: Raw, label: str, complete: Flags, rescale: bool) -> tuple[Variable, Floats]:
    column, setting, values = raw.column, raw.setting, raw.values[complete]
    name = column.header
    if raw.levels is None:
        origin, scale = round_units(values) if rescale else (0.0, 1.0)
        variable = Variable(
            name,
            label,
            unit=text_of(setting.unit) or column.sign,
            origin=origin if setting.origin is None else setting.origin,
            scale=setting.scale or scale,
            low=float(values.min()),
            high=float(values.max()),
            missing_codes=_numeric_codes(raw),
            is_whole=not (values % 1).any(),
        )
        return variable, values
    used, codes = np.unique(values, return_inverse=True)
    levels = tuple(raw.levels[int(at)] for at in used)
    advice = "Merge some, or name the column of trials with --trials if it counts events."
    limits.enforce(len(levels), limits.CATEGORIES, f'Different values in "{name}"', advice)
    reference = 0
    if setting.reference != "":
        reference = level_named(levels, setting.reference, name, raw.aliases)
    coded = _are_plain_numbers(levels) if raw.aliases else not column.has_words
    variable = Variable(name, label, levels=levels, coded=coded, reference=reference)
    return variable, codes.astype(float)


def _are_plain_numbers(labels: tuple[str, ...]) -> bool:
    """A label such as "5%" or "1,000" stays text, and so do "1" and "01" side by side."""
    try:
        numbers = set(map(float, labels))
    except ValueError:
        return False
    return len(numbers) == len(labels) and all(map(reading_of, labels))


def _numeric_codes(raw: Raw) -> tuple[float, ...]:
    numbers = {reading.point for reading in map(reading_of, raw.column.missing_codes) if reading}
    return tuple(sorted(one for one in numbers if one is not None and one not in raw.values))


def level_named(
    levels: tuple[str, ...], wanted: object, column: str, aliases: dict[str, str] | None = None
) -> int:
    """By its label or else by one of its codes."""
    place = place_of(wanted, levels, aliases or {})
    if place is None:
        hint = suggestion(text_of(wanted), levels)
        raise XlbuildError(f'No row that is used has "{text_of(wanted)}" in "{column}". {hint}')
    return place
