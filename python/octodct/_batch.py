"""A batch in flight, and its results."""

from __future__ import annotations

import copy
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from . import _core
from ._core import DeviceError
from ._encoding import FileOutput
from ._errors import (
    DEVICE_FAILURES,
    WARNING,
    DecodeError,
    DecodeWarning,
    label,
    warn,
)
from ._options import ROUTES
from ._outputs import CudaOutput, HostOutput
from ._sources import Files
from ._stamps import confirm_shards
from ._watch import Watch


@dataclass(frozen=True, eq=False, kw_only=True)
class Batch:
    """Decoded or encoded images. Every index is a position within this batch.

    images: A list of NumPy arrays or CudaArrays, with None for each failure. With `stack`, one
        array with zeros for each failure. When encoding, a list of bytes.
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


@dataclass(eq=False, kw_only=True)
class Work:
    """What a submitted batch needs until it has been waited for."""

    job: object
    output: HostOutput | CudaOutput | FileOutput
    files: Files
    report_notice: Callable[[], None]

    def finish(self) -> tuple[Batch | DeviceError, list[str]]:
        """Wait, and return the outcome with the warnings that it calls for. It can be repeated."""
        routes, notes, consumed = _core.wait(self.job)
        errors: dict[int, DecodeError | OSError] = {}
        reasons, damage, warnings = {}, {}, []
        for note in notes:
            at, status, message, reason, _ = note
            index, path = self.files.indices[at], self.files.paths.get(at)
            if reason:
                reasons[at] = reason
            if status == WARNING:
                damage[at] = message
                warnings.append(f"{label(index, path)}: {message}")
            elif at in self.files.errors:
                errors[at] = self.files.errors[at]
            elif status in DEVICE_FAILURES:
                # It is not the image's fault, so nobody should skip the image and carry on.
                return DeviceError(message), []
            elif status < 0:
                errors[at] = self.files.error_of(note)
        try:
            images = self.output.finish(errors)
        except DeviceError as error:
            return error, []
        names = [ROUTES[route] for route in routes]
        batch = Batch(
            images=images,
            errors=errors,
            routes=names,
            reasons=reasons,
            warnings=damage,
            consumed=consumed,
        )
        return batch, warnings


class Pending:
    """A batch that Decoder.submit() has started. Dropping it waits for the work in flight."""

    def __init__(self, work: Work, raises: bool, watch: Watch | None = None) -> None:
        self._job, self._watch, self._paths = work.job, watch, work.files.paths
        self._state: Work | Batch | DeviceError = work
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
        ready = self._watched().take(self._job)
        confirm_shards(map(self._paths.get, ready))
        return ready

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

    def result(self, timeout: float | None = None) -> Batch:
        """Wait for the batch, with the GIL released, and return it, or raise TimeoutError."""
        if timeout is not None:
            self._wait(timeout)
        with self._lock:
            if isinstance(work := self._state, Work):
                _core.wait(work.job)
                confirm_shards(self._paths.values())
                self._state, warnings = work.finish()
                work.report_notice()
                for message in warnings:
                    warn(message, DecodeWarning)
            outcome = self._state
        if isinstance(outcome, DeviceError):
            raise outcome
        assert isinstance(outcome, Batch)
        if self._raises and outcome.errors:
            # The original would form a cycle with its traceback, and keep the batch's memory.
            raise copy.copy(next(iter(outcome.errors.values())))
        return outcome
