"""A marker in each place that a file has for one is in no output of gst-clvision-redact."""

import re
import struct
import zlib

import cv2
import numpy as np
import pytest
from redacting import (
    H264,
    MEDIA,
    exif,
    extend_webp,
    ffmpeg,
    jpeg_segment,
    pictures,
    png_chunk,
    probe,
    replay,
    samples,
)

slow = pytest.mark.slow
MARK = "PRIVATE"
MARKER = MARK.encode()
LANGUAGE = "zul"
XMP = b'<x:xmpmeta xmlns:x="adobe:ns:meta/">' + MARKER + b"</x:xmpmeta>"
PICTURE = "-f lavfi -i color=gray:160x120:10:1"
NOISE = "-f lavfi -i anoisesrc=d=1:c=pink:seed=1"


def has_marker(data):
    """At any bit, since coded sound is not aligned to bytes."""
    number = int.from_bytes(data, "big")
    return any(MARKER in (number << shift).to_bytes(len(data) + 1, "big") for shift in range(8))


def box(kind, body):
    return struct.pack(">I", len(body) + 8) + kind + body


def marked_h264(folder):
    """With user data, captions, filler and a unit of no known kind."""
    stream = ffmpeg(folder, f"{PICTURE} {H264} -f h264 -")
    pairs = b"".join(b"\xfc" + (MARKER + b" ")[n : n + 2] for n in range(0, 8, 2))
    messages = [(5, b"U" * 16 + MARKER), (4, b"\xb5\x00\x31GA94\x03\x44\xff" + pairs + b"\xff")]
    units = [bytes([6, kind, len(body)]) + body for kind, body in messages] + [
        b"\x0c" + MARKER,
        b"\x1f" + MARKER,
    ]
    at = stream.index(b"\0\0\1\x65")
    (folder / "in.h264").write_bytes(
        stream[:at] + b"".join(b"\0\0\0\1" + unit + b"\x80" for unit in units) + stream[at:]
    )


def assert_bare(path):
    assert not has_marker(path.read_bytes())
    assert not re.search(rb"GA94|JFIF|loci|\xa9xyz|Lavc", path.read_bytes())
    found = probe(path, "stream=codec_type:stream_tags:format_tags:chapter")
    assert [stream["codec_type"] for stream in found["streams"]] == ["video", "audio"]
    assert not found["chapters"]
    assert not re.search(f"{LANGUAGE}|2011|timecode", str(found))


@pytest.mark.parametrize(
    ("container", "ending"),
    [
        ("mp4", "mp4"),
        *(
            pytest.param(*case, marks=slow)
            for case in [("mov", "mov"), ("mkv", "mkv"), ("mp4", "mkv"), ("mkv", "mp4")]
        ),
    ],
)
def test_nothing_of_a_container_or_beside_the_picture_leaves(run, tmp_path, container, ending):
    marked_h264(tmp_path)
    (tmp_path / "words.srt").write_text(f"1\n00:00:00,000 --> 00:00:01,000\n{MARK}\n")
    (tmp_path / "tags").write_text(
        f";FFMETADATA1\n[CHAPTER]\nTIMEBASE=1/10\nSTART=0\nEND=5\ntitle={MARK}\n"
    )
    ffmpeg(tmp_path, "-r 10 -i in.h264 -c copy picture.mp4")
    tags = "".join(
        f" -metadata {name}={MARK}" for name in ("title", "comment", "artist", "make", "own")
    )
    tags += "".join(f" -metadata:s {name}={MARK}" for name in ("title", "handler_name", "encoder"))
    tags += f" -metadata:s language={LANGUAGE} -metadata location=+48.85+002.29/"
    tags += " -metadata creation_time=2011-01-01T01:01:01 -timecode 01:02:03:04"
    if container == "mkv":
        more = f"-attach {MEDIA}/fruits.jpg -metadata:s:t mimetype=image/jpeg -c:s srt"
    else:
        more = "-map 4 -disposition:v:1 attached_pic -c:s mov_text"
    ffmpeg(
        tmp_path,
        f"-i picture.mp4 {NOISE} -i words.srt -i tags -i {MEDIA}/fruits.jpg -map 0 -map 1 -map 2 "
        f"-map_chapters 3 -c:v copy -c:a aac {more} {tags} in.{container}",
    )
    source = tmp_path / f"in.{container}"
    if container != "mkv":
        with source.open("ab") as file:
            file.write(box(b"uuid", bytes(16) + XMP) + box(b"free", MARKER) + box(b"gps ", MARKER))
    assert source.read_bytes().count(MARKER) > 10

    replay(run, tmp_path, source, f"out.{ending}")
    assert_bare(tmp_path / f"out.{ending}")


