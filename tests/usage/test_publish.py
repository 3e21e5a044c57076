"""clpublish, against a real broker and a webhook on the loopback interface."""

import base64
import json
import socket
from contextlib import contextmanager
from datetime import UTC, datetime

import cv2
import gi
import numpy as np
import pytest
from conftest import BUILD
from servers import Broker, Webhook, free_port, make_certificate, wait_for

gi.require_version("Gst", "1.0")
from gi.repository import Gst  # noqa: E402

Gst.init(None)

STORY = ["start", "cross", "enter", "leave", "end"]
PASSWORD = "s3cr[et@:#"


class Video:
    """Frame n has the grey 8n. Its `walkers` go right, over a line and into a zone."""

    def __init__(self, folder, walkers, properties):
        rows = [
            f"{n},person,{10 + 6 * n},40,20,40,0.9,{track + 1}\n"
            for n in range(20)
            for track in range(walkers)
        ]
        path = folder / "boxes.csv"
        path.write_text("frame,label,x,y,width,height,confidence,track\n" + "".join(rows))
        self.pipeline = Gst.parse_launch(
            "appsrc name=source format=time"
            " caps=video/x-raw,format=RGB,width=160,height=120,framerate=10/1"
            f" ! clreplay location={path} ! clzones name=zones lines=gate=50,0,50,120"
            ' zones="a/b+=90,10,155,10,155,110,90,110" ! clpublish name=publish'
            " ! fakesink name=sink sync=false"
        )
        self.pipeline.get_by_name("publish").set_properties(**properties)
        self.texts, self.ended = [], False

    def play(self):
        self.pipeline.set_state(Gst.State.PLAYING)
        for n in range(20):
            frame = Gst.Buffer.new_wrapped(bytes([8 * n]) * (160 * 120 * 3))
            frame.pts, frame.duration = n * Gst.SECOND // 10, Gst.SECOND // 10
            self.pipeline.get_by_name("source").emit("push-buffer", frame)

    def passed(self):
        return self.pipeline.get_by_name("sink").props.stats.get_value("rendered")

    def said(self):
        while message := self.pipeline.bus.pop():
            self.ended |= message.type in (Gst.MessageType.EOS, Gst.MessageType.ERROR)
            if message.type == Gst.MessageType.WARNING:
                self.texts.append(str(message.parse_warning()))
            elif message.type == Gst.MessageType.ERROR:
                self.texts.append(str(message.parse_error()))
        assert PASSWORD not in str(self.texts)
        return "\n".join(self.texts)

    def end(self):
        self.pipeline.get_by_name("source").emit("end-of-stream")
        wait_for(lambda: [self.said()] and self.ended)
        return self.said()


@pytest.fixture
def video(tmp_path):
    @contextmanager
    def video(walkers=1, **properties):
        playing = Video(tmp_path, walkers, properties)
        playing.pipeline.set_auto_flush_bus(False)
        try:
            playing.play()
            yield playing
        finally:
            playing.pipeline.set_state(Gst.State.NULL)

    return video


def check_snapshot(event, jpeg):
    """It shows the frame in which the walker had this box, and the box."""
    picture = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR).astype(int)
    assert picture.shape == (120, 160, 3)
    assert np.abs(picture[112:, :30] - 8 * (event["x"] - 10) / 6).max() <= 3
    assert np.ptp(picture[55:65, event["x"] : event["x"] + 2], axis=2).mean() > 60


def test_a_webhook_gets_each_event_with_its_own_frame_after_a_failure(serve, video):
    hook = serve(Webhook([503, 429]))
    with video(url=f"http://me:{PASSWORD}@127.0.0.1:{hook.port}/a", source='a "door"') as playing:
        assert "503" in playing.end()

    assert [event["type"] for event in hook.events] == STORY
    assert hook.headers[0]["Content-Type"] == "application/json"
    assert base64.b64decode(hook.headers[0]["Authorization"][6:]) == f"me:{PASSWORD}".encode()
    for event in hook.events:
        assert (event["camera"], event["width"], event["height"]) == ('a "door"', 20, 40)
        age = datetime.now(UTC) - datetime.fromisoformat(event["time"])
        assert 0 <= age.total_seconds() < 600
    for event in hook.events[:3]:
        check_snapshot(event, base64.b64decode(event["snapshot"]))


