"""The SigNet authors' networks: signaturesnet 0.1.1, installed into an environment of its own."""

import os
import pickle
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sigatlas.channels import SBS96
from tests.support.scoring import COSMIC

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"


class Refit(NamedTuple):
    weights: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    familiarity: np.ndarray


def _install(folder):
    python = folder / "bin/python"
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    pins = ["--constraint", ROOT / "constraints.txt"]
    subprocess.run([python, "-m", "pip", "install", "-q", *pins, "torch"], check=True)
    subprocess.run([python, "-m", "pip", "install", "-q", "signaturesnet==0.1.1"], check=True)
    # The wheel lacks its models' settings.
    (models,) = folder.glob("lib/*/site-packages/signaturesnet/trained_models")
    settings = SHARED / "data/benchmarks/signaturesnet_settings"
    shutil.copytree(settings, models, dirs_exist_ok=True, copy_function=shutil.copyfile)
    return python


class Published:
    def __init__(self, folder):
        python = os.environ.get("SIGNATURESNET_PYTHON") or _install(folder / "signaturesnet")
        # It imports wandb, which is not to report anything.
        quiet = {"WANDB_MODE": "disabled", "WANDB_ERROR_REPORTING": "false"}
        self._child = subprocess.Popen(
            [python, Path(__file__).with_name("published_child.py")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | quiet,
        )

    def _ask(self, *request):
        pickle.dump(request, self._child.stdin)
        self._child.stdin.flush()
        return pickle.load(self._child.stdout)

    def _refit(self, counts):
        return self._ask("refit", counts.tolist(), list(SBS96.labels), COSMIC.names)

    def refit(self, counts):
        return Refit(*map(np.array, self._refit(counts)[1]))

    def seconds(self, counts):
        return self._refit(counts)[0]

    def generate(self, count):
        return np.array(self._ask("generate", count))
