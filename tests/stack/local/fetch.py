"""Fetches the servers and tools once, into a cache that every checkout shares."""

import asyncio
import fcntl
import hashlib
import os
import shutil
import ssl
import subprocess
import sys
import warnings
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path

from uv import find_uv_bin

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "linewatch"
CONSTRAINTS = Path(__file__).parents[3] / "constraints.txt"
_TRITON = "nvidia-pytriton==0.7.0"  # it holds Triton 2.51
KAFKA_VERSION = "4.2.1"
_POM = f"""<project><modelVersion>4.0.0</modelVersion>
<groupId>linewatch</groupId><artifactId>broker</artifactId><version>1</version><dependencies>
<dependency><groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId>
<version>{KAFKA_VERSION}</version></dependency>
<dependency><groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId>
<version>1.7.36</version></dependency>
</dependencies></project>"""


def _once(name: str, recipe: object, build: Callable[[Path], None]) -> Path:
    folder = CACHE / f"{name}-{hashlib.sha256(repr(recipe).encode()).hexdigest()[:8]}"
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / ".complete").exists():
            print(f"Fetching {name} into {folder}", file=sys.stderr)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            build(folder)
            (folder / ".complete").touch()
    return folder


def _install_conda(specs: Sequence[str], folder: Path) -> None:
    import rattler

    async def install() -> None:
        machine = rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], specs, virtual_packages=machine)
        await rattler.install(records, folder, show_progress=False)

    asyncio.run(install())


def conda(name: str, *specs: str) -> Path:
    """The prefix of these conda-forge packages."""
    return _once(name, specs, partial(_install_conda, specs))


def debian(*packages: str) -> None:
    """Install those of Debian's packages that are missing. That needs root."""

    def installed(package: str) -> bool:
        query = ["dpkg-query", "--show", "--showformat=${db:Status-Status}", package]
        return subprocess.run(query, capture_output=True, check=False).stdout == b"installed"

    if not shutil.which("apt-get"):
        raise RuntimeError(f"These tests need Debian's packages {', '.join(packages)}.")
    if missing := [package for package in packages if not installed(package)]:
        if os.geteuid():
            raise RuntimeError(f"Run: sudo apt-get install {' '.join(missing)}")
        apt = ["apt-get", "--quiet=2", "--yes", "--option=DPkg::Lock::Timeout=600"]
        quietly = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
        for step in (["update"], ["install", "--no-install-recommends", *missing]):
            subprocess.run([*apt, *step], env=quietly, check=True)


@cache
def tool(name: str) -> Path:
    """minio, buf or grpcurl."""
    package = {"minio": "minio-server"}.get(name, name)
    return conda(name, package) / "bin" / name


@cache
def java_home() -> Path:
    return conda("java", "openjdk=17", "maven=3.9") / "lib" / "jvm"


def _system_trust(path: Path) -> list[str]:
    """Options that make Java trust the authorities that the system does, such as a proxy's."""
    from cryptography import x509
    from cryptography.hazmat.primitives.serialization import NoEncryption, pkcs12

    if not (bundle := ssl.get_default_verify_paths().cafile):
        return []
    with warnings.catch_warnings(action="ignore"):  # some old roots have odd serial numbers
        roots = x509.load_pem_x509_certificates(Path(bundle).read_bytes())
    named = [pkcs12.PKCS12Certificate(root, b"%d" % index) for index, root in enumerate(roots)]
    path.write_bytes(pkcs12.serialize_java_truststore(named, NoEncryption()))
    return [f"-Djavax.net.ssl.trustStore={path}"]


@cache
def kafka_jars() -> Path:
    def build(folder: Path) -> None:
        (folder / "pom.xml").write_text(_POM)
        maven = java_home().parents[1] / "bin" / "mvn"
        goal = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"
        command = [maven, "--quiet", "--batch-mode", goal, "-DoutputDirectory=jars"]
        command += _system_trust(folder / "trust.p12")
        subprocess.run(command, cwd=folder, env=os.environ | {"JAVA_HOME": java_home()}, check=True)

    return _once("kafka", _POM, build) / "jars"


@cache
def triton() -> Path:
    """A Python 3.11 with NumPy 1, as Triton's Python backend needs, and Triton in `wheel`."""
    pins = [line for line in CONSTRAINTS.read_text().splitlines() if line.startswith("openvino==")]
    packages = ["numpy<2", *pins]

    def build(folder: Path) -> None:
        _install_conda(["python=3.11"], folder)
        install = [find_uv_bin(), "pip", "install", "--quiet", "--no-deps"]
        install += ["--python", folder / "bin" / "python"]
        subprocess.run([*install, *packages], check=True)
        subprocess.run([*install, "--target", folder / "wheel", _TRITON], check=True)
        server = folder / "wheel" / "pytriton" / "tritonserver"
        stub = server / "python_backend_stubs" / "3.11" / "triton_python_backend_stub"
        shutil.copy(stub, server / "backends" / "python")

    return _once("triton", [*packages, _TRITON], build)
