"""The key under which a step's typed mark is stored. It changes only with that step's work."""

from xlbuild.classroom.assigning import AssignedGrade
from xlbuild.classroom.grades import Mark
from xlbuild.classroom.typed_marks import TypedMarks
from xlbuild.data.cells import text_of


def find_step_key(typed_marks: TypedMarks, assigned: AssignedGrade, mark: Mark) -> str:
    assert assigned.counted is not None
    work = _describe_work(mark, assigned.counted.digest)
    key = typed_marks.key(assigned.grade.id, mark.item, work)
    if key in typed_marks.entries:
        return key
    return _find_first_format_key(typed_marks, assigned, mark, work) or key


def _describe_work(mark: Mark, file_digest: str) -> str:
    if mark.question is not None and mark.found:
        return mark.found
    if mark.verdict == "review" and not mark.found:  # the grader cannot tell what the work is
        return file_digest
    return f"{mark.verdict}: {mark.found} {mark.other_work}"


def _find_first_format_key(
    typed_marks: TypedMarks, assigned: AssignedGrade, mark: Mark, work: str
) -> str | None:
    """The first format keyed any step but an answered question by the digests of whole files."""
    grade = assigned.grade
    for file in assigned.readable:
        key = typed_marks.key(grade.id, mark.item, file.digest)
        if key in typed_marks.entries and any(
            other.item == mark.item and _describe_work(other, file.digest) == work
            for other in file.marks
        ):
            return key
    # With several files, only the row itself says which one's work was marked.
    key = typed_marks.key(grade.id, mark.item, grade.digest)
    entry = typed_marks.entries.get(key)
    is_blank_answer = mark.question is not None and not mark.found  # its row shows a placeholder
    is_same_work = entry and (is_blank_answer or text_of(entry.about[2]) == text_of(mark.found))
    return key if is_same_work else None
