"""Detects value labels that denote a non-answer, such as "Refused" or "Don't know"."""

import re

import numpy as np

from xlbuild.data.cells import key_of
from xlbuild.data.missing import CODES

NON_ANSWER_PHRASE = (
    r"n\.? ?a\.?|n/a|nap|iap|inap|niu|dk|dkna|nan|null"
    r"|(system |user )?missing( values?| data)?|blank"
    r"|refus(ed?|al)|(refused?|declined?|prefers? not|rather not) (to )?(answer|say|state|respond)"
    r"|prefers? not to (disclose|tell)|(did ?n[o']t) (answer|respond|know)"
    r"|(skipped|not asked|not applicable|not available) (on|in|for|because|due) .*"
    r"|declined|(don'?t|do not|doesn'?t|does not) (know|remember|recall|apply)|unknown|not sure"
    r"|(can'?t|cannot) (say|choose|remember)|no (answer|response|reply|data|information)"
    r"|(item |unit )?non-?response|in-?applicable|(valid |legitimate )?skip(ped)?|not in universe"
    r"|not (applicable|answered|asked|ascertained|available|known|recorded|reported|stated)"
    r"|keine angabe|weiss nicht|verweigert|trifft nicht zu|ne sait pas|nsp|refus|sans objet"
    r"|no sabe|no contesta|no aplica|ns/nc|não sabe|non sa|weet niet"
)
APOSTROPHES = str.maketrans("’´`", "'''")
SHORT_SCALE_CODES, MAX_SHORT_SCALE = (8, 9), 6
# A label may repeat its code first, and may continue with a qualifier: "-8. Don't know (vol.)".
NON_ANSWER_LABEL = re.compile(
    rf"[-\d\W]*(?:{NON_ANSWER_PHRASE})(?: ?[/,;:(\[].*| (?:-|–|or) .*|\W*)"
)


def is_non_answer_label(label: str) -> bool:
    return bool(NON_ANSWER_LABEL.fullmatch(key_of(label.translate(APOSTROPHES))))


def find_labelled_sentinels(labels: dict[float, str], unlabelled_values: list[float]) -> set[float]:
    """Return the conventional codes, such as 97, that are labelled and outside a measure's range.

    This covers labels in any language. A label with a digit, such as "97 or older", is a top code.
    """
    if not unlabelled_values:
        return set()
    minimum, maximum = np.min(unlabelled_values), np.max(unlabelled_values)
    return {
        code
        for code, label in labels.items()
        if (code in CODES or (code in SHORT_SCALE_CODES and maximum <= MAX_SHORT_SCALE))
        and not minimum - 1 <= code <= maximum + 1
        and not re.search(r"\d", label)
    }
