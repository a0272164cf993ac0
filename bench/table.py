#!/usr/bin/env python3
"""Runs the table of benchmarks: octodct against nvJPEG, libjpeg-turbo and Pillow.

PHOTOS holds the folders small, medium, large and progressive. Every ratio is a speed-up, so more
is better. Exits with 1 if a row could not be measured or its output was wrong.
"""

import argparse
import fnmatch
import importlib.metadata
import json
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import chart
import encoding
from measure import CORES, Figures, Lab, MeasurementError, make_thumbnails
from row import MPS, SETS, Row, routes

ONE_AT_A_TIME = "--in-flight 1 --batch"
RANDOM_CROPS = "--random-crop --resize 224x224"
FAILURES = (MeasurementError, OSError, ImportError, subprocess.TimeoutExpired)

# The lanes' buffers are still growing in the first short run or two, which a median must outvote.
RUNS = 5
# Short runs vary, so a row that seems slower than its baseline is measured in more pairs.
DOUBTFUL_SHARE = 0.97
PAIRS_IF_IN_DOUBT = 5


def nvjpeg_name(peer: Figures | None) -> str:
    return f"nvJPEG {peer['backend']}:{peer['threads']}:{peer['batch']}" if peer else "nvJPEG"


def against_nvjpeg(
    lab: Lab, files: str, target: float | None, flags: str = "", settings: str = ""
) -> Row:
    ours = lab.to_device(files, flags)
    peer = lab.nvjpeg(files, settings)
    note = f"{ours['share_of_upload_limit']:.0%} of upload {routes(ours)}"
    details = {"octodct": ours, "nvjpeg": peer}
    return Row(
        ours[MPS], peer[MPS] if peer else None, nvjpeg_name(peer), "MP/s", target, note, details
    )


def headline(lab: Lab, files: str, target: float, flags: str = "") -> Row:
    """A row of the chart, which shows libjpeg-turbo too."""
    row = against_nvjpeg(lab, files, target, flags)
    row.details["libjpeg"] = lab.libjpeg(files)
    return row


def batches_of_64(lab: Lab) -> Row:
    """nvJPEG may also split the batch among threads, which then never wait for each other."""
    split = f"{min(CORES, 64)}:{max(1, 64 // CORES)}"
    settings = f"hardware:1:64,gpu:1:64,cpu:{split},phased:{split}"
    return against_nvjpeg(lab, "small", 6, f"{ONE_AT_A_TIME} 64", settings)


def latency(lab: Lab, files: str) -> Row:
    ours = lab.to_device(files, f"{ONE_AT_A_TIME} 1")
    peer = lab.nvjpeg(files)
    theirs = 1000 / peer["images_per_second"] if peer else None
    details = {"octodct": ours, "nvjpeg": peer}
    return Row(
        ours["milliseconds_per_batch"], theirs, nvjpeg_name(peer), "ms", 10, routes(ours), details
    )


def into_host_memory(lab: Lab, files: str) -> Row:
    """The target is five times libjpeg-turbo or 70% of the download limit, whichever is less."""
    lines = lab.bench(files, "lent,limits,stages")
    ordinary = lab.bench(files, "host", share=0.5)["host"]
    lent, peer = lines["lent"], lab.libjpeg(files)
    share = lent["output_bytes_per_second"] / lines["limits"]["download_bytes_per_second"]
    target = min(5, 0.7 / share * lent[MPS] / peer[MPS])
    note = f"{share:.0%} of download, ordinary memory {ordinary[MPS]:,.0f} {routes(lent)}"
    details = {"octodct": lent, "ordinary": ordinary, "limits": lines["limits"], "libjpeg": peer}
    return Row(lent[MPS], peer[MPS], "libjpeg-turbo", "MP/s", target, note, details)


