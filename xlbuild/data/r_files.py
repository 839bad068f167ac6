"""The data frames in R's files, through rdata.

Its parsed objects are used, not its DataFrames, which drop labels. So the functions and models
that a workspace also holds are never converted.
"""

from typing import Any

import numpy as np
from rdata.conversion import SimpleConverter
from rdata.parser import RObjectType, parse_data

from xlbuild.data.cells import text_of
from xlbuild.data.codebook import Codebook, SavedColumn, labels_by_key
from xlbuild.data.grid import enforce_size, tables_named
from xlbuild.errors import XlbuildError
from xlbuild.lesson.schema import Data
from xlbuild.limits import OverLimitError

RObject = Any
VECTORS = (RObjectType.LGL, RObjectType.INT, RObjectType.REAL, RObjectType.STR)
INTEGER64_NA = np.iinfo(np.int64).min
TIME_UNITS = {"Date": "datetime64[D]", "POSIXct": "datetime64[s]"}


def read_frames(content: bytes, name: str, options: Data) -> dict[str, list[SavedColumn]]:
    """Each that may be meant, under the name that messages give it."""
    parsed = parse_data(content)
    reader = _Reader(options.encoding or parsed.extra.encoding or "utf-8")
    is_workspace = parsed.object.info.type == RObjectType.LIST
    objects = reader.entries(parsed.object) if is_workspace else {"": parsed.object}
    frames = [key for key in objects if "data.frame" in reader.attribute(objects[key], "class")]
    if not frames:
        raise XlbuildError(f"{name} holds no data frame. In R, make one with as.data.frame().")
    chosen = frames
    if options.sheet and is_workspace:
        chosen = tables_named(options.sheet, frames, name, "data frame")
    found, too_large = {}, []
    for key in chosen:
        title = f'{name}, data frame "{key}"' if len(frames) > 1 else name
        try:
            found[title] = reader.columns(objects[key], title)
        except OverLimitError as error:
            too_large.append(error)
    if not found:
        raise too_large[0]
    return found


class _Reader:
    def __init__(self, encoding: str) -> None:
        self._convert = SimpleConverter({}, default_encoding=encoding).convert

    def entries(self, pairs: RObject) -> dict[str, RObject]:
        found = {}
        while pairs is not None and pairs.info.type == RObjectType.LIST:
            found[str(self._convert(pairs.tag))], pairs = pairs.value
        return found

    def attribute(self, owner: RObject, name: str) -> list[Any]:
        return self._values(self.entries(owner.attributes).get(name))

    def columns(self, frame: RObject, title: str) -> list[SavedColumn]:
        """Lists and matrices within the frame are left out."""
        named = zip(self.attribute(frame, "names"), frame.value, strict=True)
        vectors = [(name, vector) for name, vector in named if vector.info.type in VECTORS]
        rows = min((len(vector.value) for _, vector in vectors), default=0)
        enforce_size(rows, len(vectors), title)
        return [self._column(name, vector) for name, vector in vectors if len(vector.value) == rows]

    def _column(self, name: str, vector: RObject) -> SavedColumn:
        cells, classes = self._values(vector), self.attribute(vector, "class")
        codebook = self._haven_codebook(vector)
        if "factor" in classes:
            levels = self.attribute(vector, "levels")
            cells = [None if code is None else levels[int(code) - 1] for code in cells]
            codebook = Codebook(order=list(map(text_of, levels)), is_factor=True)
        for unit in (TIME_UNITS[kind] for kind in classes if kind in TIME_UNITS):
            times = np.array(cells, dtype=float).astype(unit)
            cells = [None if np.isnat(time) else str(time) for time in times]
        label = " ".join(map(text_of, self.attribute(vector, "label")))
        return SavedColumn(name, label, cells, codebook)

    def _haven_codebook(self, vector: RObject) -> Codebook:
        """What R's haven package keeps from an SPSS, Stata or SAS file."""
        labels = {}
        if codes := self.entries(vector.attributes).get("labels"):
            names = self.attribute(codes, "names")
            labels = labels_by_key(dict(zip(self._values(codes), names, strict=False)))
        missing = [(code, code) for code in self.attribute(vector, "na_values") if code is not None]
        if span := self.attribute(vector, "na_range"):
            missing.append((span[0], span[-1]))
        return Codebook(labels, missing=missing)

    def _values(self, vector: RObject) -> list[Any]:
        """None for NA."""
        if vector is None or vector.info.type not in VECTORS:
            return []
        if vector.info.type == RObjectType.STR:
            texts = list(map(self._convert, vector.value))
            if any(isinstance(text, bytes) for text in texts):
                raise UnicodeError("its text is in an unknown encoding")
            return texts
        if vector.info.type == RObjectType.LGL:
            return list(vector.value.tolist())
        if "integer64" in self.attribute(vector, "class"):
            # bit64 stores each integer's bits in a double, so reinterpret them without conversion.
            integers = np.ma.getdata(vector.value).astype(np.float64).view(np.int64)
            return list(np.ma.masked_equal(integers, INTEGER64_NA).tolist())
        numbers = np.ma.filled(vector.value.astype(float), np.nan)
        return list(np.ma.masked_where(np.isnan(numbers), numbers).tolist())
