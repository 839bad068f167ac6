"""`check` on hand-made Solver workbooks."""

import numpy as np
import openpyxl
import pytest
import statsmodels.api as sm
from openpyxl.workbook.defined_name import DefinedName
from pytest import approx

import xlbuild
from tests.programs import libreoffice, run
from tests.samples import refusal, shared, simulated
from xlbuild.workbook.engine import Engine

FRAME = simulated(40)
Y = (FRAME.passed == "yes") * 1


def hand_made(x=FRAME.hours, cells=None, **solver):
    fit = sm.Logit(Y, sm.add_constant(np.asarray(x))).fit(disp=0)
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.append(["y", "x", "logit", "p", "ll"])
    for row, case in enumerate(zip(Y, x, strict=True), 2):
        formulas = ["=$H$1+$H$2*B#", "=EXP(C#)/(1+EXP(C#))", "=A#*LN(D#)+(1-A#)*LN(1-D#)"]
        sheet.append([*case, *(formula.replace("#", str(row)) for formula in formulas)])
    for address, content in (
        {"E42": "=SUM(E2:E41)", "H1": fit.params.iloc[0], "H2": fit.params.iloc[1]} | (cells or {})
    ).items():
        sheet[address] = content
    for name, text in (
        {"opt": "Sheet!$E$42", "adj": "Sheet!$H$1:$H$2", "typ": "1", "neg": "2"} | solver
    ).items():
        sheet.defined_names[f"solver_{name}"] = DefinedName(f"solver_{name}", attr_text=text)
    book.save("own.xlsx")
    return fit


def findings():
    outcome = xlbuild.check("own.xlsx")
    found = [(one.kind, one.cell.removeprefix("Sheet!")) for one in outcome.sheets[0].findings]
    assert outcome.ok == (not found and bool(outcome.sheets[0].at_optimum))
    return found


def test_the_workbook_that_excel_saved_passes(cli):
    status, printed = cli("check", shared("messy/saved_by_excel_with_solver.xlsx"))
    assert status == 0 and "-5.746439" in printed and "-8.029878" in printed


@pytest.mark.slow
@pytest.mark.parametrize("name", ["carlberg", "species"])
def test_our_key_passes_and_our_student_copy_is_not_yet_there(cli, name):
    made = xlbuild.build(name)
    assert (cli("check", made.key)[0], cli("check", made.student)[0]) == (0, 1)
    assert xlbuild.check(made.student).sheets[0].best == approx(made.models[0].log_likelihood)


@pytest.mark.parametrize(
    "x", [FRAME.hours, FRAME.hours + 1990, FRAME.hours * 1e4, FRAME.hours * 1e-5]
)
def test_it_finds_the_optimum_in_any_units(x):
    fit = hand_made(x)
    assert findings() == []
    hand_made(x, {"H1": 0, "H2": 0})
    assert findings() == [("not_optimal", "E42")]
    assert xlbuild.check("own.xlsx").sheets[0].best == approx(fit.llf, abs=1e-4)


@pytest.mark.parametrize(
    ("cells", "solver"),
    [
        ({"E42": "=-2*SUM(E2:E41)"}, {"typ": "2"}),
        ({"E42": "=EXP(SUM(E2:E41))"}, {}),
        ({"E42": "=SUM(E2:E20)+SUM(E21:E41)", "C2": "=H1+H2*B2"}, {}),
        ({}, {"neg": "1", "num": "1", "lhs1": "Sheet!$H$1", "rel1": "3", "rhs1": "-100"}),
        ({"E42": "=SUMPRODUCT(A2:A41*LN(D2:D41)+(1-A2:A41)*LN(1-D2:D41))"}, {}),
        ({"E42": None, "H4": "=SUM(E:E)"}, {"opt": "Sheet!$H$4", "adj": "Sheet!$H$1,Sheet!$H$2"}),
        ({}, {"num": "1", "lhs1": "Sheet!$H$1:$H$2", "rel1": "3", "rhs1": "-100"}),
    ],
)
def test_other_right_ways_pass(cells, solver):
    hand_made(cells=cells, **solver)
    assert xlbuild.check("own.xlsx").ok