def hybrid_route(lab: Lab) -> Row:
    ours = lab.to_device("progressive", "--route hybrid --batch 96")
    peer, nvjpeg = lab.libjpeg("progressive"), lab.nvjpeg("progressive")
    note = f"nvJPEG {nvjpeg[MPS]:,.0f} " if nvjpeg else ""
    details = {"octodct": ours, "libjpeg": peer, "nvjpeg": nvjpeg}
    return Row(ours[MPS], peer[MPS], "libjpeg-turbo", "MP/s", 1, note + routes(ours), details)


def whole_process(lab: Lab, files: str, target: float, hide_gpu: bool = False) -> Row:
    ours, theirs, peer_name = lab.whole_processes(files, hide_gpu)
    return Row(ours, theirs, peer_name, "ms", target)


def growth(lab: Lab, tenfold: tuple[str, int], single: tuple[str, int]) -> Row:
    """Ten times the work may take eleven times as long. Each pair is a set and a batch size."""
    large, small = (
        lab.bench(files, "device,stages", f"{ONE_AT_A_TIME} {batch}", share=0.3)["device"]
        for files, batch in (tenfold, single)
    )
    note = f"working set {large['device_bytes'] >> 20} + {large['pinned_bytes'] >> 20} MiB pinned"
    details = {"tenfold": large, "single": small}
    return Row(large[MPS], small[MPS], "a tenth of it", "MP/s", 10 / 11, note, details)


def a_tenth(lab: Lab) -> Row:
    """Asked for a tenth of its rate, it should use about a tenth of the processor time."""
    full = lab.to_device("small")
    ours = lab.bench("small", "device", f"--rate {full['images_per_second'] / 10:.0f}")["device"]
    rates = (each["images_per_second"] / each["cores_busy"] for each in (ours, full))
    return Row(next(rates), next(rates), "full rate", "im/s/core", 0.5, "", {"octodct": ours})


def against_full_size(lab: Lab, files: str, flags: str, target: float = 0.6) -> Row:
    ours, full = lab.to_device(files, flags), lab.to_device(files)
    rates = ours["images_per_second"], full["images_per_second"]
    return Row(*rates, "full size", "images/s", target, routes(ours), {"octodct": ours})


def thumbnails(lab: Lab) -> Row:
    pillow = ".".join(importlib.metadata.version("pillow").split(".")[:2])
    flags = f"--fit 256x256 --filter lanczos --pillow {pillow}"
    ours = lab.bench("medium", "host,stages", flags)["host"]
    rates = ours["images_per_second"], lab.on_every_core(make_thumbnails, "medium")
    return Row(*rates, f"Pillow {pillow}", "images/s", 15, routes(ours), {"octodct": ours})


def choice_of_route(lab: Lab, files: str, batch: int) -> Row:
    figures = {
        route: lab.bench(files, "device", f"--route {route} {ONE_AT_A_TIME} {batch}", 0.3)["device"]
        for route in ("auto", "device", "hybrid")
    }
    worse, better = sorted(("device", "hybrid"), key=lambda route: figures[route][MPS])
    note = f"{worse} {figures[worse][MPS]:,.0f}; auto: {routes(figures['auto']) or 'device'}"
    rates = figures["auto"][MPS], figures[better][MPS]
    return Row(*rates, f"{better} route", "MP/s", 0.9, note, figures)


