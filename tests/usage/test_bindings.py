"""The GstCl typelib, from Python."""

import ctypes
import gc
import os
import resource

import cv2
import gi
import numpy as np
import pytest

# The loader read LD_LIBRARY_PATH before conftest.py set it.
ctypes.CDLL(os.environ["CLVISION_BUILD"] + "/common/libgstclvision-1.0.so.0")
gi.require_versions({"Gst": "1.0", "GstVideo": "1.0", "GstCl": "1.0"})
from gi.repository import GLib, Gst, GstCl, GstVideo  # noqa: E402

Gst.init(None)


def fill(record, **fields):
    for name, value in fields.items():
        setattr(record, name, value)
    return record


def new_object(**fields):
    unset = dict.fromkeys(["id", "parent", "track"], GstCl.NO_ID)
    return fill(GstCl.Object(), **unset | fields)


def last_sample(line):
    pipeline = Gst.parse_launch(f"{line} ! appsink name=sink sync=false")
    pipeline.set_state(Gst.State.PLAYING)
    assert pipeline.get_state(Gst.CLOCK_TIME_NONE)[0] == Gst.StateChangeReturn.SUCCESS
    samples = list(iter(lambda: pipeline.get_by_name("sink").emit("pull-sample"), None))
    pipeline.set_state(Gst.State.NULL)
    return samples[-1]


def contents(buffer, dtype=np.uint8):
    return np.frombuffer(buffer.extract_dup(0, buffer.get_size()), dtype)


def test_a_bare_buffer_has_nothing():
    buffer = Gst.Buffer.new()
    assert GstCl.buffer_get_objects(buffer) == []
    assert GstCl.buffer_get_points(buffer) == []
    assert GstCl.buffer_get_searches(buffer) == []
    assert GstCl.buffer_get_mask(buffer) == (None, False)
    assert GstCl.buffer_get_descriptors(buffer)[0] is None
    assert GstCl.buffer_map_to_source(buffer, 1, 2) == (False, 1, 2)


def test_the_cameras_motion_is_two_lists():
    sample = last_sample(
        "videotestsrc num-buffers=1 ! video/x-raw,width=80,height=40 ! clstabilize"
    )
    found, camera = GstCl.buffer_get_camera_motion(sample.get_buffer())
    assert found
    assert camera.cut
    assert camera.motion == [1, 0, 0, 0, 1, 0, 0, 0, 1]
    assert camera.correction == pytest.approx([1.25, 0, -9.875, 0, 1.25, -4.875, 0, 0, 1])
    assert not GstCl.buffer_get_camera_motion(Gst.Buffer.new())[0]


def test_lists_outlive_their_buffer():
    buffer = Gst.Buffer.new()
    GstCl.buffer_set_objects(
        buffer, [new_object(label=f"café {i}", x=i, height=9, track=2**40 + i) for i in range(50)]
    )
    GstCl.buffer_set_points(buffer, [fill(GstCl.Point(), id=i, x=i / 4) for i in range(50)])
    GstCl.buffer_mark_search(buffer, "car", True, 0)
    GstCl.buffer_mark_search(buffer, "face", False, 0)
    objects = GstCl.buffer_get_objects(buffer)
    points = GstCl.buffer_get_points(buffer)
    searches = GstCl.buffer_get_searches(buffer)
    del buffer
    gc.collect()
    _reused = [bytearray(b"\xff" * size) for size in range(16, 8192, 16)]

    assert [(o.id, o.label, o.x, o.height, o.track) for o in objects] == [
        (i, f"café {i}", i, 9, 2**40 + i) for i in range(50)
    ]
    assert [(p.id, p.x) for p in points] == [(i, i / 4) for i in range(50)]
    assert [(s.label, s.searched) for s in searches] == [("car", True), ("face", False)]


def test_reading_objects_does_not_leak():
    buffer = Gst.Buffer.new()
    GstCl.buffer_set_objects(buffer, [new_object(label="car", x=i) for i in range(100)])
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    for _ in range(10_000):
        GstCl.buffer_get_objects(buffer)
    # A leak would come to 80 MB.
    assert resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before < 20_000


def test_the_mask_is_readable_after_its_pipeline_is_gone():
    sample = last_sample(
        "videotestsrc num-buffers=1 ! video/x-raw,format=GRAY8,width=30,height=20"
        " ! clgmg init-frames=0 smoothing=0 ignore=<0,0,10,20>"
    )
    mask, learning = GstCl.buffer_get_mask(sample.get_buffer())
    del sample
    layout = GstVideo.buffer_get_video_meta(mask)
    pixels = contents(mask).reshape(layout.height, layout.stride[0])[:, : layout.width]

    assert not learning
    assert pixels.tolist() == [[0] * 10 + [255] * 20] * 20


