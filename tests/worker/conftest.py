import pytest


@pytest.fixture
def sent(store, monkeypatch):
    messages = []
    monkeypatch.setattr(store.queue, "send", messages.extend)
    return messages


@pytest.fixture
def state(client, submit, sent):
    path = submit(organ="Breast").headers["Location"]
    return lambda: client.get(path).json()
