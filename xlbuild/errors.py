"""The errors that users see, and helpers for wording them."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class XlbuildError(Exception):
    """A refusal whose message says what is wrong, where, and what to do."""


class MachineError(XlbuildError):
    """Something failed on this computer, through no fault of the input."""


class InternalError(XlbuildError):
    """A fault in xlbuild itself."""


def explained(error: BaseException) -> XlbuildError:
    """Any error as one that a user can read, with the original as its cause."""
    if isinstance(error, XlbuildError):
        return error
    shown: XlbuildError
    if isinstance(error, MemoryError):
        shown = MachineError(
            "Memory ran out. Close other programs, or use fewer rows, predictors or sheets."
        )
    elif isinstance(error, OSError):
        shown = MachineError(f"Something failed on this computer: {error}.")
    else:
        shown = InternalError(
            f"This is a fault in xlbuild, at {_place_of(error)}: {summary(error)}. "
            "Please report it."
        )
    shown.__cause__ = error
    return shown


def summary(error: BaseException) -> str:
    return clip(" ".join(f"{type(error).__name__}: {error}".split()), 300).rstrip(":.")


def _place_of(error: BaseException) -> str:
    """The last line of our own code that the error came through."""
    place, step = "an unknown place", error.__traceback__
    while step:
        module = step.tb_frame.f_globals.get("__name__", "")
        if module.startswith("xlbuild."):
            place = f"{module}.{step.tb_frame.f_code.co_qualname}, line {step.tb_lineno}"
        step = step.tb_next
    return place


@contextmanager
def located(where: str) -> Iterator[None]:
    """Say where in the user's input any refusal arose."""
    try:
        yield
    except XlbuildError as error:
        raise type(error)(f"{where}: {error}") from None


@contextmanager
def append_hint(hint: str) -> Iterator[None]:
    """Add `hint`, unless it is empty, as a last line to any refusal."""
    try:
        yield
    except XlbuildError as error:
        if not hint:
            raise
        raise type(error)(f"{error}\n{hint}") from None


def listing(items: Iterable[object], most: int = 12) -> str:
    """Join items with commas, cutting a long list short."""
    words = [str(item) for item in items]
    rest = f" and {len(words) - most:,} more" if len(words) > most else ""
    return ", ".join(words[:most]) + rest


def quoted(items: Iterable[object], most: int = 12) -> str:
    return listing((f'"{clip(str(item))}"' for item in items), most)


def clip(text: str, most: int = 60) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def suggestion(wrong: str, valid: Iterable[str], most: int = 40) -> str:
    """Name the nearest valid choice, then the choices."""
    import difflib

    choices = {choice.casefold(): choice for choice in valid}
    near = difflib.get_close_matches(wrong.casefold()[:200], choices, n=1, cutoff=0.5)
    guess = f'Did you mean "{choices[near[0]]}"? ' if near else ""
    return f"{guess}The choices are: {listing(choices.values(), most) or 'none'}."
