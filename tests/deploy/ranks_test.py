"""One world under mpirun: the same bits as alone, checkpoints, and ranks that die or hang."""

import json
import os
import re
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

from programs import BUILD, MPIRUN, PATIENCE_S, Server, poll, run

SERVER = BUILD / "bin/leeward-server"
CLIENT = BUILD / "bin/leeward"

# All that couples cells lies across its middle, where ranks meet: a change of level, walls that an
# emitter's air must go round, a duct, a river and its gate. Rain wakes every brick of the river.
WORLD = """
name: valley
terrain:
  procedural: {kind: island, seed: 7, size_m: 1024, relief_m: 80}
  solids:
    - {name: wall, box: {size_m: [16, 90, 70]}, position_m: [520, 500, 0], above_ground: true}
wind:
  cell_m: 32
  ceiling_m: 600
  inflow: {speed_mps: 8, from_deg: 250, sway: 0.2}
  aloft: [{height_m: 400, veer_deg: 20}]
  regions: [{position_m: [512, 512], size_m: [128, 128], cell_m: 16}]
  portals:
    - from: {position_m: [200, 300, 30], above_ground: true, facing: [-1, 0, 0]}
      to: {position_m: [820, 760, 30], above_ground: true, facing: [0, 1, 0]}
      size_m: 32
      push_mps: 12
  emitters:
    - {kind: radial, position_m: [490, 512, 30], above_ground: true, speed_mps: 6,
       shape: {sphere: {radius_m: 120}}}
    - {kind: wake, position_m: [440, 560, 160], velocity_mps: [25, -15, 0]}
  detail: {cell_m: 4}
river:
  cell_m: 8
  rain_mm_per_h: 0
  sources: [{position_m: [520, 402], discharge_m3ps: 900, radius_m: 40}]
  spin_up_s: 20
"""
# Liquid leaves a box where ranks meet, and falls into the lake in two far corners.
JET = """[{kind: liquid, position_m: [0, 0, 0.5], shape: {box: {size_m: [0.4, 0.4, 0.4]}},
                 velocity_mps: [2, 0, 0], lifetime_s: 0.5}]"""
RUNOFF = f"""
name: valley
terrain: {{procedural: {{kind: flat, size_m: 1024}}}}
river: {{cell_m: 8, initial_level_m: 0.3, edges: closed}}
volumes:
  - {{name: a, position_m: [511.5, 512, 1], size_m: [1, 1, 1], cell_m: 0.1, walls: none,
     liquid: {{}}, emitters: {JET}}}
  - {{name: b, position_m: [40, 40, 1], sph: {{}}, emitters: {JET}}}
  - {{name: c, position_m: [990, 990, 1], sph: {{}}, emitters: {JET}}}
"""
PROBES = "x,y,above_ground\n" + "".join(
    f"{x},{y},10\n" for x in range(32, 1024, 120) for y in range(32, 1024, 120)
)


def launcher(ranks):
    return [*MPIRUN, "-n", str(ranks)] if ranks > 1 else []


class RanksTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.world = self.write("valley.yaml", WORLD)

    def write(self, name, text):
        (self.folder / name).write_text(text)
        return self.folder / name

    def simulate(self, ranks, seconds, *flags, cache="", device="cpu"):
        flags += ("--probes", self.write("probes.csv", PROBES), "--cache", cache)
        flags += ("--device", device, "--threads", "1", "--seconds", str(seconds), "--json")
        return json.loads(run(*launcher(ranks), SERVER, "simulate", self.world, *flags))

    def assert_same(self, split, whole):
        self.assertEqual(split["probes"], whole["probes"])
        self.assertEqual(split["state_hash"], whole["state_hash"])
        # Only these sums run in another order.
        for layer, ledger in whole["ledger"].items():
            for entry, value in ledger.items():
                self.assertAlmostEqual(
                    split["ledger"][layer][entry], value, delta=1e-6 * ledger["current"]
                )

    def serve(self, ranks, *flags):
        flags += ("--world", self.world, "--threads", "1", "--state", self.folder / "state")
        return self.enterContext(Server(SERVER, *flags, launcher=launcher(ranks)))

    @staticmethod
    def client(server, line):
        address = server.addresses()["listen"]
        return json.loads(run(CLIENT, *line.split(), "--server", address, "--json"))


