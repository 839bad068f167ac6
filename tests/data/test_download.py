import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest

import xlbuild
from tests.books import Book
from tests.samples import refusal, simulated, write_lesson


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as http:
        threading.Thread(target=http.serve_forever, args=[0.01], daemon=True).start()
        yield http
        http.shutdown()


def lesson_at(server, sha256=None):
    write_lesson("")
    sha256 = sha256 or hashlib.sha256(Path("study.csv").read_bytes()).hexdigest()
    url = f"http://127.0.0.1:{server.server_port}/study.csv"
    return write_lesson(f'[data]\nurl = "{url}"\nsha256 = "{sha256}"\nsource = "The registry"')


def stop(server):
    server.shutdown()
    server.server_close()


def test_data_is_downloaded_once_and_then_cached(server):
    lesson = lesson_at(server)
    first = xlbuild.build(lesson).key.read_bytes()
    stop(server)
    Path("study.csv").unlink()
    assert xlbuild.build(lesson).key.read_bytes() == first


def test_offline_it_says_so_and_substitutes_nothing(server):
    lesson = lesson_at(server)
    stop(server)
    message = refusal(xlbuild.build, lesson)
    assert "could not be downloaded" in message and "offline" in message and "--data" in message
    assert not Path("output").exists()


def test_a_download_with_the_wrong_checksum_is_neither_used_nor_kept(server):
    assert "SHA-256" in refusal(xlbuild.build, lesson_at(server, "0" * 64))
    assert not Path("cache").exists()


@pytest.mark.slow
def test_only_the_named_file_gets_the_lessons_credit(server):
    lesson = lesson_at(server)
    simulated(seed=5).to_csv("other.csv")
    assert "The registry" in Book(xlbuild.build(lesson, data="study.csv").key).text()
    assert "The registry" not in Book(xlbuild.build(lesson, data="other.csv").key).text()
