#!/usr/bin/env python3
"""Times cldetect beside PyTorch with cuDNN on an NVIDIA GPU, in milliseconds for a frame.

Models are exported to FOLDER if it lacks them. bench-networks must be on the PATH."""

import argparse
import re
import statistics
import subprocess
from pathlib import Path
from typing import Any

import torch
import yolos
from ultralytics import YOLO

STREAMS = (1, 32)
ROUNDS, REPLAYS = 5, 20


def time_peer(model: Any, batch: int, size: tuple[int, int]) -> float:
    """The bare network at its fastest: fused, 16 bits, channels last, replayed as a CUDA graph."""
    frames = torch.rand(batch, 3, *size, device="cuda").half()
    frames = frames.contiguous(memory_format=torch.channels_last)
    graph = torch.cuda.CUDAGraph()
    for _ in range(3):
        model(frames)
    with torch.cuda.graph(graph):
        model(frames)

    times = []
    for _ in range(ROUNDS):
        start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        start.record()
        for _ in range(REPLAYS):
            graph.replay()
        end.record()
        end.synchronize()
        times.append(start.elapsed_time(end) / REPLAYS / batch)
    return float(statistics.median(times))


def time_ours(path: Path, size: tuple[int, int]) -> list[float]:
    """From a 1080p frame of NV12 on the device to its boxes."""
    command = [
        "bench-networks",
        f'cldetect model="{path}"',
        "1080" if size[0] == size[1] else "1920",
        "1080",
        "0",
        *map(str, STREAMS),
    ]
    printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return [float(time) for time in re.findall(r"([\d.]+) ms", printed)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder

    torch.set_grad_enabled(False)
    torch.backends.cudnn.benchmark = True
    print(torch.cuda.get_device_name(), "with PyTorch", torch.__version__)
    for name, size in yolos.SIZES.items():
        if name in yolos.TRAINED:
            continue
        if not (folder / f"{name}.onnx").exists():
            yolos.export(name, folder.resolve() / f"{name}.onnx")
        model = YOLO(f"{name}.yaml").model.eval().fuse(verbose=False)
        model = model.cuda().half().to(memory_format=torch.channels_last)
        peer = [time_peer(model, batch, size) for batch in STREAMS]
        for count, theirs, ours in zip(
            STREAMS, peer, time_ours(folder / f"{name}.onnx", size), strict=True
        ):
            print(
                f"{name}, {count:2} at once: cldetect {ours:.3f}, cuDNN {theirs:.3f}, "
                f"{theirs / ours:.2f} times as fast",
                flush=True,
            )


if __name__ == "__main__":
    main()
