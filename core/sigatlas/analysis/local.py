"""Run an analysis in this process, with no server or database."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path

from sigatlas.analysis.checkpoints import Checkpoints
from sigatlas.analysis.kinds import KINDS, Kind
from sigatlas.analysis.steps import Job, Output, Plan
from sigatlas.files import no_progress
from sigatlas.options import Options

_first_stage: Callable[[int], Output]
"""In a spawned process, what it is to run."""


class _StoppedError(Exception):
    pass


def cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def run(
    kind: Kind, job: Job[Options], *, may_spawn: bool = False, resume_in: Path | None = None
) -> dict[str, bytes]:
    """The result files, by name. A stage's chunks share the cores, as the kernels free the GIL.

    With `may_spawn`, thousands of small files are read in other processes, which import the
    program's main module. A long stage's finished steps are kept under `resume_in` until the end,
    so that the same call takes up where a crash left it.
    """
    done: dict[str, list[Output]] = {}

    def load(stage: str, name: str) -> list[bytes]:
        return [output.files[name] for output in done[stage]]

    plan, saved = kind.steps.check(job), []
    for index, stage in enumerate(kind.stages):
        with ExitStack() as stack:
            others = None
            if may_spawn and plan.holds_gil and not index and cores() > 1:
                others = stack.enter_context(_processes(kind, job, plan.chunks))
            checkpoints = None
            if resume_in and plan.worth_saving:
                before = done[kind.stages[index - 1].name]
                saved.append(checkpoints := Checkpoints(resume_in, job.options, before))
            own = replace(job, load=load)
            outputs = _run_stage(kind, index, plan.chunks, own, others, checkpoints)
        done[stage.name] = outputs
        plan = outputs[0].next or Plan()
    for each in saved:
        each.remove()
    return dict(outputs[0].files)


def _processes(kind: Kind, job: Job[Options], chunks: int) -> Executor:
    quiet = replace(job, progress=no_progress)
    spawn = multiprocessing.get_context("spawn")  # Polars hangs after a fork.
    return ProcessPoolExecutor(min(cores(), chunks), spawn, _adopt, (kind.name, quiet))


def _adopt(kind: str, job: Job[Options]) -> None:
    global _first_stage
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # The parent reports it.
    os.environ.setdefault("POLARS_MAX_THREADS", "1")
    _first_stage = partial(KINDS[kind].run_step, 0, job)


def _run_adopted(chunk: int) -> Output:
    return _first_stage(chunk)


def _run_stage(
    kind: Kind,
    index: int,
    chunks: int,
    job: Job[Options],
    others: Executor | None,
    checkpoints: Checkpoints | None,
) -> list[Output]:
    stop, shares = threading.Event(), [0.0] * chunks

    def step(chunk: int) -> Output:
        def progress(share: float, message: str) -> None:
            if stop.is_set():
                raise _StoppedError
            shares[chunk] = share
            job.progress(kind.share_done(index, sum(shares) / chunks), message)

        progress(0, kind.stages[index].title)
        if others and chunk:  # The first stays here, where a genome's download can be watched.
            output = others.submit(_run_adopted, chunk).result()
        else:
            work = partial(kind.run_step, index, replace(job, progress=progress))
            output = checkpoints.once(work, chunk) if checkpoints else work(chunk)
        shares[chunk] = 1
        return output

    if chunks == 1:
        return [step(0)]
    with ThreadPoolExecutor(cores()) as pool:
        try:
            return list(pool.map(step, range(chunks)))
        finally:
            stop.set()
