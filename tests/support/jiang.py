"""The benchmark of Jiang et al. 2025: 900 simulated tumours of nine cancer types."""

import numpy as np
import polars as pl

from sigatlas.catalogue import Catalogue
from sigatlas.files import InputFile
from sigatlas.fitting.priors import Priors
from sigatlas.fitting.sparse import fit_sparse
from sigatlas.reading.matrix_values import read_counts, read_signatures
from tests.support.scoring import combined


def cancer_types(shared):
    """Each one's catalogue, signatures, prevalences and true exposures."""

    def path(name):
        return shared / f"data/benchmarks/jiang2025_SBS.{name}.csv"

    signatures = read_signatures(InputFile.at(path("sigs")))
    whole = read_counts(InputFile.at(path("syn.catalog")))
    truth = pl.read_csv(path("syn.exposures"), infer_schema_length=None)
    lines = [line.strip(",").split(",") for line in path("sig.universe").read_text().split()]
    for (name, *names), (_, *shares) in zip(lines[::2], lines[1::2], strict=True):
        rows = [row for row, sample in enumerate(whole.samples) if sample.startswith(f"{name}::")]
        own = signatures.subset(names)
        catalogue = Catalogue(whole.type, [whole.samples[row] for row in rows], whole.counts[rows])
        known = dict(zip(truth[:, 0], truth[catalogue.samples].to_numpy(), strict=True))
        exposures = np.array([known.get(each, [0] * len(rows)) for each in own.names]).T
        assert exposures.sum() == truth[catalogue.samples].to_numpy().sum()
        yield catalogue, own, dict(zip(names, map(float, shares), strict=True)), exposures


def score(shared, exposures_of):
    """The three parts of the combined score, as means over the tumours."""
    parts = []
    for catalogue, signatures, prevalences, truth in cancer_types(shared):
        totals = truth.sum(axis=1, keepdims=True)
        found = exposures_of(catalogue, signatures, prevalences)
        parts.append(combined(found / totals, truth / totals))
    assert np.hstack(parts).shape == (3, 900)
    return np.hstack(parts).mean(axis=1)


def with_prevalences(catalogue, signatures, prevalences):
    return fit_sparse(catalogue, signatures, priors=Priors.of(signatures, prevalences)).exposures
