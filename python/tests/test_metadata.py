"""What JPEG to JPEG keeps, corrects and removes, as Pillow reads it."""

import io
import struct
from xml.etree import ElementTree

import pytest
from pictures import assert_identical, jpeg
from PIL import Image, ImageOps, IptcImagePlugin

import octodct

PREVIEW = jpeg(8, 8)
NOTE = b"maker's note"
XMP = b"""<x:xmpmeta xmlns:x="x" xmlns:e="e" xmlns:tiff="t" xmlns:gps="g">
<x:Description e:GPSLatitude="SECRET" tiff:Orientation="6" e:PixelXDimension='48' x:Label="a > b">
<e:LocationShown><x:Bag><x:li e:Name="SECRET"/></x:Bag></e:LocationShown><e:City>SECRET</e:City>
<x:Thumbnails>PREVIEW</x:Thumbnails><x:Title>kept</x:Title></x:Description></x:xmpmeta>"""
PROFILE = struct.pack(">I12x4s180x", 200, b"RGB ")


def segment(code, body):
    return bytes([255, code]) + struct.pack(">H", len(body) + 2) + body


def tagged(*segments):
    return jpeg()[:2] + b"".join(segments) + jpeg()[2:]


def exif(block):
    return segment(0xE1, b"Exif\0\0" + block)


def xmp(packet):
    return segment(0xE1, b"http://ns.adobe.com/xap/1.0/\0" + packet)


def tiff(order="<", orientation=6, kind=3, note=NOTE, more=()):
    """Directories at 8, 100, 200 and 300, and values from 400 on."""

    def directory(*entries, next=0):
        packed = struct.pack(order + "H", len(entries))
        for tag, kind, count, value in entries:
            packed += struct.pack(
                order + ("HHIH2x" if kind in (3, 8) else "HHII"), tag, kind, count, value
            )
        return packed + struct.pack(order + "I", next)

    main = [(256, 3, 1, 48), (274, kind, 1, orientation), (34665, 4, 1, 100), (34853, 4, 1, 200)]
    parts = {
        0: (b"II*\0" if order == "<" else b"MM\0*") + struct.pack(order + "I", 8),
        8: directory(*main, *more, next=300),
        100: directory((36867, 2, 5, 400), (37500, 7, len(note), 2000), (40963, 4, 1, 32)),
        200: directory((18, 2, 7, 410)),
        300: directory((513, 4, 1, 500), (514, 4, 1, len(PREVIEW))),
        400: b"2020\0",
        410: b"SECRET\0",
        500: PREVIEW,
        2000: note,
    }
    block = b""
    for offset, part in parts.items():
        block = block.ljust(offset, b"\0") + part
    return block


def convert(file, keep="all", **options):
    output = octodct.decode(file, encode={"keep": keep}, **options)
    return output, Image.open(io.BytesIO(output))


def everything():
    sets = b"\x1c\x02\x5a\0\6SECRET\x1c\x02\x05\0\5title"
    resources = b"8BIM\4\x0c\0\0\0\0\0\7PREVIEW\0" + b"8BIM\4\4\0\0\0\0\0\x15" + sets + b"\0"
    profile = segment(0xE2, b"ICC_PROFILE\0\1\1" + PROFILE)
    photoshop = segment(0xED, b"Photoshop 3.0\0" + resources)
    comments = segment(0xFE, b"one") + segment(0xFE, b"two")
    return tagged(exif(tiff()), xmp(XMP), profile, profile, photoshop, comments)


def test_an_unchanged_image_keeps_everything():
    _, image = convert(everything())
    assert (image.info["exif"][6:], image.info["xmp"]) == (tiff(), XMP)
    assert (image.info["icc_profile"], image.info["comment"]) == (PROFILE, b"one\ntwo")
    assert IptcImagePlugin.getiptcinfo(image) == {(2, 90): b"SECRET", (2, 5): b"title"}


