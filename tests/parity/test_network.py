"""Each operator, and each family's graph, gives onnxruntime's raw outputs."""

import os
import shlex
import subprocess

import cv2
import networks
import numpy as np
import onnx
import pytest
from graphs import FAMILIES, Graph
from pipelines import video

# CLVISION_SIMULATOR is a command, such as oclgrind, to run it under.
RUNNER = [
    *shlex.split(os.getenv("CLVISION_SIMULATOR", "")),
    os.environ["CLVISION_BUILD"] + "/tests/run-network",
]


def compare(folder, models, tensor, halves=False):
    """Returns the bytes of each one's arena."""
    height, width = tensor.shape[2:]
    paths = [folder / f"{name}.onnx" for name in models]
    for path, model in zip(paths, models.values(), strict=True):
        onnx.save(model, path)
        tensor.tofile(f"{path}.in")
    sizes = subprocess.check_output(
        [*RUNNER, "float16" if halves else "float32", str(width), str(height), *paths], text=True
    )

    for path, model in zip(paths, models.values(), strict=True):
        expected = networks.run(networks.session(model), tensor)
        ends = np.cumsum([output.size for output in expected])
        *found, rest = np.split(np.fromfile(f"{path}.out", np.float32), ends)
        assert rest.size == 0, path.stem
        for ours, theirs in zip(found, expected, strict=True):
            # A score that is next to nothing everywhere is mere rounding in onnxruntime.
            tolerance = (1e-2 if halves else 1e-4) * max(np.ptp(theirs), 0.01)
            np.testing.assert_allclose(ours, theirs.ravel(), 0, tolerance, err_msg=path.stem)
    return [int(size) for size in sizes.split()]


def noise(width, height):
    return np.random.default_rng(7).normal(size=(1, 3, height, width)).astype(np.float32)


def chain(g, x):
    """A CPU takes these a row at a time."""
    x = g.Relu(g.conv(g.conv(x, 19, 19, 3, group=19), 19, 40))
    x = g.MaxPool(g.Relu(g.conv(x, 40, 40, 5, group=40)), kernel_shape=[3, 3], pads=[1] * 4)
    return g.silu(g.conv(g.conv(x, 40, 16, 3, 2), 16, 16, 3, group=16), 16, 7)


def nested_joins(g, x):
    inner = g.Concat(g.conv(x, 19, 16), g.conv(x, 19, 5), axis=1)
    return g.conv(g.Concat(x, inner, g.Relu(inner), x, axis=1), 80, 9, 3)


def reused_before_activation(g, x):
    y = g.conv(x, 19, 19)
    return g.Add(g.Add(g.Relu(y), y), g.Mul(y, g.Sigmoid(y)))


def products(g, x):
    rows = g.Reshape(x, [1, 1, 19, -1])
    return g.MatMul(g.MatMul(rows, g.Transpose(rows, perm=[0, 1, 3, 2])), g.noise(2, 19, 5))


