"""Lossless transforms, and reading and writing coefficients."""

import io
from dataclasses import replace

import numpy as np
import pytest
from pictures import PNG, jpeg, pillow, run_examples, truncated
from PIL import Image

import octodct

SIZES = [(48, 32), (37, 29), (16, 75)]
FILES = [jpeg(*size, seed) for seed, size in enumerate(SIZES)]
SIGNS = np.array([1, -1] * 4, np.int16)


def with_exif():
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x013B: "Ann"})
    exif.get_ifd(0x8825)[1] = "N"
    return jpeg(exif=exif)


@pytest.mark.parametrize("coding", [{}, {"optimize": True}, {"progressive": True}])
def test_recoding_gives_the_file_that_pillow_writes_with_that_coding(decoder, route, coding):
    batch = decoder.transform([jpeg(*size, progressive=not coding) for size in SIZES], **coding)
    assert batch.images == [jpeg(*size, **coding) for size in SIZES]
    assert batch.routes == [route] * len(SIZES)


def test_the_coefficients_are_those_of_the_pixels(decoder, route):
    file = jpeg(37, 29, mode="L")
    batch = decoder.read_coefficients([file])
    image = batch.images[0]
    assert (image.width, image.height, image.colorspace) == (37, 29, "gray")
    assert image.quantizers.ravel().tolist() == Image.open(io.BytesIO(file)).quantization[0]
    basis = np.cos(np.outer(np.arange(8), np.arange(8) + 0.5) * np.pi / 8) / 2
    basis[0] /= np.sqrt(2)
    terms = image.blocks[0] * image.quantizers[0].astype(float)
    pixels = np.einsum("rcvu,vy,ux->rycx", terms, basis, basis).reshape(32, 40) + 128
    assert np.abs(pixels.clip(0, 255)[:29, :37] - pillow(file, "L")).max() < 1
    assert batch.routes == [route]


def test_writing_what_was_read_gives_the_file(decoder, route):
    files = [*FILES, jpeg(37, 29, subsampling="4:2:2"), jpeg(mode="L")]
    images = decoder.read_coefficients(files).images
    assert images[1].sampling == ((2, 2), (1, 1), (1, 1))
    assert [each.shape for each in images[1].blocks] == [(4, 5, 8, 8), (2, 3, 8, 8), (2, 3, 8, 8)]
    batch = decoder.write_coefficients(iter(images))
    assert batch.images == files
    assert batch.routes == ["host" if route == "host" else "device"] * len(files)


def transposed(blocks):
    return blocks.transpose(1, 0, 3, 2)


def mirrored(blocks):
    return blocks[:, ::-1] * SIGNS


def flipped(blocks):
    return blocks[::-1] * SIGNS[:, None]


def test_each_turn_moves_the_blocks(decoder):
    turns = [
        ({"rotate": 90}, lambda x: mirrored(transposed(x))),
        ({"rotate": 180}, lambda x: mirrored(flipped(x))),
        ({"rotate": 270}, lambda x: flipped(transposed(x))),
        ({"flip": "horizontal"}, mirrored),
        ({"flip": "vertical"}, flipped),
        ({"transpose": True}, transposed),
        ({"transverse": True}, lambda x: mirrored(flipped(transposed(x)))),
        ({"transpose": True, "crop": (17, 16, 15, 16)}, lambda x: transposed(x)[2:4, 2:4]),
    ]
    luma = decoder.read_coefficients(FILES[:1]).images[0].blocks[0]
    sources, each = FILES[:1] * len(turns), [options for options, _ in turns]
    files = decoder.transform(sources, per_image=each).images
    read = decoder.read_coefficients(sources, per_image=each, gray=True).images
    for file, direct, (options, turn) in zip(files, read, turns, strict=True):
        assert np.array_equal(octodct.read_coefficients(file).blocks[0], turn(luma)), options
        assert np.array_equal(direct.blocks, [turn(luma)]), options


def test_a_bad_file_fails_alone(host):
    sources = [FILES[1], PNG, truncated(), FILES[0]]
    for call in host.transform, host.read_coefficients:
        batch = call(sources, rotate=180, strict=True, errors="report")
        assert list(batch.errors) == [0, 1, 2] and batch.images[:3] == [None] * 3
        assert "trim" in str(batch.errors[0]) and batch.images[3] is not None
        assert call([]).images == []
    assert pillow(octodct.transform(FILES[1], rotate=180, trim=True)).size == (32, 16)


def test_metadata_stays_unless_it_is_left_out():
    def tags(**options):
        file = octodct.transform(with_exif() + b"notes", **options)
        exif = Image.open(io.BytesIO(file)).getexif()
        return exif[0x0112], exif.get(0x013B), bool(exif.get_ifd(0x8825)), file.endswith(b"notes")

    assert tags(orient=True) == (1, "Ann", True, True)
    assert tags(keep=["-trailer", "all", "-gps"]) == (6, "Ann", False, False)
    assert tags(keep="none") == tags(keep=[]) == (6, None, False, False)
    image = octodct.read_coefficients(with_exif())
    written = Image.open(io.BytesIO(octodct.write_coefficients(image, comment="new")))
    assert (image.orientation, written.getexif()[0x0112], written.info["comment"]) == (6, 6, b"new")


def test_wrong_arguments_name_their_cause(host):
    for options, cause in [
        ({"rotate": 45}, "allowed are 90, 180, 270"),
        ({"rotate": 90, "transpose": True}, "only one of"),
        ({"crop": (0, 0, 0, 0)}, "cannot take crop"),
        ({"keep": "-gps"}, "also name what to keep"),
        ({"keep": "trailer"}, "XMP"),
        ({"quality": 80}, "no option"),
    ]:
        with pytest.raises((TypeError, ValueError, octodct.DecodeError), match=cause):
            host.transform(FILES, **options)
    image = octodct.read_coefficients(FILES[0])
    for changes, cause in [
        ({"width": 100}, "call for"),
        ({"blocks": [each.astype(int) for each in image.blocks]}, "int16"),
        ({"quantizers": image.quantizers[:1]}, "quantizers must be"),
        ({"sampling": [(0, 1)] * 3}, "sampling must be"),
        ({"blocks": [np.full_like(each, 20000) for each in image.blocks]}, "coefficient"),
    ]:
        with pytest.raises((TypeError, ValueError, octodct.DecodeError), match=cause):
            host.write_coefficients([replace(image, **changes)])
    with pytest.raises(TypeError, match="written as they are"):
        host.write_coefficients([image], quality=80)


def test_the_manual(tmp_path, monkeypatch):
    names = run_examples("Lossless transforms and coefficients", tmp_path, monkeypatch)
    assert len(names["smaller"]) < (tmp_path / "photo.jpg").stat().st_size
    assert np.ptp(pillow(names["colourless"]), axis=2).max() == 0
