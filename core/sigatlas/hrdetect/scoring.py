"""One tumour's features, score and interval (Degasperi et al. 2020, Methods and Fig. 7)."""

import hashlib
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from sigatlas.classifying.deletions import MICROHOMOLOGY
from sigatlas.fitting import diagnostics
from sigatlas.fitting.bootstrap import fit_replicates, sparse_replicates
from sigatlas.hrdetect import model
from sigatlas.hrdetect.model import FEATURES, LOH, NAMES, SHARE, SNV3, SNV8, SV3, SV5
from sigatlas.hrdetect.signatures import Panel, Panels
from sigatlas.hrdetect.tumour import Tumour, refusals
from sigatlas.kernels import Bools, Floats
from sigatlas.options import FitOptions, HrdetectOptions

DRAWS = 1_000

Status = Literal["ok", "msi", "incomplete", "refused"]

_MSI_SUBSTITUTIONS = 10_000
_MSI_SHARE = 0.5
_MSI = (
    "It shows microsatellite instability. Deletions at repeats then dilute the share at "
    "microhomology, so a low score does not rule out deficiency."
)


@dataclass(frozen=True)
class Assessment:
    status: Status
    notes: list[str]
    features: Floats
    """(6,), with NaN for a missing one."""
    draws: Floats = field(default_factory=lambda: np.zeros(0))
    """Scores, from features that were drawn again. There are none unless it has a score."""
    bounds: Floats = field(default_factory=lambda: np.full(2, np.nan))
    """With a feature missing, the range that the score could take."""
    held_fixed: list[str] = field(default_factory=list)
    """The given features that no draw varied."""
    exposures: dict[str, dict[str, float]] = field(default_factory=dict)
    """For each class that was fitted, the signatures that were kept."""

    @property
    def score(self) -> float:
        return float(model.score(self.features)) if len(self.draws) else np.nan

    @property
    def quantiles(self) -> Floats:
        """The draws' 5%, 50% and 95% points."""
        return np.quantile(self.draws, [0.05, 0.5, 0.95]) if len(self.draws) else np.full(3, np.nan)

    @property
    def turning_points(self) -> Floats:
        return (
            model.turning_points(self.features) if len(self.draws) else np.full(len(NAMES), np.nan)
        )


def assess(
    tumour: Tumour,
    panels: Panels | None = None,
    options: HrdetectOptions = HrdetectOptions(),  # noqa: B008 (it is frozen)
) -> Assessment:
    """`panels` are needed to fit a catalogue. The draws depend on the seed and the tumour's own
    numbers, and never on its name or its cohort."""
    if reasons := refusals(tumour):
        return Assessment("refused", reasons, np.full(len(NAMES), np.nan))
    numbers = tumour.substitutions, tumour.rearrangements, tumour.deletions, tumour.loh
    digest = hashlib.blake2b(repr((numbers, sorted(tumour.given.items()))).encode(), digest_size=8)
    rng = np.random.default_rng([options.seed, int(digest.hexdigest(), 16)])
    fit_options = FitOptions(bootstraps=options.bootstraps, seed=options.seed)
    notes, is_unstable = list(tumour.notes), tumour.has_unstable_repeats

    # Row 0 is the tumour itself, and the rest are the draws.
    values = np.full((1 + DRAWS, len(NAMES)), np.nan)
    kept: dict[str, dict[str, float]] = {}
    catalogues = (tumour.substitutions, [SNV3, SNV8]), (tumour.rearrangements, [SV3, SV5])
    for index, (counts, columns) in enumerate(catalogues):
        if counts and tumour.needs(*(NAMES[at] for at in columns)):
            if not panels:
                raise ValueError("a catalogue needs signatures: see choose_panels")
            panel = panels[index]
            exposures, fits_poorly = _exposures(counts, panel, fit_options)
            pairs = zip(panel.signatures.names, exposures[0].tolist(), strict=True)
            kept[panel.signatures.type.id] = {name: value for name, value in pairs if value}
            rows = np.append(0, rng.integers(1, len(exposures), DRAWS))
            values[:, columns] = (exposures @ panel.to_features[:, columns])[rows]
            mismatch_repair = exposures[0] @ panel.shares("RefSigMMR1", "RefSigMMR2")
            is_unstable |= not tumour.deletions and bool(
                mismatch_repair >= max(_MSI_SUBSTITUTIONS, _MSI_SHARE * sum(counts))
            )
            if fits_poorly:
                what = panel.signatures.type.description
                notes.append(f"The signatures fit its {what} poorly. Check its organ.")
    if tumour.deletions and (total := sum(tumour.deletions)):
        own = tumour.deletions[MICROHOMOLOGY]
        values[:, SHARE] = np.append(own, rng.binomial(total, own / total, DRAWS)) / total
    if tumour.loh is not None:
        values[:, LOH] = tumour.loh
    for name, value in tumour.given.items():
        values[:, NAMES.index(name)] = value
    if not np.isnan(values[0, LOH]):
        values[1:, LOH] = rng.poisson(values[0, LOH], DRAWS)

    features, notes = values[0].copy(), [_MSI] * is_unstable + notes
    is_open = np.isnan(features)
    if not tumour.has_all_segments and tumour.needs("hrd"):
        is_open[LOH] = True
        notes.append("Its segments leave out much of the genome, so hrd may be any larger.")
    if is_open.any():
        bounds = model.score_range(features, is_open)
        notes.insert(0, _lacking(is_open, bounds))
        return Assessment("incomplete", notes, features, bounds=bounds, exposures=kept)
    fixed = [name for name in NAMES if name in tumour.given and name != NAMES[LOH]]
    draws = model.score(values[1:])
    status: Status = "msi" if is_unstable else "ok"
    return Assessment(status, notes, features, draws, held_fixed=fixed, exposures=kept)


def _exposures(counts: list[int], panel: Panel, options: FitOptions) -> tuple[Floats, bool]:
    """The tumour's exposures above its replicates', and whether the signatures fit it poorly."""
    observed = np.array([counts])
    fits = fit_replicates(observed[0], panel.signatures, options).exposures
    cosine = diagnostics.cosine(observed, fits[:1] @ panel.signatures.profiles)
    is_poor = diagnostics.is_poor(observed.sum(axis=1), cosine)[0]
    return sparse_replicates(fits[1:], sum(counts), options), bool(is_poor)


def _lacking(is_open: Bools, bounds: Floats) -> str:
    missing = [each for each, lacks in zip(FEATURES, is_open, strict=True) if lacks]
    names = ", ".join(each.name for each in missing)
    files = ", ".join(dict.fromkeys(each.source for each in missing))
    is_settled = not bounds[0] <= model.SCORE_CALL < bounds[1]
    verdict = ", though no value could change the call" * is_settled
    return f"It lacks {names}{verdict}. To settle its score, give its {files}."
