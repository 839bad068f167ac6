"""What looks like one table, but has a name, a look and a rule of its own in each cell."""

from collections.abc import Sequence

from xlbuild.workbook.description import Block, Field, Table, given


def grid(headers: Sequence[str], rows: Sequence[tuple[str, Sequence[Field]]]) -> list[Block]:
    """Each row is a label and its cells. The first header stands over the labels."""
    longest = max(len(label) for label, _ in rows)

    def labels(header: str, text: str | None) -> Field:
        column = given("", header, text)
        column.prose = longest
        return column

    top = [labels(headers[0], None), *(given("", header, None) for header in headers[1:])]
    below = [Table([labels("", label), *cells], 1, header=False) for label, cells in rows]
    return [Table(top, 0), *below]
