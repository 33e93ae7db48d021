"""The normalised variant table, which every reader of variants fills and the classifiers empty."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from sigatlas import limits
from sigatlas.channels import BASES, UNKNOWN_BASE
from sigatlas.errors import InputError
from sigatlas.kernels import Bools, Bytes, Ints
from sigatlas.names import tidy
from sigatlas.reading.alleles import Alleles, Kind
from sigatlas.reading.receipt import Outcome
from sigatlas.reading.records import Records
from sigatlas.reading.table import Rows
from sigatlas.tables import encode

Columns = dict[str, NDArray[Any]]

_UNKNOWN = np.uint8(UNKNOWN_BASE)
# Each array's value where a format has nothing to say.
_DEFAULTS: dict[str, Any] = {
    **dict.fromkeys(("sample", "line", "outcome", "contig", "position"), np.int32(0)),
    **dict.fromkeys(
        ("ref_size", "alt_size", "repeat", "mate_contig", "mate_position", "source"), np.int32(0)
    ),
    **dict.fromkeys(("vaf", "depth"), np.float32("nan")),
    "kind": np.uint8(Kind.rearrangement),
    "start": np.int64(0),
    "channel": np.int8(-1),
    **dict.fromkeys(("sides", "deletion_class"), np.uint8(0)),
    "stated": np.full(2, _UNKNOWN),
    "context": np.full(3, _UNKNOWN),
}
_PASSING = {"PASS", ".", ""}
_UNUSABLE = np.array([Outcome[k.name] if k > Kind.rearrangement else 0 for k in Kind], np.int32)


@dataclass(kw_only=True)
class Variants(Records):
    """One row for each variant that a sample carries. Bases are codes, as in `channels.BASES`."""

    classes: list[str]
    """The mutation classes that such a file holds."""
    contigs: list[str]
    contig: Ints
    position: Ints
    """1-based: of the first changed base, the base after an insertion, or a breakpoint."""
    kind: Bytes
    letters: Bytes
    start: Ints
    """Where the trimmed REF lies in `letters`. The ALT follows."""
    ref_size: Ints
    alt_size: Ints
    stated: Bytes
    """(variants, 2): the bases that the record's REF gives before `position` and at it."""
    context: Bytes
    """(variants, 3): the bases around `position`, from the file and later from the genome."""
    repeat: Ints
    """Once an indel is left-aligned, for how many bases the genome after it repeats it."""
    deletion_class: Bytes
    """For HRDetect, an index into `DELETION_CLASSES`."""
    channel: Ints
    """In its kind's class, once it has been counted."""
    vaf: NDArray[np.float32]
    depth: NDArray[np.float32]
    """These two are NaN where the caller gives none."""
    mate_contig: Ints
    mate_position: Ints
    sides: Bytes
    """A rearrangement's other breakpoint, and its `junctions.Sides`."""
    source: Ints
    """Where one sample's files were joined, which of them a row is from."""
    contig_lengths: dict[str, int] = field(default_factory=dict)
    """As the file's header states them."""
    reference_text: str = ""
    """What the file says of its genome."""
    columns: list[str] = field(default_factory=list)
    """A VCF's own names for all its samples, normals included."""

    def of_kind(self, kind: Kind) -> Bools:
        """The rows of that kind that have no outcome yet."""
        return np.asarray(self.remaining & (self.kind == kind.value))

    def rename_contigs(self, names: list[str]) -> None:
        """Those that get one name become one contig."""
        self.contigs = list(dict.fromkeys(names))
        if len(self.contigs) < len(names):
            places = {name: at for at, name in enumerate(self.contigs)}
            codes = np.array([places[name] for name in names], np.int32)
            self.contig, self.mate_contig = codes[self.contig], codes[self.mate_contig]

    def locus(self, rows: Ints | slice) -> Ints:
        """A number that sorts by sample, contig and position, and is equal only at one site."""
        group = self.sample[rows] * np.int64(len(self.contigs)) + self.contig[rows]
        if len(self.samples) * len(self.contigs) >= 2**31:
            group = np.unique(group, return_inverse=True)[1]
        group <<= 32
        group += self.position[rows]
        return np.asarray(group)

    def to_frame(self, rows: Ints | None = None) -> pl.DataFrame:
        """By default, the substitutions and indels that have not been left out. An empty allele
        is `-`."""
        if rows is None:
            rows = np.flatnonzero(self.remaining & (self.kind <= Kind.indel.value))
        text = np.frombuffer(BASES.encode(), np.uint8)[self.letters].tobytes().decode()

        def alleles(starts: Ints, sizes: Ints) -> pl.Series:
            pairs = zip(starts[rows].tolist(), sizes[rows].tolist(), strict=True)
            return pl.Series([text[at : at + size] or "-" for at, size in pairs], dtype=pl.String)

        return pl.DataFrame(
            {
                "sample": pl.Series(self.samples, dtype=pl.String).gather(self.sample[rows]),
                "line": self.line[rows],
                "chromosome": pl.Series(self.contigs, dtype=pl.String).gather(self.contig[rows]),
                "position": self.position[rows],
                "ref": alleles(self.start, self.ref_size),
                "alt": alleles(self.start + self.ref_size, self.alt_size),
                "vaf": self.vaf[rows],
                "depth": self.depth[rows],
            }
        ).fill_nan(None)

    def to_loci(self, kinds: list[Kind]) -> pl.DataFrame:
        """Where the counted variants of these kinds lie. `sample` is an index into `samples`."""
        rows = np.flatnonzero(self.remaining & (self.channel >= 0) & np.isin(self.kind, kinds))
        names = pl.Series(self.contigs, dtype=pl.String)
        same = ("position", "mate_position", "kind", "channel", "vaf", "depth")
        return pl.DataFrame(
            {
                "sample": self.sample[rows].astype(np.int32),
                "chromosome": names.gather(self.contig[rows]),
                "mate_chromosome": names.gather(self.mate_contig[rows]),
                **{name: getattr(self, name)[rows].astype(_DEFAULTS[name].dtype) for name in same},
                "on_pyrimidine": np.isin(self.context[rows, 1], [BASES.index(b) for b in "CT"]),
                "growth": (self.alt_size[rows] - self.ref_size[rows]).astype(np.int32),
            }
        )


