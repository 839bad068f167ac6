"""Lets one sheet hold the same fields several times over."""

import re
from collections.abc import Iterable

from xlbuild.workbook.description import Field
from xlbuild.workbook.references import PARTS, STRING_OR_REFERENCE


def add_suffix(fields: Iterable[Field], suffix: str) -> None:
    """To their names, and to their references to one another. Other references stay."""
    fields = list(fields)
    names = {field.name for field in fields if field.name}

    def renamed(token: re.Match[str]) -> str:
        parts, text = PARTS.fullmatch(token[0]), token[0]
        for group in ("last", "first") if parts and not parts["sheet"] else ():
            if parts and parts[group] in names:
                text = text[: parts.end(group)] + suffix + text[parts.end(group) :]
        return text

    for field in fields:
        field.name += suffix if field.name else ""
        if isinstance(field.formula, str):
            field.formula = STRING_OR_REFERENCE.sub(renamed, field.formula)
        elif field.formula:
            field.formula = [STRING_OR_REFERENCE.sub(renamed, row) for row in field.formula]
