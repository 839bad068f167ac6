"""No ordinary data fails the build's own check, and each fit is statsmodels'."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from pytest import approx

import xlbuild
from tests.model.ordinary import COUNTINGS, EFFECTS, TERMS, example

pytestmark = pytest.mark.slow

SHEETS = ["mle,compare", "irls,predict", "mle,classify", "irls,models"]


@settings(max_examples=40)
@given(
    st.integers(0, 10_000),
    *(st.sampled_from(list(one)) for one in (TERMS, COUNTINGS, EFFECTS, SHEETS)),
)
def test_terms_counts_outliers_and_effects(seed, terms, counting, effect, sheets):
    frame, options, total = example(seed, terms, counting, effect)
    assume(total is not None)
    made = xlbuild.build(data=frame, sheets=sheets, force=True, **options)
    assert made.models[0].log_likelihood == approx(total, abs=1e-6)


@settings(max_examples=24)
@given(
    st.integers(0, 10_000),
    *(st.sampled_from(list(one)) for one in (TERMS, COUNTINGS, EFFECTS, ["probit", "firth"])),
)
def test_the_probit_and_firth_fit_whatever_the_logit_does(seed, terms, counting, effect, sheets):
    frame, options, total = example(seed, terms, counting, effect)
    assume(total is not None)
    made = xlbuild.build(data=frame, sheets=sheets, force=True, **options)
    assert xlbuild.verify(made.key).solved
    if sheets == "firth":
        assert made.models[0].log_likelihood <= total + 1e-6


@settings(max_examples=12)
@given(st.integers(0, 10_000), st.sampled_from(list(TERMS)), st.integers(3, 8))
def test_reversing_an_ordered_outcome_mirrors_its_fit(seed, terms, levels):
    frame, options, _ = example(seed, terms, "cases", "usual")
    merit = frame.a / frame.a.std() + np.random.default_rng(seed).logistic(size=len(frame))
    grade = pd.qcut(merit, levels, labels=False)
    rising, falling = (
        xlbuild.build(data=frame.assign(y=y), sheets="ordinal", force=True, **options).models[0]
        for y in (grade, levels - grade)
    )
    assert rising.log_likelihood == approx(falling.log_likelihood)
    slopes = [list(one.coefficients.values())[levels - 1 :] for one in (rising, falling)]
    assert slopes[0] == approx([-slope for slope in slopes[1]], rel=1e-6)
