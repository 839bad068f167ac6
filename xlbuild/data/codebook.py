"""What a file itself declares about a column's values."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from xlbuild.data.cells import text_of, value_key


@dataclass(frozen=True)
class Codebook:
    labels: dict[str, str] = field(default_factory=dict)
    """By the `value_key` of each code."""
    order: list[str] = field(default_factory=list)
    is_factor: bool = False
    missing: list[tuple[Any, Any]] = field(default_factory=list)
    """Ranges of numbers or of texts, with both ends."""

    def missing_among(self, cells: Sequence[Any]) -> set[int]:
        return {
            at
            for low, high in self.missing
            for at, cell in enumerate(cells)
            if isinstance(cell, str) == isinstance(low, str) and low <= cell <= high
        }

    def codes_named(self, name: object) -> list[str]:
        """A code, or else the codes that have this label."""
        key = value_key(name)
        labelled = [code for code, label in self.labels.items() if value_key(label) == key]
        return labelled if labelled and key not in self.labels else [key]

    def relabelled(self, written: dict[str, str]) -> dict[str, str]:
        labels = dict(self.labels)
        for name, label in written.items():
            labels |= dict.fromkeys(self.codes_named(name), text_of(label) or text_of(name))
        return labels


class SavedColumn(NamedTuple):
    """A column of a statistical package's file."""

    name: str
    label: str
    cells: list[Any]
    codebook: Codebook


def labels_by_key(labels: dict[Any, Any]) -> dict[str, str]:
    return {value_key(code): text_of(label) for code, label in labels.items() if text_of(label)}
