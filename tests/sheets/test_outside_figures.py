"""Every kind of sheet against figures from outside, with nothing but the dev dependencies.

Spector and Mazzeo's 32 students ship with statsmodels. The published logit fit is from Greene's
Econometric Analysis, in the chapter on discrete choice.
"""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy import stats

import xlbuild
from tests.books import Book
from tests.families import firth_fit, ordinal_fit
from xlbuild.sheets.catalogue import KINDS

SPECTOR = sm.datasets.spector.load_pandas().data
PREDICTORS = ["GPA", "TUCE", "PSI"]
DESIGN = sm.add_constant(SPECTOR[PREDICTORS])
GROUPS = pd.DataFrame(
    {"dose": [1, 2, 3, 4, 5], "n": [20, 25, 18, 30, 22], "hit": [2, 7, 8, 21, 19]}
)
CHECKS = {}


def figures_for(kind):
    def register(check):
        CHECKS[kind] = check
        return check

    return register


def key(sheets, predictors=PREDICTORS):
    return Book(
        xlbuild.build(data=SPECTOR, outcome="GRADE", predictors=predictors, sheets=sheets).key
    )


def grouped_key(sheets):
    options = {"outcome": "hit", "trials": "n", "predictors": "dose"}
    return Book(xlbuild.build(data=GROUPS, sheets=sheets, **options).key)


def logit(predictors=PREDICTORS):
    return sm.Logit(SPECTOR.GRADE, sm.add_constant(SPECTOR[predictors])).fit(disp=0, tol=1e-13)


def nudged_line():
    nudged = SPECTOR.GRADE.map({0: 0.001, 1: 0.999})
    return sm.OLS(np.log(nudged / (1 - nudged)), DESIGN).fit()


def assert_published_fit(book, sheet):
    assert book[f"{sheet}.estimate"] == approx([-13.021, 2.826, 0.095, 2.379], abs=5e-4)
    assert book[f"{sheet}.se"] == approx([4.931, 1.263, 0.142, 1.065], abs=5e-4)
    assert book[f"{sheet}.log_likelihood"] == approx(-12.890, abs=5e-4)


@figures_for("mle")
def mle():
    book, fit = key("mle"), logit()
    assert_published_fit(book, "mle_1")
    assert book["mle_1.p_value"] == approx(list(fit.pvalues))
    assert book["mle_1.lr_p"] == approx(fit.llr_pvalue)
    assert book["mle_1.mcfadden"] == approx(fit.prsquared)


@figures_for("irls")
def irls():
    book = key("irls")
    assert_published_fit(book, "irls_1")
    assert book["irls_1.estimate"] == approx(list(logit().params))


@figures_for("multinomial")
def multinomial():
    voters = sm.datasets.anes96.load_pandas().data
    voters["party"] = pd.cut(voters.PID, [-1, 2, 3, 6], labels=["a", "b", "c"]).astype(str)
    made = xlbuild.build(data=voters, outcome="party", predictors="selfLR", sheets="multinomial")
    book = Book(made.key)
    fit = sm.MNLogit(voters.party, sm.add_constant(voters.selfLR)).fit(disp=0, tol=1e-12)
    assert book["multinomial_1.estimate"] == approx(np.asarray(fit.params).T.ravel())
    assert book["multinomial_1.se"] == approx(np.asarray(fit.bse).T.ravel())
    assert book["multinomial_1.log_likelihood"] == approx(fit.llf)


@figures_for("linear")
def linear():
    book, line = key("linear", "GPA"), stats.linregress(SPECTOR.GPA, SPECTOR.GRADE)
    assert [book["linear_1.b0"], book["linear_1.b1"]] == approx([line.intercept, line.slope])
    assert book["linear_1.r_squared"] == approx(line.rvalue**2)


@figures_for("ols1")
def ols1():
    book, line = key("ols1"), nudged_line()
    assert book["ols1_1.estimate"] == approx(list(line.params))
    assert book["ols1_1.se"] == approx(list(line.bse))
    assert book["ols1_1.r_squared"] == approx(line.rsquared)


@figures_for("ols2")
def ols2():
    book, log_odds = grouped_key("ols2"), np.log(GROUPS.hit / (GROUPS.n - GROUPS.hit))
    line = sm.WLS(log_odds, sm.add_constant(GROUPS.dose), weights=GROUPS.n).fit()
    assert [book["ols2_1.b0"], book["ols2_1.b1"]] == approx(list(line.params))


@figures_for("ols3")
def ols3():
    book, line = key("ols3", "GPA"), stats.linregress(SPECTOR.GPA, SPECTOR.GRADE)
    assert book["ols3_1.b1"] == approx(4 * line.slope)
    assert book["ols3_1.b0"] == approx(4 * line.intercept - 2)


@figures_for("compare")
def compare():
    book, fit = key("mle,ols1,compare"), logit()
    ratio = 2 * (fit.llf - fit.model.loglike(np.asarray(nudged_line().params)))
    assert book["compare_1.lr"][-1] == approx(ratio)
    assert book["compare_1.lr_p"][-1] == approx(stats.chi2.sf(ratio, 4))


@figures_for("classify")
def classify():
    book, fit, event = key("classify"), logit(), SPECTOR.GRADE == 1
    pairs = stats.mannwhitneyu(fit.fittedvalues[event], fit.fittedvalues[~event]).statistic
    assert book["classify_1.auc"] == approx(pairs / event.sum() / (~event).sum())
    assert book["classify_1.accuracy"] == approx(np.trace(fit.pred_table()) / len(SPECTOR))


