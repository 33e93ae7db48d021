"""SigProfilerAssignment 1.1.5, installed into an environment of its own."""

import os
import subprocess
import sys

import polars as pl

# It starts a pool even for one core, and its children import the main module.
_SCRIPT = """
import sys, time
from SigProfilerAssignment import Analyzer

if __name__ == "__main__":
    samples, out, database, version = sys.argv[1:]
    start = time.perf_counter()
    Analyzer.cosmic_fit(
        samples, out, signature_database=database or None, cosmic_version=float(version),
        make_plots=False, export_probabilities=False, cpu=1,
    )
    print("seconds", time.perf_counter() - start)
"""


class Assignment:
    def __init__(self, folder):
        self._folder = folder / "assignment"
        self._folder.mkdir()
        (self._folder / "run.py").write_text(_SCRIPT)
        self._python = os.environ.get("SIGPROFILERASSIGNMENT_PYTHON") or self._install()

    def _install(self):
        python = self._folder / "env/bin/python"
        subprocess.run([sys.executable, "-m", "venv", self._folder / "env"], check=True)
        pip = [python, "-m", "pip", "install", "-q"]
        subprocess.run([*pip, "SigProfilerAssignment==1.1.5"], check=True)
        return python

    def fit(self, catalogue, signatures):
        """Its exposures at its defaults, and its seconds less the imports."""
        (self._folder / "samples.txt").write_bytes(catalogue.to_tsv())
        (self._folder / "signatures.txt").write_bytes(signatures.to_tsv())
        is_cosmic = signatures.info.id.startswith("cosmic")
        version = signatures.info.id.removeprefix("cosmic-") if is_cosmic else "3.4"
        line = ["run.py", "samples.txt", "out", "" if is_cosmic else "signatures.txt", version]
        run = subprocess.run(
            [self._python, *line], cwd=self._folder, check=True, capture_output=True
        )
        path = (
            self._folder / "out/Assignment_Solution/Activities/Assignment_Solution_Activities.txt"
        )
        table = pl.read_csv(path, separator="\t")
        assert table[:, 0].to_list() == catalogue.samples
        return table[signatures.names].to_numpy(), float(run.stdout.split(b"seconds")[-1])
