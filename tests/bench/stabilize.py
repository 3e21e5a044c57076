#!/usr/bin/python3
"""Compares clstabilize, in one pass, with FFmpeg's two-pass vid.stab on a video.

Shake is the mean change, from frame to frame, of the median step of tracked corners, in pixels of
the output. Needs gst-launch-1.0 with the plugin on its path, and an ffmpeg with vid.stab.
"""

import argparse
import itertools
import re
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

CROP = 0.1
ELEMENT = f"clstabilize lookahead=15 crop={CROP}"
DETECT = "vidstabdetect=result=motion.trf"
TRANSFORM = "vidstabtransform=input=motion.trf"
TIMED_FRAMES = 200
START_UP_FRAMES = 3
TIMED_RUNS = 3


def run(command: str, folder: Path) -> str:
    """Runs a command in `folder`, and returns its log."""
    result = subprocess.run(
        shlex.split(command), cwd=folder, capture_output=True, text=True, check=False
    )
    if result.returncode != 0:
        sys.exit(f"{command}\n{result.stdout}{result.stderr}")
    return result.stderr


@dataclass(frozen=True)
class Clip:
    """Raw I420 frames in `folder`/input.yuv. The sides are multiples of 8, so no row is padded."""

    folder: Path
    width: int
    height: int

    @property
    def frame_size(self) -> int:
        return self.width * self.height * 3 // 2

    def decode(self, video: Path, options: str) -> None:
        run(
            f"ffmpeg -nostdin -y -i {shlex.quote(str(video.resolve()))} {options}"
            " -fps_mode passthrough -pix_fmt yuv420p -f rawvideo input.yuv",
            self.folder,
        )

    def gstreamer(self, element: str, output: str) -> str:
        return (
            f"gst-launch-1.0 -q filesrc location=input.yuv blocksize={self.frame_size}"
            f" ! rawvideoparse width={self.width} height={self.height} format=i420"
            f" ! {element} ! filesink location={output} buffer-mode=unbuffered"
        )

    def ffmpeg(self, video_filter: str, output: str = "-f null -") -> str:
        return (
            f"ffmpeg -nostdin -y -f rawvideo -pix_fmt yuv420p -s {self.width}x{self.height}"
            f" -i input.yuv -vf {video_filter} {output}"
        )

    def lumas(self, name: str) -> Iterator[NDArray[np.uint8]]:
        for frame in np.memmap(self.folder / name, np.uint8, "r").reshape(-1, self.frame_size):
            yield frame[: self.width * self.height].reshape(self.height, self.width)


def shake(frames: Iterator[NDArray[np.uint8]]) -> float:
    steps = []
    for before, after in itertools.pairwise(frames):
        corners = cv2.goodFeaturesToTrack(before, 300, 0.01, 10)
        if corners is not None:
            moved, found, _ = cv2.calcOpticalFlowPyrLK(before, after, corners, None)
            if found.any():
                steps.append(np.median((moved - corners)[found == 1], axis=0))
    if len(steps) < 2:
        sys.exit("The video has too few frames with corners to measure its shake")
    return float(np.linalg.norm(np.diff(steps, axis=0), axis=1).mean())


def compare_shake(video: Path, folder: Path) -> None:
    found, frame = cv2.VideoCapture(str(video)).read()
    if not found:
        sys.exit(f"{video}: cannot read a video frame")
    clip = Clip(folder, frame.shape[1] // 8 * 8, frame.shape[0] // 8 * 8)
    clip.decode(video, f"-vf crop={clip.width}:{clip.height}")
    run(clip.gstreamer(ELEMENT, "ours.yuv"), folder)
    run(clip.ffmpeg(DETECT), folder)
    log = run(clip.ffmpeg(TRANSFORM, "-f rawvideo theirs.yuv"), folder)
    zoom = re.search(r"Final zoom: (\S+)", log)  # the percentage of the picture that it cuts

    print(f"{'':12} {'shake, px':>10} {'crop a side':>12}")
    for name, file, crop in [
        ("input", "input.yuv", "0.0%"),
        ("clstabilize", "ours.yuv", f"{CROP:.1%}"),
        ("vid.stab", "theirs.yuv", f"{float(zoom[1]) / 200:.1%}" if zoom else "unknown"),
    ]:
        print(f"{name:12} {shake(clip.lumas(file)):10.3f} {crop:>12}")


def seconds(command: str, folder: Path) -> float:
    """The best of a few runs, so that caches are warm and kernels compiled."""
    times = []
    for _ in range(TIMED_RUNS):
        start = time.perf_counter()
        run(command, folder)
        times.append(time.perf_counter() - start)
    return min(times)


def costs(video: Path, folder: Path, limit: int) -> tuple[int, NDArray[np.float64]]:
    """The frames read, and the milliseconds that clstabilize and each pass of vid.stab add to
    only reading them."""
    clip = Clip(folder, 1920, 1080)
    clip.decode(video, f"-vf scale={clip.width}:{clip.height} -frames:v {limit}")
    ours = [seconds(clip.gstreamer(name, "/dev/null"), folder) for name in ("identity", ELEMENT)]
    theirs = [seconds(clip.ffmpeg(name), folder) for name in ("null", DETECT, TRANSFORM)]
    added = np.array([ours[1] - ours[0], theirs[1] - theirs[0], theirs[2] - theirs[0]])
    return (folder / "input.yuv").stat().st_size // clip.frame_size, added * 1000


def compare_times(video: Path, folder: Path) -> None:
    few, start_up = costs(video, folder, START_UP_FRAMES)
    frames, total = costs(video, folder, TIMED_FRAMES)
    if frames == few:
        sys.exit(f"{video}: timing needs more than {few} frames")

    print(f"\nMilliseconds a frame, over {frames} frames of 1080p")
    print(f"{'':16} {'clstabilize':>11} {'vid.stab 1':>11} {'vid.stab 2':>11} {'ratio':>6}")
    for name, (ours, first, second) in [
        ("with start-up", total / frames),
        ("once running", (total - start_up) / (frames - few)),
    ]:
        print(f"{name:16} {ours:11.2f} {first:11.2f} {second:11.2f} {(first + second) / ours:6.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video", type=Path)
    parser.add_argument(
        "--time", action="store_true", help="also time both at 1080p, without decoding or encoding"
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        compare_shake(arguments.video, Path(name))
        if arguments.time:
            compare_times(arguments.video, Path(name))


if __name__ == "__main__":
    main()
