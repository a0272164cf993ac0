"""A loader's batch in the library: first its files are read, then their views are made."""

from __future__ import annotations

import math
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._core import DeviceError
from ._decoder import Decoder
from ._errors import DEVICE_FAILURES, WARNING
from ._geometry import FIRST_SIDEWAYS
from ._options import CROP, MIRROR, Options, blank_shape, dtype_of, fixed_shape, pack
from ._outputs import CudaOutput, HostOutput, stacked_shape
from ._sources import Files
from ._tables import item_size
from ._transforms import combine

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from ._core import Shape

_ORIENT = CROP - 1  # The word of the packed options that holds `orient`.


class View:
    """What a transform has chosen for a batch, on top of the loader's own options.

    That is a dictionary for each image, or one for all, whose `crop` and `mirror` may be arrays.
    The images at the positions `upright` are oriented, unless their options say otherwise.
    """

    def __init__(
        self, chosen: Any, common: Options, count: int, max_pixels: int, upright: list[int]
    ) -> None:
        self._each: list[Options] | None = None
        self._upright = set(upright)
        self.shape: tuple[int, ...] | None = None  # Of every image, if the options tell it.
        if isinstance(chosen, dict):
            self._shared: Any = combine(common, chosen)
            self._pack_arrays(count, max_pixels)
        else:
            self._each = [combine(common, own) for own in islice(chosen, count + 1)]
            if len(self._each) != count:
                raise ValueError(f"the transform gave {len(self._each)} options for {count} images")
            for at in upright:
                self._each[at].setdefault("orient", True)
            self.distinct = [pack(**own) for own in self._each]
            self.packed = b"".join(self.distinct)

    def _pack_arrays(self, count: int, max_pixels: int) -> None:
        crop, mirror = self._shared.get("crop"), self._shared.get("mirror", False)
        has_boxes = np.ndim(crop) == 2
        first = pack(**self._shared | {"crop": None if has_boxes else crop, "mirror": False})
        words = np.tile(np.frombuffer(first, np.uint32), (count, 1))
        words[:, MIRROR] = np.asarray(mirror, bool)
        if self._upright and "orient" not in self._shared:
            words[list(self._upright), _ORIENT] = True
        if has_boxes:
            boxes = np.asarray(crop)
            is_whole = boxes.shape == (count, 4) and boxes.dtype.kind in "iu"
            if not (is_whole and ((boxes >= (0, 0, 1, 1)) & (boxes < 1 << 32)).all()):
                raise ValueError(f"crop must have {count} rows of whole (x, y, width, height)")
            words[:, CROP : CROP + 4] = boxes
        self.distinct, self.packed = [first], words.tobytes()
        self.shape = fixed_shape(first, max_pixels)

    def options(self, at: int) -> Options:
        """Return those of one image."""
        if self._each is not None:
            return self._each[at]
        own: Any = dict(self._shared)
        if at in self._upright:
            own.setdefault("orient", True)
        if np.ndim(own.get("crop")) == 2:
            own["crop"] = tuple(map(int, own["crop"][at]))
        if np.ndim(own.get("mirror")):
            own["mirror"] = bool(own["mirror"][at])
        options: Options = own
        return options


class Staged:
    """Starts reading at once. Call the methods in order. Failures go to `files.errors`."""

    def __init__(self, decoder: Decoder, files: Files, reading: bytes) -> None:
        if decoder._handle is None:
            raise ValueError("the decoder is closed")
        self.files = files
        self._decoder = decoder
        self._batch = _core.fetch(decoder._handle, files.contents, reading)

    def sizes(self) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
        """Wait for each image's (width, height) as stored, and whether orienting it swaps them.

        One that has failed counts as a single pixel.
        """
        found, notes = _core.sizes(self._batch)
        self._take(notes)
        rows = np.maximum(np.frombuffer(found, np.uint32), 1, dtype=np.int64).reshape(-1, 3)
        return rows[:, :2], rows[:, 2] >= FIRST_SIDEWAYS

    def place(self, views: list[View], others: dict[int, list[tuple[int, ...]]]) -> None:
        """Find memory for the views. `others` has their shapes for images that the caller adds."""
        count, pool = len(self.files.contents), self._decoder._pool
        dtype = dtype_of(each for view in views for each in view.distinct)
        stacks = [
            self._stack(view, {at: shapes[number] for at, shapes in others.items()})
            for number, view in enumerate(views)
        ]
        sizes = [math.prod(stack) * item_size(dtype) for stack in stacks]
        shapes: list[Shape] = list(stacks)
        layout = shapes, sizes, None, dtype
        output = self._output = CudaOutput(pool, *layout) if pool else HostOutput(*layout)
        if output.refused:
            raise MemoryError(f"there is no memory for a batch of {sum(sizes)} bytes")
        starts = output.places if output.buffer else [each.ctypes.data for each in output.places]
        self._owner = output, views
        self._places = [
            (view.packed, start, size // count)
            for view, start, size in zip(views, starts, sizes, strict=False)
        ]

    def launch(self) -> None:
        """Start decoding, unless that has been done."""
        places, self._places = self._places, []
        if places:
            _core.launch(self._batch, places, self._output.buffer, self._owner)

    def collect(self) -> tuple[list[Any], bytes, dict[int, str]]:
        """Wait, and return each view's stack, the routes and the warnings."""
        self.launch()
        routes, notes = _core.collect(self._batch)
        del self._batch
        self._take(notes)
        self._decoder._report_notice()
        warnings = {note[0]: note[2] for note in notes if note[1] == WARNING}
        stacks = self._output.finish(())
        del self._output, self._owner
        return stacks, routes, warnings

    def _stack(self, view: View, others: dict[int, tuple[int, ...]]) -> tuple[int, ...]:
        if view.shape:
            return (len(self.files.contents), *view.shape)
        limit = self._decoder._max_pixels
        shapes = _core.shapes(self._batch, view.packed, limit)
        for at, shape in others.items():
            shapes[at] = shape
        return stacked_shape(shapes, self.files.indices, blank_shape(view.distinct[0], limit))

    def _take(self, notes: list[_core.Note]) -> None:
        for note in notes:
            if note[1] in DEVICE_FAILURES:
                raise DeviceError(note[2])
            if note[1] < 0:
                self.files.errors.setdefault(note[0], self.files.error_of(note))
