"""Seeded JPEG files, what Pillow makes of them, and the comparison."""

import io
import re
import struct
import tarfile
from pathlib import Path

import numpy as np
from PIL import Image

FILTERS = {
    "box": Image.Resampling.BOX,
    "bilinear": Image.Resampling.BILINEAR,
    "bicubic": Image.Resampling.BICUBIC,
    "lanczos": Image.Resampling.LANCZOS,
}
PNG = b"\x89PNG\r\n\x1a\n" + bytes(40)


def jpeg(width=48, height=32, seed=0, mode="RGB", **settings):
    """Patches with hard edges under noise, so that filters overshoot and rounding matters."""
    rng = np.random.default_rng(seed)
    bands = Image.getmodebands(mode)
    patches = rng.integers(0, 256, (height // 5 + 1, width // 7 + 1, bands))
    pixels = patches.repeat(5, axis=0).repeat(7, axis=1)[:height, :width]
    pixels = (pixels + rng.integers(-12, 13, pixels.shape)).clip(0, 255).astype(np.uint8)
    file = io.BytesIO()
    Image.frombytes(mode, (width, height), pixels.tobytes()).save(file, "JPEG", **settings)
    return file.getvalue()


def random_jpeg(rng, width, height):
    """A baseline file of any colour space, sampling and quality."""
    mode = rng.choice(["RGB", "RGB", "RGB", "L", "CMYK"])
    sampling = {"subsampling": rng.randrange(3)} if mode == "RGB" else {}
    return jpeg(width, height, rng.getrandbits(32), mode, quality=rng.randint(40, 92), **sampling)


def samples(width=48, height=32, seed=0, bits=16, bands=()):
    """Noise over the whole range. `bands` is () for grey and (3,) for RGB."""
    return np.random.default_rng(seed).integers(0, 1 << bits, (height, width, *bands), np.uint16)


def lossless(image, bits=16, orientation=1):
    """A lossless file with predictor 1, in which each size has a code of five bits."""
    values = np.atleast_3d(image).astype(int)
    height, width, count = values.shape
    predictions = np.roll(values, 1, axis=1)
    predictions[:, 0] = np.roll(values[:, 0], 1, axis=0)
    predictions[0, 0] = 1 << bits - 1
    codes = ""
    for difference in ((values - predictions + 32768) % 65536 - 32768).ravel().tolist():
        size = abs(difference).bit_length()
        extra = difference if difference > 0 else difference + (1 << size) - 1
        codes += f"{size:05b}" + (f"{extra:0{size}b}" if size % 16 else "")
    codes += "1" * (-len(codes) % 8)

    exif = Image.Exif()
    exif[0x112] = orientation
    members = range(1, count + 1)
    segments = {
        0xE1: exif.tobytes(),
        0xC3: struct.pack(">BHHB", bits, height, width, count)
        + b"".join(bytes([each, 0x11, 0]) for each in members),
        0xC4: bytes([0, 0, 0, 0, 0, 17, *[0] * 11, *range(17)]),
        0xDA: bytes([count, *(byte for each in members for byte in (each, 0)), 1, 0, 0]),
    }
    header = (
        struct.pack(">BBH", 255, code, len(body) + 2) + body for code, body in segments.items()
    )
    scan = int(codes, 2).to_bytes(len(codes) // 8, "big").replace(b"\xff", b"\xff\0")
    return b"\xff\xd8" + b"".join(header) + scan + b"\xff\xd9"


def truncated():
    """A file that libjpeg-turbo decodes with a warning."""
    file = jpeg(64, 64)
    return file[: len(file) * 3 // 4]


def claiming(width, height):
    """A small file whose header claims this size."""
    file = bytearray(jpeg())
    at = file.index(b"\xff\xc0") + 5
    file[at : at + 4] = height.to_bytes(2, "big") + width.to_bytes(2, "big")
    return bytes(file)


def pillow(file, mode="RGB"):
    return Image.open(io.BytesIO(file)).convert(mode)


def saved(image, **settings):
    """The file that Pillow makes of an image or an array, by default at quality 90."""
    file = io.BytesIO()
    image = image if isinstance(image, Image.Image) else Image.fromarray(image)
    image.save(file, "JPEG", **{"quality": 90, **settings})
    return file.getvalue()


def on_white(image):
    """An array whose last channel is alpha, laid on white and rounded to the nearest level."""
    cover = image[..., -1:] / 255
    return np.rint(image[..., :-1] * cover + 255 * (1 - cover)).astype(np.uint8)


def assert_identical(actual, expected, case=""):
    actual, expected = np.asarray(actual), np.asarray(expected)
    assert (actual.dtype, actual.shape) == (np.uint8, expected.shape), (actual.shape, case)
    wrong = np.argwhere(actual != expected)
    assert len(wrong) == 0, f"{len(wrong)} of {actual.size} differ, first at {wrong[0]}: {case}"


def write_shard(path, members):
    with tarfile.open(path, "w") as shard:
        for name, contents in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(contents)
            shard.addfile(member, io.BytesIO(contents))


def run_examples(heading, folder, monkeypatch, edit=lambda code: code, page="docs/python.md"):
    """Run the Python blocks of one section of the manual among the files that they name."""
    manual = (Path(__file__).parents[2] / page).read_text()
    section = manual.split(f"# {heading}\n")[1].split("\n## ")[0]
    blocks = re.findall(r"^```python\n(.*?)^```", section, re.MULTILINE | re.DOTALL)
    assert blocks

    (folder / "photo.jpg").write_bytes(jpeg(640, 480))
    (folder / "broken.jpg").write_bytes(PNG)
    for number in range(6):
        for parent in "photos", f"train/class{number % 2}":
            (folder / parent).mkdir(parents=True, exist_ok=True)
            (folder / parent / f"{number}.jpg").write_bytes(jpeg(300 + number, 260, number))
    (folder / "shards").mkdir()
    write_shard(folder / "shards" / "0.tar", {"a.jpg": jpeg(), "a.cls": b"1", "b.jpg": PNG})
    write_shard(folder / "shard.tar", {"photo.jpg": jpeg(640, 480)})
    monkeypatch.chdir(folder)

    names = {}
    for block in blocks:
        exec(edit(block), names)
    return names
