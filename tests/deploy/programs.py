"""Runs programs for the deployment tests."""

import json
import os
import subprocess
import tempfile
import time
import urllib.request
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("BUILD_DIR", SOURCE / "build"))
PATIENCE_S = 120

MPIRUN = ["mpirun", "--oversubscribe", "--bind-to", "none", "--host", "localhost:3"]
# Only shared memory, which starts quickly and opens no port beyond loopback.
os.environ.update(
    OMPI_MCA_pml="ob1",
    OMPI_MCA_btl="self,vader",
    OMPI_MCA_oob_tcp_if_include="lo",
    OMPI_ALLOW_RUN_AS_ROOT="1",
    OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1",
)

SMALL_WORLD = """
name: small
terrain: {procedural: {kind: hills, size_m: 320}}
wind: {cell_m: 10, ceiling_m: 160, spin_up: false, inflow: {speed_mps: 5, gustiness: 0.2}}
"""


def run(*command, **options):
    """Returns the output of a command that must succeed."""
    result = subprocess.run(
        command, capture_output=True, text=True, timeout=2 * PATIENCE_S, **options
    )
    if result.returncode != 0:
        raise AssertionError(f"{command} gave {result.returncode}:\n{result.stdout}{result.stderr}")
    return result.stdout


def fetch(url):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(url, timeout=PATIENCE_S) as response:
        return response.read().decode()


def poll(problems):
    """Waits for `problems()` to be empty, and returns what is left of them."""
    deadline = time.monotonic() + PATIENCE_S
    while (left := problems()) and time.monotonic() < deadline:
        time.sleep(0.2)
    return left


class Background:
    """A program that runs until the end of a `with` block."""

    def __init__(self, *command, **options):
        self._folder = tempfile.TemporaryDirectory()
        self._output, self._log = (Path(self._folder.name, name) for name in ("output", "log"))
        with self._output.open("w") as output, self._log.open("w") as log:
            self._process = subprocess.Popen(command, stdout=output, stderr=log, **options)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        # Only mpirun can end its ranks.
        self._process.terminate() if self._process.args[0] == "mpirun" else self._process.kill()
        self._process.wait()
        self._folder.cleanup()

    def output(self):
        return self._output.read_text()

    def log(self):
        return self._log.read_text()

    def running(self):
        return self._process.poll() is None

    def id(self):
        return self._process.pid

    def wait(self):
        return self._process.wait(PATIENCE_S)

    def wait_for(self, condition):
        poll(lambda: self.running() and not condition())
        if not (found := condition()):
            raise AssertionError(f"{self._process.args} did not get ready:\n{self.log()}")
        return found


class Server(Background):
    """leeward-server, on free loopback ports."""

    def __init__(self, program, *flags, device="cpu", launcher=(), upstream=None, **options):
        """With an upstream, it is a relay."""
        role = ["serve", "--device", device, "--cache", ""]
        if upstream:
            role = ["relay", "--upstream", upstream]
        ports = ["--listen", "127.0.0.1:0", "--metrics", "127.0.0.1:0"]
        super().__init__(*launcher, program, *role, "--json", *ports, *flags, **options)

    def addresses(self):
        """Waits until it serves."""
        self.wait_for(lambda: self.output().endswith("\n"))
        return json.loads(self.output())
