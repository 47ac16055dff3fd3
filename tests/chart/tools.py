"""The Kubernetes and monitoring programs, fetched once."""

import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from tests.stack.local import fetch

_PACKAGES = (
    "actionlint",
    "etcd",
    "kubernetes-client=1.34",
    "kubernetes-helm=4",
    "kubernetes-server=1.34",
    "prometheus",
)


@cache
def path(program):
    if program == "promtool":  # conda-forge's Prometheus lacks it
        return shutil.which(program) or fetch._once(program, "apt", _unpack_promtool) / program
    if program == "buildah":
        return fetch.conda(program, "buildah", "netavark") / "bin" / program
    return fetch.conda("kubernetes", *_PACKAGES) / "bin" / program


def _unpack_promtool(folder):
    """With package lists of its own, apt needs no root, and installs nothing."""
    if not shutil.which("apt-get"):
        raise RuntimeError("Put promtool on the PATH. It comes with Prometheus.")
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "partial").mkdir()
        apt = ["apt-get", "-qq", f"-oDir::State::Lists={scratch}", f"-oDir::Cache={scratch}"]
        subprocess.run([*apt, "update"], check=True)
        # Later releases give it a package of its own.
        if subprocess.run([*apt, "download", "promtool"], cwd=scratch, check=False).returncode:
            subprocess.run([*apt, "download", "prometheus"], cwd=scratch, check=True)
        subprocess.run(["dpkg-deb", "--extract", *Path(scratch).glob("*.deb"), scratch], check=True)
        shutil.copy(Path(scratch, "usr", "bin", "promtool"), folder)


def run(program, *arguments, check=True, **options):
    command = [str(part) for part in (path(program), *arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=False, **options)
    if check and done.returncode:
        raise RuntimeError(f"{' '.join(command)} failed:\n{done.stdout}{done.stderr}")
    return done
