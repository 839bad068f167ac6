"""What the commands print."""

from collections import Counter
from collections.abc import Callable, Mapping
from itertools import groupby
from typing import TYPE_CHECKING

from xlbuild.errors import listing

if TYPE_CHECKING:
    from xlbuild.commands.build import Build, LessonInfo
    from xlbuild.commands.check import Check
    from xlbuild.commands.class_set import ClassSet
    from xlbuild.commands.grade import Grading
    from xlbuild.commands.names import NameList
    from xlbuild.commands.new import NewTemplate
    from xlbuild.commands.verify import Verdict

MOST_ROWS_LISTED = 50


def result[Result](value: Result, as_json: bool, in_words: Callable[[Result], None]) -> None:
    if as_json:
        import json

        import msgspec

        print(json.dumps(msgspec.to_builtins(value, enc_hook=str), indent=2))
    else:
        in_words(value)


def builds(results: list[Build]) -> None:
    for one in results:
        build(one)
        print()


def build(made: Build) -> None:
    print(f"Lesson: {made.lesson}")
    if made.event:
        print(f"Modelled: {made.event}\nRows used: {made.rows:,}")
    if rows := made.rows_left_out:
        which = listing(rows, MOST_ROWS_LISTED)
        if len(rows) > MOST_ROWS_LISTED:
            which += " (--json lists all)"
        print(f"Rows left out for a missing value: {len(rows):,} (in the file: {which})")
    for model in made.models:
        family = "" if model.family == "logit" else f" ({model.family})"
        print(f"Model {model.name}{family}, log likelihood {model.log_likelihood:.6f}")
        _columns([(name, f"{value: .8g}") for name, value in model.coefficients.items()])
    _notes(made.notes)
    for number, one in enumerate(made.questions, 1):
        answer = "in words, for you to mark" if one.answer is None else _shown(one.answer)
        print(f"Question {number}: {' '.join(one.question.split())}\n  Answer: {answer}")
    if made.key == made.student:
        print(f"Workbook: {made.student}")
    else:
        print(f"Student copy: {made.student}\nKey: {made.key}")


def names(offered: NameList) -> None:
    for sheet, own in groupby(offered, lambda one: one.sheet):
        print(f"{sheet}:")
        _columns([(one.name, f"{_shown(one.value):>12}  {one.meaning}") for one in own])
    _notes(list(offered.notes))


def verdict(found: Verdict) -> None:
    if not found.sound:
        print("Not sound. The first wrong cells:", *found.problems, sep="\n  ")
    elif not found.sheets:
        print("Sound. It has nothing for Solver to do.")
    elif found.solved:
        print("Sound, and solved: every Solver sheet is at its maximum.")
    else:
        waiting = [sheet for sheet, solved in found.sheets.items() if not solved]
        print(f"Sound, and not solved: Solver is still to run on {listing(waiting)}.")


def lessons(known: list[LessonInfo]) -> None:
    from xlbuild.sheets.catalogue import KINDS

    print("Lessons:")
    _columns(
        [
            (one.name, one.title if one.offline else f"{one.title} (downloads its data)")
            for one in known
        ]
    )
    print(f"Kinds of sheet: {', '.join(KINDS)}")


def new_template(made: NewTemplate) -> None:
    if made.columns:
        print("Columns:")
        _columns([(column.name, column.holds) for column in made.columns])
    _notes(made.notes)
    print(f"Wrote {made.path}. Edit it in any text editor, then run: xlbuild build {made.path}")


def class_set(made: ClassSet) -> None:
    _notes(made.notes)
    print(f"Students: {made.students:,}, at level {made.level}. Written now: {made.written:,}.")
    print(f"Hand out: {made.handout}\nKeys: {made.folder / 'keys'}")
    print(
        f"Answers: {made.answers}\nKeep {made.folder}, and keep it from students: grading needs it."
    )
    _next_steps(made.next_steps)


def grading(done: Grading) -> None:
    counts = Counter(grade.status.value for grade in done.grades)
    _columns([(status, f"{count:,}") for status, count in counts.most_common()])
    for grade in done.grades:
        for reason in grade.not_marked:
            print(f"To review, for {grade.id}: {reason}")
    if late := [grade.id for grade in done.grades if grade.is_late]:
        print(f"Late, with nothing taken off: {listing(late, MOST_ROWS_LISTED)}")
    for grade in done.grades:
        for evidence in grade.evidence:
            print(f"To know, about {grade.id}: {evidence}")
    if done.unmatched:
        files = (f"{label} ({kind})" for label, kind in done.unmatched.items())
        print(f"Not tied to any student: {listing(files)}")
    print(f"Grades: {done.table}\nGradebook: {done.gradebook}\nFeedback: {done.feedback}")
    print(f"Marking: {done.marking}")
    _notes(done.notes)
    _next_steps(done.next_steps)


def _next_steps(steps: list[str]) -> None:
    print("Next:", *(f"{number}. {step}" for number, step in enumerate(steps, 1)), sep="\n  ")


def page(place: Mapping[str, object]) -> None:
    print(f"The page is at {place['address']}\nYour work is kept in {place['folder']}")
    print("Keep this window open while you use the page. Press Ctrl+C here to stop.")


def check(outcome: Check) -> None:
    for sheet in outcome.sheets:
        if sheet.at_optimum is None:
            print(f"{sheet.sheet}: could not judge: {sheet.unchecked or 'see below.'}")
        else:
            standing = "at its optimum" if sheet.at_optimum else "NOT at its optimum"
            print(f"{sheet.sheet}: {sheet.objective} is {sheet.value:.8g}, {standing}.")
        for finding in sheet.findings:
            print(f"  {finding.message}")
        for note in sheet.notes:
            print(f"  Note: {note.message}")
    if outcome.verdict == "passed":
        print("No faults found.")
    elif outcome.verdict == "passed_with_notes":
        print("It passes only if you meant what the notes say.")


def _shown(value: object) -> str:
    return f"{value:.6g}" if isinstance(value, float) else str(value)


def _columns(rows: list[tuple[str, str]]) -> None:
    width = min(40, max(len(left) for left, _ in rows))
    for left, right in rows:
        print(f"  {left:<{width}}  {right}")


def _notes(notes: list[str]) -> None:
    for note in notes:
        print(f"Note: {note}")
