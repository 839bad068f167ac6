"""A number that a formula left a hair off counts as what Excel shows and compares."""

import random

import numpy as np
import pandas as pd
import pytest

from tests.data.reading import fit, raw_of, shown, table_of
from tests.samples import simulated
from xlbuild.model.variables import Comparison

BELOW_57, ABOVE_7 = 0.57 * 100, 0.07 * 100


@pytest.mark.parametrize("event", [">=57", "<57", "=57", ">7", "<=7", "<>7"])
def test_an_outcome_at_its_threshold(event):
    computed = simulated().assign(score=[BELOW_57, ABOVE_7, 40, 70] * 20)
    typed = computed.assign(score=[57, 7, 40, 70] * 20)
    assert fit(computed, "score", "hours", event=event) == fit(typed, "score", "hours", event=event)


@pytest.mark.parametrize("seed", range(10))
def test_a_comparison_sees_fifteen_digits_and_no_more(seed):
    chance = random.Random(seed)
    value = round(chance.uniform(1, 9), 3) * 10.0 ** chance.randint(-5, 5)
    values = value * np.array([1 - 2e-14, 1 - 2e-16, 1, 1 + 2e-16, 1 + 2e-14])
    assert Comparison("=", value).holds(values).tolist() == [False, True, True, True, False]


def test_a_filter_keeps_its_ends():
    frame = pd.DataFrame({"x": [7, ABOVE_7, BELOW_57, 57, 56.9999999999999]})
    assert table_of(frame, [{"column": "x", "min": 57}]).row_numbers == [3, 4]
    assert table_of(frame, [{"column": "x", "max": 7}]).row_numbers == [1, 2]


def test_a_category_has_one_level_for_what_looks_the_same():
    raw = raw_of(pd.DataFrame({"x": [0.5, 0.3, None, 0.1 + 0.2]}), "x", categorical="x")
    assert (raw.levels, shown(raw)) == (["0.3", "0.5"], ["0.5", "0.3", None, "0.3"])


def test_a_count_is_whole():
    frame = pd.DataFrame({"dead": [ABOVE_7, BELOW_57, 57 - 0.57 * 100, BELOW_57 - 57]})
    assert shown(raw_of(frame, "dead", "count")) == [7, 57, 0, 0]
