"""The studies' options. This imports nothing heavy."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field

from sigatlas.options import CatalogueOptions, Options, Seed, Text

FDR = 0.05
"""The paper's false discovery rate."""
WIDEST_EFFECT = 4
"""In log2. The paper draws a part with none of a signature there."""
BUNDLED_TRACK = "mcf7"
ALL = "all"
NONE = "none"

_Pooling = Annotated[
    Text | None,
    Field(
        title="Pool by",
        description="Pool the samples that share this column of the sample sheet, or all of them "
        "with: all. By default each sample is fitted on its own.",
    ),
]
_Floor = Annotated[
    float | None,
    Field(
        allow_inf_nan=False,
        title="Lowest signal",
        description="Leave out the track where it is this or lower, as where it was not measured.",
    ),
]


class PlacedOptions(CatalogueOptions):
    """Of a study of where mutations lie."""

    type: ClassVar[Literal["sbs96"] | None] = "sbs96"  # type: ignore[misc]
    keeps_loci = True


class RainfallOptions(PlacedOptions):
    skip_kataegis: ClassVar[bool] = False  # type: ignore[misc]


class StrataOptions(PlacedOptions):
    organ: Text | None = Field(
        None, title="Organ", description="The tumours' organ, whose signatures SigNet then expects."
    )
    assay: Text = Field(
        "genome",
        title="Assay",
        description="Where mutations could be called: genome, or a BED file, as for an exome.",
    )
    familiar_only: bool = Field(
        False,
        title="Familiar samples only",
        description="As the paper does, leave out those that are unlike SigNet's training tumours.",
    )
    seed: Seed = 1


class RegionsOptions(StrataOptions):
    regions: Text | None = Field(
        None,
        title="Regions",
        description="BED files, such as exons or a histone mark's peaks. Each is compared with "
        "the rest of the genome.",
    )
    replication: Text | None = Field(
        None,
        title="Replication time",
        description="Correct for replication time: a bedGraph, or mcf7 for the bundled track of "
        "GRCh37.",
    )
    floor: _Floor = None
    group: _Pooling = None


class TrackOptions(StrataOptions):
    track: Text = Field(
        BUNDLED_TRACK,
        title="Track",
        description="A bedGraph of any signal, or mcf7 for the bundled replication timing of "
        "GRCh37, which is high where DNA replicates early.",
    )
    bins: int = Field(5, ge=2, le=20, title="Bins", description="How many parts to split it into.")
    binning: Literal["quantiles", "ranges"] = Field(
        "quantiles",
        title="Binning",
        description="Bins of equal numbers of bases, or of equal ranges of the signal.",
    )
    floor: _Floor = None
    group: _Pooling = None


class StrandOptions(StrataOptions):
    genes: Text | None = Field(
        None, title="Genes", description="For transcription: a GTF, a GFF3, or a BED with strands."
    )
    forks: Text | None = Field(
        None,
        title="Replication forks",
        description="For replication: a BED with + or right where forks move to higher positions, "
        "and - or left where they move to lower ones.",
    )
    group: _Pooling = None


class ClonalityOptions(StrataOptions):
    type: ClassVar[None] = None  # type: ignore[misc]
    purity: float | None = Field(
        None,
        gt=0,
        le=1,
        title="Purity",
        description="The share of cells that are tumour, where the sample sheet has no purity.",
    )
    assume_diploid: bool = Field(
        False,
        title="Assume two copies",
        description="Take the autosomes of a sample with no copy-number segments to be diploid.",
    )
    p_value: float = Field(
        0.05,
        gt=0,
        le=0.5,
        title="P-value",
        description="A mutation is subclonal if so few variant reads are less likely than this.",
    )


class WindowsOptions(StrataOptions):
    type: ClassVar[None] = None  # type: ignore[misc]
    window: int = Field(
        500_000, ge=10_000, le=10**8, title="Window", description="Each window's length, in bases."
    )
    group: Text | None = Field(
        None,
        title="Cancer type",
        description="The sample sheet's column within which samples are matched. By default its "
        "organ or cancer type, or else all samples.",
    )


class AssociationOptions(Options):
    """Of a study whose one file is a table of activities."""

    samples: Text | None = Field(
        None,
        title="Table of samples",
        description="A sample column, and any of cancer type, purity, age, sex, coverage and "
        "traits.",
    )
    subset: Text | None = Field(
        None, title="Only these signatures", description="Test only these, such as SBS3,SBS5."
    )


class GroupedOptions(AssociationOptions):
    group: Text | None = Field(
        None,
        title="Cancer type",
        description="The column that groups the samples, or none. By default one headed organ, "
        "tissue or cancer type.",
    )


class ModelOptions(GroupedOptions):
    covariates: Text | None = Field(
        None,
        title="Covariates",
        description="The columns to adjust for, or none. By default purity, age, sex and "
        "coverage, where present.",
    )
    scale: Literal["count", "log"] = Field(
        "count",
        title="Scale of activities",
        description="Mutations, as in the paper, or their logarithm, which gives hypermutated "
        "tumours less weight.",
    )
    seed: Seed = 1


class TraitOptions(ModelOptions):
    trait: Text | None = Field(
        None, title="Trait", description="The numeric column of the table of samples to explain."
    )


_Matrix = Annotated[
    Text | None,
    Field(title="Expression", description="A matrix of genes and samples, such as TPM."),
]


class HypoxiaOptions(ModelOptions):
    expression: _Matrix = None
    gene_sets: Text | None = Field(
        None, title="Gene sets", description="A GMT file. Each set gives one score."
    )
    scores: Text | None = Field(
        None,
        title="Scores",
        description="In place of those two, a table with a sample column and a column for each "
        "score.",
    )


class ExpressionOptions(AssociationOptions):
    samples: ClassVar[None] = None  # type: ignore[misc]
    expression: _Matrix = None
    gene: Text = Field("POLQ", title="Gene", description="As the matrix names it.")


class DriversOptions(GroupedOptions):
    drivers: Text | None = Field(
        None,
        title="Drivers",
        description="A table with sample and gene columns, and a row for each driver mutation.",
    )
    least: float | None = Field(
        None,
        gt=0,
        le=10**9,
        title="Least activity",
        description="From so many mutations, a tumour has a signature. By default 1,000, or a "
        "fifth of the median tumour's mutations if that is fewer.",
    )
