"""The options that describe a lesson, which `build`, `new` and `class` share."""

import re
from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from collections.abc import Sequence
from typing import Any, cast

from xlbuild.lesson.options import Options, split_labels, split_list

TAKE_CODES = ("--missing", "--not-missing", "--event")


def _pair(text: str) -> tuple[str, str]:
    column, _, level = text.partition("=")
    if not (column and level):
        raise ArgumentTypeError("expected COLUMN=LEVEL, such as ses=low")
    return column, level


def _order(text: str) -> tuple[str, list[str]]:
    column, _, levels = text.partition("=")
    if not (column and levels):
        raise ArgumentTypeError("expected COLUMN=LEVELS, such as ses=low,middle,high")
    return column, split_list(levels)


def _labels(text: str) -> tuple[str, dict[str, str]]:
    column, _, entries = text.partition("=")
    labels = split_labels(entries)
    if not (column and labels):
        raise ArgumentTypeError("expected COLUMN=VALUE:LABEL,…, such as race=1:White,2:Black")
    return column, labels


def _row_numbers(text: str) -> list[int]:
    rows = text.replace(",", " ").split()
    if not all(row.isdecimal() and len(row) < 9 for row in rows):
        raise ArgumentTypeError("expected row numbers, such as 5,26")
    return list(map(int, rows))


def add_lesson_options(command: ArgumentParser) -> None:
    add = command.add_argument_group("the model").add_argument
    add("--data", metavar="FILE", help="CSV, text, a spreadsheet, or an SPSS, Stata, SAS or R file")
    add("--outcome", metavar="COL", help="the column to predict, or several columns of counts")
    add("--event", metavar="VALUE", help='the outcome to model: a value, several, or such as ">=7"')
    add(
        "--predictors",
        metavar="A,B",
        type=split_list,
        action="append",
        help='columns or terms, such as "age^2, ln(dose), sex*age"; again for another model',
    )
    add("--sheets", metavar="KINDS", help="such as mle,ols1,compare; xlbuild list names them all")
    add(
        "--trials",
        metavar="COL",
        help="for grouped data: what the outcome is a count or a share of",
    )
    add("--failures", metavar="COL", help="for grouped data: the count of the other outcome")
    add("--weight", metavar="COL", help="for a frequency table: each row's cases; or none")
    add(
        "--against-rest",
        action="store_true",
        default=None,
        help="model the event against all other values",
    )
    add("--categorical", metavar="A,B", help="columns whose numbers are codes for categories")
    add("--numeric", metavar="A,B", help="columns that are measurements, whatever they look like")
    add(
        "--levels",
        metavar="COL=1:A,2:B",
        type=_labels,
        action="append",
        help="labels for a column's values; values with one label are merged",
    )
    add("--order", metavar="COL=A,B", type=_order, action="append", help="the levels' order")
    add(
        "--reference",
        metavar="COL=LEVEL",
        type=_pair,
        action="append",
        help="a reference level, or a multinomial outcome's base",
    )
    add("--holdout", metavar="SHARE", help="rows to test on: such as 30%%, or COL=VALUE")
    add("--holdout-seed", metavar="N", type=int, help="draws other test rows (default: 1)")
    add("--room", metavar="N", type=int, help="how many rows may be added in Excel (default: 100)")
    add = command.add_argument_group("reading the data").add_argument
    add("--data-sheet", metavar="NAME", help="the worksheet that holds it")
    add("--range", metavar="A1:D93", help="the cells that hold it")
    add("--header", action=BooleanOptionalAction, help="whether the first row holds headings")
    add("--decimal", choices=("point", "comma"), help="the decimal mark, where it is in doubt")
    add("--encoding", metavar="NAME", help="the encoding of data or a roster that is not UTF-8")
    add("--skip-rows", metavar="5,26", type=_row_numbers, help="rows of the file to leave out")
    add("--keep-rows", metavar="26", type=_row_numbers, help="rows that only look like totals")
    add("--missing", metavar="999,-9", help="codes for a missing value; or none")
    add("--not-missing", metavar="NA", help="values that only look missing")


def with_codes_attached(arguments: Sequence[str]) -> list[str]:
    """argparse would take a list such as -9,999 for an option."""
    joined: list[str] = []
    for argument in arguments:
        if joined and joined[-1] in TAKE_CODES and re.match(r"-[0-9.]", argument):
            joined[-1] += f"={argument}"
        else:
            joined.append(argument)
    return joined


def lesson_options(arguments: Namespace) -> Options:
    given: dict[str, Any] = {
        name: value
        for name, value in vars(arguments).items()
        if name in Options.__optional_keys__ and value is not None
    }
    for name in given.keys() & {"reference", "levels", "order"}:
        given[name] = dict(given[name])
    if len(given.get("predictors", ())) == 1:
        (given["predictors"],) = given["predictors"]
    return cast(Options, given)
