"""An instructor's own columns, cells and charts."""

import contextlib
import json
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import xlbuild
from tests.books import Book, parts_of
from tests.programs import disagreements, recalculated, validation_errors
from tests.samples import refusal, simulated, write_lesson
from xlbuild.workbook.functions import FUNCTIONS
from xlbuild.workbook.user_formulas import vet


def cells(*formulas, section="cells"):
    entries = (
        f'{{ name = "own{at}", formula = {json.dumps(f)} }}' for at, f in enumerate(formulas)
    )
    return f"{section} = [{', '.join(entries)}]\n"


def differing_cells(formulas):
    key = xlbuild.build(write_lesson(cells(*formulas))).key
    books = Book(key), Book(recalculated(key)[0])
    results = {f: [book[f"mle_1.own{at}"] for book in books] for at, f in enumerate(formulas)}
    return {formula: pair for formula, pair in results.items() if pair[0] != approx(pair[1])}


@pytest.mark.slow
def test_own_columns_cells_and_charts_are_live_and_cached():
    lesson = write_lesson("""
        [[columns]]
        name = "miss"
        formula = "={y} - {probability}"
        [[columns]]
        name = "centred"
        formula = "={Income} - average({data.income:all})"
        [[cells]]
        name = "total"
        formula = "=SUMPRODUCT(LN({actual}))"
        [[charts]]
        title = "Misses!A1"
        x = "{hours}"
        y = ["{miss}"]
    """)
    made = xlbuild.build(lesson)
    book, frame = Book(made.key), simulated()
    assert book["mle_1.miss"] == approx(
        (frame.passed == "yes") - np.array(book["mle_1.probability"])
    )
    assert book["mle_1.centred"] == approx(frame.income - frame.income.mean())
    assert book["mle_1.total"] == approx(made.models[0].log_likelihood)
    assert b"<a:t>Misses!A1</a:t>" in parts_of(made.key)["xl/charts/chart2.xml"]
    assert disagreements(made.key, recalculated(made.key)[0]) == {}
    assert validation_errors(made.key) == [] and xlbuild.verify(made.key).sound


SCALAR_CALLS = [
    *("PI()", "FACT(5)", "GAMMALN(4.5)", "ISERROR(1/0)", "ISNUMBER({b1})", "ISTEXT({b1})"),
    *(
        'LEN("abc")',
        'LOWER("AB")',
        'UPPER("ab")',
        "NORM.S.INV(0.9)",
        "NORMSDIST(1)",
        "NORMSINV(0.2)",
    ),
    *("NOT({b1}>0)", 'LEFT("abc",2)', 'RIGHT("abc")', "LOG(8,2)", "CHISQ.DIST.RT(3,2)"),
    *(
        "CHISQ.INV.RT(0.05,3)",
        "COMBIN(9,3)",
        "SUM(--(({x1}>5)=({y}=1)))",
        "MOD(5.5,-2)",
        'AVERAGE(IF({y}=1,{x1},""))',
        'EXACT("a","A")',
        "NORM.S.DIST(1,TRUE)",
        'REPT("a",3)',
    ),
    *("ROUND(-2.5,0)", "ROUNDDOWN({b0},2)", "ROUNDUP({b0},2)", "FIXED(1234.567,1,TRUE)"),
    *('MID("abcd",2,2)', "NORM.INV(0.3,2,3)", "BINOM.DIST(3,9,0.4,TRUE)", "NORM.DIST(1,2,3,FALSE)"),
    *(
        'CONCATENATE("a",1)',
        'CHOOSE(2,"a","b")',
        "INDEX({x1},3)",
        "MATCH(1,{y},0)",
        "-2^2",
        "50%*3",
    ),
    *(
        'COUNTIF({x1},">5")',
        "SUMIF({y},1,{x1})",
        "AVERAGEIF({y},1,{x1})",
        'COUNTIFS({y},1,{x1},"<9")',
    ),
    *("SUMIFS({x1},{y},0)", "AVERAGEIFS({x1},{y},0)", 'COUNTIF({passed},"YES")', '{b1}&""=""'),
    *(f"{name}({{x1:2}},{{x1}})" for name in ("RANK", "RANK.AVG", "RANK.EQ")),
    *(f"{name}({{x1}},3)" for name in ("LARGE", "SMALL", "QUARTILE", "QUARTILE.INC")),
    *(f"{name}({{x1}},0.3)" for name in ("PERCENTILE", "PERCENTILE.INC")),
    *('SUM(--({passed}="Yes"))', "SUM(IF({y}=1,{x1}))", "SUM(({x1}>5)+({y}=1))", "SUM({x1}%)"),
    *("SUM(({x1}>5)*1<>({y}=1)*1)", "AVERAGE(IF({y}=1,{x1}))", "MIN(IF({y}=1,{x1},99))"),
]


