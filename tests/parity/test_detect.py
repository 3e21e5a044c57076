"""cldetect, from frames to objects, beside onnxruntime; and the files that it must refuse."""

import re

import cv2
import networks
import numpy as np
import onnx
import pytest
from graphs import FAMILIES, Graph, yolov8, yolox
from pipelines import launch, reports, video

SIZE = (160, 96)


@pytest.fixture(scope="module")
def frame():
    return cv2.resize(video("vtest.avi", 1)[0], SIZE, interpolation=cv2.INTER_AREA)


def save(folder, model, name="model.onnx"):
    (folder / name).write_bytes(model if isinstance(model, bytes) else model.SerializeToString())
    return folder / name


def corners(found):
    return np.array([found[key] for key in ("x", "y", "width", "height")]) + np.array(
        [0, 0, found["x"], found["y"]]
    )


def assert_same_objects(found, expected, size, names):
    expected = [(*rest, box.clip(0, size * 2), points) for *rest, box, points in expected]
    found = sorted(found, key=lambda item: -item["confidence"])
    assert len(found) == len(expected) > 0
    for ours, (kind, confidence, box, points) in zip(found, expected, strict=True):
        assert ours["label"] == names[kind]
        assert ours["confidence"] == pytest.approx(confidence, abs=1e-4)
        np.testing.assert_allclose(corners(ours), box, atol=0.51)
        np.testing.assert_allclose(
            ours.get("landmarks", 0), 0 if points is None else points, atol=0.02
        )


def expect(family, model, frame, size, overlap):
    """A threshold in a gap between scores, which some dozens of cells pass, and their objects."""
    outputs = networks.run(networks.session(model), networks.to_tensor(family, frame, size))
    scores = np.sort(networks.decode(family, outputs, size, 0)[2].max(1))[-60:-20]
    gap = np.diff(scores).argmax()
    threshold = float(scores[gap : gap + 2].mean())
    objects = networks.select(networks.decode(family, outputs, size, threshold), overlap)
    # Some may lie wholly in the padding.
    return threshold, [item for item in objects if (item[2][:2] < frame.shape[1::-1]).all()]


@pytest.mark.parametrize("family", FAMILIES)
def test_a_family_is_recognised_and_decoded(tmp_path, frame, family):
    model = FAMILIES[family](Graph(size=SIZE))
    names = {"yolov8": [f"kind's {i}" for i in range(3)], "yolox": "012", "yolov5": "012"}
    threshold, expected = expect(family, model, frame, SIZE, 0.4)
    [report] = reports(
        [frame], f"cldetect model={save(tmp_path, model)} threshold={threshold} overlap=0.4"
    )
    assert_same_objects(
        report["objects"], expected, SIZE, names.get(family.replace("11", "v8"), ["face"])
    )


@pytest.mark.parametrize("family", ["yolox", "yolov5", "yolov8"])
def test_a_built_in_square_does_not_pad_a_wide_picture(tmp_path, frame, family):
    fixed, dynamic = (
        reports(
            [frame],
            f"cldetect model={save(tmp_path, FAMILIES[family](Graph(size=size)))} size=160"
            " threshold=0.1",
        )
        for size in ((160, 160), None)
    )
    assert fixed == dynamic
    assert len(fixed[0]["objects"]) > 20


def test_attention_gets_the_whole_square_with_its_padding(tmp_path, frame):
    model = FAMILIES["yolo11"](Graph(size=(160, 160)))
    threshold, expected = expect("yolo11", model, frame, (160, 160), 1)
    [report] = reports(
        [frame], f"cldetect model={save(tmp_path, model)} threshold={threshold} overlap=1"
    )
    assert_same_objects(report["objects"], expected, SIZE, [f"kind's {i}" for i in range(3)])


def test_centerface_finds_a_face_with_its_eyes_above_its_mouth():
    path, picture = networks.trained_models()[0], video("Megamind.avi", 1, 40)[0]
    size = (736, 544)
    outputs = networks.run(
        networks.session(onnx.load(path)), networks.to_tensor("centerface", picture, size)
    )
    expected = networks.select(networks.decode("centerface", outputs, size, 0.35), 0.3)
    [report] = reports([picture], f"cldetect model={path}")

    assert_same_objects(report["objects"], expected, picture.shape[1::-1], ["face"])
    face = max(report["objects"], key=lambda item: item["confidence"])
    points = np.array(face["landmarks"])
    assert (points > corners(face)[:2]).all() and (points < corners(face)[2:]).all()
    assert points[0, 0] < points[1, 0] and points[:2, 1].max() < points[2, 1] < points[3:, 1].min()


def test_eighty_classes_are_cocos_and_labels_choose_among_them(tmp_path, frame):
    line = f"cldetect model={save(tmp_path, yolox(Graph(), 80))} size=160 threshold=0.2"
    [everything] = reports([frame], line)
    label = everything["objects"][0]["label"]
    [chosen] = reports([frame], f"{line} labels='<\"{label.upper()}\",toothbrush>'")

    def boxes(report):
        return [list(corners(o)) for o in report["objects"] if o["label"] in (label, "toothbrush")]

    assert boxes(chosen) == boxes(everything)
    assert len(boxes(chosen)) == len(chosen["objects"]) < len(everything["objects"])


