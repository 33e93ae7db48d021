import gzip
import mmap
import struct

import numpy as np
import pytest
from Bio import SeqIO
from hypothesis import given, settings
from hypothesis import strategies as st

from sigatlas.errors import InputError
from sigatlas.reading.fasta import read_fasta
from sigatlas.reference import twobit
from sigatlas.reference.twobit import TwoBit, write_twobit
from tests.support import simulated


def letters(genome, index, flank=0):
    positions = np.arange(1, genome.lengths[index] + 1)
    windows = genome.windows(np.full(len(positions), index), positions, flank=flank)
    return ["".join("ACGTN"[code] for code in window) for window in windows.tolist()]


@pytest.mark.parametrize("one_by_one", [True, False])
@settings(max_examples=30)
@given(
    st.lists(st.text("ACGTNNacgtnR", min_size=1, max_size=60), min_size=1, max_size=4),
    st.integers(1, 30),
)
def test_fasta_to_2bit_agrees_with_biopython(
    tmp_path_factory, monkeypatch, one_by_one, sequences, chunk
):
    sequences = [simulated.bases(0, 4 * mmap.PAGESIZE - 400), *sequences]
    text = "".join(f">s{i} a>b\r\n{s[:7]}\r\n{s[7:]}\n" for i, s in enumerate(sequences)).encode()
    path = tmp_path_factory.mktemp("genome") / "x.2bit"
    with path.open("wb") as out:
        write_twobit(
            read_fasta("x", (text[at : at + chunk] for at in range(0, len(text), chunk))), out
        )
    monkeypatch.setattr(twobit, "_SECTION_BYTES", mmap.PAGESIZE)
    monkeypatch.setattr(twobit, "_BYTES_PER_READ", 0 if one_by_one else 10**9)
    with path.open("rb") as file:
        theirs = {record.id: str(record.seq) for record in SeqIO.parse(file, "twobit")}
    ours = TwoBit(path)
    for index, sequence in enumerate(sequences):
        expected = sequence.upper().replace("R", "N")
        assert theirs[f"s{index}"] == expected
        padded = f"NN{expected}NN"
        assert letters(ours, index, flank=2) == [padded[at : at + 5] for at in range(len(expected))]


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize(("version", "offset"), [(0, "I"), (1, "Q")])
def test_either_byte_order_with_gaps_and_masks(tmp_path, order, version, offset):
    start = 18 + struct.calcsize(offset)
    header = struct.pack(f"{order}IIIIB1s{offset}", 0x1A412743, version, 1, 0, 1, b"c", start)
    record = struct.pack(f"{order}8I", 7, 1, 4, 2, 1, 0, 3, 0) + bytes([0b00011011, 0b00001100])
    (tmp_path / "x").write_bytes(header + record)
    assert "".join(letters(TwoBit(tmp_path / "x"), 0)) == "TCAGNNG"


def test_a_gzipped_2bit_is_added_and_a_cut_one_refused(new_genomes, genomes):
    whole = genomes.store.read(f"genomes/{genomes.find('toy').sha256}.2bit")
    fresh = new_genomes()
    assert (
        fresh.add("copy", simulated.file(gzip.compress(whole))).sha256 == genomes.find("toy").sha256
    )
    for size in (10, 30, len(whole) - 1):
        with pytest.raises(InputError, match="not a whole 2bit"):
            fresh.add("cut", simulated.file(whole[:size]))
    assert [entry.name for entry in fresh.installed()] == ["copy"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("ACGT\n", "neither"),
        (">a\nMEEPQ\n", "not a base"),
        (">a\nA\n>a\nC\n", "repeated"),
        (">a\n", "no sequence"),
    ],
)
def test_a_bad_fasta_is_refused(new_genomes, text, message):
    with pytest.raises(InputError, match=message):
        new_genomes().add("x", simulated.file(text))
