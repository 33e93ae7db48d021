"""The Refitter's network, with the ErrorFinder and the Detector as heads on its last layer.

It starts from the posterior mean over learned typical mixes, which is near the best answer for
few mutations. Each block then sees what the likelihood makes of the current guess, and corrects
it, which is what many mutations need. Inside, as outside, a weight is a share of the observed
mutations, so the counts keep their own noise whatever was sequenced.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from sigatlas.kernels import Floats
from sigatlas.signet.posterior import LEVELS, TRACE

MOST_MUTATIONS = 1e6
"""A larger sample is read as one of this size with the same spectrum."""

_WIDTH = 192
_BLOCKS = 3
_EM_STEPS = 3
_NEWTON_STEPS = 6
_DEPTHS = 13
_KNOTS = len(LEVELS) - 2


class Output(NamedTuple):
    """Tensors are (samples, signatures) unless they say otherwise."""

    guesses: list[Tensor]
    """The logarithms of the mean weights, at the start and after each block."""
    presence: Tensor
    """Logits."""
    centres: Tensor
    gaps: Tensor
    """(samples, signatures, knots). With `centres` and `scale`, the input of `Refitter.roots`."""
    scale: Tensor
    """(samples, 1): the usual error of a weight's root, at this number of mutations."""
    familiarity: Tensor
    """(samples,) logits."""


def _sum(values: Tensor) -> Tensor:
    return values.sum(1, keepdim=True)


def _floored(values: Tensor) -> Tensor:
    """Safe to divide by. Adding so little would not do, as the exporter drops it for 0."""
    return values.clamp(min=1e-12)


def _squash(values: Tensor) -> Tensor:
    """Linear near 0, and a logarithm far from it."""
    return values.sign() * (1 + 1.4 * values.abs()).log()


def _zeroed(layer: nn.Linear) -> nn.Linear:
    nn.init.zeros_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer


