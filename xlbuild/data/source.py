"""Gets the table from wherever the options say, with the credit that is its due."""

from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from xlbuild.data import download
from xlbuild.data.options import DataOptions
from xlbuild.data.packages import package_format, read_package_table
from xlbuild.data.table import DataTable, frame_table, read_table
from xlbuild.data.unsupported_formats import reject_unsupported_format
from xlbuild.data.variables import settings_by_column
from xlbuild.errors import XlbuildError, append_hint
from xlbuild.lesson import TEMPLATES
from xlbuild.system.files import read_file


class Source(NamedTuple):
    table: DataTable
    credit: str
    simulated: bool


def open_source(options: DataOptions, frame: Any = None) -> Source:
    data = options.data
    content = b""
    if frame is not None:
        table = frame_table(frame, data)
    else:
        content, name = _content(options)
        reject_unsupported_format(content, name)
        if kind := package_format(content, name):
            table = read_package_table(content, name, kind, data, _wanted(options))
        else:
            table = read_table(content, name, data, _wanted(options))
    with append_hint(table.encoding_note):
        table.settings = settings_by_column(table, options)
    if data.sha256 and download.checksum(content) != data.sha256:
        table.notes.append("This is not the very file that the lesson names, so its credit is off.")
        return Source(table, "", False)
    return Source(table, data.source, data.simulated)


def _wanted(options: DataOptions) -> list[str | int]:
    """The columns by which the table and its header are recognised."""
    outcome = options.outcome
    outcomes = outcome.column if isinstance(outcome.column, list) else [outcome.column]
    names = [*outcomes, outcome.trials, outcome.failures, options.weight, *options.predictors]
    return [name for name in names if name != ""]


def _content(options: DataOptions) -> tuple[bytes, str]:
    data = options.data
    if data.file or data.bundled:
        path = Path(data.file) if data.file else TEMPLATES / "data" / f"{data.bundled}.csv"
        return read_file(path), path.name
    if data.url and not data.sha256:
        raise XlbuildError(f"{options.where('data.url')}: an address needs its sha256 beside it.")
    if data.url:
        return download.fetch(data.url, data.sha256), Path(urlsplit(data.url).path).name
    raise XlbuildError("No data was named. Give --data FILE, or file under [data] in a template.")
