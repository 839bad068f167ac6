"""Right answers are never marked wrong, however they are typed."""

import csv
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from openpyxl.comments import Comment

import xlbuild
from tests.books import Book, editing
from tests.classroom.work import fit_of, odds_ratio, worked
from tests.programs import libreoffice
from tests.samples import refusal, write_lesson
from xlbuild.classroom.judging import judge
from xlbuild.classroom.rounding import Closeness
from xlbuild.stored.rubric import QuestionRubric

WRONG, TOO_ROUGH, UNCLEAR, RIGHT = Closeness
SHARE, CHOICES = {"is_share": True}, {"choices": ("It rises", "It falls", "2")}
AS_SHOWN = "44,34,76,1,,0,false,true,true,false,false,-1"


def question(tolerance=0, is_relative=True, **more):
    return QuestionRubric(0, "=1", 1, tolerance, is_relative, **more)


@pytest.mark.parametrize(
    ("answer", "right", "options", "expected"),
    [
        ("<0.0001", 3e-7, SHARE, RIGHT),
        ("p < .001", 3e-4, SHARE, RIGHT),
        ("<0.001", 2e-5, {}, UNCLEAR),
        ("p<.05", 0.03, {}, UNCLEAR),
        ("<0.0001", 0.03, {}, WRONG),
        ("p = .047", 0.04712, {}, RIGHT),
        ("p = .000", 2e-6, SHARE, RIGHT),
        ("2.78 times", 2.7812, {}, RIGHT),
        ("b1 = −0,232", -0.23216, {}, RIGHT),
        ("3.4 × 10^-5", 3.42e-5, {}, RIGHT),
        ("exp(14.21)", 1.4886e6, {}, RIGHT),
        ("1,234.6", 1234.56, {}, RIGHT),
        (34.3, 0.3431, SHARE, RIGHT),
        ("34.3%", 0.3431, {}, RIGHT),
        (0.343, 34.31, SHARE, RIGHT),
        ("74/92", 0.80435, SHARE, RIGHT),
        (34.3, 0.3431, {}, UNCLEAR),
        (0.0, 0.04, {}, TOO_ROUGH),
        (0.0, 0.0002, {}, TOO_ROUGH),
        (0.0, 0.0002, {"decimals": 2}, UNCLEAR),
        (0.0, 3e-13, {}, UNCLEAR),
        (0.00002, 0.0000151, {}, RIGHT),
        (1.00002, 1.0000234, {}, RIGHT),
        (0.99998, 0.9999766, {}, RIGHT),
        (1.0, 1.0000234, {}, TOO_ROUGH),
        (1.0003, 1.0000234, {}, WRONG),
        (0.99998, 1.0000234, {}, WRONG),
        (1.02, 1.024, {}, RIGHT),
        (1.0, 0.9997, SHARE, RIGHT),
        (1.0, 1.004, {}, TOO_ROUGH),
        (3.0, 2.7812, {}, TOO_ROUGH),
        (2.78, 2.7812, {"decimals": 3}, TOO_ROUGH),
        (2.8, 2.7812, {"decimals": 1}, RIGHT),
        (2.781, 2.7819, {}, UNCLEAR),
        (2.9, 2.7812, {}, WRONG),
        (2.9, 2.7812, {"tolerance": 0.2, "is_relative": False}, RIGHT),
        (2.78, 2.7812, {"tolerance": 0.0001, "is_relative": False}, WRONG),
        (46578.0, 0.7, SHARE, UNCLEAR),
        (75.0, 74.0, {}, WRONG),
        (0.232, -0.232, {}, WRONG),
        ("falls by 0.232", -0.232, {}, UNCLEAR),
        ("OR => 2.78", 2.779, {}, RIGHT),
        ("exp(b1) -> 2.78", 2.779, {}, RIGHT),
        ("turnover 0.35", 0.3, {}, UNCLEAR),
        ("over 0.35", 0.3, {}, WRONG),
        ("e^1.022", 2.779, {}, RIGHT),
        ("e^(-1.022)", 0.36, {}, RIGHT),
        ("e^1.2", 2.779, {}, WRONG),
        ("\N{NON-BREAKING HYPHEN}0.232", -0.232, {}, RIGHT),
        ("OR - 2.78", 2.779, {}, UNCLEAR),
        ("(0.232)", -0.232, {}, UNCLEAR),
        ("b1 = 0.232", -0.232, {}, WRONG),
        ("1.5 million", 1.5e6, {}, UNCLEAR),
        ("5.2k", 5200.0, {}, UNCLEAR),
        ("5 miles", 5200.0, {}, UNCLEAR),
        ("1 in 4", 0.25, SHARE, UNCLEAR),
        ("2 779.3", 2779.3, {}, UNCLEAR),
        ("0·343", 0.343, {}, UNCLEAR),
        ("2.78 or 3.1", 2.7812, {}, UNCLEAR),
        ("see the Results sheet", 2.7812, {}, UNCLEAR),
        ("–", 2.7812, {}, WRONG),
        ("#DIV/0!", 0.0, {}, WRONG),
        ("Yes.", "yes", {}, RIGHT),
        ("no", "yes", {}, WRONG),
        ("yes, it is", "yes", {}, UNCLEAR),
        ("(b)", "B", CHOICES, RIGHT),
        ("B. It falls", "it falls", CHOICES, RIGHT),
        (2.0, "C", CHOICES, RIGHT),
        ("it rises", "B", CHOICES, WRONG),
        ("A or B", "B", CHOICES, UNCLEAR),
    ],
)
def test_how_an_answer_is_judged(answer, right, options, expected):
    assert judge(answer, right, question(**options)) is expected


