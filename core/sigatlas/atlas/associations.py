"""Which drivers go with which signatures (Degasperi et al. 2020, Methods and Fig. 6)."""

from functools import cache

import numpy as np
import polars as pl
from scipy.stats import fisher_exact

from sigatlas.kernels import Floats, Ints

LEAST_MUTATIONS = {"sbs96": 1_000, "sv32": 50}
"""From this exposure a tumour has a signature."""
ALPHA = 0.01

_SCHEMA = {
    **dict.fromkeys(("signature", "gene"), pl.String),
    **dict.fromkeys(("tumours", "with_signature", "with_driver", "with_both"), pl.Int64),
    "p": pl.Float64,
    "organs": pl.String,
}


def associations(
    exposures: Floats,
    signatures: list[str],
    organs: list[str],
    drivers: list[set[str]],
    least: float,
) -> pl.DataFrame:
    """Fisher's two-sided test of each signature and gene, in the organs where both are found.

    `exposures` is (tumours, signatures), and `organs` and `drivers` are by tumour. Bonferroni's
    correction is for the pairs that could be tested. `organs` in the result counts the tumours
    that have both.
    """
    names, organ = np.unique(organs, return_inverse=True)
    sizes, has = np.bincount(organ), exposures >= least
    carriers: dict[str, list[int]] = {}
    for row, genes in enumerate(drivers):
        for gene in genes:
            carriers.setdefault(gene, []).append(row)

    def by_organ(rows: list[int] | slice) -> Ints:
        counts = np.zeros((len(names), len(signatures)), np.int64)
        np.add.at(counts, organ[rows], has[rows])
        return counts

    @cache
    def p_value(total: int, signature: int, driver: int, both: int) -> float:
        table = [[both, driver - both], [signature - both, total - signature - driver + both]]
        return float(fisher_exact(np.array(table)).pvalue)

    with_signature, found = by_organ(slice(None)), []
    for gene, rows in sorted(carriers.items()):
        with_driver, with_both = np.bincount(organ[rows], minlength=len(names)), by_organ(rows)
        for at, name in enumerate(signatures):
            if (shared := (with_driver > 0) & (with_signature[:, at] > 0)).any():
                parts = sizes, with_signature[:, at], with_driver, with_both[:, at]
                counts = [int(each[shared].sum()) for each in parts]
                where = (f"{o}:{n}" for o, n in zip(names, with_both[:, at], strict=True) if n)
                found.append((name, gene, *counts, p_value(*counts), ",".join(where)))
    table = pl.DataFrame(found, _SCHEMA, orient="row")
    expected = pl.col("with_signature") * pl.col("with_driver") / pl.col("tumours")
    return table.with_columns(
        p_adjusted=(pl.col("p") * len(table)).clip(0, 1),
        significant=pl.col("p") * len(table) < ALPHA,
        enriched=pl.col("with_both") > expected,
    ).sort("p", "signature", "gene")
