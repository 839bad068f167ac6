"""Data that a template names by address and checksum: fetched once, then kept."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from xlbuild import limits
from xlbuild.errors import XlbuildError

CACHE_VARIABLE = "XLBUILD_CACHE"
TIMEOUT_SECONDS = 30


def fetch(url: str, sha256: str) -> bytes:
    from platformdirs import user_cache_path

    cached = Path(os.environ.get(CACHE_VARIABLE) or user_cache_path("xlbuild")) / sha256
    with suppress(OSError):
        if checksum(content := cached.read_bytes()) == sha256:
            return content
    content = download(url, sha256)
    with suppress(OSError):  # a cache that cannot be written only costs another download
        cached.parent.mkdir(parents=True, exist_ok=True)
        cached.write_bytes(content)
    return content


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def download(url: str, sha256: str) -> bytes:
    from http.client import HTTPException
    from urllib.request import urlopen

    try:
        with urlopen(url, timeout=TIMEOUT_SECONDS) as response:
            content: bytes = response.read(limits.FILE_BYTES + 1)
    except (OSError, HTTPException, ValueError) as error:
        raise XlbuildError(
            f"This lesson's data does not ship with xlbuild, is not cached yet, and could not be "
            f"downloaded from {url} ({getattr(error, 'reason', error)}). If you are offline, "
            "connect and try again, or give a copy of that file with --data FILE."
        ) from None
    limits.enforce(len(content), limits.FILE_BYTES, f"Bytes at {url}", "Use a smaller file.")
    if checksum(content) != sha256:
        raise XlbuildError(
            f"The file at {url} is not the one that the lesson names: its SHA-256 is "
            f"{checksum(content)}, not {sha256}. Give a copy of the right file with --data FILE."
        )
    return content