def test_a_model_that_overflows_16_bits_runs_in_32(tmp_path, frame):
    g = Graph(size=SIZE)
    picture, g.input = g.input, g.conv(g.Relu(g.conv(g.input, 3, 16, gain=1e4)), 16, 3, gain=1e-4)
    model = yolox(g)
    model.graph.input[0].name = picture
    line = f"cldetect model={save(tmp_path, model)} threshold=0.2 precision="
    exact, halved = (reports([frame] * 2, line + bits) for bits in ("float32", "float16"))
    assert halved == exact
    assert exact[0]["objects"]


def edited(edit):
    model = yolox(Graph(size=SIZE))
    edit(model)
    return model


def with_head(make):
    g = Graph()
    return g.model(make(g, g.conv(g.input, 3, 8, 8, 8, pads=[0] * 4)))


def tie_in_a_loop(model):
    model.graph.node[0].input[0] = model.graph.node[-1].output[0]


def move_weights_out(model):
    onnx.external_data_helper.set_external_data(model.graph.initializer[0], "weights.bin")


def widen_input(model):
    model.graph.input[0].type.tensor_type.shape.dim[3].dim_value = 5000


def put_channels_last(model):
    model.graph.input[0].type.tensor_type.shape.dim[1].dim_value = 96


def repeat(g, x, count):
    for _ in range(count):
        x = g.Relu(x)
    return x


def nested(depth):
    """Graphs within attributes within nodes."""
    data = b""
    for tag in b"\x32\x2a\x0a" * depth + b"\x3a":
        data = (
            bytes([tag, len(data) & 127 | 128, len(data) >> 7 & 127 | 128, len(data) >> 14]) + data
        )
    return data


WHOLE = yolox(Graph()).SerializeToString()
BAD_FILES = {
    "the file is empty": lambda: b"",
    "truncated": lambda: WHOLE[: len(WHOLE) // 2],
    "not an ONNX": lambda: nested(5000),
    "web page": lambda: b"\n\n<!DOCTYPE html><html>",
    "git lfs pull": lambda: b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n",
    "PyTorch checkpoint": lambda: b"PK\3\4" + bytes(99),
    "has a cycle": lambda: edited(tie_in_a_loop),
    "external data": lambda: edited(move_weights_out),
    "limit of 4096 pixels": lambda: edited(widen_input),
    "order N, C, H, W": lambda: edited(put_channels_last),
    "operator HardSwish is not supported. Use": lambda: with_head(lambda g, x: g.HardSwish(x)),
    r"quantised \(DynamicQuantizeLinear\); use": lambda: with_head(
        lambda g, x: g.DynamicQuantizeLinear(x)
    ),
    "1x8x80x80 and 4x9x1x1 do not match": lambda: with_head(lambda g, x: g.conv(x, 9, 4)),
    "Add.*1x8x80x80 and 7 do not match": lambda: with_head(lambda g, x: g.Add(x, g.noise(7))),
    "group=2": lambda: with_head(lambda g, x: g.conv(x, 8, 8, group=2)),
    "mode=linear": lambda: with_head(lambda g, x: g.Resize(x, "", [1.0, 1, 2, 2], mode="linear")),
    "NaN": lambda: with_head(lambda g, x: g.Add(x, np.nan)),
    "limit of 268435456 elements": lambda: with_head(lambda g, x: g.Expand(x, [9999, 1, 1, 1])),
    "limit of 8192 nodes": lambda: with_head(lambda g, x: repeat(g, x, 8192)),
    r"\(1x8x80x80\) are not those of a known head. Use": lambda: with_head(lambda g, x: x),
    "task pose": lambda: edited(lambda model: onnx.helper.set_model_props(model, {"task": "pose"})),
}


def assert_refused(settings, words):
    with pytest.raises(AssertionError) as failure:
        launch(f"videotestsrc num-buffers=1 ! cldetect {settings} ! fakesink")
    assert re.search(f"ERROR: from element .*{words}", str(failure.value))


@pytest.mark.parametrize("words", BAD_FILES)
def test_a_bad_file_is_refused_by_name_and_cause(tmp_path, words):
    assert_refused(f"model={save(tmp_path, BAD_FILES[words]())}", f"model.onnx: .*{words}")


@pytest.mark.parametrize(
    "settings, words",
    [
        ("family=yunet", "not those of the family yunet"),
        ("size=320", "has 160x96 built in"),
        ("labels=<dog>", "\"dog\", but the model's classes are: kind's 0, kind's 1"),
        ("names=names.txt", "2 names, but the model has 3 classes"),
    ],
)
def test_settings_that_do_not_suit_the_model_are_refused(tmp_path, monkeypatch, settings, words):
    monkeypatch.chdir(tmp_path)
    save(tmp_path, b"cat\ndog\n", "names.txt")
    assert_refused(f"model={save(tmp_path, yolov8(Graph(size=SIZE)))} {settings}", words)
