"""PNG files, read back by Pillow."""

import io

import numpy as np
import pytest
from pictures import assert_identical, jpeg, lossless, pillow, samples
from PIL import Image, ImageCms

import octodct

PNG = {"type": "png"}


def opened(file):
    Image.open(io.BytesIO(file), formats=["PNG"]).verify()
    return Image.open(io.BytesIO(file))


def noise(*shape):
    return np.random.default_rng(0).integers(0, 256, shape, np.uint8)


def test_files_become_png(decoder, route):
    files = [jpeg(201, 133), jpeg(7, 5, mode="L")]
    batch = decoder.decode(files, encode=PNG)
    assert set(batch.routes) == {route}
    for made, file, mode in zip(batch.images, files, ("RGB", "L"), strict=True):
        assert_identical(np.asarray(opened(made)), np.asarray(pillow(file, mode)))


def test_arrays_keep_every_channel(decoder):
    rgba = noise(9, 11, 4)
    rgb, gray = rgba[..., :3], rgba[..., 0]
    for array, format, expected in (
        (rgba, None, rgba),
        (rgba, "bgra", rgba[..., [2, 1, 0, 3]]),
        (rgb.transpose(2, 0, 1), None, rgb),
        (gray, None, gray),
        (rgba[..., ::3], None, rgba[..., [0, 0, 0, 3]]),
        (Image.fromarray(rgba), None, rgba),
    ):
        [made] = decoder.encode([array], format=format, type="png").images
        assert_identical(np.asarray(opened(made)), expected)


def test_levels():
    array = np.asarray(pillow(jpeg(90, 60)))
    files = [octodct.encode(array, type="png", png_level=level) for level in (0, 1, 9)]
    assert len(files[0]) > array.size > len(files[1]) > len(files[2])
    for file in files:
        assert_identical(np.asarray(opened(file)), array)


def test_a_deep_file_keeps_its_bits():
    deep = samples(bits=12)
    files = [lossless(deep, 12), jpeg(mode="L")]
    wide, usual = octodct.Decoder(route="device").decode(files, deep=True, encode=PNG).images
    assert np.array_equal(np.asarray(opened(wide)), deep << 4 | deep >> 8)
    assert opened(usual).mode == "L"


def test_metadata(decoder):
    icc = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    exif = Image.Exif()
    exif[0x112], exif[0x10F] = 6, "maker"
    file = jpeg(icc_profile=icc, exif=exif.tobytes(), dpi=(254, 127))
    [made] = decoder.decode([file], encode={**PNG, "keep": "all", "comment": "é"}).images
    image = opened(made)
    assert (image.info["icc_profile"], image.info["Comment"]) == (icc, "é")
    assert image.info["dpi"] == pytest.approx((254, 127))
    assert image.getexif()[0x10F] == "maker"


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"type": "gif"}, "type is 'gif'"),
        ({"png_level": 0}, "png_level is for type='png'"),
        ({**PNG, "png_level": 10}, "allowed are 0 to 9"),
        ({**PNG, "quality": 80}, "quality is for type='jpeg'"),
    ],
)
def test_wrong_settings(settings, words):
    with pytest.raises(ValueError, match=words):
        octodct.encode(noise(2, 2), **settings)


def test_floats_are_refused():
    with pytest.raises(ValueError, match="float16 cannot be encoded"):
        octodct.decode(jpeg(), normalize=(0, 1), dtype="float16", encode=PNG)
