#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""with-supervision.py VIDEO RESULT.mp4: gst-clvision finds and tracks, and supervision draws."""

import sys

import clvision
import supervision as sv

ELEMENTS = "cldetect model=objects ! cllktrack follow=* max-points=0"
annotator = sv.BoxCornerAnnotator(color_lookup=sv.ColorLookup.TRACK)
with sv.VideoSink(sys.argv[2], sv.VideoInfo.from_video_path(sys.argv[1])) as result:
    for frame in clvision.frames(sys.argv[1], ELEMENTS):
        found = sv.Detections(frame.boxes, confidence=frame.confidences, tracker_id=frame.tracks)
        picture = frame.image[..., ::-1].copy()  # supervision takes BGR
        result.write_frame(annotator.annotate(picture, found[frame.tracks >= 0]))
