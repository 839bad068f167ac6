import errno
import json
import os
import subprocess
import sys
import time
import zipfile
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree
from openpyxl.formula import Tokenizer
from openpyxl.utils import range_boundaries
from pytest import approx

import xlbuild
from tests.books import Book, editing, parts_of
from tests.samples import EVERY_BINARY_SHEET, build_simulated, refusal, simulated, write_lesson
from xlbuild.sheets.catalogue import KINDS
from xlbuild.sheets.parts import rows

MODEL = ["--data", "study.csv", "--outcome", "passed", "--predictors", "hours,income"]


def snapshot():
    return {path.name: path.read_bytes() for path in Path("output").iterdir()}


def command(*arguments, **options):
    return subprocess.run(
        [sys.executable, "-m", "xlbuild", *arguments], capture_output=True, text=True, **options
    )


def test_the_command_prints_the_event_rows_coefficients_and_paths(cli):
    frame = simulated()
    frame.to_csv("study.csv", index=False)
    fit = sm.Logit(frame.passed == "yes", sm.add_constant(frame[["hours", "income"]])).fit(disp=0)
    status, printed = cli("build", *MODEL)
    assert status == 0
    for words in ("passed = yes", "Rows used: 80", f"{fit.params.income:.8g}", "study-key.xlsx"):
        assert words in printed
    model = json.loads(cli("build", *MODEL, "--json")[1])["models"][0]
    assert list(model["coefficients"].values()) == approx(list(fit.params), rel=1e-8)
    assert list(model["standard_errors"].values()) == approx(list(fit.bse))
    assert snapshot().keys() == {"study.xlsx", "study-key.xlsx"}


@pytest.mark.slow
def test_the_same_input_gives_the_same_bytes_in_another_process_at_another_time():
    xlbuild.build("penguins")
    first = snapshot()
    command(
        "build", "penguins", env=os.environ | {"PYTHONHASHSEED": "7", "TZ": "UTC-9"}, check=True
    )
    assert snapshot() == first
    with zipfile.ZipFile("output/penguins.xlsx") as package:
        assert {part.date_time for part in package.infolist()} == {(1980, 1, 1, 0, 0, 0)}


def test_a_formula_that_disagrees_with_the_reference_stops_the_build(monkeypatch):
    cell, real = Book(build_simulated(output="right").key).where("mle_1.odds"), rows.odds_column

    def slightly_off(*arguments):
        column = real(*arguments)
        column.formula += "*1.00001"
        return column

    monkeypatch.setattr(rows, "odds_column", slightly_off)
    assert f"{cell} (odds)" in refusal(build_simulated)
    assert not Path("output").exists()


def test_a_rebuild_replaces_only_its_own_untouched_files():
    made = build_simulated()
    build_simulated(predictors="hours")
    with editing(made.key):
        pass
    before = snapshot()
    assert "--force" in refusal(build_simulated) and snapshot() == before
    made.key.write_text("somebody's notes")
    assert "--force" in refusal(build_simulated)
    assert xlbuild.verify(build_simulated(force=True).key).solved


def test_the_input_is_never_replaced():
    simulated().to_excel("study.xlsx", index=False)
    before = Path("study.xlsx").read_bytes()
    assert "is an input" in refusal(build_simulated, "study.xlsx", output=".", force=True)
    assert Path("study.xlsx").read_bytes() == before


def test_a_workbook_that_is_open_in_excel_is_left_alone():
    build_simulated()
    Path("output", "~$data frame.xlsx").touch()
    assert "is open in Excel" in refusal(build_simulated, force=True)


@pytest.mark.parametrize(
    ("step", "error", "words"),
    [
        ("write_bytes", OSError(errno.ENOSPC, "No space left on device"), "disk space"),
        ("replace", PermissionError(errno.EACCES, "Access is denied"), "open in Excel"),
        ("replace", KeyboardInterrupt(), "Interrupted"),
    ],
)
def test_a_failure_at_the_second_file_leaves_both_as_they_were(
    cli, monkeypatch, step, error, words
):
    simulated().to_csv("study.csv", index=False)
    cli("build", *MODEL)
    before, real = snapshot(), getattr(Path, step)

    def failing(path, argument):
        if path.name == "study-key.xlsx":
            raise error
        return real(path, argument)

    monkeypatch.setattr(Path, step, failing)
    status, printed = cli("build", *MODEL, "--sheets", "irls")
    assert status != 0 and words in printed
    assert snapshot() == before