@slow
@pytest.mark.parametrize("codec", ["libvorbis", "libopus", "flac", "libmp3lame", "aac"])
@pytest.mark.parametrize("ending", ["mkv", "mp4"])
def test_nothing_in_the_headers_of_sound_leaves(run, tmp_path, codec, ending):
    """The markers take the place of the encoder's name, and so lie wherever it puts that."""
    source, making = tmp_path / "in", f"{PICTURE} {NOISE} -c:a {codec}"
    if codec in ("flac", "libopus"):
        # Only Ogg keeps their comments and pictures in the stream.
        tags = f"-metadata:s:a METADATA_BLOCK_PICTURE={MARK} -metadata:s:a title={MARK}"
        ffmpeg(tmp_path, f"{making} -c:v libtheora {tags} -f ogg in")
    else:
        ffmpeg(tmp_path, f"{making} {H264} -ac {6 if codec == 'aac' else 1} -f matroska in")
        source.write_bytes(re.sub(rb"LAME...|Lavc...", MARKER, source.read_bytes()))
    assert has_marker(source.read_bytes())

    replay(run, tmp_path, source, f"out.{ending}")
    assert_bare(tmp_path / f"out.{ending}")


def bits(data):
    return "".join(f"{byte:08b}" for byte in data)


def fill(body):
    count = f"{len(body):04b}" if len(body) < 15 else f"1111{len(body) - 14:08b}"
    return lambda at: "110" + count + bits(body)


def data_element(body, aligned):
    return lambda at: f"1000000{aligned:d}{len(body):08b}" + "0" * (-at % 8 * aligned) + bits(body)


