"""Train the Refitter, the ErrorFinder and the Detector together."""

import time
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from sigatlas.files import Progress
from sigatlas.kernels import Floats
from sigatlas.signet.posterior import LEVELS, TRACE
from sigatlas.signet.training.network import Refitter
from sigatlas.signet.training.simulation import Batch, Recipe, Simulator

BATCH = 1_024

_MIXES = 512
_NEIGHBOURS = 6
_MOST_PRESENT = 20
_LEVELS = torch.tensor(LEVELS[1:-1]).float()


def _typical_mixes(simulator: Simulator) -> Floats:
    """Each is the mean of a few tumours that are alike, so none is any one donor's."""
    weights = simulator.tumours.weights
    chosen = weights[simulator.rng.choice(len(weights), _MIXES, p=simulator.odds)]
    nearest = np.argsort(-np.sqrt(chosen) @ np.sqrt(weights).T, axis=1)[:, :_NEIGHBOURS]
    return np.asarray(weights[nearest].mean(axis=1))


def _loss(network: Refitter, drawn: Batch) -> Tensor:
    batch = [torch.from_numpy(values) for values in drawn]
    counts, factors, _, weights, familiarity, labelled = (values.float() for values in batch)
    out = network.infer(counts, factors, batch[2])
    # The paper's KL divergence, less its constant. Earlier blocks answer for a share of it.
    *early, divergence = (-(weights * guess).sum(1) for guess in out.guesses)
    divergence = divergence + torch.stack(early).mean(0) * 0.75
    is_present = (weights > TRACE).float()
    presence = functional.binary_cross_entropy_with_logits(
        out.presence, is_present, reduction="none"
    )
    detection = functional.binary_cross_entropy_with_logits(
        out.familiarity, familiarity, reduction="none"
    )

    # The pinball loss of the present weights' quantiles, over the spread that they predict.
    present, columns = weights.topk(min(_MOST_PRESENT, weights.shape[1]))
    rows = torch.arange(BATCH)[:, None]
    roots = network.roots(out.centres[rows, columns], out.gaps[rows, columns], out.scale)[..., 1:-1]
    error = present.sqrt()[..., None] - roots
    pinball = torch.maximum(_LEVELS * error, (_LEVELS - 1) * error)
    spread = (roots[..., -3] - roots[..., 2]).detach() + 0.3 * out.scale
    quantiles = (pinball / (_LEVELS * (1 - _LEVELS)).sqrt()).sum(-1) / spread * (present > TRACE)

    # Deep samples have small losses, and would otherwise be neglected.
    depth = (counts.sum(1).clamp(25, 1e4) / 25) ** 0.2
    refitting = depth * (3 * divergence + 0.5 * presence.sum(1)) + 0.3 * quantiles.sum(1)
    return (labelled * refitting + 2 * depth * detection).mean()


def _shares_done(steps: int, seconds: float) -> Iterator[float]:
    """On a machine too slow for `steps` in `seconds`, the clock leads the schedule."""
    start = time.monotonic()
    for step in range(steps):
        elapsed = (time.monotonic() - start) / seconds
        if elapsed >= 1:
            return
        # A slow start, as libraries load, is no sign of a slow machine.
        yield max(step / steps, elapsed if elapsed > 0.05 else 0)


def train_refitter(
    simulator: Simulator, recipe: Recipe, *, steps: int, seconds: float, progress: Progress
) -> tuple[Refitter, int]:
    """The network, and how many steps there was time for."""
    tumours = simulator.tumours
    network = Refitter(simulator.profiles, _typical_mixes(simulator), len(tumours.known_organs))
    abilities = torch.cpu.get_capabilities()
    network.half_precision = any(abilities.get(name) for name in ("avx512_bf16", "amx_bf16"))
    hidden = tuple(f"{name}.weight" for name in ("take", "gate", "value", "mix"))
    named = list(network.named_parameters())
    optimisers: dict[torch.optim.Optimizer, float] = {
        torch.optim.Muon([p for name, p in named if name.endswith(hidden)], weight_decay=0.2): 0.01,
        torch.optim.AdamW(
            [p for name, p in named if not name.endswith(hidden)], betas=(0.9, 0.98), fused=True
        ): 0.002,
    }
    done = 0
    for done, share in enumerate(_shares_done(steps, seconds), 1):
        progress(share, "Training the Refitter")
        network.zero_grad()
        torch.autograd.backward(_loss(network, simulator.batch(BATCH, recipe)))
        torch.nn.utils.clip_grad_norm_(network.parameters(), 2, error_if_nonfinite=True)
        for optimiser, peak in optimisers.items():
            warmth = done / min(200, steps / 5)
            optimiser.param_groups[0]["lr"] = peak * min(warmth, 1, (1 - share) / 0.7)
            optimiser.step()
    network.half_precision = False
    return network.eval(), done
