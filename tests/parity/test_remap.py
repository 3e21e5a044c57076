"""clremap against remap() and OpenCV's camera models, on real pictures."""

import cv2
import numpy as np
import pytest
from pipelines import MEDIA, pictures
from test_warp import BORDERS, INTERPOLATIONS, assert_close, frame_in

SIZE = (768, 576)
CAMERA = np.array([[610.3, 0, 377.2], [0, 604.8, 291.6], [0, 0, 1]])
PINHOLE = np.array(
    [-0.21, 0.06, 1.5e-3, -2e-3, 0.01, 0.03, -0.01, 4e-3, 2e-3, -1e-3, 1e-3, 5e-4, 0.012, -0.02]
)
FISHEYE = np.array([-0.04, 0.02, -0.012, 0.003])


def save(path, **entries):
    storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
    for name, value in entries.items():
        storage.write(name, value)
    storage.release()
    return path


def save_camera(folder, coefficients, **more):
    return save(
        folder / "camera.yml",
        image_width=SIZE[0],
        image_height=SIZE[1],
        camera_matrix=CAMERA,
        distortion_coefficients=coefficients,
        **more,
    )


def ripples(width, height):
    x, y = np.meshgrid(np.arange(width), np.arange(height))
    return np.float32(np.dstack([2.9 * x - 60 + 9 * np.sin(y / 7), 3.3 * y - 40 + x / 5]))


def remapped(frame, maps):
    return cv2.remap(frame, *maps, cv2.INTER_LINEAR)


@pytest.mark.parametrize("border", BORDERS)
@pytest.mark.parametrize(
    ("fmt", "interpolation"), [("GRAY8", name) for name in INTERPOLATIONS] + [("BGRA", "linear")]
)
def test_a_float_map_gives_opencvs_pixels(tmp_path, fmt, interpolation, border):
    frame, coordinates = frame_in(fmt), ripples(301, 203)
    coordinates[50:60] = np.random.default_rng(1).uniform(-3000, 3000, (10, 301, 2))
    np.save(tmp_path / "map.npy", coordinates)
    expected = cv2.remap(
        frame, coordinates, None, INTERPOLATIONS[interpolation], borderMode=BORDERS[border]
    )
    chain = f"clremap map={tmp_path}/map.npy interpolation={interpolation} border={border}"
    actual = pictures([frame], chain, fmt, (301, 203))[0]
    assert_close(actual, expected, *((1e-3, 1) if interpolation == "cubic" else (0, 0)))


def test_a_fixed_point_map_gives_opencvs_pixels(tmp_path):
    frame, maps = frame_in("BGR"), cv2.convertMaps(ripples(301, 203), None, cv2.CV_16SC2)
    path = save(tmp_path / "maps.xml", map1=maps[0], map2=maps[1])
    actual = pictures([frame], f"clremap map={path}", size=(301, 203))[0]
    assert_close(actual, remapped(frame, maps), 0, 0)


@pytest.mark.parametrize("count", [4, 5, 8, 12, 14])
def test_a_pinhole_is_undistorted_as_by_opencv(tmp_path, count):
    frame, coefficients = frame_in("BGR"), PINHOLE[:count]
    maps = cv2.initUndistortRectifyMap(CAMERA, coefficients, None, CAMERA, SIZE, cv2.CV_32FC1)
    chain = f"clremap calibration={save_camera(tmp_path, coefficients)} lens=pinhole"
    assert_close(pictures([frame], chain)[0], remapped(frame, maps), 1e-5, 8)


def test_a_fisheye_is_undistorted_as_by_opencv(tmp_path):
    frame = frame_in("BGR")
    maps = cv2.fisheye.initUndistortRectifyMap(CAMERA, FISHEYE, None, CAMERA, SIZE, cv2.CV_32FC1)
    chain = f"clremap calibration={save_camera(tmp_path, FISHEYE)} lens=fisheye"
    assert_close(pictures([frame], chain)[0], remapped(frame, maps), 1e-5, 8)


def test_opencvs_sample_calibration_straightens_its_picture():
    frame = cv2.imread(str(MEDIA / "left01.jpg"), cv2.IMREAD_GRAYSCALE)
    storage = cv2.FileStorage(str(MEDIA / "left_intrinsics.yml"), cv2.FILE_STORAGE_READ)
    camera = storage.getNode("camera_matrix").mat()
    coefficients = storage.getNode("distortion_coefficients").mat()
    actual = pictures([frame], f"clremap calibration={MEDIA}/left_intrinsics.yml")[0]
    assert_close(actual, cv2.undistort(frame, camera, coefficients), 1e-3, 8)


