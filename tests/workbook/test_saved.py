"""Opening a saved workbook: whose fault a failure is, and what it does to the process."""

import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ironcalc
import openpyxl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.worksheet.table import Table

import xlbuild
from tests.books import parts_of, rewrite
from tests.samples import refusal, shared
from xlbuild.errors import MachineError
from xlbuild.workbook.area import Area
from xlbuild.workbook.reading import engine_cells
from xlbuild.workbook.reading.saved import SavedWorkbook

SHEET = "xl/worksheets/sheet1.xml"
MAIN = b"http://schemas.openxmlformats.org/spreadsheetml/2006/main"


def small_book(changes=None):
    """A1:A3 hold 2, 3 and their product. `changes` replaces whole parts."""
    with xlsxwriter.Workbook("small.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", [2, 3, "=A1*A2"])
        sheet.write_comment("A1", "A note")
    return rewrite("small.xlsx", Path("changed.xlsx"), (changes or {}).get)


def opened(path):
    workbook = SavedWorkbook(Path(path).read_bytes(), "book.xlsx")
    workbook.recalculate()
    return workbook


def sheet_of(cells, before=b""):
    rows = b'<sheetData><row r="1">%s</row></sheetData>' % cells
    return b'<worksheet xmlns="%s">%s%s</worksheet>' % (MAIN, before, rows)


def odd_book():
    """Each of these makes the engine print, or crash."""
    cells = (
        b'<c r="A1"><f>1+1</f></c><c r="B1" t="s"><f>"a"</f><v>0</v></c>'
        b'<c r="C1" t="d"><v>2020-01-02</v></c><c r="D1" t="n"/><c r="E1" s="99"><v>5</v></c>'
    )
    note = b'<comment ref="A1"><text><t/></text></comment>'
    return small_book(
        {
            SHEET: sheet_of(cells, b"<sheetPr><tabColor/></sheetPr>"),
            "xl/theme/theme1.xml": b"<theme/>",
            "xl/comments1.xml": b"<comments><commentList>%s</commentList></comments>" % note,
        }
    )


def test_oddities_load_in_silence(capfd):
    assert opened(odd_book()).read(Area(0, 0, 0, 1, 5)) == [2, "a", "#N/IMPL!", None, 5]
    assert capfd.readouterr() == ("", "")


@pytest.mark.slow
def test_threads_get_their_own_results_and_keep_their_output(capfd):
    made, odd = xlbuild.build("carlberg"), odd_book()

    def work(number):
        opened(odd)
        os.write(1, b"o")
        os.write(2, b"e")
        path = made.key if number % 2 else made.student
        return xlbuild.verify(path).solved, xlbuild.check(path).ok

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(12))) == [(False, False), (True, True)] * 6
    os.write(1, b"!")
    assert capfd.readouterr() == ("o" * 12 + "!", "e" * 12)


def test_prefixed_xml_in_another_encoding_is_read():
    cells = '<x:row r="1"><x:c r="A1"><x:f>-(3^2/2)&amp;"é"</x:f></x:c></x:row>'
    xml = f'<x:worksheet xmlns:x="{MAIN.decode()}"><x:sheetData>{cells}</x:sheetData></x:worksheet>'
    assert opened(small_book({SHEET: xml.encode("utf-16")})).value(Area(0, 0, 0)) == "-4.5é"


def test_tables_and_chart_sheets_keep_their_places():
    book = openpyxl.Workbook()
    for row in (["hours"], [2], [3], ["=SUM(Cases[hours])"]):
        book.active.append(row)
    book.active.add_table(Table(displayName="Cases", ref="A1:A3"))
    book.create_sheet("Next")["A1"] = "=Sheet!A4*2"
    book.create_chartsheet("Picture", 0)
    book.save("tables.xlsx")
    workbook = opened("tables.xlsx")
    assert workbook.sheet_names == ["Sheet", "Next"] and workbook.value(Area(1, 0, 0)) == 10


@pytest.mark.parametrize("name", ["saved_as_strict", "saved_by_excel_with_data_table"])
def test_what_excel_saved_is_not_called_damaged(name):
    assert opened(shared(f"messy/{name}.xlsx")).sheet_names


