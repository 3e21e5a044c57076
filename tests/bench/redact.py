#!/usr/bin/python3
"""Scores gst-clvision-redact on pans over labelled pictures, beside deface.

FOLDER has pictures and a gt.txt in the form of WIDER FACE. The pans are joined by cuts."""

import argparse
import shlex
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np

Array = np.ndarray[Any, Any]

RATE = 30
DARKEST = 32  # in the input, so that what is darker than half of this in the output is a cover
LEAST_HEIGHT = 32  # of a face that counts
LEAST_IN_VIEW = 0.25  # the share of it that must have entered the frame
LEAST_COVERED = 0.8  # the share of that part, below which the face shows
HEAD = 0.5  # what lies within this share of a face's box, on each side, is not "the rest"


class Picture(NamedTuple):
    path: Path
    boxes: Array  # left, top, right, bottom
    counted: Array


def read_pictures(folder: Path) -> Iterator[Picture]:
    lines = iter((folder / "gt.txt").read_text().splitlines())
    for name in lines:
        rows = np.array([next(lines).split() for _ in range(int(next(lines)))], int)
        boxes = np.hstack([rows[:, :2], rows[:, :2] + rows[:, 2:4]])
        counted = (rows[:, 3] >= LEAST_HEIGHT) & (rows[:, 7] == 0)
        yield Picture(folder / Path(name).name, boxes, counted)


def pan(picture: Picture, size: Array, count: int, leftward: bool) -> Iterator[tuple[Array, Array]]:
    """Each frame with its boxes: across the picture, and down past the height of its faces."""
    pixels = np.maximum(cv2.imread(str(picture.path)), DARKEST)
    pixels = np.pad(pixels, ((0, max(size[1] - len(pixels), 0)), (0, 0), (0, 0)), "edge")
    room = np.array(pixels.shape[1::-1]) - size
    level = np.median(picture.boxes[:, 1::2]) - size[1] / 2
    for share in np.linspace(0, 1, count):
        across = room[0] * (1 - share if leftward else share)
        x, y = np.clip([across, level + (share - 0.5) * size[1] / 2], 0, room).astype(int)
        yield pixels[y : y + size[1], x : x + size[0]], picture.boxes - [x, y, x, y]


def write_pans(folder: Path, path: Path, size: Array, count: int) -> list[tuple[Array, Array]]:
    command = f"ffmpeg -v error -f rawvideo -pix_fmt bgr24 -s {size[0]}x{size[1]} -r {RATE} -i - "
    command += "-pix_fmt yuv420p -c:v libx264 -preset veryfast -crf 18 -y"
    truth = []
    with subprocess.Popen([*command.split(), path], stdin=subprocess.PIPE) as encoder:
        assert encoder.stdin
        for number, picture in enumerate(read_pictures(folder)):
            for frame, boxes in pan(picture, size, count, number % 2 == 1):
                encoder.stdin.write(frame.tobytes())
                truth.append((boxes, picture.counted))
    return truth


def part(pixels: Array, box: Array) -> Array:
    left, top, right, bottom = np.maximum(box, 0).astype(int)
    return pixels[top:bottom, left:right]


def share_outside(covered: Array, boxes: Array, growth: float) -> Array:
    """The covered pixels outside the grown boxes, and all pixels there."""
    rest = np.ones_like(covered)
    sides = boxes[:, 2:] - boxes[:, :2]
    for box in boxes + growth * np.hstack([-sides, sides]):
        part(rest, box)[:] = False
    return np.array([np.count_nonzero(covered & rest), np.count_nonzero(rest)])


def score(path: Path, truth: list[tuple[Array, Array]]) -> str:
    capture = cv2.VideoCapture(str(path))
    showing, rest, outside = [], np.zeros(2), np.zeros(2)
    for boxes, counted in truth:
        covered = cv2.cvtColor(capture.read()[1], cv2.COLOR_BGR2GRAY) < DARKEST / 2
        for box in boxes[counted]:
            face = part(covered, box)
            if face.size >= LEAST_IN_VIEW * np.prod(box[2:] - box[:2]):
                showing.append(face.mean() < LEAST_COVERED)
        rest += share_outside(covered, boxes, HEAD)
        outside += share_outside(covered, boxes, 0)
    return (
        f"{np.mean(showing):.2%} of {len(showing)} sightings show; {rest[0] / rest[1]:.2%} of the "
        f"rest is covered, and {outside[0] / outside[1]:.2%} of all outside the labelled boxes"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--centerface", help="also run ours with this model")
    parser.add_argument("--deface", help="also run deface, by this command")
    parser.add_argument("--size", default="640x480", help="of the frames")
    parser.add_argument("--frames", type=int, default=45, help="in each pan")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as name:
        source, result = f"{name}/pans.mp4", f"{name}/result.mp4"
        size = np.array(arguments.size.split("x"), int)
        truth = write_pans(arguments.folder, Path(source), size, arguments.frames)
        sides = {"YuNet": ["gst-clvision-redact", source, result]}
        if arguments.centerface:
            sides["CenterFace"] = [*sides["YuNet"], "--model", arguments.centerface]
        if arguments.deface:
            sides["deface"] = [*shlex.split(arguments.deface), source, "-o", result]

        for side, command in sides.items():
            black = "--replacewith=solid" if side == "deface" else "--mode=fill"
            subprocess.run([*command, black], check=True, capture_output=True)
            print(f"{side}: {score(Path(result), truth)}", flush=True)


if __name__ == "__main__":
    main()
