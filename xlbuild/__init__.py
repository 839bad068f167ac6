"""Excel workbooks for teaching logistic regression."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from xlbuild.errors import InternalError, MachineError, XlbuildError

if TYPE_CHECKING:
    from xlbuild.commands.build import build, build_lessons, lessons
    from xlbuild.commands.check import check
    from xlbuild.commands.class_set import build_class
    from xlbuild.commands.grade import grade
    from xlbuild.commands.names import names
    from xlbuild.commands.new import new_template
    from xlbuild.commands.verify import verify

__version__ = "0.3.0"
__all__ = [
    "InternalError",
    "MachineError",
    "XlbuildError",
    "build",
    "build_class",
    "build_lessons",
    "check",
    "grade",
    "lessons",
    "names",
    "new_template",
    "verify",
]

# Imported on first use, so that --help does not wait for NumPy.
_HOMES = {
    "build": "commands.build",
    "build_lessons": "commands.build",
    "lessons": "commands.build",
    "names": "commands.names",
    "verify": "commands.verify",
    "new_template": "commands.new",
    "check": "commands.check",
    "build_class": "commands.class_set",
    "grade": "commands.grade",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'xlbuild' has no attribute {name!r}")
    return getattr(import_module(f"xlbuild.{_HOMES[name]}"), name)
