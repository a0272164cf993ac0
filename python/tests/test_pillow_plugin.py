"""Pillow with the plug-in against Pillow without it."""

import io
import os
import pickle
import random
import types

import numpy as np
import pytest
from pictures import claiming, jpeg, lossless, pillow, random_jpeg, run_examples, samples, truncated
from PIL import Image, ImageFile, ImageOps, JpegImagePlugin

import octodct
import octodct.pillow


class Recording(octodct.Decoder):
    def decode(self, *arguments, **options):
        batch = super().decode(*arguments, **options)
        self.routes += batch.routes
        return batch


@pytest.fixture(scope="module")
def device():
    with Recording(route="device") as decoder:
        yield decoder


@pytest.fixture(autouse=True)
def unregister(device):
    device.routes = []
    yield
    JpegImagePlugin.JpegImageFile.load = ImageFile.ImageFile.load


def outcome(file, use):
    try:
        with Image.open(io.BytesIO(file)) as image:
            result = use(image) or image
            pixels = result.tobytes()
            return type(result), result.mode, result.size, result.info, result.readonly, pixels
    except Exception as error:
        return type(error), str(error).partition("<")[0]


def compare(device, files, use=lambda image: None, **settings):
    JpegImagePlugin.JpegImageFile.load = ImageFile.ImageFile.load
    expected = [outcome(file, use) for file in files]
    octodct.pillow.register(device, **{"min_pixels": 0, **settings})
    assert [outcome(file, use) for file in files] == expected
    return expected


def draft(mode, divisor):
    def use(image):
        image.draft(mode, (image.width // divisor, image.height // divisor))

    return use


def edit(image):
    image.load()[0, 0] = 7
    image.paste(9, (1, 1, 5, 5))
    image.putalpha(100) if image.mode != "CMYK" else None


@pytest.mark.parametrize(
    "use",
    [
        lambda image: None,
        lambda image: image.thumbnail((11, 9)),
        lambda image: image.convert("RGBA"),
        lambda image: pickle.loads(pickle.dumps(image)),
        ImageOps.exif_transpose,
        draft("RGB", 2),
        draft("L", 4),
        draft(None, 8),
        edit,
        lambda image: image.__arrow_c_array__() and None,
    ],
)
def test_the_device_gives_pillows_images(device, use):
    rng, exif = random.Random(1), Image.Exif()
    exif[0x112] = 6
    files = [random_jpeg(rng, rng.randint(8, 150), rng.randint(8, 150)) for _ in range(12)]
    files += [jpeg(exif=exif, dpi=(300, 300)), jpeg(keep_rgb=True), jpeg() + bytes(99)]
    assert all(len(each) > 2 for each in compare(device, files, use))
    assert device.routes == ["device"] * len(files)


def test_the_frames_of_an_mpo_file(device):
    file = io.BytesIO()
    pillow(jpeg()).save(file, "MPO", save_all=True, append_images=[pillow(jpeg(seed=1))])
    compare(device, [file.getvalue()], lambda image: image.load() and image.seek(1))
    assert device.routes == ["device"] * 2


def test_what_pillow_does_faster_or_alone_stays_with_it(device):
    compare(device, [jpeg(progressive=True), lossless(samples(bits=8), 8), lossless(samples())])
    compare(device, [jpeg()], draft("YCbCr", 1))
    compare(device, [jpeg(48, 32)], min_pixels=48 * 32 + 1)
    assert device.routes == []


@pytest.mark.parametrize("lenient", [False, True])
def test_bad_files(device, lenient, monkeypatch):
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", lenient)
    rng, files = random.Random(2), [truncated(), jpeg()[:-2], claiming(60, 60), b"\xff\xd8\xff"]
    for _ in range(150):
        file = bytearray(jpeg())
        file[rng.randrange(170, len(file))] = rng.randrange(256)
        files.append(bytes(file))
    assert (compare(device, files)[0][0] is OSError) != lenient


def test_a_path_is_closed_once_it_is_loaded(device, tmp_path):
    (tmp_path / "a.jpg").write_bytes(jpeg())
    octodct.pillow.register(device, min_pixels=0)
    image = Image.open(tmp_path / "a.jpg")
    file = image.fp
    image.load()
    assert file.closed
    assert device.routes == ["device"]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_leaves_all_to_pillow(device):
    expected = pillow(jpeg()).tobytes()
    octodct.pillow.register(device, min_pixels=0)
    assert pillow(jpeg()).tobytes() == expected
    if (child := os.fork()) == 0:
        try:
            os._exit(pillow(jpeg()).tobytes() != expected or device.routes != ["device"])
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0


@pytest.mark.parametrize("kind", ["gpu", "cpu"])
def test_only_a_gpu_is_started_and_only_after_enough_work(kind, device, monkeypatch):
    found = [types.SimpleNamespace(is_default=True, type=kind)]
    monkeypatch.setattr(octodct.pillow, "devices", lambda: found)
    monkeypatch.setattr(octodct.pillow, "Decoder", lambda route: device)
    monkeypatch.setattr(octodct.pillow.time, "thread_time", iter(np.arange(0, 99, 0.75)).__next__)
    octodct.pillow.register(min_pixels=0)
    for _ in range(3):
        assert device.routes == []
        pillow(jpeg())
        octodct.pillow._plugin.finish_starting()
    device.routes = []
    pillow(jpeg())
    assert device.routes == ["device"] * (kind == "gpu")


def test_the_manual(tmp_path, monkeypatch):
    names = run_examples("Pillow", tmp_path, monkeypatch, page="docs/serving.md")
    assert names["image"].size == (256, 192)
