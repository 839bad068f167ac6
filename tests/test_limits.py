"""Input past a limit is refused at once, under a cap on memory and time."""

import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from tests.samples import write_lesson

resource = pytest.importorskip("resource")
MODEL = ["--outcome", "y", "--predictors"]


def cap():
    resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))


def many_rows():
    Path("data.csv").write_text("y,x\n" + "1,2\n0,3\n" * 100_001)
    return ["build", "--data", "data.csv", *MODEL, "x"]


def very_many_rows():
    Path("data.csv").write_text("y,x\n" + "1,2\n" * 9_000_000)
    return ["build", "--data", "data.csv", *MODEL, "x"]


def huge_file():
    with Path("data.csv").open("wb") as file:
        file.truncate(2**31)
    return ["build", "--data", "data.csv", *MODEL, "x"]


def zip_bomb():
    with zipfile.ZipFile("bomb.xlsx", "w", zipfile.ZIP_DEFLATED) as package:
        package.writestr("xl/workbook.xml", b"")
        package.filelist[0].file_size = 2**31 - 1
    return ["check", "bomb.xlsx"]


def far_cell():
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["ZZ1000000"] = 1
    book.save("data.xlsx")
    return ["build", "--data", "data.xlsx", *MODEL, "x"]


def many_coefficients():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 50))).add_prefix("c")
    frame.assign(y=[0, 1] * 150).to_csv("data.csv", index=False)
    return ["build", "--data", "data.csv", *MODEL, ",".join(frame)]


def many_outcomes():
    pd.DataFrame({"y": list(range(31)) * 9, "x": range(279)}).to_csv("data.csv")
    return ["build", "--data", "data.csv", *MODEL, "x", "--sheets", "multinomial"]


def many_cells():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"passed": random.integers(0, 2, 150_000), "hours": random.random(150_000)}
    )
    models = ", ".join(f"{{ name = 'm{at}', predictors = ['hours'] }}" for at in range(20))
    return [
        "build",
        write_lesson(f"sheets = ['irls', 'compare']\nmodels = [{models}]", frame=frame),
    ]


def many_students():
    return ["class", "penguins", "--students", "5001", "-o", "output"]


def huge_template():
    return ["build", write_lesson("#" * 2_000_000)]


@pytest.mark.slow
@pytest.mark.parametrize(
    "case",
    [
        many_rows,
        very_many_rows,
        huge_file,
        zip_bomb,
        far_cell,
        many_coefficients,
        many_outcomes,
        many_cells,
        many_students,
        huge_template,
    ],
)
def test_past_a_limit(case):
    command = [sys.executable, "-m", "xlbuild", *case()]
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=cap)
    assert done.returncode == 2 and "the limit is" in done.stderr, done.stderr[-500:]
    assert not Path("output").exists()
