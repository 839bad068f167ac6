"""Reading users' files, and naming ours."""

import re
from pathlib import Path

from xlbuild import limits
from xlbuild.errors import XlbuildError


def read_file(path: Path, limit: int = limits.FILE_BYTES) -> bytes:
    try:
        limits.enforce(path.stat().st_size, limit, f"Bytes in {path}", "Use a smaller file.")
        with path.open("rb") as file:
            return file.read()
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", error)
        raise XlbuildError(f"Cannot read {path}: {reason}. Check the path.") from None


def safe_name(text: str) -> str:
    """Text as part of a file name that is legal everywhere and cannot leave its folder."""
    return re.sub(r"[^\w.@+-]+", "_", text).strip(".") or "_"
