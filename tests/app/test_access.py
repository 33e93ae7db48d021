"""The rules of access, on every route in the app's own table, so a new route meets them too."""

import io
import re
import zipfile

import pytest
import sqlalchemy as sa
from starlette.testclient import TestClient

from sigatlas.analysis.kinds import KINDS
from sigatlas_app.access import Access
from sigatlas_app.settings import Settings
from sigatlas_app.store.backups import TABLES
from sigatlas_app.store.models import Workspace
from sigatlas_app.web import create_app
from tests.support import simulated
from tests.support.routes import on_one_stack, routes

ANALYSIS = "/api/v1/analyses/{analysis_id}"
FOR_THE_LINK = {
    "/analyses/{analysis_id}",
    *(
        ANALYSIS + suffix
        for suffix in (
            "", "/files/{name}", "/samples/{sample}", "/report.html", "/export.zip",
            "/extraction", "/extraction/{name}",
        )
    ),
}  # fmt: skip
"""Whoever has an analysis's id may GET these. Its other routes must be the owner's alone."""
WITHOUT_KEY = {"/healthz", "/access", "/operator"}


def rows(store):
    with store.database.read() as session:
        return [row for table in TABLES for row in session.execute(sa.select(table)).all()]


def test_only_the_owner_goes_beyond_the_link(app, store, owner, owned, visitor, submit):
    nobody, neighbour = visitor(), visitor()
    operator = visitor(**{"X-Operator-Token": app.state.access.operator_token})
    submit(client=neighbour)
    before, found = rows(store), routes(app)
    found = [each for each in found if "analysis_id" in each.path]
    guarded = [each for each in found if each.method != "GET" or each.path not in FOR_THE_LINK]
    assert {each.path for each in found} >= FOR_THE_LINK
    values = {"analysis_id": owned["Extraction"]["id"], "index": 0}
    for route in guarded:
        answers = [route.send(each, **values).status_code for each in (nobody, neighbour, operator)]
        assert answers == [401, 403, 401], route
    assert rows(store) == before
    for route in sorted(guarded, key=lambda each: each.method == "DELETE"):
        assert route.send(owner, **values).status_code not in (401, 403, 404), route


def test_variants_positions_are_for_the_owner(owner, owned, visitor):
    state = owned["Fit of a VCF"]
    private = {"mutations.tsv.gz", "annotated.PD13604a_chrX_1-70Mb.vcf.gz"}
    path = f"/api/v1/analyses/{state['id']}"
    for client, hidden in ((owner, set()), (visitor(), private)):
        given = {name for name in state["files"] if client.get(f"{path}/files/{name}").is_success}
        archive = zipfile.ZipFile(io.BytesIO(client.get(f"{path}/export.zip").content))
        assert set(state["files"]) - given == set(state["files"]) - {*archive.namelist()} == hidden


def test_no_route_shows_or_changes_anothers_workspace(app, store, owner, owned, visitor, submit):
    saved = owner.get("/api/v1/signature-sets").json()["items"][-1]["id"]
    neighbour = visitor()
    own = submit(client=neighbour).json()["id"]
    before = rows(store)

    def answer(route, set_id):
        """With the set's id wherever the route takes text."""
        response = route.send(neighbour, set_id, analysis_id=own)
        return response.status_code, response.text.replace(set_id, "")

    unknown = saved[:-12] + "0" * 12
    for route in routes(app):
        listing = route.send(neighbour, analysis_id=own).text
        assert not [each for each in (saved, *(s["id"] for s in owned.values())) if each in listing]
        if route.takes_text:
            assert answer(route, saved) == answer(route, unknown), route
    assert submit(client=neighbour, signatures=saved).status_code == 422
    assert submit(client=owner, signatures=saved).status_code == 202
    assert [row for row in before if own not in row and row not in rows(store)] == []


@pytest.fixture
def server_paths(tmp_path):
    """A catalogue on the server, and a path like it that leads nowhere."""
    (tmp_path / "there.tsv").write_text(simulated.catalogue_text(simulated.tumours(2)))
    return [f"{tmp_path}/{name}.tsv" for name in ("there", "wrong")]


@on_one_stack
def test_no_parameter_names_a_path(app, owner, owned, server_paths):
    def answer(route, path):
        response = route.send(owner, path, analysis_id=owned["Extraction"]["id"])
        return response.status_code, re.sub("there|wrong", "", response.text)

    for route in (each for each in routes(app) if each.takes_text):
        for start in ("", "../" * 12):
            there, wrong = (answer(route, start + path) for path in server_paths)
            assert there == wrong, route


@on_one_stack
@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_no_option_names_a_path(app, client, work, server_paths, kind):
    client.headers["X-Operator-Token"] = app.state.access.operator_token
    upload = [("files", ("x.tsv", simulated.catalogue_text(simulated.tumours(1))))]

    def error(option, path):
        fields = {"kind": kind.name, option: path}
        response = client.post("/api/v1/analyses", data=fields, files=upload * kind.reads_files)
        if not response.is_success:
            return re.sub("there|wrong", "", response.json()["detail"])
        work()
        state = client.get(response.headers["Location"]).json()
        return re.sub("there|wrong", "", state["error"] or state["status"])

    for option in ("files", *kind.options.model_fields):
        there, wrong = (error(option, path) for path in server_paths)
        assert there == wrong, option


