"""CSV files that open safely in a spreadsheet, and zips of workbooks."""

import csv
import io
import zipfile
from collections.abc import Iterable, Mapping, Sequence

STARTS_A_FORMULA = ("=", "+", "-", "@", "\t", "\r")
READABLE_FILE = 0o100644 << 16


def csv_bytes(rows: Iterable[Sequence[object]], separator: str = ",") -> bytes:
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([_inert(cell) for cell in row] for row in rows)
    content = text.getvalue()
    # Excel reads UTF-8 only after a byte-order mark, which some importers dislike.
    return content.encode("ascii" if content.isascii() else "utf-8-sig", "replace")


def zip_bytes(files: Mapping[str, bytes]) -> bytes:
    """Workbooks are compressed already."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, file in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = READABLE_FILE
            archive.writestr(entry, file)
    return content.getvalue()


def _inert(cell: object) -> object:
    # A lone dash is no formula, and Moodle's upload repeats one for "never".
    is_live = isinstance(cell, str) and cell.startswith(STARTS_A_FORMULA) and cell != "-"
    return f"'{cell}" if is_live else cell
