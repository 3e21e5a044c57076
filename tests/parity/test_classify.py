"""clclassify, from boxes to attributes, beside onnxruntime; and the models that it must refuse."""

import itertools
import math

import cv2
import networks
import numpy as np
import pytest
from graphs import Graph, classifier, columns, embedder, pooled, reader, yolov8
from pipelines import reports, video

SIZE = (41, 24)
IMAGENET = (False, [123.675, 116.28, 103.53], [58.395, 57.12, 57.375])
PADDLE = (True, 127.5, 127.5)

# None is larger than the models' inputs, where OpenCV would interpolate and we average.
BOXES = [(0, 0, 41, 24), (70, 31, 17, 23), (121, 77, 39, 19), (90, 20, 40, 5), (5, 60, 1, 1)]


@pytest.fixture(scope="module")
def frame():
    return cv2.resize(video("vtest.avi", 1)[0], (160, 96), interpolation=cv2.INTER_AREA)


def attributes(folder, frame, model, settings="", boxes=BOXES):
    (folder / "model.onnx").write_bytes(model.SerializeToString())
    rows = [f"0,{x},{y},{width},{height}\n" for x, y, width, height in boxes]
    (folder / "boxes.csv").write_text("frame,left,top,width,height\n" + "".join(rows))
    chain = f"clreplay location={folder}/boxes.csv"
    chain += f" ! clclassify model={folder}/model.onnx {settings}"
    [line] = reports([frame], chain, settings="vectors=true")
    assert len(line["objects"]) == len(boxes)
    return [found.get("attributes") for found in line["objects"]]


def outputs(model, frame, convention, place=lambda *box: (SIZE, SIZE), boxes=BOXES, padding=None):
    """`place` gives the size of the input for a box's size, and the part that the box fills."""
    keeps_order, mean, deviation = convention
    session = networks.session(model)
    for x, y, width, height in boxes:
        size, used = place(width, height)
        picture = np.full((*size[::-1], 3), mean if padding is None else padding, np.float32)
        crop = frame[y : y + height, x : x + width, :: 1 if keeps_order else -1]
        picture[: used[1], : used[0]] = cv2.resize(np.float32(crop), used)
        tensor = np.float32((picture - mean) / deviation).transpose(2, 0, 1)[None]
        yield networks.run(session, tensor)[0].squeeze()


