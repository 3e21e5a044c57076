"""Calibrations and maps as other programs write them, and what clremap says to do about some."""

import pickle
import re
import subprocess

import cv2
import numpy as np
import pytest
import yaml
from pipelines import launch, pictures
from test_remap import CAMERA, FISHEYE, PINHOLE, SIZE, assert_same_sources, remapped, ripples, save
from test_warp import assert_close, frame_in

SOURCE = f"videotestsrc num-buffers=1 ! video/x-raw,format=GRAY8,width={SIZE[0]},height={SIZE[1]}"
LENS = PINHOLE[:5]
MAPS = cv2.initUndistortRectifyMap(CAMERA, LENS, None, CAMERA, SIZE, cv2.CV_32FC1)


def refusal(settings):
    with pytest.raises(AssertionError) as failure:
        launch(f"{SOURCE} ! clremap {settings} ! fakesink")
    return str(failure.value)


def notifications(chain):
    line = f"gst-launch-1.0 -v {SOURCE} ! {chain} ! fakesink"
    return subprocess.run(line.split(), capture_output=True, text=True, check=True).stdout


def assert_undistorts(path, maps=MAPS, size=None):
    frame = frame_in("GRAY8")
    actual = pictures([frame], f"clremap calibration={path}", size=size)[0]
    assert_close(actual, remapped(frame, maps), 1e-3, 8)


def test_an_npz_has_any_types_and_orders_and_things_that_are_not_needed(tmp_path):
    path = tmp_path / "lens.npz"
    np.savez_compressed(
        path,
        mtx=np.asfortranarray(CAMERA.astype(">f8")),
        dist=FISHEYE.reshape(4, 1).astype(np.float32),
        model="fisheye",
        image_size=np.array(SIZE),
        ret=0.3,
        rvecs=np.array([np.zeros(3), np.zeros(2)], dtype=object),
        corners=np.ones((9, 54, 1, 2)),
    )
    maps = cv2.fisheye.initUndistortRectifyMap(CAMERA, FISHEYE, None, CAMERA, SIZE, cv2.CV_32FC1)
    assert_undistorts(path, maps)


def test_an_unknown_key_gives_one_warning_that_names_it(tmp_path):
    path = save(tmp_path / "lens.yml", K=CAMERA, D=LENS, rms=np.array([0.3]), gamma=np.array([2.0]))
    line = f"gst-launch-1.0 {SOURCE} ! clremap calibration={path} ! fakesink"
    said = subprocess.run(line.split(), capture_output=True, text=True, check=True)
    assert (said.stdout + said.stderr).count("are ignored: gamma.") == 1


def test_a_damaged_npz_is_refused(tmp_path):
    path = tmp_path / "lens.npz"
    np.savez(path, mtx=CAMERA, dist=LENS)
    data = path.read_bytes()
    path.write_bytes(data.replace(CAMERA.tobytes(), (CAMERA + np.eye(3) / 4).tobytes()))
    assert "mtx: cannot be unpacked" in refusal(f"calibration={path}")
    path.write_bytes(data[:-30])
    assert "truncated" in refusal(f"calibration={path}")


def test_an_npz_holds_a_map(tmp_path):
    frame, coordinates = frame_in("GRAY8"), ripples(301, 203)
    x, y = np.moveaxis(coordinates, 2, 0)
    np.savez(tmp_path / "maps.npz", map_y=np.asfortranarray(y), K=CAMERA, map_x=x)
    actual = pictures([frame], f"clremap map={tmp_path}/maps.npz", size=(301, 203))[0]
    assert_close(actual, remapped(frame, (x, y)), 0, 0)


