"""`study strand`."""

import polars as pl

from sigatlas.analysis.reading import read
from sigatlas.analysis.steps import Job, Output, Plan
from sigatlas.analysis.study import placed
from sigatlas.errors import OptionError
from sigatlas.reading.tracks import read_strands
from sigatlas.studies.findings import q_values
from sigatlas.studies.options import StrandOptions
from sigatlas.studies.strands import PARTS, by_strand, by_type

__all__ = ["check", "compare", "read"]

_OPTIONS = {"transcription": "genes", "replication": "forks"}


def check(job: Job[StrandOptions]) -> Plan:
    if not any([job.required_file(option) for option in _OPTIONS.values()]):  # noqa: C419
        raise OptionError("give a GTF or a BED as the genes option, or a BED as the forks option")
    return placed.check(job)


def compare(job: Job[StrandOptions], chunk: int) -> Output:
    study = placed.Placed(job)
    study.pool(job.options.group)
    found = [
        by_strand(name, read_strands(file), study.mutations)
        for name, option in _OPTIONS.items()
        if (file := job.option_file(option))
    ]
    types = pl.concat(map(by_type, found))
    study.found.tables["types.tsv"] = types.insert_column(
        4, pl.Series("q", q_values(types["p"].to_numpy()))
    )
    study.found.notes.append("A substitution is on the strand that has its pyrimidine.")
    return study.report(
        "study-strand",
        [study.compare(each, placed.POOL) for each in found],
        lambda name: (
            f"higher on the {PARTS[name][1]}",
            f"higher on the {PARTS[name][0]}",
            f"by {name} strand",
        ),
    )
