"""A batch in flight, and its results."""

from __future__ import annotations

import copy
import threading
import time
from dataclasses import dataclass, field
from typing import Any

from . import _core
from ._core import DeviceError
from ._errors import DecodeError, DecodeWarning, label, warn
from ._job import Job
from ._options import ROUTES
from ._stamps import confirm_shards
from ._watch import Watch


@dataclass(frozen=True, eq=False, kw_only=True)
class Batch:
    """Decoded or encoded images. Every index is a position within this batch.

    images: A list of NumPy arrays or CudaArrays, with None for each failure. With `stack`, one
        array with zeros for each failure. When encoding or transforming, a list of bytes, and from
        read_coefficients() one of Coefficients.
    errors: Why each failure failed.
    routes: "device", "hybrid" or "host" for each image.
    reasons: Why an image took no higher route.
    warnings: What is wrong with each image that is damaged, but has been decoded.
    consumed: The bytes that each image took of its source, or 0 for a failure.
    """

    images: Any
    errors: dict[int, DecodeError | OSError]
    routes: list[str]
    reasons: dict[int, str]
    warnings: dict[int, str] = field(default_factory=dict)
    consumed: list[int] = field(default_factory=list)


class Pending:
    """A batch that Decoder.submit() has started. Dropping it waits for the work in flight."""

    def __init__(self, job: Job, is_stack: bool, raises: bool, watch: Watch | None = None) -> None:
        self._job, self._watch, self._paths = job.handle, watch, job.files.paths
        self._state: Job | Batch | DeviceError = job
        self._output, self._is_stack = job.output, is_stack
        self._raises = raises
        self._lock = threading.Lock()

    def cancel(self) -> None:
        """Return at once. Images that have not been started fail with the status "cancelled"."""
        _core.cancel(self._job)

    def done(self) -> bool:
        """Return whether result() has nothing to wait for."""
        return _core.poll(self._job, 0)

    def fileno(self) -> int:
        """With `watch`: a descriptor that is readable when take_ready() may have news."""
        return self._watched().reader

    def take_ready(self) -> dict[int, Any]:
        """With `watch`: the images that have ended since the last call, with None for a failure."""
        ended = self._watched().take(self._job)
        confirm_shards(map(self._paths.__getitem__, ended))
        output: Any = self._output
        image = output.image(0).__getitem__ if self._is_stack else output.image
        return {at: image(at) if is_good else None for at, is_good in ended.items()}

    def _watched(self) -> Watch:
        if self._watch is None:
            raise ValueError("the batch was not submitted with watch=True")
        return self._watch

    def _wait(self, timeout: float) -> None:
        deadline = time.monotonic() + timeout
        is_through = False
        if self._lock.acquire(timeout=min(max(timeout, 0), threading.TIMEOUT_MAX)):
            try:
                is_through = _core.poll(self._job, deadline - time.monotonic())
            finally:
                self._lock.release()
        if not is_through:
            raise TimeoutError(f"the batch is not through after {timeout} s")

    def _finish(self, job: Job) -> None:
        """Replace the job by its outcome. If Ctrl-C strikes before that, it can be repeated."""
        files = job.files
        try:
            routes, reasons, consumed, images = job.wait()
            confirm_shards(self._paths)
            if self._output:
                images = self._output.finish(files.errors if self._is_stack else ())
        except DeviceError as error:
            self._state = error.with_traceback(None)
            return
        for at in () if self._is_stack else files.errors:
            images[at] = None
        damage = {at: text for at, text in job.warnings.items() if at not in files.errors}
        self._state = Batch(
            images=images[0] if self._is_stack else images,
            errors=dict(sorted(files.errors.items())),
            routes=[ROUTES[route] for route in routes],
            reasons=reasons,
            warnings=damage,
            consumed=consumed,
        )
        self._output = self._output if self._watch else None
        job.decoder._report_notice()
        for at, message in damage.items():
            warn(f"{label(files.indices[at], files.paths[at])}: {message}", DecodeWarning)

    def result(self, timeout: float | None = None) -> Batch:
        """Wait for the batch, with the GIL released, and return it, or raise TimeoutError."""
        if timeout is not None:
            self._wait(timeout)
        with self._lock:
            if isinstance(job := self._state, Job):
                self._finish(job)
            outcome = self._state
        if isinstance(outcome, DeviceError):
            raise outcome
        assert isinstance(outcome, Batch)
        if self._raises and outcome.errors:
            # The original would form a cycle with its traceback, and keep the batch's memory.
            raise copy.copy(next(iter(outcome.errors.values())))
        return outcome
