"""Runs a release's containers as local processes, changing only addresses and paths.

Each pod has an address of its own in 127.0.0.0/8, so its ports stay as they were rendered.
"""

import random
import re
import shutil
import sys
from contextlib import suppress
from pathlib import Path

import grpc
import psutil
from grpc_health.v1 import health_pb2, health_pb2_grpc

from linewatch import stations
from tests.stack.local import fetch, servers
from tests.stack.local.processes import Process, http_get, listens, until

# Left as they are, these would reach beyond the test.
_UNKNOWN = r"[\w.-]+\.(?:svc|com)\b[:\d]*|(?<![\w./])/(?:etc|mnt|opt|var)/[\w./-]*"


class Node:
    def __init__(self, folder, release, secrets=None, outside=None):
        """`secrets` are those that the user makes. `outside` maps HOST:PORT to a local server."""
        self.folder, self.release, self.outside = folder, release, outside or {}
        self.secrets = release.secrets() | (secrets or {})
        self.processes = {}
        # Each is a pod's name, and the HOST:PORT that it called.
        self.connections = set()
        chance = random.SystemRandom()
        self._network = f"127.{chance.randrange(1, 255)}.{chance.randrange(256)}"

    def ip(self, name, own_loopback=False):
        return f"{self._network}.{list(self.release.pods).index(name) + 1 + 100 * own_loopback}"

    def address(self, name, port):
        return f"{self.ip(name)}:{self.release.pods[name].port(port)}"

    @property
    def addresses(self):
        endpoints = self.release.endpoints().items()
        return self.outside | {a: f"{self.ip(pod.name)}:{port}" for a, (pod, port) in endpoints}

    def start(self, *names):
        """Returns when every probe answers."""
        pods = [self.release.pods[name] for name in names]
        for pod in sorted(pods, key=lambda pod: "initContainers" in pod.spec):
            for container in pod.spec.get("initContainers", ()):
                self._finish(self._start(pod, container))
            for container in pod.spec["containers"]:
                self._start(pod, container)
        for pod in pods:
            for container in pod.spec["containers"]:
                self.processes[pod.name, container["name"]].wait()

    def run(self, name):
        """A pod that ends. Returns its log."""
        pod = self.release.pods[name]
        (container,) = pod.containers
        return self._finish(self._start(pod, container))

    def execute(self, name, *command):
        """As `kubectl exec` does. Returns the output."""
        pod = self.release.pods[name]
        (container,) = pod.containers
        changes = {"name": f"exec-{len(self.processes)}", "command": list(command)}
        return self._finish(self._start(pod, container | changes))

    def stop(self, name):
        """As a kubelet does. Returns the containers' exit statuses."""
        pod = self.release.pods[name]
        grace_s = pod.spec["terminationGracePeriodSeconds"]
        return [self.processes[name, c["name"]].stop(grace_s) for c in pod.spec["containers"]]

    def volume(self, name, volume):
        return self.folder / "volumes" / name / volume

    def wipe(self, name):
        """As when a pod is deleted: only its claims' files are left."""
        for volume in self.release.pods[name].spec["volumes"]:
            if "persistentVolumeClaim" not in volume:
                shutil.rmtree(self.volume(name, volume["name"]))

    def close(self):
        for process in reversed(self.processes.values()):
            # Triton leaves its shared memory behind unless it is let finish.
            process.stop(15 * process.command[0].endswith("tritonserver"))

    def note_connections(self):
        called = {local: address for address, local in self.addresses.items()}
        for (name, _), process in self.processes.items():
            with suppress(psutil.Error):
                for link in running.connections() if (running := process.running()) else ():
                    far = (
                        link.raddr and f"{link.raddr.ip.removeprefix('::ffff:')}:{link.raddr.port}"
                    )
                    if far in called:
                        self.connections.add((name, called[far]))

    def _finish(self, process):
        until(
            lambda: self.note_connections() or process.child.poll() is not None, process.name, 400
        )
        log = process.log.read_text()
        if process.child.returncode:
            raise RuntimeError(f"{process.name} ended:\n{log[-3000:]}")
        return log

    def _start(self, pod, container):
        name = f"{pod.name}-{container['name']}"
        program, *arguments = container.get("command", []) + container.get("args", [])
        command, environment, paths = _from_image(program, self.folder)
        mounts = {
            mount["mountPath"]: self.volume(pod.name, mount["name"])
            for mount in container["volumeMounts"]
        }
        local = self.addresses | paths | mounts
        local |= {"0.0.0.0": self.ip(pod.name), "127.0.0.1": self.ip(pod.name, own_loopback=True)}
        known = "|".join(rf"{re.escape(key)}\b" for key in sorted(local, key=len, reverse=True))

        def localised(text):
            return re.sub(f"{known}|{_UNKNOWN}", lambda found: str(local[found[0]]), text)

        volumes = {volume["name"]: volume for volume in pod.spec["volumes"]}
        for folder in mounts.values():
            folder.mkdir(parents=True, exist_ok=True)
            for file, text in self._files(volumes[folder.name], localised):
                (folder / file).write_text(text)
        variables = self.release.environment(container, self.secrets)
        if pod.kind == "StatefulSet":  # so that `wipe` finds whatever it keeps off its volume
            home = mounts["/tmp"]
            command = ["env", f"--chdir={home}", f"HOME={home}", f"TMPDIR={home}", *command]
        probes = [probe for key, probe in container.items() if key.endswith("Probe")]
        process = Process(
            name,
            self.folder,
            [*map(str, command), *map(localised, arguments)],
            lambda: all(self._answers(pod, probe) for probe in probes),
            environment=environment | {key: localised(value) for key, value in variables.items()},
        )
        self.processes[pod.name, container["name"]] = process
        return process.start()

    def _files(self, volume, localised):
        if source := volume.get("configMap"):
            data = self.release.all("ConfigMap")[source["name"]]["data"]
            yield from ((file, localised(text)) for file, text in data.items())
        if source := volume.get("secret"):
            secret = self.secrets[source["secretName"]]
            for item in source.get("items") or [{"key": key, "path": key} for key in secret]:
                text = secret[item["key"]]
                yield item["path"], localised(text) if item["key"].endswith(".yaml") else text
        if (source := volume.get("persistentVolumeClaim")) and not source.get("readOnly"):
            assert source["claimName"] in self.release.all("PersistentVolumeClaim")
        for source in volume.get("projected", {}).get("sources", ()):
            secret = self.secrets[source["secret"]["name"]]
            yield from ((item["path"], secret[item["key"]]) for item in source["secret"]["items"])

    def _answers(self, pod, probe):
        if action := probe.get("httpGet"):
            address = self.address(pod.name, action["port"])
            return http_get(f"http://{address}{action['path']}") is not None
        if action := probe.get("grpc"):
            return _serves(f"{self.ip(pod.name)}:{action['port']}")
        return listens(pod.port(probe["tcpSocket"]["port"]), self.ip(pod.name))


def _serves(address):
    with grpc.insecure_channel(address) as channel, suppress(grpc.RpcError):
        answer = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(), 5)
        return answer.status == answer.SERVING
    return False


def _from_image(program, folder):
    """What stands in for the program's image: its command, its variables and its folders."""
    if program == "tritonserver":
        triton = servers.triton(folder, folder, 0, 0)
        backends = [part for part in triton.command[1:] if part.startswith("--backend-directory")]
        return [triton.command[0], *backends], triton.environment, {}
    if program == "java":
        options = "-XX:MaxRAM=1g -XX:TieredStopAtLevel=1 -Djava.net.preferIPv4Stack=true"
        java = fetch.java_home() / "bin" / "java"
        return [java], {"JAVA_TOOL_OPTIONS": options}, {"/opt/kafka/libs": fetch.kafka_jars()}
    if program == "minio":
        return [fetch.tool("minio")], {}, {}
    ours = Path(sys.executable).with_name(program)
    return [ours], {}, {"/opt/linewatch/stations": stations.FOLDER}
