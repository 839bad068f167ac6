"""What a model's outcome and terms are called on the sheets."""

from collections.abc import Sequence

from xlbuild.data.cells import key_of
from xlbuild.errors import clip, listing
from xlbuild.lesson.wording import Words
from xlbuild.model.contrasts import Where
from xlbuild.model.terms import Factor, Term, places_in, stands_alone
from xlbuild.model.variables import Design, Variable, shortened

BARE_ANSWERS = frozenset(["yes", "no", "true", "false", "y", "n", "t", "f"])
NAMED_SCALES = {
    1e3: "thousands",
    1e6: "millions",
    1e9: "billions",
    1e-3: "thousandths",
    1e-6: "millionths",
}
SIGNS = {">=": "≥<", "<=": "≤>", "<>": "≠=", ">": ">≤", "<": "<≥", "=": "=≠"}
"""As each comparison is printed, and its opposite."""
POWERS = {1: "", 2: "²", 3: "³"}


def level_names(variable: Variable) -> list[str]:
    return shortened(variable.levels, 36)


def figure(value: float) -> str:
    """A year takes no comma."""
    return f"{value:,.12g}" if abs(value) >= 10_000 else f"{value:.12g}"


class Naming:
    def __init__(self, words: Words, design: Design | None, terms: Sequence[Term]) -> None:
        self._words = words
        self.placeholders: dict[str, str] = {}
        if design is None:
            return
        self._design, self._terms, places = design, terms, places_in(terms)
        self.coefficients = self.coefficients_of(terms)
        self.terms = self.coefficients[1:]
        numbers = [place for place in places if not design.variables[place].levels]
        self.focus = [*numbers, *places, 0][0]
        """The variable along the charts' x axis."""
        event, other = self._event_and_other()
        names = listing((design.variables[place].label for place in places), 3)
        self.placeholders = {
            "outcome": listing(design.outcomes, 4) if design.tallies else design.variables[0].label,
            "event": event,
            "other": other,
            "predictors": names or self._say("no_predictors"),
            "x": self.axis(self.focus) if terms else "",
        }

    def outcome(self, level: int) -> str:
        """A word such as "male" speaks for itself; "1" or "yes" needs its column's name."""
        variable, value = self._design.variables[0], self._design.outcomes[level]
        if self._design.tallies:
            return value
        if variable.coded or key_of(value) in BARE_ANSWERS or len(value) < 3:
            return self._say("level", name=variable.label, level=value)
        return level_names(variable)[level]

    def original(self, variable: Variable) -> str:
        if variable.unit:
            return self._say("with_unit", name=variable.label, unit=variable.unit)
        return variable.label

    def axis(self, place: int) -> str:
        """A number that stands alone is drawn in its round units, and any other as it is."""
        variable = self._design.variables[place]
        if variable.levels:
            return variable.label
        if stands_alone(self._terms, place):
            return self._with_units(variable, variable.origin, variable.scale)
        return self.original(variable)

    def coefficients_of(self, terms: Sequence[Term]) -> list[str]:
        return [self._say("intercept"), *map(self.term, terms)]

    def term(self, term: Term) -> str:
        first = term.factors[0]
        if term.is_plain and first.level is None:
            return self._with_units(first.variable, first.origin, first.scale)
        names = list(map(self._factor, term.factors))
        if len(names) == 1:
            return names[0]
        return " × ".join(f"[{name}]" if "=" in name else name for name in names)

    def term_as_it_was(self, term: Term) -> str:
        """In the original units."""
        return self.term(Term(tuple(one._replace(origin=0, scale=1) for one in term.factors)))

    def value(self, place: int, value: float) -> str:
        """Such as "mode = night", or "age = 25"."""
        variable = self._design.variables[place]
        shown = level_names(variable)[int(value)] if variable.levels else figure(value)
        return self._say("level", name=variable.label, level=shown)

    def values(self, where: Where) -> str:
        return ", ".join(self.value(*one) for one in where)

    def _event_and_other(self) -> tuple[str, str]:
        design = self._design
        event = label = design.variables[0].label
        if design.comparison:
            signs, value = SIGNS[design.comparison.sign], figure(design.comparison.value)
            return f"{label} {signs[0]} {value}", f"{label} {signs[1]} {value}"
        others = [at for at in range(len(design.outcomes)) if at not in design.events]
        if design.events:
            event = self._any_of(design.events)
        if design.events and (len(others) == 1 or design.more_events):
            return event, self._any_of(others)
        return event, self._say("not", event=event)

    def _any_of(self, levels: Sequence[int]) -> str:
        name = self.outcome(levels[0])
        for level in levels[1:]:
            name = self._say("or", one=name, other=self._design.outcomes[level])
        return clip(name, 100)

    def _factor(self, factor: Factor) -> str:
        if factor.level is not None:
            return self.value(factor.place, factor.level)
        name = factor.transform.spelled(factor.variable.label)
        if (exponent := factor.transform.exponent) in (2, 3):
            name = name.rpartition("^")[0] + POWERS[int(exponent)]
        if factor.origin:
            name = f"({_less(name, factor.origin)})"
        if factor.scale != 1:
            name = f"{name}/{figure(factor.scale)}"
            name = f"({name})" if factor.degree > 1 else name
        return name + POWERS.get(factor.degree, f"^{factor.degree}")

    def _with_units(self, variable: Variable, origin: float, scale: float) -> str:
        name, unit = _less(variable.label, origin), variable.unit
        if scale in NAMED_SCALES:
            words = self._say(NAMED_SCALES[scale])
            unit = self._say("scale_of_unit", scale=words, unit=unit) if unit else words
        elif scale != 1:
            unit = self._say("units_of", scale=f"{scale:,.12g} {unit}".strip())
        return self._say("with_unit", name=name, unit=unit) if unit else name

    def _say(self, key: str, **values: str) -> str:
        return self._words.say("names", key, **values)


def _less(name: str, origin: float) -> str:
    return f"{name} {'−' if origin > 0 else '+'} {abs(origin):.12g}" if origin else name
