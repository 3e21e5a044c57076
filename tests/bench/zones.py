#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Scores the crossings and the speeds of clzones on PETS09-S2L1.

FOLDER has a file named video.*, and MOTChallenge's gt.txt, whose eighth and ninth columns are each
person's place on the ground in metres. A true speed is the way in the second around its frame."""

import argparse
import json
import shlex
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from tracking import play

RATE = 10
COLUMNS = [*range(100, 701, 50), 430]  # the last is at the lamp post
GROUND_POINTS = 12
SLOWEST_WALKER = 2  # km/h

Array = np.ndarray[Any, Any]


def feet_of(boxes: Array) -> Array:
    return np.asarray(boxes[..., :2] + boxes[..., 2:] * [0.5, 1])


def true_speed(truth: Array, frame: int, feet: Array) -> float:
    """Of the walker whose feet are within 20 pixels; else NaN."""
    present = truth[truth[:, 0] == frame]
    if len(present) == 0:
        return float("nan")
    distances = np.linalg.norm(feet_of(present[:, 2:6]) - feet, axis=1)
    way = truth[
        (truth[:, 1] == present[distances.argmin(), 1]) & (abs(truth[:, 0] - frame) <= RATE / 2)
    ]
    if distances.min() > 20 or len(way) <= RATE:
        return float("nan")
    return 3.6 * float(np.linalg.norm(way[-1, 7:9] - way[0, 7:9]))


def measure(video: Path, truth: Array, chain: str, report: Path) -> str:
    marks = truth[:: len(truth) // GROUND_POINTS]
    ground = ",".join(map(str, np.c_[feet_of(marks[:, 2:6]), marks[:, 7:9]].ravel()))
    lines = ";".join(f"{x}={x},0,{x},576" for x in COLUMNS)
    play(
        video,
        int(truth[:, 0].max()),
        f"{chain} lines={lines} ground=<{ground}> ! clreport location={report}",
    )

    crossed, errors = [], []
    for record in map(json.loads, report.read_text().splitlines()):
        crossed += [event["name"] for event in record.get("events", []) if event["type"] == "cross"]
        for found in record["objects"]:
            feet = feet_of(np.array([found[key] for key in ("x", "y", "width", "height")]))
            true = true_speed(truth, record["frame"] + 1, feet)
            if "track" in found and true >= SLOWEST_WALKER:
                errors.append(abs(found.get("speed", np.nan) / true - 1))
    median, worst = np.nanpercentile(errors, [50, 90])
    return (
        f"{len(crossed)} crossings, {crossed.count(str(COLUMNS[-1]))} at the lamp post; "
        f"{np.isfinite(errors).mean():.0%} of walkers' boxes have a speed, "
        f"half within {median:.1%} and nine in ten within {worst:.1%}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--detector", action="append", default=[], help="elements that find people")
    options = parser.parse_args()

    (video,) = options.folder.glob("video.*")
    truth = np.loadtxt(options.folder / "gt.txt", delimiter=",")
    replay = f"clreplay location={shlex.quote(str(options.folder / 'gt.txt'))}"
    chains = [f"{replay} ! clzones margin={margin}" for margin in (0, 5)]
    chains += [
        f"{detector} ! cllktrack follow=person max-points=0 ! clzones"
        for detector in (replay, *options.detector)
    ]
    with tempfile.TemporaryDirectory() as scratch:
        for chain in chains:
            result = measure(video, truth[truth[:, 6] != 0], chain, Path(scratch, "report"))
            print(f"{chain}\n  {result}")


if __name__ == "__main__":
    main()
