"""SigNet beside the published networks, on tumours that ours was never trained or tuned on."""

import statistics
from functools import cache, partial

import numpy as np
import polars as pl

from benchmarks.published import SHARED, Published, Refit
from benchmarks.timing import beside, median_seconds, one_core
from sigatlas.channels import SBS96
from sigatlas.files import InputFile
from sigatlas.options import FitOptions
from sigatlas.reading.exposures import read_exposures
from sigatlas.reading.matrix_values import read_counts
from sigatlas.signet.generator import generate
from sigatlas.signet.refitter import FAMILIAR, fit_signet
from sigatlas.signet.training.simulation import random_mixes
from tests.support import scoring
from tests.support.scoring import COSMIC, EXOME, drawn, error, f1

COUNTS = (25, 100, 250, 1_000, 10_000)
DRAWS = 10
FLAT = np.isin(COSMIC.names, ["SBS3", "SBS5", "SBS40"])


@cache
def _split(bench):
    return scoring.pcawg_split(SHARED / "mirror", bench.folder / "packs")


@cache
def _published(bench):
    return Published(bench.folder)


def _ours(counts, organs=None, factors=None):
    organs = np.array(organs or [""] * len(counts))
    parts = [np.zeros((len(counts), len(COSMIC.names))) for _ in range(3)] + [np.zeros(len(counts))]
    for organ in np.unique(organs):
        rows = organs == organ
        fit = fit_signet(scoring.catalogue(counts[rows]), FitOptions(organ=organ), factors=factors)
        totals = fit.catalogue.totals[:, None]
        found = (fit.weights, fit.lower / totals, fit.upper / totals, fit.familiarity)
        for part, values in zip(parts, found, strict=True):
            part[rows] = values
    return Refit(*parts)


def _score(refit, truth):
    return f"{f1(refit.weights, truth):.3f} / {error(refit.weights, truth):.3f}"


def _unfamiliar(refit):
    return f"{(refit.familiarity < FAMILIAR).mean():.1%}"


@cache
def _simulated(bench, mutations):
    truth = np.tile(_split(bench)[1].weights, (DRAWS, 1))
    counts = drawn(truth, mutations)
    return truth, counts, _ours(counts), _published(bench).refit(counts)


def accuracy(bench):
    yield ["Mutations", "SigAtlas", "Organ known", "Exome", "Published"]
    for mutations in COUNTS:
        truth, counts, ours, theirs = _simulated(bench, mutations)
        exome = scoring.in_exome(truth)
        yield [
            f"{mutations:,}",
            _score(ours, truth),
            _score(_ours(counts, _split(bench)[1].organs * DRAWS), truth),
            _score(_ours(drawn(exome, mutations, EXOME), factors=EXOME), exome),
            _score(theirs, truth),
        ]


def intervals(bench):
    yield ["Mutations", "Coverage", "Of SBS3, 5 and 40", "Width", "Published coverage", "Width"]
    for mutations in COUNTS:
        truth, _, ours, theirs = _simulated(bench, mutations)
        (held, width), (their_held, their_width) = (
            scoring.intervals(each.lower, each.upper, truth) for each in (ours, theirs)
        )
        flat = scoring.intervals(ours.lower, ours.upper, truth * FLAT)[0]
        cells = [f"{held:.1%}", f"{flat:.1%}", f"{width:.3f}", f"{their_held:.1%}"]
        yield [f"{mutations:,}", *cells, f"{their_width:.3f}"]


def detector(bench):
    yield ["Mutations", "Tumours flagged", "AUROC", "Published: flagged", "AUROC"]
    for mutations in COUNTS:
        truth, _, *tumours = _simulated(bench, mutations)
        counts = drawn(random_mixes(np.random.default_rng(0), *truth.shape), mutations)
        row = [f"{mutations:,}"]
        for found, mixes in zip(tumours, (_ours, _published(bench).refit), strict=True):
            area = scoring.auroc(found.familiarity, mixes(counts).familiarity)
            row += [_unfamiliar(found), f"{area:.4f}"]
        yield row


