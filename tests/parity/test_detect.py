"""cldetect, from frames to objects, beside onnxruntime; and the files that it must refuse."""

import re
from functools import partial

import cv2
import networks
import numpy as np
import onnx
import pytest
from graphs import FAMILIES, Graph, distances, end_to_end, pose, yolov8, yolox
from pipelines import launch, reports, video

SIZE = (160, 96)


@pytest.fixture(autouse=True)
def float32(monkeypatch):
    """Scores are compared more closely than 16 bits allow."""
    monkeypatch.setenv("GST_CL_MATRIX_UNITS", "off")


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
    found = list(found)
    assert len(found) == len(expected) > 0
    for kind, confidence, box, points in expected:
        errors = [
            abs(corners(o) - box).max() + 1e3 * abs(o["confidence"] - confidence) for o in found
        ]
        ours = found.pop(np.argmin(errors))
        assert ours["label"] == names[kind]
        assert ours["confidence"] == pytest.approx(confidence, abs=1e-4)
        np.testing.assert_allclose(corners(ours), box, atol=0.51)
        points = np.zeros((0, 2)) if points is None else points
        np.testing.assert_allclose(
            np.reshape(ours.get("landmarks", []), (-1, 2)), points[:, :2], atol=0.02
        )
        np.testing.assert_allclose(
            ours.get("landmark-confidences", []), points[:, 2:].ravel(), atol=1e-4
        )


def expect(family, model, frame, size, overlap, as_one=False):
    """A threshold in a gap between scores, which some dozens of cells pass, and their objects."""
    outputs = networks.run(networks.session(model), networks.to_tensor(family, frame, size))
    scores = np.sort(networks.decode(family, outputs, size, 0)[2].max(1))[-60:-20]
    gap = np.diff(scores).argmax()
    threshold = float(scores[gap : gap + 2].mean())
    center, sides, scores, points = networks.decode(family, outputs, size, threshold)
    scores = scores.max(1, keepdims=True) if as_one else scores
    objects = networks.select((center, sides, scores, points), overlap)
    # Some may lie wholly in the padding.
    return threshold, [item for item in objects if (item[2][:2] < frame.shape[1::-1]).all()]


KINDS = [f"kind's {i}" for i in range(3)]
NAMES = {"yolov5-landmarks": ["plate"], "yolov8-pose": ["person"]}
NAMES |= dict.fromkeys(["yunet", "centerface", "scrfd"], ["face"])
NAMES |= dict.fromkeys(["yolov8", "yolov9-corners", "yolo11", "yolo26"], KINDS)


def assert_finds(folder, frame, family, model, settings="", size=SIZE, reference=None):
    """`reference` is a model that must give the same objects at `size`."""
    names = NAMES.get(family, "012")
    threshold, expected = expect(family, reference or model, frame, size, 0.4, len(names) == 1)
    [report] = reports(
        [frame],
        f"cldetect model={save(folder, model)} threshold={threshold} overlap=0.4 {settings}",
    )
    assert_same_objects(report["objects"], expected, SIZE, names)


@pytest.mark.parametrize("family", FAMILIES)
def test_a_family_is_recognised_and_decoded(tmp_path, frame, family):
    assert_finds(tmp_path, frame, family, FAMILIES[family](Graph(size=SIZE)))


@pytest.mark.parametrize("family", ["yolox", "yolov5", "yolov8", "yolov8-pose"])
@pytest.mark.parametrize("side", [160, 64], ids=["larger", "smaller"])
def test_a_size_that_only_the_tail_has_built_in_does_not_count(tmp_path, frame, family, side):
    fixed, dynamic = (FAMILIES[family](Graph(size=size)) for size in ((side, side), None))
    assert_finds(tmp_path, frame, family, fixed, "size=160", reference=dynamic)


def shuffled(g, x):
    height, width = g.extent(x, 32)
    groups = g.Transpose(g.reshaped(x, [1, 2, 16], height, width), perm=[0, 2, 1, 3, 4])
    return g.conv(g.reshaped(groups, [1, -1], height, width), 32, 32, 3)


@pytest.mark.parametrize("side", [160, 64], ids=["larger", "smaller"])
def test_a_size_in_a_shuffle_of_channels_does_not_count(tmp_path, frame, side):
    graphs = Graph(size=(side, side)), Graph()
    fixed, dynamic = (yolov8(g, attend=partial(shuffled, g)) for g in graphs)
    assert_finds(tmp_path, frame, "yolov8", fixed, "size=160", reference=dynamic)


