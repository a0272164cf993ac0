#!/usr/bin/env python3
"""Times the whole process of `octodct transform`, beside jpegtran on all cores.

usage: bench/transform.py OCTODCT PHOTOS [SECONDS [SCRATCH]]

The inputs are a folder of copies of the photos, in the page cache, under as many linked names as it
takes for the command to run for SECONDS, by default 3. Both programs write files into SCRATCH.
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
COPIES_PER_CORE = 15
ROWS = ["--optimize", "--progressive", "--rotate 90 --trim"]


def busy_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed(command: list[str], stdin: bytes = b"") -> tuple[float, float, str]:
    """The seconds that a command takes, the cores that it keeps busy, and its last words."""
    start, busy = time.monotonic(), busy_seconds()
    done = subprocess.run(command, input=stdin, stderr=subprocess.PIPE, check=True)
    seconds = time.monotonic() - start
    return seconds, (busy_seconds() - busy) / seconds, done.stderr.decode().strip()


class Bench:
    """Rates are in passes over the folder of copies a second."""

    def __init__(self, octodct: Path, photos: Path, seconds: float) -> None:
        self.octodct, self.seconds = str(octodct), seconds
        files = sorted(photos.glob("*.jpg"))
        self.names = [f"{number}.jpg" for number in range(COPIES_PER_CORE * CORES)]
        Path("copies").mkdir()
        for number, name in enumerate(self.names):
            shutil.copyfile(files[number % len(files)], f"copies/{name}")
        lines = subprocess.check_output([octodct, "info", "--json", "copies"]).splitlines()
        self.megapixels = sum(i["width"] * i["height"] for i in map(json.loads, lines)) / 1e6

    def jpegtran(self, options: str) -> float:
        flags = options.replace("--", "-").split()
        Path("theirs").mkdir(exist_ok=True)
        words = "".join(f"theirs/{name}\0copies/{name}\0" for name in self.names).encode()
        command = ["xargs", "-0", "-n2", f"-P{CORES}", "jpegtran", "-copy", "all", *flags]
        return 1 / min(timed([*command, "-outfile"], words)[0] for _ in range(2))

    def transform(self, options: str, rate: float) -> tuple[float, str]:
        """Starts from a guess at the rate, and runs again while that proves too low."""
        while True:
            inputs = [f"in{number}" for number in range(math.ceil(1.15 * rate * self.seconds))]
            for name in inputs:
                if not os.path.lexists(name):
                    Path(name).symlink_to("copies")
            command = [self.octodct, "transform", *options.split(), *inputs]
            seconds, cores, closing = timed([*command, "--parents", "-o", "ours"])
            if "--dry-run" not in options:
                self.compare(Path("ours", inputs[-1]))
                subprocess.run(["xargs", f"-P{CORES}", "-n1", "rm", "-r"], cwd="ours", check=True,
                               input=" ".join(inputs).encode())  # fmt: skip
            rate = len(inputs) / seconds
            if seconds >= self.seconds:
                return rate, f"{cores:.1f} cores; {closing}"
            rate *= 1.3  # The start of the process weighs less in a longer run.

    def compare(self, folder: Path) -> None:
        for name in self.names:
            if (folder / name).read_bytes() != Path("theirs", name).read_bytes():
                sys.exit(f"{name} differs from jpegtran's file")

    def row(self, options: str, peer: float, guess: float) -> float:
        rate, detail = self.transform(options, guess * peer)
        ours, theirs = rate * self.megapixels, peer * self.megapixels
        print(f"{options}: {ours:,.0f} MP/s, {rate / peer:.2f} x jpegtran's {theirs:,.0f}")
        print(f"  {detail}", flush=True)
        return rate / peer


def main() -> None:
    if len(sys.argv) not in (3, 4, 5):
        sys.exit(__doc__)
    octodct, photos = Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve()
    devices = subprocess.run([octodct, "devices", "--json"], capture_output=True, check=False)
    has_gpu = b'"type": "gpu"' in devices.stdout
    with tempfile.TemporaryDirectory(dir=sys.argv[4] if len(sys.argv) > 4 else None) as scratch:
        os.chdir(scratch)
        os.environ.pop("OCTODCT_DEVICE", None)
        bench = Bench(octodct, photos, float(sys.argv[3]) if len(sys.argv) > 3 else 3)
        print(f"jpegtran runs on {CORES} processes.")
        for options in ROWS:
            peer = bench.jpegtran(options)
            bench.row(f"{options} --route host", peer, 1.3)
            if has_gpu:
                bench.row(options, peer, 20)
        if has_gpu:
            bench.row(f"{ROWS[-1]} --dry-run", peer, 25)


if __name__ == "__main__":
    main()
