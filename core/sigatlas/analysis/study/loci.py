"""Where a cohort's mutations lie, as the reading stage stored it."""

import polars as pl

from sigatlas import limits
from sigatlas.analysis.cohort import Cohort, stored_rows
from sigatlas.analysis.steps import Job
from sigatlas.errors import SigAtlasError
from sigatlas.reading.alleles import Kind
from sigatlas.studies.options import PlacedOptions


def load_loci(job: Job[PlacedOptions], cohort: Cohort) -> pl.DataFrame:
    if sum(each.totals.sum() for each in cohort.catalogues.values()) > limits.PLACED:
        raise SigAtlasError(f"a study takes up to {limits.PLACED:,} mutations. Split the files")
    table = stored_rows(job, cohort, "loci.parquet")
    if table is None or not (table["kind"] == Kind.substitution.value).any():
        where = " within the assay's regions" * bool(job.option_file("assay"))
        raise SigAtlasError(f"the files hold no single-base substitution to count{where}")
    return table
