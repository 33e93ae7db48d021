"""The `fit` analysis: read, choose signatures, fit chunks of samples, and report."""

import hashlib
import json

import numpy as np
import polars as pl

from sigatlas.analysis import catalogue as reading
from sigatlas.analysis.catalogue import Cohort, read
from sigatlas.analysis.steps import Job, Output, Plan
from sigatlas.catalogue import Catalogue
from sigatlas.errors import listed
from sigatlas.fitting import diagnostics
from sigatlas.fitting.bootstrap import BootstrapFit, fit_bootstrap
from sigatlas.fitting.choosing import adapt_signatures, choose_signatures
from sigatlas.fitting.kl import divergence
from sigatlas.kernels import Floats
from sigatlas.options import FitOptions
from sigatlas.signatures import SignatureSet
from sigatlas.tables import frame_tsv, from_parquet, matrix_tsv, to_parquet

__all__ = ["check", "fit", "gather", "load_fit", "read", "report"]

POOR_FIT = (
    f"Even the best mix of these signatures fits poorly (cosine under {diagnostics.POOR_COSINE}), "
    "so the organ may be wrong or the set may lack a process"
)

# Samples × replicates × signatures that take about a second.
_CHUNK_WORK = 1_500_000
_MOST_CHUNKS = 1_000


def _chosen(job: Job[FitOptions]) -> tuple[SignatureSet, list[str]]:
    own = job.files("signatures")
    return choose_signatures(job.signatures, job.options, own[0] if own else None)


def check(job: Job[FitOptions]) -> Plan:
    plan = reading.check(job)
    _chosen(job)
    return plan


def gather(job: Job[FitOptions], chunk: int) -> Output:
    cohort = reading.read_cohort(job)
    signatures, choice_notes = _chosen(job)
    signatures, scale_notes = adapt_signatures(signatures, cohort.build, job.options.assay)
    table = cohort.catalogue.to_frame()
    work = job.options.bootstraps * max(len(signatures.members), 10)
    size = max(_CHUNK_WORK // work, -(-len(table) // _MOST_CHUNKS))
    parts = {f"{i}.parquet": to_parquet(part) for i, part in enumerate(table.iter_slices(size))}
    notes = json.dumps(choice_notes + scale_notes).encode()
    return Output(
        parts | {"signatures.json": signatures.to_json(), "notes.json": notes},
        Plan(len(parts), large=len(table) * work > _CHUNK_WORK),
    )


def _signatures(job: Job[FitOptions]) -> SignatureSet:
    return SignatureSet.from_json(job.load("gather", "signatures.json")[0])


def fit(job: Job[FitOptions], chunk: int) -> Output:
    signatures = _signatures(job)
    table = from_parquet(job.load("gather", f"{chunk}.parquet"))
    catalogue = Catalogue.from_frame(signatures.type, table)
    result = fit_bootstrap(catalogue, signatures, job.options, progress=job.progress)
    frames = {"fit.parquet": result.to_frame(), "pairs.parquet": result.correlated}
    return Output({name: to_parquet(frame) for name, frame in frames.items()})


def load_fit(job: Job[FitOptions], cohort: Cohort) -> BootstrapFit:
    """The whole cohort's fit, once the `fit` stage is done."""
    pairs, arrays = (from_parquet(job.load("fit", f"{name}.parquet")) for name in ("pairs", "fit"))
    return BootstrapFit.from_frame(cohort.catalogue, _signatures(job), pairs, arrays)


def report(job: Job[FitOptions], chunk: int) -> Output:
    cohort = reading.read_cohort(job)
    result = load_fit(job, cohort)
    files = reading.cohort_files(cohort) | _tables(result)
    signatures, samples = result.signatures, cohort.catalogue.samples
    summary = reading.summarise("fit", job, cohort) | {
        "warnings": cohort.warnings + _fit_warnings(result),
        "notes": json.loads(job.load("gather", "notes.json")[0]),
        "signatures": {
            "set": signatures.info.id,
            "citation": signatures.info.citation,
            "reference_set": signatures.info.reference_set,
            "names": signatures.names,
            "sha256": hashlib.sha256(files["signatures.tsv"]).hexdigest(),
        },
        "outliers": [samples[row] for row in np.flatnonzero(result.is_outlier)],
    }
    return reading.results(files, summary)


def _fit_warnings(result: BootstrapFit) -> list[str]:
    warnings = []
    if poor := [result.catalogue.samples[row] for row in np.flatnonzero(result.fits_poorly)]:
        warnings.append(f"{POOR_FIT}: {listed(poor)}.")
    share = result.unassigned_share
    if share >= 0.4 and len(result.signatures.members) >= 20:
        warnings.append(
            f"{share:.0%} of the mutations are unassigned. In a large set, look-alike signatures "
            "trade mutations and fail the test together. An organ's set or a subset leaves fewer."
        )
    return warnings


def _rounded(values: Floats, digits: int = 4) -> Floats:
    return np.round(values, digits) + 0.0  # The sum turns -0.0 into 0.0.


def _tables(result: BootstrapFit) -> dict[str, bytes]:
    catalogue, signatures = result.catalogue, result.signatures

    def by_sample(values: Floats, names: list[str] = signatures.names) -> bytes:
        return matrix_tsv("sample", catalogue.samples, names, _rounded(values))

    def with_unassigned(values: Floats, names: list[str]) -> bytes:
        return by_sample(np.column_stack([values, result.unassigned]), [*names, "unassigned"])

    residuals = _rounded(catalogue.counts - result.model).T
    files = {
        "exposures.tsv": with_unassigned(result.exposures, signatures.names),
        "lower.tsv": by_sample(result.lower),
        "median.tsv": by_sample(result.median),
        "upper.tsv": by_sample(result.upper),
        "pvalues.tsv": by_sample(result.p_values),
        "unfiltered.tsv": by_sample(result.unfiltered),
        "correlations.tsv": frame_tsv(result.correlated.with_columns(pl.col(pl.Float64).round(4))),
        "diagnostics.tsv": frame_tsv(diagnostics_table(result)),
        "residuals.tsv": matrix_tsv(
            "MutationType", catalogue.type.labels, catalogue.samples, residuals
        ),
        "signatures.tsv": signatures.to_tsv(),
    }
    if signatures.info.reference_set:
        names, conversion = signatures.conversion()
        files["reference_exposures.tsv"] = with_unassigned(result.exposures @ conversion, names)
    return files


def diagnostics_table(result: BootstrapFit) -> pl.DataFrame:
    catalogue = result.catalogue
    table = pl.DataFrame(
        {
            "sample": catalogue.samples,
            "status": catalogue.statuses(),
            "mutations": catalogue.totals,
            "unassigned": _rounded(result.unassigned),
            "cosine": _rounded(result.cosine, 6),
            "normalised_error": _rounded(result.error, 6),
            "outlier_p": result.outlier_p_values,
            "unfiltered_cosine": _rounded(result.unfiltered_cosine, 6),
            "unfiltered_kl": _rounded(divergence(catalogue.counts, result.unfiltered_model), 6),
            "kl_gap": result.gap,
            "poor_fit": result.fits_poorly,
        },
        nan_to_null=True,
    )
    return table.with_columns(
        pl.col("outlier_p").round_sig_figs(4),
        pl.col("kl_gap").round_sig_figs(2),
        outlier=pl.when(pl.col("outlier_p").is_not_null()).then(pl.Series(result.is_outlier)),
    )