def test_descriptors_are_those_of_opencv():
    sample = last_sample(
        "videotestsrc num-buffers=1 pattern=snow ! video/x-raw,format=GRAY8,width=80,height=136"
        " ! clhog descriptors=columns"
    )
    values, grid = GstCl.buffer_get_descriptors(sample.get_buffer())
    expected = cv2.HOGDescriptor().compute(contents(sample.get_buffer()).reshape(136, 80), (8, 8))

    assert (grid.columns, grid.rows, grid.length, grid.step_x, grid.height) == (3, 2, 3780, 8, 128)
    assert np.allclose(contents(values, np.float32), expected.ravel(), rtol=0, atol=1e-5)
    [search] = GstCl.buffer_get_searches(sample.get_buffer())
    assert (search.label, search.searched) == ("person", True)


def test_a_position_is_mapped_back_through_a_warp():
    sample = last_sample("videotestsrc num-buffers=1 ! clwarp shift-x=5")
    assert GstCl.buffer_map_to_source(sample.get_buffer(), 20, 7) == (True, 15, 7)


def test_a_probe_attaches_objects_behind_a_decoder():
    def attach(pad, probe):
        width = probe.get_buffer().get_size() // 100_000
        GstCl.probe_set_objects(probe, [new_object(label="car", x=4, width=width, height=7)])
        GstCl.probe_mark_search(probe, "car", True, 0)
        GstCl.probe_set_attribute(probe, 0, GstCl.Attribute.new("text", "KÖ 12", 0.5))
        GstCl.probe_set_attribute(probe, 0, GstCl.Attribute.new_vector("look", [1, -2.5]))
        return Gst.PadProbeReturn.OK

    pipeline = Gst.parse_launch(
        f"filesrc location={os.environ['CLVISION_MEDIA']}/vtest.avi ! decodebin"
        " ! clredact name=redact labels=<car> ! appsink name=sink"
    )
    pipeline.get_by_name("redact").sinkpad.add_probe(Gst.PadProbeType.BUFFER, attach)
    pipeline.set_state(Gst.State.PAUSED)
    assert pipeline.get_state(Gst.CLOCK_TIME_NONE)[0] == Gst.StateChangeReturn.SUCCESS
    buffer = pipeline.get_by_name("sink").emit("pull-preroll").get_buffer()
    pipeline.set_state(Gst.State.NULL)

    [car] = GstCl.buffer_get_objects(buffer)
    assert (car.label, car.x, car.height) == ("car", 4, 7)
    assert GstCl.buffer_get_landmarks(buffer, car.id) == []
    assert GstCl.buffer_get_landmark_confidences(buffer, car.id) == []
    assert GstCl.buffer_get_zones(buffer, car.id) == []
    text, look = GstCl.buffer_get_attributes(buffer, car.id)
    assert (text.name, text.value, text.confidence, text.get_vector()) == ("text", "KÖ 12", 0.5, [])
    assert (look.name, look.value, look.get_vector()) == ("look", None, [1, -2.5])
    assert GstCl.buffer_get_attribute(buffer, car.id, "text").value == "KÖ 12"
    assert GstCl.buffer_get_attribute(buffer, car.id, "colour") is None


def test_events_and_attributes_can_be_read_again_and_outlive_their_buffer(tmp_path):
    car = '{"x":5,"y":5,"width":9,"height":9,"track":1,"attributes":{"a":{"value":"b"}}}'
    (tmp_path / "boxes").write_text(f'{{"frame":0,"objects":[{car}]}}')
    sample = last_sample(
        f"videotestsrc num-buffers=1 ! clreplay location={tmp_path}/boxes ! clzones"
    )
    events = [GstCl.buffer_get_events(sample.get_buffer()) for _ in range(3)]
    attributes = [GstCl.buffer_get_attributes(sample.get_buffer(), 0) for _ in range(3)]
    del sample
    gc.collect()

    assert [event.get_value("type") for [event] in events] == ["start"] * 3
    assert [attribute.value for [attribute] in attributes] == ["b"] * 3


def test_a_context_can_be_chosen_and_shared():
    assert GstCl.Context.get("cpu").share().get_context_type() == GstCl.CONTEXT_TYPE
    with pytest.raises(GLib.Error, match="No OpenCL device matches 'abacus'"):
        GstCl.Context.get("abacus")
