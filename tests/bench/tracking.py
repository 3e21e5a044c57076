#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Scores cllktrack by MOTA and IDF1, beside ByteTrack, OC-SORT and BoT-SORT on the same boxes.

Each FOLDER is a sequence of MOTChallenge: a file named video.*, gt.txt, and det.txt unless
--detector is given. Rows of the truth that are flagged 0 are removed, so finding one is a false
alarm. Each peer is run at three settings of its thresholds, and its best scores are shown. The
first run installs Roboflow's trackers into build/tracking-peers."""

import argparse
import importlib
import json
import os
import shlex
import subprocess
import sys
import tempfile
import venv
from pathlib import Path
from typing import Any

TOP = Path(__file__).resolve().parents[2]
ENVIRONMENT = TOP / "build" / "tracking-peers"
REQUIREMENT = "trackers==2.6.1"

# The scores that start a track, and that count as high. The first pair is the peers' default.
THRESHOLDS = [(0.7, 0.6), (0.5, 0.4), (0.35, 0.3)]

Rows = list[list[float]]


def enter_environment() -> None:
    """Runs this command again in its own virtual environment, unless it is there already."""
    if Path(sys.prefix).resolve() == ENVIRONMENT.resolve():
        return
    python, stamp = ENVIRONMENT / "bin" / "python", ENVIRONMENT / REQUIREMENT
    if not stamp.exists():
        venv.create(ENVIRONMENT, clear=True, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", REQUIREMENT], check=True)
        stamp.touch()
    os.execv(python, [str(python), *sys.argv])


def write_rows(path: Path, rows: Rows) -> Path:
    path.write_text("".join(",".join(f"{cell:g}" for cell in row) + "\n" for row in rows))
    return path


def read_truth(path: Path, scale: float) -> Rows:
    """MOT16's rows have nine columns, of which the eighth is a class. Its class 1 is walkers, and
    those who sit, ride or are reflected are neither wanted nor false alarms."""
    rows = []
    for line in path.read_text().split():
        row = [float(cell) for cell in line.split(",")]
        is_excused = len(row) == 9 and row[7] in (2, 7, 8, 12)
        if row[6] or is_excused:
            rows.append([*row[:2], *(scale * cell for cell in row[2:6]), not is_excused])
    return rows


def play(video: Path, frames: int, chain: str) -> None:
    line = f"! decodebin ! videoconvert ! identity eos-after={frames + 1} ! {chain} ! fakesink"
    command = ["gst-launch-1.0", "-q", "filesrc", f"location={video}", *shlex.split(line)]
    subprocess.run(command, check=True)


def run_peers(video: Path, report: Path) -> dict[tuple[str, float], Rows]:
    cv2, np, supervision, trackers = map(
        importlib.import_module, ["cv2", "numpy", "supervision", "trackers"]
    )
    capture = cv2.VideoCapture(str(video))
    peers: dict[tuple[str, float], Any] = {}
    for start, high in THRESHOLDS:
        common = {"frame_rate": capture.get(cv2.CAP_PROP_FPS), "high_conf_det_threshold": high}
        peers["ByteTrack", start] = trackers.ByteTrackTracker(
            track_activation_threshold=start, **common
        )
        peers["OC-SORT", start] = trackers.OCSORTTracker(**common)
        peers["BoT-SORT", start] = trackers.BoTSORTTracker(
            track_activation_threshold=start, **common
        )

    results: dict[tuple[str, float], Rows] = {key: [] for key in peers}
    for record in map(json.loads, report.read_text().splitlines()):
        picture = capture.read()[1]
        keys = ("x", "y", "width", "height", "confidence")
        found = [
            [box[key] for key in keys] for box in record["objects"] if box["label"] == "person"
        ]
        boxes = np.array(found, float).reshape(-1, 5)
        boxes[:, 2:4] += boxes[:, :2]
        for key, peer in peers.items():
            given = supervision.Detections(boxes[:, :4].copy(), confidence=boxes[:, 4].copy())
            tracked = peer.update(given, picture) if key[0] == "BoT-SORT" else peer.update(given)
            for corners, _, _, _, track, _ in tracked:
                if track >= 0:
                    results[key].append(
                        [record["frame"] + 1, track, *corners[:2], *(corners[2:] - corners[:2])]
                    )
    return results


def score(truth: Path, tracks: Path) -> tuple[float, float]:
    command = [str(TOP / "tests" / "score-mot"), str(truth), str(tracks), "--json"]
    scores = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    return scores["mota"], scores["idf1"]


def compare(
    folder: Path, options: argparse.Namespace, scratch: Path
) -> dict[str, tuple[float, float]]:
    (video,) = folder.glob("video.*")
    rows = read_truth(folder / "gt.txt", options.scale)
    truth, report = write_rows(scratch / "truth", rows), scratch / "report"
    detector = options.detector or f"clreplay location={shlex.quote(str(folder / 'det.txt'))}"
    tracker = "cllktrack follow=person max-points=0"

    # A second tracker replaces the first one's results.
    play(
        video,
        int(max(row[0] for row in rows)),
        f"{detector} ! clreport location={report}"
        f" ! {tracker} ! clreport format=mot location={scratch}/plain"
        f" ! {tracker} smoothing=0.5 ! clreport format=mot location={scratch}/smooth",
    )

    scores: dict[str, tuple[float, float]] = {}
    for (name, _), tracks in {}.items() if options.no_peers else run_peers(video, report).items():
        mota, idf1 = score(truth, write_rows(scratch / "peer", tracks))
        best = scores.get(name, (mota, idf1))
        scores[name] = max(best[0], mota), max(best[1], idf1)
    scores["cllktrack"] = score(truth, scratch / "plain")
    scores["with smoothing=0.5"] = score(truth, scratch / "smooth")
    return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+", metavar="FOLDER")
    parser.add_argument("--detector", help="elements that find people, as in a launch line")
    parser.add_argument("--scale", type=float, default=1, help="of the video, against gt.txt")
    parser.add_argument("--no-peers", action="store_true", help="for scores that are not 0 to 1")
    options = parser.parse_args()

    if not options.no_peers:
        enter_environment()
    for folder in options.folders:
        with tempfile.TemporaryDirectory() as scratch:
            scores = compare(folder, options, Path(scratch))
        print(
            folder.name,
            *(f"| {name} {a:.3f} / {b:.3f}" for name, (a, b) in scores.items()),
            flush=True,
        )


if __name__ == "__main__":
    main()
