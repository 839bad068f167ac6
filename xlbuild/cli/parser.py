"""The commands' arguments and help."""

from argparse import ArgumentParser, RawDescriptionHelpFormatter
from collections.abc import Callable
from typing import Any

from xlbuild import __version__
from xlbuild.cli import actions
from xlbuild.cli.options import add_lesson_options

EXAMPLES = {
    "build": [
        "build",
        "build schield",
        "build --data grades.csv --outcome passed --predictors hours,gpa",
        'build --data grades.csv --outcome passed --predictors "hours*section, gpa"',
        "build my-lesson.toml --sheets mle,classify -o week5",
    ],
    "web": ["web"],
    "list": ["list"],
    "names": ["names my-lesson.toml"],
    "verify": ["verify output/penguins-key.xlsx"],
    "new": ["new my-lesson.toml --data grades.csv", "new mine.toml --from schield"],
    "class": [
        "class penguins --roster roster.csv -o week5",
        "class my-lesson.toml --students 30 --level formulas -o week6",
        "class my-lesson.toml --draw same -o week7",
    ],
    "grade": [
        "grade week5 submissions.zip -o week5-marks",
        'grade week5 submissions.zip --roster export.csv --column "Week 5" -o week5-marks',
    ],
    "check": ["check my-own-solver-sheet.xlsx", "check fit.xlsx --objective J5 --changing J1:J3"],
    "export": ["export wording spanish.toml", "export schema lesson.schema.json"],
}
ROSTER = "an export from Moodle, Canvas, Blackboard or Brightspace, or a table of id and name"
ADD_STUDENTS = "accept a roster that has few or none of the class's students"
LESSON = "a built-in lesson or a .toml template"


def _help(description: str | None, examples: list[str]) -> dict[str, Any]:
    epilog = "examples:" + "".join(f"\n  xlbuild {line}" for line in examples)
    layout = {"formatter_class": RawDescriptionHelpFormatter, "allow_abbrev": False}
    return {"description": description, "epilog": epilog, **layout}


def make_parser() -> ArgumentParser:
    about = "Excel workbooks for teaching logistic regression."
    parser = ArgumentParser("xlbuild", **_help(about, [lines[0] for lines in EXAMPLES.values()]))
    parser.add_argument("--version", action="version", version=f"xlbuild {__version__}")
    choices = parser.add_subparsers(title="commands", metavar="COMMAND")

    def command(name: str, run: Callable[..., int], writes: bool = False) -> ArgumentParser:
        own = choices.add_parser(name, help=run.__doc__, **_help(run.__doc__, EXAMPLES[name]))
        own.set_defaults(run=run)
        own.add_argument("--json", action="store_true", help="print the result as JSON")
        if writes:
            own.add_argument(
                "--force", action="store_true", help="replace files that others changed"
            )
        return own

    def output(own: ArgumentParser, metavar: str, default: str | None = None) -> None:
        explanation = "the folder to write to"
        if default:
            explanation += f" (default: {default})"
        own.add_argument(
            "-o",
            "--output",
            metavar=metavar,
            default=default,
            required=not default,
            help=explanation,
        )

    build = command("build", actions.build, writes=True)
    build.add_argument(
        "lesson",
        nargs="?",
        metavar="LESSON",
        help=f"{LESSON}; with no lesson and no options, every lesson whose data ships with xlbuild",
    )
    output(build, "DIR", "output")
    add_lesson_options(build)

    command("list", actions.list_lessons)
    names = command("names", actions.names)
    names.add_argument("lesson", nargs="?", metavar="LESSON", help=LESSON)
    add_lesson_options(names)

    command("verify", actions.verify).add_argument("book", metavar="BOOK.xlsx")

    new = command("new", actions.new, writes=True)
    new.add_argument("template", metavar="LESSON.toml", help="the template to write")
    new.add_argument("--from", dest="based_on", metavar="LESSON", help=f"start from {LESSON}")
    add_lesson_options(new)

    class_set = command("class", actions.class_set, writes=True)
    add = class_set.add_argument
    add("lesson", nargs="?", metavar="LESSON", help=LESSON)
    add("--roster", metavar="FILE", help=ROSTER)
    add("--students", metavar="N", type=int, help="a number of students, in place of a roster")
    add(
        "--level",
        choices=("solver", "formulas"),
        help="run Solver (the default), or write the formulas too",
    )
    add(
        "--draw",
        choices=("resample", "simulate", "same"),
        help="each student's rows: resampled (the default), simulated, or the same for all",
    )
    add("--seed", metavar="N", type=int, help="random by default; kept in DIR")
    add("--add-students", action="store_true", help=ADD_STUDENTS)
    add("--remove", metavar="ID", action="append", help="take this student out; again for another")
    output(class_set, "DIR")
    add_lesson_options(class_set)

    grade = command("grade", actions.grade, writes=True)
    grade.add_argument("folder", metavar="DIR", help="the folder that class wrote")
    grade.add_argument(
        "submissions",
        metavar="SUBMISSIONS",
        nargs="+",
        help="a folder or a zip; or several, the latest last",
    )
    output(grade, "OUT")
    add = grade.add_argument
    add("--roster", metavar="FILE", help="a newer export than the one that class was given")
    add("--encoding", metavar="NAME", help="the encoding of that export, such as windows-1250")
    add("--add-students", action="store_true", help=ADD_STUDENTS)
    add("--column", metavar="TITLE", help="the assignment, where the export has several")
    add("--out-of", metavar="N", type=float, help="the maximum mark, where the export has none")
    add(
        "--due",
        metavar="TIME",
        help='such as "2027-01-04 23:59", to flag late Blackboard or Brightspace files',
    )

    add = command("check", actions.check).add_argument
    add("book", metavar="BOOK.xlsx")
    add("--objective", metavar="CELL", help="the cell to optimise, if no Solver model is stored")
    add("--changing", metavar="CELLS", help="the cells that Solver changes, such as J1:J3")
    add("--goal", choices=("max", "min"), help="needed only where the formulas leave it open")

    add = command("web", actions.web).add_argument
    add("--port", metavar="N", type=int, default=0, help="the port (default: any that is free)")
    add("--no-browser", action="store_true", help="only print the address")
    add("--folder", metavar="DIR", help="where it keeps your work (default: ~/xlbuild-work)")

    export = command("export", actions.export, writes=True)
    export.add_argument("what", choices=("wording", "schema"))
    export.add_argument("file", metavar="FILE")
    return parser
