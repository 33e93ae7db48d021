"""Readiness, metrics and logs, and what a request gets when a part is down."""

import errno
import json
import logging
import socket
import subprocess
import sys

import pytest
import sqlalchemy as sa
from prometheus_client.parser import text_string_to_metric_families
from starlette.testclient import TestClient

from sigatlas_app.access import Access
from sigatlas_app.settings import Settings
from sigatlas_app.store import Store, workers
from sigatlas_app.store.models import Worker
from sigatlas_app.web import create_app
from tests.support.routes import on_one_stack, routes
from tests.support.server import environment, result_of, until


def metrics(client):
    families = text_string_to_metric_families(client.get("/metrics").text)
    samples = (sample for family in families for sample in family.samples)
    return {
        (each.name.removeprefix("sigatlas_"), *each.labels.values()): each.value for each in samples
    }


@pytest.fixture
def without(store):
    """A client of the same deployment, but for a service whose port takes no connection."""
    stores = []
    with socket.socket() as dead:
        dead.bind(("127.0.0.1", 0))
        urls = {"database_url": "postgresql://me:hunter2@{}/x", "broker_url": "redis://{}/0"}

        def without(setting):
            url = urls[setting].format(f"127.0.0.1:{dead.getsockname()[1]}")
            stores.append(Store(Settings(**dict(store.settings) | {setting: url})))
            return TestClient(create_app(stores[-1], Access.of(store.settings)), "http://localhost")

        yield without
    for each in stores:
        each.close()


def test_readiness_needs_a_live_worker_on_each_queue(client, store):
    assert client.get("/healthz").status_code == 200
    workers.report(store, ["small"])
    assert client.get("/readyz").json()["detail"] == "no worker serves the large queue"
    workers.report(store, ["small", "large"])
    assert client.get("/readyz").json() == {"status": "ok"}
    assert store.files.names("probes") == []
    with store.database.write() as session:
        session.execute(sa.update(Worker).values(due=Worker.due - store.settings.lease_seconds))
    assert client.get("/readyz").status_code == 503


@on_one_stack
def test_with_no_database_every_route_answers_and_none_with_500(without):
    client = without("database_url")
    client.headers["Authorization"] = "Bearer token"
    for route in routes(client.app):
        response = route.send(client, analysis_id="0" * 32, index=0)
        if "analysis_id" in route.path or response.status_code >= 500:
            assert response.status_code == 503, route
            assert "the database is not available" in response.json()["detail"]
            assert "content-security-policy" in response.headers
    assert client.get("/healthz").headers["retry-after"] == "5"
    assert "Try again shortly" in client.get("/analyses", headers={"Accept": "text/html"}).text
    assert metrics(client)[("database_up",)] == 0


def test_with_no_broker_an_upload_is_kept_for_later(without, store, submit, work):
    client = without("broker_url")
    workers.report(store, ["small", "large"])
    assert client.get("/readyz").json()["detail"] == "the queue is not available"
    path = submit(client=client).headers["Location"]
    work()
    assert client.get(path).json()["status"] == "done"


@pytest.mark.parametrize(
    ("number", "status"), [(errno.ENOSPC, 507), (errno.EDQUOT, 507), (errno.EROFS, 503)]
)
def test_storage_that_cannot_be_written(client, store, submit, monkeypatch, number, status):
    def fail(descriptor):
        raise OSError(number, "refused")

    monkeypatch.setattr("os.fsync", fail)
    response = submit()
    assert response.status_code == response.json()["status"] == status
    assert store.files.names("analyses") == []
    assert client.get("/readyz").json()["detail"].startswith("the storage cannot be written")


def test_a_full_database(store, submit):
    def fill(connection, cursor, statement, *rest):
        if statement.startswith("INSERT INTO analyses") and connection.engine.name == "sqlite":
            connection.exec_driver_sql("PRAGMA max_page_count = 1")
            connection.exec_driver_sql("CREATE TABLE filler AS SELECT zeroblob(100000000)")
        elif statement.startswith("INSERT INTO analyses"):
            connection.exec_driver_sql("DO $$ BEGIN RAISE disk_full; END $$")

    sa.event.listen(store.database.engine, "before_cursor_execute", fill)
    response = submit()
    sa.event.remove(store.database.engine, "before_cursor_execute", fill)
    store.database.engine.dispose()
    assert (response.status_code, "disk is full" in response.text) == (507, True)


