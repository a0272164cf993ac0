"""The steps of augmentations that Pillow and NumPy alone can check."""

import math
import random
from statistics import NormalDist

import numpy as np
import pytest
from pictures import assert_identical, jpeg, pillow, saved
from PIL import Image, ImageEnhance, ImageFilter, ImageOps

import octodct
from octodct import steps
from octodct.steps import Affine, Crop, Erase, Normalize

RESAMPLING = {name: Image.Resampling[name.upper()] for name in ("nearest", "bilinear", "bicubic")}
ENHANCERS = {
    steps.Brightness: ImageEnhance.Brightness,
    steps.Contrast: ImageEnhance.Contrast,
    steps.Saturation: ImageEnhance.Color,
    steps.Sharpness: ImageEnhance.Sharpness,
}
# TrivialAugmentWide's, for several of which a fused multiply-add gives other levels.
ROUND_FACTORS = [1 + float(each) for each in np.linspace(-0.99, 0.99, 61, dtype="f4")]


def check(decoder, route, cases, **options):
    """Decode (file, steps, expected) in one batch."""
    files, lists, expected = zip(*cases, strict=True)
    batch = decoder.decode(files, per_image=[{"steps": each} for each in lists], **options)
    assert set(batch.routes) == {route}
    for image, wanted, listed in zip(batch.images, expected, lists, strict=True):
        assert_identical(image, wanted, listed)


def shifted_hue(image, turns):
    if image.mode == "L":
        return image
    hue, *others = image.convert("HSV").split()
    hue = hue.point(lambda level: (level + int(turns * 255)) % 256)
    return Image.merge("HSV", (hue, *others)).convert("RGB")


def colour_cases(image):
    yield steps.AutoContrast(), ImageOps.autocontrast(image)
    yield steps.Equalize(), ImageOps.equalize(image)
    yield steps.Gray(), image.convert("L").convert(image.mode)
    yield steps.Posterize(0), Image.new(image.mode, image.size)
    for bits in range(1, 9):
        yield steps.Posterize(bits), ImageOps.posterize(image, bits)
    for threshold in 0, 76.5, 128, 255, 256:
        yield steps.Solarize(threshold), ImageOps.solarize(image, threshold)
    for addend in 0, 110, 255:
        table = [min(level + addend, 255) if level < 128 else level for level in range(256)]
        yield steps.SolarizeAdd(addend), image.point(table * len(image.mode))
    for turns in -0.5, -0.1, 0, 0.003, 0.27, 0.5:
        yield steps.Hue(turns), shifted_hue(image, turns)
    for step, enhancer in ENHANCERS.items():
        for factor in *ROUND_FACTORS, 0, 0.1, 1.9, 0.7310585, -2, 1e6:
            yield step(factor), enhancer(image).enhance(factor)
    for radius in 0, 1e-30, 0.1, 0.5, 1, 1.3, 2, 2.449, 2.45, 3.7, 4.4, 4.5, 12, 1000:
        yield steps.Blur(radius), image.filter(ImageFilter.GaussianBlur(radius))


@pytest.mark.parametrize(
    ("mode", "size"), [("RGB", (75, 47)), ("L", (37, 70)), ("RGB", (2, 9)), ("RGB", (5, 1))]
)
def test_colour_steps_are_pillows(decoder, route, mode, size):
    file = jpeg(*size, mode=mode)
    cases = [(file, [step], wanted) for step, wanted in colour_cases(pillow(file, mode))]
    check(decoder, route, cases, format="auto")


@pytest.mark.parametrize("format", ["bgr", "rgba", "bgra", "argb", "abgr", "rgb-planar"])
def test_every_order_of_channels_gives_the_same_colours(decoder, route, format):
    file, cases = jpeg(), []
    for step, wanted in {type(case[0]): case for case in colour_cases(pillow(file))}.values():
        rgba = np.asarray(wanted.convert("RGBA"))
        ordered = rgba[..., ["rgba".index(name) for name in format.removesuffix("-planar")]]
        cases.append((file, [step], ordered.transpose(2, 0, 1) if "-" in format else ordered))
    check(decoder, route, cases, format=format)


