"""What each family of transformers' image processors does, as views and their arrangement.

A view is one cut and resized picture of an image. The decoder makes and normalises the views, and a
family then only moves their samples to where its model expects them.
"""

from __future__ import annotations

import functools
import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, ClassVar

import numpy as np
import torch
from PIL import Image
from transformers import image_processing_utils, image_transforms, image_utils
from transformers.utils import is_torchvision_greater_or_equal

from . import Options
from ._peers import FILTER_NAMES, processor_normalization
from .steps import Crop, Resize

_CHANNELS_FIRST = image_utils.ChannelDimension.FIRST


@dataclass(frozen=True)
class View:
    """The steps so far and the size that they give. transformers' helpers take it for an image."""

    width: int
    height: int
    steps: tuple[Crop | Resize, ...] = ()
    ndim: ClassVar[int] = 3

    @property
    def shape(self) -> tuple[int, int, int]:
        return 3, self.height, self.width

    def then(self, step: Crop | Resize) -> View:
        if (step.width, step.height) == (self.width, self.height):
            return self
        return View(step.width, step.height, (*self.steps, step))

    def __getitem__(self, slices: tuple[Any, slice, slice]) -> View:
        rows, columns = range(self.height)[slices[1]], range(self.width)[slices[2]]
        return self.then(Crop(columns.start, rows.start, len(columns), len(rows)))

    def padded(self, height: int, width: int, fill: int | Sequence[int] = 0) -> View:
        """Return this in the middle of a larger canvas, with any odd row or column after it."""
        left, top = (width - self.width) // 2, (height - self.height) // 2
        return self.then(Crop(-left, -top, width, height, fill))


@dataclass(frozen=True)
class Decoded:
    """The views of a call, as (3, height, width) tensors in the order of the images."""

    views: Any  # A list of them, or one stack if they have one size.
    counts: list[int]  # How many belong to each image.
    sizes: list[tuple[int, int]]  # Each image's own (height, width).
    samples: list[int]  # How many images each sample has, where the processor takes nested lists.

    def by_image(self) -> list[Sequence[torch.Tensor]]:
        return _split(self.views, self.counts)


def _split(items: Sequence[Any], counts: Sequence[int]) -> list[Sequence[Any]]:
    ends = np.cumsum(counts).tolist()
    return [items[end - count : end] for count, end in zip(counts, ends, strict=True)]


def _tiles(view: torch.Tensor, side: int) -> torch.Tensor:
    """Return (tiles, 3, side, side), row by row."""
    return view.unfold(1, side, side).unfold(2, side, side).permute(1, 2, 0, 3, 4).flatten(0, 1)


def _padded_stack(parts: Sequence[torch.Tensor], length: int) -> torch.Tensor:
    """Stack tensors whose first dimensions differ, each followed by zeros up to `length`."""
    stack = parts[0].new_zeros(len(parts), length, *parts[0].shape[1:])
    for row, part in zip(stack, parts, strict=True):
        row[: len(part)] = part
    return stack


