"""A test of each signature's rate on the counts themselves, with no prior.

The paper tests SigNet's estimates, which lean on a prior. So when one signature rises, the
estimates of the others fall a little, and a large cohort would call that a finding. Here a
signature is measured by a weighted sum of the channels that is blind to the other signatures.
Given a tumour's pooled spectrum, the difference of that sum between two parts has a mean of zero
unless the signature's own rate differs.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from sigatlas.kernels import Bools, Floats

SPREAD = 0.25
"""How much a true effect is taken to vary among tumours. It only bounds each one's weight."""
FEWEST_FOR_SPREAD = 5


class Evidence(NamedTuple):
    """Each is (units, signatures). A unit is a sample or a pool."""

    terms: Floats
    """Their sum has a mean of 0 where there is no effect."""
    variances: Floats
    """Of the terms, from sampling alone."""
    weights: Floats
    """A term's mean is about its weight times the relative effect."""


def measures(profiles: Floats, among: Bools, precision: Floats) -> Floats:
    """(signatures, channels). Applied to a spectrum, a row gives that signature's amount, whatever
    the amounts of the others `among`, and with the least variance for channels of that `precision`.
    """
    own = profiles[among]
    gram = (own * precision) @ own.T
    inside = np.linalg.solve(gram + 1e-10 * np.diag(np.diag(gram)), own * precision)
    rest = (profiles - (profiles @ inside.T) @ own) * precision
    rows = rest / np.maximum((rest * profiles).sum(axis=1, keepdims=True), 1e-300)
    rows[among] = inside
    return np.asarray(rows)


def across_units(terms: Floats, weights: Floats) -> Floats:
    """Whether the units agree on an effect, by a weighted t-test. It is 0 where too few count."""
    with np.errstate(invalid="ignore", divide="ignore"):
        total = weights.sum(axis=0)
        units = total**2 / (weights**2).sum(axis=0)
        residuals = terms - weights * terms.sum(axis=0) / total
        error = np.sqrt((residuals**2).sum(axis=0) * units / (units - 1))
        p = 2 * special.stdtr(units - 1, -np.abs(terms.sum(axis=0)) / error)
    return np.where(units >= FEWEST_FOR_SPREAD, np.nan_to_num(p, nan=1), 0)


def combine(evidence: Evidence) -> tuple[Floats, Floats]:
    """Each signature's direction and p-value. It must stand out from both the noise of sampling
    and the spread among units."""
    total = evidence.terms.sum(axis=0)
    z = total / np.sqrt(np.maximum(evidence.variances.sum(axis=0), 1e-300))
    p = np.maximum(2 * special.ndtr(-np.abs(z)), across_units(evidence.terms, evidence.weights))
    return np.sign(total), p
