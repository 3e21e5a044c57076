# SPDX-License-Identifier: LGPL-2.1-or-later
"""The frames of a video, a camera or a stream, with what gst-clvision's elements find in them.

for frame in clvision.frames("road.mp4", "cldetect model=objects"):
    print(frame.time, frame.labels, frame.boxes)
"""

from ._frame import Event, Frame
from ._gst import Error, PipelineWarning
from ._stream import frames

__all__ = ["Error", "Event", "Frame", "PipelineWarning", "frames"]
