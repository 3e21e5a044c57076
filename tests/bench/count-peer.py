#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""count-peer.py VIDEO YOLOX.onnx X1,Y1,X2,Y2 LABELS: prints the number of crossings.

It is the usual script: OpenCV reads, onnxruntime detects, and supervision tracks and counts. It
writes no tables and no pictures."""

import sys

import cv2
import numpy as np
import onnxruntime
import supervision as sv

CLASSES = ["person", "bicycle", "car", "motorcycle", "airplane", "bus", "train", "truck"]
THRESHOLD, OVERLAP, PADDING = 0.1, 0.45, 114  # ByteTrack also uses weak boxes


def main(video: str, model: str, line: str, labels: str) -> None:
    options = onnxruntime.SessionOptions()
    # Waiting threads would otherwise be counted as work.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = onnxruntime.InferenceSession(model, options)
    [entry] = session.get_inputs()
    side = entry.shape[2]
    grids = [(np.mgrid[: side // step, : side // step], step) for step in (8, 16, 32)]
    cells = np.concatenate([grid[::-1].reshape(2, -1).T for grid, _ in grids])
    strides = np.concatenate([np.full((grid[0].size, 1), step) for grid, step in grids])
    wanted = [CLASSES.index(label) for label in labels.split(",")]

    x1, y1, x2, y2 = map(int, line.split(","))
    anchors = [sv.Position.BOTTOM_CENTER]
    counter = sv.LineZone(sv.Point(x1, y1), sv.Point(x2, y2), triggering_anchors=anchors)
    tracker = sv.ByteTrack(frame_rate=sv.VideoInfo.from_video_path(video).fps)

    for frame in sv.get_video_frames_generator(video):
        scale = side / max(frame.shape[:2])
        small = cv2.resize(frame, None, fx=scale, fy=scale)
        square = np.full((side, side, 3), PADDING, np.uint8)
        square[: small.shape[0], : small.shape[1]] = small
        [[rows]] = session.run(None, {entry.name: cv2.dnn.blobFromImage(square)})

        near = np.flatnonzero(rows[:, 4] > THRESHOLD)
        classes = rows[near, 5:].argmax(1)
        scores = rows[near, 4] * rows[near, 5 + classes]
        centres = (rows[near, :2] + cells[near]) * strides[near]
        halves = np.exp(rows[near, 2:4]) * strides[near] / 2
        boxes = np.hstack([centres - halves, centres + halves]) / scale
        found = sv.Detections(boxes, confidence=scores, class_id=classes)
        found = found[(scores > THRESHOLD) & np.isin(classes, wanted)]
        counter.trigger(tracker.update_with_detections(found.with_nms(OVERLAP, True)))
    print(counter.in_count + counter.out_count)


if __name__ == "__main__":
    main(*sys.argv[1:])
