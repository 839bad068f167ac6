"""What statsmodels, and plain counting, make of the decide, effects and diagnostics sheets.

Each check takes the values of a workbook by name, and the rows that it should be working from.
"""

import numpy as np
import statsmodels.api as sm
import statsmodels.formula.api as smf
from pytest import approx
from statsmodels.tools.numdiff import approx_fprime

USING = "predict,decide,effects,diagnostics"


def fit_of(formula, frame):
    """The formula's outcome must be called won."""
    return smf.glm(f"won ~ {formula}", frame, family=sm.families.Binomial()).fit(tol=1e-13)


def listed(values):
    return values if isinstance(values, list) else [values]


def near(expected, rel=1e-6):
    return approx(np.ravel(expected).tolist(), rel=rel, abs=1e-9)


def assert_decisions(book, chances, won, worth=(3, -1, 0, 0)):
    chances, won = np.asarray(chances).round(9), np.asarray(won) == 1

    def value(cutoff):
        acts = chances >= cutoff
        outcomes = acts & won, acts & ~won, ~acts & won, ~acts & ~won
        return sum(each * cases.sum() for each, cases in zip(worth, outcomes, strict=True))

    theory = (worth[3] - worth[1]) / (worth[3] - worth[1] + worth[0] - worth[2])
    cutoffs = [theory, *(np.arange(101) * book["decide_1.reach"] / 100)]
    assert book["decide_1.reach"] > chances.max()
    assert book["decide_1.try_value"] == near([value(one) for one in cutoffs[1:]])
    best = max(cutoffs, key=lambda one: round(value(one), 6))
    for rule, cutoff in {"your": 0.5, "theory": theory, "best": best, "all": 0, "none": 2}.items():
        assert book[f"decide_1.{rule}_value"] == approx(value(cutoff)), rule
    assert [book["decide_1.theory_cutoff"], book["decide_1.best_cutoff"]] == near([theory, best])
    # Each case takes the mean outcome of those that tie with it, and is cut into ten slivers.
    shares = np.array([won[chances == one].mean() for one in np.sort(chances)[::-1]])
    by_decile = shares.repeat(10).reshape(10, -1).sum(axis=1) / 10
    assert book["decide_1.gain"] == near(by_decile.cumsum() / won.sum())
    assert book["decide_1.lift"] == near(10 * by_decile / won.sum())


def assert_average_effects(book, fit, frame, names):
    """By numerical differences, in the raw variable and then in the coefficients."""
    pairs = []
    for name in names:
        if frame[name].dtype.kind == "f":
            step = frame[name].std() * 1e-5
            pairs.append((name, frame[name] - step, frame[name] + step, 2 * step))
        else:
            reference, *levels = sorted(set(frame[name]))
            pairs += [(name, reference, level, 1) for level in levels]
    effects, errors = [], []
    for name, *ends, step in pairs:
        low, high = (_design(fit, frame.assign(**{name: end})) for end in ends)

        def average(shifts, low=low, high=high, step=step):
            b = fit.params.to_numpy() + shifts * fit.bse.to_numpy()
            return (fit.model.predict(b, high) - fit.model.predict(b, low)).mean() / step

        zero = np.zeros(len(fit.params))
        gradient = approx_fprime(zero, average, 1e-4, centered=True) / fit.bse.to_numpy()
        effects.append(average(zero))
        errors.append(np.sqrt(gradient @ fit.cov_params().to_numpy() @ gradient))
    assert listed(book["effects_1.ame"]) == approx(effects, rel=1e-5)
    assert listed(book["effects_1.ame_se"]) == approx(errors, rel=1e-4)


def assert_step(book, row, fit, before, after):
    """The cases are frames of one row."""
    test = fit.t_test(_design(fit, after) - _design(fit, before))
    found = [listed(book[f"effects_1.ratio{end}_step"])[row] for end in ("", "_low", "_high")]
    assert found == near(np.exp([test.effect[0], *test.conf_int()[0]]))
    old, new = (fit.predict(case).iloc[0] for case in (before, after))
    names = "odds_ratio", "risk_ratio", "risk_difference"
    found = [listed(book[f"effects_1.{name}"])[row] for name in names]
    assert found == near([new / (1 - new) / old * (1 - old), new / old, new - old])


def assert_influence(book, fit, data_rows):
    influence, count = fit.get_influence(observed=False), len(data_rows)
    cook = np.asarray(influence.cooks_distance[0])
    figures = {"deviance_residual": fit.resid_deviance, "leverage": influence.hat_matrix_diag}
    for name, expected in (figures | {"cook": cook}).items():
        assert book[f"diagnostics_1.{name}"][:count] == near(expected, 1e-5), name
    top = np.argsort(-cook.round(9), kind="stable")[:5]
    assert book["diagnostics_1.top_data_row"] == np.asarray(data_rows)[top].tolist()


def assert_bins_and_inflation(book, fit):
    """For a fit with one row for each case."""
    chances, won, design = fit.fittedvalues.to_numpy(), fit.model.endog, fit.model.exog
    bins, scores = int(book["diagnostics_1.bins"]), chances.round(10)
    tops = np.sort(scores)[-(-np.arange(1, bins + 1) * len(won) // bins) - 1]
    members = [np.searchsorted(tops, scores) == at for at in np.unique(np.searchsorted(tops, tops))]
    weights = chances * (1 - chances)
    figures = {
        "bin_residual": [(won - chances)[own].mean() for own in members],
        "bin_margin": [2 * np.sqrt(weights[own].sum()) / own.sum() for own in members],
    }
    for name, expected in figures.items():
        assert [one for one in book[f"diagnostics_1.{name}"] if one != "–"] == near(expected)
    slopes = range(1, design.shape[1])
    fits = [sm.WLS(design[:, at], np.delete(design, at, 1), weights).fit() for at in slopes]
    assert sorted(listed(book["diagnostics_1.vif"])) == near(
        sorted(1 / (1 - one.rsquared) for one in fits)
    )
    rarer = min(won.sum(), len(won) - won.sum())
    assert book["diagnostics_1.events_per_coefficient"] == approx(rarer / len(slopes))


def _design(fit, frame):
    return np.asarray(fit._transform_predict_exog(frame)[0])
