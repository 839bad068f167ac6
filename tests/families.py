"""Simulated data with an ordered outcome, and outside fits for the probit, Firth and ordinal."""

import warnings
from typing import NamedTuple

import numpy as np
import statsmodels.api as sm
from scipy.optimize import minimize
from scipy.special import expit
from statsmodels.miscmodels.ordinal_model import OrderedModel
from statsmodels.tools.numdiff import approx_hess3

from tests.samples import simulated

LEVELS = ["low", "fair", "good", "top"]
OBJECTIVES = {
    "probit": "log_likelihood",
    "firth": "penalised_log_likelihood",
    "ordinal": "log_likelihood",
}


class OutsideFit(NamedTuple):
    params: np.ndarray
    bse: np.ndarray
    objective: float


def with_grades(rows=80, seed=1):
    frame = simulated(rows, seed)
    luck = np.random.default_rng(seed + 500).logistic(size=rows)
    merit = 0.4 * frame.hours + 0.6 * (frame.group == "south") + luck
    frame["stars"] = np.digitize(merit, [1.2, 2.6, 4]) + 1
    return frame.assign(grade=np.array(LEVELS)[frame.stars - 1])


def probit_fit(y, matrix):
    fit = sm.Probit(y, matrix).fit(disp=False, tol=1e-12, maxiter=200)
    return OutsideFit(fit.params, fit.bse, fit.llf)


def penalised(b, y, matrix):
    logit = sm.Logit(y, matrix)
    return logit.loglike(b) + np.linalg.slogdet(-logit.hessian(b))[1] / 2


def firth_fit(y, matrix):
    """statsmodels has no such fit, so SciPy climbs its logit's likelihood with the penalty."""
    basis, upper = np.linalg.qr(matrix)

    def modified_score(b):
        p = expit(basis @ b)
        leverages = (np.linalg.qr(basis * np.sqrt(p * (1 - p))[:, None])[0] ** 2).sum(axis=1)
        return (y - p + leverages * (0.5 - p)) @ basis

    start = np.zeros(matrix.shape[1])
    top = minimize(
        lambda b: -penalised(b, y, basis), start, jac=lambda b: -modified_score(b), tol=1e-11
    )
    b = np.linalg.solve(upper, top.x)
    errors = np.sqrt(np.diag(np.linalg.inv(-sm.Logit(y, matrix).hessian(b))))
    return OutsideFit(b, errors, penalised(b, y, matrix))


def ordinal_fit(y, matrix):
    """statsmodels puts the slopes first, and has the logs of the gaps for the later thresholds."""
    model, slopes = OrderedModel(y, matrix[:, 1:], distr="logit"), matrix.shape[1] - 1
    with warnings.catch_warnings(action="ignore"):
        rough = model.fit(method="bfgs", maxiter=2_000, disp=False)
        fit = model.fit(rough.params, method="newton", maxiter=10, disp=False)
    b = np.append(model.transform_threshold_params(fit.params)[1:-1], fit.params[:slopes])

    def total(b):
        cuts = np.array([-np.inf, *b[:-slopes], np.inf])
        return model.loglike(
            np.append(b[-slopes:], model.transform_reverse_threshold_params(cuts[1:]))
        )

    return OutsideFit(b, np.sqrt(np.diag(np.linalg.inv(-approx_hess3(b, total)))), fit.llf)


FITS = {"probit": probit_fit, "firth": firth_fit, "ordinal": ordinal_fit}


def coefficient_names(book, key):
    stems = ("cut", "b") if key.startswith("ordinal") else ("b",)
    names = (f"{key}.{stem}{at}" for stem in stems for at in range(60))
    return [name for name in names if name in book]


def fit_to_sheet(book, key):
    """By field, fitted to the columns that a sheet of single cases shows."""
    kind = key.partition("_")[0]
    terms = [book[f"{key}.x{at}"] for at in range(1, 60) if f"{key}.x{at}" in book]
    if kind == "ordinal":
        y = np.argmax([book[f"{key}.y{at}"] for at in range(12) if f"{key}.y{at}" in book], axis=0)
    else:
        y = np.array(book[f"{key}.y"])
    fit = FITS[kind](y, np.column_stack([np.ones(len(y)), *terms]))
    return dict(zip(coefficient_names(book, key), fit.params.tolist(), strict=True))


def textbook_formulas(book, key):
    """What a student writes at level "formulas", for single cases."""
    terms = [at for at in range(1, 60) if f"{key}.x{at}" in book]
    rise = "+".join(f"{{b{at}}}*{{x{at}}}" for at in terms)
    scoring = {"actual": "=IF({y}=1,{probability},1-{probability})", "ll": "=LN({actual})"}
    if key.startswith("probit"):
        steps = {"score": f"={{b0}}+{rise}", "probability": "=NORMSDIST({score})"}
        return steps | scoring | {"log_likelihood": "=SUM({ll:all})"}
    if key.startswith("firth"):
        steps = {"logit": f"={{b0}}+{rise}", "odds": "=EXP({logit})"}
        steps["probability"] = "={odds}/(1+{odds})"
        return steps | scoring | {"penalised_log_likelihood": "=SUM({ll:all})+{penalty}"}
    cuts = [at for at in range(1, 12) if f"{key}.cut{at}" in book]
    steps = {f"logit{at}": f"={{cut{at}}}-({rise})" for at in cuts}
    steps |= {f"cumulative{at}": f"=1/(1+EXP(-{{logit{at}}}))" for at in cuts}
    so_far = ["0", *(f"{{cumulative{at}}}" for at in cuts), "1"]
    steps |= {f"probability{at}": f"={so_far[at + 1]}-{so_far[at]}" for at in (0, *cuts)}
    steps["actual"] = "=" + "+".join(f"{{y{at}}}*{{probability{at}}}" for at in (0, *cuts))
    return steps | {"ll": "=LN({actual})", "log_likelihood": "=SUM({ll:all})"}
