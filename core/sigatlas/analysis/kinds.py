"""The kinds of analysis. This imports nothing heavy, so that `sigatlas --help` is quick."""

import importlib
from dataclasses import dataclass
from fnmatch import fnmatch
from types import ModuleType
from typing import TYPE_CHECKING

from sigatlas.errors import OptionError, listed
from sigatlas.extraction.options import EXTRACT_FILES, ExtractOptions
from sigatlas.options import (
    CatalogueOptions,
    FitOptions,
    GenerateOptions,
    GenomeOptions,
    HrdetectOptions,
    Options,
    PackOptions,
)
from sigatlas.studies.kinds import STUDIES, Study

if TYPE_CHECKING:
    from sigatlas.analysis.steps import Job, Output


@dataclass(frozen=True)
class Stage:
    """A stage starts when all steps of the one before are done. Its steps run in any order."""

    name: str
    title: str
    weight: float
    """Its rough share of the time, for progress bars."""


@dataclass(frozen=True)
class Kind:
    name: str
    summary: str
    options: type[Options]
    stages: tuple[Stage, ...]
    results: dict[str, str]
    """What each result file holds, by name or pattern. They are the last stage's output."""
    file_options: tuple[str, ...] = ()
    """Options that take a file in place of a name."""
    private: tuple[str, ...] = ()
    """The results that hold variants' positions. As with the inputs, only the owner gets them."""
    reads_files: bool = True
    needs_files: bool = True
    operator_page: str | None = None
    """For a job that only a server's operator may start, the page that shows what it did."""
    study: Study | None = None

    @property
    def steps(self) -> ModuleType:
        """A module with `check(job) -> Plan`, and a `(job, chunk) -> Output` for each stage."""
        return importlib.import_module(f"sigatlas.analysis.{self.name.replace('-', '.')}")

    def run_step(self, stage: int, job: "Job[Options]", chunk: int) -> "Output":
        output: Output = getattr(self.steps, self.stages[stage].name)(job, chunk)
        return output

    @property
    def reads_activities(self) -> bool:
        return bool(self.study and not self.study.reads_variants)

    def is_private(self, name: str) -> bool:
        return any(fnmatch(name, pattern) for pattern in self.private)

    def share_done(self, stage: int, share_of_stage: float) -> float:
        weights = [each.weight for each in self.stages]
        return (sum(weights[:stage]) + weights[stage] * share_of_stage) / sum(weights)


ABOUT_FILES = "Variants, rearrangements, segments or catalogues: plain, gzipped or in archives."
ABOUT_ACTIVITIES = "A table of each sample's mutations by signature, such as a fit's exposures.tsv."
SEVERAL_FILES = ("regions",)
"""The options that take more than one file."""

_READ = Stage("read", "Reading files", 4)
_CATALOGUE_FILES = {
    "catalogue.*.tsv": "Mutations by channel and sample",
    "segments.tsv": "Copy-number segments, as major and minor copies",
    "samples.tsv": "Each sample's files, and what the sample sheet says of it",
    "receipt.tsv": "Records counted, or left out and why",
    "left_out.tsv.gz": "The line number of each record that was left out",
    "result.json": "Summary, options, versions and input hashes",
}

