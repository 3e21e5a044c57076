#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Scores foreground masks and alarms on a folder of videos, beside OpenCV's background subtractors.

    tests/bench/foreground.py FOLDER [METHOD...]

The methods are clmotion, clgmg, MOG2, KNN and GSOC; by default, all. Each runs at its defaults.
OpenCV's masks get a 7x7 median, and its shadows are background.

For NAME.mp4 with NAME-truth.mkv, it prints F over all pixels, as changedetection.net counts it.
The truth is lossless, frame for frame: 255 moves, 0 does not, and other values are not scored.

For a video without truth, it prints the number of alarms and the share of the time under alarm.
The alarm is the README's: a region of 400 pixels for half a second, until a second without one.
For clmotion these are its own messages. For the others, the same rule is applied to their masks.
"""

import re
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np

MIN_AREA, MIN_DURATION, GAP = 400, 0.5, 1.0
MAX_PAUSE = MIN_DURATION / 4
PEERS: dict[str, Callable[[], Any]] = {
    "MOG2": cv2.createBackgroundSubtractorMOG2,
    "KNN": cv2.createBackgroundSubtractorKNN,
    "GSOC": cv2.bgsegm.createBackgroundSubtractorGSOC,
}
METHODS = ["clmotion", "clgmg", *PEERS]


def frames_of(video: Path) -> Iterator[Any]:
    capture = cv2.VideoCapture(str(video))
    while (frame := capture.read()[1]) is not None:
        yield frame


def launch(option: str, video: Path, chain: str) -> bytes:
    chain = f"! decodebin ! videoconvert ! {chain}"
    command = ["gst-launch-1.0", option, "filesrc", f"location={video}", *chain.split()]
    return subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout


def masks_of(video: Path, method: str) -> Iterable[Any]:
    if method in PEERS:
        model = PEERS[method]()
        masks = (cv2.compare(model.apply(frame), 255, cv2.CMP_EQ) for frame in frames_of(video))
        return (cv2.medianBlur(mask, 7) for mask in masks)
    height, width = next(frames_of(video)).shape[:2]
    rows = np.frombuffer(launch("-q", video, f"{method} output=mask ! fdsink"), np.uint8)
    return list(rows.reshape(-1, height, -(-width // 4) * 4)[..., :width])


def f_measure(video: Path, truth: Path, method: str) -> str:
    hits = errors = 0
    for mask, frame in zip(masks_of(video, method), frames_of(truth), strict=True):
        moves, stays = frame[..., 0] == 255, frame[..., 0] == 0
        hits += np.count_nonzero(mask[moves])
        errors += np.count_nonzero(mask[stays]) + np.count_nonzero(mask[moves] == 0)
    return f"{2 * hits / (2 * hits + errors):.3f}"


def alarms_in_messages(video: Path) -> list[float]:
    """The seconds at which alarms start and stop, by turns."""
    chain = f"clmotion min-area={MIN_AREA} min-duration={MIN_DURATION} gap={GAP} ! fakesink"
    pattern = rb"cl-motion-(?:start|stop), timestamp=\(guint64\)(\d+)"
    return [int(time) / 1e9 for time in re.findall(pattern, launch("-m", video, chain))]


def alarms_in_masks(masks: Iterable[Any], rate: float) -> list[float]:
    times: list[float] = []
    onset = last = -np.inf
    now = 0.0
    for number, mask in enumerate(masks):
        now = number / rate
        areas = cv2.connectedComponentsWithStats(np.ascontiguousarray(mask))[2][
            1:, cv2.CC_STAT_AREA
        ]
        under_alarm = len(times) % 2 == 1
        if (areas >= MIN_AREA).any():
            onset, last = onset if onset >= 0 else now, now
            if not under_alarm and now - onset >= MIN_DURATION:
                times.append(now)
        elif now - last >= (GAP if under_alarm else MAX_PAUSE):
            onset = -np.inf
            if under_alarm:
                times.append(now)
    return times + [now] * (len(times) % 2)


def alarms(video: Path, method: str) -> str:
    capture = cv2.VideoCapture(str(video))
    rate, frames = capture.get(cv2.CAP_PROP_FPS), capture.get(cv2.CAP_PROP_FRAME_COUNT)
    if method == "clmotion":
        times = alarms_in_messages(video)
    else:
        times = alarms_in_masks(masks_of(video, method), rate)
    return f"{len(times) // 2}; {(sum(times[1::2]) - sum(times[::2])) * rate / frames:.0%}"


def main(folder: Path, methods: list[str]) -> None:
    videos = sorted(folder.glob("*.mp4"))
    if not videos:
        sys.exit(f"{folder} has no .mp4 files")
    print("| Clip | Figure |", " | ".join(methods), "|")
    for video in videos:
        truth = video.with_name(f"{video.stem}-truth.mkv")
        if truth.exists():
            cells = ["F", *(f_measure(video, truth, method) for method in methods)]
        else:
            cells = ["Alarms; time", *(alarms(video, method) for method in methods)]
        print(f"| {video.stem} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 2 or not set(sys.argv[2:]) <= set(METHODS):
        sys.exit(__doc__)
    main(Path(sys.argv[1]), sys.argv[2:] or METHODS)
