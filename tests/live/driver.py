"""Runs under the system's Python, which has UNO. Each line of input is a call, as JSON."""

import contextlib
import json
import subprocess
import sys
import time
import uuid
from pathlib import Path

import uno
from com.sun.star.beans import PropertyValue
from com.sun.star.connection import NoConnectException
from com.sun.star.lang import DisposedException
from com.sun.star.sheet import CellFlags, FormulaResult
from com.sun.star.table import TableSortField

SECONDS_TO_START = 120
ALWAYS_RECALCULATE, NEVER_RECALCULATE = 0, 1
CONTENTS = CellFlags.VALUE | CellFlags.DATETIME | CellFlags.STRING | CellFlags.FORMULA


def properties(**values):
    return tuple(PropertyValue(Name=name, Value=value) for name, value in values.items())


class Calc:
    """Rows and columns count from 0."""

    def __init__(self, desktop, services):
        self._desktop, self._document = desktop, None
        provider = services.createInstance("com.sun.star.configuration.ConfigurationProvider")
        self._load_settings = provider.createInstanceWithArguments(
            "com.sun.star.configuration.ConfigurationUpdateAccess",
            properties(nodepath="/org.openoffice.Office.Calc/Formula/Load"),
        )

    def open(self, path):
        if self._document:
            self._document.close(True)
        self._document = self._load(path, NEVER_RECALCULATE, AsTemplate=True)

    def convert(self, path, target, filter_name, filter_options):
        """Load, recalculate and save a file. The open document is not affected."""
        document = self._load(path, ALWAYS_RECALCULATE, ReadOnly=True)
        try:
            options = properties(FilterName=filter_name, FilterOptions=filter_options)
            document.storeToURL(Path(target).as_uri(), options)
        finally:
            document.close(True)

    def _load(self, path, recalculation_mode, **options):
        self._load_settings.OOXMLRecalcMode = recalculation_mode
        self._load_settings.commitChanges()
        arguments = properties(Hidden=True, **options)
        return self._desktop.loadComponentFromURL(Path(path).as_uri(), "_blank", 0, arguments)

    def save(self, path):
        self._document.storeToURL(
            Path(path).as_uri(), properties(FilterName="Calc Office Open XML")
        )

    def recalculate(self):
        self._document.calculateAll()

    def time_trials(self, tab, cell, objective, values):
        """The seconds that each takes: to change a cell, recalculate, and read the objective."""
        changing, read = map(self._sheet(tab).getCellRangeByName, (cell, objective))
        times = []
        for value in values:
            began = time.perf_counter()
            changing.setValue(value)
            self._document.calculate()
            read.getValue()
            times.append(time.perf_counter() - began)
        return times

    def paste(self, tab, row, column, rows):
        cells = self._range(tab, row, column, len(rows), len(rows[0]))
        cells.setDataArray(tuple(map(tuple, rows)))

    def enter(self, tab, row, column, formula):
        self._range(tab, row, column, 1, 1).getCellByPosition(0, 0).setFormula(formula)

    def enter_true(self, tab, row, column):
        cell = self._range(tab, row, column, 1, 1).getCellByPosition(0, 0)
        cell.NumberFormat = 0
        cell.FormulaLocal = "TRUE"

    def clear(self, tab, row, column, height, width):
        self._range(tab, row, column, height, width).clearContents(CONTENTS)

    def move(self, tab, row, column, to_row):
        source = self._range(tab, row, column, 1, 1)
        target = self._range(tab, to_row, column, 1, 1).getCellByPosition(0, 0)
        self._sheet(tab).moveRange(target.CellAddress, source.RangeAddress)

    def insert(self, tab, rows_or_columns, at, count):
        getattr(self._sheet(tab), rows_or_columns).insertByIndex(at, count)

    def delete(self, tab, rows_or_columns, at, count):
        getattr(self._sheet(tab), rows_or_columns).removeByIndex(at, count)

    def sort(self, tab, row, height, width, by):
        key = TableSortField(Field=by, IsAscending=True)
        keys = uno.Any("[]com.sun.star.table.TableSortField", (key,))
        options = properties(SortFields=keys, ContainsHeader=False)
        self._range(tab, row, 0, height, width).sort(options)

    def rows(self, tab):
        return self._used(self._sheet(tab)).getDataArray()

    def values(self):
        """Each visible sheet's rows. An error value is None."""
        return {sheet.Name: self.rows(sheet.Name) for sheet in self._visible()}

    def errors(self):
        """The first error value on each sheet that has one, and where they all are."""
        found = {}
        for sheet in self._visible():
            ranges = sheet.queryFormulaCells(FormulaResult.ERROR)
            if ranges.Count:
                first = ranges.getByIndex(0).getCellByPosition(0, 0).String
                found[sheet.Name] = f"{first} in {ranges.RangeAddressesAsString[:300]}"
        return found

    def _visible(self):
        return [sheet for sheet in self._document.Sheets if sheet.IsVisible]

    def _sheet(self, tab):
        return self._document.Sheets.getByName(tab)

    def _range(self, tab, row, column, height, width):
        corners = column, row, column + width - 1, row + height - 1
        return self._sheet(tab).getCellRangeByPosition(*corners)

    def _used(self, sheet):
        cursor = sheet.createCursor()
        cursor.gotoEndOfUsedArea(False)
        end = cursor.RangeAddress
        return sheet.getCellRangeByPosition(0, 0, end.EndColumn, end.EndRow)


def connect(connection):
    local = uno.getComponentContext()
    resolver = local.ServiceManager.createInstance("com.sun.star.bridge.UnoUrlResolver")
    deadline = time.monotonic() + SECONDS_TO_START
    while True:
        try:
            context = resolver.resolve(f"uno:{connection}StarOffice.ComponentContext")
        except NoConnectException:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.1)
        else:
            return context.ServiceManager


def main(program, profile):
    connection = f"pipe,name=xlbuild{uuid.uuid4().hex};urp;"
    options = [f"-env:UserInstallation={Path(profile).as_uri()}", f"--accept={connection}"]
    command = [program, "--headless", "--norestore", *options]
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL):
        services = connect(connection)
        desktop = services.createInstance("com.sun.star.frame.Desktop")
        calc = Calc(desktop, services)
        try:
            for line in sys.stdin:
                method, *arguments = json.loads(line)
                try:
                    answer = {"result": getattr(calc, method)(*arguments)}
                except Exception as error:
                    answer = {"error": repr(error)}
                print(json.dumps(answer), flush=True)
        finally:
            with contextlib.suppress(DisposedException):
                desktop.terminate()


if __name__ == "__main__":
    main(*sys.argv[1:])
