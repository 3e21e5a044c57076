"""Runs frames through gst-launch-1.0, as a user would, and finds the sample media."""

import functools
import json
import os
import shlex
import subprocess
import tempfile
from pathlib import Path

import cv2
import numpy as np

MEDIA = Path(os.environ["CLVISION_MEDIA"])


@functools.cache
def video(name, count, first=0):
    """BGR frames of a clip from opencv-doc."""
    capture = cv2.VideoCapture(str(MEDIA / name))
    frames = [capture.read()[1] for _ in range(first + count)][first:]
    assert all(frame is not None for frame in frames), f"cannot read {MEDIA / name}"
    return frames


def gray(frames):
    return [cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY) for frame in frames]


def launch(line, option="-q"):
    result = subprocess.run(
        ["gst-launch-1.0", option, *shlex.split(line)], capture_output=True, text=True, check=False
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def source(frames, folder, fmt):
    """Writes packed 8-bit frames, and returns the start of a line that reads them."""
    height, width = frames[0].shape[:2]
    fmt = fmt or ("GRAY8" if frames[0].ndim == 2 else "BGR")
    rows = np.stack(frames).reshape(len(frames) * height, -1)
    np.pad(rows, ((0, 0), (0, -rows.shape[1] % 4))).tofile(folder / "input.raw")
    return (
        f"filesrc location={folder}/input.raw blocksize=4194304 ! rawvideoparse "
        f"width={width} height={height} format={fmt.lower()} framerate=10/1"
    )


def pictures(frames, chain, fmt=None, size=None, channels=None):
    """The frames that leave `chain`; `size` and `channels` are theirs, if not the input's."""
    width, height = size or frames[0].shape[1::-1]
    channels = channels or (1 if frames[0].ndim == 2 else frames[0].shape[2])
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        launch(
            f"{source(frames, folder, fmt)} ! {chain} ! video/x-raw,width={width},height={height}"
            f" ! filesink location={folder}/output.raw"
        )
        rows = np.fromfile(folder / "output.raw", np.uint8).reshape(len(frames), height, -1)
    result = rows[:, :, : width * channels]
    return result if channels == 1 else result.reshape(len(frames), height, width, channels)


def reports(frames, chain, fmt=None, settings=""):
    """What clreport says of each frame that leaves `chain`."""
    with tempfile.TemporaryDirectory() as name:
        text = launch(
            f"{source(frames, Path(name), fmt)} ! {chain} ! clreport {settings} ! fakesink"
        )
    lines = [json.loads(line) for line in text.splitlines()]
    assert len(lines) == len(frames)
    return lines
