"""gst-clvision-count. Boxes are replayed, so what must be counted is known."""

import base64
import csv
import json
import os
import re
import resource
import shutil
import signal
import subprocess
import time
import urllib.request
from html.parser import HTMLParser

import cv2
import graphs
import numpy as np
import pytest
import yaml
from conftest import BUILD, TOP

TOOL = BUILD / "tools/count/gst-clvision-count"
REPLAY = "--detector=clreplay location=boxes.jsonl"
FILES = ["counts.csv", "crossings.csv", "report.html", "videos.csv", "visits.csv"]
FRAMES, RED, BLUE = 40, (0, 0, 255), (255, 0, 0)

# A pixel is a quarter of a metre, so 3 pixels in a tenth of a second are 27 km/h.
SITE = """
cameras:
  road:
    size: [320, 240]
    lines:
      gate: {points: [[160, 0], [160, 240]], left: east, right: west}
    zones:
      yard: {points: [[200, 0], [320, 0], [320, 110], [200, 110]], loiter: 0.5}
      lane: {points: [[80, 130], [200, 130], [200, 240], [80, 240]]}
    ground: [[0, 0, 0, 0], [320, 0, 40, 0], [320, 240, 40, 30], [0, 240, 0, 30]]
"""


def traffic(frame):
    """A car's middle passes x = 80 in frame 20, to the right; a bus's in frame 30, to the left."""
    car = {"label": "car", "x": 10 + 3 * frame, "y": 20, "width": 20, "height": 20}
    bus = {"label": "bus", "x": 130 - 2 * frame, "y": 80, "width": 20, "height": 20}
    return [car, bus]


def write_boxes(folder, objects_of=traffic, frames=FRAMES):
    lines = [{"frame": n, "searched": ["car"], "objects": objects_of(n)} for n in range(frames)]
    (folder / "boxes.jsonl").write_text("\n".join(map(json.dumps, lines)))


def write_video(path, objects_of=traffic, frames=FRAMES, options=""):
    pictures = np.full((frames, 120, 160, 3), 90, np.uint8)
    for number, picture in enumerate(pictures):
        for box in objects_of(number):
            x, y = box["x"], box["y"]
            picture[y : y + 20, x : x + 20] = BLUE if box["label"] == "bus" else RED
    line = "ffmpeg -v error -y -f rawvideo -pix_fmt bgr24 -s 160x120 -r 10 -i - -pix_fmt yuv420p"
    line += f" -preset ultrafast -movflags faststart {options}"
    subprocess.run([*line.split(), path], input=pictures.tobytes(), check=True)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    path = tmp_path_factory.mktemp("original") / "road.mp4"
    write_video(path)
    return path


@pytest.fixture(autouse=True)
def road(tmp_path, original):
    write_boxes(tmp_path)
    (tmp_path / "site.yaml").write_text(SITE)
    return tmp_path / shutil.copy(original, tmp_path)


