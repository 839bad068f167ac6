"""From the bytes of a user's text file to its text."""

import codecs
import re
from typing import Any, NamedTuple

import webencodings

from xlbuild.errors import XlbuildError

WINDOWS_ENCODINGS = (
    *(f"cp{code_page}" for code_page in (874, 932, 949, *range(1250, 1259))),
    "big5",
    "gb18030",
)
DELIMITERS = re.compile(rb'[,;\t"]')


class DecodedText(NamedTuple):
    text: str
    detected_encoding: str = ""
    """Empty unless the encoding had to be guessed."""


def decode_text(content: bytes, name: str, encoding: str = "") -> DecodedText:
    """A byte-order mark or valid UTF-8 takes precedence over `encoding`.

    One option can so serve a data file and a roster of which only one is in a code page.
    """
    detected_encoding = ""
    try:
        codec = _lookup_codec(encoding or "utf-8")
        if _is_utf8(content):
            codec = webencodings.UTF8
        elif not encoding:
            detected_encoding = _detect_encoding(content)
            codec = _lookup_codec(detected_encoding)
        text, used_codec = webencodings.decode(content, codec, "strict")
    except UnicodeError, LookupError:
        raise XlbuildError(
            f"{name} cannot be read as {encoding or detected_encoding} text. Save it as UTF-8, or "
            "give its encoding, such as windows-1252, with --encoding."
        ) from None
    return DecodedText(text, "" if used_codec.name.startswith("utf-") else detected_encoding)


def _is_utf8(content: bytes) -> bool:
    try:
        content.decode()
    except UnicodeDecodeError:
        return False
    # UTF-16 with no byte-order mark and ISO-2022 can be valid UTF-8 too.
    return b"\0" not in content and b"\x1b$" not in content


def _detect_encoding(content: bytes) -> str:
    import chardet  # 50 ms, which a UTF-8 file does not pay

    # Digits and repeated cells would outweigh the few letters that identify a code page.
    cells = dict.fromkeys(
        cell
        for line in content.splitlines()
        if not line.isascii() or b"\x1b" in line
        for cell in DELIMITERS.split(line.translate(None, b"0123456789."))
        if not cell.isascii() or b"\x1b" in cell
    )
    candidates = ("utf-8", "utf-16", "iso-2022-jp", *WINDOWS_ENCODINGS)
    sample = b"\n".join(cells)
    return (chardet.detect(sample, include_encodings=candidates)["encoding"] or "utf-8").lower()


def _lookup_codec(label: str) -> Any:
    """By the web's labels, or else by Python's, such as cp932."""
    if codec := webencodings.lookup(label):
        return codec
    "".encode(label)  # raises LookupError for a codec that is not for text, such as zip
    return webencodings.Encoding(label, codecs.lookup(label))
