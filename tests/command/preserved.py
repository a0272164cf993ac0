#!/usr/bin/env python3
"""What `octodct transform` does to metadata and to what follows an image, as exiftool reads it.

Run it in the build folder.
"""

import json
import random
import shutil
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

BUILD = Path.cwd()
SHORT, LONG, RATIONAL, UNDEFINED = 3, 4, 5, 7
PREVIEW, GAIN_MAP = 0x010001, 0
PANORAMA, STEREO, MULTI_ANGLE = 0x020001, 0x020002, 0x020003
VIDEO = (
    b"\0\0\0\x18ftypmp42\0\0\0\0isommp42" + b"\0\0\x20\x08mdat" + random.Random(1).randbytes(8192)
)
NAMESPACES = {
    "rdf": "http://www.w3.org/1999/02/22-rdf-syntax-ns#",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "hdrgm": "http://ns.adobe.com/hdr-gain-map/1.0/",
    "GCamera": "http://ns.google.com/photos/1.0/camera/",
    "Container": "http://ns.google.com/photos/1.0/container/",
    "Item": "http://ns.google.com/photos/1.0/container/item/",
    "mwg-rs": "http://www.metadataworkinggroup.com/schemas/regions/",
    "stArea": "http://ns.adobe.com/xmp/sType/Area#",
    "stDim": "http://ns.adobe.com/xap/1.0/sType/Dimensions#",
    "MP": "http://ns.microsoft.com/photo/1.2/",
    "MPRI": "http://ns.microsoft.com/photo/1.2/t/RegionInfo#",
    "MPReg": "http://ns.microsoft.com/photo/1.2/t/Region#",
}


def run(*command, stdin=None):
    return subprocess.run(command, input=stdin, stdout=subprocess.PIPE, check=True).stdout


def photo(size, *kinds):
    return run(BUILD / "tests/command/make-jpeg", "1", size, *kinds)


def jpegtran(data, flags):
    return run("jpegtran", *flags.split(), stdin=data)


def tags(data):
    return json.loads(run("exiftool", "-j", "-n", "-G1", "-a", "-", stdin=data))[0]


def extract(data, tag):
    return run("exiftool", "-b", f"-{tag}", "-", stdin=data)


def edit(data, *assignments):
    return run("exiftool", "-q", "-n", *assignments, "-", stdin=data)


def segment(number, body):
    return bytes([0xFF, 0xE0 + number]) + struct.pack(">H", len(body) + 2) + body


def add(data, *segments):
    """Puts them after SOI and JFIF."""
    return data[:20] + b"".join(segments) + data[20:]


def xmp(attributes, elements=""):
    declarations = " ".join(f'xmlns:{prefix}="{uri}"' for prefix, uri in NAMESPACES.items())
    packet = (
        f'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF {declarations}>'
        f'<rdf:Description rdf:about="" {attributes}>{elements}</rdf:Description>'
        "</rdf:RDF></x:xmpmeta>"
    )
    return segment(1, b"http://ns.adobe.com/xap/1.0/\0" + packet.encode())


def extended_xmp(packet):
    """The segments of a main packet that names this one, and of this one."""
    guid, step = "0" * 32, 65000
    label = b"http://ns.adobe.com/xmp/extension/\0" + guid.encode()
    yield xmp(f'xmlns:note="http://ns.adobe.com/xmp/note/" note:HasExtendedXMP="{guid}"')
    for at in range(0, len(packet), step):
        yield segment(1, label + struct.pack(">II", len(packet), at) + packet[at : at + step])


def container(*items):
    listed = "".join(
        f'<rdf:li rdf:parseType="Resource"><Container:Item Item:Semantic="{name}" '
        f'Item:Length="{length}"/></rdf:li>'
        for name, length in (("Primary", 0), *items)
    )
    return f"<Container:Directory><rdf:Seq>{listed}</rdf:Seq></Container:Directory>"


def directory(*entries):
    """Each entry is a tag, a type, a count and four bytes as a number."""
    packed = b"".join(struct.pack("<HHII", *entry) for entry in entries)
    return struct.pack("<H", len(entries)) + packed + bytes(4)


