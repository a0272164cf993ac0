"""Deep samples as tensors, and through the loader."""

import numpy as np
import pytest
import torch
from pictures import PNG, jpeg, lossless, pillow, samples

import octodct
from octodct.torch import Loader, tensors

IMAGES = [samples(seed=bits, bits=bits, bands=(3,)) for bits in (16, 12)]
FILES = [lossless(IMAGES[0]), lossless(IMAGES[1], 12), jpeg()]
EXPECTED = np.stack([*IMAGES, pillow(jpeg())]).transpose(0, 3, 1, 2)


@pytest.fixture(scope="module")
def device():
    with octodct.Decoder(route="device") as decoder:
        yield decoder


def test_uint16_and_bfloat16_are_told_apart(device):
    options = {"deep": True, "format": "rgb-planar", "stack": True}
    plain = device.decode(FILES, **options).images
    floats = device.decode(FILES, normalize=(0, 1), dtype="bfloat16", **options).images
    assert tensors(plain).dtype == torch.uint16 and np.array_equal(tensors(plain), EXPECTED)
    assert torch.equal(
        tensors(floats[1:]), torch.tensor(np.float32(EXPECTED[1:]) / 65535).bfloat16()
    )


def test_a_loader_mixes_precisions_and_skips_bad_files(device):
    views = [{"mirror": True}, {"crop": (1, 2, 30, 20)}]
    loader = Loader([PNG, *FILES], views, batch_size=4, decoder=device, errors="skip", deep=True)
    with pytest.warns(octodct.DecodeWarning, match="not a JPEG"):
        [((mirrored, cut), targets)] = loader
    assert mirrored.dtype == cut.dtype == torch.uint16 and targets.tolist() == [1, 2, 3]
    assert np.array_equal(mirrored, EXPECTED[..., ::-1])
    assert np.array_equal(cut, EXPECTED[..., 2:22, 1:31])


def test_a_transform_may_ask_for_them(device):
    transform = {"deep": True, "normalize": (0.5, 2), "max_level": 4095}
    [(images, _)] = Loader(FILES, transform, batch_size=3, decoder=device)
    assert torch.equal(images, (torch.tensor(np.float32(EXPECTED)) / 4095 - 0.5) / 2)


@pytest.mark.parametrize("transform", [{}, {"center": (8, 8)}])
def test_otherwise_the_option_is_named(device, transform):
    with pytest.raises(octodct.DecodeError, match="`deep`"):
        list(Loader(FILES, transform, batch_size=3, decoder=device))
