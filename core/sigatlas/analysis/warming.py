"""Compile or load the kernels ahead of the first job, by running the bundled example."""

from filelock import FileLock

from sigatlas.analysis import local
from sigatlas.analysis.auto import SIGNET_SET
from sigatlas.analysis.kinds import CATALOGUE, EXTRACT, FIT
from sigatlas.analysis.steps import Job
from sigatlas.files import InputFile
from sigatlas.reference.bundled import Bundled
from sigatlas.reference.examples import EXAMPLE_VCF, EXAMPLES
from sigatlas.reference.genomes import Genomes
from sigatlas.reference.zones import Zones


def warm(genomes: Genomes) -> None:
    """`genomes` must hold the example's."""
    example = EXAMPLES["vcf"]
    inputs = example.inputs()
    genomes.store.cache.mkdir(parents=True, exist_ok=True)
    # One process compiles. The others wait, and then load its work from Numba's cache.
    with FileLock(genomes.store.cache / "compile.lock"):
        # With this set every method runs. A subset fits poorly, so its residual is searched.
        for subset in (None, "SBS7a"):
            options = FIT.options.parse(
                example.options | {"signatures": SIGNET_SET, "subset": subset}
            )
            local.run(FIT, Job(options, inputs, genomes, Bundled()))
        options = CATALOGUE.options.parse({"genome": example.options["genome"]})
        local.run(CATALOGUE, Job(options, _other_classes(), genomes, Bundled()))
        genome = genomes.open(example.options["genome"])
        Zones.known(genome).sites(genome)
        options = EXTRACT.options.parse({"ranks": "2", "bootstraps": 2, "runs": 1})
        local.run(EXTRACT, Job(options, EXAMPLES["breast21"].inputs(), genomes, Bundled()))


def _other_classes() -> list[InputFile]:
    """An insertion with a genotype at the example's last site, and breakpoints to cluster."""
    chrom, pos, _, ref = EXAMPLE_VCF.read_text().splitlines()[-1].split("\t")[:4]
    indel = "#CHROM POS ID REF ALT QUAL FILTER INFO FORMAT TUMOR\n"
    indel += f"{chrom} {pos} . {ref} {ref}A . . . GT 0/1\n"
    bedpe = "chrom1 start1 chrom2 start2 svclass\n" + "".join(
        f"1 {n} 2 {n} TRA\n" for n in range(9)
    )
    return [
        InputFile.of(str(n), t.replace(" ", "\t").encode()) for n, t in enumerate((indel, bedpe))
    ]
