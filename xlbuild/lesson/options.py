"""The options that `build` and `class` share, and their place in a template."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict

if TYPE_CHECKING:
    from pandas import DataFrame

Names = str | Sequence[str | int]
Values = Sequence[str | float | bool]


class Options(TypedDict, total=False):
    data: str | Path | DataFrame | None
    outcome: int | Names | None
    event: str | float | bool | Values | None
    predictors: Names | Sequence[Names] | None
    sheets: Names | None
    trials: str | int | None
    failures: str | int | None
    weight: str | int | None
    holdout: str | float | None
    holdout_seed: int | None
    against_rest: bool | None
    categorical: Names | None
    numeric: Names | None
    levels: Mapping[str, Mapping[Any, str]] | None
    order: Mapping[str, Values] | None
    missing: float | Values | None
    not_missing: float | Values | None
    reference: Mapping[str, str | float] | None
    data_sheet: str | None
    range: str | None
    header: bool | None
    decimal: str | None
    encoding: str | None
    skip_rows: Sequence[int] | None
    keep_rows: Sequence[int] | None
    room: int | None


PLACES = {
    "outcome": ("outcome", "column"),
    "event": ("outcome", "event"),
    "trials": ("outcome", "trials"),
    "failures": ("outcome", "failures"),
    "weight": ("data", "weight"),
    "holdout": ("data", "holdout"),
    "holdout_seed": ("data", "holdout_seed"),
    "keep_rows": ("data", "keep_rows"),
    "against_rest": ("outcome", "against_rest"),
    "data_sheet": ("data", "sheet"),
    "range": ("data", "range"),
    "header": ("data", "header"),
    "decimal": ("data", "decimal"),
    "encoding": ("data", "encoding"),
    "skip_rows": ("data", "skip_rows"),
    "room": ("settings", "room"),
}
FRAME = "data frame"


def as_template(options: Options) -> dict[str, Any]:
    if unknown := options.keys() - Options.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    given: dict[str, Any] = {key: value for key, value in options.items() if value is not None}
    raw: dict[str, Any] = {}
    for option, (section, key) in PLACES.items():
        if option in given:
            raw.setdefault(section, {})[key] = _plain(given[option])
    for key in ("missing", "not_missing"):
        if key in given:
            raw.setdefault("data", {})[key] = _values(given[key])
    if "data" in given:
        data = given["data"]
        raw.setdefault("data", {})["file"] = str(data) if isinstance(data, str | Path) else FRAME
    if "predictors" in given:
        raw["models"] = [{"predictors": split_list(one)} for one in _models(given["predictors"])]
    if "sheets" in given:
        raw["sheets"] = [kind.lower() for kind in split_list(given["sheets"])]
    if variables := _variables(given):
        raw["variables"] = variables
    return raw


def _models(predictors: Any) -> list[Names]:
    """A list of lists is several models."""
    lists = [one for one in predictors if isinstance(one, list | tuple)]
    return list(predictors) if lists else [predictors]


def _variables(given: dict[str, Any]) -> dict[str, dict[str, Any]]:
    variables: dict[str, dict[str, Any]] = defaultdict(dict)
    for option, kind in (("categorical", "category"), ("numeric", "number")):
        for column in split_list(given.get(option, ())):
            variables[column]["type"] = kind
    for column, level in given.get("reference", {}).items():
        variables[str(column)]["reference"] = _plain(level)
    for column, levels in given.get("order", {}).items():
        variables[str(column)]["order"] = _values(levels)
    for column, labels in given.get("levels", {}).items():
        variables[str(column)]["levels"] = {str(value): labels[value] for value in labels}
    return dict(variables)


def _plain(value: Any) -> Any:
    """NumPy's scalars and arrays turn into Python's, and a tuple into a list."""
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    return value.tolist() if hasattr(value, "tolist") else value


def _values(given: Any) -> list[Any]:
    values = split_list(given) if isinstance(given, str) else _plain(given)
    return values if isinstance(values, list) else [values]


def split_labels(text: str) -> dict[str, str] | None:
    """From such as "1:White, 2:Black". None if it is not in that form."""
    pairs = [entry.partition(":") for entry in split_list(text)]
    if not (pairs and all(label for _, _, label in pairs)):
        return None
    return {value.strip(): label.strip() for value, _, label in pairs}


def split_list(names: Names) -> list[str]:
    """A name with a comma in it goes in double quotes, as in a CSV file."""
    import csv

    if isinstance(names, str):
        names = next(csv.reader([" ".join(names.splitlines())], skipinitialspace=True), [])
    return [str(name).strip() for name in names if str(name).strip()]