def softmax(logits):
    powers = np.exp(logits - logits.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


def best(scores, names=None):
    name = names[scores.argmax()] if names else str(scores.argmax())
    return {"value": name, "confidence": pytest.approx(scores.max(), abs=1e-3)}


def ctc(scores, alphabet):
    runs = [next(run) for _, run in itertools.groupby(scores, np.argmax)]
    runs = [step for step in runs if alphabet[step.argmax()]]
    text = "".join(alphabet[step.argmax()] for step in runs)
    if not text.strip():
        return None
    confidence = pytest.approx(np.mean([step.max() for step in runs]), abs=1e-3)
    return {"text": {"value": text, "confidence": confidence}}


CLASSIFIERS = {
    "softmax": (classifier, "", lambda y: y),
    "logits": (lambda g: g.model(pooled(g, 300)), "kind=class", softmax),
    "log-softmax": (lambda g: g.model(g.LogSoftmax(pooled(g, 7), axis=1)), "", np.exp),
    "sigmoids": (lambda g: g.model(g.Sigmoid(pooled(g, 7))), "", lambda y: y),
    "one-logit": (lambda g: g.model(pooled(g, 1)), "kind=class", lambda y: softmax(np.r_[0, y])),
}


@pytest.mark.parametrize("name", CLASSIFIERS)
def test_classes(tmp_path, frame, name):
    make, settings, to_scores = CLASSIFIERS[name]
    model = make(Graph(size=SIZE))
    assert attributes(tmp_path, frame, model, settings) == [
        {"class": best(to_scores(y))} for y in outputs(model, frame, IMAGENET)
    ]


def test_ultralytics_gives_its_names_size_and_input(tmp_path, frame):
    g, names = Graph(), list("abcdefg")
    model = g.model(
        pooled(g, 7), task="classify", names=str(dict(enumerate(names))), imgsz="[24, 41]"
    )
    assert attributes(tmp_path, frame, model, "attribute=letter") == [
        {"letter": best(softmax(y), names)} for y in outputs(model, frame, (False, 0, 255))
    ]


@pytest.mark.parametrize("normalised", [False, True])
def test_vectors_with_another_input(tmp_path, frame, normalised):
    def place(width, height):
        scale = min(SIZE[0] / width, SIZE[1] / height)
        return SIZE, (round(width * scale), round(height * scale))

    g = Graph(size=SIZE)
    if normalised:
        x = pooled(g, 21)
        model = g.model(g.Div(x, g.ReduceL2(x, axes=[1])))
    else:
        model = embedder(g)
    found = attributes(tmp_path, frame, model, "order=bgr mean=9,90,190 deviation=70 fit=pad")
    expected = outputs(model, frame, (True, [9, 90, 190], 70), place, padding=0)
    np.testing.assert_allclose([a["vector"]["value"] for a in found], list(expected), atol=2e-3)


def test_a_turned_picture_is_read_upright(tmp_path, frame):
    model = embedder(Graph(size=SIZE))
    turned = [(96 - y - height, x, height, width) for x, y, width, height in BOXES]
    found = attributes(tmp_path, np.rot90(frame, -1), model, "orientation=90l", turned)
    expected = list(outputs(model, frame, IMAGENET))
    np.testing.assert_allclose([a["vector"]["value"] for a in found], expected, atol=2e-3)


def test_more_objects_than_one_run_holds(tmp_path, frame):
    model = classifier(Graph(size=SIZE))
    boxes = [(2 + i % 120, i % 70, 1 + i % 37, 1 + i % 23) for i in range(300)]
    assert attributes(tmp_path, frame, model, boxes=boxes) == [
        {"class": best(y)} for y in outputs(model, frame, IMAGENET, boxes=boxes)
    ]


@pytest.mark.parametrize("characters", ["", "A-Z0-9É"])
def test_text_as_paddle_reads_it(tmp_path, frame, characters):
    def place(width, height):
        used = math.ceil(48 * width / height)
        return (max(320, -(-used // 64) * 64), 48), (used, 48)

    model = reader(Graph())
    alphabet = ["", "A", "B", "", "1", "", "É", ""] if characters else ["", *"AB#1 é "]
    expected = [ctc(y, alphabet) for y in outputs(model, frame, PADDLE, place)]
    assert len({e["text"]["value"] for e in expected if e}) > 2
    assert (
        attributes(tmp_path, frame, model, f"characters={characters}" * bool(characters))
        == expected
    )


@pytest.mark.parametrize("order", [[0, 1, 2], [2, 0, 1]], ids=["lprnet", "crnn"])
def test_text_from_logits_with_as_many_steps_as_classes(tmp_path, frame, order):
    g, size = Graph(size=(64, 24)), (64, 24)
    model = g.model(g.Transpose(columns(g), perm=order))
    alphabet = [*"0123456789 #ABC", ""]
    lines = "".join(f"{character or '<blank>'} \r\n" for character in alphabet)
    (tmp_path / "alphabet.txt").write_bytes(lines.encode("utf-8-sig"))
    logits = outputs(model, frame, PADDLE, lambda *box: (size, size))
    assert attributes(tmp_path, frame, model, f"names={tmp_path}/alphabet.txt") == [
        ctc(softmax(y if order[0] else y.T), alphabet) for y in logits
    ]


REFUSALS = {
    "logits-or-vector": (lambda g: g.model(pooled(g, 7)), "", "set kind=class or kind=vector"),
    "detector": (lambda g: yolov8(Graph()), "", "is for cldetect"),
    "two-outputs": (lambda g: g.model(pooled(g, 2), pooled(g, 3)), "", r"outputs \(1x2, 1x3\)"),
    "percentages": (
        lambda g: g.model(g.Mul(g.Softmax(pooled(g, 7), axis=1), 100.0)),
        "kind=class",
        "neither the logits nor",
    ),
    "no-steps": (classifier, "kind=text", "has no steps"),
    "no-alphabet": (lambda g: g.model(columns(g)), "", "set names to a file of its characters"),
    "blank-unknown": (lambda g: reader(g, "AB"), "names=NAMES", "3 lines and no <blank>"),
    "count-of-names": (classifier, "names=NAMES", "has 3 names, but the model has 7"),
    "falling-range": (reader, "characters=Z-A", "rising ranges"),
}


@pytest.mark.parametrize("name", REFUSALS)
def test_refusals(tmp_path, frame, name):
    make, settings, words = REFUSALS[name]
    (tmp_path / "names.txt").write_text("a\nb\nc\n")
    settings = settings.replace("NAMES", f"{tmp_path}/names.txt")
    with pytest.raises(AssertionError, match=words):
        attributes(tmp_path, frame, make(Graph(size=SIZE)), settings)
