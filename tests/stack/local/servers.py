"""How Kafka, MinIO and Triton are started on loopback."""

import base64
import os
import subprocess
import uuid

from tests.stack.local import fetch
from tests.stack.local.processes import Process, http_get, listens


def java(*arguments, heap="384m"):
    # The quick compiler alone: on a small machine it starts far sooner.
    options = [f"-Xmx{heap}", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]
    options += ["-Djava.net.preferIPv4Stack=true", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"]
    return [
        fetch.java_home() / "bin" / "java",
        *options,
        "-cp",
        f"{fetch.kafka_jars()}/*",
        *arguments,
    ]


def kafka(folder, port, controller_port, listeners=None, extra=None):
    """`listeners` adds to the plain one, as {name: (protocol, port)}."""
    listeners = {"PLAINTEXT": ("PLAINTEXT", port), **(listeners or {})}
    every = listeners | {"CONTROLLER": ("PLAINTEXT", controller_port)}
    properties = {
        "process.roles": "broker,controller",
        "node.id": 1,
        "controller.quorum.voters": f"1@127.0.0.1:{controller_port}",
        "controller.listener.names": "CONTROLLER",
        "listeners": ",".join(f"{n}://127.0.0.1:{p}" for n, (_, p) in every.items()),
        "advertised.listeners": ",".join(f"{n}://127.0.0.1:{p}" for n, (_, p) in listeners.items()),
        "listener.security.protocol.map": ",".join(f"{n}:{kind}" for n, (kind, _) in every.items()),
        "log.dirs": folder / "kafka",
        "auto.create.topics.enable": "false",
        "offsets.topic.replication.factor": 1,
        "offsets.topic.num.partitions": 1,
        "transaction.state.log.replication.factor": 1,
        "group.initial.rebalance.delay.ms": 0,
        "group.min.session.timeout.ms": 1000,
        "log.cleaner.dedupe.buffer.size": 16 * 2**20,
        **(extra or {}),
    }
    file = folder / "kafka.properties"
    file.write_text("".join(f"{name}={value}\n" for name, value in properties.items()))
    if not (folder / "kafka" / "meta.properties").exists():
        cluster = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
        command = java("kafka.tools.StorageTool", "format", f"--cluster-id={cluster}", "-c", file)
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    ports = [number for _, number in every.values()]
    return Process("kafka", folder, java("kafka.Kafka", file), lambda: listens(port), ports)


def minio(folder, port, keys, certificates=None):
    command = [fetch.tool("minio"), "server", folder / "minio", "--quiet"]
    command += ["--address", f"127.0.0.1:{port}", "--certs-dir", certificates or folder / "certs"]
    environment = {
        "MINIO_ROOT_USER": keys[0],
        "MINIO_ROOT_PASSWORD": keys[1],
        "MINIO_BROWSER": "off",
        "MINIO_UPDATE": "off",
    }

    def ready():
        url = f"http://127.0.0.1:{port}/minio/health/cluster"
        return listens(port) if certificates else http_get(url) is not None

    return Process("minio", folder, command, ready, [port], environment)


def triton(folder, repository, port, http_port, options=()):
    """The HTTP port has the health and statistics calls."""
    home = fetch.triton()
    server = home / "wheel" / "pytriton" / "tritonserver"
    libraries = [home / "lib", home / "wheel" / "nvidia_pytriton.libs", server / "lib"]
    repository.mkdir(parents=True, exist_ok=True)
    command = [
        server / "bin" / "tritonserver",
        f"--model-repository={repository}",
        f"--backend-directory={server / 'backends'}",
        "--model-control-mode=poll",
        "--repository-poll-secs=1",
        "--exit-timeout-secs=5",
        "--grpc-address=127.0.0.1",
        f"--grpc-port={port}",
        "--http-address=127.0.0.1",
        f"--http-port={http_port}",
        "--allow-metrics=false",
        *options,
    ]
    environment = {
        "PATH": f"{home / 'bin'}:{os.environ['PATH']}",
        "LD_LIBRARY_PATH": ":".join(map(str, libraries)),
        "PYTHONHOME": str(home),
        "PYTHONDONTWRITEBYTECODE": "1",  # or Triton sees each model change, and loads it again
    }

    def ready():
        return http_get(f"http://127.0.0.1:{http_port}/v2/health/ready") is not None

    return Process("triton", folder, command, ready, [port, http_port], environment)
