"""Sound Solver models of many sorts, on simulated data, each solved outside xlbuild."""

from dataclasses import replace
from itertools import product

import numpy as np
import statsmodels.api as sm
from scipy import optimize, stats

from tests.audit.making import Made

MODELS = {}
TIGHT = {"method": "Nelder-Mead", "options": {"xatol": 1e-10, "fatol": 1e-13, "maxiter": 20_000}}


def model(function):
    MODELS[function.__name__] = function
    return function


def points(seed):
    random = np.random.default_rng(seed)
    x = random.uniform(1, 10, 30).round(2)
    return x, (9 - 0.6 * x + random.normal(0, 0.5, 30)).round(2)


def sales(seed):
    random = np.random.default_rng(seed)
    return (100 + np.cumsum(random.normal(1, 3, 30)) + random.normal(0, 3, 30)).round(1)


def outcomes(seed):
    random = np.random.default_rng(seed)
    x = random.uniform(1, 10, 60).round(1)
    return x, (random.random(60) < 1 / (1 + np.exp(2.5 - 0.5 * x))) * 1


@model
def least_squares(seed=0):
    x, y = points(seed)
    fit = sm.OLS(y, sm.add_constant(x)).fit()
    cells = {"A1:B1": ["x", "y"], "A2:A31": x, "B2:B31": y}
    cells |= {"C2:C31": "=$G$1+$G$2*A2", "D2:D31": "=(B2-C2)^2", "D32": "=SUM(D2:D31)"}
    return Made(cells | {"G1:G2": fit.params}, "D32", "G1:G2", "min", fit.ssr)


@model
def named_ranges_over_two_sheets(seed=0):
    x, y = points(seed)
    fit = sm.OLS(y, sm.add_constant(x)).fit()
    cells = {"'My data'!A5:A34": x, "'My data'!B5:B34": y, "B1:B2": fit.params}
    cells |= {"Work!A2:A31": "=start+slope*'My data'!A5", "B4": "=SUMPRODUCT((seen-Work!A2:A31)^2)"}
    names = {"start": "B1", "slope": "B2", "both": "B1:B2", "seen": "'My data'!B5:B34"}
    return Made(cells, "B4", "both", "min", fit.ssr, names=names)


@model
def in_a_table(seed=0):
    made = least_squares(seed)
    cells = {"C1": "fit", "C2:C31": "=$G$1+$G$2*Cases[[#This Row],[x]]", "D2:D31": None}
    cells |= {"D32": "=SUMXMY2(Cases[y],Cases[fit])"}
    return replace(made, cells=made.cells | cells, table="A1:C31")


@model
def through_offset_and_indirect(seed=0):
    made = least_squares(seed)
    cells = {"C2:C31": '=OFFSET($F$1,0,1)+INDIRECT("H2")*A2', "H2": "=G2"}
    return replace(made, cells=made.cells | cells)


@model
def by_an_array_formula(seed=0):
    made = least_squares(seed)
    cells = {place: content for place, content in made.cells.items() if place != "C2:C31"}
    return replace(made, cells=cells | {"C2:C31": "{=G1+G2*A2:A31}"})


@model
def laid_out_across(seed=0):
    x, y = points(seed)
    fit = sm.OLS(y, sm.add_constant(x)).fit()
    cells = {"B1:AE1": x, "B2:AE2": y, "B3:AE3": "=$B$6+$B$7*B1", "B4:AE4": "=B2-B3"}
    return Made(
        cells | {"B6:B7": fit.params, "B8": "=SUMSQ(B4:AE4)"}, "B8", "B6:B7", "min", fit.ssr
    )


@model
def least_squares_kept_non_negative(seed=0):
    x, y = points(seed)
    best, norm = optimize.nnls(sm.add_constant(x), y)
    made = least_squares(seed)
    return replace(made, cells=made.cells | {"G1:G2": best}, best=norm**2, non_negative=True)


@model
def with_rows_held_out(seed=0):
    x, y = points(seed)
    fit, made = sm.OLS(y[:20], sm.add_constant(x[:20])).fit(), least_squares(seed)
    cells = made.cells | {"G1:G2": fit.params, "D32": "=SUM(D2:D21)"}
    return replace(made, cells=cells, best=fit.ssr)


@model
def a_perfect_fit(seed=0):
    made = least_squares(seed)
    cells = {"B2:B31": 2.1 + 0.3 * points(seed)[0], "G1:G2": [2.1, 0.3]}
    return replace(made, cells=made.cells | cells, best=0)


