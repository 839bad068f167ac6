"""Tells our own faults, and this computer's, from a student's. They must never cost marks."""

from collections.abc import Iterator

from ironcalc import WorkbookError

from xlbuild.classroom.grades import MarkedFile
from xlbuild.errors import InternalError, MachineError, XlbuildError, explained, summary
from xlbuild.workbook.engine import UnloadableError, is_panic
from xlbuild.workbook.reading.archive import EngineRefusedError

TOO_MANY_TO_BE_CHANCE = 3


def is_ours(error: XlbuildError) -> bool:
    """Whether a file could not be opened for some reason other than what is in it."""
    return isinstance(error, MachineError | InternalError | EngineRefusedError)


def engine_failure(error: BaseException) -> str:
    """What the engine said, if it was the engine that gave up on a workbook."""
    if isinstance(error, MachineError):
        return ""
    for link in _chain(error):
        is_refusal = isinstance(link, UnloadableError) and isinstance(error, EngineRefusedError)
        if is_refusal or is_panic(link) or (link is error and isinstance(link, WorkbookError)):
            return f"the engine failed: {summary(link)}"
    return ""


def stopped_at(label: str, error: Exception) -> XlbuildError:
    shown = explained(error)
    message = f"Grading stopped at {label}, and nothing was written. {shown}"
    if isinstance(shown, InternalError):
        return InternalError(f"{message} To grade the others now, move that file away.")
    return MachineError(message) if isinstance(shown, MachineError) else XlbuildError(message)


def refuse_if_engine_always_fails(files: list[MarkedFile]) -> None:
    failed = [file for file in files if file.failure]
    if len(failed) >= TOO_MANY_TO_BE_CHANCE and not any(file.marks for file in files):
        raise MachineError(
            f"No workbook could be marked, so nothing was written. With {failed[0].label}, the "
            f"first of {len(failed):,}, {failed[0].failure}. Is memory short? If not, this is a "
            "fault in xlbuild."
        )


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__context__
