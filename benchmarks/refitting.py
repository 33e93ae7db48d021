"""The sparse fit, FitMS and `auto`, on tumours that nothing was learnt from or tuned on."""

from dataclasses import replace
from functools import cache, partial

import numpy as np

from benchmarks.assignment import Assignment
from benchmarks.published import SHARED
from benchmarks.simulated import breast21
from benchmarks.timing import beside, median_seconds, one_core, shown
from sigatlas.analysis.auto import SIGNET_BELOW
from sigatlas.analysis.trust import Suspects
from sigatlas.fitting.bootstrap import fit_bootstrap
from sigatlas.fitting.fitms import fit_fitms
from sigatlas.fitting.goodness import ALARM, tolerance
from sigatlas.fitting.priors import Priors
from sigatlas.fitting.sparse import fit_sparse
from sigatlas.reference.bundled import Bundled
from sigatlas.reference.pack_sets import WithPacks
from sigatlas.reference.packs import Packs, find_pack
from sigatlas.reference.tiers import Tiers
from sigatlas.signatures import load_set
from sigatlas.signet.refitter import fit_signet
from sigatlas.storage import FileStore
from tests.support import jiang, scoring
from tests.support.scoring import COSMIC, EXOME, catalogue, error, noisy

NEWEST = load_set(Bundled(), "cosmic-3.6")
SIZE = 25
"""Of the overdispersed simulations: channels stray by 20%."""


@cache
def _held_out(bench, type_id="sbs96"):
    signatures = load_set(Bundled(), "cosmic-3.1", type_id)
    return scoring.pcawg_split(SHARED / "mirror", bench.folder / "packs", signatures)[1]


@cache
def _peer(bench):
    return Assignment(bench.folder)


def _methods(counts, organs=None, factors=None):
    samples, rescaled = catalogue(counts), COSMIC.rescaled(factors)
    return {
        "sparse": lambda: fit_sparse(samples, rescaled, priors=Priors.of(COSMIC), organs=organs),
        "signet": lambda: fit_signet(samples, factors=factors, organs=organs),
        "bootstrap": lambda: fit_bootstrap(samples, rescaled),
    }


def _auto(counts):
    return "signet" if np.median(counts.sum(axis=1)) < SIGNET_BELOW else "sparse"


def published(bench):
    yield ["Jiang et al. 2025", "Score", "1 − L1", "Precision", "Recall"]

    def given_alone(samples, signatures, prevalences):
        chances = np.array([prevalences[name] for name in signatures.names])
        priors = replace(Priors.flat(len(chances)), given=chances)
        return fit_sparse(samples, signatures, priors=priors).exposures

    ways = {
        "Sparse, with its prevalences": jiang.with_prevalences,
        "The same, with no sizes from PCAWG": given_alone,
        "Sparse, with flat priors": lambda samples, own, _: (
            fit_sparse(samples, own, priors=Priors.flat(len(own.names))).exposures
        ),
        "Bootstrap": lambda samples, own, _: fit_bootstrap(samples, own).exposures,
    }
    for title, way in ways.items():
        parts = jiang.score(SHARED, way)
        yield [title, *(f"{each:.3f}" for each in (parts.sum(), *parts))]


def choice(bench):
    """Half the samples are overdispersed, and one in ten has any one signature added."""
    yield ["Mutations", "Genome", "With organ", "Exome", "With organ"]
    tumours, rng = _held_out(bench), np.random.default_rng(0)
    n, k = tumours.weights.shape
    added = (rng.random((n, 1)) < 0.1) * rng.uniform(0.05, 0.4, (n, 1))
    weights = (1 - added) * tumours.weights + added * np.eye(k)[rng.integers(k, size=n)]
    for mutations in (30, 100, 300, 1_000, 3_000, 30_000):
        row = [f"{mutations:,}"]
        for factors, truth in ((None, weights), (EXOME, scoring.in_exome(weights))):
            profiles = COSMIC.rescaled(factors).profiles
            counts = noisy(truth, profiles, mutations)
            counts[::2] = noisy(truth[::2], profiles, mutations, SIZE)
            for organs in (None, tumours.organs):
                fits = _methods(counts, organs, factors).values()
                row.append(" / ".join(f"{error(fit().weights, truth):.3f}" for fit in fits))
        yield row