@model
def decay_fitted_on_a_log_scale(seed=0):
    x, y = points(seed)
    fit, made = sm.OLS(np.log(y), sm.add_constant(x)).fit(), least_squares(seed)
    cells = {"C2:C31": "=$G$1*EXP(-$G$2*A2)", "D2:D31": "=(LN(B2)-LN(C2))^2"}
    cells["G1:G2"] = [np.exp(fit.params[0]), -fit.params[1]]
    return replace(made, cells=made.cells | cells, best=fit.ssr, non_negative=True)


@model
def product_mix(seed=0):
    random = np.random.default_rng(seed)
    profit, use = random.integers(20, 60, 4), random.integers(1, 9, (5, 4))
    stock = random.integers(200, 400, 5)
    best = optimize.linprog(-profit, use, stock)
    cells = {"B2:E2": best.x, "B3:E3": profit, "B4:E8": use, "H4:H8": stock}
    cells["F3:F8"] = "=SUMPRODUCT($B$2:$E$2,B3:E3)"
    return Made(cells, "F3", "B2:E2", "max", -best.fun, [("F4:F8", "<=", "H4:H8")], True)


@model
def whole_product_mix(seed=0):
    made = product_mix(seed)
    profit, use, stock = (made.cells[place] for place in ("B3:E3", "B4:E8", "H4:H8"))
    best = optimize.linprog(-profit, use, stock, integrality=1)
    constraints = [*made.constraints, ("B2:E2", "int", '"integer"')]
    cells = made.cells | {"B2:E2": best.x.round()}
    return replace(made, cells=cells, best=-best.fun, constraints=constraints)


@model
def a_formula_for_a_limit(seed=0):
    made = product_mix(seed)
    profit, use, stock = (made.cells[place] for place in ("B3:E3", "B4:E8", "H4:H8"))
    best = optimize.linprog(-profit, [*use, [0.5, -1, 0, 0]], [*stock, -3])
    constraints = [*made.constraints, ("C2", ">=", "0.5*Sheet!$B$2+3")]
    cells = made.cells | {"B2:E2": best.x}
    return replace(made, cells=cells, best=-best.fun, constraints=constraints)


@model
def knapsack(seed=0):
    worth, weight = np.random.default_rng(seed).integers(5, 40, (2, 10))
    choices = np.array(list(product((0, 1), repeat=10)))
    best = max(choices[choices @ weight <= 90], key=lambda choice: choice @ worth)
    cells = {"A2:A11": worth, "B2:B11": weight, "C2:C11": best, "D2:D11": "=A2*C2"}
    cells |= {"D12": "=SUM(D2:D11)", "B12": "=SUMPRODUCT(B2:B11,C2:C11)"}
    constraints = [("B12", "<=", 90), ("C2:C11", "bin", "binary")]
    return Made(cells, "D12", "C2:C11", "max", best @ worth, constraints, True)


@model
def assignment_with_dashes(seed=0):
    cost = np.random.default_rng(seed).integers(1, 30, (5, 5))
    rows, columns = optimize.linear_sum_assignment(cost + 999 * np.eye(5))
    shown = np.where(np.eye(5), "-", cost.astype(object))
    cells = {"B2:F6": shown, "B9:F13": np.eye(5)[columns], "G9:G13": "=SUM(B9:F9)"}
    cells |= {"B14:F14": "=SUM(B9:B13)", "I1": "=SUMPRODUCT(B2:F6,B9:F13)"}
    cells["I2"] = "=B9+C10+D11+E12+F13"
    constraints = [("G9:G13", "=", 1), ("B14:F14", "=", 1), ("I2", "=", 0)]
    return Made(cells, "I1", "B9:F13", "min", cost[rows, columns].sum(), constraints, True)


@model
def production_plan(seed=0):
    random = np.random.default_rng(seed)
    need, cost = random.integers(20, 60, 12), random.integers(8, 15, 12)
    so_far = np.tril(np.ones((12, 12)))
    best = optimize.linprog(cost + so_far.sum(0), -so_far, 15 - need.cumsum(), bounds=(0, 70))
    cells = {"A2:A13": need, "B2:B13": cost, "C2:C13": best.x, "H1": 15, "D2": "=H1+C2-A2"}
    cells |= {"D3:D13": "=D2+C3-A3", "E2:E13": "=B2*C2+D2", "E14": "=SUM(E2:E13)"}
    total = best.fun + (15 - need.cumsum()).sum()
    constraints = [("D2:D13", ">=", 0), ("C2:C13", "<=", 70)]
    return Made(cells, "E14", "C2:C13", "min", total, constraints, True)


def assets(seed):
    returns = np.random.default_rng(seed).normal(0.01, 0.04, (24, 5)).round(4)
    returns[:, 4] = (1.6 * returns[:, 0] + 0.2 * returns[:, 4]).round(4)
    return returns


