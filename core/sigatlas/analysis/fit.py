"""The `fit` analysis: read, choose a method and signatures, fit chunks of samples, and report."""

import hashlib
import json
from dataclasses import replace

import polars as pl

from sigatlas.analysis import auto, reading
from sigatlas.analysis import catalogue as common
from sigatlas.analysis.assay import check_assay, find_assay
from sigatlas.analysis.attribution import attribution_files, check_attribution
from sigatlas.analysis.cohort import read_cohort
from sigatlas.analysis.fit_tables import write_tables
from sigatlas.analysis.fitted import POOR_FIT, Fitted, Setup
from sigatlas.analysis.methods import method_named
from sigatlas.analysis.methods.sparse import set_tables
from sigatlas.analysis.organs import expected_organs, sample_organs
from sigatlas.analysis.overview import Overview
from sigatlas.analysis.packed import Packed
from sigatlas.analysis.reading import read
from sigatlas.analysis.steps import Job, Output, Plan, chunk_size
from sigatlas.catalogue import Catalogue
from sigatlas.errors import listed
from sigatlas.fitting.choosing import rescaling
from sigatlas.options import FitOptions
from sigatlas.tables import from_parquet, to_parquet

__all__ = ["check", "fit", "gather", "read", "report"]

MOST_COMPARED = 100
"""Up to so many samples, `auto` also writes the other methods' exposures."""


def check(job: Job[FitOptions]) -> Plan:
    plan = reading.check(job)
    check_assay(job)
    method_named(auto.required(job.options) or "sparse").choose(job, expected_organs(job))
    # A few lines of BED can cover a whole genome, which takes seconds to count.
    return replace(plan, large=plan.large or bool(job.option_file("assay")))


def _compared(options: FitOptions, setup: Setup, samples: int) -> list[str]:
    is_wanted = options.method == "auto" and samples <= MOST_COMPARED
    return auto.beside(setup.lead, setup.signatures) if is_wanted else []


def gather(job: Job[FitOptions], chunk: int) -> Output:
    cohort, options = read_cohort(job), job.options
    attribution_notes = check_attribution(options, cohort)
    lead, notes = auto.lead(options, cohort, has_own_set=bool(job.option_file("signatures")))
    method, organs = method_named(lead), sample_organs(options, cohort)
    signatures, choice_notes = method.choose(job, organs)
    factors, scale_notes = rescaling(signatures, cohort.build, find_assay(job, cohort))
    table = cohort.catalogue.to_frame().with_columns(organ=pl.Series(organs.each, dtype=pl.String))
    setup = Setup(lead, signatures.rescaled(factors), factors)
    rate = method.per_second(options, signatures)
    if others := _compared(options, setup, len(table)):
        rate = max(min(method_named(m).per_second(options, signatures) for m in others) // 3, 1)
    size = chunk_size(len(table), rate)
    parts = {f"{i}.parquet": to_parquet(part) for i, part in enumerate(table.iter_slices(size))}
    shared = {
        "notes.json": json.dumps(notes + choice_notes + scale_notes + attribution_notes).encode(),
        "others.json": json.dumps(others).encode(),
    }
    return Output(parts | shared | setup.files(), Plan(len(parts), large=len(table) > rate))


def _others(job: Job[FitOptions]) -> list[str]:
    if job.options.method != "auto":
        return []
    return list(json.loads(job.load("gather", "others.json")[0]))


def fit(job: Job[FitOptions], chunk: int) -> Output:
    setup, table = Setup.load(job), from_parquet(job.load("gather", f"{chunk}.parquet"))
    catalogue = Catalogue.from_frame(setup.signatures.type, table)
    samples = setup.samples(job, catalogue, table["organ"].to_list())
    files: dict[str, bytes] = {}
    for name in (setup.lead, *_others(job)):
        files |= setup.stored(name, method_named(name).fit(job, samples))
    return Output(files)


def report(job: Job[FitOptions], chunk: int) -> Output:
    cohort = read_cohort(job)
    fitted, files = Fitted.load(job, cohort), Packed(common.cohort_files(job, cohort))
    method, signatures = fitted.method, fitted.setup.signatures
    digest = write_tables(fitted, files)
    for name in _others(job):
        other = fitted.setup.restored(job, name, cohort.catalogue)
        files[f"exposures.{name}.tsv"] = other.to_tsv(other.exposures, unassigned=other.unassigned)
        if name == "sparse":
            files.update(set_tables(other))
    if job.options.per_mutation:
        files.update(attribution_files(job, cohort, fitted.fit))
    result, diagnostics = digest.fit, digest.diagnostics
    poor = result.samples_where(diagnostics["poor_fit"].to_numpy())
    warnings = [f"{POOR_FIT}: {listed(poor)}."] if poor else []
    summary = common.summarise("fit", job, cohort) | {
        "warnings": cohort.warnings + warnings + method.warnings(result, diagnostics),
        "notes": cohort.notes + json.loads(job.load("gather", "notes.json")[0]),
        "method": fitted.setup.lead,
        "signatures": {
            "set": signatures.info.id,
            "citation": signatures.info.citation,
            "reference_set": signatures.info.reference_set,
            "names": signatures.names,
            "sha256": hashlib.sha256(files["signatures.tsv"]).hexdigest(),
        },
        "outliers": result.samples_where(result.is_outlier),
    }
    aside = Overview.of(cohort, digest).files() if fitted.is_large else {}
    return replace(common.results(files, summary | method.summary(job)), aside=aside)
