"""`study trait`."""

from sigatlas.analysis.steps import Job, Output, Plan
from sigatlas.analysis.study import associated
from sigatlas.errors import OptionError
from sigatlas.studies.options import TraitOptions


def check(job: Job[TraitOptions]) -> Plan:
    if not job.options.trait:
        raise OptionError("trait: name the numeric column of the table of samples to explain")
    return associated.check(job, "samples")


def test(job: Job[TraitOptions], chunk: int) -> Output:
    from sigatlas.studies.traits import Design, associate  # slow to import

    options, (activities, traits) = job.options, associated.load(job)
    assert traits
    trait = traits.find(options.trait or "", "trait")
    design, scores = Design.of(activities, traits, options, trait), {trait: traits.numbers(trait)}
    found = associate(activities, scores, design, options, title=trait, progress=job.progress)
    del found.tables["by_score.tsv"]
    return associated.report(
        "study-trait", job, found, activities, None if design.group else traits
    )
