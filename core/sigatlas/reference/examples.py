"""Inputs that ship with SigAtlas and run offline."""

from collections.abc import Callable
from dataclasses import dataclass

from sigatlas.files import InputFile
from sigatlas.paths import SEED_DATA

EXAMPLE_GENOME = "example-chrx"
EXAMPLE_GENOME_FILE = SEED_DATA / "examples/GRCh37_chrX_windows.2bit.gz"
EXAMPLE_VCF = SEED_DATA / "examples/PD13604a_chrX_1-70Mb.vcf"
EXAMPLE_CATALOGUE = SEED_DATA / "examples/breast21.tsv"


@dataclass(frozen=True)
class Example:
    title: str
    description: str
    inputs: Callable[[], list[InputFile]]
    options: dict[str, str]
    kind: str = "fit"


def _simulated() -> list[InputFile]:
    from sigatlas.hrdetect.simulating import example_files  # slow to import

    return example_files()


EXAMPLES = {
    "vcf": Example(
        "PD13604a (chrX, 1–70 Mb only)",
        "One breast tumour's VCF, cut to part of one chromosome (Nik-Zainal et al. 2016).",
        lambda: [InputFile.at(EXAMPLE_VCF)],
        {"organ": "Breast", "genome": EXAMPLE_GENOME},
    ),
    "breast21": Example(
        "21 breast cancer genomes",
        "A catalogue of whole genomes (Nik-Zainal et al. 2012).",
        lambda: [InputFile.at(EXAMPLE_CATALOGUE)],
        {"organ": "Breast"},
    ),
    "hrdetect": Example(
        "24 simulated tumours",
        "Simulated catalogues and segments of three organs, from proficient to deficient.",
        _simulated,
        {},
        kind="hrdetect",
    ),
    "extract": Example(
        "Signatures of 21 breast genomes",
        "An extraction at ranks 2 to 7, from the genomes of Nik-Zainal et al. 2012.",
        lambda: [InputFile.at(EXAMPLE_CATALOGUE)],
        {"ranks": "2-7", "runs": "20"},
        kind="extract",
    ),
}


def examples_of(kind: str) -> dict[str, Example]:
    return {key: each for key, each in EXAMPLES.items() if each.kind == kind}
