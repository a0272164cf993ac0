"""Tells a truncated file, which libjpeg-turbo fills with grey and Pillow refuses."""

from __future__ import annotations

import io
import re

from ._errors import DecodeError
from ._files import Files
from ._info import probe
from ._single import decode

_EOI = 0xD9
# The next marker that has a length, or EOI. Stuffed bytes, TEM, RSTn and SOI are passed over.
_MARKER = re.compile(rb"\xff[\x02-\xcf\xd9-\xfe]")


def truncation_error(files: Files, at: int) -> DecodeError | OSError | None:
    """Return the error for a file that was decoded with a warning, if it is truncated.

    The warning's text cannot tell, since it is only the first of several. A file that the library
    has read is read again.
    """
    try:
        contents = files.read_again(at)
    except (DecodeError, OSError) as error:
        return error.with_traceback(None)
    return files.error(at, "truncated", "the file is truncated") if is_truncated(contents) else None


def is_truncated(file: bytes | memoryview) -> bool:
    """Return whether a JPEG file ends before its EOI marker, and Pillow does not accept it.

    A file of more bits than Pillow reads passes if it lacks nothing but that marker.
    """
    contents = bytes(file)
    return not (_reaches_eoi(contents) or _pillow_accepts(contents) or _is_whole_and_deep(contents))


def _reaches_eoi(file: bytes) -> bool:
    """Segments are stepped over, since one may hold a thumbnail with an EOI of its own."""
    at = 0
    while marker := _MARKER.search(file, at):
        at = marker.end()
        if file[at - 1] == _EOI:
            return True
        at += int.from_bytes(file[at : at + 2], "big")
    return False


def _pillow_accepts(file: bytes) -> bool:
    """It does if its last row is decoded before its bit reader looks past the end.

    That depends on the last few bytes, so only Pillow can say. Without it, the answer is no.
    """
    try:
        from PIL import Image

        with Image.open(io.BytesIO(file)) as image:
            image.draft(None, (1, 1))
            image.load()
    except Exception:  # Its plugins raise all kinds.
        return False
    return True


def _is_whole_and_deep(file: bytes) -> bool:
    """Some DICOM files leave the EOI marker out."""
    ended = file + bytes([0xFF, _EOI])
    try:
        info = probe(ended, deep=True, strict=True)
        # A progressive file that was cut between scans would pass for whole.
        if info.precision == 8 or info.process == "progressive":
            return False
        decode(ended, format="auto", deep=True, strict=True)
    except DecodeError:
        return False
    return True