def test_the_link_gives_the_results_and_nothing_more(analyse, submit, visitor):
    state, stranger = analyse(), visitor()
    for suffix in ("", "/files/exposures.tsv", "/samples/S0"):
        assert stranger.get(f"/api/v1/analyses/{state['id']}{suffix}").status_code == 200
    assert "Delete this analysis" not in stranger.get(f"/analyses/{state['id']}").text
    own = submit(client=stranger).json()["id"]
    assert [each["id"] for each in stranger.get("/api/v1/analyses").json()["items"]] == [own]
    assert state["id"] not in stranger.get("/analyse").text


def test_tokens_are_stored_hashed_and_a_wrong_one_is_an_error(submit, visitor, store):
    response = submit()
    assert {"httponly", "samesite=lax"} <= set(response.headers["set-cookie"].lower().split("; "))
    with store.database.read() as session:
        stored = session.scalar(sa.select(Workspace.token_hash))
    assert stored != response.json()["token"]
    assert submit(client=visitor(Authorization=f"Bearer {stored}")).status_code == 401
    assert "token" in submit(client=visitor(Cookie="sigatlas_workspace=stale")).json()


@on_one_stack
def test_every_route_refuses_foreign_hosts_and_cross_site_writes(app, client, visitor):
    for route in routes(app):
        refused = route.send(visitor(Host="other.example"))
        assert refused.status_code == 400, route
        for response in (refused, route.send(client)):
            assert "default-src 'self'" in response.headers["content-security-policy"], route
            assert response.headers["referrer-policy"] == "strict-origin", route
        for headers in (
            {"Origin": "http://other.example"},
            {"Origin": "null"},
            {"Sec-Fetch-Site": "same-site"},
            {"Sec-Fetch-Site": "cross-site", "Origin": "http://localhost"},
        ) * (route.method != "GET"):
            assert "another site" in route.send(visitor(**headers)).json()["detail"], route
    assert visitor(**{"Sec-Fetch-Site": "cross-site"}).get("/").status_code == 200
    assert visitor(Origin="http://localhost").post("/api/v1/examples/vcf").status_code == 202


@on_one_stack
def test_beyond_loopback_every_route_needs_the_key(store):
    access = Access.of(store.settings, "0.0.0.0")
    app = create_app(store, access)
    client = TestClient(app, "http://localhost")
    stranger = TestClient(app, "http://localhost", headers={"X-Access-Key": "wrong"})
    for route in routes(app):
        is_open = route.path in WITHOUT_KEY or route.path.startswith("/static/")
        for each in (client, stranger):
            asks = "needs its access key, in X-Access-Key" in route.send(each).text
            assert asks != is_open, route
    assert client.get("/healthz").status_code == 200
    assert client.get("/api/v1/organs", headers={"X-Access-Key": access.key}).status_code == 200

    assert 'name="key"' in client.get("/analyse", headers={"Accept": "text/html"}).text
    assert client.post("/access", data={"key": "wrong"}).status_code == 401
    for target, landing in [
        ("/analyse", "/analyse"),
        ("//other.example", "/"),
        ("/\\other.example", "/"),
    ]:
        form = {"key": access.key, "target": target}
        assert (
            client.post("/access", data=form, follow_redirects=False).headers["location"] == landing
        )
    assert client.get("/analyse").status_code == 200


@pytest.mark.parametrize(
    ("settings", "host", "needs_key"),
    [
        ({}, "127.0.0.1", False),
        ({}, "::1", False),
        ({}, "::", True),
        ({"open_access": True}, "0.0.0.0", False),
        ({"allowed_hosts": "atlas.example"}, "127.0.0.1", True),
        ({"access_key": "a-long-key"}, "127.0.0.1", True),
    ],
)
def test_when_a_key_is_needed(settings, host, needs_key):
    access = Access.of(Settings(**settings), host)
    assert access.is_key(None) != needs_key
    assert access.knows_host("atlas.example") == ("allowed_hosts" in settings)


@on_one_stack
@pytest.mark.parametrize("kind", ["genome", "PACK"])
def test_no_route_starts_the_operators_jobs_for_another(app, client, submit, kind):
    own = submit().json()["id"]
    for route in (each for each in routes(app) if each.method == "POST"):
        fields = {"kind": kind, kind.lower(): "hg19" if "ome" in kind else "pcawg"}
        client.post(route.url(analysis_id=own, example_id="vcf"), data=fields)
    assert {each["kind"] for each in client.get("/api/v1/analyses").json()["items"]} == {"fit"}


def test_only_the_operator_installs_genomes(app, client, submit, work):
    upload = ("g.fa", simulated.fasta())
    assert submit(upload, kind="genome", genome="mine").status_code == 403
    owned = submit().json()["id"]
    fields = {"kind": "genome", "genome": "mine"}
    assert client.post(f"/api/v1/analyses/{owned}/rerun", data=fields).status_code == 403
    assert client.get("/operator?token=wrong").status_code == 403
    assert "Add the genome" in client.get(f"/operator?token={app.state.access.operator_token}").text
    assert submit(upload, **fields).status_code == 202
    assert client.post("/api/v1/analyses", data=fields | {"genome": "hg19"}).status_code == 202
    work()
    found = client.get("/api/v1/genomes").json()["items"]
    assert {"mine", "GRCh37"} <= {each["name"] for each in found if each["installed"]}