def against_peer(bench):
    yield ["Set", "Mutations", "`auto`", "SigProfilerAssignment", "Ratio"]
    weights = _held_out(bench).weights
    renamed = [name + "a" * (name in ("SBS22", "SBS40")) for name in COSMIC.names]
    newest = weights @ np.equal.outer(renamed, NEWEST.names)
    for signatures, truth in ((COSMIC, weights[::2]), (NEWEST, newest[1::2])):
        for mutations in (100, 2_000, 50_000):
            counts = noisy(truth, signatures.profiles, mutations)
            if signatures is COSMIC:
                fit = _methods(counts)[_auto(counts)]()
            else:
                fit = fit_sparse(catalogue(counts), signatures)
            ours = error(fit.weights, truth)
            theirs = error(_peer(bench).fit(catalogue(counts), signatures)[0] / mutations, truth)
            yield [
                signatures.info.id,
                f"{mutations:,}",
                f"{ours:.3f}",
                f"{theirs:.3f}",
                f"{ours / theirs:.2f}",
            ]


def halves(bench):
    yield [
        "Real genomes",
        "Set",
        "Same signatures in both halves",
        "Signatures",
        "F1 / error against PCAWG's",
    ]
    tumours = _held_out(bench)
    first = np.random.default_rng(0).binomial(tumours.catalogues, 0.5)
    parts = [catalogue(first), catalogue(tumours.catalogues - first)]
    ways = [
        ("Sparse", NEWEST, lambda part, own: fit_sparse(part, own).exposures),
        ("SigProfilerAssignment", NEWEST, lambda part, own: _peer(bench).fit(part, own)[0]),
        ("Sparse", COSMIC, lambda part, own: fit_sparse(part, own).exposures),
        ("SigNet", COSMIC, lambda part, _: fit_signet(part).exposures),
        ("Bootstrap", COSMIC, lambda part, own: fit_bootstrap(part, own).exposures),
        ("SigProfilerAssignment", COSMIC, lambda part, own: _peer(bench).fit(part, own)[0]),
    ]
    for title, signatures, way in ways:
        a, b = (way(part, signatures) / part.totals[:, None] for part in parts)
        same, scores = ((a > 0) == (b > 0)).all(axis=1).mean(), "–"
        if signatures is COSMIC:
            scores = f"{scoring.f1(a, tumours.weights):.3f} / {error(a, tumours.weights):.3f}"
        yield [
            title,
            signatures.info.id,
            f"{same:.1%}",
            f"{(a > 0).sum(axis=1).mean():.1f}",
            scores,
        ]


def calibration(bench):
    yield [
        "Class",
        "Mixes",
        "Noise",
        "Probability's gap",
        "Largest",
        "Coverage",
        "Of the present",
        "Joint",
    ]
    for type_id in ("sbs96", "dbs78", "id83"):
        tumours = _held_out(bench, type_id)
        signatures, k = tumours.signatures, tumours.weights.shape[1]
        cases = [
            ("The flat prior's", Priors.flat(k), scoring.from_prior(Priors.flat(k), None, 2_000)),
            ("PCAWG's", Priors.of(signatures), np.tile(tumours.weights, (4, 1))),
        ]
        for title, priors, truth in cases:
            mutations = np.geomspace(20, 20_000, len(truth)).astype(int)
            mutations = np.random.default_rng(0).permutation(mutations)
            for size in (None, SIZE):
                counts = noisy(truth, signatures.profiles, mutations, size)
                fit = fit_sparse(catalogue(counts, signatures.type), signatures, priors=priors)
                gaps, sizes = scoring.calibration_gaps(fit.presence, truth > 0)
                yield [
                    str(signatures.type),
                    title,
                    "20%" if size else "None",
                    f"{100 * np.average(np.abs(gaps), weights=sizes):.1f}",
                    f"{100 * gaps[np.abs(gaps).argmax()]:+.1f}",
                    f"{scoring.coverage(fit, truth, fit.exposures > 0):.1%}",
                    f"{scoring.coverage(fit, truth, truth > 0):.1%}",
                    _joint_coverage(fit, truth),
                ]


def _joint_coverage(fit, truth):
    held = []
    for sample, names, _, _, lower, upper in fit.joint.iter_rows():
        row, columns = int(sample[1:]), list(map(fit.signatures.index, names.split(", ")))
        held.append(
            lower - 1e-6 <= truth[row, columns].sum() * fit.catalogue.totals[row] <= upper + 1e-6
        )
    return f"{np.mean(held):.1%}" if len(held) >= 100 else "–"


