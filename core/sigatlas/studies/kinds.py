"""What each study is, takes and writes. This imports nothing heavy."""

from dataclasses import dataclass

from sigatlas.options import Options
from sigatlas.studies import options as _options

_TESTS = {"associations.tsv": "Each signature's effect, p-value and q-value"}
_STRATA = _TESTS | {
    "means.tsv": "Each signature's mean activity in each part",
    "activities.tsv": "Its activity in each part of each sample or pool",
    "strata.tsv": "Each part's mutations and bases",
}
_PLACED = ("samples", "assay")


@dataclass(frozen=True)
class Study:
    name: str
    title: str
    summary: str
    options: type[Options]
    results: dict[str, str]
    file_options: tuple[str, ...]
    main_options: tuple[str, ...]
    """Those that a form shows first."""
    private: tuple[str, ...] = ()

    @property
    def reads_variants(self) -> bool:
        return issubclass(self.options, _options.PlacedOptions)


STUDIES = (
    Study(
        "regions",
        "Regions",
        "Compare signatures inside and outside regions, such as exons or histone marks.",
        _options.RegionsOptions,
        _STRATA,
        ("regions", "replication", *_PLACED),
        ("regions", "replication", "genome", "group"),
    ),
    Study(
        "track",
        "Replication time",
        "Follow signatures across bins of replication time, or of any other signal.",
        _options.TrackOptions,
        _STRATA,
        ("track", *_PLACED),
        ("track", "genome", "group"),
    ),
    Study(
        "strand",
        "Strands",
        "Test substitutions and signatures for transcription and replication strand bias.",
        _options.StrandOptions,
        _STRATA | {"types.tsv": "The same test of the six substitution types"},
        ("genes", "forks", *_PLACED),
        ("genes", "forks", "genome", "group"),
    ),
    Study(
        "clonality",
        "Clonal and subclonal",
        "Compare the signatures of each tumour's early and late mutations.",
        _options.ClonalityOptions,
        _STRATA,
        _PLACED,
        ("samples", "purity", "genome", "assume_diploid"),
    ),
    Study(
        "windows",
        "Near indels and rearrangements",
        "Compare signatures in windows with and without indels, long deletions or rearrangements.",
        _options.WindowsOptions,
        _TESTS
        | {
            "means.tsv": "Each signature's weighted mean activity in both sorts of window",
            "activities.tsv": "The same for each cancer type",
        },
        _PLACED,
        ("samples", "genome", "group"),
    ),
    Study(
        "rainfall",
        "Rainfall and kataegis",
        "Plot the distances between substitutions, and find kataegis.",
        _options.RainfallOptions,
        {
            "kataegis_by_sample.tsv": "Each sample's foci, and the mutations in them",
            "kataegis.tsv": "Where each focus lies, and what it is made of",
            "rainfall.tsv.gz": "Each substitution's distance from the one before",
        },
        ("samples",),
        ("genome",),
        private=("kataegis.tsv", "rainfall.tsv.gz"),
    ),
    Study(
        "trait",
        "Any trait",
        "Test each signature's activity against a numeric trait, with a mixed model.",
        _options.TraitOptions,
        _TESTS | {"trend.tsv": "Mean activities along the samples, sorted by the trait"},
        ("samples",),
        ("samples", "trait", "group"),
    ),
    Study(
        "hypoxia",
        "Hypoxia",
        "Test each signature's activity against the consensus of several hypoxia scores.",
        _options.HypoxiaOptions,
        _TESTS
        | {
            "by_score.tsv": "The same for each score",
            "scores.tsv": "Each sample's scores",
            "trend.tsv": "Mean activities along the samples, sorted by the consensus score",
        },
        ("samples", "expression", "gene_sets", "scores"),
        ("expression", "gene_sets", "scores", "samples"),
    ),
    Study(
        "expression",
        "A gene's expression",
        "Correlate one gene's expression with each signature, against all other genes.",
        _options.ExpressionOptions,
        _TESTS | {"null.tsv": "How many genes have each correlation"},
        ("expression",),
        ("expression", "gene"),
    ),
    Study(
        "drivers",
        "Driver genes",
        "Find the drivers that go with each signature, and not merely with many mutations.",
        _options.DriversOptions,
        {"associations.tsv": "Each signature and gene's effect, p-value and q-value"},
        ("drivers", "samples"),
        ("drivers", "samples", "group"),
    ),
)
