#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Prints the foreground, the points and the tracked objects of each frame of a video."""

import argparse
import sys

import gi

gi.require_versions({"Gst": "1.0", "GstVideo": "1.0", "GstCl": "1.0"})
from gi.repository import Gst, GstCl, GstVideo  # noqa: E402

PIPELINE = """
    filesrc name=source ! decodebin ! videoconvert ! clgmg init-frames=10 min-area=200
    ! cllktrack follow=motion ! appsink name=sink sync=false max-buffers=4
"""


def foreground_pixels(mask: Gst.Buffer) -> int:
    layout = GstVideo.buffer_get_video_meta(mask)
    pixels: bytes = mask.extract_dup(0, mask.get_size())
    starts = (layout.offset[0] + y * layout.stride[0] for y in range(layout.height))
    return sum(pixels.count(255, start, start + layout.width) for start in starts)


def describe(number: int, frame: Gst.Buffer) -> None:
    mask, learning = GstCl.buffer_get_mask(frame)
    points = [point for point in GstCl.buffer_get_points(frame) if not point.lost]
    state = "learning" if learning else f"{foreground_pixels(mask)} foreground pixels"
    print(f"frame {number}: {state}, {len(points)} points")
    for found in GstCl.buffer_get_objects(frame):
        if found.track != GstCl.NO_ID:
            box = f"{found.x},{found.y} size {found.width}x{found.height}"
            print(f"  track {found.track}: {found.label} at {box}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video")
    video = parser.parse_args().video

    Gst.init(None)
    pipeline = Gst.parse_launch(PIPELINE)
    pipeline.get_by_name("source").props.location = video
    sink = pipeline.get_by_name("sink")
    pipeline.set_state(Gst.State.PLAYING)
    number = 0
    try:
        while True:
            # An error does not wake appsink, hence the timeout.
            if sample := sink.emit("try-pull-sample", 100 * Gst.MSECOND):
                describe(number, sample.get_buffer())
                number += 1
            elif failure := pipeline.bus.pop_filtered(Gst.MessageType.ERROR):
                sys.exit(f"{video}: {failure.parse_error()[0].message}")
            elif sink.props.eos:
                break
    finally:
        pipeline.set_state(Gst.State.NULL)


if __name__ == "__main__":
    main()
