"""Signature sets that a workspace saved. Every query here is limited to one workspace."""

import secrets
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, cast

from sqlalchemy import delete, select

from sigatlas import limits
from sigatlas.channels import ClassId
from sigatlas.errors import OptionError
from sigatlas.files import InputFile
from sigatlas.names import distinct, tidy
from sigatlas.signatures import SetInfo, SignatureSet, SignatureSource, find_set, load_set
from sigatlas_app.store import Store, workspaces
from sigatlas_app.store.models import PrivateSet

PREFIX = "private-"

_TITLE_LENGTH = 100


def of_workspace(store: Store, workspace_id: int | None) -> list[SetInfo]:
    """The newest first."""
    if workspace_id is None:
        return []
    query = select(PrivateSet.id, PrivateSet.title, PrivateSet.type)
    query = query.filter_by(workspace_id=workspace_id)
    with store.database.read() as session:
        rows = session.execute(query.order_by(PrivateSet.created.desc(), PrivateSet.id)).all()
    return [SetInfo(set_id, title, [cast(ClassId, type_id)]) for set_id, title, type_id in rows]


def save(store: Store, workspace_id: int, title: str, signatures: SignatureSet) -> SetInfo:
    """It outlives the analysis that it came from. A title that is taken gets a number."""
    with store.database.write() as session:
        workspaces.lock(session, workspace_id)
        taken = session.scalars(select(PrivateSet.title).filter_by(workspace_id=workspace_id)).all()
        if len(taken) >= limits.PRIVATE_SETS:
            raise OptionError(
                f"this workspace has {limits.PRIVATE_SETS} sets, the limit. Delete one first"
            )
        title = distinct([*taken, tidy(title)[:_TITLE_LENGTH].strip() or "Signatures"])[-1]
        info = SetInfo(PREFIX + secrets.token_hex(6), title, [signatures.type.id])
        content = replace(signatures, info=info).to_json().decode()
        session.add(
            PrivateSet(
                id=info.id,
                workspace_id=workspace_id,
                title=title,
                type=signatures.type.id,
                content=content,
            )
        )
    return info


def remove(store: Store, workspace_id: int, set_id: str) -> bool:
    """False if the workspace has no such set."""
    with store.database.write() as session:
        query = delete(PrivateSet).filter_by(id=set_id, workspace_id=workspace_id)
        return session.scalar(query.returning(PrivateSet.id)) is not None


@dataclass
class WithPrivate:
    """A `SignatureSource` for one request: the published sets, and then the workspace's."""

    store: Store
    workspace_id: int | None

    @cached_property
    def own(self) -> list[SetInfo]:
        return of_workspace(self.store, self.workspace_id)

    def sets(self) -> list[SetInfo]:
        return [*self.store.signatures.sets(), *self.own]

    def load(self, info: SetInfo, type_id: ClassId) -> SignatureSet:
        if not info.id.startswith(PREFIX):
            return self.store.signatures.load(info, type_id)
        query = select(PrivateSet.content).filter_by(id=info.id, workspace_id=self.workspace_id)
        with self.store.database.read() as session:
            if content := session.scalar(query):
                return SignatureSet.from_json(content)
        raise OptionError(f"the set {info.id} was deleted")


def as_uploads(store: Store, workspace_id: int | None, fields: dict[str, Any]) -> list[InputFile]:
    """Take a private set's id out of an analysis's fields, and give the set as a file instead.

    The analysis then has its own copy, so workers need not know of workspaces, and its results
    and reruns survive the set's deletion.
    """
    set_id = str(fields.get("signatures") or "").strip().lower()
    if not set_id.startswith(PREFIX):
        return []
    source: SignatureSource = WithPrivate(store, workspace_id)
    info = find_set(source, set_id)
    found = load_set(source, set_id, info.types[0])
    del fields["signatures"]
    file = InputFile.of(f"{info.title.replace('/', '-')}.tsv", found.to_tsv())
    return [replace(file, role="signatures")]
