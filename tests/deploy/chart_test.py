"""The Helm chart and the MPIJob. `.ci/run chart` fetches the tools, and runs this."""

import base64
import contextlib
import functools
import json
import os
import re
import secrets
import socket
import subprocess
import tempfile
import unittest
import urllib.request
from pathlib import Path

import yaml
from programs import BUILD, PATIENCE_S, SMALL_WORLD, SOURCE, Background, poll, run

CHART = SOURCE / "deploy/helm/leeward"
SERVER, CLIENT = BUILD / "bin/leeward-server", BUILD / "bin/leeward"
MPI_JOB, *MPI_OTHERS = yaml.safe_load_all((SOURCE / "deploy/mpijob.yaml").read_text())
CUSTOM_KINDS = {"GRPCRoute", "BackendTLSPolicy", "ServiceMonitor", "PrometheusRule"}

GATEWAY = {"enabled": True, "parentRefs": [{"name": "public"}]}
TLS = {"secret": "pods-tls", "name": "wind.example.com"}
RELAYS = {"relays": {"enabled": True}}
PUBLIC_KEY = "-----BEGIN PUBLIC KEY-----\n"
PLACEMENT = {
    "podAnnotations": {"team": "weather"},
    "priorityClassName": "high",
    "nodeSelector": {"pool": "games"},
    "tolerations": [{"key": "games", "operator": "Exists"}],
    "service": {"type": "LoadBalancer", "annotations": {"internal": "true"}},
}
VALUES = {
    "default": {},
    "production": yaml.safe_load((SOURCE / "deploy/helm/production.yaml").read_text()),
    "open": {
        "access": {"insecure": True},
        "serverDefaults": {
            "gpu": {"enabled": True},
            "relays": {"enabled": True, "minReplicas": 3, "maxReplicas": 3},
        },
        "servers": [
            {"name": "1", "gpu": {"enabled": False}, "storage": {"enabled": False}},
            {"name": "2", "drainSeconds": 0, "relays": {"enabled": False}},
        ],
    },
    "public-tls": {"tls": TLS, "gateway": GATEWAY, "serverDefaults": RELAYS},
    "everything": {
        "image": {"pullSecrets": ["registry"]},
        "access": {"publicKeys": {"2027a": PUBLIC_KEY}},
        "tls": TLS | {"privateCa": True, "mutual": True},
        "gateway": GATEWAY | {"caConfigMap": "ca"},
        "servers": [
            {
                "name": "a",
                "worlds": [{"name": str(n), "file": f"/{n}.yaml"} for n in range(100)],
                "prefixes": [f"m.{n}-" for n in range(20)],
                "gpu": {"enabled": True, "runtimeClassName": "nvidia"},
                "storage": {"className": "fast"},
                "blockEviction": True,
                "flags": {"max-message-bytes": 2097152, "command-log": True},
                "relays": {"enabled": True, "targetStreams": 1000} | PLACEMENT,
            }
            | PLACEMENT
        ],
    },
}


def setUpModule():
    # No tool may find the cluster, the proxy or the settings of whoever runs this.
    for name in list(os.environ):
        if re.fullmatch(r"(KUBE|HELM_|ETCD_|LEEWARD_).*|.*_PROXY", name.upper()):
            del os.environ[name]
    os.environ["KUBECONFIG"] = os.devnull


@functools.cache
def render_json(values):
    command = ["helm", "template", "leeward", CHART, "--namespace", "games", "--values", "-"]
    return run(*command, input=values)


def render(values):
    text = render_json(json.dumps(values))
    return [one for one in yaml.safe_load_all(text) if one]


def find(objects, kind, name=None):
    (found,) = (o for o in objects if o["kind"] == kind and name in (None, o["metadata"]["name"]))
    return found


def pod_of(workload):
    return workload["spec"]["template"]["spec"]


def chart_pods():
    for values in VALUES.values():
        yield from (pod_of(one) for one in render(values) if "template" in one.get("spec", {}))


