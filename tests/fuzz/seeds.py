# SPDX-License-Identifier: LGPL-2.1-or-later
"""Writes small files of one reader's kind, in every syntax: seeds.py READER FOLDER."""

import base64
import io
import json
import struct
import sys
import zipfile
from pathlib import Path
from typing import Any

Tree = dict[str, Any]


def matrix(rows: int, cols: int, dt: str, data: list[float]) -> Tree:
    return {"rows": rows, "cols": cols, "dt": dt, "data": data}


def as_xml(value: Any) -> str:
    if isinstance(value, dict):
        return "".join(f"<{key}>{as_xml(item)}</{key}>\n" for key, item in value.items())
    if not isinstance(value, list):
        return str(value)
    if isinstance(value[0], (dict, list)):
        return "".join(f"<_>{as_xml(item)}</_>" for item in value)
    return " ".join(map(str, value))


def as_yaml(value: Any, indent: str = "\n") -> str:
    if isinstance(value, dict):
        return "".join(
            f"{indent}{key}: {as_yaml(item, indent + '  ')}" for key, item in value.items()
        )
    return json.dumps(value)


def in_every_syntax(*trees: Tree) -> list[bytes]:
    return [
        text.encode()
        for tree in trees
        for text in (
            f'<?xml version="1.0"?><!-- a --><opencv_storage>{as_xml(tree)}</opencv_storage>',
            f"%YAML:1.0\n---\na: &a [.Nan, {{b: c}}]\nb: *a{as_yaml(tree)}\n",
            f"// a\n{json.dumps(tree)}",
        )
    ]


def npy(shape: str, data: bytes, kind: str = "<f4", by_columns: bool = False) -> bytes:
    header = f"{{'descr': '{kind}', 'fortran_order': {by_columns}, 'shape': {shape}, }}\n".encode()
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + data


def npz(**arrays: bytes) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, array in arrays.items():
            archive.writestr(f"{name}.npy", array)
    return file.getvalue()


def cascades() -> list[bytes]:
    def cascade(kind: str, nodes: list[float], leaves: list[float], feature: Tree) -> Tree:
        tree = {"internalNodes": nodes, "leafValues": leaves}
        stages = [{"stageThreshold": -1, "weakClassifiers": [tree]}]
        return {
            "c": {
                "featureType": kind,
                "width": 9,
                "height": 9,
                "stages": stages,
                "features": [feature],
            }
        }

    haar = {"rects": [[3, 0, 4, 3, -1], [4, 1, 2, 1, 2]], "tilted": 1}
    root = {"feature": haar, "threshold": 0.5, "left_val": 1, "right_node": 1}
    last = {"feature": haar, "threshold": 0.5, "left_val": 1, "right_val": 2}
    return in_every_syntax(
        cascade("HAAR", [0, 1, 0, 0.5, -1, -2, 0, 0.25], [1, 2, 3], haar),
        cascade("LBP", [0, -1, 0, *range(8)], [1, 2], {"rect": [0, 0, 3, 3]}),
        {
            "c": {
                "size": [9, 9],
                "stages": [{"trees": [[root, last], [last]], "stage_threshold": 1}],
            }
        },
    )


def hog_models() -> list[bytes]:
    descriptor: Tree = {key: [8, 8] for key in ("winSize", "blockSize", "blockStride", "cellSize")}
    descriptor |= {
        "nbins": 18,
        "winSigma": 4,
        "L2HysThreshold": 0.2,
        "gammaCorrection": 1,
        "nlevels": 64,
        "SVMDetector": list(range(19)),
    }
    svm = {
        "svmType": "C_SVC",
        "kernel": {"type": "LINEAR"},
        "var_count": 3,
        "class_labels": matrix(2, 1, "i", [-1, 1]),
        "support_vectors": [[1, 2, 3], [4, 5, 6]],
        "decision_functions": [{"sv_count": 2, "rho": 1, "alpha": [1, -1], "index": [1, 0]}],
    }
    return [*in_every_syntax({"hog": descriptor}, {"svm": svm}), b"# a\n1.5f, -2e-3\n3 4\n"]


