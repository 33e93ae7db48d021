"""Signal's test of drivers against signatures, with a guard against the load of mutations.

A tumour with many mutations is likelier both to have a signature and to have any gene hit
(Serrano et al. 2023, Extended Data Fig. 17). So a pair must also pass a model in which the gene's
chance of a hit follows the load.
"""

from collections import Counter

import numpy as np
import polars as pl
from scipy import optimize, stats

from sigatlas import limits
from sigatlas.atlas.associations import LEAST_MUTATIONS, associations
from sigatlas.errors import InputError, SigAtlasError, listed
from sigatlas.files import InputFile, Progress, no_progress
from sigatlas.kernels import Bools, Floats, Ints
from sigatlas.reading.drivers import read_genes
from sigatlas.studies.activities import ActivityTable
from sigatlas.studies.findings import Findings, ranked
from sigatlas.studies.options import FDR

FEWEST_CARRIERS = 3

_SHARE_OF_MEDIAN = 0.2
_RIDGE = 1e-4  # keeps the slopes finite where a column separates the carriers
_NO_ROOM = 20
"""With so little deviance left, no signature could show an effect beyond the load."""


def read_drivers(file: InputFile, activities: ActivityTable) -> list[set[str] | None]:
    """Each sample's genes. None means that the table does not name it."""
    genes = read_genes(file)
    samples = list(genes)
    places = activities.joiner.require(file.name, samples)
    if not any(genes.values()):
        raise InputError(file.name, "its gene column is empty")
    return [genes[samples[at]] if at >= 0 else None for at in places]


def hits(is_hit: Bools, columns: Floats, start: Floats) -> tuple[float, Floats]:
    """The deviance and the slopes of a binomial model with a complementary log-log link.

    Reweighted least squares can diverge on hypermutated tumours, and a trust region cannot.
    """

    def terms(slopes: Floats) -> Floats:
        """Each tumour's loss, with its first and second derivatives."""
        rate = np.exp(np.clip(columns @ slopes, -200, 200))
        chance = -np.expm1(-rate)
        pull = rate * np.exp(-rate) / chance
        return np.where(is_hit, [-np.log(chance), -pull, pull * (rate + pull - 1)], rate)

    def loss(slopes: Floats) -> tuple[float, Floats]:
        value, first, _ = terms(slopes)
        return value.sum() + _RIDGE * slopes @ slopes / 2, first @ columns + _RIDGE * slopes

    def curvature(slopes: Floats) -> Floats:
        return np.asarray((columns.T * terms(slopes)[2]) @ columns + _RIDGE * np.eye(len(slopes)))

    best = optimize.minimize(loss, start, jac=True, hess=curvature, method="trust-exact", tol=1e-2)
    return 2 * float(best.fun), best.x


def beyond_load(is_hit: Bools, has: Bools, loads: Floats, organ: Ints) -> tuple[Floats, Floats]:
    """The direction and the p-value of each column of `has`, given each tumour's load and organ.

    The direction is NaN where those two alone tell the carriers from the rest.
    """
    rate = np.bincount(organ, is_hit) / np.bincount(organ)
    is_mixed = (rate > 0) & (rate < 1)
    rows, direction, p = is_mixed[organ], np.full(has.shape[1], np.nan), np.ones(has.shape[1])
    if not rows.any():
        return direction, p
    load = np.log1p(loads[rows]) - np.log1p(loads[rows]).mean()
    columns = np.column_stack([organ[rows, None] == np.flatnonzero(is_mixed), load, load**2])
    null, slopes = hits(is_hit[rows], columns, np.append(np.log(rate[is_mixed]), [0, 0]))
    for j, column in enumerate(has[rows].T):
        deviance, own = hits(is_hit[rows], np.column_stack([columns, column]), np.append(slopes, 0))
        direction[j], p[j] = np.sign(own[-1]), stats.chi2.sf(null - deviance, 1)
    return direction * (1 if null > _NO_ROOM else np.nan), p


