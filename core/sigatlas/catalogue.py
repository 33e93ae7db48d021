"""A catalogue: each sample's mutations of one class, counted by channel."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from sigatlas.channels import SBS96, MutationClass
from sigatlas.kernels import Bools, Ints
from sigatlas.tables import matrix_tsv

FEW_MUTATIONS = 100
"""Under this, a sample has about one mutation a channel, and a fit can tell little."""

# Inherited variants are about two thirds transitions, split evenly between C>T and T>C, with the
# four transversions near each other. These are the bounds on each type's share, in channel order.
_GERMLINE_LOW = np.array([0.045, 0.05, 0.30, 0.03, 0.29, 0.04])
_GERMLINE_HIGH = np.array([0.10, 0.11, 0.43, 0.085, 0.39, 0.10])
_GERMLINE_FROM = 3_000


@dataclass(frozen=True)
class Catalogue:
    type: MutationClass
    samples: list[str]
    counts: Ints
    """(samples, channels), in mutations."""

    @cached_property
    def totals(self) -> Ints:
        return np.asarray(self.counts.sum(axis=1))

    def __getitem__(self, rows: slice) -> Self:
        return type(self)(self.type, self.samples[rows], self.counts[rows])

    def statuses(self) -> list[str]:
        """For each sample `ok`, `empty`, `few_mutations` or `possibly_germline`."""
        totals = self.totals
        tests = [totals == 0, totals < FEW_MUTATIONS, self._looks_germline()]
        return list(
            np.select(tests, ["empty", "few_mutations", "possibly_germline"], "ok").tolist()
        )

    def _looks_germline(self) -> Bools:
        totals = self.totals
        if self.type is not SBS96:
            return np.zeros(len(totals), bool)
        shares = self.counts.reshape(-1, 6, 16).sum(axis=2) / np.maximum(totals, 1)[:, None]
        alike = ((shares >= _GERMLINE_LOW) & (shares <= _GERMLINE_HIGH)).all(axis=1)
        return np.asarray(alike & (totals >= _GERMLINE_FROM))

    def to_tsv(self) -> bytes:
        return matrix_tsv("MutationType", self.type.labels, self.samples, self.counts.T)

    def to_frame(self) -> pl.DataFrame:
        columns = {"sample": self.samples, "counts": self.counts}
        counts = pl.Array(pl.Int64, len(self.type.labels))
        return pl.DataFrame(columns, schema={"sample": pl.String, "counts": counts})

    @classmethod
    def from_frame(cls, mutation_class: MutationClass, frame: pl.DataFrame) -> Self:
        return cls(mutation_class, frame["sample"].to_list(), frame["counts"].to_numpy())
