"""For each category, Wald's test that all its coefficients are 0 at once."""

import numpy as np

from xlbuild.model.terms import columns_of, stands_alone
from xlbuild.sheets.page import Fitted, Page
from xlbuild.sheets.parts.inference import P_VALUE, once_ready
from xlbuild.stats.distributions import chi_square_tail
from xlbuild.workbook.description import Block, Look, Table, given, heading, note


def joint_tests(page: Page, fit: Fitted) -> tuple[list[Block], list[list[Block]]]:
    """What to show, and the workings."""
    model, b = page.model, fit.coefficients
    names, masks, formulas, statistics = [], [], [], list[float]()
    for place in model.predictors:
        if not (variable := model.design.variables[place]).levels:
            continue
        chosen = np.isin(model.columns, columns_of(model.terms, place))
        if variable.is_flag and chosen.sum() == 1:
            continue
        is_alone = stands_alone(model.terms, place)
        names.append(variable.label if is_alone else page.say("all_terms", name=variable.label))
        masks.append(given(f"tested{place}", variable.label, chosen.astype(float), Look.DATA))
        formulas.append(_wald(f"{{tested{place}}}"))
        block = np.asarray(fit.covariance)[np.ix_(chosen, chosen)]
        statistics.append(float(b[chosen] @ np.linalg.solve(block, b[chosen])) if fit.ready else 0)
    if not names:
        return [], []
    degrees = [int(mask.numbers.sum()) for mask in masks]
    p_values = list(map(chi_square_tail, statistics, degrees, strict=True))
    chi_square = page.calc("joint_chi_square", formulas, statistics, array=True)
    count = page.calc("joint_df", [f"SUM({{{mask.name}}})" for mask in masks], degrees, "0")
    p = page.calc(
        "joint_p", "CHISQ.DIST.RT(MAX(0,{joint_chi_square}),{joint_df})", p_values, P_VALUE
    )
    once_ready(page, fit, chi_square, p)
    table = Table([given("", page.say("category"), names), chi_square, count, p], len(names))
    shown: list[Block] = [heading(page.say("joint_heading")), table, note(page.say("joint_note"))]
    return shown, [[Table(masks, len(b))]]


def _wald(mask: str) -> str:
    """The other coefficients' rows and columns become the identity's, so that they drop out."""
    identity = f"(1-ABS(SIGN(ROW({mask})-TRANSPOSE(ROW({mask})))))"
    matrix = f"{{covariance}}*{mask}*TRANSPOSE({mask})+{identity}*(1-{mask})"
    return f"SUM(MMULT(MINVERSE({matrix}),{{estimate}}*{mask})*{{estimate}}*{mask})"
