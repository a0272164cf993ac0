"""The loader where it could lose, repeat or spoil samples without a word."""

import io
import os

import pytest
import torch
from pictures import jpeg, pillow, write_shard
from PIL import Image
from test_colour import in_srgb, opened, tagged
from torch.utils.data import DistributedSampler

from octodct.torch import Loader, PadBatch, TarShards

FILES = [jpeg(24, 16, number) for number in range(4)]
SMALL = {"resize": (4, 4)}


@pytest.mark.parametrize("is_cut", [False, True])
def test_a_shard_with_a_bad_header_is_refused(tmp_path, is_cut):
    path = tmp_path / "a.tar"
    write_shard(path, {f"sample{number}.jpg": file for number, file in enumerate(FILES)})
    whole = path.read_bytes()
    at = whole.index(b"sample2.jpg")
    path.write_bytes(whole[:at] if is_cut else whole[:at] + b"X" + whole[at + 1 :])
    with pytest.raises(ValueError, match=f"cut short at byte {at}"):
        TarShards([path], target=None)


@pytest.mark.filterwarnings("ignore::octodct.DecodeWarning")
def test_an_empty_member_is_empty(tmp_path):
    write_shard(tmp_path / "a.tar", {"a.jpg": b"", "b.jpg": FILES[0]})
    shards = TarShards([tmp_path / "a.tar"], target=None)
    loader = Loader(shards, SMALL, batch_size=2, errors="skip")
    assert [targets.tolist() for _, targets in loader] == [[1]]
    assert "it is empty" in str(loader.skipped[0])


@pytest.mark.parametrize("is_ragged", [False, True])
def test_tensor_targets_take_few_descriptors(is_ragged):
    targets = [torch.full((1 + is_ragged * (number % 2),), number) for number in range(200)]
    pairs = [(FILES[0], target) for target in targets]
    before = len(os.listdir("/proc/self/fd"))
    for _, got in Loader(pairs, SMALL, batch_size=200, num_workers=1, collate_fn=list):
        assert len(os.listdir("/proc/self/fd")) < before + 50
        assert [one.tolist() for one in got] == [one.tolist() for one in targets]


def test_a_peek_does_not_override_the_samplers_epoch():
    sampler = DistributedSampler(FILES, num_replicas=1, rank=0)
    loader = Loader(FILES, SMALL, batch_size=1, sampler=sampler)
    peek = iter(loader)
    next(peek)
    for epoch in range(2):
        sampler.set_epoch(epoch)
        assert [sampler.epoch for _ in loader] == [epoch] * len(FILES)


def test_workers_do_not_repeat_a_plain_iterable():
    with pytest.raises(ValueError, match="each worker"):
        Loader(iter(FILES), SMALL, batch_size=1, num_workers=2)


def test_padding_follows_the_transforms_own_orientation():
    exif = Image.Exif()
    exif[0x112] = 6
    pillow(FILES[0]).save(turned := io.BytesIO(), "JPEG", exif=exif)
    [(images, _)] = Loader([turned.getvalue()], PadBatch({"orient": True}), batch_size=1)
    assert images.shape == (1, 3, 24, 16)


def test_pillows_images_are_turned_bottom_up_too():
    pillow(FILES[0]).save(png := io.BytesIO(), "PNG")
    files = [FILES[0], png.getvalue()]
    [(images, _)] = Loader(files, SMALL, batch_size=2, fallback=True, bottom_up=True)
    assert torch.equal(images[0], images[1])


@pytest.mark.parametrize("name", ["matrix", "gray", "cmyk"])
def test_pillows_images_are_converted_to_srgb_too(name):
    image = opened(file := tagged(name))
    image.save(tiff := io.BytesIO(), "TIFF", icc_profile=image.info["icc_profile"])
    files = [file, tiff.getvalue()]
    [(images, _)] = Loader(files, {"center": (161, 147)}, batch_size=2, fallback=True, srgb=True)
    assert torch.equal(images[0], images[1])
    assert images[0].permute(1, 2, 0).numpy().tobytes() == in_srgb(opened(file)).tobytes()


def test_details_refuse_what_they_cannot_describe():
    with pytest.raises(ValueError, match="thumbnail_cover"):
        list(Loader(FILES[:1], {"thumbnail_cover": (4, 4)}, details=True))
