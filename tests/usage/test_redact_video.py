"""gst-clvision-redact keeps a video's frames, times, colours and sound, or says why it cannot."""

import re
import struct

import numpy as np
import pytest
from redacting import (
    BOX,
    FACE,
    GRASS,
    H264,
    MEDIA,
    MODEL,
    TOOL,
    ffmpeg,
    is_black,
    pictures,
    probe,
    replay,
    samples,
    set_matrix,
    times,
)

slow = pytest.mark.slow
PICTURE = "-f lavfi -i testsrc2=160x120:10:2"
NOISE = "-f lavfi -i anoisesrc=d=2:c=pink:seed=1"
HEVC = "-c:v libx265 -preset ultrafast -x265-params log-level=none"


def rgb(path, options=""):
    """The first frame, as FFmpeg shows it."""
    ffmpeg(path.parent, f"-i {path.name} -frames 1 {options} -pix_fmt rgb24 shown.png")
    return pictures(path.with_name("shown.png"))[0].astype(int)


def count_frames(path):
    return len(probe(path, "frame=key_frame", "V:0")["frames"])


def seconds_of_sound(path, track=0):
    stream = probe(path, "stream=sample_rate,channels", f"a:{track}")["streams"][0]
    return len(samples(path, track)) / stream["channels"] / int(stream["sample_rate"])


@pytest.mark.parametrize(
    ("codec", "ending"),
    [(H264, "mp4"), pytest.param(f"-pix_fmt yuv420p10le {HEVC}", "mkv", marks=slow)],
)
def test_a_phones_video_is_upright_and_whole(run, tmp_path, codec, ending):
    ffmpeg(
        tmp_path,
        f"-loop 1 -i {MEDIA}/messi5.jpg -f lavfi -i sine -t 0.4 -vsync vfr -vf "
        f"transpose=2,select=not(between(n\\,2\\,5)) {codec} in.mov",
    )
    source, result = tmp_path / "in.mov", tmp_path / f"out.{ending}"
    set_matrix(source, 0, 1, -1, 0)

    assert "Frames: 6." in run(TOOL, *MODEL, "--mode=fill", source, result).stdout
    assert times(result) == pytest.approx(times(source), abs=0.001)
    assert all(p.shape == (342, 548, 3) for p in pictures(result))
    assert all(is_black(p[FACE]) and not is_black(p[GRASS]) for p in pictures(result))
    assert len(samples(result)) == len(samples(source))


@slow
@pytest.mark.parametrize("swaps", [False, True])
@pytest.mark.parametrize(("first", "second"), [(1, 1), (1, -1), (-1, 1), (-1, -1)])
def test_each_orientation_is_followed(run, tmp_path, swaps, first, second):
    ffmpeg(tmp_path, f"{PICTURE} -frames 2 {H264} in.mp4")
    expected = rgb(tmp_path / "in.mp4")
    set_matrix(tmp_path / "in.mp4", *((0, second, first, 0) if swaps else (first, 0, 0, second)))
    replay(run, tmp_path, "in.mp4", "out.mp4")

    expected = (expected.swapaxes(0, 1) if swaps else expected)[::second, ::first]
    assert np.abs(rgb(tmp_path / "out.mp4") - expected).mean() < 5


def write_matroska(folder, element):
    """plain.mkv, and in.mkv, whose video has that element in place of the track's name."""
    name = "n" * (len(element) - 3)
    data = ffmpeg(folder, f"{PICTURE} {H264} -metadata:s title={name} -write_crc32 0 -f matroska -")
    (folder / "plain.mkv").write_bytes(data)
    data = data.replace(b"\x53\x6e" + bytes([0x80 + len(name)]) + name.encode(), b"")
    at = re.search(rb"\xe0.\xb0\x81\xa0", data).start() + 1
    (folder / "in.mkv").write_bytes(
        data[:at] + bytes([data[at] + len(element)]) + element + data[at + 1 :]
    )


