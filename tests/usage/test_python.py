"""The module clvision."""

import ctypes
import json
import os
import re
import socket
import subprocess
import sys
import time

import graphs
import numpy as np
import pytest
from conftest import BUILD, TOP

# The loader read LD_LIBRARY_PATH before conftest.py set it.
ctypes.CDLL(BUILD / "common/libgstclvision-1.0.so.0")
sys.path.insert(0, str(TOP / "python"))
import clvision  # noqa: E402

FRAMES = 12
# Rows of this width are padded, in RGB and in YUV.
PICTURES = np.random.default_rng(0).integers(0, 256, (FRAMES, 62, 98, 3), np.uint8)


def encode(path, options, pictures=PICTURES):
    line = f"ffmpeg -v error -f rawvideo -pix_fmt rgb24 -s 98x62 -r 10 -i - {options}"
    subprocess.run([*line.split(), path], input=pictures.tobytes(), check=True)
    return path


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    return encode(tmp_path_factory.mktemp("videos") / "it's a ! #1 100%.avi", "-c:v png")


def replay(folder, objects_of):
    lines = [{"frame": n, "searched": ["car"], "objects": objects_of(n)} for n in range(FRAMES)]
    (folder / "boxes.jsonl").write_text("\n".join(map(json.dumps, lines)))
    return f"clreplay location={folder}/boxes.jsonl"


def car(x, **more):
    return {"label": "car", "x": x, "y": 20, "width": 10, "height": 20} | more


def descriptors_of(path):
    links = [os.path.realpath(entry) for entry in os.scandir("/proc/self/fd")]
    return links.count(str(path))


def test_images_are_rgb_without_padding_and_outlive_the_loop(video):
    frames = list(clvision.frames(video))

    assert [(frame.number, frame.time) for frame in frames] == [(n, n / 10) for n in range(FRAMES)]
    assert np.array_equal([frame.image for frame in frames[::-1]], PICTURES[::-1])
    assert frames[0].size == (98, 62)
    assert frames[0].image.flags.c_contiguous and frames[0].image.flags.writeable
    assert next(clvision.frames(video.as_uri())).size == (98, 62)


def test_a_phones_video_is_upright_and_its_sound_is_passed_over(tmp_path):
    flat = np.zeros_like(PICTURES)
    flat[:, :, :49, 0] = 200
    encode(tmp_path / "flat.mp4", "-f lavfi -i sine=d=4 -pix_fmt yuv420p", flat)
    line = "ffmpeg -v error -i flat.mp4 -c copy -metadata:s:v rotate=270 phone.mp4"
    subprocess.run(line.split(), cwd=tmp_path, check=True)

    frames = list(clvision.frames(tmp_path / "phone.mp4"))

    assert len(frames) == FRAMES
    assert frames[0].time == 0
    assert frames[0].image.shape == (98, 62, 3)
    assert np.allclose(frames[0].image[[10, 90], 30], [(200, 0, 0), (0, 0, 0)], atol=6)


def test_objects_are_arrays_with_a_row_each(video, tmp_path):
    objects = [
        car(5, track=2**40, confidence=0.5, speed=47.5, zones=["yard"], carried=True),
        car(50, label="vélo", landmarks=[[51, 21], [52, 22]], **{"landmark-confidences": [1, 0]}),
    ]
    empty, full, *_ = clvision.frames(video, replay(tmp_path, lambda n: objects if n else []))

    nan = np.nan
    assert full.boxes.tolist() == [[5, 20, 15, 40], [50, 20, 60, 40]]
    assert full.labels.tolist() == ["car", "vélo"]
    assert full.tracks.tolist() == [2**40, -1]
    assert full.carried.tolist() == [True, False]
    assert full.zones == [["yard"], []]
    np.testing.assert_equal(full.confidences, [0.5, nan])
    np.testing.assert_equal(full.speeds, [47.5, nan])
    np.testing.assert_equal(full.landmarks, [[[nan, nan]] * 2, [[51, 21], [52, 22]]])
    np.testing.assert_equal(full.landmark_confidences, [[nan, nan], [1, 0]])
    assert empty.boxes.shape == (0, 4)
    assert empty.landmarks.shape == (0, 0, 2)
    assert empty.boxes[empty.labels == "car"].shape == (0, 4)
    assert (empty.events, empty.mask) == ([], None)


def test_attributes_are_columns(video, tmp_path):
    attributes = {"plate": {"value": "RP70012", "confidence": 0.75}}
    objects = [car(5), car(50, label="bus", attributes=attributes)]
    (tmp_path / "look.onnx").write_bytes(graphs.embedder(graphs.Graph()).SerializeToString())
    elements = replay(tmp_path, lambda n: objects)
    elements += f" ! clclassify model={tmp_path}/look.onnx labels=bus attribute=look"
    elements += f" ! clreport vectors=true location={tmp_path}/report"

    frame, *_ = clvision.frames(video, elements)

    assert frame.attributes["plate"].tolist() == ["", "RP70012"]
    bus = json.loads((tmp_path / "report").read_text().splitlines()[0])["objects"][1]
    vector = bus["attributes"]["look"]["value"]
    np.testing.assert_allclose(frame.attributes["look"], [[np.nan] * len(vector), vector], 1e-4)
    np.testing.assert_equal(frame.attribute_confidences["plate"], [np.nan, 0.75])


