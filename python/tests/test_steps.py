"""Lists of steps, against Pillow doing the same one by one."""

import random

import numpy as np
import pytest
from pictures import FILTERS, assert_identical, jpeg, pillow, run_examples, saved
from PIL import Image, ImageOps

import octodct
from octodct import steps
from octodct.steps import Crop, Equalize, Invert, Normalize, Resize

TURNS = {
    steps.MIRROR: Image.Transpose.FLIP_LEFT_RIGHT,
    steps.BOTTOM_UP: Image.Transpose.FLIP_TOP_BOTTOM,
    steps.TRANSPOSE: Image.Transpose.TRANSPOSE,
    steps.TRANSVERSE: Image.Transpose.TRANSVERSE,
    steps.TURN_90: Image.Transpose.ROTATE_270,
    steps.TURN_180: Image.Transpose.ROTATE_180,
    steps.TURN_270: Image.Transpose.ROTATE_90,
}


def random_step(rng, image):
    """Return a step, and what Pillow makes of the image with it."""
    width, height, name = rng.randint(8, 50), rng.randint(8, 50), rng.choice(list(FILTERS))
    x, y = rng.randrange(-5, image.width), rng.randrange(-5, image.height)
    turn = rng.choice(list(TURNS))
    return rng.choice(
        [
            (Invert(), ImageOps.invert(image)),
            (Equalize(), ImageOps.equalize(image)),
            (turn, image.transpose(TURNS[turn])),
            (Crop(x, y, width, height, fill=0), image.crop((x, y, x + width, y + height))),
            (Resize(width, height, filter=name), image.resize((width, height), FILTERS[name])),
        ]
    )


def random_list(rng, image):
    chosen = []
    for _ in range(rng.randint(1, 6)):
        step, image = random_step(rng, image)
        chosen.append(step)
    return chosen, image


@pytest.mark.parametrize("mode", ["RGB", "L"])
@pytest.mark.parametrize(
    ("step", "peer"), [(Invert(), ImageOps.invert), (Equalize(), ImageOps.equalize)]
)
def test_colour_steps_are_pillows(decoder, route, mode, step, peer):
    file = jpeg(61, 47, mode=mode)
    batch = decoder.decode([file], format="auto", steps=[step])
    assert batch.routes == [route]
    assert_identical(batch.images[0], peer(pillow(file, mode)))


def test_each_image_has_its_own_list(decoder, route):
    rng = random.Random(1)
    files = [jpeg(40 + seed, 50 - seed, seed) for seed in range(30)]
    cases = [random_list(rng, pillow(file)) for file in files]
    batch = decoder.decode(files, per_image=[{"steps": chosen} for chosen, _ in cases])
    assert set(batch.routes) == {route}
    for file, image, (chosen, expected) in zip(files, batch.images, cases, strict=True):
        assert_identical(image, expected, chosen)
        assert octodct.probe(file, steps=chosen).shape == image.shape


@pytest.mark.parametrize(
    ("step", "options"),
    [
        (steps.Fit(20, 20, filter="box"), {"fit": (20, 20), "filter": "box"}),
        (steps.Thumbnail(30, 30), {"thumbnail": (30, 30)}),
        (
            steps.ShorterSide(20, 25, like="torch"),
            {"shorter_side": 20, "longer_side": 25, "resize_like": "torch"},
        ),
        (steps.Center(60, 21, fill=(1, 2, 3)), {"center": (60, 21), "fill": (1, 2, 3)}),
        (
            steps.Center(9, 9, like="transformers"),
            {"center": (9, 9), "center_like": "transformers"},
        ),
    ],
)
def test_a_step_is_the_option_of_its_name(step, options):
    assert_identical(octodct.decode(jpeg(), steps=[step]), octodct.decode(jpeg(), **options))


