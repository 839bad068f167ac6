"""Turns {name} references into addresses.

{odds}        a cell; or a column, taken in the same row where rows correspond, else whole
{odds:all}    the whole column          {odds:3}, {odds:3-9}   rows of it, from 1
{cov:2,3}     one cell of a wide field  {odds:prev}            the row above
{x1..x3}      from one field to another {mle.b0}               a field of another sheet
{odds:room}   with its spare rows       {odds:header}          the cell above the first row
{h0:column}   down to the sheet's end   {h0:to_end}            as many rows of that as {end} says
"""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from xlbuild.errors import XlbuildError, suggestion
from xlbuild.workbook.area import LAST_ROW, Area, letters, sheet_prefix

NAME_PREFIX = "xlbuild_"
STRING = r'"(?:[^"]|"")*"'
REFERENCE = r"\{[^{}]*\}"
STRING_OR_REFERENCE = re.compile(f"({STRING}|{REFERENCE})")
PARTS = re.compile(
    r"\{(?:(?P<sheet>\w+)\.)?(?P<first>\w+)(?:\.\.(?P<last>\w+))?"
    r"(?::(?:(?P<word>all|prev|room|column|header)|to_(?P<until>\w+)"
    r"|(?P<row>[0-9]{1,7})(?:-(?P<to>[0-9]{1,7})|,(?P<at>[0-9]+))?))?\}"
)
NEWER_FUNCTIONS = re.compile(
    r"(?<![\w.])(NORM\.(?:S\.)?(?:DIST|INV)|CHISQ\.(?:DIST|INV)\.RT|T\.INV\.2T|RANK\.(?:AVG|EQ)"
    r"|(?:STDEV|VAR|COVARIANCE)\.[SP]|(?:PERCENTILE|QUARTILE)\.INC|BINOM\.DIST)\("
)


class Place(NamedTuple):
    area: Area
    rows_are: str = ""
    """Equal for columns whose rows correspond; empty for a single cell."""
    in_use: str = ""
    """A reference to how many of its rows are in use, if that can change."""
    is_working: bool = False


class Target(NamedTuple):
    area: Area
    moves: bool = False
    """Whether it moves down with the row of the formula; the area is then the first row's."""
    in_use: Area | None = None
    """The cell that says how many of the area's rows are meant."""


class Resolved(NamedTuple):
    """A formula, cut at each row number that moves as it is filled down."""

    pieces: list[str]
    first_rows: list[int]
    leaves_sheet: bool
    follows_data: bool

    def at(self, offset: int) -> str:
        text = self.pieces[0]
        for at, row in enumerate(self.first_rows, 1):
            text += f"{row + offset}{self.pieces[at]}"
        return text


def defined_name(sheet_key: str, field_name: str) -> str:
    """The hidden name that finds a field again after rows are inserted or sheets renamed."""
    return f"{NAME_PREFIX}{sheet_key}_{field_name}".lower()


