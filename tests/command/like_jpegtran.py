#!/usr/bin/env python3
"""Compares `octodct transform` with jpegtran, from the first segment that is not metadata.

usage: like_jpegtran.py [FOLDER...]

Without folders, it generates files of many kinds from a seed, and tries the host and the device
route. With them, it takes their files on the device route. Run it in the build folder.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

OCTODCT = Path("tools/octodct").resolve()
TURNS = {
    "": "",
    "--rotate 90": "-rotate 90",
    "--rotate 180": "-rotate 180",
    "--rotate 270": "-rotate 270",
    "--flip horizontal": "-flip horizontal",
    "--flip vertical": "-flip vertical",
    "--transpose": "-transpose",
    "--transverse": "-transverse",
}
CODINGS = ["", "--optimize", "--progressive", "--restart 1", "--progressive --restart 2"]
SAMPLINGS = ["1x1", "2x1", "2x2", "1x2", "4x1", "2x2,2x1,1x2"]
FOR_FOLDERS = [
    "--optimize",
    "--progressive",
    "--rotate 90 --trim",
    "--transverse --trim --restart 1",
    "--flip vertical --trim --crop 17x9+9+1 --gray",
]


def image_of(data):
    start = 2
    while data[start + 1] & 0xF0 == 0xE0 or data[start + 1] == 0xFE:
        start += 2 + int.from_bytes(data[start + 2 : start + 4], "big")
    return data[start:]


def generate(folder, rng):
    """Half of the files have whole MCUs. None is smaller than one, which nothing can trim."""
    for number in range(12):
        width, height = (
            rng.randrange(48, 100) if number % 2 else rng.choice([64, 96]) for _ in "wh"
        )
        pixels = b"P6 %d %d 255\n" % (width, height) + rng.randbytes(width * height * 3)
        flags = ["-sample", SAMPLINGS[number // 2], "-quality", str(rng.randrange(30, 100))]
        flags += rng.choice([[], [], ["-progressive"], ["-restart", "3B"], ["-grayscale"]])
        with open(folder / f"{number}.jpg", "wb") as file:
            subprocess.run(["cjpeg", *flags], input=pixels, stdout=file, check=True)


def random_options(rng):
    for number, turn in enumerate([*TURNS, *TURNS]):
        options = [turn, CODINGS[number % len(CODINGS)]]
        options += ["--trim"] * (number >= len(TURNS)) + ["--gray"] * (number % 7 == 3)
        if number % 3 == 2:
            sides = [rng.randrange(1, 17) for _ in range(4)]
            options.append("--crop {}x{}+{}+{}".format(*sides))
        yield " ".join(options)


def jpegtran(options, file):
    flags = options.replace("--gray", "--grayscale").replace("--", "-").split()
    flags += [] if "-trim" in flags else ["-perfect"]
    return subprocess.run(["jpegtran", *flags, file], capture_output=True, check=False)


def judge(line, theirs, route, is_generated):
    """Returns what became of a file, in capitals if that is wrong."""
    if line["status"] == "error":
        if theirs.returncode == 1:
            return "refused by both"
        causes = ("trim", "out of what is kept", "unsupported", "--max-")
        is_fair = not is_generated and any(cause in line["message"] for cause in causes)
        return "refused with a cause" if is_fair else "REFUSED"
    if theirs.returncode == 1:
        return "ACCEPTED"
    if not image_of(Path(line["output"]).read_bytes()).startswith(image_of(theirs.stdout)):
        return "DIFFERENT"
    if line["route"] == route:
        return f"equal on the {route} route"
    return "ON ANOTHER ROUTE" if is_generated else f"equal, {line['route']}: {line['reason']}"


def compare(folders, options, routes, is_generated):
    tally, theirs = Counter(), {}
    for route in routes:
        with tempfile.TemporaryDirectory() as out:
            command = [OCTODCT, "transform", *folders, "-o", out, "--parents", "--json"]
            done = subprocess.run(
                [*command, "--route", route, *options.split()], stdout=subprocess.PIPE, check=False
            )
            lines = [json.loads(line) for line in done.stdout.splitlines()]
            assert lines and done.returncode in (0, 1, 2), options
            files = [line["file"] for line in lines if line["file"] not in theirs]
            with ThreadPoolExecutor(os.cpu_count()) as pool:
                runs = pool.map(lambda file: jpegtran(options, file), files)
                theirs |= zip(files, runs, strict=True)
            for line in lines:
                verdict = judge(line, theirs[line["file"]], route, is_generated)
                tally[verdict] += 1
                if verdict.isupper():
                    print(f"{verdict}: {options} on the {route} route: {line}")
    return tally


def main():
    tally = Counter()
    if len(sys.argv) > 1:
        for options in FOR_FOLDERS:
            tally += compare(sys.argv[1:], options, ["device"], False)
    else:
        rng = random.Random(28)
        with tempfile.TemporaryDirectory() as folder:
            generate(Path(folder), rng)
            for options in random_options(rng):
                tally += compare([folder], options, ["host", "device"], True)
    for verdict, count in tally.most_common():
        print(f"{count:6} {verdict}")
    sys.exit(any(verdict.isupper() for verdict in tally) or not tally["equal on the device route"])


if __name__ == "__main__":
    main()
