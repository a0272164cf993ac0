#!/usr/bin/env python3
"""Tests verify, bench, selftest, tune and the table of benchmarks. Run it in the build folder.

Nothing here depends on how fast anything is.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

BUILD = Path.cwd()
TABLE = Path(__file__).resolve().parents[2] / "bench" / "table.py"
BRIEFLY = ("--seconds", "0.01", "--runs", "1", "--batch", "3")
PEAK_KIB = """import resource, subprocess, sys
subprocess.run(sys.argv[1:])
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


class Case(unittest.TestCase):
    """Runs with no saved tuning, beside a folder with a baseline and a progressive photo."""

    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)
        self.env = os.environ | {
            "XDG_CONFIG_HOME": str(self.folder / "config"),
            "PYTHONDONTWRITEBYTECODE": "1",
        }
        (self.folder / "in").mkdir()
        self.call(BUILD / "bench/jpeg-tool", "photo", "67x45", "in/a.jpg")
        self.call(BUILD / "bench/jpeg-tool", "progressive", "in/a.jpg", "in/b.jpg")

    def call(self, *command, code=0):
        done = subprocess.run(
            command, cwd=self.folder, env=self.env, capture_output=True, text=True
        )
        self.assertEqual(done.returncode, code, done.stdout + done.stderr)
        return done

    def octodct(self, *arguments, fault=None, code=0):
        faulty = (BUILD / "tests/diagnostics/faulty-diagnostics", fault)
        return self.call(*(faulty if fault else [BUILD / "tools/octodct"]), *arguments, code=code)

    def lines(self, *arguments, **how):
        output = self.octodct(*arguments, "--json", **how).stdout
        return [json.loads(line) for line in output.splitlines()]

    def hide_drivers(self):
        (self.folder / "vendors").mkdir()
        self.env["OCL_ICD_VENDORS"] = str(self.folder / "vendors")
        self.env.pop("OCL_ICD_FILENAMES", None)
        self.env.pop("OCTODCT_DEVICE", None)