def with_drivers(
    activities: ActivityTable,
    drivers: list[set[str] | None],
    organs: list[str | None],
    least: float | None = None,
    *,
    progress: Progress = no_progress,
) -> Findings:
    """A sample with no organ is left out. One that `drivers` does not name has none."""
    rows = [row for row, organ in enumerate(organs) if organ is not None]
    values, loads = activities.values[rows], activities.totals[rows]
    least = least or min(LEAST_MUTATIONS["sbs96"], max(_SHARE_OF_MEDIAN * np.median(loads), 1))
    carriers = Counter(gene for row in rows for gene in sorted(drivers[row] or ()))
    common = [gene for gene, n in carriers.most_common() if n >= FEWEST_CARRIERS]
    genes, own_organs = set(common[: limits.DRIVER_GENES]), [organs[row] or "" for row in rows]
    own = [(drivers[row] or set()) & genes for row in rows]
    table = associations(values, activities.names, own_organs, own, least)
    if table.is_empty():
        raise SigAtlasError(
            f"no gene is in {FEWEST_CARRIERS} tumours of an organ in which a signature reaches "
            f"{least:,.0f} mutations"
        )
    organ, place = np.unique(own_organs, return_inverse=True)[1], activities.names.index
    direction, p_load = np.zeros(len(table)), np.full(len(table), np.nan)
    # No other pair can be called, whatever the guard says.
    likely = table.with_row_index().filter(pl.col("p") < FDR).partition_by("gene")
    for done, pairs in enumerate(likely):
        progress(done / len(likely), "Allowing for the load of mutations")
        is_hit, at = np.array([pairs["gene"][0] in each for each in own]), pairs["index"].to_numpy()
        has = values[:, [place(name) for name in pairs["signature"]]] >= least
        direction[at], p_load[at] = beyond_load(is_hit, has, loads, organ)
    both, signature, driver = (pl.col(f"with_{x}") for x in ("both", "signature", "driver"))
    odds = (both + 0.5) * (pl.col("tumours") - signature - driver + both + 0.5)
    odds /= (signature - both + 0.5) * (driver - both + 0.5)
    table = table.with_columns(effect=odds.log(2), p_fisher="p", p_load=p_load).fill_nan(None)
    is_reversed = pl.lit(np.nan_to_num(direction)) * pl.col("effect") < 0
    tests = ranked(
        table.select(
            "signature", "effect", "gene", "tumours", signature, driver, both, "p_fisher", "p_load",
            p=pl.when(is_reversed).then(1.0).otherwise(pl.max_horizontal("p_fisher", "p_load")),
        )
    )  # fmt: skip
    found = Findings(_answer(tests), {"associations.tsv": tests})
    clear = table.filter(np.isnan(direction), pl.col("significant"), pl.col("enriched"))
    uncalled = clear.join(
        tests.filter(pl.col("q") >= FDR), ["gene", "signature"], "semi", maintain_order="left"
    )
    if pairs_left := [f"{gene} with {name}" for gene, name in uncalled["gene", "signature"].rows()]:
        found.answer += f" These go together, but cannot be told from it: {listed(pairs_left)}."
    found.facts = {"samples": len(rows), "mutations": round(loads.sum())}
    found.notes.append(
        f"A tumour has a signature from {least:,.0f} mutations. The {len(genes):,} commonest genes "
        f"that {FEWEST_CARRIERS} or more tumours carry were tested."
    )
    if unnamed := sum(drivers[row] is None for row in rows):
        (found.warnings if 2 * unnamed > len(rows) else found.notes).append(
            f"{unnamed:,} of {len(rows):,} samples are not in the table of drivers, and were taken "
            "to have none. Remove from the activities any that were not examined."
        )
    if len(rows) < len(organs):
        found.warnings.append(
            f"{len(organs) - len(rows):,} samples lack a cancer type, and were left out."
        )
    return found


def _answer(tests: pl.DataFrame) -> str:
    called = tests.filter(pl.col("q") < FDR).select("gene", "signature", "effect").rows()
    pairs = [
        f"{gene} {'with' if effect > 0 else 'without'} {name}" for gene, name, effect in called
    ]
    if pairs:
        return f"Beyond what the load of mutations explains: {listed(pairs)}."
    return f"None of {len(tests):,} pairs of a gene and a signature goes beyond the load."
