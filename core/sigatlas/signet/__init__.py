"""SigNet: neural refitting and generation, after Serrano et al.'s paper of that name."""

import os

# ONNX Runtime reports its use to its makers, unless this is set before it loads (its Privacy.md).
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
