#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Times gst-clvision-count beside a script that does its job, and the module beside gst-launch-1.0.

The script is count-peer.py. Both use one YOLOX model, one video and one line."""

import argparse
import csv
import resource
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

LOOP = "import clvision, sys; print(sum(len(f.boxes) for f in clvision.frames(*sys.argv[1:])))"


def measure(command: list[str]) -> tuple[float, float, str]:
    """Seconds on the clock and of the processors, and what it printed."""

    def used() -> float:
        return float(sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]))

    start, before = time.perf_counter(), used()
    text = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    return time.perf_counter() - start, used() - before, text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video")
    parser.add_argument("model")
    parser.add_argument("line", help="x1,y1,x2,y2")
    parser.add_argument("--labels", default="person")
    parser.add_argument("--peer", help="a Python with onnxruntime, OpenCV and supervision 0.27")
    parser.add_argument("--module", action="store_true", help="also time the module")
    parser.add_argument("--rounds", type=int, default=3, help="each command runs in turn")
    options = parser.parse_args()

    given = [options.video, options.model, options.line, options.labels]
    ours = ["gst-clvision-count", "-q", options.video, f"--model={options.model}"]
    sides = {
        "gst-clvision-count": [*ours, f"--lines=a={options.line}", f"--labels={options.labels}"]
    }
    if options.peer:
        sides["script"] = [options.peer, str(Path(__file__).with_name("count-peer.py")), *given]
    if options.module:
        elements = f"cldetect model={options.model} ! cllktrack follow=* max-points=0"
        line = f"filesrc location={options.video} ! decodebin ! queue ! {elements} ! fakesink"
        sides["gst-launch-1.0"] = ["gst-launch-1.0", "-q", *shlex.split(line)]
        sides["module"] = [sys.executable, "-c", LOOP, options.video, elements]

    times: dict[str, list[tuple[float, float]]] = {side: [] for side in sides}
    counts = {}
    for _ in range(options.rounds):
        for side, command in sides.items():
            with tempfile.TemporaryDirectory() as folder:
                is_ours = side == "gst-clvision-count"
                clock, processors, text = measure(command + [f"--output={folder}"] * is_ours)
                times[side].append((clock, processors))
                if is_ours:
                    with Path(folder, "crossings.csv").open() as table:
                        counts[side] = len(list(csv.DictReader(table)))
                elif side == "script":
                    counts[side] = int(text)
    for side, rounds in times.items():
        clock, processors = map(statistics.median, zip(*rounds, strict=True))
        crossings = f", {counts[side]} crossings" if side in counts else ""
        print(f"{side}: {clock:.2f} s, {processors:.2f} s of the processors{crossings}")


if __name__ == "__main__":
    main()