def rows_as_channels(g, x):
    return g.Reshape(g.Transpose(g.Reshape(x, [1, -1, 32, 5]), perm=[0, 2, 1, 3]), [1, 32, -1, 5])


WHOLE_PICTURE = {
    "rows-as-channels": rows_as_channels,
    "mean": lambda g, x: g.Mul(x, g.Sigmoid(g.Mul(g.GlobalAveragePool(x), 9.0))),
    "maximum": lambda g, x: g.Sub(x, g.ReduceMax(x, axes=[2])),
    "softmax": lambda g, x: g.Softmax(x, axis=2),
    "normalization": lambda g, x: g.InstanceNormalization(x, np.ones(32), np.zeros(32)),
    "positions": lambda g, x: g.Add(x, g.noise(5, 1)),
    "upside-down": lambda g, x: g.Slice(x, [-1], [-99], [2], [-1]),
    "last-row": lambda g, x: g.Add(x, g.Gather(x, [-1], axis=2)),
    "fixed-resize": lambda g, x: g.Resize(g.conv(x, 32, 32, 3, 2), "", "", [1, 32, 5, 5]),
    "aligned-corners": lambda g, x: g.conv(
        g.Resize(
            x, "", [1.0, 1, 2, 2], mode="linear", coordinate_transformation_mode="align_corners"
        ),
        32,
        32,
        3,
        2,
    ),
}


@pytest.mark.parametrize("kind", ["attention", *WHOLE_PICTURE])
def test_a_graph_that_looks_at_the_whole_square_gets_it_with_its_padding(tmp_path, frame, kind):
    g = Graph(size=(160, 160))
    if kind == "attention":
        model = FAMILIES["yolo11"](g)
    else:
        model = yolov8(g, attend=lambda x: WHOLE_PICTURE[kind](g, x))
    assert_finds(tmp_path, frame, "yolov8", model, size=(160, 160))


def test_an_end_to_end_model_gives_its_own_boxes_without_suppression(tmp_path, frame):
    model = end_to_end(Graph(size=SIZE))
    [[best]] = networks.run(networks.session(model), networks.to_tensor("yolo26", frame, SIZE))
    line = f"cldetect model={save(tmp_path, model)} threshold={best[-2:, 4].mean()}"
    [report], [fewer] = (reports([frame], line + more) for more in ("", " overlap=0.3"))
    expected = [(0, row[4], row[:4], None) for row in best[:-1]]
    assert_same_objects(report["objects"], expected, SIZE, "0")
    assert len(fewer["objects"]) < len(expected)


def untraceable(model):
    """The same results, from a tail that tracing does not see through."""
    model = onnx.ModelProto.FromString(model.SerializeToString())
    output = model.graph.output[0]
    model.graph.node.append(onnx.helper.make_node("LeakyRelu", [output.name], ["same"], alpha=1.0))
    output.name = "same"
    return model


@pytest.mark.slow
@pytest.mark.parametrize(
    "family, named",
    [(name, name) for name in ("yolov5", "yolov6", "yolox-decoded", "yolov8", "yolov8-pose")]
    + [("yolov9-corners", "yolov8-corners")],
)
def test_a_tail_that_is_not_understood_needs_its_family(tmp_path, frame, family, named):
    model = untraceable(FAMILIES[family](Graph(size=SIZE)))
    assert_refused(f"model={save(tmp_path, model)}", f"not those of a known head.*family=.*{named}")
    assert_finds(tmp_path, frame, family, model, f"family={named}")


def with_input(g, prepare, shape=(1, 3, 96, 160), kind=onnx.TensorProto.FLOAT):
    picture, g.input = g.input, prepare(g, g.input)
    model = yolov8(g)
    model.graph.input[0].CopyFrom(onnx.helper.make_tensor_value_info(picture, kind, shape))
    return model


INPUTS = {
    "uint8": (lambda g, x: g.Div(g.Cast(x, to=1), 255.0), (1, 3, 96, 160), onnx.TensorProto.UINT8),
    "scaled": (lambda g, x: g.Mul(x, 1 / 255),),
    "channels-last": (lambda g, x: g.Transpose(x, perm=[0, 3, 1, 2]), (1, 96, 160, 3)),
    "gray": (lambda g, x: g.Concat(x, x, x, axis=1), (1, 1, 96, 160)),
}


