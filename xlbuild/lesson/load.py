"""Reads a template and those that it extends, and lays a command's options over them."""

import tomllib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from xlbuild import limits
from xlbuild.errors import XlbuildError, suggestion
from xlbuild.lesson import TEMPLATES
from xlbuild.lesson.mistakes import validate
from xlbuild.lesson.schema import FORMAT, Template
from xlbuild.lesson.wording import WORDING_FILE, check_overrides
from xlbuild.system.decoding import decode_text
from xlbuild.system.files import read_file

OPTIONS = "the options"
PATH_KEYS = (("data", "file"), ("style", "logo"))

Raw = dict[str, Any]


class HeldTemplate(NamedTuple):
    """A template that is in no file. It extends nothing, and its paths count as they stand."""

    name: str
    keys: Raw


LessonSource = str | Path | HeldTemplate | None
Finder = Callable[[str, Path], Path]
"""Finds the template that `extends` names, given the folder of the one that names it."""


@dataclass(frozen=True)
class Lesson:
    name: str
    template: Template
    origins: dict[str, str] = field(default_factory=dict)
    """The file that set each key, for messages."""
    files: list[Path] = field(default_factory=list)
    has_built_in_questions: bool = False
    answers_handed_out: frozenset[str] = frozenset()
    """The formulas by which a class is marked already, so that it is too late to refuse them."""
    question_indexes: tuple[int, ...] = ()
    """Each question's index in the file, if some have been left out."""

    def where(self, key: str, number: int | None = None) -> str:
        origin = self.origins.get(key, OPTIONS)
        if origin == OPTIONS:
            return "In the options"
        if key == "questions" and number is not None and number < len(self.question_indexes):
            number = self.question_indexes[number]
        return f"{origin}: {key}" + ("" if number is None else f"[{number + 1}]")


def built_in_lessons() -> dict[str, Path]:
    return {path.stem: path for path in sorted(TEMPLATES.glob("*.toml")) if path != WORDING_FILE}


def locate(lesson: str | Path, folder: Path = Path()) -> Path:
    lessons = built_in_lessons()
    if isinstance(lesson, str) and lesson.casefold() in lessons:
        return lessons[lesson.casefold()]
    path = folder / lesson
    if path.suffix.lower() == ".toml":
        return path
    hint = suggestion(str(lesson), lessons)
    raise XlbuildError(
        f'"{lesson}" is not a built-in lesson or a .toml template. {hint} '
        "A data file goes after --data."
    )


def load(lesson: LessonSource, options: Raw | None = None) -> Lesson:
    """`options` is shaped like a template, and has the last word."""
    merged, files, name = _Merged(), [], ""
    if isinstance(lesson, HeldTemplate):
        name = lesson.name
        merged.add(lesson.keys, f"{name}.toml")
    elif lesson is not None:
        for file, raw in _layers(locate(lesson), locate, [], {}):
            merged.add(_with_paths_from(file.parent, raw), file.name)
            files.append(file)
        name = files[-1].stem
    merged.add(options or {}, OPTIONS)
    template = validate(merged.keys, "In the options")
    name = name or Path(template.data.file).stem or "lesson"
    is_built_in = bool(template.questions) and all(q.written_for for q in template.questions)
    return Lesson(name, template, merged.origins, files, is_built_in)


def flatten(path: Path, find: Finder = locate) -> tuple[HeldTemplate, list[Path]]:
    """A template and those that it extends as one, with its paths as written; and their files."""
    merged, layers = _Merged(), _layers(path, find, [], {})
    for file, raw in layers:
        merged.add(raw, file.name)
    held = HeldTemplate(path.stem, merged.keys)
    return held, [file for file, _ in layers]


def lay_over(keys: Raw, later: Raw) -> None:
    """Changes `keys` as a template that extended them would."""
    _forget_what_no_longer_applies(keys, later)
    _merge(keys, later, {}, OPTIONS)


