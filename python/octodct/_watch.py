"""Telling an event loop of the images of a batch as they finish."""

import contextlib
import os
import weakref

from . import _core


class Watch:
    """A pipe that the library's threads write to. The job keeps it open while they may."""

    def __init__(self) -> None:
        self.reader, self.bell = os.pipe()
        for end in (self.reader, self.bell):
            os.set_blocking(end, False)
            weakref.finalize(self, os.close, end).atexit = False

    def take(self, job: object) -> dict[int, bool]:
        """Return the images that have newly ended, and whether each is good."""
        with contextlib.suppress(BlockingIOError):
            os.read(self.reader, 1 << 20)
        return {abs(number) - 1: number > 0 for number in _core.finished(job)}
