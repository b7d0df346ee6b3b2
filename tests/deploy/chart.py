"""Renders the Helm chart for its tests. `.ci/run chart` fetches the tools, and runs them."""

import contextlib
import functools
import json
import os
import re
import socket

import yaml
from programs import BUILD, SOURCE, run

CHART = SOURCE / "deploy/helm/leeward"
SERVER, CLIENT = BUILD / "bin/leeward-server", BUILD / "bin/leeward"
MPI_JOB, *MPI_OTHERS = yaml.safe_load_all((SOURCE / "deploy/mpijob.yaml").read_text())

GATEWAY = {"enabled": True, "parentRefs": [{"name": "public"}]}
TLS = {"secret": "pods-tls", "name": "wind.example.com"}
RELAYS = {"relays": {"enabled": True}}
PUBLIC_KEY = "-----BEGIN PUBLIC KEY-----\n"
PLACEMENT = {
    "podAnnotations": {"team": "weather"},
    "env": {"TZ": "UTC", "NODE": {"fieldRef": {"fieldPath": "spec.nodeName"}}},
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


# No tool may find the cluster, the proxy or the settings of whoever runs the tests.
for variable in list(os.environ):
    if re.fullmatch(r"(KUBE|HELM_|ETCD_|LEEWARD_).*|.*_PROXY", variable.upper()):
        del os.environ[variable]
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
