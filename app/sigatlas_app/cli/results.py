"""The commands that take an earlier run's results."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from sigatlas.analysis.kinds import FIT, KINDS
from sigatlas.errors import InputError, OptionError, SigAtlasError, listed
from sigatlas.files import InputFile
from sigatlas_app.cli.analyses import run_analysis
from sigatlas_app.cli.folders import REPORT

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

    _hashes(folder, summary)
    page = report_html(folder.resolve().name, summary["files"], lambda n: (folder / n).read_bytes())
    (folder / REPORT).write_bytes(page)
    print(f"The report is {folder / REPORT}")


def _hashes(folder: Path, summary: dict[str, Any]) -> dict[str, str]:
    """Each result file's, as recorded or else as found. Those that are there must be unchanged."""
    paths = {name: folder / name for name in summary["files"]}
    found = {name: InputFile.at(path).digest() for name, path in paths.items() if path.is_file()}
    recorded: dict[str, str] = summary.get("sha256", found)
    if changed := [name for name, digest in found.items() if digest != recorded.get(name)]:
        raise SigAtlasError(f"{listed(changed)} changed after the analysis wrote it")
    return recorded


def _recorded_inputs(summary: dict[str, Any], paths: list[Path]) -> list[InputFile]:
    """Among the files, those that the analysis read: in its order, and by the names it knew."""
    from sigatlas.reading.archives import NAMED_AS_ARCHIVE

    given = [file for path in paths for file in InputFile.under(path)]
    by_hash = {file.digest(): file for file in given}
    found, archives = [], set()
    for each in summary.get("inputs", ()):
        if file := by_hash.get(each["sha256"]):
            found.append(replace(file, name=each["name"]))
            continue
        # A member of an archive is named behind it. Its own hash is checked once it has been read.
        parts = each["name"].split("/")
        depth = next(
            (at for at, part in enumerate(parts[:-1]) if NAMED_AS_ARCHIVE.search(part)), -1
        )
        if (name := "/".join(parts[: depth + 1])) in archives:
            continue
        alike = [f for f in given if name and f.name.rpartition("/")[2] == parts[depth]]
        if not alike:
            raise OptionError(f"the input {name or each['name']} is missing or has changed")
        found.append(replace(max(alike, key=lambda f: str(f.path).endswith(name)), name=name))
        archives.add(name)
    for option, each in summary.get("option_files", {}).items():
        if each["sha256"] not in by_hash:
            raise OptionError(f"the {option} file, {each['name']}, is missing or has changed")
        role = option.split()[0]  # An option's further files are numbered.
        found.append(replace(by_hash[each["sha256"]], name=each["name"], role=role))
    return found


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
    if not (hashes := _hashes(folder, before)):
        raise OptionError("this result.json has no hashes, so its tables must be beside it")
    values = before["options"] | ({"genome": genome} if genome else {})
    after = run_analysis(KINDS[before["kind"]], _recorded_inputs(before, files or []), out, values)
    old, new = ({e["sha256"]: e["name"] for e in s.get("inputs", ())} for s in (before, after))
    if others := sorted({(old | new)[key] for key in old.keys() ^ new.keys()}):
        raise SigAtlasError(f"these inputs are missing, new or changed: {listed(others)}")
    if changed := [name for name in hashes if hashes[name] != after["sha256"].get(name)]:
        versions = [
            name for name, v in after["versions"].items() if before["versions"].get(name) != v
        ]
        why = f". So do the versions of {listed(versions)}" * bool(versions)
        raise SigAtlasError(f"{listed(changed)} differ from the first run's{why}")
    print(f"All {len(hashes)} files are the same as the first run's")
