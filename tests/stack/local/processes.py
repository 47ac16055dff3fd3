"""Background processes that outlive whoever started them, found again by their pid files."""

import socket
import subprocess
import time
import urllib.request
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from http.client import HTTPException
from os import environ
from pathlib import Path

import psutil

_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def until(condition, what, timeout_s=180):
    """The condition's first true value."""
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Gave up waiting for {what}.")
        time.sleep(0.1)
    return value


def http_get(url):
    """The body, or None unless the answer is 200."""
    try:
        with _DIRECT.open(url, timeout=10) as response:
            return response.read().decode(errors="replace")
    except (OSError, HTTPException):
        return None


def listens(port, host="127.0.0.1"):
    with socket.socket() as probe:
        return probe.connect_ex((host, port)) == 0


@dataclass
class Process:
    name: str
    folder: Path
    command: Sequence[object] = ()
    is_ready: Callable[[], bool] = lambda: True
    ports: Sequence[int] = ()
    environment: Mapping[str, str] = field(default_factory=dict)
    child: subprocess.Popen | None = None

    @property
    def log(self):
        return self.folder / f"{self.name}.log"

    @property
    def _pid_file(self):
        return self.folder / f"{self.name}.pid"

    def running(self):
        """The start time tells our process from a later one with the same pid."""
        with suppress(FileNotFoundError, psutil.NoSuchProcess):
            pid, started = self._pid_file.read_text().split()
            process = psutil.Process(int(pid))
            if abs(_started(process) - float(started)) < 0.5 and _alive(process):
                return process
        return None

    def family(self):
        with suppress(psutil.NoSuchProcess):
            if process := self.running():
                return [process, *process.children(recursive=True)]
        return []

    def start(self):
        if self.running():
            return self
        for port in self.ports:
            if listens(port):
                raise RuntimeError(f"{self.name} needs port {port}, which another program has.")
        self.folder.mkdir(parents=True, exist_ok=True)
        with self.log.open("ab") as log:
            self.child = subprocess.Popen(
                [str(part) for part in self.command],
                env={**environ, **self.environment},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self._pid_file.write_text(f"{self.child.pid} {_started(psutil.Process(self.child.pid))}")
        return self

    def wait(self):
        def ready():
            if not self.running():
                raise RuntimeError(f"{self.name} ended:\n{self.log.read_text()[-3000:]}")
            return self.is_ready()

        until(ready, f"{self.name}, whose log is {self.log}")
        return self

    def stop(self, grace_s=40):
        """SIGTERM, and SIGKILL for whatever is left after the grace."""
        if family := self.family():
            with suppress(psutil.NoSuchProcess, TimeoutError):
                if grace_s:
                    family[0].resume()
                    family[0].terminate()
                    until(lambda: not _alive(family[0]), self.name, grace_s)
            for member in family:
                with suppress(psutil.NoSuchProcess):
                    member.kill()
            until(lambda: not any(map(_alive, family)), f"{self.name} to end")
        self._pid_file.unlink(missing_ok=True)
        return self.child.wait() if self.child else None

    def kill(self):
        self.stop(grace_s=0)


def _started(process):
    return process.create_time() - psutil.boot_time()


def _alive(process):
    """A zombie holds its ports until its last thread has gone."""
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
    return False
