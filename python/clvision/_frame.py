# SPDX-License-Identifier: LGPL-2.1-or-later
"""One frame's picture and results, as NumPy arrays."""

from __future__ import annotations

import threading
import weakref
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._gst import POLL_INTERVAL, Error, Gst, GstCl, GstVideo, launch

Event = dict[str, Any]


def read_pixels(buffer: Gst.Buffer, layout: Any, channels: int) -> NDArray[np.uint8]:
    """A copy without padding. `layout` is a VideoInfo or a VideoMeta."""
    mapped, memory = buffer.map(Gst.MapFlags.READ)
    if not mapped:
        raise Error("A frame cannot be read from the OpenCL device")
    try:
        shape, strides = (layout.height, layout.width, channels), (layout.stride[0], channels, 1)
        return np.array(np.ndarray(shape, np.uint8, memory.data, layout.offset[0], strides))
    finally:
        buffer.unmap(memory)


def stack(rows: Sequence[Sequence[float]]) -> NDArray[np.float32]:
    """Short rows are filled with NaN."""
    table = np.full((len(rows), max(map(len, rows), default=0)), np.nan, np.float32)
    for index, row in enumerate(rows):
        table[index, : len(row)] = row
    return table


class Converter:
    """Makes RGB of a stream's samples. It starts at the first, and lasts as long as its frames."""

    def __init__(self) -> None:
        self._lock = threading.Lock()

    @cached_property
    def _pipeline(self) -> Gst.Pipeline:
        pipeline = launch(
            "appsrc name=source format=time ! videoconvert ! video/x-raw,format=RGB"
            " ! appsink name=sink sync=false async=false enable-last-sample=false"
        )
        weakref.finalize(self, pipeline.set_state, Gst.State.NULL)
        pipeline.set_state(Gst.State.PLAYING)
        return pipeline

    def convert(self, sample: Gst.Sample) -> NDArray[np.uint8]:
        with self._lock:
            source, sink = map(self._pipeline.get_by_name, ("source", "sink"))
            source.emit("push-sample", sample)
            try:
                while not (result := sink.emit("try-pull-sample", POLL_INTERVAL)):
                    if failure := self._pipeline.get_bus().pop_filtered(Gst.MessageType.ERROR):
                        raise Error(f"A frame cannot be made RGB: {failure.parse_error()[0]}")
            except BaseException:
                # The result must not be taken for that of the next sample.
                self.__dict__.pop("_pipeline").set_state(Gst.State.NULL)
                raise
        layout = GstVideo.VideoInfo.new_from_caps(result.get_caps())
        return read_pixels(result.get_buffer(), layout, 3)


