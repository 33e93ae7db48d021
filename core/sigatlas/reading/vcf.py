"""VCF to the variant table, a block of lines at a time."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import polars as pl

from sigatlas import limits
from sigatlas.errors import InputError, listed
from sigatlas.kernels import Bools, Ints
from sigatlas.names import split, stem, tidy
from sigatlas.options import CatalogueOptions
from sigatlas.reading import genotypes
from sigatlas.reading.genotypes import Support
from sigatlas.reading.receipt import Outcome
from sigatlas.reading.roles import Carriers, among, assign_roles
from sigatlas.reading.variants import Change, Variants, normalise
from sigatlas.reading.vcf_header import Header, read_header
from sigatlas.tables import encode

_PASSING = {"PASS", ".", ""}
_ALTS = re.compile(r",|(?<=[A-Za-z])/(?=[A-Za-z])")  # VarScan writes A/T for A,T.
_ROWS_TO_TELL = 500
_LAST_POSITION = 2**31 - 1


def read_vcf(file: str, blocks: Iterator[bytes], options: CatalogueOptions) -> Variants:
    header, body = read_header(file, blocks)
    reader = _Reader(file, header, options)
    for block in body:
        reader.add(block)
    return reader.finish()


def _joined(parts: list[Ints]) -> Ints:
    """Concatenate and release the parts."""
    whole = np.concatenate(parts) if parts else np.zeros(0, np.int32)
    parts.clear()
    return whole


class _Alleles(NamedTuple):
    """A block's variants, in order: its ALT alleles, or their parts."""

    record: Ints
    number: Ints
    """Its place among the record's alleles, from 1, as in a genotype."""
    code: Ints
    """Its index in `changes`."""
    changes: list[Change]


