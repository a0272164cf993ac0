"""One batch's way through the loader: reading, choosing options, decoding, and Pillow's part."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch.utils.dlpack import from_dlpack

from ._decoder import Decoder
from ._errors import DecodeError
from ._geometry import geometry_of
from ._options import ROUTES, Options, dtype_of, pack
from ._outputs import CudaArray
from ._reading import Samples
from ._staging import Staged, View
from ._tables import holds_bfloat16
from ._transforms import choose_for, is_upright

_OTHER_KINDS = ("not-jpeg", "unsupported")
_DOUBTFUL = (*_OTHER_KINDS, "corrupt", "truncated")


_FACTS = ("tables", "colorspace", "plain_cmyk")


@functools.cache
def _reading_options(orient: bool, strict: bool, **facts: Any) -> bytes:
    """Any precision passes here, since it is each view's own options that accept it or not."""
    return pack(orient=orient, strict=strict, deep=True, **facts)


def tensors(images: Any) -> Any:
    """Turn Batch.images, or one image, into tensors on the same memory. None stays None."""
    if isinstance(images, CudaArray):
        # The pixels are complete, so the costly agreement on a stream can be left out.
        return from_dlpack(images.__dlpack__())
    if isinstance(images, list | tuple):
        return type(images)(map(tensors, images))
    if images is not None and holds_bfloat16(images):
        return torch.from_numpy(images.view(np.int16)).view(torch.bfloat16)
    return None if images is None else torch.from_numpy(images)


def _select(stack: torch.Tensor, positions: list[int]) -> torch.Tensor:
    """PyTorch cannot index uint16, so all that has 16 bits goes as int16."""
    bits = stack.view(torch.int16) if stack.element_size() == 2 else stack
    return bits[positions].view(stack.dtype)


@dataclass(frozen=True, eq=False, kw_only=True)
class Details:
    """What was done to each image of a batch, in this order, so that boxes and masks can follow.

    indices: In the data set.
    sizes: The upright image's (width, height).
    crops: (x, y, width, height) in that.
    resized: The (width, height) that the crop became.
    windows: (x, y, width, height) in that. What lies outside is padding.
    flips: Whether the window was mirrored.
    routes: As in Batch. Pillow's images count as "host".
    warnings: What is wrong with each damaged image, by its position in the batch.
    """

    indices: torch.Tensor
    sizes: torch.Tensor
    crops: torch.Tensor
    resized: torch.Tensor
    windows: torch.Tensor
    flips: torch.Tensor
    routes: list[str]
    warnings: dict[int, str]

    def mask(self) -> torch.Tensor:
        """Return (N, height, width), true for the image and false for padding, as DETR takes."""
        inside = []
        for axis in 0, 1:
            places = self.windows[:, axis, None] + torch.arange(int(self.windows[0, 2 + axis]))
            inside.append((places >= 0) & (places < self.resized[:, axis, None]))
        columns = torch.where(self.flips[:, None], inside[0].flip(1), inside[0])
        return inside[1][:, :, None] & columns[:, None]


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """What all of a loader's batches share."""

    decoder: Decoder
    transforms: list[Any]
    options: Options
    fallback: bool
    asks_pillow: bool


@dataclass(frozen=True, eq=False, kw_only=True)
class Made:
    """A decoded batch. `rows` gives each sample's position in `views`, `sizes` and `routes`."""

    images: list[torch.Tensor]
    targets: Sequence[Any]
    indices: Sequence[int]
    paths: dict[int, str | None]
    errors: dict[int, DecodeError | OSError]
    warnings: dict[int, str]
    rows: Sequence[int]
    views: list[View]
    sizes: Any
    routes: bytes

    def pick(self, positions: list[int]) -> Made:
        """Return a copy with these samples, which are good ones."""
        if len(positions) == 1:  # A list would be copied to the device, and wait for the model.
            images = [each[positions[0], None].clone() for each in self.images]
        else:
            images = [_select(each, positions) for each in self.images]
        places = list(enumerate(positions))
        return Made(
            images=images,
            targets=[self.targets[at] for at in positions],
            indices=[self.indices[at] for at in positions],
            paths={},
            errors={},
            warnings={to: self.warnings[at] for to, at in places if at in self.warnings},
            rows=[self.rows[at] for at in positions],
            views=self.views,
            sizes=self.sizes,
            routes=self.routes,
        )

    def details(self) -> list[Details]:
        """Return those of each view."""
        sizes, found = self.sizes.tolist(), []
        for view in self.views:
            chosen = [(view.options(row), sizes[row]) for row in self.rows]
            if any(options.get("bottom_up") for options, _ in chosen):
                raise ValueError("details cannot describe bottom_up")
            placed = [geometry_of(options, *size) for options, size in chosen]
            crops, resized, windows, flips = map(torch.tensor, zip(*placed, strict=True))
            found.append(
                Details(
                    indices=torch.tensor(self.indices),
                    sizes=torch.tensor([sizes[row] for row in self.rows]),
                    crops=crops,
                    resized=resized,
                    windows=windows,
                    flips=flips,
                    routes=[ROUTES[self.routes[row]] for row in self.rows],
                    warnings=self.warnings,
                )
            )
        return found


