"""A simulated VCF's variants as the tables that users bring, and simulated rearrangements."""

import numpy as np
import polars as pl

from benchmarks.simulated import LENGTHS

_ANNOTATIONS = {
    "Hugo_Symbol": "Unknown", "Entrez_Gene_Id": "0", "Center": "simulated", "Strand": "+",
    "Variant_Classification": "Intron", "Variant_Type": "SNP", "dbSNP_RS": "novel",
    "Transcript_ID": "ENST00000000000", "Consequence": "intron_variant",
}  # fmt: skip
_CHROM, _POS, _REF, _ALT = map(pl.col, ("#CHROM", "POS", "REF", "ALT"))
_FILLER = {name: pl.lit(value) for name, value in _ANNOTATIONS.items()}
_SAMPLE, _READS = pl.col("sample"), _POS % 23 + 4

LAYOUTS = {
    "MAF": _FILLER | {
        "NCBI_Build": pl.lit("GRCh37"), "Chromosome": _CHROM, "Start_Position": _POS,
        "End_Position": _POS, "Reference_Allele": _REF, "Tumor_Seq_Allele1": _REF,
        "Tumor_Seq_Allele2": _ALT, "Tumor_Sample_Barcode": _SAMPLE, "t_alt_count": _READS,
        "t_ref_count": 60 - _READS,
    },
    "ICGC": {
        "icgc_mutation_id": pl.format("MU{}", _POS), "icgc_sample_id": _SAMPLE,
        "chromosome": _CHROM, "chromosome_start": _POS, "chromosome_end": _POS,
        "assembly_version": pl.lit("GRCh37"), "reference_genome_allele": _REF,
        "mutated_from_allele": _REF, "mutated_to_allele": _ALT, "total_read_count": pl.lit(60),
        "mutant_allele_read_count": _READS, **_FILLER,
    },
    "Signal's table": dict(enumerate([_SAMPLE, _CHROM, _POS, _REF, _ALT])),
    "SigProfiler's table": dict(enumerate([
        pl.lit("P"), _SAMPLE, pl.lit("."), pl.lit("GRCh37"), pl.lit("SNP"), _CHROM, _POS, _POS,
        _REF, _ALT, pl.lit("SOMATIC"),
    ])),
}  # fmt: skip


def as_table(vcf, layout, samples=1):
    """The samples are interleaved, as in a table that is sorted by position."""
    path, columns = vcf.with_suffix(f".{layout[:4]}{samples}.txt"), LAYOUTS[layout]
    records = pl.scan_csv(vcf, separator="\t", comment_prefix="##")
    records = records.with_columns(sample=pl.format("T{}", _POS % samples))
    table = records.select(column.alias(str(name)) for name, column in columns.items())
    table.sink_csv(path, separator="\t", include_header=0 not in columns)
    return path


def bedpe(folder, records):
    """One sample. Half of its rearrangements lie in 40 clusters."""
    rng, names = np.random.default_rng(records), pl.Series(list(LENGTHS))
    contig, start = rng.integers(0, 23, records), rng.integers(1, 30_000_000, records)
    cluster = rng.integers(0, 40, records // 2)
    contig[: len(cluster)] = contig[cluster]
    start[: len(cluster)] = start[cluster] + rng.integers(0, 1_000_000, len(cluster))
    kind = rng.integers(0, 4, records)
    mate = np.where(kind == 3, (contig + rng.integers(1, 23, records)) % 23, contig)
    end = start + (10 ** rng.uniform(3, 7.2, records)).astype(int)
    classes = pl.Series(["deletion", "tandem-duplication", "inversion", "translocation"])
    table = pl.DataFrame(
        {
            "chrom1": names.gather(contig), "start1": start, "end1": start + 1,
            "chrom2": names.gather(mate), "start2": end, "end2": end + 1,
            "svclass": classes.gather(kind),
        }
    )  # fmt: skip
    table.write_csv(path := folder / f"{records}.bedpe", separator="\t")
    return path
