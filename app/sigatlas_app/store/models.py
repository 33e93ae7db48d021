"""The tables. Times are seconds since 1970, by the database's clock."""

from enum import StrEnum
from typing import Any, ClassVar

from sqlalchemy import JSON, CheckConstraint, ForeignKey, Index, MetaData, UniqueConstraint
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, validates

from sigatlas_app.store.database import Now


class Status(StrEnum):
    queued = "queued"
    running = "running"
    done = "done"
    failed = "failed"
    cancelled = "cancelled"


ACTIVE = (Status.queued, Status.running)
_KNOWN_STATUS = f"status IN ({', '.join(repr(status.value) for status in Status)})"


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_N_name)s",
            "ix": "ix_%(table_name)s_%(column_0_N_name)s",
            "ck": "ck_%(table_name)s_%(constraint_name)s",
        }
    )
    type_annotation_map: ClassVar = {dict[str, Any]: JSON, list[Any]: JSON}


class Workspace(Base):
    __tablename__ = "workspaces"

    id: Mapped[int] = mapped_column(primary_key=True)
    token_hash: Mapped[str] = mapped_column(unique=True)
    created: Mapped[float] = mapped_column(default=Now())


class Analysis(Base):
    __tablename__ = "analyses"
    __table_args__ = (CheckConstraint(_KNOWN_STATUS, name="status"),)

    id: Mapped[str] = mapped_column(primary_key=True)
    """A secret: whoever has it may read the results."""
    workspace_id: Mapped[int] = mapped_column(ForeignKey("workspaces.id"), index=True)
    folder: Mapped[str] = mapped_column(unique=True)
    """Its key in the file store. It is not the id, as paths turn up in logs."""
    name: Mapped[str]
    kind: Mapped[str]
    options: Mapped[dict[str, Any]]
    inputs: Mapped[list[Any]] = mapped_column(deferred=True)
    """Each file's name, size and role. Its bytes are at `<folder>/inputs/<index>`."""
    genomes: Mapped[dict[str, Any]]
    """The genomes that were installed when it was accepted, pinned by hash."""
    status: Mapped[str] = mapped_column(default=Status.queued)
    stage: Mapped[int] = mapped_column(default=0)
    error: Mapped[str | None]
    results: Mapped[dict[str, Any]] = mapped_column(default=dict)
    """Each result file's key, by name."""
    created: Mapped[float] = mapped_column(default=Now())
    finished: Mapped[float | None] = mapped_column(index=True)

    @validates("error")
    def _without_nul(self, column: str, error: str | None) -> str | None:
        """It may quote a damaged file, and PostgreSQL refuses that character."""
        return error and error.replace("\0", " ")


class Step(Base):
    __tablename__ = "steps"
    __table_args__ = (
        UniqueConstraint("analysis_id", "stage", "chunk"),
        CheckConstraint(_KNOWN_STATUS, name="status"),
        Index(None, "status", "due"),
        # A message may outlive its step, so ids are never used again.
        {"sqlite_autoincrement": True},
    )

    id: Mapped[int] = mapped_column(primary_key=True)
    analysis_id: Mapped[str] = mapped_column(ForeignKey("analyses.id", ondelete="CASCADE"))
    stage: Mapped[int]
    chunk: Mapped[int]
    queue: Mapped[str]
    status: Mapped[str] = mapped_column(default=Status.queued)
    attempt: Mapped[int] = mapped_column(default=0)
    """Raised by each claim. Only the holder of the latest may write."""
    failures: Mapped[int] = mapped_column(default=0)
    due: Mapped[float]
    """When a running step's lease ends, or a queued step's message is presumed lost."""
    progress: Mapped[float] = mapped_column(default=0.0)
    message: Mapped[str | None]
    created: Mapped[float] = mapped_column(default=Now())


class Leftover(Base):
    """A folder being written or removed. If a crash interrupts that, the sweeper removes it."""

    __tablename__ = "leftovers"

    folder: Mapped[str] = mapped_column(primary_key=True)
    due: Mapped[float]


class Worker(Base):
    """That a worker serves a queue. Only readiness and the metrics read it."""

    __tablename__ = "workers"

    name: Mapped[str] = mapped_column(primary_key=True)
    queue: Mapped[str] = mapped_column(primary_key=True)
    due: Mapped[float]
    """When it is presumed gone, unless it has reported again."""


class SetRow(Base):
    __tablename__ = "signature_sets"

    id: Mapped[str] = mapped_column(primary_key=True)
    position: Mapped[int]
    title: Mapped[str]
    types: Mapped[list[Any]]
    citation: Mapped[str]
    terms: Mapped[str]
    genome: Mapped[str | None]
    reference_set: Mapped[str | None]
    digest: Mapped[str]
    """Of the bundled files that it was seeded from."""


class PrivateSet(Base):
    """Signatures that a workspace saved from an extraction."""

    __tablename__ = "private_sets"

    id: Mapped[str] = mapped_column(primary_key=True)
    workspace_id: Mapped[int] = mapped_column(
        ForeignKey("workspaces.id", ondelete="CASCADE"), index=True
    )
    title: Mapped[str]
    type: Mapped[str]
    content: Mapped[str] = mapped_column(deferred=True)
    """A `SignatureSet`, as JSON."""
    created: Mapped[float] = mapped_column(default=Now())


class AtlasTable(Base):
    """One of the atlas's tables of statistics or annotations."""

    __tablename__ = "atlas_tables"

    name: Mapped[str] = mapped_column(primary_key=True)
    digest: Mapped[str]
    content: Mapped[str]
    """Tab-separated. Each process reads it once, whole."""


class SignatureRow(Base):
    __tablename__ = "signatures"

    set_id: Mapped[str] = mapped_column(
        ForeignKey("signature_sets.id", ondelete="CASCADE"), primary_key=True
    )
    type: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(primary_key=True)
    position: Mapped[int]
    organ: Mapped[str | None]
    profile: Mapped[list[Any]]
    conversion: Mapped[dict[str, Any] | None] = mapped_column(JSON(none_as_null=True))