class _Reader:
    """Gathers one entry for each ALT allele, and one for each sample that may carry it."""

    def __init__(self, file: str, header: Header, options: CatalogueOptions) -> None:
        self.file, self.header, self.options = file, header, options
        self.lines = header.lines
        self.records = self.alleles = self.calls = 0
        self.contigs: dict[str, int] = {}
        self.filters: dict[str, int] = {}
        self.changes: dict[Change, int] = {}
        self.parts: dict[str, list[Ints]] = {
            name: []
            for name in ("line", "contig", "position", "change", "outcome", "row", "column", "bits")
        }
        wanted = ["CHROM", "POS", "REF", "ALT", "FILTER", "FORMAT"]
        wanted += ["INFO"] * header.has_somatic_status
        self.fixed = {name: at for name in wanted if (at := header.index(name)) is not None}
        first = self.fixed.get("FORMAT", len(header.columns)) + 1
        self.samples = list(range(first, len(header.columns)))
        if len(self.samples) > limits.VCF_SAMPLES:
            problem = f"it has over {limits.VCF_SAMPLES:,} sample columns, the limit"
            raise InputError(file, problem, line=header.lines)
        self.has_calls = False
        self.evidence: list[str] = []

    @property
    def _names(self) -> list[str]:
        return [self.header.columns[index] for index in self.samples]

    def add(self, block: bytes) -> None:
        table = self._records(block)
        if table.is_empty():
            return
        if self.samples and not self.records:
            self._drop_annotations(table)
        line = table["line"].to_numpy()
        self._require(line, table["ALT"].is_not_null(), "this line has too few columns")
        for index in self.samples[-1:]:
            self._require(line, table[str(index)].is_not_null(), "this line lacks a sample column")
        position = table["POS"].str.strip_chars().cast(pl.UInt32, strict=False)
        fits = (position <= _LAST_POSITION).fill_null(False)
        self._require(line, fits, "POS must be a whole number, not {}", table["POS"])
        codes, names = encode(table["CHROM"])
        self._require(line, np.array([bool(name) for name in names])[codes], "CHROM is empty")
        contig = np.array([self.contigs.setdefault(n, len(self.contigs)) for n in names], np.int32)

        alleles = self._alleles(table, line)
        record = alleles.record
        self._check_calls(max(self.calls, self.alleles) + len(record) * max(len(self.samples), 1))
        known = [self.changes.setdefault(each, len(self.changes)) for each in alleles.changes]
        columns = {
            "line": line[record],
            "contig": contig[codes][record],
            "position": position.to_numpy()[record],
            "change": np.array(known, np.int32)[alleles.code],
            "outcome": self._verdicts(table)[record],
        }
        if self.samples:
            columns |= self._calls(table, alleles)
        for name, values in columns.items():
            self.parts[name].append(values)
        self.records += len(table)
        self.alleles += len(record)
        self.calls += len(columns.get("row", ()))

    def _check_calls(self, calls: int) -> None:
        if calls > limits.VCF_CALLS:
            problem = f"it holds more than the limit of {limits.VCF_CALLS:,} calls. Split it"
            raise InputError(self.file, problem)

    def _require(
        self, line: Ints, fine: pl.Series | Bools, problem: str, cells: pl.Series | None = None
    ) -> None:
        if not fine.all():
            row = int(np.argmin(np.asarray(fine)))
            if cells is not None:
                problem = problem.format(repr((cells[row] or "")[:40]))
            raise InputError(self.file, problem, line=int(line[row]))

    def _records(self, block: bytes) -> pl.DataFrame:
        """The block's records as text, with their line numbers."""
        block = block.replace(b'"', b"")  # A spreadsheet adds these, and no column we read has any.
        width = max([*self.fixed.values(), *self.samples]) + 1
        first = self.lines + 1
        self.lines += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
        if self.lines > limits.VCF_LINES:
            raise InputError(self.file, f"it has over {limits.VCF_LINES:,} lines, the limit")
        # A cell takes memory even where its line is empty.
        if (self.lines - first) * width > 2 * len(block) + 1_000_000:
            problem = "from here on, most lines are empty or have too few columns"
            raise InputError(self.file, problem, line=first)
        last = block[block.rfind(b"\n") + 1 :]
        if (
            last.strip()
            and last[:1] != b"#"
            and last.count(b"\t") < min(len(self.header.columns), 8) - 1
        ):
            problem = "the file ends in the middle of a record. Copy or download it again"
            raise InputError(self.file, problem, line=self.lines + 1)
        table = (
            pl.scan_csv(
                b"\t" * (width - 1) + b"\n" + block,  # Polars takes the width from the first line.
                has_header=False,
                separator="\t",
                quote_char=None,
                schema=dict.fromkeys(map(str, range(width)), pl.String),
                truncate_ragged_lines=True,
                encoding="utf8-lossy",
            )
            .select(*map(str, self.samples), **{n: str(at) for n, at in self.fixed.items()})
            .collect()[1:]
            .with_row_index("line", first)
        )
        chrom = table["CHROM"]
        if not table["POS"].has_nulls() and not chrom.str.starts_with("#").any():
            return table
        chrom = chrom.fill_null("").str.strip_chars()
        self._require(
            table["line"].to_numpy(),
            chrom.str.to_uppercase() != "#CHROM",
            "a second header starts here. Joined VCFs would merge samples: give them separately",
        )
        blank = (chrom == "") & table["POS"].is_null() & table["ALT"].is_null()
        return table.filter(~blank & ~chrom.str.starts_with("#"))

    def _drop_annotations(self, table: pl.DataFrame) -> None:
        names = self._names
        tumours = among(names, self.header.named("tumour"))
        labelled = tumours | among(names, self.header.named("normal"))
        top = table.gather_every(max(1, len(table) // _ROWS_TO_TELL))
        formats, count = top["FORMAT"].to_list(), 0
        for place, index in enumerate(self.samples):
            follows = genotypes.follows_format(formats, top[str(index)].to_list())
            if follows is False:
                if place in labelled or (
                    not place and not genotypes.is_blank(table["FORMAT"]).all()
                ):
                    problem = f"the column {listed([names[place]])} does not hold what FORMAT lists"
                    raise InputError(self.file, problem, line=table["line"][0])
                break
            # A column that could be either is an annotation only beside a labelled tumour.
            if follows or place in labelled or not tumours:
                count = place + 1
        if names[count:]:
            self.evidence.append(f"Annotations, not samples: {listed(names[count:])}")
            self.samples = self.samples[:count]

    def _alleles(self, table: pl.DataFrame, line: Ints) -> _Alleles:
        pairs = table["REF"].fill_null("") + "\t" + table["ALT"]
        codes, texts = encode(pairs)
        changes: list[Change] = []
        numbers: list[int] = []
        sizes = np.zeros(len(texts), np.int32)
        for index, text in enumerate(texts):
            ref, _, alts = text.partition("\t")
            alleles = _ALTS.split(alts, limits.VCF_ALTS)
            if len(alleles) > limits.VCF_ALTS:
                self._require(line, codes != index, f"over {limits.VCF_ALTS:,} ALTs is the limit")
            found = [normalise(ref.strip(), alt.strip()) for alt in alleles]
            for number, parts in enumerate(found if all(found) else (), 1):
                changes += parts
                numbers += [number] * len(parts)
                sizes[index] += len(parts)
        if not sizes.all():
            shown = pairs.str.replace("\t", ">")
            self._require(line, sizes[codes] > 0, "{} is not a REF and ALT of bases", shown)
        repeats = sizes[codes]
        record = np.repeat(np.arange(len(codes), dtype=np.int32), repeats)
        offset = np.arange(len(record)) - (np.cumsum(repeats) - repeats)[record]
        code = (np.cumsum(sizes) - sizes)[codes][record] + offset
        return _Alleles(record, np.array(numbers)[code], code, changes)

    def _verdicts(self, table: pl.DataFrame) -> Ints:
        """For each record, what its FILTER and INFO say."""
        outcome = np.zeros(len(table), np.int32)
        if "FILTER" in self.fixed and not self.options.keep_filters:
            codes, texts = encode(table["FILTER"])
            verdicts = [
                Outcome.counted
                if text.upper() in _PASSING
                else len(Outcome) + self.filters.setdefault(tidy(text), len(self.filters))
                for text in texts
            ]
            outcome = np.array(verdicts, np.int32)[codes]
        if "INFO" in self.fixed:
            other = table["INFO"].str.contains("(^|;)SS=[^2]").fill_null(False)
            outcome[other.to_numpy()] = Outcome.not_somatic
        return outcome

    def _calls(self, table: pl.DataFrame, alleles: _Alleles) -> dict[str, Ints]:
        """The support that each sample gives each allele, where it gives any."""
        record = alleles.record
        codes, formats = encode(table["FORMAT"])
        layouts = [genotypes.layout_of(keys) for keys in formats]
        kinds = list(dict.fromkeys(layouts))
        kind = np.array([kinds.index(layout) for layout in layouts])[codes][record]
        cells = pl.concat([table[str(index)] for index in self.samples])
        filled = ~genotypes.is_blank(cells).reshape(len(self.samples), -1)
        column, row = np.nonzero(filled[:, record])
        self.has_calls |= bool(len(row))
        bits = np.zeros(len(row), np.uint8)
        group = ((alleles.number - 1) * len(kinds) + kind)[row]
        for index in np.flatnonzero(np.bincount(group)).tolist():
            chosen = np.flatnonzero(group == index)
            rows, layout = row[chosen], kinds[index % len(kinds)]
            calls = {"cell": cells.gather(column[chosen] * len(table) + record[rows])}
            if "AU" in dict(layout):
                for side in ("ref", "alt"):
                    bases = pl.Series([getattr(each, side) for each in alleles.changes])
                    calls[side] = bases.gather(alleles.code[rows])
            bits[chosen] = genotypes.support(pl.DataFrame(calls), layout, index // len(kinds) + 1)
        kept = bits > 0
        return {
            "row": (row[kept] + self.alleles).astype(np.int32),
            "column": column[kept].astype(np.int32),
            "bits": bits[kept],
        }

    def finish(self) -> Variants:
        table = {name: _joined(parts) for name, parts in self.parts.items()}
        changes = list(self.changes)
        samples, sample, rows = self._split(table)
        change = table["change"][rows]
        variants = Variants(
            self.file, samples, self.records, self.alleles,
            list(self.contigs), changes, list(self.filters),
            sample=sample,
            line=table.pop("line")[rows],
            contig=table.pop("contig")[rows],
            position=table.pop("position")[rows] + _per_row(changes, "shift", change),
            change=change,
            outcome=table.pop("outcome")[rows],
            contig_lengths=self.header.contig_lengths,
            reference_text=self.header.reference_text,
            evidence=self.evidence,
            columns=self._names,
        )  # fmt: skip
        unusable = _per_row(changes, "outcome", change)
        np.copyto(variants.outcome, unusable, where=variants.remaining, casting="unsafe")
        return variants

    def _split(self, table: dict[str, Ints]) -> tuple[list[str], Ints, Ints | slice]:
        """The tumours' names, and for each allele that one carries, the tumour and the row."""
        whole_file = [stem(self.file)], np.zeros(self.alleles, np.int32), slice(None)
        if not self.samples:
            return whole_file
        names = self._names
        row, column, bits = table.pop("row"), table.pop("column"), table.pop("bits")
        outcome = table["outcome"]

        @cache
        def carriers() -> Carriers:
            calls = ((bits & Support.AMONG.value) > 0) & (outcome[row] == 0)
            sharers = np.bincount(row[calls], minlength=self.alleles)
            return Carriers(
                np.bincount(column[calls], minlength=len(names)),
                np.bincount(column[calls & (sharers == 1)[row]], minlength=len(names)),
                total=int(np.count_nonzero(sharers)),
            )

        tumour, normal = split(self.options.tumour), split(self.options.normal)
        roles = assign_roles(self.file, self.header, names, carriers, tumour=tumour, normal=normal)
        self.evidence.insert(0, roles.evidence)
        inherited = row[np.isin(column, roles.normals) & ((bits & Support.INHERITED.value) > 0)]
        outcome[inherited[outcome[inherited] == 0]] = Outcome.in_normal
        alone = len(roles.tumours) == 1
        if alone and not self.has_calls:
            return whole_file
        flag = Support.ALONE if alone else Support.AMONG
        carried = np.isin(column, roles.tumours) & ((bits & flag.value) > 0)
        sample = np.searchsorted(roles.tumours, column[carried]).astype(np.int32)
        if alone:
            # One of several samples keeps its own name. A pair is known by its file's.
            several = len(names) - len(roles.normals) > 1
            return [names[roles.tumours[0]]] if several else whole_file[0], sample, row[carried]
        order = np.argsort(sample, kind="stable")
        return [names[index] for index in roles.tumours], sample[order], row[carried][order]


def _per_row(changes: Sequence[Change], field: str, change: Ints) -> Ints:
    return np.array([getattr(each, field) for each in changes], np.uint32)[change]
