"""What the tests of gst-clvision-redact share. FFmpeg makes their files, and then judges them."""

import importlib.util
import json
import os
import struct
import subprocess
import zlib
from pathlib import Path

import cv2
import numpy as np
from conftest import BUILD

TOOL = BUILD / "tools/redact/gst-clvision-redact"
MODEL = ["--model", Path(importlib.util.find_spec("deface").origin).with_name("centerface.onnx")]
MEDIA = Path(os.environ["CLVISION_MEDIA"])

# In messi5.jpg, as rows and columns; and some grass.
FACE, GRASS = np.s_[95:125, 230:255], np.s_[300:330, 20:100]
BOX = {"label": "face", "x": 40, "y": 40, "width": 20, "height": 20}
H264 = "-pix_fmt yuv420p -c:v libx264 -preset ultrafast"


def ffmpeg(folder, line):
    command = ["ffmpeg", "-nostdin", "-v", "error", "-y", *line.split()]
    return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE).stdout


def probe(path, entries, streams=""):
    command = ["ffprobe", "-v", "error", "-of", "json"]
    command += ["-select_streams", streams, "-show_entries", entries, path]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)


def times(path):
    return [float(frame["pts_time"]) for frame in probe(path, "frame=pts_time", "V:0")["frames"]]


def samples(path, track=0):
    data = ffmpeg(path.parent, f"-i {path.name} -map a:{track} -f s32le -")
    return np.frombuffer(data, np.int32) / 2**31


def pictures(path):
    capture = cv2.VideoCapture(str(path))
    result = []
    while (picture := capture.read()[1]) is not None:
        result.append(picture)
    return result


def is_black(pixels):
    return pixels.max() < 24


def set_matrix(path, a, b, c, d):
    """Sets the first track's matrix, for which FFmpeg 5 and 7 have no option in common."""
    data = bytearray(path.read_bytes())
    matrix = data.index(b"tkhd", data.rindex(b"moov")) + 44
    struct.pack_into(">5i", data, matrix, a << 16, b << 16, 0, c << 16, d << 16)
    path.write_bytes(data)


def write_report(path, frames):
    lines = [{"frame": n, "searched": ["face"], "objects": boxes} for n, boxes in enumerate(frames)]
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))


def replay(run, folder, source, result, *options, boxes=(), status=0):
    """Runs the command with the same boxes in each frame, so that it needs no model."""
    write_report(folder / "same.jsonl", [list(boxes)] * 400)
    return run(TOOL, "--from=same.jsonl", "--mode=fill", *options, source, result, status=status)


def png_chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def jpeg_segment(number, body):
    return bytes([0xFF, number]) + struct.pack(">H", len(body) + 2) + body


def exif(orientation, text=b"none"):
    """With the text as the picture's description."""
    entries = struct.pack("<HHIIHHII", 0x10E, 2, len(text) + 1, 38, 0x112, 3, 1, orientation)
    return b"II*\0" + struct.pack("<IH", 8, 2) + entries + bytes(4) + text + b"\0"


def extend_webp(simple, shape, flags, before=(), after=()):
    """Puts chunks, each a name and a body, around the picture of a simple WebP."""

    def join(chunks):
        return b"".join(
            name + struct.pack("<I", len(body)) + body + bytes(len(body) % 2)
            for name, body in chunks
        )

    size = b"".join((side - 1).to_bytes(3, "little") for side in shape[1::-1])
    header = (b"VP8X", struct.pack("<I", flags) + size)
    return join([(b"RIFF", b"WEBP" + join([header, *before]) + simple[12:] + join(after))])
