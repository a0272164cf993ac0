"""One image: its sources, options, header and failures."""

import io
import mmap
import pickle
import re
from fractions import Fraction

import numpy as np
import pytest
from pictures import PNG, assert_identical, claiming, jpeg, pillow, truncated
from PIL import Image, ImageOps

import octodct

FILE = jpeg(50, 34)


def test_every_kind_of_source_gives_pillows_pixels(tmp_path):
    path = tmp_path / "caf\udce9 'a'.jpg"
    path.write_bytes(FILE)
    array = np.frombuffer(FILE, np.uint8)
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as mapping:
        buffers = [FILE, bytearray(FILE), memoryview(FILE), array, array.repeat(2)[::2], mapping]
        for source in [*buffers, path, str(path), file, io.BytesIO(FILE)]:
            assert_identical(octodct.decode(source), pillow(FILE), type(source))


@pytest.mark.parametrize("source", [None, 3, io.TextIOWrapper(io.BytesIO(FILE)), [FILE]])
def test_other_sources_are_refused_by_type(source):
    with pytest.raises(TypeError, match=f"of type {type(source).__name__}"):
        octodct.decode(source)


def test_the_array_is_the_callers_own():
    flags = octodct.decode(FILE).flags
    assert flags.writeable and flags.c_contiguous and flags.owndata


def test_formats(decoder, route):
    rgb, rgba = np.asarray(pillow(FILE)), np.asarray(pillow(FILE, "RGBA"))
    grey, inks = jpeg(mode="L"), jpeg(mode="CMYK")
    cases = [
        (FILE, "rgb", rgb),
        (FILE, "bgr", rgb[..., ::-1]),
        (FILE, "rgba", rgba),
        (FILE, "bgra", rgba[..., [2, 1, 0, 3]]),
        (FILE, "rgb-planar", rgb.transpose(2, 0, 1)),
        (FILE, "auto", rgb),
        (grey, "auto", pillow(grey, "L")),
        (grey, "gray", pillow(grey, "L")),
        (grey, "rgb", pillow(grey)),
        (inks, "rgb", pillow(inks)),
        (inks, "cmyk", pillow(inks, "CMYK")),
    ]
    files, formats, expected = zip(*cases, strict=True)
    batch = decoder.decode(files, per_image=[{"format": name} for name in formats])
    assert set(batch.routes) == {route}
    for image, reference, name in zip(batch.images, expected, formats, strict=True):
        assert_identical(image, reference, name)


def test_ycbcr_planes_come_as_a_tuple(decoder):
    full, grey = jpeg(subsampling=0), jpeg(mode="L")
    reference = Image.open(io.BytesIO(full))
    reference.draft("YCbCr", None)
    images = decoder.decode([full, FILE, grey], format="ycbcr-planes").images
    assert_identical(np.stack(images[0], axis=2), reference)
    assert [plane.shape for plane in images[1]] == [(34, 50), (17, 25), (17, 25)]
    assert_identical(images[2], [pillow(grey, "L")])


@pytest.mark.parametrize("denominator", [2, 4, 8])
def test_scale_is_pillows_draft(denominator):
    file = jpeg(64, 48)
    reference = Image.open(io.BytesIO(file))
    reference.draft(None, (64 // denominator, 48 // denominator))
    assert_identical(octodct.decode(file, scale=Fraction(1, denominator)), reference)


def test_scale_rounds_up_to_eighths():
    assert octodct.decode(jpeg(64, 48), scale=0.3).shape == (18, 24, 3)


def test_without_smoothing_chroma_is_replicated():
    luma, *chroma = octodct.decode(FILE, format="ycbcr-planes")
    red_difference = chroma[1].repeat(2, axis=0).repeat(2, axis=1).astype(int) - 128
    red = (luma + ((91881 * red_difference + 32768) >> 16)).clip(0, 255)
    assert_identical(octodct.decode(FILE, smooth=False)[..., 0], red)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_orient_then_crop_then_mirror(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    file = jpeg(exif=exif)
    upright = ImageOps.exif_transpose(Image.open(io.BytesIO(file)))
    image = octodct.decode(file, orient=True, crop=(3, 5, 20, 11), mirror=True)
    assert_identical(image, ImageOps.mirror(upright.crop((3, 5, 23, 16))))
    assert_identical(octodct.decode(file), pillow(file))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"format": "hsv"}, "'hsv'; allowed are rgb, bgr"),
        ({"filter": "hamming"}, "'hamming'; allowed are bicubic"),
        ({"route": "gpu"}, "'gpu'; allowed are auto"),
        ({"device": "cuda:x"}, "'cuda:x'"),
        ({"scale": 0}, "scale is 0"),
        ({"scale": float("nan")}, "scale is nan"),
        ({"resize": (0, 4)}, "resize=(0, 4)"),
        ({"resize": 224}, "resize=224"),
        ({"resize": (2**32 + 5, 4)}, "resize=(4294967301, 4)"),
        ({"fit": (1.5, 4)}, "fit=(1.5, 4)"),
        ({"crop": (0, 0, 0, 0)}, "crop=(0, 0, 0, 0)"),
        ({"crop": (-1, 0, 4, 4)}, "crop=(-1, 0, 4, 4)"),
        ({"crop": (40, 0, 20, 4)}, "crop"),
        ({"pillow": "new"}, "pillow is 'new'"),
        ({"longer_side": 4}, "together"),
        ({"center": (4, 4), "shorter_side": 0}, "shorter_side=0"),
        ({"resize": (4, 4), "fit": (4, 4)}, "only one"),
    ],
)
def test_a_wrong_option_is_named(options, words):
    with pytest.raises(ValueError, match=re.escape(words)):
        octodct.decode(FILE, **options)


