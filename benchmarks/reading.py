"""A simulated VCF to its SBS96 catalogue, on one core. The two tools' catalogues must be equal."""

from functools import partial

from benchmarks import peer
from benchmarks.timing import beside, median_seconds, one_core
from sigatlas.cataloguing import read_catalogue
from sigatlas.files import InputFile
from sigatlas.options import CatalogueOptions
from sigatlas_app.settings import Settings


def rows(bench):
    yield ["Records", "File", "SigAtlas", "MutationalPatterns", "Ratio"]
    genomes = Settings(**bench.settings).genomes()

    def count(path):
        return read_catalogue(InputFile.at(path), CatalogueOptions(), genomes)[0].counts

    for records in (5_000, 100_000, 1_000_000):
        for paired in (False, True):
            path, out = bench.vcf(records, paired, paired), bench.folder / "theirs.tsv"
            with one_core():
                ours = median_seconds(partial(count, path))
                theirs = peer.seconds("read", bench.folder, bench.vcf(100), path, out)
            if theirs and (count(out) != count(path)).any():
                raise AssertionError(f"the catalogues of {path.name} differ")
            form = "tumour and normal, bgzip" if paired else "sites only, plain"
            yield [f"{records:,}", form, *beside(ours, theirs)]