def test_steps_come_after_the_options_and_before_normalize():
    options = {"center": (52, 20), "fill": 7, "mirror": True}
    levels = 255 - octodct.decode(jpeg(), **options)
    expected = (levels.astype("f4") / 255 - 0.5) / 0.25
    options["normalize"] = 0.5, 0.25
    assert np.array_equal(octodct.decode(jpeg(), steps=[Invert()], **options), expected)
    padded = [Invert(), Normalize(), Crop(0, 0, 53, 20, fill=0)]
    expected = np.pad(expected, ((0, 0), (0, 1), (0, 0)))
    assert np.array_equal(octodct.decode(jpeg(), steps=padded, **options), expected)


@pytest.mark.parametrize("dtype", ["float32", "float16"])
@pytest.mark.parametrize("fill", [114, -1, [0.5], (0.1, -2, 3)])
def test_padding_after_normalize_is_in_floats(fill, dtype):
    options = {"normalize": (0.5, 0.25), "dtype": dtype}
    expected = np.full((34, 50, 3), fill, dtype)
    expected[1:-1, 1:-1] = octodct.decode(jpeg(48, 32), **options)
    for step in Crop(-1, -1, 50, 34, fill), steps.Center(50, 34, fill):
        padded = octodct.decode(jpeg(48, 32), steps=[Normalize(), step], **options)
        assert np.array_equal(padded, expected)


@pytest.mark.parametrize(
    ("fill", "format"),
    [(0.5, "rgb"), (-1, "rgb"), ((1, 2), "rgb"), ((1, 2, 3), "rgba"), ((1, 2, 3), "gray")],
)
def test_a_fill_must_suit_the_samples(fill, format):
    for step in Crop(-1, 0, 5, 5, fill), steps.Erase(0, 0, 5, 5, fill):
        with pytest.raises(ValueError, match="cannot take"):
            octodct.decode(jpeg(), format=format, steps=[step])


def test_cmyk_steps_count_ink():
    file, chosen = jpeg(mode="CMYK"), [Crop(-3, 0, 30, 20, fill=0), Resize(15, 10, filter="box")]
    expected = pillow(file, "CMYK").crop((-3, 0, 27, 20)).resize((15, 10), FILTERS["box"])
    assert_identical(octodct.decode(file, format="cmyk", steps=chosen), expected)
    assert octodct.decode(file, format="cmyk", steps=chosen, encode={}) == saved(expected)
    assert octodct.encode(pillow(file, "CMYK"), steps=chosen) == saved(expected)


def test_pixels_take_the_same_steps(decoder, route):
    rng = random.Random(2)
    images = [pillow(jpeg(40, 30, seed), "RGB" if seed % 3 else "L") for seed in range(12)]
    cases = [random_list(rng, image) for image in images]
    batch = decoder.encode(images, per_image=[{"steps": chosen} for chosen, _ in cases])
    assert batch.images == [saved(expected) for _, expected in cases]
    assert set(batch.routes) == {"host" if route == "hybrid" else route}
    assert decoder.encode(images[:1], steps=cases[0][0]).images == batch.images[:1]
    with pytest.raises(TypeError, match="only steps"):
        decoder.encode(images[:1], per_image=[{"mirror": True}])


def test_wrong_steps_are_named():
    with pytest.raises(ValueError, match=r"cannot take Crop\(x=0.5"):
        Crop(0.5, 0, 1, 1)
    with pytest.raises(TypeError, match="expected a list of values"):
        octodct.decode(jpeg(), steps=[Invert])
    with pytest.raises(ValueError, match="needs the option normalize"):
        octodct.decode(jpeg(), steps=[Normalize()])
    with pytest.raises(octodct.DecodeError, match="at most 64"):
        octodct.decode(jpeg(), steps=[Invert()] * 65)
    with pytest.raises(AttributeError):
        Crop(0, 0, 1, 1).x = 1


def test_the_example_runs(tmp_path, monkeypatch):
    run_examples("Steps", tmp_path, monkeypatch)
