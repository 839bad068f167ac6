"""Making a lesson, in Chromium."""

import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import xlbuild
from tests.samples import ROOT, shared, simulated, write_lesson
from tests.web.visiting import Visit

pytestmark = pytest.mark.slow

LOGO = ROOT / "xlbuild/web/static/pictures/mle.png"
MARKUP = "<img src=x onerror=alert(1)>&{{7*7}}"
DROP = """([name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    const event = new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true });
    document.querySelector(".drop").dispatchEvent(event);
}"""


def open_data(visit, frame=None, name="study.csv"):
    (simulated() if frame is None else frame).to_csv(name, index=False)
    visit.drop("Drop your data", name, to="data")


def by_statsmodels(formula):
    frame = simulated().assign(y=lambda own: (own.passed == "yes") * 1)
    return smf.logit(f"y ~ {formula}", frame).fit(disp=0)


def assert_the_command_gives_the_same(visit, cli):
    visit.go("Download")
    books = [visit.download(f"Download the {one}") for one in ("student copy", "key")]
    template = visit.download("Download the template", ".")
    assert cli("build", template, "-o", "by-command")[0] == 0
    for book in books:
        assert book.read_bytes() == Path("by-command", book.name).read_bytes()
    return tomllib.loads(template.read_text(encoding="utf-8"))


def test_from_a_dropped_file_to_workbooks_and_a_template(visit, cli):
    simulated().to_csv("study.csv", index=False)
    visit.page.evaluate(DROP, ["study.csv", Path("study.csv").read_text()])
    visit.page.wait_for_url("**/data")
    visit.settle()
    assert "80 rows, 4 columns" in visit.text() and "north, south, west" in visit.text()
    visit.go("Model")
    assert "are guesses" in visit.text()
    assert visit.coefficients()["hours"] == pytest.approx(
        by_statsmodels("hours").params.hours, 1e-4
    )
    curve = visit.page.locator("polyline").first.get_attribute("points")
    visit.tick("income")
    visit.type("More terms", "hours^2")
    fit = by_statsmodels("hours + income + I(hours**2)")
    assert list(visit.coefficients().values()) == pytest.approx([*fit.params, fit.llf], 1e-4)
    assert visit.page.locator("polyline").first.get_attribute("points") != curve
    visit.go("Sheets")
    assert visit.box("OLS2").is_disabled() and "exactly one predictor" in visit.text()
    visit.tick("Classify")
    visit.go("Words and look")
    visit.type("Title", MARKUP)
    visit.type("Label of hours", "Study time")
    visit.type("Headings", "#7a0019")
    visit.drop("Drop a logo", LOGO)
    Path(LOGO.name).write_bytes(LOGO.read_bytes())
    assert visit.text("h1") == MARKUP and "Study time" in visit.text("#chart")
    assert visit.page.locator("img.logo").evaluate("picture => picture.naturalWidth") > 0
    visit.go("Questions")
    visit.press("Add a question")
    visit.type("Question, question 1", "What is the slope of income?")
    visit.press("{b.income}")
    assert float(visit.text("output").replace("−", "-")) == pytest.approx(fit.params.income, 1e-5)
    keys = assert_the_command_gives_the_same(visit, cli)
    assert keys["models"] == [{"predictors": ["hours", "income", "hours^2"]}]
    assert keys["style"] == {"accent": "#7a0019", "logo": LOGO.name}
    assert xlbuild.verify("downloads/study-key.xlsx").solved


@pytest.mark.parametrize(
    "card, name", [("Palmer", "penguins"), ("Beyond", "beyond"), ("ideas behind", "concepts")]
)
def test_a_built_in_lesson_shows_every_step_and_builds_as_the_command_does(visit, cli, card, name):
    visit.press(card, to="data")
    for step in ("Model", "Sheets", "Words and look", "Questions"):
        visit.go(step)
        assert not visit.page.locator("main :is(.error:not(:empty), .notice.bad)").count()
    assert_the_command_gives_the_same(visit, cli)
    assert xlbuild.build(name).key.read_bytes() == Path(f"downloads/{name}-key.xlsx").read_bytes()


def test_the_calculator(visit):
    visit.press("calculator", to="look")
    visit.go("Download")
    book = visit.download("Download the calculator")
    assert book.read_bytes() == xlbuild.build("calculator").key.read_bytes()


def test_a_lesson_whose_data_is_a_download_takes_a_copy_of_it(visit):
    visit.press("after Milo Schield", to="data")
    assert "needs its data" in visit.text() and "Download the data" in visit.text()
    visit.drop("Drop the data file", shared("pulse.txt"))
    assert visit.coefficients()["Height"] == pytest.approx(0.7905, abs=1e-4)  # Schield's figure
    visit.go("Questions")
    assert "left out" not in visit.text()


