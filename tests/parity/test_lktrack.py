"""cllktrack's corners and flow against OpenCV's, on real video."""

import cv2
import numpy as np
import pytest
from pipelines import MEDIA, gray, reports, video

CLIPS = {"vtest.avi": 100, "Megamind.avi": 60}
BOTH = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS


def pair(clip):
    return gray(video(clip, 2, CLIPS[clip]))


def positions(report):
    return np.array([(point["x"], point["y"]) for point in report["points"]], np.float32)


def listed(points):
    return "<" + ",".join(repr(float(number)) for number in points.ravel()) + ">"


def corners(frame, *arguments, **options):
    return cv2.goodFeaturesToTrack(frame, *arguments, **options).reshape(-1, 2)


def inside(points, frame):
    return ((points >= 0) & (points <= np.array(frame.shape[::-1]) - 1)).all(axis=1)


def assert_same_flow(report, frame, expected, status, errors):
    found = np.array([not point.get("lost") for point in report["points"]])
    assert np.array_equal(found, (status.ravel() == 1) & inside(expected, frame))
    assert found.sum() > 100
    distances = np.abs(positions(report) - expected)[found].max(axis=1)
    assert np.quantile(distances, 0.99) < 0.0003
    ours = np.array([point["error"] for point in report["points"]])
    assert np.quantile(np.abs(ours - errors.ravel())[found], 0.98) < 0.01


@pytest.mark.parametrize("clip", CLIPS)
@pytest.mark.parametrize(
    ("count", "quality", "distance", "measure"),
    [
        (1000, 0.001, 8, "min-eigen"),
        (500, 0.01, 20.5, "min-eigen"),
        (100000, 0.01, 0, "min-eigen"),
        (1000, 0.0001, 5, "harris"),
    ],
)
def test_corners_are_opencvs_in_order(clip, count, quality, distance, measure):
    frame = pair(clip)[0]
    (report,) = reports(
        [frame],
        f"cllktrack max-points={count} quality={quality} min-distance={distance} corners={measure}",
    )
    expected = corners(frame, count, quality, distance, useHarrisDetector=measure == "harris")
    assert np.array_equal(positions(report), expected)


def test_corners_of_a_large_colour_frame_are_opencvs():
    frame = cv2.resize(video("vtest.avi", 1)[0], (1920, 1080))
    (report,) = reports([frame], "cllktrack max-points=1000 quality=0.001")
    assert np.array_equal(positions(report), corners(gray([frame])[0], 1000, 0.001, 8))


def test_ignore_is_opencvs_mask():
    frame = pair("vtest.avi")[0]
    mask = np.full_like(frame, 255)
    mask[:300, 200:] = mask[400:450, 10:110] = 0
    (report,) = reports([frame], "cllktrack ignore=<200,-5,900,305,10,400,100,50>")
    assert np.array_equal(positions(report), corners(frame, 500, 0.01, 8, mask=mask))


@pytest.mark.parametrize("clip", CLIPS)
@pytest.mark.parametrize(
    ("settings", "options"),
    [
        ("", {}),
        ("window-size=10 levels=6", {"winSize": (10, 10), "maxLevel": 5}),
        ("levels=1 min-eigen=0.003", {"maxLevel": 0, "minEigThreshold": 0.003}),
        ("termination=iterations iterations=2 epsilon=5", {"criteria": (BOTH, 2, 0)}),
        (
            "termination=epsilon iterations=1 epsilon=0.1",
            {"criteria": (cv2.TERM_CRITERIA_EPS, 1, 0.1)},
        ),
    ],
)
def test_flow_is_opencvs(clip, settings, options):
    frames = pair(clip)
    points = corners(frames[0], 1000, 0.001, 8) + np.float32([0.25, 0.625])
    report = reports(frames, f"cllktrack points={listed(points)} {settings}")[1]
    expected = cv2.calcOpticalFlowPyrLK(*frames, points, None, **options)
    assert_same_flow(report, frames[1], *expected)


def test_estimates_are_opencvs_initial_flow():
    first = pair("vtest.avi")[0]
    frames = [first[:, 100:], first[:, :-100]]
    points = corners(frames[0][:, :-120], 300, 0.01, 8)
    estimates = points + np.float32([98.5, 1])
    report = reports(
        frames, f"cllktrack levels=2 points={listed(points)} estimates={listed(estimates)}"
    )[1]
    expected = cv2.calcOpticalFlowPyrLK(
        *frames, points, estimates, maxLevel=1, flags=cv2.OPTFLOW_USE_INITIAL_FLOW
    )
    assert_same_flow(report, frames[1], *expected)


def test_the_round_trip_drops_what_opencv_cannot_track_back():
    frames = gray(video("vtest.avi", 4, 100)[::3])
    points = corners(frames[0], 1000, 0.001, 8)
    report = reports(frames, f"cllktrack points={listed(points)} max-round-trip=0.5")[1]
    there, status, errors = cv2.calcOpticalFlowPyrLK(*frames, points, None)
    back, back_status, _ = cv2.calcOpticalFlowPyrLK(*frames[::-1], there, None)
    returned = (back_status.ravel() == 1) & (np.linalg.norm(back - points, axis=1) <= 0.5)
    assert not returned.all()
    assert_same_flow(report, frames[1], there, status.ravel() & returned, errors)


def test_rubberwhale_flows_as_in_opencv():
    frames = gray([cv2.imread(str(MEDIA / f"rubberwhale{i}.png")) for i in (1, 2)])
    first, second = reports(frames, "cllktrack")
    second["points"] = [point for point in second["points"] if point["age"] == 1]
    expected = cv2.calcOpticalFlowPyrLK(*frames, positions(first), None)
    assert_same_flow(second, frames[1], *expected)


def test_a_carried_box_stays_on_the_face_that_a_detector_would_find():
    def box(found):
        return np.array([found[key] for key in ("x", "y", "width", "height")])

    frames = gray(video("Megamind.avi", 48, 202))
    detector = "clcascade min-height=200"
    detected = reports(frames, detector)
    followed = reports(frames, f"{detector} interval=12 ! cllktrack follow=face max-points=0")
    for number, (seen, report) in enumerate(zip(detected, followed, strict=True)):
        (face,) = report["objects"]
        assert face.get("carried", False) == (number % 12 != 0)
        assert face.get("track") == (1 if number >= 12 else None)
        ours, theirs = box(face), box(max(seen["objects"], key=lambda found: found["width"]))
        offset = ours[:2] + ours[2:] / 2 - theirs[:2] - theirs[2:] / 2
        assert np.linalg.norm(offset) < 0.2 * theirs[2]
