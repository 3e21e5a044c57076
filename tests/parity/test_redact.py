"""clredact on a film's faces, judged by OpenCV's detector."""

import functools
import itertools

import cv2
import numpy as np
import pytest
from pipelines import gray, pictures, video

MODEL = "/usr/share/opencv4/haarcascades/haarcascade_frontalface_default.xml"
FIND = "clcascade ! cllktrack follow=face"
CUT_DIFFERENCE = 15  # mean grey levels between two frames


@functools.cache
def film():
    """With no pure black, so that what is black after filling is the cover."""
    return [np.maximum(frame, 1) for frame in video("Megamind.avi", 270)]


def faces_in(frames):
    detector = cv2.CascadeClassifier(MODEL)
    return [list(detector.detectMultiScale(frame)) for frame in gray(frames)]


@functools.cache
def faces():
    return faces_in(film())


@functools.cache
def covers():
    return pictures(film(), f"{FIND} ! clredact mode=fill").max(axis=3) == 0


def covered_share(cover, box):
    x, y, width, height = np.rint(box).astype(int)
    return cover[y : y + height, x : x + width].mean()


def overlap(a, b):
    shared = np.prod(
        np.maximum(np.minimum(a[:2] + a[2:], b[:2] + b[2:]) - np.maximum(a[:2], b[:2]), 0)
    )
    return shared / (np.prod(a[2:]) + np.prod(b[2:]) - shared)


def gaps():
    """Each frame between two detections of a face in one shot, with an interpolated box."""
    frames = gray(film())
    cuts = [cv2.absdiff(a, b).mean() > CUT_DIFFERENCE for a, b in itertools.pairwise(frames)]
    shots = np.cumsum([False, *cuts])
    for first, boxes in enumerate(faces()):
        for box in boxes:
            later = (
                (last, other)
                for last in range(first + 1, len(frames))
                for other in faces()[last]
                if shots[last] == shots[first] and overlap(box, other) > 0.3
            )
            last, other = next(later, (first, box))
            for number in range(first + 1, last):
                yield number, box + (other - box) * (number - first) / (last - first)


def test_every_detected_face_is_covered():
    shares = [
        covered_share(cover, box)
        for cover, boxes in zip(covers(), faces(), strict=True)
        for box in boxes
    ]
    assert len(shares) > 300
    assert min(shares) == 1


def test_a_face_stays_covered_between_two_detections():
    shares = [covered_share(covers()[number], box) for number, box in gaps()]
    print(f"{len(shares)} boxes, at least {min(shares):.1%} covered; {covers().mean():.1%} of all")
    assert len(shares) > 20
    assert min(shares) > 0.9
    assert covers().mean() < 0.6


@pytest.mark.parametrize("mode", ["pixelate", "blur"])
def test_no_face_is_found_under_a_cover_and_nothing_else_changes(mode):
    frames = film()
    hidden = pictures(frames, f"{FIND} ! clredact mode={mode}")
    found = []
    for number, boxes in enumerate(faces_in(hidden)):
        cover = covers()[number]
        assert np.array_equal(hidden[number][~cover], frames[number][~cover])
        found += [(number, box) for box in boxes if covered_share(cover, box) > 0.5]
    assert not found
