"""What is raised or issued when an image is bad."""

import sys
import warnings
from types import FrameType

# The library's odct_status values.
WARNING = 1
DEVICE_FAILURES = (-8, -9)
UNREADABLE = -10
STATUS_NAMES = {
    -1: "argument",
    -2: "not-jpeg",
    -3: "corrupt",
    -4: "truncated",
    -5: "unsupported",
    -6: "limit",
    -7: "memory",
    -11: "cancelled",
}


def label(index: int, path: str | None) -> str:
    """Name an image in a message."""
    return f"image {index}" if path is None else repr(path)


class DecodeError(ValueError):
    """One image could not be decoded or encoded.

    `index` is its position among the sources, and `path` its file's name where that is known.
    `status` is "not-jpeg", "corrupt", "truncated", "unsupported", "limit", "memory", "cancelled",
    or "argument" for an option that does not suit the image. Out of a DataLoader's worker it is
    "unknown".
    """

    def __init__(
        self, status: str, message: str = "", index: int = -1, path: str | None = None
    ) -> None:
        if not message:  # PyTorch raises a worker's exception anew, from its text alone.
            status, message = "unknown", status
        super().__init__(status, message, index, path)
        self.status = status
        self.message = message
        self.index = index
        self.path = path

    def __str__(self) -> str:
        return (
            f"{label(self.index, self.path)}: {self.message}" if self.index >= 0 else self.message
        )


class DecodeWarning(UserWarning):
    """An image is damaged. It was decoded as libjpeg-turbo decodes it, or a loader skipped it."""


def warn(message: str, category: type[Warning]) -> None:
    """Issue a warning from the nearest caller outside this package."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").startswith("octodct."):
        frame = frame.f_back
        level += 1
    warnings.warn(message, category, stacklevel=level)