@pytest.mark.slow
@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_an_interrupted_class_leaves_no_file():
    arguments = [
        sys.executable,
        "-m",
        "xlbuild",
        "class",
        "penguins",
        "--students",
        "900",
        "-o",
        "week",
    ]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as running:
        while not list(Path().glob("week/*/students/*.xlsx")) and running.poll() is None:
            time.sleep(0.02)
        running.terminate()
        assert "Traceback" not in running.communicate()[1]
    assert running.returncode == 130 and list(Path("week").iterdir()) == []


@pytest.mark.slow
def test_a_console_that_is_not_utf_8_and_the_smaller_commands():
    simulated().rename(columns={"hours": "часы"}).to_csv("study.csv", index=False)
    plain = os.environ | {"PYTHONIOENCODING": "ascii", "PYTHONUTF8": "0"}
    assert command("new", "mine.toml", "--data", "study.csv", env=plain).returncode == 0
    assert command("build", "mine.toml", env=plain).returncode == 0
    assert command("--version").stdout == f"xlbuild {xlbuild.__version__}\n"
    assert "schield" in command("list").stdout and "examples:" in command("class", "-h").stdout
    missing = command("verify", "absent.xlsx", "--json")
    assert missing.returncode == 2 and "absent.xlsx" in json.loads(missing.stdout)["error"]


@pytest.mark.slow
def test_a_large_pair_built_in_two_processes_is_right():
    frame = simulated(26_000)
    made = build_simulated(frame, predictors="hours", sheets="compare")
    fit = sm.Logit(frame.passed == "yes", sm.add_constant(frame.hours)).fit(disp=0)
    verdict = xlbuild.verify(made.key)
    assert verdict.solved and verdict.models[0].log_likelihood == approx(fit.llf)


@pytest.mark.slow
def test_fifty_coefficients_work():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(400, 49)).round(2)).add_prefix("measure ")
    y = random.random(400) < 0.5
    sheets = "mle,irls,ols1,compare,classify,confounding,predict"
    made = build_simulated(frame.assign(passed=y), predictors=list(frame), sheets=sheets)
    book = Book(made.key)
    assert book["mle_1.se"] == approx(list(sm.Logit(y, sm.add_constant(frame)).fit(disp=0).bse))
    changing = book.workbook["MLE"].defined_names["solver_adj"].attr_text
    assert changing == book.spell("MLE!{b0..b49}", "mle_1.b0")


@pytest.mark.slow
@settings(max_examples=120)
@given(
    st.integers(0, 10**6),
    st.integers(6, 60) | st.integers(290, 320),
    st.lists(
        st.sampled_from(["normal", "tiny", "year", "dollars", "flag", "level", "steps", "wild"]),
        max_size=3,
    ),
    st.sets(
        st.sampled_from([kind for kind in KINDS if kind != "multinomial"]), min_size=1, max_size=5
    ),
    st.sampled_from(["cases", "groups", "three"]),
)
def test_any_data_and_lesson_gives_sound_sheets_or_a_clean_refusal(
    seed, count, kinds, sheets, shape
):
    random = np.random.default_rng(seed)
    draws = {
        "normal": lambda z: z.round(2),
        "tiny": lambda z: z * 1e-6,
        "year": lambda z: (2000 + 6 * z).round(),
        "dollars": lambda z: np.exp(11 + z / 2).round(),
        "flag": lambda z: (z > 0) * 1,
        "level": lambda z: np.array(["a", "b", "c"])[np.digitize(z, [-0.4, 0.4])],
        "steps": lambda z: z.round(),
        "wild": lambda z: z / np.maximum(0.01, abs(random.normal(size=count))),
    }
    hidden = random.normal(size=(count, len(kinds)))
    frame = pd.DataFrame(
        {f"{kind}{at}": draws[kind](hidden[:, at]) for at, kind in enumerate(kinds)},
        index=range(count),
    )
    frame = frame.add_suffix(" as measured" * int(random.choice([0, 0, 3, 9])))
    options = {"predictors": list(frame), "sheets": sorted(sheets), "force": True}
    chance = 1 / (1 + np.exp(-hidden @ random.normal(size=len(kinds))))
    frame["n"] = random.integers(1, 9, count) if shape == "groups" else 1 + (shape == "three")
    frame["passed"] = random.binomial(frame.n, chance)
    options |= {"groups": {"trials": "n"}, "three": {"sheets": "multinomial"}}.get(shape, {})
    try:
        made = build_simulated(frame, **options)
    except xlbuild.XlbuildError as error:
        assert "Nothing was written" not in str(error)
    else:
        assert xlbuild.verify(made.student).problems == [] and xlbuild.verify(made.key).solved


