#!/usr/bin/env python3
"""Times the adapters for transformers, Pillow and pydicom beside those libraries on their own.

It needs the Python package, those three, and pydicom's plug-ins python-gdcm and pylibjpeg-libjpeg.
Every figure is the median of three runs after a warm-up, and every result is compared.
"""

import argparse
import functools
import io
import multiprocessing
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import gdcm
import numpy as np
import pydicom
import torch
import transformers
from deep import ct_slice
from measure import CORES
from PIL import Image
from pydicom.pixels.utils import pixel_array
from row import Row

import octodct
import octodct.pillow
import octodct.pydicom
from octodct.transformers import wrap

BACKENDS = {"torchvision": "Qwen2VLImageProcessor", "PIL": "Qwen2VLImageProcessorPil"}
THREADS = 3  # They call the wrapped processor, as a server's would.
Rows = Iterator[tuple[str, Row]]


def milliseconds(work: Callable[[], object], seconds: float) -> float:
    times = []
    for _ in range(4):
        start, count = time.perf_counter(), 0
        while count == 0 or time.perf_counter() < start + seconds:
            work()
            count += 1
        times.append((time.perf_counter() - start) / count * 1000)
    return statistics.median(times[1:])


def require_equal(ours: Any, theirs: Any) -> None:
    if not np.array_equal(ours, theirs):
        sys.exit("The results differ.")


@functools.cache
def processor_of(backend: str) -> Any:
    return getattr(transformers, BACKENDS[backend])()


def preprocess(backend: str, file: bytes) -> Any:
    image = Image.open(io.BytesIO(file)).convert("RGB")
    return processor_of(backend)(image, return_tensors="pt")["pixel_values"]


def preprocess_and_drop(backend: str, files: list[bytes]) -> None:
    """The peer is spared the sending of its tensors to another process and to the GPU."""
    for file in files:
        preprocess(backend, file)


def peer_rate(backend: str, files: list[bytes]) -> float:
    processor_of(backend)
    with multiprocessing.get_context("fork").Pool(CORES, torch.set_num_threads, [1]) as pool:
        work = functools.partial(preprocess_and_drop, backend)
        return CORES * len(files) * 1000 / milliseconds(lambda: pool.map(work, [files] * CORES), 0)


def qwen(backend: str, files: list[bytes], photo: bytes, peer: float, settings: Any) -> Rows:
    wrapped = wrap(processor_of(backend), settings.device)

    def call(images: list[bytes]) -> Any:
        pixels = wrapped(images, return_tensors="pt")["pixel_values"]
        pixels[0, 0].item()  # This waits for the GPU.
        return pixels

    expected = torch.cat([preprocess(backend, file) for file in (*files, photo)])
    require_equal(call([*files, photo]).cpu(), expected)
    batch = files * settings.copies
    with ThreadPoolExecutor(THREADS) as pool:
        many = [batch] * THREADS * settings.copies
        taken = milliseconds(lambda: list(map(len, pool.map(call, many))), settings.seconds)
    alone = len(batch) * 1000 / milliseconds(lambda: call(batch), settings.seconds)
    rate, note = len(many) * len(batch) * 1000 / taken, f"{alone:,.0f} from one thread"
    name = f"Qwen2-VL, {backend} backend"
    yield f"{name}, medium", Row(rate, peer, f"{CORES} processes", "images/s", 25, note)
    ours = milliseconds(lambda: call([photo]), settings.seconds)
    theirs = milliseconds(lambda: preprocess(backend, photo), settings.seconds)
    yield f"{name}, one photo", Row(ours, theirs, "one call", "ms", 15)


