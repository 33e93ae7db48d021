import re

import pytest
import sqlalchemy as sa
from starlette.testclient import TestClient

from sigatlas_app.access import Access
from sigatlas_app.settings import Settings
from sigatlas_app.store.models import Workspace
from sigatlas_app.web import create_app
from tests.support import simulated

OWNERS_ONLY = [
    ("PATCH", ""), ("DELETE", ""), ("POST", "/cancel"), ("POST", "/rerun"),
    ("GET", "/inputs"), ("GET", "/inputs/0"),
]  # fmt: skip
PAGES = [
    "/",
    "/analyse",
    "/analyses/x",
    "/signatures",
    "/signatures/x/x",
    "/data",
    "/explore",
    "/docs",
]


def routes(app):
    paths = app.openapi()["paths"]
    found = [
        (method.upper(), re.sub("{.*?}", "x", path)) for path in paths for method in paths[path]
    ]
    return [*found, ("GET", "/openapi.json"), *(("GET", page) for page in PAGES)]


@pytest.mark.parametrize(("method", "suffix"), OWNERS_ONLY)
def test_only_the_owner_manages_an_analysis(submit, visitor, method, suffix):
    accepted, stranger = submit().json(), visitor()
    path = f"/api/v1/analyses/{accepted['id']}{suffix}"
    body = {"json": {"name": "x"}} if method == "PATCH" else {}
    assert stranger.request(method, path, **body).status_code == 401
    submit(client=stranger)
    assert stranger.request(method, path, **body).status_code == 403
    owner = visitor(Authorization=f"Bearer {accepted['token']}")
    assert owner.request(method, path, **body).is_success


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


def test_every_route_refuses_foreign_hosts_and_cross_site_writes(app, visitor):
    for method, path in routes(app):
        response = visitor(Host="other.example").request(method, path)
        assert response.status_code == 400, path
        assert "default-src 'self'" in response.headers["content-security-policy"]
        assert response.headers["referrer-policy"] == "same-origin"
        for headers in (
            {"Origin": "http://other.example"},
            {"Origin": "null"},
            {"Sec-Fetch-Site": "same-site"},
        ):
            assert (visitor(**headers).request(method, path).status_code == 403) == (
                method != "GET"
            )
    assert visitor(Origin="http://localhost").post("/api/v1/examples/vcf").status_code == 202


def test_beyond_loopback_every_route_needs_the_key(store):
    access = Access.of(store.settings, "0.0.0.0")
    app = create_app(store, access)
    client = TestClient(app, "http://localhost")
    for method, path in routes(app):
        expected = 200 if path == "/healthz" else 401
        assert (
            client.request(method, path, headers={"X-Access-Key": "wrong"}).status_code == expected
        )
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
