"""gst-clvision-redact: its options, its folders, and what it does to the files that are there."""

import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import cv2
import numpy as np
import pytest
from conftest import TOP
from redacting import (
    BOX,
    FACE,
    GRASS,
    H264,
    MEDIA,
    MODEL,
    TOOL,
    ffmpeg,
    is_black,
    pictures,
    write_report,
)


@pytest.fixture
def plain(tmp_path):
    """Two seconds of a small, bright video with sound, and a report with a box in each frame."""
    ffmpeg(
        tmp_path,
        f"-f lavfi -i color=white:160x120:10:2 -f lavfi -i sine=d=2 {H264} "
        "-movflags faststart in.mp4",
    )
    write_report(tmp_path / "boxes.jsonl", [[BOX]] * 20)
    return ["--from", "boxes.jsonl", "--mode", "fill", "in.mp4"]


@pytest.mark.slow
def test_a_saved_report_gives_the_same_result_and_can_be_corrected(run, tmp_path):
    ffmpeg(tmp_path, f"-loop 1 -i {MEDIA}/messi5.jpg -frames 3 {H264} in.mp4")
    run(TOOL, *MODEL, "--mode=fill", "--report", "boxes.csv", "in.mp4", "a.mp4")
    run(TOOL, "--from", "boxes.csv", "--mode=fill", "in.mp4", "b.mp4")
    assert np.array_equal(pictures(tmp_path / "a.mp4"), pictures(tmp_path / "b.mp4"))

    with (tmp_path / "boxes.csv").open("a") as report:
        report.write("1,,,,face,object,,face,20,300,80,30\n")
    run(TOOL, "--from", "boxes.csv", "--mode=fill", "in.mp4", "c.mp4")
    assert [is_black(p[GRASS]) for p in pictures(tmp_path / "c.mp4")] == [True] * 3


def test_options_say_how_to_read_another_programs_table(run, tmp_path, plain):
    (tmp_path / "boxes.csv").write_text("frame_id,x,y,w,h\n1,0,0,40,40\n")
    command = [TOOL, "--from=boxes.csv", "--mode=fill", "in.mp4", "out.mp4"]
    assert "first-frame" in run(*command, status=1).stderr

    for options, rest_is_covered in ([], True), (["--all-searched"], False):
        run(*command, "--first-frame=1", *options)
        first, second = pictures(tmp_path / "out.mp4")[:2]
        assert is_black(first[:40, :40]) and not is_black(first[80:, 100:])
        assert is_black(second[80:, 100:]) == rest_is_covered


def test_a_kept_track_is_clear_until_it_jumps_and_the_doubts_are_listed(run, tmp_path, plain):
    other = BOX | {"y": 90, "track": 2, "confidence": 0.5}
    frames = [[BOX | {"track": 1, "x": 40 if n < 15 else 120}] for n in range(19)]
    for number in (0, 1, 5, 6):
        frames[number].append(other)
    write_report(tmp_path / "boxes.jsonl", frames)
    summary = run(TOOL, "--keep", "1", *plain, "out.mp4").stdout

    *shown, unsearched = pictures(tmp_path / "out.mp4")
    assert all(p[40:60, 40:60].min() > 200 and is_black(p[90:110, 40:60]) for p in shown)
    assert all(is_black(p[40:60, 120:140]) for p in shown[15:])
    assert is_black(unsearched)
    assert "#1 is left clear from 0:00.0 to 0:01.4. Then it jumps" in summary
    assert "0:00.0 to 0:00.6  weak #2  bridged #2" in summary
    assert "0:01.9 to 0:01.9  not searched" in summary


@pytest.mark.slow
def test_a_kept_track_is_covered_after_a_cut(run, tmp_path):
    for number, name in enumerate(["baboon.jpg"] * 5 + ["building.jpg"] * 5):
        picture = cv2.resize(cv2.imread(str(MEDIA / name)), (320, 240))
        cv2.imwrite(str(tmp_path / f"{number}.png"), picture)
    ffmpeg(tmp_path, f"-i %d.png {H264} in.mp4")
    write_report(tmp_path / "boxes.jsonl", [[BOX | {"track": 1}]] * 10)
    run(TOOL, "--from=boxes.jsonl", "--keep=1", "--mode=fill", "in.mp4", "out.mp4")

    covered = [is_black(p[40:60, 40:60]) for p in pictures(tmp_path / "out.mp4")]
    assert covered == [False] * 5 + [True] * 5


