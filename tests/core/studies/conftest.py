import pytest

from tests.support import studies


@pytest.fixture(scope="session")
def simulated_genomes(new_genomes):
    return studies.with_simulated_genome(new_genomes())


@pytest.fixture
def study(simulated_genomes):
    return lambda name, files, **options: studies.study(name, files, simulated_genomes, **options)
