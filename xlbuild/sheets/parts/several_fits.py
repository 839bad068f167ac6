"""For a sheet that draws on every model of a lesson."""

from collections.abc import Sequence

from xlbuild.errors import clip
from xlbuild.lesson.schema import LONGEST_TEXT
from xlbuild.sheets.page import Page, sentence
from xlbuild.sheets.plan import full_name, short_name
from xlbuild.workbook.description import DONE, TO_DO, Block, Field, Look, note
from xlbuild.workbook.text import Text, either, join


def model_name(fit: Page) -> str:
    return short_name(fit.book.study, fit.plan.number or 0, fit.book.words)


def names_spelled_out(fits: Sequence[Page]) -> list[Block]:
    """Says what the models that go by a number are."""
    long = (fit for fit in fits if model_name(fit) != _full_name(fit))
    entries = [fit.say("for_outcome", value=model_name(fit), term=_full_name(fit)) for fit in long]
    return [note(clip("; ".join(entries), LONGEST_TEXT) + ".")] if entries else []


def _full_name(fit: Page) -> str:
    return full_name(fit.book.study, fit.plan.number or 0, fit.book.words)


def all_ready(fits: Sequence[Page]) -> str:
    return f"AND({','.join(f'{{{fit.plan.key}.ready}}' for fit in fits)})"


def fits_status(page: Page, fits: Sequence[Page], done: Text) -> Field:
    """It names the first sheet that is not at its maximum yet."""
    status = join(f"{DONE} ", done)
    for fit in reversed(fits):
        waiting = page.live(
            "waits_for" if fit.plan.kind == "mle" else "unsettled", sheet=fit.plan.tab
        )
        status = either(f"{{{fit.plan.key}.ready}}", status, join(f"{TO_DO} ", waiting))
    return sentence("status", status, Look.STATUS)


def lowest_in(column: str, names: Sequence[str]) -> Text:
    """The model with the least of a figure. Its names are in a column called model."""
    if len(names) == 1:  # the engine cannot search a single cell
        return join(names[0])
    return Text(f"INDEX({{model}},MATCH(MIN({column}),{column},0))", max(map(len, names)))
