"""A small graph for each operator, and random compositions of them.

usage: operators.py FOLDER    writes the former, as seeds for the fuzzer
"""

import sys
from pathlib import Path

import numpy as np
import onnx
from graphs import Graph


def chain(g, x):
    """A CPU takes these a row at a time."""
    x = g.Relu(g.conv(g.conv(x, 19, 19, 3, group=19), 19, 40))
    x = g.MaxPool(g.Relu(g.conv(x, 40, 40, 5, group=40)), kernel_shape=[3, 3], pads=[1] * 4)
    return g.silu(g.conv(g.conv(x, 40, 16, 3, 2), 16, 16, 3, group=16), 16, 7)


def pyramid_step(g, x):
    """The joins and the enlarged pictures here need no copies."""
    low = g.doubled(g.conv(x, 19, 16, 3, 2))
    a, b = g.Split(g.conv(g.Relu(low), 16, 32), [16, 16], axis=1, outputs=2)
    joined = g.conv(g.Concat(low, a, b, b, a, axis=1), 80, 9)
    mixed = [g.silu(g.Concat(*pair, axis=1), 25, 16) for pair in ((low, joined), (joined, low))]
    return g.Add(g.conv(g.Add(*mixed), 16, 16, 3, group=16), low)


def space_to_depth(g, x):
    x = g.conv(g.doubled(x), 19, 5, 3)
    starts = ([1, 0], [0, 0], [1, 1], [0, 1])
    parts = [g.Slice(x, start, [999, 999], [3, 2], [2, 2]) for start in starts]
    return g.Conv(g.Concat(*parts, axis=1), g.noise(9, 20, 2, 3), pads=[1, 0, 0, 2], strides=[1, 2])


