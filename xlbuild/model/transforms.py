"""A function of one raw number, as values, as a formula and in words."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np
from msgspec import Struct

from xlbuild.arrays import Floats
from xlbuild.workbook.text import numeral, plus

Function = Literal["", "ln", "log10", "sqrt"]
FUNCTIONS = {"ln": np.log, "log10": np.log10, "sqrt": np.sqrt}
SLOPES: dict[str, tuple[Callable[[Floats], Floats], str]] = {
    "ln": (lambda x: 1 / x, "1/({})"),
    "log10": (lambda x: 1 / (x * np.log(10)), "1/(({})*LN(10))"),
    "sqrt": (lambda x: 0.5 / np.sqrt(x), "0.5/SQRT({})"),
}


class Floor(NamedTuple):
    """Values must lie above it, or may also lie on it."""

    value: float
    is_strict: bool

    def excludes(self, raw: Floats) -> np.ndarray:
        return raw <= self.value if self.is_strict else raw < self.value

    def test(self, cells: str) -> str:
        """A formula that is true where a value is excluded."""
        return f"{cells}{'<=' if self.is_strict else '<'}{numeral(self.value)}"


class Transform(Struct, frozen=True):
    """function(raw + shift) ^ exponent"""

    function: Function = ""
    shift: float = 0.0
    exponent: float = 1.0

    @property
    def floor(self) -> Floor | None:
        if self.function:
            return Floor(0.0 - self.shift, self.function != "sqrt")
        if self.exponent < 0 or self.exponent % 1:
            return Floor(0.0, self.exponent < 0)
        return None

    def values(self, raw: Floats) -> Floats:
        if self.function:
            raw = FUNCTIONS[self.function](raw + self.shift)
        return raw if self.exponent == 1 else np.power(raw, self.exponent)

    def formula(self, cell: str) -> str:
        if self.function:
            cell = f"{self.function.upper()}({plus(cell, self.shift)})"
        return cell if self.exponent == 1 else f"{cell}^{numeral(self.exponent)}"

    @property
    def starts_upright(self) -> bool:
        """Whether it has a value on its floor but no slope there, as a square root has."""
        return self.function == "sqrt" or (not self.function and 0 < self.exponent < 1)

    def slopes(self, raw: Floats) -> Floats:
        inner, slopes = raw, np.ones_like(raw)
        if self.function:
            inner = FUNCTIONS[self.function](raw + self.shift)
            slopes = SLOPES[self.function][0](raw + self.shift)
        return np.asarray(self.exponent * np.power(inner, self.exponent - 1) * slopes)

    def slope_factors(self, cell: str) -> list[str]:
        """Formulas whose product is the same as `slopes`."""
        inner = Transform(self.function, self.shift).formula(cell)
        factors = power_rule(inner, self.exponent)
        if self.function:
            factors.append(SLOPES[self.function][1].format(plus(cell, self.shift)))
        return factors

    def spelled(self, name: str) -> str:
        if self.function:
            name = f"{self.function}({plus(name, self.shift)})"
        return name if self.exponent == 1 else f"{name}^{self.exponent:.12g}"


AS_IT_IS = Transform()


def power_rule(base: str, exponent: float) -> list[str]:
    """The factors of a power's derivative. None is base^0, which Excel refuses at 0."""
    if exponent == 1:
        return []
    return [numeral(exponent), f"({base})^{numeral(exponent - 1)}"]
