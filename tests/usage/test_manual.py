"""The manual's tables match the elements, and its launch lines and other snippets run."""

import ctypes
import json
import os
import re
import shlex
import shutil
import subprocess
import textwrap
from pathlib import Path

import cv2
import gi
import graphs
import numpy as np
import pytest
from conftest import BUILD
from servers import Webhook, free_port

gi.require_version("Gst", "1.0")
from gi.repository import GObject, Gst  # noqa: E402

Gst.init(None)

TOP = Path(__file__).resolve().parents[2]
PAGES = sorted([*TOP.glob("README.md"), *TOP.glob("docs/**/*.md")])
ELEMENTS = sorted(f.get_name() for f in Gst.Registry.get().get_feature_list_by_plugin("clvision"))
COMMON_PROPERTIES = {"name", "parent", "qos", "device", "stats", "counts"}

WIDTH, HEIGHT, FRAMES = 192, 144, 3
SIZE_OF_SHAPES = 768, 576  # lines and zones must lie in the frame
CAMERA = ["videotestsrc", f"num-buffers={FRAMES}"]
CAMERAS = {"v4l2src", "autovideosrc", "pipewiresrc", "libcamerasrc", "rtspsrc"}
WINDOWS = {"autovideosink", "ximagesink", "xvimagesink", "glimagesink", "waylandsink"}
LOCAL_ENDS = {"filesrc", "videotestsrc", "filesink", "multifilesink", "fakesink", "fakevideosink"}


def documented_defaults(element):
    text = (TOP / f"docs/elements/{element}.md").read_text()
    tables = re.findall(r"^\| Property \| Default \| Meaning \|\n.*\n((?:\|.*\n)+)", text, re.M)
    rows = [row.split("|")[1:3] for row in "".join(tables).splitlines()]
    return {
        name: default.strip().strip("`")
        for names, default in rows
        for name in re.findall(r"`(.+?)`", names)
    }


def is_default(text, element, spec):
    if spec.value_type == GObject.type_from_name("GstValueArray"):
        found, array = Gst.util_get_object_array(element, spec.name)
        return found and array.n_values == 0 and text in ("empty", "<>")
    value = element.get_property(spec.name)
    if value in (None, "", []):
        return text in ("empty", "none")
    if isinstance(value, GObject.GEnum):
        return text == value.value_nick
    if isinstance(value, bool):
        return text == str(value).lower()
    if isinstance(value, str):
        return text == value
    number = int(text, 16) if text.startswith("0x") else float(text.replace("−", "-"))
    return number == pytest.approx(value)


def test_each_element_has_one_page():
    assert sorted(page.stem for page in TOP.glob("docs/elements/*.md")) == ELEMENTS != []


@pytest.mark.parametrize("name", ELEMENTS)
def test_a_page_lists_each_property_with_its_default(name):
    element = Gst.ElementFactory.make(name)
    specs = {s.name: s for s in element.list_properties() if s.name not in COMMON_PROPERTIES}
    documented = documented_defaults(name)

    assert sorted(documented) == sorted(specs)
    assert {
        n: text for n, text in documented.items() if not is_default(text, element, specs[n])
    } == {}


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(TOP)))
def test_links_lead_to_files_and_headings(page):
    for name, heading in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists()
        assert not heading or heading in anchors(target), f"{name} has no #{heading}"


def launch_lines():
    for page in PAGES:
        blocks = re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.M | re.S)
        lines = re.findall(r"^gst-launch-1\.0 .*", "".join(blocks).replace("\\\n", " "), re.M)
        for number, line in enumerate(lines, 1):
            yield pytest.param(line, id=f"{page.relative_to(TOP)}-{number}")


def split_at_links(line):
    """The words between the links, up to the first pipe or redirection."""
    lexer = shlex.shlex(line, posix=True, punctuation_chars="|>&;")
    lexer.whitespace_split = True
    parts = [[]]
    for word in list(lexer)[1:]:
        if word in ("|", ">", ">>", "&", "&&", ";"):
            break
        if word == "!":
            parts.append([])
        elif parts[-1] or not word.startswith("-"):
            parts[-1].append(word)
    return parts


def kind_of(word):
    factory = Gst.ElementFactory.find(word)
    return factory.get_metadata("klass") if factory else ""


def stand_in(part):
    """What replaces a camera, a stream or a window. The next branch may start in the same part."""
    first, rest = part[0], [word for word in part[1:] if "=" not in word]
    if first in CAMERAS or first.startswith("uridecodebin"):
        return CAMERA + rest
    if first in WINDOWS:
        return ["fakesink", *rest]
    if re.search("Depayloader|Parser/Converter/Video", kind_of(first)):
        return ["identity", *rest]
    return part


