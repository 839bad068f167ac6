"""What every Solver sheet has: start values, a status, and Solver's settings."""

from xlbuild.arrays import Floats
from xlbuild.sheets.page import Page, sentence
from xlbuild.sheets.parts import exact, exercise
from xlbuild.stats.logistic import Likelihood
from xlbuild.stored.roles import Role
from xlbuild.stored.tolerances import ZERO_BOUND_TOLERANCE
from xlbuild.workbook.description import ANY_NUMBER, DONE, TO_DO, Field, Line, Look, Sheet, lines
from xlbuild.workbook.text import Text, either, join


def start_values(page: Page) -> Floats:
    chosen = page.book.study.models[page.plan.number or 0].start
    return page.model.start(chosen, sloped=page.book.copy.level == "formulas")


def first_coefficients(page: Page) -> Floats:
    return page.model.maximum if page.book.copy.is_key else start_values(page)


def formulas_are_right(page: Page) -> str:
    return "{all_right}" if page.book.copy.is_exercise else "TRUE"


def coefficient_inputs(
    page: Page, b: Floats, labels: list[str], prefix: str = "b", first: int = 0
) -> list[Field]:
    return [
        page.input(f"{prefix}{at}", value, ANY_NUMBER, "0.0000", label)
        for at, (label, value) in enumerate(zip(labels, b, strict=True), first)
    ]


def make_solvable(
    page: Page,
    sheets: list[Sheet],
    state: Likelihood,
    changing: list[Field],
    cells: list[str],
    total: tuple[Field, list[Field]] | None = None,
    miss: exercise.Miss = exercise.logit_miss,
) -> None:
    """Add the objective, the status and the settings to the first of a page's sheets.

    `total` is the objective with its workings. It and `miss` are the logit's unless given.
    """
    sheet = sheets[0]
    sheet.changing = [one.tagged(Role.COEFFICIENT, at) for at, one in enumerate(changing)]
    sheet.objective, guards = total or exact.total_log_likelihood(page, state)
    sheet.objective.look = Look.OBJECTIVE
    # Where the rows start below the chart, the settings must not push them further down.
    panel = sheet.charts if sheet.headline else sheet.results
    settings = _settings(page, sheet.objective, cells)
    panel.append(Line(cell=sentence("settings", settings).falling_back_to(None)))
    done = join(f"{DONE} {page.say('solver.done')}")
    to_do = either(
        _build_zero_bound_test(page, cells),
        f"{TO_DO} {page.say('solver.non_negative')}",
        f"{TO_DO} {page.say('solver.to_do')}",
    )
    if page.book.copy.is_exercise:
        waiting = either("{all_right}", to_do, f"{TO_DO} {page.say('solver.to_fill')}")
        exercise.leave_to_student(page, sheets, miss)
    else:
        extreme = f"{TO_DO} {page.say('solver.too_extreme')}"
        overflows = "IF({tame},FALSE,ISERROR(SUM({ll})))"
        waiting = either(overflows, extreme, to_do)
        done = either(overflows, f"{DONE} {page.say('solver.done_but_extreme')}", done)
        sheet.workings.append(lines(*guards))
    sheet.status = sentence("status", either("{ready}", done, waiting), Look.STATUS)


def _build_zero_bound_test(page: Page, cells: list[str]) -> str:
    """Build a test for coefficients that Solver's non-negative option may have stopped at 0.

    It reads no rows, so it adds almost nothing to a trial. The usual start also has slopes of 0,
    and is excluded if raising a coefficient would improve it.
    """
    slopes = [cell for cell, column in zip(cells, page.model.columns, strict=True) if column]
    is_start = f"AND({{can_increase}},MAX({','.join(slopes) or 0})=0)"
    is_at_bound = f"ABS(MIN({','.join(cells)}))<{ZERO_BOUND_TOLERANCE:.8f}"
    return f"IFERROR(IF({is_at_bound},NOT({is_start}),FALSE),FALSE)"


def say_first(sheet: Sheet, test: str, message: Text) -> None:
    """While the test holds, the status shows this message in place of its own."""
    assert sheet.status is not None
    own = Text(str(sheet.status.formula), sheet.status.prose)
    sheet.status = sentence("status", either(test, message, own), Look.STATUS)


def _address(cell: str) -> Text:
    return Text(f"ADDRESS(ROW({cell}),COLUMN({cell}))", 5)


def _settings(page: Page, objective: Field, cells: list[str]) -> Text:
    values = {
        "objective": _address(f"{{{objective.name}}}"),
        "changing": join(_address(cells[0]), ":", _address(cells[-1])),
    }
    parts: list[str | Text] = [page.say("solver.note")]
    for name in ("objective", "to", "changing", "negative", "method"):
        value = values.get(name) or page.say(f"solver.{name}_value").rstrip(".")
        parts += [f" {page.say(f'solver.{name}')}: ", value, "."]
    return join(*parts)
