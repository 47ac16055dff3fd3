"""The Kubernetes and monitoring programs, fetched once from conda-forge."""

import subprocess
from functools import cache

from tests.stack.local import fetch

_PACKAGES = {
    "actionlint": "actionlint",
    "buildah": "buildah",
    "etcd": "etcd",
    "helm": "kubernetes-helm=4",
    "kube-apiserver": "kubernetes-server=1.34",
    "kubectl": "kubernetes-client=1.34",
    "netavark": "netavark",
    "prometheus": "prometheus",
    "promtool": "prometheus",
}


@cache
def path(program):
    package = _PACKAGES[program]
    return fetch._conda(package.partition("=")[0], package) / "bin" / program


def run(program, *arguments, check=True, **options):
    command = [str(part) for part in (path(program), *arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    if check and done.returncode:
        raise RuntimeError(f"{' '.join(command)} failed:\n{done.stdout}{done.stderr}")
    return done