def test_autocontrast_rounds_as_pillow(decoder, route):
    """In many ranges, Pillow's doubles fall just short of a whole number."""
    ramp = saved(np.arange(256, dtype="u1").repeat(8)[None], quality=100)
    image, rng, cases = pillow(ramp, "L"), random.Random(1), []
    for _ in range(400):
        low, high = sorted(rng.sample(range(257), 2))
        wanted = ImageOps.autocontrast(image.crop((8 * low, 0, 8 * high, 1)))
        cases.append((ramp, [Crop(8 * low, 0, 8 * (high - low), 1), steps.AutoContrast()], wanted))
    check(decoder, route, cases, format="gray")


def rotation(degrees, width, height):
    cos, sin = (round(each(math.radians(degrees)), 15) for each in (math.cos, math.sin))
    x, y = width / 2, height / 2
    return cos, sin, x - cos * x - sin * y, -sin, cos, y + sin * x - cos * y


@pytest.mark.parametrize("filter", RESAMPLING)
@pytest.mark.parametrize("mode", ["RGB", "L"])
def test_affine_maps_are_pillows(decoder, route, mode, filter):
    file, rng, cases = jpeg(100, 80, mode=mode), random.Random(2), []
    matrices = [rotation(degrees, 100, 80) for degrees in (30, -27, 45, 90, 180, 11.37)]
    for amount in 0.3, -0.3, 0.27, 0.45, 0.1, 0.99, 0.123456:
        matrices += [(1, amount, 0, 0, 1, 0), (1, 0, 0, amount, 1, 0)]
        matrices += [(1, 0, amount * 224, 0, 1, 0), (1, 0, 0, 0, 1, -amount * 64)]
        matrices += [(amount, 0, 40, 0, -1.1, 70)]
    matrices += [[rng.uniform(-2, 2) * scale for scale in (1, 1, 20) * 2] for _ in range(10)]
    fill = (124, 116, 104) if mode == "RGB" else 77
    for number, matrix in enumerate(matrices):
        size = (rng.randint(1, 120), rng.randint(1, 120)) if number % 3 == 2 else None
        wanted = pillow(file, mode).transform(
            size or (100, 80), Image.Transform.AFFINE, matrix, RESAMPLING[filter], fillcolor=fill
        )
        cases.append((file, [Affine(matrix, size, filter, fill)], wanted))
    check(decoder, route, cases, format="auto")


def test_resizing_to_the_nearest_pixel_is_pillows(decoder, route):
    rng, cases, nearest = random.Random(3), [], RESAMPLING["nearest"]
    for seed in range(40):
        file = jpeg(rng.randint(1, 200), rng.randint(1, 60), seed)
        size = rng.randint(20, 200), rng.randint(20, 60)
        cases.append(
            (file, [steps.Resize(*size, filter="nearest")], pillow(file).resize(size, nearest))
        )
    file = jpeg(211, 97)
    wanted = ImageOps.contain(pillow(file), (300, 300), nearest)
    cases.append((file, [steps.Contain(300, 300, filter="nearest")], wanted))
    wanted = pillow(file)
    wanted.thumbnail((13, 13), nearest)
    cases.append(
        (
            file,
            [steps.Invert(), steps.Thumbnail(13, 13, filter="nearest")],
            255 - np.asarray(wanted),
        )
    )
    check(decoder, route, cases)


@pytest.mark.parametrize("mode", ["edge", "reflect", "symmetric"])
def test_padding_is_numpys(decoder, route, mode):
    cases = []
    for width, height in (20, 13), (3, 2), (1, 1):
        file = jpeg(width, height)
        wanted = np.pad(pillow(file), ((4, 9), (11, 0), (0, 0)), mode)
        cases.append((file, [Crop(-11, -4, width + 11, height + 13, pad_mode=mode)], wanted))
    check(decoder, route, cases)


