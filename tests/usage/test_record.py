"""examples/record, against cameras that these tests run on the loopback interface."""

import queue
import re
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import cv2
import numpy as np
import onnx
import pytest
from graphs import color_detector

PATIENCE = 120  # seconds: kernels may have to be compiled


class Program:
    """A process whose lines can be waited for."""

    def __init__(self, *command):
        self.process = subprocess.Popen(
            [str(word) for word in command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            bufsize=1,
        )
        self.lines, self.text = queue.Queue(), ""
        threading.Thread(target=lambda: [*map(self.lines.put, self.process.stdout)]).start()

    def expect(self, pattern):
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            try:
                line = self.lines.get(timeout=0.2)
            except queue.Empty:
                assert self.process.poll() is None, self.text
                continue
            self.text += line
            assert not re.search("Traceback|CRITICAL", line), self.text
            if match := re.search(pattern, line):
                return match[match.lastindex or 0]
        pytest.fail(f"no line has {pattern}:\n{self.text}")

    def tell(self, line):
        self.process.stdin.write(line + "\n")

    def stop(self, how=signal.SIGKILL):
        self.process.send_signal(how)
        return self.process.wait(PATIENCE)


@pytest.fixture
def start():
    programs = []

    def start(*command):
        programs.append(Program(*command))
        return programs[-1]

    yield start
    for program in programs:
        program.stop()


@pytest.fixture
def camera(start):
    def camera(encoder="h264", port=0):
        server = start(sys.executable, "-B", Path(__file__).with_name("camera.py"), port, encoder)
        server.port = server.expect(r"^\d+$")
        server.url = f"rtsp://127.0.0.1:{server.port}/room"
        return server

    return camera


@pytest.fixture
def record(start, tmp_path):
    return lambda *words: start("record", tmp_path, "--pre-roll=1", "--post-roll=0.5", *words)


def read_all(capture):
    while (frame := capture.read()[1]) is not None:
        yield frame


def shows_visitor(frame):
    return (np.ptp(frame, axis=2) > 150).sum() > 1000


def story(path):
    """A letter for each frame of a clip: V with the visitor, else a dot."""
    frames = read_all(cv2.VideoCapture(str(path)))
    return "".join("V" if shows_visitor(frame) else "." for frame in frames)


def test_clips_have_pre_roll_and_survive_the_loss_of_the_camera(run, camera, record, tmp_path):
    server = camera()
    recorder = record(f"door={server.url}")
    recorder.expect("door: watching")

    server.tell("red")
    snapshot = recorder.expect(r"motion in (.*)")
    whole = recorder.expect(r"saved (.*)")
    assert re.fullmatch(r"\.{10,}V{20}\.{3,}", story(whole))
    assert shows_visitor(cv2.imread(snapshot))

    server.tell("stay")
    recorder.expect("motion in")
    server.stop()
    cut = recorder.expect(r"saved (.*)")
    assert re.search(r"\.{3,}V{4,}$", story(cut))
    run(*f"gst-launch-1.0 filesrc location={cut} ! matroskademux ! avdec_h264 ! fakesink".split())

    # The visitor is there from the first frame, so only the old background can tell.
    server = camera(port=server.port)
    server.tell("stay")
    recorder.expect("motion in")
    assert recorder.stop(signal.SIGTERM) == 0
    assert re.fullmatch("V{4,}", story(recorder.expect(r"saved (.*)")))
    assert recorder.text.count("watching") == 1
    assert len([*tmp_path.glob("door/*.mkv")]) == len([*tmp_path.glob("door/*.jpg")]) == 3


@pytest.mark.slow
def test_cameras_of_any_codec_go_on_beside_one_that_fails(camera, record, tmp_path):
    servers = {codec: camera(codec) for codec in ("h265", "jpeg", "vp8")}
    recorder = record("--max-length=2", *(f"{name}={s.url}" for name, s in servers.items()))
    for _ in range(2):
        recorder.expect("watching")
    servers["h265"].tell("stay")
    servers["jpeg"].tell("stay")
    while min(recorder.text.count(f"{name}: recording") for name in ("h265", "jpeg")) < 3:
        recorder.expect("recording")
    recorder.stop()

    assert "vp8: The camera must send" in recorder.text
    for name in ("h265", "jpeg"):
        first, second, *_ = map(story, sorted(tmp_path.glob(f"{name}/*.mkv")))
        assert re.fullmatch(r"\.+V+", first)
        assert re.fullmatch("V{5,}", second)


@pytest.mark.slow
def test_a_silent_camera_is_given_up_and_a_killed_recorder_leaves_a_playable_clip(camera, record):
    server = camera()
    recorder = record(f"door={server.url}")
    recorder.expect("watching")
    server.tell("stay")
    recorder.expect("motion in")
    server.process.send_signal(signal.SIGSTOP)
    recorder.expect("No video")
    assert story(recorder.expect("saved (.*)")).endswith("VVV")

    server.process.send_signal(signal.SIGCONT)
    clip = recorder.expect("recording (.*)")
    recorder.expect("motion in")
    time.sleep(1.5)
    recorder.stop()
    assert "VVVVV" in story(clip)


@pytest.mark.slow
def test_only_clips_that_the_detector_confirms_are_kept(camera, record, tmp_path):
    model = color_detector(np.eye(3), 0.5, 32, names="{0: 'blue', 1: 'green', 2: 'red'}")
    onnx.save(model, tmp_path / "colors.onnx")
    server = camera()
    recorder = record(f"--confirm={tmp_path}/colors.onnx", "--labels=red", f"door={server.url}")
    recorder.expect("watching")
    server.tell("blue")
    recorder.expect("dropped")
    assert [*tmp_path.glob("door/*")] == []

    server.tell("red")
    assert shows_visitor(cv2.imread(recorder.expect("red in (.*)")))
    assert "V" * 20 in story(recorder.expect("saved (.*)"))


def test_bad_arguments_are_named(run, camera):
    door = f"door={camera().url}"
    assert "NAME=rtsp" in run("record", "clips", "../" + door, status=2).stderr
    assert "name of its own" in run("record", "clips", door, door, status=2).stderr
    assert "gone.onnx" in run("record", "clips", door, "--confirm=gone.onnx", status=1).stderr
