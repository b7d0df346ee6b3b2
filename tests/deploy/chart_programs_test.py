"""The real programs, started as the Helm chart starts them."""

import contextlib
import os
import re
import secrets
import subprocess
import tempfile
import unittest
import urllib.request
from pathlib import Path

from chart import (
    CLIENT,
    RELAYS,
    SERVER,
    TLS,
    chart_pods,
    find,
    flags_of,
    free_ports,
    make_certificate,
    mpi_template,
    pod_of,
    render,
)
from programs import PATIENCE_S, SMALL_WORLD, Background, poll, run


class ProgramTest(unittest.TestCase):
    """Runs a pod's arguments, with its volumes in a folder and its ports on loopback."""

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        make_certificate(self.folder, f"DNS:{TLS['name']}")
        certificate = (self.folder / "tls.crt").read_text()
        private_key = (self.folder / "tls.key").read_text()
        world = {"name": "small", "text": SMALL_WORLD}
        self.objects = render(
            {
                "tls": TLS | {"privateCa": True, "mutual": True},
                "servers": [
                    {"name": "a", "worlds": [world], "flags": {"command-log": True}} | RELAYS
                ],
            }
        )
        self.files = {
            "keys": self.new_key("old"),
            "tls": {"tls.crt": certificate, "ca.crt": certificate, "tls.key": private_key},
            "worlds": find(self.objects, "ConfigMap")["data"],
            "upstream": {"token": self.token("old", "authority")},
        }

    def new_key(self, kid):
        (self.folder / f"{kid}.secret").write_text(secret := secrets.token_hex(32))
        return {f"{kid}.secret": secret}

    def token(self, kid, role):
        claims = ["--subject", role, "--role", role, "--worlds", "*"]
        return run(CLIENT, "token", "--key", self.folder / f"{kid}.secret", *claims)

    @staticmethod
    def project(folder, files):
        """Writes or replaces a Secret's files as the kubelet does, behind symbolic links."""
        version = Path(tempfile.mkdtemp(prefix="..", dir=folder))
        for name, text in files.items():
            (version / name).write_text(text)
        (folder / "..data_tmp").symlink_to(version.name)
        (folder / "..data_tmp").rename(folder / "..data")
        for old in folder.glob("[!.]*"):
            old.unlink()
        for name in files:
            (folder / name).symlink_to(f"..data/{name}")

    def start(self, kind, upstream=""):
        """Returns its gRPC address once its probes pass."""
        (container,) = pod_of(find(self.objects, kind))["containers"]
        listen, metrics = (f"127.0.0.1:{port}" for port in free_ports(2))
        places = {"0.0.0.0:50051": listen, "0.0.0.0:9464": metrics}
        places["leeward-a.games.svc:50051"] = upstream
        for mount in container["volumeMounts"]:
            places[mount["mountPath"]] = folder = self.folder / kind / mount["name"]
            folder.mkdir(parents=True)
            if mount["name"] in self.files:
                self.project(folder, self.files[mount["name"]])
        pattern = "|".join(map(re.escape, places))
        args = [re.sub(pattern, lambda m: str(places[m[0]]), arg) for arg in container["args"]]
        self.assertNotRegex(" ".join(args), r"=(0\.0\.0\.0|/etc|/var/lib)|\.svc")
        env = {"LEEWARD_WORLD": "", "LEEWARD_THREADS": "1"}
        program = self.enterContext(Background(SERVER, *args, env=os.environ | env))

        def passes(probe):
            url = f"http://{metrics}{container[probe]['httpGet']['path']}"
            with contextlib.suppress(OSError), urllib.request.urlopen(url, timeout=PATIENCE_S):
                return True

        program.wait_for(lambda: passes("startupProbe") and passes("readinessProbe"))
        return listen

    def watches(self, address, kid):
        certificate, key = self.folder / "tls.crt", self.folder / "tls.key"
        command = [CLIENT, "watch", "--at", "100,100,20", "--above-ground", "--seconds", "0.5"]
        command += ["--server", address, "--world", "small", "--tls-name", TLS["name"]]
        command += ["--tls-ca", certificate, "--tls-cert", certificate, "--tls-key", key]
        command += ["--token", self.token(kid, "watch").strip()]
        return subprocess.run(command, capture_output=True, timeout=PATIENCE_S).returncode == 0

    def check_flags(self, command):
        known = set(re.findall(r"--[\w-]+", run(SERVER, command, "--help")))
        pods = [*chart_pods(), mpi_template("Launcher")["spec"]]
        used = {f for p in pods if p["containers"][0]["args"][0] == command for f in flags_of(p)}
        self.assertIn("--listen", used)
        self.assertEqual(used - known, set())

    def test_serve_has_every_flag(self):
        self.check_flags("serve")

    def test_relay_has_every_flag(self):
        self.check_flags("relay")

    def test_a_server_follows_its_secret_of_keys(self):
        server = self.start("StatefulSet")
        self.assertTrue(self.watches(server, "old"))
        self.project(self.folder / "StatefulSet/keys", self.new_key("new"))
        self.assertFalse(poll(lambda: not self.watches(server, "new")))
        self.assertFalse(self.watches(server, "old"))

    def test_a_relay_serves_its_servers_world(self):
        relay = self.start("Deployment", upstream=self.start("StatefulSet"))
        self.assertFalse(poll(lambda: not self.watches(relay, "old")))
