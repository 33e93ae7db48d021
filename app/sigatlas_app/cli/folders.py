"""The folder that a command writes its results to."""

import json
from fnmatch import fnmatch
from pathlib import Path

from sigatlas.analysis.kinds import KINDS
from sigatlas.errors import OptionError

REPORT = "report.html"

_REPORT_MARK = b'<meta name="generator" content="SigAtlas">'


def check_folder(out: Path) -> None:
    if out.exists() and not out.is_dir():
        raise OptionError(f"--out must be a folder, and {out} is a file")


def write_files(results: dict[str, bytes], out: Path, sources: list[Path]) -> None:
    """Never over an input."""
    inputs = {path.resolve() for path in sources}
    for name, content in results.items():
        if (out / name).resolve() in inputs and (out / name).read_bytes() != content:
            raise OptionError(f"the results would overwrite {out / name}. Choose another --out")
    out.mkdir(parents=True, exist_ok=True)
    for name, content in results.items():
        (out / name).write_bytes(content)


def replace_results(results: dict[str, bytes], out: Path, sources: list[Path]) -> None:
    """Replace an earlier run's results whole."""
    stale = earlier_results(out) - results.keys()
    write_files(results, out, sources)
    if (out / REPORT).is_file() and _REPORT_MARK in (out / REPORT).read_bytes()[:500]:
        (out / REPORT).unlink()
    inputs = {path.resolve() for path in sources}
    patterns = [pattern for kind in KINDS.values() for pattern in kind.results]
    for name in stale:
        is_result = "/" not in name and any(fnmatch(name, pattern) for pattern in patterns)
        if is_result and (out / name).resolve() not in inputs:
            (out / name).unlink(missing_ok=True)


def earlier_results(out: Path) -> set[str]:
    try:
        return set(map(str, json.loads((out / "result.json").read_bytes())["files"]))
    except (OSError, ValueError, KeyError, TypeError):
        return set()