@pytest.mark.parametrize("kind", INPUTS)
def test_an_input_gets_what_its_file_shows(tmp_path, frame, kind):
    if kind == "gray":
        frame = cv2.cvtColor(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
    model = with_input(Graph(size=SIZE), *INPUTS[kind])
    assert_finds(tmp_path, frame, "yolov8", model, reference=yolov8(Graph(size=SIZE)))


def test_order_mean_and_deviation_replace_the_familys(tmp_path, frame):
    mean, deviation = np.array([100.0, 110, 120]), np.array([50.0, 60, 70])

    def undo(g, x):
        x = g.Add(g.Mul(x, deviation.reshape(3, 1, 1) / 255), mean.reshape(3, 1, 1) / 255)
        return g.Gather(x, [2, 1, 0], axis=1)

    settings = "order=bgr mean=100,110,120 deviation='<50, 60, 70>'"
    model, plain = with_input(Graph(size=SIZE), undo), yolov8(Graph(size=SIZE))
    assert_finds(tmp_path, frame, "yolov8", model, settings, reference=plain)


def test_stretching_fills_the_input(tmp_path, frame):
    line = f"cldetect model={save(tmp_path, pose(Graph(size=SIZE)))} threshold=0.5"
    [plain], [tall] = reports([frame], line), reports([frame.repeat(2, 0)], line + " fit=stretch")
    found, expected = (sorted(r["objects"], key=lambda o: o["confidence"]) for r in (tall, plain))
    assert len(found) == len(expected) > 5
    for ours, theirs in zip(found, expected, strict=True):
        np.testing.assert_allclose(corners(ours), corners(theirs) * [1, 2, 1, 2], atol=1)
        np.testing.assert_allclose(
            ours["landmarks"], np.multiply(theirs["landmarks"], [1, 2]), atol=0.1
        )


def test_a_mirrored_search_swaps_the_sides_of_a_body(tmp_path, frame):
    line = f"cldetect model={save(tmp_path, pose(Graph(size=SIZE)))} threshold=0.5"
    [flipped] = reports([frame[:, ::-1]], line)
    mirrored = reports([frame] * 2, line + " search=thorough")[1]
    ours, theirs = (max(r["objects"], key=lambda o: o["confidence"]) for r in (mirrored, flipped))
    partners = [0, *(i + 1 if i % 2 else i - 1 for i in range(1, 17))]
    np.testing.assert_allclose(
        ours["landmarks"],
        np.array(theirs["landmarks"])[partners] * [-1, 1] + [SIZE[0], 0],
        atol=0.02,
    )
    np.testing.assert_allclose(
        ours["landmark-confidences"], np.array(theirs["landmark-confidences"])[partners], atol=1e-4
    )


def test_landmarks_of_an_unknown_order_are_never_mirrored(tmp_path, frame):
    line = f"cldetect model={save(tmp_path, pose(Graph(size=SIZE), 6))} threshold=0.5"
    [single] = reports([frame], line)
    for report in reports([frame] * 2, line + " search=thorough"):
        assert report["objects"]
        assert all(
            o["landmarks"] in [p["landmarks"] for p in single["objects"]] for o in report["objects"]
        )


@pytest.mark.slow
@pytest.mark.parametrize("scale, side", [(1, 160), (2, 160), (4, 320), (16, 960)])
def test_plates_are_sought_at_half_the_size_of_a_large_picture(tmp_path, frame, scale, side):
    line = f"cldetect model={save(tmp_path, FAMILIES['yolov5-landmarks'](Graph(size=SIZE)))}"
    large = [cv2.resize(frame, None, fx=scale, fy=scale)]
    [usual], [chosen] = (reports(large, f"{line} threshold=0.3 size={n}") for n in (0, side))
    assert usual["objects"] == chosen["objects"] != []


def test_nodes_may_stand_in_any_order(tmp_path, frame):
    model = yolov8(Graph(size=SIZE))
    model.graph.node.reverse()
    assert_finds(tmp_path, frame, "yolov8", model)


@pytest.mark.parametrize(
    "text",
    [
        "cat\r\nsea lion\r\n\r\n\u00e9lan\r\n",
        "0  cat\n1  sea lion\n2  \u00e9lan\n",
        "\ufeff# classes\n2: '\u00e9lan'\n0: cat\n1: \"sea lion\"",
        "```python\n# mine\n['cat', 'sea lion', '\u00e9lan']\n```\n",
        "1,sea lion\n0,cat\n2,\u00e9lan\n",
        '["cat", "sea lion", "\\u00e9lan"]',
        "{2: '\u00e9lan', 0: 'cat',\n 1: 'sea lion'}",
        '{"1": "sea lion", "0": "cat", "2": "\u00e9lan"}',
    ],
)
def test_class_names_are_read_as_people_write_them(tmp_path, frame, text):
    names = save(tmp_path, text.encode(), "names.txt")
    [report] = reports(
        [frame], f"cldetect model={save(tmp_path, yolox(Graph(size=SIZE)))} names={names}"
    )
    assert report["searched"] == ["cat", "sea lion", "\u00e9lan"]


def test_escapes_in_names_are_those_of_json_and_python(tmp_path, frame):
    names = save(tmp_path, rb"""["\ud83d\ude00a", 'it\'s\t\\', '\xe9a']""", "names.txt")
    [report] = reports(
        [frame], f"cldetect model={save(tmp_path, yolox(Graph(size=SIZE)))} names={names}"
    )
    assert report["searched"] == ["\U0001f600a", "it's\t\\", "\u00e9a"]


def test_names_that_only_start_with_numbers_stay_whole(tmp_path, frame):
    names = save(tmp_path, b"20 km/h\n30 km/h\n50 km/h\n", "names.txt")
    [report] = reports(
        [frame], f"cldetect model={save(tmp_path, yolox(Graph(size=SIZE)))} names={names}"
    )
    assert report["searched"] == ["20 km/h", "30 km/h", "50 km/h"]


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


def test_bfloat16_moves_a_face_little_and_float32_turns_it_off(monkeypatch):
    monkeypatch.setenv("GST_CL_EMULATE", "cpu")
    [picture] = video("Megamind.avi", 1, 40)
    line = f"cldetect model={networks.trained_models()[0]} size=320 precision="
    exact = reports([picture], line + "auto")
    monkeypatch.setenv("GST_CL_MATRIX_UNITS", "emulated")
    assert reports([picture], line + "float32") == exact

    [rounded] = reports([picture], line + "auto")
    assert exact[0]["objects"] and rounded != exact[0]
    for ours, theirs in zip(rounded["objects"], exact[0]["objects"], strict=True):
        assert ours["confidence"] == pytest.approx(theirs["confidence"], abs=0.01)
        np.testing.assert_allclose(corners(ours), corners(theirs), atol=1)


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


def add_channels(model):
    model.graph.input[0].type.tensor_type.shape.dim[1].dim_value = 96


def with_metadata(**entries):
    return edited(lambda model: onnx.helper.set_model_props(model, entries))


def lack_much(g, x):
    x = g.Relu(g.Resize(g.Cos(g.Cos(x)), "", [1.0, 1, 2, 2], mode="cubic"), slope=2)
    return g.MaxPool(g.Not(g.Cast(x, to=9)), kernel_shape=[2, 2], outputs=2)[1]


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
    "has 96 channels": lambda: edited(add_channels),
    "not supported: Cos, Resize with mode=cubic, Relu with slope, Cast to bool, Not of values that "
    "depend on the pixels, MaxPool with more than one output. Export": lambda: with_head(lack_much),
    "computes with uint8": lambda: with_input(
        Graph(size=SIZE), lambda g, x: g.Add(x, x), kind=onnx.TensorProto.UINT8
    ),
    "input has ONNX's type 3": lambda: with_input(
        Graph(), lambda g, x: x, kind=onnx.TensorProto.INT8
    ),
    r"quantised \(DynamicQuantizeLinear\); use": lambda: with_head(
        lambda g, x: g.DynamicQuantizeLinear(x)
    ),
    "1x8x80x80 and 4x9x1x1 do not match": lambda: with_head(lambda g, x: g.conv(x, 9, 4)),
    "Add.*1x8x80x80 and 7 do not match": lambda: with_head(lambda g, x: g.Add(x, g.noise(7))),
    "do not fall into 3 groups": lambda: with_head(lambda g, x: g.conv(x, 9, 9, group=3)),
    "only the height and the width": lambda: with_head(
        lambda g, x: g.Resize(x, "", [1.0, 2, 2, 2])
    ),
    "NaN": lambda: with_head(lambda g, x: g.Add(x, np.nan)),
    "limit of 268435456 elements": lambda: with_head(lambda g, x: g.Expand(x, [9999, 1, 1, 1])),
    "limit of 32768 operations": lambda: with_head(
        lambda g, x: g.Sum(*(g.Gather(x, [0] * 256, axis=1) for _ in range(130)))
    ),
    "an output has no elements": lambda: with_head(lambda g, x: g.Slice(x, [0], [0], [1])),
    "limit of 8192 nodes": lambda: with_head(lambda g, x: repeat(g, x, 8192)),
    r"\(1x8x80x80\) are not those of a known head. Use": lambda: with_head(lambda g, x: x),
    "task obb": lambda: with_metadata(task="obb"),
    '"b" has the number 3': lambda: with_metadata(names="{0: 'a', 3: 'b', 1: 'c'}"),
    "names 2 classes, but as a yolox": lambda: with_metadata(names="['a', 'b']"),
}


