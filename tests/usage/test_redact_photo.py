"""gst-clvision-redact searches a photo as a viewer shows it, and keeps what it does not cover."""

import cv2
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
    exif,
    extend_webp,
    ffmpeg,
    is_black,
    jpeg_segment,
    png_chunk,
    replay,
)

slow = pytest.mark.slow
PHOTO = cv2.imread(str(MEDIA / "messi5.jpg"))
COVER = np.s_[36:64, 36:64]  # BOX with its margin

# What is stored, for each value of Exif's orientation.
STORED = {
    1: lambda p: p,
    2: lambda p: p[:, ::-1],
    3: lambda p: p[::-1, ::-1],
    4: lambda p: p[::-1],
    5: lambda p: p.swapaxes(0, 1),
    6: np.rot90,
    7: lambda p: p.swapaxes(0, 1)[::-1, ::-1],
    8: lambda p: np.rot90(p, -1),
}


def read(path):
    return cv2.imread(str(path), cv2.IMREAD_UNCHANGED)


def encode(ending, picture):
    return cv2.imencode(ending, np.ascontiguousarray(picture))[1].tobytes()


def store(kind, orientation):
    picture = STORED[orientation](PHOTO)
    data, tags = encode("." + kind.split()[0], picture), exif(orientation)
    if kind == "jpg":
        stale = b'http://ns.adobe.com/xap/1.0/\0<rdf:Description tiff:Orientation="3"/>'
        return (
            data[:2] + jpeg_segment(0xE1, b"Exif\0\0" + tags) + jpeg_segment(0xE1, stale) + data[2:]
        )
    if kind == "webp":
        return extend_webp(data, picture.shape, 8, after=[(b"EXIF", tags)])
    at = 33 if kind == "png" else -12
    return data[:at] + png_chunk(b"eXIf", tags) + data[at:]


def test_a_photo_on_its_side_is_searched_upright(run, tmp_path):
    (tmp_path / "in.png").write_bytes(store("png", 6))
    run(TOOL, *MODEL, "--mode=fill", "in.png", "out.jpg")
    assert is_black(read(tmp_path / "out.jpg")[FACE])
    assert not is_black(read(tmp_path / "out.jpg")[GRASS])


@slow
@pytest.mark.parametrize(
    ("kind", "orientation"),
    [*(("jpg", n) for n in STORED), ("png", 5), ("png with late Exif", 8), ("webp", 6)],
)
def test_each_orientation_is_followed(run, tmp_path, kind, orientation):
    (tmp_path / "in").write_bytes(store(kind, orientation))
    replay(run, tmp_path, "in", "out.png")
    assert cv2.PSNR(read(tmp_path / "out.png"), PHOTO) > 35


@pytest.mark.parametrize(
    ("depth", "channels"),
    [
        (16, 4),
        *(pytest.param(*case, marks=slow) for case in [(8, 1), (8, 3), (8, 4), (16, 1), (16, 3)]),
    ],
)
@pytest.mark.parametrize("ending", ["png", pytest.param("tif", marks=slow)])
def test_uncovered_pixels_keep_every_bit_and_covered_ones_none(
    run, tmp_path, depth, channels, ending
):
    picture = np.random.default_rng(1).integers(
        1 << depth, size=(91, 101, channels), dtype=f"u{depth // 8}"
    )
    picture[..., 3:] |= 1 << depth - 1
    picture[40:60, 40:60, :3] >>= depth - 7  # at 16 bits, this is black to the elements already
    cv2.imwrite(str(tmp_path / f"in.{ending}"), picture)
    replay(run, tmp_path, f"in.{ending}", "out.png", boxes=[BOX])

    picture[COVER] = [0, 0, 0, (1 << depth) - 1][:channels]
    assert np.array_equal(read(tmp_path / "out.png"), picture.squeeze())


@slow
@pytest.mark.parametrize("mode", ["pixelate", "blur"])
def test_a_deep_photo_gets_the_cover_of_a_plain_one(run, tmp_path, mode):
    cv2.imwrite(str(tmp_path / "plain.png"), PHOTO)
    cv2.imwrite(str(tmp_path / "deep.png"), PHOTO.astype(np.uint16) * 257)
    for name in ("plain", "deep"):
        replay(run, tmp_path, f"{name}.png", f"{name}-out.png", f"--mode={mode}", boxes=[BOX])
    assert np.array_equal(
        read(tmp_path / "deep-out.png"), read(tmp_path / "plain-out.png").astype(int) * 257
    )


@slow
@pytest.mark.parametrize(
    ("making", "name"),
    [
        ("copy", "in.heic[Q=90]"),
        ("copy", "in.avif[Q=90,effort=0]"),
        ("copy", "in.gif"),
        ("copy", "in.jpg[Q=95,interlace]"),
        ("icc_transform cmyk", "in.jpg[Q=95]"),
        ("icc_transform cmyk", "in.tif"),
        ("icc_transform p3", "in.png"),
        ("icc_transform p3", "in.jpg[Q=95]"),
        ("colourspace lab", "in.tif"),
    ],
)
@pytest.mark.parametrize("ending", ["jpg", "png"])
def test_other_photos_keep_their_colours(run, tmp_path, making, name, ending):
    operation, *target = making.split()
    source = name.split("[")[0]
    run("vips", operation, MEDIA / "messi5.jpg", name, *target)
    replay(run, tmp_path, source, f"out.{ending}")

    showing = ["colourspace" if target == ["lab"] else "icc_transform"]
    run("vips", *showing, source, "before.png", "srgb", *["--embedded"] * (target != ["lab"]))
    run("vips", "icc_transform", f"out.{ending}", "after.png", "srgb", "--embedded")
    assert cv2.PSNR(*(cv2.imread(str(tmp_path / n)) for n in ("before.png", "after.png"))) > (
        32 if ending == "jpg" else 45
    )
    assert b"Exif" not in (tmp_path / f"out.{ending}").read_bytes()
    if name == "in.png" and ending == "png":
        assert np.array_equal(read(tmp_path / "out.png"), read(tmp_path / "in.png"))


@slow
@pytest.mark.parametrize(
    ("making", "words"),
    [
        ("-f gif", "animated GIF"),
        ("-f apng", "animated PNG"),
        ("-c:v libwebp_anim -f webp", "animated WebP"),
        (f"{H264} -f matroska", "cannot become a photo"),
        ("-frames 1 -c:v bmp -f image2", "image/bmp"),
    ],
)
def test_what_is_no_photo_is_refused_as_what_it_is(run, tmp_path, making, words):
    ffmpeg(tmp_path, f"-f lavfi -i testsrc=64x48:10:0.3 {making} in")
    assert words in replay(run, tmp_path, "in", "out.png", status=1).stderr


@slow
@pytest.mark.parametrize("ending", [".jpg", ".png", ".webp", ".tif"])
def test_a_photo_that_is_cut_short_is_refused(run, tmp_path, ending):
    data = encode(ending, PHOTO)
    (tmp_path / "in").write_bytes(data[: len(data) // 2])
    assert "damaged" in replay(run, tmp_path, "in", "out.png", status=1).stderr
