"""Times the loader from files to CUDA tensors: alone beside Pillow, and feeding models.

It copies a folder of photos into a temporary data set, as loose files and as tar shards, which stay
in the page cache. Every figure is the median of several passes after a warm-up.
"""

import argparse
import os
import shutil
import statistics
import tarfile
import tempfile
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import islice, repeat
from pathlib import Path
from typing import Any

import torch
from torch.utils.data import DataLoader, RandomSampler
from torchvision import datasets, models, transforms

from octodct.torch import Loader, RandomResizedCrop, TarShards, image_folder

BATCH = 256
CLASSES = 16
LEAD = 4  # Batches before a part of an epoch is timed, which stands for a long epoch.
NORMALIZE = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
DINO = [(224, (0.4, 1.0))] * 2 + [(96, (0.05, 0.4))] * 8
PROCESSES = len(os.sched_getaffinity(0))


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
        fields = (task / "stat").read_text().rpartition(")")[2].split()
        used[task.name] = (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
    return used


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
        torch.cuda.synchronize()
        before, start, done, own = cpu_seconds(), time.perf_counter(), 0, -time.thread_time()
        for images, labels in islice(remaining, batches if run else 8):
            own += time.thread_time()
            step(images, labels)
            done += len(labels)
            own -= time.thread_time()
        own += time.thread_time()
        torch.cuda.synchronize()
        seconds, after = time.perf_counter() - start, cpu_seconds()
        others = sum(after[task] - before.get(task, 0) for task in after.keys() - old)
        results.append((done / seconds, (own + others) / seconds))
    rates, cores = zip(*results[1:], strict=True)
    return statistics.median(rates), statistics.median(cores)


def pillow_rate(root: Path, crops: list[Any], size: int) -> float:
    flip, to_tensor = transforms.RandomHorizontalFlip(), transforms.PILToTensor()
    dataset = datasets.ImageFolder(root, lambda image: [to_tensor(flip(c(image))) for c in crops])
    sampler = RandomSampler(dataset, replacement=True, num_samples=1 << 30)
    batches = iter(DataLoader(dataset, size, sampler=sampler, num_workers=PROCESSES))
    # The workers deliver in waves. The first two were made ahead, and only whole ones are timed.
    moments = []
    for _ in range(6):
        for views, _ in islice(batches, PROCESSES):
            for view in views:
                view.cuda()
        moments.append(time.perf_counter())
    return 4 * size * PROCESSES / (moments[-1] - moments[1])


def loading(dataset: Any, transform: Any, **more: Any) -> Callable[[], Loader]:
    settings: Any = {"batch_size": BATCH, "shuffle": True, "drop_last": True, "device": "cuda"}
    return partial(Loader, dataset, transform, **settings | more)


def alone(root: Path) -> None:
    loose, shards = image_folder(root / "loose"), TarShards(sorted(root.glob("*.tar")))
    bicubic = transforms.InterpolationMode.BICUBIC
    one = pillow_rate(root / "loose", [transforms.RandomResizedCrop(224)], 64)
    theirs = [transforms.RandomResizedCrop(s, scale, interpolation=bicubic) for s, scale in DINO]
    ten = pillow_rate(root / "loose", theirs, 16)
    crops = [RandomResizedCrop(side, scale=scale, filter="bicubic") for side, scale in DINO]
    for name, make, peer in (
        ("loose files", loading(loose, RandomResizedCrop(224)), one),
        ("tar shards", loading(shards, RandomResizedCrop(224)), one),
        ("DINO's ten crops", loading(loose, crops), ten),
    ):
        rate, cores = measure(make)
        print(
            f"{name}: {rate:,.0f} images/s on {cores:.1f} cores, {rate / peer:.1f} x Pillow's "
            f"{peer:,.0f} on {PROCESSES} processes"
        )


def model_step(name: str, trains: bool) -> Callable[[Any, Any], None]:
    model = models.get_model(name).to("cuda", memory_format=torch.channels_last).train(trains)
    optimizer = torch.optim.SGD(model.parameters(), 0.001, 0.9)

    def step(images: Any, labels: Any) -> None:
        with torch.autocast("cuda", torch.bfloat16), torch.set_grad_enabled(trains):
            loss: Any = torch.nn.functional.cross_entropy(
                model(images), labels.cuda(non_blocking=True)
            )
        if trains:
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()

    return step


def feeding(root: Path) -> None:
    torch.backends.cudnn.benchmark = True
    tensor = {"normalize": NORMALIZE, "dtype": torch.bfloat16, "channels_last": True}
    make = loading(image_folder(root / "loose"), RandomResizedCrop(224), **tensor)
    images, labels = next(iter(make()))
    ready = partial(repeat, (images.clone(), labels))
    for name, trains, batches in (
        ("resnet18", False, 140),
        ("resnet18", True, 80),
        ("resnet50", True, 40),
    ):
        step = model_step(name, trains)
        best, _ = measure(ready, step, batches, runs=2)
        rate, cores = measure(make, step, batches, runs=2)
        print(
            f"{name} {'training' if trains else 'inference'}: {rate:,.0f} images/s, "
            f"{rate / best:.1%} of {best:,.0f} with no loading, on {cores:.2f} cores for loading"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a folder of .jpg files")
    parser.add_argument("--files", type=int, default=40_000, help="the size of the data set")
    arguments = parser.parse_args()
    photos = sorted(arguments.folder.glob("*.jpg"))
    if not photos:
        parser.error(f"there is no .jpg file in {arguments.folder}")
    with tempfile.TemporaryDirectory() as folder:
        write_sets(photos, Path(folder), arguments.files)
        print(f"{arguments.files} files on {torch.cuda.get_device_name()}, {torch.__version__}")
        alone(Path(folder))
        feeding(Path(folder))


if __name__ == "__main__":
    main()
