"""Level "formulas": the steps are left empty, each under a hint and a tick."""

from collections.abc import Callable

from xlbuild.sheets.page import Page
from xlbuild.sheets.parts.counting import Counting
from xlbuild.stored.roles import STEPS, Role
from xlbuild.stored.tolerances import get_step_tolerance
from xlbuild.workbook.description import DONE, TO_DO, Field, Look, Sheet, Table, lines
from xlbuild.workbook.text import literal

HINTS = {
    Role.LOGIT: "hint_logit",
    Role.ODDS: "hint_odds",
    Role.CUMULATIVE: "hint_cumulative",
    Role.PROBABILITY: "hint_probability",
    Role.ACTUAL: "hint_actual",
    Role.ROW_LIKELIHOOD: "hint_ll",
    Role.TOTAL: "hint_log_likelihood",
}

Miss = Callable[[Page, Field], str]
"""How far a step is from right in each row, by other algebra than the student is to find.

For the total, it is the difference divided by the row count.
"""


def leave_to_student(page: Page, sheets: list[Sheet], miss: Miss) -> None:
    sheet, show = sheets[0], page.book.template.show
    assert sheet.rows is not None
    for field in (field for one in sheets for field in one.fields()):
        field.expect = False if field.name == "ready" else None
    steps = [field for field in sheet.fields() if field.role in STEPS]
    tests = {step: _build_step_test(step, miss(page, step), steps) for step in steps}
    for step in steps:
        step.formula, step.look = None, Look.EXERCISE
    if show.hints or show.ticks:
        _head_the_columns(page, sheet, steps)
    sheet.steps = page.say("hints.steps")
    if show.hints:
        sheet.steps += f"\n{page.say('hints.total', hint=_hint(page, steps[-1]))}"
    all_right = f"AND({','.join(f'{{{test.name}}}' for test in tests.values())})"
    summary = Field("all_right", page.say("hints.all_right"), all_right, False, "General")
    sheet.workings.append(lines(*tests.values(), summary.falling_back_to("FALSE")))


def _head_the_columns(page: Page, sheet: Sheet, steps: list[Field]) -> None:
    """A row over the rows, which goes on from the coefficients if they stand there."""
    assert sheet.rows is not None
    show, over = page.book.template.show, list(sheet.headline)
    for column in sheet.rows.columns[len(over) :]:
        cell = Field("", " ", look=Look.NOTE, number_format="General", label_look=Look.NOTE)
        if column in steps and show.hints:
            cell.label, cell.label_look = _hint(page, column), Look.HINT
        if column in steps and show.ticks:
            cell.name, cell.look = f"tick_{column.name}", Look.STATUS
            cell.formula = _build_tick(page, column, steps[: steps.index(column)])
        over.append(cell)
    if sheet.headline:
        sheet.headline = over
    else:
        sheet.results.append(Table(over, 1))


def _build_tick(page: Page, step: Field, earlier_steps: list[Field]) -> str:
    """Show "right" or "not yet" only where the values determine the grader's verdict."""
    right = literal(f"{DONE} {page.say('hints.right')}")
    wrong = literal(f"{TO_DO} {page.say('hints.not_right')}")
    # While a coefficient is 0, a formula that omits it gives the right values.
    if step.role is Role.LOGIT or not page.model.terms:
        outcome = step.index if step.role is Role.LOGIT else 1
        intercept, *slopes = _coefficients(page, outcome)
        if page.model.family != "ordinal":
            right = f"IF({intercept}=0,{literal(page.say('hints.zero_intercept'))},{right})"
        if slopes:
            has_zero_slope = f"OR({','.join(f'{slope}=0' for slope in slopes)})"
            right = f"IF({has_zero_slope},{literal(page.say('hints.cannot_tell'))},{right})"
    # A right formula gives wrong values after a wrong column, and the grader does not charge it.
    if earlier_steps:
        are_earlier_right = ",".join(f"{{right_{earlier.name}}}" for earlier in earlier_steps)
        wrong = f"IF(AND({are_earlier_right}),{wrong},{literal(page.say('hints.earlier_error'))})"
    return f'IF(COUNTA({{{step.name}}})=0,"",IF({{right_{step.name}}},{right},{wrong}))'


