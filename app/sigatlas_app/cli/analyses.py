"""A command for each kind of analysis, with a flag for each of its options."""

import inspect
import json
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

import typer

from sigatlas.analysis.kinds import (
    ABOUT_ACTIVITIES,
    ABOUT_FILES,
    EXTRACT,
    HRDETECT,
    SEVERAL_FILES,
    Kind,
)
from sigatlas.errors import OptionError
from sigatlas.files import InputFile
from sigatlas.names import relative
from sigatlas.options import ASSAYS, FLAT, Options
from sigatlas.studies.options import BUNDLED_TRACK
from sigatlas_app.cli.folders import REPORT, check_folder, earlier_results, replace_results
from sigatlas_app.cli.progress import progress_bar


def command(kind: Kind) -> Callable[..., None]:
    def run(out: Path, files: list[Path] | None = None, **values: Any) -> None:
        _run(kind, files or [], out, values)

    return with_flags(run, kind.options, kind=kind)


def with_flags(
    run: Callable[..., None], options: type[Options], *, kind: Kind | None = None
) -> Callable[..., None]:
    """Give `run` the signature from which Typer makes `--out` and a flag for each option."""

    def parameter(name: str, annotation: Any, **default: Any) -> inspect.Parameter:
        return inspect.Parameter(
            name, inspect.Parameter.KEYWORD_ONLY, annotation=annotation, **default
        )

    about_files = typer.Argument(help=f"{ABOUT_FILES} A folder gives all its files.")
    if kind and kind.reads_activities:
        about_files = typer.Argument(help=ABOUT_ACTIVITIES, metavar="EXPOSURES")
    about_out = typer.Option(help="The folder for the result files.", metavar="DIR")
    parameters = []
    if kind and kind.reads_files:
        default = {} if kind.needs_files else {"default": None}
        parameters.append(parameter("files", Annotated[list[Path], about_files], **default))
    parameters.append(parameter("out", Annotated[Path, about_out]))
    for name, field in options.model_fields.items():
        types = [field.annotation, *get_args(field.annotation)]
        choices = [get_args(each) for each in types if get_origin(each) is Literal]
        metavar = "|".join(choices[0]) if choices else None
        flag = typer.Option(f"--{name.replace('_', '-')}", help=field.description, metavar=metavar)
        # The model checks the values, so that every interface gives the same messages.
        base: Any = field.annotation if field.annotation in (bool, int, float) else str | None
        base = list[Path] | None if name in SEVERAL_FILES else base
        parameters.append(parameter(name, Annotated[base, flag], default=field.default))
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run


def as_file(value: str | None) -> Path | None:
    """The file that an option names. None means that it is a set's id or another name."""
    if (
        value
        and value.lower() not in (*ASSAYS, FLAT, BUNDLED_TRACK)
        and (Path(value).is_file() or "/" in value)
    ):
        return Path(value)
    return None


def _inputs(
    paths: list[Path], out: Path, options: list[Path], *, has_sheet: bool
) -> list[InputFile]:
    """A folder may also hold the options' files, and the results of the last run on it."""
    earlier = earlier_results(out)
    others = [
        *options,
        *(out / name for name in [*earlier, *["result.json", REPORT] * bool(earlier)]),
    ]
    files = [file for path in paths for file in InputFile.under(path, without=others)]
    if not has_sheet:
        return files
    # Files of one name keep their folders, by which the sheet tells them apart.
    uses = Counter(file.name for file in files)
    return [replace(f, name=relative(str(f.path))) if uses[f.name] > 1 else f for f in files]


def _run(kind: Kind, files: list[Path], out: Path, values: dict[str, Any]) -> None:
    given: list[InputFile] = []
    for name in kind.file_options:
        if name in SEVERAL_FILES:
            own = [
                replace(f, role=name) for path in values[name] or () for f in InputFile.under(path)
            ]
            values[name] = None
        else:
            own = [InputFile.at(path, role=name)] if (path := as_file(values[name])) else []
        values[name] = own[0].name if own else values[name]
        given += own
    has_sheet = any(file.role == "samples" for file in given)
    inputs = _inputs(files, out, [f.path for f in given if f.path], has_sheet=has_sheet) + given
    run_analysis(kind, inputs, out, values)


def run_analysis(
    kind: Kind, inputs: list[InputFile], out: Path, values: dict[str, Any]
) -> dict[str, Any]:
    """It gives what `result.json` holds."""
    from sigatlas.analysis import local
    from sigatlas.analysis.steps import Job
    from sigatlas_app.settings import load_settings

    kind.options.parse(values)
    check_folder(out)
    if kind is not EXTRACT and "ranks.tsv" in earlier_results(out):
        raise OptionError(f"{out} holds an extraction, which would be lost. Choose another --out")
    settings = load_settings()
    genomes = settings.genomes()
    genomes.before_download = settings.make_home
    with tempfile.TemporaryDirectory() as scratch, progress_bar() as progress:
        if path := as_file(values.get("genome")):
            values["genome"] = genomes.attach(path, Path(scratch), progress=progress).name
        signatures = settings.signatures()
        job = Job(kind.options.parse(values), inputs, genomes, signatures, progress=progress)
        results = local.run(kind, job, may_spawn=True, resume_in=out)
    replace_results(results, out, [file.path for file in inputs if file.path])
    summary: dict[str, Any] = json.loads(results["result.json"])
    _report(summary, out)
    return summary


def _report(summary: dict[str, Any], out: Path) -> None:
    from sigatlas.hrdetect.model import SCORE_CALL

    for label in ("warning", "note"):
        for line in summary[f"{label}s"]:
            print(f"{label}: {line}", file=sys.stderr)
    samples = f"{summary['samples']:,} sample{'s' * (summary['samples'] != 1)}"
    line = f"{summary['mutations']:,} mutations in {samples}"
    if "answer" in summary:
        line = summary["answer"].removesuffix(".")
    elif summary["kind"] == HRDETECT.name:
        statuses = ", ".join(f"{n:,} {status}" for status, n in summary["statuses"].items())
        called = summary["calls"]["call_score"]
        line = f"{called:,} of {samples} scored over {SCORE_CALL} ({statuses})"
    elif not summary["options"].get("type", True):
        line = (
            f"{', '.join(f'{n:,} {name}' for name, n in summary['counted'].items())} in {samples}"
        )
    elif signatures := summary.get("signatures"):
        verb = "drawn from" if summary.get("simulated") else "fitted with"
        line += f", {verb} {len(signatures['names'])} signatures of {signatures['set']}"
        line += f" by the {summary['method']} method" if "method" in summary else ""
    print(f"{line}. The results are in {out}")