@pytest.fixture
def table(tmp_path):
    def table(name, columns):
        with (tmp_path / "counts" / name).open(newline="", encoding="utf-8") as file:
            return [tuple(row[key] for key in columns.split()) for row in csv.DictReader(file)]

    return table


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def cut(path):
    os.truncate(path, path.stat().st_size * 2 // 3)


class Report(HTMLParser):
    def __init__(self, folder):
        super().__init__()
        self.tags, self.texts, self.pictures = set(), [], []
        self.feed((folder / "counts/report.html").read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        if tag == "img":
            data = base64.b64decode(dict(attributes)["src"].removeprefix("data:image/jpeg;base64,"))
            self.pictures.append(cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR))

    def handle_data(self, data):
        self.texts.append(data.strip())


def test_a_site_file_gives_all_tables_and_the_report(run, tmp_path, table):
    result = run(TOOL, "road.mp4", "--site=site.yaml", REPLAY, "--interval=2.5")

    assert "gate, car: 1 east, 0 west" in result.stdout
    assert sorted(contents(tmp_path / "counts")) == FILES
    # A crossing counts when the object is a margin of 5 pixels past the line.
    assert table("crossings.csv", "video time frame name direction label speed x") == [
        ("road.mp4", "2.200", "22", "gate", "east", "car", "27.0", "76"),
        ("road.mp4", "3.300", "33", "gate", "west", "bus", "18.0", "64"),
    ]
    assert table("visits.csv", "name label start seconds loitered ending") == [
        ("lane", "bus", "2.000", "1.900", "0", "end-of-video"),
        ("yard", "car", "2.667", "1.233", "1", "end-of-video"),
    ]
    counts = table("counts.csv", "start end name direction label count mean-speed most-inside")
    assert len(counts) == 2 * 4 * 2
    assert [row for row in counts if row[5] != "0"] == [
        ("0.000", "2.500", "gate", "east", "car", "1", "27.0", ""),
        ("0.000", "2.500", "lane", "enter", "bus", "1", "", "1"),
        ("2.500", "4.000", "gate", "west", "bus", "1", "18.0", ""),
        ("2.500", "4.000", "yard", "enter", "car", "1", "", "1"),
        ("2.500", "4.000", "yard", "leave", "car", "1", "", ""),
        ("2.500", "4.000", "lane", "leave", "bus", "1", "", ""),
    ]
    assert table("videos.csv", "video status seconds frames") == [
        ("road.mp4", "whole", "4.000", "40")
    ]

    report = Report(tmp_path)
    scene, *thumbnails = report.pictures
    assert scene.shape == (120, 160, 3)
    assert np.allclose([each[24, 24] for each in thumbnails], [RED, BLUE], atol=12)
    assert np.allclose([each[2, 2] for each in thumbnails], 90, atol=12)
    assert {"gate", "yard", "east", "Speeds", "22.5", "0:02.2 · 27 km/h"} <= set(report.texts)
    assert not report.tags & {"script", "link", "iframe"}


def test_without_shapes_it_counts_down_the_middle_and_a_quiet_shape_has_zeros(run, table):
    assert "middle, car: 1 left, 0 right" in run(TOOL, "road.mp4", REPLAY).stdout

    run(TOOL, "road.mp4", REPLAY, "--lines=far=0,5,160,5", "--labels=bus", "--lines=a=80,0,80,120")
    assert table("counts.csv", "name direction label count") == [
        ("far", "left", "", "0"),
        ("far", "right", "", "0"),
        ("a", "left", "bus", "0"),
        ("a", "right", "bus", "1"),
    ]


@pytest.mark.slow
def test_someone_who_stands_in_a_zone_has_one_visit_of_the_whole_length(run, tmp_path, table):
    def visitor(frame):
        x = 4 * min(frame, 17) + 4 * max(frame - 317, 0)
        return [{"label": "person", "x": x, "y": 50, "width": 20, "height": 20}]

    write_boxes(tmp_path, visitor, 335)
    write_video(tmp_path / "shop.mp4", visitor, 335)
    run(TOOL, "shop.mp4", REPLAY, "--zones=till=50,0,110,0,110,120,50,120")

    assert table("visits.csv", "seconds ending") == [("31.500", "left")]
    assert table("counts.csv", "direction mean-seconds") == [("enter", ""), ("leave", "31.5")]


@pytest.mark.slow
def test_an_object_has_its_final_label_and_a_lost_visit_says_so(run, tmp_path, table):
    def vehicle(frame):
        label = "car" if frame < 8 else "truck"
        return [traffic(frame)[0] | {"label": label}] if frame <= 26 else []

    write_boxes(tmp_path, vehicle, 70)
    write_video(tmp_path / "road.mp4", vehicle, 70)
    run(TOOL, "road.mp4", REPLAY, "--lines=a=30,0,30,120", "--zones=b=70,0,160,0,160,60,70,60")

    assert table("crossings.csv", "label") == [("truck",)]
    assert table("visits.csv", "label ending") == [("truck", "lost")]


def test_names_stay_text(run, tmp_path, road, table):
    name, label = '=<b>"a, é"&\x01.mp4', "<script>x</script>"
    road.rename(tmp_path / name)
    shutil.copy(tmp_path / name, os.fsdecode(bytes(tmp_path) + b"/\xff.mp4"))
    write_boxes(tmp_path, lambda frame: [traffic(frame)[0] | {"label": label}])
    shapes = ["--lines=+<i>=80,0,80,120", "--directions=+<i>=@<u>,b"]

    run(TOOL, ".", "-q", REPLAY, *shapes, LC_ALL="C")

    assert table("crossings.csv", "video name direction label") == [
        (video, "'+<i>", "'@<u>", label) for video in (f"'{name}", "�.mp4")
    ]
    report = Report(tmp_path)
    assert {label, "+<i>", "@<u>"} <= set(report.texts)
    assert not report.tags & {"script", "u"}


@pytest.mark.slow
def test_a_folder_is_counted_once_and_then_resumed(run, tmp_path, road, table):
    (tmp_path / "days/2").mkdir(parents=True)
    for name in ("days/a.MP4", "days/2/a.MP4", "days/notes.txt"):
        shutil.copy(road, tmp_path / name)

    first = run(TOOL, "days", "days/a.MP4", REPLAY, "--jobs=2").stdout
    assert "Passed over, by their endings: 1" in first
    assert table("crossings.csv", "video") == [("days/2/a.MP4",)] * 2 + [("days/a.MP4",)] * 2

    shutil.copy(road, tmp_path / "days/b.mp4")
    second = run(TOOL, "days", REPLAY, "--interval=1").stdout
    assert re.findall(r"\] (.*?):", second) == ["days/b.mp4"]
    assert len(table("counts.csv", "start")) == 3 * 4 * 4

    # Other boxes, other shapes, another video and a broken result each make it count again.
    assert "Counted before" not in run(TOOL, "days/b.mp4", REPLAY, "--anchor=center").stdout
    write_boxes(tmp_path, lambda frame: traffic(frame)[:1])
    assert "1 crossings" in run(TOOL, "days/b.mp4", REPLAY, "--anchor=center").stdout
    shutil.copy(road, tmp_path / "days/b.mp4")
    assert "1 crossings" in run(TOOL, "days/b.mp4", REPLAY, "--anchor=center").stdout
    for path in (tmp_path / "counts/.counted").iterdir():
        cut(path)
    assert "1 crossings" in run(TOOL, "days/b.mp4", REPLAY, "--anchor=center").stdout


@pytest.mark.parametrize(
    "fault", ["cut", *(pytest.param(x, marks=pytest.mark.slow) for x in ("text", "missing"))]
)
def test_a_bad_video_is_named_and_leaves_earlier_results(run, tmp_path, road, table, fault):
    other = tmp_path / shutil.copy(road, tmp_path / "other.mp4")
    run(TOOL, "road.mp4", "other.mp4", REPLAY)
    earlier = contents(tmp_path / "counts")
    {"cut": cut, "text": lambda path: path.write_text("No video.\n"), "missing": os.remove}[fault](
        other
    )

    for videos in (["other.mp4"], ["road.mp4", "other.mp4"]):
        assert "other.mp4: " in run(TOOL, *videos, REPLAY, status=1).stderr
        assert contents(tmp_path / "counts") == earlier

    # Where nothing is lost, the good video gets its tables, which tell of the other.
    run(TOOL, "road.mp4", REPLAY)
    run(TOOL, "road.mp4", "other.mp4", REPLAY, status=1)
    assert table("videos.csv", "status") == [("whole",), ("failed",)]
    assert any("not complete: 1 of 2" in text for text in Report(tmp_path).texts)


def test_a_damaged_picture_is_never_called_whole(run, tmp_path, table):
    line = "ffmpeg -v error -f lavfi -i testsrc2=160x120:r=10:d=4 -c:v mpeg4 -q 2 hurt.mp4"
    subprocess.run(line.split(), cwd=tmp_path, check=True)
    with (tmp_path / "hurt.mp4").open("r+b") as file:
        file.seek(3000)
        file.write(bytes(400))

    for _ in range(2):
        assert "hurt.mp4: Its picture is damaged" in run(TOOL, "hurt.mp4", REPLAY, status=1).stderr
        assert table("videos.csv", "status") == [("damaged",)]


def test_a_failed_write_leaves_all_earlier_results(run, tmp_path):
    run(TOOL, "road.mp4", REPLAY)
    earlier = contents(tmp_path / "counts")

    result = subprocess.run(
        [TOOL, "road.mp4", REPLAY, "--interval=0.01"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000)),
    )

    assert result.returncode == 1
    assert "Cannot write counts.csv in counts: File too large" in result.stderr
    assert contents(tmp_path / "counts") == earlier


