#!/usr/bin/env python3
"""Times lossless slices and 12-bit photos into device memory, beside libjpeg-turbo 3 and nvJPEG.

Run it in a build folder that was configured with libjpeg-turbo 3. It needs NumPy.
"""

import argparse
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from measure import CORES, Lab, MeasurementError

SIDE = 512
# nvJPEG has no back end for 12-bit files, so the general ones are given their chance.
NVJPEG_SETTINGS = {
    "slices": f"lossless:1:1024,lossless:4:256,lossless:{CORES}:64",
    "photos": f"gpu:{CORES}:12,phased:{CORES}:3",
}


def smooth_noise(rng: np.random.Generator, grain: float) -> Any:
    """Of deviation 1, and blurred over about `grain` pixels."""
    across, down = np.fft.rfftfreq(SIDE), np.fft.fftfreq(SIDE)[:, None]
    blur = np.exp(-2 * (np.pi * grain) ** 2 * (across**2 + down**2))
    noise = np.fft.irfft2(np.fft.rfft2(rng.standard_normal((SIDE, SIDE))) * blur)
    return noise / noise.std()


def ct_slice(number: int, count: int) -> Any:
    """A chest as a scanner stores it: Hounsfield units plus 1024, and 0 outside its round field."""
    rng = np.random.default_rng(number)
    y, x = np.mgrid[-1 : 1 : SIDE * 1j, -1 : 1 : SIDE * 1j]
    warp = 0.01 * smooth_noise(rng, 30)

    def inside(left: float, top: float, wide: float, high: float) -> Any:
        distance = np.hypot((x - left) / wide, (y - top) / high) + warp
        return np.clip((1 - distance) * min(wide, high) * SIDE / 4, 0, 1)  # An edge of two pixels.

    lung = 0.15 + 0.25 * np.sin(np.pi * (number + 0.5) / count)
    vessels = np.clip(smooth_noise(rng, 2) - 1.5, 0, 1)
    ribs = (inside(0, 0, 0.7, 0.52) - inside(0, 0, 0.66, 0.48)) * (
        np.sin(14 * np.arctan2(y, x)) > 0
    )
    units = np.full((SIDE, SIDE), -1000.0)
    for share, tissue in (
        (inside(0, 0, 0.85, 0.65), -100),
        (inside(0, 0, 0.76, 0.57), 45 + 25 * smooth_noise(rng, 8)),
        (inside(-0.35, 0, 0.26, lung) + inside(0.35, 0, 0.26, lung), -850 + 900 * vessels),
        (ribs + inside(0, 0.36, 0.09, 0.1), 600 + 200 * smooth_noise(rng, 2)),
    ):
        units += share * (tissue - units)
    units += 20 * smooth_noise(rng, 0.6)
    return np.clip(units + 1024, 0, 4095) * (np.hypot(x, y) < 1)


def deepened(programs: Path, photo: Path) -> Any:
    """Its samples in 12 bits, with noise in the four that are new."""
    pnm = subprocess.run(
        [programs / "djpeg", "-rgb", photo], capture_output=True, check=True
    ).stdout
    _, size, _, body = pnm.split(b"\n", 3)
    width, height = map(int, size.split())
    samples = np.frombuffer(body, np.uint8).reshape(height, width, 3).astype(np.uint16)
    return samples << 4 | np.random.default_rng(0).integers(0, 16, samples.shape, np.uint16)


def encode(programs: Path, samples: Any, bits: int, flags: str, file: Path) -> None:
    header = f"P{samples.ndim + 3} {samples.shape[1]} {samples.shape[0]} {(1 << bits) - 1}\n"
    command = [programs / "cjpeg", "-precision", str(bits), *flags.split(), "-outfile", file]
    pnm = header.encode() + samples.astype(">u2").tobytes()
    subprocess.run(list(map(str, command)), input=pnm, check=True)


def make_files(programs: Path, photos: list[Path], slices: int, folder: Path) -> None:
    def make_slice(number: int) -> None:
        file = folder / "slices" / f"{number}.jpg"
        encode(programs, ct_slice(number, slices), 16, "-lossless 1", file)

    def make_photo(photo: Path) -> None:
        encode(
            programs, deepened(programs, photo), 12, "-quality 90", folder / "photos" / photo.name
        )

    for name in NVJPEG_SETTINGS:
        (folder / name).mkdir()
    with ThreadPoolExecutor(CORES) as threads:
        list(threads.map(make_slice, range(slices)))
        list(threads.map(make_photo, photos))


def report(lab: Lab, name: str) -> None:
    ours = lab.to_device(name)
    speed = ours["megapixels_per_second"]
    if ours["routes"]["hybrid"] or ours["routes"]["host"]:
        raise MeasurementError(f"{name}: not all took the device route: {ours['routes']}")
    stages = (f"{each['name']} {each['milliseconds_per_batch']:.2f}" for each in ours["stages"])
    print(
        f"{name}: {speed:,.0f} MP/s, {ours['images_per_second']:,.0f} images/s, "
        f"{8e-6 * ours['input_bytes_per_second'] / speed:.1f} bits a pixel, "
        f"{ours['cores_busy']:.1f} cores busy, "
        f"{ours['share_of_upload_limit']:.0%} of the upload limit\n"
        f"  ms a batch of {ours['batch']}: {', '.join(stages)}",
        flush=True,
    )
    peer = lab.libjpeg(name)["megapixels_per_second"]
    print(f"  libjpeg-turbo on {CORES} threads: {peer:,.0f} MP/s, ratio {speed / peer:.1f}")
    try:
        best = lab.nvjpeg(name, NVJPEG_SETTINGS[name])
    except (MeasurementError, subprocess.TimeoutExpired) as error:
        print(f"  {error}", flush=True)
        return
    if best:
        peer, setting = best["megapixels_per_second"], "{backend}:{threads}:{batch}".format(**best)
        print(f"  nvJPEG as {setting}: {peer:,.0f} MP/s, ratio {speed / peer:.1f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder with cjpeg and djpeg 3")
    parser.add_argument("photos", type=Path, help="a folder of .jpg files")
    parser.add_argument("--slices", type=int, default=64, help="in the series")
    parser.add_argument("--seconds", type=float, default=1, help="of a run")
    parser.add_argument("--runs", type=int, default=3, help="to take the median of")
    parser.add_argument("--flags", default="", help="more for `octodct bench`")
    given = parser.parse_args()
    failures = []
    with tempfile.TemporaryDirectory() as scratch:
        folder, flags = Path(scratch), ["--color=auto", "--route=device", *given.flags.split()]
        make_files(given.programs, sorted(given.photos.glob("*.jpg")), given.slices, folder)
        lab = Lab(Path.cwd(), folder, folder, given.seconds, given.runs, flags)
        for name in NVJPEG_SETTINGS:
            try:
                report(lab, name)
            except MeasurementError as error:
                failures.append(f"{name}: {error}")
    if failures:
        raise SystemExit("\n".join(failures))


if __name__ == "__main__":
    main()
