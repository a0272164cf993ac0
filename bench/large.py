#!/usr/bin/env python3
"""Times one large image on the host, as whole commands, beside djpeg.

    bench/large.py OCTODCT PHOTO...

Each photo is decoded on 2 cores and on all. The first is also enlarged to 144 MP, and cropped.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time

RUNS = 7


def seconds(command: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def compare(label: str, ours: list[str], theirs: list[str]) -> None:
    outputs = [subprocess.check_output(command) for command in (ours, theirs)]
    if outputs[0] != outputs[1]:
        sys.exit(f"{label}: the images differ")
    times = [(seconds(ours), seconds(theirs)) for _ in range(RUNS)]
    own, other = (statistics.median(each) for each in zip(*times, strict=True))
    print(f"{label}: {own * 1e3:.1f} ms, djpeg {other * 1e3:.1f} ms, {other / own:.2f}x")


def main() -> None:
    octodct, *photos = sys.argv[1:]
    decode = [octodct, "decode", "--quiet", "--route", "host"]
    to_pnm = [*decode, "--format", "pnm", "-o", "-"]
    cores = sorted(os.sched_getaffinity(0))
    for count in sorted({2, len(cores)}):
        os.sched_setaffinity(0, cores[:count])
        for photo in photos:
            label = f"{os.path.basename(photo)} on {count} cores"
            compare(label, [*to_pnm, photo], ["djpeg", photo])
    with tempfile.TemporaryDirectory() as folder:
        huge = f"{folder}/huge.jpg"
        enlarge = ["--resize", "12000x12000", "--filter", "box"]
        subprocess.run([*decode, photos[0], *enlarge, "-o", huge], check=True)
        for top in (0, 256, 1024):
            # djpeg takes the sides of a crop for the image's, so only these options agree with it.
            crop = f"512x512+4096+{top}"
            compare(
                f"{crop} of 144 MP, {os.path.getsize(huge) / 1e6:.0f} MB",
                [*to_pnm, huge, "--no-smooth", "--crop", crop, "--stop-early"],
                ["djpeg", "-nosmooth", "-crop", crop, huge],
            )


if __name__ == "__main__":
    main()
