"""What one cell says: nothing, a number, or a word."""

import re
import unicodedata
from typing import NamedTuple

MISSING = frozenset(
    [
        *("", "na", "n/a", "n.a.", "nan", "null", "<na>", "missing", "?", ".", "..", "\\n"),
        *("-", "--", "–", "—", "#n/a", "#na", "#div/0!", "#value!", "#ref!", "#name?", "#num!"),
        *("#null!", "#nv", "#n/d", "*"),
    ]
)
SIGN = r"[$€£¥₹₩₽₺₪฿%]|US\$|R\$|USD|EUR|GBP|CHF|kr\.?|zł|Kč"
TYPESET = str.maketrans("−’", "-'")
SINGLE_QUOTED = re.compile(r"'((?:[^'\\]|\\.|(?<=\w)'(?=\w))*)' *")
PLAIN = re.compile(
    r"-?(?:(?P<may_be_thousands>[1-9][0-9]{0,2}\.[0-9]{3})|[0-9]{1,15}(?:\.[0-9]+)?)"
)
ACCOUNTING_ZERO = re.compile(rf"({SIGN}) ?-|- ?({SIGN})")
DRESSED = re.compile(
    rf"(?P<bracket>\()?(?P<minus>[-+]?) ?(?P<before>{SIGN})? ?(?P<inner>-?)(?P<open>\()?"
    rf"(?P<digits>[0-9.,][0-9.,' ]*?)(?P<exponent>[eE][-+]?[0-9]{{1,3}})? ?(?P<after>{SIGN})?"
    r"(?(bracket)\)|(?(open)\)|(?P<trailing>-?)))"
)


def _convention(mark: str, group: str) -> re.Pattern[str]:
    grouped = rf"[1-9][0-9]{{0,2}}(?P<group>[{group}' ])(?:[0-9]{{3}}(?P=group))*[0-9]{{3}}"
    lakhs = r"|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if group == "," else ""
    return re.compile(
        rf"(?=.*[0-9])(?P<whole>{grouped}{lakhs}|[0-9]*)(?:[{mark}](?P<part>[0-9]*))?"
    )


DECIMAL_POINT, DECIMAL_COMMA = _convention(".", ","), _convention(",", ".")


class Reading(NamedTuple):
    """A cell's number if the decimal mark is a point, and if it is a comma."""

    point: float | None
    comma: float | None
    sign: str = ""

    @property
    def mark(self) -> str:
        """The decimal mark that this cell proves, if any."""
        if self.comma is None:
            return "point"
        return "comma" if self.point is None else ""

    def with_mark(self, mark: str) -> float | None:
        return self.point if mark == "point" else self.comma

    def preferring(self, mark: str) -> float | None:
        return self.with_mark(self.mark or mark)


def text_of(cell: object) -> str:
    """A cell as tidy text, free of stray spaces and invisible characters."""
    if isinstance(cell, bool):
        return str(cell).upper()
    if isinstance(cell, float):
        return f"{cell + 0.0:.15g}"
    text = "" if cell is None else str(cell)
    if not (text.isascii() and text.isprintable()):
        text = re.sub("[\u200b\u200e\u200f\u2060\ufeff]", "", unicodedata.normalize("NFC", text))
        text = re.sub("[\x00-\x1f\x7f\ud800-\udfff\ufffe\uffff]", " ", text)
    return " ".join(text.split())


def key_of(cell: object) -> str:
    """Equal for texts that a spreadsheet's = sign takes for equal."""
    return text_of(cell).upper().casefold()


def value_key(value: object) -> str:
    """Equal for all the ways to name one value: 1, "1.0" and "1,0"; "Yes" and "YES"."""
    reading = reading_of(value)
    return key_of(value if reading is None else reading.preferring("point"))


def unquoted(text: str) -> str:
    """Without the single quotes that Weka and some databases put around a value."""
    match = SINGLE_QUOTED.fullmatch(text)
    return match[1].replace("\\'", "'") if match else text


def is_missing(cell: object) -> bool:
    return key_of(cell) in MISSING


def reading_of(cell: object) -> Reading | None:
    if isinstance(cell, str):
        if plain := PLAIN.fullmatch(cell):
            number = float(cell)
            if plain["may_be_thousands"]:
                return Reading(number, float(cell.replace(".", "")))
            return Reading(number, None if "." in cell else number)
        return _dressed_reading(unquoted(text_of(cell)).translate(TYPESET).lstrip("'"))
    if isinstance(cell, bool) or not isinstance(cell, int | float):
        return None if cell is None else reading_of(str(cell))
    return Reading(float(cell), float(cell)) if abs(cell) < 1e100 else None


def _dressed_reading(text: str) -> Reading | None:
    if zero := ACCOUNTING_ZERO.fullmatch(text):
        return Reading(0.0, 0.0, zero[1] or zero[2])
    parts = DRESSED.fullmatch(text) if len(text) < 100 else None
    if not parts or (parts["before"] and parts["after"]):
        return None
    signs = [
        parts[name] for name in ("bracket", "minus", "inner", "open", "trailing") if parts[name]
    ]
    if len(signs) > 1:
        return None
    negative = signs not in ([], ["+"])
    point = _number(parts, DECIMAL_POINT, negative)
    comma = _number(parts, DECIMAL_COMMA, negative)
    sign = parts["before"] or parts["after"] or ""
    if point is None and comma is None:
        return None
    if parts["exponent"] and point != comma and None not in (point, comma):
        return Reading(point, None) if "." in parts["digits"] else Reading(None, comma)
    if parts["before"] in ("$", "£") and point != comma and "," in parts["digits"] and point:
        return Reading(point, None, sign)  # "$1,200" is not a dollar and twenty cents
    return Reading(point, comma, sign)


def _number(parts: re.Match[str], convention: re.Pattern[str], negative: bool) -> float | None:
    digits = convention.fullmatch(parts["digits"])
    if not digits:
        return None
    whole = re.sub(r"\D", "", digits["whole"])
    size = float(f"0{whole}.{digits['part'] or 0}{parts['exponent'] or ''}")
    if size >= 1e100:
        return None
    return -size if negative else size
