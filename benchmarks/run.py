"""Times xlbuild beside baseline.py, as whole processes in one run, and prints Markdown tables.

    python benchmarks/run.py [targets] [lean] [sheets] [terms] [trials] [commands] [checking] [api]

Every input is simulated afresh for each run. Needs the dev extra; `trials` also needs
LibreOffice and python3-uno.
"""

import compileall
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import chdir, closing, suppress
from itertools import count
from pathlib import Path

import numpy as np
import psutil

import xlbuild
from xlbuild.sheets.catalogue import KINDS

XLBUILD = [sys.executable, "-m", "xlbuild"]
HERE = Path(__file__).resolve().parent
BASELINE, LEAN = ([sys.executable, str(HERE / name)] for name in ("baseline.py", "lean.py"))
MODEL = ["--outcome", "y", "--predictors", "a,b", "--sheets", "mle"]
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
ONE_NUMBER = ("linear", "ols2", "ols3")
MANY_OUTCOMES = ("multinomial", "ordinal")
FRESH = "FRESH"  # in a command, stands for a folder that does not exist yet
folders = (f"out{number}" for number in count())


def data(rows: int) -> str:
    random = np.random.default_rng()
    a, b = random.normal(50, 10, rows).round(1), random.normal(5, 2, rows).round(2)
    y = random.random(rows) < 1 / (1 + np.exp(4 - 0.06 * a - 0.2 * b))
    table = np.column_stack([y, a, b, random.integers(0, 3, rows)])
    np.savetxt(f"{rows}.csv", table, "%g", ",", header="y,a,b,kind", comments="")
    return f"{rows}.csv"


def start(command: list[str]) -> subprocess.Popen:
    return subprocess.Popen([next(folders) if part == FRESH else part for part in command], **QUIET)


def seconds(*commands: list[str], repeats: int = 5, worst: int = 0) -> list[float]:
    """Each command's median time. They take turns, so that a busy spell slows them alike."""
    times: list[list[float]] = [[] for _ in commands]
    for _ in range(repeats):
        for own, command in zip(times, commands, strict=True):
            began = time.perf_counter()
            if not 0 <= start(command).wait() <= worst:
                sys.exit(f"Failed: {command}")
            own.append(time.perf_counter() - began)
    return [statistics.median(own) for own in times]


def megabytes(command: list[str]) -> float:
    """The peak memory of a process and its workers together."""
    process, peak = start(command), 0
    while process.poll() is None:
        with suppress(psutil.Error):
            parent = psutil.Process(process.pid)
            family = [parent, *parent.children(recursive=True)]
            peak = max(peak, sum(one.memory_info().rss for one in family))
        time.sleep(0.005)
    return peak / 1e6


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*cells: str) -> None:
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


def targets() -> None:
    header("Work", "Baseline", "xlbuild", "Speed", "Memory: baseline, xlbuild")
    for rows, students in ((92, 0), (10_000, 0), (100_000, 0), (92, 100)):
        file = data(rows)
        theirs = [*BASELINE, file, "y", "a,b", FRESH, str(students)]
        verb = ["class", "--students", str(students)] if students else ["build"]
        ours = [*XLBUILD, *verb, "--data", file, *MODEL, "-o", FRESH]
        slow, quick = seconds(theirs, ours, repeats=5 if rows > 10_000 else 7)
        work = f"a class of {students} on {rows} rows" if students else f"{rows:,} rows"
        memory = f"{megabytes(theirs):.0f} MB, {megabytes(ours):.0f} MB"
        row(work, f"{slow:.2f} s", f"{quick:.2f} s", f"{slow / quick:.1f}×", memory)
    header("Work", "Time", "Compared with", "Its time", "Ratio")
    help_time, typer = seconds([*XLBUILD, "--help"], [sys.executable, "-c", "import typer"])
    row(
        "`--help`",
        f"{help_time:.3f} s",
        "importing Typer",
        f"{typer:.3f} s",
        f"{help_time / typer:.1f}",
    )
    make = [*XLBUILD, "class", "--students", "300", "--data", data(92), *MODEL, "-o"]
    made, graded = seconds(
        [*make, FRESH], [*XLBUILD, "grade", *solved_class(make), "-o", FRESH], repeats=3
    )
    row(
        "grading 300", f"{graded:.2f} s", "generating them", f"{made:.2f} s", f"{graded / made:.1f}"
    )


