"""ResNet-18 as an ONNX graph, with timm's trained weights from the model hub.

usage: resnet.py FILE
"""

import sys

import onnx
from graphs import Graph
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file


def resnet18(g, weights):
    def unit(x, conv, norm, stride):
        filters = weights[f"{conv}.weight"]
        x = g.Conv(x, filters, strides=[stride] * 2, pads=[filters.shape[-1] // 2] * 4)
        parts = ("weight", "bias", "running_mean", "running_var")
        return g.BatchNormalization(x, *(weights[f"{norm}.{part}"] for part in parts))

    x = g.Relu(unit(g.input, "conv1", "bn1", 2))
    x = g.MaxPool(x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for block in (f"layer{layer}.{i}" for layer in range(1, 5) for i in range(2)):
        shrinks = f"{block}.downsample.0.weight" in weights
        y = g.Relu(unit(x, f"{block}.conv1", f"{block}.bn1", 1 + shrinks))
        if shrinks:
            x = unit(x, f"{block}.downsample.0", f"{block}.downsample.1", 2)
        x = g.Relu(g.Add(x, unit(y, f"{block}.conv2", f"{block}.bn2", 1)))
    x = g.Flatten(g.GlobalAveragePool(x))
    return g.model(g.Gemm(x, weights["fc.weight"], weights["fc.bias"], transB=1))


if __name__ == "__main__":
    trained = load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors"))
    onnx.save(resnet18(Graph(size=(224, 224)), trained), sys.argv[1])
