"""Slow, obvious versions of the classifiers, and the same variants in each format."""

from collections import Counter
from itertools import groupby
from typing import NamedTuple

import numpy as np

from sigatlas.channels import DBS78
from tests.support.simulated import COMPLEMENT, label, tsv, vcf


class Change(NamedTuple):
    """`ref` at the 0-based `start` becomes `alt`. Either may be empty."""

    sample: str
    chrom: str
    start: int
    ref: str
    alt: str


def indel_label(sequence, start, ref, alt):
    """COSMIC's definition: copies on both sides, or else the homology at the two edges."""
    unit, left, right = ref or alt, sequence[:start], sequence[start + len(ref) :]
    while left and left[-1] == unit[-1]:
        unit, left, right = left[-1] + unit[:-1], left[:-1], left[-1] + right
    copies = next(n for n in range(len(right) + 1) if not right.startswith(unit * (n + 1)))
    homology = max(n for n in range(len(unit)) if right.startswith(unit[:n]))
    size, event = min(len(unit), 5), "Del" if ref else "Ins"
    if len(unit) == 1:
        return f"1:{event}:{'C' if unit in 'CG' else 'T'}:{min(copies, 5)}"
    if ref and not copies and homology:
        return f"{size}:Del:M:{min(homology, 5)}"
    return f"{size}:{event}:R:{min(copies, 5)}"


def doublet_label(ref, alt):
    if f"{ref}>{alt}" in DBS78.labels:
        return f"{ref}>{alt}"
    return ">".join(each.translate(COMPLEMENT)[::-1] for each in (ref, alt))


def plain_counts(changes, sequences):
    """Labels by sample. Substitutions are of one base, with one ALT at a site."""
    found, seen = Counter(), set()
    for sample, chrom, start, ref, alt in changes:
        sequence = sequences[chrom]
        mutated = sample, chrom, sequence[:start] + alt + sequence[start + len(ref) :]
        if len(ref) != len(alt) and mutated not in seen:
            found[sample, indel_label(sequence, start, ref, alt)] += 1
        seen.add(mutated)
    singles = sorted({each for each in changes if len(each.ref) == len(each.alt)})
    for _, pairs in groupby(enumerate(singles), lambda p: (*p[1][:2], p[1].start - p[0])):
        first, *rest = [change for _, change in pairs]
        if not rest:
            found[first.sample, label(sequences[first.chrom], first.start + 1, first.alt)] += 1
        elif len(rest) == 1:
            ref, alt = first.ref + rest[0].ref, first.alt + rest[0].alt
            found[first.sample, doublet_label(ref, alt)] += 1
    return found


def anchored(change, sequences):
    """A VCF's position, REF and ALT."""
    _, chrom, start, ref, alt = change
    if len(ref) == len(alt):
        return start + 1, ref, alt
    if start == 0:
        after = sequences[chrom][len(ref)]
        return 1, ref + after, alt + after
    return start, sequences[chrom][start - 1] + ref, sequences[chrom][start - 1] + alt


def dashed(change):
    """A MAF's start, end, REF and ALT."""
    _, _, start, ref, alt = change
    return (start + 1, start + len(ref), ref, alt or "-") if ref else (start, start + 1, "-", alt)


def as_vcf(changes, sequences):
    samples, lines = sorted({change.sample for change in changes}), []
    for change in changes:
        position, ref, alt = anchored(change, sequences)
        calls = ["0/1:20,10" if each == change.sample else "0/0:30,0" for each in samples]
        lines.append(
            tsv([[change.chrom, position, ".", ref, alt, ".", "PASS", ".", "GT:AD", *calls]])
        )
    return vcf([line.rstrip() for line in lines], *samples)


def as_maf(changes, sequences):
    header = "Hugo_Symbol Chromosome Start_Position End_Position Reference_Allele Tumor_Seq_Allele1"
    rows = [
        [*header.split(), "Tumor_Seq_Allele2", "Tumor_Sample_Barcode", "t_alt_count", "t_depth"]
    ]
    for index, change in enumerate(changes):
        start, end, ref, alt = dashed(change)
        pair = [(ref, alt), (alt, alt), (alt, ref)][index % 3]
        rows.append(["Unknown", change.chrom, start, end, ref, *pair, change.sample, 10, 30])
    return "#version 2.4\n" + tsv(rows)


def as_icgc(changes, sequences):
    header = "icgc_donor_id icgc_sample_id chromosome chromosome_start reference_genome_allele"
    rows = [[*header.split(), "mutated_to_allele", "transcript_affected"]]
    for sample, chrom, start, ref, alt in changes:
        rows += [["DO1", sample, chrom[3:], start + 1, ref or "-", alt or "-", t] for t in "ab"]
    return tsv(rows)


def as_signal(changes, sequences):
    return tsv([change.sample, change.chrom, *anchored(change, sequences)] for change in changes)


def as_five_columns(changes, sequences):
    cells = ((change, *anchored(change, sequences)) for change in changes)
    return tsv(
        [each.chrom[3:], position, each.sample, ref, alt] for each, position, ref, alt in cells
    )


def as_text_format(changes, sequences):
    header = "Project Sample ID Genome mut_type chrom pos_start pos_end ref alt Type"
    rows = (["P", c.sample, ".", "toy", "SNP", c.chrom, *dashed(c), "SOMATIC"] for c in changes)
    return tsv([header.split(), *rows])


WRITERS = (as_vcf, as_maf, as_icgc, as_signal, as_five_columns, as_text_format)


def segment_cost(values, edges, penalty):
    parts = np.split(values, edges[1:-1])
    return sum(((part - part.mean()) ** 2).sum() + penalty for part in parts)


def least_cost(values, penalty):
    """Of any split into segments of ten or more, by trying every last segment."""
    best = {0: 0.0}
    for end in range(10, len(values) + 1):
        starts = [start for start in best if end - start >= 10]
        best[end] = min(best[s] + segment_cost(values[s:end], [0, 0], penalty) for s in starts)
    return best[len(values)]