@pytest.mark.parametrize(
    ("answer", "expected"),
    [("Rises.", RIGHT), ("Falls", WRONG), ("increases", UNCLEAR), ("up", UNCLEAR)],
)
def test_a_word_is_wrong_only_if_it_is_another_of_the_questions_own(answer, expected):
    asked = QuestionRubric(0, '=IF({b1}>0,"rises","falls")', 1, 0, True)
    assert judge(answer, "rises", asked) is expected


@given(
    st.floats(0.02, 1e5),
    st.sampled_from([1, -1]),
    st.integers(3, 8),
    st.sampled_from(["{}", "b = {}", "about {} times"]),
)
def test_a_correct_rounding_is_right_and_one_far_off_is_not(size, sign, decimals, form):
    assume(round(size, decimals) != 1)  # for which a question asks for more decimals

    def typed(value):
        return form.format(Decimal(value).quantize(Decimal(10) ** -decimals, ROUND_HALF_UP))

    for asked in (question(), question(decimals=decimals)):
        assert judge(typed(sign * size), sign * size, asked) is RIGHT
        assert judge(typed(sign * size * 1.3), sign * size, asked) is not RIGHT


@given(st.text("0123456789.,-e%<x^/() p", max_size=12), st.floats(-1e300, 1e300))
def test_any_text_gets_a_verdict(answer, right):
    assert judge(answer, right, question()) in Closeness


IN_THOUSANDS = "variables.income.scale = 1000\n"
FIGURES = [
    *("mle_1.b0", "mle_1.b2", "mle_1.log_likelihood", "mle_1.aic", "mle_1.lr_p", "mle_1.mcfadden"),
    *(f"mle_1.{name}:{row}" for name in ("se", "z", "p_value") for row in (1, 2, 3)),
    *("mle_1.ratio:2", "mle_1.ratio_low:3", "mle_1.original:3", "mle_1.probability:7"),
    *("classify_1.auc", "classify_1.accuracy", "classify_1.sensitivity", "mle_1.rough"),
]


