"""The options that give the very tensors of timm's and transformers' own preprocessing."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

from ._options import Options
from ._packing import pack

# Pillow's numbers.
FILTER_NAMES = {1: "lanczos", 2: "bilinear", 3: "bicubic", 4: "box"}
_PROCESSORS = ("Bit", "CLIP", "ConvNext", "Detr", "Siglip", "ViT")
_TAKE_CONFIG = "take the config from timm.data.resolve_data_config(model=model)"


def _checked(options: Any) -> Options:
    pack(**options)
    checked: Options = options
    return checked


def timm_options(config: Mapping[str, Any]) -> Options:
    """Match timm.data.create_transform(**config), for a config from resolve_data_config().

    Raises ValueError for a setting that has no exact match.
    """
    if not isinstance(config, Mapping):
        raise TypeError(f"config is of type {type(config).__name__}; {_TAKE_CONFIG}")
    known = ("input_size", "interpolation", "mean", "std", "crop_pct", "crop_mode")
    for name, value in config.items():
        if name not in known and (name, value) != ("is_training", False):
            raise ValueError(f"cannot match timm's {name}={value!r}; {_TAKE_CONFIG}")
    for name in set(known[:4]) - set(config):
        raise ValueError(f"the config has no {name}; {_TAKE_CONFIG}")
    channels, height, width = config["input_size"]
    mode, share = config.get("crop_mode") or "center", config.get("crop_pct") or 0.875
    if channels != 3 or config["interpolation"] not in FILTER_NAMES.values():
        raise ValueError(f"cannot match {channels} channels by {config['interpolation']!r}")
    size = math.floor(width / share), math.floor(height / share)
    if mode != "squash" and (mode != "center" or size[0] != size[1]):
        raise ValueError(f"cannot match timm's crop_mode={mode!r} at {width}x{height}")
    resize = {"resize": size} if mode == "squash" else {"shorter_side": size[0]}
    rest = {"filter": config["interpolation"], "normalize": (config["mean"], config["std"])}
    return _checked({**resize, "center": (width, height), "fill": 0, **rest})


def _sides(size: Mapping[str, Any] | None) -> dict[str, int]:
    return {name: side for name, side in dict(size or {}).items() if side is not None}


def _resize(kind: str, settings: dict[str, Any]) -> dict[str, Any]:
    size = _sides(settings["size"])
    if kind == "ConvNext" and size.keys() == {"shortest_edge"}:
        side = size["shortest_edge"]
        if side >= 384:
            return {"resize": (side, side)}
        return {"shorter_side": int(side / settings["crop_pct"]), "center": (side, side)}
    if size.keys() == {"width", "height"} and kind != "ConvNext":
        return {"resize": (size["width"], size["height"])}
    if size.keys() == {"shortest_edge"}:
        return {"shorter_side": size["shortest_edge"]}
    if size.keys() == {"shortest_edge", "longest_edge"} and kind == "Detr":
        return {"shorter_side": size["shortest_edge"], "longer_side": size["longest_edge"]}
    raise ValueError(f"cannot match size={size}")


def processor_normalization(settings: Mapping[str, Any], is_torch: bool) -> Options:
    """Match the rescaling and normalising of an image processor that has these settings."""
    rescales = settings.get("do_rescale")
    if rescales and settings["rescale_factor"] != 1 / 255:
        raise ValueError(f"cannot match rescale_factor={settings['rescale_factor']!r}, only 1/255")
    if settings.get("do_normalize"):
        return {
            "normalize": (settings["image_mean"], settings["image_std"]),
            "normalize_like": "transformers-torchvision" if is_torch else "timm",
            "max_level": 255 if rescales else 1,
        }
    if rescales:
        return {"normalize": (0, 1), "normalize_like": "torchvision-v2" if is_torch else "timm"}
    return {}


def processor_options(processor: Any) -> Options:
    """Match the pixel_values that a transformers image processor makes of RGB Pillow images.

    DETR also pads each batch, as PadBatch(options) does. Raises ValueError for a processor or a
    setting that has no exact match.
    """
    processor = getattr(processor, "image_processor", processor)
    name = type(processor).__name__
    kind, _, variant = name.partition("ImageProcessor")
    if kind not in _PROCESSORS or not type(processor).__module__.startswith("transformers."):
        raise ValueError(f"cannot match {name}; known are those of {', '.join(_PROCESSORS)}")
    is_torch = variant == "Fast" or getattr(processor, "backend", None) == "torchvision"
    settings = processor.to_dict()
    if settings.get("pad_size") or (settings.get("do_pad") and kind != "Detr"):
        raise ValueError("cannot match do_pad or pad_size")
    if not settings.get("do_rescale"):
        raise ValueError("cannot match do_rescale=False")

    options: dict[str, Any] = {"center_like": "transformers"}
    if settings.get("do_resize"):
        filter = FILTER_NAMES.get(settings["resample"])
        if filter not in (("bilinear", "bicubic") if is_torch else FILTER_NAMES.values()):
            raise ValueError(f"cannot match resample={settings['resample']!r}")
        like = "torch" if is_torch else "pillow"
        options |= {**_resize(kind, settings), "filter": filter, "resize_like": like}
    if settings.get("do_center_crop"):
        if kind in ("ConvNext", "Detr"):
            raise ValueError(f"cannot match do_center_crop for {name}")
        crop = _sides(settings["crop_size"])
        options["center"] = crop["width"], crop["height"]
    return _checked(options | processor_normalization(settings, is_torch))
