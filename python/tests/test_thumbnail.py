"""Thumbnails, compared with Pillow's."""

import io
import random

import numpy as np
import pytest
from pictures import FILTERS, assert_identical, jpeg, saved
from PIL import Image, ImageOps

import octodct


def random_case(rng, seed):
    """Sides and boxes of any order of magnitude, so that every scale and factor occurs."""
    exif = Image.Exif()
    exif[274] = rng.randint(1, 8)
    width, height = (int(2 ** rng.uniform(0, 9)) for _ in "xy")
    file = jpeg(width, height, seed, rng.choice(["RGB", "RGB", "L", "CMYK"]), exif=exif)
    box = tuple(int(2 ** rng.uniform(0, 6)) for _ in "xy")
    return file, Image.open(io.BytesIO(file)), box, box[::-1] if exif[274] > 4 else box


def test_whole_files(decoder, route):
    rng = random.Random(1)
    files, options, wanted = [], [], []
    for seed in range(120):
        file, image, box, stored_box = random_case(rng, seed)
        name = rng.choice(list(FILTERS))
        image.thumbnail(stored_box, FILTERS[name])
        files.append(file)
        format = "cmyk" if image.mode == "CMYK" else "auto"
        options.append({"thumbnail": box, "filter": name, "format": format})
        wanted.append(saved(ImageOps.exif_transpose(image)))
    batch = decoder.decode(files, per_image=options, orient=True, encode={})
    assert [at for at, file in enumerate(wanted) if batch.images[at] != file] == []
    assert set(batch.routes) == {route}


def test_cover(decoder):
    rng = random.Random(2)
    for seed in range(40):
        file, image, box, (width, height) = random_case(rng, seed)
        if image.mode == "CMYK":
            continue
        size = ImageOps.cover(Image.new("1", image.size), (width, height)).size
        extent = image.draft(None, (2 * width, 2 * height))[1]
        left, top = (size[0] - width) // 2, (size[1] - height) // 2
        image = image.resize(size, box=extent, reducing_gap=2)
        wanted = ImageOps.exif_transpose(image.crop((left, top, left + width, top + height)))
        [actual] = decoder.decode([file], thumbnail_cover=box, orient=True, format="auto").images
        assert_identical(actual, np.asarray(wanted), f"seed {seed}")


def test_it_chooses_its_own_scale():
    with pytest.raises(octodct.DecodeError, match="no scale"):
        octodct.decode(jpeg(), thumbnail=(8, 8), scale=0.5)
