"""The reports that released builds wrote still open whole."""

import csv
import json

import pytest
from conftest import TOP

STORED = TOP / "tests/release/reports"
VERSIONS = ["1", "2"]
FRAMES = 8

# clreport takes these from its own properties and clock, not from the frame.
NOT_REPLAYED = {"source", "time"}


@pytest.fixture
def replay(run, tmp_path):
    """Puts a report on a video like its own, and returns the report that is written behind it."""

    def replay(path, output_format, *settings, frames=FRAMES):
        video = (
            f"videotestsrc num-buffers={frames} ! video/x-raw,width=128,height=96,framerate=10/1"
        )
        result = run(
            *f"gst-launch-1.0 {video} ! clreplay".split(),
            f"location={path}",
            *settings,
            *f"! clreport location=copy format={output_format} ! fakesink".split(),
        )
        assert "WARNING" not in result.stdout + result.stderr
        return (tmp_path / "copy").read_text()

    return replay


def parse_json(text):
    """One record for each frame: the events of a final line join its frame's."""
    records = []
    for record in map(json.loads, text.splitlines()):
        if record.get("final"):
            records[-1].setdefault("events", []).extend(record["events"])
        else:
            records.append(record)
    return records


def parse_csv(text):
    """Without `searched` for events, which a final record leaves empty."""
    rows = [
        row | {"searched": ""} if row["kind"] == "event" else row
        for row in csv.DictReader(text.splitlines())
    ]
    return sorted(rows, key=lambda row: row["kind"])


PARSERS = {"jsonl": parse_json, "csv": parse_csv}


def assert_has_all(replayed, stored):
    keys = {key for record in stored for key in record} - NOT_REPLAYED

    assert len(stored) >= FRAMES
    assert [{key: record.get(key) for key in keys} for record in replayed] == [
        {key: record.get(key) for key in keys} for record in stored
    ]


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("kind", PARSERS)
def test_json_lines_and_csv_come_back_whole(replay, version, kind):
    path, parse = STORED / version / f"report.{kind}", PARSERS[kind]

    assert_has_all(parse(replay(path, kind)), parse(path.read_text()))


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("kind", PARSERS)
def test_appended_runs_come_back_alone_and_joined(replay, version, kind):
    path = STORED / version / f"appended.{kind}"
    one_run = parse_json((STORED / version / "report.jsonl").read_text())
    joined = parse_json(replay(path, "jsonl", frames=2 * FRAMES))

    def boxes(records):
        return [[(box["x"], box["y"]) for box in record["objects"]] for record in records]

    def tracks(records):
        return {box["track"] for record in records for box in record["objects"] if "track" in box}

    assert_has_all(parse_json(replay(path, "jsonl", "run=2")), one_run)
    assert boxes(joined) == 2 * boxes(one_run)
    assert len(tracks(joined)) == 2 * len(tracks(one_run)) > 0


@pytest.mark.parametrize("version", VERSIONS)
def test_mot_comes_back_whole(replay, version):
    stored = (STORED / version / "report.mot").read_text()

    # Version 1 has untracked rows among the tracks. Today's MOT would leave them out.
    def rows(name, *settings):
        return "".join(
            f"{record['frame'] + 1},{box.get('track', -1)},{box['x']},{box['y']},{box['width']},"
            f"{box['height']},{box['confidence']},-1,-1,-1\n"
            for record in parse_json(replay(STORED / version / name, "jsonl", *settings))
            for box in record["objects"]
        )

    assert stored
    assert rows("report.mot") == stored
    assert rows("appended.mot", "run=1") == rows("appended.mot", "run=2") == stored


def test_cvat_rows_come_back_with_their_labels(replay, tmp_path):
    folder = STORED / "2/cvat"

    assert replay(folder / "gt.txt", "cvat") == (folder / "gt.txt").read_text()
    assert (tmp_path / "labels.txt").read_text() == (folder / "labels.txt").read_text()
