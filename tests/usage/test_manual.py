"""The manual's tables match the elements, and its launch lines run."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import cv2
import gi
import graphs
import numpy as np
import pytest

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

    (code,) = re.findall(
        r"```python\n(.*?)```", (TOP / "docs/elements/clzones.md").read_text(), re.S
    )
    exec(code, {"zones": pipeline.get_by_name("zones")})
    assert capsys.readouterr().out == "1 0\n"