class Frame:
    """Each value is made when it is first read, and can still be read after the loop.

    The arrays about objects have one row for each of the frame's N objects, in the same order.
    """

    __module__ = "clvision"

    def __init__(self, number: int, sample: Gst.Sample, converter: Converter) -> None:
        self.number = number
        """Counts from 0."""
        self.buffer: Gst.Buffer = sample.get_buffer()
        """For the functions of GstCl."""
        self.events: list[Event] = []
        """What clzones has seen happen since the last frame, with the keys of a report."""
        self._sample, self._converter = sample, converter

    def __repr__(self) -> str:
        return f"<clvision.Frame {self.number} with {len(self._objects)} objects>"

    @cached_property
    def time(self) -> float:
        """Seconds from the start of the stream; NaN if the frame has no timestamp."""
        time = self._sample.get_segment().to_stream_time(Gst.Format.TIME, self.buffer.pts)
        return np.nan if time == Gst.CLOCK_TIME_NONE else float(time / Gst.SECOND)

    @cached_property
    def size(self) -> tuple[int, int]:
        """Width and height. This does not fetch the picture."""
        layout = GstVideo.VideoInfo.new_from_caps(self._sample.get_caps())
        return layout.width, layout.height

    @cached_property
    def image(self) -> NDArray[np.uint8]:
        """Height x width x 3, RGB. It is your own copy, and you may draw on it."""
        return self._converter.convert(self._sample)

    @cached_property
    def mask(self) -> NDArray[np.bool_] | None:
        """Height x width: the foreground. None without clmotion or clgmg, and while they learn."""
        mask, learning = GstCl.buffer_get_mask(self.buffer)
        if not mask or learning:
            return None
        return read_pixels(mask, GstVideo.buffer_get_video_meta(mask), 1)[..., 0] > 0

    @cached_property
    def _objects(self) -> list[GstCl.Object]:
        return list(GstCl.buffer_get_objects(self.buffer))

    def _ask_each(self, function: Any) -> list[Any]:
        return [function(self.buffer, found.id) for found in self._objects]

    @cached_property
    def boxes(self) -> NDArray[np.float32]:
        """N x 4: left, top, right and bottom, in pixels."""
        rows = [(found.x, found.y, found.width, found.height) for found in self._objects]
        boxes = np.array(rows, np.float32).reshape(-1, 4)
        boxes[:, 2:] += boxes[:, :2]
        return boxes

    @cached_property
    def labels(self) -> NDArray[np.str_]:
        return np.array([found.label for found in self._objects], np.str_)

    @cached_property
    def confidences(self) -> NDArray[np.float32]:
        """NaN where the detector gave none."""
        return np.array([found.confidence for found in self._objects], np.float32)

    @cached_property
    def tracks(self) -> NDArray[np.int64]:
        """-1 for an object that has no track, or none yet."""
        return np.array([found.track for found in self._objects], np.int64)

    @cached_property
    def carried(self) -> NDArray[np.bool_]:
        """True where no detector saw the object in this frame, and the tracker moved its box."""
        return np.array([found.carried for found in self._objects], np.bool_)

    @cached_property
    def speeds(self) -> NDArray[np.float32]:
        """In km/h; NaN where clzones has none."""
        return np.array(self._ask_each(GstCl.buffer_get_speed), np.float32)

    @cached_property
    def zones(self) -> list[list[str]]:
        """For each object, the names of the zones that hold it."""
        return self._ask_each(GstCl.buffer_get_zones)

    @cached_property
    def landmarks(self) -> NDArray[np.float32]:
        """N x K x 2: x and y. K is the most that any object has; the rest is NaN."""
        table = stack(self._ask_each(GstCl.buffer_get_landmarks))
        return table.reshape(len(table), table.shape[1] // 2, 2)

    @cached_property
    def landmark_confidences(self) -> NDArray[np.float32]:
        """N x K; NaN where the model gives none."""
        given = stack(self._ask_each(GstCl.buffer_get_landmark_confidences))
        table = np.full(self.landmarks.shape[:2], np.nan, np.float32)
        table[:, : given.shape[1]] = given
        return table

    @cached_property
    def _attributes(self) -> dict[str, list[GstCl.Attribute | None]]:
        columns: dict[str, list[GstCl.Attribute | None]] = {}
        for index, attributes in enumerate(self._ask_each(GstCl.buffer_get_attributes)):
            for attribute in attributes:
                columns.setdefault(attribute.name, [None] * len(self._objects))[index] = attribute
        return columns

    @cached_property
    def attributes(self) -> dict[str, NDArray[Any]]:
        """For each name that any object has: N strings, or N x D numbers for vectors.

        An object without the attribute has an empty string, or a row of NaN.
        """
        return {
            name: np.array([(each and each.value) or "" for each in column], np.str_)
            if any(each and each.value is not None for each in column)
            else stack([each.get_vector() if each else [] for each in column])
            for name, column in self._attributes.items()
        }

    @cached_property
    def attribute_confidences(self) -> dict[str, NDArray[np.float32]]:
        return {
            name: np.array([each.confidence if each else np.nan for each in column], np.float32)
            for name, column in self._attributes.items()
        }
