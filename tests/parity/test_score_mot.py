"""tests/score-mot on small files whose scores can be counted by hand."""

import json
import subprocess
from pathlib import Path

import pytest

COMMAND = Path(__file__).parent.parent / "score-mot"

# Two objects in each of ten frames.
TRUTH = [(frame, track, 100 * track, 0, 30, 60, 1) for frame in range(1, 11) for track in (1, 2)]


def text_of(rows):
    return "".join(",".join(map(str, row)) + ",-1,-1,-1\n" for row in rows)


def run(folder, truth, tracks, *options):
    (folder / "truth.txt").write_bytes(truth.encode())
    (folder / "tracks.txt").write_bytes(tracks.encode())
    command = [COMMAND, "truth.txt", "tracks.txt", "--json", *options]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


def scores(*arguments):
    result = run(*arguments)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def test_misses_false_positives_and_switches_each_cost_one(tmp_path):
    found = [(f, 7 if track == 1 and f > 5 else track, *box) for f, track, *box in TRUTH[2:]]
    found += [(frame, 9, 500, 0, 30, 60, 1) for frame in (3, 4, 5, 11)]
    result = scores(tmp_path, text_of(TRUTH), text_of(found))
    assert (result["misses"], result["false_positives"], result["switches"]) == (2, 3, 1)
    assert result["mota"] == pytest.approx(1 - 6 / 20)
    assert scores(tmp_path, text_of(TRUTH), text_of(found), "--first", "6")["mota"] == 1


def test_a_match_needs_the_given_overlap(tmp_path):
    halves = text_of((*row[:5], 30, 1) for row in TRUTH)
    assert scores(tmp_path, text_of(TRUTH), halves)["motp"] == 0.5
    assert scores(tmp_path, text_of(TRUTH), halves, "--iou", "0.6")["mota"] == -1


def test_ignored_truth_is_neither_missed_nor_false(tmp_path):
    ignored = [(1, 3, 300, 0, 30, 60, 0), (2, 3, 300, 0, 30, 60, 0)]
    result = scores(tmp_path, text_of(TRUTH + ignored), text_of(TRUTH + ignored[:1]))
    assert (result["mota"], result["objects"]) == (1, 20)


def test_a_file_saved_on_windows_scores_the_same_and_an_empty_one_zero(tmp_path):
    saved = "\ufeff# truth\r\n" + text_of(TRUTH).replace(",", ", ").replace("\n", "\r\n\r\n")
    assert scores(tmp_path, saved, text_of(TRUTH))["mota"] == 1
    assert scores(tmp_path, saved, "")["mota"] == 0


@pytest.mark.parametrize("line", ["1,2,3,4", "1,5,0,0,nan,9", "1,1,0,0,9,9"])
def test_a_bad_line_is_named(tmp_path, line):
    result = run(tmp_path, text_of(TRUTH), text_of(TRUTH[:2]) + line)
    assert result.returncode != 0
    assert "tracks.txt:3" in result.stderr
