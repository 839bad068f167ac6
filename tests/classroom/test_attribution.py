from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from xlbuild.classroom.attribution import Register
from xlbuild.stored.class_file import Student

NAMES = {
    "lee": "First Learner",
    "alee": "Second Lee",
    "b.lee": "Third Learner",
    "week": "Fourth Learner",
    "c1": "王伟",
    "c2": "王伟明",
    "c3": "학생",
    "c4": "Mononym",
    "c5": "Max",
}


def named(names, label, owner=None):
    students = {key: Student(key, name, key) for key, name in names.items()}
    register = Register(SimpleNamespace(name="week", students=students.values()))
    return [one.id for one in register.named_in(label, students.get(owner))]


@pytest.mark.parametrize(
    ("label", "owner", "expected"),
    [
        ("Second Lee_81_file/week-alee.xlsx", "alee", ["alee"]),
        ("Second Lee_81_file/work.pdf", None, ["alee"]),
        ("Lee final.xlsx", "alee", []),
        ("Lee/week-alee.xlsx", None, ["alee"]),
        ("b.lee_attempt.xlsx", None, ["b.lee"]),
        ("First Learner_81_file/week-alee.xlsx", "alee", ["lee"]),
        ("week-lee.xlsx", "alee", ["lee"]),
        ("lee_attempt_week-c1.xlsx", "c1", ["lee"]),
        ("week 5.xlsx", "c1", []),
        ("王伟_81_file/week-lee.xlsx", "lee", ["c1"]),
        ("统计王伟作业.xlsx", None, ["c1"]),
        ("王伟明作业.xlsx", "c1", ["c2"]),
        ("王伟_明天.xlsx", None, ["c1"]),
        ("학생과제.xlsx", "lee", ["c3"]),
        ("mononym_81_week-lee.xlsx", "lee", ["c4"]),
        ("max likelihood.xlsx", "lee", []),
    ],
)
def test_whose_file_it_is(label, owner, expected):
    assert named(NAMES, label, owner) == expected


# So few words that ids and names keep turning up inside one another.
WORDS = st.sampled_from(["aaa", "baaa", "ccc", "ddd", "eee"])
IDS = st.lists(WORDS, min_size=1, max_size=2).map(".".join)
SPACED = st.lists(WORDS, max_size=2, unique=True)
UNSPACED = st.text("甲乙丙", min_size=2, max_size=4)


@st.composite
def rosters(draw):
    ids = draw(st.lists(IDS, min_size=2, max_size=6, unique=True))
    unspaced = draw(st.lists(UNSPACED, min_size=len(ids), max_size=len(ids), unique=True))
    spaced = [" ".join([f"given{letter}", *draw(SPACED)]) for letter in "uvwxyz"]
    return {
        key: draw(st.sampled_from(names))
        for key, *names in zip(ids, unspaced, spaced, strict=False)
    }


@pytest.mark.slow
@settings(max_examples=150)
@given(rosters(), st.sampled_from(["{name}_81_file/{file}", "81_{name}_0_{file}"]))
def test_a_file_is_held_to_come_from_the_student_whose_name_is_on_it(names, platform):
    for sender, name in names.items():
        assert named(names, platform.format(name=name, file="work.pdf")) == [sender]
        for owner in names:
            label = platform.format(name=name, file=f"week-{owner}.xlsx")
            assert named(names, label, owner) == [sender]
