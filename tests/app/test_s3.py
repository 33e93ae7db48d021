"""Every use of the file store, on S3. The server and the worker have separate homes."""

import gzip
import io

import pytest

from benchmarks.operations import services
from sigatlas.reference.packs import Packs, find_pack
from sigatlas_app.settings import Settings
from sigatlas_app.store import Store, analyses, setup
from sigatlas_worker.running import run_step
from tests.support import simulated
from tests.support.server import result_files
from tests.support.simulated import record, vcf
from tests.support.steps import let_time_pass, steps

TUMOUR = vcf([record(position) for position in range(20, 900, 10)]).encode()
COHORT = simulated.catalogue_text(simulated.tumours(12))


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    pytest.importorskip("s3fs")
    folder = tmp_path_factory.mktemp("s3")
    try:
        server, variables = services.minio(folder, folder / "log")
    except services.MissingError as error:
        pytest.skip(str(error))
    server.url = variables.pop("SIGATLAS_STORAGE_URL")
    with pytest.MonkeyPatch.context() as patch:
        for name, value in (variables | {"AWS_MAX_ATTEMPTS": "1"}).items():
            patch.setenv(name, value)
        server.start()
        try:
            server.wait_until_ready()
            yield server
        finally:
            server.stop()


@pytest.fixture(scope="module")
def stores(s3, new_settings):
    shared = {"storage_url": s3.url, "database_url": f"sqlite:///{s3.log.parent}/shared.db"}
    web, worker = (Store(Settings(**new_settings(**shared))) for _ in range(2))
    setup.migrate(web)
    web.genomes().add("toy", simulated.file(simulated.fasta(), "toy.fa"))
    yield web, worker
    web.close()
    worker.close()


@pytest.fixture
def store(stores):
    return stores[0]


@pytest.fixture
def work(stores):
    def work():
        while queued := [step.id for step in steps(stores[1]) if step.status == "queued"]:
            run_step(stores[1], queued[0])

    return work


def test_every_sort_of_upload_is_read_on_another_machine(stores, client, analyse):
    uploads = {
        "A.vcf": TUMOUR,
        "B.vcf.gz": gzip.compress(TUMOUR),
        "c.zip": simulated.zipped({"C.vcf": TUMOUR}),
        "d.tar.gz": simulated.tarred({"D.vcf": TUMOUR}, "gz"),
        "e.xlsx": simulated.workbook(counts=COHORT),
        "empty.vcf": b"",
    }
    state = analyse(*uploads.items(), genome="toy", organ="Breast", per_mutation="true")
    files = result_files(client, state)
    totals = simulated.table(files["catalogue.sbs96.tsv"]).sum().row(0, named=True)
    assert [totals[name] for name in ("A", "B", "C", "D", "S11")] == [88] * 4 + [3_000]
    assert "S11" in client.get(f"/analyses/{state['id']}").text
    assert client.get(f"/api/v1/analyses/{state['id']}/inputs/2").content == uploads["c.zip"]
    homes = [store.settings.home for store in stores]
    assert [len(list(home.glob("cache/genomes/*.2bit"))) for home in homes] == [0, 1]
    assert not any((home / "files").exists() for home in homes)


def test_a_private_set_outlives_the_deletion_of_all_files(store, client, analyse):
    before = store.files.names("analyses")
    found = analyse(("x.tsv", COHORT), kind="extract", ranks="2", bootstraps="2", runs="2")
    place = f"/api/v1/analyses/{found['id']}"
    saved = client.post(f"{place}/signature-set", data={"name": "Mine"}).json()
    assert len(store.files.names("analyses")) == len(before) + 1
    assert client.delete(place).status_code == 204
    assert store.files.names("analyses") == before
    let_time_pass(store)
    analyses.remove_leftovers(store)
    exposures = result_files(client, analyse(signatures=saved["id"]))["exposures.tsv"]
    assert simulated.table(exposures).columns == ["sample", "New_A", "New_B", "unassigned"]


def test_a_pack_that_one_machine_installs_serves_the_others(shared, store, client, analyse):
    Packs(store.files, str(shared / "mirror")).install(find_pack("signal"))
    assert analyse(method="fitms", organ="Breast")["status"] == "done"
    assert "refsig-2022" in client.get("/api/v1/signature-sets").text


@pytest.mark.parametrize("megabytes", [1, 17], ids=["in one request", "in parts"])
def test_a_file_appears_whole_or_not_at_all(store, megabytes):
    class Breaking(io.BytesIO):
        def read(self, size):
            if not (block := super().read(size)):
                raise OSError("the source broke")
            return block

    content = bytes(range(256)) * (megabytes << 12)
    with pytest.raises(OSError, match="the source broke"):
        store.files.write("trial/file", Breaking(content))
    assert store.files.names("trial") == []
    store.files.write("trial/file", io.BytesIO(content))
    assert store.files.local_copy("trial/file").read_bytes() == content
    store.files.remove("trial")
    (store.files.cache / "trial/file").unlink()


def test_a_step_rests_while_the_store_is_away(s3, stores, client, submit, work):
    place = submit(organ="Breast").headers["Location"]
    s3.kill()
    try:
        with pytest.raises(OSError, match="the file store failed"):
            stores[0].files.names("packs")
        run_step(stores[1], steps(stores[1])[-1].id)
    finally:
        s3.start()
        s3.wait_until_ready()
    assert client.get(place).json()["message"].startswith("Waiting to try again")
    work()
    assert client.get(place).json()["status"] == "done"
