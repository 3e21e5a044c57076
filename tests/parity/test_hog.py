"""clhog against cv2.HOGDescriptor."""

import cv2
import numpy as np
import pytest
from detections import assert_same, ours, theirs
from pipelines import gray, pictures, reports, video

TOLERANCE = 2e-5
UNTRIMMED = "trim-x=0 trim-y=0"


def people():
    hog = cv2.HOGDescriptor()
    hog.setSVMDetector(cv2.HOGDescriptor_getDefaultPeopleDetector())
    return hog


def detect(hog, frame, neighbors, threshold=0, stride=8, padding=0, factor=1.05):
    # With threads, OpenCV can pair a box with another's weight.
    cv2.setNumThreads(1)
    found = hog.detectMultiScale(
        frame, threshold, (stride, stride), (padding, padding), factor, neighbors
    )
    cv2.setNumThreads(-1)
    return theirs(*found)


def street(count=2):
    return video("vtest.avi", 100)[:: 100 // count]


@pytest.mark.parametrize("color", [False, True])
def test_people_are_opencvs(color):
    frames = street() if color else gray(street())
    lines = reports(frames, f"clhog {UNTRIMMED} ! clhog {UNTRIMMED} label=raw min-neighbors=0")
    assert all(ours(line, "person") for line in lines)
    for frame, line in zip(frames, lines, strict=True):
        assert_same(ours(line, "person"), detect(people(), frame, 2), TOLERANCE)
        assert_same(ours(line, "raw"), detect(people(), frame, 0), TOLERANCE)


def test_daimler_is_opencvs():
    hog = cv2.HOGDescriptor((48, 96), (16, 16), (8, 8), (8, 8), 9)
    hog.setSVMDetector(cv2.HOGDescriptor_getDaimlerPeopleDetector())
    frame = gray(street())[0]
    (line,) = reports([frame], f"clhog model=people-daimler {UNTRIMMED}")
    assert line["objects"]
    assert_same(ours(line, "person"), detect(hog, frame, 2), TOLERANCE)


@pytest.mark.parametrize(("stride", "padding"), [(4, 0), (8, 20), (16, 8), (12, 5), (6, 3)])
def test_strides_and_padding_are_opencvs(stride, padding):
    frame = gray(street())[0][100:400, 200:700].copy()
    (line,) = reports(
        [frame],
        f"clhog {UNTRIMMED} stride={stride} padding={padding} hit-threshold=-2 min-neighbors=0 "
        "scale-factor=1.3",
    )
    expected = detect(people(), frame, 0, -2, stride, padding, 1.3)
    assert len(expected) > 10
    assert_same(ours(line), expected, TOLERANCE)


@pytest.mark.parametrize(
    ("window", "block", "step", "cell", "bins", "signed", "gamma"),
    [
        ((64, 64), (16, 16), (8, 8), (8, 8), 18, True, False),
        ((48, 36), (18, 18), (6, 6), (6, 6), 6, False, True),
        ((40, 24), (16, 8), (4, 8), (8, 4), 7, True, True),
        ((32, 32), (32, 32), (16, 16), (8, 8), 9, False, False),
    ],
)
def test_a_file_with_its_own_geometry_is_opencvs(
    window, block, step, cell, bins, signed, gamma, tmp_path
):
    hog = cv2.HOGDescriptor(window, block, step, cell, bins, 1, -1, 0, 0.2, gamma, 64, signed)
    weights = np.random.default_rng(1).normal(0, 0.1, hog.getDescriptorSize() + 1)
    hog.setSVMDetector(weights.astype(np.float32))
    hog.save(str(tmp_path / "thing.yml"))
    frame = gray(street())[0][100:250, 200:421].copy()
    (line,) = reports(
        [frame],
        f"clhog model={tmp_path}/thing.yml stride=8 hit-threshold=-99 min-neighbors=0 "
        "scale-factor=1.5",
    )
    assert_same(ours(line, "thing"), detect(hog, frame, 0, -99, factor=1.5), TOLERANCE)


def test_min_height_48_doubles_the_picture_and_boxes_are_tight():
    frame = gray(street())[0]
    (line,) = reports([frame], "clhog min-height=48 max-height=48 min-neighbors=0 hit-threshold=-1")
    doubled = cv2.resize(frame, None, fx=2, fy=2, interpolation=cv2.INTER_LINEAR_EXACT)
    hits = detect(people(), doubled, 0, -1, factor=1)
    assert hits
    expected = [(x // 2 + 6, y // 2 + 8, 20, 48, score) for x, y, _, _, score in hits]
    assert_same(ours(line), expected, TOLERANCE)


@pytest.mark.parametrize(
    "detector",
    ["clhog min-height=60 hit-threshold=-1", "clcascade model=fullbody min-height=40"],
)
def test_moving_keeps_exactly_the_hits_over_foreground(detector):
    frames = gray(video("vtest.avi", 22))
    motion = "clgmg init-frames=20"
    masks = pictures(frames, f"{motion} output=mask")
    search = f"{detector} min-neighbors=0 scale-factor=1.2 interval=21"
    lines = reports(frames, f"{motion} ! {search} label=all ! {search} label=moving moving=0.3")

    assert ours(lines[0], "moving") == ours(lines[0], "all")
    assert lines[1]["searched"] == []
    everything = ours(lines[21], "all")
    expected = [
        (x, y, w, h, score)
        for x, y, w, h, score in everything
        if 10 * np.count_nonzero(masks[21][y : y + h, x : x + w]) >= 3 * w * h
    ]
    assert 0 < len(expected) < len(everything)
    assert ours(lines[21], "moving") == expected
