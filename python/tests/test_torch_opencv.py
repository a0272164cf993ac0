"""OpenCV's resize, and YOLO's letterbox."""

import random

import cv2
import numpy as np
import pytest
from pictures import assert_identical, jpeg, pillow

from octodct.steps import Center, Contain, Crop, Resize

FLAGS = {"bilinear": cv2.INTER_LINEAR, "area": cv2.INTER_AREA}


@pytest.mark.parametrize("filter", FLAGS)
@pytest.mark.parametrize("mode", ["RGB", "L"])
def test_resizes_are_opencvs(decoder, route, mode, filter):
    rng = random.Random(1)
    # Halves, whole cells, one side or neither changed, and cells that barely overlap a pixel.
    pairs = [
        ((96, 60), size) for size in [(48, 30), (32, 30), (24, 12), (96, 20), (96, 60), (1, 1)]
    ]
    pairs += [((1, 1), (5, 4)), ((98, 49), (2, 1)), ((1501, 3), (1500, 2)), ((40, 30), (80, 60))]
    for _ in range(60):
        pairs.append([(rng.randint(1, most), rng.randint(1, most)) for most in (150, 90)])
    files = [jpeg(*stored, seed, mode) for seed, (stored, _) in enumerate(pairs)]
    per_image = [{"resize": size} for _, size in pairs]
    batch = decoder.decode(
        files, per_image=per_image, format="auto", filter=filter, resize_like="opencv"
    )
    assert set(batch.routes) == {route}
    for file, image, pair in zip(files, batch.images, pairs, strict=True):
        wanted = cv2.resize(np.asarray(pillow(file, mode)), pair[1], interpolation=FLAGS[filter])
        assert_identical(image, wanted, pair)


@pytest.mark.parametrize("filter", FLAGS)
def test_a_crop_after_it_changes_no_pixel(decoder, filter):
    listed = [Resize(31, 22, filter=filter, like="opencv"), Crop(9, 5, 13, 11)]
    wanted = cv2.resize(np.asarray(pillow(jpeg())), (31, 22), interpolation=FLAGS[filter])
    assert_identical(decoder.decode([jpeg()], steps=listed).images[0], wanted[5:16, 9:22])


def letterbox(image, side):
    height, width = image.shape[:2]
    gain = min(side / height, side / width)
    image = cv2.resize(image, (round(width * gain), round(height * gain)))
    spare = [(side - length) / 2 for length in image.shape[:2]]
    borders = [round(each + nudge) for each in spare for nudge in (-0.1, 0.1)]
    return cv2.copyMakeBorder(image, *borders, cv2.BORDER_CONSTANT, value=(114,) * 3)


def test_the_letterbox_is_yolos(decoder, route):
    rng = random.Random(2)
    files = [jpeg(rng.randint(10, 140), rng.randint(10, 140), seed) for seed in range(40)]
    listed = [Contain(64, 64, filter="bilinear", like="opencv"), Center(64, 64, fill=114)]
    batch = decoder.decode(files, steps=listed)
    assert set(batch.routes) == {route}
    for file, image in zip(files, batch.images, strict=True):
        assert_identical(image, letterbox(np.asarray(pillow(file)), 64))
