"""What JPEG to JPEG keeps, corrects and removes, as Pillow reads it."""

import hashlib
import io
import struct
from xml.etree import ElementTree

import pytest
from pictures import assert_identical, jpeg
from PIL import Image, ImageCms, ImageOps, IptcImagePlugin

import octodct

PREVIEW = jpeg(8, 8)
NOTE = b"maker's note"
NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "e": "http://ns.adobe.com/exif/1.0/",
    "aux": "http://ns.adobe.com/exif/1.0/aux/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "note": "http://ns.adobe.com/xmp/note/",
    "ps": "http://ns.adobe.com/photoshop/1.0/",
    "ext": "http://iptc.org/std/Iptc4xmpExt/2008-02-29/",
    "dji": "http://www.dji.com/drone-dji/1.0/",
    "GPano": "http://ns.google.com/photos/1.0/panorama/",
    "GImage": "http://ns.google.com/photos/1.0/image/",
    "Container": "http://ns.google.com/photos/1.0/container/",
    "hdrgm": "http://ns.adobe.com/hdr-gain-map/1.0/",
    "lab": "http://example.org/lab/",
}


def packet(attributes="", elements=""):
    """It declares the namespaces that it uses."""
    body = f"<rdf:Description {attributes}>{elements}</rdf:Description>"
    used = " ".join(f'xmlns:{key}="{uri}"' for key, uri in NAMESPACES.items() if key + ":" in body)
    return (
        f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF {used}>{body}</rdf:RDF></x:xmpmeta>'.encode()
    )


def properties(data):
    """Attributes and elements alike, by their local names."""
    found = {}
    for description in ElementTree.fromstring(data)[0]:
        found |= description.attrib | {each.tag: each.text for each in description}
    return {name.split("}")[-1]: value for name, value in found.items()}


XMP = packet(
    """e:GPSLatitude="SECRET" tiff:Orientation="6" e:PixelXDimension='48' xmp:Label="a > b" """,
    """<ext:LocationShown><rdf:Bag><rdf:li xmp:Name="SECRET"/></rdf:Bag></ext:LocationShown>
    <ps:City>SECRET</ps:City><xmp:Thumbnails>PREVIEW</xmp:Thumbnails><xmp:Title>kept</xmp:Title>""",
)
PROFILE = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()


def segment(code, body):
    return bytes([255, code]) + struct.pack(">H", len(body) + 2) + body


def tagged(*segments):
    return jpeg()[:2] + b"".join(segments) + jpeg()[2:]


def exif(block):
    return segment(0xE1, b"Exif\0\0" + block)


def xmp(packet):
    return segment(0xE1, b"http://ns.adobe.com/xap/1.0/\0" + packet)


def tiff(order="<", orientation=6, kind=3, note=NOTE, more=(), photo=()):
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
        100: directory((36867, 2, 5, 400), (37500, 7, len(note), 2000), (40963, 4, 1, 32), *photo),
        200: directory((18, 2, 7, 410)),
        300: directory((513, 4, 1, 500), (514, 4, 1, len(PREVIEW))),
        400: b"2020\0",
        410: b"SECRET\0",
        420: b"NUMBER\0",
        430: struct.pack(order + "4I", 300, 1, 150, 1),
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


def test_a_kind_can_be_left_out_of_all():
    output, _ = convert(everything(), ["all", "-gps"])
    assert b"SECRET" not in output and PROFILE in output and b"kept" in output
    with pytest.raises(ValueError, match="also name what to keep"):
        convert(everything(), "-gps")


@pytest.mark.parametrize("kind", ["none", "icc", "exif", "gps", "xmp", "iptc", "comment"])
def test_only_what_is_kept_is_in_the_bytes(kind):
    output, image = convert(everything(), kind)
    marks = {"icc": PROFILE, "exif": b"2020", "gps": b"SECRET", "xmp": b"kept", "iptc": b"title"}
    found = {name for name, mark in (marks | {"comment": b"two"}).items() if mark in output}
    assert found == {kind} - {"none"} and NOTE not in output
    if kind == "xmp":
        assert properties(image.info["xmp"])["Label"] == "a > b"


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
    for keep in "exif", "xmp", ():
        image = Image.fromarray(octodct.decode(file, mirror=True))
        image.getexif()[274] = convert(file, keep, mirror=True)[1].getexif().get(274, 1)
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
        assert convert(file, "density", **options)[1].info["jfif_unit"] == 0


