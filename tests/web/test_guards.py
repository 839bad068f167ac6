"""What the page refuses, and what it never touches."""

import io
import ntpath
import socket
import threading
import tomllib
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path, PureWindowsPath
from urllib.parse import urlsplit

import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.samples import simulated
from tests.system.processes import command
from xlbuild.data.download import checksum
from xlbuild.web.storage import plain_name

MODEL = '[outcome]\ncolumn = "passed"\n[[models]]\npredictors = ["hours"]\n'
SECRET = "Unlisted"


def status_of(served, path=None, method="GET", **headers):
    address = urlsplit(served.address)
    connection = HTTPConnection(address.netloc, timeout=60)
    connection.request(method, path or address.path, headers=headers)
    return connection.getresponse().status


def shown(client, path):
    """Once no work is left."""
    while "data-working" in (text := client.get(path, headers={"X-Refresh": "soon"}).text):
        pass
    return text


def drop(client, name, text, field="files", path="/"):
    return client.post(path, data={field: (io.BytesIO(text.encode()), name)}).json["go"]


@pytest.mark.slow
def test_it_answers_only_on_loopback_with_its_token_to_its_own_pages(served):
    address = urlsplit(served.address)
    own = psutil.Process(served.process.pid)
    sockets = [one for each in (own, *own.children()) for one in each.net_connections()]
    assert {one.laddr.ip for one in sockets if one.status == "LISTEN"} == {"127.0.0.1"}
    assert status_of(served) == status_of(served, Origin=f"http://{address.netloc}") == 200
    for path in ("/", "/static/page.js", f"{address.path[:-2]}/", "/%C3%A9/"):
        assert status_of(served, path) == 403
    for host in ("example.invalid", f"example.invalid:{address.port}", "127.0.0.1:1"):
        assert status_of(served, Host=host) == 403
    for origin in ("http://example.invalid", "null", "http://127.0.0.1:1"):
        assert status_of(served, method="POST", Origin=origin) == 403
    assert status_of(served, method="POST", **{"Content-Length": str(10**9)}) == 413


@pytest.mark.slow
def test_a_port_in_use_is_refused_plainly():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        done = command("web", "--no-browser", "--folder", "desk", "--port", port)
    assert done.returncode == 2 and "Choose another with --port" in done.stderr


@pytest.mark.slow
@pytest.mark.parametrize("spelling", ["{}", "../../../../{}", "..\\..\\..\\..\\{}", "absolute"])
def test_a_template_can_make_it_read_no_local_file(client, spelling):
    def named(file):
        return Path(file).resolve() if spelling == "absolute" else spelling.format(file)

    simulated().assign(note=SECRET).to_csv("private.csv", index=False)
    Path("private.toml").write_text(f'title = "{SECRET}"')
    Path("private.png").write_text(SECRET)
    assert drop(client, "a.toml", f"extends = '{named('private.toml')}'") is None
    assert "Drop that too" in shown(client, "/")
    keys = f"[style]\nlogo = '{named('private.png')}'\n[data]\nfile = '{named('private.csv')}'\n"
    lesson = drop(client, "b.toml", keys + MODEL)
    for step in ("data", "download"):
        assert "needs its data" in shown(client, lesson + step)
    assert {client.get(f"{lesson}get/{one}").status_code for one in ("data", "logo")} == {404}
    assert client.get(f"{lesson}get/key").location.endswith("/download")
    client.post(lesson + "data", data={"data/file": str(Path("private.csv").resolve())})
    assert SECRET not in shown(client, lesson + "data")


@pytest.mark.slow
def test_a_template_can_make_it_fetch_no_address(client, monkeypatch):
    asked, content = [], simulated().to_csv(index=False).encode()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(content)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/study.csv"
        keys = f'[data]\nurl = "{url}"\nsha256 = "{checksum(content)}"\n{MODEL}'
        lesson = drop(client, "a.toml", keys)
        client.post(lesson + "data", data={"do": "fetch"})
        client.post("/classes/", data={"do": "make", "name": "one", "students": "2"})
        assert "needs its data" in shown(client, "/classes/")
        assert "needs its data" in shown(client, lesson + "download") and asked == []

        # Were it a built-in lesson's address, it would be fetched, but only at a press.
        Path("ours.toml").write_text(keys)
        monkeypatch.setattr("xlbuild.web.intake.built_in_lessons", lambda: {"x": Path("ours.toml")})
        assert "Download the data" in shown(client, lesson + "data") and asked == []
        client.post(lesson + "data", data={"do": "fetch"})
        assert "80 rows used" in shown(client, lesson + "data") and asked == ["/study.csv"]
        server.shutdown()
    assert not Path("cache").exists()


@pytest.mark.slow
def test_no_name_in_an_address_or_an_upload_leads_out_of_its_folder(client):
    lesson = drop(client, "../../../escaped.csv", simulated().to_csv(index=False))
    client.post(lesson + "download", data={"name": "../../../escaped"})
    assert "Download the key" in shown(client, lesson + "download")
    client.post("/classes/", data={"do": "make", "name": "../../escaped", "students": "1"})
    assert "data-go" in shown(client, "/classes/")
    assert [path.name for path in Path().iterdir()] == ["desk"]
    (made,) = Path("desk/classes").iterdir()
    for path in ("/lessons/../data", "/classes/%2E%2E/", f"/classes/{made.name}/results/%2E%2E"):
        assert client.get(path).status_code == 404
    assert client.post("/", data={"do": "delete .."}).status_code == 404


@pytest.mark.slow
def test_an_older_tab_edits_the_question_that_it_shows(client):
    questions = "".join(f'[[questions]]\ntext = "{one}"\n' for one in "ABC")
    lesson = drop(client, "a.toml", f'extends = "species"\n{questions}')
    for data in [{"do": "remove questions/0"}] * 2 + [{"questions/1/text": "Changed"}]:
        client.post(lesson + "questions", data=data)
    keys = tomllib.loads(client.get(lesson + "get/template").text)
    assert keys["questions"] == [{"text": "Changed"}, {"text": "C"}]


@pytest.mark.slow
def test_a_build_that_the_computer_stopped_can_be_tried_again(client):
    lesson = client.post("/", data={"do": "start species"}).json["go"]
    assert "Download the key" in shown(client, lesson + "download")
    (lock := Path("desk/lessons/species/built/~$species.xlsx")).touch()
    client.post(lesson + "look", data={"title": "Another"})
    assert "Try again" in shown(client, lesson + "download")
    lock.unlink()
    client.post(lesson + "download", data={"do": "retry"})
    assert "Download the key" in shown(client, lesson + "download")


def test_a_damaged_draft_can_be_deleted(client):
    client.post("/", data={"do": "start species"})
    Path("desk/lessons/species/draft.json").write_text("{")
    assert "species (damaged)" in shown(client, "/") and "A new class" in shown(client, "/classes/")
    client.post("/", data={"do": "delete species"})
    assert "(damaged)" not in shown(client, "/")


@given(st.text() | st.sampled_from(["..", "C:x", "NUL.csv", "con", "a/..", "x" * 300 + ".csv"]))
def test_any_name_becomes_one_plain_part(text):
    name = plain_name(text)
    assert PureWindowsPath(name).parts == (name,) and name.strip(". ") == name
    assert not ntpath.isreserved(name) and len(name.encode()) < 255