def make_video(path, size):
    capture = cv2.VideoCapture(os.environ["CLVISION_MEDIA"] + "/vtest.avi")
    codec = cv2.VideoWriter_fourcc(*"mp4v")
    writer = cv2.VideoWriter(str(path), codec, 10, size)
    for _ in range(FRAMES):
        writer.write(cv2.resize(capture.read()[1], size))
    writer.release()


def make_phone_video(path):
    line = f"""mp4mux name=out ! filesink location={path}
        videotestsrc num-buffers={FRAMES} ! video/x-raw,width={WIDTH},height={HEIGHT}
        ! x264enc ! out.
        audiotestsrc num-buffers={FRAMES} ! avenc_aac ! out."""
    subprocess.run(["gst-launch-1.0", "-q", *line.split()], check=True)


def make_calibration(path):
    storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
    storage.write("camera_matrix", np.array([[200, 0, WIDTH / 2], [0, 200, HEIGHT / 2], [0, 0, 1]]))
    storage.write("image_size", np.array([WIDTH, HEIGHT], np.int32))
    storage.write("distortion_coefficients", np.array([-0.2, 0.05, 0, 0, 0]))
    storage.release()


def make_map(path, key):
    y, x = np.mgrid[:HEIGHT, :WIDTH].astype(np.float32)
    with path.open("wb") as file:
        np.save(file, {"map": np.dstack([x, y]), "map-x": x, "map-y": y}[key])


def make_input(element, key, path, size=(WIDTH, HEIGHT)):
    if element == "filesrc" and key == "location":
        if path.suffix in (".png", ".jpg"):
            cv2.imwrite(str(path), np.zeros((HEIGHT, WIDTH, 3), np.uint8))
        elif path.stem == "phone":
            make_phone_video(path)
        else:
            make_video(path, size)
    elif element == "clreplay" and key == "location":
        path.write_text("1,-1,20,30,40,80,0.9,-1,-1,-1\n")
    elif key == "calibration":
        make_calibration(path)
    elif key in ("map", "map-x", "map-y"):
        make_map(path, key)
    elif element == "clcascade" and key == "model" and path.suffix:
        shutil.copy("/usr/share/opencv4/haarcascades/haarcascade_eye.xml", path)
    elif element == "clclassify" and key == "model":
        make = graphs.reader if "text" in path.name else graphs.classifier
        path.write_bytes(make(graphs.Graph(size=(32, 16))).SerializeToString())
    elif element == "cldetect" and key == "model":
        make = graphs.yunet if "yunet" in path.name else lambda graph: graphs.yolox(graph, 80)
        model = make(graphs.Graph())
        if "plates" in path.name:
            model.metadata_props.add(key="names", value=str(["plate"] * 80))
        path.write_bytes(model.SerializeToString())
    elif element == "clhog" and key == "model" and path.suffix:
        hog = cv2.HOGDescriptor()
        hog.setSVMDetector(hog.getDefaultPeopleDetector())
        hog.save(str(path.with_name("hog.yml")), "hog")
        path.with_name("hog.yml").rename(path)


@pytest.mark.parametrize("line", launch_lines())
def test_a_launch_line_runs(run, tmp_path, line):
    words = " ! ".join(shlex.join(stand_in(part)) for part in split_at_links(line))
    element = None
    for word in shlex.split(words):
        key, _, value = word.partition("=")
        assert "://" not in word, "there is no stand-in for this address"
        if kind_of(word):
            element = word
            is_end = re.search("Source|Sink", kind_of(word))
            assert not is_end or word in LOCAL_ENDS, f"there is no stand-in for {word}"
        elif key in ("location", "calibration", "model", "map", "map-x", "map-y"):
            path = (tmp_path / value).resolve()
            assert path.is_relative_to(tmp_path.resolve()), "name files by relative paths"
            path.parent.mkdir(parents=True, exist_ok=True)
            make_input(element, key, path, SIZE_OF_SHAPES if "clzones" in line else (WIDTH, HEIGHT))

    stock = tmp_path / "gst-clvision/models"
    stock.mkdir(parents=True)
    for name in ("yunet", "objects", "plates"):
        make_input("cldetect", "model", stock / f"{name}.onnx")
    result = run("gst-launch-1.0", *shlex.split(words), LC_ALL="C", XDG_DATA_HOME=str(tmp_path))
    assert "Got EOS" in result.stdout


