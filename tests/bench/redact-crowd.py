#!/usr/bin/python3
"""Measures how much of a street gst-clvision-redact covers where there is no head.

Each FOLDER is a sequence of MOTChallenge: video.mp4, and gt.txt with a box for each person."""

import argparse
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from redact import DARKEST, Array, share_outside

# A head lies between these shares of a person's height, from the top, and within their width.
HEAD_TOP, HEAD_BOTTOM = -0.05, 0.25


def shares_covered(video: Path, truth: Array, scratch: Path) -> Iterator[float]:
    """For each frame, the share of it that is covered and is no head."""
    source, result = scratch / "bright.mp4", scratch / "result.mp4"
    encode = f"-vf lutyuv=y=max(val\\,{DARKEST + 16}) -preset veryfast -crf 12 -y".split()
    subprocess.run(["ffmpeg", "-v", "error", "-i", video, *encode, source], check=True)
    subprocess.run(["gst-clvision-redact", "-q", "--mode=fill", source, result], check=True)

    capture = cv2.VideoCapture(str(result))
    for number in range(1, int(capture.get(cv2.CAP_PROP_FRAME_COUNT)) + 1):
        covered = cv2.cvtColor(capture.read()[1], cv2.COLOR_BGR2GRAY) < DARKEST / 2
        x, y, width, height = truth[truth[:, 0] == number, 2:6].T
        heads = np.stack([x, y + HEAD_TOP * height, x + width, y + HEAD_BOTTOM * height], 1)
        yield share_outside(covered, heads, 0)[0] / covered.size


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+", metavar="FOLDER")
    parser.add_argument("--scale", type=float, default=1, help="of the video, against gt.txt")
    arguments = parser.parse_args()

    for folder in arguments.folders:
        truth = np.loadtxt(folder / "gt.txt", delimiter=",")
        truth[:, 2:6] *= arguments.scale
        with tempfile.TemporaryDirectory() as scratch:
            shares = list(shares_covered(folder / "video.mp4", truth, Path(scratch)))
        print(f"{folder.name}: {np.mean(shares):.1%} on average, {max(shares):.1%} at worst")


if __name__ == "__main__":
    main()
