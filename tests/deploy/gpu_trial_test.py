"""The GPU trial's script: on the CUDA emulator, and with programs that fail, hang or babble."""

import json
import os
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

from programs import BUILD, PATIENCE_S, Background, poll, run

SOLVERS = "wind river ripples ocean liquid gas sph mpm surface deform".split()
TOOLS = ["memcheck", "racecheck", "initcheck"]


class TrialTest(unittest.TestCase):
    """Lays the archive out, with links in place of its programs."""

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.root = self.folder / "an archive"
        install = ["--install", BUILD, "--prefix", self.root, "--component", "gpu-trial"]
        run(os.environ.get("CMAKE", "cmake"), *install)
        for name in "bin", "toolkit/bin":
            (self.root / name).mkdir(parents=True)
        self.link("leeward", BUILD / "bin/leeward")
        self.link("leeward-trial-report", BUILD / "bin/leeward-trial-report")
        self.out = self.folder / "out"
        # No toolkit of the machine's own.
        self.env = {"PATH": "/usr/bin:/bin", "OUT": self.out, "CUDA_HOME": self.root / "toolkit"}

    def link(self, name, program):
        (self.root / "bin" / name).symlink_to(program)

    def fake(self, path, script):
        (self.root / path).write_text(f"#!/bin/sh\n{script}\n")
        (self.root / path).chmod(0o755)

    def trial(self, *arguments, code, **variables):
        result = subprocess.run(
            [self.root / "gpu-trial", *arguments],
            capture_output=True,
            text=True,
            errors="replace",
            timeout=4 * PATIENCE_S,
            env=self.env | variables,
        )
        self.assertEqual(result.returncode, code, result.stdout + result.stderr)
        self.assertEqual({f.name for f in self.out.iterdir()}, {"gpu-trial.json", "gpu-trial.log"})
        self.printed = result.stdout
        return self.report()

    def report(self):
        return json.loads((self.out / "gpu-trial.json").read_text())

    @staticmethod
    def statuses(report):
        return {name: step["status"] for name, step in report["steps"].items()}


class EmulatedTest(TrialTest):
    def setUp(self):
        super().setUp()
        for name in "leeward-server", "leeward-bench":
            self.link(name, BUILD / f"tests/bin/{name}-emulated")
        self.env["LEEWARD_EMULATOR_CHECKS"] = "off"

    def test_every_step_passes_and_has_its_figures(self):
        # A variable of the user's is not to reach the programs.
        report = self.trial("--small", "--step-seconds", "200", code=0, LEEWARD_KEYS="/missing")
        self.assertEqual(report["verdict"], "passed")
        others = {
            name: status for name, status in self.statuses(report).items() if status != "passed"
        }
        self.assertEqual(others, dict.fromkeys(TOOLS, "skipped"))
        self.assertGreater(report["card"]["total_bytes"], 0)
        self.assertEqual(report["selftest"]["skipped"], [])
        for key in "back_to_back_us", "in_a_sequence_us", "with_a_wait_us":
            self.assertGreater(report["launch"][key], 0)
        self.assertEqual(list(report["solvers"]), SOLVERS)
        for name, solver in report["solvers"].items():
            self.assertGreater(solver["times_one_core"], 0, name)
            if name != "deform":
                self.assertGreater(solver["cuda"]["roofline_fraction"], 0, name)
        self.assertRegex(report["demo"]["device"], "^cuda")
        self.assertEqual(report["load"]["clients_connected"], 2)
        for name, mark in report["marks"].items():
            self.assertGreater(mark["value"], 0, name)
            self.assertIsNone(mark["met"])

    def test_without_cufft_the_ocean_is_skipped(self):
        report = self.trial("--small", "ocean", code=0, LEEWARD_EMULATOR_LACKS="cufft")
        expected = {"card": "passed", "ocean-cuda": "skipped", "ocean-cpu": "passed"}
        self.assertEqual(self.statuses(report), expected)
        self.assertRegex(self.printed, "ocean-cuda: skipped: libcufft")

    def test_an_old_driver_is_named_and_nothing_is_tried(self):
        report = self.trial(code=1, LEEWARD_EMULATOR_LACKS="new-driver")
        self.assertEqual((report["verdict"], report["card"]["cause"]), ("no_gpu", "old_driver"))
        self.assertEqual(set(self.statuses(report).values()), {"failed", "not_run"})
        self.assertRegex(self.printed, "Nothing was tried: .*update the driver")


