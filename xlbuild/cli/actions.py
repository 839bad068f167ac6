"""What each command does. Each returns its exit status; its docstring is its help."""

import sys
from argparse import Namespace
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path

import xlbuild
from xlbuild.cli import show
from xlbuild.cli.options import lesson_options
from xlbuild.system.progress import Progress

FINE, FOUND_FAULTS = 0, 1
LONG_FILE_BYTES = 50_000


def build(given: Namespace) -> int:
    """Write a student workbook and its solved key."""
    options = lesson_options(given)
    if given.lesson is None and not options:
        with _head_start("xlbuild.commands.build"), _progress("Lessons", counts=True) as progress:
            every = xlbuild.build_lessons(output=given.output, force=given.force, progress=progress)
        show.result(every, given.json, show.builds)
    else:
        is_long = _size_of(given.data) > LONG_FILE_BYTES
        head_start = _head_start("xlbuild.commands.build") if is_long else nullcontext()
        with head_start, _progress("Building") as progress:
            made = xlbuild.build(
                given.lesson, output=given.output, force=given.force, progress=progress, **options
            )
        show.result(made, given.json, show.build)
    return FINE


def _size_of(file: str | None) -> int:
    with suppress(OSError, ValueError):  # the build itself will say what is wrong
        return Path(file).stat().st_size if file else 0
    return 0


def _head_start(module: str) -> AbstractContextManager[None]:
    from xlbuild.system.workers import head_start  # not for `--help` to wait for

    return head_start(module)


def _progress(what: str, counts: bool = False) -> AbstractContextManager[Progress]:
    from xlbuild.cli.progress import shown

    return shown(what, counts)


def list_lessons(given: Namespace) -> int:
    """List the built-in lessons and the kinds of sheet."""
    show.result(xlbuild.lessons(), given.json, show.lessons)
    return FINE


def names(given: Namespace) -> int:
    """List every name that a lesson's formulas can use, with its value."""
    show.result(xlbuild.names(given.lesson, **lesson_options(given)), given.json, show.names)
    return FINE


def verify(given: Namespace) -> int:
    """Recalculate one of our workbooks and compare it with a fresh fit."""
    with _progress("Verifying") as progress:
        verdict = xlbuild.verify(given.book, progress=progress)
    show.result(verdict, given.json, show.verdict)
    return FINE if verdict.sound else FOUND_FAULTS


def new(given: Namespace) -> int:
    """Write a short template to edit, for your own data."""
    made = xlbuild.new_template(
        given.template, based_on=given.based_on, force=given.force, **lesson_options(given)
    )
    show.result(made, given.json, show.new_template)
    return FINE


def class_set(given: Namespace) -> int:
    """Write a workbook and a key for each student, on data of their own."""
    with _head_start("xlbuild.classroom.handouts"), _progress("Students", counts=True) as progress:
        made = xlbuild.build_class(
            given.lesson,
            output=given.output,
            roster=given.roster,
            students=given.students,
            level=given.level,
            draw=given.draw,
            seed=given.seed,
            add_students=given.add_students,
            remove=given.remove or (),
            force=given.force,
            progress=progress,
            **lesson_options(given),
        )
    show.result(made, given.json, show.class_set)
    return FINE


def grade(given: Namespace) -> int:
    """Mark a class's workbooks, and write grades, feedback and the file to upload."""
    with _progress("Files", counts=True) as progress:
        graded = xlbuild.grade(
            given.folder,
            given.submissions,
            output=given.output,
            roster=given.roster,
            encoding=given.encoding,
            column=given.column,
            out_of=given.out_of,
            due=given.due,
            add_students=given.add_students,
            force=given.force,
            progress=progress,
        )
    show.result(graded, given.json, show.grading)
    return FINE


def check(given: Namespace) -> int:
    """Check any Solver workbook for its optimum and the usual faults."""
    with _progress("Checking") as progress:
        outcome = xlbuild.check(
            given.book,
            objective=given.objective,
            changing=given.changing,
            goal=given.goal,
            progress=progress,
        )
    show.result(outcome, given.json, show.check)
    return FINE if outcome.ok else FOUND_FAULTS


def web(given: Namespace) -> int:
    """Do all of this on a page in your browser."""
    from xlbuild.web.server import LocalServer

    with LocalServer(given.folder, given.port) as server:
        show.result({"address": server.address, "folder": server.folder}, given.json, show.page)
        sys.stdout.flush()
        if not given.no_browser:
            server.open_in_browser()
        server.run()
    return FINE


def export(given: Namespace) -> int:
    """Write out the wording, to translate, or the templates' JSON Schema."""
    from xlbuild.commands.new import export_file

    export_file(given.what, Path(given.file), given.force)
    show.result(given.file, given.json, lambda file: print(f"Wrote {file}"))
    return FINE