def pyramid_pooling(g, x):
    sides = ([3, 3], [5, 5], [9, 7], [3, 9], [13, 13])
    pools = [g.MaxPool(x, kernel_shape=side, pads=[n // 2 for n in side * 2]) for side in sides]
    return g.Concat(g.Relu(pools[0]), *pools[1:], axis=1)


def nested_joins(g, x):
    inner = g.Concat(g.conv(x, 19, 16), g.conv(x, 19, 5), axis=1)
    return g.conv(g.Concat(x, inner, g.Relu(inner), x, axis=1), 80, 9, 3)


def reused_before_activation(g, x):
    y = g.conv(x, 19, 19)
    return g.Add(g.Add(g.Relu(y), y), g.Mul(y, g.Sigmoid(y)))


def products(g, x):
    rows = g.Reshape(x, [1, 1, 19, -1])
    return g.MatMul(g.MatMul(rows, g.Transpose(rows, perm=[0, 1, 3, 2])), g.noise(2, 19, 5))


def positive(g, x):
    return g.Add(g.Abs(x), 0.5)


def rows(g, x):
    """Pixels x 19."""
    return g.Transpose(g.Reshape(x, [19, -1]))


def padded(g, x, pads=(2, 1, 1, 2), fill=0.0, mode="constant"):
    return g.Pad(x, [0, 0, *pads[:2], 0, 0, *pads[2:]], fill, mode=mode)


def expanded_as_pytorch_does(g, x):
    wanted = [2, -1, -1, -1]
    return g.Expand(x, g.Where(g.Equal(wanted, [-1]), [1] * 4, wanted))


def resized(scales, mode, placing, rounding="floor"):
    settings = {"coordinate_transformation_mode": placing, "nearest_mode": rounding}
    return lambda g, x: g.Resize(x, "", [1.0, 1, *scales], mode=mode, **settings)


def logic(g, x):
    a, b = np.arange(-9, 10).reshape(19, 1, 1), np.array([-4])
    halves = g.Div(g.Cast(a, to=1), 2.0)
    truth = g.Not(g.Cast(g.Mod(a, b), to=9))
    rounded = g.Where(g.Greater(a, b), g.Floor(halves), g.Ceil(g.Clip(halves, -3.5)))
    whole = g.Add(g.Mod(a, b), g.Cast(g.Less(a, b), to=7))
    return g.Sum(x, g.Cast(truth, to=1), rounded, g.Cast(whole, to=1))


ROUNDINGS = ("floor", "ceil", "round_prefer_floor", "round_prefer_ceil")
FUNCTIONS = ["Erf", "Exp", "HardSigmoid", "HardSwish", "LeakyRelu", "Softplus", "Tanh"]
OF_POSITIVES = ["Log", "Reciprocal", "Sqrt"]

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
    "conv-dilated": lambda g, x: g.conv(x, 19, 21, 3, dilations=[2, 3], pads=[2, 3, 2, 3]),
    "conv-same": lambda g, x: g.Conv(
        x, g.noise(5, 19, 4, 3), auto_pad="SAME_LOWER", strides=[1, 2]
    ),
    "conv-padded-past-its-window": lambda g, x: g.conv(x, 19, 4, pads=[1, 0, 2, 1]),
    "conv-of-one-dimension": lambda g, x: g.Conv(
        g.Reshape(x, [1, 19, -1]), g.noise(4, 19, 3), pads=[2, 1], strides=[2]
    ),
    "groups-of-few": lambda g, x: g.Relu(g.conv(g.conv(x, 19, 12), 12, 9, 3, group=3)),
    "groups-of-vectors": lambda g, x: g.Relu(g.conv(g.conv(x, 19, 64), 64, 32, 3, group=8)),
    "groups-of-one": lambda g, x: g.conv(x, 19, 38, 3, 2, group=19),
    "depthwise-dilated": lambda g, x: g.conv(
        x, 19, 19, 3, group=19, dilations=[2, 2], pads=[2] * 4
    ),
    "pool-dilated": lambda g, x: g.MaxPool(
        x, kernel_shape=[3, 3], dilations=[2, 1], pads=[2, 1] * 2
    ),
    "pool-across-channels": lambda g, x: g.MaxPool(
        g.Unsqueeze(padded(g, x), [0]), kernel_shape=[1, 3, 3], strides=[2, 1, 2]
    ),
    "average": lambda g, x: g.AveragePool(padded(g, x), kernel_shape=[2, 3], strides=[2, 1]),
    **{
        f"average-{counts}-{ceil}": lambda g, x, counts=counts, ceil=ceil: g.AveragePool(
            x,
            kernel_shape=[3, 4],
            strides=[2, 3],
            pads=[1, 2, 1, 1],
            count_include_pad=counts,
            ceil_mode=ceil,
        )
        for counts in (0, 1)
        for ceil in (0, 1)
    },
    "pad-before-conv": lambda g, x: g.conv(padded(g, x, (0, 0, 1, 1)), 19, 8, 3, 2),
    "pad-of-ones-before-conv": lambda g, x: g.conv(padded(g, x, (1, 1, 1, 1), 1.0), 19, 8, 3),
    "pad-of-zeros-before-pool": lambda g, x: g.MaxPool(padded(g, x), kernel_shape=[3, 3]),
    "pad-of-infinity-before-pool": lambda g, x: g.MaxPool(
        padded(g, x, fill=-np.inf), kernel_shape=[3, 3]
    ),
    "pad-channels": lambda g, x: g.Pad(x, [0, 2, 0, 0, 0, -3, 0, 0], 0.5),
    "pad-edge-and-reflect": lambda g, x: padded(g, padded(g, x, mode="edge"), mode="reflect"),
    **{
        f"{mode}-{placing}": resized([4, 2], "nearest", placing, mode)
        for mode in ROUNDINGS
        for placing in ("half_pixel", "asymmetric")
    },
    **{
        f"linear-{placing}": resized([1.5, 2.25], "linear", placing)
        for placing in ("half_pixel", "asymmetric", "align_corners")
    },
    "resize-to-a-size": lambda g, x: g.Resize(
        x, "", "", [1, 19, 1, 8], mode="linear", coordinate_transformation_mode="pytorch_half_pixel"
    ),
    "resize-down": lambda g, x: g.Resize(padded(g, x), "", [1.0, 1, 0.5, 0.25]),
    **{
        name.lower(): lambda g, x, name=name: getattr(g, name)(g.Mul(x, 2.0))
        for name in [*FUNCTIONS, "Abs", "Neg", "Dropout"]
    },
    **{
        name.lower(): lambda g, x, name=name: getattr(g, name)(positive(g, x))
        for name in OF_POSITIVES
    },
    "activations-of-constants": lambda g, x: g.Sum(
        x, *(getattr(g, name)(abs(g.noise(19, 1, 1)) + 0.1) for name in FUNCTIONS + OF_POSITIVES)
    ),
    "clip": lambda g, x: g.Add(g.Clip(g.conv(x, 19, 19), -0.5, 1.0), g.Clip(x, "", 0.25)),
    "slopes": lambda g, x: g.HardSigmoid(g.LeakyRelu(x, alpha=0.3), alpha=0.7, beta=0.1),
    "prelu": lambda g, x: g.PRelu(x, g.noise(19, 1, 1)),
    "max-and-min": lambda g, x: g.Max(g.Min(x, g.conv(x, 19, 1)), -1.0, g.noise(19, 1, 1)),
    "global-pools": lambda g, x: g.Mul(g.Add(x, g.GlobalAveragePool(x)), g.GlobalMaxPool(x)),
    "reduce-mean": lambda g, x: g.ReduceMean(x, axes=[1, -1], keepdims=0),
    "reduce-sum": lambda g, x: g.Add(g.ReduceSum(x, [2]), g.ReduceSum(x, noop_with_empty_axes=1)),
    "reduce-max": lambda g, x: g.Add(g.ReduceMax(x, axes=[1]), g.ReduceMax(x, keepdims=0)),
    "reduce-l2": lambda g, x: g.ReduceL2(x, axes=[1]),
    "log-softmax": lambda g, x: g.LogSoftmax(g.Mul(x, 50.0), axis=1),
    "instance-normalization": lambda g, x: g.InstanceNormalization(
        x, g.noise(19), g.noise(19), epsilon=0.1
    ),
    "layer-normalization": lambda g, x: g.LayerNormalization(rows(g, x), g.noise(19), g.noise(19)),
    "gemm": lambda g, x: g.Gemm(
        g.Flatten(g.GlobalMaxPool(x)), g.noise(70, 19), g.noise(70), transB=1
    ),
    "gemm-of-all-kinds": lambda g, x: g.Gemm(
        g.Flatten(x, axis=2), g.noise(19, 5), g.noise(1), transA=1, alpha=0.5, beta=2.0
    ),
    "gemm-of-two-results": lambda g, x: g.Gemm(rows(g, x), g.Relu(rows(g, x)), transA=1, alpha=0.1),
    "product-with-a-matrix": lambda g, x: g.MatMul(
        g.Transpose(x, perm=[0, 3, 2, 1]), g.noise(19, 40)
    ),
    "product-with-a-vector": lambda g, x: g.MatMul(g.Transpose(x, perm=[0, 2, 3, 1]), g.noise(19)),
    "slice-backwards": lambda g, x: g.Slice(x, [-2], [-99], [1], [-1]),
    "constant": lambda g, x: g.Add(x, g.Constant(value_float=2.5)),
    "tile": lambda g, x: g.Tile(x, [1, 2, 1, 3]),
    "expand": expanded_as_pytorch_does,
    "logic": logic,
    "products": products,
    "chain": chain,
    "pyramid-step": pyramid_step,
    "space-to-depth": space_to_depth,
    "pyramid-pooling": pyramid_pooling,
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
    "old-linear-upsample": lambda g, x: g.Upsample(x, [1.0, 1, 2, 3], mode="linear"),
    "old-clip": lambda g, x: g.Clip(x, min=0.0, max=0.5),
    "old-pad": lambda g, x: g.Pad(x, pads=[0, 0, 1, 0, 0, 0, 0, 2], value=2.0),
    "old-softmax": lambda g, x: g.Softmax(x, axis=2),
}

NEW_OPERATORS = {
    "gelu": lambda g, x: g.Gelu(x),
    "mish": lambda g, x: g.Mish(g.Mul(x, 9.0)),
    "resize-with-axes": lambda g, x: g.Resize(x, "", [3.0, 2], axes=[3, -2]),
    "pad-with-axes": lambda g, x: g.Pad(x, [1, 2], 0.0, [-1]),
    "reduce-mean-with-an-input": lambda g, x: g.ReduceMean(x, [2, 3]),
    "split-evenly": lambda g, x: g.Split(x, axis=1, num_outputs=3, outputs=3)[2],
}

BY_OPSET = {9: OLD_OPERATORS, 17: OPERATORS, 20: NEW_OPERATORS}


def models(seed, **options):
    for opset, cases in BY_OPSET.items():
        for name, make in cases.items():
            g = Graph(seed, opset, **options)
            yield name, g.model(make(g, g.conv(g.input, 3, 19)))


def compose(g, steps):
    """Random layers. Each takes any earlier picture, so results are shared, skipped and joined."""
    random = g.random

    def pick(*choices):
        return choices[random.integers(len(choices))]

    def window(side):
        pads = [int(pad) for pad in random.integers(0, side, 2)]
        return {"pads": pads + [side - 1 - pad for pad in pads]}

    def convolve(x, depth):
        group = pick(1, 1, depth, *(n for n in (2, 4) if depth % n == 0))
        filters, side = (
            group * pick(1, 1, 3, 8, 16, 21) if group < 9 else depth,
            pick(1, 1, 2, 3, 5),
        )
        return g.conv(x, depth, filters, side, group=group, gain=1, **window(side)), filters

    def activate(x, depth):
        name = pick("Relu", "Sigmoid", "HardSwish", "HardSigmoid", "LeakyRelu", "Tanh", "Erf")
        y = getattr(g, name)(x)
        return g.Mul(x, y) if "Sigmoid" in name and pick(0, 1) else y, depth

    def scale(x, depth):
        constant = pick(g.noise(depth, 1, 1), g.noise(1))
        return getattr(g, pick("Add", "Mul", "Sub", "Max"))(*[x, constant][:: pick(1, -1)]), depth

    def pool(x, depth):
        side = pick(2, 3, 5)
        return pick(g.MaxPool, g.AveragePool)(x, kernel_shape=[side] * 2, **window(side)), depth

    def down_and_up(x, depth):
        size = g.Concat([1, depth], g.Slice(g.Shape(x), [2], [4]), axis=0)
        return g.Resize(g.conv(x, depth, depth, 3, 2, gain=1), "", "", size, mode="linear"), depth

    def excite(x, depth):
        return g.Mul(x, g.Sigmoid(g.conv(g.GlobalAveragePool(x), depth, depth))), depth

    def add(x, depth):
        return g.Add(x, pick(*(y for y, own in pictures if own == depth))), depth

    def join(x, depth):
        y, more = pick(*pictures)
        return (g.Concat(x, y, axis=1), depth + more) if depth + more < 100 else (x, depth)

    def cut(x, depth):
        start = pick(0, depth // 2, int(random.integers(depth)))
        end = pick(depth, int(random.integers(start, depth)) + 1)
        return g.Slice(x, [start], [end], [1]), end - start

    def shuffle(x, depth):
        groups = g.Concat([1, 2 - depth % 2, -1], g.Slice(g.Shape(x), [2], [4]), axis=0)
        return g.Reshape(g.Transpose(g.Reshape(x, groups), perm=[0, 2, 1, 3, 4]), g.Shape(x)), depth

    def mix_last(x, depth):
        y = g.MatMul(g.Transpose(x, perm=[0, 2, 3, 1]), g.noise(depth, 18, scale=depth**-0.5))
        return g.Transpose(pick(g.Softmax, g.Relu)(y), perm=[0, 3, 1, 2]), 18

    layers = [convolve] * 4 + [activate] * 3 + [add, join] * 2
    layers += [scale, pool, down_and_up, excite, cut, shuffle, mix_last]
    pictures = [(g.input, 3)]
    for _ in range(steps):
        pictures.append(pick(*layers)(*pick(pictures[-1], pictures[-1], pick(*pictures))))
    ends = [pictures[-1], pick(*pictures[1:]), pick(*pictures[1:])]
    return g.model(*(g.Identity(x) for x, _ in ends))


if __name__ == "__main__":
    for name, model in models(1, half=True):
        onnx.save(model, Path(sys.argv[1], f"{name}.onnx"))
