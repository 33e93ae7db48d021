"""Cosine similarity between profiles. Rows are signatures, or catalogues."""

import numpy as np

from sigatlas.kernels import Floats, Ints


def unit(profiles: Floats | Ints) -> Floats:
    """Each row at length 1. An empty one stays empty."""
    norms = np.linalg.norm(profiles, axis=-1, keepdims=True)
    return np.asarray(profiles / np.where(norms > 0, norms, 1))


def similarities(rows: Floats | Ints, columns: Floats | Ints) -> Floats:
    return np.asarray(np.minimum(unit(rows) @ unit(columns).T, 1))
