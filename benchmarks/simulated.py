"""Simulated inputs: a random genome of GRCh37's size, and VCFs and cohorts on it."""

from functools import cache, cached_property

import numpy as np
import polars as pl
import pysam

from sigatlas.catalogue import Catalogue
from sigatlas.channels import SBS96
from sigatlas.files import InputFile
from sigatlas.reading.matrix_values import read_counts
from sigatlas.reference.builds import build_named
from sigatlas.reference.examples import EXAMPLE_CATALOGUE
from sigatlas.reference.twobit import TwoBit, write_twobit
from sigatlas_app.settings import Settings

LENGTHS = {f"chr{name}": length for name, length in build_named("GRCh37").lengths.items()}
_KEYS = {
    "GT": "1,Type=String",
    "AD": "R,Type=Integer",
    "AF": "A,Type=Float",
    "DP": "1,Type=Integer",
}


def breast21():
    file = InputFile.at(EXAMPLE_CATALOGUE)
    return read_counts(file)


def cohort(samples, mutations=None):
    """Random blends of the 21 breast genomes, with their counts or the one given."""
    rng, real = np.random.default_rng(samples), breast21()
    blends = rng.dirichlet(np.full(21, 0.1), samples) @ (real.counts / real.totals[:, None])
    counts = rng.multinomial(mutations or rng.choice(real.totals, samples), blends)
    return Catalogue(SBS96, [f"S{row}" for row in range(samples)], counts)


class Bench:
    def __init__(self, folder):
        self.folder = folder
        self.settings = {"home": folder / "home", "mirror": str(folder / "empty-mirror")}
        self.vcf = cache(self._vcf)

    def save(self, name, content):
        (self.folder / name).write_bytes(content)
        return self.folder / name

    @cached_property
    def twobit(self):
        rng, letters = np.random.default_rng(0), b"ACGT" * 64
        path = self.folder / "single_sequences.2bit"  # the name that BSgenome looks for
        with path.open("wb") as out:
            write_twobit(
                ((name, rng.bytes(n).translate(letters)) for name, n in LENGTHS.items()), out
            )
        Settings(**self.settings).genomes().add("GRCh37", InputFile.at(path))
        return path

    def _vcf(self, records, paired=False, compressed=False, indels=False):
        """Sorted SNVs, or indels. A paired one has a tumour, a normal and Mutect2's fields."""
        name = f"{records}{'-paired' * paired}{'-indels' * indels}"
        path = self.folder / f"{name}.vcf{'.gz' * compressed}"
        if compressed:
            pysam.tabix_compress(str(self.vcf(records, paired)), str(path))
            return path
        rng, lengths = np.random.default_rng(records), np.array(list(LENGTHS.values()))
        contig = rng.choice(len(lengths), records, p=lengths / lengths.sum())
        sites = np.unique(contig << 32 | rng.integers(30, lengths[contig] - 30))
        contig, position, n = sites >> 32, sites & 0xFFFFFFFF, len(sites)
        ref = TwoBit(self.twobit).windows(contig, position, flank=0)[:, 0]
        letters = pl.Series(list("ACGT"))
        table = pl.DataFrame(
            {
                "#CHROM": pl.Series(list(LENGTHS)).gather(contig), "POS": position, "ID": ".",
                "REF": letters.gather(ref),
                "ALT": letters.gather((ref + rng.integers(1, 4, n)) % 4),
                "QUAL": ".", "FILTER": "PASS", "INFO": ".",
            }
        )  # fmt: skip
        if indels:
            table = table.with_columns(**self._indels(rng, contig, position))
        meta = ["fileformat=VCFv4.2", *(f"contig=<ID={c},length={n}>" for c, n in LENGTHS.items())]
        if paired:
            a, b = pl.lit(rng.integers(15, 60, n)), pl.lit(rng.integers(4, 30, n))
            table = table.with_columns(
                INFO=pl.format("DP={};TLOD={}", 2 * a + b, pl.lit(rng.uniform(5, 99, n).round(2))),
                FORMAT=pl.lit(":".join(_KEYS)),
                NORMAL=pl.format("0/0:{},0:0.01:{}", a, a),
                TUMOR=pl.format("0/1:{},{}:{}:{}", a, b, (b / (a + b)).round(3), a + b),
            )
            meta += [
                f'FORMAT=<ID={key},Number={spec},Description="">' for key, spec in _KEYS.items()
            ]
            meta += [
                f'INFO=<ID={key},Number=1,Type=Float,Description="">' for key in ("DP", "TLOD")
            ]
        with path.open("wb") as out:
            out.write("".join(f"##{line}\n" for line in meta).encode())
            out.flush()
            table.write_csv(out, separator="\t", quote_style="never")
        return path

    def _indels(self, rng, contig, position):
        """Deletions of up to 20 bases, and insertions that copy as many. Half have one base."""
        bases = TwoBit(self.twobit).windows(contig, position, flank=20)[:, 20:]
        text = np.frombuffer(b"ACGT", np.uint8)[bases].copy().view("S21").ravel()
        size = pl.lit(np.minimum(rng.geometric(0.5, len(text)), 20))
        longer = pl.lit(pl.Series(text).cast(pl.String)).str.slice(0, size + 1)
        is_deleted = pl.lit(rng.random(len(text)) < 0.6)
        return {
            "REF": pl.when(is_deleted).then(longer).otherwise("REF"),
            "ALT": pl.when(is_deleted).then("REF").otherwise(longer),
        }
