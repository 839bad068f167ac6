import subprocess
import sys
from pathlib import Path

import pytest

from tests.samples import ROOT
from xlbuild.data.coding import code
from xlbuild.data.options import DataOptions
from xlbuild.data.selection import select_rows
from xlbuild.data.source import open_source
from xlbuild.lesson.schema import Data, Outcome, VariableEntry


@pytest.mark.slow
def test_reading_data_never_loads_a_lesson():
    modules = [f"xlbuild.data.{path.stem}" for path in (ROOT / "xlbuild/data").glob("[a-z]*.py")]
    script = f"import sys, {', '.join(modules)}; assert 'xlbuild.lesson.load' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], cwd=ROOT, check=True)


def test_options_alone_are_enough_to_read_a_file():
    Path("few.csv").write_text("y,x\n0,3\n1,5\n0,99\n1,4\n")
    options = DataOptions(
        data=Data(file="few.csv", skip_rows=[4]),
        outcome=Outcome(column="y"),
        predictors=["x"],
        variables={"elsewhere": VariableEntry(label="Not in this file")},
        may_be_absent=frozenset(["elsewhere"]),
        rescale=False,
        where=lambda key, number=None: key,
    )
    table = open_source(options).table
    select_rows(table, options)
    coded = code(table, options)
    assert [column.tolist() for column in coded.sample] == [[0, 1, 1], [3, 5, 4]]
