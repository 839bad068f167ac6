import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import assume, given
from hypothesis import strategies as st
from pytest import approx
from scipy import stats

from xlbuild.stats import classification, distributions, logistic, separation

seeds = st.integers(0, 2**32)


def random_problem(seed, rows, predictors, outcomes=2):
    random = np.random.default_rng(seed)
    standard = random.normal(size=(rows, predictors))
    scores = standard @ random.normal(size=(predictors, outcomes)) / 2
    y = (scores + random.gumbel(size=scores.shape)).argmax(axis=1)
    x = standard * 10.0 ** random.integers(-2, 4, predictors) + random.integers(0, 3, predictors)
    return sm.add_constant(x), np.eye(outcomes)[y]


@pytest.mark.slow
@given(seeds, st.integers(80, 300), st.integers(1, 5), st.integers(2, 4))
def test_the_fit_agrees_with_statsmodels(seed, rows, predictors, outcomes):
    design, counts = random_problem(seed, rows, predictors, outcomes)
    assume(counts.sum(axis=0).min() > 8)
    theirs = sm.MNLogit(counts.argmax(axis=1), design).fit(disp=0, tol=1e-10, maxiter=200)
    ours = logistic.fit(design, counts)
    state = logistic.likelihood(design, counts, ours)
    assert ours == approx(theirs.params.T.ravel(), rel=1e-8, abs=1e-8)
    assert state.total == approx(theirs.llf, rel=1e-10)
    assert np.sqrt(np.diag(np.linalg.inv(state.information))) == approx(
        theirs.bse.T.ravel(), rel=1e-6
    )


@pytest.mark.slow
@given(seeds, st.integers(10, 3_000), st.integers(1, 4), st.booleans())
def test_separation_is_always_found(seed, rows, predictors, quasi):
    random = np.random.default_rng(seed)
    x = random.integers(-4, 5, (rows, predictors)).astype(float)
    side = x @ random.integers(1, 4, predictors)
    y = np.where(side == 0, random.integers(0, 2, rows) * quasi, side > 0).astype(int)
    design, counts = sm.add_constant(x, has_constant="add"), np.eye(2)[y]
    assume(0 < y.sum() < rows and not separation.collinear_columns(design))
    with pytest.raises(logistic.NoMaximumError):
        logistic.fit(design, counts)
    assert separation.separating_columns(design, counts)


def test_one_overlapping_pair_is_enough_for_a_maximum():
    x = np.arange(2_000.0)
    y = (x >= 1_000).astype(int)
    y[[999, 1_000]] = 1, 0
    design, counts = sm.add_constant(x), np.eye(2)[y]
    assert separation.separating_columns(design, counts) == []
    intercept, slope = logistic.fit(design, counts)
    assert -intercept / slope == approx(999.5)


@given(st.floats(0, 500), st.integers(1, 60))
def test_chi_square_tails_agree_with_scipy(statistic, degrees):
    expected = stats.chi2.sf(statistic, degrees)
    assert distributions.chi_square_tail(statistic, degrees) == approx(expected, rel=1e-9, abs=0)


@given(st.floats(0.5, 0.9999), st.integers(1, 40) | st.integers(1, 200_000))
def test_t_quantiles_agree_with_scipy(confidence, degrees):
    expected = stats.t.ppf((1 + confidence) / 2, degrees)
    assert distributions.t_multiplier(confidence, degrees) == approx(expected, rel=1e-8)


@given(st.lists(st.tuples(st.integers(0, 5), st.booleans()), min_size=2, max_size=60))
def test_the_auc_is_the_mann_whitney_share(cases):
    scores, y = map(np.array, zip(*cases, strict=True))
    assume(0 < y.sum() < len(y))
    pairs = stats.mannwhitneyu(scores[y], scores[~y], method="asymptotic").statistic
    area = classification.area_under_roc(scores, np.eye(2)[y.astype(int)])
    assert area == approx(pairs / y.sum() / (~y).sum())
