"""How SigNet is scored, and the samples that it is scored on."""

import numpy as np

from sigatlas.catalogue import Catalogue
from sigatlas.channels import SBS96
from sigatlas.reference.bundled import Bundled, abundances
from sigatlas.reference.packs import Packs, find_pack
from sigatlas.reference.tumours import pcawg
from sigatlas.signatures import load_set
from sigatlas.storage import FileStore

PRESENT = 0.01
COSMIC = load_set(Bundled(), "cosmic-3.1")
EXOME = abundances("GRCh37", "exome") / abundances("GRCh37", "genome")


def pcawg_split(mirror, folder, signatures=COSMIC):
    packs = Packs(FileStore(str(folder / "files"), cache=folder / "cache"), str(mirror))
    packs.install(find_pack("pcawg"))
    return pcawg(packs, signatures)


def catalogue(counts, mutations=SBS96):
    counts = np.atleast_2d(counts)
    return Catalogue(mutations, [f"S{row}" for row in range(len(counts))], counts)


def shares(values):
    return values / values.sum(axis=1, keepdims=True)


def drawn(weights, mutations, factors=None, seed=0):
    """Multinomial samples of exact mixes."""
    rng = np.random.default_rng([seed, mutations])
    return rng.multinomial(mutations, shares(weights @ COSMIC.rescaled(factors).profiles))


def noisy(weights, profiles, mutations, size=None, seed=0):
    """With `size`, each signature's channels stray by a gamma of that shape in each sample."""
    rng = np.random.default_rng(seed)
    strays = rng.gamma(size, 1 / size, (len(weights), *profiles.shape)) if size else 1
    spectra = (weights[:, :, None] * profiles * strays).sum(axis=1)
    return rng.multinomial(np.broadcast_to(mutations, len(weights)), shares(spectra))


def combined(weights, truth):
    """Each sample's score of Jiang et al. 2025, in its three parts."""
    called, present = weights > 0, truth > 0
    both = (called & present).sum(axis=1)
    precision = both / np.maximum(called.sum(axis=1), 1)
    return np.array(
        [1 - np.abs(weights - truth).sum(axis=1), precision, both / present.sum(axis=1)]
    )


def calibration_gaps(chances, truth):
    """Stated less observed, by tenths of probability, and how many signatures each gap is over.

    It leaves out the probabilities under 1% and over 99%, which are most and are easy."""
    doubtful = (chances >= 0.01) & (chances <= 0.99)
    bins = (10 * chances[doubtful]).astype(int)
    sizes = np.bincount(bins, minlength=10)
    gaps = np.bincount(bins, (chances - truth)[doubtful], minlength=10) / np.maximum(sizes, 1)
    return gaps, sizes


def coverage(fit, truth, scored):
    totals = fit.catalogue.totals[:, None]
    return ((fit.lower / totals <= truth + 1e-9) & (truth <= fit.upper / totals + 1e-9))[
        scored
    ].mean()


def from_prior(priors, organ, count, seed=0):
    """Weights as the sparse fit's model would draw them, for priors with no groups."""
    rng, k = np.random.default_rng(seed), len(priors.sizes)
    prior = priors.for_sample(organ, np.ones(k, bool))
    odds = prior.odds[0].T
    kinds = np.exp(prior.empty) * (1 + odds).prod(axis=1)
    chances = (odds / (1 + odds))[rng.choice(len(kinds), 2 * count, p=kinds / kinds.sum())]
    sizes = rng.lognormal(priors.sizes, priors.spreads, chances.shape)
    weights = sizes * (rng.random(chances.shape) < chances)
    return shares(weights[weights.any(axis=1)][:count])


def in_exome(weights):
    """The same processes' shares of the mutations in an exome."""
    return shares(weights * (COSMIC.profiles @ EXOME))


def thinned(counts, mutations):
    """At most so many of each real catalogue's mutations."""
    rng = np.random.default_rng(mutations)
    return np.array([rng.multivariate_hypergeometric(c, min(mutations, c.sum())) for c in counts])


def spiked(weights, absent):
    """Each mix with one of the `absent` signatures at 30%, and that signature's column."""
    columns = absent[np.arange(len(weights)) % len(absent)]
    return 0.7 * weights + 0.3 * np.eye(weights.shape[1])[columns], columns


def f1(weights, truth):
    called, present = weights > PRESENT, truth > PRESENT
    return 2 * (called & present).sum() / (called.sum() + present.sum())


def error(weights, truth):
    return np.abs(weights - truth).sum(axis=1).mean() / 2


def intervals(lower, upper, truth):
    """Coverage and mean width, over the present signatures that were given an interval."""
    scored = (truth > PRESENT) & ~np.isnan(lower)
    return ((lower <= truth) & (truth <= upper))[scored].mean(), (upper - lower)[scored].mean()


def auroc(familiar, unfamiliar):
    ordered = np.sort(unfamiliar)
    ranks = np.searchsorted(ordered, familiar) + np.searchsorted(ordered, familiar, "right")
    return ranks.mean() / 2 / len(ordered)


def independent(weights, count):
    """Mixes in which each signature's weight is drawn by itself."""
    rng = np.random.default_rng(0)
    mixes = np.column_stack([rng.choice(column, count) for column in weights.T])
    return shares(mixes[mixes.any(axis=1)])


def correlation_distance(weights, real):
    """Root mean square difference of Pearson's r, over the pairs of signatures that `real` has."""
    kept = real.any(axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        ours, theirs = (np.nan_to_num(np.corrcoef(each[:, kept].T)) for each in (weights, real))
    return np.sqrt(((ours - theirs)[np.triu_indices(kept.sum(), 1)] ** 2).mean())
