"""`study clonality`."""

import numpy as np
import polars as pl

from sigatlas.analysis.cohort import stored_rows
from sigatlas.analysis.reading import read
from sigatlas.analysis.steps import Job, Output
from sigatlas.analysis.study.placed import Placed, check
from sigatlas.errors import OptionError, SigAtlasError, listed
from sigatlas.kernels import Bools, Floats
from sigatlas.names import loose
from sigatlas.reading.detecting import find_roles
from sigatlas.reading.numbers import as_numbers, is_missing
from sigatlas.reference.zones import Zones
from sigatlas.studies.activities import COVARIATES
from sigatlas.studies.clonality import autosomes, by_clonality, diploid
from sigatlas.studies.options import ClonalityOptions

__all__ = ["check", "compare", "read"]

# Most tumours have a clonal majority. Past this, the purity is likelier to be wrong.
_MOST_SUBCLONAL = 0.8


def _purities(study: Placed[ClonalityOptions]) -> Floats:
    """NaN where there is none. A column may be in percent."""
    default, facts = study.options.purity or np.nan, study.cohort.facts
    found = find_roles({"purity": COVARIATES["purity"]}, list(map(loose, facts)))
    if not found:
        return np.full(len(study.mutations.units), default)
    heading = list(facts)[found["purity"]]
    cells = pl.Series(study.column(heading), dtype=pl.String)
    values = as_numbers(cells).to_numpy()
    values = values / (100 if (values[np.isfinite(values)] > 1).all() else 1)
    if (faulty := ~is_missing(cells) & pl.Series(~((values > 0) & (values <= 1)))).any():
        row = faulty.arg_true()[0]
        raise OptionError(
            f"the {heading} of {study.mutations.units[row]} is {listed([cells[row]])}. Give all "
            "as shares from 0 to 1, or all in percent"
        )
    return np.where(np.isnan(values), default, values)


def _diploid(study: Placed[ClonalityOptions]) -> list[Zones | None]:
    table, mutations = stored_rows(study.job, study.cohort, "segments.parquet"), study.mutations
    own = {} if table is None else table.partition_by("sample", as_dict=True)
    assumed = autosomes(mutations) if study.options.assume_diploid else None
    rows = range(len(mutations.units))
    return [diploid(own[row,], mutations) if (row,) in own else assumed for row in rows]


def compare(job: Job[ClonalityOptions], chunk: int) -> Output:
    study = Placed(job)
    mutations, purities, zones = study.mutations, _purities(study), _diploid(study)
    measured = mutations.substitutions.filter(
        pl.col("depth").is_finite(), pl.col("vaf").is_finite()
    )
    needs: list[tuple[Bools, str, str]] = [
        (
            np.isin(np.arange(len(zones)), measured["sample"].unique()),
            "read depths",
            "A VCF needs allele depths such as AD, and a MAF t_alt_count and t_depth",
        ),
        (np.isfinite(purities), "purity", "Give a sample sheet with that column, or the option"),
        (
            np.array([each is not None for each in zones]),
            "copy-number segments",
            "Give them among the files, under the sample's name, or set assume_diploid",
        ),
    ]
    is_usable = np.ones(len(zones), bool)
    for has, what, remedy in needs:
        if not (has & is_usable).any():
            raise SigAtlasError(f"no sample has {what}. {remedy}")
        study.warn_of(is_usable & ~has, f"They have no {what}")
        is_usable &= has
    none = Zones.plain(*np.zeros((2, 0), np.int64))
    strata = by_clonality(mutations, purities, [z or none for z in zones], job.options.p_value)
    strata = strata.only(is_usable)
    clonal, late = strata.counts.sum(axis=2).T
    if odd := np.array(strata.units)[late > _MOST_SUBCLONAL * (clonal + late)].tolist():
        study.found.warnings.append(
            f"Over {_MOST_SUBCLONAL:.0%} of their mutations look subclonal, so check their "
            f"purity: {listed(odd)}."
        )
    study.found.notes.append(
        "A signature is called only if it also moves against two of these that it is no part of: "
        "SBS1, SBS5 with SBS40, and the rest."
    )
    remedy = "Subclones need deeper sequencing or more mutations"
    tables = study.compare(strata, remedy if strata.sites.any() else "No segment has two copies")
    words = ("higher among subclonal mutations", "higher among clonal ones", "by clonality")
    return study.report("study-clonality", [tables], lambda name: words)