def write_mp4(folder, box):
    """plain.mp4, and in.mp4, whose sample entry has that box too."""
    ffmpeg(folder, f"{PICTURE} {H264} plain.mp4")
    data = bytearray((folder / "plain.mp4").read_bytes())
    at = data.rindex(b"moov")
    for parent in b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd", b"avc1":
        at = data.index(parent, at)
        struct.pack_into(">I", data, at - 4, int.from_bytes(data[at - 4 : at], "big") + len(box))
    at = data.index(b"avcC", at) - 4
    (folder / "in.mp4").write_bytes(data[:at] + box + data[at:])


@pytest.mark.parametrize("ending", ["mp4", "mkv"])
def test_what_a_container_crops_away_does_not_leave(run, tmp_path, ending):
    if ending == "mp4":
        write_mp4(tmp_path, struct.pack(">I4s8i", 40, b"clap", 100, 1, 90, 1, -20, 2, 5, 1))
    else:
        write_matroska(tmp_path, bytes.fromhex("54cc8114 54bb8114 54dd8128 54aa810a"))
    replay(run, tmp_path, f"in.{ending}", "out.mp4")

    expected = rgb(tmp_path / f"plain.{ending}")[20:110, 20:120]
    assert np.abs(rgb(tmp_path / "out.mp4") - expected).mean() < 5


