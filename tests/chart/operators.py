"""What Strimzi, KEDA and the Prometheus Operator do with their resources, on local servers."""

import json
import secrets
from dataclasses import replace
from urllib.parse import urlencode

from kafka import admin as kafka

from linewatch.transport.kafka import broker
from tests.chart import tools
from tests.chart.rendering import NAMESPACE
from tests.stack.local.processes import Process, http_get
from tests.stack.local.stack import free_port

_PATTERNS = {"literal": "LITERAL", "prefix": "PREFIXED"}


def apply_strimzi(release, settings, ca):
    """Make the topics, users and rights. Returns the Secrets that Strimzi would."""
    cluster = release.only("Kafka")["metadata"]["name"]
    made = {f"{cluster}-cluster-ca-cert": {"ca.crt": ca.read_text()}}
    with broker.admin(settings) as admin:
        for name, user in release.all("KafkaUser").items():
            admin.create_acls(list(_rights(name, user["spec"]["authorization"]["acls"])))
            made[name] = {"password": secrets.token_hex(12)}
            login = kafka.UserScramCredentialUpsertion(
                name, "SCRAM-SHA-512", made[name]["password"]
            )
            admin.alter_user_scram_credentials([login])
        for spec in (topic["spec"] for topic in release.all("KafkaTopic").values()):
            layout = {"num_partitions": spec["partitions"], "replication_factor": spec["replicas"]}
            admin.create_topics({spec["topicName"]: layout | {"configs": spec["config"]}})
    return made


def _rights(user, rules):
    for rule in rules:
        resource = rule["resource"]
        pattern = kafka.ResourcePattern(
            kafka.ResourceType[resource["type"].upper()],
            resource["name"],
            kafka.ACLResourcePatternType[_PATTERNS[resource["patternType"]]],
        )
        for operation in rule["operations"]:
            allowed = kafka.ACLOperation[operation.upper()], kafka.ACLPermissionType.ALLOW
            yield kafka.ACL(f"User:{user}", "*", *allowed, pattern)


def keda_login(node, trigger, settings):
    """The settings with which KEDA would reach Kafka for this trigger."""
    spec = node.release.all("TriggerAuthentication")[trigger["authenticationRef"]["name"]]["spec"]
    maps = {name: each["data"] for name, each in node.release.all("ConfigMap").items()}
    given = {r["parameter"]: node.secrets[r["name"]][r["key"]] for r in spec["secretTargetRef"]}
    given |= {r["parameter"]: maps[r["name"]][r["key"]] for r in spec["configMapTargetRef"]}
    (ca := node.folder / "keda-ca.crt").write_text(given["ca"])
    metadata = trigger["metadata"]
    return replace(
        settings,
        kafka=node.addresses[metadata["bootstrapServers"]],
        kafka_ca_file=ca if metadata["tls"] == "enable" else None,
        kafka_mechanism={"scram_sha512": "SCRAM-SHA-512"}[metadata["sasl"]],
        kafka_username=given["username"],
        kafka_password=given["password"],
    )


class Prometheus:
    """It scrapes what the ServiceMonitor selects, under the labels that the operator gives."""

    def __init__(self, node):
        monitor = node.release.only("ServiceMonitor")["spec"]
        (endpoint,) = monitor["endpoints"]
        job = {
            "job_name": "monitor",
            "honor_labels": endpoint.get("honorLabels", False),
            "metrics_path": endpoint["path"],
            "scrape_interval": endpoint["interval"],
            "static_configs": list(_targets(node, monitor, endpoint["port"])),
        }
        (file := node.folder / "prometheus.yml").write_text(json.dumps({"scrape_configs": [job]}))
        self._address = f"127.0.0.1:{free_port()}"
        command = [tools.path("prometheus"), f"--config.file={file}"]
        command += [f"--web.listen-address={self._address}"]
        command += [f"--storage.tsdb.path={node.folder / 'series'}"]
        self.process = Process("prometheus", node.folder, command)

    def query(self, expression):
        body = http_get(f"http://{self._address}/api/v1/query?{urlencode({'query': expression})}")
        return json.loads(body)["data"]["result"] if body else []


def _targets(node, monitor, port_name):
    for name, service in node.release.all("Service").items():
        if not monitor["selector"]["matchLabels"].items() <= service["metadata"]["labels"].items():
            continue
        (port,) = (port for port in service["spec"]["ports"] if port["name"] == port_name)
        for pod in node.release.selected(service["spec"]["selector"]):
            labels = {"namespace": NAMESPACE, "job": name, "service": name, "pod": pod.owner}
            for label in monitor["podTargetLabels"]:
                labels[label.replace(".", "_").replace("/", "_")] = pod.labels[label]
            yield {"targets": [node.address(pod.name, port["targetPort"])], "labels": labels}
