"""Data packs: files that are not ours to ship, fetched from their publishers at a pinned hash."""

import json
import tempfile
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

from sigatlas.errors import OptionError, SigAtlasError, listed
from sigatlas.files import InputFile, Progress, no_progress
from sigatlas.paths import SEED_DATA
from sigatlas.storage import FileStore

_FOLDER = "packs"


class PackError(SigAtlasError):
    """A pack that is not installed, or cannot be fetched."""


@dataclass(frozen=True)
class PackFile:
    url: str
    size: int
    sha256: str

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]


@dataclass(frozen=True)
class Pack:
    name: str
    title: str
    contents: str
    citation: str
    licence: str
    files: list[PackFile]

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files)


@cache
def known_packs() -> list[Pack]:
    return [
        Pack(**each | {"files": [PackFile(**file) for file in each["files"]]})
        for each in json.loads((SEED_DATA / "packs.json").read_bytes())
    ]


def find_pack(name: str) -> Pack:
    for pack in known_packs():
        if pack.name == name.strip().lower():
            return pack
    known = ", ".join(pack.name for pack in known_packs())
    raise OptionError(f"there is no pack {listed([name])}. The packs are {known}")


@dataclass(frozen=True)
class Packs:
    """Each file lies in the store under its hash. A pack is installed once all of them do."""

    store: FileStore
    mirror: str | None = None

    def _missing(self, pack: Pack) -> list[PackFile]:
        stored = set(self.store.names(_FOLDER))
        return [file for file in pack.files if file.sha256 not in stored]

    def installed(self) -> frozenset[str]:
        stored = set(self.store.names(_FOLDER))
        whole = (pack for pack in known_packs() if all(f.sha256 in stored for f in pack.files))
        return frozenset(pack.name for pack in whole)

    def files(self, name: str) -> dict[str, InputFile]:
        """An installed pack's files, by their publisher's names for them."""
        pack = find_pack(name)
        if pack.name not in self.installed():
            raise PackError(
                f"the {pack.name} pack is not installed. Run: sigatlas data install {pack.name}"
            )
        return {
            file.name: InputFile(
                file.name, file.size, partial(self.store.open, f"{_FOLDER}/{file.sha256}")
            )
            for file in pack.files
        }

    def install(self, pack: Pack, *, progress: Progress = no_progress) -> None:
        """Fetch whichever of its files are missing."""
        from sigatlas.reference.downloads import DownloadError, download, locate  # slow to import

        missing = self._missing(pack)
        with tempfile.TemporaryDirectory() as scratch:
            for done, file in enumerate(missing):
                progress(done / len(missing), f"Downloading {file.name}")
                path, source = Path(scratch, file.sha256), locate(file.url, self.mirror)
                try:
                    download(source, path, what=file.name, progress=no_progress)
                    if InputFile.at(path).digest() != file.sha256:
                        raise DownloadError("the file does not match its checksum")
                except DownloadError as error:
                    raise PackError(
                        f"downloading {file.url} failed: {error}. On a closed network, set "
                        "SIGATLAS_MIRROR to a folder that holds the files as <host>/<path>"
                    ) from None
                with path.open("rb") as stream:
                    self.store.write(f"{_FOLDER}/{file.sha256}", stream)
