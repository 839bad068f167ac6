import contextlib
import json
import re
import tomllib
from pathlib import Path

import jsonschema
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import xlbuild
from tests.books import Book, parts_of
from tests.programs import recalculated, validation_errors
from tests.samples import EVERY_BINARY_SHEET, ROOT, refusal, shared, simulated, write_lesson
from xlbuild.lesson.load import built_in_lessons, load
from xlbuild.lesson.mistakes import validate
from xlbuild.lesson.schema import Template
from xlbuild.lesson.wording import built_in_wording

PUBLISHED_SCHEMA = ROOT / "templates" / "lesson.schema.json"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('titel = "x"', ["titel", 'Did you mean "title"?']),
        ("[settings]\nnudge = 2", ["settings.nudge", "a number from", "found 2"]),
        ('[style]\naccent = "blue"', ["style.accent", "a colour such as"]),
        ('[style]\npaper = "A5"', ["style.paper", "a4"]),
        ('[variables.hours]\nlable = "x"', ["variables.hours.lable", 'Did you mean "label"?']),
        ('[variables.huors]\nlabel = "x"', ["variables.huors", 'Did you mean "hours"?']),
        ('[[models]]\nname = "x"', ["models[1].predictors", "required"]),
        ('[models]\npredictors = ["hours"]', ["[[models]]"]),
        ('[[models]]\npredictors = ["hours"]\nstart = [1]', ["models[1].start", "2 numbers"]),
        ('[outcome]\ntitle = "x"', ["outcome.title", "at the top"]),
        ('sheets = ["mle", "ols"]', ["sheets", 'Did you mean "ols']),
        ('[wording.mle]\ntitel = "x"', ["wording.mle.titel", 'Did you mean "title"?']),
        ('[wording.mle]\ntitle = "{evnt}"', ["wording.mle.title", 'Did you mean "event"?']),
        ('[wording.data]\ntab = "a/b"', ["wording.data.tab"]),
        ('[[data.filter]]\ncolumn = "group"\nkeep = ["nort"]', ["data.filter[1]", '"north"']),
        ('[style]\nlogo = "study.csv"', ["style.logo", "PNG"]),
        ("format = 2", ["format", "Upgrade"]),
        ('title = "open', ["not valid TOML"]),
    ],
)
def test_a_mistake_gets_its_file_its_key_and_the_nearest_name(text, words):
    message = refusal(xlbuild.build, write_lesson(text))
    assert message.startswith("lesson.toml") and all(word in message for word in words), message


@pytest.mark.slow
def test_a_template_extends_another_and_each_path_is_its_own_files(tmp_path, monkeypatch):
    Path("department").mkdir()
    Path("department/logo.png").write_bytes(
        (ROOT / "xlbuild/web/static/pictures/mle.png").read_bytes()
    )
    style = '[style]\naccent = "#7A0019"\nfont = "Arial"\npaper = "a4"\nlogo = "logo.png"'
    Path("department/style.toml").write_text(f'course = "Statistics 1"\n{style}')
    write_lesson("")
    Path("mine.toml").write_text(
        'extends = ["base.toml", "department/style.toml"]\nstyle.font = "Georgia"'
    )
    monkeypatch.chdir(tmp_path / "department")
    made = xlbuild.build("../mine.toml")
    book = Book(made.key)
    cell, header, sheet = book.cells("mle_1.y")[0], book.header("mle_1.y"), book.workbook["MLE"]
    assert (header.fill.fgColor.rgb, cell.font.name) == ("FF7A0019", "Georgia")
    assert (sheet.page_setup.paperSize, sheet.page_setup.fitToHeight) == (9, 0)
    assert "Statistics 1" in Book(made.key).text() and "xl/media/image1.png" in parts_of(made.key)
    assert validation_errors(made.key) == []


def test_templates_may_not_extend_in_a_circle_or_without_end():
    Path("a.toml").write_text('extends = "b.toml"')
    Path("b.toml").write_text('extends = "a.toml"')
    assert "extending itself" in refusal(load, "a.toml")
    for number in range(12):
        Path(f"{number}.toml").write_text(f'extends = "{number + 1}.toml"')
    assert "the limit is 8" in refusal(load, "0.toml")


@pytest.mark.slow
def test_settings_filters_labels_and_start_values_reach_the_sheets():
    lesson = write_lesson("""
        sheets = ["classify", "mle", "ols1"]
        instructions = "Work in pairs."
        settings = { nudge = 0.01, cutoff = 0.4, confidence = 0.9 }
        data.filter = [{ column = "group", drop = ["WEST"] }, { column = "hours", min = 1 }]
        variables.hours = { label = "Study time", unit = "hours", origin = 5 }
        variables.group = { reference = "south" }
        models = [{ predictors = ["hours", "group"], start = [0.5, 0.1, -0.1] }]
    """)
    made = xlbuild.build(lesson)
    book = Book(made.student)
    assert made.rows == len(simulated().query("group != 'west' and hours >= 1"))
    assert book.workbook.sheetnames[:8] == [
        *("Start", "Data", "Classify", "Calibration", "Discriminant", "MLE", "Results", "OLS1")
    ]
    assert book["mle_1.estimate"] == [0.5, 0.1, -0.1]
    assert [book[n] for n in ("ols1_1.nudge", "classify_1.cutoff", "mle_1.confidence")] == [
        0.01,
        0.4,
        0.9,
    ]
    assert {"Study time − 5 (hours)", "group = north", "Work in pairs."} <= set(
        book.everything().values()
    )


@pytest.mark.slow
def test_options_override_the_template():
    made = xlbuild.build("penguins", predictors="flipper_length_mm", event="female", sheets="irls")
    assert (made.event, len(made.models)) == ("sex = female", 1)
    assert made.sheets == ["IRLS", "IRLS results"]


