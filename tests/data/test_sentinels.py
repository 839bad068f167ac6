"""Labelled non-answers and sentinels. All data is simulated; expected fits are statsmodels'."""

import re
import shlex

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.data.reading import TABLES, fit, raw_of, shown
from tests.samples import refusal, shared
from xlbuild.data.missing import likely_codes
from xlbuild.data.non_answers import is_non_answer_label
from xlbuild.web.rewording import in_page_words

AGES = np.arange(26.0, 71.0).repeat(2)


def write_labelled_file(columns, labels):
    pyreadstat.write_sav(pd.DataFrame(columns), "a.sav", variable_value_labels=labels)
    return "a.sav"


def parse_advice(message, flag):
    return shlex.split(re.search(rf"give {flag} (.*?)\.(?: If|$)", message)[1])[0]


@pytest.mark.parametrize(
    ("name", "predictor", "expected_text", "expected_fit"),
    [
        ("labelled_refused.dta", "age", '97 "Refused", 98 "Don\'t know"', (56, -33.53547)),
        ("labelled_na.dta", "pets", '-2147483648 "NA"', (55, -29.76193)),
        ("int_min.dta", "hours", '"-2147483648"', (56, -33.53547)),
    ],
)
def test_a_non_answer_is_rejected_until_the_advice_is_followed(
    name, predictor, expected_text, expected_fit
):
    model = (TABLES / name, "passed", predictor)
    message = refusal(fit, *model)
    assert expected_text in message
    assert fit(*model, missing=parse_advice(message, "--missing")) == expected_fit
    not_missing = parse_advice(message, "--not-missing")
    assert not np.isnan(raw_of(model[0], predictor, not_missing=not_missing).values).any()


def test_the_web_app_names_its_controls_for_labels_with_spaces():
    message = in_page_words(refusal(raw_of, TABLES / "labelled_refused.dta", "age")).message
    assert "type Refused,Don't know under “Codes for missing”" in message
    assert "type Refused,Don't know under “Values that are not missing”" in message


def test_a_missing_label_does_not_remove_its_code_from_other_columns():
    columns = {"vote": [1, 2, 8], "hours": [8, 5, 6]}
    path = write_labelled_file(columns, {"vote": {1: "Yes", 2: "No", 8: "Refused, or absent"}})
    missing = parse_advice(refusal(raw_of, path, "vote"), "--missing")
    assert shown(raw_of(path, "vote", missing=missing)) == ["Yes", "No", None]
    assert shown(raw_of(path, "hours", missing=missing)) == [8, 5, 6]


def test_a_labelled_code_is_detected_in_any_language_but_a_top_code_is_not():
    columns = {"age": [30, 60, 97], "capped_age": [30, 60, 97]}
    path = write_labelled_file(columns, {"age": {97: "Odmowa"}, "capped_age": {97: "97 or older"}})
    assert '97 "Odmowa"' in refusal(raw_of, path, "age")
    assert shown(raw_of(path, "capped_age")) == [30, 60, 97]


def test_refused_can_be_one_of_two_outcomes():
    path = write_labelled_file({"loan": [0, 1]}, {"loan": {0: "Granted", 1: "Refused"}})
    assert shown(raw_of(path, "loan", "outcome")) == ["Granted", "Refused"]


@pytest.mark.parametrize(
    "label",
    [
        "REFUSED",
        "Don’t know/Not sure",
        "-8. Don't know (vol.)",
        "N/A",
        "Not applicable",
        "DK, NA",
        "Skipped on web",
        "Not asked in survey",
        "Don´t know",
        "Prefer not to disclose",
        "Inap.",
        "Did not answer",
    ],
)
def test_non_answer_labels_are_detected(label):
    assert is_non_answer_label(label)


@pytest.mark.parametrize(
    "label", ["", "None", "No", "Other", "Missing teeth", "Refused treatment", "Native", "No/DK"]
)
def test_real_answers_are_not_non_answers(label):
    assert not is_non_answer_label(label)


@pytest.mark.parametrize(
    ("values", "sentinels"),
    [
        (AGES, [-1]),
        (AGES, [-1] * 5),
        (AGES, [-1, -2, -9]),
        (AGES, [0] * 5),
        (AGES, [-50] * 20),
        (AGES, [500] * 5),
        (AGES, [2**31 - 1]),
        (AGES, [999_999_999]),
        (AGES - 50, [-3.4e38]),
        ([1, 2, 3, 4, 5], [-1] * 3),
        ([2.1, 3.3, 4.0], [-1]),
        ([0, 12_000, 90_000], [-1]),
    ],
)
def test_sentinels_are_detected(values, sentinels):
    assert likely_codes(np.append(values, sentinels)) == sorted(set(sentinels), reverse=True)


@pytest.mark.parametrize(
    "values",
    [
        [*AGES, 5.3e7],
        [*AGES, 5.3e5, 7.1e5],
        [*AGES, 0],
        [*AGES, *[0] * 40],
        [-1, 1] * 9,
        [-1, 0, 1] * 9,
        [-2, -1, 1, 2] * 9,
        [-3, -1, 1, 3] * 9,
        [0, 1, 10, 100, 1_000] * 9,
        range(-1, 30),
        [0, *range(10, 55, 5)] * 6,
        [0, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 100] * 6,
    ],
)
def test_outliers_signed_scales_and_doses_are_not_sentinels(values):
    assert likely_codes(np.array(values, dtype=float)) == []


@given(st.lists(st.integers(26, 70), min_size=2, unique=True), st.integers(1, 20))
def test_minus_one_is_detected_among_any_ages(ages, sentinel_count):
    assert likely_codes(np.array(ages + [-1] * sentinel_count, dtype=float)) == [-1]


@given(st.lists(st.integers(-20, 9).filter(lambda value: value != -1), max_size=2))
def test_stray_values_do_not_hide_a_recurring_code(strays):
    assert -1 in likely_codes(np.array([*AGES, *strays, *[-1] * 5]))


def test_a_labelled_8_beyond_a_short_scale_is_detected_in_any_language():
    path = write_labelled_file({"q": [1, 2, 3, 4, 5, 8]}, {"q": {1: "Nie", 5: "Tak", 8: "Odmowa"}})
    assert '8 "Odmowa"' in refusal(raw_of, path, "q")


def test_the_advice_for_zeros_does_not_remove_the_outcomes_zeros():
    message = refusal(raw_of, pd.DataFrame({"age": [*AGES, 0, 0, 0]}), "age")
    assert "empty those cells" in message and "give --missing" not in message


def test_simulated_skewed_count_and_signed_columns_are_seldom_rejected():
    generator, rejected_count = np.random.default_rng(2), 0
    for row_count in generator.choice([15, 30, 60, 200], 300):
        scale = generator.choice([1, 2, 5, 20, 100, 1_000])
        columns = [
            generator.lognormal(0, 1.5, row_count) * scale,
            generator.negative_binomial(1, 0.1, row_count) * 1.0,
            generator.normal(generator.uniform(-1, 3), 1, row_count) * scale,
        ]
        rejected_count += sum(bool(likely_codes(column.round())) for column in columns)
    assert rejected_count <= 4


@pytest.mark.parametrize("name", ["hmda_loans.csv", "hsb2.csv", "messy/telco_churn.csv"])
def test_public_data_has_no_sentinels(name):
    numbers = pd.read_csv(shared(name)).select_dtypes("number")
    assert len(numbers.columns) > 1
    assert [header for header in numbers if likely_codes(numbers[header].to_numpy(float))] == []