def rearranged(arrange):
    """A YOLOv8's boxes and scores, as no known head has them."""
    g = Graph(size=SIZE)
    return g.model(g.Concat(*arrange(g, *distances(g, 3)), axis=1))


def as_raw_table(*parts):
    """The shape of a raw YOLOX. A part is a count of channels, negative for scores."""
    g = Graph(size=SIZE)
    x = g.conv(g.input, 3, 8, 8, 8, pads=[0] * 4)
    parts = [g.conv(x, 8, n) if n > 0 else g.Sigmoid(g.conv(x, 8, -n)) for n in parts]
    return g.model(g.Transpose(g.Reshape(g.Concat(*parts, axis=1), [1, -1, 240]), perm=[0, 2, 1]))


def from_the_top_left(g, box, scores):
    center, size = g.Split(box, [2, 2], axis=1, outputs=2)
    return g.Sub(center, g.Div(size, 2.0)), size, scores


LOOKALIKES = {
    "nanodet": lambda: as_raw_table(-8, 32),
    "raw-distances": lambda: as_raw_table(4, -8),
    "logits": lambda: as_raw_table(4, 1, 8),
    "decoded-without-focus": lambda: yolox(
        Graph(size=SIZE), decoded=True, stem=lambda g: g.silu(g.input, 3, 16, 3, 2)
    ),
    "y-first": lambda: rearranged(lambda g, box, s: (g.Gather(box, [1, 0, 3, 2], axis=1), s)),
    "normalised": lambda: rearranged(lambda g, box, s: (g.Div(box, 160.0), s)),
    "top-left": lambda: rearranged(from_the_top_left),
    "scores-first": lambda: rearranged(lambda g, box, s: (s, box)),
    "percent": lambda: rearranged(lambda g, box, s: (box, g.Mul(s, 100.0))),
    "other-cells": lambda: rearranged(
        lambda g, box, s: (box, g.Concat(*g.Split(s, [1, 314], axis=2, outputs=2)[::-1], axis=2))
    ),
}