def test_a_table_that_someone_has_changed_is_kept(run, tmp_path):
    (tmp_path / "counts").mkdir()
    (tmp_path / "counts/visits.csv").write_text("mine")

    assert "--force" in run(TOOL, "road.mp4", REPLAY, status=1).stderr
    assert contents(tmp_path / "counts") == {"visits.csv": b"mine"}
    run(TOOL, "road.mp4", REPLAY, "--force")


def test_an_interrupted_run_leaves_nothing(tmp_path):
    slow = f"{REPLAY} ! identity sleep-time=500000"
    with subprocess.Popen([TOOL, "road.mp4", "--video", slow], cwd=tmp_path) as command:
        while command.poll() is None and not [*tmp_path.glob("counts/annotated/.*")]:
            time.sleep(0.02)
        command.send_signal(signal.SIGINT)

    assert command.returncode == -signal.SIGINT
    assert [path for path in (tmp_path / "counts").rglob("*") if path.is_file()] == []


def test_the_annotated_copy_has_every_frame_and_the_line(run, tmp_path):
    run(TOOL, "road.mp4", REPLAY)
    plain = contents(tmp_path / "counts")
    run(TOOL, ".", REPLAY, "--video")

    copy = cv2.VideoCapture(str(tmp_path / "counts/annotated/road.mp4"))
    pictures = []
    while (picture := copy.read()[1]) is not None:
        pictures.append(picture)
    assert len(pictures) == FRAMES
    assert pictures[5][115, 79:82].max() > 200
    assert contents(tmp_path / "counts") == plain
    assert "Counted before: 1 of 1" in run(TOOL, ".", REPLAY, "--video").stdout


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        ("--interval=0", 2, "--interval must be"),
        ("--site=site.yaml --lines=a=1,1,9,9", 2, "With --site"),
        ("--draw", 2, "need --site"),
        ("--site=site.yaml --camera=door", 1, "names in site.yaml: road"),
        ("--lines=a=1,2,3", 1, '"a"|a='),
        ("--directions=gate=in,out", 1, "gate"),
        ("--threshold=2", 1, "no value for threshold"),
        ("--detector=clnothing", 1, "no clnothing"),
        ("--detector=fakesink", 1, "could not link"),
        ("--detector=identity --lines=far=500,0,500,9", 1, "road.mp4: .*far"),
        ("--output=road.mp4", 1, "Cannot make the folder"),
        ("", 1, "gst-clvision-models get objects"),
    ],
)
def test_a_mistake_is_refused_by_name(run, tmp_path, options, status, cause):
    nowhere = {"XDG_DATA_HOME": str(tmp_path), "XDG_DATA_DIRS": str(tmp_path)}
    assert re.search(
        cause, run(TOOL, "road.mp4", *options.split(), status=status, **nowhere).stderr
    )
    assert not (tmp_path / "counts/counts.csv").exists()


