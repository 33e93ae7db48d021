"""Train the Generator: a variational autoencoder of weights, and the mutation-count network.

Both are given the organ. The decoder has a chance and a log-normal weight for each signature, so
that what it draws is as sparse as a real tumour's mix.
"""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from sigatlas.files import Progress
from sigatlas.reference.tumours import Tumours

LATENT = 8
LOG_MUTATIONS = np.arange(1, 6.75, 0.5)
"""The edges of the ranges that the count network chooses among, as powers of ten."""

_WIDTH = 128
_BATCH = 256


def _layers(inputs: int, outputs: int, width: int = _WIDTH) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(inputs, width), nn.LeakyReLU(), nn.Linear(width, width), nn.LeakyReLU(),
        nn.Linear(width, outputs),
    )  # fmt: skip


class Generator(nn.Module):
    """What is exported: noise and an organ to weights, and to each range's probability."""

    def __init__(self, signatures: int, organs: int) -> None:
        super().__init__()
        self.organ = nn.Embedding(organs + 1, 16)
        self.decoder = _layers(LATENT + 16, 3 * signatures)
        self.counter = _layers(signatures + 16, len(LOG_MUTATIONS) - 1, 48)

    def decode(self, latent: Tensor, organ: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Logits of presence, and the mean and spread of each weight's logarithm."""
        logits, mean, spread = self.decoder(torch.cat([latent, self.organ(organ)], 1)).chunk(3, 1)
        return 2 * logits - 3, mean - 2, 0.1 + 1.5 * spread.sigmoid()

    def ranges(self, weights: Tensor, organ: Tensor) -> Tensor:
        logits: Tensor = self.counter(torch.cat([3 * weights.sqrt(), self.organ(organ)], 1))
        return logits

    def forward(
        self, latent: Tensor, uniform: Tensor, normal: Tensor, organ: Tensor
    ) -> tuple[Tensor, Tensor]:
        logits, mean, spread = self.decode(latent, organ)
        is_present = (uniform < logits.sigmoid()) | (logits == logits.amax(1, keepdim=True))
        weights = torch.where(is_present, mean + spread * normal, -1e4).softmax(1)
        return weights, self.ranges(weights, organ).softmax(1)


def train_generator(tumours: Tumours, *, steps: int, progress: Progress) -> Generator:
    k = len(tumours.signatures.members)
    generator, encoder = Generator(k, len(tumours.known_organs)), _layers(2 * k + 16, 2 * LATENT)
    all_weights, organs = torch.tensor(tumours.weights).float(), torch.tensor(tumours.organ_codes)
    ranges = torch.tensor(np.digitize(np.log10(tumours.totals), LOG_MUTATIONS[1:-1]))
    parameters = [*generator.parameters(), *encoder.parameters()]
    optimiser = torch.optim.AdamW(parameters, weight_decay=0.05, fused=True)
    for step in range(steps):
        progress(step / steps, "Training the Generator")
        rows = torch.randint(len(tumours), (_BATCH,))
        weights, organ = all_weights[rows], organs[rows]
        is_present = (weights > 0).float()
        seen = torch.cat([is_present, 3 * weights.sqrt(), generator.organ(organ)], 1)
        centre, log_width = encoder(seen).chunk(2, 1)
        latent = centre + log_width.exp() * torch.randn_like(centre)
        logits, mean, spread = generator.decode(latent, organ)
        presence = functional.binary_cross_entropy_with_logits(logits, is_present, reduction="sum")
        sizes = 0.5 * (((weights + 1e-9).log() - mean) / spread) ** 2 + spread.log()
        divergence = 0.5 * (centre**2 + (2 * log_width).exp() - 1) - log_width
        rough = functional.normalize(weights * (0.3 * torch.randn_like(weights)).exp(), p=1)
        count = functional.cross_entropy(generator.ranges(rough, organ), ranges[rows])
        # As in the paper, reconstruction matters more at first, so the latent space gets used.
        pull = min(0.2 + 3 * step / steps, 1)
        loss = (presence + (sizes * is_present).sum() + pull * divergence.sum()) / _BATCH + count
        optimiser.param_groups[0]["lr"] = 0.004 * min((step + 1) / 100, 1 - step / steps)
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        nn.utils.clip_grad_norm_(parameters, 5, error_if_nonfinite=True)
        optimiser.step()
    return generator.eval()
