"""What a VCF's header says: its columns, its genome, and which samples are tumours."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

from sigatlas import limits
from sigatlas.errors import InputError, listed
from sigatlas.names import tidy

_COLUMN_LINE = re.compile(rb'^[ "]*#? ?CHROM[ "]{0,9}[\t ,;]+"?POS\b.*\n?', re.I | re.M)
_META_LINE = re.compile(rb"##(fileformat=VCF|contig=<|INFO=<)", re.I)
# A MAF or a BEDPE may keep the comments of the VCF that it was made from.
_OTHER_HEADER = re.compile(rb"\n(Hugo_Symbol\t|#? ?(chr(om)?1|CHROM_A)\tstart|#? ?CHROM_A\t)")
_USUAL_NAMES = {"tumour": ["TUMOR", "TUMOUR"], "normal": ["NORMAL"]}
_SAMPLE_ROLES = {
    "tumour": [r"##tumou?r_sample=([^\t\r\n]+)", r"##PEDIGREE=<[^\n]*Derived=([^,>]+)"],
    "normal": [
        r"##normal_sample=([^\t\r\n]+)",
        r"##PEDIGREE=<[^\n]*Original=([^,>]+)",
        r"##SAMPLE=<ID=([^,>\n]+),[^\n]*Genomes=Germline[,>]",
    ],
}


@dataclass(frozen=True)
class Header:
    meta: str
    """The text above the column names."""
    columns: list[str]
    lines: int

    def index(self, name: str) -> int | None:
        """Where one of the nine fixed columns stands."""
        fixed = [column.upper() for column in self.columns[:9]]
        return fixed.index(name) if name in fixed else None

    @cached_property
    def named(self) -> dict[str, set[str]]:
        """The names that stand for a `tumour` and for a `normal` in this file."""
        lines = "\n".join(re.findall(r'\n"?(##[TtNnPpSs].*)', f"\n{self.meta}"))
        found = {role: set(names) for role, names in _USUAL_NAMES.items()}
        for role, patterns in _SAMPLE_ROLES.items():
            for each in patterns:
                found[role] |= {n.strip(' "') for n in re.findall(f"^{each}", lines, re.I | re.M)}
        return found

    def declares(self, keys: str) -> bool:
        """Whether an INFO key matches this pattern."""
        return bool(re.search(f"##INFO=<ID=({keys}),", self.meta))

    @property
    def has_mates(self) -> bool:
        """Whether it is from a caller of rearrangements."""
        return self.declares("MATEID|PARID|CHR2")

    @property
    def is_of_copy_number(self) -> bool:
        return bool(re.search("##source=(CNVkit|Canvas|DRAGEN_CNV)", self.meta, re.I))

    @property
    def contig_lengths(self) -> dict[str, int]:
        """Of the contigs with short names, as chromosomes have. Others may be thousands."""
        fields = r"(?=[^\n]*?\bID=([^,>]{1,12})[,>])[^\n]*?\blength=(\d{1,12})"
        found = re.findall(f'\n[ "]*##contig=<{fields}', f"\n{self.meta}", re.I)
        return {name: int(length) for name, length in found}

    @property
    def reference_text(self) -> str:
        files = re.findall(r"##(?:reference|assembly)=([^\n]*)", self.meta, re.I)
        assemblies = re.findall(r"[<,]assembly=([^,>\n]*)", self.meta, re.I)
        return " ".join(dict.fromkeys(files + assemblies))

    @cached_property
    def has_somatic_status(self) -> bool:
        """VarScan passes germline and LOH calls too, and marks somatic ones with SS=2."""
        pattern = r'^"?##(INFO=<ID=SS,[^\n]*somatic|source=VarScan)'
        return bool(re.search(pattern, self.meta, re.I | re.M))


def is_vcf(first_block: bytes) -> bool:
    """A table may start with CHROM and POS too. It then has a sample column, or no INFO."""
    top = first_block[: 1 << 16]
    if _META_LINE.search(top):
        return not _OTHER_HEADER.search(top)
    match = _COLUMN_LINE.search(top)
    columns = match[0].upper() if match else b""
    return b"FORMAT" in columns or (b"INFO" in columns and b"SAMPLE" not in columns)


def read_header(file: str, blocks: Iterator[bytes]) -> tuple[Header, Iterator[bytes]]:
    """The header, and the blocks below it."""
    above = b""
    for block in blocks:
        if match := _COLUMN_LINE.search(block):
            break
        above += block
        if len(above) > limits.VCF_HEADER_BYTES:
            break
    else:
        match = None
    if not match:
        problem = "this VCF has no '#CHROM POS ID REF ALT' line. Put it back above the records"
        raise InputError(file, problem)
    above += block[: match.start()]
    line = above.count(b"\n") + 1
    if record := re.search(rb"^[^#\"\s]+\t\d+\t", above, re.M):
        problem = "a record stands above the #CHROM line. Move the header to the top"
        raise InputError(file, problem, line=above.count(b"\n", 0, record.start()) + 1)
    names = match[0].decode(errors="replace").rstrip().split("\t")
    if len(names) == 1:
        problem = "a VCF's columns must be separated by tabs, and these are not"
        raise InputError(file, problem, line=line)
    columns = ["CHROM", *(tidy(name).strip('"') for name in names[1:])]
    header = Header(above.decode(errors="replace"), columns, line)
    if missing := [name for name in ("POS", "REF", "ALT") if header.index(name) is None]:
        raise InputError(file, f"the column {listed(missing)} is missing", line=line)
    return header, chain([block[match.end() :]], blocks)
