"""Times the page, from a change to the page that shows its result, and prints a Markdown table.

    python benchmarks/page.py

The browser's own drawing is left out. Needs the dev extra.
"""

import io
import statistics
import tempfile
import time
from contextlib import chdir
from pathlib import Path

from flask.testing import FlaskClient
from run import FRESH, XLBUILD, data, header, row, seconds

from xlbuild.web.app import create_app
from xlbuild.web.desk import open_desk

TURNS = 7
# The step, the control, what is typed in it, and what shows that the result is there.
CHANGES = {
    "A term": ("model", "models/0/terms", "ln(a+{})", 'class="stack tight" id="fit"'),
    "The sheets that suit": ("sheets", "settings/room", "{}", 'id="tabs"'),
    "A question's answer": ("questions", "questions/0/answer", "={}*{{b.a}}", "<strong>"),
    "Both workbooks": ("download", "title", "Lesson {}", "Download the key"),
}


def wait_for(client: FlaskClient, address: str, sign: str) -> None:
    while sign not in (page := client.get(address, headers={"X-Refresh": "soon"}).text):
        assert "data-working" in page, f"{address} came to no result"


def typical(client: FlaskClient, lesson: str, step: str, name: str, text: str, sign: str) -> float:
    times = []
    for turn in range(TURNS):
        began = time.perf_counter()
        client.post(lesson + step, data={name: text.format(100 + turn)})
        wait_for(client, lesson + step, sign)
        times.append(time.perf_counter() - began)
        while "data-working" in client.get(lesson + step).text:  # as a person pauses
            time.sleep(0.05)
    return statistics.median(times)


def main() -> None:
    header("Rows", *CHANGES, "The same by the command")
    with open_desk(Path("desk").resolve()) as desk:
        client = create_app(desk).test_client()
        for rows in (92, 1_000, 10_000):
            file = Path(data(rows))
            upload = io.BytesIO(file.read_bytes()), file.name
            lesson = client.post("/", data={"files": upload}).json["go"]
            wait_for(client, lesson + "data", 'id="fit"')
            client.post(lesson + "model", data={"models/0/predictors": "b", "do": "add questions"})
            client.post(lesson + "questions", data={"questions/0/text": "How much?"})
            times = []
            for change in CHANGES.values():
                times.append(typical(client, lesson, *change))
                client.post(lesson + "model", data={"models/0/terms": "a"})
            Path("lesson.toml").write_bytes(client.get(lesson + "get/template").data)
            times += seconds([*XLBUILD, "build", "lesson.toml", "-o", FRESH])
            row(f"{rows:,}", *(f"{one:.2f} s" for one in times))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        main()
