#!/usr/bin/env python3
"""Times the whole process of `octodct decode DIR -o OUT`, which writes PNG, for two commands.

usage: bench/png.py OCTODCT OTHER PHOTOS [SECONDS [SCRATCH]]

The inputs are a folder of copies of the photos, in the page cache, under as many linked names as it
takes for each command to run for SECONDS, by default 5. Both write files into SCRATCH, which needs
room for several gigabytes for each second on a GPU. The sizes are of one pass over the photos.
"""

import json
import math
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CORES = len(os.sched_getaffinity(0))
COPIES_PER_CORE = 3
# First guesses at the rates, in MP/s for each core.
HOST_RATE, GPU_RATE = 20, 400


def busy_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


class Bench:
    def __init__(self, octodct: Path, photos: Path, seconds: float) -> None:
        self.seconds = seconds
        files = sorted(photos.glob("*.jpg"))
        self.repeats = math.ceil(COPIES_PER_CORE * CORES / len(files))
        Path("copies").mkdir()
        for number, file in enumerate(files * self.repeats):
            shutil.copyfile(file, f"copies/{number}.jpg")
        lines = subprocess.check_output([octodct, "info", "--json", "copies"]).splitlines()
        self.megapixels = sum(i["width"] * i["height"] for i in map(json.loads, lines)) / 1e6

    def run(self, octodct: Path, passes: int) -> tuple[float, int]:
        """The seconds that the passes take, and the bytes that the last one writes."""
        inputs = [f"in{number}" for number in range(passes)]
        for name in inputs:
            if not os.path.lexists(name):
                Path(name).symlink_to("copies")
        start, busy = time.monotonic(), busy_seconds()
        command = [str(octodct), "decode", *inputs, "--parents", "-o", "out"]
        done = subprocess.run(command, stderr=subprocess.PIPE, text=True, check=True)
        seconds = time.monotonic() - start
        cores = (busy_seconds() - busy) / seconds
        print(f"  {seconds:.2f} s on {cores:.1f} cores; {done.stderr.strip()}", flush=True)
        size = sum(file.stat().st_size for file in Path("out", inputs[-1]).iterdir())
        remove = ["xargs", f"-P{CORES}", "-n1", "rm", "-r"]
        subprocess.run(remove, cwd="out", input=" ".join(inputs), text=True, check=True)
        return seconds, size // self.repeats

    def measure(self, octodct: Path, rate: float) -> tuple[float, int]:
        """Starts from a guess at the MP/s, and runs again while that proves far too low."""
        while True:
            passes = math.ceil(rate * self.seconds / self.megapixels)
            seconds, size = self.run(octodct, passes)
            rate = passes * self.megapixels / seconds
            if seconds >= 0.7 * self.seconds:
                print(f"{octodct}: {rate:,.0f} MP/s, {size:,} bytes", flush=True)
                return rate, size


def main() -> None:
    if len(sys.argv) not in (4, 5, 6):
        sys.exit(__doc__)
    octodct, other, photos = (Path(name).resolve() for name in sys.argv[1:4])
    devices = subprocess.run([octodct, "devices", "--json"], capture_output=True, check=False)
    has_gpu = b'"type": "gpu"' in devices.stdout
    with tempfile.TemporaryDirectory(dir=sys.argv[5] if len(sys.argv) > 5 else None) as scratch:
        os.chdir(scratch)
        os.environ.pop("OCTODCT_DEVICE", None)
        bench = Bench(octodct, photos, float(sys.argv[4]) if len(sys.argv) > 4 else 5)
        their_rate, their_size = bench.measure(other, CORES * HOST_RATE)
        rate, size = bench.measure(octodct, CORES * (GPU_RATE if has_gpu else HOST_RATE))
        print(f"{rate / their_rate:.1f} times the rate, and {size / their_size:.3f} of the size")


if __name__ == "__main__":
    main()
