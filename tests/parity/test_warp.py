"""clwarp against warpAffine() and warpPerspective(), on real video."""

import cv2
import numpy as np
import pytest
from pipelines import gray, pictures, video

INTERPOLATIONS = {
    "nearest": cv2.INTER_NEAREST,
    "linear": cv2.INTER_LINEAR,
    "cubic": cv2.INTER_CUBIC,
}
BORDERS = {
    "constant": cv2.BORDER_CONSTANT,
    "replicate": cv2.BORDER_REPLICATE,
    "reflect": cv2.BORDER_REFLECT,
    "reflect-101": cv2.BORDER_REFLECT_101,
    "wrap": cv2.BORDER_WRAP,
}


def frame_in(fmt):
    frame = video("vtest.avi", 1)[0]
    if fmt == "BGRA":
        return np.dstack([frame, frame[::-1, :, 0]])
    return gray([frame])[0] if fmt == "GRAY8" else frame


def numbers(values):
    return '"<' + ",".join(repr(float(value)) for value in np.ravel(values)) + '>"'


def assert_close(actual, expected, share, most):
    difference = np.abs(actual.astype(int) - expected)
    print(f"{100 * np.mean(difference > 0):.4f}% differ, by at most {difference.max()}")
    assert np.mean(difference > 0) <= share
    assert difference.max() <= most


@pytest.mark.parametrize("perspective", [False, True])
@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize(
    ("fmt", "interpolation"),
    [("GRAY8", name) for name in INTERPOLATIONS] + [("BGR", "linear"), ("BGRA", "linear")],
)
def test_random_matrices_give_opencvs_pixels(fmt, interpolation, border, perspective):
    random = np.random.default_rng(list(f"{fmt}{interpolation}{border}{perspective}".encode()))
    width, height, *size = (int(side) for side in random.integers(300, 576, 4))
    frame = frame_in(fmt)[:height, :width]
    center = (width / 2, height / 2)
    matrix = cv2.getRotationMatrix2D(center, random.uniform(-180, 180), random.uniform(0.4, 2))
    if perspective:
        matrix = np.vstack([matrix, [*random.uniform(-6e-4, 6e-4, 2), 1]])
    inverse = bool(random.integers(2))

    expected = (cv2.warpPerspective if perspective else cv2.warpAffine)(
        frame,
        matrix,
        size,
        flags=INTERPOLATIONS[interpolation] | (cv2.WARP_INVERSE_MAP if inverse else 0),
        borderMode=BORDERS[border],
        borderValue=(90, 90, 90, 40),
    )
    chain = (
        f"clwarp matrix={numbers(matrix)} inverse={inverse} interpolation={interpolation} "
        f"border={border} border-color=0x285a5a5a"
    )
    actual = pictures([frame], chain, fmt, size)[0]

    if interpolation == "cubic":
        assert_close(actual, expected, 1e-3, 8 if perspective else 1)
    elif perspective:
        assert_close(actual, expected, 1e-4, 255 if interpolation == "nearest" else 8)
    else:
        assert_close(actual, expected, 0, 0)


def test_angle_and_zoom_are_those_of_get_rotation_matrix():
    frame = frame_in("BGR")
    matrix = cv2.getRotationMatrix2D((383.5, 287.5), 33, 1.2)
    matrix[:, 2] += (7.5, -20)
    actual = pictures([frame], "clwarp angle=33 zoom=1.2 shift-x=7.5 shift-y=-20")[0]
    assert_close(actual, cv2.warpAffine(frame, matrix, (768, 576)), 0, 0)


def test_quad_is_get_perspective_transform_at_full_hd():
    frame = cv2.resize(frame_in("BGRA"), (1920, 1080))
    quad = np.float32([[310, 95], [1700, -40], [1850, 1000], [60, 1130]])
    corners = np.float32([[0, 0], [1919, 0], [1919, 1079], [0, 1079]])
    expected = cv2.warpPerspective(frame, cv2.getPerspectiveTransform(quad, corners), (1920, 1080))
    assert_close(pictures([frame], f"clwarp quad={numbers(quad)}", "BGRA")[0], expected, 1e-4, 8)


def test_a_horizon_in_the_picture_is_drawn_as_opencv_draws_it():
    frame = frame_in("GRAY8")
    matrix = np.array([[1, -1.3, 0], [0.1, -1, 100], [1e-4, -3.1e-3, 1.00005]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    expected = cv2.warpPerspective(frame, matrix, (768, 576), flags=flags)
    actual = pictures([frame], f"clwarp matrix={numbers(matrix)} inverse=true")[0]
    assert expected[:300].any() and expected[340:].any()
    assert_close(actual, expected, 2e-4, 8)
