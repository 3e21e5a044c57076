"""gst-clvision-watch, with cameras, a broker and a webhook on the loopback interface."""

import base64
import contextlib
import json
import os
import re
import shutil
import signal
import socket
import struct
import threading
import time

import cv2
import numpy as np
import onnx
import pytest
from conftest import BUILD
from graphs import color_detector
from servers import Broker, Webhook, free_port, wait_for
from watching import PASSWORD, YARD, Camera, Watch, shows_visitor, story, write_site


@pytest.fixture
def watch(serve, tmp_path):
    return lambda cameras, **keys: serve(Watch(write_site(tmp_path, cameras, **keys)))


class Listener:
    """Hands each connection to `talk`, in a thread."""

    def __init__(self, talk):
        self.socket = socket.create_server(("127.0.0.1", 0))
        self.port, self.talk = self.socket.getsockname()[1], talk
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        with contextlib.suppress(OSError):
            link = self.socket.accept()[0]
            threading.Thread(target=self.accept, daemon=True).start()
            with link:
                self.talk(link)

    def stop(self):
        self.socket.shutdown(socket.SHUT_RDWR)
        self.socket.close()


def announced(retained):
    configs = [json.loads(text) for topic, text in retained.items() if topic.endswith("/config")]
    return {config["name"]: config for config in configs}


def test_a_visit_gives_a_clip_alerts_and_a_report_also_after_the_camera_was_lost(
    serve, watch, tmp_path
):
    camera, hook = serve(Camera(password=PASSWORD)), serve(Webhook())
    broker = serve(Broker(tmp_path).start())
    program = watch(
        {"door": {"source": camera.url, "zones": YARD}},
        mqtt=f"mqtt://127.0.0.1:{broker.port}",
        webhook=f"http://127.0.0.1:{hook.port}",
    )
    program.expect("door: watching")
    sensors = announced(broker.retained())
    assert sensors["yard motion"]["state_topic"] == "clvision/door/yard/motion"
    assert sensors["Motion"]["availability_topic"] == "clvision/door/status"
    assert len({sensor["unique_id"] for sensor in sensors.values()}) == 4

    camera.tell("red")
    assert re.fullmatch(r"\.{8,}V{20}\.{3,}", story(program.expect("saved (.*)")))
    assert shows_visitor(cv2.imread(program.expect("snapshot (.*)")))
    broker.wait("clvision/door/yard/motion", "0")
    assert broker.all("clvision/door/motion") == [b"OFF", b"ON", b"OFF"]
    entry = next(event for event in hook.events if event["type"] == "enter")
    jpeg = np.frombuffer(base64.b64decode(entry["snapshot"]), np.uint8)
    assert shows_visitor(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))

    camera.tell("stay")
    broker.wait("clvision/door/yard/motion", "1")
    broker.wait("clvision/door/motion", "ON")
    camera.stop()
    assert re.search(r"\.{3,}V{4,}$", story(program.expect("saved (.*)")))
    broker.wait("clvision/door/status", "offline")
    assert broker.retained()["clvision/door/yard/motion"] == "0"
    program.expect("door: down: It cannot be reached")

    # The visitor is there from the first frame, so only the old background can tell.
    serve(Camera(port=camera.port, password=PASSWORD)).tell("stay")
    broker.wait("clvision/door/yard/motion", "1")
    broker.wait("clvision/door/motion", "ON")
    assert program.stop(signal.SIGTERM) == 0
    assert re.fullmatch(r"\.?V{4,}", story(program.expect("saved (.*)")))
    assert program.text.count("watching") == 1

    assert {v for v in broker.retained().values() if v[0] != "{"} == {"0", "OFF", "offline"}
    reports = sorted(tmp_path.glob("clips/door/*.jsonl"))
    lines = [json.loads(line) for path in reports for line in path.read_text().splitlines()]
    types = [event["type"] for line in lines for event in line.get("events", [])]
    assert types == [event["type"] for event in hook.events]
    assert types.count("enter") == types.count("leave") >= 3


