#!/usr/bin/env python3
"""Compares the device route with libjpeg-turbo 3's djpeg on 12-bit and lossless files.

They are seeded ones from its cjpeg, and any that are named. The command itself may be built with
any version. A file counts only if it stays on the device route and its PNM is djpeg's.
"""

import argparse
import json
import math
import os
import random
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from pathlib import Path

SAMPLINGS = ["1x1", "2x1", "1x2", "2x2", "2x2", "4x1", "1x4", "3x2", "4x2", "2x2,2x1,1x2"]
STATUSES = {0: "ok", 2: "warning"}
OURS = {"-scale": "--scale", "-nosmooth": "--no-smooth", "-grayscale": "--color=gray"}


def picture(rng, bits, channels):
    """A PNM file of waves and hard edges, under anything from no noise to nothing else."""
    side = rng.choice([9, 40, 40, 90, 90, 90, 90, 250])
    width, height, most = rng.randint(1, side), rng.randint(1, side), (1 << bits) - 1
    noise, edges = rng.choice([0, 0.002, 0.02, 0.2, 2]), rng.choice([0, 0.3, 1])
    across, down = rng.random() / 4, rng.random() / 4
    body = bytearray()
    for y in range(height):
        for i in range(width * channels):
            x, channel = divmod(i, channels)
            level = 0.5 + 0.4 * math.sin(x * across + y * down + channel)
            level += edges * ((x // 11 + y // 7) % 3 - 1) + noise * (rng.random() - 0.5)
            body += round(min(max(level, 0), 1) * most).to_bytes(1 + (bits > 8), "big")
    return f"P{5 + (channels > 1)}\n{width} {height}\n{most}\n".encode() + body


def draw_lossless(rng):
    bits = rng.randint(2, 16)
    shift = rng.choice([0, rng.randrange(bits)])
    restarts = rng.choice([0, 0, 1, rng.randint(2, 20)])
    return bits, f"-lossless {rng.randint(1, 7)},{shift} -restart {restarts}", ""


def draw_12_bit(rng):
    restarts = rng.choice(["0", "0", "1", f"{rng.randint(1, 40)}B"])
    flags = f"-quality {rng.choice([100, rng.randint(1, 100)])} -restart {restarts}"
    flags += rng.choice(["", " -progressive"]) + rng.choice(["", "", "", " -rgb"])
    decoding = rng.choice([*(f"-scale {n}/8" for n in range(1, 17)), "", "-nosmooth", "-grayscale"])
    return 12, flags, decoding


def make_seeded(programs, folder, seed):
    """Return the file, and djpeg's options for it."""
    rng = random.Random(seed)
    bits, flags, decoding = (draw_lossless if seed % 2 else draw_12_bit)(rng)
    channels = rng.choice([1, 3, 3])
    if channels == 1:
        flags = flags.replace(" -rgb", "")
    elif "-lossless" not in flags:
        flags += f" -sample {rng.choice(SAMPLINGS)}"
    file = folder / f"seed-{seed}.jpg"
    command = [programs / "cjpeg", "-precision", str(bits), *flags.split(), "-outfile", file]
    subprocess.run(command, input=picture(rng, bits, channels), check=True, capture_output=True)
    return file, decoding


def compare(arguments, folder, decoding, files):
    """Return each file with its outcome. All take the same options."""
    output = Path(tempfile.mkdtemp(dir=folder))
    command = [arguments.octodct, "decode", "--route=device", "--format=pnm", "--json", "--parents"]
    command += [OURS.get(word, word) for word in decoding.split()]
    done = subprocess.run([*command, "-o", output, "--", *files], capture_output=True, text=True)
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    if len(lines) != len(files):
        return [
            (file, f"the command ended with {done.returncode}: {done.stderr}") for file in files
        ]
    outcomes = []
    for file, line in zip(files, lines, strict=True):
        djpeg = [arguments.programs / "djpeg", "-pnm", *decoding.split(), file]
        theirs = subprocess.run(djpeg, capture_output=True)
        if theirs.returncode == 1 and line["status"] == "error":
            outcome = "refused by both"
        elif line["status"] == "error" or line["route"] != "device":
            outcome = "{status} on the {route} route: {reason}; {message}".format(**line)
        elif line["status"] != STATUSES.get(theirs.returncode):
            outcome = f"{line['status']}, but djpeg ends with {theirs.returncode}"
        elif Path(line["output"]).read_bytes() != theirs.stdout:
            outcome = f"differs from djpeg {decoding}"
        else:
            outcome = "identical"
        outcomes.append((file, outcome))
    return outcomes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("octodct", type=Path, help="the command")
    parser.add_argument("programs", type=Path, help="the folder with cjpeg and djpeg 3.1 or later")
    parser.add_argument("files", type=Path, nargs="*", help="further files to compare")
    parser.add_argument("--count", type=int, default=1000, help="of seeded files")
    parser.add_argument("--seed", type=int, default=0, help="of the first")
    parser.add_argument("--keep", type=Path, help="a folder to leave the seeded files in")
    arguments = parser.parse_args()

    cores = len(os.sched_getaffinity(0))
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(cores) as threads:
        folder = Path(scratch)
        seeds = range(arguments.seed, arguments.seed + arguments.count)
        make = partial(make_seeded, arguments.programs, arguments.keep or folder)
        groups = defaultdict(list, {"": list(arguments.files)})
        with ProcessPoolExecutor(cores) as processes:
            for file, decoding in processes.map(make, seeds, chunksize=8):
                groups[decoding].append(file)
        first, *others = (group for group in groups.items() if group[1])
        outcomes = compare(arguments, folder, *first)  # Alone, since it builds the kernels.
        for more in threads.map(lambda group: compare(arguments, folder, *group), others):
            outcomes += more

    counts = Counter()
    for file, outcome in outcomes:
        is_named = file in arguments.files
        is_good = outcome == "identical" or (is_named and outcome == "refused by both")
        counts["named" if is_named else "seeded", outcome if is_good else "FAILED"] += 1
        if outcome != "identical":
            print(f"{file.name}: {outcome}")
    print(", ".join(f"{count} {kind} {outcome}" for (kind, outcome), count in counts.items()))
    sys.exit(any(outcome == "FAILED" for _, outcome in counts))


if __name__ == "__main__":
    main()
