"""A VCF as it was, with one more INFO field."""

import re
import struct
from collections.abc import Iterable, Iterator

from isal import isal_zlib

from sigatlas.files import InputFile
from sigatlas.reading.streams import BGZF_END, line_blocks

_COLUMNS = [b"#CHROM", b"POS", b"ID", b"REF", b"ALT", b"QUAL", b"FILTER", b"INFO"]
_BLOCK = 0xFF00


def bgzip(texts: Iterable[bytes]) -> bytes:
    """Gzip in blocks, which tabix can index (SAM specification, section 4.1)."""
    blocks = []
    for text in texts:
        for start in range(0, len(text), _BLOCK):
            part = text[start : start + _BLOCK]
            packed = isal_zlib.compress(part, 1, wbits=-15)
            size, check = struct.pack("<H", len(packed) + 25), isal_zlib.crc32(part)
            blocks += [BGZF_END[:16], size, packed, struct.pack("<II", check, len(part))]
    return b"".join([*blocks, BGZF_END])


def _cells(line: bytes) -> list[bytes]:
    return line.split(b"\t", 8) if b"\t" in line else line.split()


def annotated(
    file: InputFile, field: str, about: str, values: Iterator[tuple[int, str]]
) -> Iterator[bytes]:
    """`values` are by line number, in order. What an earlier run wrote in that field is dropped."""
    key = field.encode()
    declaration = b'##INFO=<ID=%b,Number=.,Type=String,Description="%b">' % (key, about.encode())
    earlier = re.compile(rb"(^|;)%b=[^;]*" % key)
    number, (wanted, value), in_header = 0, next(values, (0, "")), True
    for block in line_blocks(file):
        out: list[bytes] = []
        for line in block.removesuffix(b"\n").split(b"\n"):
            number, line = number + 1, line.rstrip(b"\r")
            if not line.strip() or line.startswith(b"##INFO=<ID=%b," % key):
                continue
            if in_header and not out and not line.startswith(b"##fileformat"):
                out.append(b"##fileformat=VCFv4.2")
            if line.startswith(b"#") and line[:6].upper() != b"#CHROM":
                out += [line] * line.startswith(b"##")
                continue
            cells = _cells(line)
            if in_header:
                is_heading, in_header = cells[0].upper().lstrip(b"#") == b"CHROM", False
                out += [declaration, b"\t".join(_COLUMNS + cells[8:] * is_heading)]
                if is_heading:
                    continue
            cells += [b"."] * (8 - len(cells))
            if key in cells[7]:
                cells[7] = earlier.sub(b"", cells[7]).lstrip(b";") or b"."
            if number == wanted:
                before = cells[7] + b";" if cells[7] not in (b".", b"") else b""
                cells[7] = b"%b%b=%b" % (before, key, value.encode())
                wanted, value = next(values, (0, ""))
            out.append(b"\t".join(cells))
        yield b"\n".join([*out, b""])
