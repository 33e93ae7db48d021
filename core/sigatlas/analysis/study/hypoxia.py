"""`study hypoxia`."""

import re

import polars as pl

from sigatlas import limits
from sigatlas.analysis.steps import Job, Output, Plan
from sigatlas.analysis.study import associated
from sigatlas.errors import InputError, OptionError, listed
from sigatlas.kernels import Floats
from sigatlas.names import distinct
from sigatlas.reading.expression import read_expression, read_gene_sets
from sigatlas.studies.activities import Traits, is_fact
from sigatlas.studies.options import HypoxiaOptions

_SCORE = re.compile(
    "hypox|buffa|winter|ragnum|west|s[oø]rensen|elvidge|seigneuric|harris|semenza|leonard|percio"
    "|toustrup|eustace|^hu(?![a-z])",
    re.I,
)


def check(job: Job[HypoxiaOptions]) -> Plan:
    options = job.options
    if bool(options.scores) == bool(options.expression or options.gene_sets):
        raise OptionError("give either the scores option, or both expression and gene_sets")
    return associated.check(job, *(["scores"] if options.scores else ["expression", "gene_sets"]))


def _given(table: Traits, others: set[str]) -> dict[str, Floats]:
    """The columns that are headed like hypoxia scores, or else all that may be."""
    headings = [name for name in table.headings if name and name not in others]
    numeric = [
        name for name in headings if table.is_numeric(name) and table.texts(name).n_unique() > 1
    ]
    names = list(filter(_SCORE.search, numeric)) or [n for n in numeric if not is_fact(n)]
    if not 0 < len(names) <= limits.SCORES:
        raise InputError(table.file, f"it needs from 1 to {limits.SCORES} columns of scores")
    return {name: table.numbers(name) for name in names}


def test(job: Job[HypoxiaOptions], chunk: int) -> Output:
    from sigatlas.studies.expression import set_scores  # slow to import
    from sigatlas.studies.traits import Design, associate

    options, (activities, traits) = job.options, associated.load(job)
    warnings: list[str] = []
    if file := job.option_file("scores"):
        table = Traits.read(file, activities.joiner)
        design = Design.of(activities, traits or table, options)
        if traits:
            design.add_lacking(table, options)
        traits = traits or table
        scores = _given(table, set(design.missing()))
    else:
        design, sets = (
            Design.of(activities, traits, options),
            read_gene_sets(job.files("gene_sets")[0]),
        )
        file = job.files("expression")[0]
        matrix = read_expression(file, activities.joiner.places, progress=job.progress)
        scores, warnings = set_scores(matrix, sets, len(activities.samples))
    found = associate(activities, scores, design, options, title="hypoxia", progress=job.progress)
    if len(scores) == 1:
        warnings.append("There is one score, so the result is its own and no consensus.")
    found.warnings += warnings
    found.notes.append(f"The scores are {listed(list(scores), most=12)}.")
    columns = [activities.samples, *scores.values()]
    found.tables["scores.tsv"] = pl.DataFrame(
        dict(zip(distinct(["sample", *scores]), columns, strict=True))
    )
    return associated.report(
        "study-hypoxia", job, found, activities, None if design.group else traits
    )
