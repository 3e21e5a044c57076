"""An RTSP camera on the loopback interface, for test_watch.py. It prints its port.

    camera.py PORT ENCODER [PASSWORD]

It shows a still room. A line on its input names the colour of a visitor, who then crosses the view
in two seconds. `stay` makes a red one pace about for good, `glimpse` is red only in its first frame
and then blue, and `cover` draws a cloth over the lens.
"""

import sys
import threading
import time

import gi
import numpy as np

gi.require_versions({"Gst": "1.0", "GstRtspServer": "1.0"})
from gi.repository import GLib, Gst, GstRtspServer  # noqa: E402

WIDTH, HEIGHT, RATE, STEPS = 160, 120, 10, 20
ENCODERS = {
    "h264": "openh264enc gop-size=5 scene-change-detection=false ! rtph264pay",
    "late": "openh264enc name=late gop-size=80 scene-change-detection=false ! rtph264pay",
    "h265": "x265enc key-int-max=5 tune=zerolatency speed-preset=ultrafast ! rtph265pay",
    "jpeg": "jpegenc ! rtpjpegpay",
    "vp8": "vp8enc deadline=1 ! rtpvp8pay",
}
COLORS = {"red": (255, 0, 0), "blue": (0, 0, 255), "stay": (255, 0, 0), "glimpse": (0, 0, 255)}
ROOM = np.random.default_rng(0).integers(60, 110, (15, 20, 1), np.uint8).repeat(8, 0).repeat(8, 1)


class Scene:
    def __init__(self) -> None:
        self.visitor, self.step = "", 0

    def listen(self) -> None:
        for line in sys.stdin:
            self.visitor, self.step = line.strip(), 0

    def send(self, source: Gst.Element, _size: int) -> None:
        time.sleep(1 / RATE)
        frame = ROOM.repeat(3, 2)
        if self.visitor == "cover":
            self.step += 1
            frame[:, : 40 * self.step] = 15
        elif self.visitor and (self.step < STEPS or self.visitor == "stay"):
            left = 20 + 4 * abs((self.step + STEPS) % (2 * STEPS) - STEPS)
            color = "red" if (self.visitor, self.step) == ("glimpse", 0) else self.visitor
            frame[40:80, left : left + 32] = COLORS[color]
            self.step += 1
        source.emit("push-buffer", Gst.Buffer.new_wrapped(frame.tobytes()))

    def attach(
        self, _factory: GstRtspServer.RTSPMediaFactory, media: GstRtspServer.RTSPMedia
    ) -> None:
        media.get_element().get_by_name("source").connect("need-data", self.send)
        if late := media.get_element().get_by_name("late"):
            late.srcpads[0].add_probe(Gst.PadProbeType.BUFFER, lose_first_frame)


def lose_first_frame(pad: Gst.Pad, probe: Gst.PadProbeInfo) -> Gst.PadProbeReturn:
    pad.remove_probe(probe.id)
    return Gst.PadProbeReturn.DROP


def ask_for(password: str, server: GstRtspServer.RTSPServer, factory: Gst.Object) -> None:
    token, auth = GstRtspServer.RTSPToken(), GstRtspServer.RTSPAuth()
    token.set_string("media.factory.role", "user")
    auth.add_basic(auth.make_basic("admin", password), token)
    server.set_auth(auth)
    role = "user,media.factory.access=true,media.factory.construct=true"
    factory.add_role_from_structure(Gst.Structure.from_string(role)[0])


def main(port: str, encoder: str, password: str = "") -> None:
    Gst.init(None)
    scene = Scene()
    factory = GstRtspServer.RTSPMediaFactory()
    factory.set_launch(
        "( appsrc name=source is-live=true do-timestamp=true format=time"
        f" caps=video/x-raw,format=RGB,width={WIDTH},height={HEIGHT},framerate={RATE}/1"
        f" ! videoconvert ! video/x-raw,format=I420 ! {ENCODERS[encoder]} name=pay0"
        " audiotestsrc is-live=true ! rtpL16pay name=pay1"
        " videotestsrc is-live=true ! video/x-raw,format=I420,width=32,height=32,framerate=2/1"
        " ! jpegenc ! rtpjpegpay name=pay2 )"
    )
    factory.connect("media-configure", scene.attach)
    server = GstRtspServer.RTSPServer(address="127.0.0.1", service=port)
    if password:
        ask_for(password, server, factory)
    server.get_mount_points().add_factory("/room", factory)
    server.attach()
    print(server.get_bound_port(), flush=True)
    threading.Thread(target=scene.listen, daemon=True).start()
    GLib.MainLoop().run()


if __name__ == "__main__":
    main(*sys.argv[1:])
