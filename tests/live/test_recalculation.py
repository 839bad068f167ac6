"""LibreOffice's threads can see a circular reference where there is none.

They work on tables of 100 rows or more, on a machine with more than one core.
"""

from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import xlbuild
from tests.live import lessons
from tests.live.expectations import unequal
from tests.live.layout import Layout

pytestmark = pytest.mark.slow

LONG_LABELS = Path(__file__).with_name("long_labels.csv")


def assert_recalculates_alike(office):
    before = office.call("values")
    office.call("recalculate")
    assert office.call("errors") == {}
    for tab, rows in office.call("values").items():
        for row, cached in zip(rows, before[tab], strict=True):
            assert unequal(zip(row, cached, strict=True)) == [], tab


@pytest.mark.parametrize("room", [0, 100])
def test_long_labels_wherever_they_push_the_coefficients(office, room):
    predictors = list(pd.read_csv(LONG_LABELS).columns[1:])
    build = xlbuild.build(data=LONG_LABELS, outcome="y", predictors=predictors, room=room)
    assert build.models[0].log_likelihood == pytest.approx(-149.24325)
    office.call("open", str(build.key.resolve()))
    assert_recalculates_alike(office)
    layout = Layout(build.key)
    for at in range(2, 6):
        office.call("move", *layout.corner(f"ols1_1.b{at}"), 500 + 2 * at)
    assert_recalculates_alike(office)


@pytest.mark.parametrize(
    "lesson",
    [
        replace(lessons.GROUPED, sheets="mle,linear,ols1,ols2", rows=130, room=0),
        replace(lessons.NUMBER, rows=130, room=1),
        replace(lessons.MIXED, rows=130, room=130),
        replace(lessons.PROBIT, rows=130, room=0),
        replace(lessons.PROBIT, rows=130, room=130),
        replace(lessons.FIRTH, rows=130, room=0),
        replace(lessons.ORDINAL, rows=130, room=1),
        replace(lessons.MULTINOMIAL, rows=130, room=0),
        replace(lessons.MULTINOMIAL, rows=130, room=130),
    ],
)
def test_every_kind_of_sheet(office, opened, lesson):
    opened(lesson)
    assert_recalculates_alike(office)
