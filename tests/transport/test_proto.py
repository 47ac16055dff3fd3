import subprocess
from pathlib import Path

from tests.stack.local.fetch import tool

GENERATED = Path("linewatch/transport/v1")


def test_the_protos_are_clean_under_buf():
    subprocess.run([tool("buf"), "lint", "proto"], check=True)


def test_the_generated_code_is_current(tmp_path):
    subprocess.run(["make", "proto", f"PROTO_OUT={tmp_path}"], check=True)
    fresh, kept = (
        {file.name: file.read_text() for file in (root / GENERATED).glob("*_pb2*")}
        for root in (tmp_path, Path("services"))
    )
    assert fresh
    assert fresh == kept, "Run `make proto`."
