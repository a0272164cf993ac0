"""transformers' image processors, with JPEG files decoded, resized and normalised by octodct.

It needs transformers 5.12 or later.
"""

from __future__ import annotations

import copy
import functools
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import count
from typing import Any, TypeVar

import numpy as np
import torch
from transformers.image_processing_base import BatchFeature
from transformers.image_utils import SizeDict

from . import DecodeError, Decoder, Options, encode
from ._processor_families import Decoded, Family, ResizesFloats, View, family_of
from ._processor_images import Undecoded, open_file
from .steps import Resize
from .torch import tensors

__all__ = ["wrap"]

Processor = TypeVar("Processor")

# These stay lists whatever `return_tensors` says.
_LISTS = ["rows", "cols"]


def wrap(
    processor: Processor,
    device: str | torch.device | None = None,
    *,
    orient: bool = True,
    decoder: Mapping[str, Any] | None = None,
) -> Processor:
    """Return a copy of an image processor, or of a processor that has one, that also takes files.

    For bytes or a path, it gives what the original gives on the CPU for Pillow's RGB image.

    device: Where the pixels go, unless a call names its own `device`.
    orient: Turn files upright, as transformers does with a path.
    decoder: Further arguments for Decoder.

    Raises ValueError for a processor or a setting that has no exact match.
    """
    if hasattr(processor, "image_processor"):
        whole: Any = copy.copy(processor)
        whole.image_processor = wrap(whole.image_processor, device, orient=orient, decoder=decoder)
        return whole  # type: ignore[no-any-return]
    original = getattr(processor, "_original", type(processor))
    choices = _Choices(device, orient, dict(decoder or {}))
    _try_on_host(original, vars(processor))
    return _build(original, vars(processor), choices)  # type: ignore[no-any-return]


@dataclass(frozen=True)
class _Choices:
    """The arguments of wrap()."""

    device: str | torch.device | None = None
    orient: bool = True
    decoder: dict[str, Any] = field(default_factory=dict)


def _build(original: type, attributes: dict[str, Any], choices: _Choices) -> Any:
    wrapped: Any = object.__new__(_subclass(original))
    vars(wrapped).update(copy.deepcopy(attributes))
    wrapped._choices = choices
    return wrapped


@functools.cache
def _subclass(original: type) -> type:
    """It has the original's name, which save_pretrained() writes into the configuration."""
    members = {"_original": original, "_family": family_of(original)}
    return type(original.__name__, (_Wrapped, original), members)


def _try_on_host(original: type, attributes: dict[str, Any]) -> None:
    """Refuse a release of transformers or torch whose arithmetic on this machine is not ours."""
    wrapped = _build(original, attributes, _Choices("cpu", decoder={"route": "host", "threads": 1}))
    # Without resizing, the sides must be whole patches, for which 14 and 16 are usual.
    shape = (97, 131, 3) if wrapped.do_resize else (224, 224, 3)
    file = encode(np.random.default_rng(0).integers(0, 256, shape, np.uint8), route="host")
    ours = wrapped(file, return_tensors="pt")
    theirs = wrapped(wrapped.fetch_images(file).by_pillow(), return_tensors="pt")
    for key in ours.keys() | theirs.keys():
        made, expected = np.asarray(ours.get(key)), np.asarray(theirs.get(key))
        if made.dtype != expected.dtype or not np.array_equal(made, expected):
            raise ValueError(f"cannot match {original.__name__}: its {key} differ in a trial")


@functools.cache
def _decoder(**arguments: Any) -> Decoder:
    return Decoder(**arguments)


class _Wrapped:
    """The methods that come before those of the processor's own class."""

    __slots__ = ("_choices",)  # What is in __dict__ would be saved as a setting.
    _choices: _Choices
    _original: Any
    _family: type[Family]

    def __reduce__(self) -> tuple[Any, ...]:
        return _build, (self._original, vars(self), self._choices)

    def fetch_images(self, images: Any, indices: Iterator[int] | None = None) -> Any:
        indices = indices or count()
        if isinstance(images, list | tuple):
            return [self.fetch_images(each, indices) for each in images]
        index = next(indices)
        is_path = isinstance(images, str) and os.path.isfile(images)
        if is_path or isinstance(images, bytes | bytearray | memoryview | os.PathLike):
            return open_file(images, self._choices.orient, index)
        return self._original.fetch_images(self, images)

    def process_image(self, image: Any, *arguments: Any, **settings: Any) -> Any:
        if isinstance(image, Undecoded):
            return image
        return self._original.process_image(self, image, *arguments, **settings)

    def _preprocess_image_like_inputs(
        self: Any, images: Any, *, device: Any = None, **settings: Any
    ) -> Any:
        """`device` is kept from the processor, whose values on CUDA are not those on the CPU."""
        device = torch.device(device or self._choices.device or "cpu")
        prepared = self._prepare_image_like_inputs(images, **settings)
        is_nested = bool(prepared) and isinstance(prepared[0], list)
        samples = prepared if is_nested else [prepared]
        flat = [image for sample in samples for image in sample]
        if not any(isinstance(image, Undecoded) for image in flat):
            return _move(self._preprocess(prepared, **settings), device)

        family = self._family(self, self._original, settings)
        if isinstance(family, ResizesFloats):
            family.options = {}
            views = [[View(*_size(image))] for image in flat]
            whole = _render(family, flat, views, self._choices, torch.device("cpu"))
            return _move(self._preprocess(list(whole), **settings), device)

        views = _plan(family, flat)
        decoded = Decoded(
            views=_render(family, flat, views, self._choices, device),
            counts=list(map(len, views)),
            sizes=[_size(image)[::-1] for image in flat],
            samples=list(map(len, samples)),
        )
        data, tensor_type = family.arrange(decoded), settings["return_tensors"]
        if not family.is_torch and device.type != "cuda":
            data = {key: _to_numpy(value) for key, value in data.items()}
        lists = {key: data.pop(key) for key in _LISTS if key in data}
        features = BatchFeature(data, tensor_type=tensor_type)
        features.update(lists)
        return _move(features, device)


