"""Windows, padding, torch's resize and normalising, against torchvision."""

import random

import pytest
import torch
from pictures import PNG, jpeg, pillow, random_jpeg
from torch.utils.data import DataLoader
from torchvision.transforms import InterpolationMode, functional
from torchvision.transforms.v2 import functional as v2

import octodct
from octodct.torch import tensors

MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def decoded(decoder, files, per_image):
    return tensors(decoder.decode(files, per_image=per_image, format="rgb-planar").images)


def test_torchs_cpu_device_asks_for_no_opencl(monkeypatch):
    monkeypatch.delenv("OCTODCT_DEVICE", raising=False)
    with octodct.Decoder(torch.device("cpu")) as decoder:
        assert list(decoder.decode([jpeg(8, 8)]).routes) == ["host"]


def test_torchs_resize(decoder):
    rng = random.Random(1)
    files = [random_jpeg(rng, rng.randint(2, 150), rng.randint(2, 150)) for _ in range(60)]
    options = [
        {
            "resize": (rng.randint(4, 120), rng.randint(4, 120)),
            "window": (1, 2, 3, 2) if number % 5 == 0 else None,
            "filter": rng.choice(["bilinear", "bicubic"]),
            "resize_like": "torch",
        }
        for number in range(len(files))
    ]
    for file, own, image in zip(files, options, decoded(decoder, files, options), strict=True):
        source = functional.pil_to_tensor(pillow(file))
        expected = v2.resize(source, own["resize"][::-1], InterpolationMode(own["filter"]))
        assert torch.equal(image, expected[:, 2:4, 1:4] if own["window"] else expected), own


def test_centres_and_windows_larger_than_the_image(decoder):
    file = jpeg(41, 30)
    resized = functional.resize(pillow(file), 20)
    for width, height in (27, 20), (30, 17), (12, 23), (32, 25):
        common = {"shorter_side": 20, "filter": "bilinear", "fill": 0}
        options = [{"center": (width, height)}, {"window": (-3, 4, width, height), "mirror": True}]
        centre, window = decoded(decoder, [file] * 2, [common | own for own in options])
        assert torch.equal(centre, v2.pil_to_tensor(v2.center_crop(resized, [height, width])))
        assert torch.equal(window, v2.pil_to_tensor(v2.crop(resized, 4, -3, height, width)).flip(2))


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_normalising(decoder, dtype):
    file = jpeg(90, 80)
    padded = functional.pad(pillow(file), 2, fill=(1, 114, 255))
    levels, mean, std = v2.pil_to_tensor(padded), torch.tensor(MEAN), torch.tensor(STD)
    expected = {
        "timm": functional.normalize(functional.to_tensor(padded), MEAN, STD),
        "torchvision-v2": v2.normalize(v2.to_dtype(levels, scale=True), MEAN, STD),
        "transformers-torchvision": v2.normalize(levels.float(), mean * 255, std * 255),
    }
    common = {"normalize": (MEAN, STD), "dtype": dtype, "center": (94, 84), "fill": (1, 114, 255)}
    images = decoded(decoder, [file] * 3, [common | {"normalize_like": name} for name in expected])
    for image, wanted in zip(images, expected.values(), strict=True):
        assert image.dtype == dtype and torch.equal(image, wanted.to(dtype))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dtype": "float16"}, "normalize gives floats"),
        ({"normalize": (0, 0)}, "std that is not 0"),
        ({"normalize": ((0, 0), 1)}, "one number or 3"),
        ({"fill": 256}, "fill is 256"),
        ({"fill": 0}, "together with center or window"),
        ({"window": (0, 0, 0, 0)}, "window="),
        ({"resize_like": "torch", "filter": "box"}, "bilinear or bicubic"),
    ],
)
def test_wrong_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        octodct.decode(jpeg(), **options)


def test_a_tensor_is_a_source():
    file = torch.frombuffer(bytearray(jpeg()), dtype=torch.uint8)
    assert (octodct.decode(file) == octodct.decode(jpeg())).all()


def test_an_error_keeps_its_type_out_of_a_worker():
    loader = DataLoader([PNG], batch_size=None, collate_fn=octodct.decode, num_workers=1)
    with pytest.raises(octodct.DecodeError, match="not a JPEG"):
        list(loader)
