import argparse
import os
import platform
import re
import tempfile
from pathlib import Path

# Before NumPy and Polars start their threads.
os.environ |= dict.fromkeys(("POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"), "1")

from benchmarks import (
    explore,
    extraction,
    extraction_methods,
    fitting,
    hrdetect,
    interfaces,
    limits,
    peer,
    reading,
    refitting,
    signet,
    studies,
    width,
)
from benchmarks.simulated import Bench

PARTS = {
    "fitting": [fitting.rows],
    "refitting": [refitting.published, refitting.choice],
    "refitting-trust": [refitting.calibration, refitting.trust],
    "refitting-peer": [refitting.against_peer, refitting.halves],
    "refitting-speed": [refitting.speed],
    "reading": [reading.rows],
    "limits": [limits.rows],
    "interfaces": [interfaces.rows],
    "width": [width.rows],
    "starts": [width.starts],
    "hrdetect": [hrdetect.rows],
    "explore": [explore.rows],
    "signet": [signet.accuracy, signet.intervals, signet.detector, signet.real, signet.others],
    "signet-speed": [signet.speed],
    "extraction": [extraction.simulations, extraction.breast, extraction.organs],
    "extraction-speed": [extraction.speed],
    "extraction-methods": [extraction_methods.rows],
    "studies-simulated": [studies.simulated],
    "studies-real": [studies.hypoxia, studies.replication],
    "studies-speed": [studies.speed],
}

parser = argparse.ArgumentParser(prog="python -m benchmarks")
parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
arguments = parser.parse_args()

cpuinfo = Path("/proc/cpuinfo")
model = cpuinfo.exists() and re.search(r"model name\s*: (.*)", cpuinfo.read_text())
print(
    f"{model[1] if model else platform.machine()}, {os.cpu_count()} cores; peer: {peer.version()}"
)
with tempfile.TemporaryDirectory() as scratch:
    bench = Bench(Path(scratch))
    for part in arguments.parts:
        print(f"\n## {part.capitalize()}")
        needs_data = part.startswith(
            ("signet", "explore", "refitting", "extraction", "studies-r", "width")
        )
        if needs_data and not signet.SHARED.is_dir():
            print("\nSkipped: the validation data is not in ../shared")
            continue
        for table in PARTS[part]:
            for index, row in enumerate(table(bench)):
                line = "| " + " | ".join(row) + " |"
                print(line if index else f"\n{line}\n{'|---' * len(row)}|", flush=True)
