import hashlib
import os
import tarfile
import uuid
from pathlib import Path

import pytest
import sqlalchemy as sa
from hypothesis import HealthCheck, settings
from starlette.testclient import TestClient

from sigatlas.cataloguing import read_catalogue
from sigatlas.options import CatalogueOptions
from sigatlas.reference.builds import build_named
from sigatlas.reference.genomes import Genomes
from sigatlas.storage import FileStore
from sigatlas_app.access import Access
from sigatlas_app.settings import Settings
from sigatlas_app.store import Store, backups, setup
from sigatlas_app.store.models import Analysis, Leftover, Step, Worker, Workspace
from sigatlas_app.web import create_app
from sigatlas_worker.running import run_step
from tests.support import simulated
from tests.support.server import Server, sigatlas

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile(
    "long", settings.get_profile("seeded"), derandomize=False, max_examples=3_000
)
settings.load_profile("seeded")

# No test may touch the data of whoever runs it.
for _name in [name for name in os.environ if name.startswith("SIGATLAS_")]:
    del os.environ[_name]


def pytest_addoption(parser):
    parser.addoption("--postgresql", metavar="URL", help="a server in which tests make databases")
    parser.addoption("--redis", metavar="URL", help="a server whose databases 1 to 15 tests empty")
    parser.addoption("--no-skips", action="store_true", help="fail any test that would be skipped")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome = "failed"
    return report


@pytest.fixture(scope="session")
def shared(pytestconfig):
    folder = pytestconfig.rootpath.parent / "shared"
    if not (folder / "expected").is_dir():
        pytest.skip("the validation data is not in ../shared")
    return folder


@pytest.fixture(scope="session")
def new_genomes(tmp_path_factory):
    def make(mirror=None):
        folder = tmp_path_factory.mktemp("genomes")
        store = FileStore(str(folder / "files"), cache=folder / "cache")
        return Genomes(store, str(mirror or folder / "empty-mirror"))

    return make


@pytest.fixture(scope="session")
def genomes(new_genomes):
    found = new_genomes()
    found.add("toy", simulated.file(simulated.fasta(), "toy.fa"))
    return found


@pytest.fixture(scope="session")
def read(genomes):
    def read(content, name="sample.vcf", on=genomes, **options):
        options = CatalogueOptions(**{"genome": "toy", **options})
        catalogue, receipt = read_catalogue(simulated.file(content, name), options, on)
        assert receipt.format != "vcf" or simulated.adds_up(receipt)
        return catalogue, receipt

    return read


@pytest.fixture(scope="session")
def mirror(tmp_path_factory):
    """Simulated stand-ins for UCSC's hg19, which starts like the toy genome, and hg38."""
    folder = tmp_path_factory.mktemp("mirror")
    starts = {"GRCh37": simulated.SEQUENCES["chr1"], "GRCh38": simulated.bases(38, 3_000)}
    for name, start in starts.items():
        build = build_named(name)
        path = simulated.write_build(folder / build.url.split("://")[1], build.lengths["1"], start)
        md5 = hashlib.md5(path.read_bytes()).hexdigest()
        path.with_name("md5sum.txt").write_text(f"{'0' * 32}  other.2bit\n{md5}  {path.name}\n")
    return folder


@pytest.fixture(scope="session", params=["embedded", "production"])
def stack(request):
    return request.param


