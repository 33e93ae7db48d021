"""The standard genome builds, and how their contigs are named."""

import re
from dataclasses import dataclass
from functools import lru_cache

MITOCHONDRION = "M"
NUMBERED = {"23": "X", "24": "Y"}

_CHROMOSOME = re.compile(r"\d{1,2}|X|Y")
_ALIASES = {"MT": MITOCHONDRION, "NC_012920.1": MITOCHONDRION}
_HUMAN_CHROMOSOMES = [*map(str, range(1, 23)), "X", "Y"]


@dataclass(frozen=True)
class Build:
    name: str
    ucsc: str
    species: str
    lengths: dict[str, int]
    """Lengths of chromosomes that identify it. Chromosome 1 is always among them."""
    aliases: str
    """A pattern for the other names that it goes by."""
    abundances: str
    """The build whose trinucleotide counts stand for it."""

    @property
    def pattern(self) -> str:
        return f"{self.name}|{self.ucsc}|{self.aliases}".rstrip("|")

    @property
    def url(self) -> str:
        return f"https://hgdownload.soe.ucsc.edu/goldenPath/{self.ucsc}/bigZips/{self.ucsc}.2bit"


@dataclass(frozen=True)
class Installed:
    """A genome in the file store."""

    name: str
    sha256: str
    bases: int
    build: str | None
    """The standard build that it is a copy of, by its chromosomes' lengths."""


def _human(*lengths: int) -> dict[str, int]:
    return dict(zip(_HUMAN_CHROMOSOMES, lengths, strict=True))


_GRCH37 = _human(
    249250621, 243199373, 198022430, 191154276, 180915260, 171115067, 159138663, 146364022,
    141213431, 135534747, 135006516, 133851895, 115169878, 107349540, 102531392, 90354753,
    81195210, 78077248, 59128983, 63025520, 48129895, 51304566, 155270560, 59373566,
)  # fmt: skip
_GRCH38 = _human(
    248956422, 242193529, 198295559, 190214555, 181538259, 170805979, 159345973, 145138636,
    138394717, 133797422, 135086622, 133275309, 114364328, 107043718, 101991189, 90338345,
    83257441, 80373285, 58617616, 64444167, 46709983, 50818468, 156040895, 57227415,
)  # fmt: skip

EXOME_BASES = dict(zip(_HUMAN_CHROMOSOMES, (
    57, 38, 32, 20, 24, 28, 25, 18, 22, 22, 32, 29, 9, 18, 19, 23, 33, 8, 35, 14, 6, 12,
), strict=False))  # fmt: skip
"""On each autosome, in 100 kb, from SigProfilerMatrixGenerator's counts for GRCh37."""

BUILDS = (
    Build("GRCh37", "hg19", "human", _GRCH37, "b37|hs37d5|NCBI37|v37|assembly19", "GRCh37"),
    Build("GRCh38", "hg38", "human", _GRCH38, "b38|hs38(?:DH|d1)?|assembly38", "GRCh38"),
    Build("T2T-CHM13", "hs1", "human", {"1": 248387328}, "T2T|CHM13", "GRCh38"),
    Build("GRCm38", "mm10", "mouse", {"1": 195471971}, "", "GRCm38"),
    Build("GRCm39", "mm39", "mouse", {"1": 195154279}, "", "GRCm38"),
)


@lru_cache(maxsize=10_000)
def contig_key(name: str) -> str:
    """A key under which `chr1`, `1` and `NC_000001.10` are one contig."""
    key = name.upper().removeprefix("CHR")
    key = re.sub(r"^(\d\d?)[.,]0+$", r"\1", key)  # from a column that was saved as decimals
    if match := re.fullmatch(r"NC_0000([01]\d|2[0-4])\.\d+", key):
        return str(int(match[1]))
    return _ALIASES.get(key, key)


def chromosome_key(name: str) -> str:
    """With no genome to ask, 23 and 24 are X and Y."""
    key = contig_key(name)
    return NUMBERED.get(key, key)


def is_chromosome(key: str) -> bool:
    return bool(_CHROMOSOME.fullmatch(key))


@lru_cache(maxsize=64)
def build_named(name: str) -> Build | None:
    return next((build for build in BUILDS if re.fullmatch(build.pattern, name, re.I)), None)


def _only(builds: list[Build]) -> Build | None:
    return builds[0] if len(builds) == 1 else None


@lru_cache(maxsize=16)
def build_mentioned(text: str) -> Build | None:
    """The build that a path or description names, if it names just one."""
    return _only([b for b in BUILDS if re.search(rf"(?<![a-z\d])({b.pattern})(?!\d)", text, re.I)])


def build_with_lengths(lengths: dict[str, int]) -> Build | None:
    """The build that these contig lengths identify."""
    by_key = {contig_key(name): length for name, length in lengths.items()}
    # T2T-CHM13's first release borrowed GRCh38's Y.
    by_key.pop("Y", None)
    return _only([build for build in BUILDS if by_key.items() & build.lengths.items()])
