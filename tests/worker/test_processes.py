"""Real servers, real Celery workers, and real kills."""

import json
import shutil
import signal
import subprocess
from contextlib import suppress

import psutil
import pytest

from tests.support import simulated
from tests.support.server import Server, is_alive, result_files, result_of, sigatlas, until

COHORT = simulated.catalogue_text(simulated.tumours(40))
# About ten steps of half a second each.
SLOW = {"bootstraps": "4000", "method": "bootstrap"}


def upload(server, **fields):
    return server.client.post("/api/v1/analyses", files={"files": ("x.tsv", COHORT)}, data=fields)


def in_mid_fit(server, response):
    def state():
        return server.client.get(response.headers["Location"]).json()

    until(lambda: state()["progress"] > 0.5)
    assert state()["status"] == "running"
    return state


@pytest.fixture(scope="module")
def expected(new_settings, tmp_path_factory):
    folder = tmp_path_factory.mktemp("expected")
    (folder / "x.tsv").write_text(COHORT)
    line = [
        "fit",
        "x.tsv",
        "--bootstraps",
        SLOW["bootstraps"],
        "--method",
        "bootstrap",
        "--out",
        "out",
    ]
    assert sigatlas(new_settings(), *line, cwd=folder).returncode == 0
    return {path.name: path.read_bytes() for path in (folder / "out").iterdir()}


@pytest.mark.parametrize("victims", ["slots", "descendants"])
def test_killing_workers_in_mid_job_loses_nothing(server, expected, victims):
    response = upload(server, **SLOW)
    in_mid_fit(server, response)
    processes = getattr(server, victims)()
    assert processes
    for process in processes:
        with suppress(psutil.NoSuchProcess):  # A slot dies with its worker.
            process.kill()
    assert result_files(server.client, result_of(server.client, response)) == expected
    assert "lost its worker" in server.log.read_text()
    assert response.json()["id"] not in server.log.read_text()


def test_a_small_job_overtakes_a_large_one(server):
    large = upload(server, bootstraps="10000")
    until(lambda: server.client.get(large.headers["Location"]).json()["progress"] > 0.45)
    assert result_of(server.client, server.client.post("/api/v1/examples/vcf"))["status"] == "done"
    cancelled = server.client.post(f"{large.headers['Location']}/cancel").json()
    assert cancelled["status"] == "cancelled"


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL], ids=["ctrl-c", "kill"])
def test_stopping_leaves_no_process_and_the_next_start_resumes(
    new_settings, tmp_path, expected, how
):
    settings = new_settings(lease_seconds=3)
    with Server(settings, tmp_path / "log") as server:
        response = upload(server, **SLOW)
        in_mid_fit(server, response)
        children = server.descendants()
        server.stop(how)
    assert len(children) >= 4
    until(lambda: not any(map(is_alive, children)), seconds=10)
    assert "Traceback" not in server.log.read_text()
    with Server(settings, tmp_path / "log") as server:
        assert result_files(server.client, result_of(server.client, response)) == expected


def test_the_commands_of_the_compose_file_run_a_job(pytestconfig, new_settings, tmp_path):
    if not shutil.which("docker-compose"):
        pytest.skip("docker-compose is not installed")
    command = [
        shutil.which("docker-compose"),
        "--env-file",
        "/dev/null",
        "config",
        "--format",
        "json",
    ]
    text = subprocess.check_output(
        command, cwd=pytestconfig.rootpath, env={"POSTGRES_PASSWORD": "x"}
    )
    services = json.loads(text)["services"]
    assert services.keys() == {
        "postgres",
        "redis",
        "migrate",
        "web",
        "worker-small",
        "worker-large",
    }
    settings = new_settings("production", access_key="a-long-key")
    assert {f"SIGATLAS_{name.upper()}" for name in settings} <= services["web"][
        "environment"
    ].keys()

    assert sigatlas(settings, *services["migrate"]["command"]).returncode == 0
    # The last of a repeated flag holds, which keeps this server on loopback.
    web = [*services["web"]["command"], "--host", "127.0.0.1", "--port", "0"]
    commands = [web, services["worker-small"]["command"], services["worker-large"]["command"]]
    with Server(settings, tmp_path / "log", commands) as server:
        assert upload(server).status_code == 401
        server.client.headers["X-Access-Key"] = "a-long-key"
        assert result_of(server.client, upload(server, bootstraps="500"))["status"] == "done"
