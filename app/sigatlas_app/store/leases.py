"""The life of a step. The table owns the state, so no step is lost and none is recorded twice.

A worker claims a queued step, which raises its attempt, and renews a lease while it works. Its
output counts only if that attempt is still the latest. The sweeper takes back expired leases.
Every change locks the analysis before its steps, so transactions cannot deadlock.
"""

import logging
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, and_, case, select, update
from sqlalchemy.orm import Session

from sigatlas.analysis.kinds import KINDS
from sigatlas.analysis.steps import Plan
from sigatlas_app.store import Store
from sigatlas_app.store.database import Now
from sigatlas_app.store.models import ACTIVE, Analysis, Status, Step
from sigatlas_app.store.queue import LARGE, SMALL

MAX_FAILURES = 3

_MOST_SWEPT = 500

Ready = list[tuple[int, str]]
"""Steps to announce once their transaction has committed, each as its id and its queue."""

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Claim:
    analysis: Analysis
    step: Step

    @property
    def is_latest(self) -> ColumnElement[bool]:
        step = self.step
        return and_(Step.id == step.id, Step.attempt == step.attempt, Step.status.in_(ACTIVE))

    @property
    def is_held(self) -> ColumnElement[bool]:
        return and_(self.is_latest, Step.status == Status.running)


def output_folder(analysis: Analysis, step: Step) -> str:
    """Each attempt has its own, so a worker that lost its lease overwrites nothing."""
    return f"{analysis.folder}/steps/{step.id}-{step.attempt}"


def lock(session: Session, analysis_id: str | ColumnElement[str]) -> Analysis | None:
    return session.scalar(select(Analysis).where(Analysis.id == analysis_id).with_for_update())


def add_steps(store: Store, session: Session, analysis: Analysis, plan: Plan) -> Ready:
    """Queue the steps of the analysis's current stage."""
    due = session.scalars(select(Now())).one() + store.settings.lease_seconds
    queue = LARGE if plan.large else SMALL
    steps = [
        Step(analysis_id=analysis.id, stage=analysis.stage, chunk=chunk, queue=queue, due=due)
        for chunk in range(plan.chunks)
    ]
    session.add_all(steps)
    session.flush()
    return [(step.id, queue) for step in steps]


def end(session: Session, analysis: Analysis, status: Status, error: str | None = None) -> None:
    """End a locked analysis. Its running steps find out at their next heartbeat."""
    unfinished = update(Step).where(Step.analysis_id == analysis.id, Step.status.in_(ACTIVE))
    session.execute(unfinished.values(status=Status.cancelled))
    now = session.scalar(select(Now()))
    analysis.status, analysis.error, analysis.finished = status, error, now


def _change(session: Session, condition: ColumnElement[bool], **values: Any) -> Step | None:
    return session.scalar(update(Step).where(condition).values(values).returning(Step))


def claim(store: Store, step_id: int) -> Claim | None:
    """None if the step is gone, finished, or another worker's."""
    with store.database.write() as session:
        analysis = lock(session, select(Step.analysis_id).filter_by(id=step_id).scalar_subquery())
        step = _change(
            session,
            and_(Step.id == step_id, Step.status == Status.queued),
            status=Status.running,
            attempt=Step.attempt + 1,
            due=Now() + store.settings.lease_seconds,
        )
        if analysis is None or step is None:
            return None
        analysis.status = Status.running
        return Claim(analysis, step)


def renew(store: Store, claim: Claim, progress: float, message: str | None) -> bool:
    """False means that the work is no longer wanted from this worker."""
    due = Now() + store.settings.lease_seconds
    with store.database.write() as session:
        values = {"status": Status.running, "due": due, "progress": progress, "message": message}
        return _change(session, claim.is_latest, **values) is not None


