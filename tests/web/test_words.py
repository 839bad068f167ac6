"""The page holds no rule of its own, so its words and previews must follow the commands'."""

import ast
import re
import subprocess
import sys
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given
from hypothesis import strategies as st

import xlbuild
from tests.samples import ROOT, build_simulated, refusal, simulated
from tests.system.processes import environment
from xlbuild.commands.previewing import preview, unsuited_sheets
from xlbuild.lesson.load import HeldTemplate, built_in_lessons
from xlbuild.sheets.catalogue import KINDS
from xlbuild.web import controls
from xlbuild.web.catalogue import LESSON_PICTURES, SHEET_GROUPS
from xlbuild.web.rewording import PHRASES, in_page_words

WEB = ROOT / "xlbuild/web"
FLAG = re.compile(r"(?<![^\s])(--[a-z]+|-o )")
# What only the command line can reach, or a fragment whose whole sentence is tested elsewhere.
NOT_ON_THE_PAGE = re.compile(
    r"--from|--force to replace it\.$|--seed|^--goal|after --data|^ ?--(roster|due \"|missing)"
    r"|give only the roster|--port|--folder|The submissions are only|^xlbuild grade"
    r"|^--(trials|failures|weight)$|^is a third value"
)


def sentences():
    """Every text in the source, with 7 for whatever is filled in."""
    for path in (ROOT / "xlbuild").rglob("*.py"):
        if path.parent.name == "cli" or path.name == "rewording.py":
            continue
        nodes = list(ast.walk(ast.parse(path.read_bytes())))
        parts = [one for node in nodes if isinstance(node, ast.JoinedStr) for one in node.values]
        docstrings = [node.value for node in nodes if isinstance(node, ast.Expr)]
        for node in set(nodes).difference(parts, docstrings):
            if isinstance(node, ast.JoinedStr):
                yield "".join(
                    one.value if isinstance(one, ast.Constant) else "7" for one in node.values
                )
            elif isinstance(node, ast.Constant) and isinstance(node.value, str):
                yield node.value


def held(predictors, sheets, **keys):
    simulated().to_csv("study.csv", index=False)
    keys = {"data": {"file": "study.csv"}, "outcome": {"column": "passed"}} | keys
    return HeldTemplate("held", keys | {"models": [{"predictors": predictors}], "sheets": sheets})


@pytest.mark.slow
def test_the_page_has_words_for_every_flag_in_a_message():
    flagged = [one for one in sentences() if FLAG.search(one) and not NOT_ON_THE_PAGE.search(one)]
    assert len(flagged) > 60
    assert [one for one in flagged if FLAG.search(in_page_words(one).message)] == []


@pytest.mark.parametrize("one, other", list(combinations(["trials", "failures", "weight"], 2)))
def test_two_ways_of_counting_are_refused_in_the_pages_words(one, other):
    message = refusal(build_simulated, **{one: "hours", other: "income"})
    assert FLAG.search(message) and not FLAG.search(in_page_words(message).message)


def test_every_control_that_a_message_names_is_on_the_page():
    pages = "".join(path.read_text(encoding="utf-8") for path in WEB.rglob("*.html"))
    labels = {control.label for control in controls.CONTROLS.values()}
    named = {name for _, words, _ in PHRASES for name in re.findall("“(.*?)”", words)}
    assert {
        one for one in named - labels if f'"{one}"' not in pages and f">{one}" not in pages
    } == set()


def test_every_lesson_and_kind_is_on_offer():
    assert LESSON_PICTURES.keys() == built_in_lessons().keys()
    assert all((WEB / f"static/pictures/{one}.png").exists() for one in LESSON_PICTURES.values())
    assert sorted(kind for kinds in SHEET_GROUPS.values() for kind in kinds) == sorted(KINDS)


@pytest.mark.slow
def test_other_commands_import_nothing_of_the_page():
    code = "import sys; from xlbuild.cli import run; run(['build', 'species']); "
    code += "sys.exit(bool({'flask', 'waitress', 'xlbuild.web'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], env=environment()).returncode == 0


@given(
    st.lists(
        st.text('ab, ";1.', min_size=1).map(lambda one: " ".join(one.split())).filter(bool),
        min_size=1,
    )
)
def test_a_list_reads_back_as_it_was_shown(values):
    assert controls.VALUES.read([controls.VALUES.show(values)]) == values


@given(st.text())
def test_any_column_has_a_control_of_its_own(column):
    name = controls.name_of("variables", column, "label")
    assert controls.path_of(name) == ("variables", column, "label") and controls.control_for(name)


@pytest.mark.parametrize("sheet, fitted", [("mle", smf.logit), ("probit", smf.probit)])
def test_the_curves_are_statsmodels_predictions(sheet, fitted):
    frame = simulated().assign(y=lambda own: (own.passed == "yes") * 1)
    fit = fitted("y ~ hours * group + income", frame).fit(disp=0, tol=1e-12)
    sketch = preview(held(["hours*group", "income"], [sheet])).fits[-1].sketch
    assert [curve.label for curve in sketch.curves] == [
        f"group = {g}" for g in np.unique(frame.group)
    ]
    for curve, (group, rows) in zip(sketch.curves, frame.groupby("group"), strict=True):
        hours, chances = np.transpose(curve.points)
        cases = {"hours": hours, "group": group, "income": frame.income.mean()}
        assert chances == pytest.approx(np.asarray(fit.predict(pd.DataFrame(cases))), abs=1e-7)
        assert sum(share * size for _, share, size in curve.observed) == pytest.approx(rows.y.sum())


@pytest.mark.slow
@pytest.mark.parametrize(
    "predictors, outcome",
    [([], "passed"), (["hours"], "passed"), (["hours", "group"], "passed"), (["hours"], "group")],
)
def test_a_sheet_is_greyed_out_just_when_a_lesson_would_refuse_it(predictors, outcome):
    (reasons,) = unsuited_sheets(held(predictors, ["mle"], outcome={"column": outcome}))
    assert 0 < len(reasons) < len(KINDS)
    for kind in KINDS:
        lesson = held(predictors, [kind], outcome={"column": outcome})
        if kind in reasons:
            with pytest.raises(xlbuild.XlbuildError):
                xlbuild.build(lesson)
        else:
            assert xlbuild.build(lesson).key.exists()
