"""Each operator, and each family's graph, gives onnxruntime's raw outputs."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import cv2
import networks
import numpy as np
import onnx
import operators
import pytest
from graphs import FAMILIES, Graph
from pipelines import video

# CLVISION_SIMULATOR is a command, such as oclgrind, to run it under.
RUNNER = [
    *shlex.split(os.getenv("CLVISION_SIMULATOR", "")),
    os.environ["CLVISION_BUILD"] + "/tests/run-network",
]


def compare(folder, models, tensor, precision="float32", tolerance=1e-4, references=None):
    """Returns the bytes of each one's arena. onnxruntime runs the `references`, if any."""
    height, width = tensor.shape[2:]
    paths = [folder / f"{name}.onnx" for name in models]
    for path, model in zip(paths, models.values(), strict=True):
        onnx.save(model, path)
        tensor.tofile(f"{path}.in")
    sizes = subprocess.check_output(
        [*RUNNER, precision, str(width), str(height), *paths], text=True
    )

    for path, model in zip(paths, (references or models).values(), strict=True):
        expected = networks.run(networks.session(model), tensor)
        ends = np.cumsum([output.size for output in expected])
        *found, rest = np.split(np.fromfile(f"{path}.out", np.float32), ends)
        assert rest.size == 0, path.stem
        for ours, theirs in zip(found, expected, strict=True):
            # A score that is next to nothing everywhere is mere rounding in onnxruntime.
            most = tolerance * max(np.ptp(theirs), 0.01)
            np.testing.assert_allclose(ours, theirs.ravel(), 0, most, err_msg=path.stem)
    return [int(size) for size in sizes.split()]


def noise(width, height):
    return np.random.default_rng(7).normal(size=(1, 3, height, width)).astype(np.float32)


@pytest.mark.parametrize("width, height", [(1, 1), (11, 3), (2, 23), (37, 19), (131, 70)])
def test_operators(tmp_path, width, height):
    models = dict(operators.models(seed=width))
    compare(tmp_path, models, noise(width, height))


def test_every_row_of_the_table_has_a_graph():
    table = (Path(__file__).parents[2] / "common/net/gstclnetonnxtable.c").read_text()
    tested = {node.op_type for node in FAMILIES["yolov8"](Graph()).graph.node}
    for make in (make for cases in operators.BY_OPSET.values() for make in cases.values()):
        g = Graph()
        make(g, g.input)
        tested |= {node.op_type for node in g.nodes}
    assert set(re.findall(r'^  { "(\w+)"', table, re.MULTILINE)) == tested


@pytest.mark.parametrize("seed", range(int(os.getenv("CLVISION_SEEDS", "3"))))
def test_random_graphs(tmp_path, seed):
    width, height = (int(side) for side in np.random.default_rng(seed).integers(1, 40, 2))
    models = {f"random-{i}": operators.compose(Graph(seed=[seed, i]), 24) for i in range(25)}
    compare(tmp_path, models, noise(width, height))


@pytest.mark.parametrize("size", [None, (160, 96)], ids=["dynamic", "fixed"])
@pytest.mark.parametrize("half", [False, True], ids=["float32", "float16"])
def test_families(tmp_path, size, half):
    models = {name: make(Graph(size=size, half=half)) for name, make in FAMILIES.items()}
    compare(tmp_path, models, noise(160, 96))


def test_sixteen_bits_are_near(tmp_path):
    models = {name: make(Graph()) for name, make in FAMILIES.items()}
    compare(tmp_path, models, noise(64, 32), "float16", 1e-2)


# Depth, filters, window, strides, dilations and pads. The last two do not fit one patch.
ROUNDED = [
    (32, 16, (1, 1), (1, 1), (1, 1), (0, 0, 0, 0)),
    (49, 33, (1, 1), (3, 2), (1, 1), (0, 0, 0, 0)),
    (16, 48, (3, 3), (1, 1), (1, 1), (1, 1, 1, 1)),
    (17, 17, (3, 3), (2, 2), (1, 1), (0, 1, 1, 0)),
    (40, 20, (2, 5), (3, 3), (1, 1), (1, 4, 0, 2)),
    (24, 16, (3, 2), (2, 1), (3, 4), (5, 0, 2, 3)),
    (16, 16, (7, 7), (4, 2), (1, 1), (3, 3, 3, 3)),
    (700, 16, (3, 3), (1, 1), (1, 1), (1, 1, 1, 1)),
    (530, 18, (3, 3), (2, 2), (1, 1), (1, 1, 1, 1)),
]


def convolution(depth, filters, window, strides, dilations, pads, rounds):
    """Its input is whole numbers, so both sides round the very same ones."""
    g = Graph()
    x = g.Conv(g.input, g.noise(depth, 3, 1, 1, scale=9).round())
    factors = [g.Relu(x), g.noise(filters, depth, *window, scale=1e-3)]
    if rounds:
        factors = [g.Cast(g.Cast(f, to=onnx.TensorProto.BFLOAT16), to=g.type()) for f in factors]
    y = g.Conv(*factors, g.noise(filters), strides=strides, dilations=dilations, pads=pads)
    other = g.Conv(
        g.input,
        g.noise(filters, 3, *window, scale=0.01),
        strides=strides,
        dilations=dilations,
        pads=pads,
    )
    return g.model(g.Add(g.Mul(y, g.Sigmoid(y)), other) if depth % 2 else g.Relu(g.Add(y, other)))


@pytest.mark.parametrize("width, height", [(4, 3), (101, 22)])
def test_a_cpus_bfloat16_rounds_the_factors_and_nothing_else(tmp_path, monkeypatch, width, height):
    monkeypatch.setenv("GST_CL_EMULATE", "cpu")
    monkeypatch.setenv("GST_CL_MATRIX_UNITS", "emulated")
    models, references = (
        {f"rounded-{i}": convolution(*case, rounds) for i, case in enumerate(ROUNDED)}
        for rounds in (False, True)
    )
    compare(tmp_path, models, (noise(width, height) * 30).round(), "float16", 1e-5, references)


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
    size = [side if side > 32 else usual for side, usual in zip(declared, (352, 224), strict=True)]
    tensor = cv2.dnn.blobFromImage(video("Megamind.avi", 1, 40)[0], size=size)
    takes_bytes = re.search("centerface|yolox|yunet", path.name)
    compare(tmp_path, {path.stem: model}, tensor if takes_bytes else tensor / 255)