@pytest.mark.slow
def test_the_stock_model_is_the_default_and_labels_must_be_its_own(run, tmp_path, table):
    model = tmp_path / "gst-clvision/models/objects.onnx"
    model.parent.mkdir(parents=True)
    model.write_bytes(graphs.yolox(graphs.Graph(), 80).SerializeToString())
    home = {"XDG_DATA_HOME": str(tmp_path)}

    assert "lorry" in run(TOOL, "road.mp4", "--labels=car,lorry", status=1, **home).stderr
    run(TOOL, "road.mp4", "--labels=Car", "--size=64", **home)
    assert table("videos.csv", "status frames") == [("whole", "40")]


@pytest.mark.slow
def test_without_a_model_it_counts_what_moves(run, tmp_path, table):
    write_video(tmp_path / "late.mp4", lambda frame: traffic(frame - 40)[:1] * (frame >= 40), 80)
    run(TOOL, "late.mp4", "--model=none")
    assert table("crossings.csv", "direction label") == [("left", "motion")]


@pytest.mark.slow
def test_the_scene_is_upright_with_square_pixels_and_true_colours(run, tmp_path, table):
    line = "ffmpeg -v error -i road.mp4 -vf scale=80:120:out_color_matrix=bt709,setsar=2"
    line += " -colorspace bt709"
    subprocess.run([*line.split(), "thin.mp4"], cwd=tmp_path, check=True)
    line = "ffmpeg -v error -i thin.mp4 -c copy -metadata:s:v rotate=180 turned.mp4"
    subprocess.run(line.split(), cwd=tmp_path, check=True)

    run(TOOL, "turned.mp4", "--detector=identity")

    [scene] = Report(tmp_path).pictures
    assert scene.shape == (120, 160, 3)
    assert np.allclose(scene[[90, 30], [80, 60]], [RED, BLUE], atol=12)