def test_the_check_says_what_is_wrong_with_each_camera(run, serve, tmp_path):
    url = serve(Camera(password=PASSWORD)).url
    cameras = {
        "good": url,
        "turned": {"source": url, "size": [120, 160]},
        "typo": url.replace("s3cr", "s3cr-"),
        "path": url + "2",
        "off": f"rtsp://admin:{PASSWORD}@127.0.0.1:{free_port()}/a",
    }
    result = run("gst-clvision-watch", "--check", write_site(tmp_path, cameras), status=1)

    assert result.stdout == "good: ok: video/x-h264, 160x120\n"
    assert re.fullmatch(
        "turned: .*turned.*\ntypo: .*password\npath: .*path\noff: .*reached\n", result.stderr
    )
    assert "s3cr" not in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["site.yaml"]


def test_a_wrong_file_is_an_error_with_its_line(run, tmp_path):
    for line, words in ("modle: none", "modle"), ("model: gone.onnx", "gone.onnx"):
        text = f"cameras:\n  door:\n    source: rtsp://127.0.0.1:{free_port()}/a\n    {line}\n"
        (tmp_path / "site.yaml").write_text(text)
        errors = run("gst-clvision-watch", "site.yaml", status=2).stderr
        assert re.match(f"site.yaml: line 4: .*{words}", errors)
    assert "s3cr" not in run("gst-clvision-watch", "rtsp://a:s3cr@127.0.0.1", status=2).stderr


@pytest.mark.slow
def test_one_cameras_trouble_is_its_own(serve, watch, tmp_path):
    logins = []

    def refuse(link):
        while request := link.recv(4096).decode():
            logins.extend(re.findall("Authorization", request))
            number = re.search(r"CSeq: \d+", request)[0]
            challenge = 'WWW-Authenticate: Digest realm="a", nonce="1"'
            link.sendall(f"RTSP/1.0 401 No\r\n{number}\r\n{challenge}\r\n\r\n".encode())

    cameras = {codec: serve(Camera(codec)) for codec in ("h265", "jpeg", "vp8", "late")}
    settings = {name: {"source": each.url, "max-length": 2} for name, each in cameras.items()}
    settings["typo"] = f"rtsp://admin:{PASSWORD}@127.0.0.1:{serve(Listener(refuse)).port}/a"
    program = watch(settings)
    for name in "h265", "jpeg":
        program.expect(f"{name}: watching")
        cameras[name].tell("stay")
    for name in "h265", "jpeg":
        assert re.fullmatch(r"\.+V+", story(program.expect(f"{name}: saved (.*)")))
        assert re.fullmatch("V{5,}", story(program.expect(f"{name}: saved (.*)")))
    program.expect("late: watching")
    assert "late: down" not in program.text
    assert program.text.count("vp8: down: It sends VP8") == 1
    assert "typo: down: It refuses the user or the password" in program.text
    assert 1 <= len(logins) <= 2

    cameras["late"].tell("cover")
    assert story(program.expect("late: saved (.*)"))
    cameras["jpeg"].process.send_signal(signal.SIGSTOP)
    program.expect("jpeg: down: No video")


@pytest.mark.slow
def test_a_kill_leaves_a_clip_that_plays_and_no_sensor_on(serve, watch, tmp_path):
    camera, broker = serve(Camera()), serve(Broker(tmp_path).start())
    mqtt = f"mqtt://127.0.0.1:{broker.port}"
    program = watch({"door": {"source": camera.url, "zones": YARD}}, mqtt=mqtt)
    program.expect("watching")
    camera.tell("stay")
    clip = program.expect("recording (.*)")
    broker.wait("clvision/door/yard/motion", "1")
    broker.stop()
    broker.messages.clear()
    broker.start().wait("clvision/door/status", "online")
    assert "yard motion" in announced(broker.retained())
    wait_for(lambda: "VVVVV" in story(clip))
    program.stop()
    broker.wait("clvision/door/status", "offline")
    assert "VVVVV" in story(clip)

    camera.tell("")
    program = watch({"door": camera.url}, mqtt=mqtt)
    broker.wait("clvision/door/yard/motion", "0")
    broker.wait("clvision/door/motion", "OFF")
    wait_for(lambda: "yard motion" not in announced(broker.retained()))
    assert os.path.exists(clip)


