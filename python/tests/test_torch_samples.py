"""Each image comes with its own target, the right way up, and under the options that were given."""

import io
import os

import datasets
import numpy as np
import pytest
import torch
from pictures import PNG, assert_identical, jpeg, pillow, saved, truncated, write_shard
from PIL import Image, ImageOps
from torch.utils.data import ConcatDataset, Subset

import octodct
from octodct.steps import TURN_90, Crop, Equalize
from octodct.torch import CenterCrop, Loader, PadBatch, RandomResizedCrop, TarShards

FILE = jpeg(48, 32)
SMALL = {"resize": (6, 6)}
pytestmark = pytest.mark.filterwarnings("ignore::octodct.DecodeWarning")


def batch(dataset, transform=SMALL, **settings):
    [only] = Loader(dataset, transform, batch_size=32, seed=0, **settings)
    return only


def turned(orientation, format="JPEG"):
    exif = Image.Exif()
    exif[0x112] = orientation
    pillow(FILE).save(file := io.BytesIO(), format, exif=exif)
    return file.getvalue()


@pytest.mark.parametrize("key", ["species", "json", "png"])
def test_a_row_with_another_key_for_its_target_is_refused(key):
    rows = [{"image": FILE, key: 7}]
    with pytest.raises(ValueError, match=f"'image', '{key}'.*unpack"):
        batch(rows, errors="skip")
    assert batch(rows, unpack=lambda row: (row["image"], row[key]))[1].tolist() == [7]


def test_a_row_with_nothing_but_an_image_has_its_index():
    rows = [{"image": FILE}, {"bytes": FILE, "path": None}, {"__key__": "a", "jpg": FILE}]
    assert batch(rows)[1].tolist() == [0, 1, 2]


@pytest.mark.parametrize("is_path", [False, True])
def test_a_truncated_file_is_bad(decoder, tmp_path, is_path):
    (path := tmp_path / "cut.jpg").write_bytes(truncated())
    padded = FILE[:-2] + b"junk" * 9 + FILE[-2:]
    files = [FILE, path if is_path else truncated(), padded]
    with pytest.raises(octodct.DecodeError) as caught:
        batch(files, decoder=decoder)
    assert (caught.value.status, caught.value.index) == ("truncated", 1)
    assert batch(files, decoder=decoder, errors="skip", fallback=True)[1].tolist() == [0, 2]


@pytest.mark.parametrize("num_workers", [0, 1])
def test_hugging_faces_images_are_upright_as_there(num_workers):
    files = [turned(number, format) for number in range(1, 9) for format in ("JPEG", "PNG")]
    decoded = datasets.Dataset.from_dict({"image": files}).cast_column("image", datasets.Image())
    rows = decoded.cast_column("image", datasets.Image(decode=False))
    views = [RandomResizedCrop(6, flip=0), lambda sizes, rng: [SMALL] * len(sizes)]
    stacks, _, details = batch(rows, views, fallback=True, details=True, num_workers=num_workers)
    for at, row in enumerate(decoded):
        for stack, of, filter in zip(stacks, details, (Image.BILINEAR, Image.BICUBIC), strict=True):
            assert tuple(of.sizes[at]) == row["image"].size
            x, y, width, height = of.crops[at].tolist()
            expected = row["image"].crop((x, y, x + width, y + height)).resize((6, 6), filter)
            assert_identical(stack[at].permute(1, 2, 0), expected, at)


def test_other_images_stay_as_stored_and_orient_overrules():
    sources = [{"bytes": turned(6), "path": None}, turned(6), {"jpg": turned(6)}]
    for settings, widths in ({}, [32, 48, 48]), ({"orient": False}, [48] * 3):
        assert batch(sources, details=True, **settings)[2].sizes[:, 0].tolist() == widths


@pytest.mark.parametrize("format", ["JPEG", "PNG"])
def test_each_view_has_its_own_orientation(format):
    views = [{"orient": True}, {}, PadBatch({"orient": True}), lambda *_: {"orient": True}]
    stacks, _, details = batch([turned(6, format)], views, details=True, fallback=True)
    expected = [[32, 48], [48, 32], [32, 48], [32, 48]]
    assert [of.sizes[0].tolist() for of in details] == expected
    assert [[stack.shape[3], stack.shape[2]] for stack in stacks] == expected


@pytest.mark.parametrize(
    "make",
    [lambda **own: RandomResizedCrop(8, **own), lambda **own: CenterCrop(8, resize=9, **own)],
)
def test_the_loaders_filter_reaches_a_crop(make):
    images = batch([FILE], make(), filter="lanczos")[0]
    assert torch.equal(images, batch([FILE], make(filter="lanczos"))[0])
    assert not torch.equal(images, batch([FILE], make())[0])


@pytest.mark.parametrize(
    ("transform", "settings", "name"),
    [
        (RandomResizedCrop(8, filter="box"), {"filter": "lanczos"}, "filter"),
        (RandomResizedCrop(8), {"mirror": True}, "mirror"),
        (RandomResizedCrop(8), {"crop": (0, 0, 9, 9)}, "crop"),
        (CenterCrop(8, resize=9), {"shorter_side": 20}, "shorter_side"),
        (PadBatch({}), {"window": (0, 0, 9, 9)}, "window"),
        ({"colorspace": "rgb"}, {}, "colorspace"),
        (PadBatch({"plain_cmyk": True}), {}, "plain_cmyk"),
        (lambda sizes, rng: [{"tables": FILE}], {}, "tables"),
        ({"format": "rgb-planar"}, {"channels_last": True}, "channels_last"),
    ],
)
def test_an_option_that_can_take_no_effect_is_refused(transform, settings, name):
    with pytest.raises(ValueError, match=name):
        batch([FILE], transform, **settings)


