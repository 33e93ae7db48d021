"""Signal's test of drivers against signatures, with a guard against the load of mutations.

A tumour with many mutations is likelier both to have a signature and to have any gene hit
(Serrano et al. 2023, Extended Data Fig. 17). So a pair must also pass a model in which the gene's
chance of a hit follows the load.
"""

import warnings
from collections import Counter

import numpy as np
import polars as pl
from scipy import stats
from statsmodels.genmod import families
from statsmodels.genmod.generalized_linear_model import GLM

from sigatlas.atlas.associations import LEAST_MUTATIONS, associations
from sigatlas.errors import InputError, SigAtlasError, listed
from sigatlas.files import InputFile, Progress, no_progress
from sigatlas.kernels import Bools, Floats, Ints
from sigatlas.names import loose, tidy
from sigatlas.reading.detecting import find_roles
from sigatlas.reading.numbers import is_missing
from sigatlas.reading.sheets import read_sample_table
from sigatlas.studies import limits
from sigatlas.studies.activities import ActivityTable
from sigatlas.studies.findings import Findings, ranked
from sigatlas.studies.options import FDR

FEWEST_CARRIERS = 3

_GENE = {"gene": "hugosymbol (driver)?genes?(symbol|name)? symbol drivers?"}
_SHARE_OF_MEDIAN = 0.2


def read_drivers(file: InputFile, activities: ActivityTable) -> list[set[str] | None]:
    """Each sample's genes. None means that the table does not name it."""
    table = read_sample_table(file, "it needs columns headed 'sample' and 'gene'", _GENE)
    cells = table.column(find_roles(_GENE, list(map(loose, table.header)))["gene"])
    spellings: dict[str, str] = {}
    genes: dict[str, set[str]] = {}
    for sample, cell, is_none in zip(
        table.samples, cells, is_missing(pl.Series(cells, dtype=pl.String)), strict=True
    ):
        names = () if is_none else filter(None, map(tidy, cell.replace(";", ",").split(",")))
        genes.setdefault(sample, set()).update(spellings.setdefault(n.upper(), n) for n in names)
    samples = list(genes)
    places = activities.joiner.require(file.name, samples)
    if not spellings:
        raise InputError(file.name, "its gene column is empty")
    return [genes[samples[at]] if at >= 0 else None for at in places]


def _hits(is_hit: Bools, columns: Floats) -> tuple[float, float]:
    """The deviance, and the last column's slope. Hits arrive at a rate, so the chance of none is
    the exponential of minus that rate."""
    family = families.Binomial(families.links.CLogLog())
    with warnings.catch_warnings(action="ignore"):  # A perfect separation still has its deviance.
        fit = GLM(is_hit.astype(float), columns, family, hasconst=False).fit(maxiter=50, tol=1e-5)
        return fit.deviance, fit.params[-1]


def beyond_load(is_hit: Bools, has: Bools, loads: Floats, organ: Ints) -> tuple[Floats, Floats]:
    """The direction and the p-value of each column of `has`, given each tumour's load and organ."""
    rate = np.bincount(organ, is_hit) / np.bincount(organ)
    rows = ((rate > 0) & (rate < 1))[organ]
    direction, p = np.zeros(has.shape[1]), np.ones(has.shape[1])
    if not rows.any():
        return direction, p
    load = np.log1p(loads[rows]) - np.log1p(loads[rows]).mean()
    columns = np.column_stack([organ[rows, None] == np.unique(organ[rows]), load, load**2])
    null = _hits(is_hit[rows], columns)[0]
    for j, column in enumerate(has[rows].T):
        deviance, slope = _hits(is_hit[rows], np.column_stack([columns, column]))
        direction[j], p[j] = np.sign(slope), stats.chi2.sf(null - deviance, 1)
    return direction, np.nan_to_num(p, nan=1)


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
    is_reversed = pl.lit(direction) * pl.col("effect") < 0
    tests = ranked(
        table.select(
            "signature", "effect", "gene", "tumours", signature, driver, both, "p_fisher", "p_load",
            p=pl.when(is_reversed).then(1.0).otherwise(pl.max_horizontal("p_fisher", "p_load")),
        )
    )  # fmt: skip
    found = Findings(_answer(tests), {"associations.tsv": tests})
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