def snippet(page, words):
    """The one block of a page, fenced or indented, that has these words."""
    text = (TOP / "docs" / page).read_text()
    blocks = re.findall(r"^```\w*\n((?s:.*?))^```|(?<=\n\n)((?:    .*\n)+)", text, re.M)
    (found,) = {textwrap.dedent("".join(block)) for block in blocks if words in "".join(block)}
    return found


def test_the_python_lines_for_counts_run(tmp_path, capsys):
    boxes = tmp_path / "boxes.txt"
    boxes.write_text("".join(f"{n + 1},1,{20 + 12 * n},40,20,40,1,-1,-1,-1\n" for n in range(10)))
    pipeline = Gst.parse_launch(
        f"videotestsrc num-buffers=10 ! clreplay location={boxes}"
        " ! clzones name=zones lines=door=80,0,80,120 ! fakesink"
    )
    pipeline.set_state(Gst.State.PLAYING)
    pipeline.get_bus().poll(Gst.MessageType.EOS | Gst.MessageType.ERROR, 60 * Gst.SECOND)
    pipeline.set_state(Gst.State.NULL)

    exec(snippet("elements/clzones.md", "props.counts"), {"zones": pipeline.get_by_name("zones")})
    assert capsys.readouterr().out == "1 0\n"


def pull_buffers(pipeline):
    """All that comes to the appsink named sink."""
    pipeline.set_state(Gst.State.PLAYING)
    try:
        assert pipeline.get_state(Gst.CLOCK_TIME_NONE)[0] == Gst.StateChangeReturn.SUCCESS
        samples = iter(lambda: pipeline.get_by_name("sink").emit("pull-sample"), None)
        return [sample.get_buffer() for sample in samples]
    finally:
        pipeline.set_state(Gst.State.NULL)


def test_the_python_lines_for_a_map_run():
    line = "videotestsrc num-buffers=1 ! video/x-raw,format=GRAY8,width=64,height=48"
    plain, mirrored = (
        Gst.parse_launch(f"{line} ! clremap name=remap ! appsink name=sink") for _ in range(2)
    )
    y, x = np.mgrid[:48, :64]
    names = {"np": np, "Gst": Gst, "remap": mirrored.get_by_name("remap")}
    exec(snippet("elements/clremap.md", "map-data"), names | {"map_x": 63 - x, "map_y": y})

    before, after = (
        np.frombuffer(pull_buffers(pipeline)[0].extract_dup(0, 64 * 48), np.uint8).reshape(48, 64)
        for pipeline in (plain, mirrored)
    )
    assert np.array_equal(after, before[:, ::-1])
    assert not np.array_equal(after, before)


def test_the_python_lines_attach_objects_and_read_them(capsys):
    # The loader read LD_LIBRARY_PATH before conftest.py set it.
    ctypes.CDLL(str(BUILD / "common/libgstclvision-1.0.so.0"))
    imports, reading = snippet("applications.md", "import gi").split("...\n")
    names = {}
    exec(imports, names)
    car = names["GstCl"].Object()
    car.id = car.parent = car.track = names["GstCl"].NO_ID
    car.label, car.x, car.y, car.width, car.height = "car", 10, 20, 30, 40
    pipeline = Gst.parse_launch(
        "videotestsrc num-buffers=1 ! cllktrack name=tracker follow=car confirm=0 max-points=0"
        " ! appsink name=sink"
    )
    names |= {"tracker": pipeline.get_by_name("tracker"), "my_detector": lambda _: [car]}

    exec(snippet("applications.md", "probe_set_objects"), names)
    names["buffer"] = pull_buffers(pipeline)[0]
    exec(reading, names)
    exec(snippet("metadata.md", "buffer_get_attributes"), names)

    assert capsys.readouterr().out == "car 10 20 30 40 1\ncar {}\n"


C_PROGRAM = """{include}
int main (void) {{
  g_autoptr (GstBuffer) buffer = NULL;
  g_autoptr (GstSample) sample = NULL;
  gst_init (NULL, NULL);
  GstElement *pipeline = gst_parse_launch ("videotestsrc num-buffers=1"
      " ! clreplay location=det.txt ! clwarp shift-x=5 ! appsink name=sink", NULL);
  gst_element_set_state (pipeline, GST_STATE_PLAYING);
  g_signal_emit_by_name (gst_bin_get_by_name (GST_BIN (pipeline), "sink"), "pull-sample", &sample);
  buffer = gst_buffer_ref (gst_sample_get_buffer (sample));
  {listing}
  const GstClObject *object = &g_array_index (objects, GstClObject, 0);
  {mapping}
  gst_element_set_state (pipeline, GST_STATE_NULL);
}}
"""


