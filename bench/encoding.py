"""The table's rows for the encoder: against nvJPEG's, Pillow and libjpeg-turbo."""

import importlib.metadata
import io
from collections.abc import Callable
from functools import partial

from measure import CORES, Figures, Lab, images_per_second
from row import MPS, SETS, Row, routes

QUALITY = 90

# Times nvJPEG, on small photos and on larger ones.
TARGETS = {"plain": (20, 1.8), "optimize": (20, 1.5), "progressive": (20, 2)}

NVJPEG_THREADS = ",".join(str(count) for count in sorted({2, 4, 8, CORES}))


def encode_flag(coding: str) -> str:
    return f"--encode {QUALITY}" + ("" if coding == "plain" else f",{coding}")


def nvjpeg(lab: Lab, files: str, coding: str) -> Figures | None:
    """Its best count of threads, or None if configure did not find it."""
    program = lab.nvjpeg_bench.with_name("nvjpeg-encode-bench")
    if not program.exists():
        return None
    command = [program, lab.seconds, lab.runs, coding, NVJPEG_THREADS, *lab.files(files)]
    lines = lab.of_peers.take(command)
    return lines[-1] | {"trials": lines[:-1]}


def against_nvjpeg(lab: Lab, files: str, coding: str) -> Row:
    """Batches in flight have pixels of their own, which is already more than any cache holds."""
    flags = f"{encode_flag(coding)} --from device-pixels --copies 1"
    lines = lab.bench(files, "lent,limits,stages", flags)
    ours, peer = lines["lent"], nvjpeg(lab, files, coding)
    share = ours["output_bytes_per_second"] / lines["limits"]["download_bytes_per_second"]
    return Row(
        ours[MPS],
        peer[MPS] if peer else None,
        f"nvJPEG on {peer['threads']} threads" if peer else "nvJPEG",
        "MP/s",
        TARGETS[coding][files != "small"],
        f"{share:.0%} of download {routes(ours)}",
        {"octodct": ours, "nvjpeg": peer},
    )


def make_thumbnail_files(files: list[bytes], seconds: float) -> float:
    """Images a second in one process, by Pillow's usual recipe."""
    from PIL import Image  # Only this row needs Pillow.

    def make_one(data: bytes) -> None:
        image = Image.open(io.BytesIO(data))
        image.thumbnail((256, 256))
        image.save(io.BytesIO(), "JPEG", quality=QUALITY)

    return images_per_second(make_one, files, seconds)


def thumbnails(lab: Lab) -> Row:
    pillow = ".".join(importlib.metadata.version("pillow").split(".")[:2])
    flags = f"{encode_flag('plain')} --fit 256x256 --pillow {pillow} --threads 4"
    ours = lab.bench("small", "lent,stages", flags)["lent"]
    rates = ours["images_per_second"], lab.on_every_core(make_thumbnail_files, "small")
    return Row(*rates, f"Pillow {pillow}", "images/s", 40, routes(ours), {"octodct": ours})


def on_the_host(lab: Lab) -> Row:
    """The same code does the work on both sides, so the target allows for noise."""
    flags = f"{encode_flag('plain')} --from pixels --copies 1 --route host"
    lines = lab.bench("small", "lent,libjpeg", flags)
    rates = lines["lent"][MPS], lines["libjpeg"][MPS]
    return Row(*rates, "libjpeg-turbo", "MP/s", 0.95, "", {"octodct": lines["lent"]})


def list_rows() -> dict[str, Callable[[Lab], Row]]:
    rows: dict[str, Callable[[Lab], Row]] = {}
    for coding in TARGETS:
        for files in SETS:
            rows[f"enc-{coding}-{files}"] = partial(against_nvjpeg, files=files, coding=coding)
    rows["enc-thumbnails"] = thumbnails
    rows["enc-host"] = on_the_host
    return rows