class Verify(Case):
    def test_counts_identical_files_by_route(self):
        for route, counts in (("device", "2 device, 0 hybrid"), ("hybrid", "0 device, 2 hybrid")):
            summary = self.octodct("verify", "--route", route, "in").stdout
            self.assertRegex(summary, f"^2 of 2 files identical .*: {counts}, 0 host\n$")

    def test_takes_the_options_of_decode(self):
        for options in (
            "--idct two-pass --color ycbcr-planes",
            "--idct fused --color bgra --no-smooth",
            "--scale 5/8 --orient --crop 30x20+3+1 --fit 16x16 --filter lanczos --mirror",
        ):
            lines = self.lines("verify", *options.split(), "in")
            outcomes = [(line["identical"], line["status"], line["route"]) for line in lines]
            self.assertEqual(outcomes, [(True, "ok", "device")] * 2)

    def test_goes_on_past_one_group_of_files(self):
        lines = self.lines("verify", *["in/a.jpg"] * 300)
        self.assertEqual([line["identical"] for line in lines], [True] * 300)

    def test_a_shared_warning_or_refusal_is_agreement(self):
        (self.folder / "in/cut.jpg").write_bytes((self.folder / "in/a.jpg").read_bytes()[:-100])
        (self.folder / "in/text.jpg").write_text("no picture")
        outcomes = [(line["identical"], line["status"]) for line in self.lines("verify", "in")]
        self.assertEqual(outcomes[2:], [(True, "warning"), (True, "error")])
        remarks = self.octodct("verify", "in").stderr
        self.assertIn("in/text.jpg: refused by both: not a JPEG", remarks)

    def test_fails_on_one_wrong_bit_and_names_the_sample(self):
        done = self.octodct("verify", "in/a.jpg", fault="last-sample", code=1)
        self.assertIn("in/a.jpg: x 66, y 44, channel 2 is", done.stderr)
        self.assertIn("0 of 1 files identical", done.stdout)

    def test_fails_on_a_warning_that_libjpeg_does_not_give(self):
        [line] = self.lines("verify", "in/a.jpg", fault="false-warning", code=1)
        self.assertFalse(line["identical"])
        self.assertIn("a warning", line["message"])

    def test_fails_if_nothing_ran_through_opencl(self):
        for done in (
            self.octodct("verify", "in", fault="fallback", code=1),
            self.octodct("verify", "--color", "cmyk", "in", code=1),
        ):
            self.assertIn("no file ran through OpenCL", done.stderr)

    def test_passes_on_the_host_if_that_was_asked_for(self):
        [line] = self.lines("verify", "--route", "host", "in/a.jpg")
        self.assertEqual((line["identical"], line["route"]), (True, "host"))

    def test_fails_if_the_device_failed_on_the_way(self):
        done = self.octodct("verify", "in", fault="given-up", code=1)
        self.assertIn("the device was lost", done.stderr)

    def test_fails_on_a_file_that_it_could_not_compare(self):
        lines = self.lines("verify", "missing.jpg", "in/a.jpg", code=1)
        self.assertEqual([line["identical"] for line in lines], [False, True])
        [line] = self.lines("verify", "--max-pixels", "100", "in/a.jpg", code=1)
        self.assertFalse(line["identical"])

    def test_does_not_decode_a_huge_file_whose_header_strict_refuses(self):
        data = (self.folder / "in/a.jpg").read_bytes()
        at = data.index(b"\xff\xc0")
        size = (30000).to_bytes(2, "big") * 2
        huge = data[:at] + b"stray" + data[at : at + 5] + size + data[at + 9 :]
        (self.folder / "huge.jpg").write_bytes(huge)
        command = (BUILD / "tools/octodct", "verify", "--strict", "--route", "host", "huge.jpg")
        done = self.call(sys.executable, "-c", PEAK_KIB, *command)
        self.assertIn("huge.jpg: refused by both", done.stderr)
        self.assertLess(int(done.stdout.split()[-1]), 1 << 20)

    def test_fails_on_a_file_that_the_options_do_not_fit(self):
        self.call(BUILD / "bench/jpeg-tool", "photo", "16x16", "in/small.jpg")
        lines = self.lines("verify", "--crop", "20x20+0+0", "in", code=1)
        self.assertEqual([line["identical"] for line in lines], [True, True, False])
        self.assertIn("16x16", lines[2]["message"])


class Bench(Case):
    def test_reports_every_measure(self):
        lines = self.lines("bench", "--route", "device", *BRIEFLY, "in")
        measures = [line["measure"] for line in lines]
        self.assertEqual(measures, ["limits", "device", "lent", "host", "libjpeg"])
        self.assertGreater(lines[0]["upload_bytes_per_second"], 0)
        for line in lines[1:]:
            images = line["images_per_second"]
            self.assertAlmostEqual(line["megapixels_per_second"] * 1e6 / images, 67 * 45, delta=1)
            self.assertAlmostEqual(line["output_bytes_per_second"] / images, 67 * 45 * 3, delta=1)
        for line in lines[1:4]:
            self.assertTrue(line["identical"])
            self.assertGreaterEqual(line["routes"]["device"], 3 * 3)
            self.assertEqual(line["routes"]["hybrid"] + line["routes"]["host"], 0)
            self.assertEqual({stage["on_device"] for stage in line["stages"]}, {False, True})

    def test_verifies_random_crops(self):
        crops = ("--random-crop", "--resize", "20x20")
        report = self.octodct("bench", "--route", "device", *crops, *BRIEFLY, "in").stdout
        self.assertEqual(report.count("0 hybrid, 0 host; output identical to libjpeg-turbo"), 3)

    def test_fails_on_wrong_output_in_any_destination(self):
        measures = ("--measure", "device,lent,host")
        lines = self.lines("bench", *measures, *BRIEFLY, "in", fault="mirrored", code=1)
        self.assertEqual([line["identical"] for line in lines], [False] * 3)

    def test_gives_no_figure_once_the_device_has_failed(self):
        arguments = ("--json", "--measure", "lent", *BRIEFLY, "in")
        done = self.octodct("bench", *arguments, fault="given-up", code=1)
        self.assertIn("the device was lost", done.stderr)
        self.assertEqual(done.stdout, "")

    def test_works_without_a_driver_unless_asked_for_the_device(self):
        self.hide_drivers()
        lines = self.lines("bench", *BRIEFLY, "in")
        self.assertEqual([line["measure"] for line in lines], ["lent", "host", "libjpeg"])
        self.octodct("bench", "--measure", "device", "in", code=1)

    def test_names_what_is_wrong(self):
        for arguments, cause in (
            ("--measure gpu in", "'gpu'"),
            ("--measure stages in", "stages go with"),
            ("--seconds nan in", "'nan'"),
            ("--random-crop in", "--resize"),
            ("in missing.jpg", "missing.jpg"),
        ):
            self.assertIn(cause, self.octodct("bench", *arguments.split(), code=1).stderr)

    def test_refuses_a_file_beyond_a_limit_before_any_measure(self):
        for limit, name in (("--max-pixels", "in/a.jpg"), ("--max-scans", "in/b.jpg")):
            for measure in ("limits,device", "libjpeg"):
                done = self.octodct("bench", limit, "2", "--measure", measure, "in", code=1)
                self.assertRegex(done.stderr, f"{name}: .*{limit}")
                self.assertEqual(done.stdout, "")


