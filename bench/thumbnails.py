#!/usr/bin/env python3
"""Times the whole process of `octodct thumbnail` and `check`, beside Pillow on all cores.

usage: bench/thumbnails.py OCTODCT PHOTOS COUNT [SCRATCH]

The job is COUNT files: a folder of copies of the photos, under as many linked names as it takes.
`check` is given each four times.
"""

import multiprocessing
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from PIL import Image, ImageOps

FOLDER_SIZE = 500
PILLOW_SECONDS = 2


def make_inputs(photos: Path, count: int) -> list[str]:
    files = sorted(photos.glob("*.jpg"))
    size = min(count, FOLDER_SIZE)
    Path("copies").mkdir()
    for number in range(size):
        shutil.copyfile(files[number % len(files)], f"copies/{number}.jpg")
    names = [f"in{number}" for number in range(count // size)]
    for name in names:
        Path(name).symlink_to("copies")
    return names


def pillow_rate(worker: int) -> float:
    files = sorted(Path("copies").iterdir())
    Path(f"pillow{worker}").mkdir()
    start, done = time.monotonic(), 0
    while time.monotonic() - start < PILLOW_SECONDS:
        with Image.open(files[(worker + done) % len(files)]) as image:
            image.thumbnail((256, 256))
            ImageOps.exif_transpose(image).save(f"pillow{worker}/{done}.jpg", quality=90)
        done += 1
    return done / (time.monotonic() - start)


def busy_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def report(octodct: Path, arguments: str, inputs: list[str], peer: float) -> None:
    start, busy = time.monotonic(), busy_seconds()
    done = subprocess.run([octodct, *arguments.split(), *inputs], capture_output=True, check=True)
    seconds = time.monotonic() - start
    rate = int(done.stderr.split()[0]) / seconds
    print(
        f"{arguments}: {rate:,.0f} images/s in {seconds:.1f} s, {rate / peer:.1f} x Pillow's "
        f"thumbnails, {(busy_seconds() - busy) / seconds:.1f} cores\n  {done.stderr.decode()}",
        end="",
        flush=True,
    )


def main() -> None:
    if len(sys.argv) not in (4, 5):
        sys.exit(__doc__)
    octodct, photos = Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve()
    with tempfile.TemporaryDirectory(dir=(*sys.argv, None)[4]) as scratch:
        os.chdir(scratch)
        inputs = make_inputs(photos, int(sys.argv[3]))
        cores = len(os.sched_getaffinity(0))
        with multiprocessing.get_context("fork").Pool(cores) as pool:
            peer = sum(pool.map(pillow_rate, range(cores), 1))
        print(f"Pillow on {cores} processes: {peer:,.0f} images/s", flush=True)
        report(octodct, "thumbnail --size 256 --parents -o one", inputs, peer)
        report(octodct, "thumbnail --size 256,128,64 --parents -o three", inputs, peer)
        report(octodct, "check", inputs * 4, peer)


if __name__ == "__main__":
    main()
