"""Three or more outcomes, each against a base, by Solver."""

from xlbuild.arrays import Floats
from xlbuild.sheets.page import Kind, Page, needs_predictor
from xlbuild.sheets.parts import exact, inference, outcomes, readings, rows, solving
from xlbuild.sheets.parts.convergence import closeness, convergence
from xlbuild.sheets.parts.curves import Curves
from xlbuild.sheets.parts.results import results_sheet
from xlbuild.stats.logistic import LOGIT_LIMIT, Likelihood, compute_joint_odds, probabilities_of
from xlbuild.stored.roles import Role
from xlbuild.workbook.description import ANY_NUMBER, Axis, Block, Field, Sheet, Table, lines, span


def describe(page: Page) -> list[Sheet]:
    model, size = page.model, len(page.model.terms) + 1
    names = [page.naming.outcome(level) for level in model.rows.outcomes]
    base, rivals = names[0], names[1:]
    b = solving.first_coefficients(page)
    coefficients = [
        page.input(f"b{at}", own, ANY_NUMBER, "0.0000", page.say("against", value=name, base=base))
        for at, (name, own) in enumerate(zip(rivals, b.reshape(-1, size), strict=True), 1)
    ]
    state = model.at(b)
    by_outcome = [[f"{{{one.name}:{row + 1}}}" for row in range(size)] for one in coefficients]
    cells = [cell for outcome in by_outcome for cell in outcome]
    terms = page.naming.coefficients
    labels = [page.say("for_outcome", value=name, term=term) for name in rivals for term in terms]
    seen = outcomes.outcome_columns(page, names)
    steps = _steps(page, state, names, by_outcome, span(seen))
    tests = convergence(page, state, labels, seen[-1].name, also=solving.formulas_are_right(page))
    fit = inference.fitted(page, b, state, tests.covariance, tests.ready)
    curves = _curves(page, b.reshape(-1, size), names, by_outcome)
    chart = curves.chart([], Axis(page.say("y_axis"), (0, 1), 0.25), observed=False)
    sheet = page.sheet(
        purpose=page.say("purpose", base=base),
        results=[Table([inference.term_names(page), *coefficients], size)],
        rows=page.case_table(
            [*seen, *rows.predictor_columns(page), *outcomes.trials_columns(page), *steps]
        ),
        charts=[chart],
        workings=[
            tests.workings,
            *curves.workings(),
            *_log_totals(page, state),
        ],
    )
    original = readings.original_units(page, cells, b, rivals)
    against = [{"value": name, "base": base} for name in rivals]
    sheets = [sheet, results_sheet(page, fit, cells, labels, original, against)]
    solving.make_solvable(page, sheets, state, coefficients, cells)
    return sheets


def _steps(
    page: Page, state: Likelihood, names: list[str], cells: list[list[str]], seen: str
) -> list[Field]:
    model, logits, odds = page.model, [], []
    guarded = rows.needs_guards(model, model.maximum, solving.start_values(page))
    for at, name in enumerate(names[1:], 1):
        words = {"value": name, "base": names[0]}
        formula, label = rows.logit_formula(cells[at - 1]), page.say("logit_of", **words)
        logits.append(
            Field(f"logit{at}", label, formula, state.logits[:, at - 1]).tagged(Role.LOGIT, at)
        )
        label, values = page.say("odds_of", **words), state.odds[:, at - 1]
        column = rows.odds_column(page, f"odds{at}", label, f"{{logit{at}}}", values, guarded)
        if guarded:
            all_logits = f"{{logit1..logit{len(names) - 1}}}"
            column.formula = _joint_odds_formula(f"{{logit{at}}}", all_logits)
        odds.append(column.tagged(Role.ODDS, at))
    shares = _probabilities(page, "probability", odds, names, state.probabilities)
    columns = [*logits, *odds, *(one.tagged(Role.PROBABILITY, at) for at, one in enumerate(shares))]
    columns += outcomes.scoring_columns(page, seen, shares, state.by_row)
    return [column.falling_back_to(None) for column in columns]


def _joint_odds_formula(logit: str, all_logits: str) -> str:
    """Two odds that were both capped would give their outcomes the same probability."""
    return rows.odds_formula(f"MIN({logit},{logit}-MAX({all_logits})+{{limit}})")


def _log_totals(page: Page, state: Likelihood) -> list[list[Block]]:
    """Most of Solver's trials are tame and far from the maximum, and so can do without them."""
    column = exact.log_total_column(page, state)
    if page.book.copy.is_exercise:
        return [[page.case_table([column])]]
    holds = closeness(page, "", state.slope[0])[1] or not exact.is_tame(state)
    needed = page.calc("needs_logs", "IF({tame},{close},TRUE)", holds, "General")
    inference.only_if(page, "{needs_logs}", holds, column.falling_back_to(None))
    return [[page.case_table([column])], lines(needed.falling_back_to("FALSE"))]


def _probabilities(
    page: Page, prefix: str, odds: list[Field], names: list[str], values: Floats
) -> list[Field]:
    tops = ["1", *(f"{{{one.name}}}" for one in odds)]
    return [
        Field(
            f"{prefix}{at}",
            page.say("probability_of", value=name),
            f"{top}/(1+SUM({span(odds)}))",
            column,
        )
        for at, (name, top, column) in enumerate(zip(names, tops, values.T, strict=True))
    ]


def _curves(page: Page, b: Floats, names: list[str], cells: list[list[str]]) -> Curves:
    curves, maximum = Curves(page), page.model.maximum.reshape(b.shape)
    for strand in curves.strands:
        logits = strand.matrix @ b.T
        values = compute_joint_odds(logits)
        logit_formulas = [rows.logit_formula(own, strand.cells) for own in cells]
        odds = [
            Field(
                f"grid_odds{at + 1}{strand.suffix}",
                page.say("odds_of", value=names[at + 1], base=names[0]),
                _joint_odds_formula(logit, ",".join(logit_formulas))
                if max(logits.max(), (strand.matrix @ maximum.T).max()) > LOGIT_LIMIT
                else rows.odds_formula(logit),
                values[:, at],
            )
            for at, logit in enumerate(logit_formulas)
        ]
        curves.columns += odds
        shares = _probabilities(page, "curve", odds, names, probabilities_of(values))
        curves.draw_outcomes(strand, shares, [None, *map(curves.equation, cells)])
    return curves


KIND = Kind(
    describe, unsuitable=needs_predictor, parts=("results",), has_solver=True, many_valued=True
)