class Encoding(Case):
    QUICK = (*BRIEFLY, "--route", "device")

    def test_verify_compares_whole_files(self):
        for settings in ("90", "35,411,optimize,restart", "100,444,progressive"):
            lines = self.lines("verify", "--encode", settings, "--fit", "40x40", "in")
            outcomes = [(line["identical"], line["route"]) for line in lines]
            self.assertEqual(outcomes, [(True, "device")] * 2)
        done = self.octodct("verify", "--encode", "90", "in/a.jpg", fault="last-sample", code=1)
        self.assertRegex(done.stderr, "in/a.jpg: the file .* differs")

    def test_bench_times_files_and_pixels(self):
        for place in ("memory", "pixels", "device-pixels"):
            flags = ("--encode", "80", "--from", place, "--measure", "lent,host,libjpeg")
            *ours, peer = self.lines("bench", *self.QUICK, *flags, "in")
            for line in ours:
                self.assertTrue(line["identical"])
                self.assertEqual(line["routes"]["host"] + line["routes"]["hybrid"], 0)
                self.assertAlmostEqual(
                    line["output_bytes_per_second"] / line["images_per_second"],
                    peer["output_bytes_per_second"] / peer["images_per_second"],
                    delta=1,
                )

    def test_bench_fails_on_a_wrong_file(self):
        flags = ("--encode", "80", "--measure", "lent")
        done = self.octodct("bench", *self.QUICK, *flags, "in", fault="mirrored", code=1)
        self.assertIn("differs from libjpeg-turbo's", done.stderr)

    def test_bench_refuses_what_cannot_be_timed(self):
        for flags, cause in (
            ("--from pixels", "needs --encode"),
            ("--encode 90 --measure device", "lent or host"),
            ("--encode 90,fast", "progressive"),
        ):
            self.assertIn(cause, self.octodct("bench", *flags.split(), "in", code=1).stderr)


