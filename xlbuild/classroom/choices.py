"""The instructor's choice of the workbook that counts, typed in the list of attempts."""

from collections.abc import Iterator
from typing import NamedTuple

from xlbuild.classroom.grades import Attempt, AttemptFile, Grade
from xlbuild.classroom.typed_marks import TypedMarks
from xlbuild.data.cells import key_of
from xlbuild.errors import XlbuildError

USE = "use"
OUTDATED_CHOICE = "You chose a workbook of theirs under Attempts, but their files changed since."


class Option(NamedTuple):
    key: str
    attempt: Attempt
    file: AttemptFile


class AttemptChoice(NamedTuple):
    file_index: int | None
    """Among all the files of the student's attempts. None if no choice applies."""
    doubts: list[str]
    comments: list[str]


def iter_options(grade: Grade, typed_marks: TypedMarks) -> Iterator[Option]:
    """A key covers all the readable workbooks, so a choice lapses when another one arrives."""
    files = [file for attempt in grade.attempts for file in attempt.files]
    digests = " ".join(file.digest for file in files if file.score is not None)
    for attempt in grade.attempts:
        for index, file in enumerate(attempt.files):
            work = f"{attempt.number} {index} {file.label} {digests}"
            yield Option(typed_marks.key(grade.id, "attempt", work), attempt, file)


def resolve_choice(grade: Grade, typed_marks: TypedMarks) -> AttemptChoice:
    options = list(iter_options(grade, typed_marks))
    chosen_index = None
    for index, (key, _, file) in enumerate(options):
        if not (mark := typed_marks.typed(key).mark):
            continue
        error = validate_choice(mark, file.score is not None)
        if not error and chosen_index is not None:
            error = f'"{USE}" stands beside two workbooks of one student. Keep it beside one.'
        if error:
            raise XlbuildError(f"{typed_marks.entries[key].place}: {error}")
        chosen_index = index
    is_outdated = chosen_index is None and typed_marks.find_marked_keys(options[0].key)
    comments = [comment for key, *_ in options if (comment := typed_marks.typed(key).comment)]
    return AttemptChoice(chosen_index, [OUTDATED_CHOICE] if is_outdated else [], comments)


def validate_choice(text: str, is_readable: bool) -> str | None:
    """Return the error message for `text`, typed beside one file, or None if it is valid."""
    if text and not is_readable:
        return "This file cannot be marked, so it cannot be chosen. Empty the cell."
    if text and key_of(text) != USE:
        return f'"{text}" is not a choice. Type "{USE}", or leave the cell empty.'
    return None