@pytest.mark.parametrize(
    ("cells", "solver", "expected"),
    [
        ({"H1": 0, "H2": 0.14}, {"neg": "1"}, ("non_negative", "H1")),
        ({"D17": "=EXP(C16)/(1+EXP(C16))"}, {}, ("out_of_step", "D17")),
        ({"C2": 0.3}, {}, ("out_of_step", "C2")),
        ({"E30": None}, {}, ("out_of_step", "E30")),
        ({"E42": "=SUM(E2:E39)"}, {}, ("short_range", "E42")),
        ({"E42": "=SUM(E3:E41)"}, {}, ("short_range", "E42")),
        ({f"{column}{row}": None for column in "CDE" for row in (40, 41)}, {}, ("unfilled", "A40")),
        ({"A41": None, "B41": None}, {}, ("phantom", "A41")),
        ({"E42": "=AVERAGE(E2:E41)", "H1": -1.4, "H2": 0.31}, {}, ("not_optimal", "E42")),
        ({"E42": "=PRODUCT(D2:D41)"}, {"typ": "2"}, ("minimised", "E42")),
        ({"H3": 1}, {"adj": "Sheet!$H$1:$H$3"}, ("unused", "H3")),
        ({}, {"typ": "2"}, ("minimised", "E42")),
        ({"E42": "=-SUM(E2:E41)"}, {}, ("maximised", "E42")),
        ({"B9": "n/a"}, {}, ("error", "C9")),
        ({"H1": 50}, {}, ("error", "E2")),
        ({"E42": -20}, {}, ("typed_objective", "E42")),
        ({f"C{row}": f"=H{row - 1}+H{row}*B{row}" for row in range(2, 42)}, {}, ("slid", "C41")),
    ],
)
def test_it_names_the_usual_faults_by_cell(cells, solver, expected):
    hand_made(cells=cells, **solver)
    assert findings()[0] == expected


@pytest.mark.parametrize(
    ("cells", "solver"),
    [
        ({"E42": "=MYSUM(E2:E41)"}, {}),
        ({}, {"num": "1", "lhs1": "#REF!", "rel1": "3", "rhs1": "0"}),
        ({}, {"opt": "#REF!"}),
    ],
)
def test_what_cannot_be_checked_does_not_pass(cli, cells, solver):
    hand_made(cells=cells, **solver)
    status, printed = cli("check", "own.xlsx")
    assert status == 1 and "could not judge" in printed


def test_a_model_that_cannot_be_read_goes_by_its_tabs_name():
    hand_made(opt="#REF!")
    book = openpyxl.load_workbook("own.xlsx")
    book.active.title = "Done!"
    book.save("own.xlsx")
    (sheet,) = xlbuild.check("own.xlsx").sheets
    assert sheet.sheet == "Done!" and sheet.unchecked


def test_a_bound_that_binds_is_kept():
    hand_made(cells={"H1": 0, "H2": 0.14}, num="1", lhs1="Sheet!$H$1", rel1="3", rhs1="0")
    assert findings() == [("not_optimal", "E42")]
    through_zero = sm.Logit(Y, FRAME.hours).fit(disp=0)
    assert xlbuild.check("own.xlsx").sheets[0].best == approx(through_zero.llf)


def test_a_workbook_with_no_model_is_refused():
    openpyxl.Workbook().save("plain.xlsx")
    assert "no stored Solver model" in refusal(xlbuild.check, "plain.xlsx")


def with_spare_rows(rows=40, room=100, cells=None):
    """Data that arrives from another sheet, formulas blanked below it, and a total that follows."""
    frame = simulated(rows)
    y = (frame.passed == "yes") * 1
    fit = sm.Logit(y, sm.add_constant(frame.hours)).fit(disp=0)
    book = openpyxl.Workbook()
    sheet, data, checks = book.active, book.create_sheet("Data"), book.create_sheet("Checks")
    data.append(["y", "hours"])
    for case in zip(y, frame.hours, strict=True):
        data.append(case)
    formulas = {
        "A": 'IF(Checks!C#="",0,INDEX(Data!$A:$A,Checks!C#))',
        "B": 'IF(Checks!C#="",0,INDEX(Data!$B:$B,Checks!C#))',
        "C": "$T$1+$T$2*B#",
        "D": "EXP(C#)",
        "G": "A#*C#-LN(1+D#)",
    }
    last = 5 + rows + room
    for row in range(6, last + 1):
        checks[f"C{row}"] = '=IF(ROW()-5>$B$4,"",ROW()-4)'
        for column, formula in formulas.items():
            own = formula.replace("#", str(row))
            sheet[f"{column}{row}"] = f"={own}" if row < 6 + rows else f'=IF(ROW()>$Z$3,"",{own})'
    checks["B4"] = "=COUNT(Data!$A:$A)"
    sheet["T1"], sheet["T2"] = fit.params
    total = f"=IF($T$9,SUM($G$6:INDEX($G$6:$G${last},Checks!$B$4)),$T$10)"
    others = {"Z3": "=Checks!$B$4+5", "T9": "=ABS(T1)<700", "T10": -1e9, "T4": total}
    for address, content in (others | (cells or {})).items():
        sheet[address] = content
    model = {"opt": "Sheet!$T$4", "adj": "Sheet!$T$1:$T$2", "typ": "1", "neg": "2"}
    for name, text in model.items():
        sheet.defined_names[f"solver_{name}"] = DefinedName(f"solver_{name}", attr_text=text)
    book.save("own.xlsx")
    return fit


