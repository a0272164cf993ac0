"""Takes single measurements of octodct and its peers, and derives the extra sets of files."""

import copy
import filecmp
import io
import itertools
import json
import os
import random
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

Figures = dict[str, Any]

CORES = len(os.sched_getaffinity(0))
TIMEOUT_SECONDS = 120
CYCLED_BYTES = 1 << 30  # Of distinct copies: more than any processor's caches hold.

# The settings that won a wider sweep on an H100, as BACKEND:THREADS:BATCH.
NVJPEG_SMALL = "hardware:1:1024,gpu:4:1024"
NVJPEG_MEDIUM = f"hardware:1:120,gpu:{CORES}:120"
NVJPEG_SETTINGS = {
    "small": NVJPEG_SMALL,
    "medium": NVJPEG_MEDIUM,
    "large": f"hardware:1:60,phased:{CORES}:3",
    "progressive": f"cpu:{CORES}:6",
    "mixed": f"{NVJPEG_SMALL},gpu:{CORES}:1024",
    "medium-flat": NVJPEG_MEDIUM,
    "small-progressive": f"cpu:{CORES}:32",
    "small-mixed": f"cpu:{CORES}:40,phased:{CORES}:40,gpu:{CORES}:120",
    "12mp": "hardware:1:1,phased:1:1",
    "12mp-restarts": "hardware:1:1,phased:1:1",
}


class MeasurementError(Exception):
    """A program failed, or its output was wrong."""


def call(command: Sequence[object], stdin: bytes = b"", env: dict[str, str] | None = None) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, input=stdin, env=env, capture_output=True, timeout=TIMEOUT_SECONDS)
    if done.returncode != 0:
        reason = done.stderr.decode(errors="replace").strip()[-600:]
        raise MeasurementError(f"{Path(words[0]).name} exited with {done.returncode}: {reason}")
    return done.stdout.decode()


def time_call(
    command: Sequence[object], stdin: bytes = b"", env: dict[str, str] | None = None
) -> float:
    """The milliseconds that a whole process takes."""
    words = [str(word) for word in command]
    start = time.perf_counter()
    # With a timeout, subprocess would poll for the exit and blur the time.
    done = subprocess.run(words, input=stdin, env=env, capture_output=True)
    elapsed = time.perf_counter() - start
    if done.returncode != 0:
        raise MeasurementError(f"{words[0]}: {done.stderr.decode(errors='replace')[-600:]}")
    return 1000 * elapsed


def images_per_second(
    make_one: Callable[[bytes], None], files: list[bytes], seconds: float
) -> float:
    """Cycles through the files, after one call that is not timed."""
    make_one(files[-1])
    start = time.perf_counter()
    count = 0
    while time.perf_counter() - start < seconds:
        make_one(files[count % len(files)])
        count += 1
    return count / (time.perf_counter() - start)


def make_thumbnails(files: list[bytes], seconds: float) -> float:
    """Images a second in one process."""
    from PIL import Image, ImageOps  # Few rows need Pillow.

    def make_one(data: bytes) -> None:
        ImageOps.contain(Image.open(io.BytesIO(data)), (256, 256), Image.Resampling.LANCZOS)

    return images_per_second(make_one, files, seconds)


def write_mixed(photos: list[Path], folder: Path, count: int = 256) -> None:
    """Writes files as unlike as those of a data set from the web, in size, sampling and quality.

    Half of them have optimised Huffman tables. Every run makes the same files.
    """
    from PIL import Image

    draw = random.Random(1)
    folder.mkdir()
    for index in range(count):
        with Image.open(photos[index % len(photos)]) as photo:
            scale = 0.2 ** draw.random()
            width, height = (
                max(1, round(side * scale * draw.uniform(0.7, 1))) for side in photo.size
            )
            image = photo.convert("L" if draw.random() < 0.05 else "RGB").resize((width, height))
        image.save(
            folder / f"{index:03}.jpg",
            quality=draw.randint(50, 98),
            subsampling=draw.choice(("4:2:0", "4:2:0", "4:2:2", "4:4:4")),
            optimize=draw.random() < 0.5,
        )


