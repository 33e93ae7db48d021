"""A simulated tumour as its four callers' files, and a slow, obvious classing of deletions."""

import io
from collections import defaultdict
from functools import cache

import numpy as np

from sigatlas.channels import ID83, SBS96, SV32
from sigatlas.classifying.deletions import deletions_in
from sigatlas.hrdetect.tumour import Tumour
from sigatlas.reference.builds import EXOME_BASES, build_named
from sigatlas.reference.twobit import write_twobit
from sigatlas.tables import frame_tsv
from tests.support.simulated import COMPLEMENT, bases, file, record, tsv, vcf

LENGTHS = {name: build_named("GRCh37").lengths[name] for name in EXOME_BASES}
CHROMOSOMES = {name: bases(int(name), length // 2_000) for name, length in LENGTHS.items()}
CLASSES = {"del": "deletion", "tds": "tandem-duplication", "inv": "inversion"}


@cache
def genome():
    """GRCh37 at a 2,000th of its size. Chromosome 1 is padded with N to its real length."""
    padded = CHROMOSOMES | {"1": CHROMOSOMES["1"].ljust(LENGTHS["1"], "N")}
    write_twobit(((name, text.encode()) for name, text in padded.items()), out := io.BytesIO())
    return file(out.getvalue(), "simulated.2bit")


def as_tumour(simulated, **changes):
    counts = simulated.counts
    evidence = {
        "substitutions": counts[SBS96].tolist(),
        "rearrangements": counts[SV32].tolist(),
        "deletions": deletions_in(counts[ID83]).tolist(),
        "loh": simulated.loh,
    }
    return Tumour(simulated.name, simulated.organ, **evidence | changes)


def plain_deletion_class(deleted, after):
    shared = max(n for n in range(len(deleted) + 1) if after.startswith(deleted[:n]))
    prefixes = [deleted[:n] for n in range(2, len(deleted)) if deleted[:n] in after]
    if shared < len(deleted) and prefixes:
        prefix = prefixes[-1]
        units = (prefix[:n] for n in range(1, len(prefix) + 1))
        unit = next(each for each in units if each * (len(prefix) // len(each)) == prefix)
        own, others = (
            [text[at : at + len(unit)] for at in range(0, len(text), len(unit))].count(unit)
            for text in (deleted, after)
        )
        n = own * len(unit)
        if deleted[:n] == deleted[n : 2 * n] and others and others * len(unit) >= shared:
            return "repeat"
    return "repeat" if shared == len(deleted) else "microhomology" if shared else "none"


def substitutions(counts, rng, weights=None):
    """VCF lines with this catalogue. `weights` are of each chromosome's sites."""
    sites = defaultdict(list)
    for name, text in CHROMOSOMES.items():
        for at in range(5, len(text) - 5, 3):
            if not weights or rng.random() < weights[name]:
                context = text[at - 2 : at + 1]
                flipped = context.translate(COMPLEMENT)[::-1]
                sites[context if context[1] in "CT" else flipped].append((name, at))
    for each in sites.values():
        rng.shuffle(each)
    lines = []
    for label, count in zip(SBS96.labels, counts, strict=True):
        for name, at in (sites[label[0:3:2] + label[6]].pop() for _ in range(count)):
            is_flipped = CHROMOSOMES[name][at - 1] != label[2]
            alt = label[4].translate(COMPLEMENT) if is_flipped else label[4]
            lines.append(record(at, alt, chrom=name, on=CHROMOSOMES))
    return lines


def deletions(wanted, rng):
    """Left-aligned VCF lines, with this many at microhomology, at repeats and at neither."""
    left, lines = dict(zip(("microhomology", "repeat", "none"), wanted, strict=True)), {}
    shares = np.array(list(LENGTHS.values())) / sum(LENGTHS.values())
    while any(left.values()):
        name = str(rng.choice(list(LENGTHS), p=shares))
        text, size = CHROMOSOMES[name], int(rng.choice([1, 2, 3, 4, 8, 30]))
        at = int(rng.integers(100, len(text) - 100))
        deleted = text[at : at + size]
        found = plain_deletion_class(deleted, text[at + size : at + 2 * size + 25])
        if left[found] and text[at - 1] != deleted[-1] and (name, at) not in lines:
            lines[name, at] = record(at, text[at - 1], chrom=name, ref=text[at - 1] + deleted)
            left[found] -= 1
    return list(lines.values())


def raw_files(simulated):
    """Its files, and the tumour that they hold. No rearrangement is clustered."""
    rng, tumour = np.random.default_rng(0), as_tumour(simulated)
    tumour.rearrangements[:16] = [0] * 16
    rows = [["chrom1", "start1", "chrom2", "start2", "svclass"]]
    for channel, count in enumerate(tumour.rearrangements[16:]):
        for _ in range(count):
            chrom, start = len(rows) % 12 + 1, 4_000_000 * (len(rows) // 12 + 1)
            sort = SV32.labels[16 + channel].split("_")[1]
            end = (
                (chrom + 10, start)
                if sort == "trans"
                else (chrom, start + 2 * 10 ** (3 + channel % 5))
            )
            rows.append([chrom, start, *end, CLASSES.get(sort, "translocation")])
    files = {
        "caveman_out.vcf": vcf(substitutions(tumour.substitutions, rng)),
        "run7.pindel.vcf": vcf(deletions(tumour.deletions, rng)),
        "junctions.bedpe": tsv(rows),
        "ascat.txt": frame_tsv(simulated.segments).decode(),
    }
    return files, tumour