class _Merged:
    def __init__(self) -> None:
        self.keys: Raw = {}
        self.origins: dict[str, str] = {}

    def add(self, raw: Raw, where: str) -> None:
        keys = self.keys
        _forget_what_no_longer_applies(keys, raw)
        if where == OPTIONS and "sheets" in raw:
            keys["models"] = [model | {"sheets": []} for model in keys.get("models", [])]
        _merge(keys, raw, self.origins, where)


def _is_built_in(file: Path) -> bool:
    return file in built_in_lessons().values()


def _layers(
    path: Path, find: Finder, chain: list[Path], seen: dict[Path, None]
) -> list[tuple[Path, Raw]]:
    """The files behind a template, each once, the most basic first."""
    if path.resolve() in chain:
        raise XlbuildError(f"{chain[-1].name}: extends: {path.name} ends up extending itself.")
    if path.resolve() in seen:
        return []
    seen[path.resolve()] = None
    what = f"{path.name}: templates that extend one another"
    limits.enforce(len(seen), limits.TEMPLATE_NESTING, what, "Merge some of them.")
    raw = _read(path)
    if _is_built_in(path) and ("questions" in raw or "extends" in raw):
        # A built-in lesson extends another for its data, and inherits none of its questions.
        raw["questions"] = [q | {"written_for": path.stem} for q in raw.get("questions", [])]
    parents = raw.pop("extends", [])
    layers = []
    for parent in filter(None, [parents] if isinstance(parents, str) else parents):
        try:
            found = find(parent.replace("\\", "/"), path.parent)
            read_file(found, limits.TEMPLATE_BYTES)
        except XlbuildError as error:
            raise XlbuildError(f"{path.name}: extends: {error}") from None
        layers += _layers(found, find, [*chain, path.resolve()], seen)
    return [*layers, (path, raw)]


def _read(path: Path) -> Raw:
    try:
        raw = tomllib.loads(decode_text(read_file(path, limits.TEMPLATE_BYTES), path.name).text)
    except (ValueError, RecursionError) as error:
        raise XlbuildError(
            f"{path.name} is not valid TOML: {error}. Text, and a name with a space, go in "
            "straight quotes; a formula or a Windows path in 'single quotes'; a number has no %."
        ) from None
    if isinstance(raw.get("format"), int) and raw["format"] > FORMAT:
        raise XlbuildError(
            f"{path.name}: format: this xlbuild reads format {FORMAT}, not {raw['format']}. "
            "Upgrade xlbuild."
        )
    check_overrides(validate(raw, path.name).wording, path.name)
    return raw


def _with_paths_from(folder: Path, raw: Raw) -> Raw:
    for section, key in PATH_KEYS:
        if relative := raw.get(section, {}).get(key):
            raw[section][key] = str(folder / relative.replace("\\", "/"))
    return raw


def _forget_what_no_longer_applies(merged: Raw, raw: Raw) -> None:
    """Other data must not inherit this data's credit, nor another outcome this one's event."""
    old, new = merged.get("data", {}), raw.get("data", {})
    places = ("file", "bundled", "url")
    if any(map(new.get, places)) and any(map(old.get, places)):
        # A checksum stays with its credit: it will show whether the new file is the same data.
        vouched = old.get("sha256") and new.get("file") and not new.get("source")
        credit = () if vouched else ("sha256", "source", "simulated")
        for key in (*places, "skip_rows", "keep_rows", *credit):
            old.pop(key, None)
    columns = [str(one.get("outcome", {}).get("column", "")).casefold() for one in (merged, raw)]
    if all(columns) and columns[0] != columns[1]:
        del merged["outcome"]


def _merge(merged: Raw, raw: Raw, origins: dict[str, str], where: str, prefix: str = "") -> None:
    for key, value in raw.items():
        origins[prefix + key] = where
        if isinstance(value, dict):
            _merge(merged.setdefault(key, {}), value, origins, where, f"{prefix}{key}.")
        else:
            merged[key] = value
