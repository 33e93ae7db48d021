"""Bring a store up to this version: migrations, then seed data."""

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import func, select

from sigatlas.errors import SigAtlasError
from sigatlas.files import InputFile
from sigatlas.paths import MIGRATIONS
from sigatlas.reference.examples import EXAMPLE_GENOME, EXAMPLE_GENOME_FILE, SIMULATED_GENOME
from sigatlas.studies import simulating
from sigatlas_app.store import Store
from sigatlas_app.store.signatures import seed_atlas, seed_signatures

_MIGRATION_LOCK = 0x5167A71A5


def alembic_config() -> Config:
    config = Config()
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    return config


def _is_current(store: Store) -> bool:
    scripts = ScriptDirectory.from_config(alembic_config())
    with store.database.engine.connect() as connection:
        revision = MigrationContext.configure(connection).get_current_revision()
    if revision and revision not in {script.revision for script in scripts.walk_revisions()}:
        raise SigAtlasError("the database was made by a later SigAtlas. Upgrade this one")
    return revision == scripts.get_current_head()


def require_migrated(store: Store) -> None:
    if not _is_current(store):
        raise SigAtlasError("the database is not ready for this version. Run: sigatlas migrate")


def migrate(store: Store) -> None:
    """Safe to repeat, and to run from several machines at once."""
    is_current = _is_current(store)
    with store.database.write() as session:
        if store.database.engine.name == "postgresql":
            session.execute(select(func.pg_advisory_xact_lock(_MIGRATION_LOCK)))
        if not is_current:
            config = alembic_config()
            config.attributes["connection"] = session.connection()
            command.upgrade(config, "head")
        seed_signatures(session)
        seed_atlas(session)
    genomes = store.genomes()
    if not genomes.find(EXAMPLE_GENOME):
        genomes.add(EXAMPLE_GENOME, InputFile.at(EXAMPLE_GENOME_FILE))
    if not genomes.find(SIMULATED_GENOME):
        genomes.add(SIMULATED_GENOME, simulating.genome_file())
    store.queue.prepare()
