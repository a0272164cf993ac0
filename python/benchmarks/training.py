"""Times the loader on the usual training recipes, beside the same transforms on Pillow's images.

It copies a folder of photos into a temporary data set, as loose files and as tar shards, which stay
in the page cache. Both sides take the same transform objects and deliver the same tensors, to the
GPU if there is one. Our figures are medians of several passes after a warm-up.
"""

import argparse
import os
import shutil
import statistics
import tarfile
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import cycle, islice, repeat
from pathlib import Path
from typing import Any

import numpy as np
import timm
import torch
from timm.data.transforms_factory import create_transform
from torch.utils.data import DataLoader, RandomSampler
from torchvision import datasets, transforms

import octodct
from octodct.torch import (
    GaussianBlur,
    Loader,
    RandomResizedCrop,
    Solarization,
    TarShards,
    image_folder,
)

CLASSES = 16
LEAD = 4  # Batches before a part of an epoch is timed, which stands for a long epoch.
PROCESSES = len(os.sched_getaffinity(0))
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"

FLIP = transforms.RandomHorizontalFlip()
NORMALIZE = (
    transforms.ToTensor(),
    transforms.Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225)),
)
CROP = transforms.Compose([transforms.RandomResizedCrop(224), FLIP, transforms.PILToTensor()])
DEIT = create_transform(
    224,
    is_training=True,
    auto_augment="rand-m9-mstd0.5-inc1",
    interpolation="bicubic",
    re_prob=0.25,
    re_mode="pixel",
)
TRIVIAL = transforms.Compose(
    [
        transforms.RandomResizedCrop(224),
        FLIP,
        transforms.TrivialAugmentWide(interpolation=transforms.InterpolationMode.BILINEAR),
        *NORMALIZE,
        transforms.RandomErasing(0.1),
    ]
)


def dino_view(side: int, scale: tuple[float, float], *more: Any) -> Any:
    bicubic = transforms.InterpolationMode.BICUBIC
    crop = transforms.RandomResizedCrop(side, scale, interpolation=bicubic)
    jitter = transforms.RandomApply([transforms.ColorJitter(0.4, 0.4, 0.2, 0.1)], 0.8)
    gray = transforms.RandomGrayscale(0.2)
    return transforms.Compose([crop, FLIP, jitter, gray, *more, *NORMALIZE])


DINO = [
    dino_view(224, (0.4, 1.0), GaussianBlur(1.0)),
    dino_view(224, (0.4, 1.0), GaussianBlur(0.1), Solarization(0.2)),
    *[dino_view(96, (0.05, 0.4), GaussianBlur(0.5))] * 8,
]


