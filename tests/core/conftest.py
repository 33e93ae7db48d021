import pytest

from sigatlas.analysis import local
from sigatlas.analysis.kinds import FIT
from sigatlas.analysis.steps import Job
from sigatlas.reference.bundled import Bundled


@pytest.fixture
def run(genomes):
    def run(*files, kind=FIT, **options):
        return local.run(kind, Job(kind.options.parse(options), files, genomes, Bundled()))

    return run
