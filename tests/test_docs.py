"""Runs every page's examples in order, in a folder that has the example data."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
import statsmodels.api as sm

import xlbuild
from tests.books import Book, parts_of
from tests.samples import ROOT, build_simulated, simulated
from xlbuild.cli.parser import EXAMPLES, make_parser
from xlbuild.lesson.wording import built_in_wording
from xlbuild.sheets.catalogue import KINDS

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+)(?: (file|add)=(\S+))?\n(.*?)^```", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\((?!https:)([^)#]*)#?([^)]*)\)")


def follow(name, cli):
    shutil.copytree(ROOT / "docs" / "examples", ".", dirs_exist_ok=True)
    defined, steps = {}, BLOCK.findall((ROOT / name).read_text(encoding="utf-8"))
    assert steps
    for language, action, file, body in steps:
        if action:
            with Path(file).open("w" if action == "file" else "a", encoding="utf-8") as out:
                out.write(body + "\n")
        elif language == "python":
            exec(body, defined)
        elif language == "console":
            for line in body.splitlines():
                status, printed = cli(*shlex.split(line.removeprefix("$ xlbuild")))
                assert status == 0, f"{line}\n{printed}"
        else:
            assert language == "sh"  # these install, download or never end, so they are not run
    return defined


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [
        "README.md",
        "docs/instructors.md",
        "docs/models.md",
        "docs/classes.md",
        "docs/api.md",
        "docs/check.md",
    ],
)
def test_a_pages_examples_run(cli, name):
    follow(name, cli)
    assert list(Path().rglob("*-key.xlsx"))


@pytest.mark.slow
def test_the_template_guide_ends_restyled_and_partly_translated_with_a_column_and_a_chart(cli):
    follow("docs/templates.md", cli)
    book = Book("output/my-lesson.xlsx")
    sheet = book.workbook["MLE Time"]
    assert sheet["A1"].value == "Máxima verosimilitud: P(passed = yes)"
    assert (sheet["A1"].font.name, sheet["A1"].font.color.rgb) == ("Arial", "FF7A0019")
    assert "ejecute Solver" in book["mle_1.status"]
    assert sum(filter(None, book["mle_2.miss"])) == pytest.approx(0, abs=1e-9)
    assert any(
        b"Misses by study time" in part for part in parts_of("output/my-lesson.xlsx").values()
    )


@pytest.mark.slow
def test_the_architecture_pages_new_sheet_gives_the_brier_score_of_cases_and_of_groups(
    cli, monkeypatch
):
    kind = follow("docs/architecture.md", cli)["KIND"]
    words = {key: key for key in ("tab", "title", "purpose", "steps", "miss", "score")}
    monkeypatch.setitem(KINDS, "brier", kind)
    monkeypatch.setitem(built_in_wording(), "brier", words)
    cases = simulated().assign(hours=lambda frame: frame.hours.round())
    cases["passed"] = (cases.passed == "yes") * 1
    fit = sm.Logit(cases.passed, sm.add_constant(cases.hours)).fit(disp=0)
    groups = cases.groupby("hours", as_index=False).passed.agg(passed="sum", n="size")
    for data, options in ((cases, {}), (groups, {"trials": "n"})):
        made = build_simulated(data, predictors="hours", sheets="brier", **options)
        assert Book(made.key)["brier_1.score"] == pytest.approx((fit.resid_response**2).mean())


@pytest.mark.slow
def test_the_excel_checklist_quotes_the_right_figures():
    made, page = xlbuild.build("carlberg"), (ROOT / "docs/compatibility.md").read_text("utf-8")
    student, key = Book(made.student), Book(made.key)
    for figure in (
        student["mle_1.log_likelihood"],
        key["mle_1.log_likelihood"],
        *key["mle_1.estimate"],
    ):
        assert f"{figure:.4f}".replace("-", "−") in page
    changing = student.workbook["MLE"].defined_names["solver_adj"].attr_text
    assert f"`{changing.removeprefix('MLE!')}`" in page


def anchors_in(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in LINK.findall(page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        assert not anchor or anchor in anchors_in(target)


def test_the_readme_links_to_every_page():
    linked = {ROOT / file for file, _ in LINK.findall(PAGES[0].read_text(encoding="utf-8"))}
    assert linked >= set(PAGES[1:])


def test_the_commands_that_are_not_run_parse():
    blocks = [block for page in PAGES for block in BLOCK.findall(page.read_text(encoding="utf-8"))]
    lines = [line for language, *_, body in blocks if language == "sh" for line in body.split("\n")]
    commands = [shlex.split(line)[1:] for line in lines if line.startswith("xlbuild ")]
    assert ["web"] in commands and ["build", "schield"] in commands
    assert all("run" in make_parser().parse_args(command) for command in commands)


def test_the_helps_examples_parse():
    for lines in EXAMPLES.values():
        assert all("run" in make_parser().parse_args(shlex.split(line)) for line in lines)


def test_the_gallery_has_every_kind_with_its_picture():
    gallery = (ROOT / "docs/gallery.md").read_text("utf-8")
    for kind in KINDS:
        assert f"### `{kind}`" in gallery and f"/pictures/{kind}.png)" in gallery
        assert (ROOT / f"xlbuild/web/static/pictures/{kind}.png").exists()
