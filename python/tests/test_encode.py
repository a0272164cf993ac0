"""Encoding, and JPEG to JPEG, compared with Pillow as whole files."""

import io
import itertools
import random

import numpy as np
import pytest
from pictures import PNG, jpeg, on_white, pillow, run_examples, saved
from PIL import Image, ImageOps

import octodct


def pixels(width=53, height=37, seed=0, mode="RGB"):
    return np.asarray(pillow(jpeg(width, height, seed), mode))


def test_the_defaults():
    assert octodct.encode(pixels()) == saved(pixels())
    assert octodct.encode(pixels(mode="L")) == saved(pixels(mode="L"))
    assert octodct.encode(pixels(), 50, "4:4:4", True) == saved(
        pixels(), quality=50, subsampling="4:4:4", optimize=True
    )


def test_random_settings(decoder, route):
    rng = random.Random(1)
    for _ in range(8):
        settings = {
            "quality": rng.randint(1, 100),
            "subsampling": rng.choice(["4:4:4", "4:2:2", "4:2:0"]),
            "optimize": rng.random() < 0.4,
            "progressive": rng.random() < 0.4,
        }
        rows = rng.randrange(3)
        images = [
            pixels(rng.randint(1, 70), rng.randint(1, 70), seed, rng.choice(["RGB", "L"]))
            for seed in range(4)
        ]
        batch = decoder.encode(images, restart_rows=rows, **settings)
        assert batch.images == [saved(x, restart_marker_rows=rows, **settings) for x in images]
        assert batch.routes == ["device" if route == "device" else "host"] * 4


def test_max_bytes_takes_the_highest_quality_that_fits():
    wanted = saved(pixels(), quality=60)
    assert len(saved(pixels(), quality=61)) > len(wanted)
    assert octodct.encode(pixels(), max_bytes=len(wanted)) == wanted
    assert octodct.decode(jpeg(53, 37, 0), encode={"max_bytes": len(wanted)}) == wanted
    with pytest.raises(octodct.DecodeError) as refusal:
        octodct.encode(pixels(), max_bytes=100)
    assert refusal.value.status == "limit"


def test_layouts(host):
    rgb, wanted = pixels(), saved(pixels())
    rgba = np.dstack([rgb, np.full_like(rgb[..., 0], 255)])
    assert host.encode([rgba, rgb.transpose(2, 0, 1), Image.fromarray(rgb)]).images == [wanted] * 3
    assert host.encode(np.stack([rgb, rgb])[..., ::-1], format="bgr").images == [wanted] * 2
    assert host.encode([rgb[3:20:2, 5:]]).images == [saved(rgb[3:20:2, 5:])]
    assert host.encode([]).images == []
    with pytest.raises(TypeError, match="several images"):
        host.encode(rgb)


@pytest.mark.parametrize(
    "shape", [(3, 5, 7), (3, 1, 7), (3, 5, 1), (3, 5, 3), (1, 5, 7), (5, 7, 3)]
)
def test_the_order_of_the_axes_in_memory_changes_nothing(host, shape):
    image = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    views = [
        np.ascontiguousarray(image.transpose(order)).transpose(np.argsort(order))
        for order in itertools.permutations(range(3))
    ]
    views += [np.ascontiguousarray(image[::-1])[::-1], np.repeat(image, 2, axis=2)[..., ::2]]
    for name in (None, "rgb-planar") if shape[0] == 3 else (None,):
        (wanted,) = host.encode([image], format=name).images
        assert host.encode(views, format=name).images == [wanted] * len(views)


def test_a_planar_view_of_interleaved_samples_is_not_copied():
    rgb = pixels()
    described, _ = octodct._pixels.describe([rgb.transpose(2, 0, 1)], None, None, {})
    assert described["data"].tolist() == [rgb.ctypes.data]


def test_every_level_under_every_alpha_is_laid_on_white(decoder):
    level, alpha = np.mgrid[:256, :256].astype(np.uint8)
    rgba, gray = np.dstack([level, ~level, level // 2, alpha]), np.dstack([level, alpha])
    before = rgba.copy()
    files = decoder.encode([rgba, gray], quality=100).images
    assert files == [saved(on_white(rgba), quality=100), saved(on_white(gray)[..., 0], quality=100)]
    assert decoder.encode([rgba[..., [2, 1, 0, 3]]], format="bgra", quality=100).images == files[:1]
    assert np.array_equal(rgba, before)


@pytest.mark.parametrize("mode", ["1", "L", "P", "RGB", "RGBX", "YCbCr", "HSV", "CMYK"])
def test_an_opaque_pillow_image_looks_the_same(mode):
    image = Image.fromarray(pixels()).convert(mode)
    shown = {"1": "L", "L": "L", "CMYK": "CMYK"}.get(mode, "RGB")
    assert octodct.encode(image) == saved(image.convert(shown))


@pytest.mark.parametrize("mode", ["LA", "La", "PA", "RGBA", "RGBa", "1", "L", "P", "RGB"])
def test_a_transparent_pillow_image_hides_what_it_hid(mode):
    image = Image.fromarray(pixels())
    if mode[-1] in "Aa":
        image = image.convert(mode[:-1])
        image.putalpha(Image.fromarray(pixels(seed=1, mode="L")))
        image = image.convert(mode)
    else:
        image = image.convert(mode)
        image.info["transparency"] = image.getpixel((0, 0))
    shown = np.asarray(image.convert("LA" if mode[0] in "1L" else "RGBA"))
    assert shown[..., -1].min() < 255
    assert octodct.encode(image) == saved(on_white(shown).squeeze())


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "TIFF"])
def test_a_pillow_image_is_turned_once(kind):
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(pixels()).save(file := io.BytesIO(), kind, exif=exif)
    upright = ImageOps.exif_transpose(Image.open(file))
    assert upright.size == (37, 53)
    assert octodct.encode(Image.open(file)) == saved(np.asarray(upright))
    stored = Image.open(file)
    assert octodct.encode(stored, exif=exif.tobytes()) == saved(np.asarray(stored), exif=exif)


