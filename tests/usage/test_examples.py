"""The examples and the device tool, run as their users run them."""

import os
import re
from pathlib import Path

import cv2
import numpy as np
import pytest

MEDIA = Path(os.environ["CLVISION_MEDIA"])
BOX = r"at (\d+),(\d+) size (\d+)x(\d+)"


def write_video(path, frames):
    size = frames[0].shape[1::-1]
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter_fourcc(*"FFV1"), 10, size)
    for frame in frames:
        writer.write(frame)
    writer.release()


def passing_square(first, count=22):
    """From frame `first` on, a bright 32x32 square of noise moves right by 3 pixels a frame."""
    square = np.random.default_rng(1).integers(130, 256, (8, 8, 1), np.uint8)
    frames = [np.full((120, 160, 3), 40, np.uint8) for _ in range(count)]
    for step, frame in enumerate(frames[first:]):
        frame[40:72, 20 + 3 * step : 52 + 3 * step] = square.repeat(4, 0).repeat(4, 1)
    return frames


def centres(text):
    boxes = np.array(re.findall(BOX, text), float).reshape(-1, 4)
    return boxes[:, :2] + boxes[:, 2:] / 2


def test_detections_prints_the_people_that_opencv_finds(run, tmp_path):
    frame = cv2.VideoCapture(str(MEDIA / "vtest.avi")).read()[1]
    write_video(tmp_path / "a street.avi", [frame, frame])
    hog = cv2.HOGDescriptor()
    hog.setSVMDetector(hog.getDefaultPeopleDetector())
    expected = [(x + w / 2, y + h / 2) for x, y, w, h in hog.detectMultiScale(frame)[0]]

    text = run("detections", "a street.avi").stdout

    found = centres("".join(re.findall(r"frame 1: person .*\n", text)))
    assert len(found) == len(expected) > 0
    assert np.allclose(sorted(map(tuple, found)), sorted(expected), atol=4)


@pytest.mark.parametrize("example", ["detections", "tracks.py", "cameras.py"])
@pytest.mark.parametrize("name", ["missing.avi", "text.avi"])
def test_a_bad_video_is_named_in_an_error(run, tmp_path, example, name):
    (tmp_path / "text.avi").write_text("This is not a video.\n" * 20)
    assert f"{name}: " in run(example, name, status=1).stderr


@pytest.mark.parametrize("shape", ["cpu", "gpu"])
def test_own_kernel_reads_frames_without_downloading_them(run, shape):
    lines = run("own-kernel", GST_CL_EMULATE=shape).stdout.splitlines()
    assert lines == [f"bright pixels: {(320 - 80) * 240}"] * 3 + ["frames downloaded: 0"]


def test_tracks_reads_the_mask_points_and_one_lasting_track(run, tmp_path):
    write_video(tmp_path / "square.avi", passing_square(12))

    text = run("tracks.py", "square.avi").stdout

    assert "frame 0: learning, 0 points" in text
    assert "frame 11: 0 foreground pixels, 0 points" in text
    pixels, points = re.search(r"frame 21: (\d+) foreground pixels, (\d+) points", text).groups()
    assert int(pixels) == pytest.approx(32 * 32, rel=0.15)
    assert int(points) > 0
    assert len(set(re.findall(r"track (\d+): motion", text))) == 1
    assert np.allclose(centres(text)[-1], (20 + 3 * 9 + 16, 56), atol=3)


def test_cameras_go_on_when_one_fails(run, tmp_path):
    write_video(tmp_path / "door.avi", passing_square(16))
    write_video(tmp_path / "yard.avi", passing_square(18))

    result = run("cameras.py", "door.avi", "gone.avi", "yard.avi", status=1)

    assert "door.avi: motion starts at 1.6 s" in result.stdout
    assert "yard.avi: motion starts at 1.8 s" in result.stdout
    assert result.stdout.count("motion stops") == 2
    assert "gone.avi: " in result.stderr


def clutter(random, width, height):
    picture = random.normal(120, 6, (height, width)).clip(0, 255).astype(np.uint8)
    for _ in range(width * height // 1500):
        start, end = random.integers(0, (width, height), (2, 2)).tolist()
        cv2.line(picture, start, end, int(random.integers(60, 200)), 2)
    return picture


def test_a_trained_detector_finds_new_rings_and_nothing_else(run, tmp_path):
    random = np.random.default_rng(0)
    for folder in ("rings", "clutter"):
        (tmp_path / folder).mkdir()
    for i in range(40):
        picture = clutter(random, 64, 64)
        centre = random.integers(30, 35, 2).tolist()
        cv2.circle(picture, centre, int(random.integers(20, 25)), 240, 5)
        cv2.imwrite(str(tmp_path / f"rings/{i}.{'png' if i % 2 else 'jpg'}"), picture)
    for i in range(6):
        cv2.imwrite(str(tmp_path / f"clutter/{i}.png"), clutter(random, 160, 128))
    scene = clutter(random, 320, 240)
    cv2.imwrite(str(tmp_path / "empty.png"), scene)
    cv2.circle(scene, (70, 80), 26, 240, 5)
    cv2.circle(scene, (220, 140), 40, 240, 9)
    cv2.imwrite(str(tmp_path / "scene.png"), scene)

    text = run(
        "train-hog.py", "rings", "clutter", "ring.txt", "--detect", "scene.png", "empty.png"
    ).stdout

    assert text.count("scene.png: ring") == 2
    assert "empty.png" not in text
    assert np.allclose(sorted(map(tuple, centres(text))), [(70, 80), (220, 140)], atol=6)


def test_the_device_tool_marks_the_device_that_elements_use(run):
    [picked] = re.findall(r"^\* \d+  [cg]pu  (.*) \(", run("gst-clvision-devices").stdout, re.M)
    line = "-m videotestsrc num-buffers=1 ! clwarp ! fakesink"
    assert picked in run("gst-launch-1.0", *line.split()).stdout.replace("\\", "")


def test_the_device_tool_lists_the_devices_when_none_matches(run):
    errors = run("gst-clvision-devices", status=1, GST_CL_DEVICE="abacus").stderr
    assert "'abacus'" in errors
    assert "The devices are 0: " in errors
