"""The decoder, for batches and streams, and the calls that take one image."""

from __future__ import annotations

import functools
import math
import sys
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from itertools import count, islice
from typing import TYPE_CHECKING, Any, Literal, TypeVar, cast, overload

import numpy as np

from . import _core
from ._batch import Batch, Pending, Work
from ._checks import check_count, choose
from ._cuda import ordinal_of
from ._encoding import Encoding, Extras, FileOutput, Subsampling, pack_encoding
from ._errors import DecodeError, warn
from ._options import (
    IDCTS,
    ROUTES,
    ArrayFormat,
    ArrayOptions,
    Options,
    blank_shape,
    dtype_of,
    fixed_shape,
    pack,
    upright_by_default,
)
from ._outputs import CudaOutput, HostOutput, stacked_shape
from ._pixels import cuda_ordinal, describe
from ._pool import Pool, opencl_index
from ._sources import PARTS, PARTS_AND_PATHS, Files, Source, is_one_source, is_settled, read_all
from ._tables import item_size
from ._watch import Watch

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from typing_extensions import Self, Unpack

    from ._core import Shape

Route = Literal["auto", "device", "hybrid", "host"]
Errors = Literal["raise", "report"]
T = TypeVar("T")


def ahead(items: Iterable[T], distance: int) -> Iterator[T]:
    """Yield each item only once `distance` more have been produced.

    If producing one raises, those before it still come out first.
    """
    waiting: deque[T] = deque()
    try:
        for item in items:
            waiting.append(item)
            if len(waiting) > distance:
                yield waiting.popleft()
    except Exception:
        while waiting:
            yield waiting.popleft()
        raise
    while waiting:
        yield waiting.popleft()


def _several(sources: Iterable[Source]) -> Iterator[Source]:
    if is_one_source(sources):
        raise TypeError("expected several sources; for one image, use octodct.decode()")
    return iter(sources)


def _left_unread(sources: Iterable[Source]) -> tuple[type, ...]:
    """A generator may remove a file when the next is drawn, and one file repays no other thread."""
    return PARTS_AND_PATHS if is_settled(sources) and len(sources) > 1 else PARTS


def _overrides(per_image: Iterable[Options] | None) -> Iterator[Options] | None:
    if isinstance(per_image, Mapping):
        raise TypeError("per_image takes one dictionary for each image, not a single one")
    return None if per_image is None else iter(per_image)


