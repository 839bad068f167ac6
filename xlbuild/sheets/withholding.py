"""Makes a page show nothing that could be wrong.

A kind of sheet is written as if its data and inputs were always fit for use. This adds the cells
that test them, blanks the rows that are out of use, and withholds every figure while a test fails.
"""

from collections.abc import Callable, Iterable, Mapping

import numpy as np

from xlbuild.sheets.dependence import NONE, Name, Solvers, formulas_of
from xlbuild.sheets.flags import OWN_FAULT, STEADY_FAULT, Flag, Flags
from xlbuild.sheets.model_names import WITH_ERRORS
from xlbuild.sheets.page import Fault, Page, sentence
from xlbuild.sheets.parts.faults import first_fault, input_faults, passed_on
from xlbuild.sheets.parts.fit_exists import fit_exists
from xlbuild.sheets.row_guards import NOTHING, blank_unlisted_rows, blank_unused_rows
from xlbuild.stats.logistic import LOGIT_LIMIT
from xlbuild.stored.record import CASES, DATA_KEY, TEST_CASES
from xlbuild.stored.roles import LINKS, Role
from xlbuild.workbook.description import (
    DONE,
    OFF_THE_CHART,
    TO_DO,
    Axis,
    Block,
    Chart,
    Field,
    Look,
    Sheet,
    Table,
    fields_in,
    lines,
)
from xlbuild.workbook.references import precedents
from xlbuild.workbook.text import Text, either, join

FAULT_LENGTH = 105  # characters to leave room for in a status

FlagOf = Callable[[Field], Flag]


class Withholding:
    """Give it a workbook's pages in working order."""

    def __init__(self, followed: Mapping[Name, Solvers]) -> None:
        self._followed = followed
        self._followed_by_page: dict[str, Solvers] = {}
        self._model_faults: dict[object, str] = {}
        self._can_run_away: set[str] = set()

    def apply(self, page: Page, sheets: list[Sheet]) -> None:
        key = page.plan.key
        every = NONE.union(*(own for (home, _), own in self._followed.items() if home == key))
        self._followed_by_page[key] = every
        flags, fault_cells = Flags(page, every), self._fault_cells(page, sheets)

        def flag_of(field: Field) -> Flag:
            followed = self._followed.get((key, field.name), NONE)
            return flags.whole if field.origin else flags.of(followed)

        summaries = _summaries(key, sheets)
        for number, sheet in enumerate(sheets, 1):
            suffix = str(number) if number > 1 else ""
            # While a page waits for the maximum, its rows still show the data.
            in_view = flags.of(NONE) if page.awaited else flags.whole
            ends = _guard_rows(page, sheet, suffix, summaries, flag_of, in_view)
            tested = page.on_test_rows()
            ends += _guard_rows(tested, sheet, f"{suffix}_test", summaries, flag_of, in_view)
            # The first sheet must show a runaway in order to see it. The others need not.
            reads_out = number > 1 and key in self._can_run_away
            _guard_cells(page, sheet, flag_of, flags.whole if reads_out else None)
            sheet.status = sentence(f"status{suffix}", _status(page, sheet), Look.STATUS)
            if ends:
                sheet.workings.append(lines(*ends))
        limit = page.constant("limit", LOGIT_LIMIT)
        sheets[0].workings.append([*fault_cells, *lines(*flags.cells, limit)])

    def _fault_cells(self, page: Page, sheets: list[Sheet]) -> list[Block]:
        steady, following, tests = self._faults(page, sheets)
        key, first = page.plan.key, passed_on(f"{{{STEADY_FAULT}}}")
        if not (every := self._followed_by_page[key]):
            return [*tests, *first_fault(page, "fault", steady)]
        cells = [*tests, *first_fault(page, STEADY_FAULT, steady)]
        if every > {key}:
            own = (one for one in following if _keys_in(page, one.test) == [key])
            cells += first_fault(page, OWN_FAULT, [first, *own])
        return [*cells, *first_fault(page, "fault", [first, *following])]

    def _faults(
        self, page: Page, sheets: list[Sheet]
    ) -> tuple[list[Fault], list[Fault], list[Block]]:
        """The steady faults, those that follow coefficients, and the cells that tests need."""
        plan, tests = page.plan, list[Block]()
        steady, following = list[Fault](), list[Fault]()
        fields = [field for sheet in sheets for field in sheet.fields()]
        if plan.model or DATA_KEY in _keys_read(page, fields):
            steady.append(passed_on("{data.fault}"))
        if plan.model and page.book.is_live:
            has_rows = any(field.role is Role.COUNT for field in fields)
            if plan.model not in self._model_faults and has_rows:
                self._model_faults[plan.model] = f"{{{plan.key}.model_fault}}"
                tests = fit_exists(page)
            if plan.model in self._model_faults:
                steady.append(passed_on(self._model_faults[plan.model]))
        for key in _pages_read(page, (field for field in fields if not field.origin)):
            whole = [passed_on(f"{{{key}.fault}}")]
            if key in self._can_run_away:
                whole.append(Fault(f"{{{key}.runs_away}}", page.live("faulty.runs_away")))
            if not (theirs := self._followed_by_page[key]):
                steady += whole
                continue
            steady.append(passed_on(f"{{{key}.{STEADY_FAULT}}}"))
            if theirs & self._followed_by_page[plan.key]:
                following += whole
        if any(field.name == "runs_away" for field in fields):
            self._can_run_away.add(plan.key)
        for fault in (
            *(one for sheet in sheets for one in input_faults(page, sheet)),
            *page.faults,
        ):
            read = precedents(fault.test, plan.key, page.neighbours)
            (steady if self._followed.keys().isdisjoint(read) else following).append(fault)
        return steady, following, tests