@slow
@pytest.mark.parametrize(("yaw", "roll"), [(0, -90), (180, 90)])
def test_a_matroska_files_pose_is_followed(run, tmp_path, yaw, roll):
    angles = b"\x76\x73\x84" + struct.pack(">f", yaw) + b"\x76\x75\x88" + struct.pack(">d", roll)
    write_matroska(tmp_path, b"\x76\x70\x92" + angles)
    replay(run, tmp_path, "in.mkv", "out.mp4")

    expected = np.rot90(rgb(tmp_path / "plain.mkv")[:, :: -1 if yaw else 1], roll // 90)
    assert np.abs(rgb(tmp_path / "out.mp4") - expected).mean() < 5


@pytest.mark.parametrize("codec", ["h264", pytest.param("hevc", marks=slow)])
def test_an_orientation_in_the_stream_holds_for_every_frame(run, tmp_path, codec):
    stream = ffmpeg(tmp_path, f"{PICTURE} {H264 if codec == 'h264' else HEVC} -f {codec} -")
    # Display orientation: a quarter turn anticlockwise, which persists.
    message = (
        b"\x06\x2f\x03\x08\x00\x09\x80" if codec == "h264" else b"\x4e\x01\x2f\x03\x08\x00\x18\x80"
    )
    at = stream.index(b"\0\0\1\x65" if codec == "h264" else b"\0\0\1\x28")
    (tmp_path / f"plain.{codec}").write_bytes(stream)
    (tmp_path / f"in.{codec}").write_bytes(stream[:at] + b"\0\0\0\1" + message + stream[at:])
    replay(run, tmp_path, f"in.{codec}", "out.mp4")

    expected = np.rot90(np.array(pictures(tmp_path / f"plain.{codec}"), int), axes=(1, 2))
    assert np.abs(pictures(tmp_path / "out.mp4") - expected).mean() < 5


@pytest.mark.parametrize(
    "kind",
    [
        "-pix_fmt yuvj420p -colorspace bt709 -color_primaries bt709 -color_trc bt709 in.mp4",
        *(
            pytest.param(kind, marks=slow)
            for kind in (
                "-pix_fmt yuvj422p -c:v mjpeg -q 2 in.avi",
                "-vf scale=out_range=pc -color_range pc -pix_fmt yuv420p -c:v ffv1 in.mkv",
                f"-pix_fmt yuv420p10le -colorspace bt2020nc -color_trc arib-std-b67 {HEVC} in.mov",
                "-pix_fmt yuv444p -s 161x121 -c:v ffv1 in.mkv",
                "-pix_fmt rgb24 -c:v png in.mov",
                "-pix_fmt gray -c:v ffv1 in.mkv",
                "-pix_fmt bgra -vf format=bgra,lutrgb=a=0 -c:v rawvideo in.avi",
                "in.gif",
            )
        ),
    ],
)
def test_levels_and_colours_stay_and_a_cover_is_black(run, tmp_path, kind):
    ramp = "format=gbrp,geq=r=X*255/W:g=X*255/W:b=if(lt(Y\\,80)\\,X*255/W\\,90)"
    ffmpeg(tmp_path, f"-f lavfi -i color=s=160x120:d=0.1,{ramp} {kind}")
    source, result = tmp_path / kind.split()[-1], tmp_path / "out.mp4"
    replay(run, tmp_path, source, result, boxes=[BOX])

    before, after = rgb(source), rgb(result)
    assert np.abs(after - before)[[10, 100]].mean() < (12 if source.suffix == ".gif" else 2.5)
    assert after[44:56, 44:56].max() < 4
    transfers = [
        probe(p, "stream=color_transfer", "v")["streams"][0].get("color_transfer")
        for p in (source, result)
    ]
    assert transfers[0] == transfers[1]


@pytest.mark.parametrize(
    ("start", "length"),
    [(2, 2.3), pytest.param(3, 2, marks=slow), pytest.param(0.5, 9, marks=slow)],
)
def test_a_trimmed_mp4_keeps_what_it_shows_and_no_more(run, tmp_path, start, length):
    ffmpeg(
        tmp_path,
        "-f lavfi -i testsrc=160x120:25:6 -f lavfi -i anoisesrc=d=6 -pix_fmt yuv420p "
        "-preset veryfast -g 100 -sc_threshold 0 -aac_pns 0 whole.mp4",
    )
    ffmpeg(tmp_path, f"-ss {start} -i whole.mp4 -t {length} -c copy in.mp4")
    source, result = tmp_path / "in.mp4", tmp_path / "out.mp4"
    replay(run, tmp_path, source, result)

    assert times(result) == pytest.approx(times(source), abs=0.001)
    assert np.array_equal(samples(result), samples(source))
    stored = probe(result, "stream=nb_frames")["streams"]
    assert int(stored[0]["nb_frames"]) == len(times(source))
    assert int(stored[1]["nb_frames"]) * 1024 <= len(samples(source)) + 2048


@pytest.mark.parametrize("ending", ["mp4", pytest.param("mkv", marks=slow)])
@pytest.mark.parametrize("restarts", [True, pytest.param(False, marks=slow)])
def test_joined_recordings_keep_all_at_the_largest_size(run, tmp_path, ending, restarts):
    parts = [
        ffmpeg(
            tmp_path,
            f"-f lavfi -i color=white:{size}:10:1 -f lavfi -i sine=d=1:r={rate} {H264} -c:a aac "
            f"-output_ts_offset {0 if restarts else 1.1 * number} -f mpegts -",
        )
        for number, (size, rate) in enumerate(
            [("160x120", 48000), ("320x240", 48000), ("120x120", 16000)]
        )
    ]
    (tmp_path / "in.ts").write_bytes(b"".join(parts))
    result = tmp_path / f"out.{ending}"
    replay(run, tmp_path, "in.ts", result)

    frames = pictures(result)
    assert [frame.shape for frame in frames] == [(240, 320, 3)] * 30
    assert frames[0].min() > 240
    assert is_black(frames[-1][:, :36])
    assert frames[-1][:, 44:276].min() > 240
    assert 0.09 < np.diff(times(result)).min() <= np.diff(times(result)).max() < 0.3
    assert 3 <= seconds_of_sound(result) < 3.5


@pytest.mark.parametrize(
    ("kind", "ending"),
    [
        ("-c:a aac -aac_pns 0 -ac 2 in.mp4", "mov"),
        *(
            pytest.param(*case, marks=slow)
            for case in (
                ("-c:a aac -aac_pns 0 in.ts", "mp4"),
                ("-c:a aac -aac_pns 0 in.flv", "mkv"),
                ("-c:a pcm_s24le in.mov", "mov"),
                ("-c:a pcm_s24le -ac 6 in.mov", "mkv"),
                ("-c:a pcm_alaw -ar 8000 in.mkv", "mov"),
                ("-c:a adpcm_ima_wav -c:v mjpeg -pix_fmt yuvj420p in.avi", "mov"),
                ("-c:a libopus in.mkv", "mkv"),
                ("-c:a libvorbis in.mkv", "mkv"),
                ("-c:a ac3 -ac 6 in.mp4", "mov"),
            )
        ),
    ],
)
def test_sound_keeps_its_samples(run, tmp_path, kind, ending):
    ffmpeg(tmp_path, f"{PICTURE} {NOISE} {H264} {kind}")
    source, result = tmp_path / kind.split()[-1], tmp_path / f"out.{ending}"
    replay(run, tmp_path, source, result)

    before, after = samples(source), samples(result)
    assert len(after) == len(before)
    assert np.abs(after - before).max() <= (2**-15 if re.search("opus|vorbis|ac3", kind) else 0)


@slow
@pytest.mark.parametrize(
    "kind",
    [
        "-c:a pcm_mulaw -ar 8000 in.mkv",
        "-c:a pcm_u8 -ar 7000 in.mov",
        "-c:a aac -ac 6 in.mp4",
        "-c:a libmp3lame -c:v mpeg4 -bf 2 in.avi",
        "-c:v libvpx -c:a libopus -live 1 in.webm",
        "-c:v libvpx-vp9 -c:a libvorbis in.webm",
        "-c:v wmv2 -c:a wmav2 in.wmv",
        "-target pal-dv -c:v dvvideo in.dv",
        "-target pal-dvd -c:v mpeg2video -flags +ildct+ilme in.mpg",
        "-movflags frag_keyframe+empty_moov -g 5 in.mp4",
    ],
)
def test_other_recordings_become_an_mp4_with_every_frame_and_their_sound(run, tmp_path, kind):
    ffmpeg(tmp_path, f"{PICTURE} -f lavfi -i sine=d=2 -pix_fmt yuv420p -c:v libx264 {kind}")
    source, result = tmp_path / kind.split()[-1], tmp_path / "out.mp4"
    assert not replay(run, tmp_path, source, result, "-q").stderr

    assert count_frames(result) == count_frames(source)
    assert seconds_of_sound(result) == pytest.approx(seconds_of_sound(source), abs=0.15)
    assert samples(result).std() == pytest.approx(samples(source).std(), rel=0.1)
    shapes = [
        probe(p, "stream=sample_aspect_ratio", "v")["streams"][0].get("sample_aspect_ratio", "1:1")
        for p in (source, result)
    ]
    assert shapes[0] == shapes[1]


@slow
def test_each_track_of_sound_keeps_its_start_and_its_gaps(run, tmp_path):
    ffmpeg(
        tmp_path,
        f"{PICTURE} {NOISE} -itsoffset 0.5 {NOISE} -map 0 -map 1 -map 2 {H264} "
        "-filter:a:0 aselect=not(between(t\\,0.5\\,1)) -c:a:0 pcm_s16le -c:a:1 flac in.mkv",
    )
    result = tmp_path / "out.mkv"
    replay(run, tmp_path, "in.mkv", result)

    assert [float(s["start_time"]) for s in probe(result, "stream=start_time")["streams"]] == [
        0,
        0,
        0.5,
    ]
    assert [seconds_of_sound(result, track) for track in (0, 1)] == pytest.approx([2, 2], abs=0.002)
    assert not samples(result)[28000:46000].any()


def lose_middle(data):
    third = len(data) // 3
    return data[:third] + bytes(third) + data[2 * third :]


@slow
@pytest.mark.parametrize("spoil", [lambda data: data[: len(data) // 2], lose_middle])
@pytest.mark.parametrize(
    "kind",
    [
        "-movflags faststart in.mp4",
        "-cluster_time_limit 200 in.mkv",
        "-c:v mjpeg -pix_fmt yuvj420p in.avi",
        "in.flv",
    ],
)
def test_a_damaged_video_is_refused(run, tmp_path, kind, spoil):
    ffmpeg(tmp_path, f"{PICTURE} {H264} -g 5 {kind}")
    source = tmp_path / kind.split()[-1]
    source.write_bytes(spoil(source.read_bytes()))
    assert "damaged" in replay(run, tmp_path, source, "out.mp4", status=1).stderr


@slow
def test_a_recording_that_was_never_closed_keeps_what_it_has(run, tmp_path):
    stream = ffmpeg(tmp_path, f"{PICTURE} {H264} -g 5 -live 1 -f matroska -")
    (tmp_path / "in.mkv").write_bytes(stream[: len(stream) * 2 // 3])
    replay(run, tmp_path, "in.mkv", "out.mp4")
    assert count_frames(tmp_path / "out.mp4") == count_frames(tmp_path / "in.mkv") > 10


@slow
def test_a_stream_that_starts_between_key_frames_keeps_what_can_be_shown(run, tmp_path):
    stream = ffmpeg(tmp_path, f"{PICTURE} {NOISE} {H264} -g 10 -f mpegts -")
    (tmp_path / "in.ts").write_bytes(stream[len(stream) // 188 // 4 * 188 :])
    assert "key frame is missing" in replay(run, tmp_path, "in.ts", "out.mp4").stderr
    assert count_frames(tmp_path / "out.mp4") == 10


@slow
def test_a_bare_stream_may_start_in_an_open_group_of_pictures(run, tmp_path):
    ffmpeg(tmp_path, f"{PICTURE} {HEVC}:keyint=6 whole.mp4")
    ffmpeg(tmp_path, "-ss 0.7 -i whole.mp4 -c copy in.hevc")
    replay(run, tmp_path, "in.hevc", "out.mp4")
    assert count_frames(tmp_path / "out.mp4") == count_frames(tmp_path / "in.hevc")


@slow
def test_what_cannot_be_kept_is_named(run, tmp_path):
    ffmpeg(tmp_path, f"{PICTURE} {NOISE} {H264} -c:a pcm_alaw in.ts")
    assert "may be sound" in replay(run, tmp_path, "in.ts", "out.mp4").stderr

    ffmpeg(tmp_path, f"{PICTURE} {NOISE} {H264} -c:a pcm_s16le in.avi")
    data = (tmp_path / "in.avi").read_bytes()
    at = data.index(b"strf", data.index(b"auds")) + 8
    (tmp_path / "in.avi").write_bytes(data[:at] + struct.pack("<H", 0x7654) + data[at + 2 :])
    assert re.search(
        "Its sound.*cannot be decoded", replay(run, tmp_path, "in.avi", "out.mkv", status=1).stderr
    )

    parts = [
        ffmpeg(tmp_path, f"{PICTURE} {H264} -mpegts_start_pid {pid} -f mpegts -")
        for pid in (256, 300)
    ]
    (tmp_path / "in.ts").write_bytes(b"".join(parts))
    assert "joined from recordings" in replay(run, tmp_path, "in.ts", "out.mp4", status=1).stderr
    assert "is a photo" in replay(run, tmp_path, MEDIA / "messi5.jpg", "out.mp4", status=1).stderr


@slow
def test_large_frames_keep_their_times_and_covers(run, tmp_path):
    ffmpeg(
        tmp_path,
        f"-f lavfi -i color=white:3840x2160:10:0.8 -vf select=n-3 -vsync vfr {H264} in.mp4",
    )
    replay(run, tmp_path, "in.mp4", "out.mp4", boxes=[BOX])
    assert times(tmp_path / "out.mp4") == times(tmp_path / "in.mp4")
    assert all(
        is_black(p[40:60, 40:60]) and p[100:].min() > 240 for p in pictures(tmp_path / "out.mp4")
    )