class Decoder:
    """Decodes and encodes batches of JPEG files. Any number of threads may share one decoder.

    device: "cuda" or "cuda:N" decodes on that GPU into its memory. Anything else gives NumPy
        arrays and picks the OpenCL device: "auto", "gpu", "cpu", an index or a part of a name.
        The default is $OCTODCT_DEVICE, or else "auto".
    route: The highest route to take. All give the same bytes.
    idct: "two-pass" or "fused" forces one form of the IDCT.
    threads: Host threads, by default one for each processor.
    device_memory, pinned_memory: Bounds on the working set besides the results, in bytes.
    max_pixels, max_scans, max_file_size: An image beyond one of these is refused.
    """

    def __init__(
        self,
        device: str | int | None = None,
        *,
        route: Route = "auto",
        idct: Literal["auto", "two-pass", "fused"] = "auto",
        threads: int | None = None,
        device_memory: int | None = None,
        pinned_memory: int | None = None,
        max_pixels: int = 1 << 29,
        max_scans: int = 500,
        max_file_size: int = _core.MAX_FILE_SIZE,
    ) -> None:
        self._max_pixels = check_count("max_pixels", max_pixels, 1, 64)
        self._max_file_size = check_count("max_file_size", max_file_size, 1, 64)
        settings = (
            choose("route", route, ROUTES),
            choose("idct", idct, IDCTS),
            check_count("threads", threads or 0, 0),
            check_count("max_scans", max_scans, 1),
            check_count("device_memory", device_memory or 0, 0, 64),
            check_count("pinned_memory", pinned_memory or 0, 0, 64),
            self._max_pixels,
            self._max_file_size,
        )
        name = None if device is None else str(device)
        ordinal = ordinal_of(name)
        index = None if ordinal is None else opencl_index(ordinal)
        if ordinal is not None:
            name = None if index is None else str(index)

        self._handle: object | None = _core.create(name, *settings)
        self._pool: Pool | None = None
        self._noticed = False
        if ordinal is not None:
            self._pool = Pool(ordinal, None if index is None else self._handle)

    def close(self) -> None:
        """Finish the work in flight and free the working set. Results stay valid."""
        self._handle = None
        pool, self._pool = self._pool, None
        if pool:
            pool.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> str:
        raise TypeError("a Decoder cannot be pickled or copied; make one in each process")

    def decode(
        self,
        sources: Iterable[Source],
        *,
        per_image: Iterable[Options] | None = None,
        stack: bool = False,
        errors: Errors = "raise",
        encode: Encoding | None = None,
        **options: Unpack[Options],
    ) -> Batch:
        """Decode a batch. Each source is bytes, a buffer, a path, a FilePart or a binary file.

        per_image: One dictionary for each image, whose options override the common ones.
        stack: Give one array instead of a list. The images must come out at one size.
        errors: "raise" raises the first failure; "report" lists them all in Batch.errors.
        encode: Give JPEG files with these settings, as bytes. The default format is then "auto".
        """
        files = self._gather(sources)
        return self._start(files, _overrides(per_image), stack, errors, options, encode).result()

    def submit(
        self,
        sources: Iterable[Source],
        *,
        per_image: Iterable[Options] | None = None,
        stack: bool = False,
        errors: Errors = "raise",
        encode: Encoding | None = None,
        urgent: bool = False,
        watch: bool = False,
        **options: Unpack[Options],
    ) -> Pending:
        """Start what decode() does. Buffers must not change until the result has been taken.

        urgent: Start its images before all that wait in other batches.
        watch: Let Pending.take_ready() give each NumPy array as soon as it is ready.
        """
        if watch and (self._pool or encode is not None):
            raise ValueError("watch is for NumPy arrays; use done() for CUDA memory or files")
        files = self._gather(sources)
        # The caller is free to remove a plain path's file once this returns.
        reads_first = files.has_unread_paths
        return self._start(
            files, _overrides(per_image), stack, errors, options, encode, reads_first, urgent, watch
        )

    def stream(
        self,
        sources: Iterable[Source],
        *,
        batch_size: int = 256,
        prefetch: int = 2,
        per_image: Iterable[Options] | None = None,
        stack: bool = False,
        errors: Errors = "raise",
        encode: Encoding | None = None,
        **options: Unpack[Options],
    ) -> Iterator[Batch]:
        """Decode any number of sources in order, with the next `prefetch` batches in flight."""
        batch_size = check_count("batch_size", batch_size, 1)
        prefetch = check_count("prefetch", prefetch, 0)
        remaining, leave = _several(sources), _left_unread(sources)
        overrides = _overrides(per_image)

        def start_each() -> Iterator[Pending]:
            total = 0
            for first in count(0, batch_size):
                indices = range(first, first + batch_size)
                drawn, limit = islice(remaining, batch_size), self._max_file_size
                files = read_all(drawn, indices, limit, leave, copies=not is_settled(sources))
                if not files.contents:
                    break
                total += len(files.contents)
                own = None if overrides is None else islice(overrides, len(files.contents))
                yield self._start(files, own, stack, errors, options, encode)
            # An iterator of options may be endless.
            if isinstance(per_image, Sized) and len(per_image) != total:
                raise ValueError(f"per_image has {len(per_image)} entries for {total} images")

        return map(Pending.result, ahead(start_each(), prefetch))

    def encode(
        self,
        images: Iterable[Any],
        *,
        format: ArrayFormat | None = None,
        errors: Errors = "raise",
        **settings: Unpack[Encoding],
    ) -> Batch:
        """Encode a list or a stack of uint8 arrays, or a list of Pillow's images.

        Arrays in CUDA memory need a CUDA decoder. What is transparent is laid on white. A Pillow
        image is turned upright, unless `exif` or `xmp` states an orientation.

        format: By default "gray", "rgb", "rgba" or "rgb-planar", as each image's shape suggests.
            In "cmyk", 0 is no ink, as in Pillow.
        """
        pool, handle = self._pool, self._handle
        if handle is None:
            raise ValueError("the decoder is closed")
        choose("errors", errors, ("raise", "report"))
        if "keep" in settings:
            raise TypeError("keep is for decode(encode=...), since pixels have no metadata")
        encoding = pack_encoding(**settings)
        pixels, lease = describe(images, format, pool, settings)
        length = len(pixels)
        job = _core.prepare(pixels, pack() * length, self._max_pixels)[0]
        files = Files(range(length), self._max_file_size, [b""] * length)
        return self._launch(
            handle, job, files, FileOutput(length, lease), errors, encoding
        ).result()

    def borrow(self, size: int) -> memoryview:
        """Return writable memory to receive files in, whose slices are uploaded with no copy.

        It is pinned once the decoder has started a device, and goes back with its last reference.
        """
        if (handle := self._handle) is None:
            raise ValueError("the decoder is closed")
        return _core.borrow(handle, check_count("size", size, 0, 63))

    def _gather(self, sources: Iterable[Source]) -> Files:
        every, limit, leave = range(sys.maxsize), self._max_file_size, _left_unread(sources)
        return read_all(_several(sources), every, limit, leave, copies=not is_settled(sources))

    def _start(
        self,
        files: Files,
        per_image: Iterable[Options] | None,
        stack: bool,
        errors: Errors,
        options: Options,
        encode: Encoding | None = None,
        reads_first: bool = False,
        urgent: bool = False,
        watch: bool = False,
    ) -> Pending:
        pool, handle = self._pool, self._handle  # close() clears these in the opposite order.
        if handle is None:
            raise ValueError("the decoder is closed")
        choose("errors", errors, ("raise", "report"))
        if encode is not None:
            if stack:
                raise ValueError("JPEG files cannot be stacked")
            options = {"format": "auto", **options}
        length, is_encoded = len(files.contents), encode is not None
        if per_image is None:
            first = pack(is_encoded, **options)
            packed = [first] * length
            upright = pack(is_encoded, **upright_by_default(options)) if files.upright else first
            for at in files.upright:
                packed[at] = upright
        else:
            each = [options | own for own in islice(per_image, length + 1)]
            for at in files.upright if len(each) == length else ():
                each[at] = upright_by_default(each[at])
            packed = [pack(is_encoded, **own) for own in each]
            first = packed[0] if packed else pack()
        if len(packed) != length:
            found = f"over {length}" if len(packed) > length else len(packed)
            raise ValueError(f"per_image has {found} entries for {length} images")

        if encode is not None:
            encoding = pack_encoding(**encode)
            job = self._read(files, packed, handle if reads_first else None)[0]
            return self._launch(
                handle, job, files, FileOutput(length), errors, encoding, packed, urgent
            )

        # On a GPU, room for images that may yet fail is too dear, unless a stack has it anyway.
        may_defer = not reads_first and (stack or not pool)
        job, shapes, sizes = self._measure(handle, files, packed, may_defer)
        whole = None
        if stack:
            whole = stacked_shape(shapes, files.indices, blank_shape(first, self._max_pixels))
        layout = shapes, sizes, whole, dtype_of(packed)
        output = CudaOutput(pool, *layout) if pool else HostOutput(*layout)
        for at in output.refused:
            message = f"there is no memory for the image's {sizes[at]} bytes"
            files.errors[at] = DecodeError(
                "memory", message, files.indices[at], files.paths.get(at)
            )
        return self._launch(
            handle, job, files, output, errors, packed=packed, urgent=urgent, watch=watch
        )

    def _launch(
        self,
        handle: object,
        job: object,
        files: Files,
        output: HostOutput | CudaOutput | FileOutput,
        errors: Errors,
        encoding: tuple[Any, ...] | None = None,
        packed: Sequence[bytes] = (),
        urgent: bool = False,
        watch: bool = False,
    ) -> Pending:
        watcher = Watch(output) if watch and isinstance(output, HostOutput) else None
        bell, kept = watcher.bell if watcher else -1, (output, packed, watcher)
        _core.submit(job, handle, output.places, output.buffer, kept, encoding, urgent, bell)
        work = Work(job=job, output=output, files=files, report_notice=self._report_notice)
        return Pending(work, raises=errors == "raise", watch=watcher)

    def _measure(
        self, handle: object, files: Files, packed: Sequence[bytes], may_defer: bool
    ) -> tuple[object, list[Shape], list[int]]:
        """Make a job. Unread files stay so if the options tell their shape, and else are read."""
        fixed = None
        if files.unread and may_defer:
            found = {fixed_shape(each, self._max_pixels) for each in set(packed)}
            fixed = found.pop() if len(found) == 1 else None
        reader = handle if files.unread and not fixed else None
        job, shapes, sizes = self._read(files, packed, reader)
        if fixed:
            size = math.prod(fixed) * item_size(dtype_of(packed))
            for at in files.unread:
                shapes[at], sizes[at] = fixed, size
        return job, shapes, sizes

    def _read(
        self, files: Files, packed: Sequence[bytes], reader: object
    ) -> tuple[object, list[Shape], list[int]]:
        job, shapes, sizes, failures = _core.prepare(
            files.contents, b"".join(packed), self._max_pixels, reader
        )
        for note in failures:
            files.errors[note[0]] = files.error_of(note)
        return job, shapes, sizes

    def _report_notice(self) -> None:
        handle = self._handle
        if handle is not None and not self._noticed and (notice := _core.notice(handle)):
            self._noticed = True
            warn(f"decoding on the host: {notice}", RuntimeWarning)


