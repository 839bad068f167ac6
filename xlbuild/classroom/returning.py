"""The way back to the learning platform: the file of marks, and the zip of feedback."""

from collections.abc import Mapping
from pathlib import Path

from msgspec.structs import replace

from xlbuild.classroom.feedback import FeedbackWriter, points_text
from xlbuild.classroom.grades import Grade, Status
from xlbuild.classroom.platforms.known import PLATFORMS
from xlbuild.classroom.platforms.platform import Outgoing, Receipt
from xlbuild.classroom.tables import csv_bytes, zip_bytes
from xlbuild.data.cells import key_of
from xlbuild.errors import XlbuildError, listing, quoted, suggestion
from xlbuild.stored.enrolment import GradeColumn, Member, Roster

FEEDBACK_ZIP = "feedback.zip"


class WayBack:
    """`column` is None if the export has none that could take the marks."""

    def __init__(
        self, roster: Roster, wanted: str | None, out_of: float | None, usual: float | None
    ) -> None:
        """`usual` is the template's maximum, which the export's own overrules."""
        self._roster, self.platform = roster, PLATFORMS[roster.platform]
        self.notes: list[str] = []
        self._place = self._choose(wanted)
        self.column = None if self._place is None else roster.columns[self._place]
        if self.column is None and wanted:
            self.column = self.platform.new_column(wanted)
        if self.column:
            self.column = replace(self.column, maximum=self._maximum(self.column, out_of, usual))
        self.upload_name = f"upload-{self.platform.title.lower()}.csv"
        self._going: list[tuple[Grade, Member]] = []

    def is_excused(self, member: Member | None) -> bool:
        return member is not None and self._place in member.excused_from

    def select(self, grades: list[Grade], members: Mapping[str, Member]) -> None:
        """Says, in `notes`, who is left alone though they have a score."""
        left: dict[str, list[str]] = {}
        for grade in (grade for grade in grades if grade.share is not None):
            if reason := self._why_left_alone(grade, members.get(grade.id)):
                left.setdefault(reason, []).append(grade.id)
            else:
                self._going.append((grade, members[grade.id]))
        self.notes += [f"Not in the upload, as {why}: {listing(ids)}." for why, ids in left.items()]
        known = set(members.values())
        if newcomers := [one.id for one in self._roster.members if one not in known]:
            self.notes.append(
                f"On the roster, but never given a workbook: {listing(newcomers)}. To add them, "
                "run xlbuild class again with this roster."
            )

    def upload(self, feedback: FeedbackWriter) -> bytes:
        assert self.column and self.column.maximum
        lines = []
        for grade, member in self._going:
            points = points_text(grade.share or 0, self.column.maximum)
            points = points.replace(".", self._roster.decimal_mark)
            lines.append(Outgoing(member, points, feedback.comment(grade)))
        rows = self.platform.upload(self._roster, self.column, lines)
        return csv_bytes(rows, self._roster.separator)

    def feedback_zip(
        self, lesson: str, workbooks: Mapping[str, bytes], receipts: Mapping[str, list[Receipt]]
    ) -> bytes:
        files, unreached = {}, []
        for grade, member in self._going:
            name = self.platform.feedback_name(
                member, receipts[grade.id], f"{lesson}-feedback.xlsx"
            )
            if name:
                files[name] = workbooks[grade.id]
            elif grade.file:
                unreached.append(grade.id)
        if unreached:
            self.notes.append(
                f"The zip cannot reach {listing(unreached)}, for what they handed in or how it is "
                "named. Send their feedback yourself."
            )
        return zip_bytes(files)

    def advice(self, folder: Path, feedback: Path) -> list[str]:
        if self.column is None:
            more = ", or name a new one with --column and --out-of"
            return [
                "No upload was written, since the export has no column for an assignment. Give a "
                f"newer export with --roster{more if self.platform.takes_new_columns else ''}."
            ]
        if not self._going:
            return ["There is nothing to upload yet."]
        place = folder / FEEDBACK_ZIP if self.platform.takes_feedback else feedback
        upload = self.platform.upload_advice(folder / self.upload_name, self.column)
        return [upload, self.platform.feedback_advice(place)]

    def _choose(self, wanted: str | None) -> int | None:
        columns, platform = self._roster.columns, self.platform
        titles = [column.title for column in columns]
        if platform.has_one_assignment or platform.lists_teachers:
            return 0
        if wanted is not None:
            return self._find(wanted)
        if len(columns) > 1:
            raise XlbuildError(
                f"The {platform.title} export has several assignments. Say which this is with "
                f"--column: {quoted(titles, 40)}."
            )
        if columns and any(member.marked_in for member in self._roster.members):
            raise XlbuildError(
                f'The export\'s one assignment, "{titles[0]}", has marks already. If it is this '
                f'one, give --column "{titles[0]}". If not, give a newer export with --roster.'
            )
        return 0 if columns else None

    def _find(self, wanted: str) -> int | None:
        columns, key = self._roster.columns, key_of(wanted)
        exact = [
            at for at, one in enumerate(columns) if key in map(key_of, (one.title, one.heading))
        ]
        if len(exact) > 1:
            headings = quoted(columns[at].heading for at in exact)
            raise XlbuildError(
                f'Several assignments are called "{wanted}". Give one of {headings}.'
            )
        if exact:
            return exact[0]
        if not self.platform.takes_new_columns:
            raise self._no_such(wanted, "For a new one, give a newer export with --roster.")
        return None

    def _no_such(self, title: str, advice: str) -> XlbuildError:
        hint = suggestion(title, (column.title for column in self._roster.columns))
        return XlbuildError(f'The export has no assignment "{title}". {hint} {advice}')

    def _maximum(self, column: GradeColumn, out_of: float | None, usual: float | None) -> float:
        if self._place is None:
            if out_of is None:
                raise self._no_such(column.title, "To make a new one, give --out-of too.")
            self.notes.append(
                f'"{column.title}" is not in the export, so the import will offer to make it.'
            )
        if column.maximum and out_of and out_of != column.maximum:
            raise XlbuildError(
                f"The export says that this is out of {column.maximum:g}, not {out_of:g}. Leave "
                "--out-of out, or give a newer export with --roster."
            )
        if maximum := column.maximum or out_of or usual:
            return maximum
        raise XlbuildError("The export does not say what this is marked out of. Give --out-of N.")

    def _why_left_alone(self, grade: Grade, member: Member | None) -> str:
        if member is None:
            return "the export does not list them (give a newer one with --roster)"
        if self._place in member.locked_in:
            return f"{self.platform.title} takes no mark for them"
        if grade.status is Status.MISSING and self._place in member.marked_in:
            return "they handed in nothing and have a mark already"
        if grade.status is Status.MISSING and self.platform.lists_teachers:
            return "they handed in nothing and may be teachers"
        return ""
