#!/usr/bin/python3
"""Prints what a build promises to pipelines and programs, a fact a line.

    tests/release/describe.py SOURCE BUILD > tests/release/VERSION.txt

A release adds its file here, and tests/usage/test_release.py holds later builds to every line.
What the headers declare under GST_CL_PRIVATE_API is no promise, and is left out.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gi

gi.require_versions({"Gst": "1.0"})
from gi.repository import GObject, Gst  # noqa: E402

# Every key and message appears: objects with and without parents, tracks, carried boxes, lost
# points, and motion that starts and stops.
BUSY_PIPELINE = (
    "videotestsrc pattern=ball num-buffers=12 ! video/x-raw,width=128,height=96,framerate=10/1"
    " ! clgmg name=gmg init-frames=2 min-area=20 ! clhog within=motion min-height=16"
    " hit-threshold=-9 min-neighbors=0 scale-factor=2 interval=2"
    " ! cllktrack follow=* max-points=8 predict=true"
    " max-round-trip=0.001 ! clreport location={0}/jsonl source=s wall-clock=true"
    " post-messages=true ! clreport location={0}/csv format=csv"
    " ! clreport location={0}/mot format=mot ! fakesink"
)
# The rest: landmarks, the camera's motion, zones, and every type of event.
COUNTING_PIPELINE = (
    "videotestsrc num-buffers=12 ! video/x-raw,width=128,height=96,framerate=10/1"
    " ! clreplay location={0}/walk ! clzones lines=door=64,0,64,96 loiter=0.2"
    " zones=hall=30,0,128,0,128,96,30,96 ! clreport location={0}/jsonl append=true ! fakesink"
)


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def describe_property(element: Any, spec: Any) -> Iterator[str]:
    kind = spec.value_type
    yield f"is {kind.name}"
    for flag, word in [
        (GObject.ParamFlags.WRITABLE, "writable"),
        (Gst.PARAM_CONTROLLABLE, "controllable"),
        (Gst.PARAM_MUTABLE_PLAYING, "mutable while playing"),
    ]:
        if spec.flags & flag:
            yield f"is {word}"
    if kind.name == "GstValueArray":
        yield f"defaults to {Gst.util_get_object_array(element, spec.name)[1].n_values} members"
    elif kind.is_a(GObject.TYPE_ENUM):
        value = element.get_property(spec.name)
        yield f"defaults to {value.value_nick}"
        for number, member in value.__enum_values__.items():
            yield f"has {member.value_nick}={number}"
    elif spec.flags & GObject.ParamFlags.WRITABLE:
        yield f"defaults to {element.get_property(spec.name)!r}"
    if hasattr(spec, "minimum"):
        yield f"takes from {spec.minimum!r} to {spec.maximum!r}"


def describe_elements() -> Iterator[str]:
    for factory in Gst.Registry.get().get_feature_list_by_plugin("clvision"):
        name, element = factory.get_name(), factory.create()
        yield f"element {name}"
        for pad in element.pads:
            for caps in pad.get_pad_template_caps().to_string().split("; "):
                formats = re.search(r"format=\(string\){ (.*?) }", caps)
                for word in formats[1].split(", ") if formats else [caps.split(",")[0]]:
                    yield f"pad {name} {pad.name} takes {word}"
        for spec in element.list_properties():
            if spec.owner_type.name.startswith("GstCl"):
                for fact in describe_property(element, spec):
                    yield f"property {name} {spec.name} {fact}"
        owner = element.__gtype__
        while owner.name.startswith("GstCl"):
            for signal in GObject.signal_list_names(owner):
                query = GObject.signal_query(signal, owner)
                yield f"signal {name} {signal} has {len(query.param_types)} parameters"
            owner = owner.parent


def describe_library(source: Path, build: Path, folder: Path) -> Iterator[str]:
    installed = json.loads(output_of("meson", "introspect", "--installed", build))
    headers = [Path(path) for path in installed if path.endswith(".h")]
    text = "".join(path.read_text() for path in headers)
    text = re.sub(r"/\*.*?\*/|#ifdef GST_CL_PRIVATE_API.*?#endif", "", text, flags=re.DOTALL)

    symbols = output_of("nm", "-D", "--defined-only", build / "common/libgstclvision-1.0.so.0")
    for symbol in set(re.findall(r" T (\w+)", symbols)) & set(re.findall(r"\w+", text)):
        yield f"symbol {symbol}"
    for header in headers:
        yield f"header {header.name}"
    for function in re.findall(r"^GST_CL_API ([^;]+);", text, re.MULTILINE):
        yield "function " + re.sub(r"\s+", " ", function).replace("( ", "(")
    for macro in re.findall(r"^#define (?!GST_CL_API )(GST_\w+ .*)", text, re.MULTILINE):
        yield f"macro {macro}"

    program = "#include <gst/cl/cl.h>\n#include <stdio.h>\nint main (void) {\n"
    for body, struct in re.findall(r"typedef struct {(.*?)} (\w+);", text, re.DOTALL):
        program += f'printf ("struct {struct} has %zu bytes\\n", sizeof ({struct}));\n'
        for kind, fields in re.findall(r"^ +((?:const )?\w+ \*?)([a-z][^;]*);", body, re.MULTILINE):
            for field in fields.split(", "):
                program += (
                    f'printf ("struct {struct} has {kind}{field} at %zu\\n",'
                    f" offsetof ({struct}, {field.split('[')[0]}));\n"
                )
    (folder / "layout.c").write_text(program + "}\n")
    flags = output_of("pkg-config", "--cflags", "gstreamer-1.0").split()
    flags += [f"-I{source}/common/{part}" for part in ("cl", "include", "meta")]
    output_of("cc", *flags, folder / "layout.c", "-o", folder / "layout")
    yield from output_of(folder / "layout").splitlines()


def describe_commands(build: Path) -> Iterator[str]:
    for command in build.glob("tools/*/gst-clvision-*"):
        if command.is_file():
            for option in re.findall(r"^  (?:-\w, )?(--[\w-]+)", output_of(command, "-h"), re.M):
                yield f"command {command.name} takes {option}"


def keys_of(value: Any, path: str) -> Iterator[str]:
    if isinstance(value, list):
        for member in value:
            yield from keys_of(member, path)
    elif isinstance(value, dict):
        for key, member in value.items():
            yield f"{path} {key}"
            yield from keys_of(member, f"{path} {key}")


def structures_of(description: str) -> list[Any]:
    """Runs a pipeline. Returns its element messages, and the stats of the element named gmg."""
    pipeline = Gst.parse_launch(description)
    pipeline.set_state(Gst.State.PLAYING)
    kinds = Gst.MessageType.ELEMENT | Gst.MessageType.EOS | Gst.MessageType.ERROR
    structures = []
    while True:
        message = pipeline.get_bus().timed_pop_filtered(Gst.CLOCK_TIME_NONE, kinds)
        if message.type != Gst.MessageType.ELEMENT:
            break
        structures.append(message.get_structure().copy())
    if gmg := pipeline.get_by_name("gmg"):
        structures.append(gmg.props.stats)
    pipeline.set_state(Gst.State.NULL)
    return structures


def write_walk(path: Path) -> None:
    """A report of one person who walks from left to right."""
    identity = [1, 0, 0, 0, 1, 0, 0, 0, 1]
    camera = {"motion": identity, "correction": identity, "cut": True}
    person = {"label": "person", "y": 30, "width": 8, "height": 20, "track": 1}
    with path.open("w") as file:
        for frame in range(12):
            objects = [person | {"x": 10 * frame, "landmarks": [[10 * frame + 4, 34]]}]
            line = {"frame": frame, "searched": ["person"], "objects": objects, "camera": camera}
            print(json.dumps(line), file=file)


def describe_reports(folder: Path) -> Iterator[str]:
    write_walk(folder / "walk")
    structures = structures_of(BUSY_PIPELINE.format(folder))
    structures += structures_of(COUNTING_PIPELINE.format(folder))

    for fields in structures:
        for name in map(fields.nth_field_name, range(fields.n_fields())):
            yield f"structure {fields.get_name()} has {fields.get_field_type(name).name} {name}"
    for line in (folder / "jsonl").read_text().splitlines():
        yield from keys_of(json.loads(line), "json")
    for index, column in enumerate((folder / "csv").read_text().split()[0].split(",")):
        yield f"csv column {index} is {column}"
    yield f"mot has {len((folder / 'mot').read_text().split()[0].split(','))} columns"


def main(source: str, build: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["GST_PLUGIN_PATH"] = f"{build}/gst"
        device = os.environ.pop("GST_CL_DEVICE", "")
        Gst.init(None)
        facts = {*describe_library(Path(source), Path(build), Path(folder))}
        facts |= {*describe_commands(Path(build)), *describe_elements()}
        os.environ["GST_CL_DEVICE"] = device
        print(*sorted({*facts, *describe_reports(Path(folder))}), sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