@pytest.mark.slow
@pytest.mark.parametrize("room", [0, 1, 20, 100])
def test_spare_rows_and_a_total_that_follows_the_data_are_no_fault(room):
    fit = with_spare_rows(room=room)
    assert findings() == []
    assert xlbuild.check("own.xlsx").sheets[0].value == approx(fit.llf)


@pytest.mark.slow
def test_spare_rows_are_no_fault_once_another_program_has_saved_them():
    fit = with_spare_rows()
    run("ssconvert", "--recalc", "own.xlsx", "gnumeric.xlsx")
    for path in ("gnumeric.xlsx", *libreoffice(["own.xlsx"])):
        outcome = xlbuild.check(path)
        assert outcome.ok and outcome.sheets[0].value == approx(fit.llf)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ({"D17": "=EXP(C16)"}, ("out_of_step", "D17")),
        ({"D90": '=IF(ROW()>$Z$3,"",EXP(C89))'}, ("out_of_step", "D90")),
        ({"D90": '=IF(ROW()>$Z$4,"",EXP(C90))'}, ("out_of_step", "D90")),
        ({"T4": "=SUM($G$7:INDEX($G$7:$G$145,39))"}, ("short_range", "T4")),
        ({"T4": "=SUM($G$6:INDEX($G$6:$G$145,141))"}, ("error", "T4")),
        ({"T4": "=SUM(G6:G40)"}, ("short_range", "T4")),
    ],
)
def test_slips_are_still_found_among_spare_rows(cells, expected):
    with_spare_rows(cells=cells)
    assert findings()[0] == expected


@pytest.mark.parametrize(
    ("wrapper", "first_wrapped", "total"),
    [
        ('=IF(A#="","",{})', 2, "=SUM(E2:E60)"),
        ('=IF(A#="","",{})', 42, "=SUM(E2:E60)"),
        ('=IF(A#="","",{})', 42, "=SUM(E2:E41)"),
        ('=IF(ISNUMBER(A#),{},"")', 30, "=SUM(E:E)"),
        ("={}", 42, "=SUM(E2:INDEX(E:E,COUNTA(A1:A99)))"),
    ],
)
def test_hand_made_ways_of_leaving_room_pass(wrapper, first_wrapped, total):
    formulas = {"C": "$H$1+$H$2*B#", "D": "EXP(C#)/(1+EXP(C#))", "E": "A#*LN(D#)+(1-A#)*LN(1-D#)"}
    cells = {
        f"{column}{row}": wrapper.format(formula).replace("#", str(row))
        for column, formula in formulas.items()
        for row in range(first_wrapped, 61)
    }
    fit = hand_made(cells=cells | {"H4": total}, opt="Sheet!$H$4")
    assert findings() == []
    assert xlbuild.check("own.xlsx").sheets[0].value == approx(fit.llf)


@pytest.mark.slow
@pytest.mark.parametrize("cells", [{}, {"T2": "=1/0"}])
def test_the_cells_that_are_read_grow_in_step_with_the_rows(monkeypatch, cells):
    read, sizes = Engine.read, []

    def counted(engine, area):
        sizes.append(area.size)
        return read(engine, area)

    def cells_read(rows):
        with_spare_rows(rows, cells=cells)
        sizes.clear()
        xlbuild.check("own.xlsx")
        return sum(sizes)

    monkeypatch.setattr(Engine, "read", counted)
    # Eight times the rows: 64 times as many, if each row scanned its column.
    assert cells_read(1_600) < 9 * cells_read(200)
