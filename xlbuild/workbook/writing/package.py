"""Zips a skeleton and a set of values into an .xlsx file."""

import io
import re
import zipfile
from collections.abc import Iterable
from itertools import chain

import numpy as np
from isal import isal_zlib

from xlbuild.arrays import Flags, Floats, Integers
from xlbuild.workbook.values import Values
from xlbuild.workbook.writing import charts, seal
from xlbuild.workbook.writing.cell_xml import escape
from xlbuild.workbook.writing.sheet_xml import SheetXml, digits_of

SHEET_DATA = re.compile(rb"<sheetData>.*</sheetData>|<sheetData/>", re.DOTALL)
BARE_SHEET = b"<worksheet><sheetData>", b"</sheetData></worksheet>"
RAW_DEFLATE = -15
CHART_CACHE = re.compile(rb"<c:numCache>.*?</c:numCache>|<c:strCache>.*?</c:strCache>", re.DOTALL)


class Package:
    def __init__(
        self,
        parts: dict[str, bytes],
        sheets: list[SheetXml],
        chart_caches: list[list[Integers | int]],
        is_formula: Flags,
    ) -> None:
        """Sets apart the parts that hold values, and compresses the others once.

        A chart's cache is the places of its numbers among the values, or the place of one text.
        """
        self._is_formula = is_formula
        self._sheets, self._charts = [], []
        for number, sheet in enumerate(sheets, 1):
            name = f"xl/worksheets/sheet{number}.xml"
            head, tail = SHEET_DATA.split(parts.pop(name))
            self._sheets.append((name, head + b"<sheetData>", sheet, b"</sheetData>" + tail))
        for number, caches in enumerate(chart_caches, 1):
            name = f"xl/charts/chart{number}.xml"
            series, end, axes = parts.pop(name).partition(b"</c:scatterChart>")
            pieces = CHART_CACHE.split(series)
            pieces[-1] += end + axes
            self._charts.append((name, pieces, caches))
        self._properties = parts.pop(seal.PART)
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as package:
            for name, content in parts.items():
                package.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
        self._unchanging = buffer.getvalue()

    def fill(self, values: Values, for_engine: bool = False) -> bytes:
        is_other = np.zeros(len(values.numbers), dtype=bool)
        is_other[list(values.others)] = True

        def encode(slots: Integers) -> list[bytes]:
            encoded = [b""] * (2 * len(slots))
            encoded[1::2] = _digits(values.numbers[slots])
            places = np.flatnonzero(is_other[slots])
            formulas = self._is_formula[slots[places]].tolist()
            for place, slot, formula in zip(
                places.tolist(), slots[places].tolist(), formulas, strict=True
            ):
                value = values.others[slot]
                if isinstance(value, str):
                    kind, text = b' t="str"' if formula else b' t="inlineStr"', escape(value)
                else:
                    kind, text = b' t="b"', b"1" if value else b"0"
                text = text.replace(b"_x005F_", b"_") if for_engine else text  # it leaves this be
                encoded[2 * place], encoded[2 * place + 1] = kind, text
            return encoded

        buffer = io.BytesIO(self._unchanging)
        with zipfile.ZipFile(buffer, "a") as package:

            def add(name: str, pieces: Iterable[bytes]) -> None:
                entry = zipfile.ZipInfo(name)  # with the fixed date of 1980, and not today's
                with package.open(entry, "w") as part:
                    # zipfile has no setting for this faster deflate.
                    vars(part)["_compressor"] = isal_zlib.compressobj(1, wbits=RAW_DEFLATE)
                    entry.compress_type = zipfile.ZIP_DEFLATED
                    part.writelines(pieces)

            for name, head, sheet, tail in self._sheets:
                if for_engine:  # it would work through every rule, merge and format, cell by cell
                    head, tail = BARE_SHEET
                add(name, chain([head], sheet.fill(encode, for_engine), [tail]))
            for name, (content, *rest), caches in [] if for_engine else self._charts:
                for slots, tail in zip(caches, rest, strict=True):
                    content += _cache(values, slots) + tail
                add(name, [content])
            add(seal.PART, [self._properties.replace(seal.PLACEHOLDER, seal.digest(package))])
        return buffer.getvalue()


def _cache(values: Values, slots: Integers | int) -> bytes:
    if isinstance(slots, int):
        return charts.text_cache(escape(str(values[slots])))
    return charts.number_cache(_digits(values.numbers[slots]))


def _digits(numbers: Floats) -> list[bytes]:
    return digits_of((numbers + 0.0).tolist())
