"""The conversion to sRGB and the colours of written files, against Pillow's ImageCms."""

import io
import itertools
import struct

import numpy as np
import pytest
from pictures import assert_identical, jpeg, saved
from PIL import Image, ImageCms, ImageOps, PngImagePlugin

import octodct
from octodct.steps import SRGB, Invert, Resize

D50 = (0.9642, 1.0, 0.8249)
WIDE = [(0.51512, 0.24120, -0.00105), (0.29198, 0.69225, 0.04189), (0.15710, 0.06657, 0.78407)]


def fixed(numbers):
    return b"".join(struct.pack(">i", round(number * 65536)) for number in numbers)


def profile(spaces, tags):
    tags = tags | {b"wtpt": b"XYZ \0\0\0\0" + fixed(D50)}
    table, end = b"", 132 + 12 * len(tags)
    for name, contents in tags.items():
        table += struct.pack(">4sII", name, end, len(contents))
        end += len(contents)
    fields = end, 2 << 24, b"scnr" + spaces, b"acsp", fixed(D50), len(tags)
    return struct.pack(">I4xI12s12x4s28x12s48xI", *fields) + table + b"".join(tags.values())


def gamma(exponent):
    return struct.pack(">4s4xIH2x", b"curv", 1, round(exponent * 256))


def table(inputs, light):
    """A lut16Type of five nodes an axis, from a function that gives linear RGB."""
    nodes = np.array(list(itertools.product(np.linspace(0, 1, 5), repeat=inputs)))
    xyz = (light(nodes) @ WIDE * 32768).clip(0).round().astype(">u2")
    header = struct.pack(">4s4x3Bx36s2H", b"mft2", inputs, 3, 5, fixed(np.eye(3).flat), 2, 2)
    straight = b"\0\0\xff\xff"
    return header + straight * inputs + xyz.tobytes() + straight * 3 + b"\0\0"


def ink(nodes):
    """Pillow has a Little CMS of its own. Releases 2.14 and 2.19 agree on these colours."""
    return ((1 - 0.8 * nodes[:, :3]) * (1 - nodes[:, 3:])) ** 2


MATRIX = profile(
    b"RGB XYZ ",
    {
        c + b"XYZ": b"XYZ \0\0\0\0" + fixed(xyz)
        for c, xyz in zip((b"r", b"g", b"b"), WIDE, strict=True)
    }
    | {c + b"TRC": gamma(1.8) for c in (b"r", b"g", b"b")},
)
PROFILES = {
    "matrix": ("RGB", MATRIX),
    "table": ("RGB", profile(b"RGB XYZ ", {b"A2B0": table(3, np.square)})),
    "srgb": ("RGB", ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()),
    "gray": ("L", profile(b"GRAYXYZ ", {b"kTRC": gamma(1.8)})),
    "cmyk": ("CMYK", profile(b"CMYKXYZ ", {b"A2B0": table(4, ink)})),
}


def tagged(name):
    mode, icc = PROFILES[name]
    return jpeg(161, 147, mode=mode, icc_profile=icc)


def opened(file):
    return Image.open(io.BytesIO(file))


def in_srgb(image, icc=None):
    source = io.BytesIO(icc or image.info["icc_profile"])
    converted = ImageCms.profileToProfile(
        image, source, ImageCms.createProfile("sRGB"), outputMode="RGB"
    )
    converted.info.clear()
    return converted


@pytest.mark.parametrize("name", PROFILES)
def test_the_bytes_are_pillows(decoder, route, name):
    file = tagged(name)
    image, small = opened(file), opened(file)
    small.thumbnail((30, 30))
    resized = image.resize((50, 40))
    per_image = [
        {"srgb": True},
        {"srgb": True, "thumbnail": (30, 30)},
        {"srgb": True, "resize": (50, 40)},
        {"steps": [Resize(50, 40), SRGB(), Invert()]},
    ]
    expected = [
        in_srgb(image),
        in_srgb(small),
        in_srgb(image).resize((50, 40)),
        ImageOps.invert(in_srgb(resized)),
    ]
    batch = decoder.decode([file] * 4, per_image=per_image)
    assert batch.routes == [route] * 4
    for actual, wanted, options in zip(batch.images, expected, per_image, strict=True):
        assert_identical(actual, wanted, options)


@pytest.mark.parametrize("name", ["matrix", "gray", "cmyk"])
@pytest.mark.parametrize("format", ["rgb", "bgr", "gray", "auto"])
def test_a_file_that_pillow_reads_is_converted_as_a_jpeg_file_is(name, format):
    file = tagged(name)
    opened(file).save(tiff := io.BytesIO(), "TIFF", icc_profile=PROFILES[name][1])
    each = [{"srgb": True}, {"steps": [SRGB()]}]
    with octodct.Decoder(route="host") as decoder:
        batch = decoder.decode([tiff.getvalue()] * 2, per_image=each, format=format, fallback=True)
    for image in batch.images:
        assert_identical(image, octodct.decode(file, format=format, srgb=True))


