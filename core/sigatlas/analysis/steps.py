"""What a step sees, and what it returns.

A step is a function of its job and its chunk's number. It keeps no state, so running it again,
on any machine, gives the same bytes.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from sigatlas.errors import OptionError, listed
from sigatlas.files import DATA, InputFile, Progress, no_progress
from sigatlas.options import Options
from sigatlas.reference.genomes import Genomes
from sigatlas.reference.packs import Packs
from sigatlas.signatures import SignatureSource

_O = TypeVar("_O", bound=Options, covariant=True)
_MOST_CHUNKS = 1_000


@dataclass(frozen=True)
class Plan:
    """How a stage is to be run."""

    chunks: int = 1
    large: bool = False
    """Whether it may take more than a second or two. Small steps never wait behind large ones."""
    holds_gil: bool = False
    """Whether its steps spend their time in Python, so that threads would only take turns."""
    worth_saving: bool = False
    """Whether the command line keeps each step's output on disk, to resume from."""


def chunk_size(samples: int, per_second: int) -> int:
    """About a second's work, unless that would make too many steps."""
    return max(per_second, -(-samples // _MOST_CHUNKS))


@dataclass(frozen=True)
class Output:
    files: Mapping[str, bytes]
    next: Plan | None = None
    """The next stage's plan, on which all steps of a stage must agree. By default it is one
    step, as large as this one."""
    aside: Mapping[str, bytes] = field(default_factory=dict)
    """What a server keeps beside a last step's result files, for its pages."""


def _nothing_yet(stage: str, name: str) -> list[bytes]:
    return []


@dataclass(frozen=True)
class Job(Generic[_O]):
    options: _O
    inputs: Sequence[InputFile]
    genomes: Genomes
    signatures: SignatureSource
    load: Callable[[str, str], Sequence[bytes]] = _nothing_yet
    """Given a stage and a file name, that file from each of the stage's chunks, in order."""
    progress: Progress = no_progress

    @property
    def packs(self) -> Packs:
        return Packs(self.genomes.store, self.genomes.mirror)

    def files(self, role: str = DATA) -> list[InputFile]:
        return [file for file in self.inputs if file.role == role]

    def option_file(self, option: str) -> InputFile | None:
        return next(iter(self.files(option)), None)

    def required_file(self, option: str) -> InputFile | None:
        """For an option that takes only a file. None means that it was left out."""
        file, name = self.option_file(option), getattr(self.options, option)
        if name and not file:
            raise OptionError(f"{option}: {listed([name])} is not a file")
        return file
