"""`new`: a short, commented template to start from."""

from dataclasses import dataclass
from pathlib import Path
from typing import Unpack

from xlbuild.commands.guessing import COUNT_OPTIONS, ColumnSummary, complete, summarise_all
from xlbuild.commands.opening import find_applicable_questions, open_lesson
from xlbuild.data.source import open_source
from xlbuild.errors import XlbuildError
from xlbuild.lesson.data_options import data_options
from xlbuild.lesson.json_schema import json_schema
from xlbuild.lesson.load import load, locate
from xlbuild.lesson.options import Options, as_template
from xlbuild.lesson.wording import WORDING_FILE
from xlbuild.lesson.writing import write_out
from xlbuild.sheets.catalogue import KINDS
from xlbuild.system.output import Output


@dataclass(frozen=True)
class NewTemplate:
    path: Path
    columns: list[ColumnSummary]
    notes: list[str]


def new_template(
    path: str | Path,
    *,
    based_on: str | None = None,
    force: bool = False,
    **options: Unpack[Options],
) -> NewTemplate:
    """Write a template that builds as it stands."""
    path = Path(path)
    if path.suffix.lower() != ".toml":
        raise XlbuildError(f"A template's name must end in .toml, such as {path.stem}.toml.")
    if based_on and locate(based_on).resolve() == path.resolve():
        raise XlbuildError(f"{path} cannot be made from itself. Choose another name.")
    data = options.get("data")
    names_a_file = isinstance(data, str | Path) and data != ""
    only_a_lesson = based_on and (data is None or isinstance(data, str))
    if not (names_a_file or only_a_lesson):
        raise XlbuildError("Give a data file with --data FILE, or a lesson with --from LESSON.")
    columns, notes = list[ColumnSummary](), list[str]()
    if names_a_file:
        table = open_source(data_options(load(based_on, as_template(options)))).table
        grouped = any(options.get(key) not in (None, "none") for key in COUNT_OPTIONS)
        columns = summarise_all(table, grouped)
        if based_on:
            open_lesson(based_on, options)
        else:
            options, notes = complete(options, columns)
    holds = {
        column.name: f"{column.holds} ({column.label})" if column.label else column.holds
        for column in columns
    }
    lesson = load(based_on, as_template(options))
    selection = find_applicable_questions(lesson, options)
    _save(path, write_out(selection.apply(lesson), path, holds, KINDS), force)
    return NewTemplate(path, columns, [*notes, *selection.notes])


def export_file(what: str, path: Path, force: bool) -> None:
    if what not in ("wording", "schema"):
        raise XlbuildError(f'Export "wording" or "schema", not "{what}".')
    _save(path, json_schema(KINDS) if what == "schema" else WORDING_FILE.read_text("utf-8"), force)


def _save(path: Path, text: str, force: bool) -> None:
    if path.exists() and not force:
        raise XlbuildError(f"{path} exists. Choose another name, or give --force to replace it.")
    with Output(path.parent, [path.name], [], force, own=[path.name]).staging() as stage:
        (stage / path.name).write_text(text, encoding="utf-8")
