"""What the Helm chart and the MPIJob hold, and the values that the chart refuses."""

import base64
import json
import re
import unittest

import yaml
from chart import (
    CHART,
    GATEWAY,
    MPI_OTHERS,
    PUBLIC_KEY,
    RELAYS,
    SERVER,
    TLS,
    VALUES,
    chart_pods,
    find,
    flags_of,
    mpi_template,
    pod_of,
    render,
)
from programs import SMALL_WORLD, SOURCE, run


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

    def test_variables_reach_their_tier_over_the_defaults(self):
        secret = {"secretKeyRef": {"name": "a", "key": "b"}}
        node = {"fieldRef": {"fieldPath": "spec.nodeName"}}
        usual = {"KEPT": 2097152, "LD_LIBRARY_PATH": "/usual", "EMPTIED": "x", "SOURCE": secret}
        own = {"LD_LIBRARY_PATH": "/opt/driver/lib", "EMPTIED": "", "SOURCE": node}
        relays = {"enabled": True, "env": {"ON": True}}
        objects = render(
            {
                "serverDefaults": {"env": usual},
                "servers": [{"name": "a", "env": own, "relays": relays}],
            }
        )

        def variables(kind):
            env = pod_of(find(objects, kind))["containers"][0]["env"]
            named = {one["name"]: one.get("value", one.get("valueFrom")) for one in env}
            return {name: value for name, value in named.items() if "LEEWARD_" not in name}

        self.assertEqual(variables("StatefulSet"), own | {"KEPT": "2097152"})
        self.assertEqual(variables("Deployment"), {"ON": "true"})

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

    def test_only_relays_with_keys_and_no_tls_send_tokens_in_clear(self):
        def in_clear(values):
            relayed = {"servers": [{"name": "a", "relays": {"enabled": True}}]}
            pod = pod_of(find(render(relayed | values), "Deployment"))
            return "--upstream-token-without-tls" in flags_of(pod)

        self.assertTrue(in_clear({}))
        self.assertFalse(in_clear({"tls": {"secret": "tls", "name": "wind.test"}}))
        self.assertFalse(in_clear({"access": {"insecure": True}}))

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
            ("from env to flags", server(env={"LEEWARD_INSECURE": "true"})),
            ("A-B", server(env={"A-B": "c"})),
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

    def test_every_rank_gets_the_images_way_to_the_driver(self):
        command = mpi_template("Launcher")["spec"]["containers"][0]["command"]
        self.assertEqual(command[command.index("-x") + 1], "LD_LIBRARY_PATH")
        self.assertLess(command.index("-x"), command.index("leeward-server"))

    def test_the_mpi_service_selects_the_launcher(self):
        selector = find(MPI_OTHERS, "Service")["spec"]["selector"]
        self.assertLessEqual(
            selector.items(), mpi_template("Launcher")["metadata"]["labels"].items()
        )