def write_class(photos: list[Path], root: Path, count: int, number: int) -> None:
    folder = root / "loose" / str(number)
    folder.mkdir(parents=True)
    (label := root / f"{number}.cls").write_text(str(number))
    with tarfile.open(root / f"{number}.tar", "w", format=tarfile.USTAR_FORMAT) as shard:
        shard.copybufsize = 1 << 20  # type: ignore[attr-defined]
        for index in range(count // CLASSES):
            photo = photos[(index * CLASSES + number) % len(photos)]
            shard.add(shutil.copyfile(photo, folder / f"{index}.jpg"), f"{index}.jpg")
            shard.add(label, f"{index}.cls")


def write_sets(photos: list[Path], root: Path, count: int) -> None:
    with ProcessPoolExecutor() as pool:
        list(pool.map(partial(write_class, photos, root, count), range(CLASSES)))


def cpu_seconds() -> dict[str, float]:
    """Return what each thread has used."""
    used = {}
    for task in Path("/proc/self/task").iterdir():
        with suppress(FileNotFoundError, ProcessLookupError):  # The thread has just ended.
            fields = (task / "stat").read_text().rpartition(")")[2].split()
            used[task.name] = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
    return used


def synchronize() -> None:
    if DEVICE == "cuda":
        torch.cuda.synchronize()


def measure(
    make: Callable[[], Iterable[Any]],
    step: Callable[[Any, Any], object] = lambda images, labels: None,
    batches: int | None = None,
    runs: int = 3,
) -> tuple[float, float]:
    """Return images a second, and the cores for loading: new threads, and this one in next()."""
    old, source, results = cpu_seconds().keys(), make(), []
    for run in range(1 + runs):
        remaining = iter(source)
        for images, labels in islice(remaining, LEAD if batches else 0):
            step(images, labels)
        synchronize()
        before, start, done, own = cpu_seconds(), time.perf_counter(), 0, -time.thread_time()
        for images, labels in islice(remaining, batches if run else 8):
            own += time.thread_time()
            step(images, labels)
            done += len(labels)
            own -= time.thread_time()
        own += time.thread_time()
        synchronize()
        seconds, after = time.perf_counter() - start, cpu_seconds()
        others = sum(after[task] - before.get(task, 0) for task in after.keys() - old)
        results.append((done / seconds, (own + others) / seconds))
    rates, cores = zip(*results[1:], strict=True)
    return statistics.median(rates), statistics.median(cores)


def pillow_rate(root: Path, views: list[Any], size: int, device: str = DEVICE) -> float:
    dataset = datasets.ImageFolder(root / "loose", lambda image: [view(image) for view in views])
    sampler = RandomSampler(dataset, replacement=True, num_samples=1 << 30)
    settings: Any = {"num_workers": PROCESSES, "multiprocessing_context": "fork"}
    batches = iter(DataLoader(dataset, size, sampler=sampler, **settings))
    # The workers deliver in waves. The first two were made ahead, and only whole ones are timed.
    moments = []
    for _ in range(8):
        for stacks, _ in islice(batches, PROCESSES):
            for stack in stacks:
                stack.to(device)
        moments.append(time.perf_counter())
    return 6 * size * PROCESSES / (moments[-1] - moments[1])


def loading(dataset: Any, transform: Any, batch: int, **more: Any) -> Callable[[], Loader]:
    settings: Any = {"batch_size": batch, "shuffle": True, "drop_last": True, "device": DEVICE}
    return partial(Loader, dataset, transform, **settings | more)


def decoding(photos: list[Path], count: int, batch: int) -> Callable[[], Iterable[Any]]:
    """Random crops of files in memory, which are drawn within the time too."""
    files = [photo.read_bytes() for photo in photos]
    sizes = np.array([(info.width, info.height) for info in map(octodct.probe, files)])
    crop, rng = RandomResizedCrop(224), np.random.default_rng(0)

    class Epoch:
        def __init__(self) -> None:
            self.decoder = octodct.Decoder("cuda" if DEVICE == "cuda" else None)

        def __iter__(self) -> Iterator[Any]:
            crops = (options for _ in repeat(None) for options in crop(sizes, rng))
            settings: Any = {"batch_size": batch, "stack": True, "format": "rgb-planar"}
            sources = list(islice(cycle(files), count))
            for done in self.decoder.stream(sources, per_image=crops, **settings):
                yield done.images, done.routes

    return Epoch


def alone(root: Path, photos: list[Path], batch: int) -> None:
    loose, shards = image_folder(root / "loose"), TarShards(sorted(root.glob("*.tar")))
    size = max(batch // 8, 1)  # Larger batches of floats would fill the workers' shared memory.

    def report(name: str, make: Callable[[], Iterable[Any]], peer: float, **how: Any) -> None:
        rate, cores = measure(make, **how)
        print(
            f"| {name} | {rate:,.0f} | {cores:.1f} | {peer:,.0f} | {rate / peer:.1f} |", flush=True
        )

    def without_gpu() -> Loader:
        return loading(loose, DEIT, batch, device=None, decoder=octodct.Decoder(route="host"))()

    print(f"| recipe | images a second | cores | Pillow on {PROCESSES} processes | ratio |")
    print("|---|--:|--:|--:|--:|")
    crops = pillow_rate(root, [CROP], 2 * size)
    report("crop and flip", loading(loose, CROP, batch), crops)
    report("the same from tar shards", loading(shards, CROP, batch), crops)
    report("`Decoder`, random crops from memory", decoding(photos, len(loose), batch), crops)
    report("timm's DeiT recipe", loading(loose, DEIT, batch), pillow_rate(root, [DEIT], size))
    report("TrivialAugmentWide", loading(loose, TRIVIAL, batch), pillow_rate(root, [TRIVIAL], size))
    views = pillow_rate(root, DINO, max(size // 4, 1))
    report("DINO's ten views", loading(loose, DINO, batch), views, runs=2)
    on_host = pillow_rate(root, [DEIT], size, "cpu")
    report("DeiT with no GPU", without_gpu, on_host, batches=24, runs=2)


def feeding(root: Path, name: str, batch: int, batches: int) -> None:
    """Train a model of timm's on the DeiT recipe, and then on one batch over and over."""
    torch.backends.cudnn.benchmark = True
    model = timm.create_model(name).to(DEVICE, memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimizer = torch.optim.AdamW(model.parameters(), 1e-4, fused=True)

    def step(images: Any, labels: Any) -> None:
        with torch.autocast(DEVICE, torch.bfloat16):
            loss: Any = torch.nn.functional.cross_entropy(
                model(images), labels.to(DEVICE, non_blocking=True)
            )
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()

    tensor = {"dtype": torch.bfloat16, "channels_last": True}
    make = loading(image_folder(root / "loose"), DEIT, batch, **tensor)
    images, labels = next(iter(make()))
    rate, cores = measure(make, step, batches, runs=2)
    best, _ = measure(partial(repeat, (images.clone(), labels)), step, batches, runs=2)
    print(
        f"{name} training on the DeiT recipe: {rate:,.0f} images a second, {rate / best:.1%} of "
        f"{best:,.0f} with no loading, on {cores:.2f} cores for loading"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a folder of .jpg files")
    parser.add_argument("--files", type=int, default=40_000, help="the size of the data set")
    parser.add_argument("--batch-size", type=int, default=256)
    parser.add_argument("--models", nargs="*", default=["vit_small_patch16_224"], help="of timm")
    parser.add_argument("--steps", type=int, default=48, help="of each pass of a model")
    arguments = parser.parse_args()
    photos = sorted(arguments.folder.glob("*.jpg"))
    if not photos:
        parser.error(f"there is no .jpg file in {arguments.folder}")
    with tempfile.TemporaryDirectory() as folder:
        write_sets(photos, Path(folder), arguments.files)
        machine = torch.cuda.get_device_name() if DEVICE == "cuda" else "the host"
        print(f"{arguments.files} files on {machine}, with PyTorch {torch.__version__}")
        alone(Path(folder), photos, arguments.batch_size)
        for name in arguments.models:
            feeding(Path(folder), name, arguments.batch_size, arguments.steps)


if __name__ == "__main__":
    main()
