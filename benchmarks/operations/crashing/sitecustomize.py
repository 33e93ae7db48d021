"""With this folder on PYTHONPATH, an input named crash.tsv kills the process that reads it, as a
fault in a library or the kernel's out-of-memory killer would."""

import os
import signal
import sys

if "--billiard-fork" in sys.orig_argv:
    from sigatlas.analysis.kinds import Kind

    def _run_step(kind, stage, job, chunk, run_step=Kind.run_step):
        if any(file.name == "crash.tsv" for file in job.inputs):
            os.kill(os.getpid(), signal.SIGKILL)
        return run_step(kind, stage, job, chunk)

    Kind.run_step = _run_step