@model
def portfolio_of_least_variance(seed=0):
    covariance = np.cov(assets(seed).T)
    rows = np.vstack([np.linalg.cholesky(covariance).T, [1] * 5])
    weights = optimize.nnls(rows, [0] * 5 + [1])[0]
    weights /= weights.sum()
    cells = {"B2:F6": covariance, "H2:H6": weights, "H7": "=SUM(H2:H6)"}
    cells["H9"] = "{=SUM(MMULT(B2:F6,H2:H6)*H2:H6)}"
    return Made(cells, "H9", "H2:H6", "min", weights @ covariance @ weights, [("H7", "=", 1)], True)


@model
def portfolio_of_best_sharpe_ratio(seed=0):
    returns = assets(seed) + 0.01
    weights = optimize.nnls(returns, np.ones(24))[0]
    weights /= weights.sum()
    cells = {"A1:E1": weights, "F1": "=SUM(A1:E1)", "A3:E26": returns}
    cells |= {"F3:F26": "=SUMPRODUCT($A$1:$E$1,A3:E3)", "H1": "=AVERAGE(F3:F26)/STDEV(F3:F26)"}
    best = (returns @ weights).mean() / (returns @ weights).std(ddof=1)
    return Made(cells, "H1", "A1:E1", "max", best, [("F1", "=", 1)], True)


@model
def exponential_smoothing(seed=0):
    y = sales(seed)

    def squares(weight):
        level, misses = y[0], []
        for seen in y[1:]:
            misses.append(seen - level)
            level += weight * misses[-1]
        return np.sum(np.square(misses[3:]))

    best = optimize.minimize_scalar(squares, bounds=(0, 1), options={"xatol": 1e-10})
    cells = {"A2:A31": y, "B3": "=A2", "B4:B32": "=$F$1*A3+(1-$F$1)*B3", "F1": best.x}
    cells |= {"C3:C31": "=(A3-B3)^2", "F2": "=SUM(C6:C31)"}
    return Made(cells, "F2", "F1", "min", best.fun, [("F1", "<=", 1)], True)


@model
def holt_with_fitted_starting_values(seed=0):
    y = sales(seed)

    def squares(values):
        (alpha, beta, level, trend), total = values, 0
        for seen in y:
            miss = seen - level - trend
            level, trend = level + trend + alpha * miss, trend + beta * miss
            total += miss**2
        return total

    bounds = [(0, 1), (0, 1), (0, None), (0, None)]
    tries = (
        optimize.minimize(squares, [a, 0.1, 100, 1], bounds=bounds, tol=1e-14) for a in (0, 0.6)
    )
    best = min(tries, key=lambda one: one.fun)
    cells = {"A3:A32": y, "G1:G2": best.x[:2], "B2:C2": best.x[2:], "D3:D32": "=A3-B2-C2"}
    cells |= {"B3:B32": "=B2+C2+$G$1*D3", "C3:C32": "=C2+$G$2*D3", "G4": "=SUMSQ(D3:D32)"}
    return Made(cells, "G4", "G1:G2,B2:C2", "min", best.fun, [("G1:G2", "<=", 1)], True)


@model
def rate_of_return(seed=0):
    payment = 110 + seed
    flows = np.array([-1000, *[payment] * 9, payment + 300])
    rate = optimize.brentq(lambda r: (flows / (1 + r) ** np.arange(11)).sum(), 0, 1)
    cells = {"A2:A12": np.arange(11), "B2": -1000, "C3:C12": payment, "G1": rate, "G2": 300}
    cells |= {"D2:D11": "=B2+C2", "D12": "=B12+C12+G2", "E2:E12": "=D2/(1+$G$1)^A2"}
    return Made(cells | {"E13": "=SUM(E2:E12)"}, "E13", "G1", "reach", 0, non_negative=True)


@model
def tin_can(seed=0):
    volume = 330 + 50 * seed
    radius = (volume / 2 / np.pi) ** (1 / 3)
    cells = {"B1:B2": [radius, 2 * radius], "B3": "=PI()*B1^2*B2", "B4": "=2*PI()*B1*(B1+B2)"}
    return Made(cells, "B4", "B1:B2", "min", 6 * np.pi * radius**2, [("B3", "=", volume)], True)


@model
def whole_order_size(seed=0):
    need = 5_000 + 700 * seed
    size = min(range(1, 1_001), key=lambda size: 40 * need / size + size)
    cells = {"B1": size, "B2": need, "B3": "=40*B2/B1+B1"}
    constraints = [("B1", "int", "integer"), ("B1", ">=", 1), ("B1", "<=", 1_000)]
    return Made(cells, "B3", "B1", "min", 40 * need / size + size, constraints, True)


