"""The formats of tables of records. A new caller is an entry here.

A role has patterns for its heading, best first, which match without case or punctuation.
"""

from dataclasses import dataclass, field
from typing import Literal

SAMPLE = (
    "tumou?rsamplebarcode (tumou?r)?samples?(id|names?|barcode)? tumou?r(id|name|barcode) "
    "(?!.*(norm|match|control)).*sample(id|name|barcode) "
    "(icgc)?(specimen|patient|donor|case|subject|individual|participant)s?(id|name|barcode)?"
)
CHROMOSOME = "chromosome chrom chr seqnames contig"

_BUILD = "ncbibuild assemblyversion genome build assembly"
_SMALL = {
    "sample": SAMPLE,
    "build": _BUILD,
    "filter": "filter",
    "status": "mutationstatus",
    "context": "refcontext context trinucleotide(context)? tnc",
    "alt_reads": "taltcount mutantallelereadcount alt(count|reads|depth)",
    "ref_reads": "trefcount ref(count|reads|depth)",
    "depth": "tdepth totalreadcount depth dp",
    "vaf": "(i?t|i?tumou?r|dna)?vaf(wu)? tumou?rf",
}
_SEGMENT = {
    "chrom": CHROMOSOME,
    "pos": "start startpos(ition)? chromstart locstart",
    "end": "end endpos(ition)? chromend locend",
}


@dataclass(frozen=True)
class Format:
    id: str
    title: str
    holds: Literal["variants", "rearrangements", "segments"]
    needs: dict[str, str]
    may_have: dict[str, str] = field(default_factory=dict)
    inserts_before: bool = False
    """Whether an insertion with a REF of `-` has the position of the base after it."""


def _segments(caller: str, **needs: str) -> Format:
    title = f"{caller} copy-number segments"
    return Format("segments", title, "segments", _SEGMENT | needs, {"sample": f"{SAMPLE} id"})


MAF = Format(
    "maf",
    "a MAF",
    "variants",
    {"chrom": CHROMOSOME, "pos": "startposition", "ref": "referenceallele",
     "alt": "tumou?rseqallele2"},
    _SMALL | {"other_alt": "tumou?rseqallele1"},
)  # fmt: skip
ICGC = Format(
    "icgc",
    "ICGC's simple somatic mutations",
    "variants",
    {"chrom": CHROMOSOME, "pos": "chromosomestart", "ref": "referencegenomeallele",
     "alt": "mutatedtoallele"},
    _SMALL | {"sample": "icgcsampleid icgcspecimenid icgcdonorid"},
    inserts_before=True,
)  # fmt: skip
PLAIN = Format(
    "table",
    "a table of variants",
    "variants",
    {
        "chrom": CHROMOSOME,
        "pos": "position pos posstart start(pos|position)?",
        "ref": "ref reference(allele)? refallele",
        "alt": "alt alternat(iv)?e(allele)? (alt|var|variant|mut|mutant|tumou?r)allele mut var",
    },
    _SMALL,
)
BEDPE = Format(
    "bedpe",
    "a BEDPE",
    "rearrangements",
    {
        "chrom": "chr(om|omosome)?(1|a)",
        "pos": "start(1|a)",
        "mate_chrom": "chr(om|omosome)?(2|b)",
        "mate_pos": "start(2|b)",
    },
    {
        "sample": SAMPLE,
        "strand": "strand(1|a)",
        "mate_strand": "strand(2|b)",
        "class": "svclass svtype svclass.+ class type",
        "filter": "filter",
    },
)
ASCAT_NGS = _segments(
    "ascatNgs",
    total="tumou?rtcn totalcopynumberintumou?r",
    minor="tumou?rbcn minorcopynumberintumou?r",
)
FORMATS = (
    MAF,
    ICGC,
    PLAIN,
    BEDPE,
    ASCAT_NGS,
    _segments("Battenberg", major="nmaj1a", minor="nmin1a"),
    _segments("ASCAT", major="nmajor", minor="nminor"),
    _segments("FACETS", total="tcnem", minor="lcnem"),
    _segments("Sequenza", total="cnt", minor="b"),
    _segments(
        "PURPLE", major="majorallele(copynumber|ploidy)", minor="minorallele(copynumber|ploidy)"
    ),
    _segments("PCAWG", major="major(cn)?", minor="minor(cn)? minorallelecopynumber"),
    _segments("total and minor", total="total(cn)?", minor="minor(cn)?"),
)

# Tables with no header, as their columns' roles in order. A `...` stands for any further columns.
HEADERLESS = (
    (PLAIN, "Signal's five columns", "sample chrom pos ref alt"),
    (PLAIN, "SigProfiler's five columns", "chrom pos sample ref alt"),
    (PLAIN, "SigProfiler's text format", "project sample id build type chrom pos end ref alt ..."),
    (PLAIN, "four columns", "chrom pos ref alt"),
    (
        BEDPE,
        "a BEDPE",
        "chrom pos end mate_chrom mate_pos mate_end id score strand mate_strand ...",
    ),
    (ASCAT_NGS, "ascatNgs's eight columns", "row chrom pos end normal normal_minor total minor"),
)
