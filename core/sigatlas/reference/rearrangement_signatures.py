"""Signal's rearrangement signatures of 2020, from the `signal` pack."""

from dataclasses import replace

from sigatlas.reading.grid import rows
from sigatlas.reading.matrix_values import read_signatures
from sigatlas.reference.packs import Packs, find_pack
from sigatlas.signatures import SetInfo, Signature, SignatureSet

PACK = "signal"


def signal_rearrangements(packs: Packs) -> tuple[SignatureSet, SignatureSet] | None:
    """The organ-specific set and the reference set, if the pack is installed."""
    pack = find_pack(PACK)
    if not packs.is_installed(pack):
        return None
    files = packs.files(PACK)
    by_organ = read_signatures(files["2019_01_10_all_PCAWG_sigs_rearr.tsv"])
    reference = read_signatures(files["RefSigv1_Rearr.tsv"])
    matrix = files["2019_01_10_ConversionMatrix_rearr.tsv"]
    with matrix.open() as stream:
        header, *body = (cells for _, cells in rows(matrix, stream.read().decode(), "\t"))
    shares = {
        name: {key: float(cell) for key, cell in zip(header, cells, strict=True) if float(cell)}
        for name, *cells in body
    }
    # A name there is like "Breast_G (RefSig R3)".
    members = [Signature(n.split()[0], n.rpartition("_")[0], shares[n]) for n in by_organ.names]

    def info(set_id: str, title: str) -> SetInfo:
        return SetInfo(set_id, title, ["sv32"], pack.citation, pack.licence)

    return (
        replace(
            by_organ, info=info("signal-2020", "Signal organ-specific (2020)"), members=members
        ),
        replace(reference, info=info("refsig-2020", "Signal reference (2020)")),
    )
