"""Small versions of the fault run, and proof that its checks can fail."""

import pytest
import sqlalchemy as sa

from benchmarks.operations import auditing, faults, jobs
from benchmarks.operations.auditing import Audit, Outcome
from benchmarks.operations.deployment import Deployment, scratch
from benchmarks.operations.services import MissingError
from sigatlas_app.store import analyses
from sigatlas_app.store.models import Analysis


@pytest.fixture(scope="module")
def deployment():
    options = {"workers": 0, "lease_seconds": 2}
    try:
        with scratch() as folder, Deployment("production", folder, **options) as running:
            running.add_worker("large")
            yield running
    except MissingError as error:
        pytest.skip(str(error))


def test_jobs_outlive_their_database_and_their_queue(deployment):
    mix = [jobs.tumour(1), jobs.cohort(120, organ="Breast"), jobs.cohort(2), jobs.tumour(2)]
    with deployment.visitor() as other:
        expected = faults.undisturbed(other, mix)
    storm = faults.Storm(deployment, seed=1, longest_down=1)
    plan = [("PostgreSQL", 0.3), ("Redis", 1.5)]
    figures, breaches = faults.weather(storm, plan, mix, expected)
    assert (breaches, figures["Failed by a fault"]) == ([], "0")
    assert figures["Done"] >= len(mix)


def test_ctrl_c_stops_web_and_worker_and_counts_against_no_job(deployment):
    job = jobs.cohort(150)
    (expected,) = faults.undisturbed(deployment.client, [job])
    assert faults.interrupt(deployment, job, expected)[1] == []


def _cut_short(store, analysis, session):
    store.files.local_copy(analysis.results["exposures.tsv"]).write_bytes(b"sample\t")


def _end_again(store, analysis, session):
    session.execute(sa.update(Analysis).values(status="done"))


def _lose(store, analysis, session):
    session.execute(sa.delete(Analysis))


def _drop_a_file(store, analysis, session):
    session.execute(sa.update(Analysis).values(results={}))


def _fail_in_silence(store, analysis, session):
    session.execute(sa.update(Analysis).values(status="failed"))


@pytest.mark.parametrize(
    ("harm", "words"),
    [
        (_cut_short, "served a partial or different exposures.tsv"),
        (_end_again, "ended more than once"),
        (_lose, "lost or never ended"),
        (_drop_a_file, "has other files"),
        (_fail_in_silence, "failed with no reason"),
    ],
)
def test_the_audit_sees(store, client, analyse, harm, words):
    def breaches():
        audit = Audit(client, expected)
        audit.accepted.add(state["id"])
        audit.look()
        audit.conclude(store.database.engine)
        return " ".join(audit.breaches)

    with auditing.noting_endings(store.database.engine):
        state = analyse(name="0", method="bootstrap", organ="Breast")
        expected = [Outcome.of(client, state)]
        assert breaches() == ""
        analysis = analyses.find(store, state["id"])
        with store.database.write() as session:
            harm(store, analysis, session)
        assert words in breaches()
