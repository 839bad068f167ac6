"""Reads a column as numbers or as categories, and refuses what could be read wrongly."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np

from xlbuild import limits
from xlbuild.arrays import Flags, Floats, Integers
from xlbuild.data.cells import Reading, is_missing, key_of, reading_of, text_of, value_key
from xlbuild.data.codebook import Codebook
from xlbuild.data.missing import forbids_guessing, format_option_values, stated_codes
from xlbuild.data.table import DataTable
from xlbuild.errors import XlbuildError
from xlbuild.lesson.schema import VariableEntry

MEND = "Correct it or leave it blank, or leave the row out with --skip-rows."
MAX_MISSING_MARK_LENGTH = 60
MIN_THOUSANDS_RATIO = 10
MINUSES = ("-", "--", "–")
WITH_UNIT = re.compile(r"-?[0-9][0-9.,]* ?([^0-9.,].{0,11})")
DATE_OR_TIME = re.compile(
    r"([0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{1,4}|[0-9]+:[0-9]{2})[0-9:. TAPM]*"
)


class Column:
    """Works on the distinct cells, which are usually few, and spreads the result over the rows."""

    def __init__(self, table: DataTable, name: object) -> None:
        self.table, self.index = table, table.find(name)
        self.header = table.headers[self.index]
        self.setting = table.settings.get(self.index, VariableEntry())
        self.codebook = table.codebooks.get(self.index, Codebook())
        # True equals 1 in Python, and a data frame's cell may be anything at all.
        cells = [
            cell if type(cell) in (str, float) else text_of(cell)
            for cell in table.cells(self.index)
        ]
        seen: dict[Any, int] = {}
        self._places: Integers = np.array(
            [seen.setdefault(cell, len(seen)) for cell in cells], dtype=int
        )
        self._distinct = list(seen)
        self._counts = np.bincount(self._places, minlength=len(seen))
        self._readings = [reading_of(cell) for cell in self._distinct]
        self._missing = self._missing_cells()
        for at in self._missing:
            self._readings[at] = None
        self._words = [
            at
            for at, reading in enumerate(self._readings)
            if reading is None and at not in self._missing
        ]

    @cached_property
    def is_numeric(self) -> bool:
        """Whether it is mostly numbers, going by its rows or by its distinct values."""
        numbers = [at for at, reading in enumerate(self._readings) if reading]
        if len(numbers) > max(5, len(self._words)):
            return True
        return bool(self._counts[numbers].sum() >= self._counts[self._words].sum())

    @property
    def has_words(self) -> bool:
        return bool(self._words)

    @property
    def sign(self) -> str:
        """The currency or percent sign that its numbers carry."""
        return next((reading.sign for reading in self._readings if reading and reading.sign), "")

    @property
    def missing_codes(self) -> list[object]:
        """Those that the lesson states, for every column or for this one."""
        stated = stated_codes(self.table.options.missing) + stated_codes(self.setting.missing)
        return self.resolve_labels(stated)

    def resolve_labels(self, values: Sequence[object]) -> list[object]:
        """Return `values`, followed by the code of each that is a value label in the file."""
        codes = [code for value in values for code in self.codebook.codes_named(value)]
        return [*values, *(code for code in codes if code in self.codebook.labels)]

    def list_distinct_values(self) -> list[str]:
        """Return the text of each distinct value that is not missing."""
        return [
            text_of(cell) for index, cell in enumerate(self._distinct) if index not in self._missing
        ]

    def numbers(self, advice: str = "") -> Floats:
        """NaN where missing."""
        if self._words:
            codes = [*stated_codes(self.table.options.missing), self._distinct[self._words[0]]]
            if len(text_of(codes[-1])) <= MAX_MISSING_MARK_LENGTH and not forbids_guessing(codes):
                argument = format_option_values(codes)
                advice = f" If it denotes a missing value, give --missing {argument}.{advice}"
            raise self._fault(self._words[0], f"is not a number. {MEND}{advice}")
        mark = self._decimal_mark()
        values = [reading.with_mark(mark) if reading else np.nan for reading in self._readings]
        if None in values:
            raise self._fault(values.index(None), f"does not fit a decimal {mark}. {MEND}")
        self._refuse_mixed_signs(values)
        return np.asarray(np.array(values, dtype=float)[self._places])

    def categories(self) -> tuple[list[str], Floats]:
        """The levels in order, and each row's place among them; NaN where missing."""
        if not self._words:
            numbers = self.numbers()
            exact = sorted(set(numbers[~np.isnan(numbers)].tolist()))
            # Numbers that differ only past the 15 digits of their text are one level.
            levels: dict[str, int] = {}
            codes = [levels.setdefault(text_of(number), len(levels)) for number in exact]
            # NaN sorts last.
            return list(levels), np.array([*codes, np.nan])[np.searchsorted(exact, numbers)]
        spellings: dict[str, Counter[str]] = {}
        for at, cell in enumerate(self._distinct):
            if at not in self._missing:
                counts = spellings.setdefault(key_of(cell), Counter())
                counts[text_of(cell)] += int(self._counts[at])
        order = {key: place for place, key in enumerate(sorted(spellings))}
        places = np.array([order.get(key_of(cell), np.nan) for cell in self._distinct], dtype=float)
        for at in self._words:
            if len(text_of(self._distinct[at])) > limits.CATEGORY_LENGTH:
                problem = f"is longer than a category may be, {limits.CATEGORY_LENGTH} characters."
                raise self._fault(at, f"{problem} {MEND}")
        return [spellings[key].most_common(1)[0][0] for key in order], places[self._places]

    def refuse_measures_in_words(self) -> None:
        """Dates, and numbers with a unit, are seldom meant as categories."""
        texts = [text_of(self._distinct[at]) for at in self._words]
        units = {match and match[1].casefold() for match in map(WITH_UNIT.fullmatch, texts)}
        is_dated = all(map(DATE_OR_TIME.fullmatch, texts))
        if len(texts) > 2 and (is_dated or (len(units) == 1 and None not in units)):
            raise self._fault(
                self._words[0],
                f"is {'a date or a time' if is_dated else 'a number with a unit'}. Make the column "
                f'plain numbers or, for categories, give --categorical "{self.header}".',
            )

    @cached_property
    def value_labels(self) -> dict[str, str]:
        """The lesson's labels over the file's, by the `value_key` of each code."""
        return self.codebook.relabelled(self.setting.levels)

    def rows_holding(self, value: object) -> Flags:
        """By its label or else by its code."""
        key = value_key(value)
        for labels in (self.value_labels, self.codebook.labels):
            if codes := [code for code, label in labels.items() if value_key(label) == key]:
                return np.isin(self._places, list(self._cells_among(codes)))
        return np.isin(self._places, list(self._cells_among([value])))

    def ever_holds(self, value: object) -> bool:
        """Even as a missing value, or in a row that was left out."""
        dropped = (row[self.index] for row in self.table.dropped_rows if self.index < len(row))
        return bool(self._cells_among([value])) or value_key(value) in map(value_key, dropped)

    def _cells_among(self, values: Sequence[object]) -> set[int]:
        keys = {key for value in values for key in (key_of(value), value_key(value))}
        return {at for key in keys for at in self._cells_by_key.get(key, ())}

    @cached_property
    def _cells_by_key(self) -> dict[str, list[int]]:
        """A number is found both as it is written and by its value."""
        mark = "point"
        with suppress(XlbuildError):  # `numbers` reports the doubt, if it matters
            mark = self._decimal_mark()
        cells: dict[str, list[int]] = {}
        for at, (cell, reading) in enumerate(zip(self._distinct, self._readings, strict=True)):
            for key in {key_of(cell), key_of(reading.preferring(mark) if reading else cell)}:
                cells.setdefault(key, []).append(at)
        return cells

    def _missing_cells(self) -> set[int]:
        """A stated code is missing whatever else is said; a usual mark can be kept."""
        options, setting = self.table.options, self.setting
        texts = [at for at, reading in enumerate(self._readings) if reading is None]
        marks = {at for at in texts if is_missing(self._distinct[at])}
        if any(text_of(self._distinct[at]) == "+" for at in texts):
            marks -= self._cells_among(MINUSES)  # a test's negative result
        if not any(self._readings):
            marks -= self._cells_among(["*"])  # Minitab writes it only in numeric columns
        declared = self.codebook.missing_among(self._distinct)
        stated = self._cells_among(self.missing_codes)
        real = self._cells_among(
            [*self.resolve_labels(options.not_missing), *setting.levels, *setting.order]
        )
        if declared_type(setting) != "category" and marks.union(stated).issuperset(texts):
            real -= marks  # among numbers, NA can only be a gap
        real = {at for at in real if text_of(self._distinct[at])}
        return stated | ((marks | declared) - real)

    def _refuse_mixed_signs(self, values: list[float | None]) -> None:
        """A bare number may stand among dollars; but among percentages 0.4 could mean 40%."""
        if not self.sign:
            return
        signs: dict[str, list[int]] = {}
        for at, (reading, value) in enumerate(zip(self._readings, values, strict=True)):
            if reading and (reading.sign or (self.sign == "%" and 0 < abs(value or 0) <= 1)):
                signs.setdefault(reading.sign, []).append(at)
        if len(signs) > 1:
            odd = min(signs.values(), key=len)[0]
            raise self._fault(odd, f"is not in the same unit as the rest of its column. {MEND}")

    def _fault(self, distinct: int, problem: str) -> XlbuildError:
        return self.table.fault(int(np.argmax(self._places == distinct)), self.index, problem)

    def _decimal_mark(self) -> str:
        table = self.table
        proofs = Counter(reading.mark for reading in self._readings if reading and reading.mark)
        if table.options.decimal or proofs:
            return table.options.decimal or proofs.most_common(1)[0][0]
        open_to_doubt = [at for at, r in enumerate(self._readings) if r and r.point != r.comma]
        if not open_to_doubt:
            return "point"
        marks = table.decimal_marks
        has_commas = any("," in self._distinct[at] for at in open_to_doubt)
        if table.separator == "," and not has_commas and "comma" not in marks:
            marks = {"point"}
        if len(marks) == 1:
            (mark,) = marks
            is_read_as_decimal = has_commas == (mark == "comma")
            if not (is_read_as_decimal and self._suggests_thousands()):
                return mark
        point, comma, _ = self._readings[open_to_doubt[0]] or Reading(0, 0)
        raise self._fault(
            open_to_doubt[0],
            f"could be {point:g} or {comma:g}. Say which with --decimal point ({point:g}) or "
            f"--decimal comma ({comma:g}).",
        )

    def _suggests_thousands(self) -> bool:
        """Return whether the column's plain integers imply that "1.160" means 1160.

        They do if they are far larger than 1.16, or by the trailing zero: a format that pads
        decimals would have padded the integers too.
        """
        readings = [reading for reading in self._readings if reading]
        integers = [abs(item.point or 0) for item in readings if item.point == item.comma]
        decimals = [
            min(abs(item.point or 0), abs(item.comma or 0))
            for item in readings
            if item.point != item.comma
        ]
        largest_integer = max(integers, default=0)
        has_trailing_zero = any(round(decimal * 1_000) % 10 == 0 for decimal in decimals)
        is_far_larger = largest_integer >= MIN_THOUSANDS_RATIO * np.median(decimals)
        return bool(largest_integer and (has_trailing_zero or is_far_larger))


def declared_type(setting: VariableEntry) -> str:
    has_levels = setting.reference != "" or setting.levels or setting.order
    return setting.type or ("category" if has_levels else "")
