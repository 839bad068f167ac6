"""Rectangles of cells: how they meet, join and move."""

from bisect import bisect_left

from xlbuild.workbook.area import Area


def columns_within(places: list[tuple[int, int]], area: Area) -> list[tuple[int, int]]:
    """Those of a sorted list of sheets and columns that an area crosses."""
    first = bisect_left(places, (area.sheet, area.column))
    return places[first : bisect_left(places, (area.sheet, area.column + area.width))]


def hull(one: Area, other: Area) -> Area:
    top, left = min(one.row, other.row), min(one.column, other.column)
    bottom = max(one.row + one.height, other.row + other.height)
    right = max(one.column + one.width, other.column + other.width)
    return Area(one.sheet, top, left, bottom - top, right - left)


def overlap(one: Area, other: Area) -> Area | None:
    top, left = max(one.row, other.row), max(one.column, other.column)
    bottom = min(one.row + one.height, other.row + other.height)
    right = min(one.column + one.width, other.column + other.width)
    is_empty = one.sheet != other.sheet or top >= bottom or left >= right
    return None if is_empty else Area(one.sheet, top, left, bottom - top, right - left)


def moved(area: Area, down: int) -> Area:
    return area._replace(row=area.row + down)


def spelled(cells: list[Area]) -> str:
    """Such as B2:B4,D7. Neighbours join into rows, and rows into blocks."""
    rows = _joined(cells, down=0, across=1)
    blocks = _joined(rows, down=1, across=0)
    return ",".join(block.address() for block in blocks)


def _joined(areas: list[Area], down: int, across: int) -> list[Area]:
    by_next_piece: dict[Area, Area] = {}
    for area in sorted(areas):
        whole = by_next_piece.pop(area, area).through(area)
        by_next_piece[area._replace(row=area.row + down, column=area.column + across)] = whole
    return sorted(by_next_piece.values())
