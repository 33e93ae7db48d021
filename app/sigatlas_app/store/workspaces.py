"""Workspaces: whoever holds a token owns the analyses that were made with it."""

import hashlib
import secrets

from sqlalchemy import select
from sqlalchemy.orm import Session

from sigatlas_app.store import Store
from sigatlas_app.store.models import Workspace


def _hashed(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def create(session: Session) -> tuple[int, str]:
    """A new workspace's id, and its token, which cannot be had again."""
    token = secrets.token_hex(32)
    workspace = Workspace(token_hash=_hashed(token))
    session.add(workspace)
    session.flush()
    return workspace.id, token


def lock(session: Session, workspace_id: int) -> None:
    """Whatever counts against one of its limits takes turns."""
    session.get(Workspace, workspace_id, with_for_update=True)


def find(store: Store, token: str) -> int | None:
    with store.database.read() as session:
        return session.scalar(select(Workspace.id).filter_by(token_hash=_hashed(token)))
