"""Run steps under a lease."""

import errno
import io
import logging
import threading
import time
from contextlib import suppress
from dataclasses import replace
from itertools import chain

from sqlalchemy.exc import OperationalError, SQLAlchemyError

from sigatlas.analysis.kinds import KINDS
from sigatlas.errors import SigAtlasError
from sigatlas_app.store import Store, analyses, leases
from sigatlas_app.store.database import patiently, reason
from sigatlas_app.store.leases import Claim, Ready
from sigatlas_app.store.queue import SMALL

_BEAT_SECONDS = 0.3

log = logging.getLogger(__name__)

_claiming = threading.Lock()
_held: set[Claim] = set()


class _LeaseLostError(Exception):
    """The analysis was cancelled or deleted, or the step went to another worker."""


class _TooLargeError(Exception):
    """A step in the small queue needs a download."""


class _Heartbeat(threading.Thread):
    """Renews the lease, and carries the step's progress to the table."""

    def __init__(self, store: Store, claim: Claim) -> None:
        super().__init__(daemon=True)
        self._store, self._claim = store, claim
        self._progress: tuple[float, str | None] = (0.0, None)
        self._is_lost = False
        self._over = threading.Event()

    def report(self, share: float, message: str) -> None:
        if self._is_lost:
            raise _LeaseLostError
        self._progress = (share, message)

    def run(self) -> None:
        is_told = False
        while not self._is_lost and not self._over.wait(_BEAT_SECONDS):
            try:
                self._is_lost = not leases.renew(self._store, self._claim, *self._progress)
            except SQLAlchemyError as error:
                if not is_told:
                    step = self._claim.step.id
                    log.warning("Step %d could not renew its lease: %s", step, reason(error))
                is_told = True

    def __enter__(self) -> "_Heartbeat":
        self.start()
        return self

    def __exit__(self, *error: object) -> None:
        self._over.set()
        self.join()


def run_step(store: Store, step_id: int) -> None:
    """Run a step, and then any sole step that it makes ready, to save a trip through the queue."""
    while claim := patiently(_claim, store, step_id):
        start = time.monotonic()
        try:
            ready = _attempt(store, claim)
        finally:
            _held.discard(claim)
        about = {"step": step_id, "kind": claim.analysis.kind, "stage": claim.step.stage}
        log.info("A step ended", extra=about | {"seconds": round(time.monotonic() - start, 3)})
        if len(ready) != 1 or ready[0][1] not in (SMALL, claim.step.queue):
            store.queue.send(ready)
            return
        step_id = ready[0][0]


def _claim(store: Store, step_id: int) -> Claim | None:
    with _claiming:
        if claim := leases.claim(store, step_id):
            _held.add(claim)
        return claim


def hand_back(store: Store) -> None:
    """Release this process's steps, and claim no more, as it is about to be killed."""
    _claiming.acquire()
    for claim in list(_held):
        with suppress(SQLAlchemyError):  # Its lease will run out.
            leases.release(store, claim)


def _attempt(store: Store, claim: Claim) -> Ready:
    folder = leases.output_folder(claim.analysis, claim.step)
    try:
        with _Heartbeat(store, claim) as heartbeat:
            job = replace(analyses.job(store, claim.analysis), progress=heartbeat.report)
            if claim.step.queue == SMALL:
                job.genomes.before_download = _refuse_download
            output = KINDS[claim.analysis.kind].run_step(claim.step.stage, job, claim.step.chunk)
            for name, content in chain(output.files.items(), output.aside.items()):
                store.files.write(f"{folder}/{name}", io.BytesIO(content))
    except _LeaseLostError:
        pass
    except _TooLargeError:
        patiently(leases.postpone, store, claim)
    except SigAtlasError as error:
        patiently(leases.fail, store, claim, str(error))
    except OperationalError:  # The database went away while the step was reading it.
        patiently(leases.release, store, claim)
    except Exception as error:  # A worker outlives any one step.
        log.exception("Step %d failed", claim.step.id)
        _discard(store, folder)
        is_full = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
        fault = f"an internal error, which the server's log has under step {claim.step.id}"
        patiently(leases.retry, store, claim, "the server's disk is full" if is_full else fault)
    else:
        # If this raises, the commit may have happened all the same, so the files must stay.
        ready = patiently(leases.finish, store, claim, list(output.files), output.next)
        if ready is not None:
            return ready
        _discard(store, folder)
    return []


def _discard(store: Store, folder: str) -> None:
    try:
        store.files.remove(folder)
    except Exception as error:  # The file store may be what failed. They go with the analysis.
        log.warning("An attempt's files could not be removed: %s", error)


def _refuse_download() -> None:
    raise _TooLargeError
