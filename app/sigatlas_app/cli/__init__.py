"""The `sigatlas` command. Each command imports what it needs when it runs, so help is quick."""

import atexit
import gc
import os
import sys

import typer

from sigatlas.analysis.kinds import CATALOGUE, EXTRACT, FIT, HRDETECT
from sigatlas.errors import SigAtlasError
from sigatlas_app.cli import (
    analyses,
    atlas,
    backups,
    genomes,
    packs,
    results,
    servers,
    signet,
    studies,
)

app = typer.Typer(
    help="Mutational signatures in cancer: fit them to tumours, or serve the site.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for _kind in (FIT, CATALOGUE, HRDETECT, EXTRACT):
    app.command(_kind.name, help=_kind.summary)(analyses.command(_kind))
for _command in (
    results.report,
    results.replay,
    servers.serve,
    servers.migrate,
    servers.web,
    servers.worker,
    backups.backup,
    backups.restore,
):
    app.command()(_command)
app.add_typer(studies.app, name="study")
app.add_typer(signet.app, name="signet")
app.add_typer(atlas.app, name="atlas")
app.add_typer(genomes.app, name="genome")
app.add_typer(packs.app, name="data")


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"sigatlas {version('sigatlas')}")
        raise typer.Exit


@app.callback()
def _root(
    version: bool = typer.Option(
        False, "--version", callback=_show_version, help="Show the version."
    ),
) -> None:
    pass


def main() -> None:
    # Our matrices are small, and the cores are shared out by sample.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports make a million objects that live to the end. Searching them took a fifth of a fit.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    try:
        app(prog_name="sigatlas")
    except (SigAtlasError, OSError) as error:
        sys.exit(f"error: {error}")
