"""The maximum in standard units, and the sheet that reads it out in the data's own."""

import numpy as np

from xlbuild.arrays import Floats
from xlbuild.model.regression import Model
from xlbuild.sheets.calculator.example import MEAN, SPREAD, example_model
from xlbuild.sheets.calculator.page import (
    BY_SLOT,
    EVENT,
    blank_if_unused,
    in_slots,
    names_column,
    slot_table,
    square_in_slots,
    usual_status,
)
from xlbuild.sheets.calculator.pasted import fit_status
from xlbuild.sheets.page import Fitted, Page, sentence
from xlbuild.sheets.parts import inference, reweighting, rows
from xlbuild.sheets.parts.faults import passed_on
from xlbuild.sheets.parts.waiting import LEVEL
from xlbuild.stored.calculator import FIT_KEY, SLOTS, coded_name
from xlbuild.workbook.area import letters
from xlbuild.workbook.description import (
    Block,
    Field,
    Line,
    Look,
    OneOf,
    Sheet,
    Table,
    given,
    heading,
    lines,
    note,
)
from xlbuild.workbook.text import literal

# Under separation, about 30 steps would leave only rounding error, which looks like a maximum.
STEPS = 20
X = f"{{x0..x{SLOTS - 1}}}"


def describe(page: Page) -> list[Sheet]:
    page.faults.append(passed_on("{data.fault}"))
    model = example_model(page.book.words, standardised=True)
    labels = [page.say("names.intercept")]
    labels += [page.say("slot", letter=letters(slot)) for slot in range(1, SLOTS)]
    steps = reweighting.describe_steps(page, model, labels)
    steps.epsilon.look, steps.epsilon.rule = Look.DATA, None
    state = model.at(steps.final)
    covariance = np.asarray(np.linalg.inv(state.information), dtype=float)
    standard = page.fitted[FIT_KEY] = inference.fitted(page, steps.final, state, covariance, True)
    flags = [
        page.calc("ready", "{settled}", True, "General").falling_back_to("FALSE"),
        page.calc("runs_away", "NOT({settled})", False, "General").falling_back_to("FALSE"),
    ]
    matrices, original = _matrices(page, labels, steps.final_formulas, standard)
    sheet = page.sheet(
        status=usual_status(),
        results=[note(page.say("how")), *lines(steps.epsilon), steps.table],
        workings=[[_rows(page, model, labels, standard)], *steps.workings, matrices, lines(*flags)],
    )
    return [sheet, _results(page, original, standard)]


def _rows(page: Page, model: Model, labels: list[str], fit: Fitted) -> Table:
    ones, values = model.matrix.T
    columns = [
        page.calc("y", f"{{data.{coded_name(0)}}}", model.rows.events, "0"),
        page.calc("x0", "1", ones, "0"),
    ]
    for slot in range(1, SLOTS):
        centred = f"{{data.{coded_name(slot)}}}-{{data.origin:{slot + 1}}}"
        formula = f"({centred})/{{data.unit:{slot + 1}}}"
        columns.append(Field(f"x{slot}", labels[slot], formula, values * (slot == 1)))
    logit = rows.logit_formula([f"{{standard:{slot + 1}}}" for slot in range(SLOTS)])
    logits = page.calc("logit", f"IFERROR({logit},0)", fit.state.logits[:, 0])
    odds = page.calc("odds", rows.odds_formula("{logit}"), fit.state.odds[:, 0])
    return page.case_table([*columns, logits, odds])


def _matrices(
    page: Page, labels: list[str], final: list[str], fit: Fitted
) -> tuple[list[Block], Fitted]:
    """Also returns the fit in the original units, with NaN in the unused slots."""

    def square(name: str, formula: str, expect: Floats) -> Field:
        return Field(name, labels, f"IFERROR({formula},0)", expect, "General", array=True)

    convert = square_in_slots(np.array([[1, -MEAN / SPREAD], [0, 1 / SPREAD]]))
    covariance = square_in_slots(np.asarray(fit.covariance))
    original = convert @ covariance @ convert.T
    b = convert @ in_slots(fit.coefficients, 0)
    information = f"MMULT(TRANSPOSE({X}*{{odds}}/(1+{{odds}})^2),{X})+{{padding}}"
    shifts = "(1-SIGN({data.slot}))*TRANSPOSE({data.origin}/{data.unit})"
    converted = "MMULT(MMULT({convert},{standard_covariance}),TRANSPOSE({convert}))"
    squares = {
        "padding": square(
            "padding", "{data.identity}*(1-{data.used})", square_in_slots(np.zeros((2, 2)))
        ),
        "standard": square("standard_covariance", f"MINVERSE({information})", covariance),
        "convert": square("convert", f"{{data.identity}}/{{data.unit}}-{shifts}", convert),
        "covariance": square("covariance", converted, original),
    }
    coefficients = [
        page.calc("standard", final, in_slots(fit.coefficients, 0)),
        page.calc("original", "IFERROR(MMULT({convert},{standard}),0)", b, "General", array=True),
    ]
    blocks: list[Block] = [slot_table(coefficients)]
    for key, matrix in squares.items():
        blocks += [heading(page.say(key)), slot_table([matrix])]
    size = len(fit.coefficients)
    errors = np.sqrt(np.diag(original))[:size]
    return blocks, fit._replace(coefficients=in_slots(b[:size]), errors=in_slots(errors))


def _terms(page: Page, name: str = "") -> Field:
    formulas = [literal(page.say("names.intercept")), *["{data.label}"] * (SLOTS - 1)]
    return names_column(page.say("term"), formulas, name)


def _results(page: Page, fit: Fitted, standard: Fitted) -> Sheet:
    table = inference.coefficient_table(page, fit, ["{original}"] * SLOTS, [])
    table.columns = [_terms(page, "term"), *blank_if_unused(page, *table.columns[1:])]
    table.rows_are = BY_SLOT
    for column in table.columns[1:3]:  # coefficients and their errors may have any size
        column.number_format = "General"
    event = given("event", page.say("event"), None, Look.INPUT)
    event.rule, event.prose = OneOf("{data.levels}", is_optional=True), 1
    title = sentence(
        "ratios_heading", page.live("ratios_heading", event=EVENT, level=LEVEL), Look.HEADING
    )
    total = page.calc("log_likelihood", "-INDEX({step_deviance},{steps_used}+1)/2", fit.state.total)
    measures = inference.fit_measures(page, fit, "{data.columns}")
    return page.sheet(
        "results",
        status=fit_status(page, "status"),
        results=[
            *lines(event),
            Line(cell=title.falling_back_to(page.live("coefficients_heading").formula)),
            table,
            *lines(*inference.confidence_cells(page)),
            heading(page.say("spread_heading")),
            _by_spread(page, standard),
        ],
        charts=[*measures, *lines(*inference.once_ready(page, fit, total))],
    )


def _by_spread(page: Page, standard: Fitted) -> Table:
    def column(name: str, formula: str, value: float, number_format: str, label: str = "") -> Field:
        formulas = [page.dash, *[formula] * (SLOTS - 1)]
        return page.calc(name, formulas, in_slots([np.nan, value]), number_format, label)

    ratio = f"IFERROR(EXP({{standard}}),{page.dash})"
    columns = [
        column("step_size", "{data.spread}", SPREAD, "General", page.say("data.spread")),
        column("spread_ratio", ratio, np.exp(standard.coefficients[1]), inference.RATIO),
    ]
    shown = blank_if_unused(page, *inference.once_ready(page, standard, *columns))
    return slot_table([_terms(page), *shown])
