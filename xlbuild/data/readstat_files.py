"""SPSS, Stata and SAS files, through pyreadstat."""

import io
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pyreadstat

from xlbuild import limits
from xlbuild.data.cells import text_of
from xlbuild.data.codebook import Codebook, SavedColumn, labels_by_key
from xlbuild.data.grid import enforce_size
from xlbuild.errors import XlbuildError
from xlbuild.lesson.schema import Data
from xlbuild.system.files import read_file


def read_columns(content: bytes, name: str, reader: str, options: Data) -> list[SavedColumn]:
    read = getattr(pyreadstat, f"read_{reader}")
    settings: dict[str, Any] = {"output_format": "dict"}
    if options.encoding and reader != "por":
        settings["encoding"] = options.encoding
    if reader == "sav":
        settings["user_missing"] = True  # they keep their codes, so that a lesson can keep them
    _, about = read(io.BytesIO(content), metadataonly=True, **settings)
    width = max(1, len(about.column_names))
    enforce_size(about.number_rows or 0, width, name)
    # Some formats do not state their length.
    most_rows = min(limits.ROWS, limits.TABLE_CELLS // width)
    cells, about = read(io.BytesIO(content), row_limit=most_rows + 1, **settings)
    enforce_size(max(map(len, cells.values()), default=0), width, name)
    if reader == "sas7bdat":
        _reject_misaligned_rows(cells, name)
    value_labels = about.variable_value_labels
    if reader in ("sas7bdat", "xport") and options.file:
        value_labels = _catalogued_labels(Path(options.file), about.variable_to_label)
    columns = []
    for column, label in zip(about.column_names, about.column_labels, strict=True):
        missing = [(span["lo"], span["hi"]) for span in about.missing_ranges.get(column, [])]
        codebook = Codebook(labels_by_key(value_labels.get(column, {})), missing=missing)
        is_single = about.readstat_variable_types[column] == "float"
        plain = [_plain(cell, is_single) for cell in cells[column]]
        columns.append(SavedColumn(column, text_of(label), plain, codebook))
    return columns


def _reject_misaligned_rows(cells_by_column: dict[str, list[Any]], name: str) -> None:
    """ReadStat reads some SAS pages at the wrong byte offset, which yields subnormal numbers."""
    for column, cells in cells_by_column.items():
        for row_number, cell in enumerate(cells, 1):
            if isinstance(cell, float) and 0 < abs(cell) < sys.float_info.min:
                raise XlbuildError(
                    f'{name}, row {row_number}, column "{column}": the value decodes as '
                    f"{cell:.3g}, so this file's row layout cannot be read reliably. Export the "
                    "data from SAS as CSV or .xpt."
                )


def _plain(cell: Any, is_single_precision: bool) -> float | str | None:
    if not isinstance(cell, int | float):
        return None if cell is None else str(cell)
    if cell != cell:  # NaN
        return None
    # Stata stores 5.8 as 5.80000019, unless it is told otherwise.
    return float(str(np.float32(cell)) if is_single_precision else cell)


def _catalogued_labels(path: Path, formats: dict[str, str]) -> dict[str, dict[Any, str]]:
    """SAS keeps value labels in a catalogue beside the data."""
    for catalogue in (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")):
        if formats and catalogue.is_file():
            content = io.BytesIO(read_file(catalogue))
            try:
                _, about = pyreadstat.read_sas7bcat(content, output_format="dict")
            except pyreadstat.ReadstatError as error:
                raise XlbuildError(
                    f"The value labels in {catalogue.name} cannot be read ({error}). Move that "
                    "file to another folder, and give the labels with --levels."
                ) from None
            return {column: about.value_labels.get(name, {}) for column, name in formats.items()}
    return {}
