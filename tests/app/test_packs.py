from tests.support.server import sigatlas


def test_install_and_list_from_the_shell(shared, new_settings):
    settings = new_settings(mirror=shared / "mirror")
    done = sigatlas(settings, "data", "install", "signal", input="")
    assert done.stdout.startswith("Licence: For academic, non-profit and non-clinical use only")
    states = [line.split()[:2] for line in sigatlas(settings, "data", "list").stdout.splitlines()]
    assert states == [["signal", "installed"], ["pcawg", "not"], ["knockouts", "not"]]


def test_only_the_operator_installs_a_pack(app, client, work):
    fields = {"kind": "pack", "pack": "pcawg"}
    assert client.post("/api/v1/analyses", data=fields).status_code == 403
    assert "sigatlas data install pcawg" in client.get("/data").text
    client.get(f"/operator?token={app.state.access.operator_token}")
    assert 'aria-label="Install pcawg"' in client.get("/data").text
    place = client.post("/api/v1/analyses", data=fields).headers["Location"]
    work()
    assert "the mirror does not have it" in client.get(place).json()["error"]
    assert not any(each["installed"] for each in client.get("/api/v1/packs").json()["items"])
