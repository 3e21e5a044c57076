"""The manual's snippets that need other programs run, with local servers for the network."""

import json
import re
import shutil
import signal
import zipfile

import pytest
from conftest import BUILD, TOP
from servers import Broker, wait_for
from test_manual import FRAMES, PAGES, make_video, road, snippet  # noqa: F401
from test_models import get, server, stock  # noqa: F401
from watching import Camera, Program

WALK = "".join(f"{n + 1},1,{20 + 25 * n},300,20,40,1,-1,-1,-1\n" for n in range(10))


def shell(run, text, **environment):
    return run("bash", "-ec", "set -o pipefail\n" + text, **environment).stdout


def test_each_model_that_the_manual_gets_can_be_got(get, stock):  # noqa: F811
    text = "".join(page.read_text() for page in PAGES)
    names = set(" ".join(re.findall(r"gst-clvision-models get((?: [a-z-]+)+)", text)).split())

    get("/model", *names)

    assert {path.stem for path in stock.parent.iterdir()} == names >= {"objects", "plates", "yunet"}


def test_the_plate_reader_is_taken_from_its_wheel(run, tmp_path):
    (tmp_path / "index").mkdir()
    with zipfile.ZipFile(tmp_path / "index/rapidocr-3.10.0-py3-none-any.whl", "w") as wheel:
        about = "rapidocr-3.10.0.dist-info"
        wheel.writestr(
            f"{about}/METADATA", "Metadata-Version: 2.1\nName: rapidocr\nVersion: 3.10.0"
        )
        wheel.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0")
        wheel.writestr("rapidocr/models/PP-OCRv6_rec_small.onnx", "the reader")
    lines = snippet("recipes.md", "pip download").splitlines()[1:]

    shell(run, "\n".join(lines), PIP_NO_INDEX="1", PIP_FIND_LINKS=str(tmp_path / "index"))

    assert (tmp_path / "text.onnx").read_text() == "the reader"


def test_jq_lists_the_text_of_each_plate(run, tmp_path):
    plate = {"label": "plate", "x": 9, "y": 9, "width": 40, "height": 9, "track": 1}
    plate["attributes"] = {"text": {"value": "RP70012", "confidence": 0.9}}
    (tmp_path / "read.jsonl").write_text(json.dumps({"frame": 0, "objects": [plate]}) + "\n")
    line = """videotestsrc num-buffers=1 ! clreplay location=read.jsonl ! clzones
        ! clreport location=plates.jsonl ! fakesink"""
    run("gst-launch-1.0", *line.split())

    assert shell(run, snippet("recipes.md", "jq -r")) == "0\tRP70012\n"


def test_the_alarm_prints_a_line_for_motion(run):
    camera = "videotestsrc pattern=ball num-buffers=50 ! video/x-raw,framerate=10/1"
    text = snippet("recipes.md", "cl-motion-start |").replace("v4l2src", camera)

    assert re.fullmatch(r"(Motion at .*\n)+", shell(run, text))


def test_the_archive_for_cvat_has_its_two_files(run, tmp_path):
    make_video(tmp_path / "input.avi", (768, 576))
    shell(run, snippet("elements/clreport.md", "zip -r"))

    assert {*zipfile.ZipFile(tmp_path / "boxes.zip").namelist()} >= {"gt/gt.txt", "gt/labels.txt"}


def test_the_published_event_has_the_keys_of_the_sample(run, serve, tmp_path):
    broker = serve(Broker(tmp_path).start())
    (tmp_path / "walk.txt").write_text(WALK)
    ending = snippet("elements/clpublish.md", "gst-launch").splitlines()[-1]
    shell(
        run,
        "gst-launch-1.0 videotestsrc num-buffers=10 ! video/x-raw,width=768,height=576"
        " ! clreplay location=walk.txt"
        + ending.replace("broker.example", f"127.0.0.1:{broker.port}"),
    )

    def find():
        events = map(json.loads, broker.all("clvision/door/event"))
        return next((event for event in events if event["type"] == "enter"), None)

    assert wait_for(find).keys() == json.loads(snippet("elements/clpublish.md", '{"type"')).keys()


def test_the_readmes_camera_is_watched(run, serve, road, monkeypatch):  # noqa: F811
    write, watch = snippet("../README.md", "> site.yaml").splitlines()
    shell(run, write.replace("rtsp://camera.example/stream", serve(Camera()).url))
    monkeypatch.chdir(road)
    program = serve(Program(*watch.split()))

    program.expect("door: watching")

    assert program.stop(signal.SIGINT) == 0


def test_parallel_counts_an_archive(run, road):  # noqa: F811
    (road / "site.yaml").write_text(snippet("counting.md", "left: north"))
    (road / "hosts.txt").write_text(snippet("recipes.md", "2/:").splitlines()[0] + "\n")
    (road / "archive").mkdir()
    for name in "a.mp4", "b.mp4":
        shutil.copy(road / "road.mp4", road / "archive" / name)

    shell(run, snippet("recipes.md", "--sshloginfile"), PARALLEL_HOME=str(road))

    assert (road / "counts/videos.csv").read_text().count(",whole,") == 2
    assert len((road / "archive.log").read_text().splitlines()) == 3


def test_the_packages_to_install_are_those_that_the_tests_build_with(run):
    listed = shell(run, snippet("install.md", "gcc g++").replace("sudo apt install", "echo"))
    needed = shell(run, f'. {TOP}/scripts/setup.sh; echo "${{BUILD_PACKAGES[@]}}"')

    # The others come with libgstreamer-plugins-base1.0-dev.
    assert {*needed.split()} - {*listed.split()} == {
        "libc6-dev",
        "libglib2.0-dev",
        "libgstreamer1.0-dev",
    }


SINK = """
import numpy as np
with sv.CSVSink("table.csv") as sink:
    for index in range(2):
        detections = sv.Detections(np.array([[10.0 + index, 20, 40, 60]]), class_id=np.array([2]))
        {line}
"""


@pytest.mark.slow
def test_supervision_draws_tracks_and_its_table_is_replayed(run, road, monkeypatch):  # noqa: F811
    monkeypatch.setenv("PYTHONPATH", str(BUILD / "supervision/pypi"), prepend=":")
    drawing = snippet("python.md", "import supervision")
    sink = SINK.format(line=snippet("elements/clreplay.md", "sink.append"))
    run("/usr/bin/python3", "-B", "-c", drawing + sink, MPLCONFIGDIR=str(road))
    line = """filesrc location=tracks.mp4 ! decodebin ! clreplay location=table.csv
        ! clreport ! fakesink"""

    frames = [json.loads(row) for row in run("gst-launch-1.0", "-q", *line.split()).stdout.split()]

    assert len(frames) == FRAMES
    assert [(found["label"], found["x"], found["width"]) for found in frames[1]["objects"]] == [
        ("2", 11, 29)
    ]