@pytest.mark.slow
def test_a_clip_is_dropped_only_if_all_of_it_was_judged(serve, watch, tmp_path):
    model = color_detector(np.eye(3), 0.5, 32, names="{0: 'blue', 1: 'green', 2: 'red'}")
    onnx.save(model, tmp_path / "colors.onnx")
    camera = serve(Camera())
    program = watch({"door": {"source": camera.url, "model": "colors.onnx", "labels": ["red"]}})
    program.expect("watching")
    time.sleep(2)

    # On a busy machine frames go unjudged, and the clip is then rightly kept.
    def visit(visitor):
        camera.tell(visitor)
        clip = program.expect("recording (.*)")
        return program.expect(rf"(\w+) {clip}"), os.path.exists(clip)

    wait_for(lambda: visit("blue") == ("dropped", False))
    assert visit("glimpse") == ("saved", True)

    camera.tell("blue")
    clip = program.expect("recording (.*)")
    camera.stop()
    assert program.expect(rf"(\w+) {clip}") == "saved"


@pytest.mark.slow
def test_a_stalled_or_full_disk_stops_no_alert_and_no_other_camera(serve, tmp_path):
    camera, hook, flag = serve(Camera()), serve(Webhook()), tmp_path / "bad"
    names = ("stalled", "full", "yard")
    cameras = {name: camera.url for name in names}
    site = write_site(tmp_path, cameras, webhook=f"http://127.0.0.1:{hook.port}")
    shim = {"LD_PRELOAD": str(BUILD / "tests/libbad-disk.so"), "CLVISION_BAD_DISK": str(flag)}
    program = serve(Watch(site, **shim))
    for name in names:
        program.expect(f"{name}: watching")
    camera.tell("stay")
    first = {name: program.expect(f"{name}: recording (.*)") for name in names}
    wait_for(lambda: {event["camera"] for event in hook.events} == set(names))
    wait_for(lambda: all("V" in story(path) for path in first.values()))
    flag.touch()
    program.expect("full: Files cannot be written.*disk is full")
    camera.tell("")
    program.expect("yard: saved")
    wait_for(lambda: {e["camera"] for e in hook.events if e["type"] == "end"} == set(names))

    flag.unlink()
    assert re.fullmatch(r"\.+V+\.+", story(program.expect("stalled: saved (.*)")))
    camera.tell("stay")
    program.expect("full: recording")
    assert program.stop(signal.SIGTERM) == 0
    assert "V" in story(first["full"])
    assert all(story(path) for path in tmp_path.glob("clips/*/*.mkv"))
    assert all(cv2.imread(str(path)) is not None for path in tmp_path.glob("clips/*/*.jpg"))


