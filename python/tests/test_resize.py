"""Seeded property tests of resizing against Pillow, on every route."""

import importlib.metadata
import random

import pytest
from pictures import FILTERS, assert_identical, jpeg, pillow, random_jpeg
from PIL import ImageOps

from octodct import _packing

CASES = 150


def side(rng, most):
    return rng.choice([rng.randint(1, 9), rng.randint(1, most), rng.randint(1, most)])


def check(decoder, route, cases):
    """Each case is a file, its options and the image that Pillow makes."""
    batch = decoder.decode([case[0] for case in cases], per_image=[case[1] for case in cases])
    assert set(batch.routes) == {route}, batch.reasons
    for number, (file, options, expected) in enumerate(cases):
        case = f"case {number}, {pillow(file).size}, {options}"
        assert_identical(batch.images[number], expected, case)


def test_crop_resize_and_mirror(decoder, route):
    rng, cases = random.Random(1), []
    for _ in range(CASES):
        file = random_jpeg(rng, side(rng, 200), side(rng, 200))
        image = pillow(file)
        options = {"filter": rng.choice(list(FILTERS)), "mirror": rng.random() < 0.3}
        if rng.random() < 0.5:
            x, y = rng.randrange(image.width), rng.randrange(image.height)
            width, height = rng.randint(1, image.width - x), rng.randint(1, image.height - y)
            options["crop"] = (x, y, width, height)
            image = image.crop((x, y, x + width, y + height))
        # Pillow skips an axis that keeps its size.
        options["resize"] = tuple(
            old if rng.random() < 0.15 else side(rng, 260) for old in image.size
        )
        image = image.resize(options["resize"], FILTERS[options["filter"]])
        cases.append((file, options, ImageOps.mirror(image) if options["mirror"] else image))
    check(decoder, route, cases)


@pytest.mark.parametrize("name", FILTERS)
def test_very_tall_and_very_wide_images(decoder, route, name):
    """Pillow changes the order of its passes for some of these."""
    rng, cases = random.Random(name), []
    for narrow in 2, 3, 7, 16:
        for long in 100 * narrow - 1, 100 * narrow, 100 * narrow + 1, 300 * narrow:
            tall, wide = random_jpeg(rng, narrow, long), random_jpeg(rng, long, narrow)
            for other in rng.randint(1, 40), long // 2, long - 1, long + 3:
                across = rng.choice([1, narrow - 1, narrow + 1, 5 * narrow])
                for file, size in (tall, (across, other)), (wide, (other, across)):
                    expected = pillow(file).resize(size, FILTERS[name])
                    cases.append((file, {"resize": size, "filter": name}, expected))
    check(decoder, route, cases)


def test_the_crop_decides_what_is_tall(decoder, route):
    file = jpeg(60, 900)
    expected = pillow(file).crop((9, 0, 13, 900)).resize((11, 50))
    check(decoder, route, [(file, {"crop": (9, 0, 4, 900), "resize": (11, 50)}, expected)])


@pytest.mark.parametrize(
    ("release", "vertical_first"), [("9.4.0", []), ("12.1", []), ("12.2", [0]), ("13.0", [0, 1])]
)
def test_each_release_has_its_order_of_passes(decoder, route, release, vertical_first):
    """A resize along one axis is the same in every release, so two of them fix the order."""
    cases = []
    for at, size in enumerate([(5, 501), (40, 71), (40, 70)]):
        file = jpeg(*size)
        halfway = (size[0], 30) if at in vertical_first else (20, size[1])
        expected = pillow(file).resize(halfway).resize((20, 30))
        cases.append((file, {"resize": (20, 30), "pillow": release}, expected))
    check(decoder, route, cases)


def test_without_pillow_the_newest_release_is_followed(host, monkeypatch):
    def not_installed(name):
        raise importlib.metadata.PackageNotFoundError(name)

    file = jpeg(40, 71)
    monkeypatch.setattr(importlib.metadata, "version", not_installed)
    monkeypatch.setattr(_packing, "pillow_code", _packing.pillow_code.__wrapped__)
    [image] = host.decode([file], resize=(20, 30)).images
    assert_identical(image, pillow(file).resize((40, 30)).resize((20, 30)))


def test_fit(decoder, route):
    rng, cases = random.Random(2), []
    while len(cases) < CASES:
        file = random_jpeg(rng, side(rng, 160), side(rng, 160))
        image, box, name = pillow(file), (side(rng, 120), side(rng, 120)), rng.choice(list(FILTERS))
        if min(box[0] / image.width, box[1] / image.height) * min(image.size) <= 0.5:
            continue  # Pillow's size would have a zero side.
        if image.width > box[0] or image.height > box[1]:
            image = ImageOps.contain(image, box, FILTERS[name])
        cases.append((file, {"fit": box, "filter": name}, image))
    check(decoder, route, cases)


def test_fit_rounds_halves_to_even_and_keeps_a_pixel(decoder, route):
    cases = []
    for size, fitted in ((40, 10), (10, 2)), ((40, 14), (10, 4)), ((3, 90), (1, 10)):
        file = jpeg(*size)
        cases.append((file, {"fit": (10, 10)}, pillow(file).resize(fitted)))
    check(decoder, route, cases)
