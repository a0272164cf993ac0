"""12-bit and lossless files. The device route decodes them whichever libjpeg-turbo is there."""

import numpy as np
import pytest
from pictures import PNG, jpeg, lossless, pillow, run_examples, samples, saved

import octodct


@pytest.fixture(scope="module")
def device():
    with octodct.Decoder(route="device") as decoder:
        yield decoder


def decoded(device, files, **options):
    batch = device.decode(files, deep=True, **options)
    assert set(batch.routes) == {"device"}
    return batch.images


def assert_deep(actual, expected):
    assert actual.dtype == np.uint16 and np.array_equal(actual, expected)


def test_every_precision_keeps_its_values(device):
    images = {bits: samples(seed=bits, bits=bits) for bits in range(2, 17)}
    files = [lossless(image, bits) for bits, image in images.items()]
    assert_deep(decoded(device, files, format="gray", stack=True), list(images.values()))


def test_a_12_bit_file(device):
    """Flat blocks lose nothing, and calling the file 12-bit only moves the middle level."""
    levels = samples(5, 3, bits=8).repeat(8, axis=0).repeat(8, axis=1)
    file = saved(levels.astype(np.uint8), quality=100)
    file = file.replace(b"\xff\xc0\x00\x0b\x08", b"\xff\xc1\x00\x0b\x0c")
    assert_deep(decoded(device, [file], format="auto")[0], levels + 2048 - 128)
    assert_deep(decoded(device, [file], format="auto", scale=1 / 8)[0], levels[::8, ::8] + 1920)


@pytest.mark.parametrize("bits", [8, 12])
def test_two_components_come_as_they_are(device, bits):
    image = samples(150, 20, bits=bits, bands=(2,))
    file = lossless(image, bits, orientation=6)
    cases = [
        ({}, image),
        ({"orient": True}, np.rot90(image, -1)),
        ({"crop": (3, 2, 140, 9), "mirror": True}, image[2:11, 3:143][:, ::-1]),
    ]
    for options, expected in cases:
        assert_deep(decoded(device, [file], format="auto", **options)[0], expected)
    assert octodct.probe(file, deep=True, format="auto").colorspace == "unknown"
    with pytest.raises(octodct.DecodeError, match="ask for auto"):
        device.decode([file], deep=True)


def test_a_missing_end_is_a_warning(device):
    image = samples(bits=12)
    with pytest.warns(octodct.DecodeWarning, match="Premature end"):
        batch = device.decode([lossless(image, 12)[:-2]], deep=True, format="gray")
    assert_deep(batch.images[0], image)


def test_an_ordinary_file_is_widened(decoder):
    image = decoder.decode([jpeg()], deep=True, resize=(20, 10)).images[0]
    assert_deep(image, pillow(jpeg()).resize((20, 10)))


def test_they_must_be_asked_for(device):
    file = lossless(samples(bits=12), 12)
    for call in octodct.probe, lambda file: device.decode([file]):
        with pytest.raises(octodct.DecodeError, match=r"12-bit.*`deep`") as caught:
            call(file)
        assert caught.value.status == "unsupported"
    image = samples(bits=8, bands=(3,))
    [plain] = device.decode([lossless(image, 8)]).images
    assert plain.dtype == np.uint8 and np.array_equal(plain, image)


def test_probing():
    info = octodct.probe(lossless(samples(bits=14), 14), deep=True, format="auto")
    assert (info.process, info.precision, info.predictor) == ("lossless", 14, 1)
    assert info.shape == (32, 48)
    info = octodct.probe(jpeg())
    assert (info.process, info.precision, info.predictor) == ("baseline", 8, 0)


def test_geometry_and_formats(device):
    image = samples(bands=(3,))
    upright = np.rot90(image, -1)
    padded = np.pad(image, [(2, 2), (1, 1), (0, 0)], constant_values=60000)
    cases = [
        ({"orient": True}, upright),
        ({"orient": True, "crop": (3, 5, 20, 30), "mirror": True}, upright[5:35, 22:2:-1]),
        ({"format": "bgr", "bottom_up": True}, image[::-1, :, ::-1]),
        ({"format": "rgb-planar"}, image.transpose(2, 0, 1)),
        ({"center": (50, 36), "fill": 60000}, padded),
    ]
    files = [lossless(image, orientation=6)] * len(cases)
    images = decoded(device, files, per_image=[options for options, _ in cases])
    for actual, (_, expected) in zip(images, cases, strict=True):
        assert_deep(actual, expected)


@pytest.mark.parametrize("max_level", [None, 4095])
def test_normalising(device, max_level):
    images = [samples(bits=bits, bands=(3,)) for bits in (12, 8)]
    files = [lossless(images[0], 12), lossless(images[1], 8)]
    mean, std = np.float32([0.1, 0.2, 0.3]), np.float32(0.25)
    actual = decoded(device, files, normalize=(mean, std), max_level=max_level, stack=True)
    expected = (np.float32(images) / np.float32(max_level or 65535) - mean) / std
    assert actual.dtype == np.float32 and np.array_equal(actual, expected)


def test_files_that_the_library_reads(device, tmp_path):
    images = [samples(bits=16), samples(bits=7)]
    paths = [tmp_path / name for name in "abc"]
    for path, file in zip(paths, [lossless(images[0]), lossless(images[1], 7), PNG], strict=True):
        path.write_bytes(file)
    for fixed in {}, {"center": (48, 32)}:
        batch = device.decode(paths, deep=True, format="gray", stack=True, errors="report", **fixed)
        assert_deep(batch.images, [*images, 0 * images[0]])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"resize": (9, 9)}, "cannot be resized"),
        ({"thumbnail": (9, 9)}, "cannot be resized"),
        ({"scale": 1 / 2}, "cannot be scaled"),
        ({"encode": {}}, "cannot be encoded"),
        ({"format": "i420"}, "cannot go with deep"),
        ({"dtype": "uint8"}, "deep gives uint16"),
        ({"max_level": 4095}, "together with normalize"),
        ({"fill": 65536}, "fill is 65536"),
    ],
)
def test_what_cannot_work_is_named(device, options, message):
    with pytest.raises(ValueError, match=message):
        device.decode([lossless(samples())], deep=True, **options)


def test_the_manual(tmp_path, monkeypatch):
    (tmp_path / "slice.jpg").write_bytes(lossless(samples(bits=12), 12))
    heading = "12-bit and lossless files"
    names = run_examples(heading, tmp_path, monkeypatch, page="docs/containers.md")
    assert_deep(names["image"], samples(bits=12))
