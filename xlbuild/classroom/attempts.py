"""Orders one student's files into attempts: by the sets given, then by what the platform says."""

from collections.abc import Iterable
from datetime import datetime
from pathlib import PurePosixPath
from typing import NamedTuple

from xlbuild.classroom.grades import MarkedFile
from xlbuild.classroom.platforms.platform import Receipt
from xlbuild.classroom.submissions import Submission


class ReceivedFile(NamedTuple):
    submission: Submission
    marked: MarkedFile
    receipt: Receipt | None = None

    @property
    def label(self) -> str:
        return self.submission.label

    @property
    def is_readable(self) -> bool:
        return bool(self.marked.marks)

    @property
    def order(self) -> tuple[int, datetime, int]:
        """The set's index, then the platform's time, then its upload number."""
        receipt = self.receipt or Receipt()
        return self.submission.batch, receipt.when or datetime.min, receipt.upload_number


def split_repeats(
    attempts: Iterable[list[ReceivedFile]],
) -> tuple[list[list[ReceivedFile]], list[ReceivedFile]]:
    """Return the attempts that bring something new, and the files that only repeat earlier ones.

    A platform's second download holds the earlier files again. Taken for new attempts, they would
    displace a correction that was e-mailed in between.
    """
    new_attempts, repeats, seen = [], [], set[tuple[str, datetime, str]]()
    for attempt in attempts:
        kept = [file for file in attempt if _get_identity(file) not in seen]
        if any(file.receipt for file in kept):  # the student added to what the platform holds
            kept = attempt
        if kept:
            new_attempts.append(kept)
        repeats += [file for file in attempt if file not in kept]
        seen.update(map(_get_identity, attempt))
    return new_attempts, repeats


def _get_identity(file: ReceivedFile) -> tuple[str, datetime, str]:
    return PurePosixPath(file.label).name, file.order[1], file.marked.digest


def group_attempts(files: Iterable[ReceivedFile]) -> list[list[ReceivedFile]]:
    """Return each attempt's files, the earliest attempt first."""
    attempts: list[list[ReceivedFile]] = []
    for file in sorted(files, key=lambda file: file.order):
        if attempts and _continues_attempt(file, attempts[-1]):
            attempts[-1].append(file)
        else:
            attempts.append([file])
    return attempts


def _continues_attempt(file: ReceivedFile, attempt: list[ReceivedFile]) -> bool:
    if file.order[:2] != attempt[0].order[:2]:
        return False
    if not (file.receipt and file.receipt.upload_number):
        return True
    # Every file has an upload number of its own, also within one attempt. But an attempt has no
    # two files of one name, and is late or on time as a whole.
    receipts = [other.receipt for other in attempt if other.receipt]
    return all(
        receipt.original_name != file.receipt.original_name
        and receipt.is_late == file.receipt.is_late
        for receipt in receipts
    )
