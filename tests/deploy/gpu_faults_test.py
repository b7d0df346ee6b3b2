"""The faults that a server may meet on a GPU, on the CUDA emulator."""

import json
import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

from programs import BUILD, MPIRUN, PATIENCE_S, SOURCE, Background, Server, fetch, run

SERVER = BUILD / "tests/bin/leeward-server-emulated"
CLIENT = BUILD / "bin/leeward"
WIND = """
terrain: {procedural: {kind: hills, size_m: 256, relief_m: 20}, sea_level_m: 5}
wind: {cell_m: 32, ceiling_m: 256, spin_up: false, inflow: {speed_mps: 5}}
"""
BOX = "size_m: [2, 2, 2], cell_m: 0.5, above_ground: true"
BLOCK = "position_m: [0, 0, 0.6], shape: {box: {size_m: [1, 1, 1]}}"
EVERY_LAYER = f"""{WIND}
river: {{cell_m: 8, spin_up_s: 0, sources: [{{position_m: [128, 128], discharge_m3ps: 5}}]}}
ocean: {{resolution: 64, cascades: 1}}
ripples: {{}}
volumes:
  - {{name: a, position_m: [60, 60, 0], {BOX}, liquid: {{}}, emitters: [{{kind: liquid, {BLOCK}}}]}}
  - {{name: b, position_m: [70, 60, 0], {BOX}, gas: {{}},
     emitters: [{{kind: gas, smoke: 1, {BLOCK}}}]}}
  - {{name: c, position_m: [80, 60, 0], {BOX}, sph: {{}}, emitters: [{{kind: liquid, {BLOCK}}}]}}
  - {{name: d, position_m: [90, 60, 0], {BOX}, mpm: {{material: jelly}},
     emitters: [{{kind: matter, {BLOCK}}}]}}
wetness:
  surfaces:
    - {{name: e, mesh: {SOURCE}/deploy/worlds/cottage.obj, position_m: [9, 9, 50], resolution: 32}}
deformables:
  - {{name: f, position_m: [40, 40, 40], cloth: {{grid: {{width_m: 1, height_m: 1, rows: 4}}}}}}
"""


def emulator(**switches):
    named = {f"LEEWARD_EMULATOR_{name.upper()}": str(value) for name, value in switches.items()}
    return os.environ | {"LEEWARD_EMULATOR_CHECKS": "off"} | named


def attempt(*arguments, **switches):
    return subprocess.run(
        [SERVER, *arguments],
        capture_output=True,
        text=True,
        timeout=PATIENCE_S,
        env=emulator(**switches),
    )


def ask(server, *arguments):
    return json.loads(run(CLIENT, *arguments, "--server", server.addresses()["listen"], "--json"))


def series(server, name):
    """A metric's values, by the text of their labels."""
    text = fetch(f"http://{server.addresses()['metrics']}/metrics")
    found = re.findall(rf"^{name}(?:{{(.*)}})? (\S+)$", text, re.MULTILINE)
    return {labels: float(value) for labels, value in found}


class FaultTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def world(self, name, text=WIND):
        (file := self.folder / f"{name}.yaml").write_text(text)
        return file

    def serve(self, *flags, device="cuda", launcher=(), **switches):
        env = emulator(**switches)
        return self.enterContext(Server(SERVER, *flags, device=device, launcher=launcher, env=env))


