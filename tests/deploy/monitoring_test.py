"""The dashboard, the alerts and the manual agree with what a loaded server reports."""

import contextlib
import json
import math
import os
import re
import shutil
import tempfile
import unittest
import urllib.error
import urllib.parse
from pathlib import Path

from programs import BUILD, SMALL_WORLD, SOURCE, Background, Server, fetch, poll, run

SERVER = BUILD / "bin/leeward-server"
ALERTS = SOURCE / "deploy/prometheus/alerts.yaml"
ALERT_TESTS = SOURCE / "tests/deploy/alerts_test.yaml"
DASHBOARD = json.loads((SOURCE / "deploy/grafana/dashboards/leeward.json").read_text())
MANUAL = (SOURCE / "docs/monitoring.md").read_text()
WET_WORLD = SMALL_WORLD.replace("320}", "320}, sea_level_m: 1") + "river: {}\nocean: {}\n"
WET_WORLD += "splashes: {}\ndeformable_limits: {}\n"
COTTAGE = SOURCE / "deploy/worlds/cottage.obj"
WET_WORLD += f"wetness: {{surfaces: [{{name: hut, mesh: {COTTAGE}, position_m: [9, 9, 50]}}]}}\n"


def program(name):
    folders = [str(SOURCE / "build/prometheus/usr/bin"), os.environ["PATH"]]
    if not (path := shutil.which(name, path=os.pathsep.join(folders))):
        raise AssertionError(f"{name} is missing; `./run test` fetches it")
    return path


def manual_names(pattern):
    """The names that begin rows of the manual's tables."""
    return set(re.findall(rf"^\| `({pattern})`", MANUAL, re.MULTILINE))


def dashboard_queries(instance, world):
    """Every query, with its variables filled in as Grafana would, and the labels that it shows."""
    queries = [
        (target["expr"], re.findall(r"{{(\w+)}}", target["legendFormat"]))
        for panel in DASHBOARD["panels"]
        if panel["type"] != "row"
        for target in panel["targets"]
    ]
    for variable in DASHBOARD["templating"]["list"]:
        if variable["type"] == "query":
            series, label = re.fullmatch(r"label_values\((.*), (\w+)\)", variable["query"]).groups()
            queries.append((series, [label]))
    for query, labels in queries:
        query = query.replace("$__rate_interval", "1m").replace("$instance", instance)
        yield query.replace("$world", world), labels


class AlertsTest(unittest.TestCase):
    names = set(re.findall(r"- alert: (\w+)", ALERTS.read_text()))

    def test_the_configuration_is_valid(self):
        run(program("promtool"), "check", "config", ALERTS.with_name("prometheus.yaml"))

    def test_alerts_fire_when_they_should(self):
        run(program("promtool"), "test", "rules", ALERT_TESTS)

    def test_every_alert_has_a_test(self):
        self.assertEqual(set(re.findall(r'alertname="(\w+)"', ALERT_TESTS.read_text())), self.names)

    def test_the_manual_lists_every_alert(self):
        self.assertEqual(manual_names(r"Leeward\w+"), self.names)


class LoadedServerTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        stack = contextlib.ExitStack()
        cls.addClassCleanup(stack.close)
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        (folder / "small.yaml").write_text(WET_WORLD)
        flags = ["--world", folder / "small.yaml", "--threads", "1", "--state", folder / "state"]
        flags += ["--checkpoint-s", "2", "--command-log"]
        server = stack.enter_context(Server(SERVER, *flags))
        addresses = server.addresses()
        cls.metrics = addresses["metrics"]
        relay = stack.enter_context(Server(SERVER, upstream=addresses["listen"])).addresses()
        cls.relay_metrics = relay["metrics"]

        load = ["load", "--server", relay["listen"], "--clients", "8", "--seconds", "600"]
        stack.enter_context(Background(BUILD / "bin/leeward", *load))
        cls.start_prometheus(folder, stack)

    @classmethod
    def start_prometheus(cls, folder, stack):
        """With the shipped configuration, but for its target and its pace."""
        config = ALERTS.with_name("prometheus.yaml").read_text()
        config = config.replace("server:9464", f'{cls.metrics}", "{cls.relay_metrics}')
        (folder / "prometheus.yaml").write_text(re.sub(r"_interval: \w+", "_interval: 1s", config))
        shutil.copy(ALERTS, folder)
        flags = [f"--config.file={folder}/prometheus.yaml", f"--storage.tsdb.path={folder}/data"]
        prometheus = stack.enter_context(
            Background(program("prometheus"), *flags, "--web.listen-address=127.0.0.1:0")
        )
        prometheus.wait_for(lambda: "ready to receive web requests" in prometheus.log())
        cls.prometheus = prometheus.wait_for(
            lambda: re.search(r'"Listening on".* address=(\S+)', prometheus.log())
        )[1]

    def ask(self, path, **parameters):
        url = f"http://{self.prometheus}/api/v1/{path}?{urllib.parse.urlencode(parameters)}"
        try:
            return json.loads(fetch(url))["data"]
        except urllib.error.HTTPError as error:
            self.fail(f"{parameters}: {error.read().decode()}")

    def answers(self, query, labels=()):
        """Whether it gives only finite numbers, at least one, and each with these labels."""
        series = self.ask("query", query=query)["result"]
        return bool(series) and all(
            math.isfinite(float(one["value"][1])) and set(labels) <= set(one["metric"])
            for one in series
        )

    def rules(self):
        return [rule for group in self.ask("rules")["groups"] for rule in group["rules"]]

    def scrapes(self):
        return [fetch(f"http://{one}/metrics") for one in (self.metrics, self.relay_metrics)]

    def test_every_dashboard_query_has_an_answer(self):
        queries = [*dashboard_queries(".+", ".+"), *dashboard_queries(self.metrics, "small")]
        self.assertGreater(len(queries), len(DASHBOARD["panels"]))
        self.assertEqual(poll(lambda: [q for q, ls in queries if not self.answers(q, ls)]), [])

    def test_every_series_that_an_alert_reads_exists(self):
        selectors = set()
        for rule in self.rules():
            found = re.findall(r"\b(?:up|leeward_\w+|process_\w+)\b(?:{.*?})?", rule["query"])
            self.assertTrue(found, rule["name"])
            # A code that no call has ended with has no series yet.
            selectors |= {re.sub(r'code=~?".*?"', 'code="OK"', selector) for selector in found}
        self.assertEqual(poll(lambda: [one for one in selectors if not self.answers(one)]), [])

    def test_every_alert_evaluates_and_has_a_remedy(self):
        self.assertEqual({rule["name"] for rule in self.rules()}, AlertsTest.names)
        self.assertEqual(
            poll(lambda: [rule for rule in self.rules() if rule["health"] != "ok"]), []
        )
        for rule in self.rules():
            self.assertIn(rule["annotations"]["action"], MANUAL.replace("`", ""))

    def test_metrics_follow_the_conventions(self):
        for scrape in self.scrapes():
            run(program("promtool"), "check", "metrics", input=scrape)

    def test_the_manual_lists_every_metric(self):
        def differences():
            scraped = set(re.findall(r"^# TYPE (\w+)", "".join(self.scrapes()), re.MULTILINE))
            return scraped ^ manual_names(r"(?:leeward|process)_\w+")

        self.assertEqual(poll(differences), set())


if __name__ == "__main__":
    unittest.main()