def scans_rows(formula, rows):
    """Whether it reads a range of that many rows. INDEX only picks from its first argument."""
    previous = None
    for token in Tokenizer(formula).items:
        address = token.value.rpartition("!")[2]
        if token.value.endswith(":INDEX("):
            return True
        if token.subtype == "RANGE" and ":" in address and previous != "INDEX(":
            _, top, _, bottom = range_boundaries(address)
            if top is None or bottom - top + 1 >= rows:
                return True
        previous = token.value
    return False


def columns_that_scan(path, rows):
    """The tab and letter of each column in which most formulas read a whole column."""
    scans, parts = Counter(), parts_of(path)
    for number, tab in enumerate(Book(path).workbook.sheetnames, 1):
        sheet, shared = etree.fromstring(parts[f"xl/worksheets/sheet{number}.xml"]), {}
        for formula in sheet.iterfind(".//{*}f"):
            if formula.text:  # a shared formula is spelled only in its first cell
                shared[formula.get("si")] = scans_rows(f"={formula.text}", rows)
            letter = formula.getparent().get("r").rstrip("0123456789")
            scans[tab, letter] += shared[formula.get("si")]
    return {column for column, count in scans.items() if count > rows / 2}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("own", "scanning"),
    [("", []), ('columns = [{ name = "rank", formula = "=RANK({x1},{x1:all})" }]', ["mle_1.rank"])],
    ids=["ours", "with one that does"],
)
def test_no_formula_scans_the_rows_on_every_row(own, scanning):
    lesson = write_lesson(own, frame=simulated(1_500))
    key = xlbuild.build(lesson, predictors="hours", sheets=EVERY_BINARY_SHEET).key
    book = Book(key)
    # The list of rows has a search, which runs only on the row after a gap in the data.
    firsts = [book.cells(name)[0] for name in ("data.source", *scanning)]
    assert columns_that_scan(key, 1_500) == {(c.parent.title, c.column_letter) for c in firsts}


@pytest.mark.slow
def test_a_level_line_has_no_midpoint():
    frame = pd.DataFrame({"y": [1, 0, 0, 1, 0] * 6, "x": np.repeat([0.3, 1.1, 2.9], 10)})
    made = xlbuild.build(data=frame, outcome="y", predictors="x", sheets="mle,irls,ols1,classify")
    book = Book(made.key)
    assert book["classify_1.boundary"] == ["–", "–"]
    assert [book[f"{kind}_1.midpoint"] for kind in ("mle", "irls", "ols1")] == ["–"] * 3


def test_an_odds_ratio_too_large_for_a_cell_is_a_dash():
    frame = simulated().assign(hours=lambda rows: rows.hours / 10_000)
    lesson = write_lesson('sheets = ["mle"]\nsettings.rescale = false', frame=frame)
    book = Book(xlbuild.build(lesson).key)
    assert book["mle_1.b1"] > 710
    assert book["mle_1.ratio"][1] == "–"
