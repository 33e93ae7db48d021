"""The `fit` analysis: read, choose signatures, fit chunks of samples, and report."""

import hashlib
import json
from dataclasses import replace

import polars as pl

from sigatlas.analysis import catalogue as common
from sigatlas.analysis import reading
from sigatlas.analysis.assay import check_assay, find_assay
from sigatlas.analysis.cohort import Cohort, read_cohort
from sigatlas.analysis.methods import Method, method_of
from sigatlas.analysis.organs import expected_organs, sample_organs
from sigatlas.analysis.reading import read
from sigatlas.analysis.steps import Job, Output, Plan, chunk_size
from sigatlas.catalogue import Catalogue
from sigatlas.errors import listed
from sigatlas.fitting.choosing import rescaling
from sigatlas.fitting.fit import Fit
from sigatlas.options import FitOptions
from sigatlas.signatures import SignatureSet
from sigatlas.tables import frame_tsv, from_parquet, matrix_tsv, rounded, to_parquet

__all__ = ["check", "fit", "gather", "load_fit", "read", "report"]


def check(job: Job[FitOptions]) -> Plan:
    plan = reading.check(job)
    check_assay(job)
    method_of(job.options).choose(job, expected_organs(job))
    # A few lines of BED can cover a whole genome, which takes seconds to count.
    return replace(plan, large=plan.large or bool(job.option_file("assay")))


def gather(job: Job[FitOptions], chunk: int) -> Output:
    cohort, method = read_cohort(job), method_of(job.options)
    organs = sample_organs(job.options, cohort)
    signatures, choice_notes = method.choose(job, organs)
    factors, scale_notes = rescaling(signatures, cohort.build, find_assay(job, cohort))
    table = cohort.catalogue.to_frame().with_columns(organ=pl.Series(organs.each, dtype=pl.String))
    rate = method.per_second(job.options, signatures)
    size = chunk_size(len(table), rate)
    parts = {f"{i}.parquet": to_parquet(part) for i, part in enumerate(table.iter_slices(size))}
    shared = {
        "signatures.json": signatures.rescaled(factors).to_json(),
        "factors.json": json.dumps(None if factors is None else factors.tolist()).encode(),
        "notes.json": json.dumps(choice_notes + scale_notes).encode(),
    }
    return Output(parts | shared, Plan(len(parts), large=len(table) > rate))


def _signatures(job: Job[FitOptions]) -> SignatureSet:
    return SignatureSet.from_json(job.load("gather", "signatures.json")[0])


def fit(job: Job[FitOptions], chunk: int) -> Output:
    signatures = _signatures(job)
    table = from_parquet(job.load("gather", f"{chunk}.parquet"))
    catalogue = Catalogue.from_frame(signatures.type, table)
    frames = method_of(job.options).fit(job, catalogue, signatures, table["organ"].to_list())
    return Output({f"{name}.parquet": to_parquet(frame) for name, frame in frames.items()})


def load_fit(job: Job[FitOptions], cohort: Cohort) -> Fit:
    """The whole cohort's fit, once the `fit` stage is done."""
    result: Fit = method_of(job.options).load(job, cohort.catalogue, _signatures(job))
    return result


def report(job: Job[FitOptions], chunk: int) -> Output:
    cohort, method = read_cohort(job), method_of(job.options)
    result = load_fit(job, cohort)
    files = common.cohort_files(job, cohort) | _tables(result, method)
    signatures, poor = result.signatures, result.samples_where(result.fits_poorly)
    warnings = [f"{method.POOR_FIT}: {listed(poor)}."] if poor else []
    summary = common.summarise("fit", job, cohort) | {
        "warnings": cohort.warnings + warnings + method.warnings(result),
        "notes": cohort.notes + json.loads(job.load("gather", "notes.json")[0]),
        "signatures": {
            "set": signatures.info.id,
            "citation": signatures.info.citation,
            "reference_set": signatures.info.reference_set,
            "names": signatures.names,
            "sha256": hashlib.sha256(files["signatures.tsv"]).hexdigest(),
        },
        "outliers": result.samples_where(result.is_outlier),
    }
    return common.results(files, summary | method.summary(job))


def _tables(result: Fit, method: Method) -> dict[str, bytes]:
    catalogue, signatures = result.catalogue, result.signatures
    residuals = rounded(catalogue.counts - result.model).T
    files = {
        "exposures.tsv": result.to_tsv(result.exposures, unassigned=result.unassigned),
        "lower.tsv": result.to_tsv(result.lower),
        "upper.tsv": result.to_tsv(result.upper),
        "diagnostics.tsv": frame_tsv(diagnostics_table(result, method)),
        "residuals.tsv": matrix_tsv(
            "MutationType", catalogue.type.labels, catalogue.samples, residuals
        ),
        "signatures.tsv": signatures.to_tsv(),
    }
    if signatures.info.reference_set:
        names, conversion = signatures.conversion()
        files["reference_exposures.tsv"] = result.to_tsv(
            result.exposures @ conversion, names, unassigned=result.unassigned
        )
    return files | method.tables(result)


def diagnostics_table(result: Fit, method: Method) -> pl.DataFrame:
    catalogue = result.catalogue
    table = pl.DataFrame(
        {
            "sample": catalogue.samples,
            "status": catalogue.statuses(),
            "mutations": catalogue.totals,
            "unassigned": rounded(result.unassigned),
            "cosine": rounded(result.cosine, 6),
            "normalised_error": rounded(result.error, 6),
            "outlier_p": result.outlier_p_values,
            **method.diagnostics(result),
            "poor_fit": result.fits_poorly,
        }
    ).fill_nan(None)
    return table.with_columns(
        pl.col("outlier_p").round_sig_figs(4),
        outlier=pl.when(pl.col("outlier_p").is_not_null()).then(pl.Series(result.is_outlier)),
    )
