"""Run an analysis in this process, with no server or database."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from sigatlas.analysis.kinds import Kind
from sigatlas.analysis.steps import Job, Output, Plan
from sigatlas.options import Options


class _StoppedError(Exception):
    pass


def cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def run(kind: Kind, job: Job[Options]) -> dict[str, bytes]:
    """The result files, by name. A stage's chunks share the cores, as the kernels free the GIL."""
    done: dict[str, list[Output]] = {}

    def load(stage: str, name: str) -> list[bytes]:
        return [output.files[name] for output in done[stage]]

    job = replace(job, load=load)
    plan = kind.steps.check(job)
    for index, stage in enumerate(kind.stages):
        outputs = done[stage.name] = _run_stage(kind, index, plan.chunks, job)
        plan = outputs[0].next or Plan()
    return dict(outputs[0].files)


def _run_stage(kind: Kind, index: int, chunks: int, job: Job[Options]) -> list[Output]:
    stop, shares = threading.Event(), [0.0] * chunks

    def step(chunk: int) -> Output:
        def progress(share: float, message: str) -> None:
            if stop.is_set():
                raise _StoppedError
            shares[chunk] = share
            job.progress(kind.share_done(index, sum(shares) / chunks), message)

        progress(0, kind.stages[index].title)
        output = kind.run_step(index, replace(job, progress=progress), chunk)
        shares[chunk] = 1
        return output

    if chunks == 1:
        return [step(0)]
    with ThreadPoolExecutor(cores()) as pool:
        try:
            return list(pool.map(step, range(chunks)))
        finally:
            stop.set()
