"""A fit's result tables, written as the parts of its cohort go by."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from sigatlas.analysis.digest import Digest
from sigatlas.analysis.fitted import Fitted
from sigatlas.analysis.packed import Packed
from sigatlas.analysis.trust import Suspect, Suspects
from sigatlas.fitting.detection import VERDICTS
from sigatlas.fitting.fit import Fit
from sigatlas.fitting.groups import compare_groups
from sigatlas.kernels import Bools, Floats
from sigatlas.tables import frame_tsv, matrix_tsv, rounded

MOST_SEARCHED = 1_000
"""The poorest fits, whose residuals are searched."""


class _Poor(NamedTuple):
    p_value: float
    row: int
    used: Bools
    model: Floats


def write_tables(fitted: Fitted, files: Packed) -> Digest:
    digest = _write_parts(fitted, files)
    files["diagnostics.tsv"] = frame_tsv(digest.diagnostics)
    files["signatures.tsv"] = digest.fit.signatures.to_tsv()
    if len(groups := compare_groups(digest.fit, fitted.cohort.facts, fitted.job.options.seed)):
        digits = pl.col("median", "mean").round(4), pl.col("p", "q").round_sig_figs(4)
        files["groups.tsv"] = frame_tsv(groups.with_columns(digits))
    return digest


def _write_parts(fitted: Fitted, files: Packed) -> Digest:
    catalogue, poorest = fitted.cohort.catalogue, list[_Poor]()
    residuals = np.zeros(catalogue.counts.shape[::-1])

    def visit(rows: slice, part: Fit) -> None:
        files.extend(_rows(part) | fitted.method.tables(part))
        residuals[:, rows] = rounded(part.catalogue.counts - part.model).T
        poorest[:] = sorted([*poorest, *_poor(part, rows.start)])[:MOST_SEARCHED]

    digest = Digest.of(fitted, visit)
    files["residuals.tsv"] = matrix_tsv(
        "MutationType", catalogue.type.labels, catalogue.samples, residuals
    )
    files["suspects.tsv"] = _suspects(fitted.suspects(digest.fit), poorest)
    return digest


def _rows(fit: Fit) -> dict[str, bytes]:
    """The tables of every method that have a row for each sample."""
    samples, signatures = fit.catalogue.samples, fit.signatures
    tables = {
        "exposures.tsv": fit.to_tsv(fit.exposures, unassigned=fit.unassigned),
        "lower.tsv": fit.to_tsv(fit.lower),
        "upper.tsv": fit.to_tsv(fit.upper),
        "verdicts.tsv": matrix_tsv(
            "sample", samples, signatures.names, fit.verdicts, words=VERDICTS
        ),
        "detection_limits.tsv": fit.to_tsv(fit.limits, digits=3),
    }
    if signatures.info.reference_set:
        names, conversion = signatures.conversion()
        tables["reference_exposures.tsv"] = fit.to_tsv(
            fit.exposures @ conversion, names, unassigned=fit.unassigned
        )
    return tables


def _poor(part: Fit, start: int) -> Iterator[_Poor]:
    p_values = np.nan_to_num(part.fit_p_values, nan=np.inf).tolist()
    for row in np.flatnonzero(part.fits_poorly).tolist():
        # A view would keep the part's whole array.
        yield _Poor(
            p_values[row], start + row, part.is_used[row].copy(), part.full_model[row].copy()
        )


def _suspects(suspects: Suspects, poorest: list[_Poor]) -> bytes:
    rows = [
        (suspects.fit.catalogue.samples[row], *dict(each).values())
        for _, row, used, model in sorted(poorest, key=lambda poor: poor.row)
        for each in suspects.search(row, used, model)
    ]
    schema = {"sample": str} | {name: f.annotation for name, f in Suspect.model_fields.items()}
    return frame_tsv(pl.DataFrame(rows, schema, orient="row"))  # type: ignore[arg-type]