@pytest.mark.parametrize("name", ["arrays.npz", "matrix.npy", "arrays.p"])
def test_the_advice_for_arrays_without_names_works(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    np.savez("arrays.npz", CAMERA, LENS)
    np.save("matrix.npy", CAMERA)
    (tmp_path / "arrays.p").write_bytes(pickle.dumps({"mtx": CAMERA, "dist": LENS}))
    call = re.search(r"numpy\.savez\(.*\)", refusal(f"calibration={name}"))[0]
    eval(call, {"numpy": np, "K": CAMERA, "D": LENS})
    assert_undistorts("lens.npz")


def test_the_advice_for_a_zed_works(tmp_path):
    values = [CAMERA[0, 0], CAMERA[1, 1], CAMERA[0, 2], CAMERA[1, 2], *LENS]
    keys = ["fx", "fy", "cx", "cy", "k1", "k2", "p1", "p2", "k3"]
    lines = "".join(f"{key}={value}\r\n" for key, value in zip(keys, values, strict=True))
    other = "fx=99\r\nk1=0.5\r\n\r\n"
    (tmp_path / "SN.conf").write_text(
        f"[LEFT_CAM_FHD]\r\n{other}[LEFT_CAM_HD]\r\n{lines}\r\n[RIGHT_CAM_HD]\r\n{other}"
    )
    command = re.search(r"sed .*", refusal(f"calibration={tmp_path}/SN.conf"))[0]
    subprocess.run(command, shell=True, cwd=tmp_path, check=True)
    assert_undistorts(tmp_path / "lens.yml")


def test_the_advice_for_toml_works(tmp_path):
    (tmp_path / "FILE").write_text(
        f'[cam_0]\nname = "a"\nmatrix = {CAMERA.tolist()}\ndistortions = {LENS.tolist()}\n'
    )
    command = re.search(r"sed .*", refusal(f"calibration={tmp_path}/FILE"))[0]
    subprocess.run(command, shell=True, cwd=tmp_path, check=True)
    assert_undistorts(tmp_path / "lens.yml")


def test_the_advice_for_pyyamls_arrays_works(tmp_path):
    path = tmp_path / "lens.yml"
    path.write_text(yaml.dump({"camera_matrix": CAMERA, "dist_coeff": LENS}))
    assert "yaml.unsafe_load()" in refusal(f"calibration={path}")
    arrays = yaml.unsafe_load(path.read_text())
    path.write_text(yaml.dump({key: array.tolist() for key, array in arrays.items()}))
    assert_undistorts(path)


@pytest.mark.parametrize("kind", ["st", "signed", "flow"])
def test_the_advice_for_a_map_that_is_not_in_pixels_works(tmp_path, kind):
    path, own = tmp_path / "map.npy", np.meshgrid(*map(np.arange, SIZE))
    x, y = (MAPS[0] + 0.5) / SIZE[0], (MAPS[1] + 0.5) / SIZE[1]
    x, y = {"st": (x, 1 - y), "signed": (2 * x - 1, 2 * y - 1), "flow": np.subtract(MAPS, own)}[
        kind
    ]
    np.save(path, np.dstack([x, y]))
    said = refusal(f"map={path}")
    if kind == "flow":
        assert "add each pixel's own column and row" in said
        cured = np.add((x, y), own)
    else:
        formulas = re.search(r"save (.+?) and (?:.* ST map )?(.+)", said).groups()
        cured = [eval(text, {"x": x, "y": y, "W": SIZE[0], "H": SIZE[1]}) for text in formulas]
    np.save(path, np.dstack(cured))
    frame = frame_in("GRAY8")
    assert_close(pictures([frame], f"clremap map={path}")[0], remapped(frame, MAPS), 1e-3, 8)


def test_kitti_is_rectified_to_its_own_size(tmp_path):
    turn, view = cv2.Rodrigues(np.array([0.02, -0.05, 0.03]))[0], CAMERA * [[0.8], [0.7], [1]]
    entries = {"S": SIZE, "K": CAMERA, "D": LENS, "R": turn.T, "T": [1, 2, 3]}
    entries |= {"S_rect": (620, 376), "R_rect": turn, "P_rect": np.c_[view, [44, 0.2, 0.003]]}
    path = tmp_path / "calib_cam_to_cam.txt"
    path.write_text(
        "".join(f"{key}_00: {' '.join(map(str, np.ravel(v)))}\n" for key, v in entries.items())
    )
    assert "width=(int)620" in notifications(f"clremap calibration={path}")
    maps = cv2.initUndistortRectifyMap(CAMERA, LENS, turn, view, (620, 376), cv2.CV_32FC1)
    assert_undistorts(path, maps, (620, 376))


def test_skew_is_applied(tmp_path):
    skewed = CAMERA + [[0, 9, 0], [0, 0, 0], [0, 0, 0]]
    x, y = cv2.initUndistortRectifyMap(np.eye(3), LENS, None, skewed, SIZE, cv2.CV_32FC1)
    maps = np.tensordot(skewed[:2], [x, y, np.ones_like(x)], 1)
    path = save(tmp_path / "lens.yml", K=skewed, D=LENS)
    assert_same_sources(f"clremap calibration={path}", maps, 0.05)


@pytest.mark.parametrize("alpha", [-1, 0.5])
def test_the_camera_matrix_is_the_outputs(tmp_path, alpha):
    path = save(tmp_path / "lens.yml", K=CAMERA, D=LENS)
    chain = f"clremap calibration={path} alpha={alpha}"
    said = notifications(f"{chain} ! video/x-raw,width=400,height=320")
    numbers = re.findall(r"\)([^,> ]+)", re.search("camera-matrix = (.*)", said)[1])
    view = np.reshape([float(number) for number in numbers], (3, 3))
    frame = frame_in("GRAY8")
    maps = cv2.initUndistortRectifyMap(CAMERA, LENS, None, view, (400, 320), cv2.CV_32FC1)
    assert_close(pictures([frame], chain, size=(400, 320))[0], remapped(frame, maps), 1e-3, 8)
