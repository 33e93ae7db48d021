"""Real inputs that ship with SigAtlas and run offline."""

from dataclasses import dataclass
from pathlib import Path

from sigatlas.paths import SEED_DATA

EXAMPLE_GENOME = "example-chrx"
EXAMPLE_GENOME_FILE = SEED_DATA / "examples/GRCh37_chrX_windows.2bit.gz"


@dataclass(frozen=True)
class Example:
    title: str
    description: str
    file: Path
    options: dict[str, str]


EXAMPLES = {
    "vcf": Example(
        "PD13604a (chrX, 1–70 Mb only)",
        "One breast tumour's VCF, cut to part of one chromosome (Nik-Zainal et al. 2016).",
        SEED_DATA / "examples/PD13604a_chrX_1-70Mb.vcf",
        {"organ": "Breast", "genome": EXAMPLE_GENOME},
    ),
    "breast21": Example(
        "21 breast cancer genomes",
        "A catalogue of whole genomes (Nik-Zainal et al. 2012).",
        SEED_DATA / "examples/breast21.tsv",
        {"organ": "Breast"},
    ),
}
