"""Each kind of analysis's options. The CLI's flags, REST's schema and the form derive from them."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError

from sigatlas import limits
from sigatlas.channels import ClassId
from sigatlas.errors import OptionError, listed

# The Signal paper's fit (Degasperi et al. 2020, Methods and Fig. 5).
PAPER_BOOTSTRAPS = 100
PAPER_THRESHOLD_PERCENT = 5.0
PAPER_P_VALUE = 0.05

ASSAYS = ("genome", "exome")
FLAT = "flat"
MethodName = Literal["bootstrap", "sparse", "signet", "fitms"]

Text = Annotated[str, StringConstraints(max_length=10_000, pattern=r"^[^\x00-\x1f]*$")]
Seed = Annotated[
    int, Field(ge=0, lt=2**53, title="Seed", description="The same seed gives the same numbers.")
]
OneClass = Annotated[
    ClassId,
    Field(title="Mutation class", description="Substitutions, doublets, indels or rearrangements."),
]
Bootstraps = Annotated[
    int,
    Field(
        ge=10, le=limits.BOOTSTRAPS, title="Bootstraps", description="Replicates of each sample."
    ),
]


class Options(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, str_strip_whitespace=True, defer_build=True
    )

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        """Options from a form or a command line, where a blank means the default."""
        given = {key.replace("-", "_"): v for key, v in values.items() if v not in (None, "")}
        if unknown := [key for key in given if key not in cls.model_fields]:
            known = ", ".join(cls.model_fields)
            raise OptionError(f"unknown option {listed(unknown)}. The options are {known}")
        for key in given.keys() & {
            "type",
            "method",
            "assay",
            "strands",
            "priors",
            "binning",
            "scale",
        }:
            word = str(given[key]).strip().lower()
            if key not in ("assay", "priors") or word in (*ASSAYS, FLAT):
                given[key] = word  # A file's name keeps its case.
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            problems = [f"{each['loc'][0]}: {each['msg']}" for each in error.errors()]
            raise OptionError("; ".join(problems)) from None


class CatalogueOptions(Options):
    genome: Text | None = Field(
        None,
        title="Genome",
        description="The build or added genome that variants were called on. Detected if left out.",
    )
    type: ClassId | None = Field(
        None,
        title="Mutation class",
        description="Count only this class. By default, every class that the files hold.",
    )
    samples: Text | None = Field(
        None,
        title="Sample sheet",
        description="A table with a sample column, and any of file, organ and your own groups.",
    )
    tumour: Text | None = Field(
        None,
        title="Tumour column",
        description="The VCF columns that are tumours, separated by commas. Detected if left out.",
    )
    normal: Text | None = Field(
        None,
        title="Normal column",
        description="The VCF columns that are normals, separated by commas. Detected if left out.",
    )
    keep_filters: bool = Field(
        False,
        title="Keep filtered records",
        description="Also count records whose FILTER is neither PASS nor a dot.",
    )
    strands: Literal["standard", "brass"] | None = Field(
        None,
        title="BEDPE strands",
        description="For a BEDPE with no class column. A deletion is + - in standard strands, "
        "and + + in brass.",
    )
    skip_kataegis: bool = Field(
        False,
        title="Leave out kataegis",
        description="Do not count runs of six or more substitutions about 1 kb apart or closer.",
    )
    keeps_loci: ClassVar[bool] = False
    """Whether the reading stage stores where each mutation lies."""

    @property
    def attributed(self) -> str:
        """The class whose mutations are kept one by one with their alleles, if any."""
        return ""


class FitOptions(CatalogueOptions):
    type: OneClass = "sbs96"
    organ: Text | None = Field(
        None,
        title="Organ",
        description="The tumour's organ, such as Breast. It selects Signal's signatures for it, "
        "or says which of COSMIC's to expect.",
    )
    signatures: Text | None = Field(
        None,
        title="Signature set",
        description="A set's id, such as cosmic-3.2, or a file of your own. The default is "
        "signal-2020 with an organ and the newest COSMIC without, or cosmic-3.1 for SigNet.",
    )
    subset: Text | None = Field(
        None,
        title="Only these signatures",
        description="Fit only these signatures of the set, such as SBS1,SBS5.",
    )
    assay: Text = Field(
        "genome",
        title="Assay",
        description="What was sequenced: genome, exome, or a BED file of regions. "
        "Signatures are rescaled to its trinucleotide content.",
    )
    method: Literal["auto", MethodName] = Field(
        "auto",
        title="Method",
        description="auto takes the best for these samples. sparse averages over sets of "
        "signatures, signet is a network for cosmic-3.1, and bootstrap and fitms are Signal's.",
    )
    priors: Text | None = Field(
        None,
        title="Priors",
        description="For the sparse method: flat, or a table with signature and probability "
        "columns. By default, the organ's prevalences.",
    )
    per_mutation: bool = Field(
        False,
        title="Attribute each mutation",
        description="Give each mutation's probability per signature, as a table and in each VCF.",
    )
    model: Text | None = Field(
        None,
        title="SigNet network",
        description="A refitter.onnx of your own, from `sigatlas signet train`.",
    )
    bootstraps: Bootstraps = PAPER_BOOTSTRAPS
    threshold: float = Field(
        PAPER_THRESHOLD_PERCENT,
        ge=0,
        lt=100,
        title="Threshold (%)",
        description="For bootstrap and fitms, the percentage of a sample's mutations that an "
        "exposure must exceed.",
    )
    gini: bool = Field(
        False,
        title="Gini-scaled threshold",
        description="Raise the threshold for flat signatures, and lower it for peaked ones.",
    )
    p_value: float = Field(
        PAPER_P_VALUE,
        ge=0,
        le=1,
        title="P-value",
        description="An exposure is zeroed if more than this share of replicates fall short.",
    )
    seed: Seed = 1

    @property
    def attributed(self) -> str:
        return self.type if self.per_mutation else ""


class HrdetectOptions(CatalogueOptions):
    type: ClassVar[None] = None  # type: ignore[misc]
    """It is no option here, as every class is read."""
    skip_kataegis: ClassVar[bool] = False  # type: ignore[misc]
    """The model was trained with it."""
    organ: Text | None = Field(
        None,
        title="Organ",
        description="The tumour's organ, whose signatures are fitted. Without one, the common "
        "reference signatures are.",
    )
    features: Text | None = Field(
        None,
        title="Table of features",
        description="A table with a sample column, and any of del.mh.prop, SNV3, SV3, SV5, hrd and "
        "SNV8. They take the place of derived ones.",
    )
    one_tumour: bool = Field(
        False,
        title="All files are of one tumour",
        description="Join the files into one sample, whatever their names.",
    )
    assay: Text = Field(
        "genome", title="Assay", description="What was sequenced. Only a genome can be scored."
    )
    bootstraps: Bootstraps = PAPER_BOOTSTRAPS
    seed: Seed = 1


class GenerateOptions(Options):
    count: int = Field(
        100, ge=1, le=limits.GENERATED, title="Tumours", description="How many to simulate."
    )
    organ: Text | None = Field(
        None, title="Organ", description="Only this organ's. By default, a mix like PCAWG's."
    )
    mutations: int | None = Field(
        None,
        ge=1,
        le=limits.MUTATIONS,
        title="Mutations",
        description="In every tumour. By default each gets a number that suits its signatures.",
    )
    assay: Literal["genome", "exome"] = Field(
        "genome", title="Assay", description="The part of GRCh37 that the mutations lie in."
    )
    model: Text | None = Field(
        None,
        title="SigNet network",
        description="A generator.onnx of your own, from `sigatlas signet train`.",
    )
    seed: Seed = 1


class TrainOptions(Options):
    exposures: Text | None = Field(
        None,
        description="A table of whole genomes' exposures, in mutations, with an optional organ "
        "column. By default the pcawg pack's.",
    )
    catalogues: Text | None = Field(
        None, description="Those samples' real catalogues, which teach it how real spectra differ."
    )
    signatures: Text = Field("cosmic-3.1", description="A set's id, or a file of your own.")
    steps: int = Field(8_000, ge=10, le=10**7, description="Each of 1,024 simulated samples.")
    minutes: float = Field(
        45, gt=0, le=10**5, description="On a slow machine, fewer steps are taken, to end by then."
    )
    seed: Seed = 1


class GenomeOptions(Options):
    genome: Text = Field(
        title="Name",
        description="With a file, the name to add it under. Without one, a build to download.",
    )


class PackOptions(Options):
    pack: Text = Field(title="Pack", description="The data pack to install, such as pcawg.")