@model
def price_under_logit_demand(seed=0):
    appeal = np.random.default_rng(seed).uniform(4, 8, 10).round(1)
    best = optimize.minimize(
        lambda p: -((p - 2) / (1 + np.exp(3 * np.log(p) - appeal))).sum(), 5, **TIGHT
    )
    cells = {"A2:A11": appeal, "E1": best.x[0], "B2:B11": "=1/(1+EXP(3*LN($E$1)-A2))"}
    return Made(cells | {"E2": "=(E1-2)*SUM(B2:B11)"}, "E2", "E1", "max", -best.fun, [], True)


@model
def normal_likelihood_above_zero(seed=0):
    x = np.random.default_rng(seed).normal(0.5, 0.01, 30).round(4)
    cells = {"A2:A31": x, "E1:E2": [x.mean(), x.std()], "E4": "=SUM(B2:B31)"}
    cells["B2:B31"] = "=LN(EXP(-0.5*((A2-$E$1)/$E$2)^2)/$E$2/SQRT(2*PI()))"
    best = stats.norm.logpdf(x, x.mean(), x.std()).sum()
    return Made(cells, "E4", "E1:E2", "max", best, non_negative=True)


@model
def logistic(seed=0):
    x, y = outcomes(seed)
    fit = sm.Logit(y, sm.add_constant(x)).fit(disp=0)
    cells = {"A2:A61": x, "B2:B61": y, "C2:C61": "=$H$1+$H$2*A2", "D2:D61": "=1/(1+EXP(-C2))"}
    cells |= {"E2:E61": "=LN(IF(B2=1,D2,1-D2))", "H1:H2": fit.params, "H4": "=SUM(E2:E61)"}
    return Made(cells, "H4", "H1:H2", "max", fit.llf)


@model
def logistic_with_a_formula_for_each_outcome(seed=0):
    made, y = logistic(seed), outcomes(seed)[1]
    logs = [f"=LN(D{row})" if one else f"=LN(1-D{row})" for row, one in enumerate(y, 2)]
    return replace(made, cells=made.cells | {"E2:E61": logs})


@model
def logistic_with_rows_to_predict_and_an_add_in(seed=0):
    made = logistic(seed)
    cells = {"A62:A64": [2, 4, 6], "C62:C64": "=$H$1+$H$2*A62", "D62:D64": "=1/(1+EXP(-C62))"}
    cells |= {"E62:E64": "=LN(IF(B62=1,D62,1-D62))", "K1": "=1/0", "K2": "=K2+1"}
    return replace(made, cells=made.cells | cells | {"XFD1048550:XFD1048575": "=solver_pre2"})


@model
def logistic_that_skips_its_text(seed=0):
    made, (x, y) = logistic(seed), outcomes(seed)
    fit = sm.Logit(np.delete(y, 5), sm.add_constant(np.delete(x, 5))).fit(disp=0)
    cells = {"A7": "?", "H1:H2": fit.params, "E2:E61": "=IFERROR(LN(IF(B2=1,D2,1-D2)),0)"}
    return replace(made, cells=made.cells | cells, best=fit.llf)


@model
def logistic_with_a_capped_slope(seed=0):
    made, (x, y) = logistic(seed), outcomes(seed)
    fit = sm.GLM(y, np.ones(60), sm.families.Binomial(), offset=0.1 * x).fit()
    cells = made.cells | {"H1:H2": [fit.params[0], 0.1]}
    return replace(made, cells=cells, best=fit.llf, constraints=[("H2", "<=", 0.1)])


@model
def logistic_with_a_running_total(seed=0):
    made = logistic(seed)
    return replace(made, cells=made.cells | {"F2": "=E2", "F3:F61": "=F2+E3", "H4": "=F61"})


@model
def logistic_in_other_units(seed=0):
    """The list of rescaled coefficients has one formula unlike the others."""
    made, (x, y) = logistic(seed), outcomes(seed)
    others = np.random.default_rng(seed + 1).normal(0, 1, (60, 3)).round(1)
    fit = sm.Logit(y, sm.add_constant(np.column_stack([x, others]))).fit(disp=0)
    cells = {place: content for place, content in made.cells.items() if place != "H1:H2"}
    cells |= {"M2:O61": others, "J1:J5": fit.params * [1, 10, 10, 10, 10], "K2:K5": "=J2/10"}
    cells |= {"K1": "=J1", "C2:C61": "=$K$1+$K$2*A2+$K$3*M2+$K$4*N2+$K$5*O2"}
    return replace(made, cells=cells, changing="J1:J5", best=fit.llf)


