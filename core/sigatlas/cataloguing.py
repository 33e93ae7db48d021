"""One file of any format to a catalogue and its receipt."""

from itertools import chain

from sigatlas.catalogue import Catalogue
from sigatlas.channels import SBS96
from sigatlas.classifying.substitutions import count_sbs96
from sigatlas.errors import InputError, listed
from sigatlas.files import InputFile, Progress, no_progress
from sigatlas.options import CatalogueOptions
from sigatlas.reading.bed import Regions
from sigatlas.reading.grid import SEPARATORS
from sigatlas.reading.matrix import Matrix, NoMatrixError, read_matrix
from sigatlas.reading.matrix_values import as_catalogue
from sigatlas.reading.receipt import FileReceipt, Outcome
from sigatlas.reading.streams import line_blocks
from sigatlas.reading.vcf import read_vcf
from sigatlas.reading.vcf_header import is_vcf
from sigatlas.reference.genomes import Genomes
from sigatlas.reference.placing import place


def read_catalogue(
    file: InputFile,
    options: CatalogueOptions,
    genomes: Genomes,
    *,
    regions: Regions | None = None,
    progress: Progress = no_progress,
) -> tuple[Catalogue, FileReceipt]:
    """Read a VCF or a catalogue matrix. The format is told from the content, never the name.

    With `regions`, a VCF's variants outside them are left out.
    """
    rest = line_blocks(file, progress=progress)
    first = next(rest, b"")
    if not first or first.isspace():
        raise InputError(file.name, "the file is empty")
    blocks = chain([first], rest)
    if not is_vcf(first):
        try:
            return _from_matrix(read_matrix(file, blocks), options)
        except NoMatrixError:
            raise InputError(
                file.name,
                "this is neither a VCF, which has a #CHROM line, nor a catalogue, which has "
                "channel labels such as A[C>A]A",
            ) from None
    if options.type != SBS96.id:
        problem = f"a VCF is counted into sbs96 only. For {options.type}, give a catalogue"
        raise InputError(file.name, problem)
    variants = read_vcf(file.name, blocks, options)
    placement = place(variants, genomes, options.genome, progress=progress)
    catalogue = count_sbs96(variants, placement, regions)
    return catalogue, FileReceipt(
        file.name,
        "vcf",
        variants.records,
        catalogue.samples,
        variants.evidence,
        variants.tallies(),
        genome=placement.genome.entry if placement else None,
        columns=variants.columns,
    )


def _from_matrix(matrix: Matrix, options: CatalogueOptions) -> tuple[Catalogue, FileReceipt]:
    file = matrix.grid.file
    if matrix.type.id != options.type:
        problem = f"it holds {matrix.type} channels. Set the type option to {matrix.type.id}"
        raise InputError(file, problem)
    catalogue = as_catalogue(matrix)
    evidence = [f"{matrix.type} {matrix.layout}, separated by {SEPARATORS[matrix.separator]}"]
    if matrix.ignored:
        evidence.append(f"Not channels or samples: {listed(matrix.ignored)}")
    if len(catalogue.samples) < len(matrix.names):
        evidence.append("The total of all samples was left out")
    totals = catalogue.totals.tolist()
    tallies = [(row, Outcome.counted.name, total, total) for row, total in enumerate(totals)]
    return catalogue, FileReceipt(
        file, "catalogue", sum(totals), catalogue.samples, evidence, tallies
    )