class BitsTest(RanksTest):
    def test_two_and_three_ranks_give_the_bits_of_one(self):
        whole = self.simulate(1, 6)
        self.assertGreater(len(whole["layers"]["wind"]["levels"]), 2)
        self.assertGreater(whole["ledger"]["river"]["injected"], 0)
        for ranks in 2, 3:
            split = self.simulate(ranks, 6)
            self.assert_same(split, whole)
            for name in "wind", "river":
                self.assertEqual(split["layers"][name]["ranks"], ranks)
                self.assertGreater(split["layers"][name]["halo_cells"], 0)
                self.assertLess(split["layers"][name]["bytes"], whole["layers"][name]["bytes"])

    def test_so_do_first_order_and_rain(self):
        text = WORLD.replace("  detail: {cell_m: 4}", "  second_order: false")
        self.write("valley.yaml", text.replace("rain_mm_per_h: 0", "rain_mm_per_h: 200"))
        self.assert_same(self.simulate(3, 3), self.simulate(1, 3))

    def test_so_does_liquid_that_joins_the_river(self):
        self.write("valley.yaml", RUNOFF)
        split = self.simulate(3, 2)
        self.assert_same(split, self.simulate(1, 2))
        self.assertAlmostEqual(split["ledger"]["volumes"]["drained"], 3 * 0.224, delta=1e-6)
        self.assertAlmostEqual(split["ledger"]["river"]["injected"], 3 * 0.224, delta=1e-6)

    def test_so_does_a_device_with_a_gpus_rules(self):
        text = WORLD.replace("  detail: {cell_m: 4}", "  spin_up: false")
        self.write("valley.yaml", text.replace("spin_up_s: 20", "spin_up_s: 2"))
        self.assert_same(*(self.simulate(ranks, 0.6, device="strict") for ranks in (2, 1)))

    def test_a_checkpoint_and_a_bake_load_under_any_number(self):
        cache, first, second = (self.folder / name for name in ("cache", "first", "second"))
        # These end within steps of every level.
        self.simulate(3, 1.15, "--save", first, cache=cache)
        (flow,) = cache.glob("*.flow")
        made = flow.stat().st_ino
        self.simulate(1, 1.35, "--resume", first, "--save", second, cache=cache)
        resumed = self.simulate(2, 1.5, "--resume", second, cache=cache)
        self.assert_same(resumed, self.simulate(2, 4, cache=cache))
        self.assertEqual(flow.stat().st_ino, made)

    def test_an_error_on_one_rank_ends_the_job_and_is_named(self):
        command = [SERVER, "simulate", self.world, "--device", "cpu", "--cache", ""]
        job = [*MPIRUN, "-n", "1", *command, ":", "-n", "1", *command, "--max-memory-mb", "4"]
        no_wind = re.sub(r"(?s)wind:.*cell_m: 8", "river:\n  cell_m: 2", WORLD)
        for layer, text in ("wind", WORLD), ("river", no_wind):
            self.write("valley.yaml", text)
            result = subprocess.run(job, capture_output=True, text=True, timeout=PATIENCE_S)
            self.assertNotEqual(result.returncode, 0)
            self.assertRegex(
                result.stderr, f"leeward-server: .*on rank 1, .*{layer}.*--max-memory-mb"
            )


class ServingTest(RanksTest):
    def setUp(self):
        super().setUp()
        text = WORLD.replace("  detail:", "  spin_up: false\n  detail:")
        self.write("valley.yaml", text.replace("spin_up_s: 20", "spin_up_s: 2"))

    @staticmethod
    def rank_ids(server):
        """The process of each of that mpirun's ranks."""
        ids = {}
        for children in Path(f"/proc/{server.id()}/task").glob("*/children"):
            for child in children.read_text().split():
                environment = Path(f"/proc/{child}/environ").read_bytes()
                ids[int(re.search(rb"OMPI_COMM_WORLD_RANK=(\d+)", environment)[1])] = int(child)
        return ids

    def assert_ends(self, server, ids):
        self.assertNotEqual(server.wait(), 0)
        alive = lambda: [id for id in ids.values() if Path(f"/proc/{id}/fd/0").exists()]  # noqa: E731
        self.assertEqual(poll(alive), [])

    def test_commands_and_streams_work_and_one_process_replays_them(self):
        server = self.serve(3, "--command-log")
        for line in (
            "inject fan --at 512,600,40 --above-ground --speed 30 --radius 60 --detail",
            "inject blast --at 500,500,60 --above-ground --speed 30 --radius 90",
            "inject pour --at 512,512 --volume 4000 --radius 30",
            "inject weather --speed 14 --from 20",
            "inject move-solid --name wall --at 500,530,0 --above-ground --rotation 0,0,40",
            "inject terrain --at 520,420 --to 500,600 --radius 40 --lower 12",
        ):
            self.client(server, line)
        # With room for all that has just happened, so that any error is the ranks'.
        load = self.client(
            server, "load --clients 6 --seconds 2 --verifying 1 --budget 2000 --max-error-mps 0.5"
        )
        self.assertGreater(load["frames"], 0)
        os.kill(self.rank_ids(server)[0], signal.SIGTERM)
        self.assertEqual(server.wait(), 0, server.log())

        (log,) = self.folder.glob("state/*/*.commands")
        replay = json.loads(run(SERVER, "replay", log, "--cache", "", "--json"))
        self.assertGreaterEqual(replay["commands"], 6)
        self.assertGreaterEqual(replay["checkpoints_matched"], 2)

    def test_a_dead_or_hung_rank_ends_the_job_which_resumes(self):
        server = self.serve(3)
        saved = self.client(server, "checkpoint")["tick"]
        ids = self.rank_ids(server)
        os.kill(ids[2], signal.SIGKILL)
        self.assert_ends(server, ids)

        # A block of the newest is damaged, which shows only as it is dealt out.
        newest = max(self.folder.glob("state/*/*.checkpoint"))
        damaged = bytearray(newest.read_bytes())
        damaged[len(damaged) // 2] ^= 1
        newest.with_name("00000099.checkpoint").write_bytes(damaged)
        server = self.serve(2, "--rank-timeout-s", "2")
        server.addresses()
        self.assertIn("00000099.checkpoint.damaged", server.log())
        self.assertIn(f"from tick {saved}", server.log())
        ids = self.rank_ids(server)
        os.kill(ids[1], signal.SIGSTOP)
        self.assert_ends(server, ids)
        self.assertIn("has not answered in 2 s", server.log())


if __name__ == "__main__":
    unittest.main()
