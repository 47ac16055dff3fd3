"""The workshop: renderers, data sets, training, export and evaluation."""

import os

# ultralytics reads these on import. Without them it probes the network, reports usage and
# installs packages by itself.
os.environ["YOLO_OFFLINE"] = "true"
os.environ["YOLO_AUTOINSTALL"] = "false"
os.environ["YOLO_VERBOSE"] = "false"
# A download of weights says nothing of this machine.
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