@pytest.mark.parametrize("kind", ["none", "icc", "exif", "gps", "xmp", "iptc", "comment"])
def test_only_what_is_kept_is_in_the_bytes(kind):
    output, image = convert(everything(), kind)
    marks = {"icc": PROFILE, "exif": b"2020", "gps": b"SECRET", "xmp": b"kept", "iptc": b"title"}
    found = {name for name, mark in (marks | {"comment": b"two"}).items() if mark in output}
    assert found == {kind} - {"none"} and NOTE not in output
    if kind == "xmp":
        assert ElementTree.fromstring(image.info["xmp"])[0].attrib["{x}Label"] == "a > b"


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("options", [{"crop": (1, 2, 9, 7)}, {"orient": True}, {"mirror": True}])
def test_no_stale_preview_or_size(order, options):
    output, image = convert(tagged(exif(tiff(order)), xmp(XMP)), **options)
    assert PREVIEW not in output and b"PREVIEW" not in output
    assert (b"PixelXDimension" in output) == ("mirror" in options)
    tags = image.getexif()
    assert (tags[256], tags.get_ifd(34665)[40963]) == image.size
    assert (tags.get_ifd(34665)[36867], tags.get_ifd(34853)[18]) == ("2020", "SECRET")
    assert image.info["exif"][6 + 2000 :] == NOTE
    assert PREVIEW not in convert(tagged(exif(tiff(order, note=PREVIEW))), **options)[0]


def test_a_second_note_that_overlaps_the_first_stays_whole():
    block = tiff(more=[(37500, 7, len(NOTE) + 4, 2000)]) + b"tail"
    tags = convert(tagged(exif(block)), mirror=True)[1].getexif()
    assert (tags[37500], tags.get_ifd(34665)[37500]) == (NOTE + b"tail", NOTE)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_mirrored_file_is_shown_mirrored(orientation):
    file = tagged(exif(tiff(orientation=orientation)), xmp(XMP))
    shown = octodct.decode(file, orient=True, mirror=True)
    for keep in "exif", "xmp":
        image = Image.fromarray(octodct.decode(file, mirror=True))
        image.getexif()[274] = convert(file, keep, mirror=True)[1].getexif()[274]
        assert_identical(ImageOps.exif_transpose(image), shown)


@pytest.mark.parametrize(
    "segments",
    [
        [xmp(XMP)],
        [exif(b"II*\0\x08\0\0\0\0\0\0\0\0\0"), xmp(b"<tiff:Orientation>8</tiff:Orientation>")],
        [exif(tiff(orientation=3)), xmp(XMP)],
        [exif(b"Exif\0\0" + tiff())],
        [exif(tiff(">", 7, kind=8))],
        [exif(tiff(">", 5, kind=9))],
        [exif(tiff()[:14]), exif(tiff()[14:])],
        [exif(tiff()), exif(tiff(">", 3))],
    ],
)
def test_the_orientation_is_pillows(segments):
    file = tagged(*segments)
    wanted = ImageOps.exif_transpose(Image.open(io.BytesIO(file)))
    assert_identical(octodct.decode(file, orient=True), wanted)
    assert convert(file, orient=True)[1].getexif().get(274, 1) == 1
    assert octodct.probe(convert(file, "exif")[0]).orientation == octodct.probe(file).orientation


def test_a_block_in_several_segments_stays_whole():
    block = tiff(note=bytes(70000))
    file = tagged(exif(block[:60000]), exif(block[60000:]))
    assert octodct.probe(file).exif == convert(file)[1].info["exif"][6:] == block


def test_malformed_blocks_are_mended_or_left_out():
    image = convert(tagged(exif(tiff()[:405]), xmp(XMP[:-20])))[1]
    assert image.getexif().get_ifd(34665) == {36867: "2020", 40963: 32}
    assert 34853 not in image.getexif() and "xmp" not in image.info
    assert "exif" not in convert(tagged(exif(b"no TIFF header")))[1].info


def test_the_density_holds_at_the_same_scale():
    file = jpeg(dpi=(300, 150), exif=b"Exif\0\0" + tiff())
    assert convert(file, "density", crop=(0, 0, 9, 9))[1].info["dpi"] == (300, 150)
    assert convert(file, "density", orient=True)[1].info["dpi"] == (150, 300)
    for options in {"scale": 0.5}, {"fit": (9, 9)}:
        assert "dpi" not in convert(file, "density", **options)[1].info
