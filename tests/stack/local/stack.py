"""The servers and our services together: for `make up`, the tests and the benchmark alike."""

import json
import random
import secrets
import socket
import subprocess
import sys
from dataclasses import dataclass, field
from functools import cached_property
from os import environ
from pathlib import Path

from linewatch import stations
from linewatch.transport.settings import Settings, variable
from linewatch.transport.stages import STAGES
from tests.stack.local import servers
from tests.stack.local.processes import Process, http_get

LINEWATCH = (sys.executable, "-m", "linewatch")
SERVICES = ("capture", *STAGES)
# Those of `make up`.
FIXED_PORTS = {"kafka": 9092, "controller": 9093, "minio": 9000, "console-pages": 8080}
FIXED_PORTS |= {"triton": 8001, "triton-http": 8000}
for _number, _name in enumerate((*SERVICES, "console")):
    FIXED_PORTS |= {_name: 50051 + _number, f"{_name}-http": 9464 + _number}
_taken = set()


def free_port():
    """One below the range from which the kernel gives out ports for outgoing connections."""
    while True:
        port = random.SystemRandom().randrange(12_000, 32_000)
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
        if port not in _taken:
            _taken.add(port)
            return port


def variables(settings):
    return {variable(name): str(value) for name, value in settings.items()}


@dataclass
class Stack:
    """`ports` fixes some; the others are free ones. `overrides` are settings of every service."""

    folder: Path
    ports: dict = field(default_factory=dict)
    overrides: dict = field(default_factory=dict)
    services: dict = field(default_factory=dict)

    def port(self, name):
        if name not in self.ports:
            self.ports[name] = free_port()
        return self.ports[name]

    def address(self, name):
        return f"127.0.0.1:{self.port(name)}"

    @cached_property
    def keys(self):
        file = self.folder / "keys.json"
        if not file.exists():
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            file.write_text(json.dumps([secrets.token_hex(10), secrets.token_hex(20)]))
        return json.loads(file.read_text())

    @property
    def values(self):
        return {
            "kafka": self.address("kafka"),
            "s3_url": f"http://{self.address('minio')}",
            "s3_access_key": self.keys[0],
            "s3_secret_key": self.keys[1],
            "inference": self.address("triton"),
        } | self.overrides

    @property
    def settings(self):
        return Settings(**self.values)

    @cached_property
    def kafka(self):
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return servers.kafka(self.folder, self.port("kafka"), self.port("controller"))

    @cached_property
    def minio(self):
        return servers.minio(self.folder, self.port("minio"), self.keys)

    @cached_property
    def triton(self):
        ports = self.port("triton"), self.port("triton-http")
        return servers.triton(self.folder, self.folder / "models", *ports)

    @property
    def _repository(self):
        return "repository", self.folder / "models", "--target", "cpu"

    @cached_property
    def follower(self):
        command = [*LINEWATCH, *self._repository, "--follow"]
        return Process("repository", self.folder, command, environment=variables(self.values))

    def service(self, service, name=None, program=LINEWATCH, **settings):
        """A second replica needs a `name` of its own."""
        name = name or service
        listen, http = self.address(name), self.address(f"{name}-http")
        own = {"listen": listen, "http_listen": http, "state_dir": self.folder / f"{name}-state"}
        ports = [self.port(name), self.port(f"{name}-http")]
        if service in {"console", "all"}:
            own["console_listen"] = self.address(f"{name}-pages")
            own["captures"] = listen if service == "all" else self.address("capture")
            ports.append(self.port(f"{name}-pages"))
        values = self.values | own | settings
        self.services[name] = Process(
            name,
            self.folder,
            [*program, "serve", service],
            lambda: http_get(f"http://{http}/readyz") is not None,
            ports,
            variables(values),
        )
        return self.services[name]

    def run(self, *arguments, check=True, **settings):
        """Run a command of ours, with this stack's settings."""
        done = subprocess.run(
            [*LINEWATCH, *map(str, arguments)],
            env=environ | variables(self.values | settings),
            capture_output=True,
            text=True,
            timeout=600,
            check=False,
        )
        if check and done.returncode:
            raise RuntimeError(f"linewatch {arguments[0]} failed:\n{done.stdout}{done.stderr}")
        return done

    def start_servers(self):
        from linewatch.transport.storage.catalogue import Catalogue
        from linewatch.transport.storage.store import Store

        self.minio.start()
        self.kafka.start()
        self.minio.wait()
        store = Store(self.settings)
        store.ensure_bucket()
        # A station that the user has published under a shipped name stays.
        if new := set(stations.names()) - set(Catalogue(store).names()):
            self.run("publish", *sorted(new))
        if not self.triton.running():
            self.run(*self._repository)
        start(self.triton, self.follower, self.kafka)

    def start_services(self):
        start(*map(self.service, SERVICES))

    def up(self):
        self.start_servers()
        self.start_services()

    def down(self, grace_s=40):
        """Ours first, so that they can drain."""
        names = [file.stem for file in self.folder.glob("*.pid")]
        for name in sorted(
            names, key=lambda n: (n in {"kafka", "minio", "triton"}, n != "capture")
        ):
            # Triton leaves its shared memory behind unless it is let finish.
            Process(name, self.folder).stop(grace_s or 15 * (name == "triton"))


def start(*processes):
    for process in processes:
        process.start()
    for process in processes:
        process.wait()
