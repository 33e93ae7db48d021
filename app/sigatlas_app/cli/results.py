"""The commands that take an earlier run's results."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from sigatlas.analysis.kinds import FIT, KINDS
from sigatlas.errors import InputError, OptionError, SigAtlasError, listed
from sigatlas.files import InputFile
from sigatlas_app.cli.analyses import REPORT, run_analysis

Results = Annotated[Path, typer.Argument(help="A folder of results, or its result.json.")]


def _summary(path: Path) -> tuple[Path, dict[str, Any]]:
    path = path / "result.json" if path.is_dir() else path
    try:
        summary = json.loads(path.read_bytes())
        if summary["kind"] in KINDS and isinstance(summary["options"], dict) and summary["files"]:
            return path.parent, summary
    except (ValueError, KeyError, TypeError):
        pass
    raise InputError(path.name, "this is not the result.json of an analysis")


def report(results: Results) -> None:
    """Write a fit's report.html, which opens anywhere and has its methods and citations."""
    from sigatlas_app.reporting import report_html

    folder, summary = _summary(results)
    if summary["kind"] != FIT.name:
        raise OptionError(f"only a fit has a report, and these results are of {summary['kind']}")

    def read(name: str) -> bytes:
        content = (folder / name).read_bytes()
        if name in summary.get("sha256", ()) and _digest(content) != summary["sha256"][name]:
            raise InputError(name, "it has changed since the fit wrote it. Run the fit again")
        return content

    (folder / REPORT).write_bytes(report_html(folder.resolve().name, summary["files"], read))
    print(f"The report is {folder / REPORT}")


def _digest(content: bytes) -> str:
    return InputFile.of("", content).digest()


def replay(
    results: Results,
    out: Annotated[Path, typer.Option(help="The folder for the new results.", metavar="DIR")],
    files: Annotated[
        list[Path] | None, typer.Argument(help="Its inputs, with any sheet, signatures or priors.")
    ] = None,
    genome: Annotated[str | None, typer.Option(help="If it used one, the genome's file.")] = None,
) -> None:
    """Run an analysis again with its recorded options, and check that the numbers are the same."""
    folder, before = _summary(results)
    if folder.resolve() == out.resolve():
        raise OptionError("--out must be another folder, so that the first results are kept")
    values, data = before["options"] | ({"genome": genome} if genome else {}), list(files or ())
    # A file that is named is taken before one in a folder.
    given = sorted(
        (f for path in data for f in InputFile.under(path)), key=lambda f: f.path not in data
    )
    for option, wanted in before.get("option_files", {}).items():
        found = next((file.path for file in given if file.digest() == wanted["sha256"]), None)
        if found is None:
            raise OptionError(f"the {option} file, {wanted['name']}, is missing or has changed")
        values[option], data = str(found.resolve()), [path for path in data if path != found]
    order = {each["name"]: at for at, each in enumerate(before.get("inputs", ()))}
    data.sort(key=lambda path: order.get(path.name, len(order)))
    _compare(before, run_analysis(KINDS[before["kind"]], data, out, values))


def _compare(before: dict[str, Any], after: dict[str, Any]) -> None:
    old, new = ({e["sha256"]: e["name"] for e in s.get("inputs", ())} for s in (before, after))
    if others := [(old | new)[key] for key in old.keys() ^ new.keys()]:
        raise SigAtlasError(
            f"these inputs are missing, new or changed: {listed(sorted(set(others)))}"
        )
    if not (hashes := before.get("sha256")):
        print("note: the first run recorded no hashes, so nothing was compared", file=sys.stderr)
    elif changed := [name for name in hashes if hashes[name] != after["sha256"].get(name)]:
        versions = [
            name for name, v in after["versions"].items() if before["versions"].get(name) != v
        ]
        why = f"So do the versions of {listed(versions)}" if versions else "The versions do not"
        raise SigAtlasError(f"{listed(changed)} differ from the first run's. {why}")
    else:
        print(f"All {len(hashes)} files are the same as the first run's")
