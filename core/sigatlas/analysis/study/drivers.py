"""`study drivers`."""

from sigatlas.analysis.steps import Job, Output, Plan
from sigatlas.analysis.study import associated
from sigatlas.studies.activities import groups_of
from sigatlas.studies.options import ALL, DriversOptions


def check(job: Job[DriversOptions]) -> Plan:
    return associated.check(job, "drivers")


def test(job: Job[DriversOptions], chunk: int) -> Output:
    from sigatlas.studies.drivers import read_drivers, with_drivers  # slow to import

    activities, traits = associated.load(job)
    drivers = read_drivers(job.files("drivers")[0], activities)
    groups = groups_of(activities, traits, job.options.group)
    organs = groups[1].str.to_lowercase().to_list() if groups else [ALL] * len(drivers)
    found = with_drivers(activities, drivers, organs, job.options.least, progress=job.progress)
    found.notes.append(
        f"Cancer types are from {groups[0]}."
        if groups
        else "No cancer type was given, so the samples are taken to be of one."
    )
    return associated.report("study-drivers", job, found, activities, None if groups else traits)
