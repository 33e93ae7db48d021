"""Inputs that ship with SigAtlas and run offline."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sigatlas.analysis.kinds import STUDY_KINDS
from sigatlas.files import InputFile
from sigatlas.paths import SEED_DATA

EXAMPLE_GENOME = "example-chrx"
EXAMPLE_GENOME_FILE = SEED_DATA / "examples/GRCh37_chrX_windows.2bit.gz"
SIMULATED_GENOME = "example-simulated"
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


def _study(name: str, description: str, options: dict[str, str], **settings: Any) -> Example:
    def inputs() -> list[InputFile]:
        from sigatlas.studies import scenarios  # slow to import

        return scenarios.inputs(name, **settings)

    kind = STUDY_KINDS[name]
    assert kind.study
    options = options | ({} if kind.reads_activities else {"genome": SIMULATED_GENOME})
    return Example(f"{kind.study.title} (simulated)", description, inputs, options, kind.name)


_STUDIES = [
    _study("regions", "12 tumours in which SBS13 is three times as active in CpG islands.", {}),
    _study(
        "track",
        "12 tumours in which SBS17b is three times as active in late DNA.",
        {},
        signature="SBS17b",
    ),
    _study("strand", "12 tumours in which SBS13 favours the lagging strand's template.", {}),
    _study("clonality", "12 tumours in whose subclones SBS13 is three times as active.", {}),
    _study(
        "windows",
        "12 tumours in which SBS18 is three times as active near 1 bp indels.",
        {"window": "50000"},
        signature="SBS18",
    ),
    _study(
        "rainfall",
        "3 tumours, each with three foci of APOBEC mutations.",
        {},
        samples=3,
        mutations=400,
        fold=4,
    ),
    _study(
        "trait",
        "300 tumours of six types, in which SBS13 rises with a score.",
        {"trait": "score"},
        samples=300,
    ),
    _study(
        "hypoxia",
        "300 tumours of six types, in which SBS18 rises with three gene sets.",
        {},
        samples=300,
        signature="SBS18",
    ),
    _study(
        "expression",
        "200 tumours in which SBS5 rises with POLQ, among 1,000 genes.",
        {"subset": "SBS1,SBS5,SBS18"},
        samples=200,
        signature="SBS5",
        fold=6,
    ),
    _study(
        "drivers",
        "300 tumours in which one gene raises SBS13, and many only follow the load.",
        {},
        samples=300,
        fold=5,
    ),
]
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
    **{each.kind: each for each in _STUDIES},
}


def examples_of(kind: str) -> dict[str, Example]:
    return {key: each for key, each in EXAMPLES.items() if each.kind == kind}
