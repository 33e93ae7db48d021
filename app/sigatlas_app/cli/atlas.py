"""`sigatlas atlas`: the Signal paper's methods, on signatures of your own."""

from pathlib import Path
from typing import Annotated

import typer

from sigatlas.errors import listed
from sigatlas_app.cli.folders import check_folder, write_files
from sigatlas_app.cli.progress import progress_bar

app = typer.Typer(help="Build an atlas from signatures of your own.", no_args_is_help=True)

Signatures = Annotated[
    list[str],
    typer.Argument(help="A set's id, a file with names like Breast_A, or a file for each organ."),
]
Out = Annotated[Path, typer.Option(help="The folder for the result files.", metavar="DIR")]
Type = Annotated[str, typer.Option("--type", help="The class to take from a set's id.")]


def _write(files: dict[str, bytes], out: Path, *sources: object) -> None:
    write_files(files, out, [Path(str(each)) for each in sources if each])
    print(f"Wrote {', '.join(files)} in {out}")


@app.command()
def reference(
    signatures: Signatures,
    out: Out,
    groups: Annotated[int, typer.Option(help="How many to cut the tree into.")],
    type_id: Type = "sbs96",
) -> None:
    """Cluster signatures, and take each group's mean."""
    from sigatlas.atlas import building
    from sigatlas_app.settings import load_settings

    check_folder(out)
    found = building.gather(load_settings().signatures(), signatures, type_id)
    _write(building.reference_files(found, groups), out, *signatures)


@app.command()
def convert(
    signatures: Signatures,
    out: Out,
    reference: Annotated[str, typer.Option(help="A set's id, or a file.")] = "refsig-2020",
    type_id: Type = "sbs96",
) -> None:
    """Write each signature as one, two or three reference signatures."""
    from sigatlas.atlas import building
    from sigatlas_app.settings import load_settings

    check_folder(out)
    source = load_settings().signatures()
    found = building.gather(source, signatures, type_id)
    with progress_bar() as progress:
        references = building.gather(source, [reference], found.type.id)
        files = building.conversion_files(found, references, progress=progress)
    _write(files, out, *signatures, reference)


@app.command()
def network(signatures: Signatures, out: Out, type_id: Type = "sbs96") -> None:
    """Find which organs' signatures rebuild each other."""
    from sigatlas.atlas import building
    from sigatlas_app.settings import load_settings

    check_folder(out)
    found = building.gather(load_settings().signatures(), signatures, type_id)
    with progress_bar() as progress:
        files = building.network_files(found, progress=progress)
    print(
        f"The organs were {listed(sorted({each.organ or '' for each in found.members}), most=40)}."
    )
    _write(files, out, *signatures)


@app.command()
def compare(
    signatures: Signatures,
    out: Out,
    reference: Annotated[
        list[str], typer.Option(help="The cohort to match against, in the same forms. Repeatable.")
    ],
    type_id: Type = "sbs96",
) -> None:
    """Test whether two cohorts' signatures match by organ."""
    from sigatlas.atlas import building
    from sigatlas.extraction import cohorts
    from sigatlas_app.settings import load_settings

    check_folder(out)
    source = load_settings().signatures()
    first = building.gather(source, signatures, type_id)
    found = cohorts.compare_cohorts(first, building.gather(source, reference, first.type.id))
    print(found.words)
    _write(cohorts.tables(found), out, *signatures, *reference)


@app.command()
def drivers(
    exposures: Annotated[Path, typer.Argument(help="Samples by signatures, in mutations.")],
    out: Out,
    drivers: Annotated[Path, typer.Option(help="A table with sample and gene columns.")],
    samples: Annotated[Path | None, typer.Option(help="A sheet of the samples' organs.")] = None,
    type_id: Annotated[
        str, typer.Option("--type", help="sbs96 or sv32. By default, as the names suggest.")
    ] = "",
    least: Annotated[
        float | None, typer.Option(help="The exposure that counts: 1,000 for sbs96, 50 for sv32.")
    ] = None,
) -> None:
    """Test which drivers go with which signatures."""
    from sigatlas.atlas import building
    from sigatlas.files import InputFile

    check_folder(out)
    sheet = InputFile.at(samples) if samples else None
    files, note = building.association_files(
        InputFile.at(exposures), InputFile.at(drivers), sheet, type_id, least
    )
    print(note)
    _write(files, out, exposures, drivers, samples)
