"""What the studies of a table of activities share."""

from sigatlas.analysis.catalogue import run_record
from sigatlas.analysis.steps import Job, Output, Plan
from sigatlas.analysis.study.writing import written
from sigatlas.errors import OptionError, listed
from sigatlas.studies.activities import ActivityTable, Traits, read_activities
from sigatlas.studies.findings import Findings
from sigatlas.studies.options import AssociationOptions, GroupedOptions

_SMALL_FILES = 1_000_000


def check(job: Job[AssociationOptions], *needed: str) -> Plan:
    """`needed` are the options that must have a file."""
    if len(job.files()) != 1:
        raise OptionError("give one table of activities, such as a fit's exposures.tsv")
    job.required_file("samples")
    for option in needed:
        if not job.required_file(option):
            about = type(job.options).model_fields[option].description or ""
            raise OptionError(
                f"give a file as the {option} option: {about[0].lower()}{about[1:-1]}"
            )
    return Plan(large=sum(file.size for file in job.inputs) > _SMALL_FILES)


def load(job: Job[AssociationOptions]) -> tuple[ActivityTable, Traits | None]:
    activities = read_activities(job.files()[0], job.options.subset)
    file = job.option_file("samples")
    return activities, Traits.read(file, activities.joiner) if file else None


def report(
    kind: str,
    job: Job[AssociationOptions],
    found: Findings,
    activities: ActivityTable,
    ungrouped: Traits | None = None,
) -> Output:
    """`ungrouped` is the table of samples, if no cancer type was taken from it."""
    if activities.ignored:
        found.warnings.append(f"These were not taken for signatures: {listed(activities.ignored)}.")
    is_declined = isinstance(job.options, GroupedOptions) and job.options.group
    if ungrouped and not is_declined and (columns := ungrouped.groupings()):
        found.warnings.append(
            f"No cancer type was allowed for, which in a mixed cohort makes false findings. If it "
            f"is {listed(columns)}, give that as the group option."
        )
    inputs = [{"name": file.name, "sha256": file.digest()} for file in job.files()]
    return written(found, run_record(kind, job) | {"inputs": inputs}, {})