@pytest.mark.slow
def test_a_step_of_the_cameras_clock_leaves_a_clip_its_length(run, serve, watch):
    camera, step = serve(Camera()), [0]

    def relay(link):
        upstream = socket.create_connection(("127.0.0.1", camera.port))

        def ask():
            with contextlib.suppress(OSError):
                while request := link.recv(4096):
                    upstream.sendall(request)

        threading.Thread(target=ask, daemon=True).start()
        with upstream, upstream.makefile("rb") as answers:
            while data := bytearray(answers.read(1)):
                if data == b"$":
                    data += answers.read(3)
                    data += answers.read(struct.unpack_from(">H", data, 2)[0])
                if data[:2] == b"$\0":
                    stamp = struct.unpack_from(">I", data, 8)[0] + 90000 * step[0]
                    struct.pack_into(">I", data, 8, stamp % 2**32)
                link.sendall(data)

    program = watch({"door": f"rtsp://127.0.0.1:{serve(Listener(relay)).port}/room"})
    program.expect("watching")
    camera.tell("stay")
    program.expect("recording")
    for step[0] in 3600, -3600:
        time.sleep(1)
    camera.tell("")
    clip = program.expect("saved (.*)")
    length = run(*f"ffprobe -v error -show_entries format=duration -of csv=p=0 {clip}".split())
    assert story(clip).count("V") > 20
    assert float(length.stdout) == pytest.approx(len(story(clip)) / 10, rel=0.5)


@pytest.mark.slow
def test_a_reload_touches_only_what_has_changed_and_only_own_files_are_removed(
    serve, watch, tmp_path
):
    camera, broker = serve(Camera()), serve(Broker(tmp_path).start())
    mqtt = f"mqtt://127.0.0.1:{broker.port}"
    program = watch({"door": camera.url, "shed": camera.url}, mqtt=mqtt)
    program.expect("door: watching")
    program.expect("shed: watching")
    camera.tell("red")
    old, new = (program.expect(f"{name}: saved (.*)") for name in ("shed", "door"))
    door = tmp_path / "clips/door"
    others = [door / "2020-01-01_10-00-00_250.mkv", door / "notes.txt", f"{new[:-4]} kept.mkv"]
    others = [shutil.copy(old, door), *(shutil.copy(old, path) for path in others)]
    for path in old, *others:
        os.utime(path, (0, time.time() - 15 * 86400))

    (tmp_path / "site.yaml").write_text("cameras: [")
    program.reload()
    program.expect("Not reloaded.*line")
    write_site(tmp_path, {"door": camera.url, "gate": camera.url}, mqtt=mqtt)
    program.reload()
    program.expect("gate: connected")
    broker.wait("clvision/shed/status", "offline")
    wait_for(lambda: "shed" not in "".join(broker.retained().values()))
    wait_for(lambda: not os.path.exists(old))
    assert os.path.exists(new)

    write_site(tmp_path, {"door": camera.url}, mqtt=mqtt, storage={"keep-gigabytes": 1e-6})
    program.reload()
    wait_for(lambda: not os.path.exists(new))
    assert all(map(os.path.exists, others))
    assert program.text.count("door: connected") == 1
    assert program.stop(signal.SIGINT) == 0


def jpeg_camera(serve, shape):
    """The address of a camera whose black pictures have the height and width in that list."""

    def stream(link):
        link.recv(4096)
        link.sendall(b"HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace;boundary=b\r\n")
        while True:
            jpeg = cv2.imencode(".jpg", np.zeros((*shape, 3), np.uint8))[1].tobytes()
            head = b"\r\n--b\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(jpeg)
            link.sendall(head + jpeg)
            time.sleep(0.05)

    return f"http://127.0.0.1:{serve(Listener(stream)).port}/a"


@pytest.mark.slow
def test_a_camera_may_send_jpegs_and_its_places_belong_to_the_first(serve, watch):
    shape = [48, 64]
    program = watch({"door": {"source": jpeg_camera(serve, shape), "ignore": [[0, 0, 9, 9]]}})
    program.expect("watching")
    shape[:] = 32, 64
    program.expect("watching")
    assert "down" not in program.text
    shape[:] = 64, 48
    program.expect("drawn on a picture of 64x48, but the frames are 48x64")


def test_the_example_for_many_cameras_shows_no_password(run):
    url = f"rtsp://admin:s3cret@127.0.0.1:{free_port()}/a"
    assert run("cameras.py", url, status=1).stderr.startswith("rtsp://127.0.0.1")
