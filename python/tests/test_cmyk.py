"""In Python's "cmyk", 0 is no ink, as in Pillow."""

import numpy as np
import pytest
from pictures import assert_identical, jpeg, lossless, pillow, samples, saved
from PIL import Image, ImageOps

import octodct

FILE = jpeg(mode="CMYK")
IMAGE = pillow(FILE, "CMYK")
INKS = np.asarray(IMAGE)
FILL = (10, 20, 30, 40)
BORDER = {"center": (52, 36), "format": "cmyk"}


def test_decoding_and_encoding_agree_with_pillow(decoder):
    [inks] = decoder.decode([FILE], format="cmyk").images
    assert_identical(inks, IMAGE)
    assert decoder.encode([inks, IMAGE], format="cmyk").images == [saved(IMAGE)] * 2
    assert decoder.decode([FILE], format="cmyk", encode={}).images == [saved(IMAGE)]


@pytest.mark.parametrize("is_plain", [False, True])
@pytest.mark.parametrize(("fill", "color"), [(FILL, FILL), ("zeros", 0)])
def test_plain_files_and_padding(decoder, is_plain, fill, color):
    image = Image.frombytes("CMYK", IMAGE.size, (~INKS).tobytes()) if is_plain else IMAGE
    wanted = ImageOps.expand(image, 2, color)
    options = {**BORDER, "fill": fill, "plain_cmyk": is_plain}
    assert_identical(decoder.decode([FILE], **options).images[0], wanted)
    assert decoder.decode([FILE], encode={}, **options).images == [saved(wanted)]


@pytest.mark.parametrize("deep", [False, True])
def test_normalizing_counts_ink(decoder, deep):
    mean = np.float32([0.1, 0.2, 0.3, 0.4])
    options = {**BORDER, "fill": FILL, "normalize": (mean, 0.5), "deep": deep, "max_level": 255}
    wanted = (np.asarray(ImageOps.expand(IMAGE, 2, FILL), "f4") / 255 - mean) / 0.5
    assert np.array_equal(decoder.decode([FILE], **options).images[0], wanted)


def test_each_precision_is_inverted_at_its_own_highest_level():
    decoder = octodct.Decoder(route="device")
    stored = {bits: samples(9, 7, bits=bits, bands=(4,)) for bits in (5, 8, 12, 16)}
    files = [lossless(image, bits) for bits, image in stored.items()]
    inverted = decoder.decode(files, format="cmyk", deep=True).images
    plain = decoder.decode(files, format="cmyk", deep=True, plain_cmyk=True).images
    assert np.array_equal(inverted, [(1 << bits) - 1 - image for bits, image in stored.items()])
    assert np.array_equal(plain, list(stored.values()))


def test_a_thumbnail_is_pillows():
    image = IMAGE.copy()
    image.thumbnail((30, 30))
    assert_identical(octodct.decode(FILE, format="cmyk", thumbnail=(30, 30)), image)
