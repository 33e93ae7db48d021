"""`study expression`."""

from sigatlas.analysis.steps import Job, Output, Plan
from sigatlas.analysis.study import associated
from sigatlas.reading.expression import read_expression
from sigatlas.studies.options import ExpressionOptions


def check(job: Job[ExpressionOptions]) -> Plan:
    return associated.check(job, "expression")


def test(job: Job[ExpressionOptions], chunk: int) -> Output:
    from sigatlas.studies.expression import against_all_genes  # slow to import

    activities, file = associated.load(job)[0], job.files("expression")[0]
    matrix = read_expression(file, activities.joiner.places, progress=job.progress)
    found = against_all_genes(activities, matrix, job.options.gene)
    return associated.report("study-expression", job, found, activities)
