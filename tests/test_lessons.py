"""The built-in lessons, in the independent programs."""

import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from openpyxl.utils import range_to_tuple

import xlbuild
from tests.books import Book, editing, parts_of, rewrite
from tests.programs import (
    disagreements,
    recalculated,
    solve_in_gnumeric,
    validation_errors,
)
from tests.samples import (
    EVERY_BINARY_SHEET,
    MANY_PREDICTOR_SHEETS,
    ROOT,
    build_simulated,
    shared,
    simulated,
    write_lesson,
)
from tests.students import write_formulas
from xlbuild.lesson.load import load
from xlbuild.sheets.catalogue import KINDS

LESSONS = {lesson.name: lesson for lesson in xlbuild.lessons()}
WITH_SOLVER = [name for name in LESSONS if name != "calculator"]
OTHERS = {
    "grouped": lambda: xlbuild.build(
        data=shared("beetles_grouped.csv"),
        outcome="killed",
        trials="n",
        predictors="logdose",
        sheets=EVERY_BINARY_SHEET,
    ),
    "categories": lambda: build_simulated(
        simulated(1_100), predictors="group,hours,income", sheets=MANY_PREDICTOR_SHEETS
    ),
    "many ties": lambda: build_simulated(simulated(700), predictors="group", sheets="classify"),
    "dummy only": lambda: build_simulated(
        predictors="group", sheets="irls,compare,classify,predict"
    ),
}


def built(name):
    if name in OTHERS:
        return OTHERS[name]()
    return xlbuild.build(name, data=None if LESSONS[name].offline else shared("pulse.txt"))


@pytest.mark.slow
@pytest.mark.parametrize("name", [*LESSONS, *OTHERS])
def test_libreoffice_agrees_with_every_cached_value(name):
    made = built(name)
    ours = [made.student, made.key]
    for one, theirs in zip(ours, recalculated(*ours), strict=True):
        assert disagreements(one, theirs) == {}
        assert xlbuild.verify(theirs).problems == []


@pytest.mark.slow
@pytest.mark.parametrize("name", [*LESSONS, *OTHERS])
def test_the_open_xml_validator_passes_both_files(name):
    made = built(name)
    assert validation_errors(made.student) == validation_errors(made.key) == []


@pytest.mark.slow
def test_the_validator_can_fail():
    broken = rewrite(
        built("species").key, "broken.xlsx", lambda _, xml: xml.replace(b"<row ", b"<wor ")
    )
    assert validation_errors(broken)


def objective_of(book, tab):
    names = (name.removeprefix("xlbuild_") for name in book.workbook.defined_names)
    totals = [book.cells(name)[0] for name in names if name.endswith("_log_likelihood")]
    return next(one.value for one in totals if (one.parent.title, one.row) == (tab, 2))


@pytest.mark.slow
@pytest.mark.parametrize("name", [*WITH_SOLVER, "grouped"])
def test_gnumeric_solves_each_student_copy_from_its_stored_model(name):
    made = built(name)
    tabs = xlbuild.verify(made.student).sheets
    assert tabs and not any(tabs.values())
    for tab in tabs:
        solved = solve_in_gnumeric(made.student, tab)
        found, right = (objective_of(Book(path), tab) for path in (solved, made.key))
        assert found == pytest.approx(right, abs=1e-6)
        verdict = xlbuild.verify(solved)
        assert verdict.problems == []
        assert verdict.sheets[tab]


@pytest.mark.slow
@pytest.mark.parametrize("level", ["solver", "formulas"])
def test_a_class_workbook_that_gnumeric_solved_earns_full_marks(level):
    options = {"predictors": "hours,group", "level": level}
    xlbuild.build_class(write_lesson(""), students=1, seed=1, output="week", **options)
    with editing("week/students/lesson-s001.xlsx", "work.xlsx") as book:
        if level == "formulas":
            write_formulas(book)
    Path("in").mkdir()
    solved = solve_in_gnumeric("work.xlsx", "MLE").rename("in/work.xlsx")
    assert Book(solved)["mle_1.status"].startswith("✔") and xlbuild.verify(solved).solved
    (grade,) = xlbuild.grade("week", "in", output="out").grades
    assert (grade.score, grade.status) == (100, "graded")


@pytest.mark.slow
@pytest.mark.parametrize("name", [*WITH_SOLVER, "grouped"])
def test_check_finds_no_fault_in_a_key(name):
    outcome = xlbuild.check(built(name).key)
    assert [finding for sheet in outcome.sheets for finding in sheet.findings] == []
    assert outcome.ok


@pytest.mark.slow
def test_gnumeric_misses_the_maximum_if_coefficients_may_not_be_negative():
    made = built("carlberg")
    solved = solve_in_gnumeric(made.student, "MLE", non_negative=True)
    assert Book(solved)["mle_1.log_likelihood"] < Book(made.key)["mle_1.log_likelihood"] - 1


@pytest.mark.slow
def test_gnumeric_solves_dollars_and_calendar_years():
    frame = simulated(200)
    frame["year"] = (1995 + 2 * frame.hours).round()
    made = build_simulated(frame, predictors="year,income")
    solved = Book(solve_in_gnumeric(made.student, "MLE"))
    assert solved["mle_1.original"] == pytest.approx(
        list(made.models[0].coefficients.values()), rel=1e-4
    )
    assert {"year − 2010", "income (thousands)"} <= set(solved.everything().values())


