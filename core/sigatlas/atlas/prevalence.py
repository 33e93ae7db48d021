"""How many tumours have each signature, and how much of it."""

import numpy as np
import polars as pl

from sigatlas.kernels import Floats


def prevalence(exposures: Floats, signatures: list[str]) -> pl.DataFrame:
    """From (tumours, signatures). The median is among the tumours that have the signature."""
    rows = [
        (name, len(column), len(own), round(float(np.median(own))))
        for name, column in zip(signatures, exposures.T, strict=True)
        if len(own := column[column > 0])
    ]
    schema = dict.fromkeys(("tumours", "with_signature", "median_mutations"), pl.Int64)
    return pl.DataFrame(rows, {"signature": pl.String, **schema}, orient="row")