def with_images(main, *images):
    """Lists the images, each a kind and a file, in an MPF segment, and appends them."""
    count = len(images) + 1
    head = b"MPF\0II*\0\x08\0\0\0" + directory(
        (0xB000, UNDEFINED, 4, 0x30303130),
        (0xB001, LONG, 1, count),
        (0xB002, UNDEFINED, 16 * count, 50),
    )
    end = len(main) + 4 + len(head) + 16 * count
    entries = struct.pack("<III4x", 0x030000, end, 0)
    for kind, image in images:
        entries += struct.pack("<III4x", kind, len(image), end - 28)
        end += len(image)
    return add(main, segment(2, head + entries)) + b"".join(image for _, image in images)


def with_olympus_note(main, preview, follows):
    """The preview is in the maker note or after the image. Offsets count from TIFF's header."""

    def exif(offset):
        note = b"OLYMP\0\x01\0" + directory(
            (0x0088, LONG, 1, offset), (0x0089, LONG, 1, len(preview)), (0x0209, 2, 8, 114)
        )
        note += b"camera7\0" + (b"" if follows else preview)
        block = b"II*\0\x08\0\0\0" + directory((0x010F, 2, 8, 38), (0x8769, LONG, 1, 46))
        block += b"OLYMPUS\0" + directory((0x927C, UNDEFINED, len(note), 64)) + note
        return segment(1, b"Exif\0\0" + block)

    if follows:
        return add(main, exif(len(main) + len(exif(0)) - 30)) + preview
    return add(main, exif(122))


def samsung_trailer(kind, name, data):
    block = struct.pack("<HHI", 0, kind, len(name)) + name + data
    index = b"SEFH" + struct.pack("<IIHHII", 106, 1, 0, kind, len(block), len(block))
    return block + index + struct.pack("<I", len(index)) + b"SEFT"


def ultra_hdr(main, size, video=b""):
    gain_map = add(photo(size, "gray"), xmp('hdrgm:Version="1.0" hdrgm:GainMapMax="2.5"'))
    items = [("GainMap", len(gain_map))] + [("MotionPhoto", len(video))] * bool(video)
    main = add(main, xmp('hdrgm:Version="1.0"', container(*items)))
    return with_images(main, (GAIN_MAP, gain_map)) + video, gain_map


class Case(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)

    def call(self, data, options, route):
        command = [BUILD / "tools/octodct", "transform", "-", "-o", "-", "--route", route]
        return subprocess.run([*command, *options.split()], input=data, capture_output=True)

    def transform(self, data, options, route="host"):
        done = self.call(data, options, route)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertIn(f"1 {route}".encode(), done.stderr)
        return done.stdout

    def refuses(self, data, options, cause):
        done = self.call(data, options, "host")
        self.assertEqual((done.returncode, done.stdout), (1, b""))
        self.assertIn(cause, done.stderr.decode())

    def expect(self, data, wanted):
        found = tags(data)
        wanted = {"ExifTool:Warning": None} | wanted
        self.assertEqual({name: found.get(name) for name in wanted}, wanted)