def cut_short(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda path: path.write_text("hello"), "in.mp4"),
        (Path.unlink, "No such file"),
        (cut_short, "cut short"),
        (lambda path: path.write_bytes(path.read_bytes().replace(b"moov", b"junk")), "playable"),
        (lambda path: ffmpeg(path.parent, "-f lavfi -i sine=d=1 in.mp4"), "no video"),
        (
            lambda path: path.with_name("boxes.jsonl").write_text('{"frame":0,"objects":7}\n'),
            "line 1",
        ),
        (
            lambda path: path.write_text("ffconcat version 1.0\nfile out.mp4\n"),
            "no playable video",
        ),
    ],
)
def test_a_bad_input_leaves_what_was_there(run, tmp_path, plain, spoil, words):
    spoil(tmp_path / "in.mp4")
    (tmp_path / "out.mp4").write_text("earlier")
    before = sorted(tmp_path.iterdir())

    assert words in run(TOOL, *plain, "out.mp4", "--force", "--report", "r.csv", status=1).stderr
    assert sorted(tmp_path.iterdir()) == before
    assert (tmp_path / "out.mp4").read_text() == "earlier"


def test_no_input_is_overwritten_and_no_model_is_replaced(run, tmp_path, plain):
    (tmp_path / "link.mp4").symlink_to("in.mp4")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}

    for words in (["./in.mp4"], ["link.mp4"], ["out.mp4", "--report", "in.mp4"]):
        assert "would overwrite" in run(TOOL, *plain, "--force", *words, status=1).stderr
    nowhere = {"XDG_DATA_HOME": str(tmp_path), "XDG_DATA_DIRS": str(tmp_path)}
    errors = run(TOOL, "in.mp4", "out.mp4", status=1, **nowhere).stderr
    assert "gst-clvision-models get yunet" in errors
    assert "must end in" in run(TOOL, "in.mp4", "out.gif", status=2).stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.slow