def _tcga():
    folder = SHARED / "data/cohorts"
    file = InputFile.at(folder / "WES_TCGA.96.csv")
    catalogue = read_counts(file)
    file = InputFile.at(folder / "TCGA_WES_sigProfiler_SBS_signatures_in_samples.csv")
    table = read_exposures(file, COSMIC)
    rows = {name.rpartition("::")[2]: row for row, name in enumerate(catalogue.samples)}
    counts = catalogue.counts[[rows[name] for name in table.samples]]
    kept = counts.any(axis=1) & table.values.any(axis=1)
    return counts[kept], scoring.shares(table.values[kept])


def real(bench):
    yield ["Catalogues", "SigAtlas", "Coverage", "Flagged", "Published", "Coverage", "Flagged"]
    held = _split(bench)[1]
    cases = [("Held-out PCAWG, whole", held.catalogues, held.weights, None)]
    for mutations in (1_000, 100):
        counts = scoring.thinned(held.catalogues, mutations)
        cases.append((f"The same, thinned to {mutations:,}", counts, held.weights, None))
    counts, truth = _tcga()
    cases.append((f"{len(counts):,} TCGA exomes", counts, truth, EXOME))
    path = SHARED / "data/cohorts/catalogues_SBS96_GEL_ICGC_Hartwig.tsv.gz"
    for cohort in ("GEL", "Hartwig"):
        table = pl.read_csv(path, separator="\t", infer_schema=False).filter(cohort=cohort)
        counts = table.select(pl.col(SBS96.labels).cast(pl.Int64)).to_numpy()
        cases.append((f"{len(counts):,} {cohort} genomes", counts, None, None))
    for title, counts, truth, factors in cases:
        row = [title]
        # The paper's correction: rescale the counts, and keep their total.
        rescaled = scoring.shares(counts / (1 if factors is None else factors))
        theirs = _published(bench).refit(rescaled * counts.sum(axis=1, keepdims=True))
        if factors is not None:
            yields = COSMIC.profiles @ factors
            scale = yields / np.maximum(theirs.weights @ yields, 1e-12)[:, None]
            theirs = Refit(*(each * scale for each in theirs[:3]), theirs.familiarity)
        for found in (_ours(counts, factors=factors), theirs):
            if truth is None:
                row += ["–", "–", _unfamiliar(found)]
            else:
                coverage = scoring.intervals(found.lower, found.upper, truth)[0]
                row += [_score(found, truth), f"{coverage:.1%}", _unfamiliar(found)]
        yield row


def others(bench):
    yield ["Measure", "SigAtlas", "Published", "Independent draws"]
    trained, held = _split(bench)
    everything = np.concatenate([trained.weights, held.weights])
    absent = np.flatnonzero(~everything.any(axis=0))
    truth, columns = scoring.spiked(np.tile(held.weights, (DRAWS, 1)), absent)
    counts, rows = drawn(truth, 1_000), np.arange(len(truth))
    hits = [
        refit(counts).weights[rows, columns] > scoring.PRESENT
        for refit in (_ours, _published(bench).refit)
    ]
    title = f"One of the {len(absent)} signatures that PCAWG lacks, at 30% of 1,000: found"
    yield [title, *(f"{each.mean():.1%}" for each in hits), "–"]
    worst = [min(each[columns == column].mean() for column in absent) for each in hits]
    yield ["The hardest of those", *(f"{each:.1%}" for each in worst), "–"]
    count = 50_000
    made = [
        generate(count).weights,
        _published(bench).generate(count),
        scoring.independent(trained.weights, count),
    ]
    for title, weights in (("all of PCAWG", everything), ("the held-out fifth", held.weights)):
        distances = [f"{scoring.correlation_distance(each, weights):.3f}" for each in made]
        yield [f"Generated correlations' distance from {title}", *distances]


def speed(bench):
    yield ["Samples", "SigAtlas", "signaturesnet", "Ratio"]
    held = _split(bench)[1]
    cases = [
        ("541 real genomes, in one batch", held.catalogues),
        ("5,410 simulated, of 100 mutations", drawn(np.tile(held.weights, (DRAWS, 1)), 100)),
        ("One real genome", held.catalogues[:1]),
    ]
    for title, counts in cases:
        theirs = statistics.median(_published(bench).seconds(counts) for _ in range(5))
        with one_core():
            ours = median_seconds(partial(fit_signet, scoring.catalogue(counts)), 9)
        yield [title, *beside(ours / len(counts), theirs / len(counts))]