class Selftest(Case):
    def test_passes_and_describes_the_device(self):
        facts, *checks = self.lines("selftest")
        for fact in ("octodct", "libjpeg", "device", "platform", "driver", "limits", "tuning"):
            self.assertTrue(facts[fact])
        self.assertEqual([check["passed"] for check in checks], [True] * 24)

    def test_fails_on_a_wrong_bit_and_on_a_fallback(self):
        for fault, cause in (("last-sample", "libjpeg-turbo gives"), ("fallback", "host route")):
            _, *checks = self.lines("selftest", fault=fault, code=1)
            del checks[11]  # A wrong bit is put only into host memory.
            self.assertEqual([cause in check["message"] for check in checks[:13]], [True] * 13)
            self.assertEqual([check["passed"] for check in checks[14:]], [False] * 9)

    def test_fails_on_a_wrong_image_in_a_shared_buffer(self):
        _, *checks = self.lines("selftest", fault="mirrored", code=1)
        self.assertEqual(checks[11]["check"], "queues sharing a buffer")
        self.assertIn("libjpeg-turbo gives", checks[11]["message"])

    def test_describes_a_device_that_cannot_start(self):
        done = self.octodct("selftest", "--json", fault="no-start", code=1)
        facts = json.loads(done.stdout)
        self.assertIn(f" on {facts['device']}: ", self.octodct("verify", "in").stdout)
        self.assertIn("the kernels do not build", done.stderr)

    def test_takes_the_device_from_the_environment(self):
        self.env["OCTODCT_DEVICE"] = "no such device"
        done = self.octodct("selftest", code=1)
        self.assertIn('matches "no such device"', done.stderr)
        self.assertEqual(done.stdout, "")

    def test_says_what_to_install_without_a_driver(self):
        self.hide_drivers()
        self.assertIn("install", self.octodct("selftest", code=1).stderr.lower())


class Tune(Case):
    def test_saves_a_tuning_that_is_no_slower_and_that_the_library_loads(self):
        [first] = self.lines("tune", "--seconds", "1")
        speeds = [first[side]["megapixels_per_second"] for side in ("before", "after")]
        self.assertTrue(0 < speeds[0] <= speeds[1])
        self.assertEqual(first["discarded"], 0)
        saved = Path(first["file"])
        self.assertTrue(saved.is_relative_to(self.folder / "config"))
        [again] = self.lines("tune", "--seconds", "1")
        self.assertEqual(again["before"]["tuning"], first["after"]["tuning"])

        header = saved.read_text().splitlines()[:2]
        saved.write_text("\n".join([*header, "chunk_kib 2048\n"]))
        self.assertIn("chunk_kib 2048", self.octodct("selftest").stdout)
        [second] = self.lines("tune", "--seconds", "1")
        self.assertEqual(second["before"]["tuning"]["chunk_kib"], 2048)

    def test_learns_at_once_that_it_cannot_save(self):
        self.env["XDG_CONFIG_HOME"] = "/dev/null"
        self.assertIn("cannot write", self.octodct("tune", "--seconds", "3600", code=1).stderr)

    def test_discards_candidates_whose_bytes_differ(self):
        [line] = self.lines("tune", "--seconds", "1", fault="mirrored-tuned")
        self.assertGreater(line["tried"], 0)
        self.assertEqual(line["discarded"], line["tried"])
        self.assertEqual(line["after"]["tuning"], line["before"]["tuning"])

    def test_saves_nothing_for_a_device_that_is_always_wrong(self):
        done = self.octodct("tune", "--seconds", "1", fault="mirrored", code=1)
        self.assertIn("nothing was saved", done.stderr)
        self.assertFalse((self.folder / "config").exists())


class Table(Case):
    def test_goes_on_after_a_failing_row_and_draws_the_rest(self):
        (self.folder / "in").rename(self.folder / "medium")
        # A build folder without the nvJPEG peer, which would need an NVIDIA GPU.
        (self.folder / "tools").symlink_to(BUILD / "tools")
        (self.folder / "bench").mkdir()
        (self.folder / "bench/jpeg-tool").symlink_to(BUILD / "bench/jpeg-tool")
        options = ("--quick", "--photos", ".", "--flags=--batch 2")
        outputs = ("--json", "results.json", "--chart", "chart.svg")
        rows = ("small", "medium", "process-medium")
        self.call(sys.executable, TABLE, *options, *outputs, *rows, code=1)

        results = json.loads((self.folder / "results.json").read_text())["rows"]
        self.assertIn("holds no .jpg files", results["small"]["error"])
        process = results["process-medium"]
        self.assertEqual(process["ratio"], process["peer"] / process["ours"])
        labels = list(ElementTree.parse(self.folder / "chart.svg").getroot().itertext())
        self.assertIn(f"{results['medium']['ours']:,.0f}", labels)


if __name__ == "__main__":
    unittest.main()