def test_the_c_lines_compile_and_run(run, tmp_path):
    include, listing = snippet("applications.md", "#include").split("\n", 1)
    mapping = snippet("elements/clwarp.md", "#include").removeprefix(include)
    program = C_PROGRAM.format(include=include, listing=listing, mapping=mapping)
    (tmp_path / "app.c").write_text(program)
    (tmp_path / "det.txt").write_text("1,-1,20,30,40,80,0.9,-1,-1,-1\n")
    folders = [str(BUILD / "meson-uninstalled"), os.getenv("PKG_CONFIG_PATH", "")]

    run("sh", "-c", snippet("applications.md", "cc app.c"), PKG_CONFIG_PATH=":".join(folders))

    assert run("./a.out").stdout == "person\nstands at 40.0, 109.0 in the camera's picture\n"


def output_camera_matrix(path, camera=0):
    pipeline = Gst.parse_launch(
        "videotestsrc num-buffers=1 ! video/x-raw,format=GRAY8,width=640,height=480"
        f" ! clremap name=remap calibration={path} camera={camera} ! appsink name=sink"
    )
    pipeline.set_state(Gst.State.PAUSED)
    pipeline.get_state(Gst.CLOCK_TIME_NONE)
    _, matrix = Gst.util_get_object_array(pipeline.get_by_name("remap"), "camera-matrix")
    pipeline.set_state(Gst.State.NULL)
    return [matrix.get_nth(i) for i in range(matrix.n_values)]


def test_the_sample_calibration_is_read(tmp_path):
    (tmp_path / "lens.yml").write_text(snippet("files.md", "camera_matrix:"))
    assert output_camera_matrix(tmp_path / "lens.yml") == [536, 0, 342, 0, 536, 236, 0, 0, 1]


def test_the_joined_files_of_a_stereo_pair_are_read(run, tmp_path):
    camera = np.array([[500.0, 0, 320], [0, 500, 240], [0, 0, 1]])
    left = np.array([[450.0, 0, 310, 0], [0, 450, 230, 0], [0, 0, 1, 0]])
    right = np.array([[450.0, 0, 330, -45], [0, 450, 230, 0], [0, 0, 1, 0]])
    lens, same = np.array([[-0.2, 0.05, 0, 0, 0]]), np.eye(3)
    for name, matrices in {
        "intrinsics": {"M1": camera, "D1": lens, "M2": camera, "D2": lens},
        "extrinsics": {"R1": same, "R2": same, "P1": left, "P2": right},
    }.items():
        storage = cv2.FileStorage(str(tmp_path / f"{name}.yml"), cv2.FILE_STORAGE_WRITE)
        for key, matrix in matrices.items():
            storage.write(key, matrix)
        storage.release()

    run("sh", "-c", snippet("files.md", "stereo.yml"))

    assert output_camera_matrix(tmp_path / "stereo.yml", 1) == right[:, :3].ravel().tolist()


def replay(run, tmp_path, report, kind="jsonl"):
    (tmp_path / "report").write_text(report)
    line = f"""videotestsrc num-buffers=8 ! video/x-raw,format=GRAY8,width=768,height=576
        ! clreplay location=report match=count ! clreport format={kind} ! fakesink"""
    return run("gst-launch-1.0", "-q", *line.split()).stdout.splitlines()


@pytest.mark.parametrize(
    ("page", "words", "frame", "expected"),
    [
        ("recipes.md", "frame,label,x", 1, ["car", 126, 201, 90, 60]),
        ("metadata.md", '{"frame":7', 7, ["person", 499, 158, 31, 75]),
        ("metadata.md", "frame,pts,", 7, ["person", 499, 158, 31, 75]),
        ("metadata.md", "1.42,-1,-1,-1", 7, ["person", 499, 158, 31, 75]),
        ("metadata.md", "75,1,1,1", 7, ["person", 499, 158, 31, 75]),
    ],
)
def test_a_sample_report_is_replayed(run, tmp_path, page, words, frame, expected):
    # The page wraps its line of JSON.
    lines = replay(run, tmp_path, snippet(page, words).replace("\n ", ""))
    (found,) = json.loads(lines[frame])["objects"]
    assert [found[key] for key in ("label", "x", "y", "width", "height")] == expected


def test_the_sample_csv_has_the_columns_that_are_written(run, tmp_path):
    sample = snippet("metadata.md", "frame,pts,")
    header = replay(run, tmp_path, sample, "csv")[0]
    assert sample.splitlines()[0] == header
    assert {row.count(",") for row in sample.splitlines()} == {header.count(",")}