def _size(image: Any) -> tuple[int, int]:
    """Return (width, height) of a file, or of what the processor has made of another image."""
    return image.size if isinstance(image, Undecoded) else (image.shape[-1], image.shape[-2])


def _plan(family: Family, images: list[Any]) -> list[list[View]]:
    by_size: dict[tuple[int, int], list[View]] = {}
    for index, image in enumerate(images):
        if (size := _size(image)) not in by_size:
            try:
                by_size[size] = family.views(View(*size))
            except ValueError as error:
                path = getattr(image, "path", None)
                raise DecodeError("argument", str(error), index, path) from error
    return [by_size[_size(image)] for image in images]


def _render(
    family: Family,
    images: list[Any],
    views: list[list[View]],
    choices: _Choices,
    device: torch.device,
) -> Any:
    """Return the pixels of all views: a stack if they have one size, and otherwise a list."""
    wanted = [(image, view) for image, own in zip(images, views, strict=True) for view in own]
    files = [at for at, (image, _) in enumerate(wanted) if isinstance(image, Undecoded)]
    arguments = choices.decoder
    if device.type == "cuda":
        index = torch.cuda.current_device() if device.index is None else device.index
        arguments = arguments | {"device": f"cuda:{index}"}
    is_stack = len(files) == len(wanted) and len({view.shape for _, view in wanted}) == 1
    options: Options = {"format": "rgb-planar", "strict": True, **family.options}
    shared: dict[Any, Options] = {}  # The decoder checks a dictionary that repeats only once.
    per_image = [
        shared.setdefault((image.orient, view.steps), {"orient": image.orient, "steps": view.steps})
        for image, view in map(wanted.__getitem__, files)
    ]
    batch = _decoder(**arguments).decode(
        [wanted[at][0].contents for at in files],
        per_image=per_image,
        stack=is_stack,
        errors="report",
        **options,
    )
    pixels = tensors(batch.images)
    if len(files) < len(wanted):
        by_position = dict(zip(files, pixels, strict=True))
        pixels = [by_position.get(at) for at in range(len(wanted))]
    # Whether a damaged file is an error, and what its pixels are, is for Pillow to say.
    for at in sorted(set(range(len(wanted))).difference(files) | {files[i] for i in batch.errors}):
        own = _render_by_processor(family, *wanted[at])
        pixels[at] = own.to(device) if device.type == "cuda" else own
    return pixels


def _render_by_processor(family: Family, image: Any, view: View) -> torch.Tensor:
    """Take a view's steps with the processor's own arithmetic."""
    processor, settings = family.processor, family.settings
    backend: Any = family.original.__mro__[1]
    if isinstance(image, Undecoded):
        image = processor.process_image(image.by_pillow())
    for step in view.steps:
        if isinstance(step, Resize):
            size = SizeDict(height=step.height, width=step.width)
            image = backend.resize(processor, image, size=size, resample=settings.resample)
        else:
            canvas = np.empty((len(image), step.height, step.width), np.asarray(image).dtype)
            canvas[:] = np.reshape(step.fill or 0, (-1, 1, 1))
            inside = image[:, max(step.y, 0) : step.y + step.height]
            inside = inside[:, :, max(step.x, 0) : step.x + step.width]
            _, rows, columns = inside.shape
            canvas[:, max(-step.y, 0) :, max(-step.x, 0) :][:, :rows, :columns] = inside
            image = torch.from_numpy(canvas) if family.is_torch else canvas
    if not family.options:
        return torch.as_tensor(image)
    levels = settings.image_mean, settings.image_std
    if family.is_torch:
        rescaling = settings.do_rescale, settings.rescale_factor
        image = processor.rescale_and_normalize(image, *rescaling, settings.do_normalize, *levels)
    else:
        image = processor.rescale(image, settings.rescale_factor) if settings.do_rescale else image
        image = processor.normalize(image, *levels) if settings.do_normalize else image
    return torch.as_tensor(image)


def _to_numpy(value: Any) -> Any:
    if isinstance(value, list):
        return [_to_numpy(each) for each in value]
    return value.numpy() if isinstance(value, torch.Tensor) else value


def _to_device(value: Any, device: torch.device) -> Any:
    if isinstance(value, list):
        return [_to_device(each, device) for each in value]
    return torch.as_tensor(value, device=device)


def _move(features: Any, device: torch.device) -> Any:
    """Sizes and grids stay on the host, where the processor of the text reads them."""
    if device.type != "cpu":
        for key in features.keys() & {"pixel_values", "pixel_attention_mask"}:
            features[key] = _to_device(features[key], device)
    return features