class Metadata(Case):
    def camera_file(self):
        (self.folder / "thumb.jpg").write_bytes(self.thumbnail)
        main = edit(
            photo("96x64"),
            *("-Orientation=6", "-ExifImageWidth=96", "-ExifImageHeight=64", "-GPSLatitude=48.5"),
            *("-IFD0:XResolution=300", "-IFD0:YResolution=150", "-SerialNumber=S123"),
            *("-JFIF:XResolution=30", "-JFIF:YResolution=15", "-SubjectArea=10 20 6 4"),
            *("-IPTC:City=Ulm", "-Comment=hello", f"-ThumbnailImage<={self.folder}/thumb.jpg"),
            f"-PhotoshopThumbnail<={self.folder}/thumb.jpg",
        )
        return add(main, segment(7, b"unknown"))

    thumbnail = photo("16x8")

    def test_recoding_changes_no_segment(self):
        old = self.camera_file()
        for route in ("host", "device"):
            new = self.transform(old, "--progressive", route)
            self.assertEqual(new, jpegtran(old, "-copy all -progressive"))

    def test_a_turn_corrects_exif_and_removes_previews(self):
        new = self.transform(self.camera_file(), "--orient")
        wanted = {"IFD0:Orientation": 1, "ExifIFD:SubjectArea": "43 10 4 6"}
        wanted |= {"ExifIFD:ExifImageWidth": 64, "ExifIFD:ExifImageHeight": 96}
        wanted |= {"IFD0:XResolution": 150, "IFD0:YResolution": 300, "JFIF:XResolution": 15}
        wanted |= {"GPS:GPSLatitude": 48.5, "ExifIFD:SerialNumber": "S123", "IPTC:City": "Ulm"}
        self.expect(new, wanted | {"File:Comment": "hello", "IFD1:ThumbnailLength": None})
        self.assertIn(segment(7, b"unknown"), new)
        self.assertEqual(new.count(b"\xff\xd8"), 1)

    def test_a_crop_moves_or_drops_the_subject(self):
        old = self.camera_file()
        wanted = {"IFD0:Orientation": 6, "ExifIFD:ExifImageWidth": 32}
        for crop, subject in (("32x32+0+16", "10 4 6 4"), ("32x32+16+16", None)):
            new = self.transform(old, f"--crop {crop}")
            self.expect(new, wanted | {"ExifIFD:SubjectArea": subject})
            self.assertEqual(new.count(b"\xff\xd8"), 1)

    def test_a_subject_whose_numbers_lie_in_its_directory_is_dropped(self):
        # Its x is the directory's count of 16, which the crop would make 0, and its y is its tag.
        subject = struct.pack("<HHII", 0x9214, SHORT, 3, 26)
        block = b"II*\0\x08\0\0\0" + directory((0x8769, LONG, 1, 26))
        block += struct.pack("<H", 16) + subject + bytes(15 * 12 + 4)
        old = add(photo("64x48"), segment(1, b"Exif\0\0" + block))
        new = self.transform(old, "--crop 16x16+16+0")
        self.assertIn(block[:26] + struct.pack("<H", 15) + bytes(15 * 12 + 4), new)

    def test_what_is_not_kept_is_gone(self):
        old = self.camera_file()
        new = self.transform(old, "--keep all,-gps")
        self.expect(new, {"GPS:GPSLatitude": None, "ExifIFD:SerialNumber": "S123"})
        self.assertFalse(b"Ulm" in new or b"unknown" in new)
        new = self.transform(old, "--keep comment")
        self.expect(new, {"IFD0:Orientation": 6, "File:Comment": "hello", "JFIF:XResolution": 1})
        self.assertFalse(b"S123" in new or b"Photoshop" in new)

    def test_a_maker_note_outlasts_its_preview(self):
        old = with_olympus_note(photo("64x48"), self.thumbnail, follows=False)
        self.assertEqual(extract(self.transform(old, "--optimize"), "PreviewImage"), self.thumbnail)
        new = self.transform(old, "--rotate 90")
        self.expect(new, {"Olympus:CameraID": "camera7", "Olympus:PreviewImageLength": 0})
        self.assertNotIn(self.thumbnail[-40:], new)

    def test_a_directory_in_place_of_the_link_to_the_thumbnail_stays(self):
        block = b"II*\0\x08\0\0\0" + directory((0x8769, LONG, 1, 22))[:-4]
        block += directory((0x8827, SHORT, 1, 100))
        new = self.transform(add(photo("64x48"), segment(1, b"Exif\0\0" + block)), "--transpose")
        self.assertIn(block, new)

    def test_xmp_follows_a_turn(self):
        regions = """<tiff:XResolution>300/1</tiff:XResolution>
            <exif:PixelYDimension>64</exif:PixelYDimension>
            <mwg-rs:Regions rdf:parseType="Resource">
            <mwg-rs:AppliedToDimensions stDim:w="112" stDim:h="64"/>
            <mwg-rs:RegionList><rdf:Bag><rdf:li><rdf:Description mwg-rs:Name="Ann">
            <mwg-rs:Area rdf:parseType="Resource"><stArea:x>.2</stArea:x><stArea:y>25e-2</stArea:y>
            <stArea:w>0.1</stArea:w><stArea:h>0.3</stArea:h></mwg-rs:Area>
            </rdf:Description></rdf:li></rdf:Bag></mwg-rs:RegionList></mwg-rs:Regions>
            <MP:RegionInfo rdf:parseType="Resource"><MPRI:Regions><rdf:Bag>
            <rdf:li MPReg:Rectangle="0.1, 0.2, 0.3, 0.4"/>
            </rdf:Bag></MPRI:Regions></MP:RegionInfo>"""
        attributes = 'tiff:Orientation="6" tiff:YResolution="150/1" xmp:Rating="4"'
        old = add(photo("112x64"), xmp(attributes, regions))
        wanted = {"XMP-tiff:Orientation": 1, "XMP-exif:ExifImageHeight": 112, "XMP-xmp:Rating": 4}
        wanted |= {"XMP-tiff:XResolution": 150, "XMP-tiff:YResolution": 300}
        area = {"AreaX": 0.75, "AreaY": 0.2, "AreaW": 0.3, "AreaH": 0.1, "Name": "Ann"}
        area |= {"AppliedToDimensionsW": 64, "AppliedToDimensionsH": 112}
        wanted |= {f"XMP-mwg-rs:Region{name}": value for name, value in area.items()}
        wanted["XMP-MP:RegionRectangle"] = "0.400000, 0.100000, 0.400000, 0.300000"
        self.expect(self.transform(old, "--orient"), wanted)
        self.assertNotIn(b"Ann", self.transform(old, "--crop 16x16+96+48"))
        self.expect(self.transform(old, "--keep none"), {"IFD0:Orientation": 6})

    def test_extended_xmp_stays_whole(self):
        text = "long " * 20000 + "end"
        old = edit(photo("64x48"), f"-XMP:Description={text}", "-XMP-tiff:ImageWidth=64")
        new = self.transform(old, "--transpose")
        self.expect(new, {"XMP-dc:Description": text, "XMP-tiff:ImageWidth": 48})

    def test_malformed_xmp_stays_unless_it_may_be_untrue(self):
        harmless = segment(1, b"http://ns.adobe.com/xap/1.0/\0<a>")
        self.assertIn(harmless, self.transform(add(photo("64x48"), harmless), "--transpose"))
        self.refuses(
            add(photo("64x48"), xmp('tiff:ImageWidth="64', "")), "--transpose", "malformed"
        )

    def test_xmp_that_would_take_too_much_memory_counts_as_malformed(self):
        def nested(depth):
            return b"<a>" * depth + b"<Width/>" + b"</a>" * depth

        def crowded(count):
            return b"<Width" + b"".join(b' a%x=""' % i for i in range(count)) + b"/>"

        for make, most in (nested, 4095), (crowded, 65536):
            self.transform(add(photo("32x16"), *extended_xmp(make(most))), "--rotate 90")
            beyond = add(photo("32x16"), *extended_xmp(make(most + 1)))
            self.refuses(beyond, "--rotate 90", "its XMP is malformed")

    def test_a_clipping_path_follows_a_turn(self):
        def path(x, y):
            knot = struct.pack(">H6i", 1, *[y << 20, x << 20] * 3)
            return segment(13, b"Photoshop 3.0\08BIM\x07\xd0\0\0\0\0\0\x1a" + knot)

        self.assertIn(path(14, 4), self.transform(add(photo("64x48"), path(4, 2)), "--rotate 90"))

    def test_an_image_in_an_unknown_segment_is_not_lost_in_silence(self):
        old = add(photo("64x48"), segment(5, b"thermal\0" + self.thumbnail))
        self.refuses(old, "--rotate 90", "APP5 segment holds another image")
        self.assertNotIn(b"thermal", self.transform(old, "--rotate 90 --keep all,-other"))

    def test_metadata_after_a_scan_moves_to_the_front(self):
        old = photo("64x48")[:-2] + b"\xff\xfe\0\x06late\xff\xd9"
        self.expect(self.transform(old, "--optimize"), {"File:Comment": "late"})


