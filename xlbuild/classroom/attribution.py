"""Whose name or id a submission's path carries, as learning platforms write them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from enum import IntEnum
from itertools import pairwise, permutations
from typing import NamedTuple

from xlbuild.stored.class_file import Classroom, Student

UNSPACED_SCRIPTS = (
    *("CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "HANGUL"),
    *("THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN"),
)
ACCENTS_AND_APOSTROPHES = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f'’]")
# Anything shorter could be there by chance, like the 2 in "copy (2)" or the max in "max ll".
TELLING_NUMBER, TELLING_ID, TELLING_LONE_NAME, TELLING_UNSPACED = 5, 3, 5, 2


class _Weight(IntEnum):
    FAINT = 0
    NAME = 1
    ID = 2


class _Sign(NamedTuple):
    student: Student
    text: str
    weight: _Weight
    is_whole: bool = True
    """False for a name with a part left out."""

    @property
    def strength(self) -> tuple[_Weight, int, bool]:
        letters = len(self.text.replace(" ", "")) if self.weight is _Weight.NAME else 0
        return self.weight, letters, self.is_whole


class _Sighting(NamedTuple):
    sign: _Sign
    start: int
    end: int

    def overlaps(self, other: _Sighting) -> bool:
        return self.start < other.end and other.start < self.end

    def is_part_of(self, other: _Sighting) -> bool:
        is_shorter = self.end - self.start < other.end - other.start
        return is_shorter and other.start <= self.start and self.end <= other.end


class Register:
    def __init__(self, classroom: Classroom) -> None:
        self._lesson = words_in(classroom.name)
        self._signs: dict[str, list[_Sign]] = defaultdict(list)
        for student in classroom.students:
            for sign in (*self._id_signs(student), *_name_signs(student)):
                self._signs[sign.text].append(sign)
        self._longest = max(map(len, self._signs), default=0)

    def named_in(self, label: str, owner: Student | None = None) -> list[Student]:
        """The best matches. Given the workbook's owner, its own file name is no sign at all."""
        seen = self._sightings(" ".join(words_in(label)))
        if owner:
            given = [one for one in seen if one.sign.text == self._file_name(owner)]
            seen = [one for one in seen if not any(map(one.overlaps, given))]
            seen = [one for one in seen if one.sign.weight is not _Weight.FAINT]
        # The lee in "Ann Lee" is no sign of the student whose id is lee...
        signs = [one.sign for one in seen if not any(map(one.is_part_of, seen))]
        # ...nor is a lee that stands alone, where Ann Lee is known to be meant.
        meant = [sign.student for sign in signs if sign.weight is not _Weight.FAINT]
        if owner:
            meant.append(owner)
        signs = [sign for sign in signs if not _is_anothers_word(sign, meant)]
        best = max((sign.strength for sign in signs), default=None)
        named = {sign.student.id: sign.student for sign in signs if sign.strength == best}
        return list(named.values())

    def _sightings(self, text: str) -> list[_Sighting]:
        edges = _word_edges(text)
        return [
            _Sighting(sign, start, end)
            for at, start in enumerate(edges, 1)
            for end in edges[at : at + self._longest]
            for sign in self._signs.get(text[start:end], [])
        ]

    def _file_name(self, student: Student) -> str:
        return " ".join(self._lesson + words_in(student.stem))

    def _id_signs(self, student: Student) -> Iterator[_Sign]:
        yield _Sign(student, self._file_name(student), _Weight.ID)
        for spelling in dict.fromkeys([student.id, student.stem]):
            words = words_in(spelling)
            in_every_file_name = set(words) <= {*self._lesson, "xlsx"}
            telling = _is_telling("".join(words), TELLING_ID) and not in_every_file_name
            yield _Sign(student, " ".join(words), _Weight.ID if telling else _Weight.FAINT)


def _name_signs(student: Student) -> Iterator[_Sign]:
    name = words_in(student.name)
    if not name or name[-1].isdigit():
        yield _Sign(student, " ".join(name), _Weight.FAINT)
    elif len(name) == 1:
        telling = _is_telling(name[0], TELLING_LONE_NAME)
        yield _Sign(student, name[0], _Weight.NAME if telling else _Weight.FAINT)
    else:
        whole = [name[at:] + name[:at] for at in range(len(name))]
        without_initials = [word for word in name if len(word) > 1]
        for words in [*whole, *map(list, permutations(without_initials, 2))]:
            for joint in (" ", ""):
                yield _Sign(student, joint.join(words), _Weight.NAME, words in whole)


def _is_anothers_word(sign: _Sign, students: list[Student]) -> bool:
    others = (student for student in students if student.id != sign.student.id)
    return any(sign.text in _parts_of(other.name) for other in others)


def _parts_of(name: str) -> list[str]:
    words = words_in(name)
    return words if len(words) > 1 else []


def _is_telling(word: str, letters: int) -> bool:
    if word.isdigit():
        return len(word) >= TELLING_NUMBER
    return len(word) >= (TELLING_UNSPACED if any(map(_is_unspaced, word)) else letters)


def words_in(text: str) -> list[str]:
    bare = ACCENTS_AND_APOSTROPHES.sub("", unicodedata.normalize("NFKD", text).casefold())
    composed = unicodedata.normalize("NFC", bare)
    return "".join(one if _is_in_a_word(one) else " " for one in composed).split()


def _is_in_a_word(character: str) -> bool:
    """Many scripts write their vowels as marks, which are not letters."""
    return character.isalnum() or unicodedata.category(character).startswith("M")


def _is_unspaced(character: str) -> bool:
    return unicodedata.name(character, "").startswith(UNSPACED_SCRIPTS)


def _word_edges(text: str) -> list[int]:
    """Where a word may start or end: anywhere at all, in a script that has no spaces."""
    inner = [
        at
        for at, pair in enumerate(pairwise(text), 1)
        if " " in pair or any(map(_is_unspaced, pair))
    ]
    return [0, *inner, len(text)] if text else []
