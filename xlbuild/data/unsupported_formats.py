"""Recognises the native files of programs that xlbuild has no reader for."""

import sys
from pathlib import Path

from xlbuild.errors import XlbuildError
from xlbuild.workbook.reading.archive import open_package

PROGRAMS_BY_SUFFIX = {
    **dict.fromkeys((".mpx", ".mpj", ".mwx", ".mtw"), "Minitab"),
    ".jmp": "JMP",
    ".omv": "jamovi",
    ".jasp": "JASP",
    ".numbers": "Numbers",
}
MINITAB_ZIP_MEMBERS = ("project_metadata", "sheet_metadata")


def reject_unsupported_format(content: bytes, name: str) -> None:
    """Raise an error that names the program and how to export. Plain text is always accepted."""
    program = PROGRAMS_BY_SUFFIX.get(Path(name).suffix.lower())
    if content.startswith(b"PK\x03\x04") and _is_minitab_archive(content, name):
        program = "Minitab"
    if program and b"\0" in content:
        command = "File > Save Worksheet As" if program == "Minitab" else "File > Export"
        raise XlbuildError(
            f"{name} is a {program} file, which xlbuild cannot read. Open it in {program}, and "
            f"export the data as CSV or .xlsx with {command}."
        )


def _is_minitab_archive(content: bytes, name: str) -> bool:
    member_names = open_package(content, name, limit=sys.maxsize).namelist()
    return any(member.lstrip("/").startswith(MINITAB_ZIP_MEMBERS) for member in member_names)