class Trailers(Case):
    def test_recoding_keeps_a_gain_map_and_a_video(self):
        old, gain_map = ultra_hdr(photo("67x45"), "17x12", VIDEO)
        for route in ("host", "device"):
            new = self.transform(old, "--progressive", route)
            self.assertEqual(extract(new, "MPImage2"), gain_map)
            self.assertTrue(new.endswith(b"\xff\xd9" + gain_map + VIDEO))
            self.expect(new, {"MPImage1:MPImageLength": len(new) - len(gain_map + VIDEO)})

    def test_a_gain_map_is_turned_and_cut_alike(self):
        old, gain_map = ultra_hdr(photo("128x64"), "32x16")
        for options, flags in {
            "--rotate 90": "-rotate 90",
            "--rotate 270": "-rotate 270",
            "--flip vertical --crop 64x32+32+32": "-flip vertical -crop 16x8+8+8",
            "--transverse --crop 32x64+32+64": "-transverse -crop 8x16+8+16",
        }.items():
            new = self.transform(old, options, "device")
            image = extract(new, "MPImage2")
            self.assertEqual(jpegtran(image, ""), jpegtran(gain_map, flags))
            self.assertIn(b"hdrgm:GainMapMax", image)
            self.assertIn(f'"GainMap" Item:Length="{len(image)}"'.encode(), new)
            self.assertTrue(new.endswith(image))

    def test_a_gain_map_that_cannot_follow_is_an_error_unless_it_is_left_out(self):
        old, _ = ultra_hdr(photo("64x48"), "16x12")
        self.refuses(old, "--rotate 90", "gain map or other image of 16x12")
        self.refuses(old, "--crop 32x32+16+0", "leave `trailer` out")
        new = self.transform(old, "--rotate 90 --keep all,-trailer")
        self.assertFalse(any(word in new for word in (b"MPF", b"hdrgm", b"Container:")))
        self.assertEqual(new.count(b"\xff\xd8"), 1)

    def test_a_preview_is_trimmed_to_follow_a_turn(self):
        preview = photo("40x24")
        new = self.transform(with_images(photo("64x48"), (PREVIEW, preview)), "--rotate 180")
        self.assertEqual(
            jpegtran(extract(new, "PreviewImage"), ""), jpegtran(preview, "-rotate 180 -trim")
        )

    def test_views_are_not_turned_out_of_their_arrangement(self):
        view, flip, crop = photo("64x48"), "--flip vertical", "--crop 32x32+0+0"
        flags = {flip: "-flip vertical", crop: "-crop 32x32+0+0"}
        for kind, allowed in {STEREO: (flip, crop), MULTI_ANGLE: (crop,), PANORAMA: ()}.items():
            old = with_images(view, (kind, view))
            for options in ("--flip horizontal", "--rotate 180", "--rotate 90", flip, crop):
                if options in allowed:
                    new = extract(self.transform(old, options), "MPImage2")
                    self.assertEqual(jpegtran(new, ""), jpegtran(view, flags[options]))
                else:
                    self.refuses(old, options, "would no longer lie as its MPF segment says")

    def test_left_and_right_are_those_of_the_picture_as_it_is_shown(self):
        view = photo("64x48", "6")
        old = with_images(view, (STEREO, view))
        for options, flags in ("--orient", "-rotate 90"), ("--flip vertical", "-flip vertical"):
            new = extract(self.transform(old, options), "MPImage2")
            self.assertEqual(jpegtran(new, ""), jpegtran(view, flags))
        for options in ("--flip horizontal", "--orient --flip horizontal"):
            self.refuses(old, options, "would no longer lie")

    def test_all_views_turn_gray(self):
        view = photo("64x48")
        new = self.transform(with_images(view, (STEREO, view)), "--gray")
        self.assertEqual(jpegtran(extract(new, "MPImage2"), ""), jpegtran(view, "-grayscale"))

    def test_two_entries_for_one_image_both_follow_it(self):
        preview = photo("32x16")
        old = with_images(photo("64x48"), (PREVIEW, preview), (PREVIEW, preview))[: -len(preview)]
        entry = old.index(struct.pack("<II", PREVIEW, len(preview)))
        old = old[: entry + 16] + old[entry : entry + 16] + old[entry + 32 :]
        new = self.transform(old, "--rotate 90")
        start = new.rindex(b"\xff\xd8")
        self.assertNotEqual(len(new) - start, len(preview))
        for group in ("MPImage2", "MPImage3"):
            wanted = {f"{group}:MPImageStart": start, f"{group}:MPImageLength": len(new) - start}
            self.expect(new, wanted)

    def test_the_limit_on_pixels_holds_for_all_further_images_together(self):
        old = with_images(photo("16x16"), *[(PREVIEW, photo("16x16"))] * 4)
        self.transform(old, "--rotate 180 --max-pixels 1024")
        self.refuses(old, "--rotate 180 --max-pixels 1023", "1024 pixels are more than the limit")

    def test_a_video_stays_while_the_picture_is_shown_as_before(self):
        old, _ = ultra_hdr(photo("64x64", "6"), "16x16", VIDEO)
        self.assertTrue(self.transform(old, "--orient").endswith(VIDEO))
        for options in ("--rotate 90", "--orient --flip vertical", "--crop 32x32+0+0"):
            self.refuses(old, options, "a video follows the image")
        self.refuses(old, "--keep all,-gps", "may hold the location")

    def test_the_location_goes_from_further_images_too(self):
        second = edit(photo("64x48"), "-GPSLatitude=48.5", "-Artist=Ann")
        new = self.transform(with_images(photo("64x48"), (STEREO, second)), "--keep all,-gps")
        self.expect(extract(new, "MPImage2"), {"GPS:GPSLatitude": None, "IFD0:Artist": "Ann"})

    def test_samsungs_trailers(self):
        old = photo("64x48") + samsung_trailer(0x0A30, b"MotionPhoto_Data", VIDEO)
        self.assertEqual(extract(self.transform(old, "--optimize"), "EmbeddedVideoFile"), VIDEO)
        self.refuses(old, "--transpose", "a video follows the image")
        notes = samsung_trailer(0x0A01, b"Image_UTC_Data", b"1600000000000")
        self.assertTrue(self.transform(photo("64x48") + notes, "--transpose").endswith(notes))

    def test_offsets_from_the_start_of_the_file_are_corrected(self):
        def with_afcp(main):
            start, text = len(main), b"a note"
            index = b"AXS!\0\x01\0\x01\0\0\0\0TEXT" + struct.pack(">II", len(text), start + 24)
            return main + index + text + b"AXS!" + struct.pack(">II", start, 0)

        def with_sound(main):
            start, sound = len(main), b"\0sound"
            block = struct.pack("<5I", 101, 1, start, start + len(sound), 20)
            return main + sound + b"QDIO" + block + b"QDIOBS"

        main = photo("64x48")
        self.assertEqual(extract(with_afcp(main), "AFCP:Text"), b"a note")
        for append in (with_afcp, with_sound):
            new = self.transform(append(main), "--optimize")
            self.assertEqual(new, append(jpegtran(main, "-optimize")))

    def test_a_maker_note_still_leads_to_its_preview(self):
        preview = photo("32x24")
        old = with_olympus_note(photo("64x48"), preview, follows=True)
        self.assertEqual(extract(self.transform(old, "--optimize"), "PreviewImage"), preview)
        self.refuses(old, "--rotate 90", "another image follows the image")

    def test_unknown_data(self):
        data = random.Random(2).randbytes(5000)
        self.assertTrue(self.transform(photo("64x48") + data, "--gray").endswith(data))
        self.refuses(photo("64x48") + data, "--crop 16x16+0+0", "unknown data follows")
        self.transform(photo("64x48") + bytes(5000), "--crop 16x16+0+0")


if __name__ == "__main__":
    unittest.main()
