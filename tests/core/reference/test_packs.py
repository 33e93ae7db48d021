import hashlib

import polars as pl
import pytest

from sigatlas.errors import OptionError
from sigatlas.reference import packs
from sigatlas.reference.packs import Pack, PackError, PackFile, Packs, find_pack, known_packs


def test_a_pack_is_installed_whole_and_checked(new_genomes, tmp_path, monkeypatch):
    contents = {"a.tsv": b"first", "b.tsv": b"second"}
    files = [
        PackFile(f"https://publisher.invalid/{name}", len(text), hashlib.sha256(text).hexdigest())
        for name, text in contents.items()
    ]
    pack = Pack("toy", "", "", "", "", files)
    monkeypatch.setattr(packs, "known_packs", lambda: [pack])
    installed, folder = Packs(new_genomes().store, str(tmp_path)), tmp_path / "publisher.invalid"
    folder.mkdir()
    (folder / "a.tsv").write_bytes(b"first")
    with pytest.raises(PackError, match=r"b\.tsv failed: the mirror does not have it"):
        installed.install(pack)
    (folder / "b.tsv").write_bytes(b"altered")
    with pytest.raises(PackError, match="does not match its checksum"):
        installed.install(pack)
    with pytest.raises(PackError, match="sigatlas data install toy"):
        installed.files("toy")

    (folder / "a.tsv").unlink()
    (folder / "b.tsv").write_bytes(b"second")
    installed.install(pack)
    with installed.files("TOY")["b.tsv"].open() as stream:
        assert stream.read() == b"second"


def test_an_unknown_pack():
    with pytest.raises(OptionError, match="signal, pcawg, knockouts"):
        find_pack("tcga")


def test_every_pack_installs_from_its_publishers_files(shared, new_genomes):
    installed = Packs(new_genomes().store, str(shared / "mirror"))
    listing = pl.read_csv(shared / "mirror/PACKS.tsv", separator="\t")
    for pack in known_packs():
        installed.install(pack)
        digests = sorted(file.digest() for file in installed.files(pack.name).values())
        assert digests == sorted(listing.filter(pack=pack.name)["sha256"])
