"""Finds where a student changed their data, and undoes it in the engine."""

from collections.abc import Sequence

import numpy as np

from xlbuild.classroom.paper import Paper
from xlbuild.stored.record import DATA_KEY, FAULT
from xlbuild.stored.roles import reference_values
from xlbuild.workbook.area import Area
from xlbuild.workbook.comparison import differ
from xlbuild.workbook.engine import Value
from xlbuild.workbook.values import numbers_in

SAVING_ERROR = 1e-12  # programs write numbers to 15 digits


def is_as_handed_out(paper: Paper) -> bool:
    """Whether the data has the same rows in the same order."""
    areas, truth = paper.book.data_areas(), paper.models.table
    if areas is None or areas[0].height != len(truth[0]):
        return False
    sample, _ = paper.book.read_sample(areas)
    return not differ(np.array(sample), np.array(truth), SAVING_ERROR).any()


def restore_data(paper: Paper) -> list[str]:
    """A comment for each changed column. Sorting whole rows is no change."""
    workbook, design = paper.workbook, paper.room.study.design
    assert design is not None
    areas = paper.book.data_areas()
    if areas is None or areas[0].height != design.rows:
        comments = [paper.say("changed_rows")]
    else:
        comments = _restore_columns(paper, areas)
    # Changed data makes the sheets withhold everything, and the formulas are still to be judged.
    fault = paper.book.area(DATA_KEY, FAULT)
    if fault and workbook.value(fault) != "":
        workbook.overwrite(fault, [""])
        workbook.evaluate()
    for rubric in paper.rubrics:
        model = paper.model(rubric)
        state = model.at(model.maximum)
        for link in rubric.links:
            right = reference_values(link.role, link.index, model, state)
            if linked := paper.area(rubric, link.name, len(right)):
                changed = differ(numbers_in(workbook.read(linked)), right)
                if changed.any():
                    comments.append(_restore(paper, linked, int(changed.argmax()), right.tolist()))
    return comments


def _restore_columns(paper: Paper, areas: list[Area]) -> list[str]:
    design, truth = paper.room.study.design, paper.models.table
    assert design is not None
    sample, _ = paper.book.read_sample(areas)
    theirs, ours = (np.array(one)[:, np.lexsort(one)] for one in (sample, truth))
    comments = []
    for variable, area, found, right in zip(design.variables, areas, sample, truth, strict=True):
        if (changed := differ(found, right, SAVING_ERROR)).any():
            comments.append(_restore(paper, area, int(changed.argmax()), variable.in_cells(right)))
    return comments if differ(theirs, ours, SAVING_ERROR).any() else []


def _restore(paper: Paper, area: Area, row: int, right: Sequence[Value]) -> str:
    cell = area.cell(row)
    comment = paper.say("changed_data", cell, found=paper.workbook.value(cell), expected=right[row])
    paper.workbook.overwrite(area, list(right))
    paper.workbook.evaluate()
    return comment
