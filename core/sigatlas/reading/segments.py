"""Copy-number segments, as major and minor copies in the tumour."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from sigatlas.kernels import Floats, Ints
from sigatlas.names import stem
from sigatlas.reading.detecting import Detected
from sigatlas.reading.receipt import Outcome
from sigatlas.reading.records import Records
from sigatlas.reference.builds import MITOCHONDRION, chromosome_key, is_chromosome

# PURPLE's estimates of no copies fall a little either side of 0.
_LEAST_COPIES = -0.5


@dataclass(kw_only=True)
class Segments(Records):
    contigs: list[str]
    contig: Ints
    start: Ints
    end: Ints
    """As the caller wrote them."""
    major: Floats
    minor: Floats
    """Fractions are kept."""

    def to_frame(self) -> pl.DataFrame:
        """Those that were not left out. `sample` is an index into `samples`."""
        chromosome = pl.Series(self.contigs, dtype=pl.String).gather(self.contig)
        rest = {name: getattr(self, name) for name in ("start", "end", "major", "minor")}
        table = pl.DataFrame({"sample": self.sample, "chromosome": chromosome, **rest})
        return table.filter(self.remaining)


def read_segments(found: Detected) -> Segments:
    table = found.table
    samples: dict[str, int] = {}
    names: dict[str, int] = {}
    places, copies = [np.zeros((5, 0), np.int32)], [np.zeros((2, 0))]
    first = "major" if "major" in table.columns else "total"
    for rows in table.read(found.blocks):
        start, end = rows.positions("pos"), rows.positions("end")
        rows.require(start <= end, "this segment ends before it starts")
        sample = rows.codes("sample", samples) if "sample" in rows else np.zeros_like(start)
        places.append(np.stack([sample, rows.line, rows.codes("chrom", names), start, end]))
        major, minor = (rows.numbers(role, strict=True) for role in (first, "minor"))
        if first == "total":  # FACETS leaves out the minor copies, where one copy allows none.
            minor = np.where(np.isnan(minor) & np.isin(major, (0, 1)), 0, minor)
        copies.append(np.stack([major - minor if first == "total" else major, minor]))
    sample, line, contig, start, end = np.concatenate(places, axis=1)
    minor, major = np.sort(np.concatenate(copies, axis=1), axis=0)
    keys, merged = np.unique([chromosome_key(name) for name in names], return_inverse=True)
    contig = merged[contig].astype(np.int32)
    source = f"Copies: from {table.heading(first)} and {table.heading('minor')}"
    segments = Segments(
        file=table.file, format=found.format.id, evidence=[*found.evidence, source],
        samples=list(samples) or [stem(table.file)], names_samples=bool(samples),
        records=len(line), sample=sample, line=line, outcome=np.zeros(len(line), np.int32),
        contigs=keys.tolist(), contig=contig, start=start, end=end,
        major=np.maximum(major, 0), minor=np.maximum(minor, 0),
    )  # fmt: skip
    is_placed = np.array([is_chromosome(key) for key in segments.contigs], bool)
    segments.leave_out((keys == MITOCHONDRION)[contig], Outcome.mitochondrial)
    segments.leave_out(~is_placed[contig], Outcome.unplaced_contig)
    segments.leave_out(~(np.isfinite(major) & (minor >= _LEAST_COPIES)), Outcome.no_copy_number)
    _drop_repeats(segments)
    return segments


def _drop_repeats(segments: Segments) -> None:
    rows = np.flatnonzero(segments.remaining)
    names = ("minor", "major", "end", "start", "contig", "sample")
    keys = np.stack([getattr(segments, name)[rows] for name in names])
    order = np.lexsort(keys)
    keys, rows = keys[:, order], rows[order]
    same = keys[:, 1:] == keys[:, :-1]
    repeats = same.all(axis=0)
    segments.outcome[rows[1:][repeats]] = Outcome.duplicate
    overlaps = same[4:].all(axis=0) & (keys[3, 1:] < keys[2, :-1]) & ~repeats
    if overlaps.any():
        line = segments.line[rows[1:][overlaps]].min()
        segments.evidence.append(
            f"Overlaps: {overlaps.sum():,} segments overlap another, first on line {line}. The "
            "file may hold several samples or solutions"
        )
