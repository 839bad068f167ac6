"""The keys of a template that the page has a control for, and how their values are typed.

A text that is not understood is kept as typed, for the template's own rules to refuse.
"""

import csv
import io
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

from xlbuild.data.cells import reading_of, text_of
from xlbuild.lesson.load import Raw
from xlbuild.lesson.options import split_labels, split_list
from xlbuild.lesson.schema import Question, Template, spelled_out

KeyPath = tuple[str | int, ...]
LISTS = ("models", "questions")
DEFAULTS: Raw = spelled_out(Template())
DEFAULTS["questions"] = spelled_out(Question(text=""))


class Codec(NamedTuple):
    read: Callable[[list[str]], Any]
    """None takes the key away."""
    show: Callable[[Any], Any] = lambda value: "" if value is None else _as_typed(value)


def _as_typed(value: Any) -> str:
    if isinstance(value, dict):
        value = [f"{code}:{label}" for code, label in value.items()]
    if not isinstance(value, list):
        return value if isinstance(value, str) else text_of(value)
    entries = []
    for entry in value:
        line = io.StringIO()
        csv.writer(line, lineterminator="").writerow([text_of(entry)])
        entries.append(line.getvalue())
    return ", ".join(entries)


def _number(text: str) -> Any:
    reading = reading_of(text.strip())
    number = reading.preferring("point") if reading else None
    if not reading or number is None:
        return text.strip() or None
    number = number / 100 if reading.sign == "%" else number
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def _one_or_several(values: list[str]) -> Any:
    """Tick boxes come with an empty value too. Their list says that the rest are the others."""
    chosen = values[0] if len(values) == 1 else list(filter(None, values))
    return chosen or None


TEXT = Codec(lambda values: values[0] if values[0].strip() else None)
WORD = Codec(lambda values: values[0].strip() or None)
NUMBER = Codec(lambda values: _number(values[0]))
NUMBERS = Codec(lambda values: list(map(_number, values[0].replace(",", " ").split())) or None)
VALUES = Codec(lambda values: split_list(values[0]) or None)
LABELS = Codec(lambda values: split_labels(values[0]) or values[0].strip() or None)
TICK = Codec(lambda values: bool(values[0]), bool)
YES_OR_NO = Codec(lambda values: {"TRUE": True, "FALSE": False}.get(values[0]))
SEVERAL = Codec(lambda values: list(filter(None, values)), lambda value: list(value or []))
ONE_OR_SEVERAL = Codec(_one_or_several)
LINES = Codec(
    lambda values: [line.strip() for line in values[0].split("\n") if line.strip()] or None,
    lambda value: "\n".join(value or []),
)


class Control(NamedTuple):
    label: str
    step: str
    codec: Codec = TEXT


