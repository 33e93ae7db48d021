"""`study rainfall`."""

from itertools import chain, pairwise

import numpy as np
import polars as pl

from sigatlas.analysis.catalogue import cohort_files, summarise
from sigatlas.analysis.cohort import read_cohort
from sigatlas.analysis.reading import check, read
from sigatlas.analysis.steps import Job, Output
from sigatlas.analysis.study.loci import load_loci
from sigatlas.analysis.study.writing import written
from sigatlas.annotating import bgzip
from sigatlas.channels import SBS96
from sigatlas.studies import rainfall
from sigatlas.studies.findings import Findings
from sigatlas.studies.options import RainfallOptions
from sigatlas.tables import as_cells, from_parquet, plain_tsv, to_parquet

__all__ = ["check", "find", "read", "report"]

_SAMPLES_IN_A_FILE = 20


def find(job: Job[RainfallOptions], chunk: int) -> Output:
    """In several files, so that a page loads little more than its own sample."""
    cohort = read_cohort(job)
    table = rainfall.distances(load_loci(job, cohort))
    ends = np.arange(0, len(cohort.samples) + _SAMPLES_IN_A_FILE, _SAMPLES_IN_A_FILE)
    bounds = np.searchsorted(table["sample"], ends).tolist()
    parts = (table[start:end] for start, end in pairwise(bounds))
    return Output({f"{at}.parquet": to_parquet(part) for at, part in enumerate(parts)})


def of_sample(job: Job[RainfallOptions], sample: int) -> pl.DataFrame:
    table = from_parquet(job.load("find", f"{sample // _SAMPLES_IN_A_FILE}.parquet"))
    return table.filter(sample=sample)


def report(job: Job[RainfallOptions], chunk: int) -> Output:
    cohort = read_cohort(job)
    names = pl.Series([each.name for each in cohort.samples], dtype=pl.String)
    files = range(-(-len(names) // _SAMPLES_IN_A_FILE))
    table = from_parquet(job.load("find", f"{at}.parquet")[0] for at in files)
    foci, by_sample = rainfall.summaries(table, names)
    cells, labels = as_cells(names), pl.Series(SBS96.labels)
    parts = (
        part.with_columns(
            sample=cells.gather(part["sample"]),
            chromosome=as_cells(part["chromosome"]),
            channel=labels.gather(part["channel"]),
        )
        for part in table.iter_slices(500_000)
    )
    lines = chain(
        ["\t".join(table.columns).encode() + b"\n"], (plain_tsv(p, header=False) for p in parts)
    )
    with_any, total = (by_sample["foci"] > 0).sum(), len(foci)
    answer = f"There is no kataegis among {len(table):,} substitutions."
    if total:
        answer = f"{total:,} {'foci' if total > 1 else 'focus'} of kataegis"
        answer += f", in {with_any:,} of {len(names):,} samples," * (len(names) > 1)
        answer += f" hold{'s' * (total == 1)} {foci['mutations'].sum():,} of "
        answer += f"{len(table):,} substitutions."
    found = Findings(answer, {"kataegis.tsv": foci, "kataegis_by_sample.tsv": by_sample})
    others = cohort_files(job, cohort) | {"rainfall.tsv.gz": bgzip(lines)}
    return written(found, summarise("study-rainfall", job, cohort), others)
