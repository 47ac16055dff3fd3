import subprocess
import sys

PROGRAM = """
import sys
from linewatch.cli import app
from typer.main import get_command
command = get_command(app)
for arguments in [[], *([name] for name in command.commands)]:
    command([*arguments, "--help"], standalone_mode=False)
print("Loaded:", *sorted({"cv2", "numpy", "pydantic", "rich"} & set(sys.modules)))
"""


def test_every_help_has_its_headings_and_loads_nothing_slow():
    lines = subprocess.check_output([sys.executable, "-c", PROGRAM], text=True).splitlines()
    assert {"Commands:", "Workshop:", "Arguments:", "Cameras:"} <= set(lines)
    assert lines[-1] == "Loaded:"