def trust(bench):
    """Each cell is sparse / SigNet / bootstrap."""
    yield ["Samples", "Found at the limit", "Present is right", "Absent is right", "Fit test fails"]
    tumours, rng = _held_out(bench), np.random.default_rng(1)
    truth, rows = tumours.weights, np.arange(len(tumours))
    allowed, mutagens = tolerance("sbs96", 96), load_set(Bundled(), "mutagens-2019")
    edge = 5_000 * truth @ COSMIC.profiles * rng.gamma(1 / allowed, allowed, (len(rows), 96))
    cases = {
        "200 mutations": noisy(truth, COSMIC.profiles, 200),
        "5,000": noisy(truth, COSMIC.profiles, 5_000),
        "50,000, with 20% noise": noisy(truth, COSMIC.profiles, 50_000, SIZE),
        "5,000, with all the noise that the test allows": rng.poisson(edge),
        "Real genomes": tumours.catalogues,
    }
    for title, counts in cases.items():
        cells = []
        for name, method in _methods(counts).items():
            fit, added = method(), rng.integers(len(COSMIC.names), size=len(rows))
            share = fit.limits[rows, added]
            scored = (share < 0.95) & (fit.exposures[rows, added] == 0) & (truth[rows, added] == 0)
            more = rng.multinomial((share * counts.sum(axis=1)).astype(int), COSMIC.profiles[added])
            spiked = _methods(rng.binomial(counts, 1 - share[:, None]) + more)[name]()
            found = spiked.exposures[rows, added][scored] > 0
            right = truth[fit.verdicts == 0] > 0, truth[fit.verdicts == 1] == 0
            cells.append(
                [
                    f"{e.mean():.1%}" if len(e) else "–"
                    for e in (found, *right, fit.fit_p_values < ALARM)
                ]
            )
        yield [title, *(" / ".join(each) for each in zip(*cells, strict=True))]
    added = rng.integers(len(mutagens.names), size=len(rows))
    counts = tumours.catalogues + rng.multinomial(
        tumours.totals.astype(int), mutagens.profiles[added]
    )
    fits = [method() for method in _methods(counts).values()]
    failed = " / ".join(f"{(fit.fit_p_values < ALARM).mean():.1%}" for fit in fits)
    yield ["The same, and as many mutations of one mutagen", "–", "–", "–", failed]
    named = []
    for fit in fits:
        suspects, poor = Suspects(Bundled(), fit, None), np.flatnonzero(fit.fits_poorly)
        hits = [mutagens.names[added[r]] in [s.signature for s in suspects.of(r)] for r in poor]
        named.append(f"{np.mean(hits):.1%}")
    yield [
        "Of those that fail, the mutagen is among the suspects",
        "–",
        "–",
        "–",
        " / ".join(named),
    ]


def speed(bench):
    yield ["Per sample, on one core", "SigAtlas", "SigProfilerAssignment", "Ratio"]
    tumours = _held_out(bench)
    cases = {
        "Sparse, 100 real genomes, cosmic-3.6": catalogue(tumours.catalogues[::5][:100]),
        "The same with 100 mutations each": catalogue(
            scoring.thinned(tumours.catalogues[::5][:100], 100)
        ),
    }
    for title, samples in cases.items():
        with one_core():
            ours = median_seconds(partial(fit_sparse, samples, NEWEST), 3)
            theirs = _peer(bench).fit(samples, NEWEST)[1]
        yield [title, *beside(ours / 100, theirs / 100)]
    packs = Packs(
        FileStore(str(bench.folder / "files"), cache=bench.folder / "cache"), str(SHARED / "mirror")
    )
    packs.install(find_pack("signal"))
    tiers = Tiers.load(packs, "sbs96")
    signatures = tiers.signatures(WithPacks.of(Bundled(), packs), ["Breast"])
    masks = tiers.masks(signatures, ["Breast"] * 21)
    with one_core():
        seconds = median_seconds(partial(fit_fitms, breast21(), signatures, *masks))
    yield ["FitMS with 100 bootstraps, 21 breast genomes", shown(seconds / 21), "–", "–"]
