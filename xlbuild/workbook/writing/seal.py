"""Lets a workbook show that nobody has saved it since xlbuild wrote it.

A document property holds a digest of the package's table of contents. Saving rewrites the parts
and keeps the property, so the two no longer agree.
"""

import hashlib
import zipfile
from pathlib import Path

PROPERTY = "xlbuild"
PART = "docProps/custom.xml"
PLACEHOLDER = b"unsealed"


def digest(package: zipfile.ZipFile) -> bytes:
    parts = [(i.filename, i.CRC, i.file_size) for i in package.infolist() if i.filename != PART]
    return hashlib.sha256(repr(parts).encode()).hexdigest().encode()


def is_intact(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as package, package.open(PART) as properties:
            return digest(package) in properties.read(10_000)
    except zipfile.BadZipFile, KeyError, RuntimeError, NotImplementedError:
        return False