@pytest.mark.parametrize("camera", [0, 1])
def test_a_stereo_pair_is_rectified_as_by_opencv(tmp_path, camera):
    frame, lenses = frame_in("GRAY8"), [PINHOLE[:5], PINHOLE[:5] / 2]
    turn, baseline = np.array([0.02, -0.05, 0.03]), np.array([-0.1, 0.004, 0.01])
    r1, r2, p1, p2, *_ = cv2.stereoRectify(
        CAMERA, lenses[0], CAMERA, lenses[1], SIZE, turn, baseline
    )
    entries = {"M1": CAMERA, "D1": lenses[0], "M2": CAMERA, "D2": lenses[1]}
    path = save(tmp_path / "stereo.yml", **entries, R1=r1, R2=r2, P1=p1, P2=p2)
    maps = cv2.initUndistortRectifyMap(
        CAMERA, lenses[camera], (r1, r2)[camera], (p1, p2)[camera], SIZE, cv2.CV_32FC1
    )
    actual = pictures([frame], f"clremap calibration={path} camera={camera}")[0]
    assert_close(actual, remapped(frame, maps), 1e-5, 8)


def pinhole_maps(alpha, size):
    # Up to 4.6 the grid reaches a pixel past the picture; later versions end it on the last pixel.
    past = tuple(int(part) for part in cv2.__version__.split(".")[:2]) <= (4, 6)
    span = (SIZE[0] - past, SIZE[1] - past)
    view, _ = cv2.getOptimalNewCameraMatrix(CAMERA, PINHOLE[:5], span, alpha, size)
    return cv2.initUndistortRectifyMap(CAMERA, PINHOLE[:5], None, view, size, cv2.CV_32FC1)


@pytest.mark.parametrize("size", [SIZE, (500, 300)])
def test_alpha_1_is_opencvs_view(tmp_path, size):
    frame = frame_in("GRAY8")
    chain = f"clremap calibration={save_camera(tmp_path, PINHOLE[:5])} alpha=1"
    actual = pictures([frame], chain, size=size)[0]
    assert_close(actual, remapped(frame, pinhole_maps(1, size)), 1e-3, 8)


def sources_of(chain):
    """Each output pixel's source, read from warped ramps of 16 bits."""
    ramps = np.meshgrid(np.arange(SIZE[0]) * 64, np.arange(SIZE[1]) * 64)
    frames = [ramp.astype("<u2").view(np.uint8).reshape(*ramp.shape, 2) for ramp in ramps]
    result = pictures(frames, f"{chain} border=replicate", "GRAY16-LE")
    return np.ascontiguousarray(result).view("<u2")[..., 0] / 64


def assert_same_sources(chain, maps, tolerance):
    for actual, expected, side in zip(sources_of(chain), maps, SIZE, strict=True):
        error = np.abs(actual - np.clip(expected, 0, side - 1)).max()
        print(f"{error:.3f} px")
        assert error < tolerance


@pytest.mark.parametrize("alpha", [0, 0.5])
def test_smaller_alphas_are_within_a_fraction_of_a_pixel_of_opencvs(tmp_path, alpha):
    chain = f"clremap calibration={save_camera(tmp_path, PINHOLE[:5])} alpha={alpha}"
    assert_same_sources(chain, pinhole_maps(alpha, SIZE), 0.25)


@pytest.mark.parametrize("alpha", [0, 0.5, 1])
def test_a_fisheyes_alpha_is_opencvs_balance(tmp_path, alpha):
    # OpenCV 4.6 is slightly off when the focal lengths differ.
    camera = np.array([[480.0, 0, 377.2], [0, 480, 291.6], [0, 0, 1]])
    view = cv2.fisheye.estimateNewCameraMatrixForUndistortRectify(
        camera, FISHEYE, SIZE, np.eye(3), balance=alpha
    )
    maps = cv2.fisheye.initUndistortRectifyMap(camera, FISHEYE, None, view, SIZE, cv2.CV_32FC1)
    path = save(tmp_path / "fisheye.yml", camera_matrix=camera, distortion_coefficients=FISHEYE)
    assert_same_sources(
        f"clremap calibration={path} lens=fisheye alpha={alpha}", maps, 0.5 - 0.45 * alpha
    )