def test_the_last_frame_has_the_events_that_close_the_stream(video, tmp_path):
    elements = replay(tmp_path, lambda n: [car(7 * n, track=4)])
    elements += " ! clzones lines=gate=40,0,40,62 directions=gate=in,out"
    elements += " ! clzones zones=yard=55,0,98,0,98,62,55,62"

    frames = list(clvision.frames(video, elements))

    events = [(frame.number, event["type"]) for frame in frames for event in frame.events]
    assert events == [(0, "start"), (6, "cross"), (8, "enter"), (11, "end"), (11, "leave")]
    cross = {"name": "gate", "track": 4, "label": "car", "to": "left", "direction": "in"}
    assert frames[6].events == [{"type": "cross"} | cross]

    fewer = list(clvision.frames(video, elements + " ! videorate ! video/x-raw,framerate=3/1"))
    assert len(fewer) < FRAMES / 2
    assert [e["type"] for frame in fewer for e in frame.events] == [kind for _, kind in events]


def test_the_mask_has_the_frames_shape(video):
    frame = next(clvision.frames(video, "clgmg init-frames=0 smoothing=0 ignore=<0,0,10,62>"))
    assert frame.mask.tolist() == [[False] * 10 + [True] * 88] * 62


def test_the_picture_stays_on_the_device_until_it_is_used(run, video):
    program = """if True:
        import clvision, sys
        from gi.repository import Gst
        witness = Gst.parse_launch("clwarp")  # of the same context
        witness.set_state(Gst.State.PAUSED)
        for frame in clvision.frames(sys.argv[1], "clwarp angle=5"):
            frame.boxes, frame.size, frame.events, frame.number == 3 and frame.image
        print(witness.props.stats.get_value("downloads"))
        witness.set_state(Gst.State.NULL)"""
    setting = {"GST_CL_EMULATE": "gpu", "PYTHONPATH": str(TOP / "python")}
    assert run(sys.executable, "-B", "-c", program, video, **setting).stdout == "1\n"


def test_leaving_the_loop_stops_the_pipeline(video):
    for _ in clvision.frames(video):
        assert descriptors_of(video) == 1
        break
    assert descriptors_of(video) == 0

    with pytest.raises(KeyError):
        for _ in clvision.frames(video):
            raise KeyError
    assert descriptors_of(video) == 0


def test_a_program_can_end_inside_a_loop(run, video):
    program = "import clvision, sys; it = clvision.frames(sys.argv[1]); kept = next(it); kept.image"
    result = run(sys.executable, "-B", "-c", program, video, PYTHONPATH=str(TOP / "python"))
    assert result.stderr == ""


def test_a_file_that_cannot_be_opened_is_an_os_error(tmp_path):
    with pytest.raises(FileNotFoundError, match="missing.mp4"):
        clvision.frames(tmp_path / "missing.mp4")
    with pytest.raises(IsADirectoryError):
        clvision.frames(tmp_path)
    with pytest.raises(FileNotFoundError, match="/dev/video999"):
        clvision.frames(999)


@pytest.mark.parametrize("contents", ["", "This is no video.\n" * 20, "sound"])
def test_a_file_without_video_is_named_in_an_error(tmp_path, contents):
    path = tmp_path / "bad.mp4"
    path.write_text(contents)
    if contents == "sound":
        encode(path, "-y -f lavfi -i sine=d=1 -map 1")
    with pytest.raises(clvision.Error, match="bad.mp4: "):
        list(clvision.frames(path))


@pytest.mark.parametrize(
    ("elements", "cause"),
    [
        ("clnothing", 'no element "clnothing"'),
        ("clzones colour=red", 'no property "colour"'),
        ("cldetect model=missing.onnx", "missing.onnx"),
        ("clzones lines=far=500,0,500,9", "far"),
        ("identity error-after=5", "Failed after"),
    ],
)
def test_an_elements_failure_is_an_error(video, elements, cause):
    with pytest.raises(clvision.Error, match=cause):
        list(clvision.frames(video, elements))


def test_an_elements_warning_is_a_warning(video, tmp_path):
    with pytest.warns(clvision.PipelineWarning, match="no tracks") as caught:
        list(clvision.frames(video, replay(tmp_path, lambda n: [car(5)]) + " ! clzones"))
    assert caught[0].filename == __file__


@pytest.mark.parametrize("name", ["cut.mp4", "cut.mkv", "cut.avi"])
def test_a_cut_file_is_an_error(tmp_path, name):
    path = encode(tmp_path / name, "-c:v mjpeg -movflags faststart")
    assert len(list(clvision.frames(path))) == FRAMES

    os.truncate(path, path.stat().st_size * 2 // 3)
    with pytest.raises(clvision.Error, match=name):
        list(clvision.frames(path))


def test_a_silent_camera_is_an_error_without_its_password():
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"127.0.0.1:{server.getsockname()[1]}/door"
        with pytest.raises(clvision.Error, match=f"^rtsp://{address}: No frame has come for 0.2"):
            list(clvision.frames(f"rtsp://admin:secret@{address}?key=secret", timeout=0.2))


def test_a_camera_gives_its_first_stream_and_drops_frames_while_the_loop_is_behind():
    command = [sys.executable, "-B", TOP / "tests/usage/camera.py", "0", "jpeg"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as camera:
        try:
            frames = clvision.frames(f"rtsp://127.0.0.1:{int(camera.stdout.readline())}/room")
            assert next(frames).image.shape == (120, 160, 3)
            time.sleep(2)
            times = [next(frames).time for _ in range(8)]
            frames.close()
        finally:
            camera.kill()
    assert np.diff(times).max() > 0.5


def test_the_manuals_table_lists_all_that_a_frame_has(video):
    page = (TOP / "docs/python.md").read_text()
    documented = re.findall(r"`(\w+)`", "".join(re.findall(r"^\| (`.*?) \|", page, re.M)))
    assert {name for name in dir(next(clvision.frames(video))) if name[0] != "_"} <= {*documented}