def test_keys_without_a_control_survive_an_edit(visit, cli):
    lesson = write_lesson(
        '[wording.mle]\ntitle = "Máxima"\n[settings]\nnudge = 0.01\n[class]\nrows = 50\n'
        '[variables.income]\nscale = 100\n[[data.filter]]\ncolumn = "group"\ndrop = ["west"]\n'
        '[[cells]]\nname = "twice"\nformula = "=2*{b1}"\n'
    )
    before = tomllib.loads(lesson.read_text(encoding="utf-8"))
    visit.drop("Drop your data", lesson)
    assert "builds on base.toml" in visit.text()
    visit.drop("Drop your data", "base.toml", to="data")
    visit.drop("Drop the data file", "study.csv")
    visit.go("Words and look")
    visit.type("Label of income", "Pay")
    keys = assert_the_command_gives_the_same(visit, cli)
    for section in ("wording", "settings", "class", "cells"):
        assert keys[section] == before[section]
    assert keys["data"] == {"file": "study.csv", "filter": before["data"]["filter"]}
    assert keys["variables"] == {"income": {"scale": 100, "label": "Pay"}}


def test_a_built_in_question_is_left_out_while_the_lesson_is_another(visit):
    visit.press("Palmer", to="data")
    visit.go("Model")
    visit.tick("female")
    visit.go("Questions")
    assert visit.text().count("is left out") == 3  # the fall in deviance is the same
    visit.tick("It is still right")
    visit.go("Download")
    assert len(tomllib.loads(visit.download("the template").read_text())["questions"]) == 2
    visit.go("Model")
    visit.tick("male")
    visit.go("Questions")
    assert "left out" not in visit.text()


def test_each_error_stands_beside_the_control_that_mends_it(visit):
    frame = simulated()
    frame.loc[5, "hours"] = 999
    open_data(visit, frame.assign(passed=np.where(frame.passed == "yes", "up", "down")))
    visit.go("Model")
    visit.choose("Outcome", "group")
    assert "more than two values" in visit.text('[id="outcome/event-error"]')
    visit.choose("Outcome", "passed")
    assert visit.box("up").is_checked()  # as it was before the outcome was changed
    visit.tick("hours")
    visit.go("Mend it under Data")
    assert "type 999 under “Codes for missing”" in visit.error_at("Codes for missing")
    visit.type("Codes for missing", "999")
    assert "79 rows used" in visit.text("#fit")
    visit.go("Questions")
    for _ in range(2):  # the blank one must not shift the error
        visit.press("Add a question")
    visit.type("Answer, question 2", "={or.huors}")
    assert "Did you mean" in visit.text('[id="questions/1-error"]')
    visit.type("Points, question 2", "many")
    assert "a number from 0 to 1000" in visit.error_at("Points, question 2")
    visit.go("Download")
    assert "Download the key" not in visit.text()


def test_nothing_typed_is_lost_to_an_error_a_reload_back_or_a_restart(visit, served):
    open_data(visit)
    visit.go("Model")
    visit.field("More terms").press_sequentially("ln(hours, income^")
    visit.page.reload()
    visit.settle()
    assert visit.field("More terms").input_value() == "ln(hours, income^"
    visit.field("Name").press_sequentially("Mine")
    visit.go("Sheets")
    visit.page.go_back()
    visit.settle()
    assert visit.field("Name").input_value() == "Mine"
    assert served.stop() == ""
    visit.field("Name").fill("Too late")
    visit.page.locator("#offline").wait_for()
    served.start()
    visit.open(served.address)
    visit.go("study")
    visit.go("Model")
    assert visit.field("More terms").input_value() == "ln(hours, income^"


def test_an_outcome_of_three_values_takes_one_event_or_another_sheet(visit):
    open_data(visit)
    visit.go("Model")
    visit.choose("Outcome", "hours")  # as the arrow keys would pass it
    visit.choose("Outcome", "group")
    visit.tick("south")
    fit = smf.logit("I((group == 'south') * 1) ~ hours", simulated()).fit(disp=0)
    assert visit.coefficients()["hours"] == pytest.approx(fit.params.hours, 1e-4)
    visit.tick("south", False)
    visit.press("Use Multinomial")
    assert "west: hours" in visit.coefficients()
    visit.go("Sheets")
    assert visit.box("MLE").is_disabled() and visit.text(".tiles").count("see note A") == 6