def test_libreoffice_gives_all_of_schields_published_figures():
    (key,) = recalculated(built("schield").key)
    book = Book(key)
    published = {
        "mle_1": ["-53.32", "0.7905"],
        "mle_2": ["-21.48", "0.1577"],
        "mle_3": ["-41.40", "0.3817", "0.1146"],
        "ols1_1": ["-88.80", "1.316"],
        "ols1_2": ["-27.57", "0.2013"],
        "ols1_3": ["-66.374", "0.7586", "0.1095"],
    }
    for sheet, figures in published.items():
        for at, figure in enumerate(figures):
            assert f"{book[f'{sheet}.b{at}']:.{len(figure.partition('.')[2])}f}" == figure
    assert round(book["mle_1.midpoint"], 4) == 67.4529
    assert round(book["mle_1.midpoint_slope"], 4) == 0.1976
    assert book["mle_3.x1"] == book["data.v1"] and book["mle_3.x2"] == book["data.v2"]


@pytest.mark.slow
def test_carlbergs_columns_are_where_he_has_them():
    key = built("carlberg").key
    book, formulas = Book(key), Book(key, formulas=True)
    other, actual = book.header("mle_1.probability"), book.header("mle_1.actual")
    assert (other.column_letter, other.value) == ("G", "P(Payback = 0)")
    assert (actual.column_letter, actual.value) == ("H", "P(actual outcome)")
    assert book.where("mle_1.log_likelihood") == "MLE!H2"
    assert formulas.workbook["MLE"].defined_names["solver_opt"].attr_text == "MLE!$H$2"
    assert book["mle_1.log_likelihood"] == pytest.approx(sum(book["mle_1.ll"]))
    columns = [book[f"mle_1.{name}"] for name in ("y", "odds", "probability", "actual")]
    for y, odds, g, h in zip(*columns, strict=True):
        assert g == pytest.approx(1 / (1 + odds))
        assert h == pytest.approx(1 - g if y else g)
    assert "This data is simulated" in Book(key).text()


def test_the_loans_are_what_their_script_prints():
    folder = ROOT / "templates" / "data"
    printed = subprocess.check_output([sys.executable, folder / "simulate_loans.py"], text=True)
    assert printed == (folder / "loans.csv").read_text()


@pytest.mark.slow
def test_our_solver_names_match_those_that_excel_saves():
    def names(path, sheet):
        root = ElementTree.fromstring(parts_of(path)["xl/workbook.xml"])
        entries = root.iterfind(f".//{{*}}definedName[@localSheetId='{sheet}']")
        return {
            e.get("name"): (e.get("hidden"), e.text) for e in entries if "solver" in e.get("name")
        }

    excel = names(shared("messy/saved_by_excel_with_solver.xlsx"), 0)
    student = built("carlberg").student
    ours = names(student, 2)
    assert ours.keys() == excel.keys()
    differing = {name for name in ours if ours[name] != excel[name]}
    assert differing == {"solver_opt", "solver_adj", "solver_cvg"}
    assert ours["solver_adj"] == ("1", "MLE!" + Book(student).spell("{b0..b3}", "mle_1.b0"))
    assert b"solver_" not in parts_of(student)["docProps/app.xml"]


def test_every_kind_of_sheet_is_in_some_lesson():
    templates = [load(name).template for name in LESSONS]
    used = {kind for t in templates for holder in (t, *t.models) for kind in holder.sheets}
    assert used == set(KINDS)


@pytest.mark.slow
@pytest.mark.parametrize("copy", ["student", "key"])
@pytest.mark.parametrize("name", ["nudge", "concepts", "categories", "marketing", "medicine"])
def test_charts_cache_the_values_of_their_cells(name, copy):
    path = getattr(built(name), copy)
    book = Book(path).workbook
    charts = [xml for part, xml in parts_of(path).items() if "charts/chart" in part]
    assert charts
    for reference in (
        one for xml in charts for one in ElementTree.fromstring(xml).iterfind(".//{*}numRef")
    ):
        tab, (left, top, right, bottom) = range_to_tuple(reference.find("{*}f").text)
        cells = [row[0] for row in book[tab].iter_rows(top, bottom, left, right, values_only=True)]
        assert [float(point.text) for point in reference.iterfind(".//{*}v")] == cells


@pytest.mark.slow
@pytest.mark.parametrize("name", LESSONS)
def test_formulas_keep_to_excel_2013_and_charts_have_alt_text(name):
    parts = parts_of(built(name).key)
    formulas = b" ".join(re.findall(rb"<f[^>/]*>([^<]*)", b"".join(parts.values())))
    functions = set(re.findall(r"([\w.]+)\(", re.sub(r'"[^"]*"', "", formulas.decode())))
    assert not functions & {"LET", "IFS", "XLOOKUP", "TEXT", "OFFSET", "INDIRECT"}
    assert all(one.startswith("_xlfn.") for one in functions if "." in one)
    for part, xml in parts.items():
        if re.fullmatch(r"xl/drawings/drawing\d+.xml", part):
            assert xml.count(b"<xdr:cNvPr") == xml.count(b" descr=") > 0


@pytest.mark.slow
def test_a_bare_build_makes_every_lesson_that_needs_no_download(cli):
    assert cli("build")[0] == 0
    names = {"beyond", "carlberg", "concepts", "marketing", "medicine", "penguins", "species"}
    expected = {f"{name}{end}.xlsx" for name in names for end in ("", "-key")}
    assert {path.name for path in Path("output").iterdir()} == expected | {"calculator.xlsx"}
