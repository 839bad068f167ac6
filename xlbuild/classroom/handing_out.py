"""The way from the class folder to the students, on their learning platform."""

from pathlib import Path, PurePosixPath

from xlbuild.classroom.platforms.known import PLATFORMS
from xlbuild.classroom.roster import link
from xlbuild.classroom.tables import zip_bytes
from xlbuild.errors import listing
from xlbuild.stored.class_file import Classroom
from xlbuild.system.files import read_file

HANDOUT_ZIP = "handout.zip"


class HandingOut:
    def __init__(self, room: Classroom, folder: Path) -> None:
        self._room, self._folder = room, folder
        self._platform = PLATFORMS[room.roster.platform] if room.roster else None
        self._members = link(room.students, room.roster) if room.roster else {}
        self._in_zip: dict[str, str] = {}
        for student in room.students:
            if self._platform and student.id in self._members and not room.everyone:
                file = room.workbook_name(student, is_key=False)
                member = self._members[student.id]
                if name := self._platform.handout_name(member, PurePosixPath(file).name):
                    self._in_zip[name] = file
        self.zip_name = HANDOUT_ZIP if self._in_zip else None
        self.place = folder / (self.zip_name or "students")
        if room.everyone:
            self.place = folder / room.workbook_name(room.everyone, is_key=False)

    def write_zip(self, stage: Path) -> None:
        """From the workbooks that are about to move into place, and those that stay as they are."""
        files = {
            name: read_file((stage if (stage / file).exists() else self._folder) / file)
            for name, file in self._in_zip.items()
        }
        if self.zip_name:
            (stage / self.zip_name).write_bytes(zip_bytes(files))

    def notes(self) -> list[str]:
        notes = []
        if self._platform and self._platform.lists_teachers:
            notes.append("A list of participants has the teachers too. They need hand in nothing.")
        unlisted = [one.id for one in self._room.students if one.id not in self._members]
        if self._platform and unlisted:
            notes.append(
                f"The {self._platform.title} export does not list {listing(unlisted)}, so no file "
                "for it will either, until you give a newer export."
            )
        return notes

    def how_to_hand_out(self) -> str:
        if self._room.everyone:
            return (
                f"Attach {self.place} to the assignment. You may first reword or decorate it, but "
                "leave its data and formulas as they are."
            )
        if self._platform:
            return self._platform.handout_advice(self.place, self._room.name)
        return f"Give each student their own file from {self.place}."

    def advice(self) -> list[str]:
        room, hand_out = self._room, self.how_to_hand_out()
        wanted, options = "all the submissions", ""
        if self._platform or not room.students:  # it knows who is excused, late or marked by then
            wanted, options = f"{wanted} and a new export,", " --roster EXPORT.csv"
        if self._platform and self._platform.dates_files:
            options += ' --due "YYYY-MM-DD HH:MM"'
        command = f"xlbuild grade {self._folder} SUBMISSIONS.zip{options} -o {self._folder}-marks"
        return [hand_out, f"After the deadline, download {wanted} and run: {command}"]