@pytest.mark.slow
@pytest.mark.parametrize("seed", [1, 2])
def test_typing_what_the_solved_sheet_displays_always_earns_full_marks(seed):
    """LibreOffice says what each sheet displays, with Solver stopped a little short."""
    asked = "".join(f'[[questions]]\ntext = "?"\nanswer = "={{{name}}}"\n' for name in FIGURES)
    own = '[[cells]]\nname = "rough"\nformula = "=AVERAGE({odds})"\nformat = "0.0"\n'
    lesson = write_lesson(
        f'sheets = ["mle", "classify"]\nclass.rows = {60 * seed**2}\n{IN_THOUSANDS}{own}{asked}'
    )
    xlbuild.build_class(lesson, students=4, seed=seed, output="week")
    random, fits = np.random.default_rng(seed), {}
    for path in sorted(Path("week/students").iterdir()):
        fit = fit_of(path)
        fits[path] = random.multivariate_normal(fit.params, fit.cov_params() * 0.002**2)
        worked(path, b=fits[path], target=f"solved/{path.name}")
    libreoffice(sorted(Path("solved").iterdir()), "shown", "csv", AS_SHOWN)
    for path, b in fits.items():
        book, answers = Book(path), []
        for name, _, row in (figure.partition(":") for figure in FIGURES):
            cell = book.cells(name)[int(row or 1) - 1]
            with Path(f"shown/{path.stem}-{cell.parent.title}.csv").open(encoding="utf-8") as file:
                answers.append(
                    as_excel_enters(list(csv.reader(file))[cell.row - 1][cell.column - 1])
                )
        worked(path, answers, b, f"in/{path.name}")
    for grade in xlbuild.grade("week", "in", output="out").grades:
        assert (grade.score, [one.comments for one in grade.marks if one.comments]) == (100, [])


def as_excel_enters(text):
    if text.startswith("<"):
        return text
    return float(Decimal(text[:-1]) / 100) if text.endswith("%") else float(text)


ODDS_RATIO = '[[questions]]\ntext = "Odds ratio?"\nanswer = "=EXP({b1})"\n'
CHOICE = '[[questions]]\ntext = "It"\nchoices = ["falls", "rises"]\nanswer = \'%s\'\n'


def verdicts(source="in"):
    return [
        [one.verdict for one in grade.marks]
        for grade in xlbuild.grade("week", source, output="out").grades
    ]


@pytest.mark.slow
def test_an_answer_that_missed_its_cell_goes_to_review_and_a_blank_essay_earns_nothing():
    lesson = write_lesson(f'{ODDS_RATIO}[[questions]]\ntext = "Explain."\n')
    xlbuild.build_class(lesson, students=4, seed=1, output="week")
    for number in (1, 2, 3, 4):
        name = f"lesson-s00{number}.xlsx"
        worked(f"week/students/{name}", [odds_ratio if number == 4 else None], target=f"in/{name}")
    with editing("in/lesson-s001.xlsx") as book:
        book.cells("questions.answer1")[0].offset(0, 1).value = 1.5
    with editing("in/lesson-s002.xlsx") as book:
        book.cells("questions.answer2")[0].comment = Comment("My essay.", "")
    grades = xlbuild.grade("week", "in", output="out").grades
    assert [one.score for one in grades] == [None, None, 50, 75]
    assert [one.verdict for one in grades[0].marks] == ["right", "review", "wrong"]
    assert grades[1].marks[2].found == "My essay."
    assert verdicts(libreoffice(["in/lesson-s002.xlsx"], kind="ods")[0].parent)[1][2] == "review"


@pytest.mark.slow
def test_an_essay_that_runs_on_below_its_box_is_collected_whole():
    xlbuild.build_class(write_lesson('[[questions]]\ntext = "Why?"'), students=3, output="week")
    Path("in").mkdir()
    for own, inside in (("s001", "First."), ("s002", None)):
        with editing(f"week/students/lesson-{own}.xlsx", f"in/{own}.xlsx") as book:
            cell = book.cells("questions.answer1")[0]
            cell.value, cell.offset(7).value = inside, "Second."
            cell.parent.cell(cell.row + 12, 1).value = "Third."
    worked("week/students/lesson-s003.xlsx", target="in/s003.xlsx")
    marks = [one.marks[-1] for one in xlbuild.grade("week", "in", output="out").grades]
    words = [[line.split()[-1] for line in one.found.splitlines()] for one in marks]
    assert words == [["First.", "Second.", "Third."], ["Second.", "Third."], []]
    assert [one.verdict for one in marks] == ["review", "review", "wrong"]


