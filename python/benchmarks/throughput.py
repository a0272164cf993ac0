"""Times JPEG bytes to CUDA tensors and back, beside torchvision and Pillow, and watches memory.

Every figure is the median of several runs of wall-clock time after a warm-up. Each image is parsed
and decoded anew, and the last timed batch is compared with Pillow's pixels afterwards.
"""

import argparse
import io
import os
import statistics
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate, count, cycle, islice, takewhile
from pathlib import Path
from typing import Any

import numpy as np
import PIL
import torch
import torchvision
from PIL import Image
from torch.utils.data import DataLoader, Dataset
from torchvision import transforms
from torchvision.transforms import functional

import octodct
from octodct.torch import Loader, RandomResizedCrop, tensors

BATCH = 256
SIDE = 224
RUNS = 3
ENDLESS = 1 << 40
FLAT_MIB = 32  # Well under one batch of output, or 128 bytes an image over 1,000 batches.


def measure(batches: Iterator[Any], size: int = BATCH, seconds: float = 1) -> tuple[float, Any]:
    """Return images a second, and the last batch. The first run is the warm-up."""
    rates = []
    for _ in range(1 + RUNS):
        start, done = time.perf_counter(), 0
        while time.perf_counter() < start + seconds:
            last = next(batches)
            done += size
        torch.cuda.synchronize()
        rates.append(done / (time.perf_counter() - start))
    return statistics.median(rates[1:]), last


def report(name: str, ours: float, theirs: float, goal: float, identical: bool) -> bool:
    met = identical and ours >= goal * theirs
    print(
        f"{name}: {ours:,.0f} against {theirs:,.0f} images/s, {ours / theirs:.1f} x (goal {goal}), "
        f"{'identical' if identical else 'DIFFERENT'}: {'met' if met else 'NOT MET'}"
    )
    return met


def picture(file: bytes) -> Image.Image:
    return Image.open(io.BytesIO(file)).convert("RGB")


def full_size(files: list[bytes]) -> bool:
    batch = list(islice(cycle(files), BATCH))
    encoded = [torch.frombuffer(bytearray(file), dtype=torch.uint8) for file in batch]
    theirs, _ = measure(torchvision.io.decode_jpeg(encoded, device="cuda") for _ in count())

    with octodct.Decoder("cuda") as decoder:
        stream = decoder.stream(cycle(batch), batch_size=BATCH, format="rgb-planar")
        ours, last = measure(tensors(each.images) for each in stream)
        del stream
        identical = all(
            torch.equal(tensor.cpu(), functional.pil_to_tensor(picture(file)))
            for tensor, file in zip(last, batch, strict=True)
        )
        met = report("full size", ours, theirs, 6, identical)
        show_one_batch(decoder, batch)
    return met


def show_one_batch(decoder: octodct.Decoder, batch: list[bytes]) -> None:
    """Where the time goes when nothing overlaps."""
    moments = []
    for _ in range(50):
        start = time.perf_counter()
        pending = decoder.submit(batch, format="rgb-planar")
        submitted = time.perf_counter()
        result = pending.result()
        finished = time.perf_counter()
        tensors(result.images)
        moments.append((start, submitted, finished, time.perf_counter()))
    submit, wait, wrap = np.median(np.diff(moments), axis=0) * 1e3
    print(
        f"  one batch at a time: {BATCH * 1e3 / (submit + wait + wrap):,.0f} images/s; "
        f"submit {submit:.2f} ms, result {wait:.2f} ms, tensors {wrap:.2f} ms; "
        f"{result.routes.count('device')} of {BATCH} by the device route"
    )


class Repeated(Dataset[tuple[Any, int]]):
    def __init__(self, files: list[bytes], transform: Callable[[bytes], Any] | None = None) -> None:
        self.files = files
        self.transform = transform

    def __len__(self) -> int:
        return ENDLESS

    def __getitem__(self, index: int) -> tuple[Any, int]:
        file = self.files[index % len(self.files)]
        return self.transform(file) if self.transform else file, index


def pillow_rate(files: list[bytes], processes: int) -> float:
    steps = [picture, transforms.RandomResizedCrop(SIDE), transforms.RandomHorizontalFlip()]
    dataset = Repeated(files, transforms.Compose([*steps, transforms.PILToTensor()]))
    batches = iter(DataLoader(dataset, BATCH, num_workers=processes, pin_memory=True))
    # The workers deliver in waves, so only whole waves are timed.
    waves = (
        [images.cuda(non_blocking=True) for images, _ in islice(batches, processes)]
        for _ in count()
    )
    return measure(waves, BATCH * processes)[0]


