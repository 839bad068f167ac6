"""Every stated limit. docs/limits.md lists them for users."""

from xlbuild.errors import XlbuildError

MEGABYTE = 1_000_000

ROWS = 200_000
COEFFICIENTS = 50
MOST_TERMS = 500  # to stop expanding; the limit on coefficients then names the true count
TERM_LENGTH = 1_000
TERM_NESTING = 8
POWER = 6
CATEGORIES = 30
CATEGORY_LENGTH = 100
LABEL_LENGTH = 60
MODELS = 20
WORKBOOK_CELLS = 12_000_000
TABLE_CELLS = 20_000_000
FILE_BYTES = 200 * MEGABYTE
UNPACKED_BYTES = 1_500 * MEGABYTE
TEMPLATE_BYTES = 1 * MEGABYTE
TEMPLATE_NESTING = 8
LOGO_BYTES = 2 * MEGABYTE
FORMULA_LENGTH = 8_192
FORMULA_NESTING = 62  # Excel takes 64, and a sheet puts up to two IFs around a user's formula
COLUMN_SCAN_ROWS = 2_000
NEW_CASES = 10_000
STUDENTS = 5_000
CLASS_ROWS = 10_000
SUBMISSIONS = 20_000
SUBMISSION_BYTES = 25 * MEGABYTE
SUBMISSION_UNPACKED_BYTES = 200 * MEGABYTE
SUBMISSION_SECONDS = 120


class OverLimitError(XlbuildError):
    """Input past a stated limit."""


def enforce(count: int, limit: int, what: str, advice: str) -> None:
    if count > limit:
        raise OverLimitError(f"{what}: {count:,}, and the limit is {limit:,}. {advice}")