def test_a_broker_gets_events_and_states_and_a_stop_turns_all_off(serve, video, tmp_path):
    broker = serve(Broker(tmp_path, login=("me", PASSWORD)).start())
    broker.client.publish("home/cams/d%23/old/cat", "2", retain=True)
    with video(url=f"mqtt://me:{PASSWORD}@127.0.0.1:{broker.port}/home/cams", source="d#"):
        broker.wait("home/cams/d%23/a%2Fb%2B/person", "1")
        broker.wait("home/cams/d%23/old/cat", "0")
        assert broker.retained()["home/cams/d%23/status"] == "online"
    broker.wait("home/cams/d%23/status", "offline")

    events = [json.loads(text) for text in broker.all("home/cams/d%23/event")]
    assert [event["type"] for event in events] == STORY
    for event, jpeg in zip(events[:3], broker.all("home/cams/d%23/snapshot"), strict=True):
        check_snapshot(event, jpeg)
    assert sorted(broker.retained().values()) == ["0", "0", "OFF", "offline"]


def test_events_wait_for_a_broker_and_states_outlive_its_restart(serve, video, tmp_path):
    broker = serve(Broker(tmp_path))
    with video(url=f"mqtt://127.0.0.1:{broker.port}", topic="t", snapshots=False) as playing:
        wait_for(lambda: playing.passed() == 20 and "tried again" in playing.said())
        broker.start().wait("t/camera/a%2Fb%2B/person", "1")
        broker.stop()
        broker.messages.clear()
        broker.start().wait("t/camera/status", "online")
        assert broker.retained()["t/camera/a%2Fb%2B/person"] == "1"
        assert "Dropped" not in playing.end()
    assert broker.all("t/camera/snapshot") == []


@pytest.mark.parametrize("scheme", ["mqtts", "https"])
@pytest.mark.parametrize(("address", "trusted"), [(1, True), (1, False), (2, True)])
def test_a_certificate_must_be_trusted_and_for_this_name(
    serve, video, tmp_path, scheme, address, trusted
):
    certificate = make_certificate(tmp_path, f"127.0.0.{address}")
    is_broker = scheme == "mqtts"
    server = Broker(tmp_path, None, certificate).start() if is_broker else Webhook([], certificate)
    url = f"{scheme}://127.0.0.1:{serve(server).port}"
    is_right = trusted and address == 1
    with video(url=url, snapshots=False, ca_file=str(certificate) * trusted) as playing:
        if is_right:
            assert playing.end() == ""
        else:
            wait_for(lambda: "certificate" in playing.said(), playing.said)
    received = server.messages if is_broker else server.events
    assert wait_for(lambda: received) if is_right else received == []


def test_a_silent_receiver_holds_up_no_frame_and_every_loss_is_counted(video):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}/secret"
        with video(walkers=10, url=url, snapshots=False) as playing:
            wait_for(lambda: playing.passed() == 20)
            assert playing.said() == ""
    assert "Dropped 50 events" in playing.said()
    assert "secret" not in playing.said()


@pytest.mark.slow
def test_a_full_queue_drops_the_oldest_and_says_so(video):
    with video(walkers=3400, url=f"mqtt://127.0.0.1:{free_port()}", snapshots=False) as playing:
        wait_for(lambda: "Dropped 200 events" in playing.said(), playing.said)
        assert "the queue is full" in playing.said()


def test_an_event_that_is_refused_does_not_block_the_next(serve, video):
    hook = serve(Webhook([400]))
    with video(url=f"http://127.0.0.1:{hook.port}", snapshots=False) as playing:
        assert "Dropped 1 events" in playing.end()
    assert [event["type"] for event in hook.events] == STORY[1:]


@pytest.mark.parametrize(
    ("properties", "words"),
    [
        ({"url": f"ftp://me:{PASSWORD}@127.0.0.1"}, "must start with mqtt://"),
        ({"url": f"mqtt://me:{PASSWORD}/@127.0.0.1"}, "%2F"),
        ({"url": "mqtt://127.0.0.1", "topic": "a/#"}, "topic"),
        ({"url": "mqtts://127.0.0.1", "ca_file": "gone.pem"}, "gone.pem"),
    ],
)
def test_a_wrong_setting_is_named(video, properties, words):
    with video(**properties) as playing:
        assert words in playing.end()


def test_the_plugin_does_not_link_to_libsoup_which_would_abort_programs_with_its_older_version(run):
    assert "soup" not in run("ldd", BUILD / "gst/libgstclvision.so").stdout
