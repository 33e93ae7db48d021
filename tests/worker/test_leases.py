"""The lease design, one race at a time."""

import errno
from concurrent.futures import ThreadPoolExecutor

import pytest

from sigatlas.analysis import catalogue, fit
from sigatlas.analysis.methods import bootstrap
from sigatlas_app.store import analyses, leases
from sigatlas_worker.running import run_step
from tests.support import simulated
from tests.support.server import result_files, until
from tests.support.simulated import record, vcf
from tests.support.steps import let_time_pass, steps

TUMOUR = vcf([record(position) for position in range(20, 900, 10)])


def test_of_many_workers_one_claims(store, state):
    with ThreadPoolExecutor(8) as pool:
        claims = list(pool.map(leases.claim, [store] * 8, [steps(store)[0].id] * 8))
    assert sum(claim is not None for claim in claims) == 1
    assert state()["status"] == "running"


def test_a_worker_that_lost_its_lease_records_nothing(store, state, sent, work):
    slow = leases.claim(store, steps(store)[0].id)
    leases.sweep(store)
    assert leases.claim(store, slow.step.id) is None
    let_time_pass(store)
    leases.sweep(store)
    assert sent == [(slow.step.id, "small")] * 2
    second = leases.claim(store, slow.step.id)
    assert not leases.renew(store, slow, 0.5, None)
    assert leases.finish(store, slow, [], None) is None
    leases.fail(store, slow, "too late")
    leases.retry(store, second, "a passing fault")
    work()
    assert state()["status"] == "done"
    assert [step.attempt for step in steps(store)] == [3, 1, 1, 1]


def test_a_repeated_message_does_nothing(store, state, work):
    work()
    before = state()
    for step in steps(store):
        run_step(store, step.id)
    assert state() == before
    assert {step.attempt for step in steps(store)} == {1}


def test_a_lost_message_is_sent_again_once(store, state, sent):
    let_time_pass(store)
    leases.sweep(store)
    leases.sweep(store)
    assert sent == [(steps(store)[0].id, "small")] * 2


def test_an_upload_is_accepted_while_the_broker_is_down(store, submit, monkeypatch):
    def down(*arguments, **options):
        raise ConnectionError

    monkeypatch.setattr(store.queue.celery, "send_task", down)
    assert submit().status_code == 202
    assert steps(store)[0].status == "queued"


def test_an_input_that_keeps_killing_its_worker_fails(store, state):
    for _ in range(leases.MAX_FAILURES):
        assert leases.claim(store, steps(store)[0].id)
        let_time_pass(store)
        leases.sweep(store)
    assert state()["status"] == "failed"
    assert "the worker stopped" in state()["error"]


@pytest.mark.parametrize(("faults", "status"), [(2, "done"), (3, "failed")])
def test_a_fault_is_retried(store, state, work, monkeypatch, faults, status):
    write, failures = store.files.write, iter(range(faults))

    def flaky(key, source):
        if key.endswith("receipts.json") and next(failures, None) is not None:
            raise OSError(errno.ENOSPC, "full")
        write(key, source)

    monkeypatch.setattr(store.files, "write", flaky)
    work()
    assert state()["status"] == status
    assert status == "done" or "disk is full" in state()["error"]


def test_chunks_that_end_together_start_one_report(
    store, client, submit, analyse, sent, monkeypatch
):
    upload = ("x.tsv", simulated.catalogue_text(simulated.tumours(16)))
    whole = result_files(client, analyse(upload, organ="Breast", method="bootstrap"))
    monkeypatch.setattr(bootstrap, "per_second", lambda *_: 2)
    path = submit(upload, organ="Breast", method="bootstrap").headers["Location"]
    run_step(store, sent[-1][0])
    assert [queue for _, queue in sent[-8:]] == ["large"] * 8
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(run_step, [store] * 16, [step for step, _ in sent[-8:]] * 2))
    assert result_files(client, client.get(path).json()) == whole
    assert len(steps(store)) == 4 + 11


def test_a_download_leaves_the_small_queue(store, client, submit, sent, work):
    path = submit(("T.vcf", TUMOUR), genome="GRCh37").headers["Location"]
    run_step(store, sent[0][0])
    assert [queue for _, queue in sent] == ["small", "large"]
    assert store.settings.genomes().find("GRCh37") is None
    work()
    assert client.get(path).json()["status"] == "done"
    assert steps(store)[0].failures == 0


def test_a_job_keeps_the_genome_that_it_was_accepted_with(store, client, submit, work):
    store.settings.genomes().add("changing", simulated.file(simulated.fasta()))
    path = submit(("T.vcf", TUMOUR), genome="changing").headers["Location"]
    store.settings.genomes().add("changing", simulated.file(">chr1\nAAAA\n"))
    work()
    assert client.get(path).json()["status"] == "done"


def test_progress_shows_and_a_cancel_stops_the_step(store, client, state, monkeypatch):
    def endless(job, chunk):
        until(lambda: job.progress(0.5, "Half way"), seconds=20)

    monkeypatch.setattr(fit, "read", endless)
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(run_step, store, steps(store)[0].id)
        until(lambda: state()["message"] == "Half way", seconds=10)
        assert 0 < state()["progress"] < 0.5
        client.post(f"/api/v1/analyses/{state()['id']}/cancel")
        running.result(timeout=10)
    assert [step.status for step in steps(store)] == ["cancelled"]


def test_deleting_in_mid_step_leaves_no_file(store, client, state, monkeypatch):
    def deleted_meanwhile(job, chunk):
        output = catalogue.read(job, chunk)
        client.delete(f"/api/v1/analyses/{state()['id']}")
        return output

    monkeypatch.setattr(fit, "read", deleted_meanwhile)
    run_step(store, steps(store)[0].id)
    let_time_pass(store)
    analyses.remove_leftovers(store)
    assert (steps(store), store.files.names("analyses")) == ([], [])


def test_the_sweeper_spares_an_accepted_upload(store, state, work):
    let_time_pass(store)
    analyses.remove_leftovers(store)
    work()
    assert state()["status"] == "done"
