"""Train, calibrate and export all of SigNet."""

import json
import time
from dataclasses import asdict
from importlib.metadata import version

import numpy as np
import torch

from sigatlas.files import Progress, no_progress
from sigatlas.options import TrainOptions
from sigatlas.reference.tumours import Tumours
from sigatlas.signet.training.calibration import calibrate
from sigatlas.signet.training.export import to_onnx
from sigatlas.signet.training.generating import LATENT, LOG_MUTATIONS, train_generator
from sigatlas.signet.training.refitting import BATCH, train_refitter
from sigatlas.signet.training.simulation import Recipe, Simulator


def train(
    tumours: Tumours,
    options: TrainOptions,
    *,
    recipe: Recipe = Recipe(),  # noqa: B008 (it is frozen)
    progress: Progress = no_progress,
) -> dict[str, bytes]:
    """`refitter.onnx`, `generator.onnx` and `training.json`, by name."""
    start = time.monotonic()
    torch.manual_seed(options.seed)
    k, simulator = len(tumours.signatures.members), Simulator(tumours, options.seed)
    common = {"signatures": tumours.signatures.to_json().decode(), "organs": tumours.known_organs}
    examples = simulator.batch(256, recipe)
    examples.counts[0] = 0
    organ = torch.tensor(examples.organ)

    generator = train_generator(
        tumours, steps=options.steps, progress=lambda share, words: progress(0.06 * share, words)
    )
    noise = {"latent": LATENT, "uniform": k, "normal": k}
    generator_file = to_onnx(
        generator,
        "generator",
        {name: torch.rand(len(organ), width) for name, width in noise.items()} | {"organ": organ},
        common
        | {
            "latent": LATENT,
            "log_mutations": LOG_MUTATIONS.tolist(),
            "organ_shares": (np.bincount(tumours.organ_codes) / len(tumours)).tolist(),
        },
    )

    refitter, steps = train_refitter(
        simulator,
        recipe,
        steps=options.steps,
        seconds=60 * options.minutes,
        progress=lambda share, words: progress(0.06 + 0.9 * share, words),
    )
    progress(0.96, "Calibrating the intervals")
    calibration = calibrate(refitter, simulator, recipe)
    spectra = {
        name: torch.tensor(getattr(examples, name)).float() for name in ("counts", "factors")
    }
    refitter_file = to_onnx(refitter, "refitter", spectra | {"organ": organ}, common | calibration)

    record = {
        "source": tumours.source,
        "tumours": len(tumours),
        "donors": len(set(tumours.donors)),
        "real_catalogues": tumours.catalogues is not None,
        "signatures": tumours.signatures.info.id,
        "organs": tumours.known_organs,
        "seed": options.seed,
        "steps": steps,
        "simulated_samples": steps * BATCH,
        "parameters": {
            name: sum(each.numel() for each in network.parameters())
            for name, network in (("refitter", refitter), ("generator", generator))
        },
        "recipe": asdict(recipe),
        "calibration": calibration,
        "minutes": round((time.monotonic() - start) / 60, 1),
        "threads": torch.get_num_threads(),
        "versions": {name: version(name) for name in ("sigatlas", "torch", "numpy")},
    }
    return {
        "refitter.onnx": refitter_file,
        "generator.onnx": generator_file,
        "training.json": (json.dumps(record, indent=2) + "\n").encode(),
    }