def test_models_that_are_compared_share_their_rows():
    frame = simulated()
    frame.loc[[3, 4], "income"] = None
    models = 'models = [{ predictors = ["hours"] }, { predictors = ["hours", "income"] }]'
    book = Book(xlbuild.build(write_lesson(models, frame=frame)).key)
    assert book["mle_1.cases"] == book["mle_2.cases"] == 78


@pytest.mark.slow
@pytest.mark.parametrize(
    "options",
    [
        {"predictors": "hours", "sheets": f"{EVERY_BINARY_SHEET},playground,likelihood"},
        {"predictors": "income,hours,group", "sheets": "confounding,classify,predict"},
        {"outcome": "group", "predictors": "hours", "sheets": "multinomial"},
    ],
)
def test_every_word_that_a_student_reads_can_be_translated(options):
    lines = []
    for name, section in built_in_wording().items():
        for key, sentence in section.items():
            foreign = re.sub(r"(\{\w+\})|[A-Za-z]", lambda match: match[1] or "я", sentence)
            foreign = f"я{len(lines)}" if key.endswith("tab") else foreign
            lines.append(f"wording.{name}.{key} = {json.dumps(foreign)}")
    book = Book(xlbuild.build(write_lesson("\n".join(lines)), **options).key)
    shown = " ".join(
        str(v)
        for (tab, _), v in book.everything().items()
        if tab != "xlbuild" and isinstance(v, str)
    )
    own = {*simulated().columns, "yes", "no", "north", "south", "west"}
    assert set(re.findall("[A-Za-z]{2,}", shown)) <= own


def test_the_published_schema_is_current_and_judges_as_we_do(cli):
    cli("export", "schema", "schema.json")
    assert Path("schema.json").read_text() == PUBLISHED_SCHEMA.read_text()
    schema = json.loads(PUBLISHED_SCHEMA.read_text())
    cli("export", "wording", "wording.toml")
    for path in [*built_in_lessons().values(), Path("wording.toml")]:
        jsonschema.validate(tomllib.loads(path.read_text(encoding="utf-8")), schema)
    for wrong in ({"titel": ""}, {"sheets": ["ols"]}, {"wording": {"mle": {"titel": ""}}}):
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(wrong, schema)


@pytest.mark.parametrize(
    "file",
    [
        "pulse.txt",
        "hsb2.csv",
        "challenger.csv",
        "endometrial_separated.csv",
        "messy/german_credit_no_header.csv",
        "messy/pulse_semicolon_decimal_comma.csv",
    ],
)
def test_a_new_template_builds_as_it_stands(cli, file):
    status, printed = cli("new", "lessons/mine.toml", "--data", shared(file))
    assert status == 0 and "Columns:" in printed and "Guessed" in printed
    assert xlbuild.build("lessons/mine.toml").rows > 20
    assert "--force" in cli("new", "lessons/mine.toml", "--data", shared(file))[1]


@pytest.mark.slow
def test_a_new_template_keeps_odd_names_and_can_start_from_a_lesson():
    frame = simulated().rename(columns={"hours": 'a "b"\\\n# c'})
    pd.DataFrame(frame).to_csv("odd.csv", index=False)
    xlbuild.new_template("odd.toml", data="odd.csv")
    assert list(xlbuild.build("odd.toml").models[0].coefficients)[1] == 'a "b"\\ # c'
    for name in built_in_lessons():
        xlbuild.new_template(f"my-{name}.toml", based_on=name)
        assert load(f"my-{name}.toml").template == load(name).template


keys = st.sampled_from(
    [*Template.__struct_encode_fields__, "column", "predictors", "name", "x", "rows", "filter"]
)
leaves = st.integers() | st.floats() | st.booleans() | st.text(max_size=5) | st.dates()
tables = st.recursive(
    leaves,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(keys, inner, max_size=2),
    max_leaves=6,
)


@pytest.mark.slow
@settings(max_examples=400)
@given(st.dictionaries(keys, tables, min_size=1, max_size=2))
def test_any_template_is_accepted_or_refused_by_its_key(raw):
    try:
        validate(raw, "fuzz.toml")
    except xlbuild.XlbuildError as error:
        assert re.match(rf"fuzz\.toml: ({'|'.join(raw)})\b", str(error))


@given(st.text('ab=[]{}".\n\\1 ', max_size=30))
def test_any_text_is_a_template_or_a_clean_refusal(text):
    Path("fuzz.toml").write_text(text)
    with contextlib.suppress(xlbuild.XlbuildError):
        assert load("fuzz.toml").template == Template()


@pytest.mark.slow
def test_the_row_above_the_first_is_a_heading_however_tall():
    lesson = write_lesson("""
        sheets = ["mle"]
        variables.hours.label = "Hours of study in an ordinary week"
        [[columns]]
        sheet = "mle"
        name = "rise"
        label = "Rise"
        formula = "=IFERROR({x1}-{x1:prev},-99)"
    """)
    key = xlbuild.build(lesson).key
    expected = list(simulated().hours.diff().fillna(-99))
    for path in (key, *recalculated(key)):
        assert Book(path)["mle_1.rise"] == pytest.approx(expected)
    assert xlbuild.verify(key).problems == []


@pytest.mark.parametrize("formula", ["={zzz}", "={mle.zzz}"])
def test_a_wrong_name_lists_the_names_in_view_and_no_workings(formula):
    cells = f'cells = [{{ sheet = "mle", name = "mine", label = "Mine", formula = "{formula}" }}]'
    message = refusal(xlbuild.build, write_lesson(cells))
    assert all(name in message for name in ("odds", "p_value", "aic", "mcfadden"))
    assert "bin_rough" not in message
