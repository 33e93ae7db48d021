"""VCF to the variant table, a block of lines at a time."""

from collections.abc import Iterator
from functools import cache
from itertools import chain

import numpy as np
import polars as pl

from sigatlas import limits
from sigatlas.channels import SMALL_CLASSES, SV32
from sigatlas.errors import InputError, listed
from sigatlas.names import split, stem
from sigatlas.options import CatalogueOptions
from sigatlas.reading import genotypes
from sigatlas.reading.alleles import Kind, read_alleles
from sigatlas.reading.genotypes import Calls, read_calls
from sigatlas.reading.receipt import Outcome
from sigatlas.reading.roles import Carriers, among, assign_roles
from sigatlas.reading.table import Rows, Table
from sigatlas.reading.variants import Builder, Columns, Variants, context_codes
from sigatlas.reading.vcf_header import Header, read_header
from sigatlas.reading.vcf_junctions import Junctions

_ROWS_TO_TELL = 500


def read_vcf(file: str, blocks: Iterator[bytes], options: CatalogueOptions) -> Variants:
    header, body = read_header(file, blocks)
    if header.is_of_copy_number:
        problem = "its gains and losses are no rearrangements. Give the caller's table of segments"
        raise InputError(file, problem)
    first = next(body, b"")
    reader = _Reader(file, header, options, first)
    for rows in reader.table.read(chain([first], body)):
        reader.add(rows)
    return reader.finish()


def _is_structural(header: Header, block: bytes) -> bool:
    """Whether most of the first records have a symbolic ALT or a breakend."""
    at = header.index("ALT") or 0
    rows = (line.split(b"\t", at + 1) for line in block[:100_000].split(b"\n", 20)[:20])
    alts = [row[at] for row in rows if len(row) > at]
    return 2 * sum(b"<" in a or b"[" in a or b"]" in a for a in alts if b"," not in a) > len(alts)


