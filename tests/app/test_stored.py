"""Workspaces that earlier versions stored, which every later version must open.

Each archive in `tests/stored/` is a backup of the bundled examples' analyses, named by its
migration, with its workspace's token. Never make one again: add another when a layout changes.
"""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from starlette.testclient import TestClient

from sigatlas_app.access import Access
from sigatlas_app.settings import Settings
from sigatlas_app.store import Store, backups, setup
from sigatlas_app.web import create_app
from tests.support.opening import open_all
from tests.support.server import result_files
from tests.support.simulated import table

ARCHIVES = sorted(path.name for path in Path(__file__).parents[1].glob("stored/*.tar.xz"))


def stored(folder):
    """Each analysis's status, and its downloads, read with none of our code."""
    found = {}
    with closing(sqlite3.connect(folder / "sigatlas.db")) as database:
        query = "SELECT id, status, folder, results FROM analyses"
        for analysis_id, status, own, results in database.execute(query):
            keys = {f"files/{name}": key for name, key in json.loads(results).items()}
            keys["inputs/0"] = f"{own}/inputs/0"
            paths = {name: folder / "files" / key for name, key in keys.items()}
            files = {name: path.read_bytes() for name, path in paths.items() if path.exists()}
            found[analysis_id] = status, files
    return found


def check_opens(client, expected, most_alike):
    states = client.get("/api/v1/analyses").json()["items"]
    assert {each["id"] for each in states} == expected.keys()
    for state in states:
        status, files = expected[state["id"]]
        opened = dict(open_all(client, state, most_alike))
        assert state["status"] == status
        assert f"<title>{state['name']} ·" in opened[f"/analyses/{state['id']}"].text
        for name, content in files.items():
            assert opened[f"/api/v1/analyses/{state['id']}/{name}"].content == content
    assert "Saved" in client.get("/extract/sets").text
    return {each["name"]: each for each in states}


@pytest.mark.parametrize("name", ARCHIVES)
def test_a_home_is_upgraded_in_place(unpack, name):
    folder, token = unpack(name)
    expected, store = stored(folder), Store(Settings(home=folder))
    setup.migrate(store)
    app = create_app(store, Access.of(store.settings))
    client = TestClient(app, "http://localhost", headers={"Authorization": f"Bearer {token}"})
    check_opens(client, expected, most_alike=3)
    store.close()


@pytest.mark.parametrize("name", ARCHIVES)
def test_a_backup_is_restored_and_its_work_goes_on(unpack, store, visitor, work, name):
    folder, token = unpack(name)
    backups.restore(store, folder)
    client = visitor(Authorization=f"Bearer {token}")
    states = check_opens(client, stored(folder), most_alike=1)
    again = client.post(f"/api/v1/analyses/{states['Fit of the saved set']['id']}/rerun").json()
    work()
    for state in (again, states["Waiting"]):
        files = result_files(client, client.get(f"/api/v1/analyses/{state['id']}").json())
        assert table(files["exposures.tsv"]).height == 4
