import json

import pytest
import sqlalchemy as sa
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext

from sigatlas.atlas.library import bundled_table
from sigatlas.errors import SigAtlasError
from sigatlas.reference.bundled import Bundled
from sigatlas_app.settings import Settings
from sigatlas_app.store import Store, setup, workspaces
from sigatlas_app.store.models import Base, SetRow, SignatureRow
from sigatlas_app.store.signatures import StoredSignatures
from tests.support.simulated import record, vcf


def test_the_migrations_build_the_models(store):
    with store.database.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


def test_the_database_holds_exactly_the_bundled_sets(store):
    assert store.signatures.sets() == Bundled().sets()
    for info in Bundled().sets():
        for type_id in info.types:
            stored, bundled = (
                source.load(info, type_id) for source in (store.signatures, Bundled())
            )
            assert stored.to_json() == bundled.to_json()


def test_seeding_twice_writes_nothing(store):
    verbs = []

    def note(connection, cursor, statement, *rest):
        verbs.append(statement.split()[0])

    sa.event.listen(store.database.engine, "before_cursor_execute", note)
    setup.migrate(store)
    sa.event.remove(store.database.engine, "before_cursor_execute", note)
    assert "SELECT" in verbs
    assert not {"INSERT", "UPDATE", "DELETE", "CREATE", "ALTER"} & set(verbs)


def test_a_set_that_an_upgrade_changed_is_seeded_again(store):
    with store.database.write() as session:
        session.execute(sa.update(SetRow).filter_by(id="cosmic-2").values(digest="older"))
        session.execute(sa.delete(SignatureRow).filter_by(name="Signature_1"))
    setup.migrate(store)
    assert len(StoredSignatures(store.database).load(Bundled().sets()[-1], "sbs96").members) == 30


def test_the_first_versions_database_keeps_its_rows(new_settings):
    store = Store(Settings(**new_settings()))
    with store.database.write() as session:
        config = setup.alembic_config()
        config.attributes["connection"] = session.connection()
        command.upgrade(config, "0001")
        workspace, token = workspaces.create(session)
    with pytest.raises(SigAtlasError, match="Run: sigatlas migrate"):
        setup.require_migrated(store)
    setup.migrate(store)
    assert workspaces.find(store, token) == workspace
    assert store.seeded.atlas_table("causes") == bundled_table("causes")
    store.close()


def test_an_analysis_with_the_first_versions_receipts_opens(store, client, analyse):
    state = analyse(("T.vcf", vcf([record(at) for at in range(20, 900, 10)])), genome="toy")
    known = "name", "format", "records", "samples", "evidence", "tallies", "genome", "sha256"
    (path,) = store.settings.home.rglob("receipts.json")
    path.write_text(
        json.dumps([{k: each[k] for k in known} for each in json.loads(path.read_text())])
    )
    path.with_name("left_out.parquet").unlink()
    assert "88 single-base substitutions" in client.get(f"/analyses/{state['id']}").text


def test_a_later_versions_database_is_left_alone(store):
    def stamp(sql):
        with store.database.write() as session:
            session.execute(sa.text(f"UPDATE alembic_version SET version_num = {sql}"))

    stamp("'later' || version_num")
    try:
        with pytest.raises(SigAtlasError, match="later SigAtlas"):
            setup.migrate(store)
    finally:
        stamp("substr(version_num, 6)")