def test_arrays_stay_as_they_are_unless_asked():
    assert_identical(octodct.decode(tagged("matrix")), opened(tagged("matrix")))


def test_a_broken_profile_gives_a_warning():
    file = jpeg(icc_profile=MATRIX[:132] + bytes(len(MATRIX) - 132))
    with pytest.warns(octodct.DecodeWarning, match="ICC profile is broken"):
        assert_identical(octodct.decode(file, srgb=True), opened(file))


@pytest.mark.parametrize("options", [{"srgb": True}, {"steps": [SRGB()]}])
def test_cmyk_is_no_format_for_srgb(options):
    with pytest.raises(ValueError, match="sRGB"):
        octodct.decode(tagged("cmyk"), format="cmyk", **options)


@pytest.mark.parametrize("name", ["matrix", "gray"])
def test_a_file_carries_its_profile_or_is_converted(name):
    file, (mode, icc) = tagged(name), PROFILES[name]
    stored = np.asarray(opened(file))
    assert octodct.decode(file, encode={}) == saved(stored, icc_profile=icc)
    shown = np.asarray(in_srgb(opened(file)).convert(mode))
    assert octodct.decode(file, encode={"keep": "none"}) == saved(shown)


def test_the_thumbnail_of_a_cmyk_file_is_srgb():
    small = opened(tagged("cmyk"))
    small.thumbnail((30, 30))
    expected = saved(np.asarray(in_srgb(small)))
    assert octodct.decode(tagged("cmyk"), thumbnail=(30, 30), encode={}) == expected


def test_copyright_keeps_only_the_credits():
    exif = Image.Exif()
    exif.update({0x010F: "Maker", 0x013B: "Ann", 0x8298: "Hers"})
    output = opened(octodct.decode(jpeg(exif=exif), encode={"keep": "copyright"}))
    assert dict(output.getexif()) == {0x013B: "Ann", 0x8298: "Hers"}


def png(image, *chunks, **settings):
    info = PngImagePlugin.PngInfo()
    for name, numbers in chunks:
        info.add(name, struct.pack(f">{len(numbers)}{'B' if name == b'sRGB' else 'I'}", *numbers))
    file = io.BytesIO()
    image.save(file, "PNG", pnginfo=info, **settings)
    return file.getvalue()


@pytest.mark.parametrize("name", ["matrix", "gray", "cmyk"])
def test_a_pillow_image_brings_its_profile(decoder, name):
    image, (mode, icc) = opened(tagged(name)), PROFILES[name]
    carried, replaced = decoder.encode([image]), decoder.encode([image], icc=b"mine")
    assert carried.images[0] == saved(image, icc_profile=icc)
    assert opened(replaced.images[0]).info["icc_profile"] == b"mine"
    converted = decoder.encode([image], steps=[Resize(50, 40), SRGB(), Invert()])
    shown = ImageOps.invert(in_srgb(image.resize((50, 40))))
    assert converted.images[0] == saved(np.asarray(shown.convert("L") if mode == "L" else shown))


LINEAR, USUAL = (b"gAMA", [100000]), (b"gAMA", [45455])
P3 = b"cHRM", [31270, 32900, 68000, 32000, 26500, 69000, 15000, 6000]


@pytest.mark.parametrize(
    ("chunks", "color", "shown"),
    [
        ([LINEAR], (55, 55, 55), (128, 128, 128)),
        ([P3], (200, 100, 50), (215, 93, 31)),
        ([USUAL], (200, 100, 50), None),
        ([(b"sRGB", [0]), LINEAR], (200, 100, 50), None),
    ],
)
def test_a_png_s_gamma_and_chromaticities_become_a_profile(chunks, color, shown):
    image = Image.new("RGB", (8, 8), color)
    icc = opened(octodct.encode(opened(png(image, *chunks)))).info.get("icc_profile")
    assert (icc and in_srgb(image, icc).getpixel((0, 0))) == shown


def test_adobe_rgb_in_exif_counts_for_files_and_images_alike():
    exif = Image.Exif()
    exif[0x8769] = {0xA001: 0xFFFF, 0xA005: {1: "R03"}}
    file = jpeg(exif=exif)
    converted = octodct.decode(file, srgb=True)
    assert not np.array_equal(converted, opened(file))
    for output in octodct.decode(file, encode={}), octodct.encode(opened(file)):
        assert_identical(converted, in_srgb(opened(file), opened(output).info["icc_profile"]))
