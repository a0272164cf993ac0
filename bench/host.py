#!/usr/bin/env python3
"""Times resizing without a GPU, beside Pillow on the same cores.

usage: bench/host.py OCTODCT PHOTOS [COPIES [SCRATCH]]

The first rows decode and resize to 224x224 on one core, through the Python package. The last is the
whole process of `thumbnail --size 256` on all cores, over COPIES of the photos for each core.
Pillow has processes that already run. Both sides take turns, and each row is the median of the
rounds, with their range. Ratios are given by processor time, which a busy machine disturbs less,
and by the wall clock.
"""

import io
import multiprocessing
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Literal, get_args

import numpy as np
from PIL import Image, ImageOps

import octodct

ROUNDS = 5
SIZE = 224, 224

Filter = Literal["bilinear", "bicubic"]

# The system counts a child's processor time only once it has ended.
worker_seconds: list[float] = []


def clocks() -> np.ndarray:
    ended = resource.getrusage(resource.RUSAGE_CHILDREN)
    busy = time.process_time() + ended.ru_utime + ended.ru_stime + sum(worker_seconds)
    return np.array([busy, time.monotonic()])


def timed(job: Callable[[], object]) -> np.ndarray:
    start = clocks()
    job()
    return np.asarray(clocks() - start)


def summary(ratios: np.ndarray) -> str:
    return f"{statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"


def compare(name: str, count: int, ours: Callable[[], object], peer: Callable[[], object]) -> None:
    seconds = np.array([[timed(ours), timed(peer)] for _ in range(ROUNDS)])
    our_ms, peer_ms = np.median(seconds[:, :, 0], axis=0) * 1e3 / count
    by_processor, by_wall = (seconds[:, 1] / seconds[:, 0]).T
    print(
        f"{name}: {our_ms:.2f} ms of processor time an image, Pillow {peer_ms:.2f}\n"
        f"  x Pillow: {summary(by_processor)}, and by the wall clock {summary(by_wall)}",
        flush=True,
    )


def compare_resizing(photos: list[Path], filter_name: Filter) -> None:
    files = [photo.read_bytes() for photo in photos]
    resample = Image.Resampling[filter_name.upper()]

    def peer() -> list[Image.Image]:
        return [Image.open(io.BytesIO(file)).resize(SIZE, resample) for file in files]

    with octodct.Decoder(route="host", threads=1) as decoder:

        def ours() -> octodct.Batch:
            return decoder.decode(files, resize=SIZE, filter=filter_name, format="auto")

        if not all(map(np.array_equal, ours().images, map(np.asarray, peer()))):
            sys.exit("The pixels are not Pillow's.")
        compare(
            f"decoding and resizing to 224x224, {filter_name}, one core", len(files), ours, peer
        )


def pillow_thumbnail(path: Path) -> float:
    start = time.process_time()
    with Image.open(path) as image:
        image.thumbnail((256, 256))
        ImageOps.exif_transpose(image).save(Path("pillow", path.name), quality=90)
    return time.process_time() - start


def compare_thumbnails(command: Path, photos: list[Path], cores: int) -> None:
    Path("copies").mkdir()
    Path("pillow").mkdir()
    copies = [shutil.copyfile(photo, Path(f"copies/{n}.jpg")) for n, photo in enumerate(photos)]

    def ours() -> None:
        arguments = "thumbnail --size 256 --route host --overwrite -o octodct/ copies"
        subprocess.run([command, *arguments.split()], capture_output=True, check=True)

    with multiprocessing.get_context("fork").Pool(cores) as pool:

        def peer() -> None:
            worker_seconds.append(sum(pool.map(pillow_thumbnail, copies, 1)))

        pool.map(pillow_thumbnail, copies[: 2 * cores], 1)
        compare(f"thumbnail --size 256, {cores} cores", len(copies), ours, peer)


def main() -> None:
    if len(sys.argv) not in (3, 4, 5):
        sys.exit(__doc__)
    command, photos = Path(sys.argv[1]).resolve(), sorted(Path(sys.argv[2]).resolve().glob("*.jpg"))
    copies = int(sys.argv[3]) if len(sys.argv) > 3 else 5
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    for filter_name in get_args(Filter):
        compare_resizing(photos, filter_name)
    os.sched_setaffinity(0, cores)
    with tempfile.TemporaryDirectory(dir=sys.argv[4] if len(sys.argv) == 5 else None) as scratch:
        os.chdir(scratch)
        compare_thumbnails(command, photos * copies * len(cores), len(cores))


if __name__ == "__main__":
    main()