@figures_for("confounding")
def confounding():
    book, adjusted = key("confounding", ["PSI", "GPA"]), logit(["PSI", "GPA"])
    crude = sm.stats.Table2x2(pd.crosstab(SPECTOR.PSI, SPECTOR.GRADE))
    assert book["confounding_1.ratio1"] == approx([crude.oddsratio, np.exp(adjusted.params.PSI)])
    assert book["confounding_1.se1"] == approx([crude.log_oddsratio_se, adjusted.bse.PSI])


@figures_for("predict")
def predict():
    book = key("predict")
    case = [1, *(book[f"predict_1.new{place}"] for place in (1, 2, 3))]
    fit = sm.GLM(SPECTOR.GRADE, DESIGN, sm.families.Binomial()).fit(tol=1e-13)
    expected = fit.get_prediction([case]).summary_frame().iloc[0]
    found = [book[f"predict_1.probability{end}"] for end in ("", "_low", "_high")]
    assert found == approx(list(expected[["mean", "mean_ci_lower", "mean_ci_upper"]]))


@figures_for("models")
def models():
    book, fits = key("models", [["GPA"], PREDICTORS]), [logit(["GPA"]), logit()]
    assert book["models.bic"][:2] == approx([fit.bic for fit in fits])
    assert book["models.lr_p"][-1] == approx(fits[1].llr_pvalue)


@figures_for("holdout")
def holdout():
    is_test = SPECTOR.index % 3 == 0
    frame, options = SPECTOR.assign(test=is_test * 1), {"outcome": "GRADE", "predictors": "GPA"}
    book = Book(xlbuild.build(data=frame, sheets="holdout", holdout="test=1", **options).key)
    design = DESIGN[["const", "GPA"]]
    fit = sm.Logit(SPECTOR.GRADE[~is_test], design[~is_test]).fit(disp=0, tol=1e-13)
    tested = sm.Logit(SPECTOR.GRADE[is_test], design[is_test]).loglikeobs(fit.params)
    assert book["holdout.test_log_loss"] == approx(-tested.mean())


@figures_for("decide")
def decide():
    book, (alarms, hits) = key("decide"), logit().pred_table(0.25)[:, 1]
    assert book["decide_1.theory_cutoff"] == 0.25
    assert book["decide_1.theory_value"] == 3 * hits - alarms


@figures_for("effects")
def effects():
    book, margins = key("effects"), logit().get_margeff(dummy=True)
    assert book["effects_1.ame"] == approx(list(margins.margeff))
    assert book["effects_1.ame_se"] == approx(list(margins.margeff_se))


@figures_for("diagnostics")
def diagnostics():
    book, fit = key("diagnostics"), logit()
    assert book["diagnostics_1.deviance_residual"] == approx(list(fit.resid_dev))
    assert book["diagnostics_1.cook"] == approx(list(fit.get_influence().cooks_distance[0]))


@figures_for("probit")
def probit():
    book, fit = key("probit"), sm.Probit(SPECTOR.GRADE, DESIGN).fit(disp=0, tol=1e-13)
    assert book["probit_1.estimate"] == approx([-7.452, 1.626, 0.052, 1.426], abs=5e-4)
    assert book["probit_1.se"] == approx(list(fit.bse))


@figures_for("firth")
def firth():
    book, fit = key("firth"), firth_fit(SPECTOR.GRADE.to_numpy(), DESIGN.to_numpy())
    assert book["firth_1.estimate"] == approx(list(fit.params))
    assert book["firth_1.penalised_log_likelihood"] == approx(fit.objective)


@figures_for("ordinal")
def ordinal():
    frame = SPECTOR.assign(band=np.digitize(SPECTOR.TUCE, [20, 24]))
    book = Book(xlbuild.build(data=frame, outcome="band", predictors="GPA", sheets="ordinal").key)
    fit = ordinal_fit(frame.band.to_numpy(), DESIGN[["const", "GPA"]].to_numpy())
    assert book["ordinal_1.estimate"] == approx(list(fit.params), rel=1e-5)
    assert book["ordinal_1.log_likelihood"] == approx(fit.objective)


@figures_for("playground")
def playground():
    book = Book(xlbuild.build(sheets="playground").key)
    a, b = book["playground.b0"], book["playground.b1"]
    curve = stats.logistic(loc=-a / b, scale=1 / b)
    assert book["playground.midpoint"] == approx(curve.median())
    assert book["playground.midpoint_slope"] == approx(curve.pdf(curve.median()))
    assert book["playground.p_logit"] == approx(stats.logistic.ppf(book["playground.given_p"]))


@figures_for("likelihood")
def likelihood():
    book = Book(xlbuild.build(sheets="likelihood").key)
    sample, spread = book["likelihood.sample"], book["likelihood.spread"]
    populations = [stats.norm(book[f"likelihood.mean_{name}"], spread) for name in "ab"]
    assert book["likelihood.log_sum"] == approx([one.logpdf(sample).sum() for one in populations])
    products = [one.pdf(sample).prod() for one in populations]
    assert book["likelihood.product"] == approx(products, rel=1e-9, abs=0)
    assert book["likelihood.best"] == approx(stats.norm.fit(sample)[0])


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_sheet_matches_an_outside_figure(kind):
    assert kind in CHECKS, f"Give the {kind} sheet an outside figure in this file."
    CHECKS[kind]()


@pytest.mark.parametrize("sheet", ["mle", "irls"])
def test_grouped_data_matches_a_binomial_glm(sheet):
    book = grouped_key(sheet)
    counts = np.column_stack([GROUPS.hit, GROUPS.n - GROUPS.hit])
    fit = sm.GLM(counts, sm.add_constant(GROUPS.dose), sm.families.Binomial()).fit(tol=1e-13)
    assert book[f"{sheet}_1.estimate"] == approx(list(fit.params))
    assert book[f"{sheet}_1.se"] == approx(list(fit.bse))
    assert book[f"{sheet}_1.residual_deviance"] == approx(fit.deviance)
