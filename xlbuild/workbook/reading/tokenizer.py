"""openpyxl's tokenizer, taught what it lacks. Slow to import, so `tokens` does that on demand."""

import re

from openpyxl.formula.tokenizer import Tokenizer, TokenizerError


class _Tokenizer(Tokenizer):  # type: ignore[misc]
    # Its own settings cut 0.5e-3 in three, shorten runs of spaces, and move line breaks.
    SN_RE = re.compile(r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)[Ee]$")
    WSPACE_RE = re.compile(r"[ \n]")
    TOKEN_ENDERS = Tokenizer.TOKEN_ENDERS + "\n"
    # The bare # is the one that follows a spilled range.
    ERROR_CODES = (*Tokenizer.ERROR_CODES, "#SPILL!", "#CALC!", "#")

    def assert_empty_token(self, can_follow: object = ()) -> None:
        """Lets @'My sheet'!A1 and A1# through. `split` catches what this would have."""


def split(formula: str) -> list[tuple[str, str, str]] | None:
    """Each token's text, type and subtype, or None if the text is no formula."""
    try:
        items = _Tokenizer("=" + formula).items
    except TokenizerError, IndexError:  # the second, for a bracket that was never opened
        return None
    if "".join(item.value for item in items) != formula:
        return None
    return [(item.value, item.type, item.subtype) for item in items]