def test_tables_and_metadata():
    tables = [list(range(1, 65)), [7] * 64]
    assert octodct.encode(pixels(), quantizers=tables) == saved(
        pixels(), quality=-1, qtables=tables
    )
    exif = Image.Exif()
    exif[271] = "maker"
    given = {"dpi": (300, 150), "exif": exif.tobytes(), "xmp": b"<x/>", "comment": "note"}
    profile = bytes(70000)
    assert octodct.encode(pixels(), icc=profile, **given) == saved(
        pixels(), icc_profile=profile, **given
    )


@pytest.mark.parametrize(
    ("image", "settings", "kind", "message"),
    [
        (pixels(), {"quality": 0}, ValueError, "1 to 100"),
        (pixels(), {"subsampling": "420"}, ValueError, "4:2:0"),
        (pixels(), {"keep": "all"}, TypeError, "pixels have no metadata"),
        (pixels(), {"qualty": 1}, TypeError, "no setting"),
        (pixels(), {"quantizers": [[0] * 64]}, ValueError, "1 to 8191"),
        (pixels(), {"format": "rgba"}, ValueError, "not that of rgba"),
        (pixels(), {"comment": bytes(70000)}, ValueError, "room for"),
        (pixels() / 255, {}, TypeError, "uint8"),
        (np.zeros((8, 8, 5), np.uint8), {}, ValueError, "shape"),
        (np.zeros((0, 8), np.uint8), {}, ValueError, "8x0"),
        (Image.new("I;16", (8, 8)), {}, ValueError, "mode I;16"),
        (Image.new("LAB", (8, 8)), {}, ValueError, "mode LAB"),
        (Image.new("CMYK", (8, 8)), {"format": "rgba"}, ValueError, "mode CMYK"),
        (Image.new("RGBA", (8, 8)), {"format": "cmyk"}, ValueError, "mode RGBA"),
    ],
)
def test_refusals(image, settings, kind, message):
    with pytest.raises(kind, match=message):
        octodct.encode(image, **settings)


def test_jpeg_to_jpeg(decoder, route, tmp_path):
    files = [jpeg(60 + seed, 40, seed, mode) for seed, mode in enumerate(["RGB", "L", "RGB"])]
    wanted = [saved(Image.open(io.BytesIO(file)).resize((30, 21)), quality=70) for file in files]
    (tmp_path / "a.jpg").write_bytes(files[2])
    sources = [*files[:2], tmp_path / "a.jpg", PNG, tmp_path / "missing.jpg"]
    options = {"resize": (30, 21), "encode": {"quality": 70}, "errors": "report"}
    for batch in (
        decoder.decode(sources, **options),
        decoder.submit(sources, **options).result(),
        *decoder.stream(sources, **options),
    ):
        assert batch.images == [*wanted, None, None]
        assert batch.routes[:3] == [route] * 3
        assert batch.errors[3].status == "not-jpeg"
        assert isinstance(batch.errors[4], FileNotFoundError)
    assert octodct.decode(files[0], encode={}) == saved(pillow(files[0]))
    with pytest.raises(ValueError, match="stacked"):
        decoder.decode(files, encode={}, stack=True)


def test_the_manual(tmp_path, monkeypatch):
    names = run_examples("Encoding", tmp_path, monkeypatch)
    assert names["file"] == saved(pillow(jpeg(640, 480)), quality=85, progressive=True)


def test_a_generator_may_fill_its_frame_again(host):
    frames = [pixels(seed=seed) for seed in range(3)]

    def refilled():
        current = np.empty_like(frames[0])
        for frame in frames:
            current[:] = frame
            yield current

    assert host.encode(refilled()).images == list(map(saved, frames))


def test_several_threads_copy_a_large_batch():
    noise = np.random.default_rng(0).integers(0, 256, (9, 500, 500), np.uint8)
    files = octodct.Decoder(route="host", threads=4).encode(list(noise), quality=100).images
    assert sum(map(len, files)) > 3 << 20
    assert files == [saved(each, quality=100) for each in noise]
