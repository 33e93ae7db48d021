"""A simulated file to its catalogues, on one core. Substitutions must equal the peer's."""

from functools import partial

from benchmarks import peer
from benchmarks.tables import LAYOUTS, as_table, bedpe
from benchmarks.timing import beside, median_seconds, one_core
from sigatlas.cataloguing import read_catalogue
from sigatlas.files import InputFile
from sigatlas.options import CatalogueOptions
from sigatlas_app.settings import Settings


def rows(bench):
    yield ["Records", "File", "SigAtlas", "MutationalPatterns", "Ratio"]
    genomes, out = Settings(**bench.settings).genomes(), bench.folder / "theirs.tsv"

    def count(path, **options):
        options = CatalogueOptions(**options)
        return read_catalogue(InputFile.at(path), options, genomes)[0].counts

    def ours(path, **options):
        with one_core():
            return median_seconds(partial(count, path, **options))

    def peers(task, warm_up, path):
        with one_core():
            return peer.seconds(task, bench.folder, warm_up, path, out)

    def compared(path, theirs):
        if theirs and (count(out) != count(path)).any():
            raise AssertionError(f"the catalogues of {path.name} differ")
        return beside(ours(path), theirs)

    for records in (5_000, 100_000, 1_000_000):
        for paired in (True, False):
            path = bench.vcf(records, paired, paired)
            theirs = peers("read", bench.vcf(100), path)
            form = "VCF, tumour and normal, bgzip" if paired else "VCF, sites only"
            yield [f"{records:,} SNVs", form, *compared(path, theirs)]
    for layout in LAYOUTS:  # The peer reads none of these, so it keeps its time for the VCF.
        yield [f"{records:,} SNVs", layout, *compared(as_table(path, layout), theirs)]
    for records in (5_000, 100_000, 1_000_000):
        path = bench.vcf(records, indels=True)
        theirs = peers("indels", bench.vcf(100, indels=True), path) if records < 10**6 else None
        yield [f"{records:,} indels", "VCF, sites only", *beside(ours(path, type="id83"), theirs)]
    for records in (200, 20_000, 200_000):
        path = bedpe(bench.folder, records)
        yield [f"{records:,} rearrangements", "BEDPE", *beside(ours(path), None)]
