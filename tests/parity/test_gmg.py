"""clgmg against OpenCV's GMG and connected components, on real video."""

import cv2
import numpy as np
import pytest
from pipelines import gray, pictures, reports, video

COUNT = 150


def street():
    return [np.ascontiguousarray(frame[::2, ::2]) for frame in video("vtest.avi", COUNT)]


def opencv_masks(frames, **settings):
    """OpenCV discards its training, so after one frame of it the model is as empty as ours."""
    model = cv2.bgsegm.createBackgroundSubtractorGMG(initializationFrames=1)
    for name, value in settings.items():
        getattr(model, f"set{name}")(value)
    model.apply(frames[0])
    return np.stack([model.apply(frame) for frame in frames])


@pytest.mark.parametrize(
    ("convert", "properties", "settings", "tolerance"),
    [
        (list, "", {}, 2e-4),
        (list, "smoothing=0", {"SmoothingRadius": 0}, 2e-4),
        (list, "max-features=64", {}, 1e-6),
        (gray, "", {}, 1e-6),
        (
            gray,
            "learning-rate=0.1 background-prior=0.6 decision-threshold=0.7 quantization-levels=10",
            {
                "DefaultLearningRate": 0.1,
                "BackgroundPrior": 0.6,
                "DecisionThreshold": 0.7,
                "QuantizationLevels": 10,
            },
            1e-6,
        ),
    ],
)
def test_masks_agree_with_opencv(convert, properties, settings, tolerance):
    frames = convert(street())
    ours = pictures(frames, f"clgmg init-frames=0 output=mask {properties}", channels=1)
    theirs = opencv_masks(frames, **settings)
    differing = np.mean(ours != theirs)
    print(f"{differing:.6%} of pixels differ")
    assert 0.001 < np.mean(theirs[1:] > 0) < 0.2
    assert differing <= tolerance


def test_motion_objects_are_opencvs_connected_components():
    frames = street()[:60]
    element = "clgmg init-frames=20 smoothing=0 min-area=3"
    masks = pictures(frames, f"{element} output=mask", channels=1)
    total = 0
    for mask, line in zip(masks, reports(frames, element), strict=True):
        stats = cv2.connectedComponentsWithStats(np.ascontiguousarray(mask), connectivity=8)[2][1:]
        expected = sorted(tuple(row[:4]) for row in stats if row[4] >= 3)
        found = sorted((o["x"], o["y"], o["width"], o["height"]) for o in line["objects"])
        assert found == expected
        total += len(found)
    assert total > 200
