"""The web page of gst-clvision-watch: who may use it, its figures, and drawing in a browser."""

import base64
import http.client
import json
import os
import re
import signal
from urllib.parse import quote

import cv2
import numpy as np
import pytest
import yaml
from browser import Browser
from servers import free_port, wait_for
from watching import PASSWORD, Watch, write_site

NAME = 'the "hall" <b>'
STREET = os.environ["CLVISION_MEDIA"] + "/vtest.avi"


def start(serve, folder, cameras, **web):
    program = serve(Watch(write_site(folder, cameras, web={"listen": "127.0.0.1:0", **web})))
    return program, int(program.expect(r"http://127.0.0.1:(\d+)/"))


def ask(port, path, method="GET", body=None, **headers):
    link = http.client.HTTPConnection("127.0.0.1", port, timeout=180)
    link.request(method, path, body, {name.replace("_", "-"): v for name, v in headers.items()})
    with link.getresponse() as reply:
        return reply.status, reply.read()


def test_the_server_asks_for_its_password_and_encodes_only_on_request(serve, tmp_path):
    off = f"rtsp://admin:{PASSWORD}@127.0.0.1:{free_port()}/a"
    program, port = start(serve, tmp_path, {NAME: STREET, "off": off}, password=PASSWORD)
    login = {"Authorization": "Basic " + base64.b64encode(f"me:{PASSWORD}".encode()).decode()}
    picture, shapes = (f"/{path}?camera={quote(NAME)}" for path in ("picture", "shapes"))

    def figure(name, camera=NAME):
        text = ask(port, "/metrics", **login)[1].decode()
        label = re.escape(json.dumps(camera))
        return int(re.search(rf"^clvision_{name}{{camera={label}}} (\d+)$", text, re.M)[1])

    for path in "/", "/status", "/metrics", picture:
        assert ask(port, path)[0] == 401
    assert ask(port, "/", Authorization="Basic bWU6bm8=")[0] == 401
    assert ask(port, "/status", Host="other.example", **login)[0] == 403
    assert ask(port, picture, Sec_Fetch_Site="cross-site", **login)[0] == 403
    assert ask(port, shapes, "PUT", "{}", Origin="http://other.example", **login)[0] == 403

    wait_for(lambda: figure("camera_up"), lambda: program.text)
    assert (figure("camera_up", "off"), figure("pictures_total")) == (0, 0)
    jpeg = np.frombuffer(ask(port, picture, **login)[1], np.uint8)
    assert cv2.imdecode(jpeg, cv2.IMREAD_COLOR).shape == (576, 768, 3)
    assert figure("pictures_total") == 1
    program.expect("off: down")
    status = ask(port, "/status", **login)[1]
    assert json.loads(status)["cameras"][1]["troubles"] == ["down: It cannot be reached"]
    assert b"s3cr" not in status
    program.process.terminate()
    assert program.stop(signal.SIGTERM) == 0


@pytest.mark.slow
def test_the_page_shows_cameras_and_events_and_saves_what_is_drawn(serve, tmp_path):
    off = f"rtsp://127.0.0.1:{free_port()}/a"
    program, port = start(serve, tmp_path, {NAME: STREET, "shed": off})
    browser, home = serve(Browser(tmp_path)), f"http://127.0.0.1:{port}/"
    browser.open(home)
    browser.wait("$('.camera img').naturalWidth === 768 && $('.event img').naturalWidth")
    assert browser.evaluate("$('.camera h2').textContent") == NAME
    browser.wait("$('.camera + .camera').textContent.includes('cannot be reached')")

    browser.click(".camera a")
    browser.wait("!$('#add-line').disabled")
    browser.click("#add-line")
    browser.drag("#stage svg", (0.5, 0.25), (0.5, 0.75))
    browser.type(".line input[name=name]", "gate")
    browser.click("#add-zone")
    for corner in (0.625, 0.25), (0.875, 0.25), (0.875, 0.75), (0.625, 0.25):
        browser.click("#stage svg", *corner)
    for x, y in (0, 0), (1, 0), (1, 1), (0, 1):
        browser.click("#add-ground")
        browser.click("#stage svg", 0.125 + x / 4, 0.5 + y / 4)
        browser.type(".shape:last-child input[name=X]", str(5 * x))
        browser.type(".shape:last-child input[name=Y]", str(8 * y))
    browser.click("#save")
    browser.wait("$('#message').textContent.startsWith('Saved')")
    browser.screenshot("drawing")

    text = (tmp_path / "site.yaml").read_text()
    saved = yaml.safe_load(text)["cameras"][NAME]
    assert text.startswith("# Our house\n")
    assert np.allclose(saved["lines"]["gate"]["points"], [[384, 144], [384, 432]], atol=2)
    assert np.allclose(saved["zones"]["zone1"]["points"][2], [672, 432], atol=2)
    assert np.allclose(saved["ground"][2], [288, 432, 5, 8], atol=2)
    program.expect("Reloaded")

    browser.click("#back")
    browser.wait("$('#events').textContent.includes('crosses gate') && $('.camera polygon') && 1")
    browser.screenshot("cameras")
    browser.resize(390, 800)
    browser.wait("document.documentElement.scrollWidth <= 390")
    browser.screenshot("phone")
    assert browser.problems == []
    assert all(url.removeprefix("blob:").startswith(home) for url in browser.requests)
