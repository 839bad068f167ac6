"""Formats diagnostics as findings: a few of each kind in full, and the rest by address."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from xlbuild.audit.slips import Slip
from xlbuild.lesson.wording import Words
from xlbuild.workbook.reading.saved import SavedWorkbook

MAX_MESSAGES_PER_KIND = 3
MAX_LISTED_CELLS = 10
SINGLE_MESSAGE_KINDS = frozenset(["broken_constraint", "infeasible"])
"""Their messages would differ only in the address."""


@dataclass(frozen=True)
class Finding:
    kind: str
    cell: str
    message: str
    other_cells: list[str] = field(default_factory=list)
    """Every further cell of this kind that has no finding of its own."""


def format_findings(
    workbook: SavedWorkbook, diagnostics: Iterable[Slip], words: Words, is_secret: bool
) -> Iterator[Finding]:
    """Group `diagnostics` by kind. With `is_secret`, no message gives an optimal value."""
    by_kind: dict[str, list[Slip]] = defaultdict(list)
    for diagnostic in diagnostics:
        by_kind[diagnostic.kind].append(diagnostic)
    for kind, group in by_kind.items():
        message_count = 1 if kind in SINGLE_MESSAGE_KINDS else MAX_MESSAGES_PER_KIND
        findings = []
        for _, cell, details, _ in group[:message_count]:
            address = workbook.where(cell)
            key = f"{kind}_unsaid" if is_secret and "best" in details else kind
            message = words.say("faults", key, cell=address, **details)
            findings.append(Finding(kind.removesuffix("_in_model"), address, message))
        remaining = (workbook.where(diagnostic.cell) for diagnostic in group[message_count:])
        if other_cells := list(dict.fromkeys(remaining)):
            message = f"{findings[-1].message} {_format_other_cells(other_cells, words)}"
            findings[-1] = replace(findings[-1], message=message, other_cells=other_cells)
        yield from findings


def _format_other_cells(addresses: list[str], words: Words) -> str:
    key = "other_cells" if len(addresses) <= MAX_LISTED_CELLS else "many_other_cells"
    listed = ", ".join(addresses[:MAX_LISTED_CELLS])
    return words.say("faults", key, cells=listed, count=f"{len(addresses):,}")
