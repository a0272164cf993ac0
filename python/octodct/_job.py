"""A batch of images in the library, from its sources to its results."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core, _structs
from ._core import DeviceError
from ._errors import DEVICE_FAILURES, WARNING, DecodeError
from ._files import Files
from ._options import FORMATS
from ._outputs import Output
from ._pixels import attach_profiles, describe
from ._rows import Rows

if TYPE_CHECKING:
    from ._decoder import Decoder
    from ._fallback import Picture

# The statuses of files that Pillow may yet know.
OTHER_KINDS = ("not-jpeg", "unsupported")
_BGR = FORMATS.index("bgr")


class Job:
    """Call start() and wait(). To see the headers first, call hold() and headers() before.

    Each image has `views` results from one decoding. Failures go to `files.errors`. `kept` is
    anything else that must last for as long as the library works.
    """

    def __init__(
        self,
        decoder: Decoder,
        files: Files,
        views: int = 1,
        urgent: bool = False,
        bell: int = -1,
        kept: object = None,
    ) -> None:
        sources = files.contents if isinstance(files.contents, list) else files.contents.tobytes()
        self.handle = _core.job(sources, len(files.contents), views, urgent, bell)
        self.decoder, self.files, self._views, self._kept = decoder, files, views, kept
        self.output: Output | None = None
        self.warnings: dict[int, str] = {}
        self.asked: set[int] = set()  # The images on which Pillow has had its say.
        self._pictures: dict[int, Picture] = {}  # Pillow's, until they have taken their steps.
        self._rows: Sequence[Rows] = ()
        self._infos: Any = None

    def _submit(self, views: Sequence[Rows], places: Any, buffer: int, encoding: Any) -> None:
        self._rows, options = views, b"".join([rows.array for rows in views])
        decoder, owner = self.decoder._open_handle(), (views, self.output, self._kept)
        _core.submit(self.handle, decoder, options, places, buffer, encoding, owner)

    def hold(self, reading: Rows) -> None:
        """Start reading, unless that has been done. This fixes `strict` and the container."""
        if not self._rows:
            self._submit([reading] * self._views, None, 0, None)

    def headers(self) -> Any:
        """Wait for the reading, and return an array of odct_info, with zeros for a failure."""
        if self._infos is None:
            infos = np.zeros(len(self.files.contents), _structs.INFO)
            self._take(_core.headers(self.handle, infos))
            self._infos = infos
        return self._infos

    def start(self, views: Sequence[Rows], output: Output | _structs.Encoding) -> None:
        """Start decoding into the output, or encoding with these settings."""
        for rows in views if self._infos is not None else ():
            rows.fit_tables(self._infos["precision"])
        if isinstance(output, Output):
            self.output = output
            self._submit(views, output.places.tobytes(), output.buffer, None)
            self._render_pictures()
        else:
            self._submit(views, None, 0, bytes(output))

    def wait(self) -> tuple[bytes, dict[int, str], list[int], list[Any]]:
        """Return the routes, reasons, bytes consumed and any encoded files, or raise DeviceError.

        It can be repeated.
        """
        routes, notes, reasons, consumed, encoded = _core.wait(self.handle, self.decoder._threads)
        self._take(notes)
        return routes, reasons, consumed, encoded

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

    def failures(self, statuses: Sequence[str]) -> set[int]:
        """Return the images that have so far failed with one of these."""
        errors = self.files.errors.items()
        return {at for at, error in errors if getattr(error, "status", None) in statuses}

    def ask_pillow(self, positions: Iterable[int]) -> None:
        """Have Pillow decode or refuse these images of a held batch, in the library's place.

        Call it before start() or after wait(). Its pixels get the same steps and the same place.
        """
        for at in set(positions) - self.asked:
            from ._fallback import load  # Nothing else needs Pillow.

            self.asked.add(at)
            try:
                format = FORMATS[self._rows[0].array["format"][at]]
                picture = load(self.files, at, format, self.decoder._max_pixels)
            except DecodeError as error:
                self.files.errors[at] = error.with_traceback(None)
                continue
            self.files.errors.pop(at, None)
            self._pictures[at] = picture
            array = picture.array
            info = _structs.Info(orientation=picture.orientation, precision=8)
            info.height, info.width, *_ = array.shape
            info.components = 1 if array.ndim == 2 else 0  # With 0, it measures as a colour photo.
            self._infos[at] = np.frombuffer(bytes(info), _structs.INFO)[0]
        self._render_pictures()

    def _render_pictures(self) -> None:
        """Give Pillow's pixels the steps and the places of their files, in a job of their own."""
        if not (self._pictures and self.output):
            return
        files, positions = self.files, list(self._pictures)
        for at, picture in self._pictures.items():
            if any(rows.converts_to_srgb(at) for rows in self._rows):
                picture.prepare_for_srgb()
        arrays = [picture.array for picture in self._pictures.values()]
        profiles = [picture.profile for picture in self._pictures.values()]
        pixels, memory = describe(arrays, None, None, {})
        attach_profiles(pixels, profiles)
        pixels["orientation"] = self._infos["orientation"][positions]
        views = [rows.pick(positions) for rows in self._rows]
        pixels["format"][views[0].array["format"] == _BGR] = _BGR
        for rows in views:
            rows.array["container"] = 0
        own = Files.of_pixels(pixels)
        job = Job(self.decoder, own, len(views), urgent=True, kept=(memory, profiles, self.output))
        job._submit(views, self.output.places[..., positions].tobytes(), self.output.buffer, None)
        job.wait()
        self.warnings.update({positions[number]: text for number, text in job.warnings.items()})
        for number, at in enumerate(positions):
            if isinstance(error := own.errors.get(number), DecodeError):
                files.errors[at] = files.error(at, error.status, error.message)
            elif any(rows.array["deep"][number] for rows in views):
                files.errors[at] = files.error(at, "argument", "Pillow gives no deep samples")
        self._pictures = {}
