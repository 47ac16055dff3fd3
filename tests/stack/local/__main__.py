"""`make up` and `make down`. Data, logs and pid files are in .stack/."""

import os
import shlex
import sys
from pathlib import Path

from tests.stack.local.stack import FIXED_PORTS, Stack, variables

stack = Stack(Path(".stack").absolute(), dict(FIXED_PORTS))
if sys.argv[1:] == ["down"]:
    stack.down()
    print("Stopped. The data stays in .stack/; remove that folder to start afresh.")
    sys.exit()
for name in ("prefix", "s3_bucket", "inference"):  # the stack's own set-up depends on these
    if (value := os.environ.get(f"LINEWATCH_{name.upper()}")) is not None:
        stack.overrides[name] = value
try:
    stack.up()
    stack.service("console").start().wait()
except (RuntimeError, TimeoutError) as error:
    sys.exit(f"Error: {error}")
exports = (f"export {key}={shlex.quote(value)}\n" for key, value in variables(stack.values).items())
(stack.folder / "env").write_text("".join(exports))
print(f"""Ready: capture on {stack.address("capture")}, Kafka on {stack.address("kafka")},
and the console on http://{stack.address("console-pages")}. Try:
  . .venv/bin/activate && . .stack/env
  linewatch submit services/linewatch/stations/hulls/demo --station hulls
  linewatch alarms --from-start""")
