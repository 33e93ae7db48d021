"""What a worker does when its database, queue or file store goes away, or it is told to stop."""

import errno
import sqlite3
import threading
from queue import Empty

import pytest
import sqlalchemy as sa

from sigatlas.analysis import catalogue, fit
from sigatlas_app.settings import Settings
from sigatlas_app.store import Store, leases
from sigatlas_app.store.queue import SMALL
from sigatlas_worker import running
from sigatlas_worker.running import run_step
from tests.support.server import result_files
from tests.support.steps import let_time_pass, steps

DOWN = sa.exc.OperationalError("a statement", None, ConnectionError("connection refused"))


def failing_once(function, *, after=False):
    """`after` it has done its work, as when the answer to a commit is lost."""
    calls = []

    def flaky(*arguments):
        calls.append(arguments)
        if len(calls) == 1:
            _ = after and function(*arguments)
            raise DOWN
        return function(*arguments)

    return flaky


@pytest.mark.parametrize(("name", "after"), [("claim", False), ("finish", False), ("finish", True)])
def test_a_worker_waits_for_the_database(store, client, state, work, monkeypatch, name, after):
    monkeypatch.setattr(leases, name, failing_once(getattr(leases, name), after=after))
    work()
    assert "exposures.tsv" in result_files(client, state())
    assert [(step.attempt, step.failures) for step in steps(store)] == [(1, 0)] * 4


def test_a_step_is_not_blamed_for_losing_the_database(store, state, work, monkeypatch):
    monkeypatch.setattr(fit, "gather", failing_once(fit.gather))
    work()
    assert state()["status"] == "done"
    assert not any(step.failures for step in steps(store))


def test_lost_messages_are_sent_again_as_soon_as_the_queue_is_empty(store, submit):
    submit()
    before = store.queue.length(SMALL)
    leases.refill(store)
    assert store.queue.length(SMALL) == before > 0
    with store.queue.celery.connection_for_write() as connection:
        connection.default_channel.queue_purge(SMALL)
    leases.refill(store)
    assert store.queue.length(SMALL) == 1


def test_a_full_disk_is_given_time_though_nothing_can_be_removed(store, state, sent, monkeypatch):
    def full(*arguments):
        raise OSError(errno.ENOSPC, "full")

    with monkeypatch.context() as patch:
        patch.setattr(store.files, "write", full)
        patch.setattr(store.files, "remove", full)
        patch.setattr(store.queue, "length", lambda name: 0)
        run_step(store, sent.pop()[0])
        leases.sweep(store)
        leases.refill(store)
    assert (sent, state()["message"]) == ([], "Waiting to try again: the server's disk is full")
    let_time_pass(store)
    leases.sweep(store)
    run_step(store, sent.pop()[0])
    assert state()["status"] == "done"


def test_a_step_that_was_handed_back_records_nothing(store, state, sent, monkeypatch):
    def stopped_meanwhile(job, chunk):
        running.hand_back(store)
        return catalogue.read(job, chunk)

    monkeypatch.setattr(running, "_claiming", threading.Lock())
    monkeypatch.setattr(fit, "read", stopped_meanwhile)
    run_step(store, steps(store)[0].id)
    assert [(step.status, step.failures) for step in steps(store)] == [("queued", 0)]
    assert sent == [(steps(store)[0].id, SMALL)] * 2


def test_the_embedded_queue_outlasts_a_full_disk(new_settings):
    store = Store(Settings(**new_settings()))
    store.queue.send([(7, SMALL)])

    def full(connection):
        raise sa.exc.OperationalError("COMMIT", None, sqlite3.OperationalError("disk is full"))

    with store.queue.celery.connection_for_read() as connection:
        channel = connection.default_channel
        engine, _ = channel._open()
        sa.event.listen(engine, "begin", full, once=True)
        with pytest.raises(Empty):
            channel._get(SMALL)
        assert channel._get(SMALL)["headers"]["argsrepr"] == "[7]"
    store.close()
