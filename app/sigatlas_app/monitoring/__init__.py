"""The routes that an operator's tools read: health, readiness and metrics."""

from fastapi import APIRouter, FastAPI, HTTPException, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest

from sigatlas_app.dependencies import TheStore
from sigatlas_app.monitoring import readiness
from sigatlas_app.monitoring.metrics import StoreMetrics
from sigatlas_app.monitoring.requests import Observer, request_seconds
from sigatlas_app.store import Store

router = APIRouter(tags=["Server"])


def watch(app: FastAPI, store: Store) -> None:
    app.state.metrics = registry = CollectorRegistry()
    registry.register(StoreMetrics(store))
    app.add_middleware(Observer, request_seconds(registry))


@router.get("/healthz")
def health(store: TheStore) -> dict[str, str]:
    """Answers 200 when the server can take an upload."""
    store.database.ping()
    return {"status": "ok"}


@router.get("/readyz")
def ready(store: TheStore) -> dict[str, str]:
    """Answers 200 when an upload would also be stored and run, and otherwise 503."""
    if faults := readiness.faults(store):
        raise HTTPException(503, "; ".join(faults))
    return {"status": "ok"}


@router.get("/metrics", response_class=Response)
def metrics(request: Request) -> Response:
    """For Prometheus."""
    return Response(generate_latest(request.app.state.metrics), media_type=CONTENT_TYPE_LATEST)
