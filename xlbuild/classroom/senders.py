"""Who handed in each file, and when: by the platform's names for them, or else by any sign."""

from collections import defaultdict
from datetime import datetime
from typing import NamedTuple

from xlbuild.classroom.attribution import Register, words_in
from xlbuild.classroom.platforms.known import PLATFORMS
from xlbuild.classroom.platforms.platform import Platform, Receipt
from xlbuild.classroom.roster import link
from xlbuild.errors import XlbuildError
from xlbuild.stored.class_file import Classroom, Student
from xlbuild.stored.enrolment import Roster


class Sending(NamedTuple):
    students: list[Student]
    """Those whom it may come from."""
    receipt: Receipt | None = None
    is_from_outside: bool = False
    """The platform says that it is from none of them."""
    is_nobodys_work: bool = False


class Senders:
    def __init__(self, room: Classroom, due: datetime | None) -> None:
        self._register, self._due = Register(room), due
        self._roster = room.roster or Roster("", ())
        self._platform = PLATFORMS.get(self._roster.platform)
        self.members = link(room.students, self._roster)
        self._by_number: dict[str, Student] = {}
        self._by_name: dict[str, list[Student]] = defaultdict(list)
        for student in room.students:
            if member := self.members.get(student.id):
                self._by_number[member.number] = student
                self._by_name[_name_key(member.name)].append(student)
        self._by_number.pop("", None)

    def of(self, label: str, owner: Student | None) -> Sending:
        parts, platform = label.replace("\\", "/").split("/"), self._platform
        receipts = (one.receipt(parts) for one in ([platform] if platform else PLATFORMS.values()))
        receipt = next(filter(None, receipts), None)
        if platform and receipt:
            is_test = set(self._roster.not_students).intersection(platform.numbers_in(receipt))
            if receipt.is_platforms_own or is_test:
                return Sending([], is_nobodys_work=True)
            if students := self._named_by(platform, receipt, label):
                return Sending(students, receipt)
            # A number alone cannot be misspelt. The owner may have joined after the export.
            if receipt.number and not receipt.name and (owner is None or owner.id in self.members):
                others = self._register.named_in(label, owner)
                unlisted = [one for one in others if one.id not in self.members]
                return Sending(unlisted, receipt, is_from_outside=not unlisted)
        return Sending(self._register.named_in(label, owner), receipt)

    def is_late(self, student: Student, receipt: Receipt | None) -> bool:
        if receipt and receipt.when and self._due:
            return receipt.when.replace(second=0) > self._due
        member = self.members.get(student.id)
        return bool(receipt and receipt.is_late) or bool(member and member.is_late)

    def _named_by(self, platform: Platform, receipt: Receipt, label: str) -> list[Student]:
        by_name = self._by_name.get(_name_key(receipt.name), []) if receipt.name else []
        numbered = (self._by_number.get(number) for number in platform.numbers_in(receipt))
        student = next(filter(None, numbered), None)
        if by_name and self._by_number and student not in by_name:
            raise XlbuildError(
                f"{label} has another number than the roster gives {by_name[0].name}, so the two "
                "belong to different assignments, and marks would go to the wrong students. Give "
                "this assignment's own grading worksheet with --roster."
            )
        # A group's files carry the group's name and number. Blind marking gives one word.
        if student and (by_name or len(words_in(receipt.name)) <= 1):
            return [student]
        return by_name


def _name_key(name: str) -> str:
    """The same in any order, with or without accents and punctuation."""
    return " ".join(sorted(words_in(name)))
