"""MutationalPatterns, from Debian's r-bioc-mutationalpatterns. Without it, its cells are blank."""

import shutil
import subprocess
from functools import cache
from pathlib import Path

SCRIPT = Path(__file__).with_name("peer.R")


@cache
def _installed():
    code = 'cat(format(packageVersion("MutationalPatterns")))'
    return (
        shutil.which("Rscript")
        and subprocess.run(["Rscript", "-e", code], capture_output=True, text=True).stdout
    )


def version():
    return (
        f"MutationalPatterns {_installed()}"
        if _installed()
        else "none (install r-bioc-mutationalpatterns)"
    )


def seconds(*arguments):
    """Its time for one of peer.R's tasks, once R and its libraries are loaded and warm."""
    if not _installed():
        return None
    return float(subprocess.check_output(["Rscript", SCRIPT, *map(str, arguments)]))
