"""Questions, data drops and concurrent tabs, through Flask's test client."""

import html
import io
import re
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest

from tests.books import Book
from tests.frozen.results import wait_until_idle
from tests.lesson.test_questions import PAYBACK_PROBABILITY, fit_reference
from tests.samples import ROOT, shared, simulated
from xlbuild.commands.opening import open_lesson
from xlbuild.web.drafts import Draft

pytestmark = pytest.mark.slow


class Editor:
    def __init__(self, client, **data):
        self.client = client
        self.url = client.post("/", data=data).json["go"].rstrip("/")
        self.get_page("model")

    def post(self, fields, step="questions"):
        assert self.client.post(f"{self.url}/{step}", data=fields).status_code == 200
        return self.get_page(step)

    def get_page(self, step="questions"):
        self.client.environ_base["HTTP_X_REFRESH"] = "soon"
        return html.unescape(wait_until_idle(self.client, f"{self.url}/{step}"))

    def add_question(self, index, answer):
        self.client.post(f"{self.url}/questions", data={"do": "add questions"})
        self.post({f"questions/{index}/text": "?", f"questions/{index}/answer": answer})

    def get_answers(self):
        figures = re.findall(r"<output[^>]*><strong>(.*?)</strong>", self.get_page())
        return [float(figure.replace("−", "-")) for figure in figures]

    def get_template(self):
        return self.client.get(f"{self.url}/get/template").data


def make_upload(frame, name="study.csv"):
    return io.BytesIO(frame.to_csv(index=False).encode()), name


def approximate(*values):
    return pytest.approx(list(values), rel=1e-5)


@pytest.fixture
def editor(client):
    editor = Editor(client, files=make_upload(simulated()))
    editor.post({"models/0/predictors": ["hours", "group"], "sheets": ["mle"]})
    return editor


@pytest.mark.parametrize("answer", ["={ratio:2}", "=EXP({b1})", "={or.hours}"])
def test_an_answer_keeps_its_term_when_predictors_are_reordered(editor, answer):
    editor.add_question(0, answer)
    assert 'hours"' in editor.post({"models/0/predictors": ["group"]})
    assert editor.get_answers() == []
    editor.post({"models/0/predictors": ["group", "hours"]})
    assert editor.get_answers() == approximate(np.exp(fit_reference("hours + group").params.hours))


def test_a_position_that_was_never_bound_is_refused_once_the_model_changes(editor):
    url = f"{editor.url}/questions"
    editor.client.post(url, data={"do": "add questions"})
    editor.client.post(url, data={"questions/0/text": "?", "questions/0/answer": "={ratio:2}"})
    assert "removed, merged or moved" in editor.post({"models/0/predictors": ["group"]})


def test_an_answer_keeps_its_model_through_renaming_and_removal(editor):
    for index, predictors in ((1, ["income"]), (2, ["income", "hours"])):
        editor.post({"do": "add models"})
        page = editor.post({f"models/{index}/predictors": predictors})
    offered = re.findall(r'data-name="(.*?)"', page)
    assert "{income!b.income}" in offered and "{hours + group!ratio[group=west]}" in offered
    assert not [name for name in offered if re.search(r"_\d\.|:\d|[!{][bx][1-9]", name)]
    editor.add_question(0, "={mle_2.b.income}")
    editor.add_question(1, "={income!b.income}")
    editor.add_question(2, "={b.income}")
    editor.post({"questions/2/model": "income"})
    editor.add_question(3, "={b.hours}")
    editor.post({"models/1/name": "income + hours"})  # as another model is called, for a moment
    editor.post({"models/1/name": "Pay"})
    assert "{b.hours} was written for a model" in editor.post({"do": "remove models/0"})
    editor.post({"do": "remove questions/3"})
    assert editor.get_answers() == approximate(*[fit_reference("income").params.income] * 3)
    assert tomllib.loads(editor.get_template().decode())["questions"][2]["model"] == "Pay"
    assert "removed, merged or moved" in editor.post({"do": "remove models/1"})


def test_an_answer_keeps_its_level_through_relabelling_and_refuses_a_merge(editor):
    editor.post({"models/0/terms": "hours × group", "variables/hours/label": "Time"})
    editor.add_question(0, "={b.Time:group=south}")
    expected = approximate(fit_reference("hours * group").params["hours:group[T.south]"])
    editor.post({"variables/hours/label": "Study"})
    editor.post({"variables/group/levels": "south:west, west:south"})
    assert editor.get_answers() == expected
    for labels in ("south:A, west:A", "south:west", "west:south"):
        assert "removed, merged or moved" in editor.post({"variables/group/levels": labels})
    editor.post({"variables/group/levels": ""})
    assert editor.get_answers() == expected


def test_a_stored_drafts_positions_are_bound_when_it_is_opened(editor):
    shutil.copytree(ROOT / "tests/frozen/format2/web/lessons/study", "desk/lessons/stored")
    editor.url = "/lessons/stored"
    expected = editor.get_answers()
    editor.post({"models/1/predictors": ["income"]})
    editor.post({"models/1/predictors": ["income", "hours"], "models/1/terms": "hours²"})
    assert len(expected) == 2 and editor.get_answers() == approximate(*expected)


