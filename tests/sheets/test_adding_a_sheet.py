"""What the author of a new kind of sheet can rely on."""

import re
from pathlib import Path

import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx

import xlbuild
from tests.books import Book, editing, parts_of
from tests.programs import libreoffice
from tests.samples import EVERY_BINARY_SHEET, build_simulated, refusal, simulated, write_lesson
from xlbuild.lesson.wording import built_in_wording
from xlbuild.sheets.catalogue import KINDS
from xlbuild.sheets.kinds import irls
from xlbuild.sheets.page import FIT, Kind
from xlbuild.workbook.description import Table, given, lines, note

WORDING = {"tab": "New", "title": "A new sheet", "purpose": "To try.", "steps": "1. Look."}
TWO_MODELS = 'models = [{ predictors = ["hours"] }, { predictors = ["hours", "income"] }]\n'


@pytest.fixture
def add_kind(monkeypatch):
    def add(results, **options):
        kind = Kind(lambda page: [page.sheet(results=results(page))], **options)
        monkeypatch.setitem(KINDS, "new", kind)
        monkeypatch.setitem(built_in_wording(), "new", WORDING)

    return add


def test_the_build_check_catches_a_halved_product_however_small(monkeypatch):
    assert Book(xlbuild.build(sheets="likelihood").key)["likelihood.product"][0] < 1e-7
    kind = KINDS["likelihood"]

    def describe(page):
        sheets = kind.describe(page)
        product = next(field for field in sheets[0].fields() if field.name == "product")
        product.formula = [f"{product.formula[0]}/2", *product.formula[1:]]
        return sheets

    monkeypatch.setitem(KINDS, "likelihood", kind._replace(describe=describe))
    assert "(product)" in refusal(xlbuild.build, sheets="likelihood")


def test_a_list_of_integers_is_written_as_numbers(add_kind):
    add_kind(lambda page: [Table([given("counts", "Counts", [1, 0, 2])], 3)])
    cells = Book(build_simulated(sheets="new").key).cells("new_1.counts")
    assert [(cell.value, cell.data_type) for cell in cells] == [(1, "n"), (0, "n"), (2, "n")]


@pytest.mark.slow
def test_a_caption_that_depends_on_the_sample_is_each_students_own(add_kind):
    add_kind(lambda page: [note(f"Passes: {page.model.rows.events.sum():.0f}.")])
    xlbuild.build_class(write_lesson('sheets = ["mle", "new"]'), students=4, seed=1, output="week")
    books = [Book(path) for path in Path("week/students").iterdir()]
    passes = [book["data.v0"].count("yes") for book in books]
    assert len(set(passes)) > 1
    for book, count in zip(books, passes, strict=True):
        assert f"Passes: {count}." in book.text()


def test_missing_wording_is_named_with_where_to_add_it(add_kind):
    add_kind(lambda page: lines(page.calc("brier", "1", 1)))
    message = refusal(build_simulated, sheets="new")
    assert "new.brier" in message and "[wording.new]" in message and "wording.toml" in message


@pytest.mark.slow
def test_a_sheet_is_left_out_where_the_sheet_that_it_reads_does_not_suit(monkeypatch):
    def prepare(model, settings):
        if len(model.terms) > 1:
            raise xlbuild.XlbuildError("its steps do not settle")
        return irls.KIND.prepare(model, settings)

    monkeypatch.setitem(KINDS, "irls", KINDS["irls"]._replace(prepare=prepare))
    made = xlbuild.build(write_lesson(f'sheets = ["irls", "predict"]\n{TWO_MODELS}'))
    assert made.sheets == ["IRLS", "IRLS results", "Predict", "New cases", "Scores"]
    assert sum("left out" in one for one in made.notes) == 2 and xlbuild.verify(made.key).sound


@pytest.mark.slow
def test_a_sheet_may_draw_on_several_models_and_withholds_with_any_of_them(add_kind):
    def results(page):
        small, large = page.fit_pages()
        formula = f"2*({{{large.plan.key}.log_likelihood}}-{{{small.plan.key}.log_likelihood}})"
        ratio = 2 * (large.fit.state.total - small.fit.state.total)
        return lines(page.calc("ratio", formula, ratio, label=large.naming.terms[-1]))

    add_kind(results, needs=[FIT], spans_models=True)
    lesson = write_lesson(f'sheets = ["new"]\n{TWO_MODELS}')
    made, frame = xlbuild.build(lesson), simulated()
    small, large = (
        sm.Logit(frame.passed == "yes", sm.add_constant(frame[names])).fit(disp=0).llf
        for names in (["hours"], ["hours", "income"])
    )
    assert made.sheets.count("New") == 1 and xlbuild.verify(made.key).solved
    assert Book(made.key)["new.ratio"] == approx(2 * (large - small))
    with editing(made.key, "mistyped.xlsx") as book:
        book.cells("data.v0")[0].value = "maybe"
    with editing(made.key, "second.xlsx") as book:
        book["mle_2.b1"] = "two"
    mistyped, second = map(Book, libreoffice(["mistyped.xlsx", "second.xlsx"]))
    assert mistyped["new.ratio"] == second["new.ratio"] == "–"
    assert "must be one of" in mistyped["new.status"] and "be numbers" in second["new.status"]
    xlbuild.build_class(lesson, students=1, seed=1, output="week")
    assert xlbuild.verify("week/students/lesson-s001.xlsx").sound


@pytest.mark.slow
def test_one_that_reads_only_the_data_withholds_with_the_data(add_kind):
    def results(page):
        return lines(page.calc("count", "{data.in_use}+1", 81, label="Rows, and one"))

    add_kind(results, needs=[FIT], spans_models=True)
    with editing(build_simulated(sheets="new").key, "mistyped.xlsx") as book:
        book.cells("data.v0")[0].value = "maybe"
    assert Book(libreoffice(["mistyped.xlsx"])[0])["new.count"] == "–"


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [
        {"predictors": "hours", "sheets": f"{EVERY_BINARY_SHEET},playground,likelihood"},
        {"predictors": "group,hours", "sheets": "confounding,predict"},
        {"outcome": "group", "predictors": "hours", "sheets": "multinomial"},
    ],
)
def test_no_chart_axis_takes_its_format_from_the_cells(options):
    parts = parts_of(build_simulated(**options).key)
    charts = [xml for name, xml in parts.items() if re.fullmatch(r"xl/charts/chart\d+.xml", name)]
    assert charts
    for xml in charts:
        axes = re.findall(rb"<c:valAx>.*?</c:valAx>", xml)
        assert len(axes) >= 2 and np.all([b'sourceLinked="0"' in axis for axis in axes])
        assert b'sourceLinked="1"' not in xml
