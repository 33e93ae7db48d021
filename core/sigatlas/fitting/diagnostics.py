"""How well exposures explain a catalogue. Rows are samples. NaN marks what is undefined."""

import math

import numpy as np

from sigatlas.kernels import Bools, Floats, Ints

OUTLIER_P_VALUE = 0.01
"""Signal paper, Fig. 5h."""
OUTLIER_MIN_SAMPLES = 8
"""With fewer, the spread of the other samples' errors is too uncertain to test against."""
POOR_COSINE = 0.9
POOR_FROM_MUTATIONS = 1_000
"""With fewer, sampling noise alone can bring a right fit under `POOR_COSINE`."""


def _ratio(top: Floats, bottom: Floats | Ints) -> Floats:
    return np.asarray(np.divide(top, bottom, out=np.full(top.shape, np.nan), where=bottom > 0))


def cosine(a: Floats | Ints, b: Floats) -> Floats:
    norms = np.linalg.norm(a, axis=-1) * np.linalg.norm(b, axis=-1)
    return _ratio(np.asarray((a * b).sum(axis=-1)), norms)


def is_poor(totals: Ints, cosines: Floats) -> Bools:
    return np.asarray((totals >= POOR_FROM_MUTATIONS) & ~(cosines >= POOR_COSINE))


def normalised_error(counts: Ints, model: Floats) -> Floats:
    """The sum of absolute differences, over the number of mutations."""
    return _ratio(np.abs(counts - model).sum(axis=1), counts.sum(axis=1))


def outlier_p_values(errors: Floats) -> Floats:
    """The chance of so large an error, under a normal fitted to all the other samples' errors."""
    p_values = np.full(len(errors), np.nan)
    known = ~np.isnan(errors)
    n = np.count_nonzero(known)
    if n < OUTLIER_MIN_SAMPLES:
        return p_values
    centred = errors[known] - errors[known].mean()
    distance = centred * n / (n - 1)
    variance = ((centred**2).sum() - centred * distance) / (n - 2)
    z = distance / np.sqrt(np.maximum(variance, 1e-24))
    p_values[known] = [0.5 * math.erfc(each / math.sqrt(2)) for each in z.tolist()]
    return p_values


def correlations(replicates: Floats) -> Floats:
    """Pearson's r between the columns of (replicates, signatures). NaN for a constant column."""
    centred = replicates - replicates.mean(axis=0)
    products = centred.T @ centred
    spread = np.sqrt(products.diagonal())
    # Less than this is the solver's rounding, and not variation.
    spread[spread < 1e-6 * replicates.max(initial=0)] = 0
    return np.clip(_ratio(products, np.outer(spread, spread)), -1, 1)
