"""Seeded ONNX graphs with random weights: a builder, a small detector of each family, and models
that give a class, a text or a vector.

Each has the operators and the outputs of its makers' exports.
usage: graphs.py FOLDER    writes them all, as seeds for the fuzzer
"""

import sys
from functools import partial
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

STRIDES = (8, 16, 32)


class Graph:
    def __init__(self, seed=1, opset=17, size=None, half=False):
        """`size` is the width and height that are built in, if any."""
        self.random = np.random.default_rng(seed)
        self.opset, self.size, self.half = opset, size, half
        self.nodes, self.constants = [], []
        self.input = "images"

    def constant(self, value):
        array = np.asarray(value)
        if array.dtype.kind == "f":
            array = array.astype(np.float16 if self.half else np.float32)
        self.constants.append(numpy_helper.from_array(array, f"constant{len(self.constants)}"))
        return self.constants[-1].name

    def noise(self, *shape, scale=1.0):
        """They fit half floats, so a model has the same weights in either type."""
        return (self.random.normal(size=shape) * scale).astype(np.float16)

    def __getattr__(self, operator):
        """graph.Relu(x) adds that node. Inputs that are not names become constants."""

        def add(*inputs, outputs=1, **attributes):
            names = [f"{operator}{len(self.nodes)}_{i}" for i in range(outputs)]
            inputs = [item if isinstance(item, str) else self.constant(item) for item in inputs]
            self.nodes.append(helper.make_node(operator, inputs, names, **attributes))
            return names[0] if outputs == 1 else names

        return add

    def conv(self, x, depth, filters, side=1, stride=1, group=1, gain=1.4, **attributes):
        inputs = depth // group
        weights = self.noise(filters, inputs, side, side, scale=gain / side / inputs**0.5)
        attributes = {"pads": [(side - 1) // 2] * 4, "strides": [stride] * 2} | attributes
        return self.Conv(x, weights, self.noise(filters, scale=0.2), group=group, **attributes)

    def silu(self, *arguments, **options):
        x = self.conv(*arguments, **options)
        return self.Mul(x, self.Sigmoid(x))

    def doubled(self, x):
        self.constants.append(
            numpy_helper.from_array(np.float32([1, 1, 2, 2]), f"scales{len(self.constants)}")
        )
        return self.Resize(
            x,
            "",
            self.constants[-1].name,
            mode="nearest",
            nearest_mode="floor",
            coordinate_transformation_mode="asymmetric",
        )

    def extent(self, x, stride):
        """The height and width of a level, as lists of one."""
        if self.size:
            return [[side // stride] for side in self.size[::-1]]
        return [self.Unsqueeze(self.Gather(self.Shape(x), axis), [0]) for axis in (2, 3)]

    def reshaped(self, x, *parts):
        if all(isinstance(part, list) for part in parts):
            return self.Reshape(x, sum(parts, []))
        return self.Reshape(x, self.Concat(*parts, axis=0))

    def grid(self, height, width):
        """1 x 2 x height x width: each cell's column, and its row."""
        if self.size:
            return np.mgrid[: height[0], : width[0]][None, ::-1].astype(float)
        shape = self.Concat([1, 1], height, width, axis=0)
        columns, rows = (
            self.Cast(self.Range(0, self.Squeeze(side), 1), to=self.type())
            for side in (width, height)
        )
        return self.Concat(
            self.Expand(columns, shape), self.Expand(self.Unsqueeze(rows, [1]), shape), axis=1
        )

    def type(self):
        return onnx.TensorProto.FLOAT16 if self.half else onnx.TensorProto.FLOAT

    def model(self, *outputs, **metadata):
        shape = [1, 3, *(self.size[::-1] if self.size else ("height", "width"))]
        graph = helper.make_graph(
            self.nodes,
            "test",
            [helper.make_tensor_value_info(self.input, self.type(), shape)],
            [helper.make_tensor_value_info(name, self.type(), None) for name in outputs],
            self.constants,
        )
        model = helper.make_model(
            graph, ir_version=9, opset_imports=[helper.make_opsetid("", self.opset)]
        )
        helper.set_model_props(model, metadata)
        return model


def yunet(g):
    def unit(x, depth, filters):
        return g.Relu(g.conv(g.conv(x, depth, filters, gain=1), filters, filters, 3, group=filters))

    x = unit(g.Relu(g.conv(g.input, 3, 16, 3, 2, gain=0.01)), 16, 16)
    levels = []
    for depth in (16, 32, 32, 32):
        x = unit(g.MaxPool(x, kernel_shape=[2, 2], strides=[2, 2]), depth, 32)
        levels.append(x)
    del levels[0]
    for i in (1, 0):
        levels[i] = unit(g.Add(levels[i], g.doubled(levels[i + 1])), 32, 32)

    def cells(x, count):
        x = g.conv(g.conv(x, 32, count, gain=0.2), count, count, 3, group=count)
        return g.Reshape(g.Transpose(x, perm=[0, 2, 3, 1]), [1, -1, count])

    return g.model(
        *(g.Sigmoid(cells(x, 1)) for x in levels * 2),
        *(cells(x, count) for count in (4, 10) for x in levels),
    )


def centerface(g):
    def normal(x, depth):
        scale, shift, mean = (g.noise(depth, scale=0.2) for _ in range(3))
        return g.BatchNormalization(x, scale + 1, shift, mean, abs(g.noise(depth)) + 0.5)

    x = g.Relu(g.conv(g.Relu(g.conv(g.input, 3, 8, 3, 2, gain=0.01)), 8, 24, 3, 2))
    coarse = g.conv(g.Relu(g.conv(x, 24, 24, 3, 2, group=24)), 24, 40)
    coarse = g.ConvTranspose(coarse, g.noise(40, 24, 2, 2, scale=0.15), strides=[2, 2])
    x = g.Add(g.Relu(normal(coarse, 24)), x)
    heat, scale, offset, landmarks = (g.conv(x, 24, count, gain=0.2) for count in (1, 2, 2, 10))
    return g.model(g.Sigmoid(heat), g.Add(scale, 1.0), offset, landmarks)


def pyramid(g, x, attend=lambda x: x):
    """From 16 channels at stride 2 to three levels of 32."""
    levels = []
    for depth in (16, 32, 32, 32):
        a, b = g.Split(g.silu(x, depth, 32, 3, 2), [16, 16], axis=1, outputs=2)
        x = g.silu(g.Concat(a, b, g.Add(b, g.silu(b, 16, 16, 3)), axis=1), 48, 32)
        levels.append(x)
    pools = [g.MaxPool(x, kernel_shape=[side] * 2, pads=[side // 2] * 4) for side in (5, 9)]
    levels[3] = attend(g.silu(g.Concat(x, *pools, axis=1), 96, 32, gain=0.7))
    for i in (2, 1):
        levels[i] = g.silu(g.Concat(g.doubled(levels[i + 1]), levels[i], axis=1), 64, 32)
    return zip(levels[1:], STRIDES, strict=True)


def focused(g):
    end = [2**63 - 1] * 2
    corners = [g.Slice(g.input, [y, x], end, [2, 3], [2, 2]) for x in (0, 1) for y in (0, 1)]
    return g.silu(g.Concat(*corners, axis=1), 12, 16, 3, gain=0.01)


def yolox(g, classes=3, decoded=False, stem=focused):
    tables = []
    for x, stride in pyramid(g, stem(g)):
        box, objectness, scores = (g.conv(x, 32, count, gain=0.3) for count in (4, 1, classes))
        if decoded:
            center, size = g.Split(box, [2, 2], axis=1, outputs=2)
            center = g.Add(center, g.grid(*g.extent(x, stride)))
            box = g.Mul(g.Concat(center, g.Exp(size), axis=1), float(stride))
        cells = [g.size[0] * g.size[1] // stride**2 if g.size else -1]
        joined = g.Concat(box, g.Sigmoid(objectness), g.Sigmoid(scores), axis=1)
        tables.append(g.reshaped(joined, [1, 5 + classes], cells))
    return g.model(g.Transpose(g.Concat(*tables, axis=2), perm=[0, 2, 1]))


def color_detector(colors, least=0.0, side=8, **metadata):
    """A YOLOX whose answers can be worked out by hand: a box of `side` on each cell of 8x8.

    A class's score is the cell's blue, green and red from 0 to 1, weighed by its row of `colors`,
    less `least`.
    """
    g, count = Graph(), len(colors)

    def cells(weights, biases):
        weights = np.multiply.outer(weights, np.ones((8, 8))) / (64 * 255)
        return g.Conv(g.input, weights, np.array(biases, float), strides=[8, 8])

    box = cells(np.zeros((4, 3)), [0.5, 0.5, np.log(side / 8), np.log(side / 8)])
    scores = [cells(np.zeros((1, 3)), [1]), cells(np.array(colors), [-least] * count)]
    joined = g.Concat(box, *(g.Clip(x, 0.0, 1.0) for x in scores), axis=1)
    return g.model(g.Transpose(g.Reshape(joined, [1, 5 + count, -1]), perm=[0, 2, 1]), **metadata)


def scrfd(g):
    levels = [x for x, _ in pyramid(g, g.silu(g.input, 3, 16, 3, 2))]

    def cells(x, count):
        x = g.Mul(g.conv(x, 32, 2 * count, gain=0.3), 1.25)
        x = g.Add(x, 1.0) if count == 4 else x
        return g.Reshape(g.Transpose(x, perm=[2, 3, 0, 1]), [-1, count])

    return g.model(
        *(g.Sigmoid(cells(x, 1)) for x in levels),
        *(cells(x, count) for count in (4, 10) for x in levels),
    )


def yolov5(g, classes=3, landmarks=0, masks=0, corners=False):
    """With `corners`, it is laid out as YOLOv8 is, and multiplies its scores by the objectness."""
    tables, parts = [], [2, 2, 1, 2 * landmarks, classes, masks]
    for features, stride in pyramid(g, g.silu(g.input, 3, 16, 6, 2, gain=2)):
        height, width = g.extent(features, stride)
        x = g.conv(features, 32, 3 * sum(parts), gain=0.5)
        x = g.Transpose(g.reshaped(x, [1, 3, sum(parts)], height, width), perm=[0, 1, 3, 4, 2])
        center, size, objectness, points, scores, mask = g.Split(x, parts, axis=4, outputs=6)
        center, size, objectness, scores = map(g.Sigmoid, (center, size, objectness, scores))
        grid = g.Transpose(g.grid(height, width), perm=[0, 2, 3, 1])
        anchors = np.array([1.0, 2, 2, 1, 3, 3]).reshape(1, 3, 1, 1, 2) * stride
        center = g.Mul(g.Add(g.Mul(center, 2.0), g.Sub(grid, 0.5)), float(stride))
        size = g.Mul(g.Pow(g.Mul(size, 2.0), 2.0), anchors)
        cells = [center, size, objectness, scores, *[mask][:masks]]
        if landmarks:
            places = g.Tile(g.Mul(grid, float(stride)), [1, 1, 1, landmarks])
            cells.insert(3, g.Add(g.Mul(points, np.tile(anchors, landmarks)), places))
        if corners:
            half = g.Div(size, 2.0)
            cells = [g.Sub(center, half), g.Add(center, half), g.Mul(objectness, scores)]
        tables.append(g.Reshape(g.Concat(*cells, axis=4), [1, -1, sum(parts) - corners]))
    table = g.Concat(*tables, axis=1)
    prototypes = [g.conv(features, 32, masks)] if masks else []
    return g.model(g.Transpose(table, perm=[0, 2, 1]) if corners else table, *prototypes)


def distances(g, classes, bins=16, keypoints=0, corners=False, attend=lambda x: x):
    """The boxes, scores and keypoints of YOLOv8 and its kin, each 1 x numbers x cells."""
    tables, centers, strides = [], [], []
    parts = [4 * bins, classes, 3 * keypoints][: 3 if keypoints else 2]
    for x, stride in pyramid(g, g.silu(g.input, 3, 16, 3, 2, gain=2), attend):
        height, width = g.extent(x, stride)
        sides = g.conv(x, 32, parts[0]) if bins > 1 else g.Add(g.conv(x, 32, 4, gain=0.3), 1.5)
        joined = g.Concat(sides, *(g.conv(x, 32, count, gain=0.5) for count in parts[1:]), axis=1)
        tables.append(g.Reshape(joined, [1, sum(parts), -1]))
        centers.append(g.Reshape(g.Add(g.grid(height, width), 0.5), [1, 2, -1]))
        fill = numpy_helper.from_array(np.array([stride], np.float16 if g.half else np.float32))
        strides.append(g.ConstantOfShape(g.Mul(height, width), value=fill))

    sides, scores, *points = g.Split(g.Concat(*tables, axis=2), parts, axis=1, outputs=len(parts))
    center, stride = g.Concat(*centers, axis=2), g.Concat(*strides, axis=0)
    if bins > 1:
        sides = g.Softmax(
            g.Transpose(g.Reshape(sides, [1, 4, bins, -1]), perm=[0, 2, 1, 3]), axis=1
        )
        weights = np.arange(bins).reshape(1, bins, 1, 1) / 8
        sides = g.ReduceSum(g.Mul(sides, weights), [1]) if corners else g.Conv(sides, weights)
        sides = g.Reshape(sides, [1, 4, -1])
    start = g.Sub(center, g.Slice(sides, [0], [2], [1]))
    end = g.Add(center, g.Slice(sides, [2], [4], [1]))
    box = [start, end] if corners else [g.Div(g.Add(start, end), 2.0), g.Sub(end, start)]
    if keypoints:
        place, seen = g.Split(g.Reshape(*points, [1, keypoints, 3, -1]), [2, 1], axis=2, outputs=2)
        place = g.Mul(g.Add(g.Mul(place, 2.0), g.Sub(center, 0.5)), stride)
        points = [g.Reshape(g.Concat(place, g.Sigmoid(seen), axis=2), [1, 3 * keypoints, -1])]
    return g.Mul(g.Concat(*box, axis=1), stride), g.Sigmoid(scores), *points


def yolov8(g, classes=3, **options):
    return g.model(
        g.Concat(*distances(g, classes, **options), axis=1),
        names=str(dict(enumerate(f"kind's {i}" for i in range(classes)))),
        task="detect",
    )


def pose(g, keypoints=17):
    return g.model(g.Concat(*distances(g, 1, keypoints=keypoints), axis=1))


def yolov6(g, classes=3):
    box, scores = distances(g, classes, bins=1)
    ones = g.Expand(1.0, g.Shape(g.Slice(box, [0], [1], [1])))
    return g.model(g.Transpose(g.Concat(box, ones, scores, axis=1), perm=[0, 2, 1]))


def end_to_end(g, best=40):
    """As YOLO26 with one class: the best cells, each as two corners, a score and a class."""
    table = g.Transpose(g.Concat(*distances(g, 1, bins=1, corners=True), axis=1), perm=[0, 2, 1])
    _, cells = g.TopK(g.Gather(table, 4, axis=2), [best], outputs=2)
    picked = g.GatherElements(table, g.Tile(g.Unsqueeze(cells, [2]), [1, 1, 5]), axis=1)
    return g.model(g.Concat(picked, np.zeros((1, best, 1)), axis=2))


def yolo11(g, classes=3):
    def attend(x):
        height, width = g.extent(x, 32)
        heads = g.reshaped(g.conv(x, 32, 64), [1, 2, 32], g.Mul(height, width))
        query, key, value = g.Split(heads, [8, 8, 16], axis=2, outputs=3)
        weights = g.Softmax(g.Mul(g.MatMul(g.Transpose(query, perm=[0, 1, 3, 2]), key), 0.35))
        mixed = g.MatMul(value, g.Transpose(weights, perm=[0, 1, 3, 2]))
        mixed, value = (g.reshaped(y, [1, 32], height, width) for y in (mixed, value))
        return g.Add(x, g.conv(g.Add(mixed, g.conv(value, 32, 32, 3, group=32)), 32, 32, gain=0.5))

    return yolov8(g, classes, attend=attend)


FAMILIES = {
    "yunet": yunet,
    "centerface": centerface,
    "scrfd": scrfd,
    "yolox": yolox,
    "yolox-decoded": partial(yolox, decoded=True),
    "yolov5": yolov5,
    "yolov5-landmarks": partial(yolov5, classes=2, landmarks=4),
    "yolov5-masks": partial(yolov5, masks=8),
    "yolov6": yolov6,
    "yolov7-corners": partial(yolov5, corners=True),
    "yolov8": yolov8,
    "yolov8-pose": pose,
    "yolov9-corners": partial(yolov8, corners=True),
    "yolo11": yolo11,
    "yolo26": partial(yolov8, bins=1),
}


def pooled(g, count):
    x = g.conv(g.Relu(g.conv(g.input, 3, 8, 3, 2)), 8, 16, 3, 2)
    x = g.Flatten(g.GlobalAveragePool(g.Relu(x)))
    return g.Gemm(x, g.noise(count, 16), g.noise(count, scale=0.1), transB=1)


def classifier(g):
    return g.model(g.Softmax(pooled(g, 7), axis=1))


def embedder(g):
    return g.model(g.Relu(pooled(g, 21)))


def columns(g):
    """1 x 16 x steps: the features of each four columns."""
    x = g.conv(g.Relu(g.conv(g.input, 3, 8, 3, 2)), 8, 16, 3, 2, gain=4)
    return g.ReduceMean(x, axes=[2], keepdims=0)


def reader(g, characters="AB#1 é"):
    """As PaddleOCR's: the blank, its characters, and a space."""
    x = g.MatMul(g.Transpose(columns(g), perm=[0, 2, 1]), g.noise(16, len(characters) + 2))
    return g.model(g.Softmax(x, axis=2), character="\n".join(characters))


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(parents=True, exist_ok=True)
    for name, make in (FAMILIES | {"end-to-end": end_to_end}).items():
        for size in (None, (64, 64)):
            model = make(Graph(half=True, size=size))
            onnx.save(model, Path(sys.argv[1], f"{name}-{bool(size)}.onnx"))
    for make in (classifier, embedder, reader):
        onnx.save(make(Graph(size=(16, 8))), Path(sys.argv[1], f"{make.__name__}.onnx"))