def test_other_data_forgets_the_old_rows_until_it_is_undone(visit):
    open_data(visit)
    visit.unfold("How the file is read")
    visit.type("Rows to leave out", "2, 3")
    visit.tick("The data is simulated")
    Path("copy.csv").write_bytes(Path("study.csv").read_bytes())
    visit.drop("Drop another", "copy.csv")
    assert "78 rows used" in visit.text()
    simulated(50, seed=2).to_csv("study.csv", index=False)
    visit.drop("Drop another", "study.csv")
    assert "50 rows used" in visit.text() and not visit.box("The data is").is_checked()
    visit.press("Undo")
    assert "78 rows used" in visit.text() and visit.box("The data is").is_checked()


def test_a_built_in_lesson_takes_other_data_from_one_of_several_worksheets(visit):
    with pd.ExcelWriter("two.xlsx") as book:
        for rows in (60, 70):
            simulated(rows).to_excel(book, sheet_name=f"Of {rows}", index=False)
    visit.press("high blood pressure", to="data")
    visit.drop("Drop another", "two.xlsx")
    visit.choose("Worksheet", "Of 70")
    visit.press("Start the model afresh")
    assert "passed = yes" in visit.text("#fit") and "70 rows used" in visit.text()


def test_a_lesson_can_be_made_by_keyboard(visit):
    def tab_to(text):
        for _ in range(150):
            visit.page.keyboard.press("Tab")
            name = visit.page.evaluate(
                "(document.activeElement.labels?.[0] ?? document.activeElement).innerText"
            )
            if text in name and len(name) < 400:
                return
        pytest.fail(f"Tab never reaches {text}")

    def follow(text, ending):
        tab_to(text)
        visit.page.keyboard.press("Enter")
        visit.page.wait_for_url(f"**/{ending}")
        visit.settle()

    follow("Three species", "data")
    follow("Model", "model")
    tab_to("bill_length_mm")
    visit.page.keyboard.press("Space")
    visit.settle()
    assert "Gentoo: bill_length_mm" in visit.coefficients()
    assert visit.box("bill_length_mm").evaluate("box => box === document.activeElement")
    follow("Download", "download")
    tab_to("Download the key")
    with visit.page.expect_download() as started:
        visit.page.keyboard.press("Enter")
    assert started.value.suggested_filename == "species-key.xlsx"


def test_markup_in_a_file_and_its_name_stays_text(visit):
    frame = simulated().rename(columns={"hours": MARKUP, "group": "a/b.c"})
    open_data(visit, frame.replace("north", MARKUP), "it's & more.csv")
    visit.choose("Treat a/b.c as", "Categories")
    for step in ("Data", "Model", "Words and look", "Questions"):
        visit.go(step)
        assert MARKUP[:20] in visit.text() and not visit.page.locator("img[src=x]").count()


def test_unusable_files_are_refused_where_they_were_dropped(visit):
    Path("broken.toml").write_text("title = ")
    visit.drop("Drop your data", "broken.toml")
    assert "not valid TOML" in visit.text("#files-error")
    Path("empty.csv").touch()
    visit.drop("Drop your data", "empty.csv", to="data")
    assert "no rows of data" in visit.text("#data-error")
    visit.go("Words and look")
    visit.drop("Drop a logo", "broken.toml")
    assert "not a PNG or JPEG" in visit.text("#logo-error")
    Path("huge.png").write_bytes(bytes(2_000_001))
    visit.drop("Drop a logo", "huge.png")
    assert "limit of 2 MB" in visit.text("#logo-error")
    visit.go("Make a lesson")
    visit.press("Delete")
    assert "Your lessons" not in visit.text() and not list(Path("desk/lessons").iterdir())


def test_an_older_tab_says_so_and_does_not_undo_a_newer_ones_change(visit):
    open_data(visit)
    visit.go("Model")
    visit.field("Name").focus()
    newer = Visit(visit.page.context.new_page(), visit.page.url)
    newer.tick("income")
    newer.type("Name", "Newer")
    visit.field("Name").press("x")
    visit.settle()
    assert "another tab" in visit.text("#conflict") and visit.page.is_visible("#conflict")
    assert visit.field("Name").input_value() == "Newer" and visit.box("income").is_checked()
    visit.tick("group")
    assert {"income", "group = west"} <= set(visit.coefficients())
    assert not visit.page.is_visible("#conflict")


def test_a_failed_upload_shows_a_message(visit):
    simulated().to_csv("study.csv", index=False)
    Path("desk/lessons").write_text("")  # a file where the server needs a directory
    visit.drop("Drop your data", "study.csv")
    assert "The upload failed. Something failed on this computer" in visit.text("#unsent")
    assert visit.page.is_visible("#unsent") and visit.mishaps.pop()
