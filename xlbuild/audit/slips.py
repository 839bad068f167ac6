"""What the audit has to say about a cell."""

from collections.abc import Mapping
from typing import NamedTuple

from xlbuild.workbook.area import Area


class Slip(NamedTuple):
    kind: str
    """Also the key of its sentence."""
    cell: Area
    details: Mapping[str, object] = {}
    is_fault: bool = True
    """False for what may well be meant. That is a note, and the check still passes."""
