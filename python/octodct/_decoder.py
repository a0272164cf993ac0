"""The decoder, for batches and streams."""

from __future__ import annotations

import math
import os
import sys
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence, Sized
from itertools import count, islice
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, Literal, TypeVar

import numpy as np

from . import _core
from ._batch import Batch, Pending
from ._checks import check_count, choose
from ._coefficients import CoefficientOutput, Coefficients, describe_coefficients
from ._cuda import ordinal_of
from ._encoding import Encoding, pack_encoding, pack_recoding
from ._errors import warn
from ._files import PARTS, PARTS_AND_PATHS, Files, read_all
from ._job import OTHER_KINDS, Job
from ._lossless import TransformOptions, pack_transform
from ._options import IDCTS, ROUTES, ArrayFormat, Options
from ._outputs import Output, make_output, make_stacks, stacked_shape
from ._packing import pack
from ._pixels import describe, pack_steps
from ._pool import Pool, opencl_index
from ._rows import Rows, measure
from ._sources import Source, is_one_source, is_settled
from ._structs import DecoderParams
from ._tables import item_size
from ._watch import Watch
from .steps import Step

if TYPE_CHECKING:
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


def _overrides(per_image: Iterable[T] | None) -> Iterator[T] | None:
    if isinstance(per_image, Mapping):
        raise TypeError("per_image takes one dictionary for each image, not a single one")
    return None if per_image is None else iter(per_image)


def _per_image(common: Any, per_image: Iterable[Any] | None, count: int) -> list[Any]:
    """Return the options of each image, or one dictionary for all."""
    if (overrides := _overrides(per_image)) is None:
        return [common]
    each = [common | own for own in islice(overrides, count + 1)]
    if len(each) != count:
        found = f"over {count}" if len(each) > count else len(each)
        raise ValueError(f"per_image has {found} entries for {count} images")
    if isinstance(per_image, list | tuple):  # What it repeats stays one object, and is packed once.
        merged = dict(zip(map(id, per_image), each, strict=True))
        return [merged[id(own)] for own in per_image]
    return each


