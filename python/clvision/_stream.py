# SPDX-License-Identifier: LGPL-2.1-or-later
"""A pipeline from a source through the user's elements, as an iterator of frames."""

import itertools
import os
import re
import time
import warnings
import weakref
from collections import deque
from collections.abc import Generator, Iterator
from pathlib import Path

from ._container import is_cut_short
from ._frame import Converter, Event, Frame
from ._gst import POLL_INTERVAL, Error, Gst, PipelineWarning, launch, to_dict

Source = str | os.PathLike[str] | int

# The sound is not decoded. The queue lets the decoder work beside the elements.
LINE = """
    uridecodebin name=_source caps="video/x-raw(ANY)" expose-all-streams=false
    ! queue name=_queue max-size-buffers=2 max-size-bytes=0 max-size-time=0
    ! videoconvert ! videoflip video-direction=auto ! videoconvert ! {elements}
    ! appsink name=_sink caps=video/x-raw sync=false max-buffers=8 enable-last-sample=false
"""
MESSAGES = Gst.MessageType.ERROR | Gst.MessageType.WARNING | Gst.MessageType.ELEMENT


def locate(source: Source) -> tuple[str, Path | None]:
    """Its URI, and its path if it is a plain file."""
    if isinstance(source, str) and re.match(r"[A-Za-z][\w+.-]*://", source):
        if not source.startswith("file://"):
            return source, None
        source = Gst.uri_get_location(source)
    path = Path(f"/dev/video{source}" if isinstance(source, int) else source)
    if path.is_char_device():
        return f"v4l2://{path.absolute()}", None
    if not path.is_fifo():
        path.open("rb").close()
    return path.absolute().as_uri(), path.absolute() if path.is_file() else None


def choose_first_video(_: Gst.Element, source: Gst.Element) -> None:
    """Of a camera's large and small stream, the one that arrives first would be linked."""
    videos: list[int] = []

    def is_wanted(_: Gst.Element, number: int, caps: Gst.Caps) -> bool:
        if "media=(string)video" in caps.to_string():
            videos.append(number)
        return videos[:1] == [number]

    if source.__gtype__.name == "GstRTSPSrc":
        source.connect("select-stream", is_wanted)


class Stream:
    def __init__(self, source: Source, elements: str, timeout: float) -> None:
        self.uri, self.path = locate(source)
        self.timeout = timeout
        # A password stands before the last @, or in the query.
        self.name = os.fsdecode(self.path or re.sub(r"(?<=://).*@|\?[^@]*$", "", self.uri))
        self.pipeline = launch(LINE.format(elements=elements.strip() or "identity"))
        self.sink, self.bus = self.pipeline.get_by_name("_sink"), self.pipeline.get_bus()
        self.events: deque[tuple[int, Event]] = deque()  # each with its running time
        decoder = self.pipeline.get_by_name("_source")
        decoder.props.uri = self.uri
        decoder.connect("source-setup", choose_first_video)

    def complain(self, message: Gst.Message) -> None:
        failed = message.type == Gst.MessageType.ERROR
        cause, detail = message.parse_error() if failed else message.parse_warning()
        text = cause.message.replace(self.uri, self.name)
        if "not-negotiated" in (detail or ""):
            text = "The elements agree on no format. Put videoconvert between them"
        elif cause.matches(Gst.ParseError.quark(), Gst.ParseError.DELAYED_LINK):
            text, failed = "It has no video", True
        elif failed and cause.matches(Gst.CoreError.quark(), Gst.CoreError.MISSING_PLUGIN):
            missing = re.findall(r"Missing \w+: .*?(?= \()", detail or "")
            text = ". ".join(["It has no video that GStreamer can decode", *missing])
        if failed:
            raise Error(f"{self.name}: {text}")
        warnings.warn(f"{self.name}: {text}", PipelineWarning, stacklevel=6)

    def check_bus(self) -> None:
        """The bus also has the events of dropped frames, and those that close the stream."""
        while message := self.bus.pop_filtered(MESSAGES):
            if message.type != Gst.MessageType.ELEMENT:
                self.complain(message)
            elif message.has_name("cl-event"):
                event = to_dict(message.get_structure())
                del event["timestamp"], event["stream-time"]
                self.events.append((event.pop("running-time"), event))

    def hand_out_events(self, frame: Frame, until: int) -> None:
        while self.events and self.events[0][0] <= until:
            event = self.events.popleft()[1]
            # Each clzones tells of the start and the end of a track.
            if "name" in event or event not in frame.events:
                frame.events.append(event)

    def pull(self) -> Gst.Sample | None:
        """None at the end."""
        deadline = time.monotonic() + self.timeout
        while not (sample := self.sink.emit("try-pull-sample", POLL_INTERVAL)):
            # An element that fails posts its error first, and then ends the stream.
            has_ended = self.sink.props.eos
            self.check_bus()
            if has_ended:
                return None
            if not self.path and time.monotonic() > deadline:
                raise Error(f"{self.name}: No frame has come for {self.timeout:g} seconds")
        self.check_bus()
        return sample

    def read(self, is_live: bool) -> Iterator[Frame]:
        converter, held = Converter(), None
        for number in itertools.count():
            if not (sample := self.pull()):
                break
            frame = Frame(number, sample, converter)
            if self.events:
                now = sample.get_segment().to_running_time(Gst.Format.TIME, frame.buffer.pts)
                self.hand_out_events(frame, now)
            # Unless it is live, a frame waits until it is known whether it is the last.
            ready, held = (frame, None) if is_live else (held, frame)
            if ready:
                yield ready
        if held:
            self.hand_out_events(held, Gst.CLOCK_TIME_NONE)
            yield held
        if self.path and is_cut_short(self.path):
            raise Error(f"{self.name}: It is cut short, and has ended after {number} frames")

    def play(self) -> Generator[Frame, None, None]:
        # This also stops a pipeline whose loop is still open when the program ends.
        stop = weakref.finalize(self, self.pipeline.set_state, Gst.State.NULL)
        try:
            started = self.pipeline.set_state(Gst.State.PAUSED)
            is_live = started == Gst.StateChangeReturn.NO_PREROLL
            if is_live:
                Gst.util_set_object_arg(self.pipeline.get_by_name("_queue"), "leaky", "downstream")
                self.sink.props.max_buffers = 1
            if started != Gst.StateChangeReturn.FAILURE:
                started = self.pipeline.set_state(Gst.State.PLAYING)
            if started == Gst.StateChangeReturn.FAILURE:
                self.check_bus()
                raise Error(f"{self.name}: The pipeline cannot be started")
            yield from self.read(is_live)
        finally:
            stop()


def frames(
    source: Source, elements: str = "", *, timeout: float = 60
) -> Generator[Frame, None, None]:
    """Decodes `source`, turns it upright, and runs it through `elements`.

    `source` is a path, a URI, or the number of a camera. `elements` is a part of a launch line.
    A file gives every frame. A live source drops frames while the loop is behind.
    The pipeline stops when the loop is left, or when the generator is closed.

    Raises OSError if the file cannot be opened. Raises Error for any other failure, and if a source
    that is no file gives no frame for `timeout` seconds.
    """
    return Stream(source, elements, timeout).play()
