"""Finished steps on disk, from which a command resumes. A server has its `steps` table instead."""

import hashlib
import json
import shutil
import zipfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path

from sigatlas.analysis.steps import Output, Plan
from sigatlas.options import Options


class Checkpoints:
    """One stage's. Its folder is named for all that its steps depend on, so none is ever stale."""

    def __init__(self, parent: Path, options: Options, before: list[Output]) -> None:
        digest = hashlib.sha256(f"{version('sigatlas')} {options.model_dump_json()}".encode())
        for content in (each for output in before for each in output.files.values()):
            digest.update(content)
        self._folder = parent / f".unfinished-{digest.hexdigest()[:16]}"
        self._folder.mkdir(parents=True, exist_ok=True)

    def once(self, work: Callable[[int], Output], chunk: int) -> Output:
        path = self._folder / f"{chunk}.zip"
        # An archive that a crash cut short has no directory, or fails its checksums.
        with suppress(OSError, ValueError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
            plan = json.loads(archive.comment)
            files = {name: archive.read(name) for name in archive.namelist()}
            return Output(files, plan and Plan(**plan))
        output = work(chunk)
        with zipfile.ZipFile(path.with_suffix(".part"), "w") as archive:
            archive.comment = json.dumps(output.next and asdict(output.next)).encode()
            for name, content in output.files.items():
                archive.writestr(name, content)
        path.with_suffix(".part").replace(path)
        return output

    def remove(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)
