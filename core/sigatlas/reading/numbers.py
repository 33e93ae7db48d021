"""Cells of text as numbers."""

import polars as pl

MISSING = ["", ".", "NA", "NAN", "N/A", "#N/A", "NULL", "NONE", "-"]
# As TCGA's and cBioPortal's clinical tables write it.
_UNKNOWN = r"^(\[(NOT .*|UNKNOWN|DISCREPANCY)\]|UNKNOWN|NOT REPORTED|'?--)$"


def as_numbers(cells: pl.Series) -> pl.Series:
    """With a decimal point or comma, and any percent sign ignored. Other text gives a null."""
    values = cells.cast(pl.Float64, strict=False)
    if values.null_count() == cells.null_count():
        return values
    plain = cells.str.strip_chars().str.strip_suffix("%").str.replace(",", ".", literal=True)
    return plain.cast(pl.Float64, strict=False)


def is_missing(cells: pl.Series) -> pl.Series:
    words = cells.fill_null("").str.strip_chars().str.to_uppercase()
    return words.is_in(MISSING) | words.str.contains(_UNKNOWN)
