"""The sentences that students read, from templates/wording.toml and a lesson's overrides."""

import re
import tomllib
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache

from xlbuild.errors import XlbuildError, suggestion
from xlbuild.lesson import TEMPLATES

WORDING_FILE = TEMPLATES / "wording.toml"
PLACEHOLDER = re.compile(r"\{(\w+)\}")

RETIRED = {
    "common": ("observed_sample", "grid_share"),
    "data": ("steps", "incomplete", "unusable", "units_heading", "units_note", "origin", "scale"),
    "classify": ("event_score", "other_score"),
    "effects": ("helper_steepness", "helper_bend"),
    "predict": ("step",),
    "solver": ("heading", "options", "options_value"),
    "hints": ("heading",),
    "faults": ("error_aside",),
}
"""Sentences that no sheet has any more. A translation may still hold them."""

Sections = dict[str, dict[str, str]]


@cache
def built_in_wording() -> Sections:
    sections: Sections = tomllib.loads(WORDING_FILE.read_text(encoding="utf-8"))["wording"]
    return sections


@lru_cache(maxsize=4096)
def pieces(sentence: str) -> list[str]:
    """Text and placeholder names by turns, starting with text."""
    return PLACEHOLDER.split(sentence.strip("\n"))


class Words:
    def __init__(self, overrides: Sections | None = None) -> None:
        self.sections = {
            name: section | (overrides or {}).get(name, {})
            for name, section in built_in_wording().items()
        }

    def select_key(self, section: str, key: str, variants: Iterable[str]) -> str:
        """Return `key` with the first of `variants` that has a sentence, as in "steps_in_class".

        A lesson that overrides only the base key keeps its own sentence, and so its language.
        """
        for variant in variants:
            variant_key = f"{key}_{variant}"
            source = section if key in self.sections.get(section, {}) else "common"
            if variant_key in self.sections[source] and (
                self._is_overridden(source, variant_key) or not self._is_overridden(source, key)
            ):
                return variant_key
        return key

    def _is_overridden(self, section: str, key: str) -> bool:
        return self.sections[section].get(key) != built_in_wording()[section].get(key)

    def fill[Filler](
        self, section: str, key: str, values: Mapping[str, Filler]
    ) -> list[str | Filler]:
        """A sentence's pieces with its placeholders filled in. "common" backs every section."""
        sentence = self.sections.get(section, {}).get(key, self.sections["common"].get(key))
        if sentence is None:
            raise XlbuildError(
                f'The wording has no sentence for {section}.{key}. Add {key} = "…" under '
                f"[wording.{section}] in {WORDING_FILE.name}."
            )
        parts = pieces(sentence)
        if lacking := [name for name in parts[1::2] if name not in values]:
            raise XlbuildError(f"wording.{section}.{key}: nothing fills in {{{lacking[0]}}}.")
        return [values[part] if at % 2 else part for at, part in enumerate(parts)]

    def say(self, section: str, key: str, /, **values: object) -> str:
        return "".join(map(str, self.fill(section, key, values)))


def check_overrides(overrides: Sections, where: str) -> None:
    known = built_in_wording()
    for name, section in overrides.items():
        if name not in known:
            hint = suggestion(name, known)
            raise XlbuildError(f"{where}: wording.{name}: there is no such section. {hint}")
        for key, sentence in section.items():
            place = f"{where}: wording.{name}.{key}"
            if key in RETIRED.get(name, ()):
                continue
            if key not in known[name]:
                raise XlbuildError(f"{place}: there is no such key. {suggestion(key, known[name])}")
            offered = pieces(known[name][key])[1::2]
            for used in pieces(sentence)[1::2]:
                if used not in offered:
                    hint = suggestion(used, offered)
                    raise XlbuildError(f"{place}: {{{used}}} has no meaning here. {hint}")
