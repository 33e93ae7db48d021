from concurrent.futures import ThreadPoolExecutor

import pytest
import sqlalchemy as sa

from sigatlas_app.store import analyses
from sigatlas_app.store.models import Analysis, Leftover, Step

DAY = 24 * 3600


def kept(store):
    """The rows and files of all analyses."""
    with store.database.read() as session:
        rows = [*session.scalars(sa.select(Analysis.id)), *session.scalars(sa.select(Step.id))]
    return rows + store.files.names("analyses")


def sweep_later(store):
    with store.database.write() as session:
        session.execute(sa.update(Leftover).values(due=0))
    analyses.remove_leftovers(store)


def test_deleting_leaves_no_row_or_file_in_any_state(store, owner, owned):
    owner.post(f"/api/v1/analyses/{owned['SigNet']['id']}/rerun")
    cancelled = owner.post(f"/api/v1/analyses/{owned['Waiting']['id']}/cancel").json()
    states = owner.get("/api/v1/analyses").json()["items"]
    assert {each["status"] for each in states} == {"queued", "done", "failed", "cancelled"}
    assert cancelled in states
    for state in states:
        owner.get(f"/analyses/{state['id']}")  # The process now remembers its result.
        assert owner.delete(f"/api/v1/analyses/{state['id']}").status_code == 204
        assert owner.get(f"/analyses/{state['id']}").status_code == 404
    assert kept(store) == []


@pytest.mark.parametrize("moment", ["open", "write"])
def test_what_a_running_step_writes_after_a_deletion_goes_too(
    store, client, submit, work, monkeypatch, moment
):
    path, original = submit().headers["Location"], getattr(store.files, moment)
    seen = []

    def after_deleting(*arguments):
        if not seen:
            seen.append(client.get(path).json()["status"])
            client.delete(path)
        return original(*arguments)

    monkeypatch.setattr(store.files, moment, after_deleting)
    work()
    assert seen == ["running"]
    assert not [each for each in store.settings.home.glob("files/analyses/**/*") if each.is_file()]
    sweep_later(store)
    assert kept(store) == []


def test_files_that_cannot_be_removed_now_are_removed_later(store, client, submit, monkeypatch):
    def refuse(key):
        raise OSError("the share is offline")

    path = submit().headers["Location"]
    with monkeypatch.context() as patch:
        patch.setattr(store.files, "remove", refuse)
        assert client.delete(path).status_code == 204
    assert len(kept(store)) == 1
    sweep_later(store)
    assert kept(store) == []


def test_analyses_expire_only_once_a_retention_is_set(store, client, analyse, submit, monkeypatch):
    old, new, waiting = analyse(), analyse(), submit().json()
    with store.database.write() as session:
        session.execute(sa.update(Analysis).values(created=Analysis.created - 900 * DAY))
        for state, days in ((old, 31), (new, 29)):
            session.get(Analysis, state["id"]).finished -= days * DAY

    def after_sweep():
        analyses.remove_expired(store)
        return {each["id"]: each for each in client.get("/api/v1/analyses").json()["items"]}

    assert [each["expires"] for each in after_sweep().values()] == [None] * 3
    monkeypatch.setattr(store, "settings", store.settings.model_copy(update={"retention_days": 30}))
    left = after_sweep()
    assert left.keys() == {new["id"], waiting["id"]}
    assert len(store.files.names("analyses")) == 2
    page = client.get(f"/analyses/{new['id']}").text
    assert f"will delete it on {left[new['id']]['expires'][:10]}" in page


def test_uploads_at_once_cannot_pass_the_limit_together(store, submit, monkeypatch):
    monkeypatch.setattr(analyses, "MAX_ACTIVE", 3)
    submit()
    with ThreadPoolExecutor(8) as pool:
        statuses = sorted(pool.map(lambda _: submit().status_code, range(8)))
    assert statuses == [202] * 2 + [429] * 6
    assert len(store.files.names("analyses")) == 3