@pytest.mark.parametrize(
    ("words", "results"),
    [
        ("get yunet", ["safe.mp4"]),
        ("holiday/ extra.mp4", ["safe/**/beach.jpg", "safe/extra.mp4"]),
        ("--keep", ["preview.mp4", "safe.mp4"]),
        ("--from", ["boxes.csv", "safe.mp4"]),
    ],
)
def test_the_redaction_commands_run(run, tmp_path, monkeypatch, words, results):
    for folder in ("holiday", "gst-clvision/models"):
        (tmp_path / folder).mkdir(parents=True)
    make_input("cldetect", "model", tmp_path / "gst-clvision/models/yunet.onnx")
    make_input("filesrc", "location", tmp_path / "holiday/beach.jpg")
    make_video(tmp_path / "phone.mp4", (WIDTH, HEIGHT))
    shutil.copy(tmp_path / "phone.mp4", tmp_path / "extra.mp4")
    monkeypatch.setenv("PATH", str(BUILD / "tools/redact"), prepend=os.pathsep)
    commands = re.findall(r"^gst-clvision-redact .*", snippet("redacting.md", words), re.M)

    for command in commands:
        run(*shlex.split(command), XDG_DATA_HOME=str(tmp_path), XDG_STATE_HOME=str(tmp_path))

    assert [name for name in results if not list(tmp_path.glob(name))] == []


def test_the_elements_behind_the_redaction_command_run(run, tmp_path):
    (tmp_path / "gst-clvision/models").mkdir(parents=True)
    make_input("cldetect", "model", tmp_path / "gst-clvision/models/yunet.onnx")
    words = [*CAMERA, "!", *snippet("redacting.md", "! clredact").split(), "!", "fakesink"]
    result = run("gst-launch-1.0", *words, LC_ALL="C", XDG_DATA_HOME=str(tmp_path))
    assert "Got EOS" in result.stdout


@pytest.fixture
def road(tmp_path, monkeypatch):
    """A folder with road.mp4 and a stock model, in which the commands and the module are found."""
    (tmp_path / "gst-clvision/models").mkdir(parents=True)
    make_input("cldetect", "model", tmp_path / "gst-clvision/models/objects.onnx")
    make_video(tmp_path / "road.mp4", (1024, 576))
    monkeypatch.setenv("PATH", str(BUILD / "tools/count"), prepend=os.pathsep)
    monkeypatch.setenv("PYTHONPATH", str(TOP / "python"), prepend=os.pathsep)
    for variable in "XDG_DATA_HOME", "XDG_STATE_HOME":
        monkeypatch.setenv(variable, str(tmp_path))
    return tmp_path


@pytest.mark.parametrize("words", ["--site road.yaml\n", "shop/"])
def test_the_counting_commands_run(run, road, words):
    (road / "road.yaml").write_text(snippet("counting.md", "left: north"))
    (road / "shop").mkdir()
    shutil.copy(road / "road.mp4", road / "shop")
    run(*shlex.split(snippet("counting.md", words).splitlines()[-1]))
    assert ",whole," in (road / "counts/videos.csv").read_text()


@pytest.mark.parametrize("page", ["site-file.md", "watching.md"])
def test_a_sample_site_file_passes_the_check(run, road, page):
    text = re.sub(r"rtsp://\S+", "road.mp4", snippet(page, "source: rtsp"))
    (road / "site.yaml").write_text(
        re.sub(r"broker[\w.]*|127\.0\.0\.1:\d+", f"127.0.0.1:{free_port()}", text)
    )
    assert "door: ok" in run("gst-clvision-watch", "--check", "site.yaml", MQTT_PASSWORD="a").stdout


@pytest.mark.parametrize(
    ("page", "words"), [("python.md", "cars = "), ("../README.md", "clvision.frames")]
)
def test_a_python_loop_runs(run, road, page, words):
    program = "import clvision\n" + snippet(page, words)
    assert run("/usr/bin/python3", "-B", "-c", program).stdout.count("[") >= FRAMES


def test_the_publishing_line_runs(run, road, serve):
    line = snippet("elements/clpublish.md", "gst-launch").replace("\\\n", " ")
    line = re.sub(r"rtspsrc \S+", "filesrc location=road.mp4", line)
    line = re.sub(r"mqtt://\S+", f"http://127.0.0.1:{serve(Webhook()).port}", line)
    assert "Got EOS" in run(*shlex.split(line), LC_ALL="C").stdout