def join(parts: list[Variants]) -> Variants:
    """Several files of one sample as one table."""
    contigs: dict[str, int] = {}
    shifted: list[dict[str, Any]] = []
    used = 0
    for part in parts:
        codes = np.array([contigs.setdefault(c, len(contigs)) for c in part.contigs], np.int32)
        moved = {"contig": codes[part.contig], "mate_contig": codes[part.mate_contig]}
        moved["source"] = np.full(len(part.line), len(shifted), np.int32)
        shifted.append(vars(part) | moved | {"start": part.start + used})
        used += len(part.letters)
    arrays: Any = {name: np.concatenate([each[name] for each in shifted]) for name in _DEFAULTS}
    letters = np.concatenate([part.letters for part in parts])
    return replace(parts[0], contigs=list(contigs), letters=letters, **arrays)


def _default(name: str, rows: int) -> NDArray[Any]:
    value = _DEFAULTS[name]
    return np.broadcast_to(value, (rows, *value.shape))


def context_codes(cells: pl.Series) -> Bytes:
    """The middle three bases of each sequence that has a middle."""
    size = pl.first().str.len_chars()
    middle = pl.when((size % 2 == 1) & (size > 2)).then(pl.first().str.slice(size // 2 - 1, 3))
    codes, texts = encode(cells.to_frame().select(middle).to_series())
    bases = [[BASES.find(base) % 5 for base in text.upper().ljust(3)[:3]] for text in texts]
    return np.array(bases, np.uint8)[codes]


class Builder:
    """Gathers a file's variants, a block at a time."""

    def __init__(self, file: str, *, keep_filters: bool) -> None:
        self.file, self.keep_filters = file, keep_filters
        self.records = self.rows = self._letters_used = 0
        self.contigs: dict[str, int] = {}
        self._filters: dict[str, int] = {}
        self._letters = [np.zeros(0, np.uint8)]
        self._parts: list[Columns] = []

    def sites(self, rows: Rows) -> Columns:
        """For each record, where it lies and what its FILTER says."""
        outcome = np.zeros(len(rows), np.int32)
        if "filter" in rows and not self.keep_filters:
            codes, texts = encode(rows["filter"])
            verdicts = [
                Outcome.counted.value
                if text.upper() in _PASSING
                else len(Outcome) + self._filters.setdefault(tidy(text), len(self._filters))
                for text in texts
            ]
            outcome = np.array(verdicts, np.int32)[codes]
        self.records += len(rows)
        return {
            "line": rows.line,
            "position": rows.positions("pos"),
            "contig": rows.codes("chrom", self.contigs),
            "outcome": outcome,
        }

    def with_alleles(self, records: Columns, alleles: Alleles) -> Columns:
        """From a row for each record to one for each variant."""
        if len(alleles.record) > len(records["line"]):
            records = {name: values[alleles.record] for name, values in records.items()}
        if "context" in records:  # A file's context lies around a lone base.
            is_lone = (alleles.ref_size == 1) & (alleles.alt_size == 1) & (alleles.shift == 0)
            records["context"][~is_lone] = UNKNOWN_BASE
        start = alleles.start + np.int64(self._letters_used)
        self._letters.append(alleles.letters)
        self._letters_used += len(alleles.letters)
        own = {name: getattr(alleles, name) for name in ("kind", "ref_size", "alt_size", "stated")}
        return records | own | {"position": records["position"] + alleles.shift, "start": start}

    def add(self, columns: Columns) -> None:
        self._parts.append(columns)
        self.rows += len(columns["line"])
        self.check_size(self.rows)

    def check_size(self, calls: int) -> None:
        if calls > limits.CALLS:
            problem = f"it holds more than the limit of {limits.CALLS:,} calls. Split it"
            raise InputError(self.file, problem)

    def take(self) -> Columns:
        """The blocks' arrays joined. Each part is released as it goes."""
        parts, self._parts = self._parts, []
        sizes = [len(part["line"]) for part in parts]
        names = {"line", "outcome", "kind"}.union(*parts)
        return {
            name: np.concatenate(
                [
                    part.pop(name) if name in part else _default(name, size)
                    for part, size in zip(parts, sizes, strict=True)
                ]
                or [_default(name, 0)]
            )
            for name in names
        }

    def finish(self, columns: Columns, /, **facts: Any) -> Variants:
        rows = len(columns["line"])
        columns["outcome"] = np.where(
            columns["outcome"], columns["outcome"], _UNUSABLE[columns["kind"]]
        )
        columns.setdefault("sample", np.zeros(rows, np.int32))
        columns["channel"] = _default("channel", rows).copy()
        arrays: Any = {n: columns[n] if n in columns else _default(n, rows) for n in _DEFAULTS}
        return Variants(
            file=self.file,
            records=self.records,
            contigs=list(self.contigs),
            filters=list(self._filters),
            letters=np.concatenate(self._letters),
            **arrays,
            **facts,
        )