class StartTest(FaultTest):
    def fallbacks(self, server):
        return [cause for cause, on in series(server, "leeward_gpu_fallback").items() if on]

    def test_auto_warns_once_of_an_old_driver_and_exports_the_cause(self):
        worlds = ["--world", self.world("a"), "--world", self.world("b")]
        server = self.serve(*worlds, device="auto", lacks="new-driver")
        self.assertEqual(self.fallbacks(server), ['cause="old_driver"'])
        (warning,) = re.findall(r".*using the CPU instead", server.log())
        self.assertRegex(warning, r"warning.*driver is for CUDA 11\.4.*update the driver")
        self.assertRegex(server.log(), "world b: it runs on cpu")
        self.assertEqual(series(server, "leeward_gpu_memory_quota_bytes"), {"": 0})

    @unittest.skipIf(list(Path("/dev").glob("nvidia[0-9]*")), "this machine has a card")
    def test_auto_is_quiet_with_no_card(self):
        for lack in "device", "driver":
            server = self.serve(device="auto", lacks=lack)
            self.assertEqual(self.fallbacks(server), [])
            self.assertNotIn("GPU", server.log())

    def test_what_needs_the_card_refuses_an_old_driver(self):
        ports = ["--listen", "127.0.0.1:0", "--metrics", "off"]
        for command in ["serve", "--device", "cuda", *ports], ["selftest"], ["gpu", "--json"]:
            result = attempt(*command, lacks="new-driver")
            self.assertEqual(result.returncode, 1, command)
            self.assertIn("update the driver", result.stderr)
        self.assertEqual(json.loads(result.stdout)["cause"], "old_driver")

    def test_gpu_describes_the_card(self):
        card = json.loads(attempt("gpu", "--json", memory_mb=512).stdout)
        self.assertEqual((card["usable"], card["total_bytes"]), (True, 512 << 20))
        self.assertIn(card["name"], attempt("gpu").stdout)

    def test_the_ocean_is_reported_as_skipped_without_cufft(self):
        command = ["selftest", "--device", "cuda", "--quick"]
        result = attempt(*command, lacks="cufft")
        self.assertEqual(result.returncode, 0, result.stderr)
        self.assertRegex(
            result.stdout, r"SKIP  ocean: libcufft.*\n(.*\n)*\d+ passed, 0 failed, 1 sk"
        )

        result = attempt(*command, "--json", "--require-all", lacks="cufft")
        self.assertEqual(result.returncode, 1)
        report = json.loads(result.stdout)
        self.assertEqual((report["passed"], report["skipped"]), (False, ["ocean"]))
        (ocean,) = (case for case in report["cases"] if not case["passed"])
        self.assertEqual((ocean["name"], ocean["skipped"], ocean["error"]), ("ocean", True, None))


class MemoryTest(FaultTest):
    def test_the_cards_memory_is_counted_apart_and_the_self_test_runs_once(self):
        server = self.serve("--world", self.world("all", EVERY_LAYER), memory_mb=4000)
        (quota,) = series(server, "leeward_gpu_memory_quota_bytes").values()
        self.assertAlmostEqual(quota / (4000 << 20), 0.75, delta=0.01)
        before = ask(server, "capacity")
        (used,) = series(server, "leeward_gpu_memory_quota_used_bytes").values()
        self.assertEqual(before["gpu_memory_bytes_left"], quota - used)
        layers = series(server, "leeward_layer_memory_bytes")
        on_card = sum(value for labels, value in layers.items() if 'memory="gpu"' in labels)
        self.assertTrue(0 < on_card <= used, (on_card, used))

        def create(name, cell_m):
            world = {
                "terrain": {"procedural": {"size_m": 256, "relief_m": 20}},
                "wind": {"cell_m": cell_m, "ceiling_m": 256, "spin_up": False},
            }
            (file := self.folder / f"{name}.json").write_text(json.dumps(world))
            ask(server, "create", file)

        with self.assertRaisesRegex(AssertionError, "of GPU memory; .* of --max-gpu-memory-mb"):
            create("large", 0.125)
        create("small", 32)
        after = ask(server, "capacity")
        for key in "memory_bytes_left", "gpu_memory_bytes_left":
            self.assertLess(after[key], before[key])
        self.assertEqual(server.log().count("has passed its self-test"), 1)

    def simulate(self, layer, *flags):
        world = self.world("a", WIND + layer)
        return attempt("simulate", world, "--device=cuda", "--cache", "", "--seconds=0", *flags)

    def test_a_river_on_the_card_needs_only_the_cards_quota(self):
        river = "river: {cell_m: 0.5, spin_up_s: 0}"
        self.assertRegex(
            self.simulate(river, "--max-gpu-memory-mb=4").stderr,
            r"river may need \d+ MB of GPU memory, .* of --max-gpu-memory-mb;",
        )
        self.assertEqual(self.simulate(river, "--max-memory-mb=4").returncode, 0)

    def test_an_error_names_the_hosts_quota_when_that_runs_out(self):
        self.assertRegex(
            self.simulate("ocean: {}", "--max-memory-mb=4").stderr,
            r"ocean may need \d+ MB of memory, .* of --max-memory-mb;",
        )