def test_a_failed_write_leaves_nothing(run, tmp_path, plain):
    run(TOOL, *plain, "out.mp4")
    (tmp_path / "out.mp4").unlink()
    run("prlimit", "--fsize=8000", TOOL, *plain, "out.mp4", status=1)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["boxes.jsonl", "in.mp4"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_nothing(tmp_path, plain, number):
    """It waits for a report that never comes."""
    (tmp_path / "boxes.jsonl").unlink()
    os.mkfifo(tmp_path / "boxes.jsonl")
    with subprocess.Popen([TOOL, *plain, "out.mp4"], cwd=tmp_path) as process:
        while not list(tmp_path.glob(".unfinished-*")) and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(number)
    assert process.returncode == -number
    assert sorted(path.name for path in tmp_path.iterdir()) == ["boxes.jsonl", "in.mp4"]


def test_what_a_killed_run_leaves_goes_with_the_next_but_not_while_it_runs(run, tmp_path, plain):
    os.mkfifo(tmp_path / "never.jsonl")
    with subprocess.Popen([TOOL, "--from=never.jsonl", "in.mp4", "a.mp4"], cwd=tmp_path) as process:
        while not list(tmp_path.glob(".unfinished-*")) and process.poll() is None:
            time.sleep(0.01)
        run(TOOL, *plain, "b.mp4")
        while_running = list(tmp_path.glob(".*"))
        process.kill()
    run(TOOL, *plain, "b.mp4")
    assert (len(while_running), list(tmp_path.glob(".*"))) == (1, [])


@pytest.mark.slow
@pytest.mark.parametrize("mebibytes", [150, 300, 450, 600])
def test_running_out_of_memory_leaves_nothing(tmp_path, mebibytes):
    ffmpeg(tmp_path, f"-f lavfi -i color=gray:3840x2160 -frames 35 {H264} in.mp4")
    write_report(tmp_path / "boxes.jsonl", [[BOX]] * 35)
    command = ["prlimit", f"--data={mebibytes << 20}", "--core=0", TOOL, "--from=boxes.jsonl"]
    ended = subprocess.run([*command, "in.mp4", "out.mp4"], cwd=tmp_path, timeout=120, check=False)
    assert ended.returncode != 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["boxes.jsonl", "in.mp4"]


def test_only_its_own_unchanged_files_are_replaced(run, tmp_path, plain):
    words = [TOOL, *plain, "out.mp4", "--report=r.csv"]
    run(*words)
    run(*words, "--margin=1")

    with (tmp_path / "r.csv").open("a") as report:
        report.write("# corrected\n")
    assert "r.csv exists" in run(*words, status=1).stderr
    shutil.copy(tmp_path / "in.mp4", tmp_path / "out.mp4")
    assert "out.mp4 exists" in run(*words, status=1).stderr
    assert (tmp_path / "out.mp4").read_bytes() == (tmp_path / "in.mp4").read_bytes()
    assert "corrected" in (tmp_path / "r.csv").read_text()

    run(*words, "--force")
    assert is_black(pictures(tmp_path / "out.mp4")[0][40:60, 40:60])


@pytest.fixture
def album(tmp_path):
    """A folder with three photos, a video, and two other files."""
    (tmp_path / "album/trip").mkdir(parents=True)
    picture = cv2.imread(str(MEDIA / "messi5.jpg"))[:160, :320]
    for name in ("a.JPG", "b.png", "b.webp"):
        cv2.imwrite(str(tmp_path / "album" / name), picture)
    ffmpeg(tmp_path, "-loop 1 -i album/b.png -frames 2 -q 2 album/trip/c.avi")
    for name in ("notes.txt", ".hidden.jpg"):
        (tmp_path / "album" / name).write_text("private")
    return [TOOL, *MODEL, "--mode=fill", "album", "--output", "album/safe"]


def files_in(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def test_a_folder_is_done_with_one_loading_and_resumed(run, tmp_path, album):
    first = run(*album)
    results = files_in(tmp_path / "album/safe")
    assert sorted(results) == ["a.JPG", "b.png", "b.webp.png", "trip/c.mp4"]
    assert all(is_black(pictures(tmp_path / "album/safe" / name)[0][FACE]) for name in results)
    assert "[4/4] album/trip/c.avi -> album/safe/trip/c.mp4" in first.stdout
    assert "Written: 4. Done before: 0. Failed: 0. Passed over: 1." in first.stdout
    assert "notes.txt" in first.stdout

    (tmp_path / "album/safe/a.JPG").unlink()
    assert "Written: 1. Done before: 3." in run(*album).stdout
    assert files_in(tmp_path / "album/safe") == results


@pytest.mark.slow
def test_a_folders_model_is_read_once(run, tmp_path, album):
    run("strace", "-f", "-e", "trace=openat", "-o", "opened", *album)
    assert (tmp_path / "opened").read_text().count(MODEL[1].name) == 1


@pytest.mark.slow
def test_a_resumed_run_keeps_nothing_of_other_options_or_inputs(run, tmp_path, album):
    shutil.copy(MODEL[1], tmp_path / "model.onnx")
    album[2] = "model.onnx"
    run(*album)

    photo = tmp_path / "album/b.png"
    before = photo.stat()
    photo.write_bytes(photo.read_bytes())
    os.utime(photo, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert "Written: 1. Done before: 3." in run(*album).stdout
    (tmp_path / "model.onnx").touch()
    assert "Written: 4." in run(*album).stdout
    for option in ("--margin=0.5", "--threshold=0.3", "--size=256", "--labels=face", "--mode=blur"):
        album.append(option)
        assert "Written: 4." in run(*album).stdout


@pytest.mark.slow
def test_a_bad_file_or_a_strangers_does_not_stop_a_folder(run, tmp_path, album):
    (tmp_path / "album/a.JPG").write_text("no photo")
    (tmp_path / "album/safe").mkdir()
    (tmp_path / "album/safe/b.png").write_text("mine")
    result = run(*album, status=1)
    assert "Written: 2. Done before: 0. Failed: 2." in result.stdout
    assert "Failed: album/a.JPG" in result.stdout
    assert (tmp_path / "album/safe/b.png").read_text() == "mine"


def test_a_mistaken_command_line_destroys_nothing(run, tmp_path, album):
    shutil.copytree(tmp_path / "album", tmp_path / "other")
    before = files_in(tmp_path)
    for words, status, message in [
        ("album/a.JPG album/b.png", 1, "did not write"),
        ("album/a.JPG album/b.png album/b.webp", 2, "--output FOLDER"),
        ("album --output album --force", 1, "would overwrite"),
        ("album other --output safe", 1, "one name"),
        ("album --output safe --report r.csv", 1, "for one file"),
        ("album --output safe --model missing.onnx", 1, "missing.onnx"),
    ]:
        assert message in run(TOOL, *words.split(), status=status).stderr
    assert files_in(tmp_path) == before


@pytest.mark.slow
def test_one_result_does_not_replace_another(run, album):
    run(*album)
    refusal = run(TOOL, *MODEL, "album/safe/a.JPG", "album/safe/b.png", status=1).stderr
    assert "both earlier results" in refusal


def test_the_man_page_has_each_option(run):
    page = (TOP / "tools/redact/gst-clvision-redact.1").read_text().replace("\\-", "-")
    options = set(re.findall(r"--[a-z-]+", run(TOOL, "--help").stdout))
    assert options - {"--help-all", "--help-gst"} == set(re.findall(r"--[a-z-]+", page))
