"""The helpers' tensors against timm's and transformers' own, with no value different."""

import runpy
import sys
from pathlib import Path

import pytest
import timm
import torch
import transformers
from pictures import jpeg, pillow

import octodct
from octodct.torch import Loader, PadBatch, processor_options, timm_options

SIZES = [(500, 375), (333, 500), (301, 229), (640, 203), (97, 131), (256, 256)]
FILES = [jpeg(*size, seed, "L" if seed == 4 else "RGB") for seed, size in enumerate(SIZES)]
IMAGENET = {"image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225]}
# The settings of microsoft/resnet-50, google/vit-base-patch16-224, facebook/dinov2-small, OpenAI's
# CLIP and facebook/detr-resnet-50.
PROCESSORS = [
    ("ConvNext", {"size": {"shortest_edge": 224}, "crop_pct": 0.875, "resample": 3, **IMAGENET}),
    ("ViT", {}),
    ("Bit", {"size": {"shortest_edge": 256}, **IMAGENET}),
    ("CLIP", {}),
    ("Detr", {}),
    ("Siglip", {"do_normalize": False}),
]


@pytest.fixture(scope="module", params=["device", "host"])
def settings(request):
    device = "cuda" if torch.cuda.is_available() else None
    with octodct.Decoder(device, route=request.param) as decoder:
        yield {"decoder": decoder, "batch_size": len(FILES), "details": True}, request.param


def load(transform, settings):
    ((images, _, details),) = Loader(FILES, transform, **settings[0])
    assert set(details.routes) == {settings[1]}
    return images.cpu(), details


@pytest.mark.parametrize(
    "name",
    [
        "resnet50.a1_in1k",
        "vit_base_patch16_224",
        "vit_small_patch14_dinov2",
        "vit_base_patch32_clip_224.openai",
        "convnext_base.fb_in22k_ft_in1k_384",
    ],
)
def test_timm(name, settings):
    config = timm.data.resolve_data_config(pretrained_cfg=timm.get_pretrained_cfg(name).to_dict())
    theirs = timm.data.create_transform(**config)
    expected = torch.stack([theirs(pillow(file)) for file in FILES])
    assert torch.equal(load(timm_options(config), settings)[0], expected)


@pytest.mark.parametrize("backend", ["", "Pil"])
@pytest.mark.parametrize(("kind", "arguments"), PROCESSORS)
def test_transformers(kind, arguments, backend, settings):
    processor = getattr(transformers, f"{kind}ImageProcessor{backend}")(**arguments)
    expected = processor([pillow(file) for file in FILES], return_tensors="pt")
    options = processor_options(processor)
    images, details = load(PadBatch(options) if kind == "Detr" else options, settings)
    assert torch.equal(images, expected["pixel_values"])
    if kind == "Detr":
        assert torch.equal(details.mask().long(), expected["pixel_mask"])


def test_what_cannot_be_matched_is_named():
    config = timm.data.resolve_data_config({"model": "any"})
    for change in {"crop_mode": "border"}, {"is_training": True}, {"interpolation": "nearest"}:
        with pytest.raises(ValueError, match=repr(*change.values())):
            timm_options(config | change)
    for mistake in timm.get_pretrained_cfg("resnet18").to_dict(), timm.data.create_transform(8):
        with pytest.raises((TypeError, ValueError), match="resolve_data_config"):
            timm_options(mistake)
    with pytest.raises(ValueError, match="resample=0"):
        processor_options(transformers.ViTImageProcessor(resample=0))
    with pytest.raises(ValueError, match="cannot match DonutImageProcessor"):
        processor_options(transformers.DonutImageProcessor())


def test_the_example(tmp_path, monkeypatch, capsys):
    for number, file in enumerate(FILES):
        (tmp_path / str(number % 2)).mkdir(exist_ok=True)
        (tmp_path / str(number % 2) / f"{number}.jpg").write_bytes(file)
    monkeypatch.setattr(sys, "argv", ["", str(tmp_path), "--model", "test_resnet"])
    runpy.run_path(Path(__file__).parents[1] / "examples" / "train_timm.py")
    assert "of 6 images right" in capsys.readouterr().out
