"""The tree is laid out as docs/architecture.md says."""

import graphlib
import json
import re
import subprocess
from collections import defaultdict

from conftest import BUILD, TOP

# From the ground up. A family may include those before it.
FAMILIES = """math cl formats/tree formats/calibration formats/map formats/model meta
include/gst/cl picture draw geometry report publish net flow motion detect infer stabilize track
redact base gst"""

FILES = {
    path.name: path
    for top in ("common", "kernels", "gst")
    for path in (TOP / top).rglob("*")
    if path.suffix in (".c", ".h", ".cl")
}
INCLUDES = [
    (path, FILES[name])
    for path in FILES.values()
    for name in re.findall(r'^#include "(.+)"', path.read_text(), re.MULTILINE)
    if name in FILES
]


def rank(path):
    return FAMILIES.split().index("/".join(path.parent.relative_to(TOP).parts[1:]) or "gst")


def test_no_include_runs_upward():
    assert len(INCLUDES) > 200
    assert [(a.name, b.name) for a, b in INCLUDES if rank(b) > rank(a)] == []


def test_no_files_include_each_other_in_a_circle():
    def unit(path):
        """A file and its headers, unless one declares types for the whole library."""
        if path.suffix == ".cl" or "GST_CL_API " in path.read_text():
            return path.name
        return path.name if path.name == "gstclprivate.h" else path.stem.removesuffix("private")

    needs = defaultdict(set)
    for a, b in INCLUDES:
        if unit(a) != unit(b):
            needs[unit(a)].add(unit(b))
    assert len(list(graphlib.TopologicalSorter(needs).static_order())) > 50


def calls(commands):
    """For each source file, the files whose functions its object code uses."""
    objects = {c["output"]: c["file"].split("/")[-1] for c in commands}
    listing = subprocess.check_output(["nm", "-Ag", *objects], cwd=BUILD, text=True)
    symbols = [(objects[o], *rest) for o, *rest in re.findall(r"(.+):.* (\w) (\w+)", listing)]
    homes = {name: file for file, kind, name in symbols if kind == "T"}
    callees = defaultdict(set)
    for file, kind, name in symbols:
        if kind == "U" and name in homes:
            callees[file].add(homes[name])
    return callees


def test_no_files_call_each_other_in_a_circle():
    commands = json.loads((BUILD / "compile_commands.json").read_text())
    callees = calls(c for c in commands if c["output"].startswith(("common/", "gst/")))

    assert "gstclprogram.c" in callees["gstclqueue.c"]
    assert len(list(graphlib.TopologicalSorter(callees).static_order())) > 100


def test_no_two_types_share_a_name():
    """A type without the prefix belongs to one file, as a static function does."""
    endings = r"^(?:\} |typedef [^;{(]* \**|typedef [^;{(]*\(\*|G_DECLARE_\w+ \(\s*)(GstCl\w+)[;,)]"
    homes = defaultdict(set)
    for path in FILES.values():
        for name in re.findall(endings, path.read_text(), re.MULTILINE):
            homes[name].add(path.name)

    assert len(homes) > 150
    assert {name: files for name, files in homes.items() if len(files) > 1} == {}


def test_gst_holds_an_element_a_file():
    for path in (TOP / "gst").glob("gst*"):
        assert path.read_text().count("GST_ELEMENT_REGISTER_DEFINE") == 1, path
