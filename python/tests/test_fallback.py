"""Files of other formats, which Pillow reads and the library then takes through the same steps."""

import io

import numpy as np
import pytest
from pictures import PNG, assert_identical, jpeg, pillow
from PIL import Image, ImageOps

import octodct
from octodct.steps import TURN_90, Equalize

FILE = jpeg()


def other(image, format="PNG", **settings):
    image.save(file := io.BytesIO(), format, **settings)
    return file.getvalue()


@pytest.mark.parametrize("format", ["rgb", "bgr", "rgb-planar", "auto"])
@pytest.mark.parametrize("sizing", [{}, {"fit": (20, 20)}, {"resize": (9, 7), "stack": True}])
def test_a_png_file_comes_out_as_the_jpeg_file_of_its_pixels(decoder, format, sizing, tmp_path):
    (path := tmp_path / "a.jpg").write_bytes(other(pillow(FILE)))
    options = {"steps": [Equalize(), TURN_90], "normalize": (0.5, 0.2), "fallback": True, **sizing}
    sources = [FILE, other(pillow(FILE), "BMP"), path]
    for batch in (
        decoder.decode(sources, format=format, **options),
        decoder.submit(sources, format=format, **options).result(),
        *decoder.stream(sources, format=format, **options),
    ):
        assert all(np.array_equal(image, batch.images[0]) for image in batch.images[1:])


def test_grey_and_orientation():
    exif = Image.Exif()
    exif[0x112] = 6
    for mode, format in ("L", "auto"), ("RGB", "gray"):
        file = other(pillow(FILE, mode), exif=exif)
        expected = ImageOps.exif_transpose(Image.open(io.BytesIO(file))).convert("L")
        assert_identical(octodct.decode(file, format=format, orient=True, fallback=True), expected)


def test_what_cannot_work_fails_alone(host):
    png = other(pillow(FILE))
    own = [{}, {"format": "rgba"}, {"scale": 0.5}, {"crop": (0, 0, 99, 9)}, {}, {}]
    sources = [png, png, png, png, PNG, "missing.png"]
    batch = host.decode(sources, per_image=own, errors="report", fallback=True)
    assert [image is None for image in batch.images] == [False, *[True] * 5]
    statuses = [getattr(error, "status", None) for error in batch.errors.values()]
    assert statuses == ["unsupported", "unsupported", "argument", "not-jpeg", None]
    with pytest.raises(octodct.DecodeError, match="deep"):
        octodct.decode(png, deep=True, fallback=True)
    with pytest.raises(octodct.DecodeError, match="not a JPEG"):
        octodct.decode(png)
    with pytest.raises(ValueError, match="cannot go with"):
        octodct.decode(png, encode={}, fallback=True)
