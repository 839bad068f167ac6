"""Looks inside a zipped workbook before anything unpacks it."""

import io
import zipfile

from xlbuild import limits
from xlbuild.errors import XlbuildError

COMPOUND_FILE = bytes.fromhex("d0cf11e0a1b11ae1")
ENCRYPTED_STREAM = "EncryptedPackage".encode("utf-16-le")


class ProtectedError(XlbuildError):
    """The workbook needs a password."""


class EngineRefusedError(XlbuildError):
    """The file's XML is whole, so it may be sound for all that the engine would not load it."""


def refuse_if_protected(content: bytes, name: str) -> None:
    if content.startswith(COMPOUND_FILE) and ENCRYPTED_STREAM in content:
        raise needs_password(name)


def needs_password(name: str) -> ProtectedError:
    return ProtectedError(f"{name} is protected by a password. Save a copy without one.")


def open_package(content: bytes, name: str, limit: int = limits.UNPACKED_BYTES) -> zipfile.ZipFile:
    refuse_if_protected(content, name)
    try:
        package = zipfile.ZipFile(io.BytesIO(content))
    except zipfile.BadZipFile, NotImplementedError, ValueError:
        raise damaged(name) from None
    unpacked = sum(part.file_size for part in package.infolist())
    limits.enforce(unpacked, limit, f"Bytes in {name} once unpacked", "Use a smaller file.")
    return package


def damaged(name: str) -> XlbuildError:
    return XlbuildError(f"{name} is damaged, or is not an .xlsx workbook. Save it again as .xlsx.")