def list_rows() -> dict[str, Callable[[Lab], Row]]:
    rows: dict[str, Callable[[Lab], Row]] = {}
    for files in SETS:
        rows[files] = partial(headline, files=files, target=13 if files == "small" else 15)
    for files in SETS:
        rows[f"threads4-{files}"] = partial(
            against_nvjpeg, files=files, target=8, flags="--threads 4"
        )
    for files in SETS:
        rows[f"borrowed-{files}"] = partial(
            against_nvjpeg, files=files, target=10, flags="--from borrowed --threads 2"
        )
    rows["files"] = partial(
        against_nvjpeg, files="small", target=12, flags="--from files --copies 40000 --threads 8"
    )
    rows["mixed"] = partial(against_nvjpeg, files="mixed", target=10)
    rows["tenth"] = a_tenth
    rows["two-pass"] = partial(against_nvjpeg, files="medium", target=7, flags="--idct two-pass")
    rows["batch64"] = batches_of_64
    for files in ("12mp", "12mp-restarts"):
        rows[f"latency-{files}"] = partial(latency, files=files)
    for files in SETS:
        rows[f"host-{files}"] = partial(into_host_memory, files=files)
    rows["hybrid"] = hybrid_route
    rows["flat"] = partial(against_nvjpeg, files="medium-flat", target=2)
    rows["process-medium"] = partial(whole_process, files="one-medium", target=1 / 1.2)
    rows["process-12mp"] = partial(whole_process, files="12mp", target=1 / 1.2)
    rows["process-folder"] = partial(whole_process, files="all", target=1, hide_gpu=True)
    rows["growth-images"] = partial(growth, tenfold=("small", 10240), single=("small", 1024))
    rows["growth-pixels"] = partial(
        growth, tenfold=("generated-20mp", 16), single=("generated-2mp", 16)
    )
    for files in ("small", "medium"):
        rows[f"half-{files}"] = partial(against_full_size, files=files, flags="--scale 1/2")
        rows[f"crop-{files}"] = partial(against_full_size, files=files, flags=RANDOM_CROPS)
    rows["crop-batch256"] = partial(
        against_full_size,
        files="small",
        flags=f"{RANDOM_CROPS} --batch 256 --in-flight 8",
        target=1,
    )
    rows["thumbnails"] = thumbnails
    by_1024 = "--batch 1024 --in-flight 2"
    rows["progressive"] = partial(headline, files="progressive", target=12, flags=by_1024)
    rows["progressive-small"] = partial(
        against_nvjpeg, files="small-progressive", target=4, flags="--batch 1024"
    )
    rows["progressive-mixed"] = partial(against_nvjpeg, files="small-mixed", target=20)
    for batch in (1, 16, 64, 256):
        rows[f"auto-{batch}"] = partial(choice_of_route, files="progressive", batch=batch)
    for batch in (1, 16, 64, 256):
        rows[f"auto-small-{batch}"] = partial(
            choice_of_route, files="small-progressive", batch=batch
        )
    return rows | encoding.list_rows()


def number(value: float | None) -> str:
    if value is None:
        return "-"
    return f"{value:,.0f}" if value >= 100 else f"{value:.2f}"


def format_row(name: str, row: Row) -> str:
    verdict = {True: "met", False: "SHORT", None: "-"}[row.met]
    cores = row.details.get("octodct", {}).get("cores_busy")
    return (
        f"{name:24}{number(row.ours):>9}{number(row.peer):>9} {row.unit:9}{number(row.ratio):>6}"
        f"{number(row.target):>7} {verdict:6}{number(cores):>6} {row.peer_name}; {row.note}"
    ).rstrip("; ")


def has_stages(row: Row) -> bool:
    return "stages" in row.details.get("octodct", {})


def format_stages(row: Row) -> str:
    figures = row.details.get("octodct", {})
    stages = (f"{s['name']} {s['milliseconds_per_batch']:.2f}" for s in figures["stages"])
    return (
        f"    ms per batch of {figures['batch']}: wall {figures['milliseconds_per_batch']:.2f}, "
        + ", ".join(stages)
    )


def compare(lab: Lab, measure: Callable[[Lab], Row], row: Row, baseline: Path) -> list[float]:
    """Prints and returns the row's speed as a share of another build's, for each pair of runs."""
    old = measure(lab.anew(baseline))
    shares = [row.speed / old.speed]
    while shares[0] < DOUBTFUL_SHARE and len(shares) < PAIRS_IF_IN_DOUBT:
        row, old = measure(lab.anew(lab.command)), measure(lab.anew(baseline))
        shares.append(row.speed / old.speed)
    median = statistics.median(shares)
    print(f"    {median:.3f} of the baseline; pairs: {' '.join(f'{x:.3f}' for x in shares)}")
    if median < DOUBTFUL_SHARE and has_stages(row):
        print(f"{format_stages(row)}\n    the baseline's:\n{format_stages(old)}")
    return shares