class Family:
    """The plain resize, centre crop and normalisation, from which the other families depart.

    One object serves one call. Making it raises ValueError for a setting that has no exact match.
    """

    def __init__(self, processor: Any, original: type, settings: dict[str, Any]) -> None:
        self.processor = processor
        self.original = original
        self.helpers = sys.modules[original.__module__]
        self.settings = SimpleNamespace(**settings)
        self.is_torch = processor.backend == "torchvision"
        self.options: Options = processor_normalization(settings, self.is_torch)
        self._filter = self._choose_filter(settings["resample"])
        self.check()

    def _choose_filter(self, resample: Any) -> Any:
        resample = image_utils.PILImageResampling.BILINEAR if resample is None else resample
        name = FILTER_NAMES.get(resample) or getattr(resample, "value", None)
        if name not in FILTER_NAMES.values() or (self.is_torch and name == "box"):
            raise ValueError(f"cannot match resample={resample!r}")
        if name == "lanczos" and self.is_torch and not is_torchvision_greater_or_equal("0.27"):
            return "bicubic"  # transformers takes this where torchvision has no Lanczos filter.
        return name

    def check(self) -> None:
        if self.settings.do_pad:
            raise ValueError("cannot match do_pad=True")

    def views(self, image: View) -> list[View]:
        return [self.resize_and_crop(image)]

    def arrange(self, decoded: Decoded) -> dict[str, Any]:
        """Return what the processor puts into its BatchFeature, with tensors for arrays."""
        return {"pixel_values": self.as_list(decoded.views)}

    def as_list(self, tensors: Any) -> Any:
        """A stack stays one if the caller has asked for one."""
        return tensors if self.settings.return_tensors else list(tensors)

    def resize(self, view: View, height: int, width: int) -> View:
        like: Any = "torch" if self.is_torch else "pillow"
        return view.then(Resize(width, height, filter=self._filter, like=like))

    def resize_to(self, view: View, size: Any) -> View:
        """Resize as a SizeDict says."""
        sides = view.height, view.width
        target: Any
        if size.shortest_edge and size.longest_edge:
            bounds = size.shortest_edge, size.longest_edge
            target = image_transforms.get_size_with_aspect_ratio(sides, *bounds)
        elif size.shortest_edge:
            target = image_transforms.get_resize_output_image_size(
                view, size.shortest_edge, False, input_data_format=_CHANNELS_FIRST
            )
        elif size.max_height and size.max_width:
            bounds = size.max_height, size.max_width
            target = image_utils.get_image_size_for_max_height_width(sides, *bounds)
        elif size.height and size.width:
            target = size.height, size.width
        else:
            raise ValueError(f"cannot match size={size}")
        return self.resize(view, *target)

    def center(self, view: View, height: int, width: int) -> View:
        """If the crop is the larger, the backends put an odd row of padding on opposite sides."""
        rounded = math.trunc if self.is_torch else math.floor
        left, top = rounded((view.width - width) / 2), rounded((view.height - height) / 2)
        return view.then(Crop(left, top, width, height, fill=0))

    def resize_and_crop(self, view: View) -> View:
        if self.settings.do_resize:
            view = self.resize_to(view, self.settings.size)
        if self.settings.do_center_crop:
            view = self.center(view, self.settings.crop_size.height, self.settings.crop_size.width)
        return view


class _PadsItself(Family):
    """For these, do_pad has another meaning or none."""

    def check(self) -> None:
        pass


class _ConvNext(_PadsItself):
    def resize_to(self, view: View, size: Any) -> View:
        side = size.shortest_edge
        if side >= 384:
            return self.resize(view, side, side)
        larger = image_utils.SizeDict(shortest_edge=int(side / self.settings.crop_pct))
        return self.center(super().resize_to(view, larger), side, side)


class _Llava(_PadsItself):
    def views(self, image: View) -> list[View]:
        if self.settings.do_pad:
            side = max(image.height, image.width)
            image = image.padded(side, side, tuple(int(m * 255) for m in self.settings.image_mean))
        return super().views(image)


class _Gemma3(_PadsItself):
    def views(self, image: View) -> list[View]:
        settings, crops = self.settings, []
        if settings.do_pan_and_scan:
            scan = getattr(self.processor, "pan_and_scan" + "_batched" * self.is_torch)
            crops = scan(
                image,
                settings.pan_and_scan_min_crop_size,
                settings.pan_and_scan_max_num_crops,
                settings.pan_and_scan_min_ratio_to_activate,
            )
        if settings.do_resize or (settings.do_pan_and_scan and self.is_torch):
            return [self.resize_to(view, settings.size) for view in (image, *crops)]
        return [image, *crops]

    def arrange(self, decoded: Decoded) -> dict[str, Any]:
        return super().arrange(decoded) | {"num_crops": [count - 1 for count in decoded.counts]}


