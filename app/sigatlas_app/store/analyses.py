"""Analyses: accepting them, looking them up, and ending or removing them."""

import re
import secrets
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from functools import partial
from typing import Any

from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from sigatlas.analysis.kinds import KINDS, Kind
from sigatlas.analysis.steps import Job
from sigatlas.errors import SigAtlasError
from sigatlas.files import DATA, InputFile
from sigatlas.names import stem, tidy
from sigatlas.options import Options
from sigatlas.reference.builds import Installed
from sigatlas_app.store import Store, leases, workspaces
from sigatlas_app.store.database import Now
from sigatlas_app.store.models import ACTIVE, Analysis, Leftover, Status, Step

MAX_ACTIVE = 1_000
"""Queued and running analyses in one workspace."""

_DAY = 24 * 3600
_LONGEST_UPLOAD_SECONDS = _DAY
_EXPIRED_AT_ONCE = 20


class BusyError(SigAtlasError):
    pass


def submit(
    store: Store,
    workspace_id: int | None,
    kind: Kind,
    options: Options,
    files: Sequence[InputFile],
    name: str | None = None,
) -> tuple[Analysis, str | None]:
    """Check, store and queue an analysis. With no workspace, it makes one and gives its token."""
    genomes = store.genomes()
    plan = kind.steps.check(Job(options, files, genomes, store.signatures))
    folder = f"analyses/{secrets.token_hex(12)}"
    with store.database.write() as session:
        _check_room(session, workspace_id)
        session.add(Leftover(folder=folder, due=Now() + _LONGEST_UPLOAD_SECONDS))
    try:
        for index, file in enumerate(files):
            with file.open() as source:
                store.files.write(f"{folder}/inputs/{index}", source)
    except Exception:
        store.files.remove(folder)
        raise

    pinned = {entry.name.lower(): asdict(entry) for entry in genomes.installed()}
    token = None
    with store.database.write() as session:
        try:
            _check_room(session, workspace_id)  # Other uploads may have ended meanwhile.
        except BusyError:
            store.files.remove(folder)
            raise
        if workspace_id is None:
            workspace_id, token = workspaces.create(session)
        analysis = Analysis(
            id=secrets.token_hex(16),
            workspace_id=workspace_id,
            folder=folder,
            name=tidy(name or "") or _default_name(kind, files),
            kind=kind.name,
            options=options.model_dump(),
            inputs=[{"name": file.name, "size": file.size, "role": file.role} for file in files],
            genomes=pinned,
        )
        session.add(analysis)
        session.execute(delete(Leftover).filter_by(folder=folder))
        session.refresh(analysis)
        ready = leases.add_steps(store, session, analysis, plan)
    store.queue.send(ready)
    return analysis, token


def _check_room(session: Session, workspace_id: int | None) -> None:
    if workspace_id is None:
        return
    workspaces.lock(session, workspace_id)
    active = select(func.count()).where(Analysis.status.in_(ACTIVE))
    if session.scalars(active.where(Analysis.workspace_id == workspace_id)).one() >= MAX_ACTIVE:
        raise BusyError(f"this workspace has {MAX_ACTIVE:,} analyses waiting, the limit")


def _default_name(kind: Kind, files: Sequence[InputFile]) -> str:
    names = [stem(file.name) for file in files if file.role == DATA] or [kind.name.capitalize()]
    return names[0] + (f" and {len(names) - 1:,} more" if len(names) > 1 else "")


def find(store: Store, analysis_id: str) -> Analysis | None:
    if not re.fullmatch("[0-9a-f]{32}", analysis_id):
        return None
    with store.database.read() as session:
        return session.get(Analysis, analysis_id)


def of_workspace(
    store: Store, workspace_id: int, *, limit: int, offset: int = 0
) -> tuple[Sequence[Analysis], int]:
    """A page of its analyses, newest first, and how many it has."""
    owned = Analysis.workspace_id == workspace_id
    page = select(Analysis).where(owned).order_by(Analysis.created.desc(), Analysis.id)
    with store.database.read() as session:
        total = session.scalars(select(func.count()).where(owned)).one()
        return session.scalars(page.limit(limit).offset(offset)).all(), total