CONTROLS = {
    "data/sheet": Control("Worksheet", "data"),
    "data/range": Control("Cells", "data", WORD),
    "data/header": Control("First row", "data", YES_OR_NO),
    "data/decimal": Control("Decimal mark", "data"),
    "data/encoding": Control("Encoding", "data", WORD),
    "data/skip_rows": Control("Rows to leave out", "data", NUMBERS),
    "data/keep_rows": Control("Rows that are not totals", "data", NUMBERS),
    "data/missing": Control("Codes for missing", "data", VALUES),
    "data/not_missing": Control("Values that are not missing", "data", VALUES),
    "data/source": Control("Credit for the data", "data"),
    "data/simulated": Control("The data is simulated", "data", TICK),
    "variables/*/type": Control("Treat as", "data"),
    "variables/*/levels": Control("Names for values", "data", LABELS),
    "variables/*/order": Control("Order", "data", VALUES),
    "variables/*/reference": Control("Reference value", "data", WORD),
    "outcome/column": Control("Outcome", "model"),
    "outcome/event": Control("Event", "model", ONE_OR_SEVERAL),
    "outcome/against_rest": Control("Against all other values", "model", TICK),
    "outcome/trials": Control("Out of", "model"),
    "outcome/failures": Control("Count of the others", "model"),
    "data/weight": Control("Cases in each row", "model"),
    "data/holdout": Control("Rows to test on", "model", WORD),
    "models/*/name": Control("Name", "model"),
    "models/*/predictors": Control("Predictors", "model", SEVERAL),
    "models/*/terms": Control("More terms", "model"),
    "sheets": Control("Sheets", "sheets", SEVERAL),
    "models/*/sheets": Control("Sheets", "sheets", SEVERAL),
    "settings/confidence": Control("Confidence level", "sheets", NUMBER),
    "settings/cutoff": Control("Cutoff", "sheets", NUMBER),
    "settings/room": Control("Room for more rows", "sheets", NUMBER),
    "settings/rescale": Control("Round units for Solver", "sheets", TICK),
    "settings/true_positive": Control("Value of a true positive", "sheets", NUMBER),
    "settings/false_positive": Control("Value of a false positive", "sheets", NUMBER),
    "settings/false_negative": Control("Value of a false negative", "sheets", NUMBER),
    "settings/true_negative": Control("Value of a true negative", "sheets", NUMBER),
    "title": Control("Title", "look"),
    "course": Control("Course", "look"),
    "description": Control("What it is about", "look"),
    "instructions": Control("Your instructions", "look"),
    "variables/*/label": Control("Label", "look"),
    "variables/*/unit": Control("Unit", "look"),
    "style/accent": Control("Headings", "look"),
    "style/input": Control("Cells to change", "look"),
    "style/formula": Control("Formulas", "look"),
    "style/objective": Control("Objective", "look"),
    "style/palette": Control("Charts", "look", SEVERAL),
    "style/font": Control("Font", "look", WORD),
    "style/paper": Control("Paper", "look"),
    "show/hints": Control("Hints over formulas to write", "look", TICK),
    "show/ticks": Control("Ticks for right formulas", "look", TICK),
    "show/status": Control("Whether Solver is done", "look", TICK),
    "show/readings": Control("Results in words", "look", TICK),
    "questions/*/text": Control("Question", "questions", Codec(lambda values: values[0])),
    "questions/*/answer": Control("Answer", "questions", WORD),
    "questions/*/points": Control("Points", "questions", NUMBER),
    "questions/*/model": Control("About the model", "questions"),
    "questions/*/choices": Control("Choices", "questions", LINES),
    "questions/*/model_answer": Control("Model answer", "questions"),
    "questions/*/decimals": Control("Decimals", "questions", NUMBER),
    "questions/*/tolerance": Control("Tolerance", "questions", NUMBER),
    "questions/*/share": Control("34.3 means 0.343", "questions", YES_OR_NO),
    "questions/*/keep": Control("It is still right: keep it", "questions", TICK),
}
SET_BY_DROPPING = ("data/file", "data/bundled", "data/url", "data/sha256", "style/logo")
NOT_FOR_EDITING = ("format", "calculator")
HIDDEN_QUESTION_KEYS = ("basis", "kept_for", "written_for")


def name_of(*path: str | int) -> str:
    return "/".join(quote(str(part), safe="") for part in path)


def path_of(name: str) -> KeyPath:
    parts = list(map(unquote, name.split("/")))
    if parts[0] in LISTS and len(parts) > 1 and parts[1].isdecimal():
        return (parts[0], int(parts[1]), *parts[2:])
    return tuple(parts)


def control_for(name: str) -> Control | None:
    parts = name.split("/")
    if len(parts) == 3:
        parts[1] = "*"
    return CONTROLS.get("/".join(parts))


def value_at(keys: Raw, path: KeyPath) -> Any:
    """The template's default, where the key is not set."""
    found: Any = keys
    for part in path:
        try:
            found = found[part]
        except KeyError, IndexError, TypeError:
            if len(path) == 3:
                return DEFAULTS["questions"].get(path[2]) if path[0] == "questions" else None
            return None if keys is DEFAULTS else value_at(DEFAULTS, path)
    return found


def set_value(keys: Raw, path: KeyPath, value: Any) -> None:
    """None takes the key away, and any section that this leaves empty."""
    first, *rest = path
    if not rest and value is None:
        keys.pop(str(first), None)
    elif not rest:
        keys[str(first)] = value
    elif first in LISTS:
        rows, (number, *within) = keys.get(str(first), []), rest
        if isinstance(number, int) and number < len(rows) and rows[number] is not None:
            set_value(rows[number], tuple(within), value)
    else:
        set_value(keys.setdefault(str(first), {}), tuple(rest), value)
        if not keys[str(first)]:
            del keys[str(first)]


def keys_without_control(keys: Raw) -> Iterator[KeyPath]:
    for key, value in keys.items():
        paths: list[KeyPath] = [(key,)]
        if key in LISTS:
            paths = [(key, number, own) for number, row in enumerate(value) for own in row or ()]
        elif key == "variables":
            paths = [(key, column, own) for column, entry in value.items() for own in entry]
        elif isinstance(value, dict) and key != "wording":
            paths = [(key, own) for own in value]
        for path in paths:
            if key == "questions" and path[-1] in HIDDEN_QUESTION_KEYS:
                continue
            name = name_of(*path)
            if not (control_for(name) or name in (*SET_BY_DROPPING, *NOT_FOR_EDITING)):
                yield path


def dotted(path: KeyPath) -> str:
    """As messages and the manual spell a key."""
    parts = (f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in path)
    return "".join(parts).removeprefix(".")
