"""Writes a lesson out again as a short, commented template."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from xlbuild.errors import clip
from xlbuild.lesson import schema
from xlbuild.lesson.load import PATH_KEYS, HeldTemplate, Lesson

MOST_COLUMNS = 60


def write_out(lesson: Lesson, path: Path, columns: dict[str, str], kinds: Iterable[str]) -> str:
    """`columns` says what each of the data's columns holds."""
    import tomlkit

    raw: dict[str, Any] = msgspec.to_builtins(lesson.template)
    for section, key in PATH_KEYS:
        if place := raw.get(section, {}).get(key):
            raw[section][key] = _relative(Path(place), path.parent)
    top = {
        "format": schema.FORMAT,
        "title": f"Logistic regression: {path.stem}",
        "course": "",
        "sheets": lesson.template.sheets,
    }
    if lesson.template.calculator:
        del top["sheets"], raw["sheets"]
    body = tomlkit.dumps(_without_empties(top | raw))
    lines = [*_heading(path, columns), "", *_with_hints(body, kinds)]
    predictors = [name for model in lesson.template.models for name in model.predictors]
    if predictors and not lesson.template.variables:
        labels = {"label": "What students see", "unit": "its unit"}
        example = tomlkit.dumps({"variables": {str(predictors[0]): labels}})
        lines += ["", "# To label a column, take out the # signs:"]
        lines += [f"# {line}" for line in _lines(example)]
    return "\n".join(lines) + "\n"


def write_held(held: HeldTemplate, kinds: Iterable[str]) -> str:
    """Its keys and no others, since stating a default can differ from leaving it out."""
    import tomlkit

    body = tomlkit.dumps({"format": schema.FORMAT} | held.keys)
    heading = _heading(Path(f"{held.name}.toml"), {})
    return "\n".join([*heading, "", *_with_hints(body, kinds)]) + "\n"


def _heading(path: Path, columns: dict[str, str]) -> list[str]:
    lines = [
        f"# Build with: xlbuild build {_comment(path.name)}",
        "# The guide is docs/templates.md.",
    ]
    if columns:
        lines += ["#", "# The data's columns:"]
        for name, holds in list(columns.items())[:MOST_COLUMNS]:
            lines.append(_comment(f"#   {name}: {holds}"))
    return lines


def _with_hints(toml: str, kinds: Iterable[str]) -> list[str]:
    """Each hint goes above the first line that it explains."""
    hints = {
        "sheets": f"# Any of: {', '.join(kinds)}",
        "event": "# The value whose probability is modelled",
        "[[models]]": "# One entry for each model",
        "written_for": "# Left out if a change alters its answer. Delete the next line to keep it.",
    }
    lines = []
    for line in _lines(toml):
        if hint := hints.pop(line.partition(" = ")[0], None):
            lines.append(hint)
        lines.append(line)
    return lines


def _lines(toml: str) -> list[str]:
    # `splitlines` would also cut at characters that a TOML text may hold.
    return toml.strip("\n").split("\n")


def _without_empties(table: dict[str, Any]) -> dict[str, Any]:
    """A model keeps even an empty list of predictors, which it must have."""
    kept = {}
    for key, value in table.items():
        if isinstance(value, dict):
            value = _without_empties(value)
        elif isinstance(value, list) and all(isinstance(entry, dict) for entry in value):
            value = [_without_empties(entry) for entry in value]
        if value not in ({}, []) or key == "predictors":
            kept[key] = value
    return kept


def _comment(text: str) -> str:
    return clip("".join(filter(str.isprintable, text)), 100)


def _relative(path: Path, folder: Path) -> str:
    with suppress(ValueError):  # on Windows, another drive has no relative path
        return Path(os.path.relpath(path.resolve(), folder.resolve())).as_posix()
    return path.resolve().as_posix()
