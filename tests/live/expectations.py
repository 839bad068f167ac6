"""What must hold after a good edit, and after a bad one."""

import numpy as np
import pytest
import statsmodels.api as sm
from python_calamine import CalamineWorkbook

import xlbuild
from tests.live.layout import Layout, Values

TICK = "✔"
NUDGE = 0.001
NEED_NO_SOLVER = ("Data", "IRLS", "OLS")
# These say where the rows stand on the Data sheet, or how the sheet was laid out.
OWN_TO_A_FILE = ("data_", "start_")
# These hold the build's start values, and say whether the rows have been edited since.
OWN_TO_A_FILE += ("firth_1_restart", "firth_1_built_objective", "firth_1_unconfirmed")


def close_to(expected):
    return pytest.approx(np.ravel(expected, order="F").tolist(), rel=1e-6, abs=1e-7)


def assert_no_errors(book, but_on=()):
    errors = book.office.call("errors")
    assert errors.keys() <= set(but_on), errors


def assert_errors_only_in_rows(book):
    """The rows of a Solver sheet keep the textbook's formulas, which wild coefficients overflow."""
    tab, top, last = book.layout.corner(f"{book.lesson.key}.ll")
    assert_no_errors(book, but_on=[tab])
    for row, cells in enumerate(book.office.call("rows", tab)):
        assert None not in (cells if row < top else cells[last + 1 :])


def assert_awaits_solver(book):
    assert_no_errors(book)
    for tab, status in book.values().statuses().items():
        assert (TICK in status) == tab.startswith(NEED_NO_SOLVER), (tab, status)


def assert_fits(book, rows, left_out=0):
    """Solve, and compare with statsmodels. Returns the rows in use."""
    lesson, typed = book.lesson, book.typed_rows()
    frame = typed.dropna().infer_objects()
    assert (len(frame), len(typed) - len(frame)) == (rows, left_out)
    fit = lesson.fit(frame)
    book.set_coefficients(fit.params)
    assert_no_errors(book)
    values = book.values()
    for tab, status in values.statuses().items():
        assert status.startswith(TICK), (tab, status)
        assert (f"empty cell: {left_out}." in status) == (left_out > 0), (tab, status)
    for key in {"mle", "irls", "multinomial"}.intersection(lesson.sheets.split(",")):
        assert values.at(book.layout.address(f"{key}_1.estimate")) == close_to(fit.params)
        assert values.at(book.layout.address(f"{key}_1.se")) == close_to(fit.bse)
        measures = [values[f"{key}_1.{name}"] for name in ("log_likelihood", "aic", "bic")]
        assert measures == close_to([fit.llf, fit.aic, fit.bic])
    if "ols1_1.estimate" in values:
        outcome, matrix = lesson.cases(frame)
        shortcut = sm.OLS((2 * outcome - 1) * np.log((1 - NUDGE) / NUDGE), matrix).fit()
        assert values["ols1_1.estimate"] == close_to(shortcut.params)
        assert values["ols1_1.se"] == close_to(shortcut.bse)
    assert_spare_rows_show_nothing(values, rows)
    return frame


def assert_follows(book, rows, left_out=0):
    """The same, then against a fresh build on those rows, and then by `verify`."""
    frame = assert_fits(book, rows, left_out)
    assert_like_a_fresh_build(book, frame, left_out)
    assert_verified(book, frame)


def assert_verified(book, frame):
    verdict = xlbuild.verify(book.save())
    assert (verdict.problems, verdict.solved, verdict.rows) == ([], True, len(frame))
    assert verdict.models[0].log_likelihood == pytest.approx(book.lesson.fit(frame).llf)


def assert_withheld(book, cause, tabs=None, errors_on=()):
    assert_no_errors(book, errors_on)
    _assert_no_figures(book, cause, tabs)


def assert_withheld_at_wild_coefficients(book, cause, tabs=None):
    assert_errors_only_in_rows(book)
    _assert_no_figures(book, cause, tabs)


def assert_fit_withheld(book, cause, tabs, elsewhere):
    """The only figures left are the data's: the same as `elsewhere`, at other coefficients."""
    assert_errors_only_in_rows(book)
    for tab, figures in _figures_under(book, cause, tabs).items():
        assert figures == {at: elsewhere.cell(tab, *at) for at in figures}, tab


def _assert_no_figures(book, cause, tabs):
    for tab, figures in _figures_under(book, cause, tabs).items():
        assert figures == {}, tab


def _figures_under(book, cause, tabs):
    """On these tabs, or else on all that work from the data. An error value counts as a figure."""
    values = book.values()
    statuses = values.statuses()
    tabs = tabs or statuses.keys() - {"Data"}
    for tab in tabs:
        assert cause in statuses[tab] and TICK not in statuses[tab], (tab, statuses[tab])
    return {tab: values.figures_in_view(tab) for tab in tabs}


def assert_verify_names(book, *words):
    verdict = xlbuild.verify(book.save())
    assert not verdict.sound and not verdict.solved
    assert all(word in str(verdict.problems[0]) for word in words), verdict.problems


def assert_spare_rows_show_nothing(values, rows):
    layout = values.layout
    for name in layout.names:
        if name.endswith(("_1_y", "_1_y0")) and not name.startswith("confounding"):
            tab, top, _ = layout.corner(name)
            spare = (at for at in layout.formulas_in_view(tab, values) if at[0] > top + rows)
            assert {values.cell(tab, *at) for at in spare} <= {""}, tab


def assert_like_a_fresh_build(book, frame, left_out):
    key = book.lesson.build("fresh", frame).key
    saved = CalamineWorkbook.from_path(key)
    sheets = {
        tab: saved.get_sheet_by_name(tab, load_merged_cells=False).to_python(skip_empty_area=False)
        for tab in saved.sheet_names
    }
    fresh = Values(Layout(key), sheets)
    for name in fresh.layout.names:
        if name.startswith("predict_1_new"):
            book.set(name, fresh[name])
    edited, differences = book.values(), {}
    capacity = book.lesson.rows + book.lesson.room
    for name in fresh.layout.names.keys() & book.layout.names.keys():
        if not name.startswith(OWN_TO_A_FILE) and not (left_out and "status" in name):
            pairs = list(
                zip(*(one.at(one.layout.names[name]) for one in (edited, fresh)), strict=False)
            )
            is_by_case = len(pairs) == capacity
            if wrong := unequal(pairs[: len(frame)] if is_by_case else pairs):
                differences[name] = wrong[:3]
    for ours, theirs in zip(book.layout.chart_ranges, fresh.layout.chart_ranges, strict=True):
        if wrong := unequal(zip(edited.at(ours), fresh.at(theirs), strict=True)):
            differences[ours] = wrong[:3]
    assert not differences, differences


def unequal(pairs):
    def same(one, other):
        if isinstance(one, str) or isinstance(other, str):
            return one == other
        return abs(one - other) <= 1e-6 * max(1, abs(other))

    return [pair for pair in pairs if not same(*pair)]