def edited(data, keep="all", **options):
    return convert(tagged(xmp(data)), keep, **options)[1].info.get("xmp")


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"orient": True},
        {"crop": (3, 5, 20, 9), "resize": (13, 11), "mirror": True},
        {"thumbnail_cover": (9, 5)},
        {"window": (-3, -2, 30, 41), "fill": 7, "mirror": True},
    ],
)
def test_every_output_is_shown_the_same_way_up(decoder, route, options):
    def decode(file, **more):
        batch = decoder.decode([file], **options, **more)
        assert batch.routes == [route]
        return batch.images[0]

    for orientation in range(1, 9):
        file = tagged(exif(tiff(orientation=orientation)))
        plain = decode(file, encode={})
        tags = Image.open(io.BytesIO(plain)).getexif()
        is_upright = orientation == 1 or "orient" in options
        assert set(tags) == (set() if is_upright else {274})
        if not options:
            assert tags.get(274, 1) == orientation

        image = Image.fromarray(decode(file))
        image.getexif()[274] = tags.get(274, 1)
        wanted = io.BytesIO()
        ImageOps.exif_transpose(image).save(wanted, "JPEG", quality=90)
        assert decode(file, encode={"keep": "none"}) == wanted.getvalue()


def test_the_callers_exif_is_written_as_given():
    output = octodct.decode(tagged(exif(tiff())), encode={"exif": b"II*\0own"})
    assert output.count(b"Exif") == 1 and octodct.probe(output).exif == b"II*\0own"


@pytest.mark.parametrize("tag", [0xA431, 0xA435, 0xC62F])
def test_serial_numbers_stay_only_by_name(tag):
    serials = packet(
        'aux:SerialNumber="NUMBER"', "<dji:DroneSerialNumber>NUMBER</dji:DroneSerialNumber>"
    )
    file = tagged(exif(tiff(photo=[(tag, 2, 7, 420)])), xmp(serials))
    output = convert(file, ["exif", "gps", "xmp"])[0]
    assert b"NUMBER" not in output and NOTE not in output and b"2020" in output
    output = convert(file, ["exif", "serial", "xmp"])[0]
    assert output.count(b"NUMBER") == 3 and NOTE not in output
    assert NOTE in convert(file, ["exif", "serial", "gps"])[0]


@pytest.mark.parametrize(
    "name",
    [
        "dji:LRFTargetLat",
        "dji:LRFTargetLon",
        "dji:LRFTargetAbsAlt",
        "dji:GpsLongtitude",
        "lab:home_lat",
        "lab:GPSLatitude",
        "ps:State",
        "ext:LocationCreated",
        "GImage:Data",
    ],
)
def test_a_location_stays_only_by_name(name):
    for data in packet(f"{name} = 'SECRET'"), packet("", f"<{name}>SECRET</{name}>"):
        assert edited(data) == data
        assert properties(edited(data, "xmp")) == {}
        assert properties(edited(data, ["xmp", "serial"])) == {}


def test_a_copy_of_xmp_within_exif_does_not_slip_through():
    file = tagged(exif(tiff(more=[(700, 1, 7, 420)])))
    assert b"NUMBER" not in convert(file, ["exif", "gps", "serial"])[0]


def test_foreign_properties_are_left_alone():
    data = packet(
        'lab:Orientation="45 degrees" lab:State="solid" lab:Plate="7" lab:ImageWidth="3"',
        "<lab:Directory>d</lab:Directory><lab:Data><![CDATA[<&]]></lab:Data><lab:Allocation/>",
    )
    assert edited(data, "xmp", orient=True, crop=(1, 1, 9, 9)) == data


@pytest.mark.parametrize(
    ("data", "orientation"),
    [
        (packet("tiff:Orientation='6'"), 6),
        (packet('tiff:Orientation = "&#54;"'), 6),
        (packet("", "<tiff:Orientation>\n 8 </tiff:Orientation>"), 8),
        (packet('tiff:Orientation="3"').replace(b"tiff:", b"t:").replace(b":tiff", b":t"), 3),
        (packet('lab:Orientation="3" tiff:Orientation="5"'), 5),
        (packet('lab:Orientation="3"', '<!-- tiff:Orientation="6" -->'), 1),
    ],
)
def test_the_orientation_in_xmp_is_told_by_its_namespace(data, orientation):
    file = tagged(xmp(data))
    assert octodct.probe(file).orientation == orientation
    assert octodct.probe(convert(file, orient=True)[0]).orientation == 1


@pytest.mark.parametrize(
    "data",
    [
        b"<a><b></a></b>",
        b"<a b='1' b='2'/>",
        b"<a>&</a>",
        b"<unbound:a/>",
        b"<a>\xe9</a>",
        b"no XML",
        b"<!DOCTYPE a [<!ENTITY b 'c'>]><a>&b;</a>",
        "<a/>".encode("utf-16"),
        b"<a xmlns='" + b"u" * 600 + b"'/>",
    ],
)
def test_a_malformed_packet_is_left_out(data):
    assert edited(data) is None