# Each gets a picture of 19 channels.
OPERATORS = {
    "conv-1x1": lambda g, x: g.conv(x, 19, 37),
    "conv-1x1-stride-2": lambda g, x: g.conv(x, 19, 1, 1, 2),
    "conv-3x3": lambda g, x: g.silu(x, 19, 33, 3),
    "conv-3x3-stride-2": lambda g, x: g.Relu(g.conv(x, 19, 16, 3, 2)),
    "conv-6x6-of-the-input": lambda g, x: g.conv(g.input, 3, 17, 6, 2, pads=[2, 2, 3, 3]),
    "conv-uneven": lambda g, x: g.Conv(x, g.noise(5, 19, 2, 3), pads=[1, 0, 0, 2], strides=[3, 1]),
    "conv-deep": lambda g, x: g.conv(g.conv(x, 19, 131), 131, 6, 3, 2),
    "conv-residual": lambda g, x: g.Relu(g.Add(x, g.silu(x, 19, 19, 3))),
    "depthwise-3x3": lambda g, x: g.Relu(g.conv(x, 19, 19, 3, group=19)),
    "depthwise-3x3-stride-2": lambda g, x: g.silu(x, 19, 19, 3, 2, group=19),
    "depthwise-7x7": lambda g, x: g.Add(g.conv(x, 19, 19, 7, group=19), x),
    "depthwise-of-one": lambda g, x: g.Sigmoid(g.conv(g.conv(x, 19, 1), 1, 1, 3)),
    "conv-transpose": lambda g, x: g.ConvTranspose(
        x, g.noise(19, 5, 2, 2), g.noise(5), strides=[2, 2]
    ),
    "pool-2x2": lambda g, x: g.MaxPool(x, kernel_shape=[2, 2], strides=[2, 2], ceil_mode=1),
    "pool-13x13": lambda g, x: g.MaxPool(x, kernel_shape=[13, 13], pads=[6] * 4),
    "batch-normalization": lambda g, x: g.BatchNormalization(
        x, g.noise(19), g.noise(19), g.noise(19), abs(g.noise(19)), epsilon=0.01
    ),
    "resize": lambda g, x: g.conv(g.doubled(x), 19, 3, 3),
    "resize-by-three": lambda g, x: g.Resize(x, "", [1.0, 1, 3, 1]),
    "sigmoid-far-out": lambda g, x: g.Sigmoid(g.Mul(x, 300.0)),
    "silu-far-out": lambda g, x: g.silu(x, 19, 19, gain=300),
    "add": lambda g, x: g.Add(g.noise(19, 1, 1), x),
    "sub": lambda g, x: g.Sub(g.conv(x, 19, 1), x),
    "mul": lambda g, x: g.Mul(x, g.Identity(x)),
    "div": lambda g, x: g.Div(x, g.Add(g.Relu(x), 0.5)),
    "pow": lambda g, x: g.Add(g.Pow(x, 2.0), g.Pow(g.Sigmoid(x), 1.5)),
    "concat-down-and-across": lambda g, x: g.Concat(*[g.Concat(x, g.Relu(x), axis=2)] * 2, axis=-1),
    "split": lambda g, x: g.conv(g.Split(x, [2, 16, 1], axis=1, outputs=3)[1], 16, 16, 3, group=16),
    "slice": lambda g, x: g.conv(g.Slice(x, [-18, 0], [99, 99], [1, 3], [3, 2]), 6, 4, 3),
    "gather": lambda g, x: g.Add(g.Gather(x, [4, -1], axis=1), g.Gather(x, 2, axis=1)),
    "transpose": lambda g, x: g.Reshape(g.Transpose(x, perm=[0, 3, 1, 2]), [0, -1]),
    "softmax-of-channels": lambda g, x: g.Softmax(g.Mul(x, 30.0), axis=1),
    "softmax-of-rows": lambda g, x: g.Softmax(g.Unsqueeze(g.Squeeze(x, [0]), [1])),
    "shapes": lambda g, x: g.Add(g.grid(*g.extent(x, 1)), g.conv(x, 19, 2)),
    "products": products,
    "chain": chain,
    "nested-joins": nested_joins,
    "reused-before-activation": reused_before_activation,
}

# These have attributes that became inputs later, or meant something else.
OLD_OPERATORS = {
    "old-upsample": lambda g, x: g.Upsample(x, [1.0, 1, 2, 2]),
    "old-slice": lambda g, x: g.Slice(x, starts=[3], ends=[-2], axes=[1]),
    "old-split": lambda g, x: g.Unsqueeze(
        g.Split(x, split=[9, 10], axis=1, outputs=2)[1], axes=[0]
    ),
    "old-softmax": lambda g, x: g.Softmax(x, axis=2),
}


@pytest.mark.parametrize("width, height", [(1, 1), (11, 3), (2, 23), (37, 19), (131, 70)])
def test_operators(tmp_path, width, height):
    models = {}
    for opset, cases in ((17, OPERATORS), (9, OLD_OPERATORS)):
        for name, make in cases.items():
            g = Graph(seed=width, opset=opset)
            models[name] = g.model(make(g, g.conv(g.input, 3, 19)))
    compare(tmp_path, models, noise(width, height))


@pytest.mark.parametrize("size", [None, (160, 96)], ids=["dynamic", "fixed"])
@pytest.mark.parametrize("half", [False, True], ids=["float32", "float16"])
def test_families(tmp_path, size, half):
    models = {name: make(Graph(size=size, half=half)) for name, make in FAMILIES.items()}
    compare(tmp_path, models, noise(160, 96))


def test_sixteen_bits_are_near(tmp_path):
    models = {name: make(Graph()) for name, make in FAMILIES.items()}
    compare(tmp_path, models, noise(64, 32), halves=True)


def test_memory_is_not_the_sum_of_the_layers(tmp_path):
    g = Graph()
    x = g.conv(g.input, 3, 32)
    for _ in range(30):
        x = g.Add(x, g.conv(g.Relu(x), 32, 32, gain=0.1))
    [size] = compare(tmp_path, {"deep": g.model(x)}, noise(40, 30))
    assert size <= 3.1 * 32 * 40 * 30 * 4


@pytest.mark.parametrize("path", networks.trained_models(), ids=lambda path: path.name)
def test_trained_models(tmp_path, path):
    model = onnx.load(path)
    declared = [dim.dim_value for dim in model.graph.input[0].type.tensor_type.shape.dim[:1:-1]]
    size = declared if min(declared) > 32 else (352, 224)
    tensor = cv2.dnn.blobFromImage(video("Megamind.avi", 1, 40)[0], size=size)
    compare(tmp_path, {path.stem: model}, tensor / 255 if "yolov" in path.name else tensor)