@pytest.mark.slow
def test_every_allowed_function_agrees_with_libreoffice():
    formulas = list(SCALAR_CALLS)
    for name, signature in FUNCTIONS.items():
        if signature in ("e", "ee", "teE"):
            arguments = ["{actual}*9", "0.7", "{x1}"][: len(signature)]
            formulas.append(f"SUMPRODUCT({name}({','.join(arguments)}))")
        elif signature in ("a*a", "v*v"):
            formulas += [f"{name}({{actual}}+0.3)", f"{name}({{y}})", f"{name}({{x1}}>5)"]
        elif signature in ("r", "rr"):
            formulas.append(f"{name}({','.join(['{x1}', '{x2}'][: len(signature)])})")
    accepted = []
    for formula in formulas:
        with contextlib.suppress(xlbuild.XlbuildError):
            vet(formula, lambda name: name in ("{x1}", "{x2}", "{y}", "{actual}", "{passed}"))
            accepted.append(formula)
    assert all(any(f"{name}(" in formula for formula in accepted) for name in FUNCTIONS)
    assert differing_cells(accepted) == {}


@pytest.mark.slow
def test_every_mix_of_operators_and_brackets_agrees_with_libreoffice():
    formulas = ["-(3^2/2)", "2/-(7/3)", "(2+3)%", "((1<2)=(2>3))*1"]
    for a, b in product(["+", "-", "*", "/", "^", "&", "<"], repeat=2):
        # Left out: LibreOffice takes TRUE for 1 in a text or a comparison, and Excel does not.
        if {a, b} <= set("+-*/^") or {a, b} <= set("+*&") or {a, b} in ({"+", "<"}, {"*", "<"}):
            shapes = (f"(2{a}4){b}3", f"5{a}(4{b}2)", f"-(2{a}4){b}3")
            formulas += [f"({one})*1" for one in shapes]
    assert differing_cells(formulas) == {}


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("=SUM({odds}", "ends too soon"),
        ("=IF({b1}>0;1;0)", "commas"),
        ("=IFERROR(LN(1,2),0)", "LN does not take 2 arguments"),
        ("=SUM({ods})", 'Did you mean "odds"?'),
        ("={ols1.b0}", "no sheet"),
        ("={odds:500}", "from 1 to 180"),
        ("={odds}", "a whole column"),
        ("=1/0", "#DIV/0!"),
        ("=-{b0}/{b1}", "student copy"),
        ("={own0}+1", "#CIRC!"),
        ("=A1", "by name"),
        ("=[other.xlsx]Sheet1!A1", "outside"),
        ("=cmd|' /c calc'!A0", "outside"),
        ('=WEBSERVICE("http://127.0.0.1")', "outside"),
        ("=AVERAGE(IF({y}=1,{x1}))", "third argument"),
        ("={b1}-AVERAGE({b1})", "{name:all}"),
        ("=RAND()", "vouch"),
        ("=SUM(N({odds}))", "vouch"),
        ("=T.DIST.2T(30,50)", "vouch"),
        ("=SUM(SMALL({odds},{y}))", "one value"),
        ("=SUM({x1}>5)", "TRUE and FALSE"),
        ("=" + "(" * 70 + "1" + ")" * 70, "the limit is 62"),
        ("=1" + "+1" * 5_000, "the limit is 8,192"),
        ('="' + "a" * 300 + '"', "the limit is 255"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_formula_is_refused_by_its_entry(formula, words):
    message = refusal(xlbuild.build, write_lesson(cells(formula)))
    assert message.startswith('lesson.toml: cells[1] ("own0")') and words in message, message


def test_a_name_that_could_mean_two_things_is_refused():
    frame = simulated().rename(columns={"income": "Odds"})
    lesson = write_lesson(cells("={odds}", section="columns"), frame=frame)
    assert "{data.odds} or {mle.odds}" in refusal(xlbuild.build, lesson, predictors="Odds")


def test_a_column_may_not_scan_a_long_column_on_every_row():
    lesson = write_lesson(cells("=RANK({x1},{x1:all})", section="columns"), frame=simulated(2_100))
    assert "[[cells]]" in refusal(xlbuild.build, lesson)


TOKENS = [
    "{b1}",
    "{odds}",
    "{x1:2}",
    "{x2..x1}",
    "{data.hours}",
    "{",
    "}",
    "{:}",
    "{mle.}",
    '"a"',
    '"',
    "2",
    "1e3",
    "(",
    ")",
    ",",
    "+",
    "-",
    "&",
    "%",
    "^",
    "=",
    " ",
    "SUM(",
    "IF(",
    "LN(",
    "TRUE",
    "é",
]


@pytest.mark.slow
@settings(max_examples=150)
@given(st.lists(st.sampled_from(TOKENS), min_size=1, max_size=6).map("".join))
def test_any_formula_builds_or_is_refused_by_its_entry(formula):
    try:
        made = xlbuild.build(write_lesson(cells(formula), frame=simulated(30)))
    except xlbuild.XlbuildError as error:
        assert "cells[1]" in str(error)
    else:
        assert xlbuild.verify(made.key).sound


@pytest.mark.parametrize(("x", "y"), [("passed", "hours"), ("own0", "odds"), ("hours", "own0")])
def test_a_chart_of_text_is_refused(x, y):
    column = cells('=IF({y}=1,{x1},"")', section="columns")
    chart = f'charts = [{{ title = "Text", x = "{{{x}}}", y = ["{{{y}}}"] }}]'
    message = refusal(xlbuild.build, write_lesson(column + chart))
    assert "charts[1]" in message and "holds the text" in message