@pytest.mark.parametrize("scale", [0.5, 2])
def test_a_random_crop_covers_the_scaled_image(scale):
    whole = RandomResizedCrop(8, scale=(1, 1), ratio=(1.5, 1.5))
    details = batch([FILE], whole, scale=scale, details=True)[2]
    assert details.crops.tolist() == [[0, 0, 48 * scale, 32 * scale]]


def test_pin_memory_pins_what_is_on_the_host(monkeypatch):
    pinned = []
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.Tensor, "pin_memory", lambda self, *_: pinned.append(self) or self)
    assert list(map(id, batch([FILE], pin_memory=True))) == list(map(id, pinned))


def test_tables_may_be_a_writable_view():
    tables, bare = (saved(pillow(FILE), streamtype=kind) for kind in (1, 2))
    images = batch([bare], tables=memoryview(bytearray(tables)))[0]
    assert torch.equal(images, batch([saved(pillow(FILE))])[0])


@pytest.mark.parametrize("bad", [PNG, truncated()], ids=["refused", "fails late"])
@pytest.mark.parametrize(
    "settings", [{}, {"mirror": True, "channels_last": True}, {"bottom_up": True}]
)
def test_padding_ignores_images_that_are_skipped(bad, settings):
    good = [jpeg(40, 20), jpeg(50, 20)]
    transform = PadBatch({"shorter_side": 30, "longer_side": 50})
    settings = {"details": True, "errors": "skip", **settings}
    images, _, *details = batch([bad, *good], transform, **settings)
    expected, _, *expected_details = batch(good, transform, **settings)
    assert torch.equal(images, expected) and images.stride() == expected.stride()
    assert [of.mask().tolist() for of in details] == [of.mask().tolist() for of in expected_details]


def test_padding_follows_the_loaders_options():
    assert batch([FILE], PadBatch({}), shorter_side=64)[0].shape == (1, 3, 64, 96)


@pytest.mark.parametrize("way", ["directly", "in a worker", "wrapped", "as a subset"])
def test_a_bad_target_is_a_bad_sample(tmp_path, way):
    members = {"a.jpg": FILE, "a.json": b"1", "b.jpg": FILE, "b.json": b"{"}
    write_shard(tmp_path / "0.tar", members)
    shards = TarShards(tmp_path / "0.tar", target="json")
    dataset = {"wrapped": ConcatDataset([shards]), "as a subset": Subset(shards, [1, 0])}
    settings = {"num_workers": int(way == "in a worker"), "fallback": "doubtful"}
    loader = Loader(dataset.get(way, shards), SMALL, batch_size=2, errors="skip", **settings)
    assert [targets.tolist() for _, targets in loader] == [[1]]
    [(index, error)] = loader.skipped.items()
    assert index == error.index == int(way != "as a subset") and "b.json" in str(error)


def test_a_bad_class_in_a_row_is_a_bad_sample():
    rows = [{"jpg": FILE, "cls": b"cat"}, {"jpg": FILE, "cls": b"3"}]
    assert batch(iter(rows), errors="skip")[1].tolist() == [3]
    with pytest.raises(octodct.DecodeError, match="image 0: its class b'cat'"):
        batch(rows)


@pytest.mark.parametrize("way", ["directly", "in a worker", "wrapped"])
def test_a_replaced_shard_ends_the_epoch(tmp_path, way):
    write_shard(tmp_path / "0.tar", {"a.jpg": FILE, "a.cls": b"1"})
    shards = TarShards(tmp_path / "0.tar")
    write_shard(tmp_path / "new.tar", {"a.jpg": FILE, "a.cls": b"2"})
    os.replace(tmp_path / "new.tar", tmp_path / "0.tar")
    dataset = ConcatDataset([shards]) if way == "wrapped" else shards
    with pytest.raises(RuntimeError, match="replaced"):
        batch(dataset, errors="skip", num_workers=int(way == "in a worker"))


def test_a_stream_may_reuse_its_buffer():
    files = [jpeg(seed=seed) for seed in range(3)]

    def stream():
        buffer = np.zeros(1 << 16, np.uint8)
        for file in files:
            buffer[: len(file)] = list(file)
            yield buffer[: len(file)]

    assert torch.equal(batch(stream())[0], batch(files)[0])


@pytest.mark.parametrize("format", ["JPEG", "PNG"])
def test_the_matrix_leads_to_each_pixel_through_options_and_steps(decoder, format):
    file, steps = turned(6, format), [TURN_90, Crop(1, 2, 15, 10)]
    options = {"orient": True, "crop": (3, 4, 20, 30), "bottom_up": True, "steps": steps}
    settings = {"details": True, "fallback": True, "decoder": decoder, "errors": "skip"}
    (image,), _, details = batch([b"", file], options, **settings)
    assert details.steps == [steps]
    upright = np.array(ImageOps.exif_transpose(Image.open(io.BytesIO(file))))
    rows, columns = np.indices((10, 15)).reshape(2, -1)
    matrix = np.vstack([details.matrices[0], [0, 0, 1]])
    x, y, _ = np.linalg.solve(matrix, [columns + 0.5, rows + 0.5, np.ones(150)]).astype(int)
    assert_identical(image[:, rows, columns].T, upright[y, x])


def test_other_formats_take_steps_and_normalize(decoder):
    options = {"steps": [Equalize()], "normalize": (0.5, 0.2), "thumbnail": (40, 40)}
    images, _ = batch([turned(1, "PNG"), FILE], options, fallback=True, decoder=decoder)
    assert torch.equal(images[0], images[1])


def test_a_transform_may_be_strict():
    damaged = FILE[:-2] + b"junk" * 9 + FILE[-2:]
    assert batch([damaged, FILE], SMALL | {"strict": True}, errors="skip")[1].tolist() == [1]
