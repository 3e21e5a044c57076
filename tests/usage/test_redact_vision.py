"""What gst-clvision-redact, and a pipeline of the same elements, find and tell of it."""

import json
import re

import cv2
import numpy as np
import onnx
import pytest
from graphs import color_detector
from redacting import BOX, FACE, GRASS, H264, MEDIA, MODEL, TOOL, ffmpeg, is_black, write_report

SPOT = np.s_[304:328, 400:424]


@pytest.fixture
def two_models(tmp_path):
    """A photo of a face and a white spot; the second model finds white cells, as class 0."""
    onnx.save(color_detector([[1 / 3] * 3]), tmp_path / "w")
    picture = cv2.imread(str(MEDIA / "messi5.jpg"))
    picture[SPOT] = 255
    cv2.imwrite(str(tmp_path / "in.png"), picture)
    return [*MODEL, "--model=w", "--threshold=0.6", "--mode=fill", "in.png", "out.png"]


@pytest.mark.parametrize("labels", [[], ["--labels=0,Face"]])
def test_every_model_is_used(run, tmp_path, two_models, labels):
    run(TOOL, *labels, *two_models)
    result = cv2.imread(str(tmp_path / "out.png"))

    assert is_black(result[FACE])
    assert is_black(result[SPOT])
    assert not is_black(result[GRASS])


@pytest.mark.parametrize(("labels", "cause"), [("0", "such as face"), ("0,face,dog", '"dog"')])
def test_labels_that_leave_a_model_or_a_class_out_are_refused(run, two_models, labels, cause):
    assert cause in run(TOOL, "--labels", labels, *two_models, status=1).stderr


def test_a_long_stretch_of_doubts_is_a_few_short_spans_with_the_worst_first(run, tmp_path):
    ffmpeg(tmp_path, f"-f lavfi -i color=white:160x120:10:30 {H264} in.mp4")
    frames = [[BOX | {"track": number // 3, "confidence": 0.5}] for number in range(300)]
    frames[200].append(BOX | {"track": 999, "width": 60, "height": 60})
    write_report(tmp_path / "boxes.jsonl", frames)
    summary = run(TOOL, "--from=boxes.jsonl", "in.mp4", "out.mp4").stdout
    spans = np.array(re.findall(r"0:(\S+) to 0:(\S+)", summary), float)

    assert len(spans) == 5
    assert spans[0, 0] <= 20 <= spans[0, 1]
    assert "#999" in summary.splitlines()[2]
    assert (np.diff(spans) < 2.3).all()


def test_a_pipeline_searches_in_the_mirror_and_keeps_the_landmarks_in_order(run, tmp_path):
    line = f"""filesrc location={MEDIA}/messi5.jpg ! jpegdec ! imagefreeze num-buffers=3
        ! cldetect model={MODEL[1]} ! clreport ! clredact ! fakesink"""
    lines = run("gst-launch-1.0", "-q", *line.split()).stdout.splitlines()
    _, mirrored, plain = (
        max(json.loads(line)["objects"], key=lambda found: found["confidence"]) for line in lines
    )

    assert plain["confidence"] != mirrored["confidence"]
    assert np.allclose(plain["landmarks"], mirrored["landmarks"], atol=4)
    assert mirrored["landmarks"][0][0] < mirrored["landmarks"][1][0]