class Lab:
    """Measures on named sets of files. A figure that several rows need is taken once."""

    def __init__(
        self, build: Path, photos: Path, scratch: Path, seconds: float, runs: int, flags: list[str]
    ) -> None:
        self.command = build / "tools" / "octodct"
        self.jpeg_tool = build / "bench" / "jpeg-tool"
        self.nvjpeg_bench = build / "bench" / "nvjpeg-bench"
        self.photos = photos
        self.scratch = scratch
        self.seconds = seconds
        self.runs = runs
        self.flags = flags
        self.taken: dict[tuple[str, ...], list[Figures]] = {}
        self.of_peers = self  # The lab that keeps the peers' figures.

    def anew(self, command: Path) -> "Lab":
        """A lab that measures this command afresh, and shares the files and the peers' figures."""
        lab = copy.copy(self)
        lab.command, lab.taken = command, {}
        return lab

    def derive(self, action: str, source: Path | str) -> Path:
        """A progressive copy of a file, or a generated file of a size."""
        target = self.scratch / f"{action}-{Path(source).stem}.jpg"
        if not target.exists():
            call([self.jpeg_tool, action, source, target])
        return target

    def renamed(self, file: Path, prefix: str) -> Path:
        """A copy under a name that no file of another set has."""
        return shutil.copyfile(file, self.scratch / f"{prefix}-{file.name}")

    def files(self, name: str) -> list[Path]:
        match name:
            case "12mp" | "12mp-restarts":
                return [self.photos / "large" / f"phone-{name}.jpg"]
            case "one-medium":
                return self.files("medium")[:1]
            case "all":
                sets = ("small", "medium", "large", "progressive")
                return [self.renamed(file, part) for part in sets for file in self.files(part)]
            case "generated-2mp":
                return [self.derive("photo", "1600x1264")]
            case "generated-20mp":
                return [self.derive("photo", "5056x4000")]
            case "small-progressive":
                return [self.derive("progressive", file) for file in self.files("small")]
            case "small-mixed":
                return [
                    self.derive("progressive", file) if index % 5 == 2 else file
                    for index, file in enumerate(self.files("small"))
                ]
            case "mixed":
                folder = self.scratch / name
                if not folder.exists():
                    write_mixed(self.files("small") + self.files("medium"), folder)
                return sorted(folder.iterdir())
            case "medium-flat":
                photos = itertools.cycle(self.files("medium"))
                plain = itertools.cycle(self.derive(c, "1920x1360") for c in ("flat", "screenshot"))
                return [next(plain if index % 10 == 9 else photos) for index in range(40)]
        found = sorted((self.photos / name).glob("*.jpg"))
        if not found:
            raise MeasurementError(f"{self.photos / name} holds no .jpg files")
        return found

    def take(self, command: Sequence[object]) -> list[Figures]:
        key = tuple(str(word) for word in command)
        if key not in self.taken:
            self.taken[key] = [json.loads(line) for line in call(key).splitlines()]
        return self.taken[key]

    def bench(
        self, files: str, measures: str, flags: str = "", share: float = 1
    ) -> dict[str, Figures]:
        """The lines of `octodct bench`, by measure. `share` shortens the runs."""
        timing = ["--seconds", self.seconds * share, "--runs", self.runs]
        inputs = self.files(files)
        copies = CYCLED_BYTES * len(inputs) // sum(file.stat().st_size for file in inputs) + 1
        load = ["--copies", copies, "--in-flight", 4]
        options = ["--measure", measures, *load, *timing, *self.flags, *flags.split()]
        lines = self.take([self.command, "bench", "--json", *options, "--", *inputs])
        return {line["measure"]: line for line in lines}

    def to_device(self, files: str, flags: str = "") -> Figures:
        lines = self.bench(files, "device,limits,stages", flags)
        upload = lines["limits"]["upload_bytes_per_second"]
        return lines["device"] | {
            "share_of_upload_limit": lines["device"]["input_bytes_per_second"] / upload
        }

    def libjpeg(self, files: str) -> Figures:
        return self.of_peers.bench(files, "libjpeg")["libjpeg"]

    def nvjpeg(self, files: str, settings: str = "") -> Figures | None:
        """nvJPEG's best setting, or None if configure did not find it."""
        if not self.nvjpeg_bench.exists():
            return None
        settings = settings or NVJPEG_SETTINGS[files]
        lines = self.of_peers.take(
            [self.nvjpeg_bench, self.seconds, self.runs, settings, *self.files(files)]
        )
        return lines[-1] | {"trials": lines[:-1]}

    def on_every_core(self, work: Callable[[list[bytes], float], float], files: str) -> float:
        """Images a second, with a process on every core."""
        data = [file.read_bytes() for file in self.files(files)]
        orders = [data[core % len(data) :] + data[: core % len(data)] for core in range(CORES)]
        with ProcessPoolExecutor(CORES) as pool:
            return statistics.median(
                sum(pool.map(work, orders, itertools.repeat(self.seconds)))
                for _ in range(self.runs)
            )

    def whole_processes(self, files: str, hide_gpu: bool) -> tuple[float, float, str]:
        """Milliseconds to PNM files for the command and for libjpeg-turbo, and the peer's name."""
        inputs = self.files(files)
        ours, theirs = self.scratch / "ours", self.scratch / "theirs"
        names = [f"{file.stem}.pnm" for file in inputs]
        djpeg = shutil.which("djpeg")
        peers: list[list[object]] = [
            [djpeg, "-outfile", theirs / name, file]
            if djpeg
            else [self.jpeg_tool, "pnm", file, theirs / name]
            for file, name in zip(inputs, names, strict=True)
        ]
        peer, stdin = peers[0], b""
        if len(peers) > 1:
            stdin = b"".join(os.fsencode(f"{word}\0") for words in peers for word in words[1:])
            peer = ["xargs", "-0", "-n3", f"-P{CORES}", peer[0]]
        env = os.environ | ({"CUDA_VISIBLE_DEVICES": ""} if hide_gpu else {})

        our_times, their_times = [], []
        for _ in range(self.runs * (3 if len(inputs) == 1 else 1) + 1):
            for folder in (ours, theirs):
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
            decode = [self.command, "decode", "--format", "pnm", "-o", ours, "--", *inputs]
            our_times.append(time_call(decode, env=env))
            their_times.append(time_call(peer, stdin))
        written = {file.stem: file for file in ours.iterdir()}
        for file, name in zip(inputs, names, strict=True):
            if not filecmp.cmp(written[file.stem], theirs / name, shallow=False):
                raise MeasurementError(f"{file}: the two PNM files differ")
        peer_name = "djpeg" if djpeg else "libjpeg-turbo"
        return statistics.median(our_times[1:]), statistics.median(their_times[1:]), peer_name
