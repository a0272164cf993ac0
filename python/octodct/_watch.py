"""Telling an event loop of the images of a batch as they finish."""

import contextlib
import os
import weakref
from typing import Any

from . import _core
from ._outputs import HostOutput


class Watch:
    """A pipe that the library's threads write to. The job keeps it open while they may."""

    def __init__(self, output: HostOutput) -> None:
        self._output = output
        self.reader, self.bell = os.pipe()
        for end in (self.reader, self.bell):
            os.set_blocking(end, False)
            weakref.finalize(self, os.close, end).atexit = False

    def take(self, job: object) -> dict[int, Any]:
        with contextlib.suppress(BlockingIOError):
            os.read(self.reader, 1 << 20)
        return {
            abs(number) - 1: self._output.image(number - 1) if number > 0 else None
            for number in _core.finished(job)
        }
