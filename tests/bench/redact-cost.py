#!/usr/bin/python3
"""Measures the time and the peak memory of gst-clvision-redact, beside other commands.

VIDEO is scaled to each size. The photo is its first frame, at the size of a phone's."""

import argparse
import os
import shlex
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

PHOTO_SIZE = "4032x3024"


class Cost(NamedTuple):
    clock: float  # seconds
    processors: float
    megabytes: float


def measure(command: list[str]) -> Cost:
    start = time.perf_counter()
    silence = [(os.POSIX_SPAWN_OPEN, n, os.devnull, os.O_WRONLY, 0) for n in (1, 2)]
    _, status, usage = os.wait4(
        os.posix_spawnp(command[0], command, os.environ, file_actions=silence), 0
    )
    if status:
        raise SystemExit(f"This failed: {shlex.join(command)}")
    return Cost(
        time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6
    )


def make_input(video: str, size: str, frames: int, folder: Path) -> Path:
    if size == "photo":
        path, options = folder / "in.jpg", f"-frames 1 -s {PHOTO_SIZE} -q 2"
    else:
        path = folder / "in.mp4"
        options = f"-frames {frames} -s {size} -pix_fmt yuv420p -c:v libx264 -preset superfast"
    subprocess.run(["ffmpeg", "-v", "error", "-y", "-i", video, *options.split(), path], check=True)
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("video")
    parser.add_argument(
        "--sizes", nargs="+", default=["photo", "1280x720", "3840x2160", "7680x4320"]
    )
    parser.add_argument("--frames", type=int, default=60)
    parser.add_argument(
        "--rounds", type=int, default=3, help="each command runs in turn, after one to warm up"
    )
    parser.add_argument("--centerface", help="also run ours with this model")
    parser.add_argument("--deface", help="also run deface, by this command")
    parser.add_argument("--other", help="also run another build of ours, by this command")
    arguments = parser.parse_args()

    for size in arguments.sizes:
        with tempfile.TemporaryDirectory() as folder:
            source = make_input(arguments.video, size, arguments.frames, Path(folder))
            result = source.with_stem("out")
            files = [str(source), str(result)]
            sides = {"YuNet": ["gst-clvision-redact", *files]}
            if arguments.centerface:
                sides["CenterFace"] = [*sides["YuNet"], "--model", arguments.centerface]
            if arguments.deface:
                sides["deface"] = [*shlex.split(arguments.deface), files[0], "-o", files[1]]
            if arguments.other:
                sides["other"] = [*shlex.split(arguments.other), *files]

            costs: dict[str, list[Cost]] = {side: [] for side in sides}
            for _ in range(1 + arguments.rounds):
                for side, command in sides.items():
                    costs[side].append(measure(command))
                    result.unlink()
        for side, rounds in costs.items():
            cost = Cost(*map(statistics.median, zip(*rounds[1:], strict=True)))
            print(
                f"{size}, {side}: {cost.clock:.2f} s, {cost.processors:.2f} s of the processors, "
                f"{cost.megabytes:.0f} MB",
                flush=True,
            )


if __name__ == "__main__":
    main()
