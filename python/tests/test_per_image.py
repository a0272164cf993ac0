"""Every option takes effect for one image of a batch, by whichever call it is given."""

import numpy as np
import pytest
from pictures import jpeg
from PIL import Image
from test_colour import tagged

import octodct

EXIF = Image.Exif()
EXIF[274] = 6
FILE = jpeg(41, 71, exif=EXIF)
TABLES_AT, FRAME_AT = FILE.index(b"\xff\xdb"), FILE.index(b"\xff\xc0")
RESIZE, FLOATS = {"resize": (20, 30)}, {"normalize": (0.4, 0.3)}

# For each option: a value, the options that it needs beside it, and a file that shows it.
CASES = {
    "format": ("bgr", {}, FILE),
    "deep": (True, {}, FILE),
    "scale": (0.5, {}, FILE),
    "smooth": (False, {}, FILE),
    "srgb": (True, {}, tagged("matrix")),
    "orient": (True, {}, FILE),
    "crop": ((1, 2, 9, 9), {}, FILE),
    "resize": ((9, 9), {}, FILE),
    "fit": ((9, 9), {}, FILE),
    "thumbnail": ((9, 9), {}, FILE),
    "thumbnail_cover": ((9, 9), {}, FILE),
    "shorter_side": (9, {}, FILE),
    "longer_side": (20, {"shorter_side": 20}, FILE),
    "center": ((9, 9), {}, FILE),
    "center_like": ("transformers", {"center": (10, 10)}, FILE),
    "window": ((1, 2, 9, 9), {}, FILE),
    "fill": (7, {"center": (80, 80), "fill": 0}, FILE),
    "filter": ("box", RESIZE, FILE),
    "resize_like": ("torch", RESIZE, FILE),
    "pillow": ("13.0", RESIZE | {"pillow": "12.1"}, jpeg(40, 71)),
    "normalize": ((0.1, 0.2), FLOATS, FILE),
    "normalize_like": ("torchvision-v2", FLOATS, FILE),
    "max_level": (100, FLOATS, FILE),
    "dtype": ("float16", FLOATS, FILE),
    "mirror": (True, {}, FILE),
    "steps": ([octodct.steps.Invert()], {}, FILE),
    "bottom_up": (True, {}, FILE),
    "stop_early": (True, {"crop": (0, 0, 8, 8), "strict": True}, FILE[:-50]),
    "strict": (True, {}, FILE[:-50]),
    "tables": (
        b"\xff\xd8" + FILE[TABLES_AT:FRAME_AT] + b"\xff\xd9",
        {},
        FILE[:2] + FILE[FRAME_AT:],
    ),
    "colorspace": ("rgb", {}, FILE),
    "plain_cmyk": (True, {}, jpeg(mode="CMYK")),
}


def same(one, other):
    return np.array_equal(one, other) and np.asarray(one).dtype == np.asarray(other).dtype


@pytest.mark.filterwarnings("ignore::octodct.DecodeWarning")
@pytest.mark.parametrize("name", octodct.Options.__annotations__)
def test_an_option_takes_effect(host, name, tmp_path):
    value, common, file = CASES[name]
    (path := tmp_path / "a.jpg").write_bytes(file)
    common = {**common, "errors": "report"}
    [without] = host.decode([file], **common).images
    [wanted] = host.decode([file], **common | {name: value}).images
    assert not same(without, wanted)

    own = [{name: value}] * 2 if name in ("deep", "dtype") else [{}, {name: value}]
    for sources in [file, file], [path, path]:
        for batch in (
            host.decode(sources, per_image=own, **common),
            host.submit(sources, per_image=own, **common).result(),
            *host.stream(sources, per_image=own, **common),
        ):
            assert same(batch.images[0], wanted if own[0] else without)
            assert same(batch.images[1], wanted)


def test_a_stream_refuses_options_that_are_left_over(host):
    with pytest.raises(ValueError, match="3 entries for 2 images"):
        list(host.stream([FILE] * 2, per_image=[{}] * 3, batch_size=1))


def test_hugging_faces_cells_are_upright_unless_told_otherwise(host):
    cell = {"bytes": FILE, "path": "a.jpg"}
    upright, stored = (octodct.decode(FILE, orient=orient) for orient in (True, False))
    for per_image in None, [{}, {}]:
        images = host.decode([{"image": cell}, FILE], per_image=per_image).images
        assert same(images[0], upright) and same(images[1], stored)
    assert octodct.probe(cell).shape == upright.shape != stored.shape
    assert same(host.decode([cell], orient=False).images[0], stored)
    assert same(octodct.decode(cell, orient=False), stored)
    assert octodct.decode(cell, format="i420")[0].shape == stored.shape[:2]
