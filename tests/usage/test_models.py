"""gst-clvision-models, against a server on the loopback interface."""

import hashlib
import http.server
import runpy
import sys
import threading

import pytest
from conftest import TOP
from graphs import Graph, yunet

TOOL = TOP / "tools/gst-clvision-models"
MODEL = yunet(Graph()).SerializeToString()
DETECT = ["gst-launch-1.0", "videotestsrc", "num-buffers=1", "!", "cldetect", "!", "fakesink"]


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        bodies = {"/model": MODEL, "/cut": MODEL[:999], "/long": MODEL * 2, "/page": b"<html>"}
        self.send_response({"/moved": 302, "/missing": 404}.get(self.path, 200))
        self.send_header("Location", "/model")
        self.send_header(
            "Content-Length", str(len(bodies.get(self.path.replace("cut", "model"), b"")))
        )
        self.end_headers()
        self.wfile.write(bodies.get(self.path, b""))


@pytest.fixture
def server():
    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests = 0
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def stock(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data home"))
    monkeypatch.setenv("XDG_DATA_DIRS", str(tmp_path / "system"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return tmp_path / "data home/gst-clvision/models/yunet.onnx"


@pytest.fixture
def get(server, stock, monkeypatch):
    """Runs the tool as if the makers' file were ours, and on our server."""

    def get(path, *names):
        tool = runpy.run_path(TOOL)
        url = f"http://127.0.0.1:{server.server_port}{path}"
        ours = {"url": url, "size": len(MODEL), "sha256": hashlib.sha256(MODEL).hexdigest()}
        tool["MODELS"].update({name: old._replace(**ours) for name, old in tool["MODELS"].items()})
        monkeypatch.setattr(sys, "argv", [TOOL.name, "get", *(names or ["yunet"])])
        tool["main"]()

    return get


def test_the_command_in_the_error_makes_the_stock_name_work(run, get, server, stock, tmp_path):
    assert "`gst-clvision-models get yunet`" in run(*DETECT, status=255).stderr
    get("/moved")
    assert list(stock.parent.iterdir()) == [stock]
    run(*DETECT)

    get("/model")
    assert server.requests == 2

    (tmp_path / "data home").rename(tmp_path / "system")
    run(*DETECT)


def test_every_listed_name_can_be_got_and_used(run, get, stock, capsys):
    def listing():
        return {row.split()[0]: row for row in run(TOOL, "list").stdout.splitlines()[1:]}

    names = [*listing()]
    assert names == ["objects", "objects-tiny", "objects-s", "plates", "yunet"]
    assert all(row.endswith("Apache 2.0  no") for row in listing().values())

    get("/model", *names)
    said = capsys.readouterr()
    assert said.out.count("under the Apache 2.0 licence") == said.err.count("100% of") == 5
    for name, row in listing().items():
        assert row.endswith(str(stock.with_stem(name)))
        run(*DETECT[:5], f"model={name.upper()}", *DETECT[5:])


def test_a_password_is_neither_sent_nor_shown(run, server, stock):
    url = f"http://me:secret@127.0.0.1:{server.server_port}/model"
    assert "secret" not in run(TOOL, "get", "plates", "--url", url, status=1).stderr
    assert server.requests == 0


@pytest.mark.parametrize("path", ["/cut", "/long", "/page", "/missing"])
def test_a_bad_download_changes_nothing(get, stock, path):
    stock.parent.mkdir(parents=True)
    stock.write_text("mine")
    with pytest.raises(SystemExit, match="404" if path == "/missing" else "is not the model"):
        get(path)
    assert list(stock.parent.iterdir()) == [stock]
    assert stock.read_text() == "mine"


def test_a_mirror_must_have_the_makers_file(run, server, stock):
    url = f"http://127.0.0.1:{server.server_port}/model"
    assert "8f2383e4dd3c" in run(TOOL, "get", "yunet", "--url", url, status=1).stderr
    assert not stock.parent.exists()
