"""Installed genomes: 2bit files in the file store, under their content hash.

Each name is a small file beside them, so the CLI finds a server's genomes without its database.
"""

import io
import json
import re
import tempfile
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from functools import cached_property, lru_cache
from itertools import chain
from pathlib import Path

from filelock import FileLock, Timeout

from sigatlas import limits
from sigatlas.errors import GenomeError, InputError, OptionError, listed
from sigatlas.files import InputFile, Progress, no_progress
from sigatlas.reading.fasta import read_fasta
from sigatlas.reading.streams import chunks
from sigatlas.reference.builds import (
    BUILDS,
    NUMBERED,
    Build,
    Installed,
    build_named,
    build_with_lengths,
    contig_key,
)
from sigatlas.reference.twobit import MAGIC_BYTES, TwoBit, write_twobit
from sigatlas.storage import FileStore

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,63}")
_NAMES = "genomes/names"


@dataclass(frozen=True)
class Genome:
    entry: Installed
    sequence: TwoBit

    @property
    def name(self) -> str:
        return self.entry.name

    @cached_property
    def contigs(self) -> dict[str, int]:
        """Each sequence's index, by its `contig_key`."""
        contigs = {contig_key(name): index for index, name in enumerate(self.sequence.names)}
        numbered = {number: contigs.get(letter) for number, letter in NUMBERED.items()}
        return {key: index for key, index in numbered.items() if index is not None} | contigs


@dataclass(frozen=True)
class Availability:
    name: str
    standard: bool
    """Whether it is a build that can be downloaded and detected."""
    installed: bool
    bases: int | None


@lru_cache(maxsize=8)
def _opened(entry: Installed, path: Path) -> Genome:
    return Genome(entry, TwoBit(path))


def standard_name(name: str) -> str:
    build = build_named(name)
    return build.name if build else name


def check_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        raise OptionError(
            "a genome's name is up to 64 letters, digits, dots, dashes or underscores"
        )


