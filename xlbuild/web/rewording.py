"""The commands' messages name flags and keys. The page names the control that does the same."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from xlbuild.errors import XlbuildError
from xlbuild.web.controls import name_of


class ControlError(XlbuildError):
    """A refusal of the page's own, which knows its control."""

    def __init__(self, control: str, message: str) -> None:
        super().__init__(message)
        self.control = control


@dataclass
class Refusal:
    message: str
    control: str = ""
    """The name of the one that mends it."""
    is_shown: bool = False
    """Set while a page is rendered, so that one that found no control is still shown somewhere."""

    def show(self) -> str:
        self.is_shown = True
        return self.message


COLUMN = r'"(?P<column>.*?)"'
NAMED = r"(?:\"[^\"]*\"|'[^']*'|\S)+"
# A phrase, the page's words for it, and its control. The first that has a control places a message.
PHRASES: list[tuple[str, str, str]] = [
    (r"(?<=\.toml): extends: it builds", " builds", ""),
    # The model
    (
        r"(?s)^.*?, row (\d+), column (\".*?\"): (\".*?\") is a third value "
        r".* values (\(.*\)), give .*",
        r"The outcome \2 has more than two values \4. Say under “Event” which of them count, or "
        r"use the sheet Multinomial or Ordinal. If \3 in row \1 is a slip, correct it.",
        "outcome/event",
    ),
    (
        r'give --event VALUE --against-rest, --event A,B or --event ">=7"',
        "say under “Event” which of them count",
        "outcome/event",
    ),
    (r"Say with --event VALUE, or with .* template\.", "Choose it under “Event”.", "outcome/event"),
    (r"with --event VALUE --against-rest", "under “Event”", "outcome/event"),
    (r"(?::|, as) --event A,B", " under “Event”", "outcome/event"),
    (r"Give --outcome COLUMN\. .*", "Choose it under “Outcome”.", "outcome/column"),
    (r"Give --outcome COLUMN \(with .*", "Choose them yourself.", "outcome/column"),
    (r"Give --predictors A,B\. .*", "Add a model, and tick them.", "models"),
    (
        r'give --weight (".*?")\. If each row is one case, give --weight none\..*',
        r"choose \1 under “Cases in each row”. If not, choose “One”.",
        "data/weight",
    ),
    (r"give --weight none", "set “Cases in each row” to “One”", "data/weight"),
    (
        r"give it with --failures, not --trials",
        "choose it as “Count of the others”",
        "outcome/trials",
    ),
    (r"with --trials", "under “Out of”", "outcome/trials"),
    (r"with --failures", "under “Count of the others”", "outcome/failures"),
    (r"--trials(?= or|, not both)", "“Out of”", "outcome/trials"),
    (r"--failures(?= or|, not both)", "“Count of the others”", "outcome/failures"),
    (r"--weight(?=, not both)", "“Cases in each row”", "data/weight"),
    (r"give --holdout COLUMN=VALUE", "type column=value under “Rows to test on”", "data/holdout"),
    (r"use --sheets firth", "tick only the sheet Firth", ""),
    (r"use --sheets multinomial", "tick the sheet Multinomial", ""),
    (r"leave such rows out with a filter", "leave such rows out", ""),
    (r'suit the model "0"', "suit a model with no predictor", ""),
    (r'models are called "0"\..*', "models have no predictor. Tick some.", ""),
    # The columns
    (rf"give --categorical {COLUMN}", "set “Treat as” to categories", "variables/{}/type"),
    (rf"(?:give|add) --numeric {COLUMN}", "set its “Treat as” to numbers", "variables/{}/type"),
    (r"name such a column after --categorical", "set such a column's “Treat as” to categories", ""),
    (
        r'with --order "(?P<column>.*)=LOWEST,…,HIGHEST", or with .* template',
        "under the column's “Order”",
        "variables/{}/order",
    ),
    (r"with --levels", "under the column's “Names for values”", ""),
    # Reading the file
    (
        r"Say which with --decimal point (\(.*?\)) or --decimal comma",
        r"Set “Decimal mark” to point \1 or comma",
        "data/decimal",
    ),
    (r'give --missing "((?:\\.|[^"])*)"', r"type \1 under “Codes for missing”", "data/missing"),
    (r"give --missing (\S*[^\s.])", r"type \1 under “Codes for missing”", "data/missing"),
    (
        r'give --not-missing (?:"((?:\\.|[^"])*)"|(\S*[^\s.]))',
        r"type \1\2 under “Values that are not missing”",
        "data/not_missing",
    ),
    (r"with --skip-rows (\d+)", r"by typing \1 under “Rows to leave out”", "data/skip_rows"),
    (r"with --skip-rows", "by its number, under “Rows to leave out”", "data/skip_rows"),
    (r"give --keep-rows (\d+)", r"type \1 under “Rows that are not totals”", "data/keep_rows"),
    (r"(?<=could hold the data): .*, sheet .*\"(?=\. Choose)", "", ""),
    (r"Choose one with --data-sheet", "Choose one under “Worksheet”", "data/sheet"),
    (r"with --range", "under “Cells”", "data/range"),
    (r"Leave out --range, or use a filter", "Empty “Cells”", "data/range"),
    (r"give --header", "set “First row” to headings", "data/header"),
    (r"give --no-header", "set “First row” to data", "data/header"),
    (r"give --encoding utf-16", "type utf-16 under “Encoding”", ""),
    (r"give --encoding", "fill in “Encoding”", ""),
    (r"with --encoding", "under “Encoding”", "data/encoding"),
    (r"Give --data FILE, or file under .* template", "Drop a data file", "data"),
    (r"give (a copy of that file) with --data FILE", r"drop \1 here", "data"),
    (r"Give (a copy of the right file) with --data FILE", r"Drop \1 here", "data"),
    (r"Build it without this\. For a lesson .*", "Remove it.", ""),
    (
        r"cannot make a class set or take a data file\. Run: .*",
        "cannot make a class set.",
        "lesson",
    ),
    # Questions
    (r"(?:Give )?decimals = (\d+), or", r"Set “Decimals” to \1, or", ""),
    (r"(?:Give )?tolerance = ([\d.]+), or", r"Set “Tolerance” to \1, or", ""),
    (r"give share = true", "set “34.3 means 0.343” to yes", ""),
    (r"model_answer is for", "“Model answer” is for", ""),
    (r"with rescale = false under \[settings\]", "by unticking “Round units for Solver”", ""),
    (r"state them, with .* under \[variables.*\]", "untick “Round units for Solver”", ""),
    (r"a label for each value, such as \{.*?\}", "pairs such as 1:White, 2:Black", ""),
    (r"expected int,", "expected a whole number,", ""),
    (r"\[\[questions\]\] in its template", "questions", "lesson"),
    (r"Give some in its template", "Give its questions some", "lesson"),
    # Classes
    (r"Give either --roster FILE or --students N", "Drop a roster, or say how many", "roster"),
    (r"^Students:", "Students:", "students"),
    (r"--students needs", "“Number of students” needs", "students"),
    (r'use draw = "resample"', "choose resampled data", "draw"),
    (r'with draw = "same"', "with the same data for everyone", "draw"),
    (r"with --draw same", "with the same data for everyone", ""),
    (
        r"run this again with the assignment's grading worksheet as --roster",
        "drop the assignment's grading worksheet under “Late students”",
        "",
    ),
    (r"run xlbuild class again with this roster", "drop this roster under “Late students”", ""),
    (r"give --add-students", "press “Add them anyway”", ""),
    (r"To remove a class, delete its folder", "To remove the class, press “Delete this class”", ""),
    # Marks
    (r"Say which this is with --column", "Say which this is under “Assignment”", "column"),
    (r'give --column (".*?")', r"type \1 under “Assignment”", "column"),
    (r"with --column and --out-of", "under “Assignment” and “Out of”", ""),
    (r"--column needs", "“Assignment” needs", "column"),
    (r"Leave --out-of out", "Empty “Out of”", "out_of"),
    (r"Give --out-of N", "Fill in “Out of”", "out_of"),
    (r"give --out-of too", "fill in “Out of” too", "out_of"),
    (r"--out-of needs", "“Out of” needs", "out_of"),
    (r"with --due", "under “Deadline”", ""),
    (r"--due\b", "“Deadline”", "due"),
    (r"grade with --roster and (the .*? worksheet)", r"drop \1 under “Roster”", ""),
    (r"with --roster(?: FILE)?", "under “Roster”", "export"),
    (r"Type the marks in .* run this command again", "See “To mark”", ""),
    # Checking
    (r"with --objective and --changing", "under “Objective” and “Changing cells”", "objective"),
    (rf"--objective ({NAMED}) --changing", r"objective \1, with changing cells", "objective"),
    (r"--changing and --goal need --objective", "Fill in “Objective” too", "objective"),
    (r"give --changing too", "fill in “Changing cells” too", "changing"),
    (r"Give --goal max or --goal min", "Choose a “Goal”", "goal"),
    (r"^--objective", "“Objective”", "objective"),
    (r"^--changing", "“Changing cells”", "changing"),
    # The page chooses its own folders.
    (r"Move it, choose another -o folder, or give --force to replace it", "Move it away", ""),
    (r"[,;] or choose another -o folder", "", ""),
    (r"Choose another -o folder", "Move it away", ""),
]


def in_page_words(message: str, folders: Iterable[Path] = ()) -> Refusal:
    """Files in `folders` go by their names alone, as the page's links do."""
    control = ""
    for folder in folders:
        message = message.replace(f"{folder}{os.sep}", "")
    for phrase, words, own_control in PHRASES:
        if found := re.search(phrase, message):
            control = control or own_control.format(name_of(found.groupdict().get("column", "")))
            message = re.sub(phrase, words, message)
    return Refusal(message, control)