class Decoder:
    """Decodes and encodes batches of JPEG files. Any number of threads may share one decoder.

    device: "cuda" or "cuda:N" decodes on that GPU into its memory. Anything else gives NumPy
        arrays and picks the OpenCL device: "auto", "gpu", "cpu", an index or a part of a name.
        The default is $OCTODCT_DEVICE, or else "auto". Without a GPU, leave it at that, since "cpu"
        needs an OpenCL driver for the CPU and is slower. torch.device("cpu") means the default.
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
        params = DecoderParams(
            route=choose("route", route, ROUTES),
            idct=choose("idct", idct, IDCTS),
            threads=check_count("threads", threads or 0, 0),
            max_scans=check_count("max_scans", max_scans, 1),
            device_memory=check_count("device_memory", device_memory or 0, 0, 64),
            pinned_memory=check_count("pinned_memory", pinned_memory or 0, 0, 64),
            max_pixels=self._max_pixels,
            max_file_size=self._max_file_size,
        )
        self._threads = params.threads or _core.threads()
        # PyTorch's CPU device says where the arrays go, and asks for no OpenCL driver.
        is_default = device is None or getattr(device, "type", None) == "cpu"
        name = None if is_default else str(device)
        ordinal = ordinal_of(name)
        index = None if ordinal is None else opencl_index(ordinal)
        if ordinal is not None:
            name = None if index is None else str(index)
        if name is not None and "\0" in name:
            raise ValueError(f"device is {name!r}, which has a null character")
        params.device = None if name is None else os.fsencode(name)

        self._handle: object | None = _core.create(bytes(params))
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
        fallback: bool = False,
        **options: Unpack[Options],
    ) -> Batch:
        """Decode a batch. Each source is bytes, a buffer, a path, a FilePart or a binary file.

        per_image: One dictionary for each image, whose options override the common ones.
        stack: Give one array instead of a list. The images must come out at one size.
        errors: "raise" raises the first failure; "report" lists them all in Batch.errors.
        encode: Give JPEG or PNG files with these settings, as bytes. The default format is then
            "auto".
        fallback: Let Pillow read the files of other formats, which then take the same options.
        """
        files = self._gather(sources)
        return self._start(files, per_image, stack, errors, options, encode, fallback).result()

    def submit(
        self,
        sources: Iterable[Source],
        *,
        per_image: Iterable[Options] | None = None,
        stack: bool = False,
        errors: Errors = "raise",
        encode: Encoding | None = None,
        fallback: bool = False,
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
        holds = files.has_unread_paths
        return self._start(
            files, per_image, stack, errors, options, encode, fallback, holds, urgent, watch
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
        fallback: bool = False,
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
                yield self._start(files, own, stack, errors, options, encode, fallback)
            # An iterator of options may be endless.
            if isinstance(per_image, Sized) and len(per_image) != total:
                raise ValueError(f"per_image has {len(per_image)} entries for {total} images")

        return map(Pending.result, ahead(start_each(), prefetch))

    def encode(
        self,
        images: Iterable[Any],
        *,
        format: ArrayFormat | None = None,
        steps: Sequence[Step] = (),
        per_image: Iterable[Options] | None = None,
        errors: Errors = "raise",
        **settings: Unpack[Encoding],
    ) -> Batch:
        """Encode a list or a stack of uint8 arrays, or a list of Pillow's images.

        Arrays in CUDA memory need a CUDA decoder. What is transparent is laid on white, but a PNG
        file keeps alpha, as RGBA. A Pillow image is turned upright, unless `exif` or `xmp` states
        an orientation. Its colour profile is carried over, unless `icc` gives another or a SRGB()
        step converts from it.

        format: By default "gray", "rgb", "rgba" or "rgb-planar", as each image's shape suggests.
            In "cmyk", 0 is no ink, as in Pillow.
        steps, per_image: As in decode(), but `steps` is the only option that pixels take.
        """
        choose("errors", errors, ("raise", "report"))
        if "keep" in settings:
            raise TypeError("keep is for decode(encode=...), since pixels have no metadata")
        encoding = pack_encoding(**settings)
        self._open_handle()
        pixels, memory = describe(images, format, self._pool, settings)
        length = len(pixels)
        rows = Rows(pack_steps(pixels, _per_image({"steps": steps}, per_image, length)), length)
        job = Job(self, Files.of_pixels(pixels), kept=memory)
        job.start([rows], encoding)
        return Pending(job, False, errors == "raise").result()

    def transform(
        self,
        sources: Iterable[Source],
        *,
        optimize: bool = False,
        progressive: bool = False,
        restart_rows: int = 0,
        keep: str | Collection[str] = "all",
        per_image: Iterable[TransformOptions] | None = None,
        errors: Errors = "raise",
        **options: Unpack[TransformOptions],
    ) -> Batch:
        """Code files anew, turn them and crop them without loss, and give jpegtran's bytes.

        keep: The metadata that stays and is made true of the output. Besides the kinds in Encoding
            there are "other", for unknown segments, and "trailer", for what follows the image.
        The other arguments are those of decode() and of Encoding.
        """
        coding = {"optimize": optimize, "progressive": progressive, "restart_rows": restart_rows}
        encoding = pack_recoding(keep, **coding)
        job, rows = self._lossless_job(sources, per_image, errors, options)
        job.start([rows], encoding)
        return Pending(job, False, errors == "raise").result()

    def read_coefficients(
        self,
        sources: Iterable[Source],
        *,
        per_image: Iterable[TransformOptions] | None = None,
        errors: Errors = "raise",
        **options: Unpack[TransformOptions],
    ) -> Batch:
        """Give the Coefficients of each file, whose blocks a CUDA decoder leaves in its memory."""
        job, rows = self._lossless_job(sources, per_image, errors, options)
        job.hold(rows)
        measure(rows.array, infos := job.headers(), self._max_pixels)
        sizes = infos["shape"]["size"].tolist()
        memory = make_output(self._pool, [(size // 2,) for size in sizes], sizes, "int16")
        job.files.refuse_for_memory(memory.refused, sizes)
        job.start([rows], CoefficientOutput(memory))
        return Pending(job, False, errors == "raise").result()

    def write_coefficients(
        self,
        images: Iterable[Coefficients],
        *,
        errors: Errors = "raise",
        **settings: Unpack[Encoding],
    ) -> Batch:
        """Give the file of each image, as bytes. Blocks in CUDA memory need a CUDA decoder.

        The settings are those for the coding and the metadata. Values from -1023 to 1023 always fit
        a file, and an image with others may fail.
        """
        choose("errors", errors, ("raise", "report"))
        for name in settings.keys() & ("quality", "quantizers", "subsampling", "max_bytes", "keep"):
            raise TypeError(f"{name} is no setting for coefficients, which are written as they are")
        encoding = pack_encoding(**settings)
        self._open_handle()
        described, memory = describe_coefficients(images, self._pool)
        job = Job(self, Files.of_pixels(described), kept=memory)
        job.start([Rows([pack_transform()], len(described))], encoding)
        return Pending(job, False, errors == "raise").result()

    def borrow(self, size: int) -> memoryview:
        """Return writable memory to receive files in, whose slices are uploaded with no copy.

        It is pinned once the decoder has started a device, and goes back with its last reference.
        """
        size = check_count("size", size, 0, 63)
        loan, address = _core.borrow(self._open_handle(), size)
        interface = {"data": (address, False), "shape": (size,), "typestr": "u1", "version": 3}
        return np.asarray(SimpleNamespace(__array_interface__=interface, loan=loan)).data

    def _open_handle(self) -> object:
        if (handle := self._handle) is None:
            raise ValueError("the decoder is closed")
        return handle

    def _gather(self, sources: Iterable[Source]) -> Files:
        every, limit, leave = range(sys.maxsize), self._max_file_size, _left_unread(sources)
        return read_all(_several(sources), every, limit, leave, copies=not is_settled(sources))

    def _lossless_job(
        self,
        sources: Iterable[Source],
        per_image: Iterable[TransformOptions] | None,
        errors: Errors,
        options: TransformOptions,
    ) -> tuple[Job, Rows]:
        choose("errors", errors, ("raise", "report"))
        files = self._gather(sources)
        length = len(files.contents)
        packed = [pack_transform(**own) for own in _per_image(options, per_image, length)]
        return Job(self, files), Rows(packed, length)

    def _start(
        self,
        files: Files,
        per_image: Iterable[Options] | None,
        stack: bool,
        errors: Errors,
        options: Options,
        encode: Encoding | None,
        fallback: bool,
        holds: bool = False,
        urgent: bool = False,
        watch: bool = False,
    ) -> Pending:
        """With `holds`, every file has been read when this returns."""
        choose("errors", errors, ("raise", "report"))
        if fallback and (watch or encode is not None):
            raise ValueError("fallback cannot go with watch or encode")
        if encode is not None:
            if stack:
                raise ValueError("files cannot be stacked")
            options = {"format": "auto", **options}
        length, is_encoded = len(files.contents), encode is not None
        if per_image is None:
            rows = Rows([pack(is_encoded, **options)], length, files.upright)
        else:
            rows = Rows.of_each(_per_image(options, per_image, length), files.upright, is_encoded)
        encoding = None if encode is None else pack_encoding(**encode)

        watcher = Watch() if watch else None
        job = Job(self, files, urgent=urgent, bell=watcher.bell if watcher else -1, kept=watcher)
        if holds or fallback or rows.needs_precisions():
            job.hold(rows)
            job.headers()
        if fallback:
            job.ask_pillow(job.failures(OTHER_KINDS))
        output = encoding or self._make_output(job, rows, stack)
        job.start([rows], output)
        return Pending(job, stack, errors == "raise", watcher)

    def _make_output(self, job: Job, rows: Rows, stack: bool) -> Output:
        """Wait for the headers only if the options do not tell the shapes."""
        files, pool, limit = job.files, self._pool, self._max_pixels
        # On a GPU, room for images that may yet fail is too dear, unless a stack has it anyway.
        fixed = rows.fixed_shape(limit) if stack or not pool else None
        length = len(files.contents)
        if fixed and stack:
            return make_stacks(pool, [(length, *fixed)], rows.dtype)
        shapes: list[Shape] = [fixed] * length
        if fixed:
            sizes = [math.prod(fixed) * item_size(rows.dtype)] * length
        else:
            job.hold(rows)
            shapes = measure(rows.array, infos := job.headers(), limit)
            sizes = infos["shape"]["size"].tolist()
        if stack:
            whole = stacked_shape(shapes, files.indices, rows.blank_shape(limit))
            return make_stacks(pool, [whole], rows.dtype)
        output = make_output(pool, shapes, sizes, rows.dtype)
        files.refuse_for_memory(output.refused, sizes)
        return output

    def _report_notice(self) -> None:
        handle = self._handle
        if handle is not None and not self._noticed and (notice := _core.notice(handle)):
            self._noticed = True
            warn(f"decoding on the host: {notice}", RuntimeWarning)
