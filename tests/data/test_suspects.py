"""Refusals that rest on a guess: missing codes, totals and IDs."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import xlbuild
from tests.data.reading import TABLES, fit, raw_of, shown, table_of
from tests.samples import refusal, simulated
from xlbuild.data.missing import likely_codes
from xlbuild.lesson.load import load


def test_a_code_is_refused_until_it_is_stated():
    model = (TABLES / "code_999.csv", "passed", "hours,sleep")
    for options in ({}, {"missing": -9}):
        message = refusal(fit, *model, **options)
        assert 'row 5, column "sleep": "999"' in message
    assert "--missing 999" in refusal(fit, *model) and "--not-missing 999" in refusal(fit, *model)
    assert fit(*model, missing=999) == (37, -19.68889)


@pytest.mark.parametrize(
    "options",
    [{"missing": "None"}, {"not_missing": 9999}, {"variables": {"x": {"missing": "none"}}}],
)
def test_a_far_value_can_be_stated_to_be_real(options):
    assert "9999" in refusal(raw_of, TABLES / "far_outlier.csv", "x")
    assert raw_of(TABLES / "far_outlier.csv", "x", **options).values.max() == 9999


def test_the_advice_works_on_the_command_line(cli):
    frame = simulated()
    frame.loc[[3, 4], "hours"] = [-9, -99]
    frame.to_csv("a.csv", index=False)
    command = shlex.split("build --data a.csv --outcome passed --predictors hours --sheets mle")
    advice = re.search(r"--missing \S*", cli(*command)[1])[0].rstrip(".")
    assert advice == "--missing -9,-99" and cli(*command, *advice.split())[0] == 0


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        ([1, 2, 5, 98, 98, 99], [99, 98]),
        ([18, 90, 888, 999], [999, 888]),
        ([0, 1, 9], [9]),
        ([0, 50_000, -9], [-9]),
        ([-3, 4, -999], [-999]),
        ([1990, 2020, 99], [99]),
        ([1, 3, 9], []),
        ([18, 60, 99, 99], []),
        ([-4, 12, -9], []),
        ([500, 999, 1500], []),
        ([0, 999], []),
    ],
)
def test_which_numbers_look_like_codes(values, codes):
    assert likely_codes(np.array(values, dtype=float)) == codes


def test_ordinary_columns_are_seldom_suspected_and_planted_codes_always():
    random, alarms = np.random.default_rng(1), 0
    for rows in random.integers(15, 500, 500):
        ages = random.integers(18, 100, rows).astype(float)
        skewed = [random.lognormal(centre, 1.2, rows).round() for centre in (1, 2, 4, 6, 10)]
        alarms += sum(bool(likely_codes(values)) for values in (ages, *skewed))
        code = random.choice([999, 9999, 998, 888, -9, -99, -999])
        assert likely_codes(np.append(ages, code)) == [code]
    assert alarms <= 3


def test_a_large_group_is_no_code():
    assert shown(raw_of(pd.DataFrame({"n": [3, 5, 99]}), "n", "count")) == [3, 5, 99]
    assert "--missing -9" in refusal(raw_of, pd.DataFrame({"n": [3, 5, -9]}), "n", "count")


def test_codes_match_by_value_and_one_columns_codes_are_its_own():
    Path("a.csv").write_text("x;z\n1,5;9999\n9.999;1\n9999,0;20000\n")
    own = {"x": {"missing": [9999]}}
    assert shown(raw_of("a.csv", "x", variables=own)) == [1.5, None, None]
    assert shown(raw_of("a.csv", "z", variables=own)) == [9999, 1, 20000]


def test_na_can_be_a_category():
    frame = pd.DataFrame({"region": ["EU", "NA", "", "-"], "x": [1, "NA", 2, 3]})
    for options in ({"not_missing": "na"}, {"order": {"region": ["NA"]}}):
        assert shown(raw_of(frame, "region", **options)) == ["EU", "NA", None, None]
    assert raw_of(frame, "region", levels={"region": {"NA": "America"}}).levels == ["EU", "America"]
    assert raw_of(frame, "region", missing="none").levels == ["EU"]
    assert shown(raw_of(frame, "x", not_missing="NA")) == [1, None, 2, 3]


def test_a_case_that_equals_the_sum_of_the_others_is_a_case():
    assert fit(TABLES / "doubling.csv", "y", "x") == (7, -3.87515)


@pytest.mark.parametrize("last", ["Total,9,9", "Average,2,20", "Mean,,7", "x,mean,3"])
def test_a_summary_row_is_refused_until_it_is_kept(last):
    Path("a.csv").write_text(f"site,y,n\na,1,10\nb,2,20\nc,3,30\n{last}\n")
    assert "--keep-rows 5" in refusal(table_of, "a.csv", outcome="y")
    assert len(table_of("a.csv", outcome="y", keep_rows=[5]).rows) == 4


def test_average_may_be_a_rating():
    Path("a.csv").write_text("rating,y,n\nPoor,2,20\nAverage,9,20\nGood,15,20\n")
    assert len(table_of("a.csv").rows) == 3


def test_unlabelled_totals_of_groups_can_be_kept():
    frame = pd.DataFrame({"y": [1, 1, 2, 3, 3, 10], "n": [5] * 5 + [25], "x": range(6)})
    assert "--keep-rows 6" in refusal(fit, frame, "y", "x", trials="n")
    assert fit(frame, "y", "x", trials="n", keep_rows=[6])[0] == 6


def test_what_looks_like_an_id_can_be_overruled():
    frame = pd.DataFrame({"id": range(8), "index": [3, 9, 4, 1, 7, 12, 5, 6]})
    assert '--numeric "id"' in refusal(raw_of, frame, "id")
    assert raw_of(frame, "id", numeric="id").levels is raw_of(frame, "index").levels is None
    sites = TABLES / "one_row_per_site.csv"
    assert '--categorical "site"' in refusal(raw_of, sites, "site")
    assert raw_of(sites, "site", grouped=True).levels[:2] == ["A", "B"]
    assert fit(sites, "y", "site", trials="n", categorical="site")[1] == -82.63156


@pytest.mark.parametrize("heading", ["ref", "ticket", "Freq"])
def test_new_guesses_neither_an_id_nor_a_count(heading):
    Path("a.csv").write_text((TABLES / "id_first.csv").read_text().replace("ref", heading))
    xlbuild.new_template("a.toml", data="a.csv")
    assert load("a.toml").template.models[0].predictors == ["hours"]