@pytest.fixture(scope="session")
def new_settings(pytestconfig, tmp_path_factory):
    """Makes the settings of an empty deployment."""
    postgresql, redis_url = map(pytestconfig.getoption, ("--postgresql", "--redis"))
    made = []

    def execute(statement):
        engine = sa.create_engine(postgresql, isolation_level="AUTOCOMMIT", poolclass=sa.NullPool)
        with engine.connect() as connection:
            connection.exec_driver_sql(statement)

    def make(stack="embedded", **more):
        folder = tmp_path_factory.mktemp("deployment")
        values = {"home": folder / "a home; 100%", "mirror": str(folder / "empty-mirror"), **more}
        if stack == "embedded":
            return values
        if not (postgresql and redis_url):
            pytest.skip("PostgreSQL and Redis are needed: see --postgresql and --redis")
        import redis

        made.append(f"sigatlas_test_{uuid.uuid4().hex}")
        execute(f"CREATE DATABASE {made[-1]}")
        broker = f"{redis_url.rstrip('/')}/{len(made)}"
        redis.Redis.from_url(broker).flushdb()
        database = sa.make_url(postgresql).set(database=made[-1]).render_as_string(False)
        return values | {"database_url": database, "broker_url": broker}

    yield make
    for name in made:
        execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(scope="session")
def _migrated(stack, new_settings, mirror):
    store = Store(Settings(**new_settings(stack, mirror=str(mirror), max_upload_mb=2)))
    setup.migrate(store)
    store.settings.genomes().add("toy", simulated.file(simulated.fasta(), "toy.fa"))
    yield store
    store.close()


@pytest.fixture
def store(_migrated):
    """A store made by the real migrations, with no analyses in it."""
    yield _migrated
    with _migrated.database.write() as session:
        for model in (Analysis, Workspace, Leftover, Worker):
            session.execute(sa.delete(model))
    for key in ("analyses", "genomes/names/grch37.json", "genomes/names/grch38.json"):
        _migrated.files.remove(key)


@pytest.fixture
def work(store):
    """Runs the queued steps here and now, with the worker's own code."""

    def work():
        while True:
            with store.database.read() as session:
                step = session.scalar(sa.select(Step.id).filter_by(status="queued").limit(1))
            if step is None:
                return
            run_step(store, step)

    return work


@pytest.fixture
def app(store):
    return create_app(store, Access.of(store.settings))


@pytest.fixture
def visitor(app):
    return lambda **headers: TestClient(app, "http://localhost", headers=headers)


@pytest.fixture
def client(visitor):
    return visitor()


@pytest.fixture(scope="session")
def unpack(pytestconfig, tmp_path_factory):
    """Gives a new copy of a workspace that an earlier version stored: a backup, and its token."""

    def unpack(name="0003.tar.xz"):
        folder = tmp_path_factory.mktemp("stored")
        with tarfile.open(pytestconfig.rootpath / "tests/stored" / name) as archive:
            archive.extractall(folder, filter="data")
        return folder, (folder / "token").read_text()

    return unpack


@pytest.fixture(scope="session")
def _stored(unpack):
    return unpack()


@pytest.fixture
def owner(store, visitor, _stored):
    """The client of a workspace that has analyses of many kinds, and a private set."""
    folder, token = _stored
    backups.restore(store, folder)
    return visitor(Authorization=f"Bearer {token}")


@pytest.fixture
def owned(owner):
    """Its analyses, by name."""
    return {each["name"]: each for each in owner.get("/api/v1/analyses").json()["items"]}


@pytest.fixture
def submit(client):
    def submit(*files, client=client, extra=(), **fields):
        files = files or [("cohort.tsv", simulated.catalogue_text(simulated.tumours(3)))]
        parts = [*(("files", each) for each in files), *extra]
        return client.post("/api/v1/analyses", files=parts, data=fields)

    return submit


@pytest.fixture
def analyse(submit, work, client):
    def analyse(*files, **fields):
        response = submit(*files, **fields)
        assert response.status_code == 202, response.text
        work()
        return client.get(response.headers["Location"]).json()

    return analyse


@pytest.fixture(scope="session")
def server(stack, new_settings, tmp_path_factory):
    """`sigatlas serve` when embedded. In production, `migrate`, `web` and `worker`."""
    values = new_settings(stack, lease_seconds=3, log_level="info")
    commands = [("serve", "--port", "0")]
    if stack == "production":
        assert sigatlas(values, "migrate").returncode == 0
        commands = [("web", "--port", "0"), ("worker",)]
    with Server(values, Path(tmp_path_factory.mktemp("server"), "log"), commands) as running:
        yield running
