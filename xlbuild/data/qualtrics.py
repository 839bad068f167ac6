"""Qualtrics heads an export with the columns' names, the questions and, in CSV, its own IDs."""

import re

from xlbuild.data.cells import key_of
from xlbuild.data.grid import Row

IMPORT_ID = re.compile(r"""\{ ?["']ImportId["'] ?:""", re.IGNORECASE)
SEARCHED_ROWS = 8
OWN_COLUMNS = frozenset(
    [
        *("StartDate", "EndDate", "Status", "IPAddress", "Progress", "Duration (in seconds)"),
        *("Finished", "RecordedDate", "ResponseId", "RecipientLastName", "RecipientFirstName"),
        *("RecipientEmail", "ExternalReference", "LocationLatitude", "LocationLongitude"),
        *("DistributionChannel", "UserLanguage", "Q_RecaptchaScore"),
    ]
)


def header_rows(rows: list[Row]) -> range:
    """Empty for any other table."""
    top = rows[:SEARCHED_ROWS]
    for at, row in enumerate(top[2:]):
        if any(isinstance(cell, str) and IMPORT_ID.match(cell.strip()) for cell in row):
            return range(at, at + 3)
    for at in range(len(top) - 2):
        for name, question, answer in zip(*top[at : at + 3], strict=False):
            if key_of(name) == "responseid" and _is_heading(key_of(question), key_of(answer)):
                return range(at, at + 2)
    return range(0)


def _is_heading(question: str, answer: str) -> bool:
    """In another language it is known by standing above an ID, which starts with R_."""
    if question.replace(" ", "") == "responseid":
        return True
    return bool(question) and not question.startswith("r_") and answer.startswith("r_")