class _Reader:
    """Gathers one entry for each ALT allele, and one for each sample that may carry it."""

    def __init__(self, file: str, header: Header, options: CatalogueOptions, top: bytes) -> None:
        self.file, self.header, self.options = file, header, options
        self.builder = Builder(file, keep_filters=options.keep_filters)
        self.calls: list[Calls] = []
        self.call_count, self.has_calls = 0, False
        self.evidence: list[str] = []
        self.junctions: Junctions | None = None
        has_info = None not in (header.index("INFO"), header.index("ID"))
        self.is_structural = has_info and (header.has_mates or _is_structural(header, top))
        if self.is_structural or (has_info and options.type == SV32.id):
            self.junctions = Junctions(self.builder, all_typed=self.is_structural)

        roles = ["chrom", "pos", "ref", "alt", "filter", "format"]
        self.has_context = header.declares("TNC") or b"TNC=" in top[:10_000]
        self.has_info_vaf = header.index("FORMAT") is None and header.declares("VAF|t_alt_count")
        if self.junctions or self.has_context or self.has_info_vaf or header.has_somatic_status:
            roles += ["id", "info"]
        columns = {role: at for role in roles if (at := header.index(role.upper())) is not None}
        first = columns.get("format", len(header.columns)) + 1
        self.samples = [str(at) for at in range(first, len(header.columns))]
        if len(self.samples) > limits.VCF_SAMPLES:
            problem = f"it has over {limits.VCF_SAMPLES:,} sample columns, the limit"
            raise InputError(file, problem, line=header.lines)
        columns |= {role: int(role) for role in self.samples}
        self.table = Table(file, "\t", header.columns, columns, header.lines, is_exact=False)

    @property
    def _names(self) -> list[str]:
        return [self.table.heading(role) for role in self.samples]

    def add(self, rows: Rows) -> None:
        builder = self.builder
        if self.samples and not builder.records:
            self._drop_annotations(rows)
        for role, problem in (
            ("alt", "this line has too few columns"),
            *((role, "this line lacks a sample column") for role in self.samples[-1:]),
        ):
            if rows[role].has_nulls():
                rows.require(rows[role].is_not_null(), problem)
        records = builder.sites(rows)
        if "info" in rows:
            self._read_info(rows["info"], records)
        alleles = read_alleles(rows)
        columns = builder.with_alleles(records, alleles)
        if self.junctions:
            self.junctions.add(rows, alleles, columns)
        if self.samples:
            builder.check_size(self.call_count + len(alleles.record) * len(self.samples))
            calls, filled = read_calls(rows["format"], [rows[s] for s in self.samples], alleles)
            self.calls.append(calls._replace(row=calls.row + np.int32(builder.rows)))
            self.call_count += len(calls.row)
            self.has_calls |= filled
        builder.add(columns)

    def _read_info(self, info: pl.Series, records: Columns) -> None:
        def number(key: str) -> pl.Series:
            return info.str.extract(f"(?:^|;){key}=([^;,]+)").cast(pl.Float32, strict=False)

        if self.header.has_somatic_status:
            is_other = info.str.contains("(?i)(^|;)SS=[^2]").fill_null(False)
            records["outcome"][is_other.to_numpy()] = Outcome.not_somatic
        if self.has_context:
            records["context"] = context_codes(info.str.extract("(?:^|;)TNC=([^;]+)"))
        if self.has_info_vaf:
            reads = number("t_alt_count")
            depth = reads + number("t_ref_count")
            records["vaf"] = number("VAF").fill_null(reads / depth).to_numpy()
            records["depth"] = depth.to_numpy()

    def _drop_annotations(self, rows: Rows) -> None:
        names = self._names
        tumours = among(names, self.header.named["tumour"])
        labelled = tumours | among(names, self.header.named["normal"])
        step = max(1, len(rows) // _ROWS_TO_TELL)
        top = rows.cells.gather_every(step) if step > 1 else rows.cells
        formats, count = top["format"].to_list(), 0
        for place, role in enumerate(self.samples):
            follows = genotypes.follows_format(formats, top[role].to_list())
            if follows is False:
                if place in labelled or (not place and any(f not in (None, ".") for f in formats)):
                    problem = f"the column {listed([names[place]])} does not hold what FORMAT lists"
                    raise InputError(self.file, problem, line=int(rows.line[0]))
                break
            # A column that could be either is an annotation only beside a labelled tumour.
            if follows or place in labelled or not tumours:
                count = place + 1
        if names[count:]:
            self.evidence.append(f"Annotations, not samples: {listed(names[count:])}")
            self.samples = self.samples[:count]

    def finish(self) -> Variants:
        columns = self.builder.take()
        if self.junctions:
            self.junctions.pair(columns)
        classes, lines = self._classes(columns), columns["line"]
        samples: list[str] = []
        unclaimed = lines[:0]
        if self.samples and (found := self._split(columns)):
            samples, calls = found
            is_carried = np.zeros(len(lines), bool)
            is_carried[calls.row] = True
            if len(calls.row) > len(lines) or len(samples) > 1 or not is_carried.all():
                unclaimed = np.setdiff1d(lines[~is_carried], lines[is_carried])
                columns = {name: columns.pop(name)[calls.row] for name in list(columns)}
            columns |= {"sample": calls.column, "vaf": calls.vaf, "depth": calls.depth}
        return self.builder.finish(
            columns,
            format="vcf",
            classes=classes,
            samples=samples or [stem(self.file)],
            names_samples=bool(samples),
            alleles=len(lines),
            unclaimed=unclaimed,
            contig_lengths=self.header.contig_lengths,
            reference_text=self.header.reference_text,
            evidence=[
                f"Format: a VCF{' of rearrangements' * (SV32.id in classes)}",
                *self.evidence,
            ],
            columns=self._names,
        )

    def _classes(self, columns: Columns) -> list[str]:
        sizes = np.bincount(columns["kind"], minlength=len(Kind))
        has_small = bool(sizes[Kind.substitution] + sizes[Kind.indel])
        has_large = bool(sizes[Kind.rearrangement]) or (self.is_structural and not has_small)
        return SMALL_CLASSES * (has_small or not has_large) + [SV32.id] * has_large

    def _split(self, columns: Columns) -> tuple[list[str], Calls] | None:
        """The tumours' names, unless the file's will do, and their calls, if it has any."""
        names, outcome = self._names, columns["outcome"]
        calls = Calls._make(map(np.concatenate, zip(Calls.empty(0), *self.calls, strict=True)))
        self.calls.clear()
        row, column, support = calls[:3]

        @cache
        def carriers() -> Carriers:
            made = ((support & genotypes.AMONG) > 0) & (outcome[row] == 0)
            sharers = np.bincount(row[made], minlength=len(outcome))
            return Carriers(
                np.bincount(column[made], minlength=len(names)),
                np.bincount(column[made & (sharers == 1)[row]], minlength=len(names)),
                total=int(np.count_nonzero(sharers)),
            )

        tumour, normal = split(self.options.tumour), split(self.options.normal)
        roles = assign_roles(self.file, self.header, names, carriers, tumour=tumour, normal=normal)
        self.evidence.insert(0, roles.evidence)
        is_normal, tumour_of = np.zeros(len(names), bool), np.full(len(names), -1, np.int32)
        is_normal[roles.normals], tumour_of[roles.tumours] = True, range(len(roles.tumours))
        inherited = row[is_normal[column] & ((support & genotypes.INHERITED) > 0)]
        outcome[inherited[outcome[inherited] == 0]] = Outcome.in_normal
        alone = len(roles.tumours) == 1
        if alone and not self.has_calls:
            return None
        calls = calls._replace(column=tumour_of[column])
        flag = genotypes.ALONE if alone else genotypes.AMONG
        kept = np.flatnonzero((calls.column >= 0) & ((support & flag) > 0))
        if not alone:
            kept = kept[np.argsort(calls.column[kept], kind="stable")]
        # One of several samples keeps its own name. A pair is known by its file's.
        several = len(names) - len(roles.normals) > 1
        tumours = [names[index] for index in roles.tumours] if several else []
        return tumours, Calls._make(each[kept] for each in calls)
