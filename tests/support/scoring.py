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


def pcawg_split(mirror, folder):
    packs = Packs(FileStore(str(folder / "files"), cache=folder / "cache"), str(mirror))
    packs.install(find_pack("pcawg"))
    return pcawg(packs, COSMIC)


def catalogue(counts):
    counts = np.atleast_2d(counts)
    return Catalogue(SBS96, [f"S{row}" for row in range(len(counts))], counts)


def shares(values):
    return values / values.sum(axis=1, keepdims=True)


def drawn(weights, mutations, factors=None, seed=0):
    """Multinomial samples of exact mixes."""
    rng = np.random.default_rng([seed, mutations])
    return rng.multinomial(mutations, shares(weights @ COSMIC.rescaled(factors).profiles))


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
