"""A file's records and their outcomes, whatever they describe."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from sigatlas.kernels import Bools, Ints
from sigatlas.reading.receipt import FILTER_PREFIX, Outcome, Tally

_OUTCOMES = [outcome.name for outcome in Outcome]


class LeftOut(NamedTuple):
    """The records that were not counted."""

    sample: Ints
    """-1 for a record that none of a VCF's several samples carries."""
    line: Ints
    outcome: Ints
    labels: list[str]


@dataclass(kw_only=True)
class Records:
    """Arrays have a row for each thing that a record says of a sample. A record's rows adjoin."""

    file: str
    format: str
    samples: list[str]
    names_samples: bool
    """Whether the file's content gave those names. Otherwise its own name did."""
    records: int
    sample: Ints
    line: Ints
    outcome: Ints
    """An `Outcome`, or `len(Outcome)` plus an index into `filters`."""
    filters: list[str] = field(default_factory=list)
    evidence: list[str] = field(default_factory=list)
    alleles: int | None = None
    """For a VCF, whose every record concerns every sample, how many variants its records hold."""
    unclaimed: Ints = field(default_factory=lambda: np.zeros(0, np.int32))
    """The lines of a VCF's records that no tumour carries."""

    @property
    def remaining(self) -> Bools:
        return np.asarray(self.outcome == Outcome.counted.value)

    def leave_out(self, rows: Bools, outcome: Outcome) -> None:
        """Give `outcome` to those of `rows` that have none yet."""
        self.outcome[rows & self.remaining] = outcome.value

    def _by_record(self) -> tuple[Ints, Ints, Ints]:
        """A record has the first of its variants' outcomes, so it counts if any does."""
        repeats = (self.line[1:] == self.line[:-1]) & (self.sample[1:] == self.sample[:-1])
        if not repeats.any():
            return self.sample, self.line, self.outcome
        firsts = np.flatnonzero(np.concatenate([[True], ~repeats]))
        return self.sample[firsts], self.line[firsts], np.minimum.reduceat(self.outcome, firsts)

    def account(self, counted: list[Outcome]) -> tuple[list[Tally], LeftOut]:
        """The receipt's rows, and the records whose outcomes are not among `counted`."""
        labels = _OUTCOMES + [FILTER_PREFIX + each for each in self.filters]
        n, (sample, line, outcome) = len(self.samples), self._by_record()

        def tally(sample: Ints, outcome: Ints, whole: int | None) -> dict[tuple[int, int], int]:
            keys, sizes = np.unique(sample * np.int64(len(labels)) + outcome, return_counts=True)
            pairs = (divmod(key, len(labels)) for key in keys.tolist())
            found = dict.fromkeys(((each, 0) for each in range(n)), 0)
            found |= zip(pairs, sizes.tolist(), strict=True)
            if whole is not None:
                absent = enumerate((whole - np.bincount(sample, minlength=n)).tolist())
                found |= {(each, Outcome.not_in_sample.value): k for each, k in absent if k}
            return found

        variants = records = tally(self.sample, self.outcome, self.alleles)
        if len(line) < len(self.line) or self.alleles not in (None, self.records):
            records = tally(sample, outcome, None if self.alleles is None else self.records)
        order = sorted(variants, key=lambda k: (k[0], min(k[1], len(_OUTCOMES)), labels[k[1]]))
        tallies = [(k[0], labels[k[1]], records.get(k, 0), variants[k]) for k in order]

        is_lost = np.ones(len(labels), bool)
        is_lost[counted] = False
        lost, others = is_lost[outcome], len(self.unclaimed)
        return tallies, LeftOut(
            np.concatenate([sample[lost], np.full(others, 0 if n == 1 else -1, np.int32)]),
            np.concatenate([line[lost], self.unclaimed]),
            np.concatenate([outcome[lost], np.full(others, Outcome.not_in_sample, np.int32)]),
            labels,
        )
