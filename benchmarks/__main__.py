import argparse
import os
import platform
import re
import tempfile
from pathlib import Path

# Before NumPy and Polars start their threads.
os.environ |= dict.fromkeys(("POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"), "1")

from benchmarks import fitting, interfaces, peer, reading
from benchmarks.simulated import Bench

PARTS = {"fitting": fitting, "reading": reading, "interfaces": interfaces}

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
        print(f"\n## {part.capitalize()}\n")
        for index, row in enumerate(PARTS[part].rows(bench)):
            print(
                "| " + " | ".join(row) + " |" + ("" if index else "\n" + "|---" * len(row) + "|"),
                flush=True,
            )
