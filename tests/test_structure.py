"""What may import what, and what things are called."""

import ast
import subprocess
import sys
from collections import Counter

import pytest

import xlbuild
from tests.samples import ROOT, write_lesson
from tests.system.processes import environment, without_progress

FORMAT_1 = ROOT / "tests" / "frozen" / "format1"
# Grading's workers are left out, so that what marks a file is imported where it can be seen.
VERIFY_AND_GRADE = """
import importlib, sys, xlbuild
from xlbuild.cli import run

grading = importlib.import_module("xlbuild.commands.grade")
grading.share_out = lambda work, tasks, *_: [work(task) for task in tasks]
book, folder, submissions = sys.argv[1:]
assert run(["verify", book]) == run(["grade", folder, submissions, "-o", "out"]) == 0
assert "xlbuild.classroom.marking" in sys.modules
sys.exit(" ".join(name for name in sys.modules if name.startswith("xlbuild.sheets")) or 0)
"""


def nodes_in(package):
    paths = list((ROOT / "xlbuild" / package).rglob("*.py"))
    assert paths
    return [node for path in paths for node in ast.walk(ast.parse(path.read_bytes()))]


def imports_of(package):
    """Wherever they stand, also inside functions."""
    found = set()
    for node in nodes_in(package):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            found |= {f"{node.module}.{alias.name}" for alias in node.names}
    return found


@pytest.mark.slow
@pytest.mark.parametrize("stored_format", [1, 2])
def test_verify_and_grade_never_import_the_sheets(stored_format):
    folder = FORMAT_1 / "classes" / "formulas"
    paths = [FORMAT_1 / "books" / "lesson-key.xlsx", folder, folder / "submissions"]
    if stored_format == 2:
        xlbuild.build_class(write_lesson(""), students=1, level="formulas", seed=1, output="week")
        paths = ["week/keys/lesson-s001-key.xlsx", "week", "week/students"]
    command = [sys.executable, "-c", VERIFY_AND_GRADE, *paths]
    done = subprocess.run(command, env=environment(), capture_output=True, text=True)
    assert (done.returncode, without_progress(done.stderr)) == (0, "")


@pytest.mark.slow
def test_the_workbook_package_knows_no_statistics_and_no_lesson():
    ours = {name.split(".")[1] for name in imports_of("workbook") if name.startswith("xlbuild.")}
    assert ours <= {"workbook", "arrays", "errors", "limits", "__version__"}


def test_the_reference_needs_only_numpy_and_its_like():
    allowed = ("numpy", "scipy.", "xlbuild.stats.", "xlbuild.arrays.", "xlbuild.errors.")
    others = {name.split(".")[0] for name in imports_of("stats") if not name.startswith(allowed)}
    assert others <= sys.stdlib_module_names


@pytest.mark.slow
def test_no_two_public_classes_share_a_name():
    names = Counter(node.name for node in nodes_in("") if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1 and name[0] != "_"] == []
