#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Watches many cameras in one process, and prints when motion starts and stops in each.

Each camera has its own pipeline, so one that fails does not stop the rest. They share the device
and its compiled kernels without being told to.
"""

import argparse
import re
import sys

import gi

gi.require_version("Gst", "1.0")
from gi.repository import GLib, Gst  # noqa: E402

PIPELINE = """
    uridecodebin name=source ! videoconvert ! clmotion min-area=200 ! fakesink
"""


class Watcher:
    def __init__(self) -> None:
        self.loop = GLib.MainLoop()
        self.pipelines: dict[str, Gst.Pipeline] = {}
        self.failed = False

    def add(self, camera: str) -> None:
        pipeline = self.pipelines[camera] = Gst.parse_launch(PIPELINE)
        uri = camera if Gst.uri_is_valid(camera) else Gst.filename_to_uri(camera)
        pipeline.get_by_name("source").props.uri = uri
        pipeline.bus.add_watch(GLib.PRIORITY_DEFAULT, self.on_message, camera)
        pipeline.set_state(Gst.State.PLAYING)

    def on_message(self, _bus: Gst.Bus, message: Gst.Message, camera: str) -> bool:
        name = re.sub("://.*@", "://", camera)  # without its password
        for event in ("start", "stop"):
            if message.has_name(f"cl-motion-{event}"):
                seconds = message.get_structure().get_value("running-time") / Gst.SECOND
                print(f"{name}: motion {event}s at {seconds:.1f} s", flush=True)
        if message.type == Gst.MessageType.ERROR:
            print(f"{name}: {message.parse_error()[0].message}", file=sys.stderr)
            self.failed = True
        elif message.type != Gst.MessageType.EOS:
            return True

        self.pipelines.pop(camera).set_state(Gst.State.NULL)
        if not self.pipelines:
            self.loop.quit()
        return False


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cameras", nargs="+", metavar="camera", help="a URI, or a file")
    arguments = parser.parse_args()

    Gst.init(None)
    watcher = Watcher()
    for camera in dict.fromkeys(arguments.cameras):
        watcher.add(camera)
    watcher.loop.run()
    sys.exit(watcher.failed)


if __name__ == "__main__":
    main()
