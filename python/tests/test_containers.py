"""Streams from containers, video formats, and steering a batch."""

import io
import os
import select

import numpy as np
import pytest
from pictures import assert_identical, jpeg, pillow, run_examples
from PIL import Image

import octodct

STRIP_OFFSETS, STRIP_SIZES, JPEG_TABLES = 273, 279, 347


@pytest.mark.parametrize("mode", ["RGB", "CMYK", "L"])
def test_tiff_strips_equal_libtiff(decoder, route, mode, tmp_path):
    path = tmp_path / "strips.tif"
    Image.open(io.BytesIO(jpeg(70, 100))).convert(mode).save(
        path, compression="jpeg", strip_size=2000
    )
    with Image.open(path) as tiff:
        tags, expected = tiff.tag_v2, np.asarray(tiff.convert("RGB"))
    spans = zip(tags[STRIP_OFFSETS], tags[STRIP_SIZES], strict=True)
    parts = [octodct.FilePart(path, *span) for span in spans]
    space = {"L": "gray"}.get(mode, mode.lower())
    facts = {"tables": tags[JPEG_TABLES], "colorspace": space, "plain_cmyk": True}
    batch = decoder.decode(parts, **facts)
    assert len(parts) > 2 and set(batch.routes) == {route}
    assert_identical(np.concatenate(batch.images), expected)
    assert octodct.probe(parts[0], **facts).colorspace == space
    with pytest.raises(octodct.DecodeError, match="was not defined"):
        octodct.probe(parts[0])


@pytest.mark.parametrize("mode", ["RGB", "YCbCr", "L"])
def test_the_manual(mode, tmp_path, monkeypatch):
    scan = Image.open(io.BytesIO(jpeg(70, 100))).convert(mode)
    scan.save(tmp_path / "scan.tif", compression="jpeg", strip_size=2000)
    names = run_examples("TIFF", tmp_path, monkeypatch, page="docs/containers.md")
    with Image.open("scan.tif") as tiff:
        assert_identical(names["image"], tiff.convert("RGB"))


def strip_with_alpha(mode, path):
    """Return the one strip of a TIFF file, its tables, and libtiff's image."""
    image = Image.open(io.BytesIO(jpeg(70, 40))).convert(mode)
    image.putalpha(Image.linear_gradient("L").resize(image.size))
    image.save(path, compression="jpeg")
    with Image.open(path) as tiff:
        tags = tiff.tag_v2
        [span] = zip(tags[STRIP_OFFSETS], tags[STRIP_SIZES], strict=True)
        return octodct.FilePart(path, *span), tags[JPEG_TABLES], tiff.copy()


def test_rgb_with_alpha_equals_libtiff(decoder, route, tmp_path):
    strip, tables, image = strip_with_alpha("RGBA", tmp_path / "alpha.tif")
    facts = {"tables": tables, "colorspace": "rgb"}
    for name in "rgba", "bgra", "argb", "abgr", "rgb", "bgr":
        batch = decoder.decode([strip], format=name, **facts)
        assert batch.routes == [route]
        assert_identical(batch.images[0], np.asarray(image)[..., list(map("rgba".index, name))])
    assert_identical(decoder.decode([strip], format="gray", **facts).images[0], image.convert("L"))
    [small] = decoder.decode([strip], resize=(20, 10), **facts).images
    assert_identical(small, image.convert("RGB").resize((20, 10)))
    with pytest.raises(octodct.DecodeError, match="alpha cannot be resized"):
        decoder.decode([strip], format="rgba", resize=(20, 10), **facts)


def test_gray_with_alpha_equals_libtiff(decoder, route, tmp_path):
    strip, tables, image = strip_with_alpha("LA", tmp_path / "alpha.tif")
    for mirror in False, True:
        batch = decoder.decode(
            [strip], format="auto", tables=tables, colorspace="gray", mirror=mirror
        )
        assert batch.routes == [route]
        assert_identical(batch.images[0], np.asarray(image)[:, :: -1 if mirror else 1])


def test_frames_and_their_lengths(decoder):
    files = [jpeg(seed=seed) for seed in range(3)]
    stream = b"--\r\n".join(files)
    assert [bytes(each) for each in octodct.frames(stream)] == files
    assert octodct.frames(b"") == []
    batch = decoder.decode([stream, b"text"], errors="report")
    assert batch.consumed == [len(files[0]), 0]


def test_video_formats(decoder):
    file = jpeg(49, 33, subsampling=2)
    own = [{"format": name} for name in ("i420", "nv12", "ycbcr-subsampled")]
    i420, nv12, planes = decoder.decode([file] * 3, per_image=own, scale=0.5).images
    assert [plane.shape for plane in i420] == [(17, 25), (9, 13), (9, 13)]
    for ours, theirs in zip(i420, planes, strict=True):
        assert_identical(ours, theirs)
    assert_identical(nv12[1], np.dstack(i420[1:]))
    argb = decoder.decode([file], format="argb", bottom_up=True).images[0]
    assert_identical(argb, np.roll(pillow(file, "RGBA"), 1, axis=2)[::-1])


def test_stop_early(host):
    file = jpeg(48, 200)
    batch = host.decode([file[:-200]], crop=(0, 0, 48, 8), stop_early=True)
    assert not batch.warnings
    assert_identical(batch.images[0], np.asarray(pillow(file))[:8])


def test_watching_gives_each_image_once(decoder):
    files = [jpeg(seed=0), b"text", jpeg(seed=1)]
    pending = decoder.submit(files, watch=True, urgent=True, errors="report")
    seen = []
    while len(seen) < len(files):
        assert select.select([pending], [], [], 60)[0]
        seen += pending.take_ready().items()
    images = dict(seen)
    assert len(seen) == len(images) and images[1] is None
    assert_identical(images[2], pillow(files[2]))
    assert list(pending.result(timeout=60).errors) == [1]
    assert pending.done() and pending.take_ready() == {}
    with pytest.raises(ValueError, match="watch=True"):
        decoder.submit(files[:1]).take_ready()


def test_cancelling_and_timing_out():
    """The only thread is held by a pipe that has nothing to give yet."""
    reader, writer = os.pipe()
    with octodct.Decoder(route="host", threads=1) as decoder, open(reader), open(writer, "wb") as w:
        held = decoder.submit([octodct.FilePart(reader)], resize=(8, 8), urgent=True)
        pending = decoder.submit([jpeg()] * 5, errors="report")
        try:
            assert not pending.done()
            with pytest.raises(TimeoutError):
                pending.result(timeout=0.01)
            pending.cancel()
        finally:
            w.write(jpeg())
            w.close()
        assert [error.status for error in pending.result().errors.values()] == ["cancelled"] * 5
        assert held.result().images[0].shape == (8, 8, 3)
        pending.cancel()
