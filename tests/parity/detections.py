"""Compares our objects with OpenCV's boxes and confidences."""

import numpy as np


def ours(report, label=None):
    return sorted(
        (o["x"], o["y"], o["width"], o["height"], o["confidence"])
        for o in report["objects"]
        if label in (None, o["label"])
    )


def theirs(boxes, confidences):
    return sorted(
        (*map(int, box), float(confidence))
        for box, confidence in zip(boxes, np.ravel(confidences), strict=True)
    )


def assert_same(found, expected, tolerance):
    assert [hit[:4] for hit in found] == [hit[:4] for hit in expected]
    np.testing.assert_allclose(
        [hit[4] for hit in found], [hit[4] for hit in expected], rtol=2e-7, atol=tolerance
    )
