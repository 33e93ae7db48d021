"""What every study gives: tables, and a sentence that answers it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from sigatlas.errors import listed
from sigatlas.kernels import Floats
from sigatlas.studies.options import FDR

_FIRST = ["signature", "effect", "p", "q"]


@dataclass
class Findings:
    answer: str
    tables: dict[str, pl.DataFrame]
    """By the name of their file."""
    warnings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    facts: dict[str, Any] = field(default_factory=dict)
    """What else `result.json` is to say."""


def q_values(p: Floats) -> Floats:
    """Benjamini and Hochberg's. A p-value of NaN is no test, and gives NaN."""
    from scipy.stats import false_discovery_control  # slow to import

    q, tested = np.full(len(p), np.nan), np.isfinite(p)
    if tested.any():
        q[tested] = false_discovery_control(p[tested])
    return q


def ranked(tests: pl.DataFrame) -> pl.DataFrame:
    """With a `q` for each `p` if it has none, the usual columns first, and the best rows first."""
    if "q" not in tests.columns:
        tests = tests.with_columns(q=q_values(tests["p"].to_numpy()))
    tests = tests.fill_nan(None).select(*_FIRST, pl.exclude(_FIRST))
    return tests.sort("q", "p", nulls_last=True, maintain_order=True)


def called(tests: pl.DataFrame, sign: int) -> list[str]:
    return tests.filter(pl.col("q") < FDR, pl.col("effect") * sign > 0)["signature"].to_list()


def sentence(tests: pl.DataFrame, up: str, down: str, between: str) -> str:
    """Which signatures go which way. The three phrases are such as "higher inside"."""
    parts = [
        f"{listed(names, most=8)} {'are' if names[1:] else 'is'} {words}"
        for sign, words in ((1, up), (-1, down))
        if (names := called(tests, sign))
    ]
    tested = tests["p"].count()
    return ("; ".join(parts) or f"None of {tested} signatures differs clearly {between}") + "."


def stacked(parts: Iterable[dict[str, pl.DataFrame]]) -> dict[str, pl.DataFrame]:
    """Several comparisons' tables as one set."""
    found = list(parts)
    return {name: pl.concat(each[name] for each in found) for name in found[0]}
