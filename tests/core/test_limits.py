import gzip
import re
import sys

import pytest

from sigatlas import limits
from sigatlas.errors import InputError
from sigatlas.reading.archives import members
from sigatlas.reading.streams import line_blocks
from sigatlas_app.store.analyses import MAX_ACTIVE
from tests.support import bombs, simulated

REASONS = {
    "gzip, an endless line": "a line is longer than",
    "gzip, an endless record": "a line is longer than",
    "gzip, an endless header": "no '#CHROM",
    "text, an endless header row": "far fewer cells",
    "text, endless contigs on a line": "must be a whole number",
    "text, endless spaces after CHROM": "no '#CHROM",
    "zip, of bzip2": "not compressed by Deflate",
    "zip, an endless directory": "its list of files",
    "tar.gz, an endless name": "its list of files",
    "tar.gz, an endless header": "its list of files",
    "xlsx": "more than the limit of 1,024 MB",
    "xlsx, that understates its size": "damaged",
    "xlsx, a far cell": "a sheet spans over",
    "xlsx, one text in every cell": "too much memory",
}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux caps a process's memory")
def test_every_bomb_is_refused_under_a_memory_cap():
    for (name, role), found in zip(bombs.CASES, bombs.under_cap(bombs.CASES), strict=True):
        assert REASONS.get(name, "expands over 250-fold") in found["error"], (name, role)


@pytest.mark.parametrize(
    "pack",
    [
        gzip.compress,
        lambda text: simulated.zipped({"a": gzip.compress(text)}),
        lambda text: simulated.tarred({"a": text}, "xz"),
    ],
    ids=["gzip", "zip", "tar"],
)
def test_only_the_ratio_decides_once_a_file_is_large(monkeypatch, pack):
    def expanded(text):
        file = simulated.file(pack(text))
        return b"".join(block for each, _ in members(file) for block in line_blocks(each))

    monkeypatch.setattr(limits, "FREE_EXPANSION_BYTES", 1_000)
    calls = simulated.vcf([simulated.record(at) for at in range(1, 3_000)]).encode()
    assert expanded(calls) == calls
    with pytest.raises(InputError, match="expands over 250-fold"):
        expanded(b"a line\n" * 100_000)


def test_every_limit_is_stated(pytestconfig):
    text = (pytestconfig.rootpath / "docs/privacy.md").read_text()
    values = vars(limits) | {"MAX_ACTIVE": MAX_ACTIVE}
    for name, value in ((name, value) for name, value in values.items() if name.isupper()):
        shown = f"{value:,}"
        if name.endswith("BYTES"):
            shown = f"{value >> 30} GB" if value >> 30 else f"{value >> 20} MB"
        assert re.search(rf" {shown}(?!,?\d)", text), name
