# SPDX-License-Identifier: LGPL-2.1-or-later
"""Times cldetect on a CPU, from an NV12 frame to boxes, against OpenVINO's bare network.

Ultralytics' models are exported to FOLDER if it lacks them. They have seeded random weights, which
take as long as trained ones. yolox_nano.onnx and yolov5n_fp16.onnx must be there already.
"""

import argparse
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir
from pathlib import Path
from statistics import median
from typing import Any

Job = Callable[[], object]

# The height and width of the pixels that both sides search.
SIZES = {
    "yolox_nano": (256, 416),
    "yolov5n_fp16": (384, 640),
    "yolov8n": (384, 640),
    "yolo11n": (384, 640),
    "yolov8s": (384, 640),
    "yolo11s": (384, 640),
    "yolov8m": (384, 640),
    "yolov9s": (320, 320),
}
TRAINED = ("yolox_nano", "yolov5n_fp16")
YOLOV5_CHANNELS = 255
TURN_SECONDS = 0.1


def export(name: str, path: Path) -> None:
    os.environ["YOLO_OFFLINE"] = "true"
    import torch
    from ultralytics import YOLO

    torch.manual_seed(1)
    yolo = YOLO(f"{name}.yaml")

    # Without statistics, the numbers would fade to nothing from layer to layer. Equal biases would
    # be merged by the exporter.
    for layer in yolo.model.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1.0
            torch.nn.init.uniform_(layer.weight, 0.2, 0.4)
            torch.nn.init.uniform_(layer.bias, 0.0, 1.0)
    with torch.no_grad():
        yolo.model.train()(torch.rand(1, 3, *SIZES[name]))
    yolo.model.eval()
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        shutil.move(yolo.export(format="onnx", imgsz=SIZES[name], simplify=True), path)


def with_openvino(path: Path, threads: int, precision: str | None) -> Job:
    # It would report its use to its makers.
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    import numpy as np
    import openvino as ov

    core = ov.Core()
    model = core.read_model(path)
    if path.stem == "yolov5n_fp16":
        # Its tail is fixed to a square, so it ends at its last convolutions.
        reshaped = [op.input_value(0) for op in model.get_ops() if op.get_type_name() == "Reshape"]
        heads = [x for x in reshaped if list(x.shape)[1:2] == [YOLOV5_CHANNELS]]
        model = ov.Model(heads, model.get_parameters())
    model.reshape([1, 3, *SIZES[path.stem]])

    settings: dict[str, object] = {"INFERENCE_NUM_THREADS": threads, "ENABLE_CPU_PINNING": False}
    if precision:
        settings["INFERENCE_PRECISION_HINT"] = precision
    request = core.compile_model(model, "CPU", settings).create_infer_request()
    pixels = request.get_input_tensor().data
    pixels[:] = np.random.default_rng(1).random(pixels.shape)
    return lambda: request.infer(share_outputs=True)


def with_cldetect(gst: Any, path: Path) -> tuple[Job, Any]:
    height, width = SIZES[path.stem]
    caps = f"video/x-raw,format=NV12,width={1080 if width == height else 1920},height=1080"
    pipeline = gst.parse_launch(
        f"videotestsrc num-buffers=1 ! {caps} ! appsink name=picture "
        f"appsrc name=source caps={caps},framerate=30/1 format=time "
        f"! cldetect name=detector device=cpu size={width} "
        "! appsink name=sink sync=false async=false"
    )
    source, sink = pipeline.get_by_name("source"), pipeline.get_by_name("sink")
    pipeline.get_by_name("detector").set_property("model", str(path))
    pipeline.set_state(gst.State.PLAYING)

    def pull(element: Any) -> Any:
        return element.emit("try-pull-sample", 60 * gst.SECOND) or sys.exit(
            f"{path}: the pipeline failed; GST_DEBUG=2 says why"
        )

    frame = pull(pipeline.get_by_name("picture")).get_buffer()

    def job() -> object:
        source.emit("push-buffer", frame)
        return pull(sink)

    return job, pipeline


def time_turn(job: Job, clock: Callable[[], float]) -> float:
    """The median of its calls, in milliseconds. The first one only fills the caches."""
    times: list[float] = []
    job()
    while sum(times) < TURN_SECONDS or len(times) < 3:
        start = clock()
        job()
        times.append(clock() - start)
    return 1000 * median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("models", nargs="*", metavar="MODEL", help=", ".join(SIZES))
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument(
        "--threads", type=int, default=1, help="one is timed by processor time, more by the clock"
    )
    parser.add_argument("--precision", help="OpenVINO's, such as f32; otherwise its default")
    args = parser.parse_args()
    if unknown := set(args.models) - set(SIZES):
        parser.error(f"no such model: {', '.join(unknown)}")

    paths = [args.folder.resolve() / f"{name}.onnx" for name in args.models or SIZES]
    for path in (path for path in paths if not path.exists()):
        if path.stem in TRAINED:
            parser.error(f"{path} is missing")
        export(path.stem, path)

    os.environ["POCL_MAX_PTHREAD_COUNT"] = str(args.threads)
    import gi

    gi.require_version("Gst", "1.0")
    from gi.repository import Gst

    clock = time.process_time if args.threads == 1 else time.perf_counter
    print("model         OpenVINO ms  ours ms  ratio (least to most)")
    for path in paths:
        peer = with_openvino(path, args.threads, args.precision)
        Gst.init(None)
        ours, pipeline = with_cldetect(Gst, path)
        rounds = [(time_turn(peer, clock), time_turn(ours, clock)) for _ in range(args.rounds)]
        pipeline.set_state(Gst.State.NULL)

        theirs, own = (median(side) for side in zip(*rounds, strict=True))
        ratios = [first / second for first, second in rounds]
        print(
            f"{path.stem:13} {theirs:11.1f} {own:8.1f} {median(ratios):6.2f}"
            f" ({min(ratios):.2f} to {max(ratios):.2f})",
            flush=True,
        )


if __name__ == "__main__":
    main()
