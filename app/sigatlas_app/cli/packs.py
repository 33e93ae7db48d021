"""`sigatlas data`."""

from typing import Annotated

import typer

from sigatlas_app.cli.progress import progress_bar

app = typer.Typer(help="Install and list data packs.", no_args_is_help=True)


@app.command()
def install(name: Annotated[str, typer.Argument(metavar="PACK", help="Such as pcawg.")]) -> None:
    """Download a pack from its publisher, and show its licence."""
    from sigatlas.reference.packs import find_pack
    from sigatlas_app.settings import load_settings

    pack, settings = find_pack(name), load_settings()
    print(f"Licence: {pack.licence}\nCite: {pack.citation}", flush=True)
    settings.make_home()
    with progress_bar() as progress:
        settings.packs().install(pack, progress=progress)
    print(f"Installed {pack.name}: {len(pack.files)} files")


@app.command("list")
def list_packs() -> None:
    """Show the packs, and which are installed."""
    from sigatlas.reference.packs import known_packs
    from sigatlas_app.settings import load_settings

    installed = load_settings().packs().installed()
    for pack in known_packs():
        state = "installed" if pack.name in installed else "not installed"
        print(f"{pack.name:<12}{state:<16}{pack.contents}")