class ScriptTest(TrialTest):
    def setUp(self):
        super().setUp()
        self.ids = self.folder / "ids"
        self.ids.touch()
        # It heeds no polite signal, and neither does its child.
        self.hang = f"trap '' TERM INT; sleep 600 & echo $$ $! >>{self.ids}; wait"

    def fake_server(self, **commands):
        cases = {"gpu": """echo '{"usable": true}'"""} | commands
        lines = "".join(f"{name}) {script} ;;\n" for name, script in cases.items())
        self.fake("bin/leeward-server", f"case $1 in\n{lines}esac")

    def fake_bench(self, **run):
        output = {"benchmarks": [{"name": "a/iterations:1", "time_unit": "ms"} | run]}
        self.fake("bin/leeward-bench", f"echo '{json.dumps(output)}'")

    def assert_none_is_left(self):
        ids = self.ids.read_text().split()
        self.assertTrue(ids)
        self.assertEqual(poll(lambda: [id for id in ids if Path(f"/proc/{id}/fd/1").exists()]), [])

    def test_it_goes_on_after_steps_that_hang_crash_or_babble(self):
        self.fake_server(
            selftest=r"""printf '{"cases": ['; printf 'a "bad" \377 end' >&2; kill -KILL $$""",
            simulate="echo words",
            serve=self.hang,
        )
        self.fake_bench(error_occurred=True, error_message="no room")
        self.fake("toolkit/bin/compute-sanitizer", "echo '== ERROR SUMMARY: 2 errors'; exit 99")
        steps = ["selftest", "demo", "load", "wind-cuda", "memcheck", "typo"]
        report = self.trial("--step-seconds", "3", *steps, code=1)
        self.assertEqual(report["verdict"], "failed")
        self.assertEqual(
            {name: (step["status"], step.get("reason")) for name, step in report["steps"].items()},
            {
                "card": ("passed", None),
                "selftest": ("failed", 'a "bad" \ufffd end'),
                "demo": ("failed", "it printed no JSON"),
                "load": ("timed_out", "it was killed after 3 s"),
                "wind-cuda": ("failed", "no room"),
                "memcheck": ("failed", "== ERROR SUMMARY: 2 errors"),
                "typo": ("failed", "there is no such step"),
            },
        )
        self.assertIn(b"2 errors", (self.out / "gpu-trial.log").read_bytes())
        self.assert_none_is_left()

    def test_it_ends_when_its_own_time_is_up(self):
        self.fake_server(gpu=self.hang)
        statuses = self.statuses(self.trial("--seconds", "4", code=1))
        self.assertEqual(statuses.pop("card"), "timed_out")
        self.assertEqual(set(statuses.values()), {"not_run"})
        self.assertLessEqual({"selftest", "launch", "demo", "load", *TOOLS}, set(statuses))
        self.assert_none_is_left()

    def test_a_signal_ends_the_step_and_leaves_a_report(self):
        self.fake_server(selftest=self.hang)
        with Background(self.root / "gpu-trial", env=self.env) as trial:
            trial.wait_for(self.ids.read_text)
            self.assertEqual(self.statuses(self.report()), {"card": "passed"})
            os.kill(trial.id(), signal.SIGTERM)
            self.assertEqual(trial.wait(), 1)
        self.assertEqual(self.report()["verdict"], "incomplete")
        self.assert_none_is_left()

    def test_figures_are_held_against_the_marks(self):
        self.fake_server(simulate="""echo '{"wall_s": 1.2, "tick": 200}'""")
        self.fake_bench(cells_per_second=6e9, roofline_fraction=0.6, step_ms=30)
        marks = self.trial("demo", "wind", "river", "liquid", code=0)["marks"]
        self.assertAlmostEqual(marks["demo_tick_ms"]["value"], 6)
        self.assertEqual(
            {name: mark["met"] for name, mark in marks.items()},
            {
                "wind_roofline_fraction": False,
                "demo_tick_ms": False,
                "river_cells_per_second": True,
                "flip_step_ms": True,
                "mpm_particles_per_second": None,
            },
        )

    def test_there_is_a_report_even_if_no_program_runs(self):
        (self.root / "bin/leeward-trial-report").unlink()
        self.assertEqual(self.trial("selftest", code=1)["verdict"], "failed")


if __name__ == "__main__":
    unittest.main()