@dataclass
class Genomes:
    store: FileStore
    mirror: str | None = None
    pinned: dict[str, Installed] = field(default_factory=dict)
    """Names that keep their meaning here, even if they are added again meanwhile."""
    before_download: Callable[[], None] = lambda: None
    _attached: dict[Installed, Path] = field(default_factory=dict, init=False)

    def installed(self) -> list[Installed]:
        names = [name for name in self.store.names(_NAMES) if name.endswith(".json")]
        return [entry for name in names if (entry := self.find(name.removesuffix(".json")))]

    def available(self) -> list[Availability]:
        """The standard builds, installed or not, and then the added genomes."""
        bases = {entry.name: entry.bases for entry in self.installed()}
        standard = [build.name for build in BUILDS]
        return [
            Availability(name, name in standard, name in bases, bases.get(name))
            for name in dict.fromkeys([*standard, *bases])
        ]

    def choices(self) -> str:
        return ", ".join(genome.name for genome in self.available())

    def find(self, name: str) -> Installed | None:
        key = standard_name(name).lower()
        if key not in self.pinned and _NAME.fullmatch(key):
            try:
                self.pinned[key] = Installed(**json.loads(self.store.read(f"{_NAMES}/{key}.json")))
            except FileNotFoundError:
                return None
        return self.pinned.get(key)

    def check_known(self, name: str) -> None:
        if not build_named(name) and not self.find(name):
            raise OptionError(
                f"there is no genome {listed([name])}. Choose {self.choices()}, "
                "or add it with: sigatlas genome add NAME FILE"
            )

    def open(self, name: str, *, progress: Progress = no_progress) -> Genome:
        """An installed genome. A standard build is downloaded first if it is missing."""
        entry = self.find(name) or self.install(name, progress=progress)
        path = self._attached.get(entry) or self.store.local_copy(f"genomes/{entry.sha256}.2bit")
        return _opened(entry, path)

    def attach(self, path: Path, scratch: Path, *, progress: Progress = no_progress) -> Installed:
        """Use a file as a genome without installing it. A FASTA is converted into `scratch`."""
        file = InputFile.at(path)
        with file.open() as stream:
            is_twobit = stream.read(4) in MAGIC_BYTES
        if not is_twobit:
            path = scratch / "genome.2bit"
            _convert(file, path, progress)
        entry = _describe(file.name, path, file.name)
        self.pinned[standard_name(file.name).lower()], self._attached[entry] = entry, path
        return entry

    def add(self, name: str, file: InputFile, *, progress: Progress = no_progress) -> Installed:
        """Install a FASTA or 2bit file, plain or gzipped, in place of any genome of that name."""
        check_name(name)
        self.store.cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.store.cache) as folder:
            path = Path(folder, "genome.2bit")
            _convert(file, path, progress)
            return self._register(standard_name(name), path, file.name)

    def _register(self, name: str, path: Path, source: str) -> Installed:
        entry = _describe(name, path, source)
        if build_named(name) and entry.build != name:
            raise InputError(
                source,
                f"by the length of its chromosome 1, this is {entry.build or 'no standard build'} "
                f"and not {name}. Add a partial or other genome under a name of your own",
            )
        with path.open("rb") as file:
            self.store.write(f"genomes/{entry.sha256}.2bit", file)
        record = io.BytesIO(json.dumps(asdict(entry)).encode())
        self.store.write(f"{_NAMES}/{name.lower()}.json", record)
        self.pinned[name.lower()] = entry
        return entry

    def install(self, name: str, *, progress: Progress = no_progress) -> Installed:
        """Download a standard build from UCSC or the mirror, unless it is installed."""
        build = build_named(name)
        if build is None:
            known = ", ".join(each.name for each in BUILDS)
            raise OptionError(
                f"{listed([name])} is not a build that can be downloaded ({known}). "
                "Add it from a file with: sigatlas genome add NAME FILE"
            )
        if entry := self.find(name):
            return entry
        self.before_download()
        folder = self.store.cache / "downloads"
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / f"{build.ucsc}.lock")
        while True:
            try:
                with lock.acquire(timeout=0.5):
                    return self.find(name) or self._download(build, folder, progress)
            except Timeout:
                progress(0, f"Waiting for another job's download of {build.name}")

    def _download(self, build: Build, folder: Path, progress: Progress) -> Installed:
        from sigatlas.reference.downloads import DownloadError, download, locate  # slow to import

        path, sums = folder / f"{build.ucsc}.2bit", folder / f"{build.ucsc}.md5"
        sums_url = f"{build.url.rpartition('/')[0]}/md5sum.txt"
        try:
            sums.unlink(missing_ok=True)
            download(locate(sums_url, self.mirror), sums, what="checksums", progress=no_progress)
            listing = sums.read_text(errors="replace")
            expected = re.search(rf"^(\w{{32}})\s+\*?(\./)?{path.name}\s*$", listing, re.M)
            if not expected:
                raise DownloadError(f"md5sum.txt does not list {path.name}")
            download(locate(build.url, self.mirror), path, what=build.name, progress=progress)
            progress(1, f"Checking {build.name}")
            try:
                if InputFile.at(path).digest("md5") != expected[1].lower():
                    raise DownloadError("the file does not match its checksum")
                entry = self._register(build.name, path, path.name)
            except (DownloadError, InputError):
                path.unlink()
                raise
        except (DownloadError, InputError) as error:
            raise GenomeError(
                f"{build.name} is not installed, and downloading it failed: {error}. Fetch "
                f"{build.url} or a FASTA file, and run: sigatlas genome add {build.name} FILE"
            ) from None
        path.unlink()
        return entry


def _convert(file: InputFile, path: Path, progress: Progress) -> None:
    content = chunks(file, most=limits.GENOME_BYTES, progress=progress)
    first = next(content, b"")
    with path.open("wb") as out:
        if first.startswith(MAGIC_BYTES):
            out.writelines(chain([first], content))
        else:
            write_twobit(read_fasta(file.name, chain([first], content)), out)


def _describe(name: str, path: Path, source: str) -> Installed:
    try:
        sequence = TwoBit(path)
    except ValueError as error:
        raise InputError(source, f"this is not a whole 2bit file: {error}") from None
    if not sequence.lengths.any():
        raise InputError(source, "it holds no sequence")
    lengths = dict(zip(sequence.names, sequence.lengths.tolist(), strict=True))
    build = build_with_lengths({n: size for n, size in lengths.items() if contig_key(n) == "1"})
    digest = InputFile.at(path).digest()
    return Installed(name, digest, sum(lengths.values()), build.name if build else None)
