"""The hand-over to PyTorch on a real NVIDIA GPU. A warning about copying fails these tests."""

import io
import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from pictures import PNG, assert_identical, jpeg, pillow, run_examples, saved, truncated
from PIL import Image, ImageOps
from test_torch_loader import check_training, root  # noqa: F401

import octodct
from octodct import _cuda, _pool
from octodct.steps import Equalize
from octodct.torch import tensors

FILES = [jpeg(201 + 9 * seed, 170 - 5 * seed, seed) for seed in range(8)]


@pytest.fixture(scope="module")
def gpu():
    with octodct.Decoder("cuda") as decoder:
        yield decoder


def test_a_list_on_each_route(route):
    with octodct.Decoder("cuda:0", route=route) as decoder:
        batch = decoder.decode([*FILES, PNG], errors="report")
    assert batch.routes[:-1] == [route] * len(FILES) and batch.images[-1] is None
    for image, tensor, file in zip(batch.images, tensors(batch.images), FILES, strict=False):
        assert tensor.device == torch.device("cuda:0")
        assert torch.from_dlpack(image).data_ptr() == tensor.data_ptr()
        assert_identical(tensor.cpu(), pillow(file))


@pytest.mark.parametrize("name", ["rgb", "rgb-planar"])
def test_a_stack_with_failures_and_a_redone_image(gpu, host, name):
    sources = [*FILES, PNG, truncated()]
    options = {"stack": True, "errors": "report", "resize": (65, 47), "format": name}
    with pytest.warns(octodct.DecodeWarning):
        images, expected = (each.decode(sources, **options).images for each in (gpu, host))
    assert_identical(torch.from_dlpack(images).cpu(), expected)