@pytest.mark.parametrize("tail", [b"", pytest.param(MARKER, marks=slow)])
def test_nothing_in_the_packets_of_aac_leaves_and_its_samples_stay(run, tmp_path, tail):
    stream = ffmpeg(tmp_path, f"{NOISE} -ac 2 -c:a aac -flags bitexact -f adts -")
    elements = [
        fill(b"\0" + MARKER),
        fill(b"\0" + MARKER * 9),
        data_element(MARKER, True),
        data_element(MARKER, False),
    ]
    random, marked = np.random.default_rng(1), b""
    while stream:
        length = int(bits(stream[:7])[30:43], 2)
        header, sound, stream = (
            bits(stream[:7]),
            bits(stream[7:length]).rstrip("0")[:-3],
            stream[length:],
        )
        block = ""
        for part in random.permutation([sound, *random.choice(elements, 3)]):
            block += part if isinstance(part, str) else part(len(block))
        block += "111" + "0" * (-(len(block) + 3) % 8) + bits(tail)
        packet = header[:30] + f"{7 + len(block) // 8:013b}" + header[43:] + block
        marked += int(packet, 2).to_bytes(len(packet) // 8, "big")
    (tmp_path / "in.aac").write_bytes(marked)
    ffmpeg(tmp_path, f"{PICTURE} -i in.aac {H264} -c:a copy in.mp4")
    assert has_marker((tmp_path / "in.mp4").read_bytes())

    replay(run, tmp_path, "in.mp4", "out.mp4")
    assert_bare(tmp_path / "out.mp4")
    if not tail:
        assert np.array_equal(samples(tmp_path / "out.mp4"), samples(tmp_path / "in.mp4"))


@slow
def test_no_id3_tag_among_packets_leaves(run, tmp_path):
    sound = ffmpeg(
        tmp_path, f"{NOISE} -c:a libmp3lame -metadata title={MARK} -write_id3v1 1 -f mp3 -"
    )
    (tmp_path / "in.mp3").write_bytes(sound * 2)
    ffmpeg(tmp_path, f"{PICTURE} -i in.mp3 {H264} -map_metadata -1 -c:a copy in.mkv")
    assert has_marker((tmp_path / "in.mkv").read_bytes())
    replay(run, tmp_path, "in.mkv", "out.mkv")
    assert_bare(tmp_path / "out.mkv")


def marked_profile(run, folder):
    """Display P3, with the marker in its header, in its texts, and in a tag of its own."""
    run("vips", "icc_transform", MEDIA / "messi5.jpg", "p3.jpg", "p3")
    jpeg = (folder / "p3.jpg").read_bytes()
    at = jpeg.index(b"ICC_PROFILE\0") + 14
    profile = bytearray(jpeg[at : at + struct.unpack_from(">I", jpeg, at)[0]])
    profile[48:55] = profile[100:107] = MARKER
    for name, new in ((b"desc", b"desc"), (b"cprt", b"priv")):
        text = b"text" + bytes(4) + MARKER + b"\0"
        struct.pack_into(">4sII", profile, profile.index(name, 128), new, len(profile), len(text))
        profile += text
    struct.pack_into(">I", profile, 0, len(profile))
    return bytes(profile)


def marked_photo(run, folder, kind):
    picture, profile, tags = (
        cv2.imread(str(MEDIA / "messi5.jpg")),
        marked_profile(run, folder),
        exif(1, MARKER),
    )
    thumbnail = cv2.imencode(".jpg", picture[::8, ::8])[1].tobytes() + MARKER
    data = cv2.imencode("." + (kind if kind in ("png", "webp") else "jpg"), picture)[1].tobytes()
    if kind == "png":
        chunks = {
            b"iCCP": MARKER + b"\0\0" + zlib.compress(profile),
            b"eXIf": tags,
            b"prVt": MARKER,
        }
        chunks |= {b"tEXt": b"Title\0" + MARKER, b"zTXt": b"Author\0\0" + zlib.compress(MARKER)}
        chunks |= {b"iTXt": b"XML:com.adobe.xmp" + bytes(5) + XMP}
        return (
            data[:33]
            + b"".join(png_chunk(*chunk) for chunk in chunks.items())
            + data[33:]
            + thumbnail
        )
    if kind == "webp":
        after = [(b"EXIF", tags + thumbnail), (b"XMP ", XMP), (b"priv", MARKER)]
        return extend_webp(data, picture.shape, 0x2C, [(b"ICCP", profile)], after)

    iptc = b"\x1c\x02\x78" + struct.pack(">H", len(MARKER)) + MARKER
    segments = [
        (0xE1, b"Exif\0\0" + tags + thumbnail),
        (0xE1, b"http://ns.adobe.com/xap/1.0/\0" + XMP),
        (0xE2, b"ICC_PROFILE\0\1\1" + profile),
        (0xED, b"Photoshop 3.0\08BIM\4\4\0\0" + struct.pack(">I", len(iptc)) + iptc),
        (0xE9, MARKER),
        (0xFE, MARKER),
    ]
    video = ffmpeg(folder, f"{PICTURE} {H264} -metadata title={MARK} -f ismv -")
    data = data[:2] + b"".join(jpeg_segment(*s) for s in segments) + data[2:] + thumbnail + video
    if kind == "jpg":
        return data
    (folder / "marked.jpg").write_bytes(data)
    run("vips", "copy", "marked.jpg", f"marked.{kind}")
    return (folder / f"marked.{kind}").read_bytes()


def list_parts(data):
    """The chunks of a PNG, unpacked; or the segments of a JPEG before its pixels."""
    parts, at = {}, 8 if data.startswith(b"\x89PNG") else 2
    while data.startswith(b"\x89PNG") and at < len(data):
        length, kind = struct.unpack_from(">I4s", data, at)
        body = data[at + 8 : at + 8 + length]
        parts[kind] = zlib.decompress(body[body.index(0) + 2 :]) if kind == b"iCCP" else body
        at += length + 12
    while data.startswith(b"\xff\xd8") and data[at + 1] != 0xDA:
        length = struct.unpack_from(">H", data, at + 2)[0]
        parts[data[at + 1]] = data[at + 4 : at + 2 + length]
        at += length + 2
    return parts


@pytest.mark.parametrize(
    "kind", ["jpg", *(pytest.param(k, marks=slow) for k in ("png", "webp", "tif", "heic"))]
)
@pytest.mark.parametrize("ending", ["jpg", "png"])
def test_only_pixels_and_colours_of_a_photo_leave(run, tmp_path, kind, ending):
    (tmp_path / "in").write_bytes(marked_photo(run, tmp_path, kind))
    assert (tmp_path / "in").read_bytes().count(MARKER) >= 5
    replay(run, tmp_path, "in", f"out.{ending}")

    data = (tmp_path / f"out.{ending}").read_bytes()
    parts = list_parts(data)
    assert MARKER not in data + b"".join(parts.values())
    if ending == "png":
        assert set(parts) == {b"IHDR", b"iCCP", b"pHYs", b"IDAT", b"IEND"}
    else:
        assert set(parts) == {0xE2, 0xDB, 0xC0, 0xC4}
        assert data.index(b"\xff\xd9", data.index(b"\xff\xda")) == len(data) - 2


@pytest.mark.parametrize(
    ("making", "ending"),
    [
        ("in.png", "png"),
        *(
            pytest.param(*case, marks=slow)
            for case in (
                ("in.png", "jpg"),
                ("-pix_fmt rgba64be in.png", "png"),
                ("-pix_fmt rgba64be in.png", "jpg"),
                ("-pix_fmt ya8 in.png", "png"),
                ("in.tif", "png"),
                ("-c:v qtrle in.mov", "mp4"),
                ("-c:v libvpx-vp9 -pix_fmt yuva420p -lossless 1 in.webm", "mp4"),
            )
        ),
    ],
)
def test_what_transparency_hides_does_not_leave(run, tmp_path, making, ending):
    picture = np.full((64, 96, 4), 200, np.uint8)
    picture[:, :, 3] = np.repeat([255, 0, 1], 32)
    picture[:, 32:, :3] = np.repeat([10, 110] * 4, 8)[:, None, None]
    cv2.imwrite(str(tmp_path / "erased.png"), picture)
    ffmpeg(tmp_path, f"-i erased.png {making}")
    replay(run, tmp_path, making.split()[-1], f"out.{ending}")

    path = tmp_path / f"out.{ending}"
    result = pictures(path)[0] if ending == "mp4" else cv2.imread(str(path))
    assert np.ptp(result[:, 40:]) <= 3
    assert result[:, :24].mean() == pytest.approx(200, abs=4)
    assert ending != "jpg" or result[:, 40:].min() > 250
