import io
import sqlite3
from contextlib import closing

import pytest
import sqlalchemy as sa
from starlette.testclient import TestClient

from sigatlas.errors import SigAtlasError
from sigatlas.files import InputFile
from sigatlas_app.access import Access
from sigatlas_app.settings import Settings
from sigatlas_app.store import Store, backups
from sigatlas_app.store.models import Analysis, Base, Step
from sigatlas_app.web import create_app
from sigatlas_worker.running import run_step
from tests.support import simulated
from tests.support.routes import on_one_stack
from tests.support.server import result_files, result_of, sigatlas


@pytest.fixture
def empty(store):
    """Empties the store, as the loss of a server would."""

    def empty():
        with store.database.write() as session:
            for table in reversed(backups.TABLES):
                session.execute(sa.delete(table))
        store.files.remove("analyses")

    return empty


def test_every_table_is_copied_or_can_be_made_again():
    others = {"signature_sets", "signatures", "atlas_tables", "leftovers", "workers"}
    assert {table.name for table in backups.TABLES} == Base.metadata.tables.keys() - others


def test_a_running_servers_backup_opens_in_a_new_home(server, new_settings, tmp_path):
    state = result_of(server.client, server.client.post("/api/v1/examples/vcf"))
    done = sigatlas(server.settings, "backup", "copy", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert (tmp_path / "copy").stat().st_mode & 0o077 == 0
    settings = new_settings()
    assert sigatlas(settings, "restore", tmp_path / "copy").stdout.startswith("Restored")
    with closing(Store(Settings(**settings))) as store:
        app = create_app(store, Access.of(store.settings))
        client = TestClient(app, "http://localhost", cookies=dict(server.client.cookies))
        assert state in client.get("/api/v1/analyses").json()["items"]
        assert result_files(client, state) == result_files(server.client, state)


def test_a_backup_is_of_one_moment(store, client, analyse, submit, work, empty, tmp_path):
    kept, doomed, half = analyse(), analyse(), submit().json()
    with store.database.read() as session:
        step = session.scalar(sa.select(Step.id).filter_by(status="queued"))
    expected, events = result_files(client, kept), []

    def between_tables(connection, cursor, statement, *rest):
        if "FROM steps" in statement and not events:
            events.append("later")
            submit(name="Later")
            run_step(store, step)

    def while_copying(share, message):
        client.delete(f"/api/v1/analyses/{doomed['id']}")

    sa.event.listen(store.database.engine, "before_cursor_execute", between_tables)
    assert backups.back_up(store, tmp_path, while_copying) == 2
    sa.event.remove(store.database.engine, "before_cursor_execute", between_tables)
    assert events
    assert len(list(tmp_path.glob("files/analyses/*"))) == 2
    empty()
    store.files.remove("genomes")
    assert backups.restore(store, tmp_path) == 2
    assert store.genomes().open("toy").sequence.names == list(simulated.SEQUENCES)
    assert result_files(client, kept) == expected
    path = f"/api/v1/analyses/{half['id']}"
    assert client.get(path).json()["status"] == "queued"
    work()
    assert result_files(client, client.get(path).json()) == expected


def test_nothing_is_overwritten(store, analyse, empty, tmp_path):
    analyse()
    backups.back_up(store, tmp_path)
    with pytest.raises(SigAtlasError, match="is not empty"):
        backups.back_up(store, tmp_path)
    with pytest.raises(SigAtlasError, match="already has workspaces"):
        backups.restore(store, tmp_path)
    empty()
    key = next(tmp_path.glob("files/analyses/*/inputs/0")).relative_to(tmp_path / "files")
    store.files.write(str(key), io.BytesIO(b"another's"))
    with pytest.raises(SigAtlasError, match=f"the storage has another {key}"):
        backups.restore(store, tmp_path)
    assert store.files.read(str(key)) == b"another's"


def test_a_backup_with_another_versions_example_genome_is_restored(store, tmp_path):
    key = "genomes/names/example-chrx.json"
    current = store.files.read(key)
    store.files.write(key, io.BytesIO(b"{}"))
    backups.back_up(store, tmp_path)
    store.files.write(key, io.BytesIO(current))
    assert backups.restore(store, tmp_path) == 0
    assert store.files.read(key) == current


def _from_the_future(path):
    old = InputFile.at(path).digest()
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.execute("UPDATE alembic_version SET version_num = 'later'")
    sums = path.with_name("SHA256SUMS")
    sums.write_text(sums.read_text().replace(old, InputFile.at(path).digest()))


@on_one_stack
@pytest.mark.parametrize(
    ("pattern", "damage", "message"),
    [
        ("SHA256SUMS", lambda path: path.unlink(), "an unfinished one"),
        ("SHA256SUMS", lambda path: path.write_text(""), "sigatlas.db does not match"),
        ("exposures.tsv", lambda path: path.unlink(), "exposures.tsv is missing"),
        ("exposures.tsv", lambda path: path.write_text("x"), "exposures.tsv does not match"),
        ("sigatlas.db", _from_the_future, "a later SigAtlas"),
    ],
)
def test_a_damaged_backup_restores_nothing(store, unpack, pattern, damage, message):
    folder, _ = unpack()
    damage(next(folder.rglob(pattern)))
    with pytest.raises(SigAtlasError, match=message):
        backups.restore(store, folder)
    with store.database.read() as session:
        assert session.scalars(sa.select(Analysis)).all() == store.files.names("analyses") == []
