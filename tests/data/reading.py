"""Reads one column as a lesson would."""

from pathlib import Path

import numpy as np

import xlbuild
from xlbuild.data.columns import Column
from xlbuild.data.selection import select_rows
from xlbuild.data.source import open_source
from xlbuild.data.variables import read_column
from xlbuild.lesson.data_options import data_options
from xlbuild.lesson.load import load
from xlbuild.lesson.options import as_template

TABLES = Path(__file__).parent / "tables"


def table_of(data, filters=(), variables=None, **options):
    template = as_template({"data": data, **options})
    template["data"]["filter"] = list(filters)
    template.setdefault("variables", {}).update(variables or {})
    reading = data_options(load(None, template))
    table = open_source(reading, None if isinstance(data, str | Path) else data).table
    select_rows(table, reading)
    return table


def raw_of(data, name, role="predictor", grouped=False, **options):
    column = Column(table_of(data, **options), name)
    return read_column(column, column.setting, role, grouped=grouped)


def shown(raw):
    """Each row's level or number; None where missing."""
    return [
        None if np.isnan(value) else raw.levels[int(value)] if raw.levels else value
        for value in raw.values
    ]


def fit(data, outcome, predictors, **options):
    made = xlbuild.build(data=data, outcome=outcome, predictors=predictors, sheets="mle", **options)
    return made.rows, round(made.models[0].log_likelihood, 5)
