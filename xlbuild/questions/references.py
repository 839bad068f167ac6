"""The syntax of a reference in an answer: {MODEL!sheet.field[subject]}, each part optional."""

import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from xlbuild.data.cells import key_of, text_of
from xlbuild.sheets.catalogue import KINDS
from xlbuild.workbook.references import STRING_OR_REFERENCE

BROKEN_MODEL = "#REF"
"""Replaces the model of a reference whose subject no longer exists, as in Excel."""
FIT_ALIAS = "fit"
MULTI_MODEL_SHEETS = ("models", "holdout")
MODEL_FREE_SHEETS = ("data", "playground", "likelihood")
SHEET_PREFIX = re.compile(r"([A-Za-z]+[0-9]?)(?:_([0-9]{1,3}))?\.(?!\.)(.*)", re.DOTALL)
MODEL_PREFIX = re.compile(r"([^!]+)!(.*)", re.DOTALL)
WITH_SUBJECT = re.compile(r"(\w+)\[(.+)\](:\w+)?", re.DOTALL)
INDEXED = re.compile(r"\w+(?<!ols)[0-9](?:\.\.\w+)?(?::.+)?|\w+:[0-9][0-9,-]*")
FIXED_INDEX = re.compile(r"b0|(?:top_\w+|depth|decile_events|caught|gain|\w*lift):.+")
"""These indexes are ranks and deciles, which no change of a model reassigns."""


class Reference(NamedTuple):
    name: str
    sheet: str = ""
    model_number: int | None = None
    """From 1, as in {mle_2.aic}."""
    model_name: str = ""

    def __str__(self) -> str:
        model = f"{self.model_name}!" if self.model_name else ""
        number = f"_{self.model_number}" if self.model_number else ""
        sheet = f"{self.sheet}{number}." if self.sheet else ""
        return f"{{{model}{sheet}{self.name}}}"

    @property
    def is_positional(self) -> bool:
        """Whether it selects a term, a level or a model by index, as {ratio:2} and {b1} do."""
        name = self.name.lower()
        is_indexed = INDEXED.fullmatch(name) and not FIXED_INDEX.fullmatch(name)
        return bool(is_indexed) and self.sheet not in MODEL_FREE_SHEETS


def parse_reference(text: str, is_model_name: Callable[[str], bool]) -> Reference:
    """`text` has no braces. A "!" is part of the name unless `is_model_name` accepts its prefix."""
    name, model_name = text.strip(), ""
    if (match := MODEL_PREFIX.fullmatch(name)) and (
        match[1] == BROKEN_MODEL or is_model_name(match[1])
    ):
        model_name, name = match[1], match[2].strip()
    match = SHEET_PREFIX.fullmatch(name)
    if match and match[1].lower() in (*KINDS, FIT_ALIAS, "data"):
        return Reference(match[3], match[1].lower(), int(match[2] or 0) or None, model_name)
    return Reference(name, model_name=model_name)


def replace_references(formula: str, replace: Callable[[str], str]) -> str:
    """`replace` takes a reference without its braces, and returns one with them."""
    return STRING_OR_REFERENCE.sub(
        lambda match: match[0] if match[0].startswith('"') else replace(match[0][1:-1]), formula
    )


def get_model_name(model: Mapping[str, Any]) -> str:
    """The name of a [[models]] entry, or else its predictors. It needs no data."""
    return text_of(model.get("name", "")) or " + ".join(map(text_of, model["predictors"])) or "0"


def escape_model_name(name: str) -> str:
    """Remove the characters that would end a reference or its model prefix."""
    return text_of(re.sub(r'[{}"!]', "", name))


def normalize_model_name(name: str) -> str:
    return key_of(escape_model_name(name))