def _hint(page: Page, step: Field) -> str:
    key = HINTS[Role(str(step.role))]
    if step.role is Role.ROW_LIKELIHOOD and not page.model.rows.count_once:
        key = "hint_ll_grouped"
    elif (step.role, step.index) == (Role.PROBABILITY, 0) and not page.model.multinomial:
        key = "hint_complement"
    has_own = key in page.book.words.sections[page.plan.kind]
    return page.say(key if has_own else f"hints.{key}")


def _coefficients(page: Page, outcome: int) -> list[str]:
    terms = range(len(page.model.terms) + 1)
    if _has_slopes_by_outcome(page):
        return [f"{{b{outcome}:{at + 1}}}" for at in terms]
    return [f"{{b{at}}}" for at in terms]


def _has_slopes_by_outcome(page: Page) -> bool:
    return page.model.multinomial and page.model.family == "logit"


def _build_step_test(step: Field, miss: str, steps: list[Field]) -> Field:
    cells, tolerance = f"{{{step.name}}}", get_step_tolerance(Role(str(step.role)))
    difference = f"({miss})*ROWS({{ll}})" if step.role is Role.TOTAL else miss
    test = tolerance.build_match_formula(cells, difference)
    if source := _find_source(step, steps):
        source_name, expected = source
        follows_source = tolerance.build_match_formula(cells, f"{cells}-({expected})")
        test = f"IF(AND({{right_{source_name}}},{follows_source}),TRUE,{test})"
    # In Excel, only the first cell of a spilled array holds a formula.
    # Gnumeric's ISFORMULA gives an error for a range, so there only the values are tested.
    formula_count = f"SUM(_xlfn.ISFORMULA({cells})*1)"
    has_formulas = f"IFERROR(OR({formula_count}=1,{formula_count}=ROWS({cells})),TRUE)"
    test = f"IF(COUNT({cells})=ROWS({cells}),IF({has_formulas},{test},FALSE),FALSE)"
    return Field(
        f"right_{step.name}", step.label, test, False, "General", array=True, fallback="FALSE"
    )


def _find_source(step: Field, steps: list[Field]) -> tuple[str, str] | None:
    """Return the column that `step` follows from, and a formula for `step` in terms of it.

    A logarithm or a sum magnifies an error that its input was allowed. The grader corrects that
    input first, so the sheet must not count the error against `step` either.
    """
    if step.role is Role.TOTAL:
        return "ll", step.textbook.replace("SUM({ll})", "AVERAGE({ll})*ROWS({ll})")
    actual = next((other.name for other in steps if other.role is Role.ACTUAL), None)
    if step.role is Role.ROW_LIKELIHOOD and actual:
        return actual, f"LOG10({{{actual}}})*LN(10)"
    return None


def logit_miss(page: Page, step: Field, penalty: str = "0") -> str:
    model, own = page.model, f"{{{step.name}}}"
    outcomes = range(1, len(model.rows.counts.T))
    seen = [f"{{y{at}}}" if model.multinomial else "{y}" for at in outcomes]
    z = [true_logit(page, at) for at in outcomes]
    powers = ["1", *(f"10^({one}/LN(10))" for one in z)]
    whole = f"({'+'.join(powers)})"
    scored = "+".join(f"{y}*{one}" for y, one in zip(seen, z, strict=True))
    by_row = f"({scored}-LOG10({whole})*LN(10){Counting(page).times})"
    misses = {
        Role.LOGIT: f"{own}-{z[step.index - 1]}",
        Role.ODDS: f"{own}-{powers[step.index]}",
        Role.PROBABILITY: f"{own}-{powers[step.index]}/{whole}",
        Role.ACTUAL: f"{own}-10^({by_row}/LN(10))",
        Role.ROW_LIKELIHOOD: f"{own}-{by_row}",
        Role.TOTAL: f"({own}-{penalty}-SUM({by_row}))/ROWS({seen[0]})",
    }
    return misses[Role(str(step.role))]


def true_logit(page: Page, outcome: int) -> str:
    """A whole column, by matrix arithmetic."""
    intercept = _coefficients(page, outcome)[0]
    return f"({intercept}+{true_rise(page, outcome) if page.model.terms else '0*{y}'})"


def true_rise(page: Page, outcome: int = 1) -> str:
    """What the slopes add in each row."""
    terms = len(page.model.terms)
    slopes = f"TRANSPOSE({{b1..b{terms}}}*1)"
    if _has_slopes_by_outcome(page):
        slopes = f"{{b{outcome}:2-{terms + 1}}}*1"
    return f"MMULT({{x1..x{terms}}},{slopes})"