def mpi_template(role):
    return MPI_JOB["spec"]["mpiReplicaSpecs"][role]["template"]


def flags_of(pod):
    return dict(arg.partition("=")[::2] for arg in pod["containers"][0]["args"][1:])


def free_ports(count):
    with contextlib.ExitStack() as stack:
        sockets = [stack.enter_context(socket.socket()) for _ in range(count)]
        for one in sockets:
            one.bind(("127.0.0.1", 0))
        return [one.getsockname()[1] for one in sockets]


def make_certificate(folder, name):
    """Writes tls.crt, which is its own authority, and tls.key."""
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", "tls.key"]
    subject = ["-subj", "/CN=test", "-addext", f"subjectAltName={name}"]
    run("openssl", "req", "-x509", *key, *subject, "-out", "tls.crt", cwd=folder)


class RenderTest(unittest.TestCase):
    def test_lint_passes(self):
        for name, values in VALUES.items():
            with self.subTest(name):
                run("helm", "lint", "--strict", CHART, "--values", "-", input=json.dumps(values))

    def test_the_version_is_the_programs(self):
        chart = yaml.safe_load((CHART / "Chart.yaml").read_text())
        self.assertIn(chart["appVersion"], run(SERVER, "--version").split())

    def test_only_a_gpu_server_asks_for_a_gpu(self):
        for pod in chart_pods():
            (container,) = pod["containers"]
            cuda = flags_of(pod).get("--device") == "cuda"
            self.assertEqual(container["resources"]["limits"].get("nvidia.com/gpu", 0), int(cuda))
            self.assertEqual(container["image"].endswith("cuda"), cuda)
            self.assertEqual("nvidia.com/gpu" in str(pod.get("tolerations")), cuda)

    def test_false_and_zero_override_a_default(self):
        objects = render(VALUES["open"])
        first, second = (find(objects, "StatefulSet", f"leeward-{n}") for n in (1, 2))
        self.assertEqual(flags_of(pod_of(first))["--device"], "cpu")
        self.assertEqual(flags_of(pod_of(second))["--device"], "cuda")
        self.assertEqual(flags_of(pod_of(second))["--drain-s"], "0")
        self.assertNotIn("volumeClaimTemplates", first["spec"])
        self.assertIn("volumeClaimTemplates", second["spec"])
        self.assertEqual(find(objects, "Deployment")["metadata"]["name"], "leeward-1-relay")

    def test_pods_are_probed_confined_and_given_time_to_stop(self):
        for pod in chart_pods():
            (container,) = pod["containers"]
            for probe, path in (
                ("startup", "/livez"),
                ("liveness", "/livez"),
                ("readiness", "/readyz"),
            ):
                self.assertEqual(container[f"{probe}Probe"]["httpGet"]["path"], path)
            self.assertTrue(container["securityContext"]["readOnlyRootFilesystem"])
            drain_s = int(flags_of(pod)["--drain-s"])
            self.assertGreater(pod["terminationGracePeriodSeconds"], drain_s + 10)

    def test_the_default_needs_tokens(self):
        flags = flags_of(pod_of(find(render({}), "StatefulSet")))
        self.assertIn("--keys", flags)
        self.assertNotIn("--insecure", flags)

    def test_public_keys_become_the_pods_secret(self):
        objects = render(VALUES["everything"])
        secret = find(objects, "Secret")
        self.assertEqual(base64.b64decode(secret["data"]["2027a.pem"]).decode(), PUBLIC_KEY)
        for kind in "StatefulSet", "Deployment":
            self.assertIn(secret["metadata"]["name"], str(pod_of(find(objects, kind))["volumes"]))

    def test_each_grpc_service_selects_its_own_pods(self):
        objects = render(VALUES["production"])
        pods = {
            one["metadata"]["name"]: one["spec"]["template"]["metadata"]["labels"].items()
            for one in objects
            if "template" in one.get("spec", {})
        }
        for name in pods:
            selector = find(objects, "Service", name)["spec"]["selector"].items()
            self.assertEqual([one for one, labels in pods.items() if selector <= labels], [name])

    def test_a_changed_world_restarts_its_server(self):
        def template(text):
            values = {"servers": [{"name": "a", "worlds": [{"name": "small", "text": text}]}]}
            return find(render(values), "StatefulSet")["spec"]["template"]

        self.assertNotEqual(template(SMALL_WORLD), template(SMALL_WORLD + "river: {}"))

    def test_relays_scale_by_cpu_alone_unless_asked(self):
        def metrics(objects):
            return [m["type"] for m in find(objects, "HorizontalPodAutoscaler")["spec"]["metrics"]]

        production, fixed = render(VALUES["production"]), render(VALUES["open"])
        self.assertEqual(metrics(production), ["Resource"])
        self.assertEqual(metrics(render(VALUES["everything"])), ["Resource", "Pods"])
        self.assertNotIn("replicas", find(production, "Deployment")["spec"])
        self.assertEqual(find(fixed, "Deployment")["spec"]["replicas"], 3)
        self.assertNotIn("HorizontalPodAutoscaler", [one["kind"] for one in fixed])

    def test_calls_are_routed_by_their_world(self):
        def matches(match, world):
            (header,) = match["headers"]
            self.assertEqual(header["name"], "leeward-world")
            if header["type"] == "Exact":
                return header["value"] == world
            return re.fullmatch(header["value"], world)

        def backend(values, world):
            routes = [one for one in render(VALUES[values]) if one["kind"] == "GRPCRoute"]
            rules = [rule for route in routes for rule in route["spec"]["rules"]]
            found = [r for r in rules if any(matches(m, world) for m in r.get("matches", []))]
            (rule,) = found or [rule for rule in rules if "matches" not in rule]
            return rule["backendRefs"][0]["name"]

        for world in "arena", "match-7":
            self.assertEqual(backend("production", world), "leeward-arenas")
        for world in "butte", "arena2", "rematch-7", "":
            self.assertEqual(backend("production", world), "leeward-open-world-relay")
        self.assertEqual(backend("public-tls", ""), "leeward-main-relay")

    def test_the_largest_route_fits_the_apis_limits(self):
        rules = find(render(VALUES["everything"]), "GRPCRoute")["spec"]["rules"]
        self.assertLessEqual(len(rules), 16)
        self.assertLessEqual(max(len(rule.get("matches", [])) for rule in rules), 8)
        self.assertEqual(rules[0]["matches"][0]["headers"][0]["value"], "0")
        self.assertEqual(rules[-2]["matches"][-1]["headers"][0]["value"], r"^m\.19-.*$")

    def test_a_gateway_checks_the_pods_certificate(self):
        for values, trust in (
            ("public-tls", "wellKnownCACertificates"),
            ("everything", "caCertificateRefs"),
        ):
            objects = render(VALUES[values])
            policy = find(objects, "BackendTLSPolicy")["spec"]
            self.assertEqual(set(policy["validation"]), {"hostname", trust})
            relays = find(objects, "Deployment")["metadata"]["name"]
            self.assertEqual(policy["targetRefs"][0]["name"], relays)

    def test_prometheus_gets_the_shipped_alerts_and_their_job(self):
        objects = render(VALUES["production"])
        alerts = yaml.safe_load((SOURCE / "deploy/prometheus/alerts.yaml").read_text())
        self.assertEqual(find(objects, "PrometheusRule")["spec"], alerts)
        monitor = find(objects, "ServiceMonitor")["spec"]
        labels = find(objects, "Service", "leeward-metrics")["metadata"]["labels"]
        self.assertLessEqual(monitor["selector"]["matchLabels"].items(), labels.items())
        self.assertEqual(labels[monitor["jobLabel"]], "leeward")

    def test_mistakes_are_refused(self):
        def server(**keys):
            return {"servers": [{"name": "a"} | keys]}

        def routed(*servers):
            named = [{"name": f"s{n}"} | one for n, one in enumerate(servers)]
            return {"gateway": GATEWAY, "servers": named}

        world = {"name": "w", "file": "/w.yaml"}
        for words, values in [
            ("gatway", {"gatway": {}}),
            ("maxReplica", server(relays={"maxReplica": 3})),
            ("no keys", {"access": {"keysSecret": ""}}),
            ("public key", {"access": {"publicKeys": {"a": "-----BEGIN EC PRIVATE KEY-----"}}}),
            ("would ignore", {"access": {"insecure": True, "publicKeys": {"a": PUBLIC_KEY}}}),
            ("need tls.secret", {"tls": {"privateCa": True}}),
            ("needs tls.privateCa", {"tls": TLS | {"mutual": True}}),
            ("set tls.name", {"tls": {"secret": "a"}, "serverDefaults": RELAYS}),
            ("set tls.name", {"tls": {"secret": "a"}, "gateway": GATEWAY}),
            ("caConfigMap", {"tls": TLS | {"privateCa": True}, "gateway": GATEWAY}),
            ("is taken", {"servers": [{"name": "a"}, {"name": "a-relay"}]}),
            ("52 characters", server(name="a" * 45)),
            ("listed twice", server(worlds=[world, world])),
            ("either file or text", server(worlds=[{"name": "w"}])),
            ("has none", server(worlds=[{"name": "w", "file": "w.yaml"}])),
            ("names it small", server(worlds=[{"name": "w", "text": SMALL_WORLD}])),
            ("is over", server(relays={"enabled": True, "minReplicas": 11})),
            ("tokenSecret", server(relays={"enabled": True, "tokenSecret": ""})),
            ("the chart sets --insecure", server(flags={"insecure": True})),
            ("needs keys and tls", server(service={"type": "LoadBalancer"})),
            ("give it keys", {"gateway": GATEWAY, "access": {"insecure": True}}),
            ("parentRefs", {"gateway": {"enabled": True}}),
            ("one of: main", {"gateway": GATEWAY | {"defaultServer": "b"}}),
            ("no route leads", routed({"worlds": [world]}, {})),
            ("also matches w of", routed({"worlds": [world]}, {"prefixes": ["w"]})),
            ("also matches m-eu", routed({"prefixes": ["m-"]}, {"prefixes": ["m-eu"]})),
        ]:
            with self.subTest(words):
                with self.assertRaises(AssertionError) as refusal:
                    render(values)
                self.assertIn(words, str(refusal.exception))

    def test_a_release_whose_name_no_service_could_have_is_refused(self):
        for name in "2027", "eu.west":
            with self.assertRaisesRegex(AssertionError, "start it with a letter"):
                run("helm", "template", name, CHART)

    def test_a_lower_memory_limit_leaves_no_request_above_it(self):
        lower = {"resources": {"limits": {"memory": "256Mi"}}}
        objects = render({"serverDefaults": lower | {"relays": lower | {"enabled": True}}})
        for kind in "StatefulSet", "Deployment":
            resources = pod_of(find(objects, kind))["containers"][0]["resources"]
            self.assertEqual(resources["requests"].get("memory", "256Mi"), "256Mi")

    def test_the_mpi_job_has_time_for_its_last_checkpoint(self):
        command = mpi_template("Launcher")["spec"]["containers"][0]["command"]
        timeout_s = int(command[command.index("odls_base_sigkill_timeout") + 1])
        for role in "Launcher", "Worker":
            grace_s = mpi_template(role)["spec"]["terminationGracePeriodSeconds"]
            self.assertGreater(grace_s, 2 * timeout_s)

    def test_the_mpi_service_selects_the_launcher(self):
        selector = find(MPI_OTHERS, "Service")["spec"]["selector"]
        self.assertLessEqual(
            selector.items(), mpi_template("Launcher")["metadata"]["labels"].items()
        )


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


if __name__ == "__main__":
    unittest.main()
