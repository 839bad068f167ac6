"""SurveyMonkey exports have two header rows: the questions, then each column's answer option."""

from itertools import zip_longest

from xlbuild.data.cells import key_of, text_of
from xlbuild.data.grid import Row

ID_HEADERS = frozenset(["respondent id", "respondent_id", "respondentid"])
GENERIC_SUBHEADERS = frozenset(["response", "open-ended response"])
SEARCHED_ROW_COUNT = 8


def find_header_rows(rows: list[Row]) -> range:
    """Return the indices of both header rows, or an empty range for any other table."""
    for index in range(min(SEARCHED_ROW_COUNT, len(rows) - 1)):
        headers, subheaders = (list(map(key_of, row)) for row in rows[index : index + 2])
        has_blank_id = any(
            header in ID_HEADERS and not subheader
            for header, subheader in zip(headers, subheaders, strict=False)
        )
        if has_blank_id and GENERIC_SUBHEADERS.intersection(subheaders):
            return range(index, index + 2)
    return range(0)


def build_labels(headers: Row, subheaders: Row) -> dict[int, str]:
    """Label each option's column "question: option". Only the first one carries the question."""
    labels, question = {}, ""
    for index, (header, subheader) in enumerate(zip_longest(headers, subheaders)):
        question = text_of(header) or question
        if text_of(subheader) and key_of(subheader) not in GENERIC_SUBHEADERS:
            labels[index] = f"{question}: {text_of(subheader)}"
    return labels