def test_a_bug_is_a_problem_document_with_the_usual_headers(app):
    app.get("/bug")(lambda: 1 / 0)
    response = TestClient(app, "http://localhost", raise_server_exceptions=False).get("/bug")
    assert response.json()["status"] == 500
    assert response.headers["referrer-policy"] == "strict-origin"


def test_every_web_process_has_the_deployments_metrics(
    pytestconfig, store, client, analyse, submit
):
    analyse(), analyse(("x.txt", "nonsense")), submit(kind="catalogue")
    workers.report(store, ["small"])
    another = TestClient(create_app(store, Access.of(store.settings)), "http://localhost")
    shared = {
        ("database_up",): 1,
        ("analyses", "fit", "done"): 1,
        ("analyses", "fit", "queued"): 0,
        ("analyses", "catalogue", "queued"): 1,
        ("recent_analyses", "fit", "failed"): 1,
        ("steps", "small", "queued"): 1,
        ("queue_wait_seconds", "large"): 0,
        ("workers", "small"): 1,
        ("workers", "large"): 0,
    }
    own, others = metrics(client), metrics(another)
    assert shared.items() <= own.items() & others.items()
    assert 0 < own["queue_wait_seconds", "small"] <= others["queue_wait_seconds", "small"]
    assert own["recent_analysis_seconds", "fit"] > 0
    uploads = ("request_seconds_count", "POST", "/api/v1/analyses", "202")
    assert (own[uploads], others.get(uploads)) == (3, None)
    page = (pytestconfig.rootpath / "docs/deployment.md").read_text()
    assert all(f"`sigatlas_{key[0]}`" in page for key in own if not key[0].startswith("request"))


@on_one_stack
def test_no_route_puts_an_id_or_a_token_in_a_log_or_a_metric(app, client, analyse, caplog):
    secret = analyse()["id"]
    caplog.set_level(logging.INFO, "sigatlas_app")
    for route in sorted(routes(app), key=lambda each: each.method == "DELETE"):
        route.send(client, secret)
    client.request(secret, f"/{secret}")
    records = [each for each in caplog.records if each.name.startswith("sigatlas")]
    text = repr([vars(each) for each in records]) + client.get("/metrics").text
    assert {each.path for each in routes(app) if "analysis_id" in each.path} <= {
        getattr(each, "route", "").replace(":path", "") for each in records
    }
    assert secret not in text
    assert client.cookies["sigatlas_workspace"] not in text


def test_a_secret_that_a_library_logs_is_hidden():
    secrets = ["0123456789abcdef" * 2, "a-chosen-key", "an-operators-own-token", "user:hunter2"]
    program = """if True:
        import logging, sys, warnings
        from sigatlas_app import logs, settings
        logs.configure(settings.load_settings())
        text = sys.argv[1]
        warnings.warn(text)
        logging.getLogger("httpx").info("not shown")
        logging.getLogger("any").error("at %s", text, exc_info=KeyError(text), extra={"x": [text]})
        raise ValueError(text)
    """
    quoted = "/analyses/{}?key={}&token={} redis://{}@host/0".format(*secrets)
    settings = {"access_key": secrets[1], "operator_token": secrets[2], "log_level": "INFO"}
    command = [sys.executable, "-c", program, quoted]
    log = subprocess.run(command, env=environment(settings), capture_output=True, text=True).stderr
    warning, error, crash = map(json.loads, log.splitlines())
    hidden = "/analyses/[hidden]?key=[hidden]&token=[hidden] redis://[hidden]@host/0"
    for text in (warning["message"], error["traceback"], error["x"], crash["traceback"]):
        assert hidden in text
    assert (error["level"], error["logger"], error["message"]) == ("ERROR", "any", f"at {hidden}")


def test_a_real_server_is_ready_and_logs_json(server):
    until(lambda: server.client.get("/readyz").is_success)
    start = server.log.stat().st_size
    state = result_of(server.client, server.client.post("/api/v1/examples/vcf"))
    until(lambda: b'"stage": 3' in server.log.read_bytes()[start:])
    text = server.log.read_bytes()[start:].decode().rpartition("\n")[0]
    lines = [json.loads(line) for line in text.splitlines()]
    assert {"fit", None} == {each.get("kind") for each in lines}
    assert ("POST", 202) in {(each.get("method"), each.get("status")) for each in lines}
    for secret in (state["id"], server.client.cookies["sigatlas_workspace"]):
        assert secret not in server.log.read_text()
