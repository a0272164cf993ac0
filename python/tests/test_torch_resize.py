"""A seeded property test of "shorter side, then centre" against torchvision, on every route."""

import random

from pictures import FILTERS, pillow, random_jpeg
from test_resize import CASES, check, side
from torchvision import transforms


def case(rng, width, height, shorter_side, center):
    file, name = random_jpeg(rng, width, height), rng.choice(list(FILTERS))
    resized = transforms.Resize(shorter_side, transforms.InterpolationMode(name))(pillow(file))
    options = {"shorter_side": shorter_side, "center": center, "filter": name}
    return file, options, transforms.CenterCrop(center[::-1])(resized)


def test_shorter_side_and_centre(decoder, route):
    rng, cases = random.Random(3), []
    for _ in range(CASES):
        shorter_side = side(rng, 90)
        center = (rng.randint(1, shorter_side), rng.randint(1, shorter_side))
        cases.append(case(rng, side(rng, 200), side(rng, 200), shorter_side, center))
    for width in 2, 5, 9:
        cases += [case(rng, width, 130 * width, to, (to, to)) for to in (1, width - 1, width, 12)]
    check(decoder, route, cases)
