"""For sheets whose figures wait for the maximum, which spares Solver's trials all their work."""

from xlbuild.sheets.page import Page
from xlbuild.sheets.parts.inference import fit_status
from xlbuild.workbook.description import OFF_THE_CHART, Block, Field
from xlbuild.workbook.text import Text, number

LEVEL = Text("ROUND(100*{fit.confidence},2)", 4)
"""The confidence level, as a percentage."""


def until_fit(page: Page, *fits: Page) -> None:
    """Whatever follows the coefficients is then withheld until they are at their maximum."""
    for fit in fits or [page]:
        page.awaited[fit.neighbours["fit"]] = fit.fit.ready


def status(page: Page) -> Field:
    return fit_status(page, "waits" if page.awaited else "waiting")


def off_the_chart(*fields: Field) -> list[Field]:
    """For points that would still show at 0."""
    return [field.falling_back_to(str(OFF_THE_CHART)) for field in fields]


def reading(page: Page, name: str, text: Text) -> list[Block]:
    return page.reading(name, text, withheld="")


def signed(expression: str, decimals: int) -> Text:
    """With a true minus sign, after which no line can break."""
    digits = number(f"ABS({expression})", decimals)
    sign = f'CHOOSE(2+SIGN(ROUND({expression},{decimals})),"−","","+")'
    return Text(f"{sign}&{digits.formula}", digits.length)
