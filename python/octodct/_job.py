"""A batch of images in the library, from its sources to its results."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from . import _core, _structs
from ._core import DeviceError
from ._errors import DEVICE_FAILURES, WARNING, DecodeError
from ._files import Files
from ._outputs import Output
from ._rows import Rows

if TYPE_CHECKING:
    from ._decoder import Decoder


class Outcome(NamedTuple):
    routes: bytes
    reasons: dict[int, str]
    consumed: list[int]
    encoded: list[bytes | None]  # The JPEG files, if the job encodes.


class Job:
    """Call start() and wait(). To see the headers first, call hold() and headers() before.

    Each image has `views` results from one decoding. Failures go to `files.errors`.
    """

    def __init__(
        self, decoder: Decoder, files: Files, views: int = 1, urgent: bool = False, bell: int = -1
    ) -> None:
        self.files = files
        self.handle = _core.job(files.contents, files.are_pixels, views, urgent, bell)
        self.warnings: dict[int, str] = {}
        self.asked: set[int] = set()  # The images on which Pillow has had its say.
        self.kept: Any = None  # What else must last as long as the library works.
        self.decoder, self._views = decoder, views
        self._infos: Any = None
        self._pictures: dict[int, _structs.Pixels] = {}  # Pillow's, until they are submitted.
        self._is_held = False
        self._rows: Sequence[Rows] = ()
        self.output: Output | None = None

    def _submit(self, options: bytes, places: Any, buffer: int, encoding: Any, owner: Any) -> None:
        encoded = None if encoding is None else bytes(encoding)
        decoder, owners = self.decoder._open_handle(), (owner, self.kept, self.files.contents)
        _core.submit(self.handle, decoder, options, places, buffer, encoded, owners)

    def hold(self, reading: Rows) -> None:
        """Start reading. Of the options, only `strict` and the container's count, for good."""
        self._submit(reading.array.tobytes() * self._views, None, 0, None, reading)
        self._is_held = True

    def headers(self, reading: Rows | None = None) -> Any:
        """Wait for the reading, and return an array of odct_info, with zeros for a failure.

        With `reading`, it first calls hold() unless that has been done.
        """
        if reading and not self._is_held:
            self.hold(reading)
        if self._infos is None:
            infos = np.zeros(len(self.files.contents), _structs.INFO)
            self._take(_core.headers(self.handle, infos))
            self._infos = infos
        return self._infos

    def start(self, views: Sequence[Rows], output: Output | _structs.Encoding) -> None:
        """Start decoding into the output, or encoding with these settings."""
        for rows in views if self._infos is not None else ():
            rows.fit_tables(self._infos["precision"])
        options = b"".join(rows.array for rows in views)
        if isinstance(output, Output):
            self._submit(options, output.places.tobytes(), output.buffer, None, (views, output))
            self._rows, self.output = views, output
        else:
            self._submit(options, None, 0, output, views)

    def wait(self) -> Outcome:
        """Wait until every image is in place, or raise DeviceError. It can be repeated."""
        self._render_pictures()
        routes, notes, reasons, consumed, encoded = _core.wait(self.handle)
        self._take(notes)
        return Outcome(routes, reasons, consumed, encoded)

    def _take(self, notes: list[_core.Note]) -> None:
        for note in notes:
            at, status, message, _ = note
            if status in DEVICE_FAILURES:
                # It is not the image's fault, so nobody should skip the image and carry on.
                raise DeviceError(message)
            if status == WARNING:
                self.warnings[at] = message
            elif at not in self.asked and at not in self.files.errors:
                self.files.errors[at] = self.files.error_of(note)

    def ask_pillow(self, positions: Iterable[int]) -> None:
        """Have Pillow decode or refuse these images of a held batch, in the library's place.

        Call it before start() or after wait(). The next wait() gives its pixels the same steps.
        """
        for at in set(positions) - self.asked:
            from ._fallback import load  # Nothing else needs Pillow.

            self.asked.add(at)
            try:
                self._pictures[at] = pixels = load(self.files, at, self.decoder._max_pixels)
            except DecodeError as error:
                self.files.errors[at] = error.with_traceback(None)
                continue
            self.files.errors.pop(at, None)
            size = {"width": pixels.width, "height": pixels.height}
            info = _structs.Info(orientation=pixels.orientation, precision=8, **size)
            self._infos[at] = np.frombuffer(bytes(info), _structs.INFO)[0]

    def _render_pictures(self) -> None:
        if not (self._pictures and self.output):
            return
        views, output, positions = self._rows, self.output, list(self._pictures)
        picked = [rows.pick(positions) for rows in views]
        for rows in picked:
            rows.array["container"] = 0
        files = self.files.of_pixels(self._pictures)
        job = Job(self.decoder, files, len(views), urgent=True)
        options, places = b"".join(rows.array for rows in picked), output.places[..., positions]
        job._submit(options, places.tobytes(), output.buffer, None, (views, output))
        job.wait()
        self.files.errors |= {positions[at]: error for at, error in files.errors.items()}
        for at in positions:
            if any(rows.array["deep"][at] for rows in views):
                self.files.errors[at] = self.files.error(
                    at, "argument", "Pillow gives no deep samples"
                )
        self._pictures = {}