@functools.cache
def _shared_decoder(device: str | None, route: Route) -> Decoder:
    return Decoder(device, route=route)


@overload
def decode(
    source: Source,
    *,
    device: None = None,
    route: Route = "auto",
    format: ArrayFormat = "rgb",
    **options: Unpack[ArrayOptions],
) -> NDArray[np.uint8]: ...


@overload
def decode(
    source: Source,
    *,
    device: str | int | None = None,
    route: Route = "auto",
    encode: Encoding | None = None,
    **options: Unpack[Options],
) -> Any: ...


def decode(
    source: Source,
    *,
    device: str | int | None = None,
    route: Route = "auto",
    encode: Encoding | None = None,
    **options: Any,
) -> Any:
    """Decode one image from bytes, a buffer, a path, a FilePart or a binary file object.

    Returns a NumPy array, a CudaArray for a CUDA device, or bytes with `encode`. Decoder explains
    `device` and `route`, and Options the rest. Raises DecodeError for a bad image.
    """
    if source is None:  # Only among others is it a missing cell.
        raise TypeError("the image is of type NoneType; expected bytes, a path or a binary file")
    name = None if device is None else str(device)
    if name == "cuda":
        name = f"cuda:{ordinal_of(name)}"
    # As keywords, the options could include a batch's arguments, such as `errors`.
    own = cast(Options, options)
    return _shared_decoder(name, route).decode([source], per_image=[own], encode=encode).images[0]


def encode(
    array: Any,
    quality: int | None = None,
    subsampling: Subsampling | None = None,
    optimize: bool = False,
    progressive: bool = False,
    *,
    format: ArrayFormat | None = None,
    device: str | int | None = None,
    route: Route = "auto",
    **extras: Unpack[Extras],
) -> bytes:
    """Encode one uint8 array, CUDA tensor or Pillow image, by default at quality 90 and 4:2:0.

    Encoding explains the settings, Decoder.encode the pixels, and Decoder the other arguments.
    """
    if device is None and (ordinal := cuda_ordinal(array)) is not None:
        device = f"cuda:{ordinal}"
    batch = _shared_decoder(None if device is None else str(device), route).encode(
        [array],
        format=format,
        quality=quality,
        subsampling=subsampling,
        optimize=optimize,
        progressive=progressive,
        **extras,
    )
    return cast(bytes, batch.images[0])
