"""Sets some rows aside, so that the models can be tested on cases that they never saw."""

import dataclasses
import re

import numpy as np
from msgspec.structs import replace

from xlbuild.arrays import Flags, Floats
from xlbuild.data.cells import key_of, reading_of
from xlbuild.data.coding import Coded
from xlbuild.data.table import DataTable
from xlbuild.data.variables import level_named
from xlbuild.errors import XlbuildError, located
from xlbuild.lesson.load import Lesson
from xlbuild.lesson.wording import Words
from xlbuild.model.rows import Rows
from xlbuild.model.variables import Variable
from xlbuild.sheets.catalogue import KINDS
from xlbuild.sheets.page import FIT

USUAL_SHARE = "30%"


def with_sheet_and_share(lesson: Lesson) -> Lesson:
    """The holdout sheet brings a share along; and a holdout brings its sheet, if it has a fit."""
    template = lesson.template
    kinds = {kind for model in template.models for kind in model.sheets or template.sheets}
    if "holdout" in {*kinds, *template.sheets}:
        data = replace(template.data, holdout=template.data.holdout or USUAL_SHARE)
        template = replace(template, data=data)
    elif template.data.holdout != "" and any(map(_has_a_fit, kinds)):
        template = replace(template, sheets=[*template.sheets, "holdout"])
    return dataclasses.replace(lesson, template=template)


def _has_a_fit(kind: str) -> bool:
    return kind in FIT or FIT in KINDS[kind].needs


def part_column(lesson: Lesson, table: DataTable) -> tuple[str, str]:
    """The column and the value that mark the test rows. Empty if a share is to be drawn."""
    text = str(lesson.template.data.holdout)
    cuts = [match.start() for match in re.finditer("=", text)]
    cut = next((at for at in cuts if table.matches(text[:at])), cuts[0] if cuts else 0)
    return (text[:cut].strip(), text[cut + 1 :].strip()) if cut else ("", "")


def hold_out(lesson: Lesson, table: DataTable, coded: Coded) -> Coded:
    """The training rows come first, each part in its own order."""
    if lesson.template.data.holdout == "":
        return coded
    with located(lesson.where("data.holdout")):
        if (part := coded.design.part) is not None:
            variable, wanted = coded.design.variables[part], part_column(lesson, table)[1]
            level = level_named(variable.levels, wanted, variable.name, coded.raws[part].aliases)
            coded = coded._replace(design=replace(coded.design, test_level=level))
        else:
            coded = _with_drawn_part(lesson, coded)
        is_test = coded.design.is_test(coded.sample)
        _require_every_outcome(coded, is_test)
    table.notes.append(
        f"Holdout: every model is fitted on {(~is_test).sum():,} training rows, and tested on "
        f"{is_test.sum():,} others."
    )
    order = np.argsort(is_test, kind="stable")
    return coded._replace(sample=[column[order] for column in coded.sample], rows=coded.rows[order])


def _with_drawn_part(lesson: Lesson, coded: Coded) -> Coded:
    """Each outcome keeps its share in both parts."""
    from xlbuild.stored.draws import uniform_from  # only a holdout should wait for this import

    design, data, words = coded.design, lesson.template.data, Words(lesson.template.wording)
    share = _share(data.holdout)
    if design.count_places:
        raise XlbuildError(
            "each row of this table holds many cases, so a share of its rows is no fair sample. "
            "Mark the test rows in a column, and give --holdout COLUMN=VALUE."
        )
    strata = design.comparison.holds(coded.sample[0]) if design.comparison else coded.sample[0]
    luck, is_test = uniform_from(f"holdout/{data.holdout_seed}", design.rows), np.zeros(design.rows)
    # Running totals are rounded, so that the whole is as near to the share as each stratum is.
    seen = 0
    for stratum in np.unique(strata):
        rows = np.flatnonzero(strata == stratum)
        count = round(share * (seen + len(rows))) - round(share * seen)
        is_test[rows[np.argsort(luck[rows])[:count]]] = 1
        seen += len(rows)
    name = words.say("names", "part")
    taken = {key_of(text) for one in design.variables for text in (one.name, one.label)}
    while key_of(name) in taken:
        name += "*"
    levels = words.say("names", "training"), words.say("names", "test")
    variables = (*design.variables, Variable(name, name, levels=levels))
    design = replace(design, variables=variables, part=len(variables) - 1, test_level=1)
    return coded._replace(design=design, sample=[*coded.sample, is_test])


def _share(given: str | float) -> float:
    reading = reading_of(given)
    number = reading.preferring("point") if reading else None
    share = (number or 0) / (100 if reading and reading.sign == "%" else 1)
    if not 0 < share < 1:
        raise XlbuildError(
            f'the holdout "{given}" is neither a share, such as {USUAL_SHARE}, nor a column with '
            "the value that marks its test rows, such as part=test."
        )
    return share


def _require_every_outcome(coded: Coded, is_test: Flags) -> None:
    design = coded.design
    is_whole = not (design.events or design.comparison or design.trials)
    counts: Floats = Rows(design, coded.sample, is_whole).counts
    for name, rows in (("training", ~is_test), ("test", is_test)):
        if not counts[rows].sum(axis=0).all():
            raise XlbuildError(
                f"the {name} rows ({rows.sum():,}) lack one of the outcomes. Both parts need "
                "cases of each, so hold out another share, or other rows."
            )
