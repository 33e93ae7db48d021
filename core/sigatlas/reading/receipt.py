"""The receipt: what became of every record of every file."""

from dataclasses import dataclass, field
from enum import IntEnum

import polars as pl

from sigatlas.reference.builds import Installed

REFUSED = "refused"
FILTER_PREFIX = "filter:"


class Outcome(IntEnum):
    """A variant gets the first of these that applies. Codes from `len(Outcome)` up are filters."""

    counted = 0
    not_in_sample = 1
    not_somatic = 2
    in_normal = 3
    no_change = 4
    symbolic_allele = 5
    ambiguous_base = 6
    mitochondrial = 7
    unplaced_contig = 8
    outside_genome = 9
    ref_mismatch = 10
    indel = 11
    duplicate = 12
    doublet = 13
    multi_base = 14
    unknown_context = 15
    outside_regions = 16


_MEANINGS = {
    Outcome.counted: "Counted",
    Outcome.not_in_sample: "Not carried by this sample",
    Outcome.not_somatic: "Called germline, LOH or unknown by the caller",
    Outcome.in_normal: "Also carried by the normal",
    Outcome.no_change: "No ALT allele, or the same as REF",
    Outcome.symbolic_allele: "A structural, symbolic or overlapping (*) allele",
    Outcome.ambiguous_base: "An allele with N or another ambiguous base",
    Outcome.mitochondrial: "Mitochondrial",
    Outcome.unplaced_contig: "On an unplaced or alternative contig",
    Outcome.outside_genome: "Where the genome has no sequence",
    Outcome.ref_mismatch: "REF differs from the genome",
    Outcome.indel: "An insertion or deletion",
    Outcome.duplicate: "A repeat of an earlier record",
    Outcome.doublet: "Part of a doublet substitution",
    Outcome.multi_base: "Part of a substitution of three or more bases",
    Outcome.unknown_context: "Next to an unknown base",
    Outcome.outside_regions: "Outside the regions of the assay's BED file",
}


def meaning(outcome: str) -> str:
    if outcome.startswith(FILTER_PREFIX):
        return f"Failed FILTER: {outcome.removeprefix(FILTER_PREFIX)}"
    return "The file was refused" if outcome == REFUSED else _MEANINGS[Outcome[outcome]]


Tally = tuple[int, str, int, int]
"""A sample's index in its file, an outcome, its records, and its variants (ALT alleles)."""


@dataclass
class FileReceipt:
    name: str
    format: str | None = None
    records: int = 0
    samples: list[str] = field(default_factory=list)
    evidence: list[str] = field(default_factory=list)
    """What was detected, and from what."""
    tallies: list[Tally] = field(default_factory=list)
    genome: Installed | None = None
    columns: list[str] = field(default_factory=list)
    """A VCF's sample columns, normals included."""
    sha256: str = ""
    error: str | None = None
    """Why the file was refused."""

    def share_lost(self, *outcomes: Outcome) -> float:
        """Of the variants that might have counted, those that had one of `outcomes`."""
        names = {outcome.name for outcome in outcomes}
        lost = sum(tally[3] for tally in self.tallies if tally[1] in names)
        counted = sum(tally[3] for tally in self.tallies if tally[1] == Outcome.counted.name)
        return lost / max(lost + counted, 1)


def receipt_table(receipts: list[FileReceipt]) -> pl.DataFrame:
    """File × sample × outcome. Each sample's records add up to its file's."""
    rows: list[tuple[str, str | None, str, int | None, int | None]] = []
    for receipt in receipts:
        if receipt.error:
            rows.append((receipt.name, None, REFUSED, None, None))
        rows += [(receipt.name, receipt.samples[each[0]], *each[1:]) for each in receipt.tallies]
    text, count = pl.String, pl.Int64
    schema = {"file": text, "sample": text, "outcome": text, "records": count, "variants": count}
    return pl.DataFrame(rows, schema=schema, orient="row")
