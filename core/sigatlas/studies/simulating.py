"""A simulated genome, and tumours on it whose signatures act where they are told to."""

import io
from collections.abc import Mapping
from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl

from sigatlas.channels import BASES, SBS96
from sigatlas.files import InputFile
from sigatlas.kernels import Bools, Bytes, Floats, Ints
from sigatlas.reference.bundled import Bundled, abundances
from sigatlas.reference.twobit import write_twobit
from sigatlas.signatures import load_set

CHROMOSOMES = ("chr1", "chr2", "chr3")
LENGTH = 2_000_000
TILE = 10_000
TILES = len(CHROMOSOMES) * LENGTH // TILE

Rates = Mapping[str, float | Floats]
"""Each signature's mutations in an average genome of this size: everywhere, by tile, or as
(2, tiles) for pyrimidines on the forward strand and on the reverse."""


def _uniform(size: int, stream: int) -> Floats:
    """From the generator's raw bits, which every version of NumPy keeps the same."""
    bits = np.random.PCG64(stream).random_raw(size // 4 + 1).astype("<u8")
    return np.asarray(bits.view("<u2")[:size] / 2**16)


@cache
def rich_tiles() -> Bools:
    """A fifth of the tiles are rich in G and C, and keep their CpGs."""
    return _uniform(TILES, 1) < 0.2


@cache
def bases() -> Bytes:
    """The chromosomes end to end."""
    size, is_rich = TILES * TILE, np.repeat(rich_tiles(), TILE)
    is_strong, is_second = _uniform(size, 2) < np.where(is_rich, 0.6, 0.4), _uniform(size, 3) < 0.5
    codes = np.where(is_strong, 1 + is_second, 3 * is_second).astype(np.uint8)
    is_cpg = (codes[:-1] == 1) & (codes[1:] == 2) & ~is_rich[:-1]
    sites = np.flatnonzero(is_cpg & (_uniform(size - 1, 4) < 0.8))
    codes[sites + sites % 2] = np.where(sites % 2, 0, 3)
    return codes


def genome_file() -> InputFile:
    letters = np.frombuffer(BASES.encode(), np.uint8)[bases()].reshape(len(CHROMOSOMES), LENGTH)
    out = io.BytesIO()
    write_twobit(zip(CHROMOSOMES, (each.tobytes() for each in letters), strict=True), out)
    return replace(InputFile.of("simulated.2bit", out.getvalue()), role="genome")


@cache
def _sites() -> tuple[Ints, Ints, Ints]:
    """All bases sorted by cell, where each cell starts, and each channel's context. A cell is a
    strand, a tile and a trinucleotide around a pyrimidine."""
    codes = bases().astype(np.int16)
    left, right = np.roll(codes, 1), np.roll(codes, -1)
    is_purine = codes % 2 == 0
    context = np.where(is_purine, 63 - 16 * right - 4 * codes - left, 16 * left + 4 * codes + right)
    cell = (is_purine * TILES + np.arange(len(codes)) // TILE) * 64 + context
    order = pl.Series(cell.astype(np.int32)).arg_sort().to_numpy()
    own = [sum(BASES.index(x[at]) * k for at, k in ((0, 16), (2, 4), (6, 1))) for x in SBS96.labels]
    return (
        order,
        np.append(0, np.cumsum(np.bincount(cell, minlength=2 * TILES * 64))),
        np.array(own),
    )


def substitutions(rates: Rates, rng: np.random.Generator) -> pl.DataFrame:
    """Each site mutates at the rate that COSMIC v3.1's signatures give its trinucleotide."""
    (order, starts, context), known = _sites(), load_set(Bundled(), "cosmic-3.1")
    human = abundances("GRCh37", "genome")
    per_site = known.profiles / (human / human.sum() * 3 * TILES * TILE)
    chance = sum(
        np.broadcast_to(rate, (2, TILES))[:, :, None] * per_site[known.index(name)]
        for name, rate in rates.items()
    )
    sizes = np.diff(starts).reshape(2, TILES, 64)[:, :, context]
    expected = np.cumsum(chance * sizes)
    drawn = np.searchsorted(expected, rng.random(rng.poisson(expected[-1])) * expected[-1])
    place, channel = np.divmod(drawn, len(context))
    at = order[starts[place * 64 + context[channel]] + rng.integers(sizes.ravel()[drawn])]
    alt = np.array([BASES.index(label[4]) for label in SBS96.labels])[channel]
    table = _at(at).with_columns(
        alt=pl.Series(list(BASES)).gather(np.where(place < TILES, alt, 3 - alt))
    )
    return table.filter(pl.col("pos").is_between(2, LENGTH - 1))


def _at(places: Ints) -> pl.DataFrame:
    chromosome, position = np.divmod(places.astype(np.int64), LENGTH)
    return pl.DataFrame(
        {
            "chrom": pl.Series(CHROMOSOMES).gather(chromosome),
            "pos": position + 1,
            "ref": pl.Series(list(BASES)).gather(bases()[places]),
        }
    )


def deletions(tiles: Ints, size: int, rng: np.random.Generator) -> pl.DataFrame:
    """One in each of these tiles."""
    places = tiles * TILE + rng.integers(500, TILE - 500, len(tiles))
    refs = ["".join(BASES[code] for code in bases()[at : at + size + 1]) for at in places.tolist()]
    return _at(places).with_columns(alt="ref", ref=pl.Series(refs, dtype=pl.String))


def tiles(*columns: pl.Series) -> pl.DataFrame:
    """A row for each tile, as a BED has it."""
    table = _at(np.arange(TILES) * TILE)
    return table.select("chrom", start=pl.col("pos") - 1, end=pl.col("pos") - 1 + TILE).hstack(
        list(columns)
    )


def as_file(name: str, table: pl.DataFrame, role: str = "files") -> InputFile:
    has_header = not name.endswith((".bed", ".bedgraph"))
    text = table.write_csv(separator="\t", include_header=has_header, float_precision=3)
    return replace(InputFile.of(f"simulated.{name}", text.encode()), role=role)


def cohort_file(tumours: list[pl.DataFrame]) -> InputFile:
    named = (
        t.select(pl.lit(name).alias("sample"), pl.all())
        for name, t in zip(sample_names(len(tumours)), tumours, strict=True)
    )
    return as_file("variants.tsv", pl.concat(named))


def sample_names(count: int) -> list[str]:
    return [f"Simulated_{number}" for number in range(1, count + 1)]