def test_resolutions_follow_the_pixels():
    across, down, unit = 0xA20E, 0xA20F, 0xA210
    block = tiff(
        more=[(282, 5, 1, 430)], photo=[(across, 5, 1, 430), (down, 5, 1, 438), (unit, 3, 1, 2)]
    )
    file = tagged(exif(block), xmp(packet('e:FocalPlaneXResolution="300/1"')))
    tags = convert(file, orient=True)[1].getexif()
    assert (tags[283], tags.get_ifd(34665)[across], tags.get_ifd(34665)[down]) == (300, 150, 300)
    for options in {"fit": (9, 9)}, {"scale": 0.5}, {"crop": (0, 0, 9, 9)}:
        output, image = convert(file, **options)
        assert not {across, down, unit} & set(image.getexif().get_ifd(34665))
        assert (282 in image.getexif()) == ("crop" in options) and b"FocalPlane" not in output


def test_a_panorama_is_scaled_or_is_one_no_more():
    data = packet(
        'GPano:CroppedAreaImageWidthPixels="48" GPano:CroppedAreaTopPixels="10" GPano:Type="e"',
        "<GPano:FullPanoHeightPixels>100</GPano:FullPanoHeightPixels>",
    )
    assert edited(data) == data
    assert properties(edited(data, resize=(12, 16))) == {
        "CroppedAreaImageWidthPixels": "12",
        "CroppedAreaTopPixels": "5",
        "Type": "e",
        "FullPanoHeightPixels": "50",
    }
    for options in {"crop": (0, 0, 9, 9)}, {"mirror": True}:
        assert b"GPano" not in edited(data, **options)


def test_no_gain_map_is_announced():
    data = edited(packet('hdrgm:Version="1.0" xmp:Rating="3"', "<Container:Directory/>"))
    assert properties(data) == {"Rating": "3"} and b"hdr" not in data


def with_extension(data, present=slice(None)):
    guid = hashlib.md5(data).hexdigest().upper()
    label = b"http://ns.adobe.com/xmp/extension/\0" + guid.encode()
    parts = [
        segment(0xE1, label + struct.pack(">II", len(data), at) + data[at : at + 65458])
        for at in range(0, len(data), 65458)
    ]
    return xmp(packet(f'note:HasExtendedXMP="{guid}"')) + b"".join(parts[present])


def test_extended_xmp_is_edited_and_named_by_its_digest():
    for length in [*range(64), 150000]:
        data = packet('e:GPSLatitude="SECRET"', f"<xmp:Title>{'t' * length}</xmp:Title>")
        file = tagged(with_extension(data, slice(None, None, -1)))
        assert with_extension(data) in convert(file)[0]
        without = data.replace(b' e:GPSLatitude="SECRET"', b"")
        assert with_extension(without) in convert(file, "xmp")[0]


def test_an_incomplete_extension_is_not_announced():
    data = packet("", f"<xmp:Title>{'t' * 150000}</xmp:Title>")
    output = convert(tagged(with_extension(data, slice(None, None, 2))))[0]
    assert b"HasExtendedXMP" not in output and b"ttt" not in output


def test_long_iptc_and_comments_stay_whole():
    sets = (
        b"\x1c\x02\x78\x80\x04" + struct.pack(">I", 70000) + b"c" * 70000 + b"\x1c\x02\x05\0\5title"
    )
    resource = b"8BIM\4\4\0\0" + struct.pack(">I", len(sets)) + sets + b"\0"
    label = b"Photoshop 3.0\0"
    iptc = segment(0xED, label + resource[:40000]) + segment(0xED, label + resource[40000:])
    image = convert(tagged(iptc, segment(0xFE, b"a" * 40000), segment(0xFE, b"b" * 40000)))[1]
    bodies = {kind: b"" for kind, _ in image.applist}
    for kind, body in image.applist:
        bodies[kind] += body.removeprefix(label)
    assert (bodies["APP13"], bodies["COM"]) == (resource, b"a" * 40000 + b"\n" + b"b" * 40000)


def test_only_the_first_maker_note_is_searched_for_a_preview():
    """Searching each would take time that grows with the square of the block's size."""
    file = tagged(exif(tiff(note=PREVIEW, photo=[(37500, 7, 7, 420)])))
    assert 37500 not in convert(file, mirror=True)[1].getexif().get_ifd(34665)
