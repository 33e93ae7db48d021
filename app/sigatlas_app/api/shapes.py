"""What several routes answer with."""

from datetime import UTC, datetime
from typing import Any, Generic, Self, TypeVar
from urllib.parse import quote

from pydantic import BaseModel, Field

from sigatlas_app.store import Store, analyses
from sigatlas_app.store.models import Analysis, Status

TSV = "text/tab-separated-values; charset=utf-8"

_T = TypeVar("_T")


class Page(BaseModel, Generic[_T]):
    items: list[_T]
    total: int

    @classmethod
    def whole(cls, items: list[_T]) -> Self:
        return cls(items=items, total=len(items))


class AnalysisState(BaseModel):
    id: str = Field(description="A secret. Whoever has it can read the results.")
    name: str
    kind: str
    status: Status
    progress: float = Field(description="From 0 to 1.")
    message: str | None = Field(description="What is happening now.")
    error: str | None
    options: dict[str, Any]
    files: list[str] = Field(description="The result files, once it is done.")
    created: datetime
    finished: datetime | None
    expires: datetime | None = Field(description="When the server will delete it, if ever.")

    @classmethod
    def of(cls, store: Store, analysis: Analysis, **more: Any) -> Self:
        progress, message = analyses.progress(store, analysis)
        expiry = analyses.expiry(store, analysis)
        return cls(
            id=analysis.id,
            name=analysis.name,
            kind=analysis.kind,
            status=Status(analysis.status),
            progress=round(progress, 3),
            message=message,
            error=analysis.error,
            options=analysis.options,
            files=sorted(analysis.results),
            created=datetime.fromtimestamp(analysis.created, UTC),
            finished=datetime.fromtimestamp(analysis.finished, UTC) if analysis.finished else None,
            expires=datetime.fromtimestamp(expiry, UTC) if expiry else None,
            **more,
        )


def attachment(name: str) -> dict[str, str]:
    """The header that saves a response under `name`, whatever characters that has (RFC 6266)."""
    encoded = quote(name, safe="")
    parameter = f'filename="{name}"' if encoded == name else f"filename*=UTF-8''{encoded}"
    return {"Content-Disposition": f"attachment; {parameter}"}