def test_drawn_shapes_are_saved_and_counted(run, tmp_path, table):
    command = [TOOL, "road.mp4", "--site=new.yaml", "--draw"]
    no_browser = {name: text for name, text in os.environ.items() if "DISPLAY" not in name}
    send = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
    shapes = {"size": [160, 120], "lines": {"door": {"points": [[80, 0], [80, 120]]}}}

    with subprocess.Popen(command, cwd=tmp_path, env=no_browser, stdout=subprocess.PIPE) as server:
        try:
            url = re.search(r"http://127\.0\.0\.1:\S+", server.stdout.readline().decode())[0]
            assert b"draw.js" in send(url).read()
            jpeg = send(url.replace("draw.html", "picture")).read()
            picture = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR)
            assert np.allclose(picture[30, 80], RED, atol=12)
            body = json.dumps(shapes).encode()
            send(urllib.request.Request(url.replace("draw.html", "shapes"), body, method="PUT"))
        finally:
            server.send_signal(signal.SIGINT)

    assert server.returncode == 0
    assert yaml.safe_load((tmp_path / "new.yaml").read_text()) == {"cameras": {"camera": shapes}}
    run(TOOL, "road.mp4", "--site=new.yaml", REPLAY)
    assert table("crossings.csv", "name") == [("door",)] * 2


@pytest.mark.slow
def test_the_archive_recipe_resumes_with_what_failed(run, tmp_path, road, table):
    recipe = re.search(r"```sh\n(find .*?)```", (TOP / "docs/recipes.md").read_text(), re.S)[1]
    wrapper = tmp_path / "bin/gst-clvision-count"
    wrapper.parent.mkdir()
    wrapper.write_text(f'#!/bin/sh\nexec "{TOOL}" "{REPLAY}" "$@"\n')
    wrapper.chmod(0o755)
    setting = {"PARALLEL_HOME": str(tmp_path), "PATH": f"{wrapper.parent}:{os.environ['PATH']}"}
    (tmp_path / "hosts.txt").write_text("2/:\n")  # this machine, without ssh
    (tmp_path / "archive").mkdir()
    good, bad = "archive/it's a ! day.mp4", "archive/b.mp4"
    for name in (good, bad):
        shutil.copy(road, tmp_path / name)
    cut(tmp_path / bad)

    assert "cut short" in run("bash", "-c", recipe, status=1, **setting).stderr
    assert table("videos.csv", "video status") == [(bad, "failed"), (good, "whole")]

    shutil.copy(road, tmp_path / bad)
    text = run("bash", "-c", recipe, **setting).stdout
    assert re.findall(r"\] (.*?):", text) == [bad]
    assert table("videos.csv", "status crossings") == [("whole", "2")] * 2


def test_the_manual_and_the_man_page_have_every_option(run):
    options = set(re.findall(r"^  (?:-\w, )?(--(?!help)[\w-]+)", run(TOOL, "-h").stdout, re.M))
    for page in ("docs/counting.md", "tools/count/gst-clvision-count.1"):
        text = (TOP / page).read_text().replace("\\-", "-")
        assert len(options) > 15 and options <= set(re.findall(r"--[\w-]+", text))
