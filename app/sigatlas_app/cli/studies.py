"""`sigatlas study`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from sigatlas.analysis.kinds import STUDY_KINDS
from sigatlas.errors import OptionError, listed
from sigatlas.files import DATA
from sigatlas_app.cli.analyses import command
from sigatlas_app.cli.folders import check_folder, write_files

app = typer.Typer(
    help="Signatures along the genome, over a tumour's history, and against any trait.",
    no_args_is_help=True,
)
for _name, _kind in STUDY_KINDS.items():
    app.command(_name, help=_kind.summary)(command(_kind))


@app.command()
def example(
    kind: Annotated[str, typer.Argument(help=", ".join(STUDY_KINDS))],
    out: Annotated[Path, typer.Option(help="The folder for the example's files.", metavar="DIR")],
) -> None:
    """Write a study's simulated example, and print the command that runs it."""
    from sigatlas.reference.examples import EXAMPLES
    from sigatlas.studies.simulating import genome_file

    if kind.lower() not in STUDY_KINDS:
        raise OptionError(f"there is no study {listed([kind])}. Choose {', '.join(STUDY_KINDS)}")
    check_folder(out)
    found = EXAMPLES[f"study-{kind.lower()}"]
    files, options = found.inputs(), dict(found.options)
    if options.pop("genome", None):
        files.append(genome_file())
    contents = {file.name: file.open().read() for file in files}
    write_files(contents, out, [out / name for name in contents if (out / name).exists()])
    words = [
        "sigatlas",
        "study",
        kind.lower(),
        *(str(out / f.name) for f in files if f.role == DATA),
    ]
    flags = [(file.role, str(out / file.name)) for file in files if file.role != DATA]
    for name, value in (*flags, *options.items(), ("out", str(out / "results"))):
        words += [f"--{name.replace('_', '-')}", value]
    print(shlex.join(words))
