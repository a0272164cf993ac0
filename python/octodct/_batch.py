"""A batch in flight, and its results."""

from __future__ import annotations

import copy
import threading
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


@dataclass(frozen=True, eq=False, kw_only=True)
class Batch:
    """Decoded or encoded images. Every index is a position within this batch.

    images: A list of NumPy arrays or CudaArrays, with None for each failure. With `stack`, one
        array with zeros for each failure. When encoding, a list of bytes.
    errors: Why each failure failed.
    routes: "device", "hybrid" or "host" for each image.
    reasons: Why an image took no higher route.
    warnings: What is wrong with each image that is damaged, but has been decoded.
    """

    images: Any
    errors: dict[int, DecodeError | OSError]
    routes: list[str]
    reasons: dict[int, str]
    warnings: dict[int, str] = field(default_factory=dict)


@dataclass(eq=False, kw_only=True)
class Work:
    """What a submitted batch needs until it has been waited for."""

    job: object
    output: HostOutput | CudaOutput | FileOutput
    files: Files
    report_notice: Callable[[], None]

    def finish(self) -> tuple[Batch | DeviceError, list[str]]:
        """Wait, and return the outcome with the warnings that it calls for. It can be repeated."""
        routes, notes = _core.wait(self.job)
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
        batch = Batch(images=images, errors=errors, routes=names, reasons=reasons, warnings=damage)
        return batch, warnings


class Pending:
    """A batch that Decoder.submit() has started. Dropping it waits for the work in flight."""

    def __init__(self, work: Work, raises: bool) -> None:
        self._state: Work | Batch | DeviceError = work
        self._raises = raises
        self._lock = threading.Lock()

    def result(self) -> Batch:
        """Wait for the batch, with the GIL released, and return it."""
        with self._lock:
            if isinstance(work := self._state, Work):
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
