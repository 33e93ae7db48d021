"""`study regions`."""

import re
from collections.abc import Iterator

from sigatlas import limits
from sigatlas.analysis.reading import read
from sigatlas.analysis.steps import Job, Output, Plan
from sigatlas.analysis.study import placed
from sigatlas.errors import InputError, OptionError
from sigatlas.files import InputFile
from sigatlas.names import distinct
from sigatlas.reading.archives import WHOLE, members
from sigatlas.reading.bed import read_bed
from sigatlas.studies.options import RegionsOptions
from sigatlas.studies.signals import Correction, by_regions

__all__ = ["check", "compare", "read"]

_ENDING = re.compile(r"(?<=.)(\.(bed|narrowPeak|broadPeak|txt|tsv|csv))?(\.gz)?$", re.I)


def check(job: Job[RegionsOptions]) -> Plan:
    if not job.required_file("regions"):
        raise OptionError("give one or more BED files as the regions option")
    placed.check_track(job, "replication")
    if job.options.floor is not None and not job.options.replication:
        raise OptionError("floor is of the replication option's track, and none was given")
    return placed.check(job)


def _files(job: Job[RegionsOptions]) -> Iterator[InputFile]:
    unpacked = (file for upload in job.files("regions") for file, _ in members(upload, WHOLE))
    for count, file in enumerate(unpacked):
        if count == limits.REGION_FILES:
            raise OptionError(f"regions: there are over {limits.REGION_FILES:,} files, the limit")
        yield file


def compare(job: Job[RegionsOptions], chunk: int) -> Output:
    study, options = placed.Placed(job), job.options
    study.pool(options.group)
    correction, mutations = None, study.mutations
    if options.replication:
        correction = Correction(study.signal("replication", options.floor), options.seed)
        study.found.notes.append("Activities are corrected for replication time.")
    paths = [_ENDING.sub("", file.name) for file in _files(job)]
    names = [path.rpartition("/")[2] for path in paths]
    names = names if len(set(names)) == len(names) else distinct(paths)
    tables = []
    for name, file in zip(names, _files(job), strict=True):
        try:
            regions = read_bed(file)
            if correction:
                strata = correction.by_regions(name, regions)
            else:
                strata = by_regions(name, regions, mutations)
        except InputError as error:
            if len(names) == 1:
                raise
            study.found.warnings.append(f"Left out {error}")
            continue
        tables.append(study.compare(strata, placed.POOL))
    return study.report(
        "study-regions",
        tables,
        lambda name: (f"higher inside {name}", f"lower inside {name}", f"in {name}"),
    )