def progress(store: Store, analysis: Analysis) -> tuple[float, str | None]:
    """The share that is done, and what is happening now."""
    if analysis.status != Status.running:
        waiting = "Waiting for a worker" if analysis.status == Status.queued else None
        return float(analysis.status == Status.done), waiting
    query = select(func.avg(Step.progress), func.max(Step.message))
    with store.database.read() as session:
        found = session.execute(query.filter_by(analysis_id=analysis.id, stage=analysis.stage))
        share, message = found.one()
    kind = KINDS[analysis.kind]
    return kind.share_done(analysis.stage, share or 0), message or kind.stages[analysis.stage].title


def inputs(store: Store, analysis: Analysis) -> list[InputFile]:
    with store.database.read() as session:
        rows = session.scalar(select(Analysis.inputs).filter_by(id=analysis.id)) or []
    return [
        InputFile(open=partial(store.files.open, f"{analysis.folder}/inputs/{index}"), **row)
        for index, row in enumerate(rows)
    ]


def job(store: Store, analysis: Analysis) -> Job[Any]:
    """The analysis as its steps see it."""
    kind = KINDS[analysis.kind]

    def load(stage: str, name: str) -> Sequence[bytes]:
        index = [each.name for each in kind.stages].index(stage)
        query = select(Step).filter_by(analysis_id=analysis.id, stage=index).order_by(Step.chunk)
        with store.database.read() as session:
            steps = session.scalars(query).all()
        if not steps:
            raise FileNotFoundError("the analysis was deleted")
        return store.files.read_each([f"{leases.output_folder(analysis, s)}/{name}" for s in steps])

    pinned = {name: Installed(**entry) for name, entry in analysis.genomes.items()}
    genomes = store.genomes(pinned)
    options = kind.options.model_validate(analysis.options)
    return Job(options, inputs(store, analysis), genomes, store.signatures, load)


def rename(store: Store, analysis: Analysis, name: str) -> Analysis:
    with store.database.write() as session:
        analysis = leases.lock(session, analysis.id) or analysis
        analysis.name = tidy(name) or analysis.name
    return analysis


def cancel(store: Store, analysis: Analysis) -> Analysis:
    """An analysis that has already ended stays as it is."""
    with store.database.write() as session:
        current = leases.lock(session, analysis.id)
        if current and current.status in ACTIVE:
            leases.end(session, current, Status.cancelled)
    return current or analysis


def remove(store: Store, analysis: Analysis) -> None:
    with store.database.write() as session:
        if not leases.lock(session, analysis.id):
            return
        session.execute(delete(Analysis).filter_by(id=analysis.id))
        # A running step may still write there, so the sweeper looks again later.
        session.add(Leftover(folder=analysis.folder, due=Now() + store.settings.lease_seconds))
    with suppress(OSError):  # The analysis is gone, and the sweeper removes what this cannot.
        store.files.remove(analysis.folder)


def expiry(store: Store, analysis: Analysis) -> float | None:
    """When the server will delete it, if ever."""
    days = store.settings.retention_days
    return analysis.finished + days * _DAY if days and analysis.finished else None


def remove_expired(store: Store) -> None:
    """Remove some of the analyses that ended longer ago than the retention, if one is set."""
    if days := store.settings.retention_days:
        query = select(Analysis).where(Analysis.finished < Now() - days * _DAY)
        with store.database.read() as session:
            expired = session.scalars(query.limit(_EXPIRED_AT_ONCE)).all()
        for analysis in expired:
            remove(store, analysis)


def remove_leftovers(store: Store) -> None:
    with store.database.read() as session:
        folders = session.scalars(select(Leftover.folder).where(Leftover.due < Now())).all()
    for folder in folders:
        store.files.remove(folder)
        with store.database.write() as session:
            session.execute(delete(Leftover).filter_by(folder=folder))
