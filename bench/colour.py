#!/usr/bin/env python3
"""Times the whole command with and without `--srgb` or `--max-bytes`, on wide-gamut photos.

usage: bench/colour.py OCTODCT PHOTOS COUNT [SCRATCH]

The photos take turns to have a Display P3 profile and an Adobe RGB one. `thumbnail` is given COUNT
files, and `decode` a tenth of them.
"""

import shutil
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

FOLDER_SIZE = 500
ROUNDS = 2

# The colourants under D50, and the type and parameters of the curve (ICC.1, clause 10.18).
DISPLAY_P3 = (
    [(0.51512, 0.24120, -0.00105), (0.29198, 0.69225, 0.04189), (0.15710, 0.06657, 0.78407)],
    (3, 2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045),
)
ADOBE_RGB = (
    [(0.60974, 0.31111, 0.01947), (0.20528, 0.62567, 0.06087), (0.14919, 0.06322, 0.74457)],
    (0, 563 / 256),
)
D50 = (0.9642, 1.0, 0.8249)


def fixed(numbers: Sequence[float]) -> bytes:
    return b"".join(struct.pack(">i", round(number * 65536)) for number in numbers)


def make_profile(colourants: Sequence[Sequence[float]], curve: Sequence[float]) -> bytes:
    tags = {b"wtpt": b"XYZ \0\0\0\0" + fixed(D50)}
    for letter, colourant in zip((b"r", b"g", b"b"), colourants, strict=True):
        tags[letter + b"XYZ"] = b"XYZ \0\0\0\0" + fixed(colourant)
        tags[letter + b"TRC"] = struct.pack(">4s4xH2x", b"para", curve[0]) + fixed(curve[1:])
    table, end = b"", 132 + 12 * len(tags)
    for name, contents in tags.items():
        table += struct.pack(">4sII", name, end, len(contents))
        end += len(contents)
    header = struct.pack(
        ">I4xI12s12x4s28x12s48xI", end, 4 << 24, b"mntrRGB XYZ ", b"acsp", fixed(D50), len(tags)
    )
    return header + table + b"".join(tags.values())


def with_profile(file: bytes, profile: bytes) -> bytes:
    """Of two profiles, the first counts."""
    body = b"ICC_PROFILE\0\1\1" + profile
    return file[:2] + struct.pack(">HH", 0xFFE2, 2 + len(body)) + body + file[2:]


def make_inputs(photos: Path, count: int, scratch: Path) -> list[Path]:
    files, size = sorted(photos.glob("*.jpg")), min(count, FOLDER_SIZE)
    profiles = make_profile(*DISPLAY_P3), make_profile(*ADOBE_RGB)
    (scratch / "copies").mkdir()
    for number in range(size):
        tagged = with_profile(files[number % len(files)].read_bytes(), profiles[number % 2])
        (scratch / "copies" / f"{number}.jpg").write_bytes(tagged)
    folders = [scratch / f"in{number}" for number in range(count // size)]
    for folder in folders:
        folder.symlink_to("copies")
    return folders


def run(command: list[Any], output: Path) -> tuple[float, str]:
    start = time.monotonic()
    done = subprocess.run([*command, "-o", f"{output}/"], capture_output=True, check=True)
    seconds = time.monotonic() - start
    shutil.rmtree(output)
    return seconds, done.stderr.decode().strip()


def main() -> None:
    if len(sys.argv) not in (4, 5):
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory(dir=sys.argv[4] if len(sys.argv) == 5 else None) as name:
        scratch = Path(name)
        folders = make_inputs(Path(sys.argv[2]), int(sys.argv[3]), scratch)
        for arguments, option, inputs in (
            ("thumbnail --size 256", "--srgb", folders),
            ("thumbnail --size 256", "--max-bytes=10K", folders),
            ("decode --format jpeg", "--srgb", folders[: max(len(folders) // 10, 1)]),
        ):
            command = [sys.argv[1], *arguments.split(), "--parents", *inputs]
            rounds = [
                [run([*command, *more], scratch / "out") for more in ([], [option])]
                for _ in range(ROUNDS)
            ]
            plain, converted = map(min, zip(*rounds, strict=True))
            print(f"{arguments} {option}: {plain[0] / converted[0]:.2f} of the rate without")
            print(f"  without: {plain[1]}\n  with:    {converted[1]}", flush=True)


if __name__ == "__main__":
    main()
