"""Builds the Containerfile with no registry, and runs the demo in it. It needs root, on Debian.

python -m tests.chart.image
"""

import json
import os
import resource
import shutil
import ssl
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.chart import tools
from tests.chart.reference import CHART

# Run inside the image, as its own user.
_CHECK = """
import importlib.util, os, subprocess
assert os.getuid() == 10001, os.getuid()
assert os.statvfs("/").f_flag & os.ST_RDONLY, "the root is writable"
assert not importlib.util.find_spec("torch")
assert os.path.isfile("/opt/linewatch/stations/hulls/detector.onnx")
subprocess.run(["linewatch", "demo", "--out", "/tmp/demo"], check=True)
assert '"oversize"' in open("/tmp/demo/alarms.jsonl").read()
subprocess.run(["python", "-c", "import linewatch.transport.inference.kserve_server"], check=True)
"""
# Mounts that only this process and its children see, so that none outlives it.
_READ_ONLY = """
root=$1 user=$2 && shift 2
mount --bind "$root" "$root" && mount -o remount,bind,ro "$root"
mount -t tmpfs tmpfs "$root/tmp" && mount -t proc proc "$root/proc"
mount --rbind /dev "$root/dev" && mount --rbind /sys "$root/sys"
exec chroot --userspec="$user" "$root" env -i -C /tmp "$@"
"""


def main(folder):
    if not shutil.which("debootstrap"):
        sys.exit("The base is made with debootstrap: apt-get install debootstrap")
    (policy := folder / "policy.json").write_text('{"default":[{"type":"insecureAcceptAnything"}]}')
    signed = f"--signature-policy={policy}"
    (folder / "containers.conf").write_text(
        f'[engine]\nhelper_binaries_dir = ["{tools.path("buildah").parents[1]}/lib/podman"]\n'
    )
    variables = os.environ | {"CONTAINERS_CONF": str(folder / "containers.conf")}

    def buildah(*arguments):
        storage = "--storage-driver=vfs", f"--root={folder}/images", f"--runroot={folder}/run"
        return tools.run("buildah", *storage, *arguments, env=variables).stdout.strip()

    base = buildah("from", signed, "scratch")
    root = Path(buildah("mount", base))
    packages = "--include=python3-venv,ca-certificates"
    subprocess.run(["debootstrap", "--variant=minbase", packages, "bookworm", root], check=True)
    buildah("config", "--env=PATH=/usr/sbin:/usr/bin:/sbin:/bin", base)
    if bundle := ssl.get_default_verify_paths().cafile:  # pip must trust what this machine does
        shutil.copy(bundle, root / "etc" / "pip-ca.pem")
        (root / "etc" / "pip.conf").write_text("[global]\ncert = /etc/pip-ca.pem\n")
    buildah("commit", signed, "--rm", base, "localhost/base")

    options = ["--isolation=chroot", "--pull=never", "--build-arg=BASE=localhost/base"]
    # By default buildah raises these limits, which a root in a container may not.
    for name, kind in (("nofile", resource.RLIMIT_NOFILE), ("nproc", resource.RLIMIT_NPROC)):
        options.append("--ulimit={}={}:{}".format(name, *resource.getrlimit(kind)))
    buildah("build", signed, *options, "--tag=localhost/linewatch", CHART.parents[1])
    container = buildah("from", signed, "--pull=never", "localhost/linewatch")
    config = json.loads(buildah("inspect", container))["OCIv1"]["config"]
    root = buildah("mount", container)
    isolated = ["unshare", "--mount", "--net", "sh", "-ec", _READ_ONLY, "sh", root, config["User"]]
    subprocess.run([*isolated, *config["Env"], "python", "-c", _CHECK], check=True)
    subprocess.run(["du", "-sh", f"{root}/opt/linewatch"], check=True)
    print(f"The demo ran as {config['User']}, on a read-only root, with no network.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