class Step:
    """A batch in flight. Making it starts the reading; then plan(), launch(), finish()."""

    def __init__(self, recipe: Recipe, samples: Samples) -> None:
        self.files = samples.split()
        self._recipe = recipe
        self._targets = samples.targets
        self._orient = all(is_upright(own, recipe.options) for own in recipe.transforms)
        facts = {name: value for name, value in recipe.options.items() if name in _FACTS}
        reading = _reading_options(self._orient, recipe.options["strict"], **facts)
        self._staged = Staged(recipe.decoder, self.files, reading)
        self._rendered: dict[int, list[Any]] = {}  # Pillow's views of an image.

    def plan(self, rng: np.random.Generator) -> None:
        recipe, sizes = self._recipe, self._staged.sizes()
        pictures = self._load(self._refused())
        for at, picture in pictures.items():
            sizes[at] = picture.size
        self._sizes, limit = sizes.copy(), recipe.decoder._max_pixels
        self._views = [
            View(choose_for(transform, sizes, rng), recipe.options, len(sizes), limit)
            for transform in recipe.transforms
        ]
        self._asked = set(self.files.errors) | set(pictures)
        self._render(pictures)
        shapes = {at: [each.shape for each in views] for at, views in self._rendered.items()}
        self._staged.place(self._views, shapes)

    def launch(self) -> None:
        self._staged.launch()

    def finish(self) -> Made:
        stacks, routes, warnings = self._staged.collect()
        doubtful = self._refused()
        if self._recipe.asks_pillow:
            from ._fallback import is_large

            doubtful |= {*warnings, *np.flatnonzero(is_large(self._sizes)).tolist()}
        self._render(self._load(doubtful - self._asked))
        images, errors = tensors(stacks), self.files.errors
        for at, views in self._rendered.items():
            for stack, view in zip(images, views, strict=True):
                stack[at] = tensors(view)
        return Made(
            images=images,
            targets=self._targets,
            indices=self.files.indices,
            paths=self.files.paths,
            errors=dict(sorted(errors.items())),
            warnings={at: message for at, message in warnings.items() if at not in errors},
            rows=range(len(routes)),
            views=self._views,
            sizes=self._sizes,
            routes=routes,
        )

    def _refused(self) -> set[int]:
        """Return the failures on which Pillow has a say."""
        kinds = _DOUBTFUL if self._recipe.asks_pillow else _OTHER_KINDS
        errors = self.files.errors.items() if self._recipe.fallback else ()
        return {at for at, error in errors if getattr(error, "status", None) in kinds}

    def _load(self, positions: set[int]) -> dict[int, Any]:
        pictures = {}
        for at in positions:
            from ._fallback import load  # Nothing else needs Pillow.

            picture = load(self.files, at, self._orient, self._recipe.decoder._max_pixels)
            if isinstance(picture, DecodeError):
                self.files.errors[at] = picture
            else:
                pictures[at] = picture
                self.files.errors.pop(at, None)
        return pictures

    def _render(self, pictures: dict[int, Any]) -> None:
        for at, picture in pictures.items():
            from ._fallback import render

            dtype, files = dtype_of(self._views[0].distinct), self.files
            try:
                self._rendered[at] = [render(picture, v.options(at), dtype) for v in self._views]
            except ValueError as error:
                where = files.indices[at], files.paths.get(at)
                files.errors[at] = DecodeError("argument", str(error), *where)
