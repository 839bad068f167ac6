"""The independent programs: LibreOffice, Gnumeric and Microsoft's Open XML validator."""

import gzip
import json
import shutil
import subprocess
from pathlib import Path

import openpyxl
import pytest
from lxml import etree

from tests.books import Book, poison
from tests.live.office import OFFICE

FILTERS = {
    "xlsx": "Calc MS Excel 2007 XML",
    "xls": "MS Excel 97",
    "ods": "calc8",
    "csv": "Text - txt - csv (StarCalc)",
}
SECONDS = 900
GNUMERIC = "{http://www.gnumeric.org/v10.dtd}"


def run(program, *arguments, check=True):
    if not (found := shutil.which(program)):
        pytest.skip(f"{program} is not installed")
    command = [found, *map(str, arguments)]
    return subprocess.run(command, check=check, capture_output=True, text=True, timeout=SECONDS)


def libreoffice(paths, folder="resaved", kind="xlsx", filter_options=""):
    """Open, recalculate and save."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    targets = [Path(folder, Path(path).with_suffix(f".{kind}").name) for path in paths]
    for path, target in zip(paths, targets, strict=True):
        absolute_paths = str(Path(path).resolve()), str(target.resolve())
        OFFICE.call("convert", *absolute_paths, FILTERS[kind], filter_options)
    return targets


def recalculated(*paths):
    Path("poisoned").mkdir(exist_ok=True)
    return libreoffice([poison(path, Path("poisoned", path.name)) for path in paths])


def disagreements(ours, theirs):
    """The cells whose cached values differ between two copies of a workbook."""
    one, other = Book(ours).everything(), Book(theirs).everything()

    def same(a, b):
        if isinstance(a, str) or isinstance(b, str) or a is None or b is None:
            return a == b
        return a == pytest.approx(b, rel=1e-7, abs=1e-7) or float(a) == float(b)

    places = one.keys() | other.keys()
    return {
        at: (one.get(at), other.get(at)) for at in places if not same(one.get(at), other.get(at))
    }


def solve_in_gnumeric(path, tab, non_negative=None):
    """Run Gnumeric's solver on the model that the sheet stores, and return the saved file."""
    book = openpyxl.load_workbook(path)
    stored = {name: entry.attr_text for name, entry in book[tab].defined_names.items()}
    run("ssconvert", path, "model.gnumeric")
    # lxml keeps the prefixes. Under any other, Gnumeric overlooks the sheets' sizes.
    tree = etree.fromstring(gzip.decompress(Path("model.gnumeric").read_bytes()))
    sheet = tree.findall(f".//{GNUMERIC}Sheet")[book.sheetnames.index(tab)]
    model = {
        "Target": stored["solver_opt"].rpartition("!")[2],
        "Inputs": stored["solver_adj"].rpartition("!")[2],
        "ModelType": "2",
        "ProblemType": {"1": "1", "2": "0"}[stored["solver_typ"]],
        "NonNeg": str(int(stored["solver_neg"] == "1" if non_negative is None else non_negative)),
    }
    sheet.find(f"{GNUMERIC}Solver").attrib.update(model)
    tree.find(f"{GNUMERIC}UIData").set("SelectedTab", str(book.sheetnames.index(tab)))
    Path("model.gnumeric").write_bytes(etree.tostring(tree, xml_declaration=True, encoding="UTF-8"))
    run("ssconvert", "--recalc", "--solve", "model.gnumeric", "solved.xlsx")
    return Path("solved.xlsx")


def validation_errors(path):
    report = run("ooxml-validator", path, "--officeVersion", "Office2013", check=False)
    return json.loads(report.stdout)["errors"]