def guard_users_cell(page: Page, field: Field) -> None:
    """For a formula on a page with no tests of its own."""
    if tests := _tests_of_sources(page, field):
        field.formula = f"IF(AND({','.join(tests)}),{field.formula},{page.dash})"


def _tests_of_sources(page: Page, field: Field) -> list[str]:
    """All must hold before a user's formula can read what it names on other pages."""
    tests = [f"{{{key}.usable}}" for key in _pages_read(page, [field])]
    fits = {plan.key for plan in page.book.plans if plan.kind in WITH_ERRORS}
    for key, name in precedents(formulas_of(field), page.plan.key, page.neighbours):
        if key in fits and name == "covariance":  # it holds only at the maximum
            tests.append(f"{{{key}.ready}}")
    if not page.plan.model and DATA_KEY in _keys_read(page, [field]):
        tests.append('{data.fault}=""')
    return tests


def _keys_read(page: Page, fields: Iterable[Field]) -> list[str]:
    return _keys_in(page, " ".join(map(formulas_of, fields)))


def _keys_in(page: Page, formulas: str) -> list[str]:
    keys = (key for key, _ in precedents(formulas, page.plan.key, page.neighbours))
    return [key for key in dict.fromkeys(keys) if key in page.neighbours.values()]


def _pages_read(page: Page, fields: Iterable[Field]) -> list[str]:
    return [key for key in _keys_read(page, fields) if key not in (DATA_KEY, page.plan.key)]


def _summaries(key: str, sheets: list[Sheet]) -> set[Name]:
    """The formulas that are not columns of the cases."""
    in_rows = {one for sheet in sheets for one in _in_rows(sheet)}
    fields = (one for sheet in sheets for one in sheet.fields())
    return {(key, one.name) for one in fields if one.formula and one not in in_rows}


def _in_rows(sheet: Sheet) -> set[Field]:
    return {one for block in sheet.blocks() if _is_by_case(block) for one in fields_in(block)}