class _Qwen2VL(_PadsItself):
    def views(self, image: View) -> list[View]:
        settings = self.settings
        factor = settings.patch_size * settings.merge_size
        if settings.do_resize:
            bounds = settings.size.shortest_edge, settings.size.longest_edge
            target = self.helpers.smart_resize(image.height, image.width, factor, *bounds)
            return [self.resize(image, *target)]
        if image.height % factor or image.width % factor:
            raise ValueError(f"without do_resize, its sides must be multiples of {factor}")
        return [image]

    def arrange(self, decoded: Decoded) -> dict[str, Any]:
        """A row is one patch, as (channel, frame, y, x). Patches that are merged are neighbours."""
        side, merged = self.settings.patch_size, self.settings.merge_size
        frames, views = self.settings.temporal_patch_size, decoded.views
        grids = [(1, view.shape[1] // side, view.shape[2] // side) for view in views]
        patches = views[0].new_empty(sum(map(math.prod, grids)), 3 * frames * side * side)
        start = 0
        for view, (_, rows, columns) in zip(views, grids, strict=True):
            # Strides take three calls for each image, where reshaping and permuting take seven.
            plane, line, sample = view.stride()
            down, across = side * line, side * sample
            shape = rows // merged, columns // merged, merged, merged, 3, frames, side, side
            strides = merged * down, merged * across, down, across, plane, 0, line, sample
            end = start + rows * columns
            patches[start:end].view(shape).copy_(view.as_strided(shape, strides))
            start = end
        return {
            "pixel_values": patches if self.is_torch else patches.float(),
            "image_grid_thw": torch.from_numpy(np.array(grids, np.int64)),
        }


class _Siglip2(_PadsItself):
    def views(self, image: View) -> list[View]:
        side, most = self.settings.patch_size, self.settings.max_num_patches
        if self.settings.do_resize:
            find = self.helpers.get_image_size_for_max_num_patches
            return [self.resize(image, *find(image.height, image.width, side, most))]
        if image.height % side or image.width % side or image.height * image.width > most * side**2:
            raise ValueError(f"without do_resize, it must be at most {most} whole patches")
        return [image]

    def arrange(self, decoded: Decoded) -> dict[str, Any]:
        """A row is one patch, as (y, x, channel)."""
        side, most = self.settings.patch_size, self.settings.max_num_patches
        patches = [_tiles(view, side).permute(0, 2, 3, 1) for view in decoded.views]
        mask = torch.arange(most) < torch.tensor([[len(each)] for each in patches])
        return {
            "pixel_values": self.as_list(_padded_stack(patches, most).flatten(2)),
            "pixel_attention_mask": self.as_list(mask.int()),
            "spatial_shapes": [(v.shape[1] // side, v.shape[2] // side) for v in decoded.views],
        }


class _LlavaNext(Family):
    def check(self) -> None:
        size, crop = self.settings.size, self.settings.crop_size
        if not (self.settings.do_center_crop and crop.height == crop.width):
            raise ValueError("cannot match a crop_size that is not square, or do_center_crop=False")
        self._side: int = crop.height
        self._overview = (size.height, size.width) if size.height else (size.shortest_edge,) * 2

    def views(self, image: View) -> list[View]:
        side = self._side
        best = image_processing_utils.select_best_resolution(
            (image.height, image.width), self.settings.image_grid_pinpoints
        )
        inside = image_processing_utils.get_patch_output_size(image, best, _CHANNELS_FIRST)
        canvas = self.resize(image, *inside).padded(*best)
        overview = self.resize_and_crop(self.resize(image, *self._overview))
        tiles = image_transforms.divide_to_patches(canvas, side)
        finished = [self.resize_and_crop(tile) for tile in tiles]
        # Tiles that need no further step are cut from one view, which saves decoding for each.
        return [overview, canvas] if finished == tiles else [overview, *finished]

    def arrange(self, decoded: Decoded) -> dict[str, Any]:
        tiles: Any = [
            torch.cat([_tiles(view, self._side) for view in views]) for views in decoded.by_image()
        ]
        if self.settings.do_pad:
            tiles = self.as_list(_padded_stack(tiles, max(map(len, tiles))))
        return {"pixel_values": tiles, "image_sizes": decoded.sizes}


@functools.cache
def _mask_dtype(original: type) -> Any:
    """Releases of transformers differ in the type of Idefics3's mask."""
    processor = original(do_resize=False, max_image_size={"longest_edge": 8})
    return processor(Image.new("RGB", (8, 8)), return_tensors="pt")["pixel_attention_mask"].dtype


class _Idefics3(Family):
    def check(self) -> None:
        if not (self.settings.do_rescale or self.settings.do_normalize):
            raise ValueError("cannot match do_rescale=False together with do_normalize=False")
        self._side: int = self.settings.max_image_size["longest_edge"]

    def views(self, image: View) -> list[View]:
        settings, side = self.settings, self._side
        if settings.do_resize and settings.size.longest_edge:
            target = self.helpers.get_resize_output_image_size(image, settings.size.longest_edge)
            image = self.resize(image, *target)
        elif settings.do_resize:
            image = self.resize(image, settings.size.height, settings.size.width)
        if not settings.do_image_splitting:
            return [self.resize(image, side, side)]
        canvas = self.resize(image, *self._in_whole_tiles(image))
        overview = self.resize(canvas, side, side)
        return [canvas] if overview is canvas else [canvas, overview]

    def _in_whole_tiles(self, image: View) -> tuple[int, int]:
        """The longer side is rounded up, and the shorter follows it and is rounded up in turn."""
        side, ratio = self._side, image.width / image.height
        longer = math.ceil(max(image.height, image.width) / side) * side
        if image.width >= image.height:
            return math.ceil(int(longer / ratio) / side) * side, longer
        return longer, math.ceil(int(longer * ratio) / side) * side

    def arrange(self, decoded: Decoded) -> dict[str, Any]:
        side, images = self._side, decoded.by_image()
        samples = _split(images, decoded.samples)
        parts = [[_tiles(view, side) for views in sample for view in views] for sample in samples]
        none = decoded.views[0].new_empty(0, 3, side, side)
        tiles = [torch.cat([none, *each]) for each in parts]
        data: dict[str, Any]
        if self.settings.do_pad:
            counts = torch.tensor([[len(each)] for each in tiles], device=none.device)
            most = max(map(len, tiles))
            mask = (torch.arange(most, device=none.device) < counts).to(_mask_dtype(self.original))
            data = {
                "pixel_values": _padded_stack(tiles, most),
                "pixel_attention_mask": mask[..., None, None].repeat(1, 1, side, side),
            }
        elif self.settings.return_tensors:
            data = {"pixel_values": torch.stack(tiles)}
        else:
            data = {"pixel_values": [list(each) for each in tiles]}
        if self.settings.return_row_col_info:
            for key, axis in ("rows", 1), ("cols", 2):
                splits = [v[0].shape[axis] // side if len(v) > 1 else 0 for v in images]
                data[key] = _split(splits, decoded.samples)
        return data


class ResizesFloats(_PadsItself):
    """DINOv3 resizes after it has rescaled, which only torch on the host does to the last bit."""


_FAMILIES: dict[str, type[Family]] = {
    "ConvNext": _ConvNext,
    "DINOv3ViT": ResizesFloats,
    "Gemma3": _Gemma3,
    "Idefics3": _Idefics3,
    "Llava": _Llava,
    "LlavaNext": _LlavaNext,
    "Qwen2VL": _Qwen2VL,
    "Siglip2": _Siglip2,
    "SmolVLM": _Idefics3,
}


def family_of(original: type) -> type[Family]:
    """Return the family of a processor's class, or raise ValueError."""
    name, parent = original.__name__, original.__mro__[1].__name__
    if original.__module__.startswith("transformers.") and parent.endswith("Backend"):
        if family := _FAMILIES.get(name.partition("ImageProcessor")[0]):
            return family
        methods = {key for key, value in vars(original).items() if hasattr(value, "__get__")}
        if methods <= {"__init__", "preprocess"}:
            return Family
    known = ", ".join(_FAMILIES)
    raise ValueError(
        f"cannot match {name}; known are transformers' own processors for {known}, "
        "and those that only resize, crop and normalise"
    )