def test_built_in_questions_stay_protected_in_a_reopened_template(client):
    editor = Editor(client, do="start carlberg")
    editor.post({"variables/loan/label": "Amount"})
    assert editor.get_answers()[2] == PAYBACK_PROBABILITY
    assert 'id="omitted"' not in editor.get_page("download")
    editor = Editor(client, files=(io.BytesIO(editor.get_template()), "mine.toml"))
    assert editor.post({"outcome/event": "0"}).count("is left out") == 2
    assert len(editor.get_answers()) == 1
    assert "alter the answers of 2 of the lesson's questions" in editor.get_page("download")
    Path("key.xlsx").write_bytes(client.get(f"{editor.url}/get/key").data)
    assert "questions.answer2" not in Book(Path("key.xlsx"))


def test_rewording_or_confirming_a_built_in_question_keeps_its_protection(client):
    editor = Editor(client, do="start carlberg")
    editor.post({"questions/2/text": "What is the probability of payback for this borrower?"})
    assert editor.get_answers()[2] == PAYBACK_PROBABILITY
    editor.post({"outcome/event": "0"})
    assert len(editor.get_answers()) == 1
    editor.post({"outcome/event": "1", "data/skip_rows": "5"})
    editor.post({"questions/2/keep": "on"})
    editor.post({"title": "Loans", "variables/loan/label": "Amount"})
    assert len(editor.get_answers()) == 1
    editor.post({"outcome/event": "0"})
    assert editor.get_answers() == []


def test_a_downloaded_built_in_question_names_the_model_that_it_means(client):
    editor = Editor(client, do="start penguins")
    expected = editor.get_answers()[-1]
    editor.post({"do": "remove models/1"})
    editor.post({"do": "add models"})
    editor.post({"models/3/predictors": ["flipper_length_mm"]})
    lines = editor.get_template().decode().splitlines(keepends=True)
    unprotected = "".join(line for line in lines if not line.startswith("written_for"))
    editor = Editor(client, files=(io.BytesIO(unprotected.encode()), "mine.toml"))
    assert editor.get_answers()[-1] == expected


def test_a_contrast_is_refused_once_its_reference_level_changes(editor):
    editor.add_question(0, "={or.group=west}")
    editor.add_question(1, "={or.hours}")
    expected = editor.get_answers()
    for fields in (
        {"reference": "south"},
        {"order": "south,north,west"},
        {"levels": "south:north"},
    ):
        ((key, value),) = fields.items()
        assert "another reference level" in editor.post({f"variables/group/{key}": value})
        editor.post({f"variables/group/{key}": ""})
    for key, value in (("reference", "north"), ("reference", ""), ("levels", "north:Z")):
        editor.post({f"variables/group/{key}": value})
        assert editor.get_answers() == expected
    editor.post({"variables/group/reference": "south"})
    editor.post({"questions/0/answer": "={or.group=west}"})
    fit = fit_reference("hours + C(group, Treatment('south'))")
    assert editor.get_answers()[:1] == approximate(np.exp(fit.params.iloc[2]))


def test_no_name_in_round_units_is_offered(editor):
    offered = re.findall(r'data-name="(.*?)"', editor.post({"models/0/predictors": ["income"]}))
    assert "{or.income}" in offered and "{ratio[income]}" not in offered


def test_a_credit_typed_after_replacing_schields_data_reaches_the_workbook(client):
    editor = Editor(client, do="start schield")
    lines = shared("pulse.txt").read_bytes().splitlines(keepends=True)
    editor.post({"data": (io.BytesIO(b"".join(lines[:-3])), "mine.txt")}, "data")
    assert "Minitab" not in editor.post({"data/source": "Our own class"}, "data")
    held = Draft.read(Path("desk/lessons/schield").resolve()).local_template()
    assert open_lesson(held, {}).plan.provenance.credit == "Our own class"
    assert "sha256" not in tomllib.loads(editor.get_template().decode())["data"]


@pytest.mark.parametrize("content, name", [(b"", "study.csv"), (b"PK\3\4junk", "other.xlsx")])
def test_an_unreadable_drop_keeps_the_data_and_the_undo(editor, content, name):
    editor.post({"data": make_upload(simulated(50))}, "data")
    page = editor.post({"data": (io.BytesIO(content), name)}, "data")
    assert "The lesson keeps its data" in page and "50 rows, 4 columns" in page
    assert "80 rows, 4 columns" in editor.post({"do": "undo"}, "data")


@pytest.mark.parametrize("url", ["/lessons/study/look", "/classes/week5/submissions"])
def test_a_stale_tab_cannot_write(editor, url):
    shutil.copytree(ROOT / "tests/frozen/format2/web/classes", "desk/classes")

    def get_revision():
        return re.search(r'data-revision="(\d+)"', editor.client.get(url).text)[1]

    def post_from(tab, revision):
        headers = {"X-Client": tab, "X-Revision": revision}
        return editor.client.post(url, data={"title": tab, "column": tab}, headers=headers)

    revision = get_revision()
    assert post_from("newer", revision).status_code == 200
    assert post_from("newer", revision).status_code == 200
    assert post_from("older", revision).status_code == 409
    assert 'value="newer"' in editor.client.get(url).text
    assert post_from("older", get_revision()).status_code == 200


def test_300_large_files_upload_with_256_file_descriptors(client):
    resource = pytest.importorskip("resource")
    shutil.copytree(ROOT / "tests/frozen/format2/web/classes", "desk/classes")
    content = bytes(570_000)
    uploads = [(io.BytesIO(content), f"late{index}.xlsx") for index in range(300)]
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, limits[1]))
    try:
        response = client.post("/classes/week5/submissions", data={"submissions": uploads})
    finally:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
    assert response.status_code == 200
    assert len(list(Path("desk/classes").rglob("late*.xlsx"))) == 300