def run_row(lab: Lab, name: str, arguments: argparse.Namespace) -> Figures:
    measure = list_rows()[name]
    try:
        row = measure(lab)
    except FAILURES as error:
        print(f"{name:24}FAILED: {str(error)[-700:]}")
        return {"error": str(error)[-700:]}
    figures = vars(row) | {"ratio": row.ratio, "met": row.met}
    print(format_row(name, row))
    if arguments.stages and has_stages(row):
        print(format_stages(row))
    try:
        if arguments.baseline:
            figures["shares_of_baseline"] = compare(lab, measure, row, arguments.baseline)
    except FAILURES as error:
        print(f"    the comparison FAILED: {str(error)[:700]}")
        figures["error"] = str(error)[:700]
    return figures


def run_rows(lab: Lab, names: list[str], arguments: argparse.Namespace) -> Figures:
    """Saves after every row, so that a run that is cut short still leaves its results."""
    results: Figures = {"seconds": lab.seconds, "runs": lab.runs, "flags": lab.flags, "rows": {}}
    start = time.monotonic()
    print(f"{'row':24}{'octodct':>9}{'peer':>9}{'ratio':>16}{'target':>7}{'cores':>13}", flush=True)
    for name in names:
        results["rows"][name] = run_row(lab, name, arguments)
        sys.stdout.flush()
        if arguments.json:
            arguments.json.write_text(json.dumps(results, indent=1) + "\n")
    verdicts = [row.get("met") for row in results["rows"].values()]
    elapsed = time.monotonic() - start
    print(f"{verdicts.count(True)} met, {verdicts.count(False)} short, in {elapsed:.0f} s")
    return results


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"rows: {' '.join(list_rows())}")
    add = parser.add_argument
    add(
        "rows", nargs="*", metavar="ROW", help="names or patterns (default: all but 'auto-small-*')"
    )
    add("--photos", type=Path, help="the folder of photos")
    add("--build", type=Path, default=Path(), help="the build folder (default: the current one)")
    add("--quick", action="store_true", help="one short run a figure, not the median of five")
    add("--seconds", type=float, default=1.0, help="of each of the five runs (default: 1)")
    add("--stages", action="store_true", help="print the time per stage too")
    add("--flags", default="", help="more options for octodct bench: --flags='--device 1'")
    add("--baseline", type=Path, help="another build's command, to give each row's share of it")
    add("--json", type=Path, help="write the results here; without --photos, read them")
    add("--chart", type=Path, help="draw the results in this SVG file")
    arguments = parser.parse_intermixed_args()
    if not arguments.photos and not (arguments.json and arguments.chart):
        parser.error("give --photos to measure, or --json and --chart to draw earlier results")

    names = []
    usual = [name for name in list_rows() if not name.startswith("auto-small-")]
    for pattern in arguments.rows or usual:
        names += fnmatch.filter(list_rows(), pattern) or parser.error(f"no row is {pattern!r}")
    arguments.rows = list(dict.fromkeys(names))
    return arguments


def main() -> int:
    arguments = parse_arguments()
    if arguments.photos:
        seconds, runs = (0.3, 1) if arguments.quick else (arguments.seconds, RUNS)
        folders = arguments.build.resolve(), arguments.photos.resolve()
        with tempfile.TemporaryDirectory() as scratch:
            lab = Lab(*folders, Path(scratch), seconds, runs, shlex.split(arguments.flags))
            results = run_rows(lab, arguments.rows, arguments)
    else:
        results = json.loads(arguments.json.read_text())
    if arguments.chart:
        arguments.chart.write_text(chart.draw(results))
    return int(any("error" in row for row in results["rows"].values()))


if __name__ == "__main__":
    raise SystemExit(main())