class LostGpuTest(FaultTest):
    def stored(self):
        return {file: file.read_bytes() for file in self.folder.glob("state/*/*")}

    def check_resumes(self, flags, ticks):
        """On the CPU, which reads a GPU's checkpoints too."""
        server = self.serve(*flags, device="cpu")
        server.addresses()
        for name, tick in ticks.items():
            self.assertRegex(server.log(), rf"world {name}: it runs on cpu.*from tick {tick}\b")

    def test_an_illegal_address_ends_the_server_which_keeps_its_checkpoints(self):
        flags = ["--world", self.world("all", EVERY_LAYER), "--world", self.world("wind")]
        flags += ["--state", self.folder / "state", "--checkpoint-s", "3600", "--drain-s", "3600"]
        server = self.serve(*flags, poison_file=self.folder / "poison")
        ticks = {name: ask(server, "checkpoint", name)["tick"] for name in ("all", "wind")}
        before = self.stored()
        (self.folder / "poison").touch()
        self.assertEqual(server.wait(), 1, server.log())
        self.assertRegex(server.log(), r"leeward-server: the GPU is lost .*illegal")
        self.assertEqual(self.stored(), before)
        self.check_resumes(flags, ticks)

    def test_simulate_saves_nothing_from_a_lost_gpu(self):
        """The fault comes after the self-test, as that of a long run does."""
        flags = ["--device", "cuda", "--cache", "", "--seconds", "1e6", "--save", "saved"]
        env = emulator(poison_file=self.folder / "poison")
        command = [SERVER, "simulate", self.world("wind"), *flags]
        with Background(*command, env=env, cwd=self.folder) as program:
            program.wait_for(lambda: "has passed its self-test" in program.log())
            (self.folder / "poison").touch()
            self.assertEqual(program.wait(), 1, program.log())
            self.assertIn("illegal", program.log())
        self.assertFalse((self.folder / "saved").exists())

    @unittest.skipUnless((BUILD / "lib/libleeward_mpi.so").exists(), "this build has no MPI")
    def test_another_ranks_lost_gpu_ends_the_job_which_keeps_its_checkpoints(self):
        flags = ["--world", self.world("wind"), "--state", self.folder / "state"]
        flags += ["--checkpoint-s", "3600"]
        own_poison = f'LEEWARD_EMULATOR_POISON_FILE={self.folder}/$OMPI_COMM_WORLD_RANK exec "$@"'
        launcher = [*MPIRUN, "-n", "2", "sh", "-c", own_poison, "sh"]
        # The emulated server does not lie beside the module.
        launcher[1:1] = ["-x", f"LD_LIBRARY_PATH={BUILD}/lib"]
        server = self.serve(*flags, launcher=launcher)
        ticks = {"wind": ask(server, "checkpoint")["tick"]}
        before = self.stored()
        (self.folder / "1").touch()
        self.assertNotEqual(server.wait(), 0)
        self.assertRegex(server.log(), "rank 1.*illegal")
        self.assertEqual(self.stored(), before)
        self.check_resumes(flags, ticks)


if __name__ == "__main__":
    unittest.main()