def calibrations() -> list[bytes]:
    k = matrix(3, 3, "d", [500, 0, 320, 0, 500, 240, 0, 0, 1])
    d = matrix(1, 5, "d", [0.1, 0.2, 0, 0, 0])
    r = [[1, 0, 0], [0, 1, 0], [0, 0, 1]]
    kalibr = {
        "camera_model": "pinhole",
        "intrinsics": [500, 500, 320, 240],
        "distortion_model": "equidistant",
        "distortion_coeffs": [1, 2, 3, 4],
        "resolution": [640, 480],
    }
    named = {
        "fx": 500,
        "fy": 500,
        "principal_point": [320, 240],
        "size": "640x480",
        "distortion": {"radial": [1, 2], "p1": 0.1, "k3": 2},
    }
    pair = {"K1": k, "D1": d, "K2": k, "D2": d, "R2": r, "P2": k}
    roi = {"x_offset": 8, "y_offset": 4, "width": 320, "height": 240}
    return [
        *in_every_syntax(
            pair | {"image_width": 640, "image_height": 480, "roi": roi, "binning_x": 2},
            {"cam0": kalibr, "cam1": kalibr},
            {"cameras": [named, named], "fisheye": 0},
            {"lens_model": "Wide", "crop": 1, "fisheye_params": {"K": k, "D": [1, 2, 3, 4]}},
            {"fx": 500, "fy": 500, "ppx": 320, "ppy": 240, "model": 4, "coeffs": d, "wh": [64, 48]},
            {"K": k, "RadialDistortion": [1, 2], "ImageSize": [480, 640], "Skew": 0},
            {"K_00": k, "D_00": d, "R_00": r, "S_rect_00": [600, 400], "P_rect_00": k},
        ),
        b"# a\n2 RADIAL 640 480 500 320 240 .1 .2\n1 OPENCV_FISHEYE 64 48 50 50 32 24 1 2 3 4\n",
        npz(
            mtx=npy("(3, 3)", struct.pack("<9f", *k["data"])),
            dist=npy("(1, 5)", struct.pack(">5d", *d["data"]), ">f8", by_columns=True),
            model=npy("()", "radtan".encode("utf-32-le"), "<U6"),
        ),
    ]


def maps() -> list[bytes]:
    floats = struct.pack("<16f", *range(16))
    packed = base64.b64encode(b"2f".ljust(24) + floats)
    return [
        *in_every_syntax(
            {"map_x": matrix(4, 4, "f", [0.5] * 16), "map_y": matrix(4, 4, "f", [1.5] * 16)},
            {"map1": matrix(1, 2, "2s", [1, 2, 3, 4]), "map2": matrix(1, 2, "w", [33, 1023])},
        ),
        b"m:\n  sizes: [2, 4, 2]\n  dt: f\n  data: !!binary " + packed,
        npy("(2, 4, 2)", floats),
        npy("(4, 4)", floats) * 2,
        npz(map_x=npy("(4, 4)", floats), map_y=npy("(4, 4)", floats, by_columns=True)),
        b"PIEH" + struct.pack("<2i", 4, 2) + floats,
        b"P5\n2 1\n65535\n\0\1\0\2" * 2,
        b"P2\n# a\n2 1\n65535\n1 2\n" * 2,
    ]


def reports() -> list[bytes]:
    box = {"id": 0, "label": "a", "x": 1, "y": 2.5, "width": 3, "height": 4, "confidence": None}
    more = {"track": 1, "parent": 0, "carried": True, "zones": ["z"], "landmarks": [[1, 2]]}
    event = {"type": "leave", "name": "z", "track": 1, "seconds": 1.5, "occupancy": 0}
    frame = {"pts": 0.1, "source": "s", "width": 64, "height": 48, "searched": ["a"]}
    lists = {"objects": [box, box | more], "points": [{"id": 1, "x": 2}], "events": [event]}
    frame["camera"] = {"motion": [1] * 9, "correction": [0.5] * 9, "cut": True}
    table = (
        "frame,pts,searched,kind,id,label,x,y,width,height,track,carried,landmarks,type\r\n"
        '0,0.1,a|b,object,0,"a,""b",1,2,3,4,1,true,1|2,\n1,,,none\n0,,,point,1\n2,,,event,,,,,,,1,,,end'
    )
    return [
        "".join(json.dumps({"frame": i} | frame | lists) + "\n" for i in (0, 1, 1, 0)).encode(),
        table.encode(),
        b"frame,kind,x,y,width,height,motion,correction\n0,camera,,,," + b",1|0|0|0|1|0|0|0|1" * 2,
        ("\ufefftitle\n" + table.replace(",", ";")).encode(),
        b"# det\n1,-1,4.5,5,9,9,0.9,-1,-1,-1\n2,1,4,5,9,9,1,2,1\n1,2,4,5,9,9,0,1,1\n",
        b"1,1,4,5,9,9\n# clreport run 1\n1,1,4,5,9,9\n2,1,4,5,9,9\n",
        b"# frame x1 y1 x2 y2 class_id score\n0 0.1 0.2 0.5 0.5 2 0.9\n",
        b";frame_id;cx;cy;w;h;name;tracker_id\n0;0;1.234,5;1.234;9;9,5;car;1\n1;1;;;;;;\n",
        b"frame,name,box\n0,car,\"{'x1': 1, 'y1': 2, 'x2': 3, 'y2': 4}\"\n",
        b"frame,kind,x,y,width,height,track,run\n0,object,1,2,3,4,1,a\n0,none,,,,,,b\n",
        b'{"frame":0,"run":"a","objects":[]}\n{"fr\n{"frame":0,"run":"b","objects":[]}\n',
    ]


if __name__ == "__main__":
    readers = {"cascade": cascades, "hog": hog_models, "calibration": calibrations, "map": maps}
    readers["report"] = reports
    folder = Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    for index, seed in enumerate(readers[sys.argv[1]]()):
        (folder / f"seed-{index}").write_bytes(seed)
