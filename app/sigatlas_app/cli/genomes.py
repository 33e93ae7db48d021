"""`sigatlas genome`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sigatlas.files import InputFile
from sigatlas_app.cli.progress import progress_bar

if TYPE_CHECKING:
    from sigatlas.reference.genomes import Genomes

app = typer.Typer(help="Install and list reference genomes.", no_args_is_help=True)


def _genomes() -> "Genomes":
    from sigatlas_app.settings import load_settings

    settings = load_settings()
    settings.make_home()
    return settings.genomes()


@app.command()
def add(
    name: Annotated[str, typer.Argument(help="A standard build, or a name of your own.")],
    file: Annotated[Path, typer.Argument(help="FASTA or 2bit, plain or gzipped.")],
) -> None:
    """Install a genome from a file."""
    with progress_bar() as progress:
        entry = _genomes().add(name, InputFile.at(file), progress=progress)
    print(f"Added {entry.name}: {entry.bases:,} bases")


@app.command()
def install(name: Annotated[str, typer.Argument(help="A build, such as GRCh38.")]) -> None:
    """Download a standard build from UCSC."""
    with progress_bar() as progress:
        entry = _genomes().install(name, progress=progress)
    print(f"Installed {entry.name}: {entry.bases:,} bases")


@app.command("list")
def list_genomes() -> None:
    """Show the standard builds and the added genomes."""
    for genome in _genomes().available():
        state = f"installed, {genome.bases:,} bases" if genome.installed else "not installed"
        print(f"{genome.name:<16}{state}")
