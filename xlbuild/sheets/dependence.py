"""Which fields follow the cells that Solver changes.

At each of Solver's trials a spreadsheet works out every cell that could have changed. So a field
that needs only the data must not so much as mention a cell that follows the coefficients.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

from xlbuild.sheets.page import Page
from xlbuild.workbook.description import Field, Look, Sheet
from xlbuild.workbook.references import precedents

Name = tuple[str, str]
"""The keys of a page and of a field."""
Solvers = frozenset[str]
"""The keys of some pages that Solver runs on."""
NONE = Solvers()


class _Formulas(NamedTuple):
    """All that matters of a page, in a form that a whole class's workbooks share."""

    key: str
    neighbours: tuple[tuple[str, str], ...]
    by_name: tuple[tuple[str, str], ...]
    changing: tuple[str, ...]
    users: tuple[str, ...]


def formulas_of(field: Field) -> str:
    if field.origin:
        return field.textbook
    own = field.formula if isinstance(field.formula, str) else " ".join(field.formula or ())
    return f"{own} {field.tail.formula}" if field.tail else own


def solvers_followed(pages: Iterable[tuple[Page, list[Sheet]]]) -> Mapping[Name, Solvers]:
    """For each field that follows any."""
    return _trace(tuple(_summary(page, sheets) for page, sheets in pages))


def _summary(page: Page, sheets: list[Sheet]) -> _Formulas:
    fields = [field for sheet in sheets for field in sheet.fields()]
    # What a student is to write will follow the coefficients too.
    to_write = [field for field in fields if field.look is Look.EXERCISE]
    return _Formulas(
        page.plan.key,
        tuple(page.neighbours.items()),
        tuple((field.name, formulas_of(field)) for field in fields if field.formula),
        tuple(field.name for field in (*sheets[0].changing, *to_write)),
        tuple(field.name for field in fields if field.origin),
    )


@lru_cache(maxsize=4)
def _trace(pages: tuple[_Formulas, ...]) -> dict[Name, Solvers]:
    readers: dict[Name, list[Name]] = defaultdict(list)
    for page in pages:
        neighbours, users = dict(page.neighbours), [(page.key, name) for name in page.users]
        for name, formula in page.by_name:
            for source in precedents(formula, page.key, neighbours):
                readers[source].append((page.key, name))
            # A user's formula is withheld whenever anything on its page is.
            readers[page.key, name] += users
    followed: dict[Name, Solvers] = {}
    for page in pages:
        reached = [(page.key, name) for name in page.changing]
        for field in reached:
            if page.key not in (so_far := followed.get(field, NONE)):
                followed[field] = so_far | {page.key}
                reached += readers[field]
    return followed
