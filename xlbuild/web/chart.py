"""Lays a sketch of the fitted curve out for drawing."""

import math
from dataclasses import dataclass

from xlbuild.commands.sketching import Curve, Sketch
from xlbuild.errors import clip
from xlbuild.lesson.naming import figure

LEFT, RIGHT, TOP, BOTTOM = 52, 408, 10, 190
MOST_TICKS, LETTERS_ACROSS = 6, 54
SMALLEST_DOT, LARGEST_DOT = 2.0, 6.0


@dataclass(frozen=True)
class Drawing:
    sketch: Sketch

    @property
    def x_range(self) -> tuple[float, float]:
        points = self.sketch.curves[0].points
        margin = 0.5 if self.sketch.levels else 0
        return points[0][0] - margin, points[-1][0] + margin

    def x(self, value: float) -> float:
        low, high = self.x_range
        return round(LEFT + (RIGHT - LEFT) * (value - low) / (high - low), 1)

    def y(self, value: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * value, 1)

    def x_ticks(self) -> list[tuple[float, str]]:
        if levels := self.sketch.levels:
            letters = max(2, LETTERS_ACROSS // len(levels))
            return [(self.x(at), clip(level, letters)) for at, level in enumerate(levels)]
        low, high = self.x_range
        least = (high - low) / MOST_TICKS
        power = 10 ** math.floor(math.log10(least))
        step = next(one * power for one in (1, 2, 5, 10) if one * power >= least)
        values = (step * at for at in range(math.ceil(low / step), math.floor(high / step) + 1))
        return [(self.x(value), figure(value)) for value in values]

    def y_ticks(self) -> list[tuple[float, str]]:
        return [(self.y(quarter / 4), f"{quarter / 4:g}") for quarter in range(5)]

    def line(self, curve: Curve) -> str:
        return " ".join(f"{self.x(x)},{self.y(y)}" for x, y in curve.points)

    def dots(self, curve: Curve) -> list[tuple[float, float, float]]:
        """Their areas go by their numbers of cases."""
        most = max((size for one in self.sketch.curves for _, _, size in one.observed), default=1)
        return [
            (self.x(x), self.y(y), round(max(SMALLEST_DOT, LARGEST_DOT * (size / most) ** 0.5), 1))
            for x, y, size in curve.observed
        ]