def finish(store: Store, claim: Claim, files: list[str], plan: Plan | None) -> Ready | None:
    """Record a step whose `files` are in its output folder. None if it was too late.

    It may be repeated, as when the answer to its commit was lost.
    """
    with store.database.write() as session:
        analysis = lock(session, claim.analysis.id)
        step = _change(session, claim.is_latest, status=Status.done, progress=1.0, message=None)
        if analysis is None or step is None:
            own = select(Step.status).filter_by(id=claim.step.id, attempt=claim.step.attempt)
            return [] if session.scalar(own) == Status.done else None
        others = select(Step.id).filter_by(analysis_id=analysis.id).where(Step.status.in_(ACTIVE))
        if session.scalar(others.limit(1)):
            return []
        if analysis.stage + 1 < len(KINDS[analysis.kind].stages):
            analysis.stage += 1
            return add_steps(store, session, analysis, plan or Plan(large=step.queue == LARGE))
        analysis.results = {name: f"{output_folder(analysis, step)}/{name}" for name in files}
        end(session, analysis, Status.done)
        return []


def fail(store: Store, claim: Claim, reason: str) -> None:
    """End the analysis for a reason that another attempt would meet too."""
    with store.database.write() as session:
        analysis = lock(session, claim.analysis.id)
        if analysis and _change(session, claim.is_latest, status=Status.failed):
            end(session, analysis, Status.failed, reason)


def _requeue(
    store: Store, analysis_id: str, which: ColumnElement[bool], fault: str | None, **values: Any
) -> None:
    """Queue a step again. A `fault` counts against it, and the last one ends the analysis.

    A step with a `message` is resting, and is not announced until it is due.
    """
    values = {"status": Status.queued, "progress": 0.0, "message": None} | values
    values["failures"] = Step.failures + int(bool(fault))
    with store.database.write() as session:
        analysis = lock(session, analysis_id)
        step = _change(session, which, due=Now() + store.settings.lease_seconds, **values)
        if analysis is None or step is None:
            return
        if step.failures >= MAX_FAILURES:
            step.status = Status.failed
            end(session, analysis, Status.failed, f"{fault}. It was tried {step.failures} times")
            return
    if not step.message:
        store.queue.send([(step.id, step.queue)])


def retry(store: Store, claim: Claim, fault: str) -> None:
    """Give a step up after a fault, and allow a lease's time for that to pass."""
    message = f"Waiting to try again: {fault}"
    _requeue(store, claim.analysis.id, claim.is_held, fault, message=message)


def release(store: Store, claim: Claim) -> None:
    """Give a step up through no fault of its own. Its worker can record nothing more."""
    _requeue(store, claim.analysis.id, claim.is_latest, None, attempt=Step.attempt + 1)


def postpone(store: Store, claim: Claim) -> None:
    """Move a step that turned out to be large out of the way of small ones."""
    _requeue(store, claim.analysis.id, claim.is_held, None, queue=LARGE)


def sweep(store: Store) -> None:
    """Take back expired leases, and announce again the steps that nobody came for."""
    overdue = Step.due < Now()
    with store.database.read() as session:
        query = select(Step).where(Step.status.in_(ACTIVE), overdue).order_by(Step.id)
        steps = session.scalars(query.limit(_MOST_SWEPT)).all()
    for step in steps:
        still = and_(Step.id == step.id, Step.status == step.status, overdue)
        if step.status == Status.running:
            log.warning("Step %d lost its worker", step.id)
            fault = "the worker stopped during this analysis, perhaps for lack of memory"
            _requeue(store, step.analysis_id, still, fault)
            continue
        # The wait doubles each time, so a long backlog does not fill the queue with repeats.
        lease, age = store.settings.lease_seconds, Now() - Step.created
        wait = case((age < lease, lease), (age > 30 * lease, 30 * lease), else_=age)
        with store.database.write() as session:
            stale = _change(session, still, due=Now() + wait)
        if stale:
            store.queue.send([(stale.id, stale.queue)])


def refill(store: Store) -> None:
    """If steps wait and their queue is empty, their messages were lost. Do not wait until they are
    due, which in a long backlog may be minutes."""
    for queue in (SMALL, LARGE):
        waiting = select(Step.id).filter_by(status=Status.queued, queue=queue, message=None)
        with store.database.read() as session:
            steps = session.scalars(waiting.order_by(Step.id).limit(_MOST_SWEPT)).all()
        if steps and store.queue.is_empty(queue):
            store.queue.send([(step, queue) for step in steps])
