"""One batch's way through the loader: reading, choosing options, decoding, and Pillow's part."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch.utils.dlpack import from_dlpack

from ._decoder import Decoder
from ._errors import DecodeError
from ._geometry import FIRST_SIDEWAYS, geometry_of
from ._options import ROUTES, Options, dtype_of, pack
from ._outputs import CudaArray
from ._randomness import EpochNumbers, Randomness
from ._reading import Samples
from ._staging import Staged, View
from ._stamps import ShardCheck
from ._tables import holds_bfloat16
from ._transforms import CONTAINER_FACTS, choose_for, fixed_options, padded, pads_batch
from ._truncation import truncation_error

_OTHER_KINDS = ("not-jpeg", "unsupported")
_DOUBTFUL = (*_OTHER_KINDS, "corrupt", "truncated")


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
    sizes: The image's (width, height), after `orient` if this view has that.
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

    @cached_property
    def reading(self) -> bytes:
        """Any precision passes here, since it is each view's own options that accept it or not."""
        facts: Any = {name: self.options.get(name) for name in CONTAINER_FACTS}
        return pack(strict=self.options["strict"], deep=True, **facts)


@dataclass(frozen=True, eq=False, kw_only=True)
class Made:
    """A decoded batch. `rows` gives each sample's position in the fields that follow it."""

    images: list[torch.Tensor]
    targets: Sequence[Any]
    indices: Sequence[int]
    paths: dict[int, str | None]
    errors: dict[int, DecodeError | OSError]
    warnings: dict[int, str]
    rows: Sequence[int]
    views: list[View]
    sizes: Any  # As stored.
    sideways: Any  # Whether `orient` swaps those sides.
    routes: bytes
    padded: Mapping[int, tuple[int, int] | None]  # The views of PadBatch, and their size once cut.

    def pick(self, positions: list[int]) -> Made:
        """Return a copy with these samples, which are good ones."""
        rows = [self.rows[at] for at in positions]
        stacks, padded = list(self.images), {}
        for view in self.padded:
            stacks[view], padded[view] = self._trim(view, rows)
        if len(positions) == 1:  # A list would be copied to the device, and wait for the model.
            images = [each[positions[0], None].clone() for each in stacks]
        else:
            images = [_select(each, positions) for each in stacks]
        places = list(enumerate(positions))
        return Made(
            images=images,
            targets=[self.targets[at] for at in positions],
            indices=[self.indices[at] for at in positions],
            paths={},
            errors={},
            warnings={to: self.warnings[at] for to, at in places if at in self.warnings},
            rows=rows,
            views=self.views,
            sizes=self.sizes,
            sideways=self.sideways,
            routes=self.routes,
            padded=padded,
        )

    def _choice(self, view: int, row: int) -> tuple[Options, list[int]]:
        """Return an image's options, and the size to which they apply."""
        options, size = self.views[view].options(row), self.sizes[row].tolist()
        if cut := self.padded.get(view):
            options = options | {"window": (0, 0, *cut)}
        return options, size[::-1] if options.get("orient") and self.sideways[row] else size

    def _trim(self, view: int, rows: list[int]) -> tuple[torch.Tensor, tuple[int, int]]:
        """Cut away the padding that only other images than these needed."""
        chosen = [self._choice(view, row) for row in rows]
        resized = [geometry_of(options, *size).resized for options, size in chosen]
        width, height = map(max, zip(*resized, strict=True))
        options, stack = chosen[0][0], self.images[view]
        down = 2 if options["format"] == "rgb-planar" else 1
        stack = stack.narrow(down, -height if options.get("bottom_up") else 0, height)
        return stack.narrow(down + 1, -width if options.get("mirror") else 0, width), (
            width,
            height,
        )

    def details(self) -> list[Details]:
        """Return those of each view."""
        found = []
        for view in range(len(self.views)):
            chosen = [self._choice(view, row) for row in self.rows]
            if any(options.get("bottom_up") for options, _ in chosen):
                raise ValueError("details cannot describe bottom_up")
            placed = [geometry_of(options, *size) for options, size in chosen]
            crops, resized, windows, flips = map(torch.tensor, zip(*placed, strict=True))
            found.append(
                Details(
                    indices=torch.tensor(self.indices),
                    sizes=torch.tensor([size for _, size in chosen]),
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
        self._unreadable = set(self.files.errors)  # Pillow has no say on these.
        self._shards = ShardCheck()
        self._staged = Staged(recipe.decoder, self.files, recipe.reading)
        self._rendered: dict[int, list[Any]] = {}  # Pillow's views of an image.

    def plan(self, numbers: EpochNumbers, position: int) -> None:
        """Choose the options. `position` is that of the batch's first sample in the epoch."""
        self._sizes, self._sideways = self._staged.sizes()
        refused = self._refused()
        pictures = self._load(refused)
        self._shards.confirm(self.files, refused)
        for at, picture in pictures.items():
            self._sizes[at] = picture.image.size
            self._sideways[at] = picture.orientation >= FIRST_SIDEWAYS
        self._views = [
            self._choose(transform, Randomness(numbers, position, view))
            for view, transform in enumerate(self._recipe.transforms)
        ]
        self._asked = set(self.files.errors) | set(pictures)
        self._render(pictures)
        shapes = {at: [each.shape for each in views] for at, views in self._rendered.items()}
        self._staged.place(self._views, shapes)

    def _choose(self, transform: Any, randomness: Randomness) -> View:
        common, upright = self._recipe.options, self.files.upright
        fixed, sizes = common | fixed_options(transform), self._sizes.copy()
        if fixed.get("orient"):
            sizes[self._sideways] = sizes[self._sideways, ::-1]
        elif upright and "orient" not in fixed:
            turned = np.array(upright)[self._sideways[upright]]
            sizes[turned] = sizes[turned, ::-1]
        if pads_batch(transform):
            chosen = padded(fixed, np.delete(sizes, list(self.files.errors), axis=0))
        else:
            chosen = choose_for(transform, sizes, common, randomness)
        return View(chosen, common, len(sizes), self._recipe.decoder._max_pixels, upright)

    def launch(self) -> None:
        self._staged.launch()

    def finish(self) -> Made:
        stacks, routes, warnings = self._staged.collect()
        for at in warnings.keys() - self.files.errors.keys():
            if error := truncation_error(self.files, at):
                self.files.errors[at] = error
        doubtful = self._refused()
        if self._recipe.asks_pillow:
            from ._fallback import is_large

            doubtful |= {*warnings, *np.flatnonzero(is_large(self._sizes)).tolist()}
        self._render(self._load(doubtful - self._asked))
        if read_again := doubtful | warnings.keys():
            self._shards.confirm(self.files, read_again)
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
            sideways=self._sideways,
            routes=routes,
            padded={
                at: None for at, each in enumerate(self._recipe.transforms) if pads_batch(each)
            },
        )

    def _refused(self) -> set[int]:
        """Return the failures on which Pillow has a say."""
        kinds = _DOUBTFUL if self._recipe.asks_pillow else _OTHER_KINDS
        errors = self.files.errors.items() if self._recipe.fallback else ()
        refused = {at for at, error in errors if getattr(error, "status", None) in kinds}
        return refused - self._unreadable

    def _load(self, positions: set[int]) -> dict[int, Any]:
        pictures = {}
        for at in positions:
            from ._fallback import load  # Nothing else needs Pillow.

            picture = load(self.files, at, self._recipe.decoder._max_pixels)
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
