"""Opens stored work as its user would, and returns every verdict and score as plain data."""

import csv
import io
import shutil
import time
import tomllib
from pathlib import Path

import xlbuild
from tests.books import Book
from xlbuild.web.app import create_app
from xlbuild.web.desk import open_desk

TIMEOUT_SECONDS = 300
SIGNIFICANT_DIGITS = 8


def collect_results(frozen_directory, scratch_directory):
    """Works on a copy, since grading and the web app write beside what they read."""
    root = Path(shutil.copytree(frozen_directory, scratch_directory))
    results = collect_verdicts(root) | collect_grades(root)
    if (root / "web").exists():
        with open_desk((root / "web").resolve()) as state:
            client = create_app(state).test_client()
            results |= collect_drafts(client, root / "web") | collect_uploads(client, root / "web")
    return results


def collect_verdicts(root):
    verdicts = {}
    for path in sorted([*root.glob("books/*.xlsx"), *root.glob("classes/**/*.xlsx")]):
        verdict = xlbuild.verify(path)
        verdicts[path.relative_to(root).as_posix()] = {
            "sound": verdict.sound,
            "solved": verdict.solved,
            "first_wrong": verdict.problems[0].cell if verdict.problems else None,
        }
    return verdicts


def collect_grades(root):
    """`marks/NAME`, where it was frozen, holds the marks that were typed for `classes/NAME`."""
    grades = {}
    for directory in sorted((root / "classes").iterdir()):
        output_directory = root / "marks" / directory.name
        grading = xlbuild.grade(directory, directory / "submissions", output=output_directory)
        for grade in grading.grades:
            grades[f"classes/{directory.name}: {grade.id}"] = {
                "score": grade.score,
                "status": grade.status.value,
                "marks": [
                    f"{mark.step}: {mark.verdict} of {mark.points:g}" for mark in grade.marks
                ],
            }
    return grades


def collect_drafts(client, workspace):
    drafts = {}
    for directory in sorted((workspace / "lessons").iterdir()):
        url = f"/lessons/{directory.name}"
        wait_until_idle(client, f"{url}/download")
        key_path = workspace / "key.xlsx"
        key_path.write_bytes(client.get(f"{url}/get/key").data)
        key, template = Book(key_path), tomllib.loads(client.get(f"{url}/get/template").text)
        answer_names = (f"questions.answer{number}" for number in range(1, 20))
        drafts[f"web/lessons/{directory.name}"] = {
            "title": template["title"],
            "variables": template["variables"],
            "questions": [question["text"] for question in template["questions"]],
            "answers": [round_value(key[name]) for name in answer_names if name in key],
            "coefficients": [
                {term: round_value(value) for term, value in model.coefficients.items()}
                for model in xlbuild.verify(key_path).models
            ],
        }
    return drafts


def collect_uploads(client, workspace):
    uploads = {}
    for class_file in sorted(workspace.glob("classes/*/class.json")):
        url = f"/classes/{class_file.parent.name}"
        client.post(f"{url}/submissions", data={"do": "mark"})
        wait_until_idle(client, f"{url}/marks")
        grades = download_rows(client, f"{url}/results/grades.csv")
        uploads[f"web{url}"] = {
            "grades": [[row["id"], row["score"], row["status"]] for row in grades],
            "upload": download_rows(client, f"{url}/results/upload-canvas.csv"),
        }
    return uploads


def download_rows(client, url):
    response = client.get(url)
    assert response.status_code == 200
    return list(csv.DictReader(io.StringIO(response.data.decode("utf-8-sig"))))


def wait_until_idle(client, url):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while "data-working" in (html := client.get(url).text):
        assert time.monotonic() < deadline
    return html


def round_value(value):
    return float(f"{value:.{SIGNIFICANT_DIGITS}g}") if isinstance(value, float) else value
