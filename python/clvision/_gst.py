# SPDX-License-Identifier: LGPL-2.1-or-later
"""GStreamer's typelibs, and what the module needs around them."""

import contextlib
import ctypes
from typing import Any

import gi

# GStreamer may bring libunwind, whose functions would replace some of GCC's. The first C++
# exception in a later import, such as supervision's, could then abort the program.
with contextlib.suppress(OSError):
    ctypes.CDLL("libgcc_s.so.1", ctypes.RTLD_GLOBAL)

try:
    gi.require_versions({"Gst": "1.0", "GstVideo": "1.0", "GstCl": "1.0"})
except ValueError as missing:
    raise ImportError(f"{missing}. Set GI_TYPELIB_PATH to the folder of its typelib") from None
from gi.repository import GLib, Gst, GstCl, GstVideo

__all__ = ["Error", "GLib", "Gst", "GstCl", "GstVideo", "PipelineWarning", "launch", "to_dict"]

Gst.init([])

# An error does not wake a wait for a sample, and neither does Ctrl-C.
POLL_INTERVAL: int = Gst.SECOND // 20


class Error(RuntimeError):
    """The source cannot be read, or an element has failed."""

    __module__ = "clvision"


class PipelineWarning(UserWarning):
    """An element has a doubt, and goes on."""

    __module__ = "clvision"


def launch(line: str) -> Gst.Pipeline:
    try:
        return Gst.parse_launch_full(line, None, Gst.ParseFlags.FATAL_ERRORS)
    except GLib.Error as error:
        raise Error(error.message) from None


def to_dict(structure: Gst.Structure) -> dict[str, Any]:
    names = map(structure.nth_field_name, range(structure.n_fields()))
    values = {name: structure.get_value(name) for name in names}
    return {
        name: to_dict(value) if isinstance(value, Gst.Structure) else value
        for name, value in values.items()
    }