def test_an_entity_is_not_fetched():
    secret = Path("secret.txt")
    secret.write_text("12345")
    doctype = f'<!DOCTYPE worksheet [<!ENTITY e SYSTEM "{secret.resolve().as_uri()}">]>'.encode()
    path = small_book({SHEET: doctype + sheet_of(b'<c r="A1"><v>&e;</v></c>')})
    assert "damaged" in refusal(opened, path)


@pytest.mark.parametrize(
    "changes",
    [
        {SHEET: b""},
        {SHEET: sheet_of(b'</row><row r="2">').replace(b"http", b"$ttp")},
        {SHEET: sheet_of(b'<c r="A1"><v>1</v></c>')[:-20]},
        {SHEET: sheet_of(b'<c r="nowhere"><v>1</v></c>')},
        {"xl/workbook.xml": b"<workbook/>"},
        {"xl/_rels/workbook.xml.rels": b"<Relationships/>"},
    ],
)
def test_a_fault_in_the_file_is_called_damage(changes):
    assert "damaged" in refusal(opened, small_book(changes))


@pytest.mark.slow
@settings(max_examples=100)
@given(st.data())
def test_a_file_with_any_byte_changed_loads_or_is_refused(data):
    def spoil(content):
        at = data.draw(st.integers(0, len(content) - 1))
        return content[:at] + data.draw(st.binary(min_size=1, max_size=1)) + content[at + 1 :]

    part = data.draw(st.sampled_from([None, SHEET, "xl/workbook.xml"]))
    path = small_book({part: spoil(parts_of(small_book())[part])} if part else {})
    try:
        SavedWorkbook(path.read_bytes() if part else spoil(path.read_bytes()), "book.xlsx")
    except xlbuild.XlbuildError as error:
        assert not isinstance(error, MachineError)


def test_a_crash_of_the_engine_is_called_damage(monkeypatch):
    monkeypatch.setattr(ironcalc, "load_from_xlsx", lambda path: ironcalc.test_panic())
    assert "damaged" in refusal(opened, small_book())


@pytest.mark.parametrize("bug", [KeyError, ValueError, TypeError, OSError])
def test_a_bug_of_ours_is_not_blamed_on_the_file(monkeypatch, bug):
    def fail(formula):
        raise bug

    monkeypatch.setattr(engine_cells, "for_engine", fail)
    with pytest.raises(bug):
        opened(small_book())


def test_a_missing_temporary_folder_is_not_blamed_on_the_file(monkeypatch):
    path = small_book()
    monkeypatch.setattr(tempfile, "tempdir", "no such folder")
    with pytest.raises(MachineError, match="TMPDIR"):
        opened(path)


def python(code):
    paths = {"PYTHONPATH": str(Path(xlbuild.__file__).parents[1])}
    command = [sys.executable, "-B", "-c", code]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | paths)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
def test_a_full_disk_is_not_blamed_on_the_file():
    key = xlbuild.build("carlberg").key
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))"
    printed = python(f"{limit}; import xlbuild; xlbuild.verify({str(key)!r})").stderr
    assert "MachineError: A temporary file" in printed and "damaged" not in printed


@pytest.mark.slow
def test_a_build_imports_none_of_the_readers():
    slow = "{'openpyxl', 'lxml', 'tomlkit'} & set(sys.modules)"
    finished = python(f"import sys, xlbuild; xlbuild.build('penguins'); print({slow})")
    assert finished.stdout == "set()\n", finished.stderr


@pytest.mark.parametrize(
    "spelling",
    [
        b'<dimension ref="%s"/>',
        b"<dimension\n ref = '%s' />",
        b" " * 5_000 + b'<dimension ref="%s"/>',
    ],
    ids=["usual", "spaced", "late"],
)
def test_a_stray_far_cell_in_a_data_file_is_refused_however_it_is_stated(spelling):
    cells = b'<c r="A1"><v>1</v></c></row><row r="1048576"><c r="ZZ1048576"><v>1</v></c>'
    path = small_book({SHEET: sheet_of(cells, spelling % b"A1:ZZ1048576")})
    assert "stray cells" in refusal(xlbuild.build, data=path, outcome="y", predictors="x")
