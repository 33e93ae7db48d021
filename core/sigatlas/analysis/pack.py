"""The `pack` job, by which a server's operator installs a data pack from the web."""

import json
from dataclasses import asdict

from sigatlas.analysis.steps import Job, Output, Plan
from sigatlas.errors import OptionError
from sigatlas.options import PackOptions
from sigatlas.reference.packs import find_pack


def check(job: Job[PackOptions]) -> Plan:
    find_pack(job.options.pack)
    if job.files():
        raise OptionError("a pack is downloaded from its publisher, and takes no files")
    return Plan(large=True)


def install(job: Job[PackOptions], chunk: int) -> Output:
    pack = find_pack(job.options.pack)
    job.packs.install(pack, progress=job.progress)
    return Output({"result.json": json.dumps(asdict(pack), indent=2).encode()})