def solved_class(make: list[str]) -> list[str]:
    """A class folder, and its workbooks with the keys' coefficients typed in."""
    import openpyxl

    folder, handed_in = Path(next(folders)), Path(next(folders))
    subprocess.run([*make, folder], check=True, **QUIET)
    handed_in.mkdir()
    for path in (folder / "students").iterdir():
        book = openpyxl.load_workbook(path)
        key = openpyxl.load_workbook(folder / "keys" / f"{path.stem}-key.xlsx", read_only=True)
        changing = book["MLE"].defined_names["solver_adj"].attr_text.partition("!")[2]
        for cell in key["MLE"][changing.replace("$", "")][0]:
            book["MLE"][cell.coordinate] = cell.value
        book.save(handed_in / path.name)
    return [str(folder), str(handed_in)]


def scaling(name: str, commands: list[list[str]]) -> None:
    times = [seconds(command, repeats=1)[0] for command in commands]
    row(name, *(f"{one:.2f} s" for one in times), f"{times[2] / times[1]:.1f}")


def lean() -> None:
    header("Rows", "Lean script", "xlbuild", "Speed")
    file = data(10_000)
    ours = [*XLBUILD, "build", "--data", file, *MODEL, "-o", FRESH]
    slow, quick = seconds([*LEAN, file, "y", "a,b", FRESH], ours, repeats=7)
    row("10,000", f"{slow:.2f} s", f"{quick:.2f} s", f"{slow / quick:.1f}×")


def model_for(kind: str) -> dict[str, str]:
    outcome = "kind" if kind in MANY_OUTCOMES else "y"
    return {"outcome": outcome, "predictors": "a" if kind in ONE_NUMBER else "a,b", "sheets": kind}


def kinds_with_data() -> list[str]:
    return [kind for kind in KINDS if KINDS[kind].uses_data]


def sheets() -> None:
    header("`--sheets`", "92 rows", "10,000 rows", "100,000 rows", "Last ÷ middle")
    files = [data(rows) for rows in (92, 10_000, 100_000)]
    for kind in kinds_with_data():
        model = [f"--{option}={value}" for option, value in model_for(kind).items()]
        scaling(kind, [[*XLBUILD, "build", "--data", file, *model, "-o", FRESH] for file in files])


def trials() -> None:
    """Each of Solver's trials changes a coefficient and recalculates. LibreOffice stands in.

    A trial takes milliseconds, so the quickest is the one that nothing else disturbed. Each
    workbook has a LibreOffice of its own, so that the two can take turns.
    """
    import baseline
    import openpyxl

    sys.path.append(str(HERE.parent))
    from tests.live.office import running_office

    header("Beside `mle`, or alone", "1,000 rows", "10,000 rows")
    files = [data(rows) for rows in (1_000, 10_000)]
    with (
        running_office(Path("ours").resolve()) as ours,
        running_office(Path("theirs").resolve()) as theirs,
    ):

        def ratio(file: str, kind: str) -> str:
            model = model_for(kind)
            if not KINDS[kind].has_solver:
                model["sheets"] = f"mle,{kind}"
            made = xlbuild.build(data=file, output=next(folders), **model)
            with closing(openpyxl.load_workbook(made.student, read_only=True)) as book:
                tab = [one for one in book if "solver_adj" in one.defined_names][-1]
                slope = tab.defined_names["solver_adj"].attr_text.rpartition(":")[2]
            plain = Path("plain", file).with_suffix(".xlsx")
            for office, path in ((ours, made.student), (theirs, plain)):
                office.call("open", str(path.resolve()))
                office.call("recalculate")
            own, usual = [], []
            for values in np.linspace(0.01, 0.02, 60).reshape(-1, 4).tolist():
                own += ours.call("time_trials", tab.title, slope, "H2", values)
                usual += theirs.call("time_trials", "MLE", "C2", "H2", values)
            return f"{min(own) / min(usual):.1f}"

        for file in files:
            baseline.main(file, "y", "a,b", "plain")
        for kind in kinds_with_data():
            row(kind, *(ratio(file, kind) for file in files))


