"""Each sheet's figures against R, published values, statsmodels and SciPy."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy import stats

import xlbuild
from tests.books import Book
from tests.samples import EVERY_BINARY_SHEET, build_simulated, shared, simulated


def key_for(file, **options):
    return Book(xlbuild.build(data=shared(file), **options).key)


@pytest.fixture(scope="module")
def pulse(tmp_path_factory):
    options = {"sheets": EVERY_BINARY_SHEET, "output": tmp_path_factory.mktemp("pulse")}
    return Book(xlbuild.build("schield", data=shared("pulse.txt"), **options).key)


@pytest.fixture(scope="module")
def pulse_fit():
    frame = pd.read_csv(shared("pulse.txt"), sep="\t")
    design = sm.add_constant(frame[["Height", "Weight"]])
    return sm.GLM(frame.Sex == "male", design, sm.families.Binomial()).fit(tol=1e-13)


@pytest.mark.slow
@pytest.mark.parametrize("sheet", ["mle", "irls"])
@pytest.mark.parametrize(
    ("model", "coefficients", "errors", "log_likelihood"),
    [
        (1, [-53.32273304, 0.79051749], [11.44113271, 0.16869385], -30.54906153),
        (2, [-21.48182856, 0.15770160], [4.48341634, 0.03248121], -26.12620001),
        (
            3,
            [-41.39705624, 0.38165286, 0.11458455],
            [11.62595257, 0.18708487, 0.03648162],
            -23.45040263,
        ),
    ],
)
def test_the_pulse_fits_match_r(pulse, sheet, model, coefficients, errors, log_likelihood):
    assert pulse[f"{sheet}_{model}.estimate"] == approx(coefficients, abs=1e-7)
    # R takes its standard errors from the last step but one, so they agree to fewer digits.
    assert pulse[f"{sheet}_{model}.se"] == approx(errors, rel=1e-4)
    assert pulse[f"{sheet}_{model}.log_likelihood"] == approx(log_likelihood, abs=1e-8)
    assert pulse[f"{sheet}_{model}.null_ll"] == approx(-61.1134447)
    assert pulse[f"{sheet}_{model}.null_intercept"] == approx(0.48770321)


def test_inference_matches_statsmodels(pulse, pulse_fit):
    fit = sm.Logit(pulse_fit.model.endog, pulse_fit.model.exog).fit(disp=0, tol=1e-13)
    interval = np.exp(fit.conf_int()[1:])
    expected = {
        "se": fit.bse,
        "z": fit.tvalues,
        "p_value": fit.pvalues,
        "deviance": -2 * fit.llf,
        "lr_chi_square": fit.llr,
        "lr_p": fit.llr_pvalue,
        "mcfadden": fit.prsquared,
        "nagelkerke": pulse_fit.pseudo_rsquared("cs") / (1 - np.exp(2 * fit.llnull / 92)),
        "aic": fit.aic,
        "bic": fit.bic,
    }
    for name, value in expected.items():
        assert pulse[f"mle_3.{name}"] == approx(value, rel=1e-6, abs=0), name
    assert pulse["mle_3.ratio_low"][1:] == approx(interval[:, 0])
    assert pulse["mle_3.ratio_high"][1:] == approx(interval[:, 1])
    assert pulse["mle_1.reading1"] == (
        "Adding 1 to Height (inches) multiplies the odds of male by 2.205 "
        "(95% interval: 1.584 to 3.068)."
    )


def test_irls_diagnostics_match_statsmodels(pulse, pulse_fit):
    assert pulse["irls_3.leverage"] == approx(pulse_fit.get_hat_matrix_diag(), abs=1e-7)
    assert pulse["irls_3.residual"] == approx(list(pulse_fit.resid_pearson), abs=1e-7)
    deviances = [value for value in pulse["irls_3.step_deviance"] if value]
    assert deviances[0] > deviances[1] > deviances[-1] == approx(pulse_fit.deviance)


@pytest.mark.parametrize(
    ("model", "coefficients", "ratio", "p", "right"),
    [
        (1, [-88.7966463, 1.31623538], 6.4964, 0.0388, [74, 74]),
        (2, [-27.5668185, 0.201295186], 1.5305, 0.4652, [80, 80]),
        (3, [-66.3736583, 0.758590564, 0.109518917], 3.4456, 0.3279, [82, 80]),
    ],
)
def test_the_shortcut_and_its_comparison_match_r(pulse, model, coefficients, ratio, p, right):
    assert pulse[f"ols1_{model}.estimate"] == approx(coefficients, rel=1e-8)
    assert pulse[f"compare_{model}.lr"][2] == approx(ratio, abs=5e-5)
    assert pulse[f"compare_{model}.lr_p"][2] == approx(p, abs=5e-5)
    assert pulse[f"compare_{model}.right"][1:3] == right


def test_for_height_the_verdict_depends_on_the_test(pulse):
    ends = [
        pulse[f"compare_1.{end}_ols1"][1]
        for end in ("best_low", "best_high", "own_low", "own_high")
    ]
    assert ends == approx([0.460, 1.121, 1.046, 1.586], abs=5e-4)
    assert pulse["compare_1.verdict_ols1"].startswith("It depends on the test.")
    assert pulse["compare_2.verdict_ols1"].startswith("No, by every test here.")


def test_the_nudge_table_matches_fresh_regressions(pulse):
    male, heights = np.array(pulse["ols1_1.y"]), pulse["ols1_1.x1"]
    for nudge, slope in zip(
        pulse["compare_1.tried_nudge"], pulse["compare_1.nudged_slope"], strict=True
    ):
        nudged = np.where(male, 1 - nudge, nudge)
        assert slope == approx(stats.linregress(heights, np.log(nudged / (1 - nudged))).slope)


def test_the_straight_lines_and_ols3(pulse):
    assert [pulse[f"linear_1.{name}"] for name in ("b0", "b1", "r_squared")] == approx(
        [-5.9282, 0.0953, 0.5102], abs=5e-5
    )
    assert pulse["linear_1.group_mean"] == approx([65.400, 70.754386])
    line = stats.linregress(pulse["linear_1.x1"], pulse["linear_1.y"])
    predicted = line.intercept + line.slope * np.array(pulse["linear_1.x1"])
    assert pulse["linear_1.outside"] == ((predicted < 0) | (predicted > 1)).sum() > 0
    assert pulse["ols3_1.b1"] == approx(4 * line.slope)
    assert pulse["ols3_1.midpoint"] == approx((0.5 - line.intercept) / line.slope)


def test_groups_at_0_or_1_are_corrected_in_the_open(pulse):
    assert sum(pulse["ols2_1.group_cases"]) == 92
    at_limit = [share in (0, 1) for share in pulse["ols2_1.group_share"]]
    assert pulse["ols2_1.added"] == [0.5 * one for one in at_limit]
    assert f"Corrected groups (at 0 or 1): {sum(at_limit)}." in pulse["ols2_1.status"]


@pytest.mark.parametrize(
    ("model", "area", "right"), [(1, 0.92230576, 74), (2, 0.94611529, 80), (3, 0.95939850, 82)]
)
def test_classification_matches_r(pulse, model, area, right):
    assert pulse[f"classify_{model}.auc"] == approx(area, abs=1e-8)
    assert pulse[f"classify_{model}.accuracy"] == approx(right / 92)
    curve = [pulse[f"classify_{model}.{axis}"][::-1] for axis in ("hits", "false_alarms")]
    assert np.trapezoid(*curve) == approx(area, abs=1e-8)


@pytest.mark.slow
@pytest.mark.parametrize("rows", [301, 401, 2_500])
def test_the_auc_of_a_long_table_is_exact_with_ties(rows):
    book = Book(build_simulated(simulated(rows), predictors="hours", sheets="classify").key)
    hours, y = np.array(book["classify_1.x1"]), np.array(book["classify_1.y"]) == 1
    pairs = stats.mannwhitneyu(hours[y], hours[~y]).statistic
    assert book["classify_1.auc"] == approx(pairs / y.sum() / (~y).sum(), abs=1e-12)


def test_hosmer_lemeshow_matches_a_count_by_pandas(pulse, pulse_fit):
    cases = pd.DataFrame({"p": pulse_fit.fittedvalues, "y": pulse_fit.model.endog})
    groups = cases.groupby(pd.qcut(cases.p, 10), observed=True)
    seen, expected, sizes = groups.y.sum(), groups.p.sum(), groups.size()
    test = stats.chisquare([*seen, *(sizes - seen)], [*expected, *(sizes - expected)])
    assert pulse["classify_3.hl"] == approx(test.statistic)
    assert pulse["classify_3.hl_p"] == approx(stats.chi2.sf(test.statistic, 8))


def test_the_discriminant_is_the_log_ratio_of_two_normal_densities(pulse, pulse_fit):
    x, male = pulse_fit.model.exog[:, 1:], pulse_fit.model.endog == 1
    pooled = (56 * np.cov(x[male].T) + 34 * np.cov(x[~male].T)) / 90
    event, other = (
        stats.multivariate_normal(x[g].mean(axis=0), pooled).logpdf(x) for g in (male, ~male)
    )
    assert pulse["classify_3.lda_score"] == approx(event - other + np.log(57 / 35))


def test_a_prediction_and_its_interval_match_statsmodels(pulse, pulse_fit):
    case = [1, pulse["predict_3.new1"], pulse["predict_3.new2"]]
    expected = pulse_fit.get_prediction([case]).summary_frame().iloc[0]
    found = [pulse[f"predict_3.probability{end}"] for end in ("", "_low", "_high")]
    assert found == approx(list(expected[["mean", "mean_ci_lower", "mean_ci_upper"]]))
    assert pulse["predict_3.multiplied"] == approx(list(np.exp(pulse_fit.params[1:])))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "outcome", "predictors", "coefficients", "log_likelihood"),
    [
        ("chdage.csv", "chd", "age", [-5.30945337, 0.11092114], -53.676546),
        ("challenger.csv", "any_damage", "temperature", [15.04290165, -0.23216274], -10.157596),
        (
            "hsb2.csv",
            "hon",
            "math,female,read",
            [-11.77024557, 0.12295888, 0.97994800, 0.05906323],
            -78.084776,
        ),
        ("hmda_loans.csv", "deny", "pirat,afam", [-4.1255577, 5.3703621, 1.2727819], -795.69521),
    ],
)
def test_classic_sets_match_r(file, outcome, predictors, coefficients, log_likelihood):
    book = key_for(file, outcome=outcome, predictors=predictors, sheets="mle,irls")
    for sheet in ("mle_1", "irls_1"):
        assert book[f"{sheet}.estimate"] == approx(coefficients, rel=1e-6)
        assert book[f"{sheet}.log_likelihood"] == approx(log_likelihood, abs=1e-5)


@pytest.mark.slow
def test_crude_and_adjusted_odds_ratios():
    book = key_for("hmda_loans.csv", outcome="deny", predictors="afam,pirat", sheets="confounding")
    frame = pd.read_csv(shared("hmda_loans.csv"))
    table = sm.stats.Table2x2(pd.crosstab(frame.afam, frame.deny))
    assert book["confounding_1.ratio1"] == approx([table.oddsratio, np.exp(1.2727819)])
    assert book["confounding_1.se1"] == approx([table.log_oddsratio_se, 0.146198], rel=1e-4)


def test_grouped_beetles_match_r():
    book = key_for("beetles_grouped.csv", outcome="killed", trials="n", predictors="logdose")
    assert book["mle_1.estimate"] == approx([-60.71745456, 34.27032573])
    assert book["mle_1.se"] == approx([5.180711, 2.912140], rel=1e-5)
    assert book["mle_1.residual_deviance"] == approx(11.232231)
    assert book["mle_1.log_likelihood"] == approx(-186.235403)


@pytest.mark.slow
def test_grouped_data_gives_what_its_cases_give_one_by_one():
    groups = pd.read_csv(shared("beetles_grouped.csv"))
    cases = [
        (row.logdose, int(at < row.killed)) for row in groups.itertuples() for at in range(row.n)
    ]
    options = {"outcome": "killed", "predictors": "logdose", "sheets": EVERY_BINARY_SHEET}
    grouped = key_for("beetles_grouped.csv", trials="n", **options)
    single = Book(
        xlbuild.build(data=pd.DataFrame(cases, columns=["logdose", "killed"]), **options).key
    )
    for name in (
        *("mle_1.bic", "mle_1.nagelkerke", "irls_1.se", "ols1_1.estimate", "ols1_1.se"),
        *("ols1_1.r_squared", "ols2_1.b1", "ols3_1.b0", "linear_1.r_squared", "linear_1.above"),
        *(
            "compare_1.lr",
            "compare_1.right",
            "classify_1.auc",
            "classify_1.lda",
            "classify_1.precision",
        ),
    ):
        assert grouped[name] == approx(single[name]), name


@pytest.mark.parametrize(
    ("weighted", "line"), [("true", [-17.20856, 0.593402]), ("false", [-18.29768, 0.629609])]
)
def test_lowrys_least_squares_on_groups(tmp_path, weighted, line):
    (tmp_path / "lowry.toml").write_text(f"[settings]\nweighted = {weighted}")
    options = {"outcome": "breastfed", "trials": "n", "predictors": "weeks", "sheets": "mle,ols2"}
    book = Book(xlbuild.build("lowry.toml", data=shared("lowry_grouped.csv"), **options).key)
    assert [book["ols2_1.b0"], book["ols2_1.b1"]] == approx(line, rel=1e-6)
    assert book["mle_1.estimate"] == approx([-16.719781, 0.576900], rel=1e-6)


def test_multinomial_matches_r_and_statsmodels():
    options = {"outcome": "prog", "predictors": "ses,write", "sheets": "multinomial"}
    book = key_for("hsb2.csv", reference={"ses": "low", "prog": "academic"}, **options)
    assert book["multinomial_1.b1"] == approx(
        [2.852186, -1.162832, -0.533291, -0.0579284], abs=1e-6
    )
    assert book["multinomial_1.b2"] == approx([5.218200, -0.982670, 0.291393, -0.1136026], abs=1e-6)
    assert book["multinomial_1.deviance"] == approx(359.963452)
    frame = pd.read_csv(shared("hsb2.csv"))
    design = np.column_stack(
        [np.ones(200), frame.ses == "high", frame.ses == "middle", frame.write]
    )
    fit = sm.MNLogit(frame.prog, design).fit(disp=0, tol=1e-12)
    assert book["multinomial_1.se"] == approx(np.asarray(fit.bse).T.ravel())
    assert book["multinomial_1.lr_p"] == approx(fit.llr_pvalue, abs=0, rel=1e-5)


@pytest.mark.slow
def test_one_value_against_the_rest():
    options = {"outcome": "prog", "predictors": "write", "event": "Vocational"}
    book = key_for("hsb2.csv", against_rest=True, **options)
    frame = pd.read_csv(shared("hsb2.csv"))
    fit = sm.Logit(frame.prog == "vocational", sm.add_constant(frame.write)).fit(disp=0)
    assert book["mle_1.estimate"] == approx(list(fit.params))


def test_the_sheets_that_need_no_data():
    book = Book(xlbuild.build(sheets="playground,likelihood").key)
    x = np.array(book["playground.x"])
    assert book["playground.curve"] == approx(stats.logistic.cdf(-2 + x))
    assert [book["playground.p_odds"], book["playground.odds_p"]] == approx([4, 0.75])
    sample = book["likelihood.sample"]
    assert book["likelihood.log_sum"] == approx(
        [stats.norm(m, 6).logpdf(sample).sum() for m in (48, 58)]
    )
    assert book["likelihood.x"][np.argmax(book["likelihood.hill"])] == approx(np.mean(sample))


def test_a_category_is_charted_level_by_level():
    book = Book(build_simulated(predictors="group", reference={"group": "south"}).key)
    shares = simulated().groupby("group").passed.agg(lambda passed: (passed == "yes").mean())
    assert book["mle_1.curve_mle"] == approx(list(shares[["south", "north", "west"]]))