@pytest.mark.parametrize("dtype", ["uint8", "float32", "float16"])
def test_erasing_fills_a_rectangle(decoder, route, dtype):
    fill, options = (1, 2, 250), {}
    if dtype != "uint8":
        fill, options = (0.1, -2, 0), {"normalize": (0.5, 0.25), "dtype": dtype}
    wanted = octodct.decode(jpeg(), **options)
    wanted[5:25, 7:48] = fill
    wanted[:2, :3] = 0
    listed = [Erase(7, 5, 41, 20, fill), Erase(0, 0, 3, 2), Erase(9, 9, 0, 0)]
    batch = decoder.decode([jpeg()], steps=[Normalize()] * bool(options) + listed, **options)
    assert batch.routes == [route]
    assert np.array_equal(batch.images[0], wanted)


def noise(decoder, seed, kind="pixel", dtype="float32"):
    listed = [Normalize(), Erase(0, 0, 256, 256, noise=kind, seed=seed)]
    batch = decoder.decode([jpeg(256, 256)], steps=listed, normalize=(0, 1), dtype=dtype)
    return np.asarray(batch.images[0])


def test_noise_is_standard_normal(host):
    first, second = noise(host, 0), noise(host, 1)
    bound = 4 / math.sqrt(first.size)
    assert abs(first.mean()) < bound
    assert abs(first.std() - 1) < bound
    assert 4 < abs(first).max() < 6.5
    for point in np.linspace(-3, 3, 25):
        assert abs((first < point).mean() - NormalDist().cdf(point)) < bound / 2
    for other in second, noise(host, 1 << 32), *(np.roll(first, 1, axis) for axis in range(3)):
        assert abs((first * other).mean()) < bound
    assert (noise(host, 0, "channel") == first[0, 0]).all()


def test_noise_is_the_same_on_every_route_and_rounds_to_the_type(decoder, host):
    exact = noise(host, 7)
    bits = exact.view("u4")
    assert np.array_equal(noise(decoder, 7), exact)
    assert np.array_equal(
        noise(decoder, 7, dtype="float16").view("u2"), exact.astype("f2").view("u2")
    )
    rounded = (bits + 0x7FFF + (bits >> 16 & 1)) >> 16
    assert np.array_equal(noise(decoder, 7, dtype="bfloat16"), rounded)


@pytest.mark.parametrize(
    ("step", "words"),
    [
        (steps.Posterize(9), "posterize takes a whole number from 0 to 8, not 9"),
        (steps.SolarizeAdd(1.5), "whole number"),
        (steps.Solarize(-1), "from 0 to 256"),
        (steps.Contrast(math.nan), "contrast takes a number"),
        (steps.Sharpness(math.inf), "sharpness takes a number"),
        (steps.Hue(0.6), "from -0.5 to 0.5"),
        (steps.Blur(-1), "from 0 to 1000"),
        (Affine((1, 0, math.nan, 0, 1, 0)), "matrix of numbers"),
        (Affine((1, 2, 0, 2, 4, 0)), "has an inverse"),
        (Affine((1, 0.5, 40000, 0, 1, 0)), "below 32768"),
        (Affine((1, 0, 0, 0, 1, 0), fill=256), "fill 256"),
        (Erase(40, 0, 9, 1), "must lie inside the 48x32"),
        (Crop(-1, 0, 5, 5, fill=1, pad_mode="edge"), "constant `pad_mode`"),
    ],
)
def test_a_wrong_value_is_named(step, words):
    with pytest.raises(octodct.DecodeError, match=words):
        octodct.decode(jpeg(), steps=[step])


@pytest.mark.parametrize("deep", [False, True])
def test_integers_take_no_noise(deep):
    with pytest.raises(ValueError, match="noise needs floats"):
        octodct.decode(jpeg(), steps=[Erase(0, 0, 1, 1, noise="pixel")], deep=deep)


@pytest.mark.parametrize(
    "step", [steps.Gray(), steps.Blur(1), Affine((1, 0, 0.5, 0, 1, 0), filter="bilinear")]
)
def test_cmyk_is_refused_by_name(step):
    with pytest.raises(octodct.DecodeError, match=f"{type(step).__name__.lower()} .*CMYK"):
        octodct.decode(jpeg(mode="CMYK"), format="cmyk", steps=[step])
