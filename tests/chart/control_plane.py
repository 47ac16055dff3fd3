"""A real kube-apiserver and etcd on loopback. With no kubelet or controller, no pod starts."""

import json
import secrets

from tests.chart import tools
from tests.stack.certificates import Authority
from tests.stack.local.processes import Process, listens
from tests.stack.local.stack import free_port, start

# These wait for a controller, or for classes that a real cluster's owner would have made.
_ADMISSION_OFF = "StorageObjectInUseProtection,Priority,RuntimeClass"


class ControlPlane:
    def __init__(self, folder):
        self.folder, authority = folder, Authority(folder / "tls")
        cert, key = authority.server
        port, etcd_port, token = free_port(), free_port(), secrets.token_hex(16)
        clients, peers = f"http://127.0.0.1:{etcd_port}", f"http://127.0.0.1:{free_port()}"
        (folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
        etcd = {
            "data-dir": folder / "etcd",
            "listen-client-urls": clients,
            "advertise-client-urls": clients,
            "listen-peer-urls": peers,
            "initial-advertise-peer-urls": peers,
            "initial-cluster": f"default={peers}",
        }
        server = {
            "etcd-servers": clients,
            "bind-address": "127.0.0.1",
            "advertise-address": "127.0.0.1",
            "secure-port": port,
            "endpoint-reconciler-type": "none",
            "service-cluster-ip-range": "192.0.2.0/24",
            "tls-cert-file": cert,
            "tls-private-key-file": key,
            "token-auth-file": folder / "tokens.csv",
            "service-account-issuer": "https://127.0.0.1",
            "service-account-key-file": key,
            "service-account-signing-key-file": key,
            "disable-admission-plugins": _ADMISSION_OFF,
        }
        cluster = {
            "server": f"https://127.0.0.1:{port}",
            "certificate-authority": str(authority.ca),
        }
        config = {
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": {"token": token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "current-context": "test",
        }
        (folder / "config").touch(0o600)
        (folder / "config").write_text(json.dumps(config))

        def ready():
            return (
                listens(port) and not self.kubectl("get", "--raw=/readyz", check=False).returncode
            )

        self._processes = [
            self._process("etcd", etcd, lambda: listens(etcd_port)),
            self._process("kube-apiserver", server, ready),
        ]

    def _process(self, program, flags, ready):
        command = [tools.path(program), *(f"--{flag}={value}" for flag, value in flags.items())]
        return Process(program, self.folder, command, ready)

    def start(self):
        start(*self._processes)

    def close(self):
        for process in reversed(self._processes):
            process.kill()

    def kubectl(self, *arguments, **options):
        return self._run("kubectl", *arguments, **options)

    def helm(self, *arguments, **options):
        return self._run("helm", *arguments, **options)

    def _run(self, program, *arguments, **options):
        """With a home of its own, neither can find the user's real cluster."""
        own = {"HOME": str(self.folder), "KUBECONFIG": str(self.folder / "config")}
        return tools.run(program, *arguments, env=own, **options)
