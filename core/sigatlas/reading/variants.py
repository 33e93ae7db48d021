"""The variant table that readers fill and classifiers empty."""

import re
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from sigatlas.channels import BASES, UNKNOWN_BASE
from sigatlas.kernels import Bools, Ints
from sigatlas.reading.receipt import FILTER_PREFIX, Outcome, Tally

_SEQUENCE = re.compile(r"[ACGTNRYKMSWBDHV]+|-")
_SYMBOLIC = re.compile(r"\*|<.+>|.*[\[\]].*|\.[A-Z]+|[A-Z]+\.")


class Change(NamedTuple):
    """A REF and one ALT, less the bases that they share."""

    ref: str
    alt: str
    shift: int
    """From the record's position to `anchor`: a substitution's first changed base, else 0."""
    anchor: int
    """The code of the base that the genome should have there."""
    outcome: Outcome = Outcome.counted
    """Why it is no mutation of any class, if so."""


def _shared(a: str, b: str) -> int:
    """The length of the common prefix."""
    shortest = min(len(a), len(b))
    return next((index for index in range(shortest) if a[index] != b[index]), shortest)


def _unusable(outcome: Outcome) -> list[Change]:
    return [Change("", "", 0, UNKNOWN_BASE, outcome)]


def _substitutions(ref: str, alt: str, shift: int) -> list[Change]:
    """Some callers write nearby substitutions as one allele, with the bases between them.

    A stretch in which most bases changed is one event, whatever few agree by chance.
    """
    differs = "".join("x" if a != b else " " for a, b in zip(ref, alt, strict=True))
    is_sparse = differs.count("x") <= max(3, len(ref) // 2)
    spans = [run.span() for run in re.finditer("x+", differs)] if is_sparse else [(0, len(ref))]
    return [Change(ref[a:b], alt[a:b], shift + a, BASES.index(ref[a])) for a, b in spans]


def normalise(ref: str, alt: str) -> list[Change]:
    """Nearly always one change. None at all if these are not alleles."""
    ref, alt = ref.upper(), alt.upper()
    if not _SEQUENCE.fullmatch(ref):
        return []
    if alt in (".", ref):
        return _unusable(Outcome.no_change)
    if not _SEQUENCE.fullmatch(alt):
        return _unusable(Outcome.symbolic_allele) if _SYMBOLIC.fullmatch(alt) else []
    first = ref[0]
    ref, alt = ref.strip("-"), alt.strip("-")
    suffix = _shared(ref[::-1], alt[::-1])
    ref, alt = ref[: len(ref) - suffix], alt[: len(alt) - suffix]
    prefix = _shared(ref, alt)
    ref, alt = ref[prefix:], alt[prefix:]
    if (ref + alt).strip(BASES):
        return _unusable(Outcome.ambiguous_base)
    if len(ref) == len(alt):
        return _substitutions(ref, alt, prefix)
    return [Change(ref, alt, 0, BASES.index(first) if first in BASES else UNKNOWN_BASE)]


@dataclass
class Variants:
    """One row for each ALT allele that a sample carries, ordered by sample and then by line.

    Text is held once: `contig` and `change` index the lists of the same names.
    """

    file: str
    samples: list[str]
    records: int
    alleles: int
    """How many ALT alleles the file's records have."""
    contigs: list[str]
    changes: list[Change]
    filters: list[str]
    sample: Ints
    line: Ints
    contig: Ints
    position: Ints
    """1-based, of the change's anchor."""
    change: Ints
    outcome: Ints
    """An `Outcome`, or `len(Outcome)` plus an index into `filters`."""
    contig_lengths: dict[str, int] = field(default_factory=dict)
    """As the file's header states them."""
    reference_text: str = ""
    """What the header says of its genome."""
    evidence: list[str] = field(default_factory=list)
    columns: list[str] = field(default_factory=list)
    """The file's own names for all its samples, normals included."""

    @property
    def remaining(self) -> Bools:
        return np.asarray(self.outcome == Outcome.counted.value)

    def leave_out(self, rows: Bools, outcome: Outcome) -> None:
        """Give `outcome` to those of `rows` that have none yet."""
        self.outcome[rows & self.remaining] = outcome

    def tallies(self) -> list[Tally]:
        """A record of several ALT alleles is counted if any of them is."""
        labels = [outcome.name for outcome in Outcome] + [FILTER_PREFIX + f for f in self.filters]
        bounds = np.searchsorted(self.sample, np.arange(len(self.samples) + 1))
        tallies = []
        for sample in range(len(self.samples)):
            rows = slice(bounds[sample], bounds[sample + 1])
            outcome, line = self.outcome[rows], self.line[rows]
            variants = np.bincount(outcome, minlength=len(Outcome))
            records = variants.copy()
            if (repeats := line[1:] == line[:-1]).any():
                firsts = np.flatnonzero(np.concatenate([[True], ~repeats]))
                records = np.bincount(np.minimum.reduceat(outcome, firsts), minlength=len(variants))
            records[Outcome.not_in_sample] = self.records - records.sum()
            variants[Outcome.not_in_sample] = self.alleles - variants.sum()
            codes = [0, *(np.flatnonzero(variants[1:]) + 1).tolist()]
            codes.sort(key=lambda code: (min(code, len(Outcome)), labels[code]))
            tallies += [(sample, labels[c], int(records[c]), int(variants[c])) for c in codes]
        return tallies
