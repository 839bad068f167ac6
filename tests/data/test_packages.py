"""SPSS, Stata, SAS and R files."""

import random
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from tests.data.reading import TABLES, fit, raw_of, shown, table_of
from tests.samples import refusal
from xlbuild import XlbuildError, limits
from xlbuild.data.variables import level_named

STUDY = pd.read_stata(TABLES / "study.dta")
BY_HOURS = (40, -21.38065)
WRITERS = {
    "sav": pyreadstat.write_sav,
    "zsav": lambda frame, path: pyreadstat.write_sav(frame, path, compress=True),
    "por": pyreadstat.write_por,
    "dta": pyreadstat.write_dta,
    "xpt": pyreadstat.write_xport,
}


@pytest.mark.parametrize("name", ["study.dta", "study.rda"])
def test_a_saved_study_gives_its_fit(name):
    assert fit(TABLES / name, "passed", "hours") == BY_HOURS


@pytest.mark.parametrize("suffix", WRITERS)
def test_each_format_gives_the_same_fit(suffix):
    WRITERS[suffix](STUDY, f"study.{suffix}")
    assert fit(f"study.{suffix}", "passed", "hours") == BY_HOURS


@pytest.mark.slow
def test_spss_labels_and_declared_missing_values():
    pyreadstat.write_sav(
        pd.DataFrame({"dead": [1, 0, 9, 0], "scale": [1, 4, 7, 97], "race": [3, 1, 2, 1]}),
        "a.sav",
        column_labels={"dead": "Vital status"},
        variable_value_labels={
            "dead": {0: "Alive", 1: "Dead", 9: "Lost"},
            "scale": {1: "Low", 7: "High"},
            "race": {1: "White", 2: "Black", 3: "Other", 4: "Unused"},
        },
        missing_ranges={"dead": [9], "scale": [{"lo": 90, "hi": 99}]},
    )
    dead = raw_of("a.sav", "dead", "outcome")
    assert shown(dead) == ["Dead", "Alive", None, "Alive"]
    assert dead.column.table.labels == {0: "Vital status"}
    assert [level_named(dead.levels, one, "", dead.aliases) for one in ("1.0", "dead")] == [1, 1]
    assert shown(raw_of("a.sav", "dead", not_missing=9))[2] == "Lost"
    assert shown(raw_of("a.sav", "scale")) == [1, 4, 7, None]
    assert raw_of("a.sav", "race").levels == ["White", "Black", "Other"]
    assert shown(raw_of("a.sav", "race", numeric="race")) == [3, 1, 2, 1]
    merged = raw_of("a.sav", "race", levels={"race": {"black": "Other"}})
    assert shown(merged) == ["Other", "White", "Other", "White"]
    kept = table_of("a.sav", [{"column": "race", "keep": ["white", 3]}])
    assert kept.row_numbers == [1, 2, 4]


def test_statas_lettered_missing_values_and_single_precision():
    frame = pd.DataFrame({"x": [1.5, "a", 2.5]})
    pyreadstat.write_dta(frame, "a.dta", missing_user_values={"x": ["a"]})
    assert shown(raw_of("a.dta", "x")) == [1.5, None, 2.5]
    pd.DataFrame({"x": np.float32([5.8, 0.1])}).to_stata("b.dta", version=114)
    assert shown(raw_of("b.dta", "x")) == [5.8, 0.1]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["workspace.RData", "survey.rds"])
def test_rs_factors_labels_and_gaps(name):
    def read(column):
        return raw_of(TABLES / name, column, outcome="passed")

    rest = read("rest")
    assert rest.levels == ["much", "little"] and shown(rest)[0] is None
    assert read("passed").aliases["1"] == "Passed"
    assert shown(read("sleep"))[:3] == [7, None, 5]
    table = rest.column.table
    assert table.labels == {0: "Hours of révision", 2: "Result"}
    assert [row[-4:] for row in table.rows[:2]] == [
        [1, None, None, None],
        [2, "2020-01-02", True, "é"],
    ]


@pytest.mark.slow
def test_a_data_frame_is_chosen_as_a_sheet_is():
    path = TABLES / "workspace.RData"
    assert "--data-sheet" in refusal(table_of, path)
    assert table_of(path, data_sheet="Other").headers == ["a"]
    assert 'Did you mean "survey"?' in refusal(table_of, path, data_sheet="surve")


@pytest.mark.parametrize("suffix", ["sav", "por", "dta", "sas7bdat", "xpt", "rda", "rds"])
def test_what_is_no_such_file_is_refused_quietly(suffix, capfd):
    Path(f"a.{suffix}").write_bytes(b"\0\1 not data")
    assert f"a.{suffix} is damaged" in refusal(table_of, f"a.{suffix}")
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("seed", range(6))
def test_a_damaged_file_gives_a_table_or_a_refusal(seed):
    chance, suffix = random.Random(seed), ["sav", "dta", "xpt"][seed % 3]
    path = Path(f"a.{suffix}")
    WRITERS[suffix](STUDY, path)
    content = bytearray(path.read_bytes())
    for _ in range(10):
        content[chance.randrange(20, len(content))] = chance.randrange(256)
    path.write_bytes(content)
    with suppress(XlbuildError):
        assert table_of(path).rows


def test_too_many_rows_are_refused():
    pd.DataFrame({"x": np.zeros(limits.ROWS + 1, "int8")}).to_stata("a.dta", write_index=False)
    assert "Rows in a.dta" in refusal(table_of, "a.dta")


def test_plain_text_may_end_in_dta():
    STUDY.to_csv("a.dta", index=False)
    assert fit("a.dta", "passed", "hours") == BY_HOURS
