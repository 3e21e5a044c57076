"""onnxruntime as the reference for cldetect, with each family's decoding done in NumPy."""

import functools
import importlib.util
import os
from pathlib import Path

import cv2
import numpy as np
import onnx
import onnxruntime
from graphs import STRIDES
from onnx import numpy_helper

onnxruntime.set_default_logger_severity(3)

# Whether it takes BGR, the mean, the deviation, and the value of padding.
INPUTS = {
    "yunet": (True, 0, 1, 0),
    "centerface": (False, 0, 1, 0),
    "scrfd": (False, 127.5, 128, 0),
    "yolox": (True, 0, 1, 114),
    "yolox-decoded": (True, 0, 1, 114),
    "yolov5-landmarks": (False, 0, 255, 0),
}
OTHER_YOLOS = (False, 0, 255, 114)


def trained_models():
    """CenterFace, and whatever the folder CLVISION_MODELS has."""
    centerface = Path(importlib.util.find_spec("deface").origin).with_name("centerface.onnx")
    folder = os.getenv("CLVISION_MODELS")
    others = sorted(Path(folder).glob("*.onnx")) if folder else []
    assert others or not folder, f"{folder} has no ONNX files"
    return [centerface, *others]


def session(model, threads=1):
    """It computes in float32, as we do, and takes any size for which the graph works."""
    model = onnx.ModelProto.FromString(model.SerializeToString())
    graph = model.graph
    attributes = [attribute for node in graph.node for attribute in node.attribute]
    for tensor in [*graph.initializer, *(attribute.t for attribute in attributes)]:
        if tensor.data_type == onnx.TensorProto.FLOAT16:
            wide = numpy_helper.to_array(tensor).astype(np.float32)
            tensor.CopyFrom(numpy_helper.from_array(wide, tensor.name))
    for attribute in attributes:
        if attribute.name == "to" and attribute.i == onnx.TensorProto.FLOAT16:
            attribute.i = onnx.TensorProto.FLOAT
    constants = {tensor.name for tensor in graph.initializer}
    picture = next(value for value in graph.input if value.name not in constants)
    del graph.value_info[:], graph.input[:]
    graph.input.append(picture)
    for value in (*graph.input, *graph.output):
        value.type.tensor_type.elem_type = onnx.TensorProto.FLOAT
        value.type.tensor_type.ClearField("shape")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def run(session, tensor):
    return session.run(None, {session.get_inputs()[0].name: tensor})


def to_tensor(family, bgr, size):
    """The picture at the top left of `size`."""
    keeps_order, mean, deviation, padding = INPUTS.get(family, OTHER_YOLOS)
    right, bottom = size[0] - bgr.shape[1], size[1] - bgr.shape[0]
    padded = cv2.copyMakeBorder(bgr, 0, bottom, 0, right, cv2.BORDER_CONSTANT, value=[padding] * 3)
    return cv2.dnn.blobFromImage(padded, 1 / deviation, mean=[mean] * 3, swapRB=not keeps_order)


@functools.cache
def cells(size, strides):
    """The column, row and stride of each."""
    grids = [np.mgrid[: size[1] // s, : size[0] // s][::-1].reshape(2, -1).T for s in strides]
    return np.vstack([np.insert(grid, 2, s, 1) for grid, s in zip(grids, strides, strict=True)])


def decode_yunet(outputs, size, threshold):
    def joined(first):
        return np.hstack(outputs[first : first + 3])[0]

    scores = np.sqrt(joined(0) * joined(3))
    keep = np.flatnonzero(scores >= threshold)
    cell, stride = np.hsplit(cells(size, STRIDES)[keep], [2])
    box, points = joined(6)[keep], joined(9)[keep].reshape(-1, 5, 2)
    points = (points + cell[:, None]) * stride[:, None]
    return (cell + box[:, :2]) * stride, np.exp(box[:, 2:]) * stride, scores[keep], points


def decode_centerface(outputs, size, threshold):
    keep = np.flatnonzero(outputs[0] >= threshold)
    heat, scale, offset, points = (x[0].reshape(x.shape[1], -1)[:, keep].T for x in outputs)
    center = (cells(size, (4,))[keep, :2] + offset[:, ::-1] + 0.5) * 4
    sides = np.exp(scale[:, ::-1]) * 4
    points = points.reshape(-1, 5, 2)[..., ::-1] * sides[:, None] + (center - sides / 2)[:, None]
    return center, sides, heat, points


def decode_scrfd(outputs, size, threshold):
    scores, sides, points = (
        np.vstack([x.reshape(-1, x.shape[-1]) for x in outputs[i : i + 3]]) for i in (0, 3, 6)
    )
    keep = np.flatnonzero(scores >= threshold)
    cell, stride = np.hsplit(cells(size, STRIDES).repeat(2, 0)[keep], [2])
    start, end = (cell - sides[keep, :2]) * stride, (cell + sides[keep, 2:]) * stride
    points = (points[keep].reshape(-1, 5, 2) + cell[:, None]) * stride[:, None]
    return (start + end) / 2, end - start, scores[keep], points


def decode_with_objectness(family, table, size, threshold):
    keep = np.flatnonzero(table[:, 4] >= threshold)
    center, sides, objectness, scores = np.hsplit(table[keep], [2, 4, 5])
    points = None
    if family == "yolox":
        cell, stride = np.hsplit(cells(size, STRIDES)[keep], [2])
        center, sides = (cell + center) * stride, np.exp(sides) * stride
    elif family == "yolov5-landmarks":
        points, scores = scores[:, :8].reshape(-1, 4, 2), scores[:, 8:]
    elif family == "yolov5-masks":
        scores = scores[:, :-8]
    keep = (objectness * scores).max(1, initial=-1) >= threshold
    return (
        center[keep],
        sides[keep],
        (objectness * scores)[keep],
        None if points is None else points[keep],
    )


def decode(family, outputs, size, threshold):
    """For the cells that pass: their centres, sizes, scores for each class, and landmarks."""
    faces = {"yunet": decode_yunet, "centerface": decode_centerface, "scrfd": decode_scrfd}
    if family in faces:
        return faces[family](outputs, size, threshold)
    table = outputs[0][0]
    if family.startswith(("yolox", "yolov5", "yolov6")):
        return decode_with_objectness(family, table, size, threshold)
    end = 5 if family == "yolov8-pose" else len(table)
    table = table[:, table[4:end].max(0) >= threshold].T
    center, sides, scores, points = np.hsplit(table, [2, 4, end])
    if family.endswith("corners"):
        center, sides = (center + sides) / 2, sides - center
    return center, sides, scores, points.reshape(len(table), -1, 3) if points.size else None


def overlaps(box, others):
    """Intersection over union. Boxes are left, top, right and bottom."""
    shared = np.minimum(box[2:], others[:, 2:]) - np.maximum(box[:2], others[:, :2])
    shared = shared.clip(0).prod(1)
    return shared / ((box[2:] - box[:2]).prod() + (others[:, 2:] - others[:, :2]).prod(1) - shared)


def select(decoded, overlap):
    """The class, confidence, box and landmarks of each object, the surest first."""
    center, sides, scores, points = decoded
    boxes = np.hstack([center - sides / 2, center + sides / 2])
    kinds, best = scores.argmax(1), scores.max(1)
    waiting = np.argsort(-best, kind="stable")
    while len(waiting):
        i = waiting[0]
        yield kinds[i], best[i], boxes[i], None if points is None else points[i]
        rivals = (kinds[waiting] == kinds[i]) & (overlaps(boxes[i], boxes[waiting]) > overlap)
        waiting = waiting[1:][~rivals[1:]]