@model
def logistic_on_groups_with_a_row_of_totals(seed=0):
    dose, size = np.arange(1, 9), 40
    dead = np.random.default_rng(seed).binomial(size, 1 / (1 + np.exp(3 - 0.7 * dose)))
    counts = np.column_stack([dead, size - dead])
    fit = sm.GLM(counts, sm.add_constant(dose), sm.families.Binomial()).fit()
    cells = {"A2:A9": dose, "B2:C9": counts, "A10": "Total", "B10:C10": counts.sum(0)}
    cells |= {"D2:D9": "=1/(1+EXP(-$H$1-$H$2*A2))", "E2:E9": "=-2*(B2*LN(D2)+C2*LN(1-D2))"}
    best = -2 * (dead @ np.log(fit.mu) + (size - dead) @ np.log(1 - fit.mu))
    return Made(cells | {"H1:H2": fit.params, "E10": "=SUM(E2:E9)"}, "E10", "H1:H2", "min", best)


@model
def the_worst_miss_as_a_changing_cell(seed=0):
    x, y = points(seed)
    design, ones = sm.add_constant(x), np.ones((30, 1))
    sides = np.block([[design, -ones], [-design, -ones]])
    best = optimize.linprog([0, 0, 1], sides, [*y, *-y], bounds=(None, None))
    cells = {"A2:A31": x, "B2:B31": y, "C2:C31": "=B2-$G$1-$G$2*A2", "D2:D31": "=-C2"}
    constraints = [("C2:D31", "<=", "G3")]
    return Made(cells | {"G1:G3": best.x}, "G3", "G1:G3", "min", best.fun, constraints)


@model
def a_plan_with_one_dearer_month(seed=0):
    demand = np.random.default_rng(seed).integers(80, 120, 12)
    costs = np.where(np.arange(12) == 7, 14, 10)
    price = (demand.sum() + 2 * costs.sum()) / 48
    cells = {"A2:A13": demand, "B2:B13": "=(A2-2*$G$1)*($G$1-$G$2)"}
    cells |= {
        "B9": "=(A9-2*$G$1)*($G$1-$G$3)",
        "G2:G3": [10, 14],
        "G1": price,
        "G5": "=SUM(B2:B13)",
    }
    return Made(cells, "G5", "G1", "max", (demand - 2 * price) @ (price - costs), [], True)


@model
def least_squares_in_tiny_units(seed=0):
    made = least_squares(seed)
    cells = {place: made.cells[place] * 1e-5 for place in ("B2:B31", "G1:G2")}
    return replace(made, cells=made.cells | cells, best=made.best * 1e-10)


@model
def orders_that_stop_before_the_last_months(seed=0):
    margin = np.random.default_rng(seed).integers(1, 9, 12)
    cells = {"B2:B13": margin, "C2:C10": [5] * 9, "E2:E13": "=B2*C2", "E14": "=SUM(E2:E13)"}
    return Made(cells, "E14", "C2:C10", "max", 5 * margin[:9].sum(), [("C2:C10", "<=", 5)], True)


@model
def prices_under_constant_elasticity(seed=0):
    elasticity = np.random.default_rng(seed).uniform(1.5, 3, 6).round(2)
    price = 10 * elasticity / (elasticity - 1)
    cells = {"A2:A7": elasticity, "B2:B7": price, "C2:C7": "=EXP(16-A2*LN(B2))"}
    cells |= {"D2:D7": "=(B2-10)*C2", "D8": "=SUM(D2:D7)"}
    best = (price - 10) @ (np.exp(16) / price**elasticity)
    return Made(cells, "D8", "B2:B7", "max", best, [], True)


@model
def saturated_logistic_by_its_deviance(seed=0):
    dead = np.random.default_rng(seed).integers(3, 38, 4)
    design = np.array([[1, 0, 0, 0], [1, 1, 0, 0], [1, 0, 1, 0], [1, 1, 1, 1]])
    cells = {"A2:B5": design[:, 1:3], "C2:C5": dead, "E6": "=SUM(E2:E5)"}
    cells["D2:D5"] = "=40/(1+EXP(-$H$1-$H$2*A2-$H$3*B2-$H$4*A2*B2))"
    cells["E2:E5"] = "=2*(C2*LN(C2/D2)+(40-C2)*LN((40-C2)/(40-D2)))"
    cells["H1:H4"] = np.linalg.solve(design, np.log(dead / (40 - dead)))
    return Made(cells, "E6", "H1:H4", "min", 0)