@pytest.mark.slow
def test_an_answer_worked_by_hand_from_the_coefficients_on_show_is_right():
    lesson = write_lesson(IN_THOUSANDS + '[[questions]]\ntext = "?"\nanswer = "={b0}+{b2}*900"\n')
    xlbuild.build_class(lesson, students=1, seed=1, output="week")
    b = fit_of("week/students/lesson-s001.xlsx").params
    by_hand = round(b.round(4) @ [1, 0, 900], 3)
    assert abs(by_hand - b @ [1, 0, 900]) > 0.005
    worked("week/students/lesson-s001.xlsx", [by_hand], target="in/work.xlsx")
    assert verdicts() == [["right", "right"]]


@pytest.mark.slow
def test_choices_and_the_templates_points():
    lesson = write_lesson(
        "class.points.solver = 6\n" + CHOICE % "B" + CHOICE % '=IF({b1}>0,"rises","A")'
    )
    xlbuild.build_class(lesson, students=2, seed=1, output="week")
    for own, answers in (("s001", ["b", "Rises"]), ("s002", ["A", "B"])):
        worked(f"week/students/lesson-{own}.xlsx", answers, target=f"in/{own}.xlsx")
    grades = xlbuild.grade("week", "in", output="out").grades
    assert [one.score for one in grades] == [100, 87.5]
    assert "B (rises)" in grades[1].marks[1].comments[0]
    assert "B.  rises" in Book("in/s001.xlsx").text()
    assert xlbuild.verify("week/students/lesson-s001.xlsx").sound
    Path("lesson.toml").write_text(lesson.read_text().replace("solver = 6", "solver = 2"))
    xlbuild.build_class(lesson, output="week")
    assert xlbuild.grade("week", "in", output="out").grades[1].score == 75


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        (CHOICE % "C", {}, "none of its choices"),
        (CHOICE % '=IF({b1}>0,"up","down")', {}, "none of its choices"),
        ("class.points.logitt = 2", {}, 'Did you mean "logit"?'),
        ("class.points.solver = 0", {}, "has any points"),
        ("", {"sheets": "irls"}, "something to mark"),
        (ODDS_RATIO, {"sheets": "irls", "level": "formulas"}, "needs a sheet for Solver"),
    ],
)
def test_a_class_that_could_not_be_marked_is_refused(text, options, words):
    assert words in refusal(
        xlbuild.build_class, write_lesson(text), students=1, output="week", **options
    )


@pytest.mark.slow
def test_a_class_without_solver():
    lesson = write_lesson(ODDS_RATIO + '[[questions]]\ntext = "AUC?"\nanswer = "={classify.auc}"\n')
    xlbuild.build_class(lesson, sheets="irls,classify", students=2, seed=1, output="week")
    for own, is_right in (("s001", True), ("s002", False)):
        path = f"week/students/lesson-{own}.xlsx"
        answers = [odds_ratio if is_right else 17, round(Book(path)["classify_1.auc"], 3)]
        worked(path, answers, b=[], target=f"in/{own}.xlsx")
    assert verdicts() == [["right", "right"], ["wrong", "right"]]


@pytest.mark.slow
def test_figures_from_a_classmates_data_are_traced_for_the_instructor_only():
    xlbuild.build_class(write_lesson(ODDS_RATIO), students=12, seed=1, output="week")
    paths = sorted(Path("week/students").iterdir())
    source, random = fit_of(paths[0]), np.random.default_rng(1)
    worked(paths[1], [odds_ratio(source)], source.params.round(4), "in/1.xlsx")
    worked(paths[2], [round(np.exp(source.params[1]), 4)], target="in/2.xlsx")
    for at in range(3, 12):  # honest slips
        b = fit_of(paths[at]).params * random.uniform(0.7, 0.9)
        worked(paths[at], [round(np.exp(b[1]), 2)], b, f"in/{at}.xlsx")
    done = xlbuild.grade("week", "in", output="out")
    traced = {one.id: " ".join(one.evidence) for one in done.grades if one.evidence}
    assert list(traced) == ["s002", "s003"] and all(
        "Student 1 (s001)" in one for one in traced.values()
    )
    assert "coefficients" in traced["s002"] and "coefficients" not in traced["s003"]
    for own in traced:
        told = Book(f"out/feedback/lesson-{own}.xlsx").text() + Path(
            f"out/feedback/lesson-{own}.txt"
        ).read_text("utf-8")
        assert "s001" not in told and "Student 1" not in told
