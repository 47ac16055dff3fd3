"""Whether a release's NetworkPolicies let a connection through."""

from dataclasses import dataclass, field
from ipaddress import ip_address, ip_network

from tests.chart.rendering import NAMESPACE


@dataclass(frozen=True)
class End:
    """A pod, or with an `ip` something outside the cluster. That address is only compared."""

    labels: dict = field(default_factory=dict)
    namespace: str = NAMESPACE
    ip: str = ""


def _selects(selector, labels):
    assert selector.keys() <= {"matchLabels"}
    return selector.get("matchLabels", {}).items() <= labels.items()


def _is(peer, end):
    if "ipBlock" in peer or end.ip:
        block = peer.get("ipBlock")
        return bool(block and end.ip) and ip_address(end.ip) in ip_network(block["cidr"])
    own = {"matchLabels": {"kubernetes.io/metadata.name": NAMESPACE}}
    namespace = {"kubernetes.io/metadata.name": end.namespace}
    return _selects(peer.get("namespaceSelector", own), namespace) and _selects(
        peer.get("podSelector", {}), end.labels
    )


def _covers(rule, side, end, port):
    ports = (p for p in rule.get("ports", ()) if p["protocol"] == "TCP")
    on_port = not rule.get("ports") or any(
        p["port"] <= port <= p.get("endPort", p["port"]) for p in ports
    )
    return on_port and (not rule.get(side) or any(_is(peer, end) for peer in rule[side]))


def strimzi_broker(release):
    return End({"strimzi.io/cluster": release.only("Kafka")["metadata"]["name"]})


def _policies(release):
    yield from (policy["spec"] for policy in release.all("NetworkPolicy").values())
    for kafka in release.all("Kafka").values():  # Strimzi makes a policy of each listener
        listeners = kafka["spec"]["kafka"]["listeners"]
        yield {
            "podSelector": {"matchLabels": strimzi_broker(release).labels},
            "policyTypes": ["Ingress"],
            "ingress": [
                {"from": x["networkPolicyPeers"], "ports": [{"port": x["port"], "protocol": "TCP"}]}
                for x in listeners
            ],
        }


def allows(release, source, target, port):
    def passes(direction, side, own, other):
        held = [
            policy
            for policy in _policies(release)
            if direction in policy["policyTypes"]
            and _is({"podSelector": policy["podSelector"]}, own)
        ]
        rules = (rule for policy in held for rule in policy.get(direction.lower(), ()))
        return not held or any(_covers(rule, side, other, port) for rule in rules)

    return passes("Egress", "to", source, target) and passes("Ingress", "from", target, source)


def far_end(release, address):
    """What a HOST:PORT in a container's settings leads to, and on which port."""
    host, _, port = address.rpartition(":")
    if found := release.endpoints().get(address):
        return End(found[0].labels), found[1]
    if host.endswith(f".{NAMESPACE}.svc"):
        cluster = release.only("Kafka")["metadata"]["name"]
        assert host == f"{cluster}-kafka-bootstrap.{NAMESPACE}.svc"
        return strimzi_broker(release), int(port)
    # Within the ranges that examples/tuned.yaml gives.
    return End(ip="198.51.100.1" if host.startswith("kafka") else "203.0.113.1"), int(port)
