"""A batch that the loader has decoded, and the account of what was done to each of its images."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from ._errors import DecodeError
from ._options import FORMATS, ROUTES
from ._rows import Rows, imagine, measure, measure_up_to, sides_of
from .steps import TRANSPOSE, Step

_THUMBNAIL_COVER = 6  # Of odct_resize.
_KIND_OF_FILE = ["components", "colorspace", "process", "precision"]  # Fields of odct_info.


@dataclass(frozen=True, eq=False, kw_only=True)
class Details:
    """What was done to each image of a batch, in this order, so that boxes and masks can follow.

    indices: In the data set.
    sizes: The image's (width, height), after `orient` if this view has that.
    crops: (x, y, width, height) in that.
    resized: The (width, height) that the crop became.
    windows: (x, y, width, height) in that. What lies outside is padding.
    flips: Whether the window was mirrored.
    steps: The steps that followed.
    matrices: (N, 2, 3), which take (x, y, 1) in the image of `sizes` to its place in the output,
        through all of the above. In both, the first pixel reaches from (0, 0) to (1, 1).
    routes: As in Batch. Pillow's images count as "host".
    warnings: What is wrong with each damaged image, by its position in the batch.
    """

    indices: torch.Tensor
    sizes: torch.Tensor
    crops: torch.Tensor
    resized: torch.Tensor
    windows: torch.Tensor
    flips: torch.Tensor
    steps: list[list[Step]]
    matrices: torch.Tensor
    routes: list[str]
    warnings: dict[int, str]

    def mask(self) -> torch.Tensor:
        """Return (N, height, width), true for the image and false for padding, as DETR takes."""
        if any(self.steps):
            raise ValueError("mask() knows only the padding of options, and not that of steps")
        inside = []
        for axis in 0, 1:
            places = self.windows[:, axis, None] + torch.arange(int(self.windows[0, 2 + axis]))
            line = (places >= 0) & (places < self.resized[:, axis, None])
            inside.append(torch.where(self.matrices[:, axis, axis, None] < 0, line.flip(1), line))
        return inside[1][:, :, None] & inside[0][:, None]


def upright_sizes(infos: Any, is_oriented: Any) -> Any:
    """Return each image's (width, height), after `orient` where it has that. A failure has ones."""
    sizes = np.maximum(sides_of(infos), 1)
    if not np.any(is_oriented):
        return sizes
    swaps = (infos["orientation"] >= TRANSPOSE.orientation) & is_oriented
    return np.where(swaps[:, None], sizes[:, ::-1], sizes)


def _select(stack: torch.Tensor, positions: list[int]) -> torch.Tensor:
    if len(positions) == 1:  # A list would be copied to the device, and wait for the model.
        return stack[positions[0], None].clone()
    # PyTorch cannot index uint16, so all that has 16 bits goes as int16.
    bits = stack.view(torch.int16) if stack.element_size() == 2 else stack
    return bits[positions].view(stack.dtype)


def _trim(stack: torch.Tensor, options: Any, infos: Any) -> torch.Tensor:
    """Cut the padding of PadBatch down to what these images need, in their options too."""
    resized = measure_up_to("window", options, upright_sizes(infos, options["orient"] != 0))
    width, height = sides_of(resized["shape"]).max(axis=0).tolist()
    options["window"], first = (0, 0, width, height), options[0]
    down = 2 if FORMATS[first["format"]] == "rgb-planar" else 1
    stack = stack.narrow(down, -height if first["bottom_up"] else 0, height)
    return stack.narrow(down + 1, -width if first["mirror"] else 0, width)


@dataclass(frozen=True, eq=False, kw_only=True)
class Decoded:
    """`images` and `views` have an entry for each transform, and the others one for each sample."""

    images: list[torch.Tensor]
    views: list[Rows]
    padded: Sequence[int]  # The positions of the transforms that are a PadBatch.
    targets: Sequence[Any]
    indices: Sequence[int]
    infos: Any
    routes: bytes
    paths: list[str | None]
    errors: dict[int, DecodeError | OSError]
    warnings: dict[int, str]

    def pick(self, positions: list[int]) -> Decoded:
        """Return a copy with these samples, which are good ones."""
        stacks, infos = list(self.images), self.infos[positions]
        views = [rows.pick(positions) for rows in self.views]
        for view in self.padded:
            stacks[view] = _trim(stacks[view], views[view].array, infos)
        return Decoded(
            images=[_select(each, positions) for each in stacks],
            views=views,
            padded=self.padded,
            targets=[self.targets[at] for at in positions],
            indices=[self.indices[at] for at in positions],
            infos=infos,
            routes=bytes(self.routes[at] for at in positions),
            paths=[self.paths[at] for at in positions],
            errors={},
            warnings={
                to: self.warnings[at] for to, at in enumerate(positions) if at in self.warnings
            },
        )

    def details(self, rows: Rows) -> Details:
        """Return those of one view, from what the library measures at each stage."""
        options, is_oriented = rows.array, rows.array["orient"] != 0
        if (options["resize"] == _THUMBNAIL_COVER).any():
            raise ValueError("details cannot describe thumbnail_cover")
        sizes = upright_sizes(self.infos, is_oriented)
        resized, cut = (measure_up_to(stage, options, sizes) for stage in ("window", "mirror"))
        corners = np.rint((resized["geometry"]["matrix"] - cut["geometry"]["matrix"])[:, :, 2])
        scaled = -(-sizes * options["scale_num"][:, None] // 8)
        whole = np.hstack([np.zeros_like(sizes), scaled])
        final = imagine(sizes)
        final["orientation"] = np.where(is_oriented, 1, self.infos["orientation"])
        final[_KIND_OF_FILE] = self.infos[_KIND_OF_FILE]
        measure(options, final)
        return Details(
            indices=torch.tensor(self.indices),
            sizes=torch.tensor(sizes),
            crops=torch.tensor(np.where(options["crop"][:, 2:3], options["crop"], whole)),
            resized=torch.tensor(sides_of(resized["shape"])),
            windows=torch.tensor(np.hstack([corners.astype(np.int64), sides_of(cut["shape"])])),
            flips=torch.tensor(options["mirror"] != 0),
            steps=[rows.steps(at) for at in range(len(options))],
            matrices=torch.tensor(final["geometry"]["matrix"].copy()),
            routes=[ROUTES[route] for route in self.routes],
            warnings=self.warnings,
        )
