"""Undoes, in the engine only, harmless things that would hide a workbook's fields from us."""

from itertools import pairwise

from xlbuild.stored.record import Record
from xlbuild.workbook.area import Area
from xlbuild.workbook.reading.saved import SavedWorkbook
from xlbuild.workbook.references import defined_name

MOST_GAPS = 50


def restore_lost_names(workbook: SavedWorkbook, record: Record) -> bool:
    """Takes a field without a name to be where it was written. True if there was any."""
    if record.format < 2:  # it kept no places
        return False
    tabs, is_any_lost = _tabs(workbook, record), False
    for sheet in (sheet for sheet in record.sheets if sheet.tab in tabs):
        for field in sheet.fields:
            reference = workbook.names.get((None, defined_name(sheet.key, field.name)), "")
            if "#REF" not in reference and not workbook.areas_in(reference, 0):
                area = Area(tabs[sheet.tab], *field.corner, field.height, field.width)
                workbook.set_place(sheet.key, field.name, area)
                is_any_lost = True
    return is_any_lost


def _tabs(workbook: SavedWorkbook, record: Record) -> dict[str, int]:
    """By its name; or, for one that was renamed, by its standing next to the one before."""
    names, recorded = workbook.sheet_names, [sheet.tab for sheet in record.sheets]
    tabs = {tab: names.index(tab) for tab in recorded if tab in names}
    for before, tab in pairwise(recorded):
        if tab not in tabs and before in tabs:
            beside = tabs[before] + 1
            # The record's own sheet comes last.
            if beside < len(names) - 1 and beside not in tabs.values():
                tabs[tab] = beside
    return tabs


def close_gaps(workbook: SavedWorkbook, record: Record) -> None:
    """Takes out empty rows that were inserted among the cases."""
    for sheet in record.sheets:
        for field in (one for one in sheet.fields if one.rows_are and one.height > 1):
            area = workbook.find(sheet.key, field.name)
            if area is None or not 0 < area.height - field.height <= MOST_GAPS:
                continue
            column = workbook.read(area._replace(width=1))
            empty = [area.row + down for down, cell in enumerate(column) if cell is None]
            gaps = [row for row in empty if workbook.is_empty_row(area.sheet, row)]
            if len(gaps) == area.height - field.height:
                for row in reversed(gaps):
                    workbook.delete_row(area.sheet, row)
                workbook.evaluate()  # what was cached took the gap for a change in the data