def pillow(photo: Path, seconds: float) -> Rows:
    def load() -> Image.Image:
        image = Image.open(photo)
        image.load()
        return image

    expected, theirs = load(), milliseconds(load, seconds)
    side = 1000, 1000
    small = io.BytesIO()
    expected.resize(side).save(small, "JPEG", quality=75)
    theirs_small = milliseconds(lambda: Image.open(small).load(), seconds)
    octodct.pillow.register(octodct.Decoder(route="device"))
    require_equal(load(), expected)
    yield "Image.open().load()", Row(milliseconds(load, seconds), theirs, "Pillow", "ms", 4)
    ours = milliseconds(lambda: Image.open(small).load(), seconds)
    yield "the same at the least size that it takes", Row(ours, theirs_small, "Pillow", "ms", 1)


def lossless_slice(number: int, count: int) -> pydicom.Dataset:
    """A simulated CT image, which GDCM has compressed."""
    dataset = pydicom.Dataset()
    dataset.SOPClassUID = pydicom.uid.SecondaryCaptureImageStorage
    dataset.set_pixel_data(ct_slice(number, count).astype(np.uint16), "MONOCHROME2", 16)
    with tempfile.NamedTemporaryFile() as file:
        dataset.save_as(file.name, enforce_file_format=True)
        reader, change = gdcm.ImageReader(), gdcm.ImageChangeTransferSyntax()
        reader.SetFileName(file.name)
        reader.Read()
        change.SetTransferSyntax(gdcm.TransferSyntax(gdcm.TransferSyntax.JPEGLosslessProcess14_1))
        change.SetInput(reader.GetImage())
        change.Change()
        writer = gdcm.ImageWriter()
        writer.SetFileName(file.name)
        writer.SetFile(reader.GetFile())
        writer.SetImage(change.GetOutput())
        writer.Write()
        compressed = pydicom.dcmread(file.name)
    assert compressed.file_meta.TransferSyntaxUID == pydicom.uid.JPEGLosslessSV1
    return compressed


def dicom(copies: int, seconds: float) -> Rows:
    distinct = [lossless_slice(number, 2 * copies) for number in range(2 * copies)]
    series = distinct * 4 * copies

    def each_by(plugin: str) -> list[Any]:
        return [pixel_array(each, decoding_plugin=plugin) for each in distinct]

    def rate_of(plugin: str) -> float:
        return len(distinct) * 1000 / milliseconds(lambda: each_by(plugin), seconds)

    octodct.pydicom.register()
    require_equal(octodct.pydicom.pixel_arrays(distinct), each_by("gdcm"))
    peer, name = max((rate_of(plugin), plugin) for plugin in ("gdcm", "pylibjpeg"))
    ours = len(series) * 1000 / milliseconds(lambda: octodct.pydicom.pixel_arrays(series), seconds)
    note = f"{rate_of('octodct'):,.0f} as a plug-in"
    yield f"a series of {len(series)} lossless slices", Row(ours, peer, name, "frames/s", 10, note)


def measure(settings: Any) -> Rows:
    files = [path.read_bytes() for path in sorted(settings.folder.glob("*.jpg"))]
    # The peer's processes are forked before anything has started a device.
    peers = {backend: peer_rate(backend, files) for backend in BACKENDS}
    for backend, peer in peers.items():
        yield from qwen(backend, files, settings.photo.read_bytes(), peer, settings)
    yield from dicom(settings.copies, settings.seconds)
    yield from pillow(settings.photo, settings.seconds)  # Last, since it changes Pillow.


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="photos of about 2.6 MP")
    parser.add_argument("photo", type=Path, help="a photo of 12 MP")
    parser.add_argument("--device", default="cuda", help="where the wrapped processor's tensors go")
    parser.add_argument("--copies", type=int, default=4, help="of the photos in a batch")
    parser.add_argument("--seconds", type=float, default=0.15, help="of each run")
    for name, row in measure(parser.parse_args()):
        print(
            f"{name}: {row.ours:,.1f} {row.unit} against {row.peer:,.1f} ({row.peer_name}), "
            f"{row.ratio:.1f} x, goal {row.target} {'met' if row.met else 'NOT MET'}. {row.note}",
            flush=True,
        )


if __name__ == "__main__":
    main()
