"""Elements of one pipeline on different devices."""

SOURCE = "videotestsrc pattern=ball num-buffers=8 ! video/x-raw,format=I420,width=160,height=120"
CHAIN = "clwarp angle=5 {0} ! clgmg init-frames=2 {1} ! queue ! clwarp angle=-9 {0} ! cloverlay {1}"


def test_frames_and_masks_cross_between_two_devices(run, tmp_path):
    def play(name, *devices):
        line = f"{SOURCE} ! {CHAIN.format(*devices)} ! filesink location={name}"
        environment = {"POCL_DEVICES": "basic pthread", "GST_DEBUG": "clfilter:4"}
        return run("gst-launch-1.0", "-q", *line.split(), **environment).stderr

    alone = play("alone", "device=pthread", "device=pthread")
    mixed = play("mixed", "device=basic", "device=pthread")
    assert "basic" not in alone
    assert mixed.count('device=(string)"basic') == mixed.count('device=(string)"pthread') == 2
    assert (tmp_path / "alone").stat().st_size == 8 * 160 * 180
    assert (tmp_path / "mixed").read_bytes() == (tmp_path / "alone").read_bytes()