def random_crop(files: list[bytes]) -> bool:
    processes = len(os.sched_getaffinity(0))
    theirs = pillow_rate(files, processes)

    crop, chosen = RandomResizedCrop(SIDE), {}
    numbers = count()

    def recorded(sizes: Any, rng: np.random.Generator) -> list[octodct.Options]:
        number = next(numbers)
        chosen[number] = crop(sizes, rng)
        chosen.pop(number - 8, None)
        return chosen[number]

    loader = Loader(Repeated(files), recorded, batch_size=BATCH, device="cuda", seed=0)
    ours, (images, indices) = measure(iter(loader))

    identical = True
    boxes = chosen[int(indices[0]) // BATCH]
    for image, index, options in zip(images.cpu(), indices.tolist(), boxes, strict=True):
        assert options["crop"]
        x, y, width, height = options["crop"]
        source = picture(files[index % len(files)])
        expected = functional.resized_crop(source, y, x, height, width, [SIDE, SIDE])
        expected = functional.hflip(expected) if options["mirror"] else expected
        identical &= torch.equal(image, functional.pil_to_tensor(expected))
    return report(f"random crop, beside {processes} processes", ours, theirs, 20, identical)


def encoding(files: list[bytes]) -> bool:
    """Batches of up to 256 MP or 1,024 tensors, as in the C benchmark, to bytes on the host."""
    pictures = list(map(picture, files))
    pixels = accumulate(each.width * each.height for each in islice(cycle(pictures), 1024))
    *_, (length, total) = enumerate(takewhile(lambda total: total <= 256e6, pixels), 1)
    distinct = [functional.pil_to_tensor(each).cuda() for each in pictures]
    batch = [each.clone() for each in islice(cycle(distinct), length)]
    theirs, _ = measure((torchvision.io.encode_jpeg(batch, 90) for _ in count()), length, 0.3)

    with octodct.Decoder("cuda") as decoder, ThreadPoolExecutor(3) as pool:
        alone, _ = measure((decoder.encode(batch) for _ in count()), length, 0.3)
        rounds = (list(pool.map(decoder.encode, [batch] * 12)) for _ in count())
        together, (last, *_) = measure(rounds, 12 * length, 0.3)
    identical = set(last.routes) == {"device"}
    for image, file in zip(pictures, last.images, strict=False):
        image.save(expected := io.BytesIO(), "JPEG", quality=90, comment=b"")
        identical &= file == expected.getvalue()
    ours, shared, peer = (rate * total / length / 1e6 for rate in (alone, together, theirs))
    print(
        f"encoding {length} tensors: {ours:,.0f} MP/s, and {shared:,.0f} from three threads, "
        f"against torchvision's {peer:,.0f}, {'identical' if identical else 'DIFFERENT'}"
    )
    return identical


def used_mib() -> tuple[int, int]:
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    free, total = torch.cuda.mem_get_info()
    return pages * os.sysconf("SC_PAGE_SIZE") >> 20, (total - free) >> 20


def memory(files: list[bytes]) -> bool:
    def decoded() -> Iterator[Any]:
        for batch in octodct.Decoder("cuda").stream(cycle(files), batch_size=BATCH):
            yield tensors(batch.images)[-1]

    def cropped() -> Iterator[Any]:
        crop = RandomResizedCrop(SIDE)
        for images, _ in Loader(Repeated(files), crop, batch_size=BATCH, device="cuda"):
            yield images

    met = True
    for name, source in ("full size", decoded), ("random crop", cropped):
        readings = []
        for number, images in enumerate(islice(source(), 1201)):
            images.max()  # Some work for the consumer, which the pool has to wait for.
            if number >= 200 and number % 200 == 0:
                readings.append(used_mib())
        host, device = zip(*readings, strict=True)
        flat = max(host) - host[0] <= FLAT_MIB and max(device) - device[0] <= FLAT_MIB
        print(
            f"memory over 1,000 batches, {name}: host {host} MiB, device {device} MiB: "
            f"{'flat' if flat else 'NOT FLAT'}"
        )
        met &= flat
    return met


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a folder of .jpg files")
    steps = {step.__name__: step for step in (full_size, random_crop, encoding, memory)}
    parser.add_argument("--only", choices=steps, help="run this step alone")
    arguments = parser.parse_args()
    folder = arguments.folder
    files = [path.read_bytes() for path in sorted(folder.glob("*.jpg"))]
    if not files:
        parser.error(f"there is no .jpg file in {folder}")
    print(
        f"{len(files)} files in batches of {BATCH} on {torch.cuda.get_device_name()}; PyTorch "
        f"{torch.__version__}, torchvision {torchvision.__version__}, Pillow {PIL.__version__}"
    )

    met = True
    for step in [steps[arguments.only]] if arguments.only else steps.values():
        try:
            met &= step(files)
        except Exception:  # The other steps still have something to say.
            traceback.print_exc()
            met = False
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
