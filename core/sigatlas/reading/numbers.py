"""Cells of text as numbers."""

import re

import polars as pl

MISSING = ["", ".", "NA", "NAN", "N/A", "#N/A", "NULL", "NONE", "-"]
# As TCGA's and cBioPortal's clinical tables write it.
_UNKNOWN = r"^(\[(NOT .*|UNKNOWN|DISCREPANCY)\]|UNKNOWN|NOT REPORTED|'?--)$"
_THOUSANDS = r"^-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?$"


def as_numbers(cells: pl.Series) -> pl.Series:
    """With a decimal point or comma, or with commas between thousands. Text gives a null."""
    values = cells.cast(pl.Float64, strict=False)
    if values.null_count() == cells.null_count():
        return values
    plain = cells.str.strip_chars().str.strip_suffix("%").str.replace("\N{MINUS SIGN}", "-")
    numbers = plain.filter(plain.str.contains(r"^-?\d"))
    marked = numbers.filter(numbers.str.contains(",", literal=True))
    # Decimals that all have three places would have a comma in every cell, and only one.
    is_grouped = (
        marked.str.contains(_THOUSANDS).all() and not numbers.str.contains(r"^-?\d+,\d+$").all()
    )
    return plain.str.replace_all(",", "" if is_grouped else ".").cast(pl.Float64, strict=False)


def is_blank(cell: str) -> bool:
    """Of a cell that may be a word. There, None may be a treatment."""
    word = cell.strip().upper()
    return word != "NONE" and (word in MISSING or bool(re.match(_UNKNOWN, word)))


def is_missing(cells: pl.Series) -> pl.Series:
    words = cells.fill_null("").str.strip_chars().str.to_uppercase()
    return words.is_in(MISSING) | words.str.contains(_UNKNOWN)
