"""What `helm template` makes of the chart, and the pods that a cluster would make of that."""

import base64
import json
from dataclasses import dataclass
from functools import cache

import yaml

from tests.chart import tools
from tests.chart.reference import CHART

EXAMPLES = {path.stem: path for path in sorted((CHART / "examples").glob("*.yaml"))}
RELEASE, NAMESPACE = "line", "plant"
COMPONENT = "app.kubernetes.io/component"
POD_NAME = "statefulset.kubernetes.io/pod-name"


@dataclass(frozen=True)
class Pod:
    """`kind` and `owner` are those of the resource that makes it."""

    kind: str
    owner: str
    metadata: dict
    spec: dict

    @property
    def labels(self):
        first = {POD_NAME: f"{self.owner}-0"} if self.kind == "StatefulSet" else {}
        return self.metadata["labels"] | first

    @property
    def name(self):
        return self.labels[COMPONENT]

    @property
    def containers(self):
        return self.spec.get("initContainers", []) + self.spec["containers"]

    def port(self, name):
        ports = (port for each in self.spec["containers"] for port in each.get("ports", ()))
        return {port["name"]: port["containerPort"] for port in ports}[name]


class Release:
    def __init__(self, text):
        self.resources = [each for each in yaml.load_all(text, yaml.CSafeLoader) if each]
        self.pods = {pod.name: pod for pod in filter(None, map(self._pod, self.resources))}

    def all(self, kind):
        return {r["metadata"]["name"]: r for r in self.resources if r["kind"] == kind}

    def only(self, kind):
        (found,) = self.all(kind).values()
        return found

    def secrets(self):
        return {
            name: {key: base64.b64decode(value).decode() for key, value in secret["data"].items()}
            for name, secret in self.all("Secret").items()
        }

    def selected(self, labels):
        return [pod for pod in self.pods.values() if labels.items() <= pod.labels.items()]

    def endpoints(self):
        """The pod and port behind each Service's HOST:PORT. A headless Service maps no port."""
        found = {}
        for name, service in self.all("Service").items():
            spec = service["spec"]
            for pod in self.selected(spec["selector"]):
                for port in spec["ports"]:
                    target = pod.port(port["targetPort"])
                    called = target if spec.get("clusterIP") == "None" else port["port"]
                    found[f"{name}.{NAMESPACE}.svc:{called}"] = pod, target
        return found

    def environment(self, container, secrets):
        variables = {}
        for source in container.get("envFrom", ()):
            variables |= self.all("ConfigMap")[source["configMapRef"]["name"]]["data"]
        for variable in container.get("env", ()):
            key = variable.get("valueFrom", {}).get("secretKeyRef")
            value = secrets[key["name"]][key["key"]] if key else variable["value"]
            variables[variable["name"]] = value
        return variables

    def own_file(self, pod):
        """The text of a camera's or the bridge's settings file, or nothing."""
        maps = {name: each["data"] for name, each in self.all("ConfigMap").items()}
        files = (maps | self.secrets()).get(pod.owner, {})
        return files.get("cameras.yaml") or files.get("bridge.yaml", "")

    def rules(self):
        return self.only("PrometheusRule")["spec"]

    def panels(self):
        maps = (each["data"] for each in self.all("ConfigMap").values())
        (text,) = (text for data in maps for name, text in data.items() if name.endswith(".json"))
        return json.loads(text)["panels"]

    def _pod(self, resource):
        kind, name = resource["kind"], resource["metadata"]["name"]
        if kind in {"Deployment", "StatefulSet", "Job", "Pod"}:
            template = resource["spec"].get("template", resource)
            return Pod(kind, name, template["metadata"], template["spec"])
        if kind != "InferenceService":
            return None
        spec = dict(resource["spec"]["predictor"])
        runtime = self.all("ServingRuntime")[spec.pop("model")["runtime"]]["spec"]
        metadata = {key: spec.pop(key) for key in ("labels", "annotations")}
        for key in ("minReplicas", "maxReplicas", "scaleMetric", "scaleTarget"):
            del spec[key]
        return Pod(kind, name, metadata, spec | {k: runtime[k] for k in ("containers", "volumes")})


def render(example, values=None, chart=CHART):
    """`values` go on top of the example's."""
    return _rendered(example, json.dumps(values or {}), chart)


@cache
def _rendered(example, values, chart):
    files = [f"--values={EXAMPLES[example]}"] if example else []
    arguments = RELEASE, chart, f"--namespace={NAMESPACE}", *files, "--values=-"
    return Release(tools.run("helm", "template", *arguments, input=values).stdout)
