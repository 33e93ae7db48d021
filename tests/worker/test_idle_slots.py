from tests.support.server import Server, result_of


def test_work_goes_on_after_idle_slots_are_killed(new_settings, tmp_path):
    with Server(new_settings(lease_seconds=3), tmp_path / "log") as server:
        example = "/api/v1/examples/extract"  # Its steps are large, so only one worker takes them.
        assert result_of(server.client, server.client.post(example))["status"] == "done"
        for slot in server.slots():
            slot.kill()
        assert result_of(server.client, server.client.post(example))["status"] == "done"
