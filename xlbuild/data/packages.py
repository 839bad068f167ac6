"""Tables from the files of statistical packages: SPSS, Stata, SAS and R."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from xlbuild.data.cells import text_of
from xlbuild.data.codebook import SavedColumn
from xlbuild.data.table import DataTable, choose_table
from xlbuild.errors import XlbuildError, summary
from xlbuild.lesson.schema import Data

READING_SECONDS = 300


class PackageFormat(NamedTuple):
    program: str
    reader: str
    suffixes: tuple[str, ...]
    signatures: tuple[bytes, ...] = ()


FORMATS = [
    PackageFormat("SPSS", "sav", (".sav", ".zsav"), (b"$FL2@(#)", b"$FL3@(#)")),
    PackageFormat("SPSS", "por", (".por",)),
    PackageFormat("Stata", "dta", (".dta",), (b"<stata_dta>",)),
    PackageFormat("SAS", "sas7bdat", (".sas7bdat",), (bytes(12) + b"\xc2\xea\x81\x60",)),
    PackageFormat("SAS", "xport", (".xpt",), (b"HEADER RECORD*******LIB",)),
    PackageFormat("R", "rdata", (".rda", ".rdata", ".rds"), (b"RDX2\nX\n", b"RDX3\nX\n")),
]


class _Request(NamedTuple):
    content: bytes
    name: str
    kind: PackageFormat
    options: Data


def package_format(content: bytes, name: str) -> PackageFormat | None:
    suffix, start = Path(name).suffix.lower(), content[:200]
    if suffix == ".dta" and b"\0" not in start and not start.startswith(b"<"):
        return None  # some textbooks give plain text this ending
    by_suffix = (kind for kind in FORMATS if suffix in kind.suffixes)
    by_signature = (kind for kind in FORMATS if start.startswith(kind.signatures))
    return next(by_signature, None) or next(by_suffix, None)


def read_package_table(
    content: bytes, name: str, kind: PackageFormat, options: Data, wanted: Sequence[object]
) -> DataTable:
    """The readers run in a process of their own, since a damaged file can crash or hang them."""
    from xlbuild.system.workers import share_out

    if options.range:
        raise XlbuildError(f"{name} has no cell addresses. Leave out --range, or use a filter.")
    request = _Request(content, name, kind, options)
    (found,) = share_out(_read, [request], 1, seconds=READING_SECONDS, if_lost=_unreadable)
    if isinstance(found, XlbuildError):
        raise found
    tables = [_table(title, columns, options) for title, columns in found.items()]
    return choose_table([table for table in tables if table.rows], name, wanted)


def _read(request: _Request) -> dict[str, list[SavedColumn]] | XlbuildError:
    content, name, kind, options = request
    try:
        if kind.program == "R":
            from xlbuild.data.r_files import read_frames

            return read_frames(content, name, options)
        from xlbuild.data.readstat_files import read_columns

        return {name: read_columns(content, name, kind.reader, options)}
    except XlbuildError, ImportError:
        raise
    except Exception as error:  # on bad bytes, the readers raise errors of every kind
        return _unreadable(request, summary(error))


def _unreadable(request: _Request, reason: str) -> dict[str, list[SavedColumn]] | XlbuildError:
    program = request.kind.program
    return XlbuildError(
        f"{request.name} is damaged, or is not a data file from {program} ({reason}). Save it "
        f"again in {program}, or as CSV. If only its letters are at fault, give --encoding."
    )


def _table(title: str, columns: list[SavedColumn], options: Data) -> DataTable:
    rows = [list(row) for row in zip(*(column.cells for column in columns), strict=True)]
    return DataTable(
        title,
        [text_of(column.name) or f"Column {at}" for at, column in enumerate(columns, 1)],
        rows,
        list(range(1, len(rows) + 1)),
        options=options,
        labels={at: column.label for at, column in enumerate(columns) if column.label},
        codebooks={at: column.codebook for at, column in enumerate(columns)},
    )
