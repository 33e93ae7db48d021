"""What is known of a tumour, and whether HRDetect was made for it."""

from dataclasses import KW_ONLY, dataclass, field
from functools import cache

import numpy as np

from sigatlas.catalogue import Catalogue
from sigatlas.channels import SBS96, SV32
from sigatlas.classifying.deletions import REPEAT
from sigatlas.fitting.kl import solve
from sigatlas.hrdetect.model import NAMES, SHARE
from sigatlas.kernels import Floats, Ints
from sigatlas.reference.bundled import Bundled, abundances
from sigatlas.reference.territory import follows_genes
from sigatlas.signatures import load_set

FEWEST_DELETIONS = 20
FEWEST_SUBSTITUTIONS = 500
"""Under 1% of 18,640 whole genomes have fewer, and 89% of TCGA's exomes do."""

_SHORT_DELETIONS = SV32.labels.index("non-clustered_del_1-10Kb")
_GERMLINE_DELETIONS = 500
_GERMLINE_SHARE = 0.6
_MSI_DELETIONS = 5_000
_ALL_PROCESSES = "cosmic-3.4"
_EXOME_NATS = 5
_EXOME_NATS_EACH = 0.005
_ENOUGH_TO_PLACE = 100
_FEWEST_AUTOSOMES = 16
_WHOLE_GENOMES = "HRDetect was made for whole genomes"


@dataclass
class Tumour:
    """None stands for evidence that was not given."""

    name: str
    organ: str | None = None
    _: KW_ONLY
    substitutions: list[int] | None = None
    rearrangements: list[int] | None = None
    """These two are catalogues."""
    deletions: list[int] | None = None
    """At microhomology, at repeats, and at neither."""
    has_given_deletions: bool = False
    loh: int | None = None
    has_all_segments: bool = True
    """Otherwise they cover so little of the genome that `loh` is only the least it can be."""
    segment_fault: str | None = None
    given: dict[str, float] = field(default_factory=dict)
    """Features that take the place of derived ones."""
    by_autosome: list[int] | None = None
    """Its small variants on each chromosome, where they were called on a whole human genome."""
    faults: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What reading its files found. A fault refuses it."""

    def needs(self, *features: str) -> bool:
        return any(name not in self.given for name in features)

    @property
    def given_names(self) -> list[str]:
        counts = NAMES[SHARE] if self.has_given_deletions else None
        return [name for name in NAMES if name in self.given or name == counts]

    @property
    def has_unstable_repeats(self) -> bool:
        return bool(self.deletions and self.deletions[REPEAT] >= _MSI_DELETIONS)


def refusals(tumour: Tumour) -> list[str]:
    """Each reason why a score would mislead."""
    found = tumour.faults + _placement(tumour.by_autosome)
    if tumour.substitutions and tumour.needs("SNV3", "SNV8"):
        catalogue = Catalogue(SBS96, [tumour.name], np.array([tumour.substitutions]))
        if (total := catalogue.totals[0]) < FEWEST_SUBSTITUTIONS:
            found.append(
                f"It has {total:,} substitutions, as an exome or a panel would. "
                f"{_WHOLE_GENOMES}, with {FEWEST_SUBSTITUTIONS} or more."
            )
        elif catalogue.statuses() == ["possibly_germline"]:
            found.append("Its substitutions look like germline variants. Give somatic calls.")
        elif has_exome_spectrum(catalogue.counts[0]):
            found.append(f"Its substitutions have an exome's mix of contexts. {_WHOLE_GENOMES}.")
    if tumour.deletions and tumour.needs("del.mh.prop"):  # noqa: SIM102
        if (total := sum(tumour.deletions)) < FEWEST_DELETIONS:
            found.append(
                f"It has {total} deletions, and their share at microhomology needs "
                f"{FEWEST_DELETIONS}. Check that the indels are a whole genome's."
            )
    if tumour.rearrangements and not any(tumour.rearrangements) and tumour.needs("SV3", "SV5"):
        found.append(
            "Its file of rearrangements has none that is usable: see the receipt. If the tumour "
            "truly has none, give SV3 and SV5 as 0 in a table of features."
        )
    if tumour.rearrangements and tumour.needs("SV3", "SV5"):
        short = tumour.rearrangements[_SHORT_DELETIONS]
        if short >= max(_GERMLINE_DELETIONS, _GERMLINE_SHARE * sum(tumour.rearrangements)):
            found.append(
                f"Most of its rearrangements are deletions of 1 to 10 kb ({short:,}), as germline "
                "calls are. Give somatic calls."
            )
    if tumour.segment_fault and tumour.needs("hrd"):
        found.append(tumour.segment_fault)
    return found


@cache
def _by_assay() -> list[Floats]:
    genome = load_set(Bundled(), _ALL_PROCESSES)
    exome = genome.rescaled(abundances("GRCh37", "exome") / abundances("GRCh37", "genome"))
    return [genome.profiles, exome.profiles]


def has_exome_spectrum(counts: Ints) -> bool:
    """Whether the known signatures explain it clearly better at the exome's trinucleotides."""
    genome, exome = (
        counts @ np.log(solve(each, counts[None], tolerance=0.01).exposures[0] @ each + 1e-9)
        for each in _by_assay()
    )
    return bool(exome - genome > max(_EXOME_NATS, _EXOME_NATS_EACH * counts.sum()))


def _placement(by_autosome: list[int] | None) -> list[str]:
    """Genes are denser on some chromosomes, so an exome shows in where its variants lie."""
    counts = np.array(by_autosome or [0])
    if counts.sum() < _ENOUGH_TO_PLACE:
        return []
    if (used := np.count_nonzero(counts)) < _FEWEST_AUTOSOMES:
        return [f"Its variants lie on only {used} of the 22 autosomes. {_WHOLE_GENOMES}."]
    if follows_genes(counts):
        return [f"Its variants follow the genes, as an exome's or a panel's do. {_WHOLE_GENOMES}."]
    return []
