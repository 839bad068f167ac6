"""Keeps the Start sheet from promising a sheet that this copy of the workbook does not have."""

import re
import tomllib
from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple

from xlbuild.lesson.load import built_in_lessons
from xlbuild.lesson.schema import Template
from xlbuild.sheets.plan import PagePlan


class Introduction(NamedTuple):
    description: str
    """Empty where the lesson's description may not be true of this copy."""
    omitted_tabs: tuple[str, ...] = ()
    """The tabs that this copy lacks, if the instructor's text may send a student to them."""


def build_introduction(
    template: Template, all_pages: Iterable[PagePlan], kept_pages: list[PagePlan], is_exercise: bool
) -> Introduction:
    omitted_pages = [page for page in all_pages if page not in kept_pages]
    tabs = [tab for page in omitted_pages for tab in (page.tab, *dict(page.parts).values())]
    names = [*tabs, *(page.kind for page in omitted_pages)]
    kept_kinds = {page.kind for page in kept_pages}
    description = template.description.strip()
    built_in = _load_built_in_templates().get(description) if description else None
    if built_in:
        is_accurate = _covers_lesson(template, kept_kinds, built_in)
    else:
        is_accurate = not (omitted_pages and (is_exercise or _mentions_any(description, names)))
    description = description if is_accurate else ""
    prompts = [question.text for question in template.questions] + [
        sentence
        for section in ("start", *kept_kinds)
        for key, sentence in template.wording.get(section, {}).items()
        if "steps" in key or "purpose" in key
    ]
    may_refer = description or template.instructions or _mentions_any(" ".join(prompts), names)
    return Introduction(description, tuple(tabs) if may_refer else ())


def _mentions_any(text: str, names: list[str]) -> bool:
    return any(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text, re.I) for name in names)


def _covers_lesson(template: Template, kinds: set[str], built_in: dict[str, Any]) -> bool:
    """Whether the workbook still has the outcome, predictors and sheet kinds of `built_in`."""
    models = built_in.get("models", [])
    required_kinds = {kind for holder in (built_in, *models) for kind in holder.get("sheets", [])}
    required_columns = _extract_words(term for model in models for term in model["predictors"])
    columns = _extract_words(term for model in template.models for term in model.predictors)
    outcome = template.outcome.column
    has_outcome = built_in.get("outcome", {}).get("column", outcome) == outcome
    return has_outcome and required_kinds <= kinds and required_columns <= columns


def _extract_words(terms: Iterable[object]) -> set[str]:
    return {word for term in terms for word in re.findall(r"\w+", str(term).casefold())}


@cache
def _load_built_in_templates() -> dict[str, dict[str, Any]]:
    """Map each built-in description to its template. A stored class has only the text to go by."""
    paths = built_in_lessons().values()
    templates = (tomllib.loads(path.read_text(encoding="utf-8")) for path in paths)
    return {template["description"]: template for template in templates}
