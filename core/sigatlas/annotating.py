"""A VCF as it was, with one more INFO field."""

import re
import struct
from collections.abc import Iterable, Iterator

from isal import isal_zlib

from sigatlas.files import InputFile
from sigatlas.reading.streams import BGZF_END, line_blocks
from sigatlas.reading.vcf_header import read_header

_COLUMNS = ["CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO"]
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


def annotated(
    file: InputFile, field: str, about: str, values: Iterator[tuple[int, str]]
) -> Iterator[bytes]:
    """`values` are by line number, in order. What an earlier run wrote in that field is dropped,
    and a fixed column that the file lacks is added."""
    header, blocks = read_header(file.name, line_blocks(file))
    places = [header.index(name) for name in _COLUMNS]
    after = 1 + max(place or 0 for place in places)
    lines = (line.rstrip() for line in header.meta.split("\n"))
    meta = [line for line in lines if line.startswith("##") and f"<ID={field}," not in line]
    meta = ["##fileformat=VCFv4.2"] * (not "".join(meta[:1]).startswith("##fileformat")) + meta
    meta.append(f'##INFO=<ID={field},Number=.,Type=String,Description="{about}">')
    yield "\n".join([*meta, "#" + "\t".join(_COLUMNS + header.columns[after:]), ""]).encode()

    key, number, (wanted, value) = field.encode(), header.lines, next(values, (0, ""))
    earlier, is_usual = re.compile(rb"(^|;)%b=[^;]*" % key), places == list(range(8))
    for block in filter(None, blocks):
        out = []
        for line in block.removesuffix(b"\n").split(b"\n"):
            number += 1
            if not line.strip() or line.startswith(b"#"):
                continue
            cells = line.rstrip(b"\r").split(b"\t", after)
            if not is_usual or len(cells) < after:
                own = [b"." if at is None or at >= len(cells) else cells[at] for at in places]
                cells = own + cells[after:]
            info = cells[7].strip(b'"')
            if key in info:
                info = earlier.sub(b"", info).lstrip(b";")
            if number == wanted:
                info = b"%b%b=%b" % ((info + b";") * (info not in (b".", b"")), key, value.encode())
                wanted, value = next(values, (0, ""))
            cells[7] = info or b"."
            out.append(b"\t".join(cells))
        yield b"\n".join([*out, b""])
