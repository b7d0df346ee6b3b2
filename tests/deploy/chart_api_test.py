"""The Helm chart and the MPIJob, in a dry run on a real API server."""

import secrets
import subprocess
import tempfile
import unittest
from pathlib import Path

import yaml
from chart import (
    MPI_OTHERS,
    VALUES,
    find,
    free_ports,
    make_certificate,
    mpi_template,
    pod_of,
    render,
)
from programs import PATIENCE_S, Background

CUSTOM_KINDS = {"GRPCRoute", "BackendTLSPolicy", "ServiceMonitor", "PrometheusRule"}


class ApiServerTest(unittest.TestCase):
    """A real API server with no nodes, in a namespace that allows only restricted pods."""

    @classmethod
    def setUpClass(cls):
        cls.folder = folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        store, peer, port = free_ports(3)
        store, peer = f"http://127.0.0.1:{store}", f"http://127.0.0.1:{peer}"
        flags = [f"--listen-client-urls={store}", f"--advertise-client-urls={store}"]
        flags += [f"--listen-peer-urls={peer}", f"--initial-advertise-peer-urls={peer}"]
        flags += [f"--initial-cluster=default={peer}", "--data-dir=etcd"]
        cls.enterClassContext(Background("etcd", *flags, cwd=folder))

        make_certificate(folder, "IP:127.0.0.1")
        token = secrets.token_hex(16)
        (folder / "tokens.csv").write_text(f"{token},test,test,system:masters\n")
        flags = [f"--etcd-servers={store}", f"--secure-port={port}", "--bind-address=127.0.0.1"]
        flags += ["--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none"]
        flags += ["--tls-cert-file=tls.crt", "--tls-private-key-file=tls.key"]
        flags += ["--token-auth-file=tokens.csv", "--authorization-mode=RBAC"]
        flags += ["--service-account-key-file=tls.crt", "--service-account-issuer=test"]
        flags += ["--service-account-signing-key-file=tls.key"]
        flags += ["--service-cluster-ip-range=10.0.0.0/24"]
        server = cls.enterClassContext(Background("kube-apiserver", *flags, cwd=folder))
        cls.access = [f"--server=https://127.0.0.1:{port}", f"--token={token}"]
        cls.access += ["--certificate-authority=tls.crt", "--cache-dir=cache", "--namespace=games"]
        server.wait_for(lambda: cls.kubectl("get", "--raw=/readyz").returncode == 0)

        rules = [f"pod-security.kubernetes.io/{mode}=restricted" for mode in ("enforce", "warn")]
        for command in (
            ["create", "namespace", "games"],
            ["label", "namespace", "games", *rules],
            ["create", "serviceaccount", "default"],
        ):
            cls.kubectl(*command).check_returncode()

    @classmethod
    def kubectl(cls, *words, **options):
        command = ["kubectl", *cls.access, *words]
        return subprocess.run(
            command, cwd=cls.folder, capture_output=True, text=True, timeout=PATIENCE_S, **options
        )

    def complaints(self, objects):
        flags = ["--dry-run=server", "--validate=strict", "--warnings-as-errors", "--filename=-"]
        result = self.kubectl("create", *flags, input=yaml.safe_dump_all(objects))
        if result.returncode == 0:
            self.assertEqual(result.stdout.count("(server dry run)"), len(objects))
            return ""
        return result.stderr or "it failed"

    def test_it_accepts_the_charts_built_in_kinds(self):
        for name, values in VALUES.items():
            with self.subTest(name):
                objects = [one for one in render(values) if one["kind"] not in CUSTOM_KINDS]
                self.assertEqual(self.complaints(objects), "")

    def test_it_accepts_the_servers_pods(self):
        # It checks less of a StatefulSet's template than of the pod that is made from it.
        for name, values in VALUES.items():
            for server in (one for one in render(values) if one["kind"] == "StatefulSet"):
                pod = pod_of(server)
                for claim in server["spec"].get("volumeClaimTemplates", []):
                    volume = claim["metadata"] | {"persistentVolumeClaim": {"claimName": "data"}}
                    pod["volumes"] = [*(pod["volumes"] or []), volume]
                # These name objects of the cluster's own.
                pod.pop("priorityClassName", None)
                pod.pop("runtimeClassName", None)
                with self.subTest(name):
                    self.assertEqual(self.complaints([self.pod(server["spec"]["template"])]), "")

    def test_it_accepts_the_mpi_jobs_pods_and_service(self):
        pods = [self.pod(mpi_template(role)) for role in ("Launcher", "Worker")]
        self.assertEqual(self.complaints(pods + MPI_OTHERS), "")

    def test_it_rejects_a_broken_manifest(self):
        for words, change in [
            ("unknown field", {"readynessProbe": {}}),
            ("Not found", {"volumeMounts": [{"name": "none", "mountPath": "/none"}]}),
            ("PodSecurity", {"securityContext": {}}),
        ]:
            with self.subTest(words):
                relays = find(render(VALUES["production"]), "Deployment")
                pod_of(relays)["containers"][0].update(change)
                self.assertIn(words, self.complaints([relays]))

    @staticmethod
    def pod(template):
        metadata = template.get("metadata", {}) | {"name": "trial"}
        return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": template["spec"]}