CATALOGUE = Kind(
    "catalogue",
    "Count each sample's mutations by channel.",
    CatalogueOptions,
    (_READ, Stage("report", "Writing results", 1)),
    _CATALOGUE_FILES,
    file_options=("samples",),
)
FIT = Kind(
    "fit",
    "Fit known signatures to each sample, with intervals.",
    FitOptions,
    (
        _READ,
        Stage("gather", "Choosing signatures", 0.5),
        Stage("fit", "Fitting signatures", 5),
        Stage("report", "Writing results", 0.5),
    ),
    {
        "exposures.tsv": "Mutations from each signature, and the unassigned rest",
        "exposures.*.tsv": "The same, by another method",
        "reference_exposures.tsv": "The same, converted to reference signatures",
        "lower.tsv": "The lower end of each 95% interval",
        "upper.tsv": "The upper end of each 95% interval",
        "weights.tsv": "Exposures as shares of each sample's mutations",
        "presence.tsv": "The probability that each signature is present",
        "verdicts.tsv": "Whether each signature is present, absent or cannot be told",
        "detection_limits.tsv": "The share under which each signature could be missed",
        "sets.tsv": "The likeliest sets of signatures",
        "joint.tsv": "Intervals for the sums of look-alike signatures",
        "suspects.tsv": "Signatures that would mend the poor fits",
        "groups.tsv": "Exposures compared between the sample sheet's groups",
        "mutations.tsv.gz": "Each mutation's probability per signature",
        "annotated.*.vcf.gz": "The VCF, with those probabilities",
        "median.tsv": "Median of the replicates, before the threshold test",
        "pvalues.tsv": "Share of replicates at or under the threshold",
        "unfiltered.tsv": "The optimum for the catalogue itself",
        "correlations.tsv": "Pairs of exposures that move together or trade off",
        "diagnostics.tsv": "Status, cosine similarity, error, and the fit and outlier tests",
        "residuals.tsv": "The catalogue less the model",
        "signatures.tsv": "The signatures as they were fitted",
        **_CATALOGUE_FILES,
    },
    file_options=("samples", "signatures", "assay", "model", "priors"),
    private=("mutations.tsv.gz", "annotated.*.vcf.gz"),
)
HRDETECT = Kind(
    "hrdetect",
    "Score whole genomes for failed homologous recombination. For research, not for diagnosis.",
    HrdetectOptions,
    (
        _READ,
        Stage("gather", "Deriving features", 0.5),
        Stage("score", "Scoring tumours", 1),
        Stage("report", "Writing results", 0.5),
    ),
    {
        "hrdetect.tsv": "Features, scores, intervals and calls",
        "contributions.tsv": "Each feature's part of the log odds",
        "calls_by_organ.tsv": "How many tumours each of four rules calls",
        **_CATALOGUE_FILES,
    },
    file_options=("features", "samples"),
    needs_files=False,
)
EXTRACT = Kind(
    "extract",
    "Extract new signatures from a cohort, and suggest how many it has.",
    ExtractOptions,
    (
        _READ,
        Stage("gather", "Planning the runs", 0.5),
        Stage("factorise", "Factorising", 90),
        Stage("cluster", "Clustering", 3),
        Stage("fit", "Fitting signatures", 2),
        Stage("report", "Writing results", 0.5),
    ),
    EXTRACT_FILES | _CATALOGUE_FILES,
    file_options=("samples", "signatures"),
)
GENERATE = Kind(
    "generate",
    "Simulate tumours with known exposures, by SigNet's Generator.",
    GenerateOptions,
    (Stage("draw", "Simulating tumours", 1), Stage("report", "Writing results", 1)),
    {
        "catalogue.*.tsv": "Simulated mutations by channel and sample",
        "exposures.tsv": "The mutations that were drawn from each signature",
        "weights.tsv": "The shares that they were drawn with",
        "samples.tsv": "Each tumour's organ and number of mutations",
        "signatures.tsv": "The signatures that they were drawn from",
        "result.json": "Summary, options and versions",
    },
    file_options=("model",),
    reads_files=False,
)
GENOME = Kind(
    "genome",
    "Add a genome from a file, or download a standard build.",
    GenomeOptions,
    (Stage("install", "Installing the genome", 1),),
    {"result.json": "The genome's name, hash and size"},
    operator_page="/data#genomes",
)
PACK = Kind(
    "pack",
    "Download a data pack.",
    PackOptions,
    (Stage("install", "Installing the pack", 1),),
    {"result.json": "The pack's licence and files"},
    operator_page="/data#packs",
)


def _of_study(study: Study) -> Kind:
    stages: tuple[Stage, ...] = (Stage("test", "Testing signatures", 1),)
    if study.name == "rainfall":
        stages = (
            _READ,
            Stage("find", "Finding kataegis", 1),
            Stage("report", "Writing results", 1),
        )
    elif study.reads_variants:
        stages = (_READ, Stage("compare", "Comparing signatures", 4))
    others = (
        _CATALOGUE_FILES
        if study.reads_variants
        else {"result.json": _CATALOGUE_FILES["result.json"]}
    )
    return Kind(
        f"study-{study.name}", study.summary, study.options, stages, study.results | others,
        study.file_options, study.private, study=study,
    )  # fmt: skip


STUDY_KINDS = {study.name: _of_study(study) for study in STUDIES}
KINDS = {
    kind.name: kind
    for kind in (FIT, CATALOGUE, HRDETECT, EXTRACT, *STUDY_KINDS.values(), GENERATE, GENOME, PACK)
}


def find_kind(name: str) -> Kind:
    if name.lower() not in KINDS:
        raise OptionError(f"there is no kind {listed([name])}. The kinds are {', '.join(KINDS)}")
    return KINDS[name.lower()]