def assert_refused(settings, words):
    with pytest.raises(AssertionError) as failure:
        launch(f"videotestsrc num-buffers=1 ! cldetect {settings} ! fakesink")
    assert re.search(f"ERROR: from element .*{words}", str(failure.value))


@pytest.mark.parametrize("words", BAD_FILES)
def test_a_bad_file_is_refused_by_name_and_cause(tmp_path, words):
    assert_refused(f"model={save(tmp_path, BAD_FILES[words]())}", f"model.onnx: .*{words}")


@pytest.mark.parametrize("kind", LOOKALIKES)
def test_the_shape_of_a_known_head_is_not_enough(tmp_path, kind):
    assert_refused(
        f"model={save(tmp_path, LOOKALIKES[kind]())}", "not those of a known head.*family="
    )


@pytest.mark.parametrize(
    "settings, words",
    [
        ("family=yunet", "not those of the family yunet, but of yolov8"),
        ("size=320", "has 160x96 built in"),
        ("labels=<dog>", "\"dog\", but the model's classes are: kind's 0, kind's 1"),
        ("names=names.txt", "2 names, but the model has 3 classes"),
        ("names=numbered.txt", 'from 0 to 2, each once, but "eel" has the number 3'),
        ("mean=1,2", "must be one number or three"),
        ("deviation=0", "each from 0.1 to"),
        ("mean=0.485,0.456,0.406", "multiply mean and deviation by 255"),
    ],
)
def test_settings_that_do_not_suit_the_model_are_refused(tmp_path, monkeypatch, settings, words):
    monkeypatch.chdir(tmp_path)
    save(tmp_path, b"cat\ndog\n", "names.txt")
    save(tmp_path, b"1 cat\n2 dog\n3 eel\n", "numbered.txt")
    assert_refused(
        f"model={save(tmp_path, FAMILIES['yolo11'](Graph(size=SIZE)))} {settings}", words
    )
