"""A template's formulas mean the same where the decimal mark is a comma."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import xlbuild
from tests.books import Book, poison, rewrite
from tests.programs import run
from tests.samples import refusal, simulated, write_lesson
from xlbuild.workbook.user_formulas import vet

ALWAYS_RECALCULATE = """<?xml version="1.0" encoding="UTF-8"?>
<oor:items xmlns:oor="http://openoffice.org/2001/registry">
<item oor:path="/org.openoffice.Office.Calc/Formula/Load">
<prop oor:name="OOXMLRecalcMode" oor:op="fuse"><value>0</value></prop></item>
</oor:items>
"""
GERMAN = """<item oor:path="/org.openoffice.Setup/L10N">
<prop oor:name="ooSetupSystemLocale" oor:op="fuse"><value>de-DE</value></prop></item>
</oor:items>"""


def rewritten(formula):
    return vet(formula, lambda name: name == "{x}").formula


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ('COUNTIF({x},">0.5")', 'COUNTIF({x},">"&0.5)'),
        ('COUNTIF({x},"0.5")', "COUNTIF({x},0.5)"),
        ('SUMIF({x},"=0.5",{x})', 'SUMIF({x},"="&0.5,{x})'),
        ('AVERAGEIF({x},"<>1.5e-3")', 'AVERAGEIF({x},"<>"&1.5e-3)'),
        ('COUNTIFS({x},"50%",{x},">= -.5")', 'COUNTIFS({x},0.5,{x},">="&-.5)'),
        ('SUMIFS({x},{x},"<2.5%",{x},"a")', 'SUMIFS({x},{x},"<"&0.025,{x},"a")'),
        ('AVERAGEIFS({x},{x},">"&"0.5")', 'AVERAGEIFS({x},{x},">"&0.5)'),
        ('COUNTIF({x},IF({a}="0.5",(">0.5"),"b"))', 'COUNTIF({x},IF({a}="0.5",(">"&0.5),"b"))'),
        ('"0.5"*2&"0.5"', '0.5*2&"0.5"'),
        ('-"0.5"+LN("1.5")+IF({a},"2.5",1)', "-0.5+LN(1.5)+IF({a},2.5,1)"),
    ],
)
def test_a_number_is_taken_out_of_its_quotes(formula, expected):
    assert rewritten(formula) == expected


@pytest.mark.parametrize(
    "formula",
    [
        'COUNTIF({x},">5")',
        'COUNTIF({x},"v1.5")',
        'COUNTIF({x},"1,2")',
        'COUNTIF({x},"v"&"1.5")',
        'IF({a}>0.5,">0.5","0.5")',
        'LEN("0.50")',
        '{a}="0.5"',
    ],
)
def test_other_texts_stay(formula):
    assert rewritten(formula) == formula


@pytest.mark.parametrize("formula", ['COUNTIF({x},">0,5")', 'COUNTIF({x},"<1,000")', '"1,5"*2'])
def test_a_number_with_a_comma_is_refused(formula):
    assert "decimal point" in refusal(rewritten, formula)


@given(st.sampled_from(["<", ">", "<=", ">=", "<>", "="]), st.floats(1e-30, 1e30), st.booleans())
def test_a_criterion_keeps_its_number(comparison, number, percent):
    text = f"{comparison}{number!r}%" if percent else f"{comparison}{number!r}"
    start, end = rewritten(f'COUNTIF({{x}},"{text}")').split("&")
    assert start == f'COUNTIF({{x}},"{comparison}"'
    assert float(end[:-1]) == approx(number / 100 if percent else number, rel=1e-14, abs=0)


@pytest.mark.slow
def test_german_libreoffice_gets_the_same_figures():
    hours = simulated().hours.round(1)
    common = float(hours[hours % 1 > 0].mode()[0])
    cases = {
        'COUNTIF({hours},">5.5")': (hours > 5.5).sum(),
        f'COUNTIF({{hours}},"{common}")': (hours == common).sum(),
        f'SUMIF({{hours}},"<>{common}")': hours[hours != common].sum(),
        'AVERAGEIF({hours},"<=6.5e0")': hours[hours <= 6.5].mean(),
        'COUNTIFS({hours},">450.5%",{hours},">1.5e-9")': (hours > 4.505).sum(),
        '"0.5"*3': 1.5,
    }
    entries = (f'{{ name = "own{at}", formula = {json.dumps(f)} }}' for at, f in enumerate(cases))
    lesson = write_lesson(
        f"cells = [{', '.join(entries)}]\n", frame=simulated().assign(hours=hours)
    )
    ours = poison(xlbuild.build(lesson).key, Path("ours.xlsx"))
    # Shows that the locale has taken effect.
    rewrite(ours, "naive.xlsx", lambda _, xml: xml.replace(b'"&amp;5.5', b'5.5"'))
    settings = Path("profile/user/registrymodifications.xcu")
    settings.parent.mkdir(parents=True)
    settings.write_text(ALWAYS_RECALCULATE.replace("</oor:items>", GERMAN))
    profile = f"-env:UserInstallation={Path('profile').resolve().as_uri()}"
    run(
        "soffice",
        profile,
        "--headless",
        "--convert-to",
        "xlsx",
        "--outdir",
        "de",
        ours,
        "naive.xlsx",
    )
    book = Book("de/ours.xlsx")
    assert [book[f"mle_1.own{at}"] for at in range(len(cases))] == approx(list(cases.values()))
    assert Book("de/naive.xlsx")["mle_1.own0"] == 0
