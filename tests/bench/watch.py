#!/usr/bin/python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Processor time and memory of gst-clvision-watch for each camera, beside decoding alone.

    meson devenv -C build -w . tests/bench/watch.py quiet --cameras 8

The cameras send 1280x720 H.264 at 10 frames a second, by RTSP on the loopback interface. They show
OpenCV's vtest.avi with a sensor's noise: `busy` as it is, and `quiet` the empty street. A second
process receives and decodes the same streams at the same time, and does nothing else.
"""

import argparse
import http.client
import json
import re
import subprocess
import tempfile
import threading
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import gi

gi.require_versions({"Gst": "1.0", "GstRtspServer": "1.0"})
from gi.repository import GLib, Gst, GstRtspServer  # noqa: E402

STREET = Path(__file__).resolve().parents[2] / "build/media/vtest.avi"
SCENES = {
    "quiet": "framestep=80,tmedian=4,trim=end_frame=1,loop=-1:1,setpts=N/10/TB,",
    "busy": "",
}
CLIP = 10  # seconds, which are repeated
SETTLING = 10  # seconds
STEPS = 5
DECODE = """rtspsrc location={} protocols=tcp latency=200 buffer-mode=none ! rtph264depay
    ! h264parse ! avdec_h264 thread-type=slice ! fakevideosink sync=false """


def make_video(folder: Path, options: argparse.Namespace) -> Path:
    rate = f"{options.kilobits}k"
    for line in (
        f"""-i {STREET} -vf {SCENES[options.scene]}scale=1280:720,noise=alls=4:allf=t
        -r 10 -t {CLIP} -c:v libx264 -preset veryfast -bf 0 -g 20
        -b:v {rate} -maxrate {rate} -bufsize {rate} clip.mkv""",
        f"-stream_loop {(options.seconds + 300) // CLIP} -i clip.mkv -c copy long.mkv",
    ):
        subprocess.run(["ffmpeg", "-v", "error", *line.split()], cwd=folder, check=True)
    return folder / "long.mkv"


def serve(video: Path) -> str:
    Gst.init(None)
    factory = GstRtspServer.RTSPMediaFactory()
    factory.set_launch(f"( filesrc location={video} ! matroskademux ! rtph264pay name=pay0 )")
    server = GstRtspServer.RTSPServer(address="127.0.0.1", service="0")
    server.get_mount_points().add_factory("/street", factory)
    server.attach()
    threading.Thread(target=GLib.MainLoop().run, daemon=True).start()
    return f"rtsp://127.0.0.1:{server.get_bound_port()}/street"


def processor_seconds(pid: int) -> float:
    """Linux names a process's clock by its id."""
    return time.clock_gettime(~pid << 3 | 2)


def megabytes(pid: int) -> float:
    return int(re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1000


def count_frames(port: int) -> Counter[str]:
    link = http.client.HTTPConnection("127.0.0.1", port)
    link.request("GET", "/metrics")
    counts: Counter[str] = Counter()
    text = link.getresponse().read().decode()
    for name, count in re.findall(r"^clvision_(frames\w*)_total\S* (\d+)", text, re.M):
        counts[name] += int(count)
    return counts


def measure(pids: list[int], port: int, options: argparse.Namespace) -> None:
    time.sleep(SETTLING)
    frames = count_frames(port)
    before, memory = [*map(processor_seconds, pids)], [megabytes(pids[0])]
    for _ in range(STEPS):
        time.sleep(options.seconds / STEPS)
        memory.append(megabytes(pids[0]))
    watch, decoding = (
        100 * (processor_seconds(pid) - start) / options.seconds / options.cameras
        for pid, start in zip(pids, before, strict=True)
    )
    for name, count in count_frames(port).items():
        print(f"{name}: {(count - frames[name]) / options.seconds / options.cameras:.1f} a second")
    print(f"A camera takes {watch:.2f}% of a core, and its decoding alone {decoding:.2f}%")
    print(f"That is {watch / decoding:.2f} times as much")
    print("MB in all, over the run:", *(f"{each:.0f}" for each in memory))
    print(f"MB for decoding alone: {megabytes(pids[1]):.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("scene", choices=SCENES)
    parser.add_argument("--cameras", type=int, default=8)
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--kilobits", type=int, default=1500, help="a second, of each camera")
    parser.add_argument("--model", default="objects")
    options = parser.parse_args()

    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        url = serve(make_video(folder, options))
        zones = {"yard": {"points": [[400, 200], [1000, 200], [1000, 600], [400, 600]]}}
        camera = {"source": url, "model": options.model, "labels": ["person"], "zones": zones}
        cameras = {f"camera{i}": camera for i in range(options.cameras)}
        site = {"web": {"listen": "127.0.0.1:0"}, "cameras": cameras}
        (folder / "site.yaml").write_text(json.dumps(site))
        log = folder / "log"
        processes = []
        for line in (
            f"gst-clvision-watch {folder}/site.yaml",
            "gst-launch-1.0 -q " + DECODE.format(url) * options.cameras,
        ):
            output = stack.enter_context(log.open("a"))
            processes.append(stack.enter_context(subprocess.Popen(line.split(), stdout=output)))
            stack.callback(processes[-1].terminate)
        while log.read_text().count("watching") < options.cameras:
            if any(process.poll() is not None for process in processes):
                raise SystemExit("A process has ended")
            time.sleep(0.2)
        port = int(re.findall(r"127.0.0.1:(\d+)/", log.read_text())[0])
        measure([process.pid for process in processes], port, options)
        print("Snapshots:", log.read_text().count(": snapshot "))


if __name__ == "__main__":
    main()