def terms() -> None:
    header("Rows", "`a,b,kind`", "`a*b`", "Ratio")
    for rows in (92, 100_000):
        build = [*XLBUILD, "build", "--data", data(rows), *MODEL[:2], *MODEL[4:], "-o", FRESH]
        models = ([*build, "--predictors", one] for one in ("a,b,kind", "a*b"))
        plain, crossed = seconds(*models, repeats=3)
        row(f"{rows:,}", f"{plain:.2f} s", f"{crossed:.2f} s", f"{crossed / plain:.2f}")


def commands() -> None:
    header("Command", "92 rows", "10,000 rows", "100,000 rows", "Last ÷ middle")
    files = [data(rows) for rows in (92, 10_000, 100_000)]
    keys = [
        xlbuild.build(data=file, outcome="y", predictors="a,b", sheets="mle").key for file in files
    ]
    scaling("new", [[*XLBUILD, "new", "new.toml", "--force", "--data", file] for file in files])
    for verb in ("verify", "check"):
        scaling(verb, [[*XLBUILD, verb, str(key)] for key in keys])
    header("Command", "20 students", "200 students", "2,000 students", "Last ÷ middle")
    sizes = ["20", "200", "2000"]
    scaling(
        "class",
        [[*XLBUILD, "class", "--students", n, "--data", files[0], *MODEL, "-o", n] for n in sizes],
    )
    scaling("grade", [[*XLBUILD, "grade", n, f"{n}/students", "-o", FRESH] for n in sizes])


def wide_data(rows: int, predictors: int) -> tuple[str, list[str]]:
    random, names = np.random.default_rng(), [f"x{number}" for number in range(predictors)]
    x = random.normal(5, 2, (rows, predictors)).round(2)
    y = random.random(rows) < 1 / (1 + np.exp(-(x - 5) @ random.normal(0, 0.25, predictors)))
    file, names_line = f"{rows}-by-{predictors}.csv", ",".join(["y", *names])
    np.savetxt(file, np.column_stack([y, x]), "%g", ",", header=names_line, comments="")
    return file, names


def checking() -> None:
    header("Workbook", "`verify`", "`check`", "Ratio", "Target")
    for rows, predictors, target in ((1_000, 20, 15), (100_000, 2, 4)):
        file, names = wide_data(rows, predictors)
        made = xlbuild.build(data=file, outcome="y", predictors=names, sheets="mle")
        # Solver is still to run in the student copy, so there `check` exits 1.
        for copy, path, status in (("key", made.key, 0), ("student copy", made.student, 1)):
            both = ([*XLBUILD, verb, str(path)] for verb in ("verify", "check"))
            verify, check = seconds(*both, repeats=1 if rows > 10_000 else 3, worst=status)
            work = f"{rows:,} rows by {predictors} predictors, {copy}"
            row(work, f"{verify:.2f} s", f"{check:.2f} s", f"{check / verify:.1f}", target)


def api() -> None:
    """With both programs' imports already paid for."""
    import baseline
    import pandas as pd

    header("Rows", "`baseline.main`", "`xlbuild.build` on a DataFrame", "Speed")
    for rows, repeats in ((92, 15), (10_000, 3), (100_000, 1)):
        file, times = data(rows), []
        model = {"data": pd.read_csv(file), "outcome": "y", "predictors": "a,b", "sheets": "mle"}
        for _ in range(repeats):
            began = time.perf_counter()
            baseline.main(file, "y", "a,b", next(folders))
            between = time.perf_counter()
            xlbuild.build(output=next(folders), **model)
            times.append((between - began, time.perf_counter() - between))
        slow, quick = map(statistics.median, zip(*times, strict=True))
        row(f"{rows:,}", f"{slow:.3f} s", f"{quick:.3f} s", f"{slow / quick:.1f}×")


if __name__ == "__main__":
    compileall.compile_dir(Path(xlbuild.__file__).parent, quiet=1)  # as installing it would
    parts = {
        part.__name__: part
        for part in (targets, lean, sheets, terms, trials, commands, checking, api)
    }
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        for name in sys.argv[1:] or parts:
            parts[name]()
