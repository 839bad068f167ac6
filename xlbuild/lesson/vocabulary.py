"""Turns the names in a template's formula into references that each name their sheet."""

import re
from collections.abc import Callable, Collection, Mapping

from xlbuild.data.cells import key_of
from xlbuild.errors import XlbuildError, suggestion
from xlbuild.model.variables import Design
from xlbuild.workbook.references import STRING_OR_REFERENCE

SELECTOR = re.compile(r"(.*?)(:(?:all|prev|[0-9,-]+))?", re.DOTALL)


class Vocabulary:
    """A column of the data goes by its heading or its label; any other bare name is `home`'s."""

    def __init__(
        self,
        design: Design | None,
        home: str,
        neighbours: Mapping[str, str],
        own_names: Collection[str] | None = None,
        column_prefix: str = "v",
        workings: Collection[str] = (),
        formula_for: Callable[[str], str | None] = lambda name: None,
    ) -> None:
        """Without `own_names`, the formula is taken to have been checked before.

        `formula_for` spells out a name that stands for a whole formula.
        """
        self._formula_for = formula_for
        self._home, self._neighbours, self._own = home, neighbours, own_names
        self._column_prefix, self._workings = column_prefix, workings
        self._variables = design.variables if design else ()
        self._places = {key_of(one.label): at for at, one in enumerate(self._variables)}
        self._places |= {key_of(one.name): at for at, one in enumerate(self._variables)}

    def qualify(self, formula: str) -> str:
        def spell_out(match: re.Match[str]) -> str:
            is_text = match[0].startswith('"')
            return match[0] if is_text else self._reference(match[0][1:-1])

        return STRING_OR_REFERENCE.sub(spell_out, formula)

    def place_of(self, name: str) -> int | None:
        """Which column of the data a name means, if any."""
        key = key_of(name)
        return self._places.get(key, self._places.get(key.removeprefix("data.")))

    def _reference(self, text: str) -> str:
        parts = SELECTOR.fullmatch(text.strip())
        assert parts is not None
        name, selector = parts[1], parts[2] or ""
        key = key_of(name)
        if key in self._places and key in (self._own or ()):
            raise XlbuildError(
                f"{{{name}}} is both a column of the data and a name on the sheet. "
                f"Write {{data.{name}}} or {{{self._home.rpartition('_')[0]}.{key}}}."
            )
        if (place := self.place_of(name)) is not None:
            return f"{{data.{self._column_prefix}{place}{selector}}}"
        if formula := self._formula_for(text.strip()):
            return formula
        sheet, dot, rest = name.partition(".")
        if dot and not rest.startswith("."):
            return f"{{{self._neighbours.get(sheet.lower(), sheet)}.{rest}{selector}}}"
        if self._own is not None and sheet.lower() not in self._own:
            in_view = (one for one in self._own if one and one not in self._workings)
            known = [*(variable.name for variable in self._variables), *in_view]
            raise XlbuildError(
                f"{{{name}}} is no name on the sheet, nor a column that a model uses. "
                + suggestion(name, known, most=len(known))
            )
        return f"{{{self._home}.{name}{selector}}}"
