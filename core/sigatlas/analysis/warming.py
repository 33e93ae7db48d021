"""Compile or load the kernels ahead of the first job, by running the bundled example."""

from filelock import FileLock

from sigatlas.analysis import local
from sigatlas.analysis.kinds import FIT
from sigatlas.analysis.steps import Job
from sigatlas.files import InputFile
from sigatlas.reference.bundled import Bundled
from sigatlas.reference.examples import EXAMPLES
from sigatlas.reference.genomes import Genomes


def warm(genomes: Genomes) -> None:
    """`genomes` must hold the example's."""
    example = EXAMPLES["vcf"]
    inputs = [InputFile.at(example.file)]
    genomes.store.cache.mkdir(parents=True, exist_ok=True)
    # One process compiles. The others wait, and then load its work from Numba's cache.
    with FileLock(genomes.store.cache / "compile.lock"):
        for method in ("bootstrap", "signet"):
            options = FIT.options.parse(example.options | {"method": method})
            local.run(FIT, Job(options, inputs, genomes, Bundled()))