def test_coefficients_as_tensors(gpu, host):
    image, wanted = (each.read_coefficients(FILES).images[1] for each in (gpu, host))
    blocks = [torch.from_dlpack(each) for each in image.blocks]
    for tensor, expected in zip(blocks, wanted.blocks, strict=True):
        assert tensor.dtype == torch.int16 and torch.equal(tensor.cpu(), torch.from_numpy(expected))
    halved = gpu.write_coefficients([replace(image, blocks=[each // 2 for each in blocks])])
    expected = replace(wanted, blocks=[each // 2 for each in wanted.blocks])
    assert halved.images == host.write_coefficients([expected]).images


def test_encoding_tensors(gpu):
    batch = gpu.decode(FILES, resize=(65, 47), format="rgb-planar", stack=True)
    for turn in range(5):
        stack = torch.from_dlpack(batch.images) // (1 + turn)
        files = gpu.encode(stack, optimize=True)
        wanted = stack.permute(0, 2, 3, 1).cpu().numpy()
        assert files.images == [saved(each, optimize=True) for each in wanted]
        assert files.routes == ["device"] * len(FILES)
        assert octodct.encode(stack[0].permute(1, 2, 0)) == saved(wanted[0])


def test_encoding_a_list_of_tensors(gpu):
    for turn in range(3):
        images = [each // (1 + turn) for each in tensors(gpu.decode(FILES).images)]
        files = gpu.encode(images)
        assert files.images == [saved(each.cpu().numpy()) for each in images]
        assert files.routes == ["device"] * len(FILES)
        assert gpu.encode([each.permute(2, 0, 1) for each in images]).images == files.images


def test_gathering_tensors_of_any_size_and_alignment(gpu):
    rng = np.random.default_rng(0)
    noise = torch.from_numpy(rng.integers(0, 256, 1 << 22, np.uint8)).cuda()
    shapes = [(1, 1), (1, 16), (1021, 1019), (1021, 1019), *rng.integers(5, 70, (330, 2)).tolist()]
    starts = [0, 0, 0, 1, *rng.choice([0, 1, 8, 16, 4096], 330).tolist()]
    images = [noise[at : at + h * w].view(h, w) for at, (h, w) in zip(starts, shapes, strict=True)]
    for image, file in zip(images, gpu.encode(images, type="png").images, strict=True):
        assert np.array_equal(Image.open(io.BytesIO(file)), image.cpu().numpy())


def test_other_formats_take_the_same_steps(gpu):
    pillow(FILES[0]).save(png := io.BytesIO(), "PNG")
    options = {"resize": (65, 47), "steps": [Equalize()], "stack": True, "fallback": True}
    images = tensors(gpu.decode([FILES[0], png.getvalue()], **options).images).cpu()
    for image in images:
        assert_identical(image, ImageOps.equalize(pillow(FILES[0]).resize((65, 47))))


def test_pixels_are_fresh_after_pytorch_has_written_the_block(gpu):
    addresses = set()
    for turn in range(40):
        file = FILES[turn % len(FILES)]
        tensor = tensors(gpu.decode([file]).images[0])
        assert_identical(tensor.clone().cpu(), pillow(file), f"turn {turn}")
        tensor.fill_(turn)
        addresses.add(tensor.data_ptr())
    assert len(addresses) < 8


def read_slowly_while_decoding(decoder):
    """Return what a late reader on another stream sees of a tensor that was dropped long before."""
    stream = torch.cuda.Stream()
    tensor = tensors(decoder.decode(FILES[:1]).images[0])
    with torch.cuda.stream(stream):
        seen = torch.zeros_like(tensor)
        torch.cuda._sleep(1)  # Loading a kernel can wait for the device, so do that first.
        seen.copy_(tensor)
        stream.synchronize()
        torch.cuda._sleep(1_500_000_000)
        seen.copy_(tensor)
    address = tensor.data_ptr()
    del tensor
    assert not stream.query()
    addresses = [tensors(decoder.decode(FILES[1:]).images[0]).data_ptr() for _ in range(6)]
    stream.synchronize()
    assert len({address, *addresses}) <= 3
    return seen.cpu().numpy()


class OldDriver:
    def __init__(self, driver):
        self.driver = driver

    def __getattr__(self, name):
        if name == "cuCtxRecordEvent":
            raise AttributeError(name)
        return getattr(self.driver, name)


@pytest.mark.parametrize("driver", ["current", "old"])
def test_a_slow_kernel_on_another_stream_still_reads_its_pixels(driver, monkeypatch):
    if driver == "old":
        old = OldDriver(_cuda._driver())
        monkeypatch.setattr(_cuda, "_driver", lambda: old)
    with octodct.Decoder("cuda") as decoder:
        assert_identical(read_slowly_while_decoding(decoder), pillow(FILES[0]))


def test_without_the_guard_the_slow_kernel_would_read_other_pixels(monkeypatch):
    monkeypatch.setattr(_cuda.Context, "mark", lambda self, event: None)
    with octodct.Decoder("cuda") as decoder:
        assert (read_slowly_while_decoding(decoder) != pillow(FILES[0])).any()


def test_copying_where_sharing_fails(monkeypatch):
    def refuse(*_):
        raise octodct.DeviceError("refused")

    monkeypatch.setattr(_pool, "Sharing", refuse)
    with pytest.warns(RuntimeWarning, match="copied through the host"):
        images = octodct.Decoder("cuda").decode(FILES).images
    for tensor, file in zip(tensors(images), FILES, strict=True):
        assert_identical(tensor.cpu(), pillow(file))


def test_freed_blocks_give_back_memory_and_descriptors(gpu):
    def use_and_free():
        gpu.decode(FILES, resize=(2000, 2000))
        gpu._pool.close()
        return torch.cuda.mem_get_info()[0] >> 20, len(os.listdir("/dev/fd"))

    readings = [use_and_free() for _ in range(16)][5:]
    (free, descriptors), (later_free, later_descriptors) = readings[0], readings[-1]
    assert free - later_free < 200 and later_descriptors <= descriptors, readings


@pytest.mark.parametrize("ending", ["del stream", "pass"])
def test_a_process_ends_with_a_stream_unfinished(ending):
    program = f"""
import octodct, sys
stream = octodct.Decoder("cuda").stream([sys.stdin.buffer.read()] * 9, batch_size=1)
next(stream)
{ending}
"""
    # Khronos's OpenCL loader cuts the process's own list of drivers short as it reads it.
    command = [sys.executable, "-c", program]
    subprocess.run(command, input=FILES[0], env=os.environ, check=True, timeout=15)


def test_the_opencl_device_is_found_by_uuid():
    device = octodct.devices()[_pool.opencl_index(0)]
    assert str(device.uuid) == str(torch.cuda.get_device_properties(0).uuid)


@pytest.mark.parametrize("settings", [{"num_workers": 2}, {"channels_last": True}])
def test_the_loader(root, settings):  # noqa: F811
    check_training(root, device="cuda", **settings)


def test_the_manual(tmp_path, monkeypatch):
    pytest.importorskip("timm")
    names = run_examples("Serve a model", tmp_path, monkeypatch, page="docs/serving.md")
    assert names["images"].is_cuda