@pytest.mark.parametrize("function", [octodct.decode, octodct.probe])
@pytest.mark.parametrize("name", ["flip", "errors", "stack", "per_image"])
def test_an_unknown_option_is_named(function, name):
    with pytest.raises(TypeError, match=f"'{name}' is no option; there are scale, .*, format"):
        function(FILE, **{name: None})


def test_every_public_name_is_listed():
    public = {name for name in vars(octodct) if not name.startswith("_")}
    assert public - {"pillow", "pydicom", "ray", "torch", "transformers"} == set(octodct.__all__)


@pytest.mark.parametrize("function", [octodct.decode, octodct.probe])
def test_a_bad_file_says_which_and_why(function, tmp_path):
    path = tmp_path / "fake.jpg"
    path.write_bytes(PNG)
    with pytest.raises(octodct.DecodeError, match=r"fake\.jpg.*PNG") as raised:
        function(path)
    error = pickle.loads(pickle.dumps(raised.value))
    assert (error.status, error.path, error.index) == ("not-jpeg", str(path), 0)
    with pytest.raises(FileNotFoundError, match="missing"):
        function(tmp_path / "missing.jpg")


def test_damage_is_a_warning_at_the_callers_line_or_an_error_if_strict():
    with pytest.warns(octodct.DecodeWarning, match="image 0: ") as caught:
        image = octodct.decode(truncated())
    assert caught[0].filename == __file__
    assert_identical(image[:16], np.asarray(pillow(jpeg(64, 64)))[:16])
    with pytest.raises(octodct.DecodeError) as raised:
        octodct.decode(truncated(), strict=True)
    assert raised.value.status == "truncated"


@pytest.mark.parametrize(
    ("file", "options"),
    [(claiming(65000, 65000), {}), (FILE, {"resize": (60000, 60000)})],
    ids="io",
)
def test_too_many_pixels_are_refused_before_anything_is_allocated(file, options, monkeypatch):
    sizes, empty = [], np.empty
    monkeypatch.setattr(np, "empty", lambda size, kind: sizes.append(size) or empty(0, kind))
    with pytest.raises(octodct.DecodeError) as raised:
        octodct.decode(file, **options)
    assert (raised.value.status, sizes) == ("limit", [0])


def test_probe():
    exif = Image.Exif()
    exif[0x0112] = 6
    profile = bytes(range(256)) * 300
    file = jpeg(50, 34, progressive=True, dpi=(300, 150), exif=exif, icc_profile=profile)
    assert octodct.probe(file, orient=True, format="rgb-planar") == octodct.Info(
        width=50,
        height=34,
        shape=(3, 50, 34),
        sampling=((2, 2), (1, 1), (1, 1)),
        colorspace="ycbcr",
        process="progressive",
        arithmetic=False,
        restart_interval=0,
        orientation=6,
        density=(300, 150),
        density_unit="inch",
        exif=exif.tobytes().removeprefix(b"Exif\0\0"),
        icc=profile,
    )
    plain = octodct.probe(jpeg(mode="L"))
    assert (plain.colorspace, plain.exif, plain.icc) == ("gray", None, None)


def test_each_listed_device_can_be_named():
    devices = octodct.devices()
    assert sum(device.is_default for device in devices) == 1
    for device in devices:
        assert device.name and device.memory > 0
    default = next(device for device in devices if device.is_default)
    batch = octodct.Decoder(default.index, route="device").decode([FILE])
    assert batch.routes == ["device"]
    with pytest.raises(octodct.DeviceError):
        octodct.Decoder(len(devices))
