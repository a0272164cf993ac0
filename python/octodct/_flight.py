"""One batch's way through the loader: reading, choosing options, decoding, and Pillow's part."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from time import perf_counter
from typing import Any

import numpy as np
import torch
from torch.utils.dlpack import from_dlpack

from ._decoder import Decoder, ahead
from ._details import Decoded, upright_sizes
from ._errors import DecodeError
from ._job import OTHER_KINDS, Job
from ._options import Options
from ._outputs import CudaArray, Output, make_stacks, stacked_shape
from ._packing import Packed, pack
from ._randomness import EpochNumbers, Randomness
from ._reading import Samples
from ._rows import Rows, dtype_of, measure, sides_of
from ._stamps import ShardCheck
from ._tables import holds_bfloat16
from ._transforms import (
    CONTAINER_OPTIONS,
    RandomCrops,
    choose_for,
    combine,
    fixed_options,
    padded,
    pads_batch,
)
from ._translate import Translation
from ._truncation import truncation_error

_READ_AHEAD = 2  # Batches, besides those that are being decoded.
_OTHER_IMAGE = re.compile("not a JPEG file: it is .* image")
_DOUBTFUL = (*OTHER_KINDS, "corrupt", "truncated")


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


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """What all of a loader's batches share."""

    decoder: Decoder
    transforms: list[Any]
    options: Options
    fallback: bool | str

    @cached_property
    def reading(self) -> Packed:
        """The options that count when a file is read, which is before any transform runs."""
        return pack(**{name: self.options.get(name) for name in (*CONTAINER_OPTIONS, "strict")})


class Flight:
    """A batch in flight. Making it starts the reading; then come plan(), launch() and finish()."""

    def __init__(self, recipe: Recipe, samples: Samples) -> None:
        self._files = files = samples.split()
        self._recipe, self._targets = recipe, samples.targets
        self._shards = ShardCheck()
        self._job = Job(recipe.decoder, files, len(recipe.transforms))
        self._job.asked.update(files.errors)  # Pillow has no say on what could not be read.
        self._job.hold(Rows([recipe.reading], len(files.contents)))
        self._is_launched = False

    def plan(self, numbers: EpochNumbers, position: int) -> None:
        """Choose the options. `position` is that of the batch's first sample in the epoch."""
        self._infos = self._job.headers()
        self._job.ask_pillow(self._refused())
        self._views = [
            self._choose(transform, Randomness(numbers, position, view))
            for view, transform in enumerate(self._recipe.transforms)
        ]
        stacks = list(map(self._stack_of, self._views))
        self._output: Output = make_stacks(
            self._recipe.decoder._pool, stacks, dtype_of(self._views)
        )

    def _choose(self, transform: Any, randomness: Randomness) -> Rows:
        common, upright, count = self._recipe.options, self._files.upright, len(self._infos)
        fixed = common | fixed_options(transform)
        is_oriented: Any = bool(fixed.get("orient"))
        if upright and "orient" not in fixed:
            is_oriented = np.isin(np.arange(count), upright)
        sizes = upright_sizes(self._infos, is_oriented)
        if isinstance(transform, Translation | RandomCrops):
            return transform.choose(sizes, randomness, upright)
        if pads_batch(transform):
            good = np.delete(sizes, list(self._files.errors), axis=0)
            chosen = padded(fixed, good, self._recipe.decoder._max_pixels)
        else:
            chosen = choose_for(transform, sizes, randomness)
        if isinstance(chosen, dict):
            return Rows.of_columns(combine(common, chosen), count, upright)
        each = list(islice(chosen, count + 1))
        if len(each) != count:
            raise ValueError(f"the transform gave {len(each)} options for {count} images")
        return Rows.of_each([combine(common, own) for own in each], upright)

    def _stack_of(self, rows: Rows) -> tuple[int, ...]:
        limit = self._recipe.decoder._max_pixels
        if shape := rows.fixed_shape(limit):
            return (len(self._infos), *shape)
        shapes = measure(rows.array, self._infos, limit)
        return stacked_shape(shapes, self._files.indices, rows.blank_shape(limit))

    def launch(self) -> None:
        """Start decoding, unless that has been done."""
        if not self._is_launched:
            self._is_launched = True
            self._job.start(self._views, self._output)

    def finish(self) -> Decoded:
        self.launch()
        job, files = self._job, self._files
        routes = job.wait()[0]
        self._judge_damage()
        doubtful = self._refused()
        if self._recipe.fallback == "doubtful":
            from ._fallback import is_large

            large = np.flatnonzero(is_large(sides_of(self._infos))).tolist()
            doubtful |= {*job.warnings, *large}
        job.ask_pillow(doubtful)
        if not self._recipe.fallback:
            self._suggest_fallback()
        self._shards.confirm(files, [*job.asked, *job.warnings])
        self._recipe.decoder._report_notice()
        return Decoded(
            images=tensors(self._output.finish()),
            views=self._views,
            padded=[at for at, each in enumerate(self._recipe.transforms) if pads_batch(each)],
            targets=self._targets,
            indices=files.indices,
            infos=self._infos,
            routes=routes,
            paths=files.paths,
            errors=dict(sorted(files.errors.items())),
            warnings={at: text for at, text in job.warnings.items() if at not in files.errors},
        )

    def _judge_damage(self) -> None:
        """Refuse the damaged files that are truncated, or for which a transform is strict."""
        files = self._files
        for at in self._job.warnings.keys() - files.errors.keys():
            if error := truncation_error(files, at):
                files.errors[at] = error
            elif any(rows.array["strict"][at] for rows in self._views):
                files.errors[at] = files.error(at, "corrupt", self._job.warnings[at])

    def _suggest_fallback(self) -> None:
        """Tell how to load the images of other formats, which ImageFolder would have loaded."""
        files = self._files
        for at, error in files.errors.items():
            if isinstance(error, DecodeError) and _OTHER_IMAGE.fullmatch(error.message):
                message = f"{error.message}; give the loader fallback=True to have Pillow read it"
                files.errors[at] = files.error(at, error.status, message)

    def _refused(self) -> set[int]:
        """Return the failures on which Pillow has a say."""
        kinds = _DOUBTFUL if self._recipe.fallback == "doubtful" else OTHER_KINDS
        return self._job.failures(kinds) if self._recipe.fallback else set()


def fly(
    recipe: Recipe,
    drawn: Iterable[Samples],
    numbers: EpochNumbers,
    positions: Iterable[int],
    prefetch: int,
) -> Iterator[Decoded]:
    """Decode batches in order, `prefetch` ahead. Each has the next of the epoch's `positions`."""
    burst = 1  # How many batches are launched together.

    def launch_each() -> Iterator[Flight]:
        reading = ahead((Flight(recipe, samples) for samples in drawn), _READ_AHEAD)
        planned: list[Flight] = []
        for flight, position in zip(reading, positions, strict=False):
            flight.plan(numbers, position)
            planned.append(flight)
            if len(planned) >= burst:
                _launch(planned)
            yield flight
        _launch(planned)

    asked = perf_counter()
    for flight in ahead(launch_each(), prefetch):
        decoded = flight.finish()
        given = perf_counter()
        yield decoded
        own_time, asked = given - asked, perf_counter()
        # A GPU turns from the model to us and back for each burst, and one batch does not fill it.
        # But a caller that is faster than we are would only wait while a burst is gathered.
        burst = prefetch - 1 if recipe.decoder._pool and asked - given > own_time else 1


def _launch(planned: list[Flight]) -> None:
    while planned:
        planned.pop(0).launch()
