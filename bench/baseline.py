#!/usr/bin/env python3
"""Times two whole jobs on two builds of octodct in turn: thumbnails, and the training loader.

OLD and NEW are source trees. Each has its command in build/, and its Python extension built by
`setup.py build_ext --inplace`. The first round is a warm-up, and a figure is the others' median.
"""

import argparse
import functools
import multiprocessing
import os
import shutil
import statistics
import sys
import tarfile
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from measure import time_call
from thumbnails import make_inputs

ROUNDS = 7
BATCH = 256


def report(name: str, old: Callable[[], float], new: Callable[[], float]) -> None:
    """Each function runs the job once, and returns its images a second."""
    rates = [(old(), new()) for _ in range(1 + ROUNDS)][1:]
    old_rate, new_rate = map(statistics.median, zip(*rates, strict=True))
    shares = sorted(after / before for before, after in rates)
    print(
        f"{name}: {old_rate:,.0f} then {new_rate:,.0f} images/s, a share of "
        f"{statistics.median(shares):.3f} (from {shares[0]:.3f} to {shares[-1]:.3f})",
        flush=True,
    )


def thumbnail_rate(tree: Path, folders: list[str]) -> float:
    command = [tree / "build/tools/octodct", "thumbnail", "--size", 256, "--parents", "-o", "out"]
    seconds = time_call([*command, *folders]) / 1000
    count = sum(1 for _ in Path("out").rglob("*.jpg"))
    shutil.rmtree("out")
    return count / seconds


def write_shards(folders: list[str]) -> None:
    """Writes a shard for each folder, all with the same samples."""
    Path("label").write_text("0")
    with tarfile.open("samples.tar", "w", format=tarfile.USTAR_FORMAT) as shard:
        for photo in sorted(Path(folders[0]).iterdir()):
            shard.add(photo, photo.name)
            shard.add("label", f"{photo.stem}.cls")
    for folder in folders:
        shutil.copyfile("samples.tar", f"{folder}.tar")


def use_package_of(tree: Path) -> None:
    sys.path.insert(0, str(tree / "python"))


@functools.cache
def make_loader(kind: str, folders: tuple[str, ...]) -> Any:
    # Each build's process imports its own package, after use_package_of().
    import torch

    from octodct.torch import Loader, RandomResizedCrop, TarShards

    samples: Any
    if kind == "files":
        samples = [(str(photo), 0) for folder in folders for photo in Path(folder).iterdir()]
    else:
        samples = TarShards([f"{folder}.tar" for folder in folders])
    device = "cuda" if torch.cuda.is_available() else None
    return Loader(samples, RandomResizedCrop(224), batch_size=BATCH, shuffle=True, device=device)


def epoch_rate(kind: str, folders: tuple[str, ...]) -> float:
    loader, start = make_loader(kind, folders), time.perf_counter()
    return sum(len(labels) for _, labels in loader) / (time.perf_counter() - start)


def loader_rate(process: ProcessPoolExecutor, kind: str, folders: list[str]) -> float:
    return process.submit(epoch_rate, kind, tuple(folders)).result()


def compare_loaders(trees: list[Path], folders: list[str]) -> None:
    write_shards(folders)
    spawn = multiprocessing.get_context("spawn")
    old, new = (ProcessPoolExecutor(1, spawn, use_package_of, (tree,)) for tree in trees)
    with old, new:
        for kind in ("files", "shards"):
            jobs = (functools.partial(loader_rate, each, kind, folders) for each in (old, new))
            report(f"the loader, from {kind}", *jobs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old", metavar="OLD", type=Path)
    parser.add_argument("new", metavar="NEW", type=Path)
    parser.add_argument("photos", metavar="PHOTOS", type=Path, help="a folder of .jpg files")
    parser.add_argument("--files", type=int, default=150_000, help="a quarter go to the loader")
    arguments = parser.parse_args()
    trees, photos = [arguments.old.resolve(), arguments.new.resolve()], arguments.photos.resolve()
    for tree in trees:
        if not any(tree.glob("python/octodct/_core*.so")):
            parser.error(f"{tree} has no Python extension; run setup.py build_ext --inplace there")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        folders = make_inputs(photos, arguments.files)
        report("thumbnails", *(functools.partial(thumbnail_rate, tree, folders) for tree in trees))
        compare_loaders(trees, folders[: max(1, len(folders) // 4)])


if __name__ == "__main__":
    main()