def precedents(formula: str, key: str, neighbours: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """The sheet key and field name of each reference in a formula."""
    for sheet, name in _names_in(formula):
        yield neighbours.get(sheet, sheet or key), name


@lru_cache(maxsize=2048)
def _names_in(formula: str) -> list[tuple[str, str]]:
    found = filter(None, map(PARTS.fullmatch, STRING_OR_REFERENCE.findall(formula)))
    names = ((parts["sheet"] or "", parts[end]) for parts in found for end in ("first", "last"))
    return [(sheet, name) for sheet, name in dict.fromkeys(names) if name]


def with_references_apart(formula: str, change: Callable[[str], str]) -> str:
    """Apply a change meant for Excel's own syntax, in which braces would hold an array."""
    parts = STRING_OR_REFERENCE.split(formula)
    stand_ins = {f"{NAME_PREFIX}{at}_": part for at, part in enumerate(parts) if part[:1] == "{"}
    plain = (f"{NAME_PREFIX}{at}_" if part[:1] == "{" else part for at, part in enumerate(parts))
    changed = change("".join(plain))
    return re.sub(
        rf"{STRING}|{NAME_PREFIX}\d+_", lambda one: stand_ins.get(one[0], one[0]), changed
    )


class References:
    def __init__(self, sheet_names: list[str]) -> None:
        self.sheet_names = sheet_names
        self.places: dict[str, dict[str, Place]] = {}
        """By sheet key and field name. Several sheets may share a key, and so their names."""
        self._neighbours: dict[str, Mapping[str, str]] = {}
        self._targets: dict[tuple[str, str, str], Target] = {}
        self._addresses: dict[tuple[Area, int], str] = {}

    def add(self, key: str, neighbours: Mapping[str, str], name: str, place: Place) -> None:
        self.places.setdefault(key, {})[name.lower()] = place
        self._neighbours[key] = neighbours

    def target(self, reference: str, key: str, rows_are: str = "") -> Target:
        if (asked := (reference, key, rows_are)) not in self._targets:
            self._targets[asked] = self._look_up(*asked)
        return self._targets[asked]

    def _look_up(self, reference: str, key: str, rows_are: str) -> Target:
        parts = PARTS.fullmatch(reference)
        if not parts:
            raise XlbuildError(
                f"{reference} is neither a column that the lesson uses nor a reference such as "
                "{odds}, {odds:all} or {mle.b0}."
            )
        home = self._key_of(parts["sheet"], key, reference) if parts["sheet"] else key
        first = self._find(home, parts["first"])
        area = first.area
        if parts["last"]:
            last = self._find(home, parts["last"]).area
            area = area.through(last)
            if area.height < 1 or area.width < 1 or last.sheet != area.sheet:
                raise XlbuildError(f"{reference}: put the two names in the sheet's order.")
        if parts["row"]:
            return Target(_part_of(area, parts))
        if parts["word"] == "header":
            return Target(area.rows(-1, 1))
        if parts["until"] or parts["word"] == "column":
            until = self._find(key, parts["until"]).area if parts["until"] else None
            return Target(area._replace(height=LAST_ROW - area.row), in_use=until)
        same_rows = rows_are != "" and rows_are == first.rows_are
        if parts["word"] == "prev":
            if not same_rows:
                raise XlbuildError(f"{reference}: only a column has a row above.")
            return Target(area.rows(-1, 1), moves=True)
        if same_rows and not parts["word"]:
            return Target(area.rows(0, 1), moves=True)
        if first.in_use and parts["word"] != "room":
            return Target(area, in_use=self.target(first.in_use, home).area)
        return Target(area)

    def address(self, area: Area) -> str:
        return sheet_prefix(self.sheet_names[area.sheet]) + area.address(fixed=True)

    def resolve(
        self, formula: str, key: str, sheet: int, rows_are: str = "", for_engine: bool = False
    ) -> Resolved:
        """A formula that stands on this sheet, whose bare names are those of `key`."""
        pieces, first_rows, leaves_sheet, follows_data = [""], [], False, False
        for token in STRING_OR_REFERENCE.split(formula):
            if token.startswith('"'):
                pieces[-1] += token
            elif not token.startswith("{"):
                pieces[-1] += NEWER_FUNCTIONS.sub(r"_xlfn.\1(", token) if "." in token else token
            else:
                area, moves, count = self.target(token, key, rows_are)
                leaves_sheet |= area.sheet != sheet or (count or area).sheet != sheet
                if count:
                    follows_data = True
                    pieces[-1] += self._following(area, count, sheet, for_engine)
                elif moves:
                    pieces[-1] += self._prefix(area, sheet) + letters(area.column)
                    pieces += [f":{letters(area.corners[3])}", ""] if area.width > 1 else [""]
                    first_rows += [area.row + 1] * min(2, area.width)
                else:
                    pieces[-1] += self._fixed(area, sheet)
        return Resolved(pieces, first_rows, leaves_sheet, follows_data)

    def _following(self, area: Area, count: Area, sheet: int, for_engine: bool) -> str:
        """An area's first rows. OFFSET would be recalculated at every one of Solver's trials."""
        first, rows = self._fixed(area.cell(0), sheet), self._fixed(count, sheet)
        if for_engine:  # it has no range that ends in a function
            return f"OFFSET({first},0,0,{rows},{area.width})"
        if area.sheet != sheet:  # Gnumeric has none that starts with another sheet's cell
            first = f"INDEX({self._fixed(area._replace(width=1), sheet)},1)"
        last_column = area._replace(column=area.corners[3], width=1)
        return f"{first}:INDEX({self._fixed(last_column, sheet)},{rows})"

    def _fixed(self, area: Area, sheet: int) -> str:
        if (area, sheet) not in self._addresses:
            self._addresses[area, sheet] = self._prefix(area, sheet) + area.address(fixed=True)
        return self._addresses[area, sheet]

    def _prefix(self, area: Area, sheet: int) -> str:
        return "" if area.sheet == sheet else sheet_prefix(self.sheet_names[area.sheet])

    def _key_of(self, name: str, key: str, reference: str) -> str:
        neighbours = self._neighbours.get(key, {})
        if neighbours.get(name, name) not in self.places:
            hint = suggestion(name, neighbours)
            raise XlbuildError(f'{reference}: there is no sheet "{name}". {hint}')
        return neighbours.get(name, name)

    def _find(self, key: str, name: str) -> Place:
        named = self.places.get(key, {})
        if name.lower() not in named:
            in_view = [one for one, place in named.items() if not place.is_working]
            hint = suggestion(name, in_view, most=len(in_view))
            raise XlbuildError(f"nothing is called {{{name}}}. {hint}")
        return named[name.lower()]


def _part_of(area: Area, parts: re.Match[str]) -> Area:
    top, bottom = int(parts["row"]), int(parts["to"] or parts["row"])
    across = int(parts["at"] or 1)
    if not (1 <= top <= bottom <= area.height and 1 <= across <= area.width):
        raise XlbuildError(f"{parts[0]}: its rows run from 1 to {area.height}.")
    rows = area.rows(top - 1, bottom - top + 1)
    return rows.cell(across - 1) if parts["at"] else rows
