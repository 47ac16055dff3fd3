import subprocess
import sys

from tests.manual.pages import ROOT


def test_the_reference_is_what_the_code_says():
    made = subprocess.check_output([sys.executable, "-m", "tests.manual.reference"], cwd=ROOT)
    kept = (ROOT / "docs" / "reference.md").read_bytes()
    assert kept.decode().splitlines() == made.decode().splitlines(), "Run `make reference`."