def _guard_rows(
    page: Page, sheet: Sheet, suffix: str, summaries: set[Name], flag_of: FlagOf, in_view: Flag
) -> list[Field]:
    """Returns the cells that say where the data ends, and where the figures do."""
    rows_are = TEST_CASES if page.is_testing else CASES
    tables = [one for one in sheet.blocks() if isinstance(one, Table) and one.rows_are == rows_are]
    if not tables:
        return []
    data_end = f"{{data_end{suffix}}}"
    header = f"ROW({{{tables[0].columns[0].name}:header}})"
    ends = {f"data_end{suffix}": ("data_end", f"{header}+{{data.{page.prefix}in_use}}")}

    def end_while(flag: Flag) -> str:
        name = f"end{suffix}_{flag.name}"
        ends[name] = "end", f"IF({flag.cell},{data_end},0)"
        return f"{{{name}}}"

    def end_of(column: Field) -> str:
        return data_end if column.role in LINKS else end_while(flag_of(column))

    def reads_summary(column: Field) -> bool:
        read = precedents(formulas_of(column), page.plan.key, page.neighbours)
        # A user's column keeps one formula throughout, which is how `verify` checks it.
        return not column.origin and not summaries.isdisjoint(read)

    for table in tables:
        for column in table.columns:
            if column.origin and isinstance(column.formula, str):
                column.formula = _while_usable(page, column, column.formula, page.dash, "{usable}")
            elif column.role not in LINKS and column.fallback == "" and not flag_of(column).holds:
                column.expect = np.nan
            elif column.role is Role.TERM and column.fallback and page.book.lists_rows:
                blank_unlisted_rows(column, f"{{data.{page.prefix}source}}")
        table.last_shown = end_while(in_view)
        blank_unused_rows(table, end_of, reads_summary)
    return [
        Field(name, page.say(label), formula, None, "0", fallback=None)
        for name, (label, formula) in ends.items()
    ]


def _guard_cells(page: Page, sheet: Sheet, flag_of: FlagOf, needs_maximum: Flag | None) -> None:
    """The fields under that last flag are also withheld while the coefficients run away."""
    in_rows = _in_rows(sheet)
    workings = sheet.working_fields()
    parked = _parking(sheet)
    for field in sheet.fields():
        if field.formula is None or field.fallback is None or field in in_rows:
            continue
        if field is sheet.status:
            continue
        flag = flag_of(field)
        test = f"AND({flag.cell},NOT({{runs_away}}))" if flag == needs_maximum else flag.cell
        usual = parked.get(f"{{{field.name}}}", page.dash) if field in workings else page.dash
        instead = field.fallback or usual
        if isinstance(field.formula, str):
            field.formula = _while_usable(page, field, field.formula, instead, test)
        else:
            field.formula = [
                _while_usable(page, field, one, instead, test) for one in field.formula
            ]
        if field.tail:
            later = _while_usable(page, field, field.tail.formula, instead, test)
            field.tail = field.tail._replace(formula=later)
        if not flag.holds and not field.origin:
            field.expect = np.nan if instead.startswith('"') else float(instead)


def _is_by_case(block: Block) -> bool:
    return isinstance(block, Table) and block.rows_are in (CASES, TEST_CASES)


def _while_usable(page: Page, field: Field, formula: str, instead: str, usable: str) -> str:
    others = _tests_of_sources(page, field) if field.origin else []
    test = f"AND({','.join([usable, *others])})" if others else usable
    return f"IF({test},{formula},{instead})"


def _parking(sheet: Sheet) -> dict[str, str]:
    """Numbers for a chart's cells to fall back to: text would be drawn, against 1, 2, 3."""
    parked = {}
    for chart in (block for block in sheet.blocks() if isinstance(block, Chart)):
        for series in chart.series:
            parked[series.x] = "1" if chart.x.log_base else "0"
            parked[series.y] = str(_below(chart.y))
    return parked


def _below(axis: Axis) -> int:
    return 0 if axis.bounds[0] is None else OFF_THE_CHART


def _status(page: Page, sheet: Sheet) -> Text:
    own = Text(NOTHING, 0)
    if sheet.status and page.book.template.show.status:
        own = Text(str(sheet.status.formula), sheet.status.prose)
    elif page.plan.model and page.book.template.show.status:
        own = join(f"{DONE} ", page.live("uses_rows", rows=Text("{data.in_use}", 5)))
    if page.plan.model and page.book.is_live:
        own = join(own, Text("{data.left_out_note}", 0))
    fault = join(f"{TO_DO} ", Text("{fault}", FAULT_LENGTH))
    if "runs_away" in (field.name for field in sheet.fields()):
        own = either("{runs_away}", join(f"{TO_DO} ", page.live("faulty.runs_away")), own)
    return either('{fault}=""', own, fault)
