# SPDX-License-Identifier: LGPL-2.1-or-later
"""Whether a file is shorter than it states. GStreamer ends such a video without an error."""

import struct
from pathlib import Path
from typing import BinaryIO

MATROSKA = b"\x1a\x45\xdf\xa3"


def end_of_mp4(file: BinaryIO) -> int:
    """Phones append data that is no box, so only the boxes of media count."""
    start = end = 0
    while len(header := file.read(16)) == 16:
        size, kind, large_size = struct.unpack(">I4sQ", header)
        size = large_size if size == 1 else size
        if size < 8 or not kind.isalnum():
            break
        start = file.seek(min(start + size, 2**40))
        end = start if kind in (b"mdat", b"moof", b"moov") else end
    return end


def end_of_avi(file: BinaryIO) -> int:
    """A recorder that cannot go back to the header leaves all bits of the size set."""
    end = 0
    while (header := file.read(8)).startswith(b"RIFF") and header[4:] != b"\xff" * 4:
        end = file.seek(end + 8 + int.from_bytes(header[4:], "little"))
    return end


def end_of_matroska(file: BinaryIO) -> int:
    """Passes over two elements: the header and the segment."""
    for _ in range(2):
        first = file.read(5)[4:]
        if first in (b"", b"\0"):
            return 0
        length = 9 - first[0].bit_length()
        unknown = 2 ** (7 * length) - 1
        size = int.from_bytes(first + file.read(length - 1), "big") & unknown
        if size == unknown:
            return 0
        file.seek(min(file.tell() + size, 2**40))
    return file.tell()


def is_cut_short(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(12)
        file.seek(0)
        if start[4:8] == b"ftyp":
            end = end_of_mp4(file)
        elif start[8:] == b"AVI ":
            end = end_of_avi(file)
        else:
            end = end_of_matroska(file) if start.startswith(MATROSKA) else 0
    return end > path.stat().st_size
