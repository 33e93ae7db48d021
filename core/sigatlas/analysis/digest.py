"""What is kept of a cohort's fit as its parts go by, since all its arrays may not fit in memory."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from sigatlas.analysis.fitted import Fitted
from sigatlas.analysis.methods import Method
from sigatlas.fitting.fit import Fit
from sigatlas.kernels import Bools, Floats, Ints
from sigatlas.signet.posterior import CALL
from sigatlas.tables import rounded


def times_called(fit: Fit) -> Ints:
    """(signatures,): the samples that each is reported in, and more likely in than not."""
    return np.asarray(((fit.exposures > 0) & (fit.chances > CALL)).sum(axis=0))


@dataclass(frozen=True)
class _Exposures(Fit):
    """It is given its errors, which would otherwise take the whole cohort's model."""

    errors: Floats

    @cached_property
    def error(self) -> Floats:
        return self.errors


@dataclass(frozen=True)
class Digest:
    fit: Fit
    """The exposures alone, and what follows from them."""
    diagnostics: pl.DataFrame
    is_present: Bools
    called: Ints

    @classmethod
    def of(cls, fitted: Fitted, visit: Callable[[slice, Fit], None] = lambda *_: None) -> Self:
        """`visit` is shown each part, with its rows."""
        catalogue, signatures = fitted.cohort.catalogue, fitted.setup.signatures
        shape = len(catalogue.samples), len(signatures.members)
        exposures, errors, called = np.zeros(shape), np.zeros(shape[0]), np.zeros(shape[1], int)
        is_present, eligible, tables = np.zeros(shape, bool), np.ones(shape, bool), []
        for rows, part in fitted.parts():
            visit(rows, part)
            exposures[rows], errors[rows] = part.exposures, part.error
            is_present[rows] = part.is_present
            eligible[rows] = True if part.eligible is None else part.eligible
            called += times_called(part)
            tables.append(_diagnostics(part, fitted.method))
        fit = _Exposures(
            catalogue, signatures, exposures, exposures, exposures, errors,
            eligible=None if part.eligible is None else eligible,
        )  # fmt: skip
        return cls(fit, _with_outliers(pl.concat(tables), fit), is_present, called)


def _diagnostics(fit: Fit, method: Method) -> pl.DataFrame:
    return pl.DataFrame(
        {
            "sample": fit.catalogue.samples,
            "status": fit.catalogue.statuses(),
            "mutations": fit.catalogue.totals,
            "unassigned": rounded(fit.unassigned),
            "cosine": rounded(fit.cosine, 6),
            "normalised_error": rounded(fit.error, 6),
            "outlier_p": None,
            **method.diagnostics(fit),
            "poor_fit": fit.fits_poorly,
            "outlier": None,
            "fit_p": pl.Series(fit.fit_p_values).round_sig_figs(3),
        }
    ).fill_nan(None)


def _with_outliers(table: pl.DataFrame, fit: Fit) -> pl.DataFrame:
    """That test alone needs the whole cohort."""
    p_values = pl.Series(fit.outlier_p_values).fill_nan(None)
    return table.with_columns(
        outlier_p=p_values.round_sig_figs(4),
        outlier=pl.when(p_values.is_not_null()).then(pl.Series(fit.is_outlier)),
    )
