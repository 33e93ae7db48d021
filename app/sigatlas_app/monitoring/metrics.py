"""The deployment's metrics. They are read from the database, so every web process has the same."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import Any

from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from sqlalchemy import Select, func, select
from sqlalchemy.exc import SQLAlchemyError

from sigatlas.analysis.kinds import KINDS
from sigatlas_app.store import Store, workers
from sigatlas_app.store.database import Now
from sigatlas_app.store.models import ACTIVE, Analysis, Status, Step
from sigatlas_app.store.queue import LARGE, SMALL

_HOUR = 3600
_QUEUES = (SMALL, LARGE)

log = logging.getLogger(__name__)


def _gauge(
    name: str, about: str, rows: Iterable[Sequence[Any]], labels: Mapping[str, Iterable[str]]
) -> Metric:
    """Each row is its labels and its value. A series with no row is 0, so that alerts see it."""
    values = dict.fromkeys(product(*labels.values()), 0.0)
    values |= {tuple(row[:-1]): row[-1] for row in rows}
    gauge = GaugeMetricFamily(f"sigatlas_{name}", about, labels=list(labels))
    for key, value in values.items():
        gauge.add_metric(key, value)
    return gauge


class StoreMetrics(Collector):
    def __init__(self, store: Store) -> None:
        self._store = store

    def collect(self) -> Iterator[Metric]:
        try:
            found = list(self._gauges())
        except SQLAlchemyError as error:
            log.warning("The metrics could not be read: %s", error)
            found = []
        yield _gauge("database_up", "Whether the database answered.", [[bool(found)]], {})
        yield from found

    def _rows(self, query: Select[*tuple[Any, ...]]) -> Sequence[Sequence[Any]]:
        """Grouped by all columns but the last."""
        with self._store.database.read() as session:
            return session.execute(query.group_by(*list(query.selected_columns)[:-1])).all()

    def _gauges(self) -> Iterator[Metric]:
        analyses = select(Analysis.kind, Analysis.status, func.count())
        labels: dict[str, Iterable[str]] = {"kind": KINDS, "status": Status}
        yield _gauge("analyses", "Analyses that are stored.", self._rows(analyses), labels)

        is_recent = Analysis.finished > Now() - _HOUR
        labels["status"] = [each for each in Status if each not in ACTIVE]
        rows = self._rows(analyses.where(is_recent))
        yield _gauge("recent_analyses", "Those that ended in the last hour.", rows, labels)

        means = select(Analysis.kind, func.avg(Analysis.finished - Analysis.created))
        rows = self._rows(means.where(is_recent, Analysis.status == Status.done))
        about = "The mean time from upload to result, in the last hour."
        yield _gauge("recent_analysis_seconds", about, rows, {"kind": ()})

        steps = select(Step.queue, Step.status, func.count()).where(Step.status.in_(ACTIVE))
        labels = {"queue": _QUEUES, "status": ACTIVE}
        yield _gauge("steps", "Steps that wait or run.", self._rows(steps), labels)

        ages = select(Step.queue, Now() - func.min(Step.created))
        rows = self._rows(ages.where(Step.status == Status.queued))
        about = "The age of the oldest step that waits."
        yield _gauge("queue_wait_seconds", about, rows, {"queue": _QUEUES})

        alive = workers.alive(self._store).items()
        yield _gauge("workers", "Workers that reported within a lease.", alive, {"queue": _QUEUES})
