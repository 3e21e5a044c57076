#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Trains a linear detector for clhog from two folders of pictures."""

import argparse
import sys
from pathlib import Path

import gi
import numpy as np
from numpy.typing import NDArray

gi.require_versions({"Gst": "1.0", "GstCl": "1.0"})
from gi.repository import Gst, GstCl  # noqa: E402

Floats = NDArray[np.float32]

WINDOWS_PER_BACKGROUND = 200
REGULARISATION = 1e-3
STEPS = 500


def analyse(picture: Path, caps: str, clhog: str, model: Path | None = None) -> Gst.Sample:
    """Runs one picture through clhog. The sample outlives its pipeline."""
    pipeline = Gst.parse_launch(
        "filesrc name=source ! decodebin ! videoconvert ! videoscale add-borders=false"
        f" ! video/x-raw,format=GRAY8{caps} ! clhog name=hog {clhog} ! appsink name=sink"
    )
    pipeline.get_by_name("source").props.location = str(picture)
    pipeline.get_by_name("hog").props.model = str(model or "")
    pipeline.set_state(Gst.State.PAUSED)
    try:
        ends = Gst.MessageType.ASYNC_DONE | Gst.MessageType.ERROR
        message = pipeline.bus.timed_pop_filtered(Gst.CLOCK_TIME_NONE, ends)
        if message.type == Gst.MessageType.ERROR:
            sys.exit(f"{picture}: {message.parse_error()[0].message}")
        return pipeline.get_by_name("sink").emit("pull-preroll")
    finally:
        pipeline.set_state(Gst.State.NULL)


def describe(folder: Path, caps: str, window: str) -> Floats:
    """A row for each window of the folder's pictures, or for a sample of them."""
    random = np.random.default_rng(0)
    rows = []
    for picture in sorted(folder.glob("[!.]*")):
        sample = analyse(picture, caps, f"descriptors=columns {window}")
        values, grid = GstCl.buffer_get_descriptors(sample.get_buffer())
        if values.get_size():
            floats = np.frombuffer(values.extract_dup(0, values.get_size()), np.float32)
            windows = random.permutation(floats.reshape(-1, grid.length))
            rows.append(windows[:WINDOWS_PER_BACKGROUND].copy())
    if not rows:
        sys.exit(f"{folder}: it has no picture as large as the window")
    return np.concatenate(rows)


def train(objects: Floats, backgrounds: Floats) -> Floats:
    """The weights and bias of an SVM with squared hinge loss, by Nesterov's descent."""
    samples = np.concatenate([objects, backgrounds])
    centre = samples.mean(axis=0)
    signs = np.repeat(np.array([1, -1], np.float32), [len(objects), len(backgrounds)])
    samples = np.pad(samples - centre, ((0, 0), (0, 1)), constant_values=1) * signs[:, None]
    # No curvature of the loss exceeds the samples' mean squared length.
    rate = 1 / (np.square(samples).sum(axis=1).mean() + REGULARISATION)

    weights = ahead = np.zeros(samples.shape[1], np.float32)
    for step in range(STEPS):
        shortfall = np.maximum(0, 1 - samples @ ahead)
        slope = REGULARISATION * ahead - shortfall @ samples / len(samples)
        previous, weights = weights, ahead - rate * slope
        ahead = weights + step / (step + 3) * (weights - previous)
    weights[-1] -= weights[:-1] @ centre
    return weights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("objects", type=Path, help="pictures of one object each, with a margin")
    parser.add_argument("backgrounds", type=Path, help="larger pictures without the object")
    parser.add_argument("model", type=Path, help="the file to write")
    parser.add_argument("--width", type=int, default=64, help="of the window: a multiple of 8")
    parser.add_argument("--height", type=int, default=64, help="likewise")
    parser.add_argument("--detect", type=Path, nargs="+", default=[], help="pictures to try it on")
    arguments = parser.parse_args()

    Gst.init(None)
    # Holding the context keeps its compiled kernels from one pipeline to the next.
    _context = GstCl.Context.get(Gst.ElementFactory.make("clhog").props.device)
    window = f"window-width={arguments.width} window-height={arguments.height}"
    fitted = f",width={arguments.width},height={arguments.height}"
    objects = describe(arguments.objects, fitted, window)
    backgrounds = describe(arguments.backgrounds, "", window)
    np.savetxt(arguments.model, train(objects, backgrounds), "%.8g")
    print(f"Trained on {len(objects)} objects and {len(backgrounds)} background windows. Use:")
    print(f"  clhog model={arguments.model} {window}")

    for picture in arguments.detect:
        sample = analyse(picture, "", window, arguments.model.resolve())
        for found in GstCl.buffer_get_objects(sample.get_buffer()):
            box = f"{found.x},{found.y} size {found.width}x{found.height}"
            print(f"{picture}: {found.label} at {box}")


if __name__ == "__main__":
    main()
