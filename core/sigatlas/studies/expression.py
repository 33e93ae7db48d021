"""Hypoxia scores from gene sets, and one gene against all others (Serrano et al. 2023, Methods)."""

import numpy as np
import polars as pl
from scipy import stats

from sigatlas.errors import InputError, OptionError, listed
from sigatlas.kernels import Floats, Singles
from sigatlas.reading.expression import Expression
from sigatlas.studies.activities import ActivityTable
from sigatlas.studies.findings import Findings, ranked, sentence
from sigatlas.studies.mixed import FEWEST_ACTIVE
from sigatlas.studies.traits import FEWEST_SAMPLES

FEWEST_GENES = 200
"""For the other genes to serve as a null."""

_BARS = 60
_BLOCK = 1_000


def _depths(values: Singles) -> Singles | None:
    """Each sample's total, if these are a transcriptome's counts at unequal depths."""
    some = values[:: len(values) // _BLOCK + 1]
    if len(values) < FEWEST_GENES or (some % 1 > 0).any() or (some < 0).any():
        return None
    totals = np.maximum(values.sum(axis=0, where=np.isfinite(values)), 1)
    return np.asarray(totals) if totals.max() > 1.2 * totals.min() else None


def set_scores(
    matrix: Expression, sets: dict[str, list[str]], samples: int
) -> tuple[dict[str, Floats], list[str]]:
    """Each set's score for each of so many samples, and what to warn of.

    A gene adds 1 where it is above its median, and takes 1 away elsewhere.
    """
    scores, warnings, depths = {}, [], _depths(matrix.values)
    if depths is not None:
        warnings.append(f"{matrix.file} holds raw counts, so each sample was scaled by its total.")
    for name, genes in sets.items():
        values = matrix.values[sorted({row for g in genes if (row := matrix.row(g)) is not None})]
        values = values[np.isfinite(values).any(axis=1)] / (1 if depths is None else depths)
        medians = np.nanmedian(values, axis=1, keepdims=True) if len(values) else values[:, :1]
        if 2 * len(values) < len(set(genes)) or not (values > medians).any():
            lack = f"{matrix.file} has {len(values)} of the {len(set(genes))} genes of {name}"
            warnings.append(f"{lack}, which gives no score.")
            continue
        votes = (values > medians).sum(axis=0) - (values <= medians).sum(axis=0)
        scores[name] = np.full(samples, np.nan)
        scores[name][matrix.samples] = np.where(np.isfinite(values).any(axis=0), votes, np.nan)
    if not scores:
        ours, theirs = listed(next(iter(sets.values())), most=3), listed(matrix.genes, most=3)
        problem = f"it lacks most genes of every set. They have {ours}, and it has {theirs}"
        raise InputError(matrix.file, problem)
    if falling := [name for name in scores if name.upper().endswith(("_DN", "_DOWN"))]:
        warnings.append(
            f"By their names, {listed(falling)} are genes that fall, so their scores run the "
            "other way and count against a consensus. Leave them out."
        )
    return scores, warnings


def quantile_normalise(values: Singles) -> None:
    """Give each column the columns' mean distribution, in place. Ties share their mean."""
    mean = sum(np.sort(column).astype(float) for column in values.T) / values.shape[1]
    below = np.append(0, np.cumsum(mean))
    for column in values.T:
        _, at, ties = np.unique(column, return_inverse=True, return_counts=True)
        column[:] = (np.diff(below[np.append(0, np.cumsum(ties))]) / ties)[at]


def _standardised(rows: Floats) -> Floats:
    centred = rows - rows.mean(axis=1, keepdims=True)
    return np.asarray(centred / np.linalg.norm(centred, axis=1, keepdims=True))


def against_all_genes(activities: ActivityTable, matrix: Expression, gene: str) -> Findings:
    """Pearson's correlation of `gene` with each signature, set among all other genes'."""
    own = matrix.row(gene)
    if own is None:
        raise OptionError(
            f"gene: {matrix.file} has no {gene}. It has {listed(matrix.genes, most=3)}"
        )
    # A sample that lacks many values would take those genes from all the others.
    has_gene = np.isfinite(matrix.values[own]) & (np.isnan(matrix.values).mean(axis=0) < 0.5)
    n, kept = int(has_gene.sum()), np.isfinite(matrix.values.sum(axis=1, where=has_gene))
    if n < FEWEST_SAMPLES:
        problem = f"it has {gene} for {n} of the samples, and a study needs {FEWEST_SAMPLES}"
        raise InputError(matrix.file, problem)
    values = matrix.values.T[np.ix_(has_gene, kept)].T  # with each sample's genes together
    varies = np.ptp(values, axis=1) > 0
    quantile_normalise(values)
    varies &= np.ptp(values, axis=1) > 0
    if not varies[own := int(kept[:own].sum())]:
        raise InputError(matrix.file, f"{gene} has the same rank in every sample")
    if (others := int(varies.sum()) - 1) < FEWEST_GENES:
        problem = f"it has {others} other genes that vary and lack no value"
        raise InputError(matrix.file, f"{problem}, and the null needs {FEWEST_GENES}")
    loads = activities.values[matrix.samples[has_gene]].T
    tested = np.flatnonzero(
        ((loads > 0).sum(axis=1) >= FEWEST_ACTIVE) & (np.ptp(loads, axis=1) > 0)
    )
    if not len(tested):
        raise InputError(activities.file, f"no signature is in {FEWEST_ACTIVE} of the samples")
    rows, unit = np.flatnonzero(varies), _standardised(loads[tested]).T
    blocks = (rows[at : at + _BLOCK] for at in range(0, len(rows), _BLOCK))
    every = np.concatenate([_standardised(values[each].astype(float)) @ unit for each in blocks])
    r, null = every[rows == own][0], every[rows != own]
    p_pearson = stats.pearsonr(values[own].astype(float), loads[tested], axis=1).pvalue
    beyond = np.where(r > 0, (null >= r).sum(axis=0), (null <= r).sum(axis=0))
    names = [activities.names[j] for j in tested]
    table = {
        "signature": names,
        "effect": r,
        "p": np.clip(2 * (beyond + 1) / (others + 1), p_pearson, 1),
        "p_pearson": p_pearson,
        "p_paper": (null > r).mean(axis=0),
    }
    tests = ranked(pl.DataFrame(table))
    bars = [np.histogram(column, _BARS) for column in null.T]
    histogram = {
        "signature": np.repeat(names, _BARS),
        "correlation": np.concatenate([(edges[1:] + edges[:-1]) / 2 for _, edges in bars]),
        "genes": np.concatenate([counts for counts, _ in bars]),
    }
    return Findings(
        sentence(tests, f"higher with {gene}'s expression", f"lower with {gene}'s", f"with {gene}"),
        {"associations.tsv": tests, "null.tsv": pl.DataFrame(histogram)},
        notes=[
            f"{n:,} of the {len(activities.samples):,} samples have expression, and {others:,} "
            "other genes are the null. Cancer type is not adjusted for, so in a mixed cohort a "
            "gene may only mark a tissue."
        ],
        facts={"samples": n, "mutations": round(loads.sum())},
    )
