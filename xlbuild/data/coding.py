"""Turns a table's columns into a lesson's variables, on the rows that have them all."""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from xlbuild import limits
from xlbuild.arrays import Flags, Floats, Integers
from xlbuild.data.cells import text_of
from xlbuild.data.columns import Column
from xlbuild.data.counts import check_counts
from xlbuild.data.frequencies import refuse_frequency_table
from xlbuild.data.options import DataOptions
from xlbuild.data.outcome import outcome_names, read_outcome, refuse_third_value, with_event
from xlbuild.data.suspects import Raw, refuse_unlabelled_totals, validate_first_row
from xlbuild.data.table import DataTable
from xlbuild.data.variables import Role, read_column, variable_of
from xlbuild.errors import XlbuildError, listing
from xlbuild.model.rows import cases_in
from xlbuild.model.variables import Design, Sample, Variable, shortened


class Coded(NamedTuple):
    design: Design
    sample: Sample
    raws: list[Raw]
    """The column behind each variable."""
    rows: Integers
    """The table's rows that are in the sample."""
    left_out: list[int]
    """The rows of the file that lack a value."""

    @property
    def row_numbers(self) -> list[int]:
        return list(np.array(self.raws[0].column.table.row_numbers)[self.rows].tolist())

    def place_of(self, name: object) -> int:
        """The variable that a column became."""
        column = self.raws[0].column.table.find(name)
        return [raw.column.index for raw in self.raws].index(column)


def code(table: DataTable, options: DataOptions) -> Coded:
    is_grouped = options.counts_cases or len(outcome_names(table, options)) > 1

    def read(name: object, role: Role) -> Raw:
        column = Column(table, name)
        return read_column(column, column.setting, role, is_grouped)

    raws, design = read_outcome(table, options, read)
    counted = [raw.column.index for raw in raws]
    predictors = {table.find(name): name for name in options.predictors}
    for column, name in predictors.items():
        if column in counted:
            raise XlbuildError(f'"{name}" is part of the outcome, so it cannot be a predictor too.')
        raws.append(read(name, "predictor"))
    if options.part:
        if table.find(options.part) in (*counted, *predictors):
            raise XlbuildError(f'"{options.part}" marks the test rows, so no model can use it.')
        design = replace(design, part=len(raws))
        raws.append(read(options.part, "part"))
    validate_first_row(raws)
    refuse_unlabelled_totals(raws, design.is_grouped and not design.share_of)
    check_counts(raws, design)
    refuse_third_value(raws[0], design, options)
    if not design.count_places and options.data.weight == "":
        refuse_frequency_table(table, counted[0], [raw.column.index for raw in raws[1:]])
    complete = _complete_rows(table, raws)
    used = complete & ~_of_levels_without_cases(table, raws, design, complete)
    labels = shortened(list(map(_label, raws)), limits.LABEL_LENGTH)
    built = [
        _variable(raw, labels[at], used, options.rescale, at >= len(counted))
        for at, raw in enumerate(raws)
    ]
    design = replace(design, variables=tuple(one for one, _ in built), rows=int(used.sum()))
    left_out = np.array(table.row_numbers)[~complete].tolist()
    sample = [values for _, values in built]
    return Coded(with_event(design, raws[0], options), sample, raws, np.flatnonzero(used), left_out)


def _label(raw: Raw) -> str:
    column = raw.column
    return text_of(raw.setting.label) or column.table.labels.get(column.index) or column.header


def _complete_rows(table: DataTable, raws: list[Raw]) -> Flags:
    complete = np.asarray(~np.isnan(np.array([raw.values for raw in raws])).any(axis=0))
    if not complete.any():
        emptiest = min(raws, key=lambda raw: np.isfinite(raw.values).sum()).column.header
        raise XlbuildError(f'{table.name}: no row has every value. Look at "{emptiest}" first.')
    gaps = [(raw.column.header, int(np.isnan(raw.values).sum())) for raw in raws]
    if lacking := [f"{name} ({count:,})" for name, count in gaps if count]:
        table.notes.append(f"Values that are blank or marked as missing: {listing(lacking)}.")
    return complete


def _of_levels_without_cases(
    table: DataTable, raws: list[Raw], design: Design, complete: Flags
) -> Flags:
    """A row with no cases does no harm, unless it is all that there is of some level."""
    has_cases = complete & (cases_in(design, [raw.values for raw in raws]) > 0)
    if not has_cases.any():
        raise XlbuildError(f"{table.name}: every count is 0, so there are no cases to fit.")
    idle = np.zeros(len(complete), dtype=bool)
    if (complete == has_cases).all():
        return idle
    for raw in raws:
        if raw.levels is not None:
            idle |= complete & ~np.isin(raw.values, raw.values[has_cases])
    if idle.any():
        rows = listing(np.array(table.row_numbers)[idle].tolist())
        table.notes.append(f"Left out, as their level has no cases at all: rows {rows}.")
    return idle


def _variable(
    raw: Raw, label: str, used: Flags, rescale: bool, is_predictor: bool
) -> tuple[Variable, Floats]:
    variable, values = variable_of(raw, label, used, rescale and is_predictor)
    setting = raw.setting
    is_measure = setting.type or setting.scale or setting.origin is not None or variable.unit
    is_0_to_1 = not variable.levels and (variable.low, variable.high) == (0, 1)
    if is_predictor and is_0_to_1 and not is_measure and (values % 1 == 0).all():
        variable = Variable(variable.name, label, levels=("0", "1"), coded=True, is_flag=True)
    return variable, values