class _Likelihood:
    """A batch's spectra, and the steps by which the multinomial likelihood improves a guess."""

    def __init__(self, profiles: Tensor, counts: Tensor, factors: Tensor) -> None:
        self.profiles, self.factors = profiles, factors
        self.spectrum = counts / _sum(counts).clamp(min=1.0)
        self.mutations = _sum(counts).clamp(1.0, MOST_MUTATIONS)
        # Real spectra are no exact mixes, so past some 30,000 mutations more add little.
        self.trusted = self.mutations / (1 + self.mutations / 3e4)
        self.yields = (factors @ profiles.T).clamp(min=1e-6)

    def evidence(self, weights: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Features, each signature's score statistic, and the log steps of EM and of Newton."""
        profiles, factors, yields, n = self.profiles, self.factors, self.yields, self.trusted
        model = (weights / yields) @ profiles + 1e-6
        residual = self.spectrum - model * factors
        slope = (residual / model) @ profiles.T / yields
        information = (factors / (model + 0.3 / n)) @ (profiles * profiles).T / (yields * yields)
        scores = _squash(slope * (n / _floored(information)).sqrt())
        pearson = residual / (model * factors + 0.2 / n).sqrt()
        misfit = _sum(pearson * pearson)

        refined = weights
        for _ in range(_EM_STEPS):
            sites = refined / yields
            refined = sites * ((self.spectrum / (sites @ profiles + 1e-7)) @ profiles.T)
        em = ((refined + 1e-7) / (weights + 1e-7)).log().clamp(-3.0, 3.0)
        spread = (weights * (weights + 0.03)).sqrt() * 0.5
        move = self._newton(spread, slope, factors / model, information)
        newton = ((move * spread / (weights + 1e-7)).clamp(-0.9, 10.0) + 1).log()
        features = [
            weights.sqrt() * 5,
            scores,
            _squash(em * (weights * n).sqrt()),
            _squash(move * 3),
            _squash(pearson * n.sqrt()) * 0.5,
            (misfit * self.mutations / profiles.shape[1] + 0.1).log() * 2,
            (misfit + 1e-4).log() * 0.5 + 1,
        ]
        return torch.cat(features, 1), scores, em, newton

    def _newton(self, spread: Tensor, slope: Tensor, curvature: Tensor, diagonal: Tensor) -> Tensor:
        """Conjugate gradients for the step, in units of `spread`, under a normal prior on it."""
        scale, curvature = spread / self.yields, curvature * self.trusted
        conditioner = 1 / (1 + spread * spread * diagonal * self.trusted)
        left = spread * slope * self.trusted
        direction = left * conditioner
        move, size = torch.zeros_like(left), _sum(left * direction)
        for _ in range(_NEWTON_STEPS):
            change = ((scale * direction) @ self.profiles) * curvature
            bent = direction + scale * (change @ self.profiles.T)
            length = size / _floored(_sum(direction * bent))
            move, left = move + length * direction, left - length * bent
            eased, before = left * conditioner, size
            size = _sum(left * eased)
            direction = eased + size / _floored(before) * direction
        return move


class _Layer(nn.Module):
    """Adds features to the state, mixes it through a gated unit, and reads an answer from it."""

    def __init__(self, features: int, answers: int) -> None:
        super().__init__()
        self.take = nn.Linear(features, _WIDTH)
        self.before, self.after = nn.LayerNorm(_WIDTH), nn.LayerNorm(_WIDTH)
        self.gate, self.value, self.mix = (nn.Linear(_WIDTH, _WIDTH) for _ in range(3))
        self.answer = _zeroed(nn.Linear(_WIDTH, answers))

    def forward(self, state: Tensor, features: Tensor) -> tuple[Tensor, Tensor]:
        state = state + self.take(features)
        normed = self.before(state)
        state = state + self.mix(functional.silu(self.gate(normed)) * self.value(normed))
        return state, self.answer(self.after(state)).float()


class Refitter(nn.Module):
    profiles: Tensor
    prior: Tensor
    ladder: Tensor

    def __init__(self, profiles: Floats, mixes: Floats, organs: int) -> None:
        """`mixes` (typical mixes, signatures) is where the learned ones start."""
        super().__init__()
        k, channels = profiles.shape
        self.half_precision = False
        self.register_buffer("profiles", torch.tensor(profiles).float())
        self.register_buffer("prior", torch.tensor(mixes.mean(axis=0) + 0.002).float())
        self.mixes = nn.Parameter(torch.tensor(mixes + 3e-4).float().log())
        self.mix_odds = nn.Embedding(
            organs + 1, len(mixes), _weight=torch.zeros(organs + 1, len(mixes))
        )
        self.organ = nn.Embedding(organs + 1, _WIDTH, _weight=torch.zeros(organs + 1, _WIDTH))
        self.first = _Layer(3 * channels + _DEPTHS + 1 + k + len(mixes), k)
        self.blocks = nn.ModuleList(_Layer(4 * k + channels + 2, 3 * k) for _ in range(_BLOCKS))
        self.last = nn.LayerNorm(_WIDTH)
        self.detector = nn.Linear(_WIDTH, 1)
        self.presence = nn.Linear(_WIDTH, k)
        self.presence_gains = nn.Parameter(torch.tensor([0.5, 0.0]))
        self.error_finder = _zeroed(nn.Linear(_WIDTH, k * _KNOTS))
        # Sums the gaps outward from the median, and repeats the outermost for levels 0 and 1.
        middle, gap, knot = _KNOTS // 2, np.arange(_KNOTS)[:, None], np.arange(-1, _KNOTS + 1)
        ladder = np.sign(gap - middle) * ((gap - middle) * (knot - gap + np.sign(gap - middle)) > 0)
        ladder[0, 0], ladder[-1, -1] = -2, 2
        self.register_buffer("ladder", torch.tensor(ladder).float())

    def _fast(self) -> torch.autocast:
        return torch.autocast("cpu", torch.bfloat16, enabled=self.half_precision)

    def infer(self, counts: Tensor, factors: Tensor, organ: Tensor) -> Output:
        factors = factors / _sum(factors * (self.prior @ self.profiles)) * self.prior.sum()
        data = _Likelihood(self.profiles, counts, factors)
        spectrum, n = data.spectrum, data.mutations
        mixes = self.mixes.softmax(1)
        spectra = mixes @ self.profiles + 1e-6
        fit = spectrum @ spectra.log().T - (factors @ spectra.T).log()
        nearness = (fit * (n / (1 + n / 150)) + self.mix_odds(organ)).softmax(1)
        mean = nearness @ mixes

        depth = n.log() / np.log(10)
        corrected = spectrum / factors.clamp(min=0.1)
        features = [
            spectrum.sqrt() * 10 - 0.8,
            _squash(corrected / _floored(_sum(corrected)) * n.clamp(max=100.0).sqrt() * 20),
            factors.clamp(min=0.02).log() * 0.6,
            (-((2 * depth - torch.arange(_DEPTHS)) ** 2)).exp() * 3,
            depth - 3,
            _floored(mean).sqrt() * 5,
            nearness * 20,
        ]
        with self._fast():
            state, change = self.first(self.organ(organ), torch.cat(features, 1))
        logits = ((mean + 0.05 * self.prior) * data.yields).log() + change
        guesses = [logits.log_softmax(1)]
        for block in self.blocks:
            evidence, scores, em, newton = data.evidence(guesses[-1].detach().exp())
            with self._fast():
                state, answer = block(state, evidence)
            change, trust_em, trust_newton = answer.chunk(3, 1)
            logits = logits + change + (trust_em + 0.3) * em + (trust_newton + 0.5) * newton
            guesses.append(logits.log_softmax(1))

        with self._fast():
            state = self.last(state)
            presence, gaps = self.presence(state), self.error_finder(state)
        by_weight, by_score = self.presence_gains
        presence = 2 * presence.float() + by_weight * (guesses[-1] + 4.5) + by_score * scores
        if_present = guesses[-1] + functional.softplus(-presence.detach())
        return Output(
            guesses,
            presence,
            (0.5 * if_present.clamp(max=0.0)).exp(),
            gaps.unflatten(1, (-1, _KNOTS)),
            0.004 + 0.25 * (-0.35 * n.log()).exp(),
            2 * self.detector(state.float())[:, 0] + 3,
        )

    def roots(self, centres: Tensor, gaps: Tensor, scale: Tensor) -> Tensor:
        """The roots of a weight's quantiles at `LEVELS`, in a last axis, if it is present."""
        gaps = gaps.float()
        # A smooth positive part, which costs no logarithm.
        steps = 0.5 * (gaps + (gaps * gaps + 2).sqrt()) @ self.ladder
        middle = centres + gaps[..., _KNOTS // 2] * scale
        return middle[..., None] + steps * scale[..., None]

    def forward(self, counts: Tensor, factors: Tensor, organ: Tensor) -> tuple[Tensor, ...]:
        """What is exported: the first two inputs of `summarise`, and familiarity."""
        out = self.infer(counts, factors, organ)
        roots = self.roots(out.centres, out.gaps, out.scale).clamp(TRACE**0.5, 1.0)
        # ONNX Runtime's sigmoid is an approximation, which can leave its range.
        chances, familiarity = (
            x.sigmoid().clamp(0.0, 1.0) for x in (out.presence, out.familiarity)
        )
        return chances, roots, familiarity
